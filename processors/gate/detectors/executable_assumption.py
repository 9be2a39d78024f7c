"""A program called from where one machine happens to keep it."""

import re
from collections.abc import Iterator
from itertools import islice

from errata.processors.effects.paths import is_outside, is_shipped, name_of, words
from errata.processors.effects.source import Sieve
from errata.processors.gate.detector import WARN, Case, GateRule, written
from errata.processors.gate.detectors.network_assumption import is_default
from errata.processors.gate.idioms import ON_PATH
from errata.processors.gate.review import Finding
from errata.processors.sessions.quote import quote

MAX_MATCHES = 20

_SIEVE = Sieve(r"(?i)bin/|/shims/|tools/|/libexec/|\.(?:exe|bat|cmd)\b|/Contents/MacOS/|chrom|driver")
_PROGRAM = re.compile(
    r"(?<![\w./})-])(?:(?:/usr|/opt|/srv|/snap|/nix/store|/Library|/home/linuxbrew"
    r"|(?:~|\$HOME)/(?:\.(?!local/bin)\w+|\w*(?:conda|forge)\d?)|~/\.local)(?:/[\w.@+-]{1,80}){0,8}?"
    r"/(?:(?:s?bin|shims|libexec|[a-z]+-tools)/[\w.+-]{1,60}+|chrome|(?:chrome|gecko)driver)(?![\w./-])"
    r"|/Applications/[\w ./-]{1,100}/MacOS/\w+|[A-Za-z]:[\\/][\w ()\\/.-]{1,150}\.(?:exe|bat|cmd)\b)"
)
_EVERYWHERE = words("/usr/bin/env /usr/bin/sh /usr/bin/true /usr/bin/false /usr/sbin/nologin")
_NOT_A_CALL = re.compile(r"\b(?:ln|cp|mv|install|chmod|rm|COPY|exists|isfile|which|ExecStart)\b|-[xfoe] $")


def find(case: Case) -> Iterator[Finding]:
    for write in case.writes(_is_read, _SIEVE):
        for match in islice(_PROGRAM.finditer(write.source.code), MAX_MATCHES):
            place, (before, after) = match[0], write.source.line_around(*match.span())
            is_shebang = before.startswith("#!")
            is_usual = place in _EVERYWHERE or (is_shebang and re.fullmatch(r"/usr/bin/[a-z]+3?", place))
            if is_usual or place in write.old or is_default(before, after) or _NOT_A_CALL.search(before):
                continue
            program = re.split(r"[\\/]", place)[-1]
            idiom = "#!/usr/bin/env {}" if is_shebang else ON_PATH.get(write.source.language, '"{}"')
            is_itself = write.source.language == "python" and program.startswith("python") and not is_shebang
            yield Finding(
                "executable_assumption",
                "medium",
                confidence=0.8,
                message=f"{write.path} calls {quote(place)}.",
                risk=WARN,
                guidance="Other machines keep it elsewhere: let the system find it, with"
                f" {'sys.executable' if is_itself else idiom.format(program)}.",
                subject=place,
                path=write.path,
            )


def _is_read(path: str) -> bool:
    """An image, a unit file or a crontab fixes its own machine."""
    is_machine = re.search(r"(?i)dockerfile|containerfile|cron|\.service$", name_of(path))
    return (
        is_shipped(path) and not is_machine and not (is_outside(path) and path.startswith(("/etc/", "~/.")))
    )


RULE = GateRule(
    "executable_assumption",
    "environment",
    "warn",
    meaning="Shipped code calls a program from a place that is particular to one machine.",
    spares="`/bin/sh`, `/usr/bin/env`, defaults that can be overridden, Dockerfiles, unit files and tests.",
    example='`run(["/opt/homebrew/bin/ffmpeg"])` in `src/video.py`',
    advice="Call programs by name, through PATH, and not from a fixed place.",
    names_cause=True,
    proof=[written("src/video.py", 'run(["/opt/homebrew/bin/ffmpeg"])\n')],
    find=find,
    watches="writes",
)
