"""Apache Kafka's own jars, gathered once by Maven into the user's cache folder."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from filelock import FileLock

KAFKA_VERSION = "4.4.0"
MAVEN_TIMEOUT_S = 600

POM = f"""\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>errata</groupId><artifactId>test-broker</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
      <version>{KAFKA_VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
"""


class NoBroker(Exception):
    """This machine cannot run a broker. The message is one line that says why."""


def kafka_jars():
    """The folder that holds the broker's class path."""
    if not shutil.which("java"):
        raise NoBroker("a Kafka broker needs Java 17 or newer, and `java` is not on PATH")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "errata"
    jars = cache / f"kafka-{KAFKA_VERSION}"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "kafka.lock"):
        if not jars.is_dir():
            _gather(jars)
    return jars


def _gather(jars):
    if not shutil.which("mvn"):
        raise NoBroker("Kafka's jars are fetched with Maven, and `mvn` is not on PATH")
    with tempfile.TemporaryDirectory(dir=jars.parent) as work:
        Path(work, "pom.xml").write_text(POM)
        command = ["mvn", "-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=libs"]
        try:
            subprocess.run(command, cwd=work, capture_output=True, check=True, timeout=MAVEN_TIMEOUT_S)
        except subprocess.SubprocessError as error:
            raise NoBroker(f"Maven could not fetch Kafka {KAFKA_VERSION}: {error}") from error
        Path(work, "libs").rename(jars)  # all or nothing, so a broken download is not cached
