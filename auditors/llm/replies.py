"""Reading what a server sends. Whatever is empty, cut off or malformed raises `ModelError`."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, TypeAdapter, ValidationError

from errata.auditors.llm.errors import ModelError
from errata.auditors.llm.text import storable

# Below this, the labels were an afterthought to the model, and their ratio says nothing.
MIN_LABEL_MASS = 1e-4

_WRAPPING = re.compile(r"\A\s*(?:<think>.*?</think>\s*)?(?:```(?:json)?\s*)?", re.DOTALL)
_FENCED_JSON = re.compile(r"^```json\n(.*?)\n```$", re.DOTALL | re.MULTILINE)


class _Candidate(BaseModel):
    token: str
    logprob: float | None = None


class _Token(_Candidate):
    top_logprobs: list[_Candidate] | None = None


class _Logprobs(BaseModel):
    content: list[_Token] | None = None


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice]
    usage: _Usage | None = None


class ModelCard(BaseModel):
    id: str
    owned_by: str | None = None
    window_tokens: int | None = Field(
        default=None,
        ge=0,
        validation_alias=AliasChoices(
            "max_model_len",
            AliasPath("meta", "n_ctx"),
            "context_length",
            "context_window",
            "max_context_length",
        ),
    )


def model_cards(body: dict[str, Any]) -> dict[str, ModelCard]:
    try:
        return {
            card.id: card for card in TypeAdapter(list[ModelCard]).validate_python(body.get("data") or [])
        }
    except ValidationError as error:
        raise ModelError("The server's list of models is not in OpenAI's form. Check its URL.") from error


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    was_cut_off: bool
    prompt_tokens: int  # 0 where the server doesn't say.
    total_tokens: int
    tokens: Sequence[_Token]

    @classmethod
    def parse(cls, body: Any) -> "Reply":
        try:
            completion = _Completion.model_validate(body)
            choice = completion.choices[0]
        except (ValidationError, IndexError) as error:
            raise ModelError("The server's reply is not a chat completion.") from error
        usage = completion.usage or _Usage()
        return cls(
            text=choice.message.content or "",
            was_cut_off=choice.finish_reason in ("length", "content_filter"),
            prompt_tokens=usage.prompt_tokens or 0,
            total_tokens=(usage.prompt_tokens or 0) + (usage.completion_tokens or 0),
            tokens=(choice.logprobs and choice.logprobs.content) or (),
        )

    def json(self) -> dict[str, Any]:
        """The JSON object in the reply, past a code fence or a thinking block.

        llama.cpp may pad a finished object up to the token limit, so a closed object counts as
        whole whatever the finish reason. A model that nothing constrains may talk around its one fence.
        """
        blocks = _FENCED_JSON.findall(self.text.rpartition("</think>")[2])
        text = _WRAPPING.sub("", blocks[0] if len(blocks) == 1 else self.text)
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(text)
        except (ValueError, RecursionError):
            raise self.unusable() from None
        if not isinstance(value, dict) or text[end:].strip().strip("`"):
            raise self.unusable()
        return dict(json.loads(storable(json.dumps(value, ensure_ascii=False))))

    def unusable(self) -> ModelError:
        if self.was_cut_off:
            return ModelError("The model's reply was cut off. Turn its thinking off, or raise reply_tokens.")
        if not self.text.strip():
            return ModelError("The model's reply was empty.")
        return ModelError(f"The model's reply is not in the form asked for: {self.text[:80]!r}")

    def probabilities(self, chosen: str, labels: Sequence[str]) -> dict[str, float]:
        """Each label's share at the token where `chosen` was written; empty where unknown.

        vLLM reports probabilities after applying the constraint and llama.cpp before it, so they
        are normalised over the labels here.
        """
        token = next((t for t in reversed(self.tokens) if _bare(t.token) == chosen), None)
        if token is None or not token.top_logprobs:
            return {}
        mass = dict.fromkeys(labels, 0.0)
        for text, logprob in {each.token: each.logprob for each in (*token.top_logprobs, token)}.items():
            if _bare(text) in mass and logprob is not None and not math.isnan(logprob):
                mass[_bare(text)] += math.exp(min(logprob, 0.0))
        total = sum(mass.values())
        return {label: share / total for label, share in mass.items()} if total >= MIN_LABEL_MASS else {}


def _bare(token: str) -> str:
    return token.strip(' \n":,{}')
