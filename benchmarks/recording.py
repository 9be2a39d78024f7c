"""What does the SDK cost the agent?

    python -m benchmarks.recording

The peer is one span of the OpenTelemetry SDK with the same content, behind its batch processor. Rounds
alternate, and both queues are emptied between them. `caller` is the CPU time of the calling thread;
`process` adds the background threads, which for Errata redact, spool and append to the embedded log,
and for OpenTelemetry encode the spans and throw them away.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult

from errata import Errata

IMPORT_TARGET_MS = 150
CALLS = 500
INPUT = {"user_query": "Where is my card? " * 10, "context": ["Cards arrive within ten days. " * 20]}
OUTPUT = {"classified_intent": "card_arrival", "confidence": 0.87}


class Encoding(SpanExporter):
    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        encode_spans(spans).SerializeToString()
        return SpanExportResult.SUCCESS


def round_us(call: Callable[[], object], drain: Callable[[], object]) -> tuple[float, float]:
    thread, process = time.thread_time(), time.process_time()
    for _ in range(CALLS):
        call()
    caller = time.thread_time() - thread
    drain()
    return caller / CALLS * 1e6, (time.process_time() - process) / CALLS * 1e6


def compare(client: Errata, rounds: int) -> bool:
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(Encoding()))
    tracer = provider.get_tracer("benchmark")

    def span() -> None:
        with tracer.start_as_current_span("intent", attributes={"input.value": json.dumps(INPUT)}) as current:
            current.set_attribute("output.value", json.dumps(OUTPUT))

    def block() -> None:
        with client.action("intent", INPUT) as action:
            action.output = OUTPUT

    tracked = client.track("intent")(lambda user_query, context: OUTPUT)
    contenders = {
        "OpenTelemetry span": (span, provider.force_flush),
        "record": (lambda: client.record("intent", INPUT, OUTPUT), client.flush),
        "with action": (block, client.flush),
        "@track": (lambda: tracked(**INPUT), client.flush),
    }
    times = [{name: round_us(*calls) for name, calls in contenders.items()} for _ in range(rounds)]
    medians = {n: [statistics.median(t[n][part] for t in times) for part in (0, 1)] for n in contenders}
    peer_us = medians["OpenTelemetry span"][0]
    for name, (caller_us, process_us) in medians.items():
        print(
            f"{name:20} caller {caller_us:6.1f} µs ({caller_us / peer_us:.2f}x), process {process_us:6.1f} µs"
        )
    print(client.stats)
    return not client.stats.dropped and all(caller_us <= peer_us for caller_us, _ in medians.values())


def import_ms(statement: str, folder: str) -> float:
    code = f"import time; t = time.process_time(); {statement}; print((time.process_time() - t) * 1000)"
    runs = [float(subprocess.check_output([sys.executable, "-c", code], cwd=folder)) for _ in range(5)]
    print(f"{statement:62} {statistics.median(runs):6.1f} ms of CPU")
    return statistics.median(runs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        with Errata("benchmark", home=folder) as client:
            is_cheap = compare(client, rounds)
        imports = [
            import_ms(statement, folder) for statement in ("import errata", "from errata import Errata")
        ]
        import_ms("from errata import Errata; Errata('a', home='.')", folder)
        import_ms("from opentelemetry.sdk.trace import TracerProvider", folder)
    return 0 if is_cheap and max(imports) < IMPORT_TARGET_MS else 1


if __name__ == "__main__":
    raise SystemExit(main())
