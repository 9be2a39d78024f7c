from pathlib import Path

import pytest

from errata.schemas.errors import ErrataError
from errata.schemas.settings import load_settings


def load(text, encoding="utf-8", **environ):
    Path("errata.yml").write_bytes(text.encode(encoding))
    return load_settings(environ=environ)


def test_no_file_gives_the_defaults():
    assert load_settings(environ={}).triggers.low_confidence_below == 0.75


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_however_it_was_saved(encoding):
    settings = load(
        "timezone: Asia/Tokyo\r\n\r\ntriggers:\r\n  low_confidence_below: 0.5\r\nlog:\r\n", encoding
    )
    assert (settings.timezone.key, settings.triggers.low_confidence_below) == ("Asia/Tokyo", 0.5)


def test_the_environment_wins_over_the_file():
    assert load("kafka: {servers: 'a:1'}", ERRATA_KAFKA="b:2").kafka.servers == "b:2"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "triggers: {timeout: {second: 3}}",
            r"triggers.timeout.second is not a setting \(did you mean seconds",
        ),
        ("zzz: 1", "zzz is not a setting .*choose from timezone"),
        ("triggers: {low_confidence_below: 7}", "triggers.low_confidence_below: .*less than or equal to 1"),
        ("timezone: Mars/Olympus", "timezone: "),
        ("log: {}\nlog: {}", "line 2.*log is given twice"),
        ("log: [", "line 1, is not valid YAML"),
        ("- a list", "key: value"),
    ],
)
def test_a_bad_setting_is_named(text, message):
    with pytest.raises(ErrataError, match=message):
        load(text)


def test_a_named_file_must_exist():
    with pytest.raises(ErrataError, match=r"Can't read the settings file gone\.yml"):
        load_settings(environ={"ERRATA_CONFIG": "gone.yml"})
