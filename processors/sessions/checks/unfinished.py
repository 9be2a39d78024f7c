from errata.processors.sessions.check import Check, Found, NotEvaluated, Stopped


def find(session: Stopped) -> Found | None:
    progress, closing = session.progress, session.closing
    ending = progress.ending
    if ending is None:
        return None
    if progress.lacks_content:
        raise NotEvaluated("the closing message was not recorded")
    if progress.closing is None:
        if not (progress.talks if progress.work else progress.replies):
            raise NotEvaluated("the log holds none of the agent's messages")
        return Found(f"Stops at {ending}, with no closing message.", [ending])
    if progress.work is None:  # to turn a request down, or to promise a call back, may be the job
        return None
    if words := closing.breaks_off:
        return Found(f'Stops in the middle of its work, on "{words}".', [ending])
    if (words := closing.gives_up) and not closing.success:
        return Found(f'Gives up: "{words}".', [ending])
    return None


RULE = Check(
    "unfinished",
    "session",
    "flag",
    severity="medium",
    did="stopped half way",
    meaning="There is no closing message, or it gives up.",
    spares="A session that its user interrupted or that is still being written, and a hand-over to a person.",
    example='The log ends on "Now let me run the tests:".',
    advice="Carry the task through, and end with an account of what was done.",
    find=find,
)
