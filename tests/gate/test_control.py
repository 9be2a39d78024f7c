"""What a gate keeps of the `control` topic."""

import weakref
from datetime import UTC, datetime, timedelta

from errata.gate.control import Control
from errata.schemas.events.gate import Halt

NOW = datetime(2026, 1, 5, tzinfo=UTC)


def halt(agent, minutes):
    until = minutes and NOW + timedelta(minutes=minutes)
    return Halt(id=f"{agent}-{minutes}", time=NOW, agent=agent, until=until, reason="a test", author="ada")


def test_expired_halts_are_let_go_and_the_others_stand():
    control, halts = Control(), [halt("gone", 1), halt("coder", 1), halt("coder", 9), halt("router", None)]
    control.apply(halts * 2)
    references = [weakref.ref(each) for each in halts]
    del halts
    assert control.halt_on("coder", None, NOW + timedelta(minutes=2)).id == "coder-9"
    assert [reference() is not None for reference in references] == [False, False, True, True]
