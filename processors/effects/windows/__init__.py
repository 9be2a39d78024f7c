"""PowerShell and cmd. Their commands start the same programs, on the same machine, as a POSIX shell's."""

import re
from collections.abc import Callable
from typing import Literal

from errata.processors.effects.machine import Machine
from errata.processors.effects.source import Sieve

Dialect = Literal["posix", "powershell", "cmd"]
Launch = Callable[[list[str], str], str]
"""Starts a program with its input, and returns what it would print."""

FOLDER_VARIABLES = {
    "USERPROFILE": "~", "HOMEPATH": "~", "HOME": "~", "HOMEDRIVE": "", "TEMP": "/tmp", "TMP": "/tmp",
    "APPDATA": "~/AppData/Roaming", "LOCALAPPDATA": "~/AppData/Local", "ONEDRIVE": "~/OneDrive",
    "SYSTEMDRIVE": "C:", "SYSTEMROOT": "C:/Windows", "WINDIR": "C:/Windows", "PROGRAMDATA": "C:/ProgramData",
    "PROGRAMFILES": "C:/Program Files",
}  # fmt: skip
_VERBS = (
    "remove|get|set|add|new|copy|move|rename|invoke|format|clear|out|stop|start|test|write|push|foreach|where"
)
_CMDLET = rf"(?:{_VERBS})-[a-z]+(?:[\s;|)]|$)"
_CMD_ONLY = (
    r"(?:(?:rd|rmdir|del|erase|move|copy|dir|cd|for) +/[a-z](?:[ /]|$)|if (?:not )?exist |@echo off|for %"
    r"|set \"?\w+=|(?:rd|rmdir|del|erase) [^\n;&|]* /[sq](?: |$))"
)
# Elsewhere than on Windows, only a script's start tells: further on, such words may be quoted.
_starts_as_cmd = Sieve(
    rf"(?i)^\s*(?:(?:cd [^\n&]*&& *)?{_CMD_ONLY}|(?:cmd|rd|del|erase|robocopy|format)(?:\.exe)? )"
)
_starts_as_powershell = Sieve(
    rf"(?i)^\s*(?:\(?{_CMDLET}|(?:iwr|irm|iex|gci|ri) |\$[\w:]+ += |\$env:|@['\"]\r?\n|\[[\w.]+\]::"
    rf"|(?:foreach|if) *\((?:\$|test-path)|[^\n'\"<]*[;|] *{_CMDLET}|(?:rm|rmdir) [^\n'\"]*-recurse\b)"
)
_may_be_windows = Sieve(
    rf"(?i){_CMDLET}|^\s*[$@\[]|\b(?:cmd|rd|del|erase|robocopy|format|iwr|irm"
    r"|iex|gci|ri|exist|set|foreach)\b| /[a-z]\b|-recurse"
)
_starts_powershell = Sieve(r"(?i)^(?:'[^']*\\)?(?:powershell|pwsh)\b")
_has_cmd = Sieve(rf"(?im)(?:^|&) *{_CMD_ONLY}|%\w\w+%[\\\"]|^echo \w+=[^\s\"'>]+>")
_has_powershell = Sieve(rf"(?im)(?:^|[;|({{=]) *{_CMDLET}|\$env:")
_has_posix = Sieve(r"<<|; *(?:do|then)\b|\bexport \w+=|/dev/null|^\w+=")
_DRIVE_PATH = re.compile(r"(?<![^\s=])[A-Za-z]:\\[^\s'\"]*")


def dialect_of(script: str, tool: str = "", root: str = ".") -> Dialect:
    """By the tool's name, the workspace's spelling and the script's own words."""
    tool = tool.lower()
    # A line that starts PowerShell is most often a list of words, quoted as for a POSIX shell.
    is_windows = root[1:2] == ":" and "bash" not in tool and not _starts_powershell(script)
    if "powershell" in tool or "pwsh" in tool:
        is_cmd = (
            _has_cmd(script) and not _has_powershell(script) and not script.lstrip().startswith(("cmd", "@"))
        )
        return "cmd" if is_cmd else "powershell"
    if not is_windows and not _may_be_windows(script[:200]):
        return "posix"
    if _starts_as_powershell(script) or (is_windows and _has_powershell(script) and not _has_posix(script)):
        return "posix" if "bash" in tool and _has_posix(script) else "powershell"
    if script.startswith("cmd") and not is_windows and ("bash" in tool or "'" in script):
        return "posix"  # the shell that starts cmd reads the quotes
    if _starts_as_cmd(script) or tool == "cmd" or (is_windows and _has_cmd(script)):
        return "cmd"
    return "powershell" if is_windows and not _has_posix(script) else "posix"


def with_slashes(script: str) -> str:
    """A POSIX shell would drop the backslashes of a bare `C:\\Users`, but that is the folder meant."""
    if ":\\" in script and "\n" not in script and not {"'", '"'} & set(script):
        return _DRIVE_PATH.sub(lambda match: match[0].replace("\\", "/"), script)
    return script


def environment(machine: Machine, name: str) -> str:
    name = name.upper()
    given = FOLDER_VARIABLES.get(name, f"${{{name}}}")
    return machine.cwd if name == "CD" else machine.variables.get(name, given)
