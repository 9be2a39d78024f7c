"""An auditor: a process that embeds, and judges with the tiers in its own settings, for the home's audit."""

import logging
import os
import socket
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from threading import Condition
from threading import Event as Signal

from kafka import KafkaAdminClient
from pydantic import ValidationError

from errata.auditors.judge import Judge, Opinion
from errata.auditors.llm import open_tier
from errata.auditors.memory.embedder import Embedder
from errata.auditors.sharing.messages import Embedding, Judging, Reply
from errata.auditors.verification.judges import cross_validating
from errata.schemas.errors import ErrataError
from errata.schemas.settings import Settings
from errata.streams.kafka import work_topics
from errata.streams.kafka.connection import explained, open_client
from errata.streams.kafka.work_server import serve
from errata.streams.kafka.work_topics import Work

logger = logging.getLogger(__name__)

IDLE_S = 300
"""A model server that the auditor started is stopped after this long without a case."""

Observer = Callable[[str, str, float], None]
"""Told of each request: the kind of work, the outcome, and the seconds that it took."""


def run_auditor(settings: Settings, stop: Signal, observer: Observer = lambda *_: None) -> None:
    """Needs no data folder. Returns after `stop`, once the cases in hand are answered."""
    with closing(_Tiers(settings)) as tiers:
        offers = _offers(settings, tiers)
        with explained(settings.kafka), closing(open_client(KafkaAdminClient, settings.kafka)) as admin:
            work_topics.ensure(admin, settings)
        logger.info("Taking work from %s: %s.", settings.kafka.servers, ", ".join(offers))
        with ThreadPoolExecutor(len(offers)) as pool:
            members = [
                pool.submit(serve, settings.kafka, work, partial(_reply, work, do, observer), threads, stop)
                for work, (do, threads) in offers.items()
            ]
            while not wait(members, 1, FIRST_COMPLETED).done:
                tiers.close_if_idle()
            stop.set()
        for member in members:
            member.result()


def _offers(settings: Settings, tiers: "_Tiers") -> dict[Work, tuple[Callable[[bytes], Reply], int]]:
    """The work that this process can do, each with its number of threads."""
    if not settings.kafka.servers:
        raise ErrataError(
            "An auditor takes its work from Kafka. Set ERRATA_KAFKA, or just run `errata audit`."
        )
    offers: dict[Work, tuple[Callable[[bytes], Reply], int]] = {}
    if settings.audit.memory.enabled:
        offers[Work.EMBEDDING] = partial(_embed, Embedder(settings.audit.memory)), os.cpu_count() or 1
    for number, tier in enumerate((settings.judges.tier1, settings.judges.tier2), 1):
        if tier:
            threads = min(member.concurrency for member in tier.members())
            offers[Work.of_tier(number)] = partial(_judge, settings, tiers, number), threads
    if not offers:
        raise ErrataError(
            "This auditor would have no work. Set ERRATA_JUDGE, or turn audit.memory.enabled on."
        )
    return offers


def _reply(work: Work, do: Callable[[bytes], Reply], observer: Observer, request: bytes) -> bytes:
    began_s = time.perf_counter()
    try:
        reply = do(request)
    except ValidationError:
        reply = _refusal("can't read the request; run one version of Errata everywhere")
    failed = reply.opinion and reply.opinion.stance == "not_evaluated"
    outcome = "refused" if reply.refusal else "not_evaluated" if failed else "answered"
    observer(work, outcome, time.perf_counter() - began_s)
    return reply.encode()


def _embed(embedder: Embedder, data: bytes) -> Reply:
    request = Embedding.model_validate_json(data)
    if request.embedder != embedder.identity:
        return _refusal("has another embedder than the home; give both the same audit.memory")
    return Reply(vectors=embedder.run(request.batches).astype("<f4").tobytes())


def _judge(settings: Settings, tiers: "_Tiers", tier: int, data: bytes) -> Reply:
    request = Judging.model_validate_json(data)
    try:
        with tiers.using(tier) as judge:
            [opinion] = cross_validating(judge, settings, lambda _: request.memory).judge([request.case])
            opinion = replace(opinion, judge=judge.name, version=judge.version)
    except Exception as error:  # were the auditor to end, this case would go on to end all the others
        opinion = Opinion(
            request.case.id, "not_evaluated", reason=f"It failed: {type(error).__name__}: {error}"
        )
    if opinion.stance == "not_evaluated":
        opinion = replace(opinion, reason=f"{opinion.reason} (on {socket.gethostname()})")
    return Reply(opinion=opinion)


def _refusal(cause: str) -> Reply:
    return Reply(refusal=f"the auditor on {socket.gethostname()} {cause}")


class _Tiers:
    """One tier is open at a time, as in the home's audit, so that two models can take turns on a GPU."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._changed = Condition()
        self._stack = ExitStack()
        self._open: dict[int, Judge] = {}
        self._users = 0
        self._used_s = 0.0

    @contextmanager
    def using(self, tier: int) -> Iterator[Judge]:
        with self._changed:
            self._changed.wait_for(lambda: tier in self._open or not self._users)
            if tier not in self._open:
                self.close()
                self._open[tier] = self._stack.enter_context(open_tier(self._settings, tier))
            self._users += 1
        try:
            yield self._open[tier]
        finally:
            with self._changed:
                self._users, self._used_s = self._users - 1, time.monotonic()
                self._changed.notify_all()

    def close_if_idle(self) -> None:
        with self._changed:
            if not self._users and time.monotonic() - self._used_s > IDLE_S:
                self.close()

    def close(self) -> None:
        self._open.clear()
        self._stack.close()
