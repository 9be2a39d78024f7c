"""Hermes Agent's trajectories, and other conversations in ShareGPT's form."""

from collections.abc import Iterable, Iterator

from errata.ingest.importers.tagged_calls import read_tagged
from errata.ingest.importers.transcript import Transcript
from errata.schemas.loose_json import Record, records, string, text_of


def recognises(item: Record) -> bool:
    return any("from" in turn and "value" in turn for turn in records(item.get("conversations")))


def read(items: Iterable[Record]) -> Iterator[Record]:
    earlier: list[Record] = []
    times: list[object] = []
    for run in items:
        log = Transcript("hermes" if "completed" in run else "assistant", string(run.get("session_id")))
        log.model, turns = string(run.get("model")), records(run.get("conversations"))
        # Hermes saves the whole conversation after each turn. What it repeats keeps its time, and so its ids.
        goes_on = len(turns) > len(earlier) and turns[: len(earlier)] == earlier
        times = times if goes_on else []
        earlier, times = turns, times + [run.get("timestamp")] * (len(turns) - len(times))
        for turn, log.time in zip(turns, times, strict=True):
            speaker, text = turn.get("from"), text_of(turn.get("value"))
            if speaker in ("gpt", "assistant"):
                read_tagged(log, "assistant", text)
            elif speaker == "function_call":
                read_tagged(log, "assistant", f"<tool_call>{text}</tool_call>")
            elif speaker in ("tool", "observation") or text.startswith("<tool_response>"):
                read_tagged(log, "tool", text)
            elif speaker in ("human", "user"):
                log.told(text)
        yield from log.rows()
