"""One pass of learning: read what is new on the log, and publish the lessons that it changes."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice, takewhile
from typing import Any

from errata.auditors.learning.allowed import Allowances
from errata.auditors.learning.commands import pattern_of, repair_text
from errata.auditors.learning.cues import telling_words
from errata.auditors.learning.evidence import KINDS, EvidenceReader
from errata.auditors.learning.library import MAX_EVIDENCE, confidence_from, editing, revised
from errata.auditors.learning.notes import Cause, Notes, notes_file, read_position
from errata.auditors.learning.wording import (
    correction_text,
    dispute_text,
    is_of_sessions,
    mistake_text,
    teaching_rules,
)
from errata.processors.lessons import LEARNED, LessonBook, may_ease
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Event, derived_id
from errata.schemas.events.lessons import Lesson, Sensitivity
from errata.streams.home import Home

VERSION = "learning/1"
MIN_FINDINGS = 10
"""Overturning the three findings behind one lesson must not silence their rule for every agent."""


def learn(home: Home) -> list[Event]:
    """Cheap when nothing is new. Returns the lessons and sensitivities that it appended."""
    home.sync()
    news = home.store.scan(*KINDS, after_seq=read_position(home))
    if not (home.settings.learning.enabled and list(islice(news, 1))):
        return []
    with editing(home) as book:
        file = notes_file(home)
        notes = file.read(home.store.identity) or Notes(home.store.identity)
        notes = _taken_again(home, notes) if notes.is_void else notes
        reader, now = EvidenceReader(notes, home.store, teaching_rules(home.settings)), home.clock()
        history = list(home.store.scan(Lesson))
        first_seqs = {lesson.lesson_id: seq for seq, lesson in reversed(history)}
        changes: dict[str, dict[str, Any]] = {}
        for seq, event in home.store.scan(*KINDS, after_seq=notes.seq):
            notes.seq = seq
            reader.read(event)
            if type(event) is Action:
                for lesson in book.matching(event, now):
                    if seq > first_seqs[lesson.lesson_id]:
                        _note_shadow_match(lesson, event, changes)
        pardoned, allowances = _pardoned(history, book), Allowances(home.store)
        for key, cause in reader.touched.items():
            target = cause.subject if (cause.kind, cause.rule) == ("mistake", LEARNED) else key
            cause.overturned = [id_ for id_ in cause.overturned if (target, id_) not in pardoned]
            earlier = book.lessons.get(target)
            # A lesson has two causes: its own mistake, and people's ratings of what its pattern found.
            earlier = earlier and earlier.model_copy(update=changes.get(target))
            if fields := _lesson_fields(home, target, cause, earlier, notes, allowances):
                changes.setdefault(target, {}).update(fields)
        appended = home.append([*_revisions(home, book, changes), *_sensitivities(home, book, notes)])
        file.write(notes)  # only now: a crash before this repeats the pass
        return appended


def rewrite_notes(home: Home) -> None:
    """Take the notes again from what the store still has, since counted words can't be taken out."""
    with home.lock("learning"):
        file = notes_file(home)
        old = file.read(home.store.identity) or Notes(home.store.identity)
        file.write(old if old.is_void else _taken_again(home, old))


def _taken_again(home: Home, old: Notes) -> Notes:
    notes = Notes(home.store.identity)
    reader = EvidenceReader(notes, home.store, teaching_rules(home.settings))
    for _, event in takewhile(lambda entry: entry[0] <= old.seq, home.store.scan(*KINDS)):
        reader.read(event)
    # Ratings outlive flags: counted again, a rule would seem more often wrong, and be lowered.
    notes.seq, notes.overturned_by_rule = old.seq, old.overturned_by_rule
    return notes


def _note_shadow_match(lesson: Lesson, action: Action, changes: dict[str, dict[str, Any]]) -> None:
    if not lesson.approved_by and len(lesson.shadow_matches) < MAX_EVIDENCE:
        matches = changes.setdefault(lesson.lesson_id, {}).get("shadow_matches", lesson.shadow_matches)
        changes[lesson.lesson_id]["shadow_matches"] = _merged(matches, [action.action_id], [])


def _pardoned(history: list[tuple[int, Lesson]], book: LessonBook) -> set[tuple[str, str]]:
    """The lesson and action of each overturn that an approval has wiped out. The notes still hold them."""
    approved = {lesson.lesson_id for _, lesson in history if lesson.approved_by}
    ever = {(x.lesson_id, id_) for _, x in history if x.lesson_id in approved for id_ in x.overturned}
    return ever - {(x.lesson_id, id_) for x in book.lessons.values() for id_ in x.overturned + x.evidence}


def _lesson_fields(
    home: Home, key: str, cause: Cause, earlier: Lesson | None, notes: Notes, allowances: Allowances
) -> dict[str, Any] | None:
    """The notes may be younger than the lesson, after a prune and a rebuild, so the two are merged."""
    settings = home.settings.learning
    known = earlier.evidence if earlier else []
    excused = [
        id_
        for id_ in dict.fromkeys(known + cause.evidence)
        if cause.kind == "mistake" and allowances.excuse(cause, id_)
    ]
    evidence = _merged(known, cause.evidence, cause.overturned + cause.withdrawn + excused)
    cleared = evidence + cause.evidence + cause.withdrawn
    overturned = _merged(earlier.overturned if earlier else [], cause.overturned, cleared)
    confidence = confidence_from(len(evidence), len(overturned))
    text = lesson_text(cause, home)
    if earlier is None and (text is None or confidence < settings.use_from):
        return None
    if earlier and earlier.approved_by:  # only a person weakens what a person ordered
        is_fixed = earlier.kind == "advice" or earlier.has_ordered_block
        confidence = max(confidence, earlier.confidence if is_fixed else settings.use_from)
    fields: dict[str, Any] = {"evidence": evidence, "overturned": overturned, "confidence": confidence}
    if earlier is None or (earlier.status in ("forming", "active") and not earlier.has_ordered_block):
        # A pattern drawn from agents' text blocks only on a person's word.
        may_block = (
            earlier.kind == "mistake" if earlier else cause.kind == "mistake" and cause.rule != LEARNED
        )
        may_block &= not is_of_sessions(teaching_rules(home.settings).get(cause.rule))
        fields["status"] = "active" if confidence >= settings.use_from else "forming"
        fields["auto_block"] = may_block and confidence > settings.block_above
        fields["learned_block"] = fields["auto_block"] and bool(earlier and earlier.approved_by)
    if earlier and {*evidence} <= {*earlier.evidence}:
        return fields
    if earlier is None or earlier.expires:
        fields["expires"] = home.clock() + timedelta(days=settings.expire_days)
    if text and not (earlier and earlier.approved_by):
        fields["text"] = text
        fields["cues"] = _cues(cause, notes)
    if earlier is None:
        fields |= {name: getattr(cause, name) for name in ("kind", "rule", "agent", "subject")}
        fields |= {"lesson_id": key, "active_since": cause.usable_since}
        fields["pattern"] = pattern_of(cause.subject) if cause.kind == "repair" else None
    return fields | {"origin": cause.origin, "made_by": VERSION}


def lesson_text(cause: Cause, home: Home) -> str | None:
    if cause.kind == "repair":
        recurring = [remedy for remedy, sessions in cause.remedies.items() if sessions >= 2]
        return repair_text(cause.subject, max(recurring, key=cause.remedies.__getitem__, default=None))
    if cause.kind == "correction" and cause.rule != LEARNED:
        recurring = sorted(name for name, calls in cause.remedies.items() if calls >= 2)
        return dispute_text(cause.subject, recurring[:3])
    if cause.kind == "correction":
        return correction_text(*cause.subject.split(" > "))
    rule = teaching_rules(home.settings).get(cause.rule)
    return mistake_text(rule, cause.subject) if rule else None


def _cues(cause: Cause, notes: Notes) -> list[str]:
    everywhere, tasks = ({}, 0) if cause.kind == "correction" else (notes.task_words, notes.tasks)
    return telling_words(cause.words, max(1, cause.occurrences), everywhere, tasks)


def _merged(earlier: list[str], later: list[str], without: list[str]) -> list[str]:
    ids = [id_ for id_ in earlier if id_ not in later] + later
    return [id_ for id_ in ids if id_ not in without][-MAX_EVIDENCE:]


def _revisions(home: Home, book: LessonBook, changes: dict[str, dict[str, Any]]) -> Iterator[Lesson]:
    for key, fields in changes.items():
        earlier = book.lessons.get(key)
        if earlier is None or _is_worth_a_revision(earlier, fields):
            yield revised(home, earlier, **fields)


def _is_worth_a_revision(earlier: Lesson, fields: dict[str, Any]) -> bool:
    """Every gate reads every revision, so a settled lesson is renewed at most once a day."""
    changed = {name for name, value in fields.items() if value != getattr(earlier, name)}
    if len(earlier.evidence) == MAX_EVIDENCE and changed <= {"evidence", "expires", "cues", "origin"}:
        return bool(
            "expires" in changed and earlier.expires and (fields["expires"] - earlier.expires).days >= 1
        )
    return bool(changed)


def _sensitivities(home: Home, book: LessonBook, notes: Notes) -> Iterator[Sensitivity]:
    settings, now = home.settings.learning, home.clock()
    for rule, findings in notes.overturned_by_rule.items():
        overturned = sum(findings.values())
        too_many = (
            len(findings) >= MIN_FINDINGS
            and overturned >= settings.min_overturned
            and overturned / len(findings) > settings.max_false_positives
        )
        lowered = too_many and may_ease(rule, home.settings)
        earlier = book.sensitivities.get(rule)
        if lowered != bool(earlier and earlier.lowered) and not (earlier and earlier.restored_by):
            yield Sensitivity(
                id=derived_id("sensitivity", rule, now.isoformat(), str(lowered)),
                time=now,
                made_by=VERSION,
                rule=rule,
                lowered=lowered,
                findings=len(findings),
                overturned=overturned,
            )
