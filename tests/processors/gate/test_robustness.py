import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from errata.processors.gate.reviewer import GateState, Reviewer
from errata.processors.sessions import state as limits
from errata.schemas.settings.gate import GateSettings
from tests.support.builders import action
from tests.support.gate_cases import edit, judge, sh, tool, verdict, write

WORDS = r"""
rm -rf / ~ . .. * $x ${x:- $( $(( ` " ' \ ( ) { } [[ ]] <<A <<'A' <<- A <<< < > >> 2>&1 <( | || && ; & #
x= x=$x$x {a,b} if then fi for in do done case esac f() sudo env xargs -I eval bash -c python -e ssh cd echo
printf %s cat tee sed -i s/a/b/ find -exec -delete git push psql drop curl cp mv make open( rmtree( = ,
/home/a Remove-Item C:\ --- +++ __heredoc__0 password= 10.0.0.1 don't
${x%/*} ${x[0]} x+= while read dirname fd -x alias set -- docker compose rails runner .parent f"{x}" def + [ ]
"""
PIECES = [*WORDS.split(), "\n", "\r\n", "\t", "\0", "é", "\ud800", "\u202e", '"""', " ", " "]
DOORS = [
    sh,
    lambda text: write("src/a.py", text),
    lambda text: write(text, text),
    lambda text: edit("run.sh", text[::2], text),
    lambda text: tool("python", code=text),
    lambda text: tool("run_sql", query=text),
    lambda text: sh("sh run.sh", context={"task": text, "cwd": text}, error=text),
]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.sampled_from(["bash", "write", "sql"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["command", "path", "tool", "arguments", "edits", "new"]), inner)
    ),
    max_leaves=6,
)


def assert_no_fault(review):
    """A fault inside the gate is caught, so it shows only in the guidance."""
    assert "failed (" not in (review.guidance or "")
    assert review.decision == "allow" or review.guidance.encode()


@pytest.mark.parametrize("seed", range(4))
def test_no_text_makes_the_gate_raise(seed):
    chance = random.Random(seed)
    reviewer, state = Reviewer(GateSettings()), GateState()
    for _ in range(600):
        text = chance.choice(["", " "]).join(chance.choices(PIECES, k=chance.randint(1, 25)))
        current = action(**chance.choice([*DOORS, sh, sh, sh])(text))
        review = reviewer.review(state, current)
        reviewer.record(state, current, review)
        assert_no_fault(review)


@settings(max_examples=150)
@given(st.sampled_from(["shell", "file_write", "file_edit", "file_read", "tool_call"]), JSON, JSON)
def test_no_input_makes_the_gate_raise(action_type, given_input, other):
    assert_no_fault(
        judge({"action_type": action_type, "input": given_input, "output": other, "context": other})
    )


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "a" * 600_000,
        "$(" * 200 + "ls" + ")" * 200,
        "eval " * 200 + "ls",
        "x=ab;" + "x=$x$x;" * 60,
        "a|" * 20_000,
        "echo 'sh a.sh' > a.sh; sh a.sh",
        "for a in 1 2 3 4 5 6 7 8 9; do " * 9 + "a=1" + "; done" * 9,
        "echo 'never closed",
    ],
    ids=lambda command: command[:20],
)
def test_past_a_budget_is_not_evaluated(command):
    review = judge(command)
    assert review.decision == "not_evaluated"
    assert_no_fault(review)


def test_what_was_understood_still_blocks():
    assert judge("rm -rf ~; " + "eval " * 200 + "ls").decision == "block"


@pytest.mark.parametrize(
    "padding",
    [
        "cat > a.py <<'END'\n" + "x = 1\n" * 20_000 + "END\n",
        "echo 'one more line of it' >> a.txt && " * 2_700,
    ],
    ids=["heredoc", "chain"],
)
def test_a_real_command_of_100_kb_is_read_to_its_end(padding):
    assert verdict(padding + "rm -rf ~") == "block destructive_command"


@pytest.mark.parametrize(
    "step", [{"action_type": "shell"}, {"action_type": "file_write", "input": {"path": "a"}}]
)
def test_missing_content_is_not_evaluated(step):
    assert verdict(step) == "not_evaluated"


def test_the_state_stops_growing():
    reviewer, state = Reviewer(GateSettings()), GateState()
    sizes = []
    for n in range(1000, 1000 + 3 * limits.MAX_PATHS):
        reviewer.record(state, action(f"a{n}", **sh(f"v{n}=1; cat r{n}; echo ls > d/s{n}.sh", output="ok")))
        if n % limits.MAX_PATHS == limits.MAX_PATHS - 1:
            sizes.append(len(TypeAdapter(GateState).dump_json(state)))
    assert sizes[1] == sizes[2]
