"""Does the judge keep a model server as busy as it is allowed to?

    python -m benchmarks.judge_client

The server is a stand-in with a fixed latency, in a process of its own. It adds up the time for
which it holds requests; that sum, over the run's length, is the mean number in flight. The peer is
a bare pool of threads posting the same bodies, ready-made.
"""

import argparse
import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import takewhile
from multiprocessing.connection import Connection

import httpx

from errata.auditors.judge import Case
from tests.support.judge_cases import CLASSIFICATION, tier_of
from tests.support.judge_server import ModelServer

TARGET = 0.9
POLICY = "A parcel that is late or lost is a matter of delivery, even if a refund is asked for. " * 12


def serve(pipe: Connection, latency_s: float) -> None:
    spans: list[tuple[float, float]] = []

    def answer(_body: object) -> dict[str, float]:
        start = time.perf_counter()
        time.sleep(latency_s)
        spans.append((start, time.perf_counter()))
        return {"A": 0.7, "B": 0.2, "C": 0.1}

    server = ModelServer(answer)
    pipe.send(server.url)
    while pipe.recv():
        length_s = max(end for _, end in spans) - min(start for start, _ in spans)
        pipe.send((sum(end - start for start, end in spans) / length_s, server.requests))
        spans.clear()
        server.received.clear()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--concurrency", type=int, default=16)
    parser.add_argument("--latency-s", type=float, default=0.2)
    parser.add_argument("--cases", type=int, default=800)
    options = parser.parse_args()

    pipe, far_end = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(far_end, options.latency_s), daemon=True).start()
    url = pipe.recv()
    cases = [
        replace(CLASSIFICATION, id=str(number), text=f"{number} days, and no parcel.", policy=POLICY)
        for number in range(options.cases)
    ]

    def measure(name: str, ask: Callable[[], object]) -> tuple[float, list[dict]]:
        cpu_s = time.process_time()
        ask()
        cpu_ms = 1000 * (time.process_time() - cpu_s) / options.cases
        pipe.send(True)
        in_flight, requests = pipe.recv()
        share = in_flight / options.concurrency
        print(f"{name:10} {share:.1%} of {options.concurrency} in flight, {cpu_ms:.2f} ms of CPU a request")
        return share, requests

    share, requests = measure("judge", lambda: ask_judge(url, cases, options.concurrency))
    measure("bare pool", lambda: ask_bare(url, requests, options.concurrency))
    prompts = ["".join(message["content"] for message in request["messages"]) for request in requests]
    shared = len(list(takewhile(lambda column: len(set(column)) == 1, zip(*prompts, strict=False))))
    print(f"All prompts share their first {shared} characters, of at most {max(map(len, prompts))}.")
    raise SystemExit(share < TARGET)


def ask_judge(url: str, cases: list[Case], concurrency: int) -> None:
    with tier_of(url=url, concurrency=concurrency) as judge:
        for opinion in judge.judge(cases):
            if opinion.stance != "label":
                raise SystemExit(opinion.reason)


def ask_bare(url: str, bodies: list[dict], concurrency: int) -> None:
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=concurrency)
    with (
        httpx.Client(base_url=url, limits=limits, trust_env=False) as http,
        ThreadPoolExecutor(concurrency) as pool,
    ):
        list(pool.map(lambda body: http.post("chat/completions", json=body), bodies))


if __name__ == "__main__":
    main()
