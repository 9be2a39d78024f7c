"""The stages after ingest, wired to a home."""

from threading import Event as Signal
from typing import TYPE_CHECKING

from errata.detectors import installed_detectors
from errata.processors.stream import StreamProcessor
from errata.schemas.clock import to_micros
from errata.schemas.events.base import Topic, derived_id
from errata.schemas.events.delivery import Tick
from errata.schemas.progress import Progress, silent
from errata.streams.embedded_host import run_embedded
from errata.streams.home import Home
from errata.streams.partition_runner import Observer
from errata.streams.seals.sealing import seal

if TYPE_CHECKING:
    from errata.auditors.audit import AuditSummary


def work(
    home: Home,
    *,
    until_idle: bool = True,
    stop: Signal | None = None,
    progress: Progress = silent,
    observer: Observer | None = None,
) -> None:
    """Run the real-time processors: under Faust on Kafka, else in the embedded host."""
    host = run_embedded
    if home.on_kafka:
        from errata.streams.kafka.faust_host import run_faust

        host = run_faust
    processor = StreamProcessor(home.settings, installed_detectors())
    host(home, processor, until_idle=until_idle, stop=stop or Signal(), progress=progress, observer=observer)
    if until_idle and not home.on_kafka:  # on Kafka a worker need not be the home
        from errata.auditors.reviews import uphold

        uphold(home)


def tick(home: Home) -> None:
    """Tell every partition the time, so that sessions which have fallen silent are judged."""
    now, partitions = home.clock(), range(len(home.log.end_offsets(Topic.ACTIONS)))
    ids = {partition: derived_id("tick", partition, to_micros(now)) for partition in partitions}
    home.log.append([Tick(id=id_, time=now, made_by="clock/1", partition=p) for p, id_ in ids.items()])


def run_all(home: Home, progress: Progress = silent) -> "AuditSummary":
    """Flag, audit, learn from, seal and publish all that has been appended."""
    from errata.analytics.snapshot import publish
    from errata.auditors.audit import run_audit
    from errata.auditors.learning import learn
    from errata.auditors.notifications import notify

    tick(home)
    work(home, progress=progress)
    summary = run_audit(home, progress=progress)
    learn(home)
    notify(home)
    seal(home, progress)
    publish(home, progress=progress)
    return summary
