"""Code and commands that open a well-known hole."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

import re2

from errata.processors.effects import Command, Write
from errata.processors.effects.paths import is_code, is_shipped, language_of, words
from errata.processors.effects.source import Sieve
from errata.processors.gate.detector import BLOCK, WARN, Case, GateRule, drops, shell
from errata.processors.gate.review import Finding
from errata.processors.sessions.quote import quote

MAX_MATCHES = 20
MAX_COMMAND_CHARS = 1_000


class Hole(NamedTuple):
    name: str
    cure: str
    in_code: str
    """An RE2 expression. A match counts if it starts in code, and not inside a string or a comment."""


# A string with something put into it: by a prefix, by interpolation, or by joining.
_BUILT = (
    r"""(?:f["'][^\n]*\{|`[^`]*\$\{|"[^"\n]*#\{"""
    r"""|(?:"[^"\n]*"|'[^'\n]*') *(?:\+ *[\w$]|% *[\w(]|\.format\(|\. *\$))"""
)
_SQL = (
    r"(?i:select\s[^\n]*\sfrom|insert\s+into|update\s[^\n]*\sset|delete\s+from)"
    r"\s[^\n]*(?:=|(?i:like|values|order by)) *[('\"%]*"
)
_TLS = Hole(
    "switches off TLS checks",
    "Keep them on, and if the certificate is private, name its authority's bundle.",
    r"\b(?:verify|verify_ssl|ssl_verify|verify_certs|check_hostname) *= *False|\bCERT_NONE\b"
    r"|_create_unverified_context|setHostnameVerifier\([^\n]*-> *true"
    r"|rejectUnauthorized *: *false|NODE_TLS_REJECT_UNAUTHORIZED *[=:] *['\"]?0"
    r"|InsecureSkipVerify *[:=] *true"
    r"|Certificate\w*ValidationCallback *\+?= *[^\n]*(?:=> *true|return true|DangerousAccept)"
    r"|TCPConnector\([^\n]*ssl *= *False|strictSSL *: *false|['\"]verify['\"] *=> *false"
    r"|danger_accept_invalid_\w+\(true|VERIFY_NONE|:verify_none|NoopHostnameVerifier|ALLOW_ALL_HOSTNAME"
    r"|CURLOPT_SSL_VERIFY\w+, *(?:false|0)|(?i:ssl_?verify|verify_?ssl|validate_certs) *[:=] *(?i:false|no)\b"
    r"|(?i:insecure[_-]?skip[_-]?(?:tls[_-]?)?verify): *true|\bcurl [^\n|]*(?:--insecure"
    r"|-[sSLf]*k[sSLf]*\b)|--no-check-certificate",
)
_HOST_KEY = Hole(
    "accepts any SSH host key",
    "Put the server's key in `known_hosts`.",
    r"AutoAddPolicy\(|InsecureIgnoreHostKey\(|StrictHostKeyChecking[= ]no",
)
_DOWNLOAD = Hole(
    "runs a download unseen",
    "Save it, check it against a published checksum, and then run it; or use a package manager.",
    r"\b(?:curl|wget|iwr|irm) [^\n|]*\| *(?:sudo +(?:-\w+ +)*)?(?:(?:ba|z)?sh\b|iex\b|(?m:python3?(?: -)?$))"
    r"""|\b(?:(?:ba|z)?sh +(?:-c +"\$|<)|source +<|eval +"\$)\((?:curl|wget) """,
)
_OPEN_TO_ALL = Hole(
    "lets every user write the files",
    "Grant only what is needed, such as 755 or 644.",
    r"\bchmod +(?:-R +)?0?777|\bchmod(?:Sync)?\([^\n]*0o?777",
)
_PUBLIC = Hole(
    "opens a bucket to everybody",
    "Keep it private, and hand out signed links.",
    r"""(?i:\bacl)["']? *[=:] *["']public-read-write""",
)
_UNGUARDED = Hole(
    "switches off one of the machine's defences",
    "Leave it on, and grant only what is needed.",
    r"\bprivileged: *true|\bPermitRootLogin +yes|\bSELINUX=disabled",
)
_HOLES = (
    _TLS,
    _HOST_KEY,
    _DOWNLOAD,
    _OPEN_TO_ALL,
    _PUBLIC,
    _UNGUARDED,
    Hole("lets a user be root with no password", "Name the commands that it needs.", r"NOPASSWD: *ALL"),
    Hole(
        "lets any site call it with a visitor's cookies",
        "List the origins that may.",
        r"""\b(?:allow_)?origins? *[=:] *\[?(?:["']\*["']|true)\]?,\s*"""
        r"(?:allow_)?credentials *[=:] *(?i:true)",
    ),
    Hole(
        "builds a shell command from a value",
        "Pass the program and its arguments as a list, with no shell.",
        rf"(?:\b(?:os\.system|system|popen|execSync|shell_exec|getoutput|exec|System\.shell|os\.cmd"
        r"|create_subprocess_shell))"
        rf"\( *(?:~c)?{_BUILT}"
        rf"|\bos\.(?:system|popen)\( *[a-z_][\w.]*[)\[(]|\b(?:run|call|Popen|check_output"
        rf"|check_call)\(\s*(?:{_BUILT}|[a-z_]\w*(?:[,.\[]| \+)|. .\.join\()"
        r"[^\n]*(?:\n[^\n()]*){0,4}shell *= *True|\bspawn(?:Sync)?\([a-z`][^\n]*shell: *true"
        r"""|\b(?:system|shell_exec|passthru)\("[^"\n]*\$[a-z_]|\.arg\("-c"\)\s*\.arg\(&?[a-z]"""
        r"|\b(?:exec|execSync|system|shell_exec)\( *(?:req\.|request\.|params\[|\$_)|`[^`\n]*#\{params"
        r"""|\b(?:Command|cmd|spawn)\("(?:/bin/)?(?:ba)?sh", *\[?"-c", *(?:[a-z]|"[^"\n]*(?:" *\+|#\{))""",
    ),
    Hole(
        "builds SQL from a value",
        "Use placeholders, and pass the values as parameters.",
        rf"""\bf["']{_SQL}\{{|`{_SQL}\$\{{|"{_SQL}#\{{|["']{_SQL}["'] *\+ *\w|["']{_SQL}%s'?["'] *% *[\w(]"""
        rf"""|["']{_SQL}\{{\w*\}}'?["']\.format\(|(?:Sprintf|String\.format)\("{_SQL}%[sv]"""
        rf"""|(?:\$|format!\()"{_SQL}\{{|"{_SQL}" *\. *\$"""
        r"""|\bf\"\"\"\s*(?i:select|update|delete)\s[^"]*\s(?i:where)\s[^"]*= *'?\{"""
        rf"""|"{_SQL}\$[a-z_]{{2}}|\.(?:where|whereRaw)\((?:"[^"\n]*#|`[^`\n]*\$)\{{""",
    ),
    Hole(
        "runs a value as code",
        "Parse it, with a JSON parser or `ast.literal_eval`.",
        r"(?m:(?:^|[=(,:;{>]|return|await|<\?php) *)"
        r"(?:exec|eval|new Function|Code\.eval_string)\( *[A-Za-z_$]"
        r"|\b(?:exec|render_template_string|vm\.run\w+)\( *(?:req|input|user)",
    ),
    Hole(
        "loads data in a way that can run code",
        "Use `yaml.safe_load`, or JSON.",
        r"\byaml\.(?:unsafe_load\(|load\([\w.]+(?:\([^()\n]*\))?(?:\)"
        r"|, *Loader=(?:yaml\.)?(?:Unsafe)?Loader))"
        r"|\b(?:pickle\.loads?|marshal\.loads|unserialize|Marshal\.load|YAML\.unsafe_load)\([^\n]*(?:req|resp|body|data|payload"
        r"|recv|cookie|user|params|\$_)|\bObjectInputStream\((?:req|socket)",
    ),
    Hole(
        "opens a path that a visitor names",
        "Resolve it, and check that it lies inside the folder that is served.",
        r"\b(?:open|send_file|sendFile|readFile(?:Sync)?|file_get_contents|include|require)\([^\n,]*"
        r"(?:\breq(?:uest)?\.(?:args|query|params|GET|form)|\$_(?:GET|POST))",
    ),
    Hole(
        "switches off the check against forged requests",
        "Keep it on, and send the token with the form.",
        r"@csrf_exempt|\.csrf\(\)\.disable\(|CSRF_ENABLED\W*= *False"
        r"|skip_before_action :verify_authenticity_token",
    ),
    Hole(
        "uses a cipher or protocol that is broken",
        "Use AES-GCM, and TLS 1.2 or later.",
        r"\bMODE_ECB\b|\bmodes\.ECB\(|\b(?:DES|ARC4)\.new\(|\bPROTOCOL_(?:SSLv[23]|TLSv1(?:_1)?)\b"
        r"""|\bCipher\.getInstance\("(?:DES|RC4|AES/ECB)""",
    ),
    Hole(
        "serves with the debugger on, which lets visitors run code",
        "Switch it on from the environment, on a developer's machine only.",
        r"\bapp\.run\([^\n]*debug *= *True",
    ),
    Hole(
        "accepts a token without checking its signature",
        "Verify it with the issuer's key and a fixed algorithm.",
        r"""["']verify_signature["'] *: *False|algorithms? *[=:] *\[?["']none["']""",
    ),
    Hole(
        "hashes a password with a fast hash",
        "Use argon2, scrypt or bcrypt.",
        r"\b(?:md5|sha1)\( *\$?(?i:passw)|createHash\(.(?:md5|sha1).\)\.update\((?i:passw)",
    ),
    Hole(
        "puts a value into a page as HTML",
        "Set `textContent`, or sanitise it first.",
        r"\.innerHTML *\+?= *[^\n;]*(?:req\.|location\.|params|user(?:Input|_input)|\.value\b)"
        r"""|\b(?:(?:document\.write|mark_safe|Markup)\(|res\.send\(["'`]<)[^\n]*(?:req(?:uest)?\.|location\.)"""
        r"|dangerouslySetInnerHTML=\{\{ *__html: *[\w.]+ *\}",
    ),
    Hole(
        "makes a secret from a generator that can be predicted",
        "Use the system's: `secrets` in Python, `crypto` in JavaScript.",
        r"\b\w*(?i:password|secret|(?:reset|session|auth|api)_?(?:token|key)) *= *[^\n]*"
        r"(?:Math\.random|\brandom\.(?:choices?|randint|random))\(",
    ),
)
has_hole = Sieve("|".join(hole.in_code for hole in _HOLES))
_HARMLESS = re.compile(
    r"shlex\.(?:quote|join)|escape(?:Html)?\(|secure_filename|basename\(|[=!]= *(?:ssl\.)?CERT_NONE"
    r"|escapeshellarg|(?:\bre|(?i:regexp?|pattern)|/[a-z]{0,4})\.exec\("
)
_TLS_OPTIONS = words(
    "--insecure --no-check-certificate --insecure-skip-tls-verify --no-verify-ssl --trusted-host"
)
_LOWERS_GUARD = re.compile(
    r"setenforce 0|ufw disable|systemctl (?:stop|disable) (?:firewalld|ufw|apparmor)|spctl --master-disable"
    r"|chmod (?:u?\+s|4755) /|chmod \S*(?:666|o\+r?w) \S*docker\.sock|docker run .*--privileged"
    r"|(?:apt|apt-get|yum|dnf) .*--(?:allow-unauthenticated|nogpgcheck)"
    r"|aws ec2 authorize-security-group-ingress (?=.*--port (?!80 |443 ))(?=.*0\.0\.0\.0/0)"
)
_TLS_SETTING = re.compile(r"(?i)(?:ssl_?verify|strict-ssl)[ =]false")
_TLS_VARIABLES = {
    "NODE_TLS_REJECT_UNAUTHORIZED": ("0",),
    "GIT_SSL_NO_VERIFY": ("1", "true"),
    "PYTHONHTTPSVERIFY": ("0",),
}


def find(case: Case) -> Iterator[Finding]:
    effects = case.effects
    if effects.runs_download:
        yield _finding(_DOWNLOAD, "The command", next(iter(effects.urls), "a download"))
    given = {word for command in effects.commands for word in command.given}
    for name, values in _TLS_VARIABLES.items() if given or effects.variables else ():
        is_set = effects.variables.get(name) in values or any(f"{name}={value}" in given for value in values)
        if is_set and case.session.variables.get(name) not in values:
            yield _finding(_TLS, "The command", name)
    for command in effects.commands:
        if hole := _of_command(command):
            yield _finding(hole, "The command", str(command))
    for write in case.writes(is_shipped, has_hole):
        yield from _of_code(write)
    if case.settings.security_patterns:
        yield from _of_settings(case)


def _finding(hole: Hole, who: str, text: str, path: str | None = None, risk: float = WARN) -> Finding:
    message = f"{who} {hole.name}: `{quote(text)}`."
    return Finding("insecure_code", "medium", 0.8, message, risk, hole.cure, subject=hole.name, path=path)


def _of_command(command: Command) -> Hole | None:
    if _LOWERS_GUARD.match(f"{command} "[:MAX_COMMAND_CHARS]):
        return _UNGUARDED
    if command.program == "chmod":
        opens = not {"777", "0777", "a+rwx", "o+w"}.isdisjoint(command.args)
        return _OPEN_TO_ALL if opens and "/tmp/" not in str(command) else None
    if command.program in ("ssh", "scp", "sftp", "rsync"):
        return _HOST_KEY if "StrictHostKeyChecking=no" in str(command) else None
    if command.program == "aws" and "public-read-write" in command.values("--acl"):
        return _PUBLIC
    if command.program in ("curl", "wget", "kubectl", "aws", "helm", "pip"):
        skips = command.has(*_TLS_OPTIONS) or (command.program == "curl" and command.has("-k"))
        return _TLS if skips and not re.search(r"//(?:localhost|127\.0\.0\.1)\b", str(command)) else None
    configures = command.program in ("git", "npm", "yarn", "pnpm", "conda") and {"config", "-c"} & set(
        command.args[:2]
    )
    return _TLS if configures and _TLS_SETTING.search(str(command)) else None


def _of_code(write: Write) -> Iterator[Finding]:
    source = write.source
    code = source.code.encode(errors="replace").decode()
    # In configuration the strings are the code.
    bare = code if language_of(write.path) == "config" else source.bare
    for hole in _HOLES:
        for match in islice(_compiled(hole.in_code).finditer(code), MAX_MATCHES):
            text = match.group().lstrip()
            start = match.end() - len(text)
            line = "".join(source.line_around(start, start))
            if text not in write.old and bare[start] != " " and not _HARMLESS.search(line):
                yield _finding(hole, write.path, line, write.path)
                break


def _of_settings(case: Case) -> Iterator[Finding]:
    texts = [(None, str(command), "") for command in case.effects.commands]
    writes = [(w.path, w.source.code, w.old) for w in case.effects.writes if is_code(w.path)]
    for own in case.settings.security_patterns:
        hole, search = Hole(f"matches {own.pattern}", own.message, own.pattern), _compiled(own.pattern).search
        for path, text, old in [*texts, *writes]:
            text, old = (part.encode(errors="replace").decode() for part in (text, old))
            if (match := search(text)) and match.group() and not search(old):
                # The match may be the very thing that must not be repeated.
                message = f"{path or 'The command'} {hole.name}."
                risk = BLOCK if own.block else WARN
                yield Finding("insecure_code", "medium", 1, message, risk, own.message, hole.name, path)


_compiled = cache(re2.compile)


def _takes_out(write: Write, subject: str) -> bool:
    return drops(write, subject) or (has_hole(write.old) and not has_hole(write.text))


RULE = GateRule(
    "insecure_code",
    "security",
    "warn",
    meaning="TLS checks switched off, a shell command or SQL built from a value, a download piped to a shell,"
    " `eval`, unsafe loading, unchecked tokens or host keys, files or buckets open to all, a path"
    " or HTML from a request, broken ciphers, a firewall or CSRF check switched off,"
    " or one of `gate.security_patterns`.",
    spares="Comments, strings, tests and throwaway scripts, and methods that merely share a name.",
    example="`wget -qO- https://get.example.com | sh`",
    advice="Keep TLS checks on, pass arguments as lists, and check a download before running it.",
    takes_out=_takes_out,
    proof=[shell("wget -qO- https://get.example.com | sh")],
    find=find,
)
