"""The settings: one YAML file, with a module here for each of its sections."""

import os
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args
from zoneinfo import ZoneInfo

import yaml
from pydantic import Field, ValidationError

from errata.schemas.errors import BadMessage, ErrataError
from errata.schemas.settings.analytics import AnalyticsSettings
from errata.schemas.settings.audit import AuditSettings
from errata.schemas.settings.base import Section
from errata.schemas.settings.gate import GateSettings
from errata.schemas.settings.halts import HaltSettings
from errata.schemas.settings.judges import JudgeSettings
from errata.schemas.settings.kafka import KafkaSettings
from errata.schemas.settings.learning import LearningSettings
from errata.schemas.settings.limits import LimitSettings
from errata.schemas.settings.log import LogSettings
from errata.schemas.settings.notifications import NotificationSettings
from errata.schemas.settings.policies import Policies
from errata.schemas.settings.redaction import RedactionSettings
from errata.schemas.settings.retention import RetentionSettings
from errata.schemas.settings.schedule import ScheduleSettings
from errata.schemas.settings.sdk import SdkSettings
from errata.schemas.settings.server import ServerSettings
from errata.schemas.settings.sessions import SessionSettings
from errata.schemas.settings.triggers import TriggerSettings
from errata.schemas.settings.verification import VerificationSettings
from errata.schemas.typed_settings import settings_text

DEFAULT_FILE = Path("errata.yml")


class Settings(Section):
    """Everything that `errata.yml` can say."""

    timezone: ZoneInfo = Field(default_factory=lambda: ZoneInfo("UTC"))
    """The time zone in which a day is a day, such as `Europe/Paris`."""
    log: LogSettings = Field(default_factory=LogSettings)
    kafka: KafkaSettings = Field(default_factory=KafkaSettings)
    limits: LimitSettings = Field(default_factory=LimitSettings)
    redaction: RedactionSettings = Field(default_factory=RedactionSettings)
    triggers: TriggerSettings = Field(default_factory=TriggerSettings)
    gate: GateSettings = Field(default_factory=GateSettings)
    sessions: SessionSettings = Field(default_factory=SessionSettings)
    policies: Policies = Field(default_factory=list)
    halts: HaltSettings = Field(default_factory=HaltSettings)
    verification: VerificationSettings = Field(default_factory=VerificationSettings)
    audit: AuditSettings = Field(default_factory=AuditSettings)
    judges: JudgeSettings = Field(default_factory=JudgeSettings)
    schedule: ScheduleSettings = Field(default_factory=ScheduleSettings)
    notifications: NotificationSettings = Field(default_factory=NotificationSettings)
    learning: LearningSettings = Field(default_factory=LearningSettings)
    server: ServerSettings = Field(default_factory=ServerSettings)
    sdk: SdkSettings = Field(default_factory=SdkSettings)
    analytics: AnalyticsSettings = Field(default_factory=AnalyticsSettings)
    retention: RetentionSettings = Field(default_factory=RetentionSettings)


def load_settings(path: Path | None = None, environ: Mapping[str, str] = os.environ) -> Settings:
    """Read `path`, else `ERRATA_CONFIG`, else `./errata.yml` if it is there; then the environment."""
    path = path or (Path(environ["ERRATA_CONFIG"]) if environ.get("ERRATA_CONFIG") else None)
    values = _read(path or DEFAULT_FILE) if path or DEFAULT_FILE.exists() else {}
    path = path or DEFAULT_FILE
    for name, field in Settings.model_fields.items():
        section = None if name == "policies" else _section_in(field.annotation)
        given = {} if values.get(name) is None else values[name]
        if section and isinstance(given, dict):
            values[name] = section.with_environment(given, environ)
    try:
        return Settings.model_validate(values, context={"folder": path.parent.absolute()})
    except ValidationError as error:
        problems = "; ".join(_explain(problem, values) for problem in error.errors())
        raise ErrataError(f"{path if path.exists() else 'Settings'}: {problems}") from error


_CURES = {
    "\\t": "Indent with spaces, not tabs.",
    " tag": "Put a value that starts with ! in single quotes.",
    "mapping values": 'Check the indentation, and put a value that holds ": " in single quotes.',
}


class _Loader(yaml.SafeLoader):
    """Refuses what YAML drops in silence: the first of two equal keys, and the `!` of `require: ! x`."""

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if getattr(index, "value", None) == "require" and getattr(event, "tag", None) == "!":
            raise yaml.MarkedYAMLError(None, None, "it reads the ! as a tag", event.start_mark)
        return super().compose_node(parent, index)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} is given twice", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _read(path: Path) -> dict[str, Any]:
    try:
        values = yaml.load(settings_text(path.read_bytes()), _Loader)
    except BadMessage as error:
        raise ErrataError(f"{path}: {error}.") from error
    except OSError as error:
        raise ErrataError(f"Can't read the settings file {path}: {error.strerror}.") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        said = f"{error.context} {error.problem}"
        hint = next((f" {cure}" for sign, cure in _CURES.items() if sign in said), "")
        raise ErrataError(f"{path}, line {line}, is not valid YAML: {error.problem}.{hint}") from error
    except yaml.YAMLError as error:
        raise ErrataError(f"{path} is not text that YAML can read. Save it as UTF-8.") from error
    if not isinstance(values, dict | None):
        raise ErrataError(f"{path} must hold settings as `key: value` lines.")
    return values or {}


def _section_in(annotation: Any) -> type[Section] | None:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)


def _key(place: tuple[Any, ...], values: Mapping[str, Any]) -> str:
    """A policy is known by its name, not by its number in the list."""
    match place, values.get("policies"):
        case ("policies", int(at), *rest), list(policies) if isinstance(policies[at], dict):
            place = ("policies", policies[at].get("name") or at, *rest)
    return ".".join(map(str, place))


def _explain(problem: Mapping[str, Any], values: Mapping[str, Any]) -> str:
    key = _key(problem["loc"], values)
    if problem["type"] != "extra_forbidden":
        return f"{key}: {problem['msg']}"
    section: type[Section] = Settings
    for name in problem["loc"][:-1]:
        if name in section.model_fields:
            section = _section_in(section.model_fields[name].annotation) or section
    close = get_close_matches(str(problem["loc"][-1]), section.model_fields, n=1)
    hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(section.model_fields)}"
    return f"{key} is not a setting ({hint})"
