from errata.processors.sessions.check import Check, Found, Stopped
from errata.processors.sessions.quote import quote


def find(session: Stopped) -> Found | None:
    if not session.source_changes:
        return None
    last, ran = session.source_changes[-1], session.work.ran
    if ran and ran >= last.at:
        return None
    session.require_what_followed(last.at)
    return Found(f"Nothing was run after the last change to {quote(last.change.path)}, {last.at}.", [last.at])


RULE = Check(
    "untested_change",
    "session",
    "flag",
    severity="low",
    did="never tested their last change",
    meaning="Nothing ran after the last change to the source.",
    spares="Changes to docs, comments, configuration, tests and scratch files.",
    example="The tests pass, `cart.py` is edited once more, and the session stops.",
    advice="Run the tests again after your last change to the source.",
    find=find,
    sends_back=lambda session: not session.closing.admits_no_test,
)
