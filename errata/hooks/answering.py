"""One hook event: gate it or record it."""

import shlex
from typing import Any

from errata.hooks import answers
from errata.ingest.importers.calls import words_id
from errata.ingest.importers.claude_code_hooks import rows_of_hook
from errata.schemas.answers import Decision
from errata.schemas.errors import BadMessage
from errata.schemas.loose_json import string
from errata.schemas.printable import printable
from errata.sdk.to_log import ToLog
from errata.streams.home import Home

_UNATTENDED_MODES = ("bypassPermissions", "dontAsk")
_HALTS = ("halt", "emergency_stop")


def answer_hook(
    agent: str, event: dict[str, Any], to_log: ToLog, home: Home, ask: bool, reviewer: str | None
) -> answers.Answer:
    """`reviewer` names the caller, if it has the right to review."""
    rows, to_log.expects_stops = rows_of_hook(event, agent), True
    name = event["hook_event_name"]
    if name not in answers.GATED_EVENTS:
        for row in rows:
            if "action_id" in row:  # a tool has run
                to_log.reception.gate.approve(row["action_id"], reviewer)
            elif prompt_id := string(event.get("prompt_id")):
                row["action_id"] = words_id(prompt_id, (row["action_type"], row["input"]))
        if name == "Stop" and event.get("session_id"):
            rows.append({"agent": agent, "end_of": event["session_id"]})
        _record(rows, to_log)
        return {}
    asks = ask and name == "PreToolUse" and event.get("permission_mode") not in _UNATTENDED_MODES
    decisions = [_review(row, to_log, home, asks) for row in rows]
    if stopped := [decision for decision in decisions if not decision.allowed]:
        return _stop(name, stopped, home, asks)
    is_heard = home.settings.gate.mode == "enforce"  # guidance would change what an observer observes
    return answers.context(name, _guidance(decisions) if is_heard else "")


def _record(rows: list[dict[str, Any]], to_log: ToLog) -> None:
    events, _ = to_log.reception.read(rows, "hook")
    to_log.reception.observe(events)
    to_log.spool(events)


def _review(row: dict[str, Any], to_log: ToLog, home: Home, asks: bool) -> Decision:
    try:
        return to_log.reception.check(row, asks=asks)
    except BadMessage as error:  # answering with an error would let the call through in silence
        _record([row], to_log)
        stops = home.settings.gate.stop_not_evaluated and home.settings.gate.mode == "enforce"
        return Decision(
            action_id="",
            allowed=not stops,
            decision="not_evaluated",
            intervention="block" if stops else "allow",
            guidance=f"Errata could not review this call: {error}.",
        )


def _stop(event: str, stopped: list[Decision], home: Home, asks: bool) -> answers.Answer:
    guidance = _guidance(stopped) or "Errata's gate stopped this call."
    reasons = printable(" ".join(finding.message for decision in stopped for finding in decision.findings))
    if asks and all(decision.intervention not in _HALTS for decision in stopped):
        return answers.ask(f"Errata: {reasons or printable(guidance)}", guidance)
    # Only the person is shown the way out: the agent must not waive its own block.
    where = ["--home", str(home.folder)]
    if overrides := [shlex.join(["errata", "allow", d.action_id, *where]) for d in stopped if d.findings]:
        told = f"Errata blocked this. {reasons} To allow it once, in your terminal: {'; '.join(overrides)}"
    elif stopped[0].intervention in _HALTS:
        told = f"Errata has halted this session. To see why: {shlex.join(['errata', 'halt', *where])}"
    else:
        told = guidance
    return answers.deny(event, guidance) | answers.notice(printable(told))


def _guidance(decisions: list[Decision]) -> str:
    return "\n\n".join(dict.fromkeys(decision.guidance for decision in decisions if decision.guidance))
