"""Taking a forgotten person's part out of what has been learned."""

from collections.abc import Collection, Sequence, Set

from errata.auditors.learning.evidence import KINDS, EvidenceReader
from errata.auditors.learning.learner import lesson_text
from errata.auditors.learning.library import MAX_EVIDENCE, confidence_from, revised
from errata.auditors.learning.notes import Cause, Notes, notes_file
from errata.auditors.learning.wording import teaching_rules
from errata.schemas.events.base import Event
from errata.schemas.events.lessons import Lesson
from errata.streams.home import Home


def void_notes(home: Home, action_ids: Set[str]) -> None:
    """The next pass takes them again from what the store then has. Hold the `learning` lock."""
    file, identity = notes_file(home), home.store.identity
    old = file.read(identity) or Notes(identity)
    for findings in old.overturned_by_rule.values():
        for action_id in action_ids & findings.keys():
            del findings[action_id]
    file.write(Notes(identity, old.seq, overturned_by_rule=old.overturned_by_rule, is_void=True))


def lesson_without(
    home: Home, revisions: Sequence[Lesson], gone: Set[str], gone_seqs: Collection[int]
) -> Lesson | None:
    """The next revision, as other people's actions bear it out. None if only the `gone` ones did."""
    latest, settings = revisions[-1], home.settings.learning
    # Evidence that later evidence pushed out of a full list counts again.
    cited = (
        id_ for x in revisions if x is latest or len(latest.evidence) == MAX_EVIDENCE for id_ in x.evidence
    )
    evidence = [id_ for id_ in dict.fromkeys(cited) if id_ not in gone and id_ not in latest.overturned]
    overturned = [id_ for id_ in latest.overturned if id_ not in gone]
    fields = {
        "evidence": evidence[-MAX_EVIDENCE:],
        "overturned": overturned,
        "shadow_matches": [id_ for id_ in latest.shadow_matches if id_ not in gone],
    }
    if latest.kind == "advice" or all(gone.isdisjoint(x.evidence + x.overturned) for x in revisions):
        return revised(home, latest, **fields)
    if not (evidence or overturned or (latest.approved_by and not latest.subject)):
        return None
    cause = _seen_again(home, latest, evidence[-MAX_EVIDENCE:], gone_seqs)
    lesson = revised(
        home, latest, **fields, cues=[x for x in latest.cues if x in cause.words], draft_text=None
    )
    if latest.approved_by:  # only a person weakens what a person ordered
        return lesson
    confidence = confidence_from(len(lesson.evidence), len(overturned))
    is_too_weak = latest.status == "active" and confidence < settings.use_from
    return lesson.model_copy(
        update={
            "text": lesson_text(cause, home) or latest.text,
            "confidence": confidence,
            "status": "forming" if is_too_weak else latest.status,
            "auto_block": latest.auto_block and confidence > settings.block_above,
        }
    )


def _seen_again(home: Home, lesson: Lesson, evidence: list[str], gone_seqs: Collection[int]) -> Cause:
    """Its cause with the words and remedies of these actions' sessions alone."""
    store, notes = home.store, Notes()
    events: dict[int, Event] = {}
    actions = list(filter(None, map(store.action, evidence)))
    for agent, session_id in {(each.agent, each.session_id) for each in actions if each.session_id}:
        events.update(store.scan(*KINDS, agent=agent, session_id=session_id))
    for action in actions:
        events.update(store.scan(*KINDS, action_id=action.action_id))
    reader = EvidenceReader(notes, store, teaching_rules(home.settings))
    for seq in sorted(events):
        if seq not in gone_seqs:
            reader.read(events[seq])
    return notes.causes.get(lesson.lesson_id) or Cause(
        lesson.kind, lesson.agent or "", lesson.rule, lesson.subject
    )
