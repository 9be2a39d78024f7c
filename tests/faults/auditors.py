"""A scenario in which the auditors that share a night come and go, each time in the middle of a batch."""

import signal
import time
from threading import Semaphore

from errata.streams.kafka.work_topics import Work
from tests.faults import workload
from tests.faults.trial import SESSION_TIMEOUT_S
from tests.support.auditors import await_auditors
from tests.support.workers import wait_until


class SharedNight:
    """The model answers only as many cases as it is allowed to, so a fault always finds cases in hand."""

    def __init__(self, trial):
        self._trial, self._allowed = trial, Semaphore(0)
        trial.judge.answer = self._answer
        self.auditors = [trial.start("auditor") for _ in range(2)]
        self._settle()
        self.audit = trial.start("audit")

    def advance(self, cases):
        asked = len(self._trial.judge.requests)
        self._allowed.release(cases)
        wait_until(lambda: len(self._trial.judge.requests) > asked, "the model is asked more")

    def finish(self):
        self._allowed.release(100 * self._trial.actions)
        assert self.audit.wait() == 0, self.audit.output
        assert "not evaluated" not in self.audit.output
        for auditor in self.auditors:
            auditor.send(signal.SIGTERM)
            assert auditor.wait() == 0, auditor.output

    def kill(self):
        self.auditors.pop(self._trial.dice.randrange(len(self.auditors))).kill()
        self.join()

    def join(self):
        self.auditors.append(self._trial.start("auditor"))
        self._settle()

    def pause(self):
        auditor = self._trial.dice.choice(self.auditors)
        auditor.send(signal.SIGSTOP)
        time.sleep(2 * SESSION_TIMEOUT_S)
        auditor.send(signal.SIGCONT)
        self._settle()

    def kill_home(self):
        self.audit.kill()
        self.audit = self._trial.start("audit")

    def _settle(self):
        with self._trial.home(self._trial.folder / "onlooker") as home:
            await_auditors(home, Work.TIER1, len(self.auditors))

    def _answer(self, request):
        self._allowed.acquire()
        return workload.steady_answer(request)


def changing_auditors(trial):
    trial.configure(judge_timeout_s=600)
    trial.ingest(trial.rows)
    trial.run("worker")
    night = SharedNight(trial)
    changes = {
        "kill -9 of an auditor": night.kill,
        "an auditor joins": night.join,
        "a paused auditor wakes without its partitions": night.pause,
        "kill -9 of a shared audit": night.kill_home,
    }
    night.advance(1)
    for fault in trial.dice.sample(list(changes), len(changes)):
        night.advance(trial.dice.randint(trial.actions // 20, trial.actions // 6))
        assert night.audit.is_running, night.audit.output
        changes[fault]()
        trial.faults[fault] += 1
    night.finish()
    trial.finish(stages=["snapshot"])
