import re
from datetime import timedelta
from threading import Event

import pytest

from errata.schemas.errors import ErrataError
from errata.server.console import figures
from tests.support.builders import NOON
from tests.support.coding import home_path, shell

EMPTY_STATES = {
    "/": "errata connect claude-code",
    "/review": "The queue is clear",
    "/actions": "No actions yet",
    "/sessions": "No sessions",
    "/gate": "Nothing has been blocked",
    "/lessons": "No lessons here",
    "/dead-letters": "Nothing waits here",
    "/report": "No actions yet",
}


def listed(console, **query):
    return re.findall(r'href="/action\?id=([^"]+)" data-row', console.get("/actions", **query).text)


def test_an_empty_console_says_what_to_do(console):
    for path, advice in EMPTY_STATES.items():
        assert advice in console.text(path), path
        assert "default-src 'none'" in console.get(path).headers["content-security-policy"], path


def test_what_is_missing_gets_a_page_that_says_so(console):
    for path in ("/action", "/review", "/session", "/lesson", "/dead-letter", "/static/other.css"):
        response = console.http.get(path, params={"id": "nothing"})
        assert response.status_code == 404, path
        assert "There is no such" in response.text, path
    for query in ({"page": "0"}, {"day": "soon"}):
        assert console.http.get("/actions", params=query).status_code == 422


def test_the_overview_plots_each_new_snapshot(console, monkeypatch):
    monkeypatch.setattr(figures, "PATIENCE_S", 60)
    console.add(home_path(), shell("ls", timestamp="2026-01-06T12:00:00Z"))
    console.publish()
    assert "Actions2 With a mistake1" in console.text("/")
    console.queue("t-1")
    console.post("/review", {"answer": "label", "label": "cards"}, id="t-1")
    console.http.post("/v1/gate", json=home_path())
    console.server.events()
    console.publish()
    page = console.text("/")
    for said in ("hardcoded_path", "1 by a reviewer", "1 at the gate: 1 blocked", "per 1,000 actions"):
        assert said in page


def test_the_report_has_its_time_and_a_way_back(console):
    console.add(home_path())
    console.publish()
    page = console.get("/report").text
    assert re.search(r'<a href="/">.*As of <time>\d{4}-\d\d-\d\d \d\d:\d\d UTC', page, re.DOTALL)
    assert "`" not in page


def test_slow_figures_keep_no_page_waiting_and_a_failure_is_told(console, monkeypatch):
    go_on = Event()

    def failing(_):
        go_on.wait(60)
        raise ErrataError("The query needs more memory.")

    with monkeypatch.context() as patch:
        patch.setattr(figures, "build_report", failing)
        assert "Working out the figures" in console.http.get("/").text
        go_on.set()
        while (response := console.http.get("/")).status_code == 200:
            pass
    assert "needs more memory" in response.text
    assert "No actions yet" in console.text("/")


def test_the_figures_of_a_large_snapshot_are_ready_before_anybody_looks(console, monkeypatch):
    console.add(shell("ls"))
    console.publish()
    monkeypatch.setattr(figures, "LARGE_SNAPSHOT_BYTES", 0)
    monkeypatch.setattr(figures, "PATIENCE_S", 60)
    (stopped := Event()).set()
    console.server.app.state.figures.keep_warm(stopped)
    monkeypatch.setattr(figures, "PATIENCE_S", 0)
    assert "Working out the figures" not in console.http.get("/").text


def test_search(console):
    console.add(
        shell('grep "Größe" C:\\data', action_id="grep"),
        shell("make test", action_id="make", error="No rule 100%", timestamp="2026-01-07T08:00:00Z"),
        home_path(action_id="path", agent="other"),
    )
    console.publish()
    for query, found in (
        ({"q": '"GRÖßE" c:\\data'}, ["grep"]),
        ({"q": "make rule"}, ["make"]),
        ({"q": "%"}, ["make"]),
        ({"q": "m.ke ( \0"}, []),
        ({"q": "m.ke"}, []),
        ({"q": "make grep ';--"}, []),
        ({"agent": "other"}, ["path"]),
        ({"rule": "hardcoded_path", "show": "mistakes"}, ["path"]),
        ({"show": "failed", "day": "2026-01-07"}, ["make"]),
        ({"show": "corrected"}, []),
    ):
        assert listed(console, **query) == found, query
    assert console.get("/actions", q="grep").url.path == "/action"
    assert console.get("/actions", q="s-1").url.path == "/session"
    assert re.search("1 mistake · 1 action .* 1 failed · 2 actions", console.text("/sessions"))


def test_the_list_is_ahead_of_the_snapshot_and_pages_show_each_action_once(console):
    console.publish()
    rows = [shell(f"echo {number}", action_id=f"n-{number}") for number in range(60)]
    console.add(*(row | {"phase": "proposed"} for row in rows), *rows)
    assert listed(console) + listed(console, page=2) == [row["action_id"] for row in reversed(rows)]


def test_a_long_timeline_opens_at_the_action_asked_for(console):
    console.add(*(shell(f"echo {number}") for number in range(200)), home_path(action_id="late"))
    assert "hardcoded_path" not in console.text("/session", id="s-1")
    assert "hardcoded_path" in console.text("/session", id="s-1", at="late")


@pytest.mark.parametrize("value", ["<i>\x1b[2J\u202e", {"<i>": ["\x1b[2J\u202e"], "command": "<i>" * 9000}])
def test_agent_text_stays_text(console, value):
    odd = '"><i>\x1b[2J\u202e'
    names = dict.fromkeys(("action_id", "agent", "action_type", "session_id", "error"), odd)
    console.add(names | {"input": value, "output": value, "context": {"task": odd}}, {"agent": odd})
    console.publish()
    for path in ("/", "/actions", "/action", "/review", "/sessions", "/session", "/gate"):
        page = console.get(path, id=odd).text
        assert "&lt;i&gt;" in page, path
        assert not re.search("<i>|\x1b|\u202e", page), path


def test_a_list_shows_a_tools_arguments_and_quoted_code_is_escaped(console):
    call = {"tool": "Glob", "arguments": {"pattern": "*.py"}}
    console.add({"agent": "coder", "action_type": "tool_call", "input": call, "output": "=" * 70 + " done"})
    assert "Glob *.py → === done" in console.text("/actions")
    page = console.post("/lessons", {"text": "Write `<b>` and <i> ` less."}).text
    assert "Write <code>&lt;b&gt;</code> and &lt;i&gt; ` less." in page


def test_search_reads_values_tasks_and_corrections_and_counts_what_it_finds(console, monkeypatch):
    monkeypatch.setattr("errata.analytics.words.STRETCH_ACTIONS", 1)
    routed = {"agent": "desk", "action_type": "route", "output": {"team": "billing", "rank": 41}}
    console.add(
        routed | {"action_id": "a1", "input": {"text": "My parcel\nlate again"}},
        routed | {"action_id": "a2", "input": {"text": 'late parcel, says the "team": sorry'}},
        shell("ls", action_id="a3", context={"task": "Migrate the ledger", "cwd": "/srv/attic"}),
    )
    console.post("/review", {"patch": '{"team": "shipping"}'}, id="a1")
    console.publish()
    for words, found in {
        "team": ["a2"],
        "rank": [],
        "41": ["a1", "a2"],
        "ledger": ["a3"],
        "attic": [],
        "shipping": ["a1"],
        "parcel late": ["a1", "a2"],
        '"parcel late"': ["a1"],
        "“LATE parcel” billing": ["a2"],
    }.items():
        assert listed(console, q=words) == found, words
    assert "2 actions in the snapshot" in console.text("/actions", q="parcel")
    assert "Not searched for: nine" in console.text("/actions", q="e " * 8 + "nine")
    assert console.http.get("/actions", params={"show": "best"}).status_code == 422


def test_a_browser_at_an_unknown_address_gets_a_page_and_a_program_gets_json(console):
    for path, status in (("/nope", 404), ("/action/undo", 405)):
        page = console.http.get(path, headers={"Accept": "text/html"})
        assert (page.status_code, "Go to the overview" in page.text) == (status, True)
    assert console.http.get("/nope").json() == {"detail": "Not Found"}
    assert console.http.get("/v1/nope", headers={"Accept": "text/html"}).json() == {"detail": "Not Found"}


def test_a_long_session_keeps_its_heading_and_can_be_searched(console):
    rows = [
        shell(f"echo {n}", timestamp=(NOON + timedelta(minutes=5 * n)).isoformat(), action_id=f"n-{n}")
        for n in range(230)
    ]
    rows[200:] = [row | {"agent": "helper"} for row in rows[200:]]
    rows[210]["error"] = rows[220]["error"] = (
        "Traceback (most recent call last):\n" + "  x\n" * 99 + "KeyError: 7"
    )
    rows[205] |= {"action_type": "file_write", "input": home_path()["input"]}
    console.add(*rows)
    console.publish()
    assert "230 actions by coder, helper, from 2026-01-05 12:00" in console.text("/session", id="s-1", page=2)
    first_page = console.get("/session", id="s-1")
    assert re.findall(r'at=([^&]+)&amp;id=s-1#here"><kbd>.</kbd> First', first_page.text) == [
        "n-210",
        "n-205",
    ]
    assert re.search("23:55:00 .* Tuesday 2026-01-06 145 00:00:00", console.words(first_page))
    failed = console.get("/session", id="s-1", show="failed", q='"echo 21"')
    assert failed.text.count("data-row") == 1
    assert "1 of 230 actions" in failed.text
    assert '<p class="aside cut">KeyError: 7' in failed.text
    assert "echo 220 → KeyError: 7" in console.text("/actions")
    console.add(shell("echo late"))
    assert "miss the 1 action since the snapshot" in console.text("/session", id="s-1")
