"""Damaged input gives events or dead letters, and never another error. FUZZ_ROUNDS makes a longer run."""

import os
import random
from contextlib import suppress

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from errata.ingest.importers.otlp import rows_of_request
from errata.schemas.errors import BadMessage
from tests.ingest.agents_logs import AGENTS_LOGS, AIDER
from tests.ingest.logs import LOGS
from tests.ingest.reading import events_in, lines
from tests.ingest.test_saved_files import JSONL, SAME

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "40"))
ODD = [
    None,
    True,
    -1,
    2**70,
    1e308,
    float("nan"),
    "",
    "²",
    "\ud800",
    "{",
    "{'a': {1}}",
    [],
    {},
    [[]],
    [{}, 1],
]
SPLICES = [b'"', b",", b"\n", b"\r", b"\0", b"\xff", b"{", b"[", b"]", b"e9", b"9" * 30, b"%", b"\\"]


def with_odd_values(value, dice, chance):
    if dice.random() < chance:
        return dice.choice([*ODD, [value], {"text": value}])
    if isinstance(value, dict):
        return {k: with_odd_values(v, dice, chance) for k, v in value.items() if dice.random() > chance / 3}
    return [with_odd_values(item, dice, chance) for item in value] if isinstance(value, list) else value


def damaged(data, dice):
    for _ in range(dice.randint(1, 4)):
        at = dice.randrange(len(data) + 1)
        data = data[:at] + dice.choice([*SPLICES, dice.randbytes(1)]) + data[at + dice.choice((0, 1, 9)) :]
    return data[: dice.randrange(len(data))] if dice.random() < 0.2 else data


def assert_storable(events, home):
    for event in events:
        assert home.codec.decode(home.codec.encode(event)).id == event.id


@pytest.mark.parametrize("name", LOGS | AGENTS_LOGS)
def test_logs_with_fields_of_the_wrong_type(name, home):
    dice, items = random.Random(name), (LOGS | AGENTS_LOGS)[name]
    for _ in range(ROUNDS):
        chance = dice.choice((0.02, 0.1))
        assert_storable(events_in(lines(with_odd_values(item, dice, chance) for item in items)), home)


@pytest.mark.parametrize("form", [*SAME, "aider"])
def test_files_with_damaged_bytes(form, home):
    dice, content = random.Random(form), SAME.get(form, AIDER)
    for _ in range(ROUNDS):
        assert_storable(
            events_in(damaged(content if type(content) is bytes else content.encode(), dice)), home
        )


def test_damaged_avro_and_protobuf(home):
    dice = random.Random(0)
    message = home.codec.encode(events_in(JSONL)[0])
    request = ParseDict(LOGS["otel_genai"][0], ExportTraceServiceRequest()).SerializeToString()
    assert len(rows_of_request(request, "application/x-protobuf").rows) == 4
    for _ in range(10 * ROUNDS):
        with suppress(BadMessage):
            home.codec.decode(damaged(message, dice))
        with suppress(BadMessage):
            rows_of_request(damaged(request, dice), "application/x-protobuf")
