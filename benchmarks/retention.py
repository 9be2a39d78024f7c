"""A simulation: 400 days of traffic through the real pipeline on an injected clock, pruned as it goes.

python -m benchmarks.retention [--actions-a-day N] [--prune-every DAYS]

The memory judge is off, which spares the embedding model; the audit still runs and queues reviews.
"""

import random
import shutil
import tempfile
from argparse import ArgumentParser
from pathlib import Path

from errata.analytics.reader import open_snapshot
from errata.auditors.audit import run_audit
from errata.auditors.reviews import open_reviews, resolve
from errata.operations.pipeline import work
from errata.operations.pruning import prune
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.builders import ManualClock, action

DAYS = 400
SETTINGS = {"audit": {"memory": {"enabled": False}, "reviews": {"daily_budget": 2}}}


def live_a_day(home, count, dice):
    """Returns how many of its actions are below the confidence threshold."""
    confidences = [dice.random() for _ in range(count)]
    home.append(
        action(
            time=home.clock(),
            session_id=f"{home.clock():%F}-{n // 10}",
            input={"user_query": dice.randbytes(400).hex()},
            output={"classified_intent": dice.choice("abcdef"), "confidence": confidence},
        )
        for n, confidence in enumerate(confidences)
    )
    home.clock.advance(days=1)
    return sum(confidence < 0.75 for confidence in confidences)


def tidy(home):
    work(home)
    run_audit(home)
    for waiting in open_reviews(home):
        resolve(home, waiting.review.action_id, "simulated", correct=True)
    prune(home)


def megabytes(folder):
    """Dated snapshots are links to what was once the latest, so each file counts once."""
    sizes = {path.stat().st_ino: path.stat().st_size for path in folder.rglob("*") if path.is_file()}
    return sum(sizes.values()) / 1e6


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--actions-a-day", type=int, default=200)
    parser.add_argument("--prune-every", type=int, default=10, metavar="DAYS")
    args, dice, unsure = parser.parse_args(), random.Random(1), []
    with tempfile.TemporaryDirectory() as name, Home(Path(name), Settings(**SETTINGS), ManualClock()) as home:
        for day in range(1, DAYS + 1):
            unsure.append(live_a_day(home, args.actions_a_day, dice))
            if day % args.prune_every == 0:
                tidy(home)
            if day % 50 == 0:
                log_mb = (home.folder / "log.sqlite").stat().st_size / 1e6
                print(f"day {day}: the log {log_mb:.1f} MB, the whole folder {megabytes(home.folder):.1f} MB")
        for cache in ("projection", "snapshots"):
            shutil.rmtree(home.folder / cache)
        with open_snapshot(home) as snapshot:
            [replayed] = snapshot.rows(
                """SELECT count(DISTINCT day) AS days, sum(value) FILTER (metric = 'actions') AS actions,
                sum(value) FILTER (rule = 'low_confidence') AS low_confidence FROM daily_counts"""
            )
    days = replayed["days"]
    print(
        f"replayed {days} days: {replayed['actions']:,.0f} actions, {replayed['low_confidence']:,.0f} flags"
    )
    print(f"sent on those days: {days * args.actions_a_day:,} actions, {sum(unsure[-days:]):,} unsure")


if __name__ == "__main__":
    main()
