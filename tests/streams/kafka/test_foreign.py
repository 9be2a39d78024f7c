"""A producer that writes straight to Kafka."""

from errata.operations.pipeline import work
from errata.schemas.codec import Codec
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Topic
from errata.schemas.redaction import Redactor
from errata.schemas.settings.redaction import RedactionSettings
from errata.streams.kafka.foreign import ForeignRecord, Screen
from tests.support.builders import action
from tests.support.secrets import GITHUB_TOKEN, PASSWORD


def test_its_secrets_are_neither_derived_from_nor_mirrored_nor_shown(kafka_home, cli):
    for number in range(4):
        command = {"command": f"DB_PASSWORD={PASSWORD} make"}
        failed = action(f"a-{number}", action_type="shell", input=command, error=f"bad {GITHUB_TOKEN}")
        kafka_home.log.append_raw(Topic.ACTIONS, b"a", Codec().encode(failed))
    kafka_home.log.append_raw(Topic.ACTIONS, b"a", b"\xff " + GITHUB_TOKEN.encode())
    work(kafka_home)
    kafka_home.sync()

    assert {each.error for each in kafka_home.store.events(Action)} == {"bad [redacted:github_token]"}
    assert sum(kafka_home.log.end_offsets(Topic.FINDINGS))
    checkpoints = [kafka_home.log.read(Topic.CHECKPOINTS, partition, 0) for partition in range(4)]
    files = [path.read_bytes() for path in kafka_home.folder.glob("mirror-*") if path.is_file()]
    everything = repr([checkpoints, files, cli("explain", "a-3").out])
    assert PASSWORD not in everything
    assert GITHUB_TOKEN not in everything


def test_what_errata_wrote_itself_is_not_searched_again(kafka_home, monkeypatch):
    kafka_home.log.append([action("own")])
    monkeypatch.delattr(Redactor, "may_change")
    kafka_home.sync()
    assert kafka_home.store.action("own")


def test_a_record_keeps_its_bytes_unless_it_has_something_to_hide():
    screen = Screen(Codec(), Redactor(RedactionSettings(fields=["ssn"])))
    plain, private = (Codec().encode(action("a", input={name: "078"})) for name in ("zip", "ssn"))
    kept, hidden = screen.redacted([ForeignRecord(0, None, data, 0) for data in (plain, private)])
    assert kept.value == plain
    assert Codec().decode(hidden.value).input == {"ssn": "[redacted:private]"}
