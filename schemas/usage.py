"""Token counts that never overlap, from providers that count in two different ways."""

from functools import reduce
from typing import Any

from errata.schemas.loose_json import Record, first, number, present, record, records

_PROVIDERS_NAMES = (
    "prompt_tokens",
    "input_tokens_details",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
)


def usage(prompt: Any, cached: Any, output: Any, cost_usd: Any = None) -> Record:
    """`prompt` includes the tokens read from a cache, and `output` those spent on reasoning."""
    total, reused, written = (None if (n := number(v)) is None else int(n) for v in (prompt, cached, output))
    if total is not None and reused is not None and reused <= total:  # more than all: it was not included
        total -= reused
    counts = {"input_tokens": total, "cached_tokens": reused, "output_tokens": written}
    return present(counts | {"cost_usd": number(cost_usd) or None})  # tools write 0 for an unknown price


def provider_usage(reported: Any, cost_usd: Any = None) -> Record:
    """The `usage` object of an OpenAI or Anthropic reply."""
    counts = record(reported)
    details = record(first(counts, "prompt_tokens_details", "input_tokens_details"))
    prompt = number(first(counts, "prompt_tokens", "input_tokens"))
    cached = first(counts | details, "cached_tokens", "cached_input_tokens", "cache_read_input_tokens")
    if prompt is not None and "prompt_tokens" not in counts:  # Anthropic leaves the cache out of its input
        prompt += sum(number(counts.get(f"cache_{kind}_input_tokens")) or 0 for kind in ("read", "creation"))
    output = first(counts, "completion_tokens", "output_tokens")
    own = usage(prompt, cached, output, cost_usd or counts.get("cost"))
    # Of a reply's iterations, only the advisor's are left out of its counts.
    advice = (step for step in records(counts.get("iterations")) if step.get("type") == "advisor_message")
    return reduce(add_usage, map(provider_usage, advice), own)


def with_own_usage(row: Record) -> Record:
    """The row with Errata's counts added, if its `usage` is a provider's object and hasn't them yet."""
    given = record(row, "usage")
    if given.keys().isdisjoint(_PROVIDERS_NAMES) or given.keys() >= {"input_tokens", "cached_tokens"}:
        return row
    nothing_read = {"cached_tokens": 0} if "cache_creation_input_tokens" in given else {}
    return row | {"usage": given | nothing_read | provider_usage(given)}


def add_usage(one: Record, other: Record) -> Record:
    return {name: one.get(name, 0) + other.get(name, 0) for name in one | other}
