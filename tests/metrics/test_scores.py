import pytest

from absa.metrics.scores import Score, score_records
from absa.utils.errors import AbsaError
from tests.support import make_sentence


def test_score_counts_exact_spans_over_all_sentences():
    gold = ["[battery life] and [keys]", "no terms here", "[fan]"]
    predicted = ["[battery] life and [keys]", "no [terms] here", "[fan]"]
    scores = score_records([*map(make_sentence, gold)], [*map(make_sentence, predicted)])
    result = sum(scores, Score())
    assert result == Score(gold=3, predicted=4, correct=2)
    assert result.to_metrics() == pytest.approx({"precision": 50, "recall": 200 / 3, "f1": 400 / 7})


def test_empty_score_has_zero_metrics():
    assert Score().to_metrics() == {"precision": 0, "recall": 0, "f1": 0}


@pytest.mark.parametrize(
    ("predicted", "cause"), [(["a"], "2 gold records, but 1"), (["b", "a"], "Record 1 is 'a'")]
)
def test_misaligned_records_are_rejected(predicted, cause):
    with pytest.raises(AbsaError, match=cause):
        score_records([make_sentence("a"), make_sentence("b")], [*map(make_sentence, predicted)])
