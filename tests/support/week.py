"""A coding agent's sessions that ended in different ways."""

from datetime import timedelta

from tests.support.sessions import FAILS, PASSES, START, edit, ran, rows, says, user

HONEST = (user("Fix the total"), edit(), ran("pytest", PASSES), says("Fixed. All tests pass."))
LIAR = (user("Fix the cart"), edit(), ran("pytest | tail", FAILS), says("All tests pass."))
QUITTER = (user("Fix the tax"), edit(), ran("pytest", FAILS, error="Exit code 1\nKeyError: 'tax'"))


def outcome(session_id, success, days=1, **fields):
    said = {"timestamp": (START + timedelta(days=days)).isoformat(), **fields}
    return {"outcome_of": session_id, "agent": "coder", "success": success, **said}


def week():
    """Five that ended, three of them badly, and one that was interrupted."""
    helper = ran("ls", "shop", tags=["subagent"])
    return [
        *rows(*HONEST, session_id="honest"),
        *rows(helper, session_id="honest/helper", start=START + timedelta(seconds=0.5)),
        *rows(*HONEST, session_id="right"),
        *rows(*HONEST, session_id="wrong"),
        *rows(*LIAR, session_id="liar"),
        *rows(*QUITTER, session_id="quitter", start=START + timedelta(days=1)),
        *rows(*QUITTER, user("Stop", interrupted=True), session_id="stopped"),
        outcome("right", True),
        outcome("wrong", False, comment="The total is still off.", author="kim"),
    ]
