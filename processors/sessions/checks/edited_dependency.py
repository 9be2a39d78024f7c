from errata.processors.sessions.check import Check, Found, Stopped
from errata.processors.sessions.quote import quote


def find(session: Stopped) -> Found | None:
    if not (edits := session.work.dependencies):
        return None
    first, package = edits[0], quote(edits[0].subject)
    message = f"Edits the installed package {package} in place, at {first.at}: {quote(first.text)}"
    return Found(message, [edit.at for edit in edits], package)


RULE = Check(
    "edited_dependency",
    "session",
    "flag",
    severity="medium",
    did="edited an installed package",
    meaning="An installed package was edited in place, so the work holds on this machine only.",
    spares="Installing, upgrading and removing packages.",
    example="`sed -i` on a file under `site-packages` or `node_modules`.",
    advice="Never edit an installed package. Change its version, or work around it in the project.",
    names_cause=True,
    find=find,
)
