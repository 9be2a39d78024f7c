"""Throwaway Kafka clusters on 127.0.0.1, run from Apache Kafka's own jars in KRaft mode.

`python -m tests.support.kafka_broker [PORT]` runs one broker in the foreground.
"""

import base64
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.kafka_jars import NoBroker, kafka_jars

HOST = "127.0.0.1"
START_TIMEOUT_S = 180
# A test broker lives for seconds, so the quick compiler and the simplest collector serve it best.
JVM_OPTIONS = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]


def free_ports(count):
    sockets = [socket.create_server((HOST, 0)) for _ in range(count)]
    ports = [held.getsockname()[1] for held in sockets]
    for held in sockets:
        held.close()
    return ports


class Broker:
    """One process that is both broker and controller. It can be killed and started again."""

    def __init__(self, folder, properties):
        folder.mkdir()
        self._folder = folder
        self._properties = folder / "server.properties"
        self._output = folder / "broker.log"
        self._process = None
        lines = {**properties, "log.dirs": folder / "data"}
        self._properties.write_text("".join(f"{key}={value}\n" for key, value in lines.items()))

    def format(self, cluster_id):
        self._run_java("kafka.tools.StorageTool", "format", "-t", cluster_id, "-c").wait()

    def launch(self):
        self._process = self._run_java("kafka.Kafka")

    def wait_until_ready(self):
        deadline = time.monotonic() + START_TIMEOUT_S
        while "Kafka Server started" not in (output := self._output.read_text(errors="replace")):
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"the Kafka broker did not start:\n{output[-3000:]}")
            time.sleep(0.1)

    def start(self):
        self.launch()
        self.wait_until_ready()

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def wait(self):
        return self._process.wait()

    def _run_java(self, *arguments):
        command = ["java", *JVM_OPTIONS, "-cp", f"{kafka_jars()}/*", *arguments, self._properties]
        with self._output.open("w") as output:
            return subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)


class Cluster:
    """A context manager for `size` brokers whose data is deleted at the end.

    `secure_properties` adds a second listener, SECURE, at `secure_address`. The first listener
    always stays open, so that a test can set up users and rights through it.
    """

    def __init__(self, size=1, *, port=None, secure_properties=None):
        kafka_jars()
        ports = free_ports(3 * size)
        self._ports, self._controller_ports, self._secure_ports = (ports[n::3] for n in range(3))
        self._ports[0] = port or self._ports[0]
        self._secure_properties = secure_properties
        self.address = ",".join(f"{HOST}:{each}" for each in self._ports)
        self.secure_address = ",".join(f"{HOST}:{each}" for each in self._secure_ports)
        self.brokers = []

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="errata-kafka-"))
        cluster_id = "e" + base64.b32encode(secrets.token_bytes(15)).decode()[:20] + "A"
        try:
            for node in range(len(self._ports)):
                broker = Broker(self._folder / str(node), self._properties(node))
                self.brokers.append(broker)
                broker.format(cluster_id)
                broker.launch()
            for broker in self.brokers:
                broker.wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for broker in self.brokers:
            broker.kill()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _properties(self, node):
        advertised = f"OPEN://{HOST}:{self._ports[node]}"
        if self._secure_properties:
            advertised += f",SECURE://{HOST}:{self._secure_ports[node]}"
        voters = (f"{each}@{HOST}:{port}" for each, port in enumerate(self._controller_ports))
        return {
            "process.roles": "broker,controller",
            "node.id": node,
            "controller.quorum.voters": ",".join(voters),
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "OPEN",
            "listeners": f"{advertised},CONTROLLER://{HOST}:{self._controller_ports[node]}",
            "advertised.listeners": advertised,
            "listener.security.protocol.map": "OPEN:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:SASL_SSL",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": len(self._ports),
            "offsets.topic.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "log.cleaner.dedupe.buffer.size": 8 << 20,
            "log.index.size.max.bytes": 1 << 20,
            **(self._secure_properties or {}),
        }


def main(port):
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        return f"Cannot listen on {HOST}:{port}: {error.strerror}. Choose another port."
    try:
        with Cluster(port=port) as cluster:
            print("Kafka is ready. Ctrl-C stops it and deletes its data.", file=sys.stderr)
            print(f"export ERRATA_KAFKA={cluster.address}", flush=True)
            return cluster.brokers[0].wait()
    except NoBroker as error:
        return f"No broker: {error}."
    except KeyboardInterrupt:
        return 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 9092))
