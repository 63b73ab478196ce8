import numpy as np
import pytest
from scipy.stats import beta

from absa.metrics.significance import estimate_f1_interval, run_paired_bootstrap

CORRECT, WRONG, EMPTY = (1, 1, 1), (1, 1, 0), (0, 0, 0)


def simulate_counts(rng, sentence_count, accuracy):
    """Errors are correlated within a sentence. The population's F1 is `100 * accuracy`."""
    gold = rng.poisson(1.2, sentence_count)
    sentence_accuracy = rng.beta(2 * accuracy, 2 * (1 - accuracy), sentence_count)
    correct = rng.binomial(gold, sentence_accuracy)
    spurious = rng.poisson(1.2 * (1 - sentence_accuracy))
    return np.column_stack([gold, correct + spurious, correct])


def test_one_span_per_sentence_gives_the_jeffreys_interval():
    counts = np.array([CORRECT] * 30 + [WRONG] * 10 + [EMPTY] * 7)
    expected = 100 * beta(30.5, 10.5).ppf([0.025, 0.975])
    assert estimate_f1_interval(counts) == pytest.approx(expected, abs=0.6)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [([CORRECT] * 5, (62, 100)), ([WRONG] * 5, (0, 38)), ([EMPTY] * 5, (0, 100)), ([], (0, 100))],
)
def test_extreme_score_on_few_sentences_has_a_wide_interval(rows, expected):
    counts = np.array(rows, np.int64).reshape(-1, 3)
    assert estimate_f1_interval(counts) == pytest.approx(expected, abs=1.5)


def test_large_sample_matches_the_bootstrap_and_ignores_order():
    counts = simulate_counts(np.random.RandomState(0), 800, 0.75)
    expected = run_paired_bootstrap(counts, np.zeros_like(counts))
    assert estimate_f1_interval(counts) == pytest.approx((expected.low, expected.high), abs=0.3)
    assert estimate_f1_interval(counts[::-1]) == estimate_f1_interval(counts)


@pytest.mark.parametrize(("sentence_count", "accuracy"), [(10, 0.9), (40, 0.75)])
def test_coverage_is_near_95_percent(sentence_count, accuracy, monkeypatch):
    monkeypatch.setattr("absa.metrics.significance.RESAMPLE_COUNT", 1000)
    rng = np.random.RandomState(0)
    samples = (simulate_counts(rng, sentence_count, accuracy) for _ in range(400))
    intervals = map(estimate_f1_interval, samples)
    assert 0.90 <= np.mean([low <= 100 * accuracy <= high for low, high in intervals]) < 1
