import pytest
from pydantic import ValidationError

from errata.schemas.settings import Settings


def test_fixed_choices_are_read_in_any_letter_case_and_names_are_not():
    kafka = {"sasl": {"username": "Plain", "mechanism": "plain"}, "topics": {"Actions": "Ours"}}
    settings = Settings.model_validate({"gate": {"mode": "Observe"}, "kafka": kafka})
    assert settings.gate.mode == "observe"
    assert (settings.kafka.sasl.username, settings.kafka.sasl.mechanism) == ("Plain", "PLAIN")
    assert settings.kafka.topics == {"actions": "Ours"}
    with pytest.raises(ValidationError, match="'enforce' or 'observe'"):
        Settings.model_validate({"gate": {"mode": "Watch"}})
