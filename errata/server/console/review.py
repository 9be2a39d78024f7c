"""The review queue: one case at a time, answered with one key."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from fastapi import Response

from errata.analytics.reader import open_snapshot
from errata.analytics.snapshot import latest_path
from errata.auditors import reviews
from errata.auditors.dossier import Dossier, whole_dossier
from errata.auditors.reviews import OpenReview
from errata.auditors.tasks import Classification
from errata.schemas.errors import BadMessage, UnknownAction
from errata.schemas.events.actions import Action
from errata.schemas.events.audit import Review
from errata.schemas.events.findings import AUTHOR_WORDS
from errata.schemas.intake import Intake
from errata.server.console import lookups
from errata.server.console.account import Account, accounts, similar_cases
from errata.server.console.page import Decider, Form, Viewer, page_router
from errata.server.console.text import link
from errata.server.dependencies import parse_json
from errata.streams.home import Home
from errata.streams.lookups import session_action_ids

router = page_router()

MOST_OPTIONS = 9
STEPS_BEFORE = 4
_SOME_OUTPUTS = "SELECT output FROM actions WHERE agent = ? AND action_type = ? LIMIT 5000"


class Option(NamedTuple):
    title: str
    patch: str
    """A merge patch, as JSON."""
    judges: list[str]
    """Those who favour it."""


@router.get("/review")
def show_review(visit: Viewer, id: str = "", last: str = "") -> Response:
    """`id` may name any action, queued or not. `last` is the one just answered."""
    home, queue = visit.home, reviews.open_reviews(visit.home)
    if not id and (free := _free(queue, visit.name)):
        id = free[0]
    if not id:
        return visit.page("review_done", queue=queue, last=last, left_over=reviews.unresolved(home))
    account = _account(home, id)
    item = next((item for item in queue if item.review.action_id == id), None)
    # What the judges think would lead the reviewer, and a spot check measures the judges too.
    is_blind = item is not None and item.review.spot_check
    return visit.page(
        "review",
        queue=queue,
        position=queue.index(item) if item else None,
        last=last,
        account=account,
        is_blind=is_blind,
        options=[] if is_blind else list(_options(account))[:MOST_OPTIONS],
        labels=_known_labels(home, account),
        similar=[] if is_blind else similar_cases(home, account),
        task=_task(home, account.action),
        before=_steps_before(home, account),
        may_veto=home.settings.audit.reviews.veto,
    )


@router.post("/review")
def answer_review(visit: Decider, id: str, form: Form) -> Response:
    home, queue = visit.home, reviews.open_reviews(visit.home)
    account = _account(home, id)
    answer = _answer(form, account) | {"comment": form.get("comment")}
    consent: dict[str, Any] = {
        "replace": form.get("seen", False),
        "as_typed": bool({"as_typed", "patch"} & {*form}),
    }
    ballot = reviews.resolve(home, id, visit.name, **consent, **Intake(home.settings).clean(answer))
    outcome = _outcome(ballot, account)
    if all(item.review.action_id != id for item in queue):
        return visit.done(outcome, link("/review", last=id) if "stay" in form else link("/action", id=id))
    return visit.done(outcome, link("/review", id=_claim_next(home, queue, id, visit.name), last=id))


def _account(home: Home, action_id: str) -> Account:
    try:
        return Account(whole_dossier(home, action_id))
    except UnknownAction:
        events = home.store.events(Review, action_id=action_id)
        if not events:
            raise
    # An open review outlives its action.
    kept = events[0].model_dump(
        include={"id", "action_id", "time", "agent", "action_type", "input", "output"}
    )
    return Account(Dossier(Action(**kept), [*events]))


def _free(queue: Sequence[OpenReview], reviewer: str) -> list[str]:
    return [
        item.review.action_id
        for item in queue
        if (item.claim is None or item.claim.reviewer == reviewer)
        and all(vote.reviewer != reviewer for vote in item.votes)
    ]


def _claim_next(home: Home, queue: Sequence[OpenReview], answered: str, reviewer: str) -> str | None:
    """Only answering claims, so that somebody who just looks keeps no case from the others."""
    for item in queue:
        if item.claim and item.claim.reviewer == reviewer:
            with suppress(reviews.Taken):
                reviews.release(home, reviewer, item.review.action_id)
    place = [item.review.action_id for item in queue].index(answered)
    for action_id in _free([*queue[place + 1 :], *queue[:place]], reviewer):
        with suppress(BadMessage):  # another reviewer got there first
            reviews.claim(home, reviewer, action_id)
            return action_id
    return None


def _classification(account: Account) -> Classification | None:
    field = account.review.label_field if account.review else None
    return None if field is None else Classification(field)


def _options(account: Account) -> Iterator[Option]:
    """The answers other than the agent's, the likeliest first."""
    output, review = account.action.output, account.review
    if review and (task := _classification(account)):
        for label in dict.fromkeys([task.label_in(review.proposed), *review.choices]):
            if label is not None and label != task.label_in(output):
                judges = sorted({verdict.judge for verdict in account.verdicts if verdict.label == label})
                yield Option(label, json.dumps(task.patch(label, output)), judges)
        return
    proposals = [review.proposed if review else None, *(verdict.output for verdict in account.verdicts)]
    for text, patch in {json.dumps(patch): patch for patch in proposals if patch is not None}.items():
        judges = sorted({verdict.judge for verdict in account.verdicts if verdict.output == patch})
        yield Option(_in_words(account, patch), text, judges)


def _known_labels(home: Home, account: Account) -> list[str] | None:
    """Suggestions for a typed label. None when the action is no classification."""
    action, task = account.action, _classification(account)
    if task is None:
        return None
    agent = home.settings.audit.agents.get(action.agent)
    declared = agent.classifications.get(action.action_type) if agent else None
    if declared and declared.choices:
        return sorted(declared.choices)
    if not latest_path(home).exists():
        return []
    with open_snapshot(home) as snapshot:
        rows = snapshot.rows(_SOME_OUTPUTS, [action.agent, action.action_type])
    return sorted(set(filter(None, (task.label_in(row["output"]) for row in rows))))


def _task(home: Home, action: Action) -> object:
    first = lookups.first_action(home.store, action.session_id) if action.session_id else None
    return lookups.task_of(action) or lookups.task_of(first)


def _steps_before(home: Home, account: Account) -> list[Account]:
    action = account.action
    if action.session_id is None or _classification(account):
        return []
    action_ids = session_action_ids(home.store, action.session_id)
    place = action_ids.index(action.action_id) if action.action_id in action_ids else 0
    return accounts(home, action_ids[:place][-STEPS_BEFORE:])


def _answer(form: Form, account: Account) -> dict[str, Any]:
    """The arguments for `resolve`, from the button that was pressed."""
    output, task = account.action.output, _classification(account)
    match form.get("answer"):
        case _ if "patch" in form:
            return {"expected": parse_json(form["patch"].encode())}
        case "right" | "wrong" as answer:
            return {"correct": answer == "right"}
        case "veto":
            return {"veto": True}
        case "label" if task and "label" in form:
            return {"expected": task.patch(form["label"], output)}
        case "output" if "output" in form:
            edited = parse_json(form["output"].encode())
            return {"correct": True} if edited == output else {"expected": _patch_to(edited, output)}
    raise BadMessage("Pick an answer, or type the right one.")


def _patch_to(edited: Any, original: Any) -> Any:
    """The merge patch that gives `edited`, in which a field that was removed is null."""
    if not isinstance(edited, dict) or not isinstance(original, dict):
        return edited
    kept = {name: _patch_to(value, original.get(name)) for name, value in edited.items()}
    return dict.fromkeys(original) | kept


def _in_words(account: Account, patch: Any) -> str:
    return "; ".join(map(str, account.changes(patch))) or "no change"


def _outcome(ballot: reviews.Ballot, account: Account) -> str:
    if ballot.resolution is None:
        return f"Your vote is in: {ballot.votes} so far, and it takes {ballot.quorum} and a majority."
    if ballot.is_repeat:
        return "You had already given that answer."
    if ballot.resolution.correct:
        return "The agent’s answer stands."
    if ballot.resolution.expected is not None:
        is_new = " That is a new label." * bool(ballot.new_label)
        return f"Corrected: {_in_words(account, ballot.resolution.expected)}.{is_new}"
    if ballot.remaining:
        by = AUTHOR_WORDS[ballot.remaining.corrected_by]
        return f"Marked as wrong. The correction {by} stands until you undo it."
    return "Marked as wrong."
