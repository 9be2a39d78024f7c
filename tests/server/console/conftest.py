import re
from html import unescape

import pytest

from errata.analytics.snapshot import publish
from errata.ingest.appending import ingest_rows
from errata.operations.pipeline import work
from errata.schemas.events.audit import Review, Verdict
from tests.support.browser import chromium
from tests.support.builders import NOON

TOKENS = {"ada": ["read", "review"], "bo": ["read", "review"], "guest": ["read"], "agent": ["produce"]}


class Console:
    """A server, seen as a browser without scripts sees it."""

    def __init__(self, server):
        self.server, self.home, self.http, self.url = server, server.home, server.http, server.url

    @staticmethod
    def token(name):
        return f"{name}-" * 12

    def sign_in(self, name):
        return self.http.post("/sign-in", data={"token": self.token(name)})

    def get(self, path, **query):
        response = self.http.get(path, params=query or None, follow_redirects=True)
        assert response.status_code == 200, response.text
        return self.get(path, **query) if "Working out the figures" in response.text else response

    def text(self, path, **query):
        return self.words(self.get(path, **query))

    def post(self, path, data=None, **query):
        return self.http.post(path, params=query, data=data, follow_redirects=True)

    @staticmethod
    def words(response):
        return " ".join(unescape(re.sub("<[^>]*>", "", response.text)).split())

    def add(self, *rows):
        ingest_rows(self.home, [{"timestamp": NOON.isoformat()} | row for row in rows])
        work(self.home)

    def publish(self):
        publish(self.home)

    def queue(self, action_id, text="My card is gone", *, evidence=(), **fields):
        """A ticket that the agent sent to billing, a judge's word for `cards`, and a review."""
        given = {"input": {"text": text}, "output": {"queue": "billing", "confidence": 0.4}}
        about = {"action_id": action_id, "agent": "desk"}
        self.add(about | given | {"action_type": "route"})
        verdict = {"judge": "memory", "tier": 0, "outcome": "disagree", "label": "cards"}
        review = {
            "action_type": "route",
            "day": NOON.date(),
            "reason": "conflict",
            "priority": "normal",
            "value": 0.5,
            "label_field": "queue",
            "choices": ["billing", "cards", "loans"],
            "proposed": {"queue": "cards"},
        }
        self.home.append(
            [
                Verdict(id=f"verdict-{action_id}", time=NOON, evidence=list(evidence), **about, **verdict),
                Review(id=f"review-{action_id}", time=NOON, **about, **given, **review | fields),
            ]
        )


@pytest.fixture(scope="session")
def browser():
    with chromium() as driver:
        yield driver


@pytest.fixture
def console(server):
    return Console(server)


@pytest.fixture
def tokens(monkeypatch):
    for name in TOKENS:
        monkeypatch.setenv(f"TOKEN_{name}", Console.token(name))
    return {name: {"rights": rights, "env": f"TOKEN_{name}"} for name, rights in TOKENS.items()}


@pytest.fixture
def guarded(start_server, tokens):
    """A console that asks for one of `TOKENS`."""
    return Console(start_server(server={"tokens": tokens}))
