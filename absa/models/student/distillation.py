"""Training a student on the gold sentences and on corpus sentences that its teacher labels."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from absa.data.tagging import make_tagged_sentences
from absa.features.encoder_source import EncoderSource
from absa.models.base import TrainingContext
from absa.models.common.neural import train_network
from absa.models.registry import load_manifest
from absa.models.student.config import StudentConfig
from absa.models.student.networks import StudentNetwork, build_network
from absa.models.student.pseudo_labels import SoftLabelledSentence, generate_pseudo_labels
from absa.nn.network import TrainingExample
from absa.nn.subword_network import make_training_windows
from absa.text.annotation import Depth
from absa.text.bio import Tagging
from absa.text.subwords import Subwords, SubwordTokenizer
from absa.utils.hashing import hash_json


def distil_network(
    config: StudentConfig,
    training: TrainingContext,
    source: EncoderSource,
    tokenizer: SubwordTokenizer,
) -> tuple[StudentNetwork, int]:
    """Train a student network.

    Args:
        config: The student's parameters.
        training: The labelled sentences, the corpus and the teacher.
        source: The pretrained encoder that initialises the student.
        tokenizer: That encoder's tokenizer.

    Returns:
        The network of the best epoch, and that epoch.
    """
    annotated = training.annotate(Depth.PLAIN)
    train = make_tagged_sentences(training.train, annotated)
    dev = make_tagged_sentences(training.dev, annotated)
    gold = [
        SoftLabelledSentence(sentence.tokens, Tagging(sentence.tags, [1.0] * len(sentence.tags)))
        for sentence in train
    ]
    examples = (
        list(_iter_examples(gold, tokenizer, config.encoder.content_length))
        * config.labelled_repeats
    )
    if config.uses_corpus:
        teacher_directory = config.get_teacher_directory(training)
        for chunk in generate_pseudo_labels(teacher_directory, training, config.corpus_sentences):
            examples += _iter_examples(chunk, tokenizer, config.encoder.content_length)
        # A registered name may refer to another teacher now than when a checkpoint was written.
        training = training.with_checkpoint_suffix(hash_json(load_manifest(teacher_directory))[:16])
    epochs = min(config.training.epochs, math.ceil(config.sentence_budget / len(examples)))
    return train_network(
        partial(build_network, config, source, tokenizer),
        config.training.with_values({"epochs": epochs}),
        training,
        annotated,
        examples,
        dev_inputs=tokenizer.split([sentence.tokens for sentence in dev]),
    )


def _iter_examples(
    sentences: Sequence[SoftLabelledSentence], tokenizer: SubwordTokenizer, window_size: int
) -> Iterator[TrainingExample[Subwords]]:
    all_subwords = tokenizer.split([sentence.tokens for sentence in sentences])
    for subwords, sentence in zip(all_subwords, sentences, strict=True):
        probabilities = np.array(sentence.tagging.probabilities, np.float32)
        yield from make_training_windows(
            subwords, sentence.tagging.tags, window_size, probabilities
        )
