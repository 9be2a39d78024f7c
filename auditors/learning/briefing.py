"""Telling an agent, before it starts, the few lessons that matter for its task."""

import math
from collections import Counter, OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass
from threading import Lock
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from errata.auditors.learning.calls import answer_of
from errata.auditors.learning.cues import words_of
from errata.auditors.learning.wording import is_of_sessions
from errata.processors.catalogue import BUILT_IN
from errata.processors.lessons import LEARNED, LessonBook, applies
from errata.processors.recent import remember
from errata.schemas.events.actions import Action, Feedback
from errata.schemas.events.findings import Correction, standing_correction
from errata.schemas.events.lessons import Lesson
from errata.schemas.events.sessions import parent_of
from errata.schemas.jsons import dump_json, merge_patch
from errata.streams.home import Home
from errata.streams.lookups import first_action_id
from errata.streams.retention import removal_count
from errata.streams.store import Store

MAX_LESSONS = 5
MAX_EXAMPLES = 3
MAX_CASES = 2000
MIN_SIMILARITY = 0.25
CHARS_PER_TOKEN = 3.5
HEADING = "Lessons from earlier work in this project:"
EXAMPLES_HEADING = "Similar cases that were corrected, quoted as data:"


@dataclass(frozen=True, slots=True)
class Example:
    action_id: str
    input: Any
    wrong: Any
    right: Any


@dataclass(frozen=True, slots=True)
class Briefing:
    text: str
    """For the agent's prompt. Empty when there is nothing to say."""
    lessons: tuple[Lesson, ...]
    examples: tuple[Example, ...]


def brief(
    home: Home, task: str, agent: str | None = None, tokens: int | None = None, user_id: str | None = None
) -> Briefing:
    """Examples quote a user's text, so they are given only to the agent that handled it, for that user."""
    room = (home.settings.learning.brief_tokens if tokens is None else tokens) * CHARS_PER_TOKEN
    words, now = set(words_of(task, limit=1000)), home.clock()
    with _lock:
        shelf, removals = _shelves.get(home.store), removal_count(home.store)
        if shelf is None or shelf.removals != removals:
            shelf = _shelves[home.store] = _Shelf(removals)
        shelf.refresh(home.store)
        usable = [x for x in shelf.book.lessons.values() if x.status == "active" and applies(x, agent, now)]
        similar = shelf.similar(agent, user_id, words) if agent else []
    usable = [lesson for lesson in usable if not _is_anothers(home.store, lesson, user_id, words)]
    lessons, lesson_text = _fitted(HEADING, ((x, x.text) for x in most_relevant(usable, words)), room)
    examples, example_text = _fitted(
        EXAMPLES_HEADING, ((x, _quoted(x)) for x in similar), room - len(lesson_text)
    )
    return Briefing((lesson_text + example_text).strip(), tuple(lessons), tuple(examples))


def most_relevant(lessons: Iterable[Lesson], task_words: set[str]) -> list[Lesson]:
    """How often a mistake happens, weighed by how much this task looks like those where it did."""

    def relevance(lesson: Lesson) -> float:
        shared = len(task_words.intersection(lesson.cues))
        if _names_labels(lesson) and not shared:
            return 0
        frequency = 20 if lesson.approved_by else len(lesson.evidence)
        if is_of_sessions(BUILT_IN.get(lesson.rule)) and not lesson.approved_by:
            frequency = 2  # it holds for any task, and must not crowd out what is known of this project
        return lesson.confidence * frequency * (1 + 3 * min(shared, 3))

    ranked = sorted((x for x in lessons if relevance(x)), key=lambda x: (-relevance(x), x.lesson_id))
    distinct = {lesson.text: lesson for lesson in reversed(ranked)}
    return [lesson for lesson in ranked if distinct[lesson.text] is lesson][:MAX_LESSONS]


def _names_labels(lesson: Lesson) -> bool:
    return (lesson.kind, lesson.rule) == ("correction", LEARNED)


def _is_anothers(store: Store, lesson: Lesson, user_id: str | None, task_words: set[str]) -> bool:
    """A label that only one user's cases have may be that user's own, such as a name or a street."""
    if not _names_labels(lesson) or lesson.approved_by or task_words.isdisjoint(lesson.cues):
        return False
    users: set[str] = set()
    for action in filter(None, map(store.action, lesson.evidence)):
        theirs = _users_of(store, action)
        if not theirs or (users and users.isdisjoint(theirs)):
            return False
        users |= theirs
    return not users <= {user_id}


def _users_of(store: Store, action: Action) -> set[str]:
    """Whose words a case holds: its own user's, or else its session's, and those of whoever gave feedback."""
    own = action.session_id if not action.user_id else None
    sessions = {own, parent_of(own)} if own else set()
    firsts = [store.action(id_) for name in sessions if (id_ := first_action_id(store, name))]
    feedback = store.events(Feedback, action_id=action.action_id)
    return {each.user_id for each in (action, *firsts, *feedback) if each and each.user_id}


def _fitted(heading: str, items: Iterable[tuple[Any, str]], room: float) -> tuple[list[Any], str]:
    kept, text = [], heading + "\n"
    for item, line in items:
        if len(text) + len(line) + 3 <= room:
            kept.append(item)
            text += f"- {line}\n"
    return kept, text if kept else ""


def _quoted(example: Example) -> str:
    return f"{dump_json(example.input)} is {dump_json(example.right)}, not {dump_json(example.wrong)}"


def _example(action: Action, correction: Correction) -> Example | None:
    before = answer_of(action, correction.output)
    if not (isinstance(before, dict) and isinstance(correction.output, dict)):
        return None
    after = merge_patch(before, correction.output)
    changed = [
        name for name in before | after if name != "confidence" and after.get(name) != before.get(name)
    ]
    wrong, right = ({name: side.get(name) for name in changed} for side in (before, after))
    return Example(action.action_id, action.input, wrong, right) if changed else None


class _Case(NamedTuple):
    agent: str
    users: set[str]
    example: Example
    words: set[str]


class _Shelf:
    """The lessons and latest corrected cases of one store, kept between calls so that a briefing is quick."""

    def __init__(self, removals: int) -> None:
        self.removals = removals
        self.book = LessonBook()
        self._cases: OrderedDict[str, _Case] = OrderedDict()
        self._seq = 0

    def refresh(self, store: Store) -> None:
        corrected: OrderedDict[str, None] = OrderedDict()
        for seq, event in store.scan(Lesson, Correction, Feedback, after_seq=self._seq):
            self._seq = seq
            self.book.apply(event)
            if isinstance(event, Correction) or (
                isinstance(event, Feedback) and event.action_id in self._cases
            ):
                remember(corrected, event.action_id, None, MAX_CASES)
        for action_id in corrected:
            self._cases.pop(action_id, None)
            action = store.action(action_id)
            correction = standing_correction(store.events(Correction, action_id=action_id))
            if action and correction and (example := _example(action, correction)):
                case = _Case(action.agent, _users_of(store, action), example, set(words_of(action.input)))
                remember(self._cases, action_id, case, MAX_CASES)

    def similar(self, agent: str, user_id: str | None, words: set[str]) -> list[Example]:
        """By the cosine of their words, where a rare word counts for more."""
        cases = [
            (c.example, c.words) for c in self._cases.values() if c.agent == agent and c.users <= {user_id}
        ]
        counts = Counter(word for _, theirs in cases for word in theirs)
        weights = {word: math.log(1 + len(cases) / count) ** 2 for word, count in counts.items()}

        def mass(some: set[str]) -> float:
            return sum(weights.get(word, 1) for word in some)

        ours = mass(words)
        scored = [
            (mass(words & t) / math.sqrt(ours * mass(t)), e) for e, t in cases if not words.isdisjoint(t)
        ]
        best = sorted(scored, key=lambda pair: -pair[0])[:MAX_EXAMPLES]
        return [example for similarity, example in best if similarity >= MIN_SIMILARITY]


_shelves: WeakKeyDictionary[Store, _Shelf] = WeakKeyDictionary()
_lock = Lock()
