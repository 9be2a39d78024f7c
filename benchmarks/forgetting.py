"""Forgetting one user of a large, sealed log, while a gate is asked ten times a second.

python -m benchmarks.forgetting [--actions N]

The events are those of benchmarks.snapshot, over 30 days. One session in a thousand is the user's, and names
them only in its first action. The peer is a rebuild of the snapshot, which any prune needs.
"""

import tempfile
import threading
import time
from argparse import ArgumentParser
from pathlib import Path

from benchmarks._usage import ERRATA, measure
from benchmarks.snapshot import events_of
from errata import Errata
from errata.schemas.events.actions import Action
from errata.schemas.events.erasure import Erasure
from errata.schemas.settings import Settings
from errata.streams.home import Home

DAYS = 30
USER = "user-0@example.com"


def fill(folder, actions):
    users = {}
    with Home(folder, Settings()) as home:
        for day in range(DAYS):
            events = []
            for event in events_of(day, actions // DAYS):
                is_first = isinstance(event, Action) and event.session_id not in users
                if is_first:
                    users[event.session_id] = f"user-{len(users) % 1000}@example.com"
                events.append(
                    event.model_copy(update={"user_id": users[event.session_id]}) if is_first else event
                )
                if len(events) == 5000:
                    home.log.append(events)
                    events = []
            home.log.append(events)


def keep_asking(folder, stop, waits_s):
    with Errata(agent="coder", home=folder) as client:
        client.check("shell", {"command": "ls"})  # which opens its gate
        while not stop.wait(0.1):
            began = time.perf_counter()
            decision = client.check("shell", {"command": f"cat notes-{len(waits_s)}.txt"})
            waits_s.append((time.perf_counter() - began, decision.decision != "not_evaluated"))


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=1_000_000)
    args, stop, answers = parser.parse_args(), threading.Event(), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fill(folder, args.actions)
        rebuild = measure(*ERRATA, "snapshot", "--home", folder)
        measure(*ERRATA, "seal", "--home", folder)
        asker = threading.Thread(target=keep_asking, args=(folder, stop, answers), daemon=True)
        asker.start()
        began = time.perf_counter()
        used = measure(*ERRATA, "forget", "--user", USER, "--yes", "--home", folder)
        took_s = time.perf_counter() - began
        stop.set()
        asker.join()
        measure(*ERRATA, "seal", "--check", "--home", folder)
        with Home(folder, Settings()) as home:
            [erasure] = home.store.events(Erasure)
            log_mb = home.store.database.path.stat().st_size / 1e6
    print(f"Forgot {erasure.actions:,} of {args.actions:,} actions in a log of {log_mb:,.0f} MB. Seals hold.")
    print(
        f"{took_s:.1f} s by the clock, {used.cpu_s:.1f} s of CPU "
        f"({used.cpu_s / rebuild.cpu_s:.2f} of a rebuild's), {used.peak_mb:.0f} MB of memory."
    )
    print(
        f"Meanwhile the gate answered {sum(ok for _, ok in answers):,} of {len(answers):,} times, "
        f"the slowest in {1000 * max(answers)[0]:.0f} ms."
    )


if __name__ == "__main__":
    main()
