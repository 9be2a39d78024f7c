"""Every figure leads to the list behind it, and says what it leaves out."""

import re
from datetime import timedelta
from html import unescape

import pytest

from errata.server.console import figures
from tests.support.builders import NOON
from tests.support.coding import home_path, no_tls, shell, write


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr(figures, "PATIENCE_S", 60)


def test_each_figure_leads_to_as_many_actions_as_it_counts(console):
    two_paths = write('A = "/home/ana/a"\nB = "/home/bo/b"\n')
    console.add(two_paths, home_path(), home_path(), home_path(action_id="excused"), no_tls())
    console.add(
        *(shell("make", error=f"step {n}\nKeyError: 'id'") for n in range(3)), shell("ls", error="no")
    )
    console.post("/action/rate", {"rating": "wrong"}, id="excused", rule="hardcoded_path")
    for ticket, answers in (("kept", ["label"]), ("restored", ["label", "right"])):
        console.queue(ticket)
        for answer in answers:
            console.post("/review", {"answer": answer, "label": "cards"}, id=ticket)
    lifted = home_path("eve", session_id="s-2")
    for row in (home_path("max", session_id="s-3"), lifted):
        console.http.post("/v1/gate", json=row)
    console.server.events()
    console.post("/gate/allow", id=lifted["action_id"])
    assert console.http.post("/v1/gate", json=lifted).json()["allowed"]
    console.server.events()
    console.publish()

    pages = console.get("/").text + console.get("/report").text
    shapes = {
        "tile": r'<a href="(/actions\?[^"]+)"><span>[^<]+</span><b>(\d+)',
        "row": r'<a href="(/actions\?[^"]+)" data-row><span class="faint number">(\d+)×',
        "bar": r'<a href="(/actions\?rule[^"]+)"><text.*?<title>\w+: (\d+)',
        "headline or cell": r'<a href="(/actions\?[^"]+)">(\d+)</a>',
        "panel": r'<a href="(/actions\?[^"]+)">[\w ]+</a></h2>\s*<p class="faint">(\d+)',
    }
    for shape, pattern in shapes.items():
        links = set(re.findall(pattern, pages))
        assert links, shape
        for address, count in links:
            page = console.get(unescape(address)).text
            assert page.count("data-row") == int(count), address
            assert f"<b>{count} action" in page, address
    assert f'<a href="/actions?day={NOON.date()}"><rect' in pages
    assert re.search(r"13shellKeyError: 'id' 11shellno", console.text("/"))


def test_a_window_is_named_when_older_data_lies_outside_it(console):
    console.queue("old")
    console.post("/review", {"answer": "label", "label": "cards"}, id="old")
    console.add(*(shell("ls", timestamp=(NOON + timedelta(n)).isoformat()) for n in range(1, 31)))
    console.publish()
    page = console.text("/")
    assert "Corrected1" in page
    assert "Corrections None in the last 30 active days" in page
    assert "No agent has asked the gate in the last 30 active days" in page
    assert "Activity 30 actions in the last 30 active days" in page
    [address] = re.findall(r'href="([^"]+)">Activity', console.get("/").text)
    assert "30 actions in the snapshot" in console.text(address)
