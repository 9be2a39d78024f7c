"""What results showed of the disk: which paths are there, and what the files that were read hold."""

import re
from collections.abc import Iterator
from zlib import crc32

from errata.processors.effects import UNKNOWN, Command, Effects
from errata.processors.effects.footprint import Presence
from errata.processors.effects.paths import Workspace, is_local_settings, words
from errata.processors.recent import remember
from errata.processors.sessions.results import MISSING, only_read, said_missing
from errata.processors.sessions.state import MAX_OUTLINES, MAX_PATH_CHARS, MAX_PATHS, Outline, Session

MAX_ENTRIES = 60
MAX_MARKS = 24
MIN_OUTLINE_LINES = 10

_LISTERS = words("ls dir get-childitem")
_SHOWERS = words("cat type get-content head tail nl sed bat less more")
_FINDERS = ("find", "fd", "tree", "tool", "")
"""With the tools for searching, which start no program."""
_GIT_LISTS = (("status",), ("check-ignore",), ("ls-files",))
_MAKERS = words("mkdir md new-item git")
_LONG = re.compile(
    r"([-dl])[-rwxsStT]{9}\S* +\d+ .*? "
    r"(?:\d\d:\d\d|(?:[A-Za-z]{3} +\d\d?|\d [A-Za-z]{3}) +\d{4}) (.+?)(?: -> .*)?"
)
_WINDOWS_ROW = re.compile(
    r"(?:([-d])[-arhsl]{4,5} +)?[\d/.-]{8,10} +[\d:]+(?: [AP]M)? +(<DIR> +|[\d,]+ )?(.+)"
)
_SETTINGS_LINE = re.compile(r"(?m)^(?:[!?]{2})?[\s│├└─-]*((?:\S*/)?\.env[\w.]*)\s*$")
_NOT_MADE = re.compile(r"(?i)^(?:mkdir|new-item|md) ?:|destination path .* already exists", re.MULTILINE)
_NUMBER = re.compile(r"\s*\d+(?:→|\t| \| ?|: )")
_SETTING = re.compile(r"""(?m)^(?:\s*\d+(?:→|\t| \| ))?[ \t]*+(?:export )?["']?([\w./:@-]+?)["']? *[=:]""")


def note_result(session: Session, effects: Effects, text: str, *, failed: bool) -> None:
    commands = [command for command in effects.commands if command.program not in ("cd", "set-location")]
    workspace = Workspace(session.root)
    for name in said_missing(text)[:MAX_ENTRIES]:
        session.seen.pop(workspace.locate(name, effects.cwd), None)
    if effects.made:
        _take_back(session, effects, commands, text, failed=failed)
    for name, presence in _shown(commands, text, failed=failed) if commands or not effects.reads else ():
        path = workspace.locate(name[:MAX_PATH_CHARS], commands[0].folder if commands else session.cwd)
        if presence != "there" or session.found.get(path) in (None, "missing"):
            remember(session.found, path, presence, MAX_PATHS)
    shown = only_read(effects)
    if not shown or failed or effects.writes:
        return
    if all(command.program.lower() in _SHOWERS for command in commands):
        _outline(session, shown[:MAX_PATH_CHARS], text)
    elif commands[0].program == "wc" and commands[0].has("-l"):
        _note_length(session, shown[:MAX_PATH_CHARS], text)


def marks_of(path: str, text: str) -> set[int]:
    """What an outline's marks are looked up in."""
    parts = _SETTING.findall(text) if is_local_settings(path) else text.split("\n")
    return {_mark(part) for part in parts}


def forget_outlines(session: Session, effects: Effects) -> None:
    """Those of files that are replaced or cut down, or whose text now stands elsewhere too."""
    outlines = session.outlines
    for path in (*effects.found, *effects.copied):
        if path in outlines and (effects.found.get(path) == "missing" or path in effects.copied):
            del outlines[path]
    for write in effects.writes[:MAX_OUTLINES]:
        if write.whole or write.old.count("\n") > write.text.count("\n") + MIN_OUTLINE_LINES // 2:
            outlines.pop(write.path, None)
        if outlines and write.text != UNKNOWN and write.text.count("\n") >= MIN_OUTLINE_LINES // 2:
            marks = marks_of(write.path, write.text)
            for path in [
                path for path in outlines if path != write.path and holds_much(marks, outlines[path])
            ]:
                del outlines[path]


def holds_much(marks: set[int], outline: Outline) -> bool:
    return 3 * len(marks.intersection(outline.marks)) >= max(len(outline.marks), 1)


def _outline(session: Session, path: str, text: str) -> None:
    if is_local_settings(path):
        outline = Outline(text.count("\n") + 1, sorted(marks_of(path, text))[:MAX_MARKS])
    else:
        lines = text.split("\n")
        if len(lines) < MIN_OUTLINE_LINES:
            return
        sample = lines[:: len(lines) // MAX_MARKS + 1]
        if all(map(_NUMBER.match, sample[:3])):
            sample = [line[number.end() :] for line in sample if (number := _NUMBER.match(line))]
        outline = Outline(len(lines), [_mark(line) for line in sample if len(line.strip()) > 3])
    if path not in session.outlines or session.outlines[path].lines <= outline.lines:
        remember(session.outlines, path, outline, MAX_OUTLINES)


def _note_length(session: Session, path: str, text: str) -> None:
    count = re.match(r"\s*(\d{1,9}) ", text)
    if count and path not in session.outlines and not is_local_settings(path):
        remember(session.outlines, path, Outline(int(count[1]), []), MAX_OUTLINES)


def _mark(line: str) -> int:
    return crc32(line.strip().encode(errors="replace"))


def _take_back(
    session: Session, effects: Effects, commands: list[Command], text: str, *, failed: bool
) -> None:
    """A folder that could not be made is not the session's."""
    is_alone = failed and len(commands) == 1 and commands[0].program.lower() in _MAKERS
    if is_alone or _NOT_MADE.search(text):
        folders = [path for path in effects.made[:MAX_PATHS] if effects.found.get(path) == "folder"]
        named = [path for path in folders if path.rpartition("/")[2] in text]
        for path in named or folders[:1]:
            session.made.pop(path, None)
            session.made.pop(f"{path}/.git".removeprefix("./"), None)
            is_there = "exists" in text and "not exist" not in text
            remember(session.found, path[:MAX_PATH_CHARS], "there" if is_there else "missing", MAX_PATHS)


def _shown(commands: list[Command], text: str, *, failed: bool) -> Iterator[tuple[str, Presence]]:
    yield from ((name, "missing") for name in said_missing(text)[:MAX_ENTRIES])
    first = commands[0] if commands else Command("", ())
    program, is_alone = first.program.lower(), len(commands) == 1
    if program in _LISTERS and failed and is_alone and len(first.operands) == 1 and MISSING.search(text):
        yield first.operands[0], "missing"
    elif failed:
        return
    elif program in _LISTERS and all(command.stdin for command in commands[1:]):
        yield from _listing(first, text, is_whole=is_alone)
    elif program == "file" and is_alone:
        for name, _, kind in (line.partition(": ") for line in text.split("\n")[:MAX_ENTRIES]):
            if kind and "link" not in kind:
                yield name, "missing" if "cannot" in kind else "folder" if "directory" in kind else "file"
    elif program == "test-path" and is_alone and first.operands and text.strip() in ("True", "False"):
        yield first.operands[0], "there" if text.strip() == "True" else "missing"
    elif program in ("test", "[") and text.strip().lower().endswith(("exists", "found", "present", "yes")):
        is_denied = re.search(r"(?i)\bno\b|not\b|n't", text) or "!" in first.args
        yield from ((name, "missing" if is_denied else "there") for name in first.values("-e", "-f", "-s"))
    elif ".env" in text and (program in _FINDERS or first.operands[:1] in _GIT_LISTS):
        yield from ((name, "file") for name in _SETTINGS_LINE.findall(text)[:MAX_ENTRIES])


def _listing(command: Command, text: str, *, is_whole: bool) -> Iterator[tuple[str, Presence]]:
    operands = [operand for operand in command.operands if not re.fullmatch(r"/[a-zA-Z]", operand)]
    lines = text.strip().split("\n", MAX_ENTRIES)
    if command.has("-R") or "/s" in command.args or any(line.endswith(":") for line in lines):
        return
    entries = [entry for line in lines[:MAX_ENTRIES] for entry in _entries(line.strip())]
    names_paths = len(operands) > 1 or "*" in "".join(operands) or [name for name, _ in entries] == operands
    if operands and (names_paths or command.has("-d")):
        yield from entries
        return
    folder = operands[0] if operands else "."
    is_unfiltered = command.program == "ls" or {*map(str.lower, command.args)} <= {*operands, "/b", "-name"}
    if is_whole and len(lines) <= MAX_ENTRIES and is_unfiltered and "truncated" not in text:
        yield folder, "listed_all" if command.has("-a", "-A") else "listed"  # first, so it is forgotten first
    yield from ((f"{folder}/{name}", kind) for name, kind in entries if name not in (".", ".."))


def _entries(line: str) -> list[tuple[str, Presence]]:
    if " " not in line:
        return [(line.rstrip("/*@"), "folder" if line.endswith("/") else "there")] if line else []
    if long := _LONG.fullmatch(line[:MAX_PATH_CHARS]):
        return [(long[2].rstrip("/*"), "folder" if long[1] == "d" else "file" if long[1] == "-" else "there")]
    if row := _WINDOWS_ROW.fullmatch(line[:MAX_PATH_CHARS]):
        return [(row[3], "folder" if row[1] == "d" or "<" in (row[2] or "") else "file")]
    names = [] if line.startswith("total ") else re.split(r"\s\s+|\t", line)[:MAX_ENTRIES]
    return [(name.strip("'").rstrip("/"), "there") for name in names]
