"""Made-up sessions for the worker to judge, eight at a time, and five policies on the support desk's."""

import json
import random
from datetime import timedelta
from itertools import chain, count, islice

from tests.support.builders import NOON
from tests.support.sessions import FAILS, PASSES, call, edit, events, ran, rows, says, user

AGENT = "router"
AT_A_TIME = 8

_OF_THE_ORDER = 'c.tool == "get_order" && c.args.order_id == args.order_id'
POLICIES = [
    {"name": name, "message": "No.", **fields}
    for name, fields in {
        "read_first": {"tools": ["refund"], "require": f"calls.exists(c, {_OF_THE_ORDER} && !c.failed)"},
        "at_most_paid": {
            "tools": ["refund"],
            "require": f"calls.all(c, !({_OF_THE_ORDER}) || args.amount <= c.result.total)",
        },
        "agreed": {"tools": ["refund"], "require": 'said.exists(s, s.matches("(?i)yes"))'},
        "own_domain": {"tools": ["send_mail"], "require": 'args.to.endsWith("@example.com")'},
        "confirmed": {"at": "end", "tools": ["refund"], "require": 'calls.exists(c, c.tool == "send_mail")'},
    }.items()
]


def support(n, dice):
    order, mail = f"W{100_000 + n}", f"user{n}@example.com"
    items = [
        {"sku": f"K{dice.randrange(9999):04}", "name": "A thing in a box", "price": 4.5} for _ in range(12)
    ]
    refund = call("refund", '{"status": "ok"}', {"order_id": order, "amount": dice.randrange(10, 60)})
    return [
        user(f"The lamp of order {order} came with a cracked shade. My address is {mail}."),
        call("find_user", json.dumps({"id": n, "orders": [order]}), {"email": mail}),
        call("get_order", json.dumps({"id": order, "total": 54, "items": items}), {"order_id": order}),
        says(f"I am sorry about the lamp. I can refund it to the card that paid for {order}. Shall I?"),
        user("Yes, please."),
        refund | {"error": "declined" if dice.random() < 0.1 else None},
        call("send_mail", '{"status": "sent"}', {"to": mail, "subject": "Your refund"}),
        says("Your refund has been issued, and I have sent you a confirmation by mail."),
    ]


def coding(n, dice):
    path = f"shop/module_{n}.py"
    text = "".join(f"def total_{k}(items):\n    return int(sum(items)) + {n}\n\n" for k in range(20))
    return [
        user(f"Fix the rounding of totals in {path}."),
        ran(f"grep -rn total_{n} shop | head -20", f"{path}:1:def total_{n}(items):\n" * 10),
        {"action_type": "file_read", "input": {"path": path}, "output": {"text": text}},
        ran(f"python -m pytest tests/test_{n}.py -q 2>&1 | tail -20", FAILS),
        edit(path, f"int(sum(items)) + {n}", f"round(sum(items), 2) + {n}"),
        ran(f"python -m pytest tests/test_{n}.py -q", FAILS if dice.random() < 0.1 else PASSES),
        ran("git status --short", f" M {path}\n"),
        says("Totals now round to cents, and all tests pass."),
    ]


def actions_of(script, most):
    dice = random.Random(1)

    def together(first):
        start = NOON + timedelta(seconds=first)
        numbers = range(first, first + AT_A_TIME)
        sessions = [rows(*script(n, dice), session_id=f"s-{n}", agent=AGENT, start=start) for n in numbers]
        return chain.from_iterable(zip(*sessions, strict=True))

    return events(islice(chain.from_iterable(map(together, count(0, AT_A_TIME))), most))
