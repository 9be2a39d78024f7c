"""The night audit, from start to end."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from datetime import date
from functools import partial

from errata.auditors.judge import Judge, OpenTier
from errata.auditors.llm import configured_tiers
from errata.auditors.memory.casebook import Casebook
from errata.auditors.memory.embedder import Embed, OnDemand
from errata.auditors.night.cache import open_cache
from errata.auditors.night.cascade import Cascade
from errata.auditors.night.run import AuditSummary, Night
from errata.auditors.night.settling import heed_people, revisit, settle_day
from errata.auditors.reviews import uphold
from errata.auditors.verification.judges import open_cross_validating_tier, specialists
from errata.schemas.progress import Progress, silent
from errata.streams.home import Home
from errata.streams.store import in_batches

__all__ = ["AuditSummary", "forget_pruned", "run_audit"]

_RECORDS_AT_ONCE = 100


def run_audit(
    home: Home,
    *,
    day: date | None = None,
    progress: Progress = silent,
    whole_days_only: bool = False,
    keep_going: Callable[[], bool] = lambda: True,
    tiers: Mapping[int, Judge] | None = None,
) -> AuditSummary:
    """Audit one day, or all that is not yet audited. Stopped at any point, it resumes from the log.

    `whole_days_only` leaves today alone, so that its first hours don't use up its review budget.
    `keep_going` is asked between opinions; it may block to pause. `tiers` replaces the configured models.
    """
    with (
        home.lock("audit", wait_s=0),
        open_cache(home) as database,
        home.store.database.small_cache(),
        _hands(home, tiers) as (openers, embed),
    ):
        home.sync(progress)
        uphold(home)
        night = Night(home, database, progress, keep_going, embed)
        night.backlog.catch_up()
        tasks = heed_people(night)

        cascade = Cascade(night, openers, specialists(home))
        days = [day] if day else night.backlog.days(list(cascade.tiers), night.date)
        days = [each for each in days if each < night.date or not whole_days_only]
        cascade.run(days)

        for done, each in enumerate(days):
            progress("settle days", done, len(days))
            if of_day := settle_day(night, cascade, each):
                night.summary.days.append(each)
                tasks |= of_day
        for task in sorted(tasks) if day is None and keep_going() else []:
            revisit(night, task)
        for records in in_batches(night.records.changed(home.clock()), _RECORDS_AT_ONCE):
            home.append(records)
        night.backlog.mark_done(days)
        return night.summary


def forget_pruned(home: Home) -> None:
    """Drop from the memory the text of actions that the store no longer has. Hold the `audit` lock."""
    with open_cache(home) as database:
        casebook = Casebook(database, home.settings.audit)
        casebook.forget([id_ for id_ in casebook.agents_cases() if home.store.action(id_) is None])


def forget_actions(home: Home, action_ids: Collection[str]) -> None:
    """Drop them from the cache, what people settled included. Hold the `audit` lock."""
    with open_cache(home) as database:
        Casebook(database, home.settings.audit).forget(action_ids)
        with database:
            for table in ("decided", "early"):
                database.executemany(
                    f"DELETE FROM {table} WHERE action_id = ?", [(id_,) for id_ in action_ids]
                )
        database.execute("VACUUM")


@contextmanager
def _hands(home: Home, given: Mapping[int, Judge] | None) -> Iterator[tuple[dict[int, OpenTier], Embed]]:
    """Who judges each tier, and who embeds: the auditors on Kafka where there are any, else this process."""
    openers, embedder = _openers(home, given), OnDemand(home.settings.audit.memory)
    if not home.on_kafka:
        yield openers, embedder.embed
        return
    from errata.auditors.sharing.crew import Crew

    with closing(Crew(home, embedder)) as crew:
        shared = [tier for tier in (1, 2) if given is None and crew.offers(tier)]
        yield (
            openers | {tier: partial(crew.open_tier, tier, openers.get(tier)) for tier in shared},
            crew.embed,
        )


def _openers(home: Home, given: Mapping[int, Judge] | None) -> dict[int, OpenTier]:
    if given is not None:
        return {tier: partial(_already_open, judge) for tier, judge in given.items()}
    return {tier: partial(open_cross_validating_tier, home, tier) for tier in configured_tiers(home.settings)}


def _already_open(judge: Judge) -> AbstractContextManager[Judge]:
    return nullcontext(judge)
