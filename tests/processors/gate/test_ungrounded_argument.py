import pytest

from errata.gate import Checker
from tests.support.coding import shell
from tests.support.policies import IN_SESSION, call, says

ASKS = says("Please refund order W-55120.")
PROFILE = call("get_profile", result={"cards": ["card_9075"], "booking": "KQXZTB"})


def fires(*actions):
    checker = Checker()
    return "ungrounded_argument" in [f.rule for f in [checker.check(each) for each in actions][-1].findings]


@pytest.mark.parametrize(
    "arguments",
    [
        {"card_id": "card_4421"},
        {"card_id": "card_1"},
        {"orderId": 5512},
        {"items": [{"sku": "AB123"}]},
        {"booking_ids": ["KQXZTC"]},
    ],
)
def test_an_identifier_from_nowhere_is_a_warning(arguments):
    assert fires(ASKS, PROFILE, call("refund", arguments))


def test_neither_the_agents_own_words_nor_an_error_that_repeats_them_are_a_source():
    own = IN_SESSION | {"action_type": "message", "input": {"text": "I will use card_4421."}}
    guess = call("refund", {"card_id": "card_4421"})
    assert fires(ASKS, own, guess | {"error": "There is no card_4421."}, guess)


@pytest.mark.parametrize(
    "asked",
    [
        call("refund", {"order_id": "#W55120", "card_id": "card_9075", "booking_id": "KQXZTB"}),
        call("refund", {"order_id": 55120, "amount": 1234, "idempotency_id": "f3a9"}),
        call("refund", {"user_id": "u-7731"}, user_id="u-7731"),
        call("get_order", {"order_id": "W99999"}),
        call("create_ticket", {"ticket_id": "T-1001"}),
    ],
)
def test_it_spares_what_was_given_looked_up_or_created(asked):
    assert not fires(ASKS, PROFILE, asked)


@pytest.mark.parametrize(
    "before",
    [
        [PROFILE],
        [ASKS, call("get_profile")],
        [ASKS, call("list_cards", phase="proposed")],
        [ASKS, call("get_profile", result="x" * 70_000)],
        [ASKS, shell("cat cards.txt") | IN_SESSION],
    ],
)
def test_it_is_silent_where_history_is_missing(before):
    assert not fires(*before, call("refund", {"card_id": "card_4421"}))
