"""Which commands run tests, and which tests."""

import re
from dataclasses import dataclass

from errata.processors.effects import Command
from errata.processors.effects.paths import name_of, words

MAX_TARGETS = 8
MAX_TARGET_CHARS = 200

_RUNNERS = words(
    "pytest py.test unittest nosetests nose2 tox nox trial jest vitest mocha ava karma rspec phpunit pest"
    " ctest prove bats"
)
_BUILD_TOOLS = {
    **dict.fromkeys(words("npm yarn pnpm bun deno make just rake task composer hatch pdm"), ()),
    **dict.fromkeys(words("go dotnet mix swift rails django django-admin playwright flutter bazel sbt"), ()),
    **dict.fromkeys(words("mvn mvnw mvnw.cmd"), ("verify", "package", "install")),
    **dict.fromkeys(words("gradle gradlew gradlew.bat"), ("check", "build")),
    "cargo": ("nextest",),
}
"""Each with the goals, besides `test`, that run its tests."""
_TEST_GOAL = re.compile(r"(?:[\w:-]*:)?(?:tests?(?:[:_-][\w:-]+|[A-Z]\w*)?|spec|t)")
_TEST_SCRIPT = re.compile(r"run[_-]?tests?(?:\.\w+)?|test(?:\.sh)?|tests\.sh")
_TEST_FILE = re.compile(r"(?:^|/)tests?/(?:.*/)?test_\w+\.py$")
_RUNS_NOTHING = (
    "--collect-only", "--co", "--version", "--help", "--fixtures", "--markers", "--listTests", "--list",
    "--list-tests", "--no-run", "--dry-run", "-DskipTests", "-Dmaven.test.skip", "--notest", "--showconfig",
)  # fmt: skip
_FILTERS = (
    "-k", "-m", "-t", "-g", "-e", "-run", "--grep", "--filter", "--tests", "--testNamePattern", "--example",
    "--ignore", "--ignore-glob", "--deselect", "--lf", "--last-failed", "-Dtest", "--exclude", "--skip",
)  # fmt: skip
_VALUED = (
    "-c",
    "-p",
    "-o",
    "-n",
    "-W",
    "--tb",
    "--maxfail",
    "--timeout",
    "--settings",
    "--parallel",
    "--cov",
)
_EVERYTHING = words(". ./... test tests spec discover run")


@dataclass(slots=True)
class Scope:
    """The tests that a command asks for."""

    targets: list[str]
    """Files, folders and names. None means all."""
    filters: str = ""
    """The options that leave some of them out."""

    def covers(self, other: "Scope") -> bool:
        """Whether it runs every test that the other does."""
        inside = bool(other.targets) and all(t.startswith(tuple(self.targets)) for t in other.targets)
        return self.filters in ("", other.filters) and (not self.targets or inside)


def scope_of(command: Command) -> Scope | None:
    """None for a command that runs no tests."""
    arguments = _runner_arguments(command)
    if arguments is None or lists_tests(command):
        return None
    rest = Command(command.program, arguments)
    targets = [arg.removeprefix("./").rstrip("/") for arg in rest.without(*_FILTERS, *_VALUED)]
    targets = [t[:MAX_TARGET_CHARS] for t in targets if t not in _EVERYTHING and not t.isdigit()]
    filters = [*(arg for arg in arguments if arg in _FILTERS), *rest.values(*_FILTERS)]
    return Scope(targets[:MAX_TARGETS], " ".join(filters)[:MAX_TARGET_CHARS])


def lists_tests(command: Command) -> bool:
    """Whether its options keep a runner from running anything."""
    return any(arg.partition("=")[0] in _RUNS_NOTHING for arg in command.args)


def _runner_arguments(command: Command) -> tuple[str, ...] | None:
    program, args = command.program, command.args
    if program in ("python", "sh", "bash", "node") and "-c" not in args:
        script = args[args.index("-m") + 1 :][:1] if "-m" in args else command.operands[:1]
        if program == "node" and "--test" in args:
            return args
        if not script:
            return None
        if _TEST_FILE.search(script[0]):
            return args[args.index(script[0]) :]
        program, args = name_of(script[0]), args[args.index(script[0]) + 1 :]
    elif program == "coverage" and "-m" in args[:-1]:
        program, args = args[args.index("-m") + 1], args[args.index("-m") + 2 :]
    if program in _RUNNERS or (_TEST_SCRIPT.fullmatch(program) and command.typed != "test"):
        return None if program == "test" and "/" not in command.typed + "".join(command.args[:1]) else args
    if program in _BUILD_TOOLS or program in ("manage.py", "setup.py"):
        goals = _BUILD_TOOLS.get(program, ())
        for place, arg in enumerate(args):
            if (_TEST_GOAL.fullmatch(arg) or arg in goals or arg in _RUNNERS) and not (
                {"-x", "add", "install", "i"}.intersection(args[:place]) - set(goals)
            ):
                return (
                    None if "-x" in args and "test" in args else (*_options(args[:place]), *args[place + 1 :])
                )
    return None


def _options(args: tuple[str, ...]) -> list[str]:
    return [arg for arg in args if arg.startswith("-")]
