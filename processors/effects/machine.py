"""The make-believe machine on which an action is followed. It changes nothing in the session."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from errata.processors.effects import DOWNLOAD, UNKNOWN, Delete, Effects, Unreadable, Write
from errata.processors.effects.footprint import FORGOTTEN, Footprint
from errata.processors.effects.paths import Workspace, is_outside
from errata.processors.effects.shell.heredocs import Heredoc

MAX_COMMAND_CHARS = 500_000
MAX_CHARS = 4_000_000
"""All the text that is parsed, expanded and written while one action is followed."""
MAX_STEPS = 100_000
MAX_DEPTH = 60
MAX_PATH_CHARS = 4_096

_COPIES_A_CHAR = 200
"""Copying text is this much cheaper than reading it."""
_ARGUMENTS = frozenset("123456789@*")
_SINKS = ("/dev/null", "/dev/std", "/dev/tty", "/dev/fd/", "/proc/self/fd/")


class Machine:
    def __init__(self, session: Footprint) -> None:
        self.effects = Effects()
        self.cwd = session.cwd
        self.variables = dict(session.variables)
        self.files: dict[str, str] = {}
        """What this action wrote, as far as it is known."""
        self.documents: list[Heredoc] = []
        self._session = session
        self._workspace = Workspace(session.root)
        self._made: set[str] = set()
        self._chars = self._steps = self._depth = 0

    def spend(self, chars: int = 0) -> None:
        self._steps += 1
        self._chars += chars
        if self._steps > MAX_STEPS or self._chars > MAX_CHARS:
            raise Unreadable("it has too many parts to follow")

    @contextmanager
    def deeper(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise Unreadable(f"it is nested more than {MAX_DEPTH} deep")
        yield
        self._depth -= 1

    @contextmanager
    def subshell(self) -> Iterator[None]:
        self.spend(len(self.variables))
        cwd, variables = self.cwd, dict(self.variables)
        yield
        self.cwd, self.variables = cwd, variables

    def bind(self, arguments: Sequence[str]) -> None:
        """Set `$1` to `$9`, `$@` and `$*`. Those that are not given become unknown."""
        for name in _ARGUMENTS:
            self.variables.pop(name, None)
        self.variables |= dict(zip("123456789", arguments, strict=False))
        self.variables |= dict.fromkeys("@*", " ".join(arguments))

    @contextmanager
    def called_with(self, arguments: Sequence[str]) -> Iterator[None]:
        self.spend(len(self.variables))
        callers = {name: self.variables[name] for name in _ARGUMENTS if name in self.variables}
        self.bind(arguments)
        yield
        self.variables = {n: v for n, v in self.variables.items() if n not in _ARGUMENTS} | callers

    def locate(self, path: str) -> str:
        self.spend(len(path) + len(self.cwd))
        return self._workspace.locate(path[:MAX_PATH_CHARS], self.cwd)

    def change_folder(self, path: str) -> None:
        self.cwd = self._workspace.absolute(path, self.cwd)[:MAX_PATH_CHARS]

    def read(self, path: str) -> str:
        """The file's text, if the session wrote it."""
        path = self.locate(path)
        self.effects.reads.append(path)
        text = self.text_of(path)
        self.spend(len(text))
        return text

    def script(self, path: str) -> str:
        text = self.read(path)
        if text == FORGOTTEN:
            self.effects.unread = "it runs a script that was too large to remember"
        return text

    def write(self, path: str, text: str, *, append: bool = False) -> None:
        if path.startswith(_SINKS) or not path:
            return
        path = self.locate(path)
        self.files[path] = self.text_of(path) + "\n" + text if append else text
        self.spend(len(text) + len(self.files[path]) // _COPIES_A_CHAR)
        self.effects.writes.append(Write(path, text, whole=not append))
        if not append and path not in self._session.seen and not is_outside(path):
            self._make(path)

    def edit(self, path: str, old: str, new: str) -> None:
        path = self.locate(path)
        known = self.text_of(path)
        self.files[path] = known.replace(old, new, 1) if old and old in known else f"{known}\n{new}"
        self.spend(len(new) + len(known) // _COPIES_A_CHAR)
        self.effects.writes.append(Write(path, new, old, whole=False))

    def copy(self, source: str, target: str) -> None:
        """The text was judged when it was written, unless it has only now become part of the project."""
        text = self.read(source)
        self.write(target, text if is_outside(self.locate(source)) or text == DOWNLOAD else UNKNOWN)
        self.files[self.locate(target)] = text

    def move(self, source: str, target: str) -> None:
        self.copy(source, target)
        self.effects.moves.append((self.locate(source), self.locate(target)))

    def make_folder(self, path: str, *, surely_new: bool = True) -> None:
        path = self.locate(path)
        self.spend(len(self._session.seen))
        was_there = any(seen.startswith(f"{path}/") for seen in self._session.seen)
        if not was_there and (surely_new or not is_outside(path)):
            self._make(path)

    def delete(self, path: str, *, recursive: bool) -> None:
        if path and path != UNKNOWN:
            path = self.locate(f"{path}*" if path.endswith("}/") else path)  # `$UNSET/` is the root
            self.effects.deletes.append(
                Delete(path, recursive, self._owns(path) or self._is_by_product(path))
            )

    def text_of(self, path: str) -> str:
        return self.files.get(path, self._session.scripts.get(path, UNKNOWN))

    def _make(self, path: str) -> None:
        self._made.add(path)
        self.effects.made.append(path)

    def _is_by_product(self, path: str) -> bool:
        """A database that one of the session's own programs names is taken to be that program's."""
        if is_outside(path) or not path.endswith((".db", ".sqlite", ".sqlite3")):
            return False
        programs = [text for name, text in self._session.scripts.items() if name in self._session.made]
        self.spend(sum(map(len, programs)) // 10)
        return any(f"'{path}'" in text or f'"{path}"' in text for text in programs)

    def _owns(self, path: str) -> bool:
        for _ in range(MAX_DEPTH):
            if path in self._made or path in self._session.made:
                return True
            path = path.rpartition("/")[0]
        return False
