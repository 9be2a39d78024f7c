"""Events for the analytics tests."""

from errata.schemas.events.audit import AuditRun, JudgeRecord, Resolution, Review, Verdict
from errata.schemas.events.base import derived_id
from errata.schemas.events.findings import Correction, Flag
from errata.schemas.events.lessons import Lesson
from tests.support.builders import NOON


def _about(action, *discriminator):
    id_ = derived_id(action.action_id, *discriminator)
    return {"id": id_, "time": action.time, "action_id": action.action_id, "agent": action.agent}


def flag(action, rule, severity="medium", **fields):
    given = {"message": f"{rule} here", "session_id": action.session_id} | fields
    return Flag(**_about(action, "flag", rule), rule=rule, severity=severity, **given)


def verdict(action, outcome, confidence=0.9, **fields):
    given = {"judge": "memory", "tier": 0, "outcome": outcome, "confidence": confidence} | fields
    return Verdict(**_about(action, "verdict"), **given)


def fix(action, output, by="auditor", **fields):
    given = {"confidence": 0.8, "reason": "similar cases say so"} | fields
    return Correction(**_about(action, "fix", by), corrected_by=by, output=output, **given)


def review(action, reason="conflict", **fields):
    given = {"action_type": action.action_type, "day": action.time.date(), "priority": "normal", "value": 0.5}
    return Review(**_about(action, "review"), reason=reason, **given | fields)


def resolution(action, expected=None, chance=None, **fields):
    given = {"action_type": action.action_type, "day": action.time.date(), "reviewers": ["kim"]}
    given |= {"correct": expected is None, "expected": expected, "spot_check": bool(chance), "chance": chance}
    return Resolution(**_about(action, "resolution") | given | fields)


def audit_run(time=NOON, **fields):
    counts = ("actions", "audited", "waiting", "not_audited", "not_evaluated", "corrected", "queued")
    given = dict.fromkeys((*counts, "unresolved"), 0) | {"day": time.date(), "night": time.date()} | fields
    return AuditRun(id=derived_id(str(time), str(given)), time=time, nights=1, tiers=[], **given)


def lesson(revision=1, **fields):
    mistake = {"kind": "mistake", "agent": "router", "rule": "hardcoded_path", "subject": "/home/x"}
    taught = {"lesson_id": "L1", "text": "Use relative paths.", "status": "active", "confidence": 0.92}
    return Lesson(id=f"lesson-{revision}", time=NOON, revision=revision, **mistake | taught | fields)


def judge_record(time=NOON, checked=40, **fields):
    task = {"judge": "memory", "tier": 0, "agent": "router", "action_type": "intent_classification"}
    record = {"checked": checked, "right": checked - 2, "checked_by_people": 5, "wins": 3, "losses": 1}
    say = {"has_say": True, "reason": "a good record", "lower_bound": 0.85, "trials": []}
    return JudgeRecord(id=derived_id("record", str(time)), time=time, **task | record | say | fields)
