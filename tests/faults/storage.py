"""Scenarios in which the disk is full, or a cache is damaged."""

import shutil
import zlib
from uuid import uuid4

from errata.schemas.events.base import Topic
from errata.streams.log import partition_of
from errata.streams.partition_runner import last_checkpoint
from tests.faults import oracle
from tests.faults.trial import STAGES


def full_disk(trial):
    """Simulated by a limit on the size of a file, which fails a write part of the way through."""
    for words in [("ingest", trial.file(trial.rows)), *((stage,) for stage in (*STAGES, "seal"))]:
        room_bytes = trial.dice.randrange(4_000, 40_000)
        while (status := (command := trial.start(*words, largest_file_bytes=room_bytes)).wait()) != 0:
            assert status == 2, f"`{words[0]}` ended with {status}:\n{command.output}"
            assert room_bytes < 2**30, command.output
            trial.faults[f"full disk under {words[0]}"] += 1
            room_bytes = int(room_bytes * trial.dice.uniform(2, 4))
    trial.acknowledge(trial.rows)
    trial.finish()


def damaged_files(trial):
    """Damage that a command meets only half-way may stop it once. The next run must get through."""
    patterns = {"projection": "projection/*.duckdb", "snapshot": "snapshots/latest.duckdb"}
    patterns |= {"mirror": "mirror-*.sqlite"} if trial.kafka else {}
    trial.ingest(trial.rows[:100])
    trial.run("snapshot")
    for name, pattern in patterns.items():
        for damage in (_cut_short, _overwritten, _scratched):
            [path] = trial.home_folder.glob(pattern)
            path.write_bytes(damage(path.read_bytes(), trial.dice))
            trial.faults[f"damaged {name}"] += 1
            if name == "mirror":  # so that all of it must be read
                shutil.rmtree(trial.home_folder / "projection")
            if trial.start("snapshot").wait() != 0:
                trial.run("snapshot")
            with trial.home() as home:
                oracle.assert_whole(oracle.contents(home), trial.acknowledged)
    trial.ingest(trial.rows[100:])
    trial.finish()


def _cut_short(data, dice):
    return data[: dice.randrange(len(data))]


def _overwritten(data, dice):
    return dice.randbytes(len(data))


def _scratched(data, dice):
    start = dice.randrange(len(data) // 2)
    return data[:start] + dice.randbytes(len(data) // 4) + data[start + len(data) // 4 :]


def damaged_checkpoints(trial):
    def changed(**fields):
        return lambda home, good: home.log.append([good.model_copy(update={"id": uuid4().hex, **fields})])

    def not_avro(home, good):
        key = next(key for n in range(99) if partition_of(key := b"%d" % n, 4) == good.partition)
        home.log.append_raw(Topic.CHECKPOINTS, key, home.codec.encode(good)[:-9])

    damages = [
        changed(state=trial.dice.randbytes(99)),
        changed(state=zlib.compress(b'{"applied": 3}')),
        changed(next_offset=10**9),
        changed(made_by="another version"),
        not_avro,
    ]
    size = len(trial.rows) // (len(damages) + 1)
    for number, damage in enumerate(damages):
        trial.ingest(trial.rows[number * size : (number + 1) * size])
        trial.run("worker")
        with trial.home() as home:
            damage(home, trial.dice.choice([each for n in range(4) if (each := last_checkpoint(home, n))]))
        trial.faults["damaged checkpoint"] += 1
    trial.ingest(trial.rows[len(damages) * size :])
    trial.finish()
