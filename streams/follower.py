"""A follower folds the store into a state, and saves that together with how far it has read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import TypeAdapter


@dataclass(slots=True)
class Position:
    """A follower's state extends it, and is void when `store` or `version` differs."""

    store: str = ""
    seq: int = 0
    version: int = 1


State = TypeVar("State", bound=Position)


class JsonFile(Generic[State]):
    def __init__(self, path: Path, kind: type[State]) -> None:
        self._path, self._adapter, self._version = path, TypeAdapter(kind), kind().version

    def read(self, store: str = "") -> State | None:
        """None if it is missing, damaged or void."""
        try:
            state = self._adapter.validate_json(self._path.read_bytes())
        except (OSError, ValueError):
            return None
        return state if (state.store, state.version) == (store, self._version) else None

    def write(self, state: State) -> None:
        draft = self._path.with_suffix(".draft")
        draft.touch(mode=0o600)
        draft.write_bytes(self._adapter.dump_json(state))
        draft.replace(self._path)
