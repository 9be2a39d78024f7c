"""Counting the home's store. It holds each event once, so no replay or retry counts twice."""

from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from errata.processors.catalogue import BUILT_IN
from errata.processors.recent import push, recall, remember
from errata.schemas.events.base import derived_id
from errata.streams.follower import Position
from errata.streams.store import Store

MAX_LABEL_VALUES = 50
MAX_LABEL_CHARS = 64
RECENT_FINDINGS = 100
RECENT_VERDICTS = 10
RECENT_SESSIONS = 100
MAX_COUNTED_SESSIONS = 20_000
"""An older session that goes on and is judged again counts as a new one."""
OTHER = "other"
SEPARATOR = "\x1f"

BUCKETS_S = {
    "gate_duration": (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 1),
    "judge_duration": (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60),
}
GATE_RULES = {name for name, rule in BUILT_IN.items() if rule.default != "flag"}
SIGNALS = {name for name, rule in BUILT_IN.items() if not rule.mistake}
"""Reasons to look, and not mistakes, as in the snapshot's `flags.mistake`."""

Datum = dict[str, Any]


@dataclass(slots=True)
class Tally(Position):
    """Times are when an event was appended, in seconds since 1970."""

    series: dict[str, dict[str, float]] = field(default_factory=dict)
    """By metric, then by its label values joined with `SEPARATOR`."""
    label_values: dict[str, list[str]] = field(default_factory=dict)
    policies: list[str] = field(default_factory=list)
    path_times: list[float] = field(default_factory=list)
    findings: dict[str, OrderedDict[str, tuple[float, bool]]] = field(default_factory=dict)
    """Each rule's latest live findings by action: when, and whether a person overturned it."""
    verdicts: dict[str, list[tuple[float, bool]]] = field(default_factory=dict)
    """Each tier's latest verdicts: when, and whether it answered."""
    sessions: OrderedDict[str, list[str]] = field(default_factory=OrderedDict)
    """The sessions that have been counted, each with the rules that were."""
    claims: dict[str, OrderedDict[str, tuple[float, bool]]] = field(default_factory=dict)
    """Each agent's latest live sessions: when one stopped, and whether it has made a false claim."""

    def catch_up(self, store: Store, most_events: int, policies: Sequence[str] = ()) -> None:
        """A policy has its series however many rules came before it."""
        known = self.label_values.setdefault("rule", sorted(GATE_RULES))
        known += [name for name in policies if name not in known]
        self.policies = list(policies)
        for entry in islice(chain.from_iterable(store.pages(self.seq)), most_events):
            if count := getattr(self, f"_on_{entry.kind.lower()}", None):
                count(store.codec.decode_datum(entry.value)[1], entry.appended_ms / 1000)
            self.seq = entry.seq

    def _on_action(self, action: Datum, at: float) -> None:
        if action["phase"] == "completed":
            self._add("actions", self._label("agent", action["agent"]), action["origin"])
        if action["origin"] == "live":
            self.series.setdefault("unaudited_since", {}).setdefault("", at)

    def _on_flag(self, flag: Datum, at: float) -> None:
        rule = self._label("rule", flag["rule"])
        self._add("flags", rule, flag["severity"], flag["origin"])
        if flag["rule"] not in SIGNALS:
            self._add("mistakes", rule, flag["origin"])
        if flag["origin"] == "live":
            self._note_finding(flag["action_id"], rule, flag["severity"], at)

    def _on_gatedecision(self, decision: Datum, at: float) -> None:
        self._add(
            "gate_decisions",
            decision["decision"],
            decision["intervention"],
            str(decision["enforced"]).lower(),
        )
        self._observe("gate_duration", decision["duration_ms"] / 1000)
        for finding in decision["findings"]:  # so that an alert needs no worker
            self._note_finding(
                decision["action_id"], self._label("rule", finding["rule"]), finding["severity"], at
            )
            self._add("guidance", self._label("rule", finding["rule"]))

    def _note_finding(self, action_id: str, rule: str, severity: str, at: float) -> None:
        findings = self.findings.setdefault(rule, OrderedDict())
        is_the_gates = rule in GATE_RULES or rule in self.policies
        if not is_the_gates or (key := derived_id(action_id)[:12]) in findings:
            return
        remember(findings, key, (at, False), RECENT_FINDINGS)
        self._set("last_finding", at, rule, severity)
        self.series.setdefault("unlearned_since", {}).setdefault("", at)
        if rule == "hardcoded_path":
            push(self.path_times, at, RECENT_FINDINGS)

    def _on_sessionjudgement(self, judgement: Datum, at: float) -> None:
        if judgement["status"] == "ended":
            self._count_session(judgement, [finding["rule"] for finding in judgement["findings"]], at)

    def _on_sentback(self, sent_back: Datum, at: float) -> None:
        self._count_session(sent_back, sent_back["rules"], at)

    def _count_session(self, event: Datum, rules: list[str], at: float) -> None:
        """A session counts once however often it stops, and so does each rule that it ever broke."""
        agent, origin = self._label("agent", event["agent"]), event["origin"]
        key = derived_id(event["agent"], event["session_id"])[:12]
        if key not in self.sessions:
            self._add("sessions", agent, origin)
        counted = recall(self.sessions, key, list, MAX_COUNTED_SESSIONS)
        new = [rule for rule in rules if rule not in counted]
        counted += new
        for rule in new:
            self._add("session_findings", self._label("rule", rule), origin)
        claims, is_false = self.claims.setdefault(agent, OrderedDict()), "false_claim" in new
        if origin == "live" and (is_false or key not in claims):
            remember(claims, key, (at, is_false), RECENT_SESSIONS)

    def _on_rating(self, rating: Datum, at: float) -> None:
        rule, key = self._label("rule", rating["rule"]), derived_id(rating["action_id"])[:12]
        for field_name, yes, no in (
            ("right", "right", "false_positive"),
            ("helpful", "helpful", "unhelpful"),
        ):
            if rating[field_name] is not None:
                self._add("ratings", rule, yes if rating[field_name] else no)
        if rating["right"] is not None and key in self.findings.get(rule, ()):
            self.findings[rule][key] = at, not rating["right"]

    def _on_step(self, step: Datum, at: float) -> None:
        if step["status"] in ("repaired", "unrepaired"):
            self._add("recoveries", step["status"], step["origin"])

    def _on_correction(self, correction: Datum, at: float) -> None:
        self._add("corrections", "undo" if correction["undoes"] else correction["corrected_by"])

    def _on_verdict(self, verdict: Datum, at: float) -> None:
        judge = self._label("judge", verdict["judge"])
        self._add("verdicts", judge, verdict["outcome"])
        if verdict.get("duration_ms") is not None:
            self._observe("judge_duration", verdict["duration_ms"] / 1000, judge)
        if verdict["tier"] or verdict["judge"] == "memory":
            answered = verdict["outcome"] != "not_evaluated"
            push(self.verdicts.setdefault(str(verdict["tier"]), []), (at, answered), RECENT_VERDICTS)

    def _on_judgerecord(self, record: Datum, at: float) -> None:
        task = self._label("task", f"{record['agent']}/{record['action_type']}")
        labels = self._label("judge", record["judge"]), task
        self._set("judge_has_say", record["has_say"], *labels)
        self._set("judge_accuracy_bound", record["lower_bound"], *labels)
        self._set("judge_trials", record["checked"], *labels)

    def _on_auditrun(self, run: Datum, at: float) -> None:
        self.series.pop("unaudited_since", None)
        self._set("last_audit", at)
        self._set("audit_failures", run["not_evaluated"])

    def _on_lesson(self, lesson: Datum, at: float) -> None:
        self.series.pop("unlearned_since", None)
        if lesson["revision"] == 1:
            self._add("lessons", lesson["kind"])

    def _on_sensitivity(self, sensitivity: Datum, at: float) -> None:
        self._set("sensitivity_lowered", sensitivity["lowered"], self._label("rule", sensitivity["rule"]))

    def _on_deadletter(self, letter: Datum, at: float) -> None:
        self._add("dead_letters", letter["origin"])
        if letter["origin"] == "live":
            self._set("last_dead_letter", at)

    def _add(self, metric: str, *labels: str, amount: float = 1) -> None:
        series, key = self.series.setdefault(metric, {}), SEPARATOR.join(labels)
        series[key] = series.get(key, 0) + amount

    def _set(self, metric: str, value: float, *labels: str) -> None:
        self.series.setdefault(metric, {})[SEPARATOR.join(labels)] = float(value)

    def _observe(self, metric: str, seconds: float, *labels: str) -> None:
        self._add(f"{metric}_sum", *labels, amount=seconds)
        self._add(f"{metric}_{bisect_left(BUCKETS_S[metric], seconds)}", *labels)

    def _label(self, name: str, text: str) -> str:
        """Producers choose these texts, so only the first few of each get a series of their own."""
        known = self.label_values.setdefault(name, sorted(GATE_RULES) if name == "rule" else [])
        if text not in known:
            text = "".join(filter(str.isprintable, text[:MAX_LABEL_CHARS]))
            if text not in known and len(known) < MAX_LABEL_VALUES:
                known.append(text)
        return text if text in known else OTHER
