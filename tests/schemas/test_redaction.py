import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from errata.operations.pipeline import work
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Topic
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.redaction import SECRET_MARK, Redactor
from errata.schemas.settings.redaction import RedactionSettings
from tests.support.planted import TUNED, is_hidden, plant
from tests.support.secrets import AWS_KEY, GITHUB_TOKEN, PASSWORD, PRIVATE_KEY

DEFAULT = Redactor(RedactionSettings())
OWN = Redactor(RedactionSettings(patterns=[r"\d{3}-\d{4}", "act"], fields=["SSN", "input.card.number"]))

SECRET_TEXTS = [
    (f"first\n{AWS_KEY}", "first\n[redacted:aws_key]"),
    (f"é {GITHUB_TOKEN} é", "é [redacted:github_token] é"),
    (f"{PRIVATE_KEY}\nafter", "[redacted:private_key]\nafter"),
    (f"postgres://app:{PASSWORD}@db/x", "postgres://app:[redacted:password]@db/x"),
    (f'DB_PASSWORD = "{PASSWORD}"', 'DB_PASSWORD = "[redacted:password]"'),
    (f"export API_KEY={PASSWORD} && make", "export API_KEY=[redacted:token] && make"),
    (f"Authorization: Bearer {PASSWORD}", "Authorization: Bearer [redacted:token]"),
    (f"Authorization: Token {PASSWORD}", "Authorization: Token [redacted:token]"),
    (f'jwt.sign({{ id, role }}, "{PASSWORD}")', 'jwt.sign({ id, role }, "[redacted:token]")'),
    (f"mysql --password {PASSWORD}", "mysql --password [redacted:password]"),
]


@pytest.mark.parametrize(("text", "hidden"), SECRET_TEXTS, ids=[hidden for _, hidden in SECRET_TEXTS])
def test_a_credential_is_hidden_and_the_gate_can_see_that_it_was(text, hidden, cli, jsonl, home):
    cli("ingest", jsonl([{"agent": "a", "action_type": "t", "input": {"text": text}}]))
    assert home.store.events(Action)[0].input == {"text": hidden}
    assert SECRET_MARK.search(hidden)


@pytest.mark.parametrize(
    "text",
    [
        'password = os.environ["DB_PASSWORD"]',
        "password = request.form.password",
        "password=new_password",
        "PASSWORD=${DB_PASSWORD}",
        'api_key = "your-api-key-goes-here"',
        'jwt.encode(claims, settings.SECRET_KEY, "HS256")',
        'token = "IdentifierExpressionNode"',
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "https://user:pass@example.com",
        "connect(password=getPassword(userId),timeout=30)",
        "token = tokens[index+1]",
        "password: Optional[str]",
        "const secret = options?.clientSecret2",
        "PASSWORD=prefix_$SUFFIX",
        "The password is incorrect, and the token is SHA-256.",
        "The password is base64-encoded.",
        "the default password policy",
        "GPG_KEY=A035C8C19219BA821ECEA86B64E628F8D684696D",
        "SORT_KEY=createdAtDescending",
        "2001:4860:abcd:ef01:2345:6789:abcd:ef01",
        "Cookie: theme=dark; lang=en-GB",
        "docker login -u bob -p $REGISTRY_PASSWORD",
        "docker login r.test && docker run -p 8080:8080 shop",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert DEFAULT.text(text) == text


@pytest.mark.parametrize("place", TUNED)
def test_credentials_in_files_commands_and_sentences_are_hidden(place):
    assert sum(is_hidden(place, seed) for seed in range(20)) >= 18  # A random value can look like a word.
    once = DEFAULT.text(plant(place, 0)[0])
    assert DEFAULT.text(once) == once


@pytest.mark.parametrize("name", ["auth", "client-key-data", "OPENAI_KEY", "Cookie"])
def test_a_parsed_field_is_known_by_its_name(name):
    assert DEFAULT.value({name: "sid=" * (name == "Cookie") + PASSWORD}) == {name: "[redacted:token]"}


def test_a_weak_password_is_hidden_but_is_no_cause_to_block():
    hidden = DEFAULT.value({"user": "u", "password": "hunter2"})
    assert hidden == {"user": "u", "password": "[redacted:weak_password]"}
    assert not SECRET_MARK.search(hidden["password"])


def test_the_users_own_patterns_and_fields():
    row = {"input": {"card": {"number": 4111}, "number": 7, "rows": [{"ssn": 1}], "text": "ring 555-0100"}}
    gone = "[redacted:private]"
    assert OWN.value(row) == {
        "input": {"card": {"number": gone}, "number": 7, "rows": [{"ssn": gone}], "text": f"ring {gone}"}
    }
    assert OWN.payload(b'{"ssn": "078", broken') == b'{"ssn": "[redacted:private]", broken'
    assert OWN.text('{"ssn": {"a": "0}", "b": [7, 8]}, "x": 1') == f'{{"ssn": "{gone}", "x": 1'
    assert OWN.text('{"ssn": [7, 8, broken') == f'{{"ssn": "{gone}"'


def test_dead_letters_are_redacted(cli, jsonl, home):
    cli("ingest", jsonl([{"input": GITHUB_TOKEN}]))
    home.log.append_raw(Topic.ACTIONS, b"a", b"\xff\x02" + GITHUB_TOKEN.encode())
    work(home)
    assert [letter.payload for letter in home.store.events(DeadLetter)] == [
        b'{"input": "[redacted:github_token]"}\n',
        b"\xff\x02[redacted:github_token]",
    ]


@given(st.lists(st.sampled_from([text for text, _ in SECRET_TEXTS]) | st.text(max_size=5)).map("\n".join))
def test_no_secret_survives_and_redacting_twice_changes_nothing(text):
    once = OWN.text(text)
    assert not any(secret in once for secret in (AWS_KEY, GITHUB_TOKEN, PASSWORD, "PRIVATE KEY"))
    assert OWN.text(once) == once


@pytest.mark.parametrize("place", ["password\t= {}", 'token\t=\t"{}"', "OPENAI_KEY\t={}", "secret:\t{}"])
def test_a_tab_is_one_also_in_the_json_of_a_bad_row(place):
    assert PASSWORD.encode() not in DEFAULT.payload(json.dumps({"text": place.format(PASSWORD)}).encode())
