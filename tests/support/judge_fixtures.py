"""Model servers for tests: a stand-in, and real vLLM."""

import os
from contextlib import closing

import pytest

from errata.auditors.llm.server import started_server
from tests.support.judge_server import ModelServer
from tests.support.vllm_cpu import SMALL_MODEL, start_settings


@pytest.fixture
def model_server():
    with closing(ModelServer()) as server:
        yield server


@pytest.fixture(scope="session")
def real_vllm():
    """The URL of real vLLM with the small model. `VLLM_URL` names one that is already running."""
    if url := os.environ.get("VLLM_URL"):
        yield url
        return
    with started_server(SMALL_MODEL, start_settings()) as url:
        yield url
