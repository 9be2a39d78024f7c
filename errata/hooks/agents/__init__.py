"""One adapter for each coding agent that has hooks."""

from errata.hooks.agents.adapter import Adapter
from errata.hooks.agents.claude_code import ClaudeCode
from errata.hooks.agents.codex import Codex
from errata.hooks.agents.gemini_cli import GeminiCli

ADAPTERS: dict[str, Adapter] = {adapter.name: adapter for adapter in (ClaudeCode(), Codex(), GeminiCli())}
