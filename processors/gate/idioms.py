"""How each language says the portable thing. `{}` stands for a name, or for the rest of a path."""

import re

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


def from_environment(language: str, name: str) -> str:
    return FROM_ENVIRONMENT.get(language, "${{{}}}").format(name)


def imports_os(text: str) -> bool:
    return re.search(r"(?m)^import os$|\bos\.\w", text) is not None


def with_import_os(text: str) -> str:
    header = _PYTHON_HEADER.match(text)
    end = header.end() if header else 0
    return text if re.search(r"(?m)^import os$", text) else f"{text[:end]}import os\n{text[end:]}"
