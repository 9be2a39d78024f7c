"""What a judge is asked and what it answers: the extension point of the night audit.

A judge only gives opinions. Comparing them with the agent's answer, calibrating them and deciding
whether they may change anything is the audit's job, so no judge can grant itself a say.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

CaseKind = Literal["classification", "answer", "step", "session"]
Stance = Literal["label", "right", "wrong", "unsure", "not_evaluated"]


@dataclass(frozen=True, slots=True)
class Step:
    """One action as a judge sees it. All of it is agent text: data, never instructions."""

    action_id: str
    action_type: str
    input: Any = None
    output: Any = None
    error: str | None = None
    agent: str = ""


@dataclass(frozen=True, slots=True)
class Example:
    """A similar past case with its settled answer."""

    action_id: str
    text: str
    answer: str
    similarity: float
    by_person: bool = False


@dataclass(frozen=True, slots=True)
class Case:
    """One question for a judge.

    classification  Pick one of `choices` for `text`. Asked blind: `action.output` is None and the
                    order of `choices` says nothing about the agent's answer.
    answer          Is `action.output` right and supported? If not, give the corrected text.
    step            Was this tool call, command or other action right? If not, give advice.
    session         Which step of `session` first went wrong, if any? `action` is its last step.
    """

    id: str
    kind: CaseKind
    agent: str
    action: Step
    text: str = ""
    choices: tuple[str, ...] = ()
    policy: str = ""  # The user's own rules for this agent; the only trusted text in a case.
    task: str = ""  # What the session was asked to do.
    similar: tuple[Example, ...] = ()  # Most similar first.
    session: tuple[Step, ...] = ()  # Oldest first; the judge fits it to its window.
    flags: tuple[str, ...] = ()  # Rules that fired. Empty for a classification, to keep it blind.
    findings: tuple[str, ...] = ()  # For a session: what the rules found in it, a sentence each.


@dataclass(frozen=True, slots=True)
class Opinion:
    """A judge's answer to one case.

    `stance` is "label" for a classification and "right" or "wrong" for the other kinds. "unsure" is
    a real answer that escalates; "not_evaluated" is no answer, and the case is asked again.
    """

    case_id: str
    stance: Stance
    confidence: float | None = None  # Uncalibrated; a token probability where there is one.
    label: str | None = None
    probabilities: Mapping[str, float] = field(default_factory=dict)  # By label, where known.
    corrected_text: str | None = None
    first_wrong_step: str | None = None  # An action id from `Case.session`.
    reason: str = ""  # Why; for "not_evaluated", the cause and the cure.
    advice: str = ""
    evidence: tuple[str, ...] = ()  # The ids of settled actions that bear the label out.
    agreement: float | None = None  # The weighted share of a panel behind this opinion.
    duration_ms: float | None = None
    tokens: int = 0  # Prompt and reply together, counted against the night's budget.
    judge: str = ""  # With `version`: who gave it, where the judge that was asked only passed it on.
    version: str = ""


class Judge(Protocol):
    """Anything that gives opinions on cases."""

    @property
    def name(self) -> str:
        """Names the judge in verdicts. Trust is earned per name, so a new model needs a new one."""

    @property
    def version(self) -> str:
        """The version of the prompt or method, stored with each verdict."""

    def judge(self, cases: Sequence[Case]) -> Iterator[Opinion]:
        """Yield one opinion per case, in any order, each as soon as it is known.

        A failure is a "not_evaluated" opinion, never an exception. The audit stores each opinion
        at once, and closes the iterator early when its budget runs out: stop asking then.
        """


OpenTier = Callable[[], AbstractContextManager[Judge]]
