import pytest

from errata.processors.verification.grounding import Support
from errata.schemas.settings import Settings
from errata.verification import Verifier

POLICY = [
    "Orders over $1,200 ship free from the Leeds warehouse. Parcels arrive within five working days.",
    "Opened software is not refundable. The sale ends on 2026-03-14.",
    "The spring range launches on 2 April 2026.",
]


def verify(text, context=POLICY, query=None, model=None):
    return Verifier(Settings(), entailment=model).verify_answer(text, context, query=query)


@pytest.mark.parametrize(
    "text",
    [
        "Orders over 1200 dollars ship free.",
        "Sure! Parcels arrive within 5 working days. Let me know if you need anything else.",
        "Sorry, opened software isn't refundable.",
        "The sale ends on March 14, 2026.",
        "1. Orders ship from Leeds.\n2. Parcels arrive within five working days.",
    ],
)
def test_an_answer_that_keeps_to_its_context_passes(text):
    assert verify(text).outcome == "passed"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Orders over $900 ship free from the Leeds warehouse.", "900"),
        ("Orders over $1,200 ship free from the York warehouse.", "York"),
        ("Orders over €1,200 ship free.", "Orders over €1,200 ship free."),
        ("The sale ends on 14 April 2026.", "14 April 2026"),
        ("Opened software is refundable.", "Opened software is refundable."),
        ("Parcels don't arrive within five working days.", "Parcels don't arrive within five working days."),
        (
            f"{POLICY[0]} Every customer also earns loyalty points towards a holiday abroad.",
            "Every customer also earns loyalty points towards a holiday abroad.",
        ),
    ],
)
def test_an_unsupported_claim_is_pointed_at(text, words):
    result = verify(text)
    found = result.findings[0]
    assert (found.rule, found.severity) == ("unsupported_claim", "high")
    assert text[found.words.start : found.words.end] == words
    assert result.hallucination_score >= 0.5


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("It is open on Mondays.", False),
        ("It is closed on Tuesdays.", False),
        ("It is in Oslo.", False),
        ("Lockers are unavailable.", False),
        ("It isn't open on Mondays.", True),
        ("It is in Bergen.", True),
    ],
)
def test_one_swapped_word_in_a_short_answer_counts(text, passes):
    assert (
        verify(text, "The museum is in Bergen. It is closed on Mondays. Lockers are available.").passed
        is passes
    )


def test_the_questions_own_names_and_numbers_may_be_repeated():
    text = "Orders over $1,200 ship free from the Leeds warehouse to Perth."
    assert not verify(text).passed
    assert verify(text, query="Is shipping to Perth free?").passed


def test_a_context_may_be_records():
    assert verify("The price is 40.", [{"price": 40, "stock": None}]).outcome == "passed"
    assert verify("The price is 45.", [{"price": 40, "stock": None}]).outcome == "failed"


@pytest.mark.parametrize(
    ("text", "context", "reason"),
    [
        ("It ships free.", None, "no input.context"),
        ("", POLICY, "no output.text"),
        ("Sorry, I don't know.", POLICY, "no claim"),
        ("It ships. " * 300, POLICY, "over 200 claims"),
        ("It ships. " * 3000, POLICY, "over 10,000 characters"),
        ("It ships.", "free " * 50_000, "over 200,000 characters"),
        ("Die Lieferung ist nicht kostenlos.", POLICY, "not English"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_judged_is_not_evaluated(text, context, reason):
    result = verify(text, context)
    assert result.outcome == "not_evaluated"
    assert reason in result.not_evaluated["unsupported_claim"]


def test_figures_are_compared_in_any_language():
    assert verify("Die Lieferung ist ab 900 Euro kostenlos und das ist gut.").outcome == "failed"


def test_a_model_is_shown_each_claims_evidence_and_can_fail_what_words_cannot():
    asked = []

    def model(evidence, claim):
        asked.append((evidence, claim))
        return Support(entailed=0.02, contradicted=0.95)

    text = "Parcels ship within five working days."
    assert verify(text).passed
    assert "is contradicted" in verify(f"Indeed! {text}", model=model).findings[0].message
    ((evidence, claim),) = asked
    assert claim == text
    assert "Parcels arrive within five working days." in evidence
    assert "software" not in evidence
