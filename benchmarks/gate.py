"""How long does a review take, beside cc-safety-net, and how does that grow?

    npm install --ignore-scripts --prefix PEER cc-safety-net@2.4.5
    python -m benchmarks.gate CORPUS --peer PEER

CORPUS holds `actions.jsonl.gz`. Both sides judge its shell commands, in their own process and after a
warm-up; none is run. Errata's time includes adding the action to its session.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median, quantiles

from errata.ingest.files.events import read_events
from errata.processors.gate.reviewer import GateState, Reviewer
from errata.schemas.events.actions import Action
from errata.schemas.settings import Settings

WARM_UP = 500
PEER = f"""
import {{ checkCommand }} from "cc-safety-net/api";
import {{ readFileSync }} from "node:fs";
const {{ commands, cwd }} = JSON.parse(readFileSync(0, "utf8"));
const time = (command) => {{
  const start = performance.now();
  checkCommand({{ command, cwd }});
  return performance.now() - start;
}};
commands.slice(0, {WARM_UP}).forEach(time);
console.log(JSON.stringify(commands.map(time)));
"""


def errata_ms(actions: Iterable[Action], clock: Callable[[], float] = time.perf_counter) -> list[float]:
    reviewer, state, times = Reviewer(Settings().gate), GateState(), []
    for action in actions:
        start = clock()
        reviewer.record(state, action, reviewer.review(state, action))
        times.append(1000 * (clock() - start))
    return times


def peer_ms(actions: list[Action], folder: Path) -> list[float]:
    with tempfile.TemporaryDirectory() as cwd:
        given = json.dumps({"commands": [action.input["command"] for action in actions], "cwd": cwd})
        node = ["node", "--input-type=module", "-e", PEER]
        return json.loads(subprocess.check_output(node, input=given, cwd=folder, text=True))


def cpu_seconds(command: list[str], folder: Path, given: str = "") -> float:
    before = os.times()
    own = {"ERRATA_HOME": str(folder / "home"), "PYTHONPYCACHEPREFIX": str(folder / "compiled")}
    env = os.environ | own | {"PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run(command, input=given, cwd=folder, env=env, text=True, capture_output=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def with_start_up(corpus: Path, actions: list[Action], peer: Path) -> None:
    """`errata check` reads the whole corpus from its file, and the peer is handed the commands."""
    with tempfile.TemporaryDirectory() as cwd:
        check = [sys.executable, "-m", "errata", "check", str(corpus.resolve() / "actions.jsonl.gz")]
        cpu_seconds([*check[:-1], os.devnull], Path(cwd))  # compiles the bytecode, as installing does
        ours = cpu_seconds(check, Path(cwd))
        given = json.dumps({"commands": [action.input["command"] for action in actions], "cwd": cwd})
        once = PEER.replace(f"slice(0, {WARM_UP})", "slice(0, 0)")
        theirs = cpu_seconds(["node", "--input-type=module", "-e", once], peer, given)
    times = f"{theirs / ours:.1f} times (target: 5)"
    print(f"with start-up  errata {ours:.1f} CPU s, cc-safety-net {theirs:.1f}: {times}")


def show(name: str, times: list[float]) -> None:
    print(f"{name:14} p50 {median(times):.3f} ms   p99 {quantiles(times, n=100)[98]:.2f} ms")


def by_session_length(actions: list[Action]) -> None:
    """The same commands, ten times over in one session."""
    one = [
        action.model_copy(update={"session_id": "one", "action_id": f"{turn}/{action.action_id}"})
        for turn in range(10)
        for action in actions[:1000]
    ]
    times = errata_ms(one, time.thread_time)
    first, last = median(times[:1000]), median(times[-1000:])
    print(
        f"one session    p50 {first:.3f} ms for its first 1,000 actions, {last:.3f} ms for its"
        f" last of {len(one):,}"
    )


def by_size(model: Action) -> None:
    shapes = {
        "heredoc": lambda size: "cat > src/a.py <<'END'\n" + "total += price(item)\n" * (size // 21) + "END",
        "commands": lambda size: (
            "grep -n total src/a.py | head -n 20 >> found.txt\n" * (size // 150)
            + "echo 'one more line of the report' >> found.txt\n" * (size // 72)
        ),
    }
    for name, shape in shapes.items():
        cells = []
        for size in (1_000, 10_000, 100_000):
            action = model.model_copy(update={"input": {"command": shape(size)}, "context": None})
            decision = Reviewer(Settings().gate).review(GateState(), action).decision
            cells.append(
                f"{size // 1000} KB"
                f" {min(errata_ms([action], time.thread_time)[0] for _ in range(5)):.1f} ms ({decision})"
            )
        print(f"{name:14} {'   '.join(cells)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--peer", type=Path, help="the folder in which cc-safety-net is installed")
    args = parser.parse_args()
    events = read_events([args.corpus / "actions.jsonl.gz"], Settings(), redact=False)
    actions = [event for event in events if isinstance(event, Action) and event.action_type == "shell"]
    errata_ms(actions[:WARM_UP])
    ours = errata_ms(actions)
    print(f"{len(actions):,} shell commands")
    show("errata", ours)
    show("  CPU time", errata_ms(actions, time.thread_time))
    if args.peer:
        theirs = peer_ms(actions, args.peer)
        show("cc-safety-net", theirs)
        print(f"Errata is {median(theirs) / median(ours):.1f} times as fast at the median")
        with_start_up(args.corpus, actions, args.peer)
    by_session_length(actions)
    by_size(actions[0])


if __name__ == "__main__":
    main()
