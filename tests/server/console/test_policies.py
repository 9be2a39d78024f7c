from tests.server.console.conftest import Console
from tests.support.policies import look_up, policy, refund


def test_each_policy_is_listed_with_its_record_and_counted_in_the_metrics(start_server):
    unsure, quiet = (
        policy("args.total < 5", name="unsure"),
        policy("true", name="quiet", message="<b>Fine</b>"),
    )
    console = Console(start_server(policies=[policy(), unsure, quiet]))
    outcome = {"outcome_of": "s-1", "agent": "desk", "success": False}
    console.add(refund(), refund("B2"), look_up(session_id="s-2"), refund(session_id="s-2"), outcome)
    console.publish()
    first, second, third = console.text("/policies").split("Applies to")[1:]
    assert "2 times" in first
    assert "1 that failed, 0 that passed" in first
    assert "Not evaluated3 times" in second
    assert "Never" in third
    assert "<b>Fine" not in console.get("/policies").text
    assert console.http.post("/v1/gate", json=refund("C3")).json()["decision"] == "block"
    console.server.events()
    metrics = console.http.get("/metrics").text
    assert 'errata_false_positive_ratio{rule="read_first"} 0' in metrics


def test_with_no_policy_the_page_says_what_one_is(console):
    assert "No policies yet" in console.text("/policies")
