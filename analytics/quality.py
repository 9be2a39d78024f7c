"""Verification's stars for memories against those that people gave."""

from statistics import fmean, stdev

from errata.analytics.reader import Snapshot
from errata.analytics.statistics import Estimate, mean, pearson, proportion, spearman

_RATED = """
    SELECT quality AS stars, try_cast(expected ->> 'quality_score' AS DOUBLE) AS rating
    FROM raw.verified JOIN labels USING (action_id)
    WHERE action_type = 'memory_write' AND outcome != 'not_evaluated' AND rating BETWEEN 1 AND 5"""


def quality_measures(snapshot: Snapshot) -> dict[str, Estimate | None]:
    rows = snapshot.rows(_RATED)
    if len(rows) < 2:
        return {}
    stars, ratings = ([row[key] for row in rows] for key in ("stars", "rating"))
    errors = [row["stars"] - row["rating"] for row in rows]
    sizes = list(map(abs, errors))
    return {
        "quality_pearson": pearson(stars, ratings),
        "quality_spearman": spearman(stars, ratings),
        "quality_within_a_star": proportion(sum(size <= 1 for size in sizes), len(rows)),
        "quality_error": mean(fmean(sizes), stdev(sizes), len(rows)),
        "quality_skew": mean(fmean(errors), stdev(errors), len(rows)),
    }
