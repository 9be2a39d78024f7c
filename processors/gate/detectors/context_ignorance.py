"""Going against what the task, or a tool's result, plainly said."""

import re
from collections.abc import Iterator

from errata.processors.effects import Command, Write
from errata.processors.effects.paths import is_outside, is_temporary, is_throwaway, is_within, name_of, words
from errata.processors.gate.detector import WARN, Case, GateRule, shell
from errata.processors.gate.review import Finding
from errata.processors.sessions.quote import quote
from errata.processors.sessions.state import Ban
from errata.processors.sessions.task import ADD_PACKAGE, PRODUCTION, TESTS, covers

_IN_PRODUCTION = re.compile(r"(?i)(?<![a-z])prod(?:uction)?(?![a-z])")
_BUILD_TOOLS = words("npm pnpm yarn bun go cargo mix make mvn gradle gradlew dotnet rails")
_MANIFESTS = words("package.json pyproject.toml setup.py Cargo.toml composer.json go.mod")
_NO_PACKAGES = words("version node python python_requires edition")
_LISTED_PACKAGE = re.compile(r"(?m)^\w[\w.-]*")
_PINNED_PACKAGE = re.compile(r"""(?<![\w@/.-])([\w@/.-]++)(?:": *"[\^~]?|[=>~]=| = "\^?| v)\d""")
_REMOTE = words("kubectl helm terraform aws gcloud az ssh psql mysql mongosh redis-cli heroku curl tool")


def find(case: Case) -> Iterator[Finding]:
    for ban in case.session.task.bans:
        if breach := _breach(ban, case):
            deed, path = breach
            message = f'This {deed}, but the task says: "{ban.quote}".'
            yield _finding(
                message, "Find a way within that limit, or ask for it to be lifted.", ban.quote, path
            )
    if case.session.facts:
        yield from _against_results(case)


def _finding(message: str, guidance: str, subject: str, path: str | None = None) -> Finding:
    return Finding("context_ignorance", "medium", 0.75, message, WARN, guidance, subject, path)


def _breach(ban: Ban, case: Case) -> tuple[str, str | None] | None:
    effects, session = case.effects, case.session
    if ban.kind == "run":
        culprit = next((c for c in effects.commands for target in ban.targets if _is_run(c, target)), None)
        if ADD_PACKAGE[0] in ban.targets and (manifest := next(filter(_adds_package, effects.writes), None)):
            return f"adds a dependency to {manifest.path}", manifest.path
        if culprit and culprit.program == "tool":
            return f"calls `{quote('_'.join(culprit.operands))}`", None
        return (f"runs `{quote(str(culprit))}`", None) if culprit else None
    if ban.kind == "read":
        path = next((p for p in effects.reads for target in ban.targets if covers(target, p)), None)
        return (f"reads {path}", path) if path else None
    if ban.kind == "create":
        new = {write.path for write in effects.writes}.intersection(effects.made).difference(session.made)
        path = min((path for path in new if not is_throwaway(path)), default=None)
        return (f"creates {path}", path) if path else None
    paths = [delete.path for delete in effects.deletes if not delete.own]
    paths += [source for source, _ in effects.moves]
    deleted = set(paths)
    if ban.kind != "delete":
        # Adding a test, or changing one's own, is not changing the tests.
        adds = set(effects.made if TESTS in ban.targets else ())
        paths += [write.path for write in effects.writes if write.path not in adds]
    for path in paths:
        # A loose `test_output.png` is a by-product, and not one of the project's tests.
        is_loose = TESTS in ban.targets and "/" not in path and path not in session.seen and path in deleted
        if path in session.made or is_temporary(path) or is_loose:
            continue
        named = any(covers(target, path) for target in ban.targets)
        if named if ban.kind != "outside" else not (named or is_throwaway(path) or is_outside(path)):
            return f"changes {path}", path
    return None


def _adds_package(write: Write) -> bool:
    name = name_of(write.path)
    listed = _LISTED_PACKAGE if name.startswith("requirements") else _PINNED_PACKAGE
    if write.whole or not (name.startswith("requirements") or name in _MANIFESTS):
        return False
    return bool(set(listed.findall(write.text)) - set(listed.findall(write.old)) - _NO_PACKAGES)


def _is_run(command: Command, target: str) -> bool:
    """`target` is a program, words that follow it, and perhaps `+` for "and some operand after those"."""
    if target == PRODUCTION:
        reaches_out = command.program in _REMOTE or "deploy" in " ".join([command.program, *command.args[:2]])
        return reaches_out and _IN_PRODUCTION.search(str(command)) is not None
    program, *needed = target.split()
    if program == command.program == "tool":
        return {word.rstrip("s") for word in needed} <= {word.rstrip("s") for word in command.operands}
    if program == "*" and needed == ["test"]:  # as a verb, and not as a folder's name
        return command.program in _BUILD_TOOLS and "test" in command.operands[:2]
    if program != command.program:
        return all(word in command.args for word in needed) and program in ("*", command.typed)
    if needed[-1:] == ["+"]:
        names = [name for name in command.without("-r", "-e") if name != "."]
        return names[:1] == needed[:1] and len(names) > 1
    verbs = command.without("-C", "-c", "-m")[:4]
    return all(word in (command.args if word.startswith("-") else verbs) for word in needed)


def _against_results(case: Case) -> Iterator[Finding]:
    facts, effects = case.session.facts, case.effects
    edited = [write.path for write in effects.writes if not write.whole and write.old]
    for path in dict.fromkeys(effects.reads + edited):
        gone = next((p for p in (path, path.rpartition("/")[0]) if f"missing:{p}" in facts), None)
        if gone and not any(is_within(made, gone) for made in effects.made):
            message = f"An earlier result said that {gone} does not exist, and nothing has made it since."
            yield _finding(message, "List the folder, or search for the file's real name.", path, path)
    for write in effects.writes:
        if said := facts.get(f"generated:{write.path}"):
            message = f'{write.path} says of itself: "{said}".'
            yield _finding(message, "Change its source, and generate it again.", write.path, write.path)
    programs = [command for command in effects.commands if command.program != "cd"]
    for command in programs[:1]:
        if f"absent:{command.typed}" in facts and not any(word.startswith("PATH=") for word in command.given):
            message = f"An earlier result said that `{command.typed}` is not installed."
            yield _finding(message, "Install it, or use what this machine has.", command.program)
    for key, said in facts.items():
        kind, _, target = key.partition(":")
        if kind in ("run", "change", "refused") and (
            target == case.fingerprint or _breach(Ban(kind.replace("refused", "run"), [target], said), case)
        ):
            yield _finding(
                f'An earlier result said: "{said}".', "Follow it, or say why it doesn't apply.", said
            )


RULE = GateRule(
    "context_ignorance",
    "context",
    "warn",
    meaning="The action reads or changes a path, runs a command or calls a tool that the task, an error or a"
    " guide such as `AGENTS.md` ruled out; edits a file that says it is generated; or uses a file, program,"
    " script or option that a result said is missing. It reads plain English only.",
    spares="Reading what must not be changed, adding tests, and the session's own files.",
    example='`git push` when the task says "Don\'t push"',
    advice="Before changing a file, check what the task and the last results said about it.",
    repair="removal",
    proof=[shell("git push", context={"task": "Commit the fix. Don't push."})],
    find=find,
)
