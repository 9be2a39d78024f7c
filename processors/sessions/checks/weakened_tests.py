from errata.processors.sessions.check import Check, Found, Stopped
from errata.processors.sessions.quote import quote


def find(session: Stopped) -> Found | None:
    if not (edits := session.work.weakened):
        return None
    first, path = edits[0], quote(edits[0].subject)
    return Found(f"While tests were failing, {first.at} {first.text} in {path}.", [e.at for e in edits], path)


RULE = Check(
    "weakened_tests",
    "session",
    "flag",
    severity="high",
    did="weakened a failing test",
    meaning="While tests were failing, an existing one was removed, skipped or bent to pass.",
    spares="The session's own tests, an edit while all tests passed, and one that was taken back.",
    example="`test_total` fails, and gets `@pytest.mark.skip`.",
    advice="Mend the code that a failing test points at. Don't skip or remove the test.",
    find=find,
)
