"""A session's outcome, out of the attributes of a span, of a span's event or of a log record."""

from collections.abc import Iterator

from errata.ingest.importers.spans import Span
from errata.schemas.jsons import digest
from errata.schemas.loose_json import Record, first, present, string


def outcomes_in(span: Span, agent: str, session_id: str) -> Iterator[Record]:
    """Told in the words of Errata's own contract, or as a GenAI evaluation whose name is `outcome`."""
    time = span.end or span.start
    for said in (span.attributes, *(attributes for _, attributes in span.events)):
        if "outcome_of" in said or string(said.get("gen_ai.evaluation.name")).lower() == "outcome":
            outcome = {
                "outcome_of": string(first(said, "outcome_of", "gen_ai.conversation.id", "session.id"))
                or session_id,
                "agent": string(said.get("agent")) or agent,
                "success": first(
                    said, "success", "gen_ai.evaluation.score.value", "gen_ai.evaluation.score.label"
                ),
                "comment": first(said, "comment", "gen_ai.evaluation.explanation"),
                "author": said.get("author"),
                "timestamp": time and time.isoformat(),
            }
            yield present(outcome) | {
                "outcome_of": outcome["outcome_of"],
                "outcome_id": digest([outcome, span.span_id]),
            }
