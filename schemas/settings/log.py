"""Settings that the embedded log and Kafka share."""

from pydantic import PositiveFloat, PositiveInt

from errata.schemas.settings.base import Section


class LogSettings(Section):
    """How events are laid out on either log."""

    partitions: PositiveInt = 4
    """Partitions of each new topic. Only on Kafka can more be added later."""
    spread_agents: frozenset[str] = frozenset()
    """Very busy agents, spread over partitions by session. Their statistics are then per partition."""
    checkpoint_interval_s: PositiveFloat = 10
    """How often a worker saves its state. It replays at most this much work after a crash."""
    tick_interval_s: PositiveFloat = 60
    """How often `serve` writes a tick, by which an action that never completes is noticed."""
