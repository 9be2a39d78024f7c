"""Keeping only what a policy names never changes its answer."""

import random

import pytest

from errata.gate import Checker
from errata.processors.policies import policy as compiling
from errata.processors.policies.reading import reading_of
from errata.processors.sessions.scribe import Reading
from tests.support.policies import READ_FIRST, call, configure, policy

CONDITIONS = [
    "c.tool == 'a'",
    'c.tool != "b"',
    "c.tool in ['a', 'b']",
    "c.tool == 'a' + ''",
    "c.failed",
    "c.args.x == args.x",
    "c.result.x == 1",
    "has(c.result.y)",
    "c.?result.?y.orValue(0) == 2",
    "c['result'].y == 2",
    "size(c.args) == 2",
    "c.result.size() == 1",
    "'y' in c.result",
    "c.result == null",
    "c['res' + 'ult'].y == 1",
    "c.result[0] == 1",
    "calls.exists(d, d.tool == 'b' && d.step > c.step)",
    "(c.tool == 'b' || c.args.y == 1)",
    "'||)' != c.tool",
    "'%s'.format([c]).contains('y')",
    "c == calls[0]",
    "c.tool == 'b' // ) &&\n",
]
FORMS = [
    "calls.exists(c, {} && {})",
    "calls.exists(c, {} || {})",
    "calls.all(c, {} || {})",
    "calls.all(c, {} && {})",
    "calls.exists_one(c, {} && {} || {})",
    "size(calls.filter(c, {} && {} ? {} : true)) == 1",
    "calls.exists(c, {})",
    "calls.exists(c, c.tool == 'a' && {})",
    "calls.all(c, c.tool != 'a' || {} && {})",
]


def test_a_usual_policy_reads_little():
    assert reading_of(READ_FIRST) == Reading(False, {"get_order"}, {"order_id"}, set())


@pytest.mark.parametrize("seed", range(2))
def test_the_answer_is_that_of_the_whole_history(seed, monkeypatch):
    rng = random.Random(seed)

    def value():
        return rng.choice([{"x": 1}, {"x": 2, "y": 2}, {"y": 1}, {"x": 1, "y": 1}, [1], "text", None])

    sessions = [
        [call(rng.choice("abc"), value(), value(), session_id=str(n)) for _ in range(4)] for n in range(5)
    ]
    sources = [rng.choice(FORMS).format(*rng.choices(CONDITIONS, k=3)) for _ in range(40)]

    def decisions():
        checkers = [Checker(configure(policy(s, tools=None, decision="warn"))) for s in sources]
        return [[checker.check(row).decision for rows in sessions for row in rows] for checker in checkers]

    narrow = decisions()
    monkeypatch.setattr(compiling, "reading_of", lambda source: Reading())
    assert dict(zip(sources, narrow, strict=True)) == dict(zip(sources, decisions(), strict=True))
    assert {decision for row in narrow for decision in row} == {"allow", "warn", "not_evaluated"}
