"""People's votes, the resolution that they add up to, and undoing a correction."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from errata.auditors.dossier import Dossier, day_of, load_dossier
from errata.auditors.reviews.labels import spelled_as_known
from errata.auditors.reviews.queue import LOCK, ReviewState, Taken
from errata.auditors.tasks import FIXED_TYPES
from errata.auditors.voting import correction_confidence
from errata.schemas.errors import BadMessage, UnknownAction
from errata.schemas.events.actions import Action, Feedback
from errata.schemas.events.audit import Resolution, Review, ReviewVote
from errata.schemas.events.base import Event, derived_id
from errata.schemas.events.findings import Correction
from errata.schemas.jsons import digest, dump_json, merge_patch
from errata.schemas.redaction import Redactor
from errata.streams.home import Home
from errata.streams.lookups import corrected_and_answered

MAX_ANSWER_CHARS = 100_000
MAX_COMMENT_CHARS = 2000


@dataclass(frozen=True)
class Ballot:
    """Where a case stands after a vote."""

    resolution: Resolution | None
    """None while it waits for more reviewers."""
    correction: Correction | None = None
    votes: int = 1
    quorum: int = 1
    is_repeat: bool = False
    """The reviewer had already said just this, so nothing was added."""
    new_label: str | None = None
    """The answer's label, if the agent has not been known to have it."""
    remaining: Correction | None = None
    """A judge's or a user's correction, which "wrong" alone leaves standing."""


def resolve(
    home: Home,
    action_id: str,
    reviewer: str,
    *,
    expected: Any = None,
    correct: bool | None = None,
    veto: bool = False,
    comment: str | None = None,
    sync: bool = True,
    replace: bool | str = False,
    as_typed: bool = False,
) -> Ballot:
    """Answer on any action, queued or not.

    Give `expected`, the fields of the output with their right values; or say by `correct` whether the
    agent's original answer was right. A later answer replaces an earlier one. If that was another
    reviewer's it takes `replace`: true, or the id of the resolution that this reviewer has seen.
    A label takes its known spelling, and one that looks mistyped is refused, unless `as_typed`.

    A caller with many answers may sync the store itself, and less often. No vote is missed that way:
    only this data folder takes them, and each is in the store before the lock is released.
    """
    with home.lock(LOCK):
        if sync:
            home.sync()
        state = ReviewState(home, action_id)
        dossier = load_dossier(home.store, action_id) or _from_review(action_id, state.review)
        new_label = None
        if expected is not None:
            _check_expected(dossier.action, expected)
            expected = Redactor(home.settings.redaction).value(expected)
            expected, new_label = spelled_as_known(home, dossier, expected, as_typed=as_typed)
        correct, expected = _answer(home, dossier, expected, correct, veto)
        vote = ReviewVote(
            id=state.next_id("vote"),
            time=home.clock(),
            action_id=action_id,
            reviewer=reviewer,
            correct=correct,
            expected=expected,
            veto=veto,
            comment=_storable(home, comment),
        )
        quorum = state.review.quorum if state.review else home.settings.audit.reviews.quorum
        standing = dossier.resolution
        agreed = standing if standing and not state.votes and _side(standing) == _side(vote) else None
        if agreed and _adds_nothing(vote, agreed) and not _outdated(dossier, agreed):
            return Ballot(agreed, quorum=quorum, is_repeat=True)
        state.check_free_for(reviewer)
        earlier, votes = state.votes.get(reviewer), list((state.votes | {reviewer: vote}).values())
        winners = votes if agreed else _winners(votes, quorum)
        if not winners:
            is_repeat = earlier is not None and _adds_nothing(vote, earlier)
            home.append([] if is_repeat else [vote])
            return Ballot(None, None, len(votes), quorum, is_repeat, new_label)
        resolution = _resolution(home, dossier.action, state, winners)
        if agreed:
            resolution = _joined(agreed, resolution)
        elif standing:
            _check_may_replace(standing, resolution, replace)
        correction, outdated = _correction(dossier, resolution), _outdated(dossier, resolution)
        withdrawals = [_withdrawal(home, each, reviewer, "A later answer replaces it.") for each in outdated]
        # Corrections go first: if the rest is lost, the review is still open and the retry completes it.
        home.append([*withdrawals, *filter(None, [correction])])
        home.append(list[Event]([vote, resolution]))
        after = Dossier(dossier.action, [*dossier.events, *withdrawals])
        remaining = None if correction else after.correction
        return Ballot(resolution, correction, len(votes), quorum, new_label=new_label, remaining=remaining)


def undo(home: Home, target_id: str, reviewer: str, comment: str | None = None) -> Correction:
    """Withdraw a correction, named by its id or by its action's. No judge changes that action again."""
    with home.lock(LOCK):
        home.sync()
        named = home.store.get(target_id)
        action_id = named.action_id if isinstance(named, Correction) else target_id
        dossier = load_dossier(home.store, action_id) or _from_review(action_id, None)
        correction = named if isinstance(named, Correction) else dossier.correction
        if correction is None or correction not in dossier.standing_corrections():
            raise BadMessage(
                f"{target_id} has no standing correction to undo. See `errata explain {action_id}`."
            )
        withdrawal = _withdrawal(
            home, correction, reviewer, _storable(home, comment) or f"Undone by {reviewer}."
        )
        home.append([withdrawal])
        return withdrawal


def uphold(home: Home, after_seq: int = 0) -> int:
    """Take back the stream's corrections where people call the agent right. Returns the `seq` read to.

    The stream sees no resolution and remembers no feedback, so it corrects regardless. The answer to it
    goes on the log, where those who follow the corrections find it too.
    """
    last_seq = home.store.last_seq()
    for action_id in corrected_and_answered(home.store, after_seq):
        with home.lock(LOCK):
            dossier = load_dossier(home.store, action_id)
            if dossier and (answers := _upholding(home, dossier)):
                home.append(answers)
    return last_seq


def _upholding(home: Home, dossier: Dossier) -> list[Correction]:
    decision, standing = dossier.decision, dossier.correction
    if not (decision and decision.correct and standing):
        return []
    if isinstance(decision.source, Resolution):
        restoring = _correction(dossier, decision.source) if standing.corrected_by == "stream" else None
        return [restoring.model_copy(update={"time": home.clock()})] if restoring else []
    said = [feedback.id for feedback in dossier.all(Feedback)]
    earlier, reason = said[: said.index(decision.source.id)], "A user has since called the agent right."
    return [
        _withdrawal(home, each, each.author, reason).model_copy(update={"corrected_by": "stream"})
        for each in dossier.standing_corrections()
        if each.corrected_by == "stream" and each.cause in earlier
    ]


def _outdated(dossier: Dossier, resolution: Resolution) -> list[Correction]:
    """What reviewers' earlier answers left standing."""
    return [
        c for c in dossier.standing_corrections() if c.corrected_by == "human" and c.cause != resolution.id
    ]


def _withdrawal(home: Home, correction: Correction, author: str | None, reason: str) -> Correction:
    return Correction(
        id=derived_id(correction.id, "undo"),
        time=home.clock(),
        origin=correction.origin,
        cause=correction.id,
        action_id=correction.action_id,
        agent=correction.agent,
        corrected_by="human",
        confidence=correction_confidence(0, 0, by_person=True),
        reason=reason,
        author=author,
        undoes=correction.id,
    )


def _from_review(action_id: str, review: Review | None) -> Dossier:
    """An open review outlives its action."""
    if review is None:
        raise UnknownAction(f"There is no action {action_id}. Ingest it first, or check the id.")
    fields = review.model_dump(include={"time", "origin", "agent", "action_type", "input", "output"})
    return Dossier(Action(id=review.cause or review.id, action_id=action_id, **fields))


def _storable(home: Home, comment: str | None) -> str | None:
    return Redactor(home.settings.redaction).text(comment)[:MAX_COMMENT_CHARS] if comment else None


def _answer(
    home: Home, dossier: Dossier, expected: Any, correct: bool | None, veto: bool
) -> tuple[bool, Any]:
    """Whether the agent was right, and the fields that differ if it wasn't."""
    if veto and not home.settings.audit.reviews.veto:
        raise BadMessage("Vetoes are off. Turn them on with audit.reviews.veto.")
    if expected is None:
        if correct is None and not veto:
            raise BadMessage("Give the right values in `expected`, or say whether the agent was `correct`.")
        return bool(correct or veto), None
    output = dossier.action.output
    if isinstance(expected, dict) and isinstance(output, dict):
        # A field that puts the agent's value back over the stream's correction is a change too.
        expected = _what_changes(expected, [output, merge_patch(output, dossier.over_stream({}))])
    unchanged = merge_patch(output, expected) == output
    if (veto or correct is not None) and (veto or correct) != unchanged:
        claim = "equals" if unchanged else "differs from"
        raise BadMessage(f"`expected` {claim} the agent's answer, which contradicts the vote. Give only one.")
    return unchanged, None if unchanged else expected


def _what_changes(patch: dict[str, Any], outputs: list[dict[str, Any]]) -> dict[str, Any]:
    """Without the fields that are so already. Left in, a null that was null would remove its field."""
    changes = {}
    for name, value in patch.items():
        before: list[Any] = [output.get(name) for output in outputs]
        if all(isinstance(each, dict) for each in (value, *before)):
            if inner := _what_changes(value, before):
                changes[name] = inner
        elif any(merge_patch(each, value) != each for each in before):
            changes[name] = value
    return changes


def _check_expected(action: Action, expected: Any) -> None:
    output = action.output
    if len(dump_json(expected)) > MAX_ANSWER_CHARS:
        raise BadMessage(f"`expected` is longer than {MAX_ANSWER_CHARS:,} characters.")
    if isinstance(output, dict) and output:
        fields = ", ".join(output)
        if not isinstance(expected, dict) or not expected:
            raise BadMessage(f"`expected` must be an object with the fields to change, from: {fields}.")
        if action.action_type not in FIXED_TYPES and not expected.keys() & output.keys():
            raise BadMessage(f"The output has no field {', '.join(expected)}. It has: {fields}.")


def _side(answer: ReviewVote | Resolution) -> str:
    return digest([answer.correct, answer.expected])


def _adds_nothing(vote: ReviewVote, earlier: ReviewVote | Resolution) -> bool:
    by = earlier.reviewers if isinstance(earlier, Resolution) else [earlier.reviewer]
    return (
        _side(earlier) == _side(vote)
        and vote.reviewer in by
        and (vote.comment or "") in (earlier.comment or "")
    )


def _check_may_replace(standing: Resolution, resolution: Resolution, replace: bool | str) -> None:
    others = ", ".join(name for name in standing.reviewers if name not in resolution.reviewers)
    if others and replace not in (True, standing.id):
        said = f"the agent was {'right' if standing.correct else 'wrong'}"
        said = said if standing.expected is None else f"corrected to {dump_json(standing.expected)[:200]}"
        raise Taken(
            f"{others} has already decided {standing.action_id}: {said}. To replace that, add --replace or "
            "`replace`, or in the console reload the page."
        )


def _winners(votes: Sequence[ReviewVote], quorum: int) -> list[ReviewVote]:
    if vetoes := [vote for vote in votes if vote.veto]:
        return vetoes
    sides = defaultdict(list)
    for vote in votes:
        sides[_side(vote)].append(vote)
    largest = max(sides.values(), key=len)
    return largest if len(votes) >= quorum and 2 * len(largest) > len(votes) else []


def _resolution(home: Home, action: Action, state: ReviewState, winners: Sequence[ReviewVote]) -> Resolution:
    review = state.review
    return Resolution(
        id=derived_id(state.next_id("resolution"), _side(winners[0])),
        time=home.clock(),
        origin=action.origin,
        cause=review.id if review else action.id,
        action_id=action.action_id,
        agent=action.agent,
        action_type=action.action_type,
        day=review.day if review else day_of(action.time, home.settings.timezone),
        correct=winners[0].correct,
        expected=winners[0].expected,
        reviewers=[vote.reviewer for vote in winners],
        vetoed=winners[0].veto,
        comment=" ".join(vote.comment for vote in winners if vote.comment) or None,
        spot_check=bool(review and review.spot_check),
        chance=review.chance if review else None,
    )


def _joined(earlier: Resolution, later: Resolution) -> Resolution:
    """The same answer, with one more reviewer behind it or a new comment."""
    reviewers = list(dict.fromkeys([*earlier.reviewers, *later.reviewers]))
    kept = {"comment": later.comment or earlier.comment, "vetoed": later.vetoed or earlier.vetoed}
    return later.model_copy(update=kept | {"reviewers": reviewers})


def _correction(dossier: Dossier, resolution: Resolution) -> Correction | None:
    """Agreeing with an answer that stands is no correction, and neither is faulting one without a cure."""
    action, standing = dossier.action, dossier.correction
    patch, verb = resolution.expected, "Corrected"
    if resolution.correct and standing:
        patch, verb = {} if isinstance(action.output, dict) else action.output, "Restored"
    elif patch is None:
        return None
    else:
        patch = dossier.over_stream(patch)
    evidence = [v for v in dossier.answers() if v.output == resolution.expected]
    evidence_count = len(resolution.reviewers) + sum(1 + len(verdict.evidence) for verdict in evidence)
    rise = 0 if action.confidence is None else 1 - action.confidence
    reviewers = ", ".join(resolution.reviewers)
    return Correction(
        id=derived_id(resolution.id, "correction"),
        time=resolution.time,
        origin=action.origin,
        cause=resolution.id,
        action_id=action.action_id,
        agent=action.agent,
        corrected_by="human",
        output=patch,
        confidence=correction_confidence(rise, evidence_count, by_person=True),
        reason=resolution.comment or f"{verb} by {reviewers}.",
        author=reviewers,
    )
