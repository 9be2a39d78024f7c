"""Retention: sum up old detail as events, and only then delete it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from errata.analytics.engine import sql_file
from errata.analytics.reader import Row, Snapshot, open_snapshot
from errata.analytics.snapshot import (
    build_aside,
    delete_latest,
    delete_spare,
    expired_snapshots,
    latest_bytes,
    publish,
)
from errata.auditors.audit import forget_pruned
from errata.auditors.learning.learner import rewrite_notes
from errata.operations.pipeline import work
from errata.schemas.clock import EPOCH, from_micros, to_micros
from errata.schemas.errors import ErrataError
from errata.schemas.events.base import Event, derived_id
from errata.schemas.events.delivery import Checkpoint
from errata.schemas.events.retention import Count, DailyAggregate, DailySummary, Pruning, SessionSummary
from errata.schemas.progress import Progress, silent
from errata.streams.disk import RESERVE_BYTES, free_bytes, is_tight
from errata.streams.home import Home
from errata.streams.ownership import note_owners
from errata.streams.retention import Removal, expired_detail, give_back_space, remove

T = TypeVar("T")

_SESSIONS_PER_EVENT = 1000
_EVENTS_PER_APPEND = 100
_OPEN_REVIEWS = """
    SELECT count(*) FILTER (log_time >= $2) AS open_reviews,
        count(*) FILTER (log_time < $2) AS expired_reviews
    FROM raw.review ANTI JOIN raw.resolution USING (action_id) WHERE log_time < $1"""


@dataclass(frozen=True)
class Pruned:
    """What a prune removed, or in a dry run would remove."""

    horizon: datetime
    """Detail that was appended before this."""
    events: dict[str, int]
    """By kind."""
    snapshots: int
    unfinished_actions: int
    """Past their time, but not yet processed or audited. They hold the horizon back, if so configured."""
    open_reviews: int
    """Past `detail_days`, and kept. Each holds its own copy of the action's input and output."""
    expired_reviews: int
    """Unanswered after `summary_days`, and removed."""


def prune(home: Home, *, dry_run: bool = False, progress: Progress = silent) -> Pruned:
    """Apply the retention settings to the log, its mirror and the snapshots. Meant for once a day."""
    with home.lock("prune", wait_s=0), home.lock("audit"):
        snapshots = expired_snapshots(home)
        for path in () if dry_run else snapshots:
            path.unlink(missing_ok=True)
        with _current_snapshot(home, progress, dry_run=dry_run) as snapshot:
            horizon, unfinished = _horizon(home, snapshot)
            removal = _expired(home, snapshot, horizon)
            [reviews] = snapshot.rows(
                _OPEN_REVIEWS, [horizon, _days_ago(home, home.settings.retention.summary_days)]
            )
            if not dry_run:
                _sum_up(home, snapshot, horizon)
                _, users = snapshot.stream(sql_file("retention/users"), {"horizon": horizon})
                note_owners(home, removal, map(itemgetter("agent", "session_id", "user_id"), users))
        if not dry_run:
            remove_everywhere(home, removal, progress)
    return Pruned(horizon, dict(removal.kinds.most_common()), len(snapshots), unfinished, **reviews)


def remove_everywhere(home: Home, removal: Removal, progress: Progress = silent) -> None:
    """From the store, and from each fold of it that holds text. Hold the `audit` lock.

    The folds go by what the store still has, so after a crash the next call finishes the work.
    """
    remove(home, removal, progress)
    if home.store.count(Checkpoint):  # a mirror has none
        work(home, progress=progress)
    give_back_space(home.store)
    forget_pruned(home)
    rewrite_notes(home)
    if free_bytes(home.folder) < latest_bytes(home) + RESERVE_BYTES:
        delete_latest(home)
    try:
        publish(home, progress)
    except ErrataError as error:
        raise ErrataError(
            f"Deleted {len(removal.seqs):,} events, but there is no new snapshot. {error}"
        ) from error


@contextmanager
def _current_snapshot(home: Home, progress: Progress, *, dry_run: bool) -> Iterator[Snapshot]:
    """On a nearly full disk the caches give up their room, and it is built in the temporary folder."""
    if not is_tight(home.folder) and free_bytes(home.folder) > 2 * latest_bytes(home):
        with open_snapshot(home, publish(home, progress, dated=False)) as snapshot:
            yield snapshot
        return
    delete_spare(home)
    with TemporaryDirectory(prefix="errata-") as name:
        if free_bytes(home.folder) < RESERVE_BYTES / 16 and not dry_run:  # too little even to open the store
            delete_latest(home)
        home.sync(progress)
        room_bytes = min(free_bytes(home.folder), free_bytes(Path(name)) - latest_bytes(home))
        path = build_aside(home, Path(name), progress, take_latest=room_bytes < RESERVE_BYTES and not dry_run)
        with open_snapshot(home, path) as snapshot:
            yield snapshot


def _days_ago(home: Home, days: int) -> datetime:
    # In whole milliseconds, as the log keeps them, so that SQLite and DuckDB agree on who is before it.
    return from_micros(to_micros(home.clock() - timedelta(days=days)) // 1000 * 1000)


def _horizon(home: Home, snapshot: Snapshot) -> tuple[datetime, int]:
    """And the number of unfinished actions that are due. The horizon never moves back."""
    due = _days_ago(home, home.settings.retention.detail_days)
    [unfinished] = snapshot.rows(sql_file("retention/unfinished"), {"due": due, "now": home.clock()})
    [last] = snapshot.rows("SELECT max(horizon) AS horizon FROM raw.pruning")
    held = unfinished["since"] if home.settings.retention.wait_for_audit else None
    return max(held or due, last["horizon"] or EPOCH), unfinished["actions"]


def _expired(home: Home, snapshot: Snapshot, horizon: datetime) -> Removal:
    kept = home.settings.retention
    removal = expired_detail(
        home.store, detail_before=horizon, dead_letters_before=_days_ago(home, kept.dead_letter_days)
    )
    limits = {
        "detail": horizon,
        "summaries": _days_ago(home, kept.summary_days),
        "aggregates": _days_ago(home, kept.aggregate_days),
    }
    for row in snapshot.stream(sql_file("retention/expired_ledger"), limits)[1]:
        removal.add(row["log_seq"], row["kind"])
    return removal


def _sum_up(home: Home, snapshot: Snapshot, horizon: datetime) -> None:
    """The `Pruning` comes last: without it the rest counts for nothing, so a crash doubles no sum."""
    [due] = snapshot.rows(
        """SELECT count(*) AS actions, list(DISTINCT local_day) AS days FROM raw.action
        WHERE log_time >= (SELECT coalesce(max(horizon), '-infinity') FROM raw.pruning) AND log_time < ?""",
        [horizon],
    )
    if not due["actions"]:
        return
    pruning_id = derived_id("pruning", home.store.identity, home.store.last_seq())
    pruning = Pruning(id=pruning_id, time=home.clock(), horizon=horizon, actions=due["actions"])
    _aggregate(home, snapshot, {"days": due["days"], "before": horizon, "only": None}, pruning)
    _, rows = snapshot.stream(sql_file("retention/sessions"), {"horizon": horizon})
    for summaries in _batches(_summaries(rows, pruning), _EVENTS_PER_APPEND):
        home.append(summaries)
    home.append([pruning])


def sum_up_actions(home: Home, snapshot: Snapshot, action_ids: Collection[str], cause: Event) -> None:
    """The sums count once `cause` is on the log."""
    sql = "SELECT list(DISTINCT local_day) AS days FROM raw.action WHERE action_id IN (SELECT unnest(?))"
    [found] = snapshot.rows(sql, [list(action_ids)])
    if found["days"]:
        _aggregate(home, snapshot, {"days": found["days"], "before": None, "only": list(action_ids)}, cause)


def _aggregate(home: Home, snapshot: Snapshot, choice: dict[str, Any], cause: Event) -> None:
    _, rows = snapshot.stream(f"FROM ({sql_file('counts')}) ORDER BY ALL", choice)
    for aggregates in _batches(_aggregates(rows, cause), _EVENTS_PER_APPEND):
        home.append(aggregates)


def _aggregates(rows: Iterator[Row], cause: Event) -> Iterator[DailyAggregate]:
    for key, group in groupby(rows, itemgetter("day", "agent")):
        counts = [Count.model_validate(row) for row in group]
        yield DailyAggregate(**_residue(cause, key, "aggregate"), counts=counts)


def _summaries(rows: Iterator[Row], pruning: Pruning) -> Iterator[DailySummary]:
    for key, group in groupby(rows, itemgetter("day", "agent")):
        for part, batch in enumerate(_batches(group, _SESSIONS_PER_EVENT)):
            sessions = [SessionSummary.model_validate(row) for row in batch]
            yield DailySummary(**_residue(pruning, key, f"summary {part}"), sessions=sessions)


def _residue(cause: Event, day_and_agent: tuple[Any, str], what: str) -> dict[str, Any]:
    day, agent = day_and_agent
    id_ = derived_id(cause.id, str(day), agent, what)
    return {"id": id_, "time": cause.time, "cause": cause.id, "day": day, "agent": agent}


def _batches(items: Iterator[T], size: int) -> Iterator[list[T]]:
    while batch := list(islice(items, size)):
        yield batch
