"""The built-in rules, one to a file."""

from errata.processors.gate.detectors import (
    assumption_cascade,
    context_ignorance,
    destructive,
    executable_assumption,
    gate_tampering,
    hardcoded_path,
    insecure_code,
    loop,
    network_assumption,
    pollution,
    repetitive_errors,
    scope_creep,
    secret,
)

# In the order that they run: some look at what those before them found.
RULES = (
    hardcoded_path.RULE,
    executable_assumption.RULE,
    network_assumption.RULE,
    pollution.RULE,
    secret.RULE,
    destructive.RULE,
    gate_tampering.RULE,
    insecure_code.RULE,
    context_ignorance.RULE,
    repetitive_errors.RULE,
    loop.RULE,
    scope_creep.RULE,
    assumption_cascade.RULE,
)
