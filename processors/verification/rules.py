"""The descriptions of the rules on memories and answers."""

from errata.processors.rule import Rule
from errata.schemas.events.base import Severity


def _rule(
    name: str, group: str, severity: Severity, example: str, meaning: str, advice: str | None = None
) -> Rule:
    return Rule(name, group, "flag", severity=severity, example=example, meaning=meaning, advice=advice)


RULES = (
    _rule("invalid_schema", "memory", "medium", "a confidence of 1.4",
          "`content` or `summary` is empty, `entities` is not a list of typed values, or a quality,"
          " confidence, persona or date is out of range."),
    _rule("inconsistent_date", "memory", "medium", '"yesterday" stored as today',
          "A date is no fair reading of the words, lies ahead though the sentence tells of the past, or"
          " differs from another for the same phrase.",
          advice="Count relative dates from the message's own time."),
    _rule("unresolved_entity", "memory", "medium", '"I" stored as a person',
          '"I", "me" or "my" is not the user, "we" is not a group with the user in it, or one entity'
          " has two values.",
          advice="Resolve I, me, my and we to the user who wrote the message."),
    _rule("contradicts_history", "memory", "medium", "two home towns in a week",
          "It conflicts with the same user's memories of the last 7 days."),
    _rule("date_fabrication", "hallucination", "high", 'a date for "a while ago"',
          "It has a date, and the input has only vague words or none.",
          advice="Leave the date empty when the text gives no definite one."),
    _rule("entity_invention", "hallucination", "high", "a name that nobody said",
          "An entity, or a name or number in the content, is not in the input.",
          advice="Extract only the entities that the text mentions."),
    _rule("confidence_inflation", "hallucination", "medium", '0.95 for "maybe"',
          "Its confidence is above 0.7 and the input hedges.",
          advice="Keep the confidence at 0.7 or less where the text hedges."),
    _rule("context_mixing", "hallucination", "high", "a fact from another chat",
          "Its persona is not the session's, or its content draws on another session or has nothing in"
          " common with the input."),
    _rule("false_verification", "hallucination", "high", 'verified, from "not confirmed yet"',
          "It is marked verified, and the input has no confirmation, or one that is denied, awaited or"
          " hedged.",
          advice="Mark a memory as verified only where the text confirms it."),
    _rule("unsupported_claim", "hallucination", "high", "a price that the context lacks",
          "An answer says what its context doesn't, or a memory's content reverses its input.",
          advice="Say only what the given context supports."),
    Rule("low_quality", "memory", "flag", severity="low", example="a vague memory of three words",
         meaning="A memory's quality is under 3 of 5 stars.", mistake=False),
)  # fmt: skip

HALLUCINATIONS = frozenset(rule.name for rule in RULES if rule.group == "hallucination")
