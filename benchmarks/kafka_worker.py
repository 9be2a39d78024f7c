"""The Faust worker on a real broker: CPU beside its peers, append to flag, and two workers against one.

python -m benchmarks.kafka_worker [--actions N] [--quix-python PATH] [--earlier-python PATH] [--kafka ADDRESS]

The actions are made up: classifications of about 1 KB, a quarter of them below the confidence threshold, and
then whole sessions of a support desk and of a coding agent.
"""

import json
import random
import secrets
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from confluent_kafka import Producer

from benchmarks import _sessions
from errata.schemas.events.actions import Action, ResourceUsage
from errata.schemas.events.base import Topic
from errata.schemas.events.delivery import Tick
from errata.schemas.events.findings import Flag
from errata.schemas.settings import Settings
from errata.streams.home import Home
from errata.streams.log import route
from tests.support.builders import NOON, action
from tests.support.kafka_broker import Cluster
from tests.support.workers import wait_until

CONTENDERS = Path(__file__).with_name("_kafka_contenders.py")
CONTEST = ("errata", "errata_with_policies", "faust")
TEXT = "card payment account transfer refund pending declined fee limit abroad cash verify top up why my"
WORDS = TEXT.split()
WARM_UP_S = 2  # the first flag also opens the worker's producer
LATENCY_RUN_S = 30  # three checkpoints of each partition
APPEND_INTERVAL_S = 0.01


def classifications(count):
    dice = random.Random(1)

    def sentence(words):
        return " ".join(dice.choices(WORDS, k=words))

    return [
        action(
            f"a-{n}",
            session_id=f"s-{n // 10}",
            time=NOON + timedelta(milliseconds=10 * n),
            input={"user_query": sentence(30), "context": [sentence(75)]},
            output={"classified_intent": dice.choice(WORDS), "confidence": round(dice.uniform(0.667, 1), 3)},
            reasoning_trace=[sentence(10), sentence(10)],
            resource_usage=ResourceUsage(processing_time_ms=dice.gauss(120, 10)),
        )
        for n in range(count)
    ]


class Worker:
    def __init__(self, python, name, home):
        command = [python, CONTENDERS, name, home.settings.kafka.servers, home.settings.kafka.prefix]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen(command, cwd=home.folder, **pipes)

    def ask(self):
        print(file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


@contextmanager
def running(servers, name, count=1, python=sys.executable):
    """Warm workers on new topics, over which one busy agent is spread. Also yields each one's partitions."""
    kafka = {"servers": servers, "prefix": f"bench-{secrets.token_hex(4)}."}
    settings = Settings(kafka=kafka, log={"spread_agents": ["router"]})
    with tempfile.TemporaryDirectory() as folder, Home(Path(folder), settings) as home, ExitStack() as stack:
        partitions = range(len(home.log.end_offsets(Topic.ACTIONS)))
        (home.folder / "policies.json").write_text(json.dumps(_sessions.POLICIES))
        workers = [Worker(python, name, home) for _ in range(count)]
        for worker in workers:
            stack.callback(worker.process.wait)
            stack.callback(worker.process.kill)

        def tick():
            """Each worker's partitions, once all of them have some."""
            before = [worker.ask()["records"] for worker in workers]
            home.log.append([Tick(id=secrets.token_hex(), time=NOON, partition=n) for n in partitions])
            goal = sum(before) + len(partitions)
            wait_until(
                lambda: sum(worker.ask()["records"] for worker in workers) >= goal, "ticks are handled"
            )
            shares = [worker.ask()["records"] - had for worker, had in zip(workers, before, strict=True)]
            return all(shares) and shares

        yield home, workers, wait_until(tick, "the workers have started")


class Drain(NamedTuple):
    cpu_us: float
    per_second: float
    partitions: list


def drain(servers, actions, name, count=1, python=sys.executable):
    """Work off a backlog. Start-up is left out for all."""
    with running(servers, name, count, python) as (home, workers, partitions):

        def total(key):
            return sum(worker.ask()[key] for worker in workers)

        cpu_before_s, goal = total("cpu_s"), total("records") + len(actions)
        for worker in workers:
            worker.process.send_signal(signal.SIGSTOP)
        for start in range(0, len(actions), 2000):
            home.log.append(actions[start : start + 2000])
        began = time.monotonic()
        for worker in workers:
            worker.process.send_signal(signal.SIGCONT)
        wait_until(lambda: total("records") >= goal, "the backlog is gone", timeout_s=1800)
        cpu_us = (total("cpu_s") - cpu_before_s) / len(actions) * 1e6
        return Drain(cpu_us, len(actions) / (time.monotonic() - began), partitions)


def latencies_ms(servers, per_second):
    """From the broker's stamp on an action to its stamp on the flag, under a steady load."""
    actions = classifications(int(per_second * (WARM_UP_S + LATENCY_RUN_S)))
    with running(servers, "errata") as (home, [worker], _):
        goal = worker.ask()["records"] + len(actions)
        produce_steadily(home, actions, per_second)
        wait_until(lambda: worker.ask()["records"] >= goal, "every action is handled")
        appended_ms = {each.action_id: ms for each, ms in stamped(home, Topic.ACTIONS, Action)}
        warm_ms = min(appended_ms.values()) + WARM_UP_S * 1000
        spans = ((appended_ms[flag.action_id], ms) for flag, ms in stamped(home, Topic.FINDINGS, Flag))
        return [end - start for start, end in spans if start >= warm_ms]


def produce_steadily(home, actions, per_second):
    """Encoded beforehand and sent by librdkafka, since real producers would not share the worker's cores."""
    kafka, partitions = home.settings.kafka, len(home.log.end_offsets(Topic.ACTIONS))
    messages = [(home.codec.encode(each), *route(each, partitions, home.settings.log)) for each in actions]
    producer = Producer({"bootstrap.servers": kafka.servers, "enable.idempotence": True})
    topic = kafka.topic_name(Topic.ACTIONS)
    producer.list_topics(topic)
    began, sent = time.monotonic(), 0
    while sent < len(messages):
        time.sleep(APPEND_INTERVAL_S)
        due = int((time.monotonic() - began) * per_second)
        for message in messages[sent:due]:
            producer.produce(topic, *message)
        sent = due
        producer.poll(0)
    assert producer.flush(60) == 0


def stamped(home, topic, kind):
    for partition in range(len(home.log.end_offsets(topic))):
        offset = 0
        while records := home.log.read(topic, partition, offset, 5000):
            offset = records[-1].offset + 1
            for record in records:
                if isinstance(event := home.codec.decode(record.value), kind):
                    yield event, record.appended_ms


def measure(servers, count, quix_python):
    actions = classifications(count)
    size = statistics.mean(len(Home(Path(), Settings()).codec.encode(each)) for each in actions[:1000])
    print(f"{count:,} classifications of {size:,.0f} bytes, one agent spread over 4 partitions\n")
    one, bare = drain(servers, actions, "errata"), drain(servers, actions, "faust")
    rows = {"Errata, all default rules": one, "bare Faust pass-through": bare}
    rows["the same, with linger and big batches"] = drain(servers, actions, "faust_tuned")
    if quix_python:
        rows["Quix Streams pass-through"] = drain(servers, actions, "quix", python=quix_python)
    rows["Errata, two workers"] = two = drain(servers, actions, "errata", 2)
    print("| Worker | CPU µs an action | against bare Faust | actions a second |\n|---|---|---|---|")
    for name, row in rows.items():
        print(f"| {name} | {row.cpu_us:.0f} | {row.cpu_us / bare.cpu_us:.2f} | {row.per_second:,.0f} |")
    print(f"\nTwo workers: {two.cpu_us / one.cpu_us:.2f} times one's CPU; partitions each: {two.partitions}")
    cuts = statistics.quantiles(delays := latencies_ms(servers, one.per_second / 2), n=100)
    print(
        f"Append to flag at {one.per_second / 2:,.0f} actions a second: p50 {cuts[49]:.0f} ms, "
        f"p99 {cuts[98]:.0f} ms, worst {max(delays)} ms, over {len(delays):,} flags"
    )


def measure_sessions(servers, count, earlier_python):
    """What sessions and policies add. A day later comes a tick, so that every session is judged."""
    loads = {
        "Classifications": classifications(count),
        "A support desk's sessions": _sessions.actions_of(_sessions.support, count),
        "Coding sessions": _sessions.actions_of(_sessions.coding, count),
    }
    ticks = [Tick(id=f"tick-{n}", time=NOON + timedelta(days=1), partition=n) for n in range(4)]
    print("\n| CPU µs an action | Errata | against the earlier one | with 5 policies | against bare Faust |")
    print("|---|---|---|---|---|")
    for name, actions in loads.items():
        events = [*actions, *ticks]
        now, policed, bare = (drain(servers, events, each).cpu_us for each in CONTEST)
        earlier = earlier_python and drain(servers, events, "errata", python=earlier_python).cpu_us
        rise = f"{now / earlier:.2f}" if earlier else ""
        print(f"| {name} | {now:.0f} | {rise} | {policed:.0f} | {policed / bare:.2f} |", flush=True)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=50_000)
    parser.add_argument("--quix-python", help="a Python that has quixstreams installed")
    parser.add_argument("--earlier-python", help="a Python that has an earlier release of Errata installed")
    parser.add_argument("--only-sessions", action="store_true", help="leave out the peers and the latency")
    parser.add_argument("--kafka", help="a throwaway broker to use; by default one is started")
    args = parser.parse_args()
    with ExitStack() as stack:
        servers = args.kafka or stack.enter_context(Cluster()).address
        if not args.only_sessions:
            measure(servers, args.actions, args.quix_python)
        measure_sessions(servers, args.actions, args.earlier_python)


if __name__ == "__main__":
    main()
