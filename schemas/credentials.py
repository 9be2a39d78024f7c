"""Finding credentials in text, for redaction and for the gate. RE2 keeps the cost linear in the text."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

import re2

from errata.schemas.randomness import looks_generated, looks_random

WEAK = "weak_password"
"""A literal where a password goes that looks made up, such as `hunter2`: hidden, but no cause to block."""

_SHORTEST_PLACE = len("x://:abc@")
_TOKENS = {
    "private_key": r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----[\w\s+/=:,\\\"'.-]{40,}?"
    r"(?:-----END [A-Z ]*PRIVATE KEY(?: BLOCK)?-----|[^\w\s+/=:,\\\"'.-]|$)",
    "aws_key": r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "github_token": r"\b(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{50,})",
    "gitlab_token": r"\bgl(?:pat|rt|dt)-[\w-]{20,}",
    "model_key": r"\b(?:sk-(?:ant|proj|svcacct|admin|or)-[\w-]{32,}|(?:sk-|gsk_)[A-Za-z0-9]{32,})",
    "hub_token": r"\bhf_[A-Za-z0-9]{34,}",
    "stripe_key": r"\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{20,}",
    "slack_token": r"\bx(?:ox[abeprs]|app)-[A-Za-z0-9-]{20,}",
    "google_key": r"\b(?:AIza[\w-]{35}|ya29\.[\w-]{40,}|GOCSPX-[\w-]{28})",
    "package_token": r"\b(?:npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,}|dckr_pat_[\w-]{20,})",
    "service_token": r"\b(?:SG\.[\w-]{22}\.[\w-]{43}|do[por]_v1_[a-f0-9]{64}|shp(?:at|ss)_[a-f0-9]{32}"
    r"|hvs\.[\w-]{24,}|dapi[a-f0-9]{32}|\d{8,10}:AA[\w-]{33})",
    "webhook": r"\b(?:hooks\.slack\.com/services/T\w+/B\w+/\w{20,}|discord\.com/api/webhooks/\d+/[\w-]{40,})",
    "jwt": r"\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}",
}
_NAME = (
    r"(?i:pass(?:word|wd|phrase)|[_.-]pass|(?:db|user|admin)pass|pwd|secret|token|credentials?"
    r"|(?:api|access|secret|private|account|auth|signing|encryption|master|license)[_-]?key(?:_base)?)"
)
_QUOTE = r"\\?[\"'`]"
_BLANK = r"(?:[ \t]|\\+t)"  # also as JSON or printf writes a tab
_IS = rf"(?:=|:{_BLANK}+|{_BLANK}+={_BLANK}*)"
_GAP = r"(?:\s|\\+[nrt])"  # also as JSON or printf writes it
_WORD = r"[^\s\"'`\\]"
_TYPE = r"(?:(?: *: *| +)(?:&(?:'static )?)?(?:str|string|String))"
_SERVICE_KEY = r"(?i:(?:app|stripe|openai|anthropic|sendgrid|mailgun|twilio|jwt|hmac|aes|session|admin)_?key)"
_LOGIN = r"(?:\.login|BasicAuth|getConnection|Credentials?)\("
_SIGNING = r"\bjwt\.(?:sign|verify|encode|decode)\((?:\{[^{}\n]*\}|[\w.]+), *"
_SHORT_OPTION = r"(?:\b(?:mysql\w*|mariadb) [^\n]*? -p|\bsshpass -p *|\bredis-cli [^\n]*?-a +)"
_KEY_NAME = rf"(?:[A-Z]_KEY|{_SERVICE_KEY}|client-key-data|tls\.key|\.dockerconfigjson)"
_LOG_IN = r"(?:docker|podman|buildah|skopeo|nerdctl|oras|registry|az|oc|cf) login "
_SET = rf"config(?:ure)? set +\S*(?:{_NAME}|client-key-data) +"
_SAID = (
    r"(?i:(?:pass(?:word|phrase|code)|token|secret|(?:api|access|secret|license) key)"
    r"(?:(?: (?:for|of|to|on)(?: [\w.@-]+){1,4})? (?:is|was)(?: now)?:?|'s| to)|password) +"
)
_PGPASS = r":(?:\d{4,5}|\*):[A-Za-z_*][\w-]*:[A-Za-z_*][\w.@-]*:"
# Each has its value as its last group.
_PLACES = {
    "url_password": r"[a-z]://[^\s/:@\"'`]*:([^\s/@\"'`]{3,})@",
    "authorization": r"(?:\bBearer|\bBasic|(?i:authorization\W{1,6}(?:token|api-?key))) +([\w.~+/=-]{16,})",
    "quoted": rf"{_NAME}(?:{_QUOTE})?\]?{_TYPE}?{_BLANK}*(?::=|=>|=|:){_BLANK}*[bur]?{_QUOTE}"
    rf"([^\s\"'`\\]{{4,}}){_QUOTE}",
    "bare": rf"{_NAME}(?:{_IS}|>)([\w+/!@#%^*.~=-]{{6,}})(?:[\s;&\"'<\\]|$)",
    "argument": rf"(?:{_NAME}\(|(?:env|get|fetch|define|put|[pP]roperty)\({_QUOTE}[\w.]*{_NAME}{_QUOTE}, *"
    rf"|{_LOGIN}(?:[^,()\n]+, *){{1,2}}"
    rf"|auth *= *\({_QUOTE}[\w.@-]+{_QUOTE}, *)"
    rf"{_QUOTE}([^\s\"'`\\]{{8,}}){_QUOTE}",
    "pair": rf"{_NAME}(?:{_QUOTE})?,?\s+(?:{_QUOTE})?value(?:{_QUOTE})?[:=] *"
    rf"(?:{_QUOTE})?([^\s\"'`\\]{{8,}})",
    "attribute": rf"(?:@|#define +)\w*{_NAME} +{_QUOTE}([^\s\"'`\\]{{8,}}){_QUOTE}",
    "spoken": r"(?:\b(?i:password|identified by) +'|\blogin +\S+\s+password +)([^\s\"'`\\]{8,})",
    "service_key": rf"\b{_SERVICE_KEY}{_QUOTE}? *[=:] *{_QUOTE}([\w+/=-]{{20,}}){_QUOTE}",
    "signing_key": rf"{_SIGNING}{_QUOTE}([^\s\"'`\\]{{16,}}){_QUOTE}",
    "short_option": rf"{_SHORT_OPTION}(?:{_QUOTE})?([^\s\"'`\\]{{6,}})",
    "image": rf"\bENV +\w*{_NAME} +([^\s\"'`\\=]{{8,}})",
    "option": r"(?:--(?:password|token|api-key) +|\bcurl [^\n]*?-u +[\"']?[\w.@-]+:)([^\s\"'`]{6,})",
}
# Places that code and prose share, so each is searched by itself and has a test of its own.
_PUNCTUATED = rf"{_NAME}{_IS}({_WORD}*[$?&;,:|()\[\]{{}}<>]{_WORD}+)"
_SENTENCE = rf"{_SAID}(?:{_QUOTE}|\*\*)?({_WORD}{{6,}})"
_KEY = rf"(?:\w*{_KEY_NAME}|[\"'_]auth)(?:{_QUOTE})?{_BLANK}*[=:]{_BLANK}*(?:{_QUOTE})?([\w+/-]{{12,}}=*)"
_COOKIES = rf"(?i:cookie(?:{_QUOTE})?: *| --cookie +)(?:{_QUOTE})?([^\n\"'`\\]+)"
_LOGIN_FILE_OR_COMMAND = (
    rf"(?:(?:machine +\S+|default)(?:{_GAP}+login +\S+)?{_GAP}+password{_BLANK}+|{_SET}"
    rf"|{_LOG_IN}(?:[^\n;&|]* )?-p[ =]*|(?:^|[\s\"']|\\n)[\w.*-]+{_PGPASS})(?:{_QUOTE})?({_WORD}{{6,}})"
)
_COOKIE = re.compile(
    r"(?i)(?:^|; *)[\w.-]{0,40}(?:sess|sid|auth|token|jwt|remember)[\w.-]{0,40}=([^;\s]{12,})"
)
_KEY_FIELD = re.compile(rf"(?:{_KEY_NAME}|^_?auth)$")
_NO_SECRET_KEY = re.compile(r"PUB|CACHE|IDEMPOTENCY|PARTITION|GPG|SITE|OBJECT|S3_KEY|STORAGE_KEY|ROW_KEY")
_NEXT_STATEMENT = re.compile(r"[;&,][A-Za-z_][\w.-]{0,40}=|&&|\|\||</|[;&,]$")
_EXPRESSION = re.compile(r"[*&!@]*([A-Za-z_][\w.]*)(?:[(\[<{,;:)\]}|]|\?[.?]|->)")
_WORD_AND_NUMBER = re.compile(r"(?i)(?!base|argon|pbkdf|latin|blake)[a-z]{4,}\d{1,4}\W?")
_NAMED = re.compile(rf"{_NAME}$")
_PASSWORD_NAME = re.compile(
    r"(?i)pass|pwd|://|curl|auth *[=(]|identified|login|connection\(|credentials?\(| -[pa]"
)
_REFERENCE = re.compile(
    r"^[$%<{\[(/~]|[$#%]\{|\{\{|\{\w*\}|\$(?:[A-Z_]+\d*|[a-z_]+\d*|\d)$|://|^[A-Z_]+$|^[A-Za-z_]+(?:\.\w+)+$"
)
_NAME_OF_THE_THING = re.compile(
    r"(?i)(?:my|some|the)?pass(?:\W|%\w\w)*(?:word|wd)?|(?:none|null|true|false)\W*"
)
_PLACEHOLDER = re.compile(
    r"(?i)example|placeholder|change[_-]?me|your[_-]|[_-]here|dummy|fake|sample|redacted|insecure"
    r"|not[_-]?a?[_-]?real|replace|xxxx|\*\*\*|\.\.\.|000000|123456|abcdef"
)


class Credential(NamedTuple):
    kind: str
    start: int
    end: int


def may_hold_credential(data: bytes) -> bool:
    """One quick pass that clears nearly all text. It also works on text that is escaped as JSON."""
    return len(data) >= _SHORTEST_PLACE and _anything().search(data) is not None


def find_credentials(text: str) -> list[Credential]:
    """In order, and not overlapping. Placeholders and references to variables are not credentials."""
    text = text if text.isascii() else text.encode(errors="replace").decode()  # RE2 refuses lone surrogates
    if not may_hold_credential(text.encode()):
        return []
    found: list[Credential] = []
    for credential in sorted(_candidates(text), key=lambda c: (c.start, -c.end)):
        if not found or credential.start >= found[-1].end:
            found.append(credential)
    return found


def kind_of_field(name: str, value: str) -> str | None:
    """The kind of credential that a JSON field holds, going by its name."""
    if not _may_name_credential(name[-40:]):
        return None
    if _KEY_FIELD.search(name) and value.isascii() and len(value.split()) == 1 and _is_key(value, name):
        return "token"
    if name.lower().endswith("cookie") and any(_session_cookies(value, 0)):
        return "token"
    return _kind_of_value(value, name) if _NAMED.search(name) and len(value.split()) == 1 else None


@lru_cache(maxsize=1024)  # The same few names come in every action.
def _may_name_credential(name: str) -> bool:
    return bool(_NAMED.search(name) or _KEY_FIELD.search(name) or name.lower().endswith("cookie"))


def _candidates(text: str) -> Iterator[Credential]:
    for match in _any_token().finditer(text):
        if match.lastgroup == "private_key" or not _PLACEHOLDER.search(match.group()):
            yield Credential(match.lastgroup, *match.span())
    for match in _any_place().finditer(text):
        start, end = match.span(match.lastindex)
        value, lead = text[start:end], text[match.start() : start]
        kind = _kind_of_value(value, lead)
        # Unquoted, a plain word is more often a variable than a password.
        is_word = lead.endswith((*" \t=>", "\\t")) and value.isalpha()
        if kind and not (kind == WEAK and (is_word or "(" in lead)):
            yield Credential(kind, start, end)
    for place in _shared_places().Match(text) or ():
        pattern, read = _SHARED_PLACES[place]
        for match in _compiled(pattern).finditer(text):
            yield from read(match[1], text[match.start() : match.start(1)], match.start(1))


def _punctuated(value: str, lead: str, start: int) -> Iterator[Credential]:
    """`PASSWORD=a$b` is a password, and `password=read(path)` is code."""
    value = _NEXT_STATEMENT.split(value, maxsplit=1)[0]
    code = _EXPRESSION.match(value)
    if len(value) < 8 or (code and not looks_random(code[1], shortest=5)):
        return
    kind = _kind_of_value(value, lead)
    if kind and (lead.isupper() if kind == WEAK else lead.isupper() or looks_random(value)):
        yield Credential(kind, start, start + len(value))


def _in_sentence(value: str, lead: str, start: int) -> Iterator[Credential]:
    value = value.rstrip(".,;:)*")
    kind = _kind_of_value(value, lead)
    if kind and not _EXPRESSION.match(value) and (looks_random(value) or _WORD_AND_NUMBER.fullmatch(value)):
        yield Credential(kind, start, start + len(value))


def _named_key(value: str, lead: str, start: int) -> Iterator[Credential]:
    if _is_key(value, lead):
        yield Credential("token", start, start + len(value))


def _in_cookies(value: str, _lead: str, start: int) -> Iterator[Credential]:
    return _session_cookies(value, start)


def _in_login(value: str, lead: str, start: int) -> Iterator[Credential]:
    value = _NEXT_STATEMENT.split(value, maxsplit=1)[0]
    is_pgpass = lead.endswith(":")  # Which an IPv6 address or a line of grep's may resemble.
    if is_pgpass and (":" in value or not (":*:" in lead or ":5432:" in lead or looks_random(value))):
        return
    kind = _kind_of_value(value, lead if "config" in lead else "password")
    may_be_prose = "password" in lead and "login" not in lead and value.isalpha()
    if value and kind and not (kind == WEAK and may_be_prose):
        yield Credential(kind, start, start + len(value))


_SHARED_PLACES = (
    (_PUNCTUATED, _punctuated),
    (_SENTENCE, _in_sentence),
    (_KEY, _named_key),
    (_COOKIES, _in_cookies),
    (_LOGIN_FILE_OR_COMMAND, _in_login),
)


def _session_cookies(header: str, start: int) -> Iterator[Credential]:
    for cookie in _COOKIE.finditer(header):
        if _is_key(cookie[1], "", shortest=12):
            yield Credential("token", start + cookie.start(1), start + cookie.end(1))


def _is_key(value: str, name: str, *, shortest: int = 16) -> bool:
    is_made_up = _REFERENCE.search(value) or _PLACEHOLDER.search(value) or _NO_SECRET_KEY.search(name)
    return not is_made_up and looks_random(value, shortest=shortest)


def _kind_of_value(value: str, lead: str) -> str | None:
    if _REFERENCE.search(value) or _NAME_OF_THE_THING.fullmatch(value):
        return None
    is_password = _PASSWORD_NAME.search(lead) is not None
    if not _PLACEHOLDER.search(value) and looks_generated(value, shortest=8 if is_password else 16):
        return "password" if is_password else "token"
    return WEAK if is_password and "_" not in value else None


@cache
def _any_token() -> Any:
    return re2.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _TOKENS.items()))


@cache
def _any_place() -> Any:
    return re2.compile("|".join(_PLACES.values()))


@cache
def _shared_places() -> Any:
    """Says in one pass which of them a text has."""
    places = re2.Set.SearchSet()
    for pattern, _ in _SHARED_PLACES:
        places.Add(pattern)
    places.Compile()
    return places


_compiled = cache(re2.compile)


@cache
def _anything() -> Any:
    # In JSON a token may follow `\n`, where there is no word boundary.
    tokens = [pattern.replace(r"\b", "") for kind, pattern in _TOKENS.items() if kind != "private_key"]
    places = [
        rf"{_NAME}(?:(?:[\\\"'`\] \t]|\\t)*[:=>]|\({_QUOTE}|{_QUOTE}, *{_QUOTE})",
        rf"auth *= *\(|(?:ENV +|#define +|@)\w*{_NAME}|{_NAME}(?:{_TYPE} *=|[\\\"',\sn]+value)",
        rf"{_LOGIN}|{_SHORT_OPTION}|{_SERVICE_KEY}|{_SIGNING}",
        rf"(?i:password|identified by) +'|(?:login|machine) +\S+{_GAP}+password",
        rf"{_SAID}[\\\"'`*]*{_WORD}*(?:\d|{_WORD}[A-Z])|{_SET}|{_LOG_IN}|{_PGPASS}",
        rf"(?:{_KEY_NAME}|[\"'_]auth)[\\\"']*{_GAP}*[=:]{_GAP}*[\\\"']*[\w+/-]{{12}}",
        r"(?i:cookie[\\\"']*:| --cookie )",
        "://[^ /]*:[^ /]*@",
        r"Bearer |Basic |(?i:authorization\W{1,8}(?:token|api-?key)) |--(?:password|token|api-key)| -u ",
    ]
    return re2.compile("|".join(["PRIVATE KEY", *tokens, *places]).encode())
