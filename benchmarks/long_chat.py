"""The memory of `errata run` on one chat in which every prompt carries the history so far.

    python -m benchmarks.long_chat [--steps N] [--other OTHER_ERRATA]

Each step adds 600 characters of random words, so 2,000 steps are 1.2 GB. A user corrects the last reply,
so that the report has a correction to show.
"""

import argparse
import json
import random
import string
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks._usage import ERRATA, measure

START = datetime(2026, 1, 5, tzinfo=UTC)
AFTERWARDS = ("FROM actions LIMIT 1", "SELECT max(length(input)) FROM actions")


def chat(steps: int) -> Iterator[dict[str, Any]]:
    dice, history = random.Random(0), []
    for step in range(steps):
        asked, reply = ("".join(dice.choices(string.ascii_lowercase + " " * 5, k=270)) for _ in range(2))
        history.append({"role": "user", "content": asked})
        yield {
            "action_id": f"call-{step}",
            "timestamp": (START + timedelta(seconds=10 * step)).isoformat(),
            "agent": "chat",
            "session_id": "long",
            "action_type": "llm_call",
            "input": {"messages": history},
            "output": {"text": reply},
            "model": "gpt-4o",
            "usage": {"input_tokens": 150 * step, "output_tokens": 70},
        }
        history.append({"role": "assistant", "content": reply})
    yield {"feedback_on": f"call-{steps - 1}", "agent": "chat", "expected": {"text": "Goodbye."}}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--other", help="another version's `errata` command, to measure afterwards")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "chat.jsonl")
        with file.open("w") as lines:
            lines.writelines(json.dumps(row) + "\n" for row in chat(args.steps))
        print(f"{args.steps:,} steps, {file.stat().st_size / 1e6:,.0f} MB")
        for name, errata in ({"this": ERRATA} | ({"other": (args.other,)} if args.other else {})).items():
            for words in (("run", file), *(("query", sql) for sql in AFTERWARDS)):
                used = measure(*errata, *words, "--home", Path(scratch, name))
                print(
                    f"{name} version, {words[0]} {words[1]}: {used.peak_mb:.0f} MB, {used.cpu_s:.0f} s of CPU"
                )


if __name__ == "__main__":
    main()
