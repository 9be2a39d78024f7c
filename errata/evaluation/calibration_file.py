"""Writes a fitted calibration into the settings file, and leaves the rest of its text as it was.

It lives in the settings and not the data folder, since workers on other machines must score alike.
"""

import re
from pathlib import Path

import yaml

from errata.schemas.errors import ErrataError
from errata.schemas.settings.verification import QualityCalibration


def as_setting(line: QualityCalibration) -> str:
    return f"quality_calibration: {{slope: {line.slope:.4f}, intercept: {line.intercept:.4f}}}"


def save_calibration(line: QualityCalibration, path: Path) -> None:
    cure = f"Put this under `verification:` yourself: {as_setting(line)}"
    try:
        text = path.read_bytes().decode() if path.exists() else ""
        wanted = yaml.safe_load(text) or {}
        wanted["verification"] = (wanted.get("verification") or {}) | {
            "quality_calibration": line.model_dump()
        }
        edited = _edited(text, as_setting(line))
        if yaml.safe_load(edited) != wanted:
            raise ErrataError(f"The layout of {path} is not one that can be edited safely. {cure}")
        path.write_bytes(edited.encode())
    except (OSError, UnicodeError, yaml.YAMLError) as error:
        raise ErrataError(f"Can't edit {path} ({type(error).__name__}). {cure}") from error


def _edited(text: str, setting: str) -> str:
    earlier = re.compile(r"quality_calibration: *\{[^}]*\}")
    if earlier.search(text):
        return earlier.sub(setting, text)
    if section := re.search(r"^verification:.*\n(?=(?:\s*#.*\n|\s*\n)*( *))", text, re.MULTILINE):
        return f"{text[: section.end()]}{section[1] or '  '}{setting}\n{text[section.end() :]}"
    gap = "\n" if text and not text.endswith("\n") else ""
    return f"{text}{gap}verification:\n  {setting}\n"
