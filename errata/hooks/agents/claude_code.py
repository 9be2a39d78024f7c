"""Claude Code. Its hooks can be HTTP requests, which spare each tool call the start of a process."""

import ipaddress
import os
import re
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from errata.hooks.agents.adapter import COMMAND_TIMEOUT_S, Adapter, Json, Wiring
from errata.hooks.answers import GATED_EVENTS

_WAKING_EVENTS = ("SessionStart", "UserPromptSubmit")
"""Rare enough to afford a command, which starts the server if need be."""
_EVENTS = (*_WAKING_EVENTS, *GATED_EVENTS, "PostToolUse", "PostToolUseFailure", "SubagentStop", "Stop")
_GATES_SKILLS_FROM = (2, 1, 332)
"""An earlier version opens a dialog about the unknown event at every start."""
_PRIVATE_NAME = re.compile(r"[^.]+|.*\.(?:internal|local|lan|corp|svc|home\.arpa)")


class ClaudeCode(Adapter):
    name = "claude-code"
    title = "Claude Code"
    settings_file = Path(".claude/settings.local.json")
    can_ask = True

    def handlers(self, wiring: Wiring) -> tuple[dict[str, Json], list[str]]:
        command: Json = {"type": "command", "command": wiring.command, "timeout": COMMAND_TIMEOUT_S}
        handlers = dict.fromkeys(_EVENTS, command)
        notes: list[str] = []
        if wiring.url:
            by_http, notes = _goes_by_http(str(urlsplit(wiring.url).hostname))
            quick = [event for event in _EVENTS if wiring.is_shared or event not in _WAKING_EVENTS]
            handlers |= dict.fromkeys(quick if by_http else (), _http(wiring))
        if wiring.fails_closed:
            handlers |= {event: handlers[event] | {"onFailure": "block"} for event in GATED_EVENTS}
        if _installed_version() < _GATES_SKILLS_FROM:
            del handlers["PreSkillShellCommand"]
            notes.append(
                "The commands inside skills are not gated: that takes `claude` 2.1.332 or later on the PATH."
                " Connect again once it is."
            )
        return handlers, notes


def _http(wiring: Wiring) -> Json:
    handler: Json = {"type": "http", "url": wiring.url, "timeout": 10}
    if wiring.with_token:
        handler |= {"headers": {"Authorization": "Bearer $ERRATA_TOKEN"}, "allowedEnvVars": ["ERRATA_TOKEN"]}
    return handler


def _goes_by_http(host: str) -> tuple[bool, list[str]]:
    """An HTTP hook that fails lets the call through, so one that can't work must be a command."""
    refusal = "Claude Code refuses HTTP hooks to a private address"
    addresses = []
    with suppress(OSError):
        addresses = [ipaddress.ip_address(found[4][0]) for found in socket.getaddrinfo(host, None)]
    if addresses and all(address.is_loopback for address in addresses):
        if variable := _proxy_for(host):
            return False, [f"Every hook is a command, since {variable} is set and NO_PROXY lacks {host}."]
    elif not all(address.is_global for address in addresses) or _PRIVATE_NAME.fullmatch(host):
        return False, [f"Every hook is a command, since {refusal} such as {host}."]
    elif not addresses:
        return True, [f"{host} can't be found from here. If it is private, add --command: {refusal}."]
    return True, []


def _proxy_for(host: str) -> str | None:
    from urllib.request import proxy_bypass

    names = (
        name for name in os.environ if name.lower() in ("http_proxy", "https_proxy") and os.environ[name]
    )
    return None if proxy_bypass(host) else next(names, None)


def _installed_version() -> tuple[int, ...]:
    import shutil

    with suppress(OSError, subprocess.TimeoutExpired):
        command = [shutil.which("claude") or "claude", "--version"]
        printed = subprocess.run(command, capture_output=True, text=True, timeout=20).stdout
        return tuple(map(int, re.findall(r"\d+", printed)[:3]))
    return ()
