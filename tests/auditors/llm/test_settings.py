from pathlib import Path

import pytest

from errata.auditors.llm import configured_tiers
from errata.schemas.errors import ErrataError
from errata.schemas.settings import load_settings

URL = "http://127.0.0.1:8000/v1"


def load(text="", **environ):
    Path("errata.yml").write_text(text)
    return load_settings(environ=environ)


def test_there_is_no_model_tier_by_default():
    assert configured_tiers(load()) == []


def test_the_environment_replaces_tier_1s_model_but_keeps_its_limits():
    text = "judges: {tier1: {model: big, start: {}, api_key_env: KEY, concurrency: 3}}"
    settings = load(text, ERRATA_JUDGE="http://127.0.0.1:8000", ERRATA_JUDGE_MODEL="small")
    [model] = settings.judges.tier1.members()
    assert (model.url, model.model, model.concurrency) == (URL, "small", 3)
    assert (model.start, model.api_key_env, configured_tiers(settings)) == (None, None, [1])


def test_the_key_stays_in_the_environment():
    settings = load(ERRATA_JUDGE=URL, ERRATA_JUDGE_KEY="hush")
    assert settings.judges.tier1.api_key_env == "ERRATA_JUDGE_KEY"
    assert "hush" not in repr(settings)


def test_the_model_alone_can_come_from_the_environment():
    assert load(f"judges: {{tier1: {{url: '{URL}'}}}}", ERRATA_JUDGE_MODEL="m").judges.tier1.model == "m"


@pytest.mark.parametrize("url", ["localhost:8000", "ftp://127.0.0.1", "http://", "http://127.0.0.1:x/v1"])
def test_a_judge_that_is_no_url_is_an_error(url):
    with pytest.raises(ErrataError, match="ERRATA_JUDGE must be a URL"):
        load(ERRATA_JUDGE=url)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("judges: {tier1: {model: m}}", "judges.tier1.*either url or start"),
        ("judges: {tier2: {start: {}}}", "judges.tier2.*start needs a model"),
        ("judges: {gate: {model: m, start: {}}}", "judges.gate.*give a url"),
        ("schedule: {window: 22:00}", "schedule.window.*two times of day"),
        ("schedule: {window: 22:00-25:00}", "schedule.window.*two times of day"),
        ("notifications: {webhooks: {a: {url_env: U}}}", "webhooks.a.*secret_env"),
        ("notifications: {webhooks: {a: {format: slack}}}", "webhooks.a.*url or url_env"),
    ],
)
def test_a_mistake_names_its_key(text, message):
    with pytest.raises(ErrataError, match=message):
        load(text)
