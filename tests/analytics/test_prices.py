from pathlib import Path

import pytest

from tests.support.sessions import rows, says

TOKENS = {"input_tokens": 1_000_000, "cached_tokens": 2_000_000, "output_tokens": 100_000}


def reply(model, **usage):
    return says("Hello.") | {"model": model, "usage": TOKENS | usage}


def costs(cli):
    cli("snapshot")
    found = cli(
        "query", "SELECT cost_usd, cost_is_estimate FROM sessions ORDER BY session_id", "--format", "jsonl"
    )
    return [(row["cost_usd"] and round(row["cost_usd"], 6), row["cost_is_estimate"]) for row in found.rows]


@pytest.mark.parametrize(
    "model",
    [
        "claude-haiku-4-5-20251001",
        "anthropic/claude-haiku-4-5",
        "us.anthropic.claude-haiku-4-5-20251001-v1:0",
    ],
)
def test_a_known_model_is_priced_as_an_estimate(cli, jsonl, model):
    cli("ingest", jsonl(rows(reply(model))))
    assert costs(cli) == [(1 + 0.2 + 0.5, True)]


def test_an_unknown_model_stays_null_until_the_settings_price_it(cli, jsonl):
    cli("ingest", jsonl(rows(reply("House-7b"))))
    assert costs(cli) == [(None, False)]
    Path("errata.yml").write_text("analytics: {prices: {'house-*': {input: 1, output: 10}}}")
    assert costs(cli) == [(4, True)]


def test_a_reported_cost_replaces_its_sessions_estimates_even_later(cli, jsonl):
    session = rows(reply("gpt-4.1"), reply("gpt-4.1", cost_usd=0.25))
    cli("ingest", jsonl(session[:1]))
    assert costs(cli)[0][1]
    cli("ingest", jsonl(session))
    assert costs(cli) == [(0.25, False)]
    assert cli("query", "SELECT cost_usd FROM daily_metrics", "--format", "jsonl").rows == [
        {"cost_usd": 0.25}
    ]
