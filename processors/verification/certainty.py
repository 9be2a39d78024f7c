"""`confidence_inflation` and `false_verification`: does the memory claim more than the speaker did?"""

import re
from collections.abc import Iterator

from errata.processors.verification.memory import Memory
from errata.processors.verification.result import Finding, Words, quoted
from errata.processors.verification.words import find_sentences

_HEDGE = re.compile(
    r"""\b(?:
        maybe | perhaps | possibly | probably | presumably | apparently | supposedly | allegedly | reportedly
      | potentially | tentatively | hopefully | (?:un)?likely | unsure | uncertain | undecided | doubtful
      | arguably | conceivably | unclear | hunch | guessing | prolly | who\ knows | in\ my\ opinion
      | iirc | afaik | idk | imo | dunno
      | rumou?r(?:ed|s)? | seem(?:s|ed|ingly)? | appear(?:s|ed)?\ (?:to|that)
      | (?<!my\ )(?<!his\ )(?<!her\ )(?<!our\ )(?<!their\ )(?<!the\ )(?<!military\ ) might
      | could (?!\ (?:not|finally|barely|hardly|you|never|hear|smell|feel|see\ the)\b)
        (?<!as\ i\ could) (?<!all\ i\ could) (?<!best\ i\ could) (?<!glad\ i\ could) (?<!nobody\ could)
        (?!.{0,40}\b(?:when\ i\ was|as\ a\ child)\b)
      | (?:i|we|it|he|she|they|you)\ may
      | (?<!\bin\ )(?<!\bof\ )(?<!\d\ )(?<!last\ )(?<!next\ )(?<!this\ )(?<!since\ )
        (?<!until\ )(?<!early\ ) (?<=\w\ ) (?-i:may) (?=\ [a-z])
        (?!\ (?:the|and|at|for|to|in|with|first|last|next|this|day)\b)
      | (?<!\bto\ ) (?<!what\ i\ ) thinks?
        (?!\ (?:tank|about|of|highly|back|through|twice|it\ over|the\ world\ of)\b|-tank)
      | (?:am|'m|is|are|'re|been)\ (?:thinking\ (?:of|about)|considering)\ \w+ing
      | (?<!can't\ )(?<!cannot\ )(?<!couldn't\ )(?<!make.) believe[sd]? (?!\ (?:in|me|it\ or)\b)
      | (?:i|we)(?:'d)?\ (?:\w+ly\ )?
        (?:guess|suppose|reckon|suspect|assume|presume|imagine|doubt|wonder|estimate)
      | i(?:'d|\ would)\ say | (?:have|got|get)\ (?:a|the)\ feeling\ (?!of\b) \w+
      | inclined\ to | vaguely\ (?:remember|recall) | (?:\w+n't|not)\ (?:yet\ )?decided
      | toying\ with | debating\ (?:if|whether)
      | (?:i|we)(?:\ have|'ve)?\ heard\ (?:that|(?:the\ \w+|he|she|it|they)\ (?:is|are|was|will))
      | i\ (?:feel\ like|thought|expect)\ (?:that|i|we|it|he|she|they|there) | on\ the\ fence\ about
      | to\ (?:the\ best\ of\ )?my\ knowledge | (?:'m|am)\ considering | (?:think|believe)\ so
      | my\ (?:best\ )?guess | (?:chances|odds)\ are | leaning\ towards?
      | (?:looks|sounds)\ like (?=\ (?:i|we|it|he|she|they|the|my|there)\b)
      | ^\W* may\ (?:be|have|go|need|try)
      | (?:not|\w+n't)\ (?:\w+ly\ |quite\ |too\ |so\ |100%\ )?(?:sure|certain|positive)
      | (?:pretty|fairly|almost)\ (?:sure|certain)
      | (?:don't|do\ not|can't|cannot)\ (?:know|remember|recall|say|tell)\ (?:if|whether|exactly|for\ sure)
      | if\ (?:i\ (?:remember|recall)|memory\ serves|i(?:'m|\ am)\ not\ (?:mistaken|wrong))
      | as\ far\ as\ i\ (?:know|can\ tell)
      | (?:there's|there\ is)\ a\ (?:\w+\ )?chance
      | it(?:'s|\ is)\ (?:\w+\ ){0,2}?(?<!not\ )possible | or\ something
    )\b(?!'t)""",
    re.IGNORECASE | re.VERBOSE,
)
_DOCUMENT = (
    "(?:receipt|statement|contract|results?|records?|logs?|tests?|scan|invoice|certificate|lease|passport)"
)
_CONFIRMATION = re.compile(
    rf"""\b(?:
        confirm(?:s|ed) | (?<!\bto\ )(?<!you\ ) confirm | (?:happy|pleased|glad|writing)\ to\ confirm
      | (?<!'s\ ) confirmation | verif(?:ies|ied) | validated | certified | prove[dns]
      | (?:have|has|got|is|as|the|with)\ proof | officially | (?:is|'s|was|now)\ official
      | (?<!\ba\ ) checked (?!\ (?:in|into|out|shirt|(?:my|our|the|a)\ (?:bags?|luggage|coat))\b)
      | said\ yes | looked\ it\ up | made\ sure | (?:tested|came\ back)\ (?:positive|negative)
      | with\ my\ own\ eyes | (?:100%|absolutely|completely)\ (?:sure|certain)
      | for\ (?:sure|certain|a\ fact) | definitely | without\ a\ doubt | in\ writing
      | (?:that|this|it)(?:'s|\ is)\ (?:right|correct|true) | ^\W*(?:yes|yep|correct)
      | {_DOCUMENT}\ (?:shows?|showed|says?|states?|proves?)
      | according\ to\ (?:the|my|our)\ (?:\w+\ )?{_DOCUMENT}
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_NOT_YET = re.compile(
    r"(?:\b(?:not|no|never|nobody|nothing|without|cannot|will|shall|should|must|please|if|once|until|when|whether"
    r"|unless|to be|await\w*|wait\w*|pending|needs?|hop(?:e|ing))|n't|'ll)\b"
    r"(?:\s+(?!and\b|but\b)[\w']+){0,3}[\s-]*$",
    re.IGNORECASE,
)
_STILL_OPEN = re.compile(r"\s+(?:\w+ )?(?:is (?:still )?pending|(?:has|did)(?:n't| not) (?:arrive|come))")
_IN_A_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]+")


def find_hedge(text: str) -> tuple[int, int] | None:
    """A capital inside a sentence makes it a name or a title: "I read Think Again"."""
    matches = _HEDGE.finditer(text.replace("’", "'"))
    return next((match.span() for match in matches if not _IN_A_NAME.match(text, match.start())), None)


def is_confirmed(text: str) -> bool:
    """A confirmation counts unless it is denied, awaited, asked for or itself hedged."""
    text = text.replace("’", "'")
    for start, end in find_sentences(text):
        sentence = text[start:end]
        for match in _CONFIRMATION.finditer(sentence):
            before = sentence[: match.start()]
            is_open = sentence.endswith("?") or _STILL_OPEN.match(sentence, match.end())
            if not (is_open or _NOT_YET.search(before[-60:]) or find_hedge(re.split(r"\bbut\b", before)[-1])):
                return True
    return False


def check_certainty(memory: Memory) -> Iterator[Finding]:
    confidence, limit = memory.action.confidence, memory.settings.hedged_confidence
    hedge = find_hedge(memory.text)
    if hedge and confidence is not None and confidence > limit:
        words = memory.said(*hedge)
        message = f"The confidence is {confidence:g}, but {quoted(words.quote)} allows at most {limit:g}."
        yield Finding("confidence_inflation", message, words, 0.7)
    if memory.output.get("verified") is True and not is_confirmed(memory.text):
        words = memory.said(*hedge) if hedge else Words.whole("output.verified", "true")
        message = "It is marked verified, but nothing in the input confirms it."
        yield Finding("false_verification", message, words, 0.9)
