"""How busy a model server is, by its own metrics."""

import httpx
from prometheus_client.parser import text_string_to_metric_families

from errata.auditors.http import UnusableProxy, http_client

TIMEOUT_S = 5.0
GAUGES = (
    "vllm:num_requests_running",
    "vllm:num_requests_waiting",
    "llamacpp:requests_processing",
    "llamacpp:requests_deferred",
)


def requests_at(api_url: str) -> float | None:
    """Requests running or waiting, or None where the server doesn't say."""
    try:
        url = api_url.rstrip("/").removesuffix("/v1") + "/metrics"
        with http_client(url, timeout=TIMEOUT_S) as http:
            response = http.get(url)
        lines = "\n".join(line for line in response.text.splitlines() if line.startswith(GAUGES))
        samples = [sample for family in text_string_to_metric_families(lines) for sample in family.samples]
    except (httpx.HTTPError, UnusableProxy, ValueError):
        return None
    counts = [sample.value for sample in samples if sample.name in GAUGES]
    return sum(counts) if counts else None
