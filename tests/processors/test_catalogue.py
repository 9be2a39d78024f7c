from dataclasses import replace
from typing import get_args

from errata.analytics.reader import open_snapshot
from errata.processors.catalogue import BUILT_IN, FAMILIES
from errata.processors.gate.detectors import RULES
from errata.processors.rule import version_of
from errata.schemas.settings import triggers, verification


def test_no_two_rules_share_a_name():
    assert len(BUILT_IN) == sum(map(len, FAMILIES.values()))


def test_every_rule_that_the_settings_can_name_is_described():
    assert {*get_args(triggers.TriggerName), *get_args(verification.Rule)} <= set(BUILT_IN)


def test_a_rule_runs_after_those_whose_findings_it_reads():
    rules = list(RULES.values())
    for place, rule in enumerate(rules):
        for name in rule.after:
            places = [n for n, other in enumerate(rules) if name in (other.name, other.group)]
            assert places, f"{rule.name} is after {name}, which is no rule or group"
            assert max(places) < place


def test_a_stage_has_a_new_version_when_its_rules_change():
    first, *rest = RULES.values()
    changed = ([first, *rest], rest, [replace(first, version=first.version + 1), *rest])
    assert len({version_of("gate/1", rules) for rules in changed}) == 3
    assert version_of("gate/1", [*rest, first]) == version_of("gate/1", [first, *rest])


def test_the_command_and_the_snapshot_list_the_same_rules(cli, home):
    listed = {row["rule"]: row["does"] for row in cli("rules", "--format", "jsonl").rows}
    with open_snapshot(home) as snapshot:
        assert {row["rule"]: row["does"] for row in snapshot.rows("FROM raw.rules")} == listed
    assert (listed["secret"], listed["timeout"], listed["date_fabrication"]) == ("block", "flag", "flag")
