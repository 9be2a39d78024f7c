"""How far a background job has got. Losing one repeats a little work, and does no other harm."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Bookmark:
    path: Path

    def read(self) -> dict[str, Any]:
        """What was last written, or nothing if the file is missing, damaged or of another version."""
        try:
            values = json.loads(self.path.read_bytes())
        except (OSError, ValueError):
            return {}
        return values if isinstance(values, dict) and values.get("version") == FORMAT_VERSION else {}

    def write(self, **values: Any) -> None:
        draft = self.path.with_suffix(".draft")
        draft.write_text(json.dumps({"version": FORMAT_VERSION, **values}))
        draft.replace(self.path)
