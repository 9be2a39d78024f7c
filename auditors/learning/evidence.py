"""Finding mistakes that a blocking rule, a person or the agent's own repair has confirmed."""

from collections import OrderedDict
from collections.abc import Iterable

from errata.auditors.dossier import Dossier, load_dossier
from errata.auditors.learning import calls, commands
from errata.auditors.learning.cues import count_in, words_of
from errata.auditors.learning.library import MAX_EVIDENCE, lesson_id
from errata.auditors.learning.notes import (
    MAX_CAUSES,
    MAX_JUDGED,
    MAX_SESSIONS,
    MAX_VOCABULARY,
    Cause,
    Failure,
    Notes,
    Session,
)
from errata.auditors.learning.wording import is_of_sessions, is_plain_name
from errata.processors.feedback import RULE as DISPUTED
from errata.processors.lessons import LEARNED
from errata.processors.recent import push, recall, remember
from errata.processors.rule import Rule
from errata.schemas.events.actions import Action, Feedback, session_key
from errata.schemas.events.audit import Resolution
from errata.schemas.events.base import Event, derived_id
from errata.schemas.events.findings import Correction, Flag
from errata.schemas.events.gate import GateDecision, Rating, Waiver, WaiverEnded
from errata.schemas.events.lessons import LessonKind
from errata.schemas.events.sessions import SentBack, SessionJudgement
from errata.schemas.events.steps import Step
from errata.streams.store import Store

KINDS: tuple[type[Event], ...] = (
    Action,
    Feedback,
    Flag,
    Step,
    SessionJudgement,
    SentBack,
    Rating,
    Resolution,
    Correction,
    GateDecision,
    Waiver,
    WaiverEnded,
)

REPAIR_WITHIN_COMMANDS = 6
RECENT_FINDINGS = 100


class EvidenceReader:
    def __init__(self, notes: Notes, store: Store, rules: dict[str, Rule]) -> None:
        self._rules = rules
        self._notes = notes
        self._store = store
        self.touched: dict[str, Cause] = {}

    def read(self, event: Event) -> None:
        match event:
            case Action():
                self._read_action(event)
            case Flag() if event.rule in self._rules:
                self._count_finding(event.rule, event.action_id, overturned=None)
                if _is_sure(event, self._rules):
                    self._judge(event, event.rule, event, right=True)
                self._heed_people(event.action_id)
            case Flag(rule=rule) if rule == DISPUTED:
                self._read_dispute(event.action_id, event)
            case Feedback(correct=True):
                self._read_dispute(event.action_id, event)
            case GateDecision() | Waiver() | WaiverEnded():
                self._read_allowance(event)
            case Step(status="repaired", rule=str(rule)):
                self._judge(event, rule, event, right=True)
            case SessionJudgement(status="ended"):
                self._read_session(event, [(f.rule, f.subject, event.action_for(f)) for f in event.findings])
            case SentBack() if "false_claim" in event.rules:  # the SDK's session is judged only at its end
                self._read_session(event, [("false_claim", None, event.action_id)])
            case Rating(right=bool(right)):
                self._judge(event, event.rule, event, right=right)
                self._read_dispute(event.action_id, event)
                self._heed_people(event.action_id)
            case Resolution() | Correction() if dossier := load_dossier(self._store, event.action_id):
                self._read_corrections(dossier, event)
                self._read_dispute(event.action_id, event)
                self._heed_people(event.action_id)

    def _judge(self, finding: Flag | Step | Rating, rule: str, by: Event, *, right: bool) -> None:
        """`by` shows that the finding was right, or that it was not."""
        if rule not in self._rules and rule != LEARNED:
            return
        action_id, cause = finding.action_id, self._mistake(finding.agent, rule, finding.subject)
        by_person = isinstance(by, Rating | Resolution)
        if by_person and not is_of_sessions(self._rules.get(rule)):
            self._count_finding(rule, action_id, overturned=not right)
        if not right:
            _overturn(cause, action_id)
        elif by_person or action_id not in cause.overturned:
            session_id = None if isinstance(finding, Rating) else finding.session_id
            session = self._notes.sessions.get(session_key(finding.agent, session_id))
            _confirm(cause, action_id, by, session.task_words if session else [])

    def _read_session(
        self, by: SessionJudgement | SentBack, found: list[tuple[str, str | None, str]]
    ) -> None:
        """`found` has each rule, subject and action. Messages quote users, so none reaches a lesson."""
        key = derived_id(by.agent, by.session_id)[:16]
        before = self._notes.judged.pop(key, {})
        now = dict(before) if isinstance(by, SentBack) else {}
        for rule_name, subject, action_id in found:
            if rule_name in self._rules:
                cause = self._mistake(by.agent, rule_name, subject)
                name = lesson_id(cause.agent, cause.rule, cause.subject)
                now[name] = before.get(name, action_id)
                if name not in before and action_id not in cause.overturned:
                    _confirm(cause, action_id, by, [])
        for name, action_id in before.items():
            if name not in now and (earlier := self._notes.causes.get(name)):
                if (rule := self._rules.get(earlier.rule)) and rule.certain:
                    now[name] = action_id
                else:
                    _withdraw(self.touched.setdefault(name, earlier), action_id)
        if now:
            remember(self._notes.judged, key, now, MAX_JUDGED)

    def _read_allowance(self, event: GateDecision | Waiver | WaiverEnded) -> None:
        """The lessons that it bears on must be worked out again."""
        word = self._store.get(event.waiver_id) if isinstance(event, WaiverEnded) else event
        if isinstance(word, GateDecision | Waiver):
            for each in word.waived if isinstance(word, GateDecision) else word.findings:
                key = lesson_id(word.agent, each.rule, each.subject or "")
                if key in self._notes.causes:
                    self.touched[key] = self._notes.causes[key]

    def _read_dispute(self, action_id: str, by: Event) -> None:
        """A user's word against a tool call. Only names reach the lesson, and never values or comments."""
        feedback = self._store.events(Feedback, action_id=action_id)
        dossier = load_dossier(self._store, action_id) if any(each.disputes for each in feedback) else None
        if not (dossier and (tool := calls.tool_of(dossier.action)) and is_plain_name(tool)):
            return
        action = dossier.action
        cause = self._cause("correction", action.agent, DISPUTED, tool)
        if not dossier.dispute_stands(DISPUTED):
            _overturn(cause, action_id)
            return
        if action_id not in cause.evidence:
            names = {name for each in feedback for name in calls.corrected_arguments(action, each.expected)}
            count_in(cause.remedies, sorted(filter(is_plain_name, names)), MAX_EVIDENCE)
        _confirm(cause, action_id, by, words_of(tool))

    def _read_action(self, action: Action) -> None:
        task = action.context.get("task") if isinstance(action.context, dict) else None
        text = (
            action.input.get("command")
            if action.action_type == "shell" and isinstance(action.input, dict)
            else None
        )
        if not (task or text):
            return
        session = recall(self._notes.sessions, action.session_key, Session, MAX_SESSIONS)
        if task and (words := words_of(task)) != session.task_words:
            session.task_words = words
            self._notes.tasks += 1
            count_in(self._notes.task_words, words, MAX_VOCABULARY)
        if action.phase == "completed" and isinstance(text, str):
            session.editor = commands.editor_after(text, session.editor)
            if (action.error or session.failures) and (command := commands.parse(text)):
                self._follow_failures(action, command, session)

    def _follow_failures(self, action: Action, command: commands.Command, session: Session) -> None:
        for failure in session.failures:
            failure.commands_since += 1
            remedy = None if action.error else commands.remedy(failure.cause, failure.command, command)
            # Once a session, so that one hostile repository can't make its remedy recur.
            if remedy is not None and failure.cause not in session.repaired:
                push(session.repaired, failure.cause, MAX_EVIDENCE)
                cause = self._cause("repair", action.agent, LEARNED, failure.cause)
                _confirm(cause, failure.action_id, action, session.task_words)
                count_in(cause.remedies, [remedy] if remedy else [], MAX_EVIDENCE)
        session.failures = [f for f in session.failures if f.commands_since < REPAIR_WITHIN_COMMANDS]
        if action.error and (
            found := commands.cause_of(command, f"{action.error}\n{action.output}", session.editor)
        ):
            session.failures.append(Failure(action.action_id, found, command))

    def _heed_people(self, action_id: str) -> None:
        """Their word on an action's findings as it stands now, in whatever order it all arrived."""
        words, _ = self._store.story(action_id, Rating, Resolution)
        if not (words and (dossier := load_dossier(self._store, action_id))):
            return
        repaired = {s.rule for s in self._store.events(Step, action_id=action_id) if s.status == "repaired"}
        findings: list[Flag | Rating] = [*dossier.all(Flag), *dossier.all(Rating)]
        for finding in findings:
            rule, right = finding.rule, dossier.was_right(finding.rule)
            if right is not None:
                self._judge(finding, rule, words[-1], right=right)
            elif isinstance(finding, Flag) and rule in self._rules and dossier.last(Resolution):
                # The decision was undone, so the finding counts as it did before.
                self._judge(finding, rule, words[-1], right=True)
                if not (_is_sure(finding, self._rules) or rule in repaired):
                    _withdraw(self._mistake(finding.agent, rule, finding.subject), action_id)

    def _read_corrections(self, dossier: Dossier, by: Event) -> None:
        """A label is evidence only while it stands, and a judge's never is."""
        action = dossier.action

        def labels_in(corrections: list[Correction]) -> set[str]:
            return _relabellings(
                action.output, (c.output for c in corrections if c.corrected_by != "auditor")
            )

        standing = labels_in(dossier.standing_corrections()) & _relabellings(action.output, [dossier.output])
        for subject in sorted(labels_in(dossier.all(Correction))):
            cause = self._cause("correction", action.agent, LEARNED, subject)
            if subject in standing:
                _confirm(cause, action.action_id, by, words_of(action.input))
            else:
                _withdraw(cause, action.action_id)

    def _mistake(self, agent: str, name: str, subject: str | None) -> Cause:
        """Sessions that earn the same words share one lesson, whichever file or tool it was."""
        rule = self._rules.get(name)
        is_pooled = rule and is_of_sessions(rule) and not rule.names_cause
        return self._cause("mistake", agent, name, "" if is_pooled else subject or "")

    def _cause(self, kind: LessonKind, agent: str, rule: str, subject: str) -> Cause:
        key = lesson_id(agent, rule, subject)
        self.touched[key] = recall(
            self._notes.causes, key, lambda: Cause(kind, agent, rule, subject), MAX_CAUSES
        )
        return self.touched[key]

    def _count_finding(self, rule: str, action_id: str, *, overturned: bool | None) -> None:
        findings = self._notes.overturned_by_rule.setdefault(rule, OrderedDict())
        verdict = findings.get(action_id, False) if overturned is None else overturned
        remember(findings, action_id, verdict, RECENT_FINDINGS)


def _is_sure(flag: Flag, rules: dict[str, Rule]) -> bool:
    return flag.rule in rules and (rules[flag.rule].certain or flag.severity == "critical")


def _relabellings(output: object, patches: Iterable[object]) -> set[str]:
    """Each label that a patch puts for another, as `wrong > right`."""
    return {
        f"{output[field]} > {right}"
        for patch in patches
        if isinstance(patch, dict) and isinstance(output, dict)
        for field, right in patch.items()
        if output.get(field) != right and _is_label(output.get(field)) and _is_label(right)
    }


def _is_label(value: object) -> bool:
    """A name, and not a sentence or a date."""
    return isinstance(value, str) and is_plain_name(value) and len(value.split()) <= 3 and value[0].isalpha()


def _confirm(cause: Cause, action_id: str, by: Event, task_words: list[str]) -> None:
    for doubted in (cause.overturned, cause.withdrawn):
        if action_id in doubted:
            doubted.remove(action_id)
    if action_id not in cause.evidence:
        push(cause.evidence, action_id, MAX_EVIDENCE)
        cause.occurrences += 1
        cause.origin = by.origin
        count_in(cause.words, task_words, 100)
        if cause.occurrences == 2:
            cause.usable_since = by.time


def _overturn(cause: Cause, action_id: str) -> None:
    for earlier in (cause.evidence, cause.withdrawn):
        if action_id in earlier:
            earlier.remove(action_id)
    if action_id not in cause.overturned:
        push(cause.overturned, action_id, MAX_EVIDENCE)


def _withdraw(cause: Cause, action_id: str) -> None:
    """It counts neither for the lesson nor against it."""
    if action_id in cause.evidence:
        cause.evidence.remove(action_id)
    if action_id not in cause.withdrawn + cause.overturned:
        push(cause.withdrawn, action_id, MAX_EVIDENCE)
