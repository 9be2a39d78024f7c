"""Checks of the installed schemas, and of the registry if there is one."""

from collections.abc import Iterator

from errata.operations.doctor.diagnosis import Diagnosis, fail, ok
from errata.schemas.avro_schema import Schema, schema_of, stored_schemas
from errata.schemas.codec import single_object_header
from errata.schemas.events import event_kinds
from errata.schemas.registry import SchemaRegistry, subject_of
from errata.schemas.settings.kafka import RegistrySettings
from errata.streams.home import Home


def check_schemas(home: Home) -> Iterator[Diagnosis]:
    written = [schema_of(kind) for kind in event_kinds().values()]
    published = {single_object_header(each) for versions in stored_schemas().values() for each in versions}
    if unpublished := [each["name"] for each in written if single_object_header(each) not in published]:
        yield fail(f"No .avsc file matches {', '.join(unpublished)}.", "Install Errata again.")
    else:
        yield ok(f"All {len(written)} kinds of event match their .avsc files.")
    if home.settings.kafka.registry:
        yield _check_registry(home.settings.kafka.registry, written)


def _check_registry(settings: RegistrySettings, written: list[Schema]) -> Diagnosis:
    registry = SchemaRegistry(settings)
    missing = [subject_of(schema) for schema in written if not registry.has(schema)]
    if missing and not settings.auto_register:
        return fail(
            f"The registry lacks {', '.join(missing)}.",
            "Register each .avsc under that subject, or turn on kafka.registry.auto_register.",
        )
    return ok(f"The registry at {settings.url} answers, and has {len(written) - len(missing)} of them.")
