"""A session's story in words, for `errata explain`: what went wrong, the evidence, and then its steps."""

from collections.abc import Iterator

from errata.auditors.dossier import whole_dossier
from errata.auditors.outcomes.story import Story
from errata.cli.event_text import Passage
from errata.processors.catalogue import BUILT_IN
from errata.report.document import counted, excerpt
from errata.report.gist import gist, last_words
from errata.report.sessions import result_of
from errata.schemas.events.findings import Flag
from errata.streams.home import Home
from errata.streams.lookups import SessionStep

_MOST_FLAGGED = 8


def narrate_session(home: Home, story: Story, *, every_step: bool) -> Iterator[Passage]:
    yield "Session", f"{story.session_id}: {result_of(story.standing)}"
    yield from _findings(story)
    if (outcome := story.outcome) and outcome.success is not None:
        said = f"It {'succeeded' if outcome.success else 'failed'}"
        yield (
            "Outcome",
            said + f", says {outcome.author}" * bool(outcome.author) + f". {outcome.comment or ''}".rstrip(),
        )
    mistakes = _mistakes(home, story)
    for flag in mistakes[:_MOST_FLAGGED]:
        yield "Mistake", f"{flag.rule}, {story.step_of(flag.action_id)} ({flag.action_id})\n{flag.message}"
    if more := len(mistakes[_MOST_FLAGGED:]):
        yield "", f"And {more:,} more."
    if story.task:
        yield "Task", gist(story.task, 400)
    findings = story.judgement.findings if story.judgement else []
    if every_step:
        for step in story.steps:
            yield f"{'  sub-step' if step.by_subagent else 'Step'} {step.number}", _line(story, step)
    else:
        if not any(story.steps[-1].action_id in finding.evidence for finding in findings):
            yield "Last step", _evidence(story, story.steps[-1].action_id)
        yield "Steps", f"{counted(len(story.steps), 'action')} by {story.agent}. --steps lists them."


def _findings(story: Story) -> Iterator[Passage]:
    if (judgement := story.judgement) is None:
        return
    shown: set[str] = set()
    for finding in judgement.findings:
        yield "Finding", f"{finding.rule} ({finding.severity}): {finding.message}"
        for action_id in finding.evidence:
            if action_id not in shown:
                yield "  evidence", _evidence(story, action_id)
        shown.update(finding.evidence)
    for unjudged in judgement.not_evaluated:
        yield "Not evaluated", f"{unjudged.rule}: {unjudged.reason}"
    if since := story.steps_since_judged:
        yield "", f"It has gone on for {counted(since, 'action')} since it was judged."


def _mistakes(home: Home, story: Story) -> list[Flag]:
    """The first of each kind, without those that a person overturned."""
    first: dict[tuple[str, str], Flag] = {}
    for name in dict.fromkeys(step.session_id for step in story.steps):
        for flag in home.store.events(Flag, session_id=name, agent=story.agent):
            if flag.rule not in BUILT_IN or BUILT_IN[flag.rule].mistake:
                first.setdefault((flag.rule, flag.subject or flag.message), flag)
    return [
        flag
        for flag in first.values()
        if story.step_of(flag.action_id)
        and whole_dossier(home, flag.action_id).was_right(flag.rule) is not False
    ]


def _evidence(story: Story, action_id: str) -> str:
    if not (action := story.store.action(action_id)):
        return f"{action_id} (pruned)"
    heading = f"{story.step_of(action_id) or 'a step'}, {action.tool or action.action_type} ({action_id})"
    result = [f"→ {line}" for line in last_words(action)]
    return "\n".join(filter(None, [heading, gist(action.input, 400), *result]))


def _line(story: Story, step: SessionStep) -> str:
    action = story.store.action(step.action_id)
    if action is None:
        return "(pruned)"
    result = f" → failed: {excerpt(' '.join(last_words(action)[-1:]), 80)}" * (action.error is not None)
    return (
        f"{action.tool or action.action_type}: {gist(action.input, 100) or gist(action.output, 100)}{result}"
    )
