"""No request that the OpenAPI description suggests, valid or not, ends in a server error."""

import os

import schemathesis
from hypothesis import given, settings, strategies
from schemathesis import GenerationMode

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "8"))


def test_no_server_error(server):
    schema = schemathesis.openapi.from_dict(server.http.get("/openapi.json").json())
    statuses = set()
    for found in schema.get_all_operations():
        operation = found.ok()
        modes = GenerationMode if operation.body or operation.query else [GenerationMode.POSITIVE]

        @settings(max_examples=EXAMPLES)
        @given(strategies.one_of(operation.as_strategy(generation_mode=mode) for mode in modes))
        def send(case):
            statuses.add(status := case.call(base_url=server.url).status_code)
            assert status < 500

        send()
    assert {200, 422} <= statuses
