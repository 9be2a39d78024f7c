"""The make-believe machine on which an action is followed. It changes nothing in the session."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import cached_property

from errata.processors.effects import DOWNLOAD, SOME, UNKNOWN, Delete, Effects, Unreadable, Write
from errata.processors.effects.footprint import FOLDERS, FORGOTTEN, Footprint, Presence
from errata.processors.effects.paths import Workspace, is_outside, is_temporary, is_trial, name_of, takes_in
from errata.processors.effects.shell.heredocs import Heredoc

MAX_COMMAND_CHARS = 500_000
MAX_CHARS = 4_000_000
"""All the text that is parsed, expanded and written while one action is followed."""
MAX_STEPS = 100_000
MAX_DEPTH = 60
MAX_PATH_CHARS = 4_096
MIN_PREFIX_CHARS = 3

_COPIES_A_CHAR = 200
"""Copying text is this much cheaper than reading it."""
_ARGUMENTS = frozenset("123456789@*")
_COUNTED = re.compile(r"\b(\w++)(?:\+\+| ?\+?=)")
_SINKS = ("/dev/null", "/dev/std", "/dev/tty", "/dev/fd/", "/proc/self/fd/")


class _Depth:
    """A class, since a generator for each node of a script costs more than the node does."""

    level = 0

    def __enter__(self) -> None:
        self.level += 1
        if self.level > MAX_DEPTH:
            raise Unreadable(f"it is nested more than {MAX_DEPTH} deep")

    def __exit__(self, *_: object) -> None:
        self.level -= 1


class Machine:
    def __init__(self, session: Footprint) -> None:
        self.effects = Effects(moved=dict(session.moved))
        self.root, self.cwd = session.root, session.cwd
        self.variables = dict(session.variables)
        self.files: dict[str, str] = {}
        """What this action wrote, as far as it is known."""
        self.documents: list[Heredoc] = []
        self.repeats = False
        """Whether what runs now runs once for each file that a wildcard stands for."""
        self._session = session
        self._workspace = Workspace(session.root)
        self._chars = self._steps = 0
        self._depth = _Depth()

    @cached_property
    def _so_far(self) -> Footprint:
        return Footprint(self.root)

    def spend(self, chars: int = 0) -> None:
        self._steps += 1
        self._chars += chars
        if self._steps > MAX_STEPS or self._chars > MAX_CHARS:
            raise Unreadable("it has too many parts to follow")

    def deeper(self) -> _Depth:
        return self._depth

    @contextmanager
    def subshell(self) -> Iterator[None]:
        self.spend(len(self.variables))
        cwd, variables = self.cwd, dict(self.variables)
        yield
        self.cwd, self.variables = cwd, variables

    @contextmanager
    def repeating(self) -> Iterator[None]:
        before, self.repeats = self.repeats, True
        yield
        self.repeats = before

    def forget_counters(self, loop: str) -> None:
        """One turn may stand for many, so a number that the loop changes is unknown from its start."""
        self.spend(len(loop) // 10)
        for name in _COUNTED.findall(loop):
            for spelled in (name, f"${name.lower()}"):
                if self.variables.get(spelled, "").isdigit():
                    self.variables[spelled] = UNKNOWN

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

    def presence(self, path: str) -> Presence | None:
        return self._session.presence(self.locate(path), self.effects.found)

    def is_empty(self, folder: str) -> bool:
        inside = f"{self.locate(folder)}/"
        known = {**self._session.found, **self.effects.found}
        self.spend(len(known))
        holds = any(path.startswith(inside) and known[path] != "missing" for path in known)
        return self.presence(folder) in ("listed", "listed_all") and not holds

    def probe(self, path: str) -> None:
        self.effects.probed.append(self.locate(path))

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

    def write(self, path: str, text: str, *, append: bool = False, is_copy: bool = False) -> None:
        if path.startswith(_SINKS) or not path:
            return
        path = self.locate(path)
        self.files[path] = self.text_of(path) + "\n" + text if append else text
        self.spend(len(text) + len(self.files[path]) // _COPIES_A_CHAR)
        self.effects.writes.append(Write(path, text, whole=not append))
        presence = self._session.presence(path, self.effects.found)
        # All that a file holds after this is the session's. A copy's target may be a folder.
        is_plain_file = presence is None and not is_copy and "." in name_of(path).lstrip(".")
        if not append and (is_plain_file or self._is_new(path, presence)):
            self._make(path)
        self.effects.found[path] = "file"

    def edit(self, path: str, old: str, new: str) -> None:
        path = self.locate(path)
        known = self.text_of(path)
        self.files[path] = known.replace(old, new, 1) if old and old in known else f"{known}\n{new}"
        self.spend(len(new) + len(known) // _COPIES_A_CHAR)
        self.effects.writes.append(Write(path, new, old, whole=False))

    def copy(self, source: str, target: str) -> None:
        self._take_up(self.locate(source))
        self.effects.copied.append(self.locate(source))
        self._transfer(source, target)

    def move(self, source: str, target: str) -> None:
        old, new, effects = self.locate(source), self.locate(target), self.effects
        is_many = self.repeats and ("*" in old or SOME in old) and not any(m in new for m in ("*", SOME, "$"))
        if lost := (old if is_many else effects.moved.get(new)):
            effects.buried.append((lost, new))
        carried = self._take_up(old)
        origin = carried[0] if carried else None if self._owns(old) or is_temporary(old) else old
        effects.buried = [pair for pair in effects.buried if pair[1] != old]
        self._transfer(source, target)
        effects.moves.append((old, new))
        effects.found[old] = "missing"
        if origin and origin != new:
            effects.moved[new] = origin

    def make_folder(self, path: str, *, surely_new: bool = True) -> None:
        """`surely_new` is for a program that fails if something is there."""
        path = self.locate(path)
        presence = self._session.presence(path, self.effects.found)
        self.spend(len(self._session.seen))
        if any(seen.startswith(f"{path}/") for seen in self._session.seen):
            presence = presence or "folder"
        if presence in (None, "missing") if surely_new else self._is_new(path, presence):
            self._make(path)
        if presence in (None, "missing"):
            self.effects.found[path] = "folder"

    def clone_into(self, path: str) -> None:
        """That fails unless the folder is new or empty."""
        for made in map(self.locate, (path, f"{path}/.git")):
            self._make(made)
            self.effects.found[made] = "folder"

    def link(self, target: str, path: str) -> None:
        if is_outside(place := self.locate(target)):
            self.variables[f"link {self.locate(path)}"] = place

    def touch(self, path: str) -> None:
        if self._is_new(located := self.locate(path), self.presence(path)):
            self._make(located)
        self.write(path, "", append=True)

    def delete(self, path: str, *, recursive: bool) -> None:
        if path and path != UNKNOWN:
            path = self._through_links(f"{path}*" if path.endswith("}/") else path)  # `$UNSET/` is the root
            is_own = self._owns(path) or self._is_by_product(path) or self._owns_each(path)
            self.effects.deletes.append(Delete(path, recursive, is_own))
            for origin in self._take_up(path):
                self.effects.discarded.append(Delete(origin, recursive="." not in name_of(origin)[1:]))
            self.effects.found[path] = "missing"

    def text_of(self, path: str) -> str:
        return self.files.get(path, self._session.scripts.get(path, UNKNOWN))

    def _through_links(self, path: str) -> str:
        """Deleting a link takes only the link, but `link/` and `link/*` are in the folder that it names."""
        located = self.locate(path)
        self.spend(len(self.variables))
        for name, target in self.variables.items():
            inside = f"{name.removeprefix('link ')}/"
            if name.startswith("link ") and (located + "/" * path.endswith("/")).startswith(inside):
                return f"{target}/{located[len(inside) :] or '*'}"
        return located

    def _transfer(self, source: str, target: str) -> None:
        """The text was judged when it was written, unless it has only now become part of the project."""
        text, presence = self.read(source), self.presence(source)
        is_new_text = is_outside(self.locate(source)) or text == DOWNLOAD
        self.write(target, text if is_new_text else UNKNOWN, is_copy=True)
        self.files[self.locate(target)] = text
        is_file = presence == "file" or (presence not in FOLDERS and "." in name_of(source).strip("."))
        self.effects.found[self.locate(target)] = "file" if is_file else "there"

    def _take_up(self, path: str) -> list[str]:
        """Where the user's files came from that were moved to this path. They no longer lie only there."""
        moved = self.effects.moved
        self.spend(len(moved))
        places = [place for place in moved if takes_in(path, place) or path.startswith(f"{place}/*")]
        return [moved.pop(place) for place in places]

    def _is_new(self, path: str, presence: Presence | None) -> bool:
        """Outside the workspace it takes a listing, or a name such as `shop-copy`, to tell."""
        if presence is None:
            return path != "." and (not is_outside(path) or is_trial(path))
        return presence == "missing"

    def _make(self, path: str) -> None:
        self._so_far.made[path] = None
        self.effects.made.append(path)

    def _is_by_product(self, path: str) -> bool:
        """A database that one of the session's own programs names is taken to be that program's."""
        if is_outside(path) or not path.endswith((".db", ".sqlite", ".sqlite3")):
            return False
        programs = [text for name, text in self._session.scripts.items() if name in self._session.made]
        self.spend(sum(map(len, programs)) // 10)
        return any(f"'{path}'" in text or f'"{path}"' in text for text in programs)

    def _owns(self, path: str) -> bool:
        return any(made.owns(path) for made in (self._so_far, self._session))

    def _owns_each(self, wildcard: str) -> bool:
        """Whether the session made all that it is known to match, where little else could."""
        folder, _, name = wildcard.rpartition("/")
        if "*" not in name or len(name.partition("*")[0]) < MIN_PREFIX_CHARS:
            return False
        if is_outside(wildcard) and self._session.found.get(folder) not in ("listed", "listed_all"):
            return False
        known = {**self._session.seen, **self._session.found, **self.effects.found}
        self.spend(len(known) * len(wildcard))
        matched = [path for path in known if known[path] != "missing" and fnmatchcase(path, wildcard)]
        return bool(matched) and all(map(self._owns, matched))
