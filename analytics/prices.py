"""What tokens cost, for the actions whose producer didn't say."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime, time
from fnmatch import fnmatchcase

from errata.analytics.engine import Connection, sql_file
from errata.schemas.settings.analytics import Price

_TOKENS = 1000
"""Few enough to get the rate of an ordinary prompt, where a long one costs more."""
_RATES = """CREATE OR REPLACE TEMP TABLE rates
    (model VARCHAR, day DATE, input DOUBLE, cached DOUBLE, output DOUBLE)"""
_UNPRICED = """SELECT DISTINCT model, local_day FROM raw.action
    WHERE log_seq > ? AND model NOT NULL AND usage NOT NULL AND usage.cost_usd IS NULL"""


def estimate_costs(connection: Connection, own_prices: Mapping[str, Price], *, after_seq: int) -> None:
    connection.execute(_RATES)
    for model, day in connection.execute(_UNPRICED, [after_seq]).fetchall():
        own = (price for glob, price in own_prices.items() if fnmatchcase(model.lower(), glob.lower()))
        if price := next(own, None) or _listed_price(model, day):
            rates = [price.input, price.input if price.cached is None else price.cached, price.output]
            connection.execute("INSERT INTO rates VALUES (?, ?, ?, ?, ?)", [model, day, *rates])
    connection.execute(sql_file("price").format(after_seq=after_seq))


def _listed_price(model: str, day: date) -> Price | None:
    """From the table that `genai-prices` ships, as it stood on that day. Nothing is fetched."""
    from genai_prices import Usage, calc_price  # which takes half a second

    usages = {
        "input": Usage(input_tokens=_TOKENS),
        "cached": Usage(input_tokens=_TOKENS, cache_read_tokens=_TOKENS),
        "output": Usage(output_tokens=_TOKENS),
    }
    noon = datetime.combine(day, time(12), UTC)
    for name in _spellings(model):
        try:
            costs = {
                kind: calc_price(usage, name, genai_request_timestamp=noon) for kind, usage in usages.items()
            }
        except LookupError:
            continue
        return Price(**{kind: float(cost.total_price) * 1e6 / _TOKENS for kind, cost in costs.items()})
    return None


def _spellings(model: str) -> Iterator[str]:
    """Gateways put a provider or a region before the name: `openai/gpt-5`, `us.anthropic.claude-…-v1:0`."""
    yield model[:200]
    yield re.sub(r"^(?:[a-z]+\.)+|-v\d+:\d+$", "", model[:200].rpartition("/")[2])
