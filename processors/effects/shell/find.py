"""What `find` and `fd` would pick."""

from errata.processors.effects import SOME, Command
from errata.processors.effects.paths import name_of

MAX_PATHS = 100
_NAMES = ("-name", "-iname", "-path", "-ipath", "-wholename")
_FD_RUNS = ("-x", "-X", "--exec", "--exec-batch")
_FILTERS = ("-mtime", "-mmin", "-atime", "-ctime", "-newer", "-size", "-regex", "-user", "-perm", "-lname")


def as_find(fd: Command) -> Command:
    """The `find` that does what this `fd` does."""
    end = next((n for n, arg in enumerate(fd.args) if arg in _FD_RUNS), len(fd.args))
    own = Command("fd", fd.args[:end])
    pattern, *folders = own.without("-t", "--type", "-e", "--extension", "-d", "-E", "--exclude") or (".",)
    suffixes = [f"*.{suffix}" for suffix in own.values("-e", "--extension")]
    name = (
        suffixes[0]
        if suffixes
        else "*"
        if pattern in (".", "")
        else SOME + pattern.strip("^$").replace("\\", "")
    )
    return Command("find", (*folders, "-name", name, "-exec", *fd.args[end + 1 :]))


def found_by(command: Command) -> list[str]:
    """Paths with wildcards that stand for the files."""
    args = [arg for arg in command.args if arg not in ("-L", "-H", "-P")]
    end = next((n for n, arg in enumerate(args) if arg.startswith(("-", "(", "!"))), len(args))
    if "-empty" in args:
        return []
    names = [
        name_of(name.removesuffix("/*"))
        for before, test, name, after in zip(["", *args], args, args[1:], [*args[2:], ""], strict=False)
        if test in _NAMES and before not in ("!", "-not") and after != "-prune"
    ]
    if "-o" not in args and "-or" not in args:  # all must hold, so the narrowest is enough
        names = sorted(names, key=lambda name: "." not in name)[:1]
    names = names or [SOME if command.has(*_FILTERS) else "*"]
    return [f"{folder}/{name}" for folder in args[:end][:MAX_PATHS] or ["."] for name in names[:MAX_PATHS]]
