"""An answer as claims, each with the passage of its context that speaks to it most."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import Any

from errata.processors.verification.memory import text_in
from errata.processors.verification.words import content_stems, find_sentences
from errata.schemas.events.actions import Action

MAX_ANSWER_CHARS = 10_000
MAX_CLAIMS = 200
MAX_CONTEXT_CHARS = 200_000

_CLAUSE_BREAK = re.compile(r";\s+|,\s+(?:and|but|while|although|however,?)\s+(?=(?:\S+\s+){3})")
_NO_CLAIM = re.compile(
    r"\W*(?:sorry\W+(?:but )?|i'm sorry\W+(?:but )?|unfortunately\W+)?(?:"
    r"i (?:don't|do not|can't|cannot|couldn't|could not) (?:know|tell|say|find|answer|help"
    r"|have (?:enough|that|any))"
    r"|the (?:\w+ )?(?:context|documents?|text|sources?|passage) (?:\w+ )?(?:doesn't|does not|don't|do not) "
    r"(?:say|mention|specify|contain|state|include|provide)"
    r"|(?:let me know|feel free|hope (?:this|that) helps|thanks?|thank you|is there anything|happy to help)\b"
    r"|(?:yes|yeah|no|sure|hello|hi|ok|okay|of course|certainly|(?:good|great) question)\W*$)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Answer:
    text: str
    context: str
    query: str

    @classmethod
    def of(cls, action: Action) -> "Answer":
        given = action.input if isinstance(action.input, dict) else {}
        output = action.output if isinstance(action.output, dict) else {"text": action.output}
        return cls(
            text_in(output, "text"), "\n".join(_texts(given.get("context"))), text_in(given, "user_query")
        )

    @property
    def obstacle(self) -> str | None:
        """Why it can't be evaluated, if so."""
        if not (self.text and self.context.strip()):
            return "there is no output.text" if self.context.strip() else "there is no input.context"
        if len(self.text) > MAX_ANSWER_CHARS:
            return f"output.text has over {MAX_ANSWER_CHARS:,} characters"
        if len(self.context) + len(self.query) > MAX_CONTEXT_CHARS:
            return f"the input has over {MAX_CONTEXT_CHARS:,} characters"
        if len(self.claims) > MAX_CLAIMS:
            return f"output.text has over {MAX_CLAIMS} claims"
        return None if self.claims else "output.text makes no claim of its own"

    @cached_property
    def claims(self) -> list[tuple[int, int]]:
        """The clauses that assert something: no courtesy, and no "I don't know"."""
        claims = []
        for start, end in find_sentences(self.text):
            if not _is_no_claim(self.text[start:end].replace("’", "'")):
                for match in _CLAUSE_BREAK.finditer(self.text, start, end):
                    claims.append((start, match.start()))
                    start = match.end()
                claims.append((start, end))
        return claims


def _is_no_claim(sentence: str) -> bool:
    match = _NO_CLAIM.match(sentence)
    return match is not None and not re.search(r"\b(?:but|however)\b", sentence[match.end() :])


def _texts(context: Any) -> Iterator[str]:
    """Retrievers hand over strings, documents or records. A record's keys say what its values are."""
    if isinstance(context, list):
        for item in context:
            yield from _texts(item)
    elif isinstance(context, dict):
        for key, value in context.items():
            yield from (f"{key}: {text}" for text in _texts(value))
    elif context is not None:
        yield str(context)


class Passages:
    """A context's sentences, searchable by their words."""

    def __init__(self, context: str) -> None:
        self.sentences = [context[start:end] for start, end in find_sentences(context)]
        self._stems = [content_stems(sentence) for sentence in self.sentences]
        self._spread = Counter(stem for stems in self._stems for stem in stems)

    def evidence(self, claim: str, count: int) -> list[str]:
        """The sentences that between them cover most of the claim's rarer words, in their own order."""
        wanted = {
            s: log(1 + len(self._stems) / self._spread[s])
            for s in sorted(content_stems(claim))
            if s in self._spread
        }
        left = dict.fromkeys(range(len(self._stems)))
        chosen: list[int] = []
        while left and len(chosen) < count:
            best = max(left, key=lambda at: sum(w for s, w in wanted.items() if s in self._stems[at]))
            if chosen and self._stems[best].isdisjoint(wanted):
                break  # beside a sentence on another matter, a model finds even a quotation contradicted
            del left[best]
            chosen.append(best)
            wanted = {s: weight / 4 if s in self._stems[best] else weight for s, weight in wanted.items()}
        return [self.sentences[at] for at in sorted(chosen)]
