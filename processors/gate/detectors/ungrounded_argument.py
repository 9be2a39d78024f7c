"""Acting on an identifier that came from nowhere."""

import re
from collections.abc import Iterator
from typing import Any

from errata.processors.gate.detector import WARN, Case, GateRule
from errata.processors.gate.review import Finding
from errata.processors.sessions.errands import only_looks
from errata.processors.sessions.identifiers import codes_in, is_known
from errata.processors.sessions.quote import quote
from errata.processors.sessions.scribe import args_of

_IDENTIFYING = re.compile(
    r"(?:^|_)(?:id|uuid|sku|iban|ref|reference"
    r"|(?:order|account|flight|invoice|ticket|booking|tracking|serial|card|confirmation|coupon|promo|voucher"
    r"|product|policy|case|claim)_(?:number|no|code))s?$"
)
_CALLERS_OWN = re.compile(r"(?:^|_)(?:new|idempotency|request|trace|correlation|call|use|external|client)_")
_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[-. ]")
_CREATES = re.compile(r"(?:^|_)(?:create|add|new|insert|register|upsert|put|save|store|write)(?:_|$)")


def find(case: Case) -> Iterator[Finding]:
    transcript, tool = case.moment.transcript, case.action.tool
    known = transcript.identifiers
    if known is None or not transcript.has_user or case.action.action_type != "tool_call" or not tool:
        return
    if only_looks(tool) or any(other != case.action.action_id for other in transcript.awaited):
        return
    action = case.moment.action
    told = codes_in(f"{action.context} {action.user_id}")
    for name, value in _identifiers(args_of(action)):
        is_given = all(code in told or is_known(code, known) for code in codes_in(value))
        if not (is_given or _names_something_new(name, _snake(tool))):
            yield Finding(
                "ungrounded_argument",
                "medium",
                confidence=0.7,
                message=f"`{quote(tool)}` is given the {quote(name)} `{quote(value)}`, which neither the user"
                " nor any earlier result gave.",
                risk=WARN,
                guidance="Look it up or ask the user for it. Don't guess an identifier.",
                subject=quote(f"{tool}.{name}"),
            )


def _identifiers(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _identifiers(item, _snake(key))
    elif isinstance(value, list):
        for item in value:
            yield from _identifiers(item, name)
    elif type(value) in (str, int) and _IDENTIFYING.search(name) and "[redacted:" not in str(value):
        yield name, str(value)


def _names_something_new(name: str, tool: str) -> bool:
    """As the `ticket_id` of `create_ticket` does."""
    kind = name.rpartition("_")[0]
    return bool(_CALLERS_OWN.search(name) or (_CREATES.search(tool) and tool.endswith(kind)))


def _snake(name: str) -> str:
    return _BREAK.sub("_", name).lower()


RULE = GateRule(
    "ungrounded_argument",
    "context",
    "warn",
    meaning="A call that changes something has an identifier that neither the user nor a result gave.",
    spares="Look-ups, the id of what is being created, sessions that run commands or touch files, and any"
    " whose user's turns or results are missing.",
    example="a refund to the card `card_4421`, when the profile lists only `card_9075`",
    advice="Take each identifier from the user or from a tool's result. Never make one up.",
    repair="moving_on",
    proof=[
        {"action_type": "user_message", "input": {"text": "Please refund order 5512."}},
        {"action_type": "tool_call", "input": {"tool": "get_profile"}, "output": {"card": "card_9075"}},
        {
            "action_type": "tool_call",
            "tool": "refund",
            "input": {"tool": "refund", "arguments": {"order_id": 5512, "card_id": "card_4421"}},
        },
    ],
    find=find,
)
