"""One run of the pipeline, in a data folder and on topics of its own, for a scenario to disturb."""

import json
import random
import secrets
import signal
from collections import Counter
from contextlib import ExitStack, closing
from itertools import count

import yaml

from errata.schemas.settings import load_settings
from errata.streams.home import Home
from errata.streams.seals.check import check
from errata.streams.seals.sealing import seal
from tests.faults import oracle, workload
from tests.faults.commands import Command
from tests.support.judge_server import ModelServer

SESSION_TIMEOUT_S = 3
STAGES = ("worker", "audit", "snapshot")


class Trial:
    def __init__(self, folder, seed, actions, kafka=None):
        self.folder, self.seed, self.actions, self.kafka = folder, seed, actions, kafka
        self.home_folder = folder / "home"
        self.dice = random.Random(seed)
        self.rows = workload.rows(actions, seed)
        self.acknowledged = set()
        self.faults = Counter()
        """Only those that struck: a kill that came too late is not counted."""
        self._kept_seal = None
        self._numbers = count()
        self._prefix = f"fault-{secrets.token_hex(4)}."
        self._cleanup = ExitStack()

    def __enter__(self):
        self.folder.mkdir(parents=True)
        self.judge = self._cleanup.enter_context(closing(ModelServer(workload.steady_answer)))
        self.configure()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def configure(self, *, memory=False, judge_timeout_s=60):
        kafka = {"servers": self.kafka, "prefix": self._prefix}
        settings = {
            "timezone": workload.TIMEZONE,
            "kafka": kafka | {"session_timeout_s": SESSION_TIMEOUT_S, "timeout_s": 20},
            "log": {"checkpoint_interval_s": 0.1},
            "policies": workload.POLICIES,
            "judges": {"tier1": {"url": self.judge.url, "timeout_s": judge_timeout_s, "retries": 1}},
            "audit": {"memory": {"enabled": memory}, "trust": {"enabled": False}},
        }
        (self.folder / "errata.yml").write_text(yaml.safe_dump(settings))

    def home(self, folder=None):
        return Home(folder or self.home_folder, load_settings(self.folder / "errata.yml", {}))

    def file(self, rows):
        path = self.folder / f"rows-{next(self._numbers)}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    def start(self, name, *arguments, folder=None, **conditions):
        if name == "worker" and not folder:
            arguments += ("--until-idle",)
        where = ["--home", folder or self.home_folder, "--config", self.folder / "errata.yml"]
        output = self.folder / f"{next(self._numbers)}-{name}.txt"
        output.touch()
        command = Command([name, *arguments, *where], output, **conditions)
        self._cleanup.callback(command.kill)
        return command

    def run(self, name, *arguments, **conditions):
        command = self.start(name, *arguments, **conditions)
        assert command.wait() == 0, f"`{name}` failed:\n{command.output}"

    def ingest(self, rows):
        self.run("ingest", self.file(rows))
        self.acknowledge(rows)
        self.seal()

    def seal(self):
        with self.home() as home:
            self._kept_seal = seal(home)

    def assert_seals_hold(self):
        """Against the last seal that the trial made, as if it had been kept elsewhere."""
        with self.home() as home:
            report = check(home, self._kept_seal, indexes=True)
        assert not report.breaks, f"the seals are broken: {report.listed[:2]}"
        return report

    def acknowledge(self, rows):
        self.acknowledged |= {row["action_id"] for row in rows if "action_id" in row}

    def kill_until_done(self, name, *arguments, after_each=lambda: None, growth=1.7, **conditions):
        """Kill it later and later, until one run gets through."""
        cpu_s = self.dice.uniform(0.03, 0.15)
        while True:
            command = self.start(name, *arguments, kill_after_cpu_s=cpu_s, **conditions)
            if (status := command.wait()) != -signal.SIGKILL:
                assert status == 0, f"`{name}` failed after a kill:\n{command.output}"
                return
            self.faults[f"kill -9 of {name}"] += 1
            after_each()
            cpu_s *= self.dice.uniform(1.1, growth)

    def finish(self, like_a_clean_run=oracle.EVERYTHING, stages=STAGES):
        """Run what is left, then hold the snapshot against a replay of its log and against a clean run."""
        for stage in stages:
            self.run(stage)
        with self.home() as home:
            found = oracle.contents(home)
            oracle.assert_whole(found, self.acknowledged)
            replay = oracle.replayed(home, self.folder / f"replay-{next(self._numbers)}")
        oracle.assert_same(found, replay, oracle.EVERYTHING, "a replay of the same log")
        if like_a_clean_run:
            oracle.assert_same(found, self._clean_run(), like_a_clean_run, "a clean run")
        self.assert_seals_hold()
        self.seal()
        assert self.assert_seals_hold().intact >= len(self.acknowledged)

    def _clean_run(self):
        key = self.seed, self.actions
        if key not in _clean_runs:
            with Trial(self.folder / "clean", *key) as clean, clean.home() as home:
                clean.ingest(clean.rows)
                for stage in STAGES:
                    clean.run(stage)
                _clean_runs[key] = oracle.contents(home)
            empty = [name for name, rows in _clean_runs[key].items() if not rows]
            assert not empty, f"the workload gives no {empty}, so comparing them would prove nothing"
        return _clean_runs[key]


_clean_runs = {}
