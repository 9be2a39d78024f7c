"""Runs every check, whatever the earlier ones found."""

from collections.abc import Callable, Generator, Iterator

from errata.operations.doctor import folder, log, models, policies, schemas, seals
from errata.operations.doctor.diagnosis import Diagnosis, fail, skipped
from errata.schemas.errors import ErrataError
from errata.streams.home import Home

Check = Callable[[Home], Iterator[Diagnosis]]

_READERS_OF_THE_LOG: dict[str, Check] = {
    "events": log.check_newest_events,
    "worker": log.check_worker,
    "retention": log.check_retention,
    "forgetting": log.check_forgetting,
    "seals": seals.check_seals,
    "dead letters": log.check_dead_letters,
    "gate": log.check_gate,
}
_OTHERS: dict[str, Check] = {
    "schemas": schemas.check_schemas,
    "snapshot": folder.check_snapshot,
    "models": models.check_embedder,
    "judges": models.check_judges,
}


def examine(home: Home) -> Iterator[tuple[str, Diagnosis]]:
    """Each diagnosis, with the name of its check."""
    yield from _run("disk", folder.check_disk, home)
    readable = yield from _examine_log(home)
    for name, check in _READERS_OF_THE_LOG.items():
        yield from _run(name, check, home) if readable else [(name, skipped("There is no log to read."))]
    yield from _run("policies", policies.check_compiling, home)
    yield from _run("policies", policies.check_names, home) if readable else ()
    for name, check in _OTHERS.items():
        yield from _run(name, check, home)


def _examine_log(home: Home) -> Generator[tuple[str, Diagnosis], None, bool]:
    """Returns whether the log can be read without creating it."""
    try:
        if home.on_kafka:
            from errata.operations.doctor.kafka import inspect_kafka

            diagnoses, readable = inspect_kafka(home)
        else:
            diagnoses, readable = log.inspect_embedded(home)
    except (ErrataError, OSError) as error:
        diagnoses, readable = [fail(str(error))], False
    yield from (("log", diagnosis) for diagnosis in diagnoses)
    return readable


def _run(name: str, check: Check, home: Home) -> Iterator[tuple[str, Diagnosis]]:
    try:
        yield from ((name, diagnosis) for diagnosis in check(home))
    except (ErrataError, OSError) as error:
        yield name, fail(str(error))
