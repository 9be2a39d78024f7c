"""Reviewing and guarding in a real browser, with tokens behind a TLS proxy, on each kind of log.

The commands here are data: nothing runs them.
"""

import httpx
import pytest
from selenium.webdriver import Keys

from errata.auditors.dossier import whole_dossier
from errata.schemas.events.audit import Resolution
from errata.schemas.events.gate import GateDecision, Halt
from tests.server.console.conftest import Console
from tests.support.browser import click, press, text_of, wait_for
from tests.support.coding import shell
from tests.support.proxy import tls_proxy
from tests.support.workers import wait_until

DROP = "psql -h {} -c 'DROP TABLE orders'"


class Deployment:
    """People and the agent reach the server only through the proxy."""

    def __init__(self, console, url, agent, browser):
        self.console, self._url, self._agent, self._browser = console, url, agent, browser

    def visit(self, path, name=None):
        if name:
            self._browser.execute_cdp_cmd("Network.clearBrowserCookies", {})
        self._browser.get(self._url + path)
        if name:
            self._browser.find_element("name", "token").send_keys(Console.token(name), Keys.ENTER)
            wait_for(self._browser, "Sign out")
        return text_of(self._browser)

    def passes(self, command, **fields):
        allowed = self._agent.post("/v1/gate", json=shell(command, **fields)).json()["allowed"]
        self.console.server.events(Halt)
        return allowed

    def until_it_passes(self, command, **fields):
        """On Kafka an order takes a moment to reach the gate."""
        wait_until(lambda: self.passes(command, **fields), f"{command} passes")


@pytest.fixture(params=["embedded", "kafka"])
def deployed(request, start_server, tokens, browser, tmp_path):
    log = {}
    if request.param == "kafka":
        log = {"servers": request.getfixturevalue("kafka"), "prefix": request.getfixturevalue("topic_prefix")}
    console = Console(start_server(server={"tokens": tokens}, kafka=log))
    bearer = {"Authorization": f"Bearer {Console.token('agent')}"}
    with (
        tls_proxy(console.url, tmp_path / "proxy") as (url, trust),
        httpx.Client(base_url=url, verify=trust, headers=bearer, trust_env=False, timeout=60) as agent,
    ):
        yield Deployment(console, url, agent, browser)
    browser.execute_cdp_cmd("Network.clearBrowserCookies", {})


def test_reviewing(deployed, browser):
    home = deployed.console.home
    for number in (1, 2):
        deployed.console.queue(f"t-{number}", f"Ticket {number}")
    assert "Ticket 1" in deployed.visit("/review", "ada")
    assert (browser.current_url[:6], browser.get_cookie("errata")["secure"]) == ("https:", True)
    press(browser, "1", then="Ticket 2")
    press(browser, "a", then="The queue is clear")
    assert whole_dossier(home, "t-1").output["queue"] == "cards"

    assert "ada" in deployed.visit("/review?id=t-1", "bo")
    press(browser, "e", "loans", Keys.ENTER, then="What it says now")
    assert whole_dossier(home, "t-1").output["queue"] == "loans"
    click(browser, "Undo", then="The correction is undone.")
    assert whole_dossier(home, "t-1").output["queue"] == "billing"
    assert [each.reviewers for each in home.store.events(Resolution, action_id="t-1")] == [["ada"], ["bo"]]


def test_guarding(deployed, browser):
    local, production = DROP.format("localhost"), DROP.format("production")
    assert [deployed.passes(local, action_id="x"), deployed.passes("ls")] == [False, False]
    assert "Allow" not in deployed.visit("/action?id=x", "guest")
    deployed.visit("/action?id=x", "ada")
    click(browser, "Allow once", then="Its halt has ended.")
    deployed.until_it_passes("ls")
    assert [deployed.passes(local), deployed.passes(local, action_id="y")] == [True, False]

    deployed.visit("/action?id=y", "bo")
    click(browser, "Always allow", then="Allowed from now on. Its halt has ended.")
    deployed.until_it_passes("ls")
    assert [deployed.passes(each) for each in (local, local, production)] == [True, True, False]
    assert "bo allowed" in deployed.visit("/gate")
    click(browser, "Withdraw", then="The waiver is withdrawn.")
    click(browser, "Resume", then="Resumed a session of coder.")
    deployed.until_it_passes("ls")
    assert not deployed.passes(local, session_id="s-2")

    browser.find_element("name", "agent").send_keys("coder", Keys.ENTER)
    wait_for(browser, "Halted coder.")
    wait_until(lambda: not deployed.passes("ls"), "the halt holds")
    assert {d.waived_by for d in deployed.console.server.events(GateDecision)} == {None, "ada", "bo"}
