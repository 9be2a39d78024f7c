"""A language model as a judge.

The verdict is one constrained token, whose probability is the confidence; a model's stated
confidence means little. Only a "wrong" verdict costs a second request, for the explanation.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, create_model

from errata.auditors.judge import Case, Opinion, Stance
from errata.auditors.llm import prompts
from errata.auditors.llm.client import OLLAMA_WINDOW_TOKENS, ModelClient
from errata.auditors.llm.errors import ModelError, PromptTooLong
from errata.auditors.llm.parallel import map_unordered
from errata.auditors.llm.prompts import Brief
from errata.auditors.llm.text import restore

# Tokens are estimated, since only the server has the tokenizer. Prose and code fit at the first
# ratio; denser text is refused as too long, and is fitted again at the next.
CHARS_PER_TOKEN = (3.2, 2.0, 1.0, 0.4)
TEMPLATE_TOKENS = 100
UNSURE_BELOW = 0.5

_STANCES: dict[str, Stance] = {"A": "right", "B": "wrong", "C": "unsure"}
_PARTLY_READ = "Part of the case didn't fit the model's window."
_WINDOW_ASSUMED = " The server states none: set window_tokens to what the model holds."


class _Explanation(BaseModel):
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})
    reason: str


class _Correction(_Explanation):
    corrected_answer: str


class _Advice(_Explanation):
    advice: str


@cache
def _step_form(step_count: int) -> type[_Explanation]:
    numbers: Any = Literal[tuple(range(1, step_count + 1))]
    return create_model("FirstMistake", __base__=_Explanation, step=(numbers, ...), advice=(str, ...))


class LlmJudge:
    """One model, optionally in a role such as "security reviewer"."""

    version = prompts.VERSION

    def __init__(self, client: ModelClient, role: str = "") -> None:
        self.client = client
        self._role = role
        self.concurrency = client.settings.concurrency

    @property
    def name(self) -> str:
        return self.client.name

    def judge(self, cases: Sequence[Case]) -> Iterator[Opinion]:
        return map_unordered(self.opinion, cases, self.concurrency)

    def opinion(self, case: Case) -> Opinion:
        if case.kind != "classification":
            return self._timed(case, self._review)
        if not 0 < len(case.choices) <= len(prompts.LETTERS):
            reason = f"A model picks among 1 to {len(prompts.LETTERS)} choices, not {len(case.choices)}."
            return Opinion(case.id, "not_evaluated", reason=reason)
        return self._timed(case, self._classify)

    def locate(self, case: Case) -> Opinion:
        """The first wrong step of a session that is known to have gone wrong."""
        return self._timed(case, self._explain)

    def _timed(self, case: Case, ask: Callable[[Case, Brief], Opinion]) -> Opinion:
        start_s = time.perf_counter()
        opinion = self._fitted(case, ask)
        return replace(opinion, duration_ms=1000 * (time.perf_counter() - start_s))

    def _fitted(self, case: Case, ask: Callable[[Case, Brief], Opinion]) -> Opinion:
        try:
            *longer, shortest = self._limits_chars()
            for limit_chars in longer:
                with suppress(PromptTooLong):
                    return ask(case, prompts.brief(case, self._role, limit_chars))
            return ask(case, prompts.brief(case, self._role, shortest))
        except ModelError as error:
            return Opinion(case.id, "not_evaluated", reason=str(error))

    def _limits_chars(self) -> list[int]:
        """The lengths to try a prompt at. An assumed window that proves too large gives way to Ollama's."""
        served = self.client.served()
        sure = OLLAMA_WINDOW_TOKENS if served.is_window_assumed else served.window_tokens
        tries = [(served.window_tokens, CHARS_PER_TOKEN[0]), *((sure, ratio) for ratio in CHARS_PER_TOKEN)]
        taken = self.client.settings.reply_tokens + TEMPLATE_TOKENS
        return [int(max(window - taken, window // 4) * ratio) for window, ratio in dict.fromkeys(tries)]

    def _partly_read(self) -> str:
        return _PARTLY_READ + _WINDOW_ASSUMED * self.client.served().is_window_assumed

    def _classify(self, case: Case, brief: Brief) -> Opinion:
        choices = dict(zip(prompts.LETTERS, case.choices, strict=False))
        picked = self.client.pick(brief.asking(prompts.WHICH_CATEGORY), list(choices))
        return Opinion(
            case.id,
            "label",
            label=choices[picked.label],
            confidence=picked.probabilities.get(picked.label),
            probabilities={choices[letter]: share for letter, share in picked.probabilities.items()},
            reason="" if brief.is_whole else self._partly_read(),
            tokens=picked.tokens,
        )

    def _review(self, case: Case, brief: Brief) -> Opinion:
        picked = self.client.pick(brief.asking(prompts.IS_RIGHT[case.kind]), list(_STANCES))
        stance, confidence = _STANCES[picked.label], picked.probabilities.get(picked.label)
        shares: dict[str, float] = {_STANCES[key]: share for key, share in picked.probabilities.items()}
        opinion = Opinion(case.id, stance, confidence, probabilities=shares, tokens=picked.tokens)
        # What was left out may hold the mistake or, for an answer, the very support that seems missing.
        if not brief.is_whole and (stance == "right" or case.kind == "answer"):
            return replace(opinion, stance="unsure", reason=self._partly_read())
        if confidence is not None and confidence < UNSURE_BELOW:
            return replace(opinion, stance="unsure")
        if stance != "wrong":
            return opinion
        explained = self._explain(case, brief)
        return replace(
            explained, confidence=confidence, probabilities=shares, tokens=picked.tokens + explained.tokens
        )

    def _explain(self, case: Case, brief: Brief) -> Opinion:
        if case.kind == "answer":
            return self._correct(case, brief)
        if case.kind == "step":
            advised = self.client.fill(brief.asking(prompts.ADVISE), _Advice)
            return Opinion(case.id, "wrong", tokens=advised.tokens, **advised.value.model_dump())
        found = self.client.fill(brief.asking(prompts.FIND_THE_STEP), _step_form(len(brief.steps)))
        fields = found.value.model_dump()
        step = brief.steps[fields.pop("step") - 1]
        return Opinion(case.id, "wrong", first_wrong_step=step.action_id, tokens=found.tokens, **fields)

    def _correct(self, case: Case, brief: Brief) -> Opinion:
        filled = self.client.fill(brief.asking(prompts.CORRECT_THE_ANSWER), _Correction)
        original = prompts.answer_text(case)
        corrected = restore(filled.value.corrected_answer, original).strip()
        if corrected in ("", original.strip()):
            reason = f"The model called the answer wrong, but changed nothing: {filled.value.reason}"
            return Opinion(case.id, "unsure", reason=reason, tokens=filled.tokens)
        return Opinion(
            case.id, "wrong", corrected_text=corrected, reason=filled.value.reason, tokens=filled.tokens
        )
