"""The server's own log: lines for a person at a terminal, and JSON for anything else."""

import json
import logging
import sys
from datetime import UTC, datetime

from errata.schemas.printable import printable


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "thread": record.threadName,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    lines = _Lines("%(asctime)s %(levelname)s %(message)s", "%H:%M:%S")
    handler.setFormatter(lines if sys.stderr.isatty() else _JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("errata").setLevel(logging.INFO)
    logging.captureWarnings(True)
