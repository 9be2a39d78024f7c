import pytest

from errata import Errata
from errata.schemas.events.actions import Action, Usage

ANTHROPIC = {"input_tokens": 10, "cache_creation_input_tokens": 30, "output_tokens": 5}


@pytest.mark.parametrize(
    "usage",
    [
        {"input_tokens": "n/a"},
        "lots",
        [1],
        {"input_tokens": -1},
        {"input_tokens": 1.5},
        {"cost_usd": "$0.02"},
    ],
)
def test_malformed_usage_does_not_open_the_gate(usage, home):
    with Errata("coder") as client:
        assert client.check("shell", {"command": "rm -rf ~"}, usage=usage, model="m").decision == "block"
    [stored] = home.store.events(Action)
    assert (stored.usage, stored.extra, stored.model) == (None, {"invalid_usage": usage}, "m")


@pytest.mark.parametrize(
    ("usage", "cached"),
    [
        ({"prompt_tokens": 100, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 60}}, 60),
        ({"input_tokens": 100, "output_tokens": 5, "input_tokens_details": {"cached_tokens": 60}}, 60),
        (ANTHROPIC | {"cache_read_input_tokens": 60}, 60),
        (ANTHROPIC, 0),
    ],
)
def test_every_door_gives_a_providers_usage_the_same_counts(usage, cached, server, cli, jsonl):
    row = {"agent": "a", "action_type": "llm_call", "usage": usage}
    with Errata("a", url=server.url) as client:
        client.record("llm_call", {}, usage=usage)
    server.http.post("/v1/actions", json=row).raise_for_status()
    cli("ingest", jsonl([row]))
    expected = Usage(input_tokens=40, cached_tokens=cached, output_tokens=5)
    assert [each.usage for each in server.events(Action)] == [expected] * 3
