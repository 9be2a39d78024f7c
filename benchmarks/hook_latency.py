"""How long does Claude Code wait for a hook?

    python -m benchmarks.hook_latency CORPUS

CORPUS holds `actions.jsonl.gz` with coding sessions. Each action is sent as its PreToolUse and PostToolUse
events to a whole `errata serve`, with the worker and the other duties running; no command in it is run.
The peer is `/healthz` on the same connection between the events, which shows what the machine adds.
Then the same actions are sent again as one long session, which stops after each of its last steps.
"""

import argparse
import gzip
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from errata.sdk.connection import Connection

ROUTE = "/v1/hooks/claude-code"
TARGETS_MS = defaultdict(lambda: 15, Stop=100)
STOPS = 100
_TOOLS = {"shell": "Bash", "file_read": "Read", "file_write": "Write", "file_edit": "Edit"}
_ARGUMENTS = {"path": "file_path", "old": "old_string", "new": "new_string"}


def hook_events(action: dict[str, Any]) -> Iterator[dict[str, Any]]:
    given = action.get("input") or {}
    call = {
        "session_id": action["session_id"],
        "cwd": (action.get("context") or {}).get("cwd"),
        "tool_use_id": action["action_id"],
        "tool_name": _TOOLS.get(action["action_type"]) or given.get("tool"),
        "tool_input": given.get(
            "arguments", {_ARGUMENTS.get(name, name): value for name, value in given.items()}
        ),
    }
    if call["tool_name"]:
        yield call | {"hook_event_name": "PreToolUse"}
        ending = "PostToolUseFailure" if action.get("error") else "PostToolUse"
        text = (action.get("output") or {}).get("text")
        yield call | {"hook_event_name": ending, "tool_response": text, "error": action.get("error")}
    if action.get("stops"):
        yield call | {"hook_event_name": "Stop", "last_assistant_message": "Done. All tests pass."}


def as_one_session(actions: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for place, action in enumerate(actions):
        stops = place >= len(actions) - STOPS
        yield action | {"session_id": "long", "action_id": f"long-{place}", "stops": stops}


def replay(url: str, actions: Iterable[dict[str, Any]], pause_s: float) -> dict[str, list[float]]:
    connection, times_ms = Connection(url, None, timeout_s=30), defaultdict(list)
    for action in actions:
        requests = [(e["hook_event_name"][:11], ROUTE, json.dumps(e).encode()) for e in hook_events(action)]
        for name, path, body in [*requests, ("/healthz", "/healthz", None)]:
            started = time.perf_counter()
            answer = connection.request(path, body)
            times_ms[name].append((time.perf_counter() - started) * 1000)
            if answer.status != 200:
                raise SystemExit(answer.detail)
            time.sleep(pause_s)
    return times_ms


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--actions", type=int, default=2100)
    parser.add_argument(
        "--pause-ms", type=float, default=10, help="between requests; a real agent waits longer"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, gzip.open(args.corpus / "actions.jsonl.gz") as lines:
        # A halted session would be answered without any review, which flatters the figures.
        Path(folder, "errata.yml").write_text("halts: {on_security_violation: false, on_path_surge: false}")
        command = [sys.executable, "-m", "errata", "serve", "--port", "0", "--home", "."]
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
            try:
                url = next(
                    found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+", line))
                )
                actions, pause_s = list(map(json.loads, islice(lines, args.actions))), args.pause_ms / 1000
                times_ms = replay(url, actions, pause_s)
                times_ms["Stop"] = replay(url, as_one_session(actions), pause_s)["Stop"]
            finally:
                server.terminate()
    cuts = {name: statistics.quantiles(times, n=100) for name, times in times_ms.items()}
    for name, cut in cuts.items():
        print(f"{name:12} n {len(times_ms[name]):5}", *(f"  p{p} {cut[p - 1]:6.2f} ms" for p in (50, 90, 99)))
    return 0 if all(cut[98] < TARGETS_MS[name] for name, cut in cuts.items()) else 1


if __name__ == "__main__":
    raise SystemExit(main())
