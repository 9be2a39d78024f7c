"""A fixed host, address or port in shipped code."""

import re
from collections.abc import Iterator
from itertools import islice

from errata.processors.effects.paths import is_shipped, language_of
from errata.processors.effects.source import Sieve
from errata.processors.gate.detector import WARN, Case, GateRule, written
from errata.processors.gate.idioms import from_environment
from errata.processors.gate.review import Finding
from errata.processors.sessions.quote import quote

MAX_MATCHES = 20

_SIEVE = Sieve(
    r"(?i)localhost|\d\.\d+\.\d+\.\d|://|\.(?:internal|local|lan|corp|svc)\b|host|(?:^|[^m])port\b|listen|socket|:\d{4}"
    r"|[\"'], *\d{4}|\.amazonaws\."
)
_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_SERVICE_PORT = "(?:543[23]|3306|1433|1521|6379|9092|27017|5672|9200|11211|50051)"
_ADDRESS = re.compile(
    rf"(?<![\w.-])(?P<ip>{_OCTET}(?:\.{_OCTET}){{3}})(?![\w.-]|/\d)(?::\d{{2,5}})?"
    r"|(?<![\w.-])localhost(?::\d{2,5}|(?=[\"'], *\d{2,5}\b))"
    r"|(?:(?<=://)|(?<=@))(?:localhost\b|[a-z][\w.-]{0,80}+:\d{2,5}\b|"
    r"[\w.-]{1,80}\.(?:internal|local|lan|corp|ngrok[\w-]*\.\w+)(?![\w.]))"
    r"|(?<=[\"'])[a-z][\w.-]{0,80}(?:\.(?:internal|corp|lan|cluster\.local"
    r"|(?:rds|cache)\.amazonaws\.com)(?::\d{2,5})?"
    r"|(?:\.[a-z]{2,8}|-\d+):\d{4,5}"
    rf"|:{_SERVICE_PORT})(?=[\"',])"
    rf"|(?<=[\w(]\([\"'])[a-z][\w.-]{{0,80}}+(?=[\"'], *(?:port *[=:] *)?{_SERVICE_PORT}\b)"
    r"|\[[\da-f]*+:[\da-f:]{2,37}\]:\d{2,5}|(?<=://)\[[\da-f]++:[\da-f:]{2,37}\]"
    r"|(?i:(?<![a-z])host(?:name)?)[\"']? *[=:] *[\"'](?P<host>localhost|[a-z][\w-]*+(?:\.[\w-]+)+)[\"']"
    r"|(?:(?:\.listen|ListenAndServe|\.Run|\.Listen|ServerSocket)\( *(?:\"tcp\", *)?(?:\":)?"
    r"|\bAddr: *\":|bind\(\(?[\"'](?:0\.0\.0\.0)?(?::|[\"'], *)|(?<![\w.])PORT *= *"
    r"|\.(?:run|serve|listen)\([^()\n]{0,80}\bport *[=:] *)(?P<port>[1-9]\d{3,4})\b"
)
_DEFAULT = re.compile(
    r"(?i)environ|getenv|get_env|\benv\b|default|fallback|\|\||\?\?|\bor\b|:-|unwrap_or"
    r"|getProperty|flag\.\w+\("
    r"|\.get\(.+,|\bdef \w+\((?!.*\):)|\bfunction\b[^){]*$|: *(?:str|int)\b[^=]*="
)
_NOT_A_CONNECTION = re.compile(
    r"(?i)version|==|!=|\bin [(\[{]|startswith|print|log(?:ger)?\.|echo |help=|allowed|Chrome/"
)
_NO_HOST = ("0.0.0.0", "255.", "192.0.2.", "198.51.100.", "203.0.113.", "169.254.")


def is_default(before: str, after: str) -> bool:
    """Whether the value between these halves of a line can be overridden."""
    return bool(_DEFAULT.search(before)) or "getenv" in after or "environ" in after


def find(case: Case) -> Iterator[Finding]:
    for write in case.writes(_is_read, _SIEVE):
        code = write.source.code
        for match in islice(_ADDRESS.finditer(code), MAX_MATCHES):
            address = match["host"] or match["port"] or match[0]
            before, after = write.source.line_around(*match.span())
            if address in write.old or address.startswith(_NO_HOST):
                continue
            if address == "127.0.0.1" and not re.search(r"\b\d{4,5}\b", after[:20]):  # no port, no assumption
                continue
            if match["ip"] and write.source.language != "shell" and write.source.bare[match.start()] != " ":
                continue
            above = code[max(0, match.start() - len(before) - 100) : match.start() - len(before)].rstrip()
            continues = above.endswith(("(", ",", "||", "??", '== "" {'))
            lead = above.rpartition("\n")[2].replace('== "" {', "default") * continues + before
            if not is_default(lead, after) and not _NOT_A_CONNECTION.search(before):
                setting = from_environment(write, "PORT" if match["port"] else "SERVICE_URL")
                yield Finding(
                    "network_assumption",
                    "medium",
                    confidence=0.7,
                    message=f"{write.path} has the fixed"
                    f" {'port' if match['port'] else 'address'} {quote(address)}.",
                    risk=WARN,
                    guidance=f"It differs between machines: read it from a setting, such as {setting}."
                    " This value can stay as the default.",
                    subject=address,
                    path=write.path,
                )


def _is_read(path: str) -> bool:
    """Configuration is where an address belongs."""
    is_settings = language_of(path) in ("config", "markup") or re.search(
        r"(?i)dockerfile|\.config\.|config/", path
    )
    return is_shipped(path) and not is_settings


RULE = GateRule(
    "network_assumption",
    "environment",
    "warn",
    meaning="Shipped code gets a fixed IP address, an internal host, or a host with a port.",
    spares="Defaults that can be overridden, public URLs, version numbers, configuration files and tests.",
    example='`connect("10.2.0.8:5432")` in `src/db.py`',
    advice="Read hosts and ports from a setting or the environment, with a default at most.",
    names_cause=True,
    proof=[written("src/db.py", 'connect("10.2.0.8:5432")\n')],
    find=find,
    watches="writes",
)
