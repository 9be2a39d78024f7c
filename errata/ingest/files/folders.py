"""The files to read in a folder."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

_WANTED = re.compile(
    r"(\.(jsonl|ndjson|json|traj|csv|tsv|parquet)|chat\.history.*\.md)(\.gz)?\Z", re.IGNORECASE
)
_FOREIGN_FOLDERS = (".git", ".errata", ".venv", "node_modules")
# OpenHands saves each event of a conversation as a file, in a folder beside the conversation's state.
_EVENT = re.compile(r"event-([0-9]+)-.+\.json")
_STATE = "base_state.json"


def files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in _FOREIGN_FOLDERS)
        wanted = (name for name in sorted(names) if _WANTED.search(name))
        files = (Path(parent, name) for name in wanted if not (name == _STATE and "events" in folders))
        yield from filter(Path.is_file, files)


def logs_of(files: Iterable[Path]) -> Iterator[list[Path]]:
    """Each file alone, except those that are one log together."""
    for (folder, are_events), group in groupby(files, lambda f: (f.parent, bool(_EVENT.fullmatch(f.name)))):
        if are_events:
            state = folder.absolute().parent / _STATE
            yield [state] * state.is_file() + sorted(group, key=lambda file: int(file.name.split("-")[1]))
        else:
            yield from ([file] for file in group)
