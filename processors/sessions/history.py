"""Adding an action, and what came of it, to its session."""

import re
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import TypeVar

import re2

from errata.processors.effects import DOWNLOAD, UNKNOWN, Command, Effects
from errata.processors.effects.footprint import FORGOTTEN
from errata.processors.effects.inline import may_act
from errata.processors.effects.paths import (
    Workspace,
    is_local_settings,
    is_outside,
    is_test,
    is_throwaway,
    is_within,
    language_of,
    name_of,
    words,
)
from errata.processors.effects.shell.heredocs import DOCUMENT
from errata.processors.effects.source import Sieve
from errata.processors.recent import recall, remember
from errata.processors.sessions import sightings, uncommitted
from errata.processors.sessions.quote import quote
from errata.processors.sessions.results import (
    MISSING,
    PASSING,
    Fact,
    facts_of_failure,
    facts_of_success,
    only_read,
    said_missing,
)
from errata.processors.sessions.runners import scope_of
from errata.processors.sessions.state import (
    MAX_FACTS,
    MAX_MOVED,
    MAX_PATH_CHARS,
    MAX_PATHS,
    MAX_SCRIPT_CHARS,
    MAX_SCRIPTS,
    MAX_SESSIONS,
    MAX_VARIABLE_CHARS,
    MAX_VARIABLES,
    GateState,
    Past,
    Session,
    Uncommitted,
)
from errata.processors.sessions.task import read_task
from errata.processors.sessions.weakening import failing_names, line_marks
from errata.schemas.events.actions import Action, session_key
from errata.schemas.jsons import digest, dump_json

MAX_RESULT_CHARS = 4_000

V = TypeVar("V")

_LOOKING = words(
    "cat head tail nl less more wc sort uniq diff stat grep egrep rg awk sed ls find tree pwd cd echo printf"
    " which type file du df ps env printenv whoami date true cut tr jq xargs test"
)
_LOOKING_VERBS = words(
    "status log logs diff show blame grep list ls get describe view read search glob freeze todo"
)
_FOLLOWED = _LOOKING | words("mkdir md touch mv cp rm move move-item new-item copy-item remove-item chmod [")
"""All that these make is known. After any other program, a path that was missing may be there."""
_NEGATIVE = ("missing", "listed", "listed_all")
_WAITING = words("sleep wait watch poll start-sleep pg_isready")
_BUILDERS = words("npm pnpm yarn pip uv cargo go make mvn gradle dotnet tsc pytest jest")
_STATUS = words(
    "status ps logs checks describe poll wait watch output health next scroll pgrep squeue jobs pods"
    " inspect healthz ready ping"
)
_VOLATILE = (
    rb"0x[0-9a-f]+|\d[\d.]* ?(?:m?s|sec\w*)\b|\d\d[:_]\d\d[:_]\d\d[\d._]*|(?i:pid|seed|attempt)\W*\d+"
    rb"|\b[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\b|(?i:(?:request|trace)[ _-]?id)\W*[\w-]+"
    rb"|\b[0-9a-f]{7,}\b|/tmp/\S+|\breq_\w+|\d:[3-6]\d{4}\b"
)
_may_be_unfinished = Sieve(
    r"(?i)(?:pend|runn|wait|process|creat|start|build|deploy|provision|initiali.)ing|queued|progress|ready"
)
_UNFINISHED = re.compile(
    r"(?i)\b(?:pending|queued|running(?! (?:\d+ tests?|tests?|unittests|`))|in[ _]progress|waiting|processing"
    r"|\w+Creating|(?:not|isn't) ready|starting up)\b"
    r"|(?:status|state|phase)\W{1,8}(?:starting|building|deploying|provisioning|initiali[sz]ing)"
    r"|(?s:READY.*) 0/\d"
)
_FINAL = re.compile(
    r"(?i)\b(?:status|state|conclusion)\W{1,4}(?:completed?|succe\w+|fail\w+|done|cancell?ed)\b"
    r"|\b(?:unauthori[sz]ed|forbidden|permission denied|command not found|bad credentials)\b"
    r"|\b(?:process|job) (?:has )?(?:exited|finished|completed)\b"
)
_NOT_UP_YET = re.compile(r"(?i)refused|(?:failed to|n't|not) connect|timed? ?out|\b50[234]\b|no response")
_went_wrong = Sieve(r"(?m)^\s*(?:error|ERROR|FAIL|Traceback)|\d (?:failed|errors?)\b|Error:")


def session_of(state: GateState, action: Action) -> Session:
    """A subagent starts where its parent stands, and may remove what that made."""
    session = state.sessions.get(action.session_key)
    if session is None:
        parent = state.sessions.get(_parent_key(action) or "") or Session()
        session = Session(parent.root, parent.cwd, made=parent.made.copy())
    return in_context(session, action)


def in_context(session: Session, action: Action) -> Session:
    """The session with the action's own `task` and `cwd` laid over it."""
    if not isinstance(action.context, dict):
        return session
    cwd, task = action.context.get("cwd"), action.context.get("task")
    if isinstance(cwd, str) and cwd and not (cwd == session.cwd == session.root):
        cwd = Workspace(session.root).absolute(cwd[:MAX_PATH_CHARS], ".")
        # A shell that has moved into a subfolder is still in the same workspace.
        stays = is_within(cwd, session.root) and Workspace(session.root).locate(cwd, ".") != cwd
        session = replace(session if stays else _rooted_at(session, cwd), cwd=cwd)
    if isinstance(task, str) and (read := read_task(task)).digest != session.task.digest:
        # The user may have worked on the files between their turns.
        stale = replace(session.uncommitted, knows_edited=False, knows_untracked=False, surveyed=False)
        session = replace(session, task=read, changed=OrderedDict(), uncommitted=stale)
    return session


def _rooted_at(session: Session, root: str) -> Session:
    """Paths are kept relative to the workspace, so another workspace respells them."""
    if root == session.root:
        return session
    workspace, old = Workspace(root), root if session.root == "." else session.root

    def respelled(table: OrderedDict[str, V]) -> OrderedDict[str, V]:
        return OrderedDict((workspace.locate(path, old), value) for path, value in table.items())

    return replace(
        session,
        root=root,
        made=respelled(session.made),
        seen=respelled(session.seen),
        found=respelled(session.found),
        scripts=respelled(session.scripts),
        outlines=respelled(session.outlines),
        moved={workspace.locate(now, old): workspace.locate(was, old) for now, was in session.moved.items()},
        uncommitted=Uncommitted(),
    )


def share_made(state: GateState, action: Action, session: Session, effects: Effects) -> None:
    """What a subagent makes is its parent's too."""
    if effects.made and (key := _parent_key(action)):
        parent = recall(state.sessions, key, Session, MAX_SESSIONS)
        for path in effects.made[-MAX_PATHS:]:
            if path in session.made:
                remember(parent.made, Workspace(parent.root).locate(path, session.root), None, MAX_PATHS)


def _parent_key(action: Action) -> str | None:
    parent, slash, _ = (action.session_id or "").partition("/")
    return session_key(action.agent, parent) if parent and slash else None


def fingerprint_of(action: Action) -> str:
    given = action.input
    if isinstance(given, dict):  # a caption for people is no part of what is done
        given = {key: value for key, value in given.items() if key != "description"}
        if isinstance(command := given.get("command"), str) and "\n" not in command.strip():
            given["command"] = " ".join(command.split())
    return digest([action.action_type, given])


def describe(action: Action, effects: Effects) -> str:
    given = action.input if isinstance(action.input, dict) else {}
    paths = [write.path for write in effects.writes] + effects.reads
    return quote(
        str(given.get("command") or " ".join([str(given.get("tool", action.action_type)), *paths[:1]]))
    )


def is_waiting(effects: Effects) -> bool:
    return any(
        command.program.lower() in _WAITING
        or (command.typed.lower() == "timeout" and command.program.isdigit())  # cmd's `timeout /t 5`
        or (command.program == "tool" and not _WAITING.isdisjoint(command.operands))
        for command in effects.commands
    )


def is_polling(effects: Effects) -> bool:
    def asks(command: Command) -> bool:
        named = [command.program, *command.operands[:4], *map(name_of, command.operands[:2])]
        return command.program != "git" and not _STATUS.isdisjoint(named)

    tails_a_log = any(c.program == "tail" for c in effects.commands[:1]) and any(
        path.endswith((".log", ".out", ".output")) for path in effects.reads
    )
    return is_waiting(effects) or tails_a_log or any(map(asks, effects.commands))


def may_change(effects: Effects) -> bool:
    def looks(command: Command) -> bool:
        is_question = command.args in (("--version",), ("--help",))
        return (
            is_question or command.program in _LOOKING or not _LOOKING_VERBS.isdisjoint(command.operands[:2])
        )

    return bool(effects.writes or effects.deletes or effects.queries or not all(map(looks, effects.commands)))


def lasting_changes(effects: Effects) -> list[str]:
    helpers = {path for path in effects.made if "/" not in path}  # where agents put their one-off scripts
    paths = [write.path for write in effects.writes] + [d.path for d in effects.deletes if not d.own]
    return [
        path
        for path in dict.fromkeys(paths)
        if not (is_outside(path) or is_test(path) or is_throwaway(path) or path in helpers)
    ]


def apply_effects(session: Session, effects: Effects, *, changes: bool) -> None:
    """`changes` is what `may_change` says of them."""
    session.cwd = effects.cwd[:MAX_PATH_CHARS]
    named = [(name, value) for name, value in effects.variables.items() if _outlasts_action(name, value)]
    session.variables = dict(named[-MAX_VARIABLES:])
    existing = effects.reads + [write.path for write in effects.writes if not write.whole]
    if changes:
        _apply_changes(session, effects)
    uncommitted.note_effects(session, effects, may_change=changes)
    for table, paths in (
        (session.made, effects.made),
        (session.seen, existing),
        (session.changed, lasting_changes(effects) if changes else []),
    ):
        for path in paths[-MAX_PATHS:]:
            remember(table, path[:MAX_PATH_CHARS], None, MAX_PATHS)
    for path, text in list(effects.files.items())[-MAX_PATHS:]:
        _keep_script(session, path[:MAX_PATH_CHARS], text)


def _apply_changes(session: Session, effects: Effects) -> None:
    for key in [key for key in session.facts if key.startswith(PASSING)]:
        del session.facts[key]
    found = session.found
    if not all(command.program.lower() in _FOLLOWED for command in effects.commands):
        for path in [path for path, presence in found.items() if presence in _NEGATIVE]:
            if found[path] == "missing":
                del found[path]
            else:
                found[path] = "folder"
    if gone := tuple(f"{delete.path}/" for delete in effects.deletes[:MAX_PATHS] if delete.recursive):
        for path in [path for path in found if path.startswith(gone)]:
            del found[path]
    for path, presence in list(effects.found.items())[-MAX_PATHS:]:
        remember(found, path[:MAX_PATH_CHARS], presence, MAX_PATHS)
    for path in filter(is_local_settings, effects.copied[:MAX_FACTS]):
        remember(session.facts, f"copied:{path}"[:MAX_PATH_CHARS], "", MAX_FACTS)
    moved = list(effects.moved.items())[-MAX_MOVED:]
    session.moved = {now[:MAX_PATH_CHARS]: was[:MAX_PATH_CHARS] for now, was in moved}
    sightings.forget_outlines(session, effects)
    for write in effects.writes[:MAX_FACTS]:
        if not write.whole and is_test(write.path):
            added = set(line_marks(write.text)).difference(line_marks(write.old))
            session.own_tests = [*session.own_tests, *sorted(added)][-MAX_PATHS:]


def _outlasts_action(name: str, value: str) -> bool:
    """Arguments such as `$1` end with the action, and so do its here-documents."""
    return (
        name[:1] not in "0123456789@*" and len(name + value) <= MAX_VARIABLE_CHARS and DOCUMENT not in value
    )


def _keep_script(session: Session, path: str, text: str) -> None:
    """Only what could do harm when it is run is kept."""
    session.scripts.pop(path, None)
    language = language_of(path, text)
    is_script = (
        language in ("shell", "sql")
        or "." not in name_of(path)
        or path.endswith((".patch", ".diff", ".ps1", ".bat", ".cmd", "package.json"))
    )
    if text.strip() in ("", UNKNOWN) or not (
        is_script or text == DOWNLOAD or (language != "prose" and may_act(text))
    ):
        return
    remember(session.scripts, path, text if len(text) <= MAX_SCRIPT_CHARS else FORGOTTEN, MAX_PATHS)
    kept = [name for name, script in session.scripts.items() if script != FORGOTTEN]
    while len(kept) > MAX_SCRIPTS or sum(len(session.scripts[name]) for name in kept) > MAX_SCRIPT_CHARS:
        session.scripts[kept.pop(0)] = FORGOTTEN


def apply_result(session: Session, past: Past, action: Action, effects: Effects) -> None:
    output = action.output.get("text", action.output) if isinstance(action.output, dict) else action.output
    text = (action.error or "") + (
        "" if output is None else output if isinstance(output, str) else dump_json(output)
    )
    head, tail = text[:MAX_RESULT_CHARS], text[MAX_RESULT_CHARS:]
    past.failed = action.error is not None
    if past.failed and MISSING.search(head):
        for path in effects.reads[:MAX_PATHS]:
            session.seen.pop(path, None)
    went_wrong = past.failed or _went_wrong(head)
    past.outcome = digest([_steady(head), tail] if went_wrong else text)
    past.polls = _is_unfinished(head, effects) or (past.polls and not _is_final(head, past, effects))
    sightings.note_result(session, effects, text, failed=past.failed)
    uncommitted.note_result(session, effects, head)
    if not effects.only_reads() and any(map(scope_of, effects.commands)):
        session.failing = failing_names(text, exited_badly=past.failed)
    for key, said in _facts(head, past, effects, session):
        remember(session.facts, key[:MAX_PATH_CHARS], quote(said), MAX_FACTS)


def _steady(text: str) -> str:
    """Without the times, addresses and ids that differ between two runs of one failure."""
    return str(_compiled(_VOLATILE).sub(b"", text.encode(errors="replace")).decode(errors="replace"))


_compiled = cache(re2.compile)


def _is_unfinished(text: str, effects: Effects) -> bool:
    """Whether the result says to ask again later, which source code that is shown never does."""
    if effects.writes:
        return False
    shows_code = any(language_of(path) not in ("data", "prose", "config") for path in effects.reads)
    return not shows_code and _may_be_unfinished(text[:300]) and _UNFINISHED.search(text[:300]) is not None


def _is_final(text: str, past: Past, effects: Effects) -> bool:
    """Whether the answer to a poll is one that no waiting will change."""
    if _FINAL.search(text[:300]):
        return True
    # A pause before a build or an install that fails makes no poll of it.
    builds = any(command.program in _BUILDERS for command in effects.commands)
    return past.failed and (builds or not is_waiting(effects)) and not _NOT_UP_YET.search(text[:300])


def _facts(text: str, past: Past, effects: Effects, session: Session) -> Iterator[Fact]:
    for name in said_missing(text):
        if not may_change(effects) and any(name in command.args for command in effects.commands):
            yield f"missing:{Workspace(session.root).locate(name, effects.cwd)}", ""
    if not past.failed:
        yield from facts_of_success(text, effects)
        return
    if (path := only_read(effects)) and not may_change(effects) and MISSING.search(text[:300]):
        yield f"missing:{path}", ""
    yield from facts_of_failure(text, effects, past.fingerprint)
