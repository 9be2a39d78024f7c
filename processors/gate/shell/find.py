"""What `find` would pick."""

from errata.processors.gate.effects import SOME, Command
from errata.processors.gate.paths import name_of

MAX_PATHS = 100
_NAMES = ("-name", "-iname", "-path", "-ipath", "-wholename")
_FILTERS = ("-mtime", "-mmin", "-atime", "-ctime", "-newer", "-size", "-regex", "-user", "-perm", "-lname")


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
