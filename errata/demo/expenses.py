"""A made-up agent that sorts spending into categories, and the right answer to each of its tasks.

The agent is scripted: usually right, and less sure of itself when it is wrong.
"""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

AGENT = "expense-sorter"
ACTIONS_A_DAY = 150
ERROR_RATE = 0.11
OPAQUE_SHARE = 0.07
OPAQUE = ("Contactless payment, terminal", "Online order", "Direct debit, reference", "Marketplace seller")
"""Descriptions from which no judge could tell the category."""

# category: (what the agent mistakes it for, things bought, places)
SPENDING = {
    "groceries": (
        "dining",
        "milk, eggs and bread|fresh vegetables|the weekly food shop|rice and pasta|fruit and yoghurt"
        "|flour and sugar|frozen peas and fish fingers",
        "Greenfield Supermarket|the corner grocer|Harvest Food Market|Pantry Superstore",
    ),
    "dining": (
        "groceries",
        "dinner for two|a team lunch|brunch and coffee|a birthday meal|pizza and drinks"
        "|the set menu and a tip|a bowl of ramen",
        "Luna Trattoria|the Copper Pot restaurant|Harbour Bistro|Saffron Cafe",
    ),
    "transport": (
        "travel",
        "a monthly bus pass|a taxi ride home|the morning commute|a tram ticket|a metro card top-up"
        "|a cab to the office|all-day parking",
        "City Transit|the metro station|Quick Cabs|the bus depot",
    ),
    "travel": (
        "transport",
        "flights to Lisbon|three hotel nights|a holiday cottage|checked baggage|a beach resort stay"
        "|a weekend city break|a cruise deposit",
        "Bluebird Airways|Seaview Hotels|Faraway Holidays|the travel agent",
    ),
    "utilities": (
        "home",
        "the electricity bill|the quarterly water bill|the gas bill|monthly broadband"
        "|the phone bill|the heating bill|a meter charge",
        "Northern Power|Clearwater Services|Metro Energy|Fibrelink Telecom",
    ),
    "home": (
        "utilities",
        "a bookshelf|paint and brushes|new curtains|a desk lamp|a kitchen table|sofa cushions"
        "|a drill and screws",
        "Oak & Pine Furniture|the hardware store|Nest Interiors|Handy DIY",
    ),
    "health": (
        "entertainment",
        "a prescription|a dental check-up|an eye test|physiotherapy|allergy tablets|a flu jab|a blood test",
        "Elm Street Pharmacy|Riverside Clinic|the health centre|Parkside Medical",
    ),
    "entertainment": (
        "dining",
        "two cinema tickets|a concert|a comedy night|a theatre matinee|a festival pass"
        "|a film premiere|front-row seats",
        "the Roxy box office|Starlight Arena|Ticket Booth|the Old Playhouse",
    ),
}
PHRASINGS = (
    "Paid {amount} for {thing} at {place}",
    "{thing} at {place}, {amount}",
    "Card payment of {amount} to {place}: {thing}",
    "{amount} on {thing} ({place})",
)


@dataclass(frozen=True)
class Expense:
    """An action of the agent, and the category that it should have given."""

    action: dict[str, Any]
    category: str
    receipt: str
    """What was really bought, which a person can look up."""
    is_opaque: bool


def expenses(midnight: datetime, rng: random.Random) -> list[Expense]:
    """One day of the agent's work."""
    return [_expense(midnight, index, rng) for index in range(ACTIONS_A_DAY)]


def _expense(midnight: datetime, index: int, rng: random.Random) -> Expense:
    category = rng.choice(sorted(SPENDING))
    confusion, things, places = SPENDING[category]
    phrasing, thing, place = map(rng.choice, (PHRASINGS, things.split("|"), places.split("|")))
    text = phrasing.format(thing=thing, place=place, amount=f"${rng.uniform(4, 180):.2f}")
    wrong = rng.random() < ERROR_RATE
    confidence = rng.triangular(0.35, 0.8, 0.55) if wrong else rng.triangular(0.62, 0.99, 0.96)
    if is_opaque := rng.random() < OPAQUE_SHARE:
        text = f"{rng.choice(OPAQUE)} {rng.randrange(1000, 9999)}"
        wrong, confidence = rng.random() < 0.5, rng.uniform(0.4, 0.7)
    action = {
        "action_id": f"expense-{midnight:%m%d}-{index:03}",
        "timestamp": (midnight + timedelta(hours=7, minutes=5 * index)).isoformat(),
        "agent": AGENT,
        "session_id": f"statement-{midnight:%m%d}-{index // 10}",
        "action_type": "categorise_expense",
        "input": {"description": text[0].upper() + text[1:]},
        "output": {"category": confusion if wrong else category, "confidence": round(confidence, 2)},
        "resource_usage": {"processing_time_ms": rng.randint(110, 150)},
        "usage": {"input_tokens": (260 if index % 2 else 180) + len(text) // 4, "output_tokens": 9},
        "version": "prompt-v2" if index % 2 else "prompt-v1",
    }
    return Expense(action, category, f"{thing} at {place}", is_opaque)
