"""The projection at scale: CPU and memory, publishing against the length of history, and the console.

python -m benchmarks.snapshot [--actions N] [--keep FOLDER]

The events are made up: classifications of about 1 KB, each with an assessment and a verdict; a quarter are
flagged, and a twentieth corrected.
"""

import os
import random
import resource
import shutil
import statistics
import tempfile
import time
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from multiprocessing import get_context
from pathlib import Path

from benchmarks import console
from errata.analytics.snapshot import latest_path, publish
from errata.schemas.events.findings import Assessment
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.builders import NOON, action
from tests.support.traffic import fix, flag, resolution, review, verdict

DICE = random.Random(1)
WORDS = ["".join(DICE.choices("etaoinshrdlucmfw", k=DICE.randint(2, 9))) for _ in range(3000)]
SENTENCES = [" ".join(DICE.choices(WORDS, k=12)) for _ in range(20_000)]
NEWS = 1000


def events_of(day, count):
    for _ in range(count):
        name, confidence = f"{DICE.getrandbits(96):024x}", round(DICE.uniform(0.667, 1), 3)
        done = action(
            name,
            action_type="categorise_expense",
            session_id=f"{day}-{DICE.randrange(count // 10 + 1)}",
            time=NOON + timedelta(days=day, seconds=DICE.randrange(40_000)),
            input={"description": DICE.choice(SENTENCES), "context": DICE.choices(SENTENCES, k=9)},
            output={"category": DICE.choice(WORDS[:40]), "confidence": confidence},
            resource_usage={"processing_time_ms": DICE.gauss(120, 10)},
        )
        yield done
        yield Assessment(id=f"s{name}", time=done.time, action_id=name, agent="router", action_confidence=0.6)
        yield verdict(done, "agree" if confidence >= 0.684 else "disagree", confidence)
        if confidence < 0.75:
            yield flag(done, "low_confidence")
        if confidence < 0.684:
            yield fix(done, {"category": DICE.choice(WORDS[:40])})
        if DICE.random() < 0.0003:
            yield from (review(done), resolution(done, chance=0.0003))


def append(folder, days, count):
    with Home(folder, Settings()) as home:
        for day in days:
            for start in range(0, count, 2000):
                home.log.append(list(events_of(day, min(2000, count - start))))


def timed(work, folder):
    """Seconds of CPU and of the wall, and the peak memory in MB."""
    with Home(folder, Settings()) as home:
        cpu, wall = time.process_time(), time.perf_counter()
        work(home)
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        return time.process_time() - cpu, time.perf_counter() - wall, peak_mb


def copy(home):
    with latest_path(home).open("rb") as latest, tempfile.TemporaryFile(dir=home.folder) as other:
        shutil.copyfileobj(latest, other, 2**20)
        os.fsync(other.fileno())


def alone(work, *arguments):
    """In a process of its own, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def measure(folder, days, a_day):
    append(folder, range(days), a_day)
    cpu, _, peak_mb = alone(timed, publish, folder)
    updates = []
    for _ in range(5):
        append(folder, [days - 1], NEWS)
        updates.append(timed(publish, folder)[:2])
    update_cpu, update_s = map(statistics.median, zip(*updates, strict=True))
    _, copy_s, _ = timed(copy, folder)
    size_mb = (folder / "snapshots" / "latest.duckdb").stat().st_size / 1e6
    print(
        f"{days * a_day:>9,} actions, {days:>2} days: {1e6 * cpu / days / a_day:.0f} µs CPU an action, "
        f"{peak_mb:.0f} MB of memory, a {size_mb:.0f} MB file; publishing {NEWS:,} more takes "
        f"{update_cpu:.2f} s CPU and {update_s:.2f} s, where a copy of the file takes {copy_s:.2f} s"
    )
    return cpu, peak_mb, update_cpu


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=1_000_000, help="in the larger run")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the data")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = args.keep or Path(scratch)
        small, large = (measure(root / str(days), days, args.actions // 30) for days in (3, 30))
        ratios = [many / few for many, few in zip(large, small, strict=True)]
        print(
            "Ten times the history: {:.1f}x the time, {:.2f}x the memory, {:.2f}x to publish the news".format(
                *ratios
            )
        )
        print(f"\n{console.table(console.measure(root / '30'))}")


if __name__ == "__main__":
    main()
