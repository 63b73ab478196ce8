"""Details of BeeAE and MFE-CRF that their papers or the protocol specify."""

import pytest

from absa.data.tagging import make_tagged_sentences
from absa.features.clusters import Clusters
from absa.models.base import TrainingContext
from absa.models.beeae.model import BeeAE
from absa.models.common.column_features import fit_features
from absa.models.mfe_crf.model import MfeCrf, extract_features
from absa.text.annotation import Depth, annotate
from tests.support import make_sentence


def test_frequent_aspect_list_is_out_of_fold_for_training_sentences(fast_settings):
    train = [make_sentence(f"[soup] number {number}") for number in range(9)]
    training = TrainingContext([*train, make_sentence("[kelp] and [kelp] and [kelp]")])
    config = BeeAE.configure(None, fast_settings["beeae"] | {"mask": ["frequent_aspect"]})
    tagged_sentences = make_tagged_sentences(training.train, training.annotate(Depth.FULL))
    fitted = fit_features(config, training, tagged_sentences)
    listed_code, unlisted_code = fitted.codes[0][:2, 0]
    assert listed_code != unlisted_code
    assert fitted.codes[-1][0, 0] == unlisted_code
    assert fitted.selected.encode([tagged_sentences[-1].tokens])[0][0, 0] == listed_code


def test_mfe_crf_features_of_the_papers_example():
    (tokens,) = annotate(["I think the big screen is good"], Depth.SYNTAX)[0]
    clusters = {"stem.cbow": Clusters([["good"], ["screen"]])}
    features = extract_features(tokens, clusters, MfeCrf.configure(None, {"window": 1}))
    assert set(features[4]) == {
        *("lower=screen", "suffix2=en", "suffix3=een", "title=False", "pos=NN", "stem=screen"),
        *("amod=True", "nsubj=True", "dobj=False", "stem.cbow=1"),
        *("lower[-1]=big", "pos[-1]=JJ", "title[-1]=False"),
        *("lower[+1]=is", "pos[+1]=VBZ", "title[+1]=False"),
    }
    assert {"stem.cbow=stop", "lower[-1]=<none>"} <= set(features[0])
    assert "stem.cbow=unknown" in features[3]


@pytest.mark.parametrize(
    ("domain", "corpus_words", "configured_k", "expected_k"),
    [
        ("laptop", 10**6, None, 200),
        ("restaurant", 10**6, None, 100),
        ("x", 2000, None, 20),
        ("x", 2000, 300, 300),
    ],
)
def test_default_k_depends_on_domain_and_corpus_size(
    domain, corpus_words, configured_k, expected_k
):
    config = MfeCrf.configure(None, {"k": configured_k})
    assert config.resolve_for_data(domain, corpus_words).k == expected_k
