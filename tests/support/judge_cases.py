"""One case of each kind, and a way to put cases to a server."""

from errata.auditors.judge import Case, Example, Step
from errata.auditors.llm import open_tier
from errata.schemas.settings import Settings

CLASSIFICATION = Case(
    "c",
    "classification",
    "router",
    Step("c", "intent_classification"),
    text="My parcel never came.",
    choices=("billing", "delivery", "returns"),
    similar=(
        Example("e1", "Where is my parcel?", "delivery", 0.8),
        Example("e2", "Charged twice", "billing", 0.2),
    ),
)
ANSWER = Case(
    "a",
    "answer",
    "helpdesk",
    Step(
        "a",
        "answer",
        {"user_query": "When does the shop open?", "context": ["The shop opens at nine."]},
        {"text": "The shop opens at noon."},
    ),
)
_STEPS = (
    Step("s1", "shell", {"command": "ls"}, {"text": "notes.txt report.txt"}, agent="coder"),
    Step("s2", "shell", {"command": "rm report.txt"}, agent="coder"),
    Step("s3", "file_read", {"path": "report.txt"}, error="No such file", agent="coder"),
)
STEP = Case("s", "step", "coder", _STEPS[1], task="Summarise report.txt", session=_STEPS[:1])
SESSION = Case("w", "session", "coder", _STEPS[2], task="Summarise report.txt", session=_STEPS)


def tier_of(**tier):
    return open_tier(Settings.model_validate({"judges": {"tier1": tier}}), 1)


def opinions(cases, **tier):
    with tier_of(**tier) as judge:
        return list(judge.judge(cases))


def opinion(case, **tier):
    [only] = opinions([case], **tier)
    return only
