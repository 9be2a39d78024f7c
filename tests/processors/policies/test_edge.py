"""On Kafka, only the home has a store from which to rebuild a session."""

from errata.ingest.reception import Reception
from errata.schemas.settings import load_settings
from errata.streams.home import Home
from tests.support.policies import configure, look_up, policy, refund


def test_after_a_restart_on_kafka_the_home_recalls_and_an_edge_admits_it_cannot(kafka_home, tmp_path):
    settings = load_settings(tmp_path / configure(policy()))
    with Home(tmp_path / "edge", settings) as edge, Home(tmp_path / "main", settings) as main:
        before = Reception(edge, edge.log.append)
        before.store(before.read([look_up()], "test")[0])
        assert before.check(refund()).decision == "allow"

        main.sync()
        restarted, home = Reception(edge, edge.log.append), Reception(main, main.log.append)
        assert "has not seen the session from its beginning" in restarted.check(refund()).guidance
        assert restarted.check(refund(session_id="new")).decision == "block"
        assert [home.check(refund(order)).decision for order in ("A1", "B2")] == ["allow", "block"]
        for reception in (before, restarted, home):
            reception.close()
