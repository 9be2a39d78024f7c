"""Language models as judges, on any OpenAI-compatible server."""

from errata.auditors.llm.client import ModelClient, Prompt
from errata.auditors.llm.errors import ModelError
from errata.auditors.llm.gate import GatePanel
from errata.auditors.llm.text import fence
from errata.auditors.llm.tiers import configured_tiers, open_models, open_tier

__all__ = [
    "GatePanel",
    "ModelClient",
    "ModelError",
    "Prompt",
    "configured_tiers",
    "fence",
    "open_models",
    "open_tier",
]
