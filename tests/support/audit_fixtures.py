"""Fixtures for the night audit."""

import pytest

from errata.auditors.memory.embedder import Embedder, NoEmbedder
from errata.schemas.settings.audit import MemorySettings
from tests.support.audit_world import World


@pytest.fixture
def make_world(tmp_path):
    """Takes the settings under `audit`. Each call opens the same folder, which is also `cli`'s."""
    made = []

    def make(**settings):
        made.append(World(tmp_path / "home", **settings))
        made[-1].truth = made[0].truth
        return made[-1]

    yield make
    for each in made:
        each.home.close()


@pytest.fixture
def world(make_world):
    return make_world()


@pytest.fixture(scope="session")
def embedder():
    try:
        return Embedder(MemorySettings())
    except NoEmbedder:
        pytest.skip("The embedding model can't be downloaded.")
