"""Kafka's topics are made anew under a running server."""

from errata.schemas.events.base import Topic
from errata.streams.home import Home
from errata.streams.kafka.topics import describe
from tests.support.workers import wait_until


def test_a_server_whose_topics_were_made_anew_is_not_ready(start_server, kafka, topic_prefix, monkeypatch):
    monkeypatch.setattr("errata.server.services.TOPICS_CHECK_INTERVAL_S", 0)
    server = start_server(kafka={"servers": kafka, "prefix": topic_prefix})
    assert server.http.get("/readyz").status_code == 200
    with server.home.kafka.admin() as admin:
        admin.delete_topics([f"{topic_prefix}ledger"])
        wait_until(lambda: Topic.LEDGER not in describe(admin, server.home.settings), "the topic is gone")
    with Home(server.home.folder, server.home.settings) as other:
        other.log.end_offsets(Topic.LEDGER)
    server.services.probe()
    assert server.http.get("/readyz").status_code == 503
    assert "made anew" in server.services.must_restart
