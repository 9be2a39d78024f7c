"""What the calls of a short program in Python, JavaScript, Ruby or the like would do."""

import re
import shlex
from collections.abc import Callable

from errata.processors.effects import UNKNOWN
from errata.processors.effects.expressions import NEARBY_CHARS, Expressions
from errata.processors.effects.machine import Machine
from errata.processors.effects.shell.words import alternatives
from errata.processors.effects.source import Sieve, Source

_CALLS = {
    "delete_tree": r"rmtree|remove_tree|rm_rf!?|rm_r|remove_dir|remove_entry|rimraf(?:\.sync)?"
    r"|RemoveAll|removeSync|emptyDir(?:Sync)?",
    "delete": r"os\.remove|unlink(?:Sync)?|File\.delete|rm(?:dir)?Sync|rm"
    r"|Deno\.remove",
    "shell": r"system|[pP]open|subprocess\.(?:run|call)|check_(?:call|output)|execSync|shell_exec|exec",
    "start": r"spawn(?:Sync)?|execFile(?:Sync)?",
    "move": r"os\.(?:rename|replace)|shutil\.move|renameSync",
    "copy": r"shutil\.copy(?:file|2)?|copyFileSync",
    "change_folder": r"chdir",
    "query": r"execute(?:script|many)?|query",
    "write": r"writeFile(?:Sync)?|appendFile(?:Sync)?|File\.write|file_put_contents",
    "write_to": r"write_text",
    "open": r"open",
}
may_act = Sieve(
    rf"\b(?:{'|'.join(_CALLS.values())})[ (]"
    r"|\.(?:drop|flush[ad])|\.(?:delete|destroy_all)|::truncate|errata|/v1/"
)
_EVENT = re.compile(
    r"(?<![\w.$])(?P<name>\$?\w++) *=(?![=>~]) *"
    r"|\bfor \(?(?:const |let )?(?P<each>\w++)(?:, *\w+, *\w+(?= in os\.walk))? (?:in|of) +"
    r"|\b(?:def|function) (?P<function>\w++)\((?P<parameter>\w++)|\b(?:"
    + "|".join(f"(?P<{kind}>{names})" for kind, names in _CALLS.items())
    + r")(?: *\(| +(?=['\"]))"
)
_RENAMED = re.compile(r"\b(rmtree|unlink|system|Popen|check_call) as (\w+)")
_RECEIVER = re.compile(r"(?:Path\([^()\n]*\)|\w+)\.$")
_WRITTEN = re.compile(r"\.write(?:lines)?\(")
_NAME_ALONE = re.compile(r"\w++(?=\))")
MAX_RENAMED = 5


def run_program(machine: Machine, name: str, text: str, run_script: Callable[[str], str]) -> None:
    if may_act(text):
        machine.spend(4 * len(text))
        machine.effects.programs.append(text)
        for function, alias in _RENAMED.findall(text)[:MAX_RENAMED]:
            text = re.sub(rf"(?<![\w.]){alias}\(", f"{function}(", text)
        with machine.subshell():
            _Program(machine, Source(name, text), run_script).run()


class _Program:
    def __init__(self, machine: Machine, source: Source, run_script: Callable[[str], str]) -> None:
        self._machine, self._source, self._run_script = machine, source, run_script
        self._values = Expressions(machine, source)

    def run(self) -> None:
        for event in _EVENT.finditer(self._source.bare):
            self._values.position = event.start()
            if name := event["name"] or event["each"]:
                self._values.assign(name, event.end(), loops=bool(event["each"]))
            elif event["function"]:
                self._pass_argument(event)
            else:
                self._call(event)

    def _pass_argument(self, definition: re.Match[str]) -> None:
        """A function's first parameter is taken to be what its first call gives."""
        bare = self._source.bare
        self._machine.spend(len(bare) // 100)
        call = bare.find(f"{definition['function']}(", definition.end())
        is_called = call > 0 and not re.match(r"[\w.]", bare[call - 1])
        self._values.assign(definition["parameter"], bare.index("(", call) + 1 if is_called else len(bare))

    def _call(self, call: re.Match[str]) -> None:
        machine, bare = self._machine, self._source.bare
        first, second, *_ = [*self._values.arguments(call.end()), UNKNOWN]
        match call.lastgroup:
            case "delete_tree" | "delete":
                nearby = bare[call.end() : call.end() + NEARBY_CHARS]
                is_tree = call.lastgroup == "delete_tree" or "recursive" in nearby
                is_method = call[0].startswith("unlink") and first in ("", UNKNOWN)
                for path in alternatives(machine, self._receiver(call) if is_method else first):
                    machine.delete(path, recursive=is_tree)
            case "shell" if first and (self._source.language, call[0]) != ("python", "exec("):
                self._shell(first)
            case "start" if UNKNOWN not in first:
                self._shell(f"{first} {second}")
            case "move" | "copy" if first and second and not {"$", "{"} & {*first, *second}:
                with machine.repeating():
                    self._shell(shlex.join(["mv" if call["move"] else "cp", first, second]))
            case "change_folder":
                machine.change_folder(first or UNKNOWN)
            case "query" if ":memory:" not in self._source.text:
                machine.effects.queries.append(first)
            case "write" if UNKNOWN not in first:
                self._put(first, second, append="append" in call[0])
            case "write_to" if UNKNOWN not in (path := self._receiver(call)):
                self._put(path, first)
            case "open" if second[:1] in ("w", "a") and UNKNOWN not in first:
                written = _WRITTEN.search(bare, call.end(), call.end() + NEARBY_CHARS)
                text = self._text_at(written.end()) if written else UNKNOWN
                self._put(first, text, append=second[0] == "a")

    def _text_at(self, start: int) -> str:
        """Of a variable that is built up piece by piece, only the first value could be followed."""
        bare = self._source.bare
        name = _NAME_ALONE.match(bare, start)
        self._machine.spend(len(bare) // 100)
        is_built = name and any(
            name[0] + step in bare for step in (" +=", ".append(", ".extend(", ".insert(")
        )
        return UNKNOWN if is_built else self._values.arguments(start)[0]

    def _shell(self, script: str) -> None:
        unread = self._machine.effects.unread  # a string that isn't shell says nothing of the action
        with self._machine.subshell():
            self._run_script(script)
        self._machine.effects.unread = unread

    def _put(self, path: str, text: str, *, append: bool = False) -> None:
        for each in alternatives(self._machine, path):
            if UNKNOWN in text:  # most often the file's own text, read and changed
                self._machine.edit(each, "", self._replacements())
            else:
                self._machine.write(each, text, append=append)

    def _replacements(self) -> str:
        """What `text.replace(old, new)` puts in, less the lines that were there."""
        self._machine.spend(len(self._source.bare))
        pairs = [
            self._values.arguments(call.end()) for call in re.finditer(r"\.replace\(", self._source.bare)
        ]
        kept = {line for pair in pairs for line in pair[0].split("\n")}
        return "\n".join(
            line for pair in pairs for new in pair[1:2] for line in new.split("\n") if line not in kept
        )

    def _receiver(self, call: re.Match[str]) -> str:
        found = _RECEIVER.search(self._source.bare, max(0, call.start() - NEARBY_CHARS), call.start())
        return self._values.arguments(found.start(), end=found.end() - 1)[0] if found else UNKNOWN
