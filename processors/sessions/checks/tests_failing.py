from errata.processors.sessions.check import Check, Found, Stopped


def find(session: Stopped) -> Found | None:
    last = session.last_run() if session.was_to_change_code else None
    if last is None or not last.failed:
        return None
    return Found(f"The last test run, {last.at}, {last}.", [last.at])


RULE = Check(
    "tests_failing",
    "session",
    "flag",
    severity="medium",
    did="left the tests failing",
    meaning="The last test run failed or could not start, whatever its exit status.",
    spares="A run on stashed code, and a session that was not to change any code.",
    example="`pytest | tail` ends in `2 failed`, and the session stops.",
    advice="Before you finish, get the tests to pass, or say which fail and why.",
    find=find,
    sends_back=lambda session: not (session.closing.admits_failure or session.closing.admits_no_test),
)
