"""What it costs to turn a file into events, against parsing the same rows with `json.loads`.

python -m benchmarks.reading [ROWS]
"""

import csv
import json
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from errata.ingest.files.events import read_events
from errata.schemas.events.actions import Action
from errata.schemas.settings import Settings

COLUMNS = ("timestamp", "agent", "action_type", "input.user_query", "output.intent", "output.confidence")


def cells(number):
    """With no id, which is the costlier case."""
    return "2026-01-05T14:23:45Z", "router", "intent", f"Where is card {number}?", "card_arrival", 0.87


def line(number):
    timestamp, agent, action_type, query, intent, confidence = cells(number)
    fields = {"timestamp": timestamp, "agent": agent, "action_type": action_type}
    content = {"input": {"user_query": query}, "output": {"intent": intent, "confidence": confidence}}
    return json.dumps(fields | content)


def write(folder, rows):
    with (folder / "lines").open("w") as file:
        file.writelines(line(number) + "\n" for number in range(rows))
    with (folder / "array").open("w") as file:
        file.writelines(("," if number else "[") + line(number) for number in range(rows))
        file.write("]")
    with (folder / "table").open("w", newline="") as file:
        csv.writer(file).writerow(COLUMNS)
        csv.writer(file).writerows(map(cells, range(rows)))


def measure(path, rows):
    start = time.process_time()
    assert sum(type(event) is Action for event in read_events([path], Settings())) == rows
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(rows):
    with tempfile.TemporaryDirectory() as name:
        write(folder := Path(name), rows)
        start = time.process_time()
        with (folder / "lines").open() as file:
            for text in file:
                json.loads(text)
        bare_s = time.process_time() - start
        for form in ("lines", "array", "table"):
            with ProcessPoolExecutor(1) as fresh:  # so that each has a peak of its own
                cpu_s, peak_mb = fresh.submit(measure, folder / form, rows).result()
            print(f"{form}: {cpu_s / rows * 1e6:.0f} µs, {cpu_s / bare_s:.1f}× json.loads, {peak_mb:.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
