"""The CRFsuite wrapper."""

import pytest

from absa.nn.crfsuite import CrfSuiteModel
from absa.text.bio import BEGIN, INSIDE, OUTSIDE
from absa.utils.errors import AbsaError

FEATURES, GOLD_TAGS = [["the"], ["battery"], ["life"]], [OUTSIDE, BEGIN, INSIDE]


@pytest.fixture(scope="module")
def crf():
    return CrfSuiteModel(CrfSuiteModel.train([(FEATURES, GOLD_TAGS)] * 5, c1=0).content)


def test_inside_tag_at_sentence_start_becomes_begin(crf):
    assert crf.tag(FEATURES).tags == GOLD_TAGS
    tagging = crf.tag([["life"]])
    assert tagging.tags == [BEGIN]
    assert 0.34 < tagging.probabilities[0] < 1


def test_term_threshold_adds_terms_but_does_not_extend_them(crf):
    (outside_probability,) = crf.tag([["the"]]).probabilities
    term_probability = 1 - outside_probability
    assert crf.tag([["the"]], term_probability + 0.01).tags == [OUTSIDE]
    tagging = crf.tag([["the"]], term_probability - 0.01)
    assert (tagging.tags, tagging.probabilities) == ([BEGIN], [term_probability])
    assert crf.tag(FEATURES, term_threshold=1e-9).tags == GOLD_TAGS


def test_empty_training_data_raises_error():
    with pytest.raises(AbsaError, match="no words"):
        CrfSuiteModel.train([])
