"""A CI job's ruling, as Markdown for its summary or for a comment on a pull request."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from errata.analytics.reader import Row
from errata.analytics.regression import MOST_NAMED, Ruling
from errata.report.comparison import change_row
from errata.report.document import counted, dollars, excerpt
from errata.report.sessions import reasons, task_title
from errata.schemas.printable import printable

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~]")


def as_markdown(ruling: Ruling) -> str:
    parts = [f"### Errata: {_heading(ruling)}", *ruling.obstacles, *_measures(ruling), *_named(ruling)]
    parts += ruling.caveats
    if ruling.behind or ruling.offences:
        parts.append("`errata explain ID` shows the evidence.")
    return printable("\n\n".join(parts))


def _heading(ruling: Ruling) -> str:
    found = []
    if ruling.worse and (sides := ruling.comparison):
        found.append(f"{_code(sides.second)} is worse than {_code(sides.first)}")
    if fired := dict.fromkeys(offence["rule"] for offence in ruling.offences):
        found.append(f"{', '.join(map(_code, fired))} fired")
    if found:
        return f"failed. {'; '.join(found)}"
    if ruling.obstacles:
        return "could not tell"
    if ruling.tested and (sides := ruling.comparison):
        found.append(f"{_code(sides.second)} is not clearly worse than {_code(sides.first)}")
    if ruling.rules:
        where = f" in {counted(ruling.sessions, 'session')}" * bool(ruling.sessions)
        found.append(f"no {' or '.join(map(_code, ruling.rules))}{where}")
    return f"passed. {'; '.join(found)}"


def _measures(ruling: Ruling) -> Iterator[str]:
    if not (sides := ruling.comparison):
        return
    lines = [f"| | {_text(sides.first)} | {_text(sides.second)} | Change (95%) | |", "|---|--:|--:|---|---|"]
    for change in sides.changes:
        is_usual = change.name in ("success", "with_findings", "session_cost_usd")
        if (is_usual or change in ruling.tested) and (change.first or change.second):
            *cells, finding = map(_text, change_row(change))
            word = f"**{finding}**" if change in ruling.worse else finding
            lines.append(
                f"| {' | '.join(cells)} | {word}{'' if change in ruling.tested else ' (not tested)'} |"
            )
    if lines[2:]:
        yield "\n".join(lines)


def _named(ruling: Ruling) -> Iterator[str]:
    for rule, group in groupby(ruling.offences, itemgetter("rule")):
        offences = list(group)
        named = [(each["session_id"] or each["action_id"], each["message"]) for each in offences[:MOST_NAMED]]
        yield _listed(f"{_code(rule)} fired in:", named, len(offences))
    for change in ruling.worse:
        if change.name in ruling.behind:
            sessions, total = ruling.behind[change.name]
            named = [(each["session_id"], _why(change.name, each)) for each in sessions]
            yield _listed(f"The sessions behind {_code(change.name)}, worst first:", named, total)


def _why(measure: str, session: Row) -> str:
    if measure == "session_cost_usd" and session["cost_usd"] is not None:
        return dollars(session["cost_usd"], estimate=session["cost_is_estimate"])
    if session["task"] and not (session["findings"] or session["mistakes"] or session["comment"]):
        return f'No rule found why. Its task: "{task_title(session["task"], 100)}"'
    said = dict(reasons(session))
    return said.get(measure) or next(iter(said.values()), "")


def _listed(heading: str, named: list[tuple[str, str]], total: int) -> str:
    lines = [f"- {_code(name)}: {_text(sentence)}" for name, sentence in named]
    return "\n".join([heading, "", *lines, *[f"- and {total - len(named):,} more"] * (total > len(named))])


def _text(text: str) -> str:
    """An agent's words must not become markup."""
    return _MARKUP.sub(r"\\\g<0>", excerpt(text))


def _code(text: str) -> str:
    return "`" + excerpt(text, 512).replace("`", "'") + "`"
