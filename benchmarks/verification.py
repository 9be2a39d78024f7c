"""How long does a verification take, and does a longer history slow it?

    python -m benchmarks.verification [--grounding FOLDER]

One user's made-up memories all fall within the history's window. The two sizes take turns, so that
noise hits both alike. FOLDER holds `actions.jsonl.gz`, with answers and their contexts. Times are CPU time.
"""

import argparse
import random
import time
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from errata.ingest.files.rows import read_rows
from errata.schemas.settings import Settings
from errata.verification import Verifier
from tests.support.memories import entity, memory_row

TARGET_P99_MS = 20
SIZES = (1_000, 10_000)
SAMPLES = 1_000
SENTENCES = (
    "I met {name} at the {thing} shop yesterday, and we talked about the {thing} for an hour.",
    "I don't like the {thing} that {name} bought last Friday.",
    "My {thing} costs {number} euros. I think {name} will collect it on 3 March.",
    "I live in {name} with my {thing}.",
)


def made_up(draw: random.Random) -> dict[str, Any]:
    name, thing = ("".join(draw.choices(["ka", "lo", "mi", "ru", "te", "zo"], k=4)) for _ in range(2))
    text = draw.choice(SENTENCES).format(name=name.title(), thing=thing, number=draw.randrange(900))
    entities = [entity("I", "ines"), entity(thing, kind="object")]
    content = text.replace("I ", "Ines ")
    return memory_row(text, content=content, entities=entities, resolved_date="2026-02-25")


def cost_ms(verifier: Verifier, row: dict[str, Any]) -> float:
    start = time.thread_time()
    verifier.verify(row)
    return 1000 * (time.thread_time() - start)


def show(name: str, costs_ms: list[float]) -> bool:
    p99 = quantiles(costs_ms, n=100)[-1]
    print(f"{name:32} p50 {median(costs_ms):5.2f} ms   p99 {p99:5.2f} ms   of {len(costs_ms):,}")
    return p99 < TARGET_P99_MS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--grounding", type=Path, metavar="FOLDER")
    folder, draw = parser.parse_args().grounding, random.Random(0)
    verifiers = {size: Verifier(Settings(verification={"history_memories": size})) for size in SIZES}
    for size, verifier in verifiers.items():
        for _ in range(size):
            verifier.verify(made_up(draw))
    costs: dict[int, list[float]] = {size: [] for size in SIZES}
    for _ in range(SAMPLES):
        for size, verifier in verifiers.items():
            costs[size].append(cost_ms(verifier, made_up(draw)))
    met = [show(f"a memory, {size:,} in history", costs[size]) for size in SIZES]
    print(f"Tenfold the history takes {median(costs[SIZES[1]]) / median(costs[SIZES[0]]):.2f} times as long.")
    if folder:
        rows = read_rows([folder / "actions.jsonl.gz"])
        met.append(show("an answer", [cost_ms(verifiers[SIZES[0]], row.value) for row in rows]))
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
