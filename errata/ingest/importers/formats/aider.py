"""Aider's `.aider.chat.history.md`. It has no tools: an edit block counts as `edit`, a command as `shell`."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from errata.ingest.importers.calls import COMMAND_FAILED, Call, failure
from errata.ingest.importers.transcript import HELD_ACTIONS, Transcript
from errata.schemas.events.sessions import BY_USER_TAG
from errata.schemas.jsons import digest
from errata.schemas.loose_json import Record, number, string
from errata.schemas.usage import usage

OPENING = "# aider chat started at "
LINE = "aider_line"
"""The file is no JSON, so each line comes as an object with this one field."""

_SEARCH, _REPLACE = re.compile(r"<{5,9} SEARCH>?\s*"), re.compile(r">{5,9} REPLACE\s*")
_BLOCK = re.compile(
    r"(?:^([^`<\s][^\n]*)\n+)?(?:^```.*\n)?(?:^([^`<\s][^\n]*)\n)?"
    r"^<{5,9} SEARCH>?[ \t]*\n(?>((?s:.*?))^={5,9}[ \t]*\n)((?s:.*?))^>{5,9} REPLACE[ \t]*(?:\n```$)?",
    re.MULTILINE,
)
_FAILED = re.compile(r"# ([0-9]{1,4}) SEARCH/REPLACE blocks? failed to match")
_REPORT = ("## SearchReplaceNoExactMatch", "# The other ")
_REPORT_END = "The SEARCH section must exactly match"
_COMMAND = re.compile(r"/(?:test|run) +|! *")
_ADDED_OUTPUT = re.compile(r"Added [0-9]+ lines? of output")
_TOKENS = re.compile(r"([0-9.]+)([kM]?) (sent|cache hit|received)")
_COST = re.compile(r"Cost: \$([0-9.]+) (?:message|request)")
_MODEL = re.compile(r"(?:Main model|Model): (\S+) with")
_SCALES = {"": 1, "k": 1_000, "M": 1_000_000}


def recognises(item: Record) -> bool:
    return LINE in item


def read(items: Iterable[Record]) -> Iterator[Record]:
    chat = None
    for speaker, group in groupby(_spoken(string(item.get(LINE)) for item in items), lambda said: said[0]):
        lines = [line for _, line in group]
        if speaker == "start":
            yield from chat.log.rows() if chat else ()
            chat = _Chat(lines[-1].strip())
        elif chat and speaker != "gap":
            {"user": chat.read_prompt, "model": chat.read_reply, "aider": chat.read_notes}[speaker](lines)
            yield from chat.log.rows(keep=HELD_ACTIONS)
    yield from chat.log.rows() if chat else ()


def _spoken(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each line with its speaker.

    Aider ends its own lines and the user's with two spaces, which tells them from the model's Markdown,
    unless an editor trimmed them. A note of several lines is marked on its first only.
    """
    speaker, in_block, in_report, is_trimmed = "aider", False, False, True
    for line in lines:
        is_trimmed &= not line.endswith("  ")
        is_marked = not in_block and (
            line.endswith("  ") or is_trimmed or (speaker != "model" and line[:1] == ">")
        )
        if line.startswith(OPENING):
            speaker, line, in_block, in_report = "start", line.removeprefix(OPENING), False, False
        elif in_report or (speaker == "aider" and _SEARCH.fullmatch(line)):  # it quotes the failed blocks
            in_report = not line.startswith(_REPORT_END)
        elif speaker != "model" and line.startswith(_REPORT):
            speaker = "aider"
        elif is_marked and (line.startswith("> ") or line.rstrip() == ">"):
            speaker, line = "aider", line[2:].removesuffix("  ")
        elif is_marked and (line.startswith("#### ") or line.rstrip() == "####"):
            speaker, line = "user", line[5:].rstrip()
        elif speaker != "model" and not line.strip():
            parts_prompts, speaker = speaker == "user", "gap"
            if not parts_prompts:  # a report's paragraphs stay together
                continue
        elif speaker != "aider":
            speaker = "model"
            in_block = bool(_SEARCH.fullmatch(line)) or (in_block and not _REPLACE.fullmatch(line))
        yield speaker, line


def _by_user(command: Call) -> Call:
    """The model only suggests a command, and the history keeps no output."""
    command.fields["tags"] = [BY_USER_TAG]
    command.finish(None)
    return command


class _Chat:
    """Only its start has a time."""

    def __init__(self, started: str) -> None:
        self.log = Transcript("aider")
        self.log.time = started
        self._edits: list[Call] = []
        """Those of the latest reply that Aider hasn't yet said anything of."""
        self._has_blocks = False
        self._tests: Call | None = None
        """A `/test`, whose output Aider adds to the chat only if it failed."""

    def read_prompt(self, lines: list[str]) -> None:
        text, self._tests = "\n".join(lines), None
        self.log.session_id = self.log.session_id or digest([self.log.time, text], size_bytes=12)
        if typed := _COMMAND.match(text):
            command = _by_user(self.log.acted([("shell", {"command": text[typed.end() :]})]))
            self._tests = command if text.startswith("/test") else None
        elif not text.startswith(("/", "<blank>")):  # the words of `/ask` and its kin come again alone
            self.log.told(text)

    def read_reply(self, lines: list[str]) -> None:
        text, path, self._edits, self._tests = "\n".join(lines), "", [], None
        for above, inside, old, new in _BLOCK.findall(text):
            named = (inside or above).strip("`*#: ")
            path = named if named and (" " not in named or not path) else path
            arguments = {"path": path, "old": old.removesuffix("\n"), "new": new.removesuffix("\n")}
            self._edits.append(self.log.called("", "edit", arguments))
        self._has_blocks = bool(self._edits)
        self.log.said(_BLOCK.sub("", text).strip())  # its edits are applied once it has all been said

    def read_notes(self, lines: list[str]) -> None:
        if failed := _FAILED.search(notes := "\n".join(lines)):
            self._fail(int(failed[1]), notes[failed.start() :])
        for line in lines:
            if line.startswith(("Tokens: ", "Cost: ")):
                self._charge(line)
            elif line.startswith("Applied edit to "):
                self._apply(line.removeprefix("Applied edit to ").strip())
            elif line.startswith("Running "):
                _by_user(self.log.called("", "shell", {"command": line.removeprefix("Running ")}))
            elif self._tests and _ADDED_OUTPUT.match(line):
                self._tests.finish(None, error=COMMAND_FAILED)
            elif line.startswith("^C"):
                self.log.heard("", interrupted=True)
            elif line.startswith("Aider v"):
                self.log.version = line.removeprefix("Aider v").strip()
            elif model := _MODEL.match(line):
                self.log.model = model[1]

    def _fail(self, count: int, report: str) -> None:
        """The report quotes the blocks that failed. The others were applied."""

        def is_quoted(edit: Call) -> bool:
            return f"SEARCH\n{edit.effects[0][1].get('old')}\n=====" in report

        for place, edit in enumerate(sorted(self._edits, key=is_quoted, reverse=True)):
            edit.finish(
                None, error=failure(report.partition("\n")[0].lstrip("# ")) if place < count else None
            )
        self._edits = []

    def _apply(self, path: str) -> None:
        for edit in self._edits:
            if path.endswith(named := string(edit.effects[0][1].get("path"))) or named.endswith(path):
                edit.finish(None)
        if not self._has_blocks:  # a whole file or a unified diff, which stays in the reply
            self.log.acted([("file_edit", {"path": path})]).finish(None)

    def _charge(self, line: str) -> None:
        """From a thousand up, Aider rounds its counts."""
        counts = {name: round((number(n) or 0) * _SCALES[scale]) for n, scale, name in _TOKENS.findall(line)}
        cost = _COST.search(line)
        sent, cached, received = map(counts.get, ("sent", "cache hit", "received"))
        self.log.spent(usage(sent, cached, received, cost and cost[1]))
