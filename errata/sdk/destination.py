"""What the SDK needs of the place that it reports to, and how that place is chosen."""

import os
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from pydantic import ValidationError

from errata.schemas.errors import ErrataError, describe
from errata.schemas.jsons import digest
from errata.schemas.settings import Settings, load_settings
from errata.schemas.settings.kafka import KafkaSettings
from errata.sdk.spool import Spool

if TYPE_CHECKING:
    from errata.schemas.answers import CorrectionPage, Decision


class Destination(Protocol):
    """Every method raises `Unavailable` when it is worth trying again."""

    def deliver(self, items: Sequence[bytes]) -> Sequence[str]: ...

    def check(self, row: Mapping[str, Any], recent: Sequence[Any]) -> "Decision": ...

    def check_stop(self, agent: str, session_id: str) -> "Decision": ...

    def corrections(self, after: str | None, agent: str) -> "CorrectionPage": ...

    def briefing(self, task: str, agent: str, user_id: str | None) -> str: ...

    def release(self) -> None:
        """Let go of what must not cross a fork. It is opened again when it is needed."""

    def close(self) -> None: ...


def settings_for(config: str | Path | None, url: str | None, kafka: str | None) -> Settings:
    """An argument wins over the environment, and the environment over the file."""
    if url and kafka:
        raise ErrataError("Give either url or kafka: a server has its own log.")
    settings = load_settings(Path(config) if config else None)
    if not url and not kafka:
        return settings
    try:
        sdk = settings.sdk.model_validate(dict(settings.sdk) | {"url": url})
    except ValidationError:
        raise ErrataError("url: write it as http://host:8742, and give a token as `token`.") from None
    try:
        servers = KafkaSettings(servers=kafka).servers
    except ValidationError as error:
        raise ErrataError(describe(error)) from None
    return settings.model_copy(
        update={"sdk": sdk, "kafka": settings.kafka.model_copy(update={"servers": servers})}
    )


def folder_for(home: str | Path | None) -> Path:
    return Path(home or os.environ.get("ERRATA_HOME") or ".errata").expanduser().absolute()


def spool_for(folder: Path, settings: Settings, url: str | None = None) -> Spool:
    """One for each destination, so that what was meant for one never reaches another."""
    kafka = settings.kafka
    name = "log"
    if url:
        name = f"server-{digest(url.rstrip('/'), 4)}"
    elif kafka.servers:
        name = f"kafka-{digest([kafka.servers, kafka.prefix], 4)}"
    return Spool(folder / "spool" / name, settings.sdk.spool_bytes)


def open_destination(
    folder: Path, settings: Settings, token: str | None, put: Callable[[bytes], None]
) -> Destination:
    if settings.sdk.url:
        from errata.sdk.to_server import ToServer

        return ToServer(settings.sdk.url, token or os.environ.get("ERRATA_TOKEN"), settings.sdk.timeout_s)
    if not find_spec("errata.streams"):
        raise ErrataError(
            "agent-errata-sdk only reports to a server: give url=, or set ERRATA_URL. "
            "For the embedded log or Kafka, uninstall it and install agent-errata."
        )
    from errata.sdk.to_log import ToLog
    from errata.streams.home import Home

    return ToLog(Home(folder, settings), put)
