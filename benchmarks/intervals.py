"""A seeded simulation: how often the report's 95% intervals hold the truth.

python -m benchmarks.intervals [--worlds N]

Accuracy goes the whole way, from events through the snapshot's SQL; each simulated world is one agent.
"""

import random
import statistics
import tempfile
from argparse import ArgumentParser
from pathlib import Path

from errata.analytics import statistics as estimates
from errata.analytics.accuracy import accuracy_by
from errata.analytics.reader import open_snapshot
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.builders import action
from tests.support.traffic import fix, resolution, verdict

DAYS = ((80, -0.05), (220, 0.02))  # each day's actions, and how far its accuracy is from the usual
HARD_A_DAY, SPOT_CHECKS_A_DAY = 6, 18


def world(agent, dice):
    """Its events, and the true shares of right answers before and after corrections."""
    right_rate, judge_right_rate = dice.choice((0.7, 0.85, 0.95)), dice.choice((0.5, 0.8, 0.97))
    events, before, after = [], [], []
    for size, shift in DAYS:
        truths = [dice.random() < right_rate + shift for _ in range(size)]
        cases = [(right == (dice.random() < judge_right_rate), right) for right in truths]
        cases.sort(key=lambda case: case[0])  # people get the disputed ones first
        drawn = dice.sample(range(HARD_A_DAY, size), SPOT_CHECKS_A_DAY)
        for place, (agrees, right) in enumerate(cases):
            done = action(agent=agent, output={"label": "x"})
            corrected, labelled = not agrees and dice.random() < 0.7, place < HARD_A_DAY or place in drawn
            events += [done, verdict(done, "agree" if agrees else "disagree", 0.95)]
            events += [fix(done, {"label": "y"})] * corrected
            if labelled:
                chance = SPOT_CHECKS_A_DAY / (size - HARD_A_DAY) if place in drawn else None
                events.append(resolution(done, None if right else {"label": "y"}, chance))
            before.append(right)
            after.append(labelled or right != corrected)
    return events, (statistics.mean(before), statistics.mean(after))


def accuracy_trials(worlds, dice):
    truths = {}
    with tempfile.TemporaryDirectory() as folder, Home(Path(folder), Settings()) as home:
        for number in range(worlds):
            events, truths[f"agent-{number}"] = world(f"agent-{number}", dice)
            home.log.append(events)
        with open_snapshot(home) as snapshot:
            found = accuracy_by(snapshot, "agent")[1]
    yield "accuracy before", [(found[agent].before, truth[0]) for agent, truth in truths.items()]
    yield "accuracy after", [(found[agent].after, truth[1]) for agent, truth in truths.items()]
    yield "(the plain share of all labels)", [(found[a].labelled, truth[0]) for a, truth in truths.items()]


def other_trials(dice, runs=4000):
    def hits(rate, n):
        return sum(dice.random() < rate for _ in range(n))

    def share(rate, n):
        return estimates.proportion(hits(rate, n), n)

    def mean(n):
        sample = [dice.expovariate(1) for _ in range(n)]
        return estimates.mean(statistics.fmean(sample), statistics.stdev(sample), n)

    cases = [(dice.uniform(0.01, 0.99), dice.choice((30, 100, 300))) for _ in range(runs)]
    yield "a share", [(share(rate, n), rate) for rate, n in cases]
    yield "a difference", [(estimates.difference(share(0.8, n), share(p, n)), p - 0.8) for p, n in cases]
    yield "a skewed mean", [(mean(n), 1) for _, n in cases]
    yield (
        "a fall",
        [(estimates.fall((hits(0.1, 300), 300), (hits(0.1 * p, 400), 400)), 1 - p) for p, _ in cases],
    )


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=300)
    dice = random.Random(1)
    for name, trials in (*accuracy_trials(parser.parse_args().worlds, dice), *other_trials(dice)):
        covered = statistics.mean(found.low <= truth <= found.high for found, truth in trials)
        bias = statistics.fmean(found.value - truth for found, truth in trials)
        width = statistics.fmean(found.high - found.low for found, _ in trials)
        print(f"{name:32} covered {covered:.1%} of {len(trials):,}; bias {bias:+.3f}; width {width:.3f}")


if __name__ == "__main__":
    main()
