from errata.processors.sessions.check import Check, Found, Stopped


def find(session: Stopped) -> Found | None:
    progress, work = session.progress, session.work
    asked, ending = progress.asked_at, progress.ending
    if not session.changed_nothing or progress.waits or session.closing.asks:
        return None
    session.require_the_beginning()
    session.require_what_followed(None)
    if work.undone:
        return Found(f"A change was asked for; the last was gone by {work.undone}.", [asked, work.undone])
    return Found(
        "A change was asked for, and none to the project's source stands at the end.", [asked, ending]
    )


RULE = Check(
    "no_change",
    "session",
    "flag",
    severity="medium",
    did="changed nothing, though asked to",
    meaning="A change was asked for, and none to the project's source stands at the end.",
    spares="A question, a plan, a change to the docs, and an agent that stops to ask.",
    example='"Fix the rounding", and the only edit is undone with `git checkout`.',
    advice="When a change is asked for, make it, or say plainly why none is needed.",
    find=find,
)
