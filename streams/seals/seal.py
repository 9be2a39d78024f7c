"""A seal: the chain's head as one word, to be kept where the log's keeper can't change it."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple, Self

from errata.schemas.errors import ErrataError
from errata.streams.home import Home
from errata.streams.seals.chain import Chain, Link

LAST_SEAL = "last-seal"
"""A file in the data folder, by which an older log that is put in the log's place is noticed."""

# A mail or a PDF may have wrapped the line.
_PATTERN = re.compile(r"(?i)\bseal1-\s*(\d{1,18})-\s*(\d{8}T\d{6}Z)-((?:\s*[0-9a-f]){64})\b")
_TIME = "%Y%m%dT%H%M%SZ"


class Seal(NamedTuple):
    number: int
    time: datetime
    hash: str

    def __str__(self) -> str:
        return f"seal1-{self.number}-{self.time:{_TIME}}-{self.hash}"

    @classmethod
    def of(cls, link: Link) -> Self:
        return cls(link.number, link.time, link.hash.hex())

    @classmethod
    def parse(cls, text: str) -> Self:
        """From a message or a file too. Of several, the last counts: it vouches for those before it."""
        with suppress(IndexError, ValueError):
            number, time, hash_ = _PATTERN.findall(text)[-1]
            hash_ = "".join(hash_.split())
            return cls(int(number), datetime.strptime(time, _TIME).replace(tzinfo=UTC), hash_.lower())
        raise ErrataError(
            "That is not a whole seal. Give the line that `errata seal` printed, "
            "which begins with seal1- and ends in 64 hex digits."
        )

    def is_on(self, chain: Chain) -> bool:
        return (link := chain.link(self.number)) is not None and self.of(link) == self


def last_seal(home: Home) -> Seal | None:
    with suppress(OSError, ValueError, ErrataError):
        return Seal.parse((home.folder / LAST_SEAL).read_text())
    return None


def note_last_seal(home: Home, seal: Seal) -> None:
    draft = home.path(f"{LAST_SEAL}.draft")
    draft.touch(mode=0o600)
    draft.write_text(f"{seal}\n")
    draft.replace(home.folder / LAST_SEAL)
