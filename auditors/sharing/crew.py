"""The auditors as the home sees them: a judge for each tier, and an embedder. What they leave, it does."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cache

import numpy as np
from pydantic import ValidationError

from errata.auditors.judge import Case, Judge, OpenTier, Opinion
from errata.auditors.memory.embedder import Batch, OnDemand, Vectors
from errata.auditors.sharing.messages import Embedding, Judging, Message, Reply
from errata.auditors.verification.cross_validation import is_memory
from errata.streams.home import Home
from errata.streams.kafka.work_asker import Asker
from errata.streams.kafka.work_topics import Work
from errata.streams.store import in_batches

TEXTS_A_REQUEST = 20
EMBEDDING_PATIENCE_S = 120
JUDGING_PATIENCE_S = 20 * 60  # an auditor may have to start its model server first


class Crew:
    def __init__(self, home: Home, embedder: OnDemand) -> None:
        self._home = home
        self._embedder = embedder
        self._asker = Asker(home.settings)

    def close(self) -> None:
        self._asker.close()

    def offers(self, tier: int) -> bool:
        return self._asker.members(Work.of_tier(tier)) > 0

    def embed(self, texts: Sequence[str]) -> Vectors:
        is_few = len(texts) <= TEXTS_A_REQUEST  # quicker than the way there and back
        return self._embedder.get().embed(texts, None if is_few else self._run)

    def opinions(self, tier: int, cases: Sequence[Case]) -> Generator[Opinion | None, None, None]:
        """In the order of the cases, so that a budget cuts the plan and not the slowest cases."""
        find = self._home.store.action
        requests = (Judging(case=case, memory=find(case.id) if is_memory(case) else None) for case in cases)
        with closing(self._ask(Work.of_tier(tier), requests, JUDGING_PATIENCE_S)) as replies:
            yield from (reply.opinion if reply else None for reply in replies)

    @contextmanager
    def open_tier(self, tier: int, own: OpenTier | None) -> Iterator[Judge]:
        """The home's `own` judge is opened only if the auditors leave a case to it."""
        with ExitStack() as stack:
            yield _SharedJudge(self, tier, cache(lambda: stack.enter_context(own()) if own else None))

    def _run(self, batches: list[Batch]) -> Vectors:
        own, vectors = self._embedder.get(), []
        parts = list(in_batches(batches, TEXTS_A_REQUEST, len, TEXTS_A_REQUEST))
        requests = (Embedding(embedder=own.identity, batches=part) for part in parts)
        with closing(self._ask(Work.EMBEDDING, requests, EMBEDDING_PATIENCE_S)) as replies:
            for part in parts:
                if reply := next(replies, None):
                    vectors.append(np.frombuffer(reply.vectors, "<f4").reshape(sum(map(len, part)), -1))
                else:
                    vectors.append(own.run(part))
        return np.vstack(vectors, dtype=np.float32)

    def _ask(
        self, work: Work, requests: Iterable[Message], patience_s: float
    ) -> Generator[Reply | None, None, None]:
        with closing(self._asker.ask(work, map(Message.encode, requests), patience_s)) as replies:
            for reply in (_read(data) if data else None for data in replies):
                if reply and reply.refusal:
                    self._asker.give_up(work, reply.refusal)
                    return
                yield reply


class _SharedJudge:
    """Each opinion names the model that gave it, since trust is earned by name and auditors may differ."""

    name = "auditors"
    version = "shared"

    def __init__(self, crew: Crew, tier: int, own: Callable[[], Judge | None]) -> None:
        self._crew = crew
        self._tier = tier
        self._own = own

    def judge(self, cases: Sequence[Case]) -> Iterator[Opinion]:
        done = 0
        with closing(self._crew.opinions(self._tier, cases)) as opinions:
            for opinion in opinions:
                yield from [opinion] if opinion else self._at_home([cases[done]], "It is too large to send")
                done += 1
        if cases[done:]:
            yield from self._at_home(cases[done:], "No auditor answered")

    def _at_home(self, cases: Sequence[Case], cause: str) -> Iterator[Opinion]:
        if (own := self._own()) is None:
            reason = f"{cause}, and the home has no judges.tier{self._tier}. Set it, or see to the auditors."
            yield from (Opinion(case.id, "not_evaluated", reason=reason) for case in cases)
        else:
            yield from (replace(each, judge=own.name, version=own.version) for each in own.judge(cases))


def _read(data: bytes) -> Reply:
    try:
        return Reply.model_validate_json(data)
    except ValidationError:
        return Reply(refusal="an auditor's reply can't be read; run one version of Errata everywhere")
