"""What a snapshot must hold, whatever happened on the way to it."""

import json
from collections import Counter
from contextlib import suppress

from errata.analytics.reader import open_snapshot
from errata.analytics.snapshot import publish
from errata.operations.pipeline import work
from errata.schemas.errors import BadMessage
from errata.schemas.events.base import Topic
from errata.schemas.events.findings import Assessment, Flag
from errata.schemas.events.sessions import SessionJudgement
from errata.schemas.settings.kafka import KafkaSettings
from errata.streams.home import Home

OF_THE_STREAM = {
    "actions": "SELECT action_id, timestamp, agent, input, output, error, action_confidence FROM actions",
    "flags": "SELECT action_id, rule, severity, message FROM flags",
    "stream corrections": "SELECT action_id, output FROM corrections WHERE corrected_by = 'stream'",
    "policy flags": "SELECT action_id, message FROM flags WHERE rule = 'read_before_refund'",
    "judged sessions": "SELECT session_id, agent, status, actions, not_evaluated FROM session_judgements",
    "session findings": "SELECT session_id, agent, rule, message, evidence FROM session_findings",
}
OF_THE_AUDIT = {
    "verdicts": "SELECT action_id, judge, outcome FROM verdicts WHERE outcome != 'not_evaluated'",
    "audit corrections": "SELECT action_id, output FROM corrections WHERE corrected_by = 'auditor'",
    "current actions": "SELECT action_id, output, corrected_by FROM current_actions",
}
EVERYTHING = OF_THE_STREAM | OF_THE_AUDIT


def contents(home, queries=EVERYTHING):
    """The rows of the latest snapshot for each query, each with the number of times that it is there."""
    with open_snapshot(home) as snapshot:
        return {
            name: Counter(json.dumps(row, default=str, sort_keys=True) for row in snapshot.rows(sql))
            for name, sql in queries.items()
        }


def assert_same(found, expected, names, source):
    for name in names:
        missing, extra = list(expected[name] - found[name]), list(found[name] - expected[name])
        assert not missing + extra, (
            f"{name}, against {source}: {len(missing)} missing {missing[:2]}, {len(extra)} extra {extra[:2]}"
        )


def assert_whole(found, acknowledged):
    lost = acknowledged - {json.loads(row)["action_id"] for row in found["actions"]}
    assert not lost, f"{len(lost)} acknowledged actions are lost, such as {min(lost)}"
    for name, rows in found.items():
        doubled = [row for row, count in rows.items() if count > 1]
        assert not doubled, f"{len(doubled)} {name} are doubled, such as {doubled[0]}"


def replayed(home, folder):
    """Copy the log without the stream's own outputs, work them out again undisturbed, and publish."""
    with Home(folder, home.settings.model_copy(update={"kafka": KafkaSettings()})) as copy:
        for topic in Topic:
            copy.log.append([event for event in _events(home, topic) if not _is_the_streams(event)])
        work(copy)
        publish(copy)
        return contents(copy)


def _is_the_streams(event):
    is_its_correction = getattr(event, "corrected_by", None) == "stream"
    is_its_finding = isinstance(event, Flag | Assessment | SessionJudgement)
    return event.topic is Topic.CHECKPOINTS or is_its_finding or is_its_correction


def _events(home, topic):
    for partition in range(len(home.log.end_offsets(topic))):
        offset = 0
        while records := home.log.read(topic, partition, offset):
            offset = records[-1].offset + 1
            for record in records:
                with suppress(BadMessage):
                    yield home.codec.decode(record.value)
