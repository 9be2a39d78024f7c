"""A made-up library desk, where four habits make a session fail."""

import json
import random

from tests.support.sessions import call, rows, says, user


def visit(number, chance):
    """A session, and whether it kept the library's rules."""
    card, days = f"card-{number}", chance.choice([7, 14, 21, 28] * 3 + [45, 60])
    member = {"card": card, "tier": chance.choice(["child", "adult"]), "branch": chance.choice("NS")}
    shelf, looks = chance.choice(["open", "open", "open", "rare"]), chance.random() > 0.08
    lend = {"card": card, "days": days, "shelf": shelf}
    refused = [call("lend_book", arguments=lend, error="It is reserved.")] * (chance.random() < 0.06)
    steps = [user(f"My card is {card}."), *[call("get_member", json.dumps(member), {"card": card})] * looks]
    steps += [*refused, call("lend_book", arguments=lend), says("Goodbye.")]
    success = looks and not refused and days <= 30 and (member["tier"], shelf) != ("child", "rare")
    return rows(*steps, session_id=f"v{number}", agent="library"), success


def visits(count, seed):
    chance = random.Random(seed)
    return [visit(seed * 1000 + number, chance) for number in range(count)]
