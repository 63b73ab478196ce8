"""The base of extractors whose network reads frozen general and domain word vectors."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self, override

import numpy as np
from pydantic import Field

from absa.data.tagging import make_tagged_sentences
from absa.features.embeddings import Embedding, EmbeddingSettings
from absa.features.vector_table import VectorTable
from absa.models.base import ModelConfig, TrainingContext
from absa.models.common.neural import NeuralExtractor, load_weights, train_network
from absa.nn.network import TaggingNetwork, TrainingExample
from absa.nn.settings import TrainingSettings
from absa.text.annotation import Depth, Tokens
from absa.text.pipelines import FULL_VECTORS
from absa.text.subwords import FloatArray

_TABLE_FILE_STEM = "vectors{index}"


class WordNetworkConfig(ModelConfig):
    """The parameters that all networks over word vectors share."""

    general_vectors: str = "spacy"
    """`spacy` for the vectors of `en_core_web_lg`, or a GloVe file's path."""
    domain_vectors: bool = True
    """Also use Skip-Gram vectors of the corpus. They are the same as MFE-CRF's."""
    embedding: EmbeddingSettings = EmbeddingSettings()
    dropout: float = Field(default=0.5, ge=0, lt=1)
    """The dropout rate on the word vectors and between layers."""
    training: TrainingSettings = TrainingSettings()

    @property
    @override
    def uses_corpus(self) -> bool:
        return self.domain_vectors

    @override
    def get_input_files(self) -> dict[str, Path]:
        is_glove = self.general_vectors != "spacy"
        return {"general_vectors": Path(self.general_vectors).expanduser()} if is_glove else {}

    @override
    def resolve_for_data(self, domain: str, corpus_words: int | None) -> Self:
        embedding = self.embedding.resolve_for_corpus(corpus_words)
        return self.with_values({"embedding": embedding.to_flat_dict()})


class WordInputs(NamedTuple):
    """The inputs of a `WordNetwork`'s network for one sentence.

    Attributes:
        vectors: Each word's general and domain vector, concatenated, in float16.
    """

    vectors: FloatArray


@dataclass(eq=False, repr=False)
class WordNetwork[Config: WordNetworkConfig](NeuralExtractor[Config]):
    """An extractor over word vectors.

    A subclass sets `name`, `config_class` and `variants`, and implements `build`.

    Attributes:
        tables: The general vectors, followed by the domain vectors if they are used.
    """

    method_version = 2
    requirements = ("torch", "safetensors")
    depth = Depth.WORDS

    config: Config
    tables: list[VectorTable]
    network: TaggingNetwork[WordInputs]
    best_epoch: int | None = None

    @classmethod
    @abstractmethod
    def build(cls, config: Config, vector_size: int) -> TaggingNetwork[WordInputs]:
        """Return an untrained network for `config`.

        Its `compute_emissions` receives one float16 tensor, of shape (sentences, words,
        `vector_size`).
        """

    @classmethod
    def make_auxiliary_target_function(
        cls, config: Config, training: TrainingContext
    ) -> Callable[[Tokens], FloatArray | None]:
        """Return a function that computes a sentence's `TrainingExample.auxiliary_targets`."""
        return lambda tokens: None

    @classmethod
    @override
    def prepare(cls, config: Config, training: TrainingContext) -> None:
        _load_vector_tables(config, training)
        cls.make_auxiliary_target_function(config, training)
        training.annotate(cls.depth)

    @classmethod
    @override
    def fit(cls, config: Config, training: TrainingContext) -> Self:
        tables = _load_vector_tables(config, training)
        annotated = training.annotate(cls.depth)
        train = make_tagged_sentences(training.train, annotated)
        dev = make_tagged_sentences(training.dev, annotated)
        compute_auxiliary_targets = cls.make_auxiliary_target_function(config, training)
        examples = [
            TrainingExample(
                _look_up_vectors(tables, sentence.tokens),
                sentence.tags,
                compute_auxiliary_targets(sentence.tokens),
            )
            for sentence in train
        ]
        network, best_epoch = train_network(
            partial(cls.build, config, sum(table.width for table in tables)),
            config.training,
            training,
            annotated,
            examples,
            dev_inputs=[_look_up_vectors(tables, sentence.tokens) for sentence in dev],
        )
        return cls(config, tables, network, best_epoch)

    @override
    def make_inputs(self, sentences: Sequence[Tokens]) -> list[WordInputs]:
        return [_look_up_vectors(self.tables, tokens) for tokens in sentences]

    @override
    def write_files(self, directory: Path) -> None:
        super().write_files(directory)
        for index, table in enumerate(self.tables):
            table.save(directory / _TABLE_FILE_STEM.format(index=index))

    @classmethod
    @override
    def read_files(cls, config: Config, directory: Path) -> Self:
        table_count = 2 if config.domain_vectors else 1
        tables = [
            VectorTable.load(directory / _TABLE_FILE_STEM.format(index=index))
            for index in range(table_count)
        ]
        network = cls.build(config, sum(table.width for table in tables))
        return cls(config, tables, load_weights(network, directory))


def _load_vector_tables(config: WordNetworkConfig, training: TrainingContext) -> list[VectorTable]:
    if glove_path := config.get_input_files().get("general_vectors"):
        tables = [VectorTable.from_glove(glove_path)]
    else:
        tables = [VectorTable.from_spacy_frequent(FULL_VECTORS)]
    if config.domain_vectors:
        corpus = training.unlabelled_corpus
        skip_gram = Embedding("word.skip-gram", corpus, config.embedding, seed=0)
        tables.append(VectorTable.from_embedding(skip_gram))
    return tables


def _look_up_vectors(tables: Sequence[VectorTable], tokens: Tokens) -> WordInputs:
    return WordInputs(np.hstack([table.lookup(tokens.words) for table in tables]))
