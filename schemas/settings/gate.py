"""The gate, which reviews an action before it runs."""

from typing import Literal

from pydantic import Field

from errata.schemas.settings.base import Expression, Section, Share


class RuleWaiver(Section):
    """Switches a rule off for some files, for an agent, or for both together."""

    rule: str
    """The rule's name."""
    path: str | None = Field(None, min_length=1)
    """A glob such as `scripts/*`, counted from the workspace. `*` also matches `/`."""
    agent: str | None = Field(None, min_length=1)
    """An agent's name, or a glob."""


class SecurityPattern(Section):
    """Something of your own for `insecure_code` to look for, in commands and in code that is written."""

    pattern: Expression
    """An RE2 expression."""
    message: str
    """What the agent is told: why it is wrong, and what to do."""
    block: bool = False
    """Whether it blocks, or only warns."""


class GateSettings(Section):
    """The gate, which reviews an action before it runs."""

    mode: Literal["enforce", "observe"] = "enforce"
    """`observe` records what would have happened, and blocks nothing."""
    block_at: Share = 0.7
    """The risk from which an action is blocked."""
    stop_not_evaluated: bool = False
    """Whether an action that could not be evaluated is stopped."""
    disabled: list[str] = Field(default_factory=list)
    """Rules that are switched off."""
    waivers: list[RuleWaiver] = Field(default_factory=list)
    """Rules that are switched off for a path or an agent."""
    risks: dict[str, Share] = Field(default_factory=dict)
    """A rule's risk in place of its own, to make a warning block or a block warn."""
    path_patterns: list[str] = Field(default_factory=list)
    """Globs such as `/opt/company/*` that `hardcoded_path` treats like a home folder."""
    security_patterns: list[SecurityPattern] = Field(default_factory=list)
    """More for `insecure_code` to look for."""
    scratch: list[str] = Field(default_factory=list)
    """Globs of further paths that agents may delete freely."""
    protected: list[str] = Field(default_factory=list)
    """Globs of further paths that `gate_tampering` guards: a data folder or settings file of another name."""
    source_folders: list[str] = Field(default_factory=lambda: ["lib", "src", "app"])
    """Where `test_pollution` wants no tests."""
    repeated_failures: int = Field(3, ge=2, le=10)
    """After this many like failures, `repetitive_errors` warns of the next try."""
    loop_turns: int = Field(3, ge=2, le=6)
    """After this many like turns of a cycle, `loop` warns of the next."""
    scope_files: int = Field(8, ge=2, le=100)
    """How many changed files, beyond what the task names, make `scope_creep`. A small task gets half."""
    cascade_findings: int = Field(3, ge=2)
    """How many environment findings in the window make an `assumption_cascade`."""
    window_actions: int = Field(10, ge=2, le=30)
    """How many of a session's last actions count towards a cascade or a pattern of hard-coded paths."""
