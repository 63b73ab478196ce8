"""Distillation, and the int8 export of students and encoders."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

import absa
from absa.data import catalog
from absa.data.corpus import Corpus
from absa.features.encoder_source import EncoderSettings, EncoderSource
from absa.models.base import TrainingContext
from absa.models.encoder_int8 import Int8Config, Int8Encoder
from absa.models.student.config import StudentConfig
from absa.models.student.model import Student
from absa.models.student.networks import build_network, compute_distillation_loss
from absa.models.student.pseudo_labels import generate_pseudo_labels, tag_plain_words
from absa.models.tagger import Tagger
from absa.nn.onnx_export import export_int8
from absa.nn.subword_network import make_training_windows
from absa.text.annotation import Depth, annotate
from absa.text.bio import BEGIN, INSIDE, OUTSIDE, Tagging
from absa.text.subwords import Subwords, SubwordTokenizer
from absa.utils.device import get_device
from absa.utils.errors import AbsaError
from tests.support import make_sentence

SUBWORD_IDS = np.random.default_rng(0).integers(5, 500, (6, 11))


@pytest.fixture(scope="module")
def config(tiny_encoder):
    return StudentConfig(encoder=EncoderSettings(name=str(tiny_encoder)))


@pytest.fixture(scope="module")
def tokenizer(tiny_encoder):
    return SubwordTokenizer.from_encoder(tiny_encoder)


@pytest.fixture(scope="module")
def network(config, tokenizer):
    """An untrained student network."""
    torch.manual_seed(0)
    return build_network(config, EncoderSource.find(config.encoder), tokenizer)


@pytest.fixture(scope="module")
def student(config, tokenizer, network):
    """The export of `network`."""
    return Student(config, tokenizer, export_int8(network))


def test_int8_scores_approximate_float32_and_do_not_depend_on_batch(student, network):
    scores = student.onnx_model.score_subwords(SUBWORD_IDS)
    with torch.no_grad():
        float32_scores = network.to(get_device()).score_subwords(SUBWORD_IDS)
    assert 0 < np.abs(scores - float32_scores).max() < 0.05 * np.abs(scores).max()
    assert np.array_equal(scores[:1], student.onnx_model.score_subwords(SUBWORD_IDS[:1]))


def test_exported_graph_has_no_float_matrix_and_no_local_path(student):
    content = student.onnx_model.content
    constants = onnx.load_from_string(content).graph.initializer
    matrices = [tensor for tensor in constants if len(tensor.dims) == 2 and min(tensor.dims) > 1]
    assert {matrix.data_type for matrix in matrices} == {onnx.TensorProto.INT8}
    for directory in (Path(absa.__file__).parent, Path(torch.__file__).parent):
        assert str(directory).encode() not in content


def test_prediction_imports_no_training_library_and_disables_telemetry(student, tmp_path):
    student.save(tmp_path / "model")
    (tmp_path / "reviews.txt").write_text("The keys feel cheap.\n")
    script = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
from absa.cli.main import cli
cli(["predict", "model", "reviews.txt"], standalone_mode=False)
print(sorted({"torch", "spacy", "transformers", "mlflow"} & set(sys.modules)))
print(os.environ["ORT_DISABLE_TELEMETRY"])
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.splitlines()[1:] == ["[]", "1"]


def test_int8_copy_agrees_with_its_teacher_and_uses_its_transitions(fine_tuned, tmp_path):
    encoder, test_split = absa.load(fine_tuned), catalog.load_dataset("small").test
    encoder.network.crf.transitions.data[
        BEGIN, OUTSIDE
    ] = -5  # Now a decoder without transitions disagrees.
    encoder.save(tmp_path)
    int8_copy = Int8Encoder.fit(Int8Config(teacher=str(tmp_path)), TrainingContext([], test_split))
    assert int8_copy.get_model_metrics()["teacher_agreement"] > 95
    assert int8_copy.score(test_split).f1 < absa.load(fine_tuned).score(test_split).f1 - 20


def test_int8_copy_rejects_non_encoder_teacher_and_refit(teacher):
    with pytest.raises(AbsaError, match='got a "bi-lstm" model'):
        Int8Encoder.fit(Int8Config(teacher=str(teacher)), TrainingContext([]))
    with pytest.raises(AbsaError, match="can't be refitted"):
        Int8Encoder.configure(None, {"refit": True})


def test_distillation_loss_is_minimal_at_the_teachers_probability():
    def compute_loss(probability):
        logits = torch.tensor([[probability, (1 - probability) / 2, (1 - probability) / 2]]).log()
        return compute_distillation_loss(logits, torch.tensor([0]), torch.tensor([0.7])).item()

    assert compute_loss(0.7) < min(compute_loss(0.65), compute_loss(0.75))
    assert compute_loss(0.7) == pytest.approx(-0.7 * np.log(0.7) - 0.3 * np.log(0.3))


def test_teacher_tags_are_aligned_to_student_words():
    class Teacher(Tagger):
        depth = Depth.WORDS

        def tag(self, sentences):
            assert sentences[0].words == ["OS", "10.5", "is", "n't", "slow"]
            return [Tagging([OUTSIDE, BEGIN, OUTSIDE, OUTSIDE, OUTSIDE], [1, 0.8, 0.9, 1, 1])]

    assert annotate(["OS 10.5 isn't slow"], Depth.PLAIN)[0][0].words == [
        *("OS", "10", ".", "5", "isn", "'t", "slow")
    ]
    assert list(tag_plain_words(Teacher(), ["OS 10.5 isn't slow"])) == [
        Tagging(
            [OUTSIDE, BEGIN, INSIDE, INSIDE, OUTSIDE, OUTSIDE, OUTSIDE],
            [1, 0.8, 0.8, 0.8, 0.9, 1, 1],
        )
    ]


def test_training_windows_cover_every_word_and_have_valid_tags():
    subwords = Subwords(ids=np.arange(40), word_starts=np.arange(0, 40, 2))
    word_indices = np.arange(20.0)
    covered_indices = set()
    for example in make_training_windows(subwords, [BEGIN] + [INSIDE] * 19, 9, word_indices):
        ids, word_starts = example.inputs
        assert example.tags[0] == BEGIN
        assert len(ids) <= 9
        assert np.array_equal(ids[word_starts], 2 * example.auxiliary_targets)
        covered_indices.update(example.auxiliary_targets)
    assert covered_indices == set(word_indices)


def test_pseudo_labels_exclude_dev_sentences(teacher):
    corpus = Corpus.from_texts("reviews", ["The soup was hot. The KEYS aren't cheap!"])
    training = TrainingContext([], [make_sentence("the [keys] aren't cheap")], corpus)
    (chunk,) = generate_pseudo_labels(teacher, training, 10)
    assert [sentence.tokens.words for sentence in chunk] == [["The", "soup", "was", "hot", "."]]
