"""The intervals, against published values and in seeded simulations."""

import random

import pytest

from errata.analytics import statistics as stats


def test_wilson_matches_newcombes_worked_example():
    share = stats.proportion(81, 263)
    assert (round(share.low, 4), round(share.high, 4)) == (0.2553, 0.3662)


def test_difference_matches_newcombes_worked_example():
    gap = stats.difference(stats.proportion(48, 80), stats.proportion(56, 70))
    assert (round(gap.low, 4), round(gap.high, 4)) == (0.0524, 0.3339)


@pytest.mark.parametrize(("degrees", "tabled"), [(1, 12.706), (4, 2.776), (10, 2.228), (60, 2.0)])
def test_students_quantile(degrees, tabled):
    assert stats.t_95(degrees) == pytest.approx(tabled, abs=0.01)


def test_labels_needed():
    assert stats.labels_needed(0.80, 0.15) == 28
    assert stats.labels_to_tell_apart(0.9, 0.8) == 197


def test_nothing_to_count_gives_no_estimate():
    assert stats.proportion(0, 0) is None
    assert stats.mean(1.0, None, 1) is None
    assert stats.fall((0, 100), (5, 100)) is None
    assert stats.pearson([1, 1, 1, 1], [1, 2, 3, 4]) is None
    assert stats.accuracy(stats.Population(100, 90), []) is None


def test_a_fall_is_between_rates_not_counts():
    fall = stats.fall((40, 1000), (40, 2000))
    assert fall.value == pytest.approx(0.5)
    assert 0.2 < fall.low < 0.5 < fall.high < 0.7


def test_fully_labelled_actions_need_no_spot_checks():
    assert stats.accuracy(stats.Population(50, 0, known=50, known_right=45), []).value == 0.9


def simulate(rng, right_rate, judge_right_rate, spots):
    """Two days of unequal traffic and accuracy; the worst-looking actions are labelled on purpose."""
    checks, size, right, predicted_sum, known, known_right = [], 0, 0, 0.0, 0, 0
    for day_size, day_rate in ((300, right_rate - 0.05), (900, right_rate + 0.02)):
        truths = [rng.random() < day_rate for _ in range(day_size)]
        day = [(0.95 if t == (rng.random() < judge_right_rate) else 0.05, t) for t in truths]
        day.sort(key=lambda row: row[0])
        hard, rest = day[:20], day[20:]
        drawn = rng.sample(rest, spots // 2)
        checks += [stats.SpotCheck(t, p, len(drawn) / len(rest)) for p, t in drawn]
        size, right = size + day_size, right + sum(truths)
        predicted_sum += sum(p for p, _ in rest)
        known, known_right = known + len(hard), known_right + sum(t for _, t in hard)
    population = stats.Population(size, predicted_sum, known, known_right)
    return stats.accuracy(population, checks), right / size


def test_a_few_spot_checks_that_are_all_right_prove_little():
    rng = random.Random(1)
    for _ in range(50):
        checks = [stats.SpotCheck(True, rng.random(), rng.choice([0.03, 0.07])) for _ in range(30)]
        assert stats.accuracy(stats.Population(750, 700), checks).low < 0.9


@pytest.mark.parametrize("spots", [30, 200])
@pytest.mark.parametrize("judge_right_rate", [0.5, 0.97])
@pytest.mark.parametrize("right_rate", [0.7, 0.95])
def test_accuracy_is_unbiased_and_its_interval_covers(right_rate, judge_right_rate, spots):
    rng = random.Random(1)
    runs = [simulate(rng, right_rate, judge_right_rate, spots) for _ in range(400)]
    assert sum(found.low <= truth <= found.high for found, truth in runs) >= 0.93 * len(runs)
    assert abs(sum(found.value - truth for found, truth in runs) / len(runs)) < 0.012


def test_a_good_judge_narrows_the_interval():
    def width(judge_right_rate):
        found, _ = simulate(random.Random(2), 0.7, judge_right_rate, 200)
        return found.high - found.low

    assert width(0.97) < 0.65 * width(0.5)
