"""A memory that does everything wrong on purpose, to show that the benchmark can fail one."""

from errata.memory.protocol import Message, Query, Reply, transcript
from errata.processors.verification.words import content_stems


class CarelessMemory:
    """It mixes users, ignores filters, dates each event by its message, and is always sure."""

    def __init__(self) -> None:
        self._messages: list[Message] = []

    def reset(self) -> None:
        self._messages.clear()

    def add(self, message: Message) -> None:
        self._messages.append(message)

    def ask(self, query: Query) -> Reply:
        wanted = content_stems(query.text)
        best = max(reversed(self._messages), key=lambda message: len(wanted & content_stems(message.text)))
        answer = str(best.time.date()) if query.text.startswith("When") else best.text
        return Reply(answer=answer, confidence=1, context=transcript(self._messages))
