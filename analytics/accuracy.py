"""How often the agents are right, before and after corrections, estimated without bias."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from errata.analytics.engine import identifier, sql_file
from errata.analytics.reader import Row, Snapshot
from errata.analytics.statistics import Estimate, Population, SpotCheck, accuracy, proportion

MIN_LABELS = 30
"""With fewer, a figure is "not enough data"."""

# One pass over the actions gives each group's sums and its few labelled rows.
_BY_GROUP = """
    SELECT name, count(*) AS actions,
        coalesce(sum(predicted_before) FILTER (correct IS NULL), 0) AS predicted_before,
        coalesce(sum(predicted_after) FILTER (correct IS NULL), 0) AS predicted_after,
        list({{
            'chance': chance, 'predicted_before': predicted_before, 'predicted_after': predicted_after,
            'right_before': correct,
            'right_now': correct OR expected IS NOT NULL,
            'right_after': CASE
                WHEN audited_output IS NULL THEN correct
                WHEN correct OR expected IS NULL THEN false
                ELSE json_contains(audited_output, json_merge_patch(expected, '{{"confidence": null}}'))
            END,
            'audited': audited_output IS NOT NULL
        }}) FILTER (correct IS NOT NULL) AS labelled
    FROM ({predictions}) LEFT JOIN labels USING (action_id)
    GROUP BY name ORDER BY actions DESC, name"""


@dataclass(frozen=True)
class Accuracy:
    actions: int
    spot_checks: int
    before: Estimate | None
    """As the agent answered. None with too few spot checks."""
    after: Estimate | None
    """As the answers stand now."""
    labelled: Estimate | None
    """The agent's share right among labelled actions, which are mostly hard cases."""
    fixes: int
    """Of the audit's corrections that people checked, those that mended a wrong answer."""
    harms: int
    """And those that spoiled a right one."""
    misses: int
    """And those that put one wrong answer for another."""

    @property
    def spot_checks_needed(self) -> int:
        return 0 if self.before else max(1, MIN_LABELS - self.spot_checks)


def accuracy_by(snapshot: Snapshot, column: str) -> tuple[Accuracy, dict[str | None, Accuracy]]:
    """Over all actions, and for each value of a column of `actions`, the busiest first."""
    predictions = sql_file("report/predictions").format(group=identifier(column))
    groups = snapshot.rows(_BY_GROUP.format(predictions=predictions))
    return _accuracy(groups), {group["name"]: _accuracy([group]) for group in groups}


def _accuracy(groups: Sequence[Row]) -> Accuracy:
    labelled = [row for group in groups for row in group["labelled"] or ()]
    checks = [row for row in labelled if row["chance"]]
    size = sum(group["actions"] for group in groups)
    enough = len(checks) >= MIN_LABELS or len(labelled) == size >= MIN_LABELS

    def estimate(stage: str, known_as: str) -> Estimate | None:
        predicted = f"predicted_{stage}"
        population = Population(
            size=size,
            predicted_sum=sum(group[predicted] for group in groups),
            known=len(labelled),
            known_right=sum(row[known_as] for row in labelled),
        )
        drawn = [SpotCheck(row[f"right_{stage}"], row[predicted], row["chance"]) for row in checks]
        return accuracy(population, drawn) if enough else None

    outcomes: dict[tuple[bool, bool], int] = defaultdict(int)
    for row in labelled:
        outcomes[row["right_before"], row["right_after"]] += row["audited"]
    return Accuracy(
        actions=size,
        spot_checks=len(checks),
        before=estimate("before", "right_before"),
        # A spot check shows what the audit alone made of actions like it, not what its reviewer did.
        after=estimate("after", "right_now"),
        labelled=proportion(sum(row["right_before"] for row in labelled), len(labelled)),
        fixes=outcomes[False, True],
        harms=outcomes[True, False],
        misses=outcomes[False, False],
    )
