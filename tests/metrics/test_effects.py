import numpy as np
import pytest
from scipy.stats import ttest_ind

from absa.metrics.effects import (
    Effect,
    bootstrap_difference,
    estimate_mean_difference,
    estimate_rank_correlation,
    pool_effects,
)
from tests.metrics.simulation import measure_error_rates
from tests.metrics.test_significance import make_run_counts


def test_pooling_equally_large_datasets_matches_the_normal_approximation():
    first, second = [make_run_counts(240)] * 3, [make_run_counts(180)] * 3
    effects = [bootstrap_difference(first, second, dataset) for dataset in "abcd"]
    assert len({effect.variance for effect in effects}) == 4  # The resamples differ.
    margin = 100 * 1.96 * (0.2 * 0.8 / (4 * 300)) ** 0.5
    expected = (20 - margin, 20 + margin)
    assert pool_effects(effects).compute_interval() == pytest.approx(expected, abs=0.1)


def test_bootstrap_pairs_the_sentences_of_runs_but_not_a_constant():
    first = [make_run_counts(150)]
    assert bootstrap_difference(first, [make_run_counts(141)], "a").p_value < 0.01
    assert bootstrap_difference(first, 47, "a").p_value > 0.1
    assert bootstrap_difference(first, first, "a").p_value == 1


def test_bootstrap_matches_welchs_test_if_only_the_seeds_vary():
    scores = [80, 85, 93], [70, 72, 75]
    first, second = ([np.full((5, 3), (100, 100, score)) for score in side] for side in scores)
    expected = ttest_ind(*scores, equal_var=False).confidence_interval()
    actual = bootstrap_difference(first, second, "a").compute_interval()
    assert actual == pytest.approx(expected, abs=0.6)


def test_pooled_test_keeps_its_error_rate_with_variance_between_three_seeds():
    rates = measure_error_rates(
        seed_sd=5, rival_seed_count=3, trial_count=400, sentence_count=200, resample_count=200
    )
    # The bounds are 5% ± 3 standard errors.
    assert rates.max() < 0.083
    assert rates.mean() > 0.017


def test_detectable_value_is_2_8_standard_errors():
    assert Effect(0, 4).compute_detectable_value() == pytest.approx(2 * 2.8016, abs=1e-3)


def test_t_test_matches_the_closed_form_for_two_degrees_of_freedom():
    standard_error = 3**-0.5
    t, margin = 2 / standard_error, 4.302653 * standard_error
    effect = estimate_mean_difference([1.0, 2.0, 3.0])
    assert effect.compute_interval() == pytest.approx((2 - margin, 2 + margin), abs=1e-6)
    assert effect.p_value == pytest.approx(1 - t / (2 + t**2) ** 0.5)


@pytest.mark.parametrize(("difference", "expected_p_value"), [(0.0, 1), (0.1, 0)])
def test_t_test_accepts_constant_differences(difference, expected_p_value):
    effect = estimate_mean_difference([difference] * 3)
    assert effect.compute_interval() == pytest.approx((difference, difference))
    assert effect.p_value == expected_p_value


def test_rank_correlation_gives_ties_their_mean_rank():
    effect = estimate_rank_correlation([1, 5, 5, 90], [0.1, 0.3, 0.2, 0.4])
    assert effect.value == pytest.approx(np.corrcoef([1, 2.5, 2.5, 4], [1, 3, 2, 4])[0, 1])


@pytest.mark.parametrize(("second", "expected"), [([7] * 4, 0), ([1, 2, 3, 4], 1)])
def test_rank_correlation_accepts_constant_and_identical_ranks(second, expected):
    effect = estimate_rank_correlation([1, 2, 3, 4], second)
    low, high = effect.compute_interval()
    assert effect.value == pytest.approx(expected)
    assert -1 <= low <= effect.value <= high <= 1
