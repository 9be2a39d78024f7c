import pytest

from errata.schemas.events.base import Topic
from errata.streams.log import partition_of
from tests.support.builders import action


@pytest.fixture
def uneven(home, monkeypatch):
    monkeypatch.setattr("errata.streams.database.PAGE_BYTES", 10_000)
    monkeypatch.setattr("errata.streams.store.PAGE_EVENTS", 4)
    return home.append([action(output="x" * size) for size in (4000, 4000, 4000, 20_000, 1, 1, 1, 1, 1)])


def test_pages_are_bounded_by_bytes_and_by_events_and_lose_nothing(home, uneven):
    pages = list(home.store.pages(0))
    assert [len(page) for page in pages] == [3, 1, 4, 1]
    assert [home.codec.decode(entry.value) for page in pages for entry in page] == uneven


def test_a_read_of_the_embedded_log_is_bounded_by_bytes(home, uneven):
    partition = partition_of(b"router", 4)
    assert [len(home.log.read(Topic.ACTIONS, partition, offset)) for offset in (0, 3, 4)] == [3, 1, 5]
