"""Checks of what is on the log, whichever it is."""

from collections.abc import Iterator
from datetime import timedelta

from errata.gate.control import Control
from errata.ingest.dead_letters import count_open
from errata.operations.doctor.diagnosis import Diagnosis, fail, ok, warn
from errata.processors.lessons import easing_notice
from errata.schemas.clock import from_micros
from errata.schemas.errors import BadMessage
from errata.schemas.events.base import Topic
from errata.schemas.events.delivery import DeadLetter, DeadLetterClosed
from errata.streams.cursor import Cursor
from errata.streams.home import Home
from errata.streams.log import Record, partition_of, route
from errata.streams.partition_runner import lag
from errata.streams.sweep import owed

NEWEST_RECORDS = 20
MAX_LETTERS_COUNTED = 10_000
WORKER_GRACE = timedelta(minutes=1)
PRUNE_GRACE = timedelta(days=2)


def inspect_embedded(home: Home) -> tuple[list[Diagnosis], bool]:
    """What was found, and whether the log can be read."""
    path = home.folder / "log.sqlite"
    if not path.exists():
        return [ok(f"Embedded, at {path}, which the first action creates.")], False
    [(verdict,)] = home.store.database.rows("PRAGMA quick_check(1)")
    if verdict != "ok":
        return [fail(f"{path} is damaged: {verdict}", "Restore it from a backup.")], False
    return [ok(f"Embedded and sound, {path.stat().st_size / 2**20:,.1f} MiB.")], True


def check_newest_events(home: Home) -> Iterator[Diagnosis]:
    """A producer that writes straight to Kafka may have the wrong schema or partitioner."""
    ends = home.log.end_offsets(Topic.ACTIONS)
    reasons, seen = [], 0
    misplaced: list[tuple[bytes, Record, int]] = []
    last_placed_ms: dict[bytes, int] = {}
    for partition, end in enumerate(ends):
        for record in home.log.read(Topic.ACTIONS, partition, max(0, end - NEWEST_RECORDS), NEWEST_RECORDS):
            seen += 1
            try:
                event = home.codec.decode(record.value)
            except BadMessage as error:
                reasons.append(str(error))
                continue
            key, belongs = route(event, len(ends), home.settings.log)
            if belongs == partition:
                last_placed_ms[key] = record.appended_ms
            else:
                misplaced.append((key, record, partition))
    astray = {
        key.decode()
        for key, record, partition in misplaced
        if record.key != key
        or record.appended_ms >= last_placed_ms.get(key, 0)
        or not _fits_fewer(key, partition, len(ends))
    }
    if reasons:
        yield warn(
            f"{len(reasons)} of the newest {seen} can't be read: {reasons[-1]}.", "Mend their producer."
        )
    if astray:
        yield warn(
            f"Events of {min(astray)} are not in the partition where their rules' state is.",
            "Their producer must use the agent as key and the murmur2 partitioner, and every Errata "
            "process the same log.spread_agents. If partitions were just added, it passes by itself.",
        )
    if not (reasons or astray):
        yield ok(f"The newest {seen} can be read, and are in the right partitions.")


def _fits_fewer(key: bytes, partition: int, partitions: int) -> bool:
    """Whether it belonged there before partitions were added."""
    return any(partition_of(key, fewer) == partition for fewer in range(1, partitions))


def check_worker(home: Home) -> Iterator[Diagnosis]:
    ends, behind = home.log.end_offsets(Topic.ACTIONS), lag(home)
    waited = _age(
        home, _first_records(home, Topic.ACTIONS, [e - b for e, b in zip(ends, behind, strict=True)])
    )
    if waited > WORKER_GRACE + timedelta(seconds=home.settings.log.checkpoint_interval_s):
        minutes = waited // timedelta(minutes=1)
        yield warn(
            f"{sum(behind):,} events are not processed, and the oldest has waited {minutes:,} min.",
            "Run `errata worker` or `errata serve`; on Kafka, add workers if one is running.",
        )
    else:
        yield ok(f"Caught up but for {sum(behind):,} recent events." if waited else "Caught up.")


def check_retention(home: Home) -> Iterator[Diagnosis]:
    age, kept_days = _age(home, _first_records(home, Topic.ACTIONS)), home.settings.retention.detail_days
    found = f"The oldest detail is {age.days} days old, and is to be kept for {kept_days}."
    if age > timedelta(days=kept_days) + PRUNE_GRACE:
        yield warn(found, "Run `errata prune`, or keep `errata serve` running. It waits for `errata audit`.")
    else:
        yield ok(found)


def check_forgetting(home: Home) -> Iterator[Diagnosis]:
    has_store = not home.on_kafka or any(home.folder.glob("mirror-*.sqlite"))
    if has_store and owed(home.store, "cleaned"):
        yield warn("A forget has not finished, so files may still hold its text.", "Run `errata forget`.")


def check_dead_letters(home: Home) -> Iterator[Diagnosis]:
    if waiting := _open_on_kafka(home) if home.on_kafka else count_open(home):
        count = f"{waiting:,}" if waiting < MAX_LETTERS_COUNTED else f"{MAX_LETTERS_COUNTED:,} or more"
        yield warn(
            f"Input that could not be read is waiting: {count}.",
            'Mend or dismiss it in the console. See why: `errata query "FROM dead_letters"`.',
        )
    else:
        yield ok("None are waiting.")


def check_gate(home: Home) -> Iterator[Diagnosis]:
    """Where it lets through more than anybody asked for."""
    control = Control.of(home)
    eased = control.book.eased(home.settings)
    for rule, sensitivity in eased.items():
        yield warn(easing_notice(sensitivity), f"To undo it: `errata rules {rule} --restore`.")
    if broad := sum(waiver.is_broad for waiver in control.waivers.values()):
        yield warn(
            f"Waivers that name no target, and so hold for any host: {broad:,}.",
            "`errata allow --waivers` lists them. Narrow one with `errata allow ID --always`.",
        )
    if not (eased or broad):
        yield ok("No rule is eased, and no waiver is broad.")


def _open_on_kafka(home: Home) -> int:
    """From the topic itself, since this machine's mirror may be behind, or have no reason to exist."""
    letters: set[str] = set()
    closed: set[str | None] = set()
    cursor = Cursor(home.log, home.codec, Topic.DEAD_LETTERS)
    while len(letters) - len(closed) < MAX_LETTERS_COUNTED and (events := cursor.poll()):
        letters.update(event.id for event in events if isinstance(event, DeadLetter))
        closed.update(event.cause for event in events if isinstance(event, DeadLetterClosed))
    return len(letters - closed)


def _first_records(home: Home, topic: Topic, offsets: list[int] | None = None) -> list[Record]:
    starts = enumerate(offsets or [0] * len(home.log.end_offsets(topic)))
    return [record for partition, start in starts for record in home.log.read(topic, partition, start, 1)]


def _age(home: Home, records: list[Record]) -> timedelta:
    ages = (home.clock() - from_micros(record.appended_ms * 1000) for record in records)
    return max([timedelta(), *ages])
