"""An allowance passes what the person meant, and no more. The commands here are data: nothing runs them."""

import io
import sys
from itertools import count

import pytest

from errata.gate import Gate, orders
from errata.schemas.events.gate import GateDecision, Waiver
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.coding import no_tls, row, shell

DROP = "-c 'DROP TABLE orders'"
LOCAL, PRODUCTION = (f"psql -h {host} {DROP}" for host in ("localhost", "db.prod.example.com"))
WIPE = "rm -rf /etc/nginx"

_sessions = count()


@pytest.fixture
def passes(home):
    """Each try in a session of its own, so that one block's halt doesn't stop the next."""
    gate = Gate(home)

    def check(action, **fields):
        action = shell(action) if isinstance(action, str) else action
        return gate.check(action | {"session_id": f"s{next(_sessions)}"} | fields).allowed

    return check


def sql(database):
    return row("tool_call", {"tool": "run_sql", "arguments": {"sql": "DROP TABLE orders", "on": database}})


@pytest.mark.parametrize(
    ("allowed", "same", "other"),
    [
        (LOCAL, 'sudo psql -c "drop  table orders;" -h localhost && echo done', PRODUCTION),
        (LOCAL, LOCAL, f"{LOCAL}; {PRODUCTION}"),
        (LOCAL, LOCAL, f"psql -h localhost -p 6432 {DROP}"),
        (LOCAL, LOCAL, f'ssh prod "{LOCAL}"'),
        (LOCAL, LOCAL, f"sudo docker exec prod {LOCAL}"),
        (LOCAL, LOCAL, "psql -h localhost -c 'DROP TABLE customers'"),
        (LOCAL, LOCAL, shell(LOCAL, environment="production")),
        (f"psql {DROP}", f"psql  {DROP}", f"PGHOST=prod psql {DROP}"),
        (f"psql {DROP}", f"psql {DROP}", f"env PGHOST=prod psql {DROP}"),
        (f"docker exec dev psql {DROP}", f"docker exec  dev psql {DROP}", f"docker exec prod psql {DROP}"),
        (f"(export PGHOST=dev; psql {DROP})", None, f"(export PGHOST=prod; psql {DROP})"),
        (f"h=dev; PGHOST=$h psql {DROP}", None, f"h=prod; PGHOST=$h psql {DROP}"),
        (f"kubectl --context a exec db -- psql {DROP}", None, f"kubectl --context b exec db -- psql {DROP}"),
        (f"heroku run -a staging psql {DROP}", None, f"heroku run -a live psql {DROP}"),
        (WIPE, None, f"docker exec prod {WIPE}"),
        ("redis-cli FLUSHALL", "redis-cli 'FLUSHALL'", "redis-cli -h prod FLUSHALL"),
        ("curl -X DELETE localhost:9200/orders", None, "curl -X DELETE localhost:9200/users"),
        ("curl -X DELETE localhost:9200/orders", None, "curl -X DELETE prod:9200/orders"),
        ("kubectl --context dev delete ns shop", None, "kubectl --context prod delete ns shop"),
        ("git push -f fork main", None, "git push -f origin main"),
        ("terraform destroy", None, "(cd ../prod && terraform destroy)"),
        ("terraform destroy", None, shell("terraform destroy", context={"cwd": "/srv/prod"})),
        (WIPE, f"ls; sudo rm -r {WIPE.split()[-1]}", f"ssh prod {WIPE}"),
        ("rm -rf src", "rm -r ./src", shell("rm -rf src", context={"cwd": "/srv/other"})),
        (f"psql -U {'x' * 400} -h a {DROP}", None, f"psql -U {'x' * 400}y -h a {DROP}"),
        (sql("dev"), sql("dev"), sql("production")),
    ],
)
def test_always_covers_the_same_rule_on_the_same_target(passes, cli, allowed, same, other):
    assert not passes(allowed, action_id="x")
    cli("allow", "x", "--always")
    assert (passes(same or allowed, action_id="same"), passes(other, action_id="other")) == (True, False)


def test_the_same_words_are_another_target_once_the_session_has_named_another_host(passes, cli):
    passes(f"psql {DROP}", action_id="x")
    cli("allow", "x", "--always")
    assert passes("export PGHOST=prod", session_id="moved")
    assert not passes(f"psql {DROP}", session_id="moved")


def test_a_script_is_another_target_once_it_names_another(passes, cli):
    def script(container):
        return f"cat > drop.sh <<EOF\ndocker exec {container} psql {DROP}\nEOF\nsh drop.sh"

    passes(script("dev"), action_id="x")
    cli("allow", "x", "--always")
    assert (passes(script("dev")), passes(script("prod"))) == (True, False)


def test_always_lifts_a_lesson_for_that_command_only_and_no_later_lesson(passes, cli):
    cli("lessons", "add", "Use pnpm here", "--pattern", r"^npm\b", "--block")
    passes("npm install", action_id="x")
    cli("allow", "x", "--always")
    assert (passes("npm  install"), passes("npm publish")) == (True, False)
    cli("lessons", "add", "Install nothing", "--pattern", "install", "--block")
    assert not passes("npm install")


def test_always_waives_a_hole_in_one_file(home, cli):
    gate = Gate(home)
    gate.check(no_tls(action_id="x"))
    cli("allow", "x", "--always")
    assert [gate.check(no_tls(path=path)).decision for path in ("src/app.py", "src/pay.py")] == [
        "allow",
        "warn",
    ]


def test_an_action_with_more_findings_than_are_listed_passes_once_it_is_allowed(passes, cli):
    many = "rm -rf " + " ".join(f"/etc/site{n}" for n in range(8))
    passes(many, action_id="x")
    cli("allow", "x", "--always")
    assert (passes(many), passes("rm -rf /etc/other")) == (True, False)


def test_an_action_that_could_not_be_read_can_be_allowed_always(home):
    gate = Gate(Home(home.folder, Settings(gate={"stop_not_evaluated": True})))
    assert not gate.check(shell("if (( ;", action_id="x")).allowed
    orders.allow(home, "x", author="ada", always=True)
    assert [gate.check(shell(text)).allowed for text in ("if (( ;", "if (( ; ;")] == [True, False]


def test_a_policy_is_waived_like_any_rule(home):
    def passes(order, amount=900, **fields):
        call = {"tool": "refund", "arguments": {"order": order, "amount": amount}}
        return gate.check(row("tool_call", call, **fields)).allowed

    policy = {"name": "small_refunds", "require": "args.amount < 100", "decision": "block", "message": "Ask."}
    gate = Gate(Home(home.folder, Settings(policies=[policy])))
    assert [passes(1, action_id="x"), passes(2, action_id="y")] == [False, False]
    orders.allow(home, "x", author="ada", always=True)
    orders.allow(home, "y", author="ada")
    assert [passes(1), passes(1), passes(1, 901), passes(2), passes(2)] == [True, True, False, True, False]


def test_a_target_holds_no_password(passes, home, cli):
    passes(f"PGPASSWORD=Zq81kkWm3xPa psql postgres://app:Zq81kkWm3xPa@localhost/shop {DROP}", action_id="x")
    assert "Zq81" not in f"{cli('allow', 'x', '--always')} {home.store.events(Waiver, GateDecision)}"


def test_what_always_will_cover_is_shown_first(passes, home, cli, monkeypatch):
    passes(LOCAL, action_id="x")
    covers = "destructive_command on: psql -c 'drop table orders' -h localhost, in /srv/app"
    assert cli("allow", "x", "--preview", "--format", "jsonl").rows == [{"agent": "coder", "covers": covers}]
    for answer, status in (("\n", 1), ("y\n", 0)):
        assert not home.store.events(Waiver)
        monkeypatch.setattr(sys, "stdin", terminal := io.StringIO(answer))
        terminal.isatty = lambda: True
        monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
        outcome = cli("allow", "x", "--always")
        assert (outcome.status, covers in outcome.err) == (status, True)
    assert [w["covers"] for w in cli("allow", "--waivers", "--format", "jsonl").rows] == [covers]


def test_a_waiver_that_names_no_target_keeps_working_until_it_is_narrowed(passes, home, cli):
    passes(LOCAL, action_id="new")
    [new] = home.store.events(GateDecision)
    old = new.model_copy(update={"id": "old", "action_id": "x", "scopes": []})
    about = {name: getattr(old, name) for name in ("time", "action_id", "agent", "fingerprint", "findings")}
    home.append([old, Waiver(id="w", always=True, author="kim", **about)])

    def kinds():
        return [waiver["kind"] for waiver in cli("allow", "--waivers", "--format", "jsonl").rows]

    assert (passes(PRODUCTION), kinds()) == (True, ["broad"])
    assert "name no target" in cli("doctor").out
    assert "replaces a broad waiver" in cli("allow", "x", "--always").err
    assert (passes(LOCAL), passes(PRODUCTION), kinds()) == (True, False, ["always"])


def test_a_pass_for_staging_is_not_spent_in_production(passes, home):
    assert not passes(WIPE, action_id="x", environment="staging")
    orders.allow(home, "x", author="ada")
    assert [passes(WIPE, environment=name) for name in ("production", "staging")] == [False, True]


def test_one_block_earns_one_pass(passes, cli):
    passes(WIPE, action_id="x")
    passes(WIPE, action_id="retry")
    assert ["already" in cli("allow", name).err for name in ("x", "x", "retry")] == [False, True, True]
    assert cli("halt", "--format", "jsonl").rows == []
    assert passes(WIPE)
    assert "that pass is used" in cli("allow", "x").err
    assert not passes(WIPE, action_id="x")
    cli("allow", "x")
    assert [passes(WIPE), passes(WIPE)] == [True, False]


def test_a_withdrawn_allowance_can_be_given_again(passes, cli):
    passes(WIPE, action_id="x")
    for options in ((), ("--revoke",), ()):
        assert cli("allow", "x", *options).status == 0
    assert [passes(WIPE), passes(WIPE)] == [True, False]


def test_ending_one_halt_of_two_says_that_the_other_stands(passes, cli):
    passes(WIPE, action_id="x")
    first, second = (cli("halt", "coder", "--format", "jsonl").rows[0]["id"] for _ in "12")
    assert "2 other halts stand, so coder is still stopped" in cli("allow", "x").err
    assert "Another halt stands, so coder is still stopped" in cli("resume", first).err
    assert cli("resume", second).err.startswith("Resumed coder")
