from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from taurec_dsl.report.statistics import estimate, pass_k, ranks, reported_ks


def alone(values):
    return [[value] for value in values]


def test_pass_k_is_the_share_of_k_subsets_that_are_all_wins():
    for scored in range(1, 7):
        for wins in range(scored + 1):
            for k in range(1, scored + 1):
                subsets = list(combinations(range(scored), k))
                assert pass_k(scored, wins, k) == sum(max(s) < wins for s in subsets) / len(subsets)


def test_a_task_short_of_k_trials_counts_as_zero():
    assert (pass_k(3, 3, 3), pass_k(3, 3, 4), pass_k(0, 0, 1)) == (1, 0, 0)


def test_no_k_is_above_the_trials():
    assert reported_ks(1) == [1]
    assert reported_ks(5) == [1, 2, 3, 4, 5]
    assert reported_ks(100) == [*range(1, 17), 32, 64, 100]


def scipy_interval(clusters):
    def mean(totals, sizes, axis):
        return totals.sum(axis) / sizes.sum(axis)

    data = ([sum(c) for c in clusters], [float(len(c)) for c in clusters])
    found = stats.bootstrap(data, mean, paired=True, n_resamples=100_000, method="BCa", rng=1)
    return tuple(found.confidence_interval)


@pytest.mark.parametrize(("a", "b"), [(1, 1), (0.1, 3), (4, 0.2)])
@pytest.mark.parametrize("largest_family", [1, 6])
def test_intervals_agree_with_scipy(a, b, largest_family, monkeypatch):
    monkeypatch.setattr("taurec_dsl.report.statistics.RESAMPLES", 100_000)
    random = np.random.default_rng(5)
    sizes = random.integers(1, largest_family + 1, 30)
    clusters = [[random.beta(a, b)] * size for size in sizes]
    ours, (low, high) = estimate(clusters), scipy_interval(clusters)
    assert (ours.low, ours.high) == pytest.approx((low, high), abs=0.04 * (high - low))


@pytest.mark.parametrize("wins", [3, 12, 30, 55])
def test_intervals_agree_with_scipy_where_most_values_tie(wins):
    clusters = alone([1.0] * wins + [0.25] * 2 + [0.0] * (58 - wins))
    ours = estimate(clusters)
    assert (ours.low, ours.high) == pytest.approx(scipy_interval(clusters), abs=0.009)


def test_ten_thousand_tasks_get_the_normal_interval():
    found = estimate(alone([1.0] * 4000 + [0.0] * 6000))
    half = 1.96 * (0.4 * 0.6 / 10_000) ** 0.5
    assert (found.low, found.high) == pytest.approx((0.4 - half, 0.4 + half), abs=0.0006)


@pytest.mark.parametrize("tasks", [1, 2, 12, 60, 10_000])
def test_all_wins_and_all_losses_get_the_exact_binomial_interval(tasks):
    exact = stats.binomtest(tasks, tasks).proportion_ci().low
    won, lost = estimate(alone([1.0] * tasks)), estimate(alone([0.0] * tasks))
    assert (won.low, won.value, won.high) == pytest.approx((exact, 1, 1))
    assert (lost.low, lost.value, lost.high) == pytest.approx((0, 0, 1 - exact))


def test_two_tasks_prove_little():
    assert estimate(alone([1.0, 0.75])).low < 0.2


@given(
    st.lists(
        st.lists(st.sampled_from([-1, -1 / 6, 0, 1e-14, 1 / 6, 0.5, 1]), min_size=1, max_size=3),
        min_size=1,
        max_size=14,
    )
)
def test_any_sample_gets_an_interval_round_its_mean_in_any_order(clusters):
    found = estimate(clusters, least=-1)
    assert -1 <= found.low <= found.value <= found.high <= 1
    assert found.high - found.low > 0.001
    assert found.value == pytest.approx(np.mean(np.concatenate(clusters)), abs=1e-12)
    assert estimate([c[::-1] for c in reversed(clusters)], least=-1) == found


def test_a_difference_mirrors_its_reverse():
    gaps = np.random.default_rng(3).integers(-4, 5, 60) / 4
    forward, back = estimate(alone(gaps), least=-1), estimate(alone(-gaps), least=-1)
    assert (forward.low, forward.high) == (-back.high, -back.low)


def test_ties_share_a_rank_despite_rounding():
    assert ranks([0.3, 0.9, 0.1 + 0.2, 0.1]) == [2, 1, 2, 4]
