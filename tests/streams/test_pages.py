from errata.streams import pages
from tests.support.builders import action


def test_pages_are_bounded_by_bytes_and_by_events_and_lose_nothing(home, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_BYTES", 10_000)
    monkeypatch.setattr(pages, "PAGE_EVENTS", 4)
    home.append([action(output="x" * size) for size in (4000, 4000, 4000, 20_000, 1, 1, 1, 1, 1)])
    found = list(pages.pages(home.store, 0))
    assert [len(page) for page in found] == [2, 1, 1, 4, 1]
    assert [entry for page in found for entry in page] == home.store.entries(0, 100)
