"""A panel for the gate, where an agent is waiting and a late answer is no answer."""

import threading
from concurrent.futures import Future
from contextlib import ExitStack

from errata.auditors.judge import Case, Opinion
from errata.auditors.llm.tiers import open_judge
from errata.schemas.settings.judges import GatePanelSettings


class GatePanel:
    """Call it with a case of kind "step". Safe to share between threads; it connects on first use."""

    def __init__(self, settings: GatePanelSettings) -> None:
        self._timeout_s = settings.timeout_s
        self._slots = threading.BoundedSemaphore(settings.concurrency)
        self._stack = ExitStack()
        self._judge = self._stack.enter_context(open_judge(settings))

    def __call__(self, case: Case) -> Opinion:
        if not self._slots.acquire(blocking=False):
            return Opinion(
                case.id, "not_evaluated", reason="The gate's panel is busy. Raise its concurrency."
            )
        answer: Future[Opinion] = Future()
        threading.Thread(target=self._ask, args=(case, answer), name="errata-panel", daemon=True).start()
        try:
            return answer.result(self._timeout_s)
        except TimeoutError:
            reason = f"The gate's panel gave no answer in {self._timeout_s:g} s."
            return Opinion(case.id, "not_evaluated", reason=reason)

    def close(self) -> None:
        self._stack.close()

    def _ask(self, case: Case, answer: Future[Opinion]) -> None:
        try:
            [opinion] = self._judge.judge([case])
        finally:
            self._slots.release()
        answer.set_result(opinion)
