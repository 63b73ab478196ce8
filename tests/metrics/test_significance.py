import numpy as np
import pytest

from absa.metrics.significance import apply_holm_correction, run_paired_bootstrap


def make_run_counts(correct_count, sentence_count=300):
    """Each sentence has one gold span and one predicted span, so F1 is the accuracy."""
    ones = np.ones(sentence_count, int)
    return np.column_stack([ones, ones, np.arange(sentence_count) < correct_count])


def test_bootstrap_interval_matches_the_normal_approximation():
    estimate = run_paired_bootstrap(make_run_counts(240), make_run_counts(180))
    margin = 100 * 1.96 * (0.2 * 0.8 / 300) ** 0.5
    assert estimate.value == pytest.approx(20)
    assert (estimate.low, estimate.high) == pytest.approx((20 - margin, 20 + margin), abs=0.5)
    assert estimate.p_value < 0.001


def test_bootstrap_pairs_the_sentences():
    assert run_paired_bootstrap(make_run_counts(150), make_run_counts(141)).p_value < 0.01
    assert run_paired_bootstrap(make_run_counts(150), make_run_counts(150)).p_value == 1


def test_holm_correction_is_monotonic_and_keeps_the_order():
    assert apply_holm_correction([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
