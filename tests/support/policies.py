"""A shop's support agent, and policies for it."""

import json
from pathlib import Path

READ_FIRST = 'calls.exists(c, c.tool == "get_order" && c.args.order_id == args.order_id && !c.failed)'
IN_SESSION = {"agent": "desk", "session_id": "s-1"}


def policy(require=READ_FIRST, **fields):
    named = {"name": "read_first", "message": "Look the order up first."}
    return named | {"tools": ["refund"], "require": require, "decision": "block"} | fields


def configure(*policies, path="errata.yml", **sections):
    Path(path).write_text(json.dumps({"policies": policies, **sections}))
    return path


def call(tool, arguments=None, result=None, **fields):
    output = {} if result is None else {"output": {"text": json.dumps(result)}}
    given = {"tool": tool, "arguments": arguments or {}}
    return IN_SESSION | {"action_type": "tool_call", "input": given} | output | fields


def says(text, **fields):
    return IN_SESSION | {"action_type": "user_message", "input": {"text": text}} | fields


def look_up(order_id="A1", total=40, **fields):
    return call("get_order", {"order_id": order_id}, {"order_id": order_id, "total": total}, **fields)


def refund(order_id="A1", amount=20, **fields):
    return call("refund", {"order_id": order_id, "amount": amount}, **fields)
