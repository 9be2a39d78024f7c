import shutil
import subprocess
from pathlib import Path

import pytest

from errata.schemas.events.base import Topic
from errata.streams.log import partition_of

ROOT = Path(__file__).parents[3]


def test_the_java_example_writes_actions_that_count_once(kafka_home, cli, tmp_path):
    if not (shutil.which("java") and shutil.which("mvn")):
        pytest.skip("the Java example needs Java 17 and Maven")
    example, kafka = (
        shutil.copytree(ROOT / "examples/java-producer", tmp_path / "java"),
        kafka_home.settings.kafka,
    )
    assert cli("worker", "--until-idle").status == 0
    fetch = ["mvn", "-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=libs"]
    subprocess.run(fetch, cwd=example, check=True, timeout=600)
    target = [ROOT / "schemas/avro/Action.v1.avsc", kafka.servers, kafka.topic_name(Topic.ACTIONS)]
    for _ in ("first try", "retry"):
        java = ["java", "-XX:TieredStopAtLevel=1", "-cp", "libs/*", "Producer.java"]
        subprocess.run([*java, *target], cwd=example, check=True, timeout=300)

    assert cli("worker", "--until-idle").status == cli("snapshot").status == 0
    sql = """SELECT action_id, input->>'user_query' AS query, rule
        FROM actions LEFT JOIN flags USING (action_id) ORDER BY action_id"""
    assert [tuple(row.values()) for row in cli("query", sql, "--format", "jsonl").rows] == [
        ("java-1", "Where is my card?", None),
        ("java-2", "J'ai égaré ma carte", "low_confidence"),
        ("java-3", "Can I repay early?", None),
    ]
    for agent in (b"card-router", b"loan-router"):
        assert agent in {
            record.key for record in kafka_home.log.read(Topic.ACTIONS, partition_of(agent, 4), 0)
        }
