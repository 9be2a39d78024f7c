"""PowerShell and cmd lines, respelled just enough for the bash parser to find their words."""

import re

_WINDOWS = re.compile(
    r"(?i)\s*(?:(?:remove|get|set|add|new|copy|move|invoke|format|clear|out)-[a-z]+"
    r"|powershell|pwsh|cmd|rd|del|robocopy|erase|format|iwr|irm|iex|rmdir +/s)(?:\.exe)?(?:\s|$)"
)
_FOLDERS = {"userprofile": "~", "homepath": "~", "temp": "/tmp", "tmp": "/tmp", "systemroot": "C:/Windows",
            "windir": "C:/Windows", "appdata": "~/AppData/Roaming"}  # fmt: skip
_VARIABLE = re.compile(r"(?i)\$env:(\w+)|%(\w+)%")
_DRIVE_PATH = re.compile(r"(?<![^\s=])[A-Za-z]:\\[^\s'\"]*")


def as_posix(script: str) -> str:
    if _WINDOWS.match(script):
        script = _VARIABLE.sub(lambda m: _FOLDERS.get((m[1] or m[2]).lower(), f"${m[1] or m[2]}"), script)
        return re.sub(r'\\(?!"\S)', "/", script)
    if ":\\" in script and "\n" not in script and not {"'", '"'} & set(script):
        return _DRIVE_PATH.sub(lambda match: match[0].replace("\\", "/"), script)
    return script
