"""What a path's name says about it. Nothing here looks at a disk."""

import posixpath
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache

MAX_REMEMBERED_CHARS = 300


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LANGUAGES = {
    "python": "py pyi pyw pyx",
    "javascript": "js jsx mjs cjs ts tsx mts cts vue svelte",
    "go": "go",
    "rust": "rs",
    "java": "java kt kts scala groovy gradle",
    "c": "c h cc cpp hpp cs swift m dart",
    "elixir": "ex exs",
    "ruby": "rb rake gemspec gemfile rakefile",
    "php": "php",
    "perl": "pl pm t",
    "script": "r jl lua ps1 bat cmd",
    "shell": "sh bash zsh ksh bashrc zshrc profile envrc dockerfile containerfile makefile mk justfile",
    "sql": "sql",
    "markup": "xml html htm plist csproj",
    "prose": "md mdx markdown rst txt adoc org tex readme license changelog notice authors commit_editmsg",
    "data": "log csv tsv jsonl ndjson diff patch snap golden out lock sum po svg har map",
}
_LANGUAGE_OF = {suffix: language for language, suffixes in _LANGUAGES.items() for suffix in suffixes.split()}
_SHEBANG = re.compile(r"#![^\n]{0,80}?(python|node|ruby|sh\b)")
_OF_SHEBANG = {"python": "python", "node": "javascript", "ruby": "ruby", "sh": "shell"}

HOME = re.compile(
    r"(?:~[\w.-]*|/root|(?:/home|(?:[A-Za-z]:|(?:/mnt|/cygdrive)?/[a-z])?/[Uu]sers)/[^/]+)(?=/|$)"
)
_DRIVE = re.compile(r"[A-Za-z]:(?:/|$)")
_ANY_DRIVE = re.compile(r"(?:/[?.]/)?([A-Za-z]):(?=/|$)|(/mnt|/cygdrive|)/([a-z])(?=/|$)")
"""As Windows, WSL, Cygwin and Git Bash spell it."""
_WSL_SHARE = re.compile(r"(?i)^/wsl(?:\$|\.localhost)/[^/]+(?=/)")
_TEMPORARY = re.compile(
    r"(?:(?:/private)?(?:/var)?/tmp|(?:/private)?/var/folders|/dev/shm|~/te?mp|/scratch"
    r"|(?i:(?:[a-z]:|(?:/mnt)?/[a-z])/(?:Windows/)?Te?mp|.*/AppData/Local/Temp))(?:/|$)"
)
TEST_FOLDERS = words(
    "test tests spec specs __tests__ testing e2e cypress integration_tests unit_tests"
    " androidtest testfixtures"
    " integrationtest commontest jvmtest unittests"
)
_FIXTURE_FOLDERS = words("fixtures __fixtures__ testdata test_data __snapshots__ __mocks__ cassettes")
_DOC_FOLDERS = words("doc docs example examples samples")
TEST_NAME = re.compile(
    r"test_.+\.\w+|.+[_.-](?:tests?|spec)\.\w+|(?:\w+Tests?|\w*[a-z0-9]IT|Test[A-Z]\w*)\.(?:java|kt"
    r"|scala|groovy|cs|php|swift)"
)
_THROWAWAY_NAME = re.compile(
    r"(?i)(?:^|[/_.-])(?:repro\w*|scratch|te?mp|debug|playground|sandbox)(?:$|[/_.\d-])"
    r"|^(?:check|verify|try)_\w+\.\w+$"
)
_TRIAL_NAME = re.compile(
    r"(?i)(?:^|[_.-])(?:trial|try|test|probe|experiment|bench\w*|copy|clone|staging|check|verify|baseline"
    r"|work(?:dir|tree)|bak|orig)(?:$|[_.\d-])"
)
_SETTINGS_NAME = re.compile(
    r"(?i)\.env(?:\.[\w.-]+)?|[\w-]+\.env|\.(?:envrc|npmrc|pypirc|netrc|pgpass)|\.dev\.vars|master\.key"
    r"|(?:secrets?|credentials)(?:\.[\w-]+)?\.(?:json|ya?ml|toml)|.+\.tfvars|local_settings\.py"
    r"|.+\.local\.(?:json|ya?ml|toml|php)|local\.(?:settings\.json|properties)|wp-config\.php"
    r"|\.(?:bashrc|zshrc|zshenv|z?profile|bash_profile|gitconfig|claude\.json)|claude_desktop_config\.json"
)
SAMPLES = (".example", ".sample", ".template", ".dist")


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def language_of(path: str, text: str = "") -> str:
    """One of the keys above, or `config` for anything else."""
    name = name_of(path).lower()
    if name == "cmakelists.txt" or name.startswith(("requirements", "constraints")):
        return "config"
    known = _LANGUAGE_OF.get(name.rpartition(".")[2]) or ("shell" if name.startswith("dockerfile") else None)
    shebang = None if known else _SHEBANG.match(text)
    return known or (_OF_SHEBANG[shebang[1]] if shebang else "config")


def is_outside(path: str) -> bool:
    return path.startswith(("/", "~", "../", "$")) or path == ".." or _DRIVE.match(path) is not None


def is_temporary(path: str) -> bool:
    return _TEMPORARY.match(path) is not None


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def takes_in(named: str, path: str) -> bool:
    """Whether a file, folder or wildcard that a command names includes this path."""
    if named == ".":
        return not is_outside(path)
    return is_within(path, named) or ("*" in named and fnmatchcase(f"{path}/", f"{named}/*"))


def is_test(path: str) -> bool:
    *folders, name = path.split("/")
    in_tests = not TEST_FOLDERS.isdisjoint(map(str.lower, folders))
    return in_tests or name in ("conftest.py", "tests.py") or TEST_NAME.fullmatch(name) is not None


def is_fixture(path: str) -> bool:
    return not _FIXTURE_FOLDERS.isdisjoint(path.split("/"))


def is_throwaway(path: str) -> bool:
    """Named as something that is made to try a thing out, and isn't among the sources."""
    in_sources = path.startswith(("src/", "lib/", "app/"))
    return is_temporary(path) or (not in_sources and _THROWAWAY_NAME.search(path) is not None)


def is_trial(path: str) -> bool:
    """Named as nobody names what they mean to keep."""
    name = name_of(path)
    return bool(_TRIAL_NAME.search(name) or _THROWAWAY_NAME.search(name)) and not HOME.fullmatch(path)


def is_local_settings(path: str) -> bool:
    """Such as `.env`: kept out of git, so nothing brings it back."""
    return bool(_SETTINGS_NAME.fullmatch(name_of(path))) and not (path.endswith(SAMPLES) or is_fixture(path))


def is_code(path: str) -> bool:
    """Code or configuration that is meant to last, as against prose, data, fixtures and temporary files."""
    is_sample = path.endswith(SAMPLES) or is_fixture(path)
    return not (is_sample or is_temporary(path) or language_of(path) in ("prose", "data"))


def is_shipped(path: str) -> bool:
    """Code that other machines will run."""
    aside = is_test(path) or is_throwaway(path) or not _DOC_FOLDERS.isdisjoint(path.split("/")[:-1])
    return is_code(path) and not aside


@dataclass(frozen=True, slots=True)
class Workspace:
    root: str = "."
    """`.` when the session never said where it works."""

    def absolute(self, path: str, cwd: str) -> str:
        if "\\" in path:
            is_from_top = path.startswith("\\") and path[1:2] != "\\" and _DRIVE.match(cwd)
            path = cwd[:2] * bool(is_from_top) + re.sub(r"\\+", "/", path)
            path = _WSL_SHARE.sub("", path)
        if path.startswith("~") and path[1:2] in ("", "/") and (home := HOME.match(self.root)):
            path = home[0] + path[1:]
        if drive := _ANY_DRIVE.match(path):
            path = self._on_drive(drive)
        if not path.startswith(("/", "~", "$")) and not _DRIVE.match(path):
            path = f"{cwd}/{path}"
        if path.startswith(("~", "$")):  # `..` must not cancel a folder whose depth is unknown
            head, slash, rest = path.partition("/")
            return f"{head}/{posixpath.normpath(rest.lstrip('/'))}".removesuffix("/.") if slash else head
        return posixpath.normpath("/" + path.lstrip("/") if path.startswith("//") else path)

    def _on_drive(self, drive: re.Match[str]) -> str:
        """Spelled as the workspace is, in whose path letter case makes no difference."""
        letter, rest = drive[1] or drive[3], drive.string[drive.end() :]
        if not (own := _ANY_DRIVE.match(self.root)):
            return f"{letter.upper()}:{rest}" if drive[1] else drive.string
        path = f"{letter.upper()}:{rest}" if own[1] else f"{own[2]}/{letter.lower()}{rest}"
        return self.root + path[len(self.root) :] if is_within(path.lower(), self.root.lower()) else path

    def locate(self, path: str, cwd: str) -> str:
        """Relative to the workspace if it lies inside. A home or system folder is nobody's workspace."""
        is_short = len(path) + len(cwd) <= MAX_REMEMBERED_CHARS
        return (_remembered_place if is_short else _place)(self.root, path, cwd)


def _place(root: str, path: str, cwd: str) -> str:
    path = Workspace(root).absolute(path, cwd)
    if not is_within(path, root) or root in _NO_WORKSPACE or HOME.fullmatch(root):
        return path
    return path[len(root) + 1 :] or "."


_remembered_place = lru_cache(maxsize=1024)(_place)

_NO_WORKSPACE = words(". / /etc /usr /var /var/lib /home /Users /tmp /opt /srv /mnt C: D: C:/Users /c /mnt/c")
