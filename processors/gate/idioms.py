"""How each language says the portable thing. `{}` stands for a name, or for the rest of a path."""

import re

from errata.processors.effects import Write

FROM_ENVIRONMENT = {
    "python": 'os.environ["{}"]',
    "javascript": "process.env.{}",
    "go": 'os.Getenv("{}")',
    "rust": 'std::env::var("{}")?',
    "java": 'System.getenv("{}")',
    "elixir": 'System.fetch_env!("{}")',
    "ruby": 'ENV.fetch("{}")',
    "php": 'getenv("{}")',
    "shell": '"${}"',
    "perl": "$ENV{{{}}}",
    "c": 'getenv("{}")',
    ".cs": 'Environment.GetEnvironmentVariable("{}")',
    ".swift": 'ProcessInfo.processInfo.environment["{}"]',
    ".dart": "Platform.environment['{}']",
    ".r": 'Sys.getenv("{}")',
    ".jl": 'ENV["{}"]',
    ".lua": 'os.getenv("{}")',
    ".ps1": "$env:{}",
    ".bat": "%{}%",
    ".tf": "a variable set by TF_VAR_{}",
    ".ipynb": 'os.environ["{}"]',
}
UNDER_HOME = {
    "python": 'os.path.expanduser("~{}")',
    "javascript": '(process.env.HOME ?? process.env.USERPROFILE) + "{}"',
    "go": 'filepath.Join(home, "{}"), with home from os.UserHomeDir()',
    "rust": 'format!("{{}}{}", std::env::var("HOME")?)',
    "java": 'System.getProperty("user.home") + "{}"',
    "elixir": 'Path.expand("~{}")',
    "ruby": 'File.expand_path("~{}")',
    "php": 'getenv("HOME") . "{}"',
    "shell": '"$HOME{}"',
    "perl": '"$ENV{{HOME}}{}"',
    "c": 'getenv("HOME"), followed by "{}"',
    ".cs": 'Environment.GetFolderPath(Environment.SpecialFolder.UserProfile) + "{}"',
    ".swift": 'NSHomeDirectory() + "{}"',
    ".dart": "Platform.environment['HOME']! + '{}'",
    ".r": 'path.expand("~{}")',
    ".jl": 'expanduser("~{}")',
    ".lua": 'os.getenv("HOME") .. "{}"',
    ".ps1": '"$HOME{}"',
    ".bat": "%USERPROFILE%{}",
    ".tf": 'pathexpand("~{}")',
    ".ipynb": 'os.path.expanduser("~{}")',
}
ON_PATH = {
    "python": 'shutil.which("{}")',
    "go": 'exec.LookPath("{}")',
    "elixir": 'System.find_executable("{}")',
    "shell": "{}",
}
_PYTHON_HEADER = re.compile(
    r'(?:[ \t]*+(?:#.*)?\n)*+(?:r?(?P<q>"""|\'\'\')[\s\S]*?(?P=q).*\n)?'
    r"(?:\s*+from __future__ import [\w, ]+\n)*+"
)


def from_environment(write: Write, name: str) -> str:
    return _for_file(FROM_ENVIRONMENT, write, "${{{}}}").format(name)


def under_home(write: Write, rest: str) -> str:
    return _for_file(UNDER_HOME, write, "~{}").format(rest)


def _for_file(idioms: dict[str, str], write: Write, otherwise: str) -> str:
    """By the file's suffix, since languages that are read alike, such as C and C#, are not written alike."""
    suffix = write.path.rpartition(".")[2].lower()
    return idioms.get(f".{suffix}") or idioms.get(write.source.language, otherwise)


def imports_os(text: str) -> bool:
    return re.search(r"(?m)^import os$|\bos\.\w", text) is not None


def with_import_os(text: str) -> str:
    header = _PYTHON_HEADER.match(text)
    end = header.end() if header else 0
    return text if re.search(r"(?m)^import os$", text) else f"{text[:end]}import os\n{text[end:]}"
