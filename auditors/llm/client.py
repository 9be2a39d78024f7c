"""Two questions for any OpenAI-compatible server: pick a label, or fill in a schema."""

import json
import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from errata.auditors.llm.errors import (
    ModelError,
    PromptTooLong,
    Refused,
    RefusedParameter,
    ServerDown,
    Unauthorized,
)
from errata.auditors.llm.replies import ModelCard, Reply, model_cards
from errata.auditors.llm.text import storable
from errata.auditors.llm.transport import Transport
from errata.schemas.settings.judges import ModelSettings

Form = TypeVar("Form", bound=BaseModel)

# For a server that states no window. Hosted models hold at least this; a smaller one refuses or cuts.
ASSUMED_WINDOW_TOKENS = 32_768
OLLAMA_WINDOW_TOKENS = 4096  # Its default, the smallest in common use.
OLLAMA_OWNER = "library"
MAX_TOP_LOGPROBS = 20
SMALLEST_WINDOW_TOKENS = 500
# These take template options, list all that they serve, and refuse a prompt that is too long.
KNOWN_OWNERS = ("vllm", "llamacpp")
# Hosted APIs refuse one or another of these, by name. The question stands without them.
OPTIONAL_PARAMETERS = frozenset({"temperature", "logprobs", "top_logprobs", "max_tokens", "response_format"})

_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True, slots=True)
class Prompt:
    """Instructions, then data. Requests with the same `system` share the server's prefix cache."""

    system: str
    user: str


@dataclass(frozen=True, slots=True)
class Picked:
    label: str
    probabilities: Mapping[str, float]  # Empty where the server gives none.
    tokens: int


@dataclass(frozen=True, slots=True)
class Filled(Generic[Form]):
    value: Form
    tokens: int


@dataclass(frozen=True, slots=True)
class Served:
    """What a server says about the model that it serves."""

    model: str
    owner: str  # "vllm", "llamacpp", or anything else.
    window_tokens: int
    is_window_assumed: bool = False


class ModelClient:
    """One model on one server. Safe to share between threads; every failure is a `ModelError`."""

    def __init__(self, url: str, settings: ModelSettings) -> None:
        self.settings = settings
        self._transport = Transport(url, settings)
        self._discovery = threading.Lock()
        self._served: Served | None = None
        self._objections: frozenset[str] = frozenset()
        self._tokens_read_whole = SMALLEST_WINDOW_TOKENS

    def close(self) -> None:
        self._transport.close()

    @property
    def name(self) -> str:
        """The model's id; for a server that has never said it, the server's URL."""
        try:
            return self.settings.model or self.served().model
        except ModelError:
            return self._transport.url

    def served(self) -> Served:
        with self._discovery:
            if self._served is None:
                try:
                    self._served = self._discover()
                except ServerDown:
                    raise  # Marking it again would put off the next try for as long as cases come.
                except ModelError as error:
                    raise self._transport.mark_down(str(error)) from error
            return self._served

    def pick(self, prompt: Prompt, labels: Sequence[str]) -> Picked:
        """Have the model choose among one-character labels, which every tokenizer keeps whole."""
        wanted = {"logprobs": True, "top_logprobs": MAX_TOP_LOGPROBS}
        if constraint := _one_token_constraint(self.served().owner, labels):
            reply = self._complete(prompt, {**wanted, **constraint, "max_tokens": 1})
            label: Any = reply.text.strip()
        else:
            # Unconstrained, a lone "A" or "I" might be the start of a sentence.
            properties = {"answer": {"type": "string", "enum": list(labels)}}
            schema = {"type": "object", "properties": properties, "required": ["answer"]}
            reply = self._complete_json(prompt, {**schema, "additionalProperties": False}, wanted)
            label = reply.json().get("answer")
        if label not in labels:
            raise reply.unusable()
        return Picked(label, reply.probabilities(label, labels), reply.total_tokens)

    def fill(self, prompt: Prompt, form: type[Form]) -> Filled[Form]:
        """Have the model fill in a pydantic model. The reply is checked, whatever the server claims."""
        reply = self._complete_json(prompt, form.model_json_schema(), {})
        try:
            return Filled(form.model_validate(reply.json()), reply.total_tokens)
        except ValidationError as error:
            raise reply.unusable() from error

    def _complete_json(self, prompt: Prompt, schema: dict[str, Any], options: dict[str, Any]) -> Reply:
        # A constraint steers the sampling, but the model never sees it.
        request = f"\n\nReply with one JSON object of this schema: {json.dumps(_terse(schema))}"
        constraint = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        return self._complete(
            Prompt(prompt.system, prompt.user + request),
            {**options, "response_format": constraint, "max_tokens": self.settings.reply_tokens},
        )

    def _complete(self, prompt: Prompt, options: dict[str, Any]) -> Reply:
        reply = self._send(prompt, options)
        if self.served().owner not in KNOWN_OWNERS and self._was_cut(prompt, reply.prompt_tokens, options):
            raise PromptTooLong(
                f"The server read only {reply.prompt_tokens} tokens of a longer prompt. "
                "Enlarge its context, or set window_tokens to what it really holds."
            )
        return reply

    def _was_cut(self, prompt: Prompt, tokens_read: int, options: dict[str, Any]) -> bool:
        """Whether the server dropped part of the prompt without saying so, as Ollama does.

        A word takes a token at least, which exposes a deep cut. For a shallow one, the longest
        prompt so far is sent again a little longer: if the count stays, it is the server's limit.
        """
        if not tokens_read:
            return False
        if tokens_read < len(_WORD.findall(f"{prompt.system} {prompt.user}")):
            return True
        if tokens_read <= self._tokens_read_whole:
            return False
        longer = Prompt(prompt.system, prompt.user + " ok" * 8)
        if self._send(longer, {**options, "max_tokens": 16}).prompt_tokens <= tokens_read:
            return True
        self._tokens_read_whole = max(self._tokens_read_whole, tokens_read)
        return False

    def _send(self, prompt: Prompt, options: dict[str, Any]) -> Reply:
        served = self.served()
        messages = [
            {"role": role, "content": storable(text)}
            for role, text in (("system", prompt.system), ("user", prompt.user))
        ]
        body = {"model": served.model, "messages": messages, "temperature": 0, **options}
        if served.owner in KNOWN_OWNERS:
            body["chat_template_kwargs"] = {"enable_thinking": False}
        return Reply.parse(self._post({**body, **self.settings.extra_body}))

    def _post(self, body: dict[str, Any]) -> Any:
        objections = self._objections
        while True:
            sent = _amended(body, objections)
            try:
                reply = self._transport.request("chat/completions", sent)
            except Unauthorized as error:
                raise self._transport.mark_down(str(error)) from error
            except RefusedParameter as refusal:
                # "response_format.json_schema.strict" asks for `strict`, and not to drop the rest.
                named = sorted(refusal.parameters, key=lambda name: name != "strict")
                new = next((name for name in named if _amended(body, objections | {name}) != sent), None)
                if new is None:
                    raise
                objections |= {new}
            else:
                self._objections |= objections  # Only now, as a refusal may just have quoted the case.
                return reply

    def _discover(self) -> Served:
        wanted, url = self.settings.model, self._transport.url
        try:
            cards = model_cards(self._transport.request("models"))
        except Refused:
            if wanted is None:
                raise
            cards = {}  # Some list no models, or not for this kind of key, and serve them all the same.
        offer = ", ".join(sorted(cards)[:10]) or "no model"
        if wanted is None and len(cards) != 1:
            raise ModelError(f"{url} serves {offer}. Pick one with ERRATA_JUDGE_MODEL or the tier's model.")
        model = wanted or next(iter(cards))
        # llama.cpp answers to any name, which would lend one model another's record.
        if model not in cards and any(card.owned_by in KNOWN_OWNERS for card in cards.values()):
            raise ModelError(f"{url} serves {offer}, not {model}. Correct the model's name.")
        card = cards.get(model, ModelCard(id=model))
        stated = min(filter(None, (card.window_tokens, self.settings.window_tokens)), default=None)
        assumed = OLLAMA_WINDOW_TOKENS if card.owned_by == OLLAMA_OWNER else ASSUMED_WINDOW_TOKENS
        return Served(model, card.owned_by or "", stated or assumed, is_window_assumed=not stated)


def _amended(body: dict[str, Any], objections: frozenset[str]) -> dict[str, Any]:
    """The request as a server will take it that has objected to these parameters."""
    sent = {key: value for key, value in body.items() if key not in objections & OPTIONAL_PARAMETERS}
    if "max_tokens" in objections:
        sent.setdefault("max_completion_tokens", body["max_tokens"])
    if "logprobs" in objections:
        sent.pop("top_logprobs", None)
    if "strict" in objections and "json_schema" in (form := sent.get("response_format") or {}):
        sent["response_format"] = {**form, "json_schema": {**form["json_schema"], "strict": True}}
    return sent


def _one_token_constraint(owner: str, labels: Sequence[str]) -> dict[str, Any]:
    """Each server silently ignores the other's way of saying this."""
    if owner == "vllm":
        return {"structured_outputs": {"choice": list(labels)}}
    if owner == "llamacpp":
        return {"grammar": "root ::= " + " | ".join(map(json.dumps, labels))}
    return {}


def _terse(schema: Any) -> Any:
    """The schema without the titles that pydantic adds, which only cost tokens."""
    if isinstance(schema, dict):
        return {k: _terse(v) for k, v in schema.items() if not (k == "title" and isinstance(v, str))}
    return [_terse(each) for each in schema] if isinstance(schema, list) else schema
