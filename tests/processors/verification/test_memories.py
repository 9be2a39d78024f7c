from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from errata.schemas.errors import BadMessage
from errata.schemas.jsons import merge_patch
from errata.schemas.settings import Settings
from errata.verification import Verifier
from tests.support.memories import entity, memory_row


def verify(text, settings=None, **fields):
    return Verifier(Settings(verification=settings or {})).verify(memory_row(text, **fields))


def rules(text, **fields):
    return sorted({finding.rule for finding in verify(text, **fields).findings})


def things(*values):
    return [entity(value, kind="object") for value in values]


@pytest.mark.parametrize(
    "fields",
    [
        *({"content": ""}, {"summary": None}, {"entities": "I"}, {"entities": None}, {"entities": ["tea"]}),
        *({"entities": [{"type": "object"}]}, {"entities": [{"value": "tea"}]}, {"quality_score": 0}),
        *({"quality_score": True}, {"quality_score": "4"}, {"confidence": 1.2}, {"verified": "yes"}),
        *({"resolved_date": "2026-02-30"}, {"resolved_date": "yesterday"}, {"persona": ["personal"]}),
        {"entities": [{"type": "object", "value": "tea", "confidence": -1}]},
    ],
)
def test_an_ill_formed_field_fails_the_schema(fields):
    assert rules("I bought tea", **fields) == ["invalid_schema"]


def test_personas_are_a_setting():
    assert "invalid_schema" in rules("I bought tea", persona="work")
    assert rules("I bought tea", persona="work", settings={"personas": ["work"]}) == ["context_mixing"]


@pytest.mark.parametrize(
    ("text", "day", "rule"),
    [
        ("I recently sold my canoe", "2026-02-20", "date_fabrication"),
        ("I will call her in a few days", "2026-03-01", "date_fabrication"),
        ("I start sometime next month", "2026-03-26", "date_fabrication"),
        ("I play the oboe", "2026-02-26", "date_fabrication"),
        ("I just sold my canoe", "2026-02-26", None),
        ("I just love my canoe", "2026-02-26", "date_fabrication"),
        ("I signed up for a race on 12 April", "2026-04-12", None),
        ("I ordered a sofa that arrives on 9 March", "2026-03-09", None),
        ("I swam last night", "2026-02-26", "inconsistent_date"),
        ("I swam last Monday", "2026-02-24", "inconsistent_date"),
        ("I swam last Monday", "2026-02-23T19:00:00+01:00", None),
        ("I graduated in 2019", "2019", None),
        ("I graduated in 2019", "2020-06", "inconsistent_date"),
        ("I sold it last year", "2025-08-14", None),
        ("I sold it last year", "2024-08-14", "inconsistent_date"),
        ("I swam on Monday", "2026-03-02", "inconsistent_date"),
        ("I visited Turin on 3 May 2027", "2027-05-03", "inconsistent_date"),
        ("I will swim on Monday", "2026-02-23", "inconsistent_date"),
        ("I booked a table for Monday", "2026-03-02", None),
        ("I got tickets to the show on 4 April", "2026-04-04", None),
        ("I moved house on 4 April", "2026-04-04", "inconsistent_date"),
        ("I swam two\u00a0days\u202fago", "2026-02-24", None),
        ("My permit expires on 3 May 2027", "2027-05-03", None),
        ("We meet next Friday", "2026-02-27", None),
        ("We meet next Friday", "2026-03-06", None),
        ("Yesterday I booked a flight for 4 April", "2026-04-04", None),
    ],
)
def test_the_resolved_date_is_what_was_said(text, day, rule):
    assert rules(text, resolved_date=day) == ([rule] if rule else [])


def test_dates_in_entities_and_content_count_too():
    dated = [entity("a while ago", "2026-02-01", "date")]
    assert rules("I swam a while ago", entities=dated) == ["date_fabrication"]
    assert rules("I swam a while ago", content="Ines swam on 1 February 2026") == ["date_fabrication"]
    assert rules("I swam yesterday", content="Ines swam on 25 February 2026") == []
    swapped = [entity("3 February", "2026-02-13", "date")]
    assert rules("I swam on 3 February and on 13 February", entities=swapped) == ["inconsistent_date"]
    week = [entity("last week", "2026-02-17", "date")]
    assert rules("I swam last week", entities=week, resolved_date="2026-02-19") == ["inconsistent_date"]
    assert rules("I swam last week", entities=week, resolved_date="2026-02-17") == []
    assert rules("I am away next week", content="Ines is away from 2 March 2026 until 8 March 2026") == []


def test_yesterday_counts_from_the_actions_own_time_zone():
    late = "2026-02-26T23:30:00-08:00"
    assert rules("I swam yesterday", time=late, resolved_date="2026-02-25") == []
    assert rules("I swam yesterday", time=late, resolved_date="2026-02-26") == ["inconsistent_date"]
    early = datetime(2026, 2, 26, 0, 30, tzinfo=ZoneInfo("Asia/Tokyo"))
    result = Verifier(Settings()).verify_memory("I swam today", {}, user="ines", time=early)
    assert result.dates == ({"text": "today", "value": "2026-02-26"},)


@pytest.mark.parametrize(
    ("text", "value", "invented"),
    [
        ("I filed the annual report", "Ann", True),
        ("I met Anna", "Anna Keller", True),
        ("I live on Alder Road", "14 Alder Road", True),
        ("I flew to Austria", "Australia", True),
        ("I met Marta", "Maria", True),
        ("I met Patel", "Dr. Patel", False),
        ("I fixed Ravi’s bikes", "bike", False),
        ("I fixed Ravi’s bikes", "Ravi", False),
        ("I flew to SÃO PAULO", "Sao Paulo", False),
        ("I flew to NYC", "New York City", False),
        ("I joined the World Health Organization", "WHO", False),
        ("I paid $1,200", "1200", False),
        ("I bought three lamps", "3 lamps", False),
        ("I reset the wi-fi", "WiFi", False),
        ("I reset the wifi", "Wi-Fi", False),
        ("I ate at a resturant", "restaurant", False),
        ("Bought stamps", "Ines", False),
        ("I had two meetings", "meeting", False),
        ("I rang mum", "mother", False),
        ("I rang mum", "father", True),
        ("I live on Alder Rd.", "Alder Road", False),
        ("I fed the children", "child", False),
        ("I paid $20", "20 USD", False),
        ("I paid two hundred and fifty euros", "250 euros", False),
        ("I paid a thousand pounds", "£1000", False),
        ("I owe two hundred thousand", "200,000", False),
        ("I owe one million two hundred and fifty thousand", "1,250,000", False),
        ("It is between two hundred and three hundred", "300", False),
        ("I got a 20% raise", "20 percent", False),
        ("I flew to the U.S.", "United States", False),
        ("I went for a walk", "Will", True),
        ("I met Will", "Will", False),
        ("昨日東京で田中さんに会った", "東京", False),
        ("昨日東京で田中さんに会った", "大阪", True),
    ],
)
def test_an_entity_must_be_mentioned(text, value, invented):
    assert rules(text, entities=things(value)) == ["entity_invention"] * invented


@pytest.mark.parametrize(
    ("text", "value", "kind", "invented"),
    [
        ("I met Daniel", "Daniela", "person", True),
        ("I saw the dentist yesterday", "3pm", "time", True),
        ("We meet at 3pm", "15:00", "time", False),
        ("We meet at 15:30", "3:30 PM", "time", False),
        ("We meet at noon", "12:00", "time", False),
    ],
)
def test_a_person_and_a_time_of_day_must_be_the_ones_said(text, value, kind, invented):
    assert rules(text, entities=[entity(value, kind=kind)]) == ["entity_invention"] * invented


@pytest.mark.parametrize(
    ("text", "content", "rule"),
    [
        ("I had lunch with a friend", "Ines had lunch with Bruno", "entity_invention"),
        ("I bought a lamp", "Ines bought a lamp for 40 euros", "entity_invention"),
        ("I don't like olives", "Ines likes olives", "unsupported_claim"),
        ("I sold my bike", "Ines did not sell her bike", "unsupported_claim"),
        ("I got a new phone", "Ines got a new iPhone", "entity_invention"),
        ("I graduated years ago", "Ines graduated in 2015", "date_fabrication"),
        ("I fly in April", "Ines flies in June", "inconsistent_date"),
        ("I saw the vet on Monday", "Ines saw the vet on Tuesday", "inconsistent_date"),
        ("I have worked here for three years", "Ines has worked here for 3 years, since 2023", None),
        ("I like spring walks", "Ines likes to walk in the spring", None),
        ("I like hiking", "As of 2026-02-26, Ines likes hiking", None),
        ("I quit smoking", "Ines does not smoke", None),
        ("I had soup with my aunt", "The staging cluster needs more replicas", "context_mixing"),
        ("I bought two lamps", "The user purchased 2 lamps. They are new.", None),
        ("I can't stand olives", "Ines dislikes olives", None),
        ("I saw the dentist", "Dentist Visit", None),
    ],
)
def test_the_content_keeps_to_the_input(text, content, rule):
    assert rules(text, content=content) == ([rule] if rule else [])


@pytest.mark.parametrize(
    ("text", "entities", "fails"),
    [
        ("I ran", [entity("I")], True),
        ("I ran", [entity("I", "I")], True),
        ("I ran", [entity("I", "bruno")], True),
        ("I ran", [entity("I", "Ines's sister")], True),
        ("Call me", [entity("me", "inessa")], True),
        ("My keys are lost", [entity("My", "Ines Duarte")], False),
        ("We ran", [entity("We", "bruno and lea")], True),
        ("We ran", [entity("We", "Bruno and Ines")], False),
        ("We ran", [entity("We")], True),
        ("We ran", [entity("We", "ines")], True),
        ("We ran", [entity("We", ["ines", "bruno"])], False),
        ("We ran", [entity("we", "Ines's team")], False),
        ("I flew to the US", [entity("US", kind="location")], False),
        ('Bruno said "I quit"', [entity("I", "Bruno")], False),
        ("Sam rang", [entity("Sam", "Sam Ito"), entity("sam", "Sam Roy")], True),
        ("Sam rang Sam", [entity("Sam", "Sam Ito"), entity("Sam", "sam ito")], False),
    ],
)
def test_pronouns_resolve_to_the_user_and_an_entity_to_one_value(text, entities, fails):
    assert rules(text, entities=entities) == ["unresolved_entity"] * fails


HEDGED = [
    *("Maybe I left it there", "I might sell it", "I think it was blue", "It could be the pump"),
    *("I may move", "The lease may end", "I’m not sure it works", "I guess so", "She probably knows"),
    *("I believe he left", "It seems broken", "If I remember right, it is blue", "I'm thinking of moving"),
    *("I don't think he came", "I'm pretty sure it was blue", "I suspect the pump", "The shop may close"),
    *("I feel like it was blue", "To my knowledge it is paid", "May go out", "I heard the shop is closing"),
    *("I wasn't sure of it", "I haven't decided yet", "I have a feeling it leaks", "I'd say it was noon"),
]
FIRM = [
    *("A mighty wind blew", "I moved in May", "I met May at work", "We wed in may last year"),
    *("I couldn't sleep", "I could not sleep", "I work at a think tank", "I believe in fairness"),
    *(
        "I can't believe we won",
        "I pushed with all my might",
        "The mayor is a thinker",
        "It was unbelievable",
    ),
    *("I could hear the sea", "I heard the bell", "I feel like pizza", "It is not possible"),
    *("On 3 may we left", "Could you note that I swim"),
    *("I read Think Again", "I could swim when I was five", "I think the world of her"),
]


@pytest.mark.parametrize("text", HEDGED + FIRM)
def test_hedged_words_cap_the_confidence(text):
    assert rules(text, confidence=0.71) == ["confidence_inflation"] * (text in HEDGED)
    assert rules(text, confidence=0.7) == []


CONFIRMED = [
    *("The bank confirmed the transfer", "I double-checked the address", "Yes, that's right, I swim"),
    *("The receipt shows I paid", "I thought not, but the vet confirmed it", "I verified the backup"),
    *("I called to ask and they confirmed it", "I got the confirmation email"),
    *("I can confirm it is paid", "The test came back positive", "According to my passport I am Dutch"),
]
UNCONFIRMED = [
    *("The rent is due", "The booking is unconfirmed", "They haven't confirmed it", "I need to verify it"),
    *("Is it confirmed?", "I checked into the hotel", "I think it was confirmed", "It is not yet verified"),
    *("I am waiting for confirmation", "It will be confirmed", "Confirmation is still pending"),
    *("I forgot to confirm it", "Can you confirm it", "The confirmation hasn't arrived", "I met an official"),
]


@pytest.mark.parametrize("text", CONFIRMED + UNCONFIRMED)
def test_verified_needs_a_confirmation(text):
    assert rules(text, verified=True) == ["false_verification"] * (text in UNCONFIRMED)


def test_a_finding_points_at_its_words():
    text = "Well, perhaps I swam yesterday"
    found = verify(text, resolved_date="2026-02-20", confidence=0.9).findings
    assert [(f.rule, f.severity, text[f.words.start : f.words.end]) for f in found] == [
        ("inconsistent_date", "medium", "yesterday"),
        ("confidence_inflation", "medium", "perhaps"),
    ]


def test_what_is_certain_is_corrected_and_then_passes():
    entities = [entity("I"), entity("yesterday", "2026-02-26", "date")]
    row = memory_row("I swam yesterday", resolved_date="2026-02-26", entities=entities)
    correction = Verifier(Settings()).verify(row).correction
    assert correction == {
        "resolved_date": "2026-02-25",
        "entities": [entity("I", "ines"), entity("yesterday", "2026-02-25", "date")],
    }
    assert Verifier(Settings()).verify(row | {"output": merge_patch(row["output"], correction)}).passed


def test_a_correction_leaves_alone_what_its_phrase_does_not_settle():
    entities = [entity("yesterday", "2026-02-26", "date"), entity("my birthday", "2026-06-01", "date")]
    said = "Yesterday I planned my birthday"
    assert verify(said, resolved_date="2026-02-25T19:00:00Z", entities=entities).correction == {
        "entities": [entity("yesterday", "2026-02-25", "date"), entities[1]]
    }


@pytest.mark.parametrize(
    "text", ["We meet next Friday", "I swam last week", "I swam today and ran yesterday", "I swam recently"]
)
def test_what_is_open_to_doubt_is_not_corrected(text):
    result = verify(text, resolved_date="2026-01-01")
    assert (result.passed, result.correction) == (False, None)


@pytest.mark.parametrize(
    "text",
    ["Ich war gestern beim Arzt", "Fui al dentista ayer", "Je suis allé à Lyon hier", "Вчера я плавал"],
)
def test_another_language_is_not_evaluated_by_the_rules_that_need_english(text):
    result = verify(text, resolved_date="2026-02-25", verified=True, entities=things("Zanzibar"))
    assert [finding.rule for finding in result.findings] == ["entity_invention"]
    assert {"date_fabrication", "false_verification"} <= result.not_evaluated.keys()


@pytest.mark.parametrize(
    "text",
    ["I flew to Rio de Janeiro", "Lunch at La Scala", "My son met Zoë", "Tea", "Al is ill", "LA was hot"],
)
def test_english_with_foreign_names_is_evaluated(text):
    assert verify(text).not_evaluated == {}


@pytest.mark.parametrize("text", ["", "tea " * 3000])
def test_missing_or_endless_text_is_not_evaluated(text):
    assert verify(text, content="Tea", summary="Tea").outcome == "not_evaluated"


def test_quality_is_the_weighted_mean_of_five_scores():
    full = verify("I met Lea", entities=[entity("I", "ines"), entity("Lea", "Lea")])
    assert (full.quality_score, full.quality) == (pytest.approx(1), 5)
    poor = verify("Maybe some thing", entities=[], category=None)
    assert poor.quality_score == pytest.approx(0.15 * 0.4 + 0.2 * 0.5 + 0.25 + 0 + 0.2 * 0.6)
    assert poor.quality == 3
    torn = verify("I like tea. I don't like tea.")
    assert torn.quality_score == pytest.approx(0.15 + 0.2 + 0.25 * 0.75 + 0.2 * 0.5 + 0.2)


def test_a_rule_can_be_switched_off():
    assert verify("I might", confidence=1, settings={"disabled": ["confidence_inflation"]}).passed


def test_a_verifier_takes_a_settings_file(tmp_path):
    (path := tmp_path / "mine.yml").write_text("verification: {hedged_confidence: 0.4}")
    assert not Verifier(config=str(path)).verify(memory_row("I might", confidence=0.5)).passed


def test_feedback_cannot_be_verified():
    with pytest.raises(BadMessage, match="feedback"):
        Verifier(Settings()).verify({"feedback_on": "a", "agent": "notes"})


KEYS = "text user content summary entities type value resolved_value resolved_date persona confidence context"
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-9, 10**6)
    | st.text()
    | st.sampled_from(["I", "date", "0001-01"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
    max_leaves=12,
)


@given(st.sampled_from(["memory_write", "answer"]), JSON, JSON)
def test_any_json_gets_a_verdict(kind, given, output):
    result = Verifier(Settings()).verify(
        {"agent": "a", "action_type": kind, "input": given, "output": output}
    )
    assert 0 <= result.hallucination_score <= 1
    assert 1 <= result.quality <= 5
