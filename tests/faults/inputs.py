"""Scenarios in which events or a judge's answers are not as they should be."""

import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from errata.analytics.reader import open_snapshot
from errata.schemas.events.base import Topic
from tests.faults import oracle, workload
from tests.support.builders import action
from tests.support.judge_server import Response

JUDGE_TIMEOUT_S = 1
ODD_TIMES = {
    "late events": [workload.START - timedelta(days=400), datetime(1900, 1, 1, tzinfo=UTC)],
    "far-future events": [datetime(2100, 1, 1, tzinfo=UTC), datetime(9000, 12, 31, 23, 59, tzinfo=UTC)],
}


def odd_events(trial):
    dice, size = trial.dice, len(trial.rows) // 3
    first, second, third = trial.rows[:size], trial.rows[size : 2 * size], trial.rows[2 * size :]
    trial.ingest(dice.sample(second, size))
    trial.faults["events out of order"] += 1
    with trial.home() as home:  # as a producer that writes straight to the log could
        home.sync()
        for fault, times in ODD_TIMES.items():
            odd = [action(f"odd-{at.year}", agent=workload.AGENTS[0], time=at) for at in times]
            home.log.append(odd)
            trial.acknowledged |= {each.action_id for each in odd}
            trial.faults[fault] += 1
        poisons = _poisons(home.codec, dice)
        for poison in poisons:
            home.log.append_raw(Topic.ACTIONS, dice.choice(workload.AGENTS).encode(), poison)
            trial.faults["poison message"] += 1
        home.log.append(dice.sample(home.store.events(type(odd[0])), size // 2))
        trial.faults["duplicate events"] += 1
    trial.ingest(third)
    trial.run("worker")
    trial.run("audit")
    trial.ingest(first)
    trial.faults["late events"] += 1
    trial.finish(like_a_clean_run=[])

    with trial.home() as home, open_snapshot(home) as snapshot:
        assert len(snapshot.rows("FROM dead_letters")) == len(poisons)
        days = snapshot.rows("SELECT local_day FROM raw.action WHERE action_id LIKE 'a-%'")
    assert Counter(row["local_day"] for row in days) == Counter(
        datetime.fromisoformat(row["timestamp"]).astimezone(ZoneInfo(workload.TIMEZONE)).date()
        for row in trial.rows
        if row.get("action_id", "").startswith("a-")
    )
    trial.faults["a day of 25 hours"] += 1
    _assert_all_are_judged(trial)


def _poisons(codec, dice):
    sound = codec.encode(action(output="x" * 1998))
    too_deep = sound.replace(b'"%s"' % (b"x" * 1998), b"[" * 1000 + b"]" * 1000)
    off_the_calendar = codec.encode(action(time=datetime.max.replace(tzinfo=UTC)))
    return [dice.randbytes(200), sound[:-3], sound + b"!", too_deep, off_the_calendar]


def bad_judge(trial):
    """One audit for each kind of misbehaviour. The last, with a sound judge, must take up what is left."""
    misbehaviours = {
        "hangs": lambda: time.sleep(2 * JUDGE_TIMEOUT_S),
        "sends 429": lambda: Response({"error": "slow down"}, 429, {"Retry-After": 0}),
        "talks nonsense": lambda: trial.dice.choice(
            ["", "Banana!", Response("<html>"), Response({"choices": []})]
        ),
    }
    trial.ingest(trial.rows)
    trial.run("worker")
    trial.configure(judge_timeout_s=JUDGE_TIMEOUT_S)
    for name, misbehave in trial.dice.sample(sorted(misbehaviours.items()), len(misbehaviours)):
        sound = iter(range(trial.dice.randrange(trial.actions // 4)))

        def answer(request, sound=sound, misbehave=misbehave):
            return misbehave() if next(sound, None) is None else workload.steady_answer(request)

        trial.judge.answer = answer
        command = trial.start("audit")
        assert command.wait() == 0, command.output
        assert "not evaluated" in command.output, command.output
        trial.faults[f"a judge that {name}"] += 1
    trial.judge.answer = workload.steady_answer
    trial.configure()
    trial.finish(oracle.OF_THE_STREAM)
    _assert_all_are_judged(trial)


def _assert_all_are_judged(trial):
    unjudged = """SELECT action_id FROM actions WHERE action_id LIKE 'a-%'
        AND action_id NOT IN (SELECT action_id FROM verdicts WHERE outcome != 'not_evaluated')"""
    with trial.home() as home, open_snapshot(home) as snapshot:
        assert not (rows := snapshot.rows(unjudged)), f"{len(rows)} have no verdict, such as {rows[0]}"
