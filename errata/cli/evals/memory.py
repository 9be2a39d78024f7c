"""Ask a memory system questions about dated messages, and score its answers.

SYSTEM is `reference` (the default), `careless`, `module:name` for a class or function that makes one,
or the URL of one behind HTTP. `low` to `high` is the 95% interval. The exit status is 1 when an
accuracy is below the level at which it fails.
"""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from errata.cli.output import ProgressLine, add_format, print_rows, say
from errata.schemas.errors import ErrataError

if TYPE_CHECKING:
    from errata.memory import MemorySystem

MAX_RUNS = 1_000
_BUNDLED = {
    "reference": "errata.memory.reference:ReferenceMemory",
    "careless": "errata.memory.careless:CarelessMemory",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "system", nargs="?", default="reference", metavar="SYSTEM", help="the memory to score"
    )
    parser.add_argument("--questions", type=Path, metavar="FILE", help="your own scenarios, as YAML or JSON")
    parser.add_argument("--runs", type=int, default=1, metavar="N", help="how many times to ask them all")
    add_format(parser)


def run(args: Namespace) -> int:
    from errata.memory.benchmark import Attempt, attempts, figures, peak_memory_mb
    from errata.memory.questions import load_scenarios

    if not 1 <= args.runs <= MAX_RUNS:
        raise ErrataError(f"--runs must be from 1 to {MAX_RUNS:,}.")
    scenarios, progress, before_mb = load_scenarios(args.questions), ProgressLine(), peak_memory_mb()
    done: list[Attempt] = []
    with ExitStack() as stack:
        system = _open(args.system, stack)
        for attempt in (attempt for _ in range(args.runs) for attempt in attempts(system, scenarios)):
            done.append(attempt)
            progress("questions", len(done), args.runs * sum(len(s.questions) for s in scenarios))
    memory_mb = max((a.reply.memory_mb for a in done if a.reply.memory_mb is not None), default=None)
    if memory_mb is None and before_mb is not None and not _is_url(args.system):
        memory_mb = (peak_memory_mb() or 0) - before_mb
    misses = Counter((a.question.ask, a.error or a.reply.answer[:120]) for a in done if not a.is_right)
    for (question, answer), count in misses.most_common(10):
        say(f"Missed{f' {count} times' if count > 1 else ''}: {question} → {answer}")
    results = list(figures(done, memory_mb))
    print_rows((figure.as_row() for figure in results), args.format)
    return 1 if any(figure.status == "failed" for figure in results) else 0


def _is_url(name: str) -> bool:
    return name.startswith(("http://", "https://"))


def _open(name: str, stack: ExitStack) -> "MemorySystem":
    from errata.auditors.http import http_client
    from errata.memory.remote import HttpMemory

    module, _, maker = _BUNDLED.get(name, name).partition(":")
    if not maker:
        raise ErrataError(f"{name} is none of reference, careless, module:name or a URL.")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        if _is_url(name):
            return HttpMemory(stack.enter_context(http_client(name)))
        system: MemorySystem = getattr(import_module(module), maker)()
    except Exception as error:  # it is the user's own code
        raise ErrataError(f"Can't make the memory {name}: {type(error).__name__}: {error}") from error
    return system
