"""No model truncates a text of 3,000 words without punctuation, in training or in prediction."""

import numpy as np
import pytest
import torch

from absa.data.tagging import make_tagged_sentences
from absa.models.base import TrainingContext
from absa.models.registry import MODELS, get_model_class
from absa.nn.network import TrainingExample
from absa.text.annotation import Depth, annotate
from absa.text.bio import BEGIN, OUTSIDE
from tests.support import make_sentence

FILLER = "and so we went on talking "
LONG_PREFIX = FILLER * 500
# One epoch over many short sentences is cheaper than several epochs that include the long text.
TRAIN = [
    *(make_sentence(f"{FILLER * (n % 4)}the [screen] was good {n}", n) for n in range(64)),
    make_sentence(f"{LONG_PREFIX}but the [screen] was good"),
]
TEST_SENTENCE = make_sentence(f"{LONG_PREFIX}the [screen] was good")
# Each model gets the keys that its config has.
OVERRIDES = {
    "training.batch_size": 1,
    "training.epochs": 1,
    "k": 2,
    "c": 1,
    "smoothing": 1e-4,
    "corpus_sentences": 0,
    "labelled_repeats": 1,
}
# The long text becomes about 100 windows, so there are enough steps for larger batches. At the
# learning rate of `fast_settings`, some seeds diverge.
TRANSFORMER_OVERRIDES = {"training.batch_size": 4, "training.learning_rate": 0.004}
MODEL_OVERRIDES = {
    "encoder": TRANSFORMER_OVERRIDES,
    "student": TRANSFORMER_OVERRIDES,
    # With fewer filters and a higher learning rate, some seeds barely find the term.
    "de-cnn": {"filters": 48, "training.learning_rate": 0.001},
}


def fit_model(name, fast_settings, train=TRAIN, seed=0, **values):
    model_class = get_model_class(name)
    fields = model_class.config_class.get_dotted_fields()
    values |= {key: value for key, value in OVERRIDES.items() if key in fields}
    values |= MODEL_OVERRIDES.get(name, {})
    config = model_class.configure(None, fast_settings[name] | values)
    return model_class.fit(config, TrainingContext(train, seed=seed))


def assert_extracts_only_the_final_term(model):
    score = model.score([TEST_SENTENCE])
    assert (score.gold, score.predicted, score.correct) == (1, 1, 1)


@pytest.mark.parametrize("depth", [Depth.PLAIN, Depth.WORDS, Depth.SYNTAX, Depth.FULL])
def test_final_term_is_in_the_training_tags(depth):
    sentences = make_tagged_sentences(TRAIN[-1:], TrainingContext(TRAIN).annotate(depth))
    tags = [tag for sentence in sentences for tag in sentence.tags]
    assert tags == [OUTSIDE] * 3002 + [BEGIN, OUTSIDE, OUTSIDE]


@pytest.mark.parametrize(
    "name", [name for name in MODELS if name not in ("encoder", "encoder-int8", "hast")]
)
def test_final_term_is_extracted(name, fast_settings):
    assert_extracts_only_the_final_term(fit_model(name, fast_settings))


def test_final_term_is_extracted_by_encoder_and_its_int8_copy(fast_settings, tmp_path):
    encoder = fit_model("encoder", fast_settings)
    assert_extracts_only_the_final_term(encoder)
    encoder.save(tmp_path)
    int8_copy = fit_model("encoder-int8", fast_settings, teacher=str(tmp_path))
    assert_extracts_only_the_final_term(int8_copy)


def test_final_term_reaches_hast_emissions_and_loss(fast_settings):
    """HAST adds its history to each state, so states can grow with the position in the sentence.

    After so little training, its tags in a long sentence depend on the seed. This test therefore
    checks the network's inputs and outputs instead.
    """
    assert_network_reads_the_final_term(fit_model("hast", fast_settings, train=TRAIN[:4]))


@torch.no_grad()
def assert_network_reads_the_final_term(model):
    texts = [f"{LONG_PREFIX}the {word} was good" for word in ("screen", "good")]
    sentences, other_sentences = annotate(texts, model.depth)
    assert sum(len(tagging.tags) for tagging in model.tag(sentences)) == 3004

    inputs, other_inputs = model.make_inputs([sentences[-1], other_sentences[-1]])
    emissions, other_emissions = model.network.score_sentences([inputs, other_inputs])
    word_count = len(sentences[-1])
    assert word_count > 100
    assert np.isfinite(emissions).all()
    assert np.abs(emissions - other_emissions)[-3].max() > 1e-3

    def compute_loss(term_tag):
        tags = [OUTSIDE] * (word_count - 3) + [term_tag, OUTSIDE, OUTSIDE]
        example = TrainingExample(inputs, tags, np.zeros(word_count, np.float32))
        return model.network.compute_loss([example]).item()

    assert compute_loss(BEGIN) != compute_loss(OUTSIDE)
