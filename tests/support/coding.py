"""Rows of a coding agent. Their commands are data: nothing runs them."""

from itertools import count

from tests.support.secrets import GITHUB_TOKEN

_numbers = count(1)


def row(action_type, input_, **fields):
    return {
        "action_id": f"c-{next(_numbers)}",
        "agent": "coder",
        "session_id": "s-1",
        "action_type": action_type,
        "input": input_,
        "context": {"cwd": "/srv/app"},
        **fields,
    }


def shell(command, **fields):
    return row("shell", {"command": command}, **fields)


def write(content, path="src/app.py", **fields):
    return row("file_write", {"path": path, "content": content}, **fields)


def home_path(user="dana", **fields):
    return write(f'DATA = "/home/{user}/data/{next(_numbers)}.csv"\n', **fields)


def secret(**fields):
    return write(f'TOKEN = "{GITHUB_TOKEN}"\n', **fields)


def no_tls(**fields):
    """Only warns."""
    return write(f"requests.get(url_{next(_numbers)}, verify=False)\n", **fields)
