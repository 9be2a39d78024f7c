"""The order of work.

Whatever needs the plain id comes before the `Erasure`, and is simply done again after a crash. What comes
after it needs only its hashes, so any later run can finish that.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from errata.analytics.reader import open_snapshot
from errata.analytics.snapshot import losing_only, publish
from errata.auditors.audit import forget_actions
from errata.auditors.learning.forgetting import void_notes
from errata.forgetting import files, receipt
from errata.forgetting.copies import Copies
from errata.forgetting.receipt import Receipt
from errata.forgetting.search import Search
from errata.forgetting.subject import Subject
from errata.operations.pruning import remove_everywhere, sum_up_actions
from errata.schemas.errors import ErrataError
from errata.schemas.events.actions import Action
from errata.schemas.events.base import derived_id
from errata.schemas.events.erasure import Erasure
from errata.schemas.progress import Progress, silent
from errata.schemas.redaction import Redactor
from errata.streams import sweep
from errata.streams.erased import Erased, hashed
from errata.streams.home import Home
from errata.streams.ownership import log_key
from errata.streams.retention import Removal, remove
from errata.streams.seals.sealing import seal
from errata.streams.store import in_batches

_NAMES_AN_EVENT = 40_000
_WAIT_S = 30


class Unknown(ErrataError):
    """Nothing in the data folder is that user's or session's."""


@dataclass(frozen=True)
class _Plan:
    search: Search
    copies: Copies
    erasures: list[Erasure]
    """The one that speaks for them all comes last."""
    doomed_files: list[Path]
    receipt: Receipt

    @property
    def is_empty(self) -> bool:
        return not (self.search.going or self.doomed_files or self.receipt.spooled)


def preview(home: Home, subject: Subject, progress: Progress = silent) -> Receipt:
    """What `forget` would remove."""
    with _former_log(home) as former:
        earlier = _plan(former, subject, "", progress, with_files=False) if former else None
    home.sync(progress)
    return _told(home, _plan(home, subject, "", progress), earlier)


def forget(home: Home, subject: Subject, *, author: str, progress: Progress = silent) -> Receipt:
    """Raises `Unknown`, or `Busy` while an audit or a prune goes on."""
    with home.lock("audit", wait_s=_WAIT_S), home.lock("forget", wait_s=_WAIT_S):
        with _former_log(home) as former:
            earlier = _carry_out(former, subject, author, progress, with_files=False) if former else None
        plan = _carry_out(home, subject, author, progress)
        if earlier and not earlier.is_empty:  # the snapshot now shows that log
            publish(home, progress)
        told = _told(home, plan, earlier)
    done = earlier if earlier and plan.is_empty else plan
    return (
        told.model_copy(update={"state": "forgotten"}).signed(done.erasures[-1])
        if told.state == "preview"
        else told
    )


def finish(home: Home, progress: Progress = silent) -> bool:
    """Complete a forget that was killed. False if there was none."""
    home.sync(progress)
    if not is_unfinished(home):
        return False
    with home.lock("audit", wait_s=_WAIT_S), home.lock("forget", wait_s=_WAIT_S):
        _clean_up(home, progress)
    [last] = home.store.latest(Erasure)
    if last.cause and not home.store.get(last.cause):
        raise ErrataError(f"A forget was cut short before it took effect. Name that {last.target} again.")
    return True


def is_unfinished(home: Home) -> bool:
    return bool(sweep.owed(home.store, "cleaned"))


def erasures(home: Home) -> list[Erasure]:
    """Oldest first."""
    return [each.model_copy(update={"names": []}) for _, each in home.store.scan(Erasure) if not each.cause]


def _carry_out(
    home: Home, subject: Subject, author: str, progress: Progress, *, with_files: bool = True
) -> _Plan:
    home.sync(progress)
    sweep.sweep_locked(home)
    with home.lock("learning"):  # or a lesson could be revised from evidence that is about to go
        plan = _plan(home, subject, author, progress, with_files=with_files)
        if not plan.is_empty:
            _erase(home, plan, progress)
    if is_unfinished(home):
        _clean_up(home, progress)
    return plan


def _plan(home: Home, subject: Subject, author: str, progress: Progress, *, with_files: bool = True) -> _Plan:
    now, key = home.clock(), log_key(home.store)
    search = Search(home.store, subject, progress)
    copies = Copies(home, search)
    erasure = Erasure(
        id=derived_id("erasure", home.store.identity, search.through_seq, now.isoformat()),
        time=now,
        author=author,
        target=subject.target,
        key=key,
        subject=hashed(key, subject.name),
        actions=len(search.actions),
        events=len(search.going),
        agents=sorted({agent for agent, _ in search.sessions}),
    )
    parts = _in_parts(erasure, sorted({hashed(key, name) for name in search.names()}))
    doomed = files.to_delete(home, search) if with_files else []
    told = Receipt(
        state="preview",
        target=subject.target,
        actions=len(search.actions),
        sessions=len(search.sessions | search.shared),
        events=dict(search.removal().kinds.most_common()),
        spooled=files.clear_spools(home, _as_if(parts), search, dry_run=True) if with_files else 0,
        files=[path.relative_to(home.folder).as_posix() for path in doomed],
        notes=list(receipt.notes(search, copies)),
        out_of_reach=list(receipt.out_of_reach(home, search, now)),
        trimmed_by=receipt.trimmed_by(home, now),
    )
    return _Plan(search, copies, parts, doomed, told)


def _in_parts(erasure: Erasure, names: list[str]) -> list[Erasure]:
    *earlier, last = list(in_batches(names, _NAMES_AN_EVENT)) or [[]]
    return [*(_addendum(erasure, some) for some in earlier), erasure.model_copy(update={"names": last})]


def _addendum(erasure: Erasure, names: list[str]) -> Erasure:
    own = {"id": derived_id(erasure.id, *names), "cause": erasure.id, "actions": 0, "events": 0}
    return erasure.model_copy(update=own | {"names": names})


def _as_if(parts: list[Erasure]) -> Erased:
    erased = Erased()
    for part in parts:
        erased.add(part)
    return erased


def _erase(home: Home, plan: _Plan, progress: Progress) -> None:
    search, erasure = plan.search, plan.erasures[-1]
    if search.actions:
        publish(home, progress, dated=False)
        with open_snapshot(home) as snapshot:
            sum_up_actions(home, snapshot, search.actions, erasure)
    void_notes(home, search.actions)
    forget_actions(home, search.actions | search.disputed)
    # No snapshot may be taken from here on, which would count both the sums and what they sum up.
    with home.lock("snapshot"):
        files.clear_spools(home, _as_if(plan.erasures), search)
        files.delete(plan.doomed_files)
        home.append(plan.copies.events)  # first, so that no halt lapses for a moment
        home.append(plan.erasures)
        home.sync()
        _name_latecomers(home, erasure, search.through_seq)
        seq = sweep.owed(home.store, "swept")
        removal = sweep.covered(home.store, search.through_seq, search.removal())
        with losing_only(home, removal.seqs):
            remove(home, removal, progress)
            sweep.note(home.store, "swept", seq)


def _name_latecomers(home: Home, erasure: Erasure, after_seq: int) -> None:
    """Their actions that arrived during the search. The worker must know them, to drop its flags on them."""
    erased, late = home.store.erased(), home.store.scan(Action, after_seq=after_seq)
    names = {hashed(erasure.key, ("action", each.action_id)) for _, each in late if erased.covers(each)}
    home.append(_addendum(erasure, some) for some in in_batches(sorted(names), _NAMES_AN_EVENT))


def _clean_up(home: Home, progress: Progress) -> None:
    sweep.sweep_locked(home)
    seq = sweep.owed(home.store, "cleaned")
    files.clear_spools(home, home.store.erased())
    remove_everywhere(home, Removal(by="forget"), progress)
    progress("rewrite the log's file", 0, None)
    home.store.database.rewrite()
    seal(home, progress)  # or a log from before, with the person in it, could be put back unnoticed
    sweep.note(home.store, "cleaned", seq)


def _told(home: Home, plan: _Plan, earlier: _Plan | None) -> Receipt:
    subject = plan.search.subject
    if earlier and not earlier.is_empty:
        note = f"Events that go from log.sqlite, the log from before Kafka: {len(earlier.search.going):,}."
        return plan.receipt.model_copy(update={"notes": [*plan.receipt.notes, note]})
    if not plan.is_empty:
        return plan.receipt
    for erasure in reversed(erasures(home)):
        if erasure.subject == hashed(erasure.key, subject.name):
            reach = list(receipt.out_of_reach(home, plan.search, erasure.time))
            due = receipt.trimmed_by(home, erasure.time)
            again = {"state": "already_forgotten", "out_of_reach": reach, "trimmed_by": due}
            return plan.receipt.model_copy(update=again).signed(erasure)
    hints = " ".join(receipt.notes(plan.search, plan.copies))
    if subject.target == "user" and Redactor(home.settings.redaction).text(subject.id) != subject.id:
        hints += " Redaction hides such an id before it is stored, so forget their sessions instead."
    raise Unknown(f"The {subject} is unknown in {home.folder}, so nothing was removed. {hints}".strip())


@contextmanager
def _former_log(home: Home) -> Iterator[Home | None]:
    """The embedded log of a folder that has since moved to Kafka. It is no cache, to be deleted."""
    with ExitStack() as stack:
        if not (home.on_kafka and (home.folder / "log.sqlite").exists()):
            yield None
            return
        kafka = home.settings.kafka.model_copy(update={"servers": None})
        yield stack.enter_context(
            Home(home.folder, home.settings.model_copy(update={"kafka": kafka}), home.clock)
        )
