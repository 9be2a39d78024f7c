"""However a file was saved, it gives the clean file's events, or a message that names the cause."""

import gzip
import json
from pathlib import Path

import duckdb
import pytest

from errata.ingest.files import occurrences
from errata.ingest.files.text import PIECE_CHARS
from tests.ingest.reading import events_in, lines, reasons

ROWS = [
    {
        "action_id": str(number),
        "timestamp": "2026-01-15T14:23:45Z",
        "agent": "router",
        "action_type": "route",
        "input": {"user_query": query},
        "output": {"to": "007", "confidence": confidence},
        "resource_usage": {"processing_time_ms": time_ms},
        "consent_state": {"required": number == 1},
    }
    for number, query, confidence, time_ms in [(1, 'Où est "ma" carte,\nsvp?', 0.87, 1240.5), (2, "12", 1, 3)]
]
HEADER = (
    "action_id,timestamp,agent,action_type,input.user_query,output.to,output.confidence,"
    "resource_usage.processing_time_ms,consent_state.required"
)
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
PRETTY = json.dumps(ROWS, indent=2, ensure_ascii=False)


def table(header=HEADER, separator=",", confidence="0.87", time_ms="1240.5", end="\n"):
    rows = [
        header.split(","),
        [
            "1",
            "1768487025",
            "router",
            "route",
            '"Où est ""ma"" carte,\nsvp?"',
            "007",
            confidence,
            time_ms,
            "TRUE",
        ],
        ["2", "2026-01-15 14:23:45 UTC", " router ", "route", "12", "007", "100%", "3 ms", "no"],
    ]
    return "".join(separator.join(row) + end for row in rows)


SAME = {
    "byte-order mark": JSONL.encode("utf-8-sig"),
    "UTF-16": JSONL.encode("utf-16"),
    "UTF-16 with no mark": JSONL.encode("utf-16-be"),
    "CRLF and blank lines": JSONL.replace("\n", "\r\n \r\n"),
    "a page break": "\f\n" + JSONL,
    "CR": JSONL.replace("\n", "\r"),
    "no last line end": JSONL.strip(),
    "code fence": f"```json\n{JSONL}```",
    "gzip by any name": gzip.compress(PRETTY.encode("utf-16")),
    "array": json.dumps(ROWS),
    "array with a comment and a last comma": "// export\n" + PRETTY.replace("}\n]", "},\n]"),
    "batch": json.dumps({"actions": ROWS}, indent=1),
    "keys in another case": JSONL.replace('"action_type"', '"actionType"').replace('"agent"', '"Agent"'),
    "percent in JSON": JSONL.replace("0.87", '"87%"'),
    "csv": table(),
    "tsv from Excel": table(separator="\t", end="\r\n").encode("utf-16"),
    "title and blank rows": "Export, January\n,,\n" + table(end="\n,,,\n\n"),
    "decimal commas": "sep=;\n" + table(separator=";", confidence="0,87", time_ms="1.240,5"),
    "thousands": table(confidence="87 %", time_ms='"1,240.5"'),
    "header as words": table(HEADER.replace("_", " ").replace(".", " ").title()),
    "header in capitals": table(HEADER.upper()),
    "header again": table() + HEADER + "\n",
}


@pytest.mark.parametrize("form", SAME)
def test_the_same_events(form):
    assert events_in(SAME[form]) == events_in(JSONL)


@pytest.mark.parametrize("flat", [False, True])
def test_parquet(flat):
    Path("rows.json").write_text(JSONL)
    columns = '* EXCLUDE (input, output), to_json(input)::VARCHAR AS input, output.to AS "Output.To", '
    columns += "output.confidence"
    duckdb.sql(f"COPY (SELECT {columns if flat else '*'} FROM 'rows.json') TO 'rows.parquet'")
    data = Path("rows.parquet").read_bytes()
    assert events_in(gzip.compress(data) if flat else data, "a[1]*") == events_in(JSONL)
    assert "Parquet" in reasons(events_in(data[:-9]))[0]


REFUSED = {
    "half a line": (JSONL[:-30], 1, "2: the file ends in the middle"),
    "half an array": (PRETTY[:-60], 1, "the file ends in the middle"),
    "an unclosed array": (PRETTY[:-1], 2, "the file ends in the middle"),
    "half a table": (table()[:-14], 1, "4: the file ends in the middle"),
    "half a gzip": (gzip.compress(JSONL.encode())[:-4], 2, "gzip data"),
    "a broken first line": ("{oops\n" + JSONL, 2, "1: not JSON"),
    "a broken element": (PRETTY.replace("0.87", "0.87,"), 1, "remove the comma after the last item, on line"),
    "Python's quotes": (f"{JSONL}{ROWS[0]}\n", 2, "double quotes"),
    "Windows-1252": (table().encode("cp1252"), 1, "2: this is not UTF-8"),
    "Windows-1252 lines": (JSONL.encode("cp1252"), 1, "1: this is not UTF-8"),
    "Windows-1252 array": (PRETTY.encode("cp1252"), 1, "2: this is not UTF-8"),
    "1,240": (table(separator=";", confidence="1", time_ms="1,240"), 1, "could be 1240 or 1.24"),
    "87": (table(confidence="87"), 1, "output.confidence: '87' is not between 0 and 1"),
    "a spreadsheet's error": (table(confidence="#DIV/0!"), 1, "is not a number"),
    "an unquoted comma": (table(confidence="0,87"), 1, "10 cells and the header 9"),
    "an unpaired quote": (table() + '3,"', 2, "5: a quotation mark is unpaired"),
    "a column twice": (table(HEADER + ",Agent"), 0, "two columns are named agent"),
    "no header": ("a,b\n1,2\n", 0, "neither JSON nor a table"),
    "a batch with a stray item": (json.dumps({"actions": [*ROWS, "oops"]}), 2, "expected a JSON object"),
    "a workbook": (b"PK\x03\x04", 0, "CSV UTF-8"),
    "other JSON": ('{"theme": "dark"}', 0, "nor a log of a known format"),
    "deep lines": (JSONL + '{"a":' * 50_000 + "\n", 2, "limits.nesting"),
    "a deep array": ("[" * 50_000, 0, "limits.nesting"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_a_refusal_names_its_cause_and_spares_the_rest(form):
    content, kept, cause = REFUSED[form]
    events = events_in(content)
    (reason,) = reasons(events)
    assert cause in reason
    assert len(events) == kept + 1


@pytest.mark.parametrize("write", [lines, lambda rows: json.dumps(rows, indent=1)])
def test_an_item_past_the_limit_is_refused_alone(write):
    rows = [ROWS[0], ROWS[0] | {"input": "x" * 3 * PIECE_CHARS}, ROWS[1]]
    events = events_in(gzip.compress(write(rows).encode()), limits={"document_bytes": 10_000})
    assert [events[0], events[2]] == events_in(JSONL)
    assert "limits.document_bytes" in events[1].reason


def test_an_array_on_one_line_may_be_longer_than_the_limit():
    rows = [ROWS[0] | {"input": "x" * 5_000}] * 500
    events = events_in(json.dumps(rows), limits={"document_bytes": 10_000})
    assert (len(events), reasons(events)) == (500, [])


def time_of(timestamp, **settings):
    (event,) = events_in(lines([ROWS[0] | {"timestamp": timestamp}]), **settings)
    return getattr(event, "reason", None) or event.time.isoformat()


@pytest.mark.parametrize(
    "written",
    [
        *(1768487025 * unit for unit in (1, 1000, 10**6, 10**9)),
        "1768487025000",
        "2026-01-15T19:53:45+0530",
        "2026-01-15 15:23:45+01",
        "15.01.2026 14:23:45",
        "1/15/2026 2:23:45 PM",
        "2026/01/15 14:23:45",
        "20260115T142345Z",
        "Thu, 15 Jan 2026 14:23:45 GMT",
    ],
)
def test_times(written):
    assert time_of(written) == "2026-01-15T14:23:45+00:00"


def test_a_time_with_no_zone_is_in_the_configured_one():
    assert time_of("2026-01-15 15:00", timezone="Europe/Paris") == "2026-01-15T14:00:00+00:00"


@pytest.mark.parametrize(
    ("written", "cause"),
    [("01/02/2026", "day or its month"), (46037.6, "spreadsheet"), ("1/2/26", "write it"), ("", "write it")],
)
def test_a_doubtful_time_is_refused(written, cause):
    assert cause in time_of(written)


def test_feedback_in_a_table():
    (feedback,) = events_in("Feedback On;Agent;Correct;expected.to;expected.count\n1;router;FALSE;sales;3\n")
    assert (feedback.action_id, feedback.disputes, feedback.expected) == (
        "1",
        True,
        {"to": "sales", "count": 3},
    )


def test_a_type_that_the_gate_knows_is_found_in_any_case():
    (action,) = events_in("agent,action_type,input.command\ncoder,Shell,true\n")
    assert (action.action_type, action.input) == ("shell", {"command": "true"})


def test_false_in_the_error_column_is_no_error():
    events = events_in("agent,action_type,error\na,b,FALSE\na,b,0\na,b,timeout\n")
    assert [action.error for action in events] == [None, None, "timeout"]


@pytest.mark.parametrize(
    ("text", "new"),
    [
        ("agent,action_type,input.new\na,file_edit,    x = 1\n", "    x = 1"),
        ('agent, action_type, input.new\na, file_edit, "x, y"\n', "x, y"),
    ],
)
def test_a_cell_keeps_its_indent_unless_the_header_is_padded_too(text, new):
    assert events_in(text)[0].input == {"new": new}


def test_a_file_named_twice_is_read_once(cli, jsonl):
    path = jsonl([{"agent": "a", "action_type": "b"}])
    assert "Ingested 1 new" in cli("ingest", path, path).err


def test_a_private_column_is_hidden_in_a_dead_letter():
    text = "agent,action_type,input.email,confidence\na,b,mara@example.com,87\n"
    (letter,) = events_in(text, redaction={"fields": ["email"]})
    assert b"mara" not in letter.payload
    assert b"87" in letter.payload


def test_equal_rows_stay_apart_past_what_memory_holds(monkeypatch):
    text = lines({"agent": "a", "action_type": "b", "input": number % 5} for number in range(15))
    expected = events_in(text)
    monkeypatch.setattr(occurrences, "HELD_IN_MEMORY", 2)
    assert events_in(text) == expected
    assert len({action.action_id for action in expected}) == 15
