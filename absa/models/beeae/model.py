"""BeeAE: selected linguistic features and frozen BERT vectors, tagged by a BiLSTM-CRF.

Shi, Li, Bai and Ito, "BeeAE: effective aspect term extraction with artificial bee colony", The
Journal of Supercomputing 78, 2022. doi:10.1007/s11227-022-04579-0

`BeeAE.fit` runs these steps:

1. Compute 102 linguistic feature columns for each word (section 3.2; `absa.features.columns`).
2. Select columns with FS-ABC, an artificial bee colony that is guided by XGBoost's feature scores
   (section 4.2, equations 2-8; `absa.selection.colony`).
3. Encode each word as the mean BERT vector of its subwords (section 4.1, equation 1;
   `absa.features.encoder`).
4. Concatenate the BERT vector and the selected features, and train a BiLSTM and a CRF layer on
   them (section 4.3, equations 9-15; `BeeAENetwork`).

BERT is frozen. The loss is the CRF's negative log-likelihood, because equation 16's cross-entropy
would leave the CRF layer untrained. docs/methods.md lists every choice that the paper leaves open.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self, override

import torch
from pydantic import Field
from torch import Tensor, nn

from absa.data.tagging import TaggedSentence, make_tagged_sentences
from absa.features.encoder import FrozenEncoder
from absa.features.encoder_source import EncoderSettings
from absa.features.token_table import EMPTY_SLOT, Codes, ColumnEncoder
from absa.models.base import TrainingContext, Variants
from absa.models.common.column_extractor import ColumnExtractor
from absa.models.common.column_features import ColumnsConfig, SelectedFeatures, fit_features
from absa.models.common.neural import NeuralExtractor, load_weights, train_network
from absa.models.tagger import Tagger
from absa.nn.network import TaggingNetwork, TrainingExample
from absa.nn.settings import TrainingSettings
from absa.selection.problem import SelectionProblem
from absa.text.annotation import Tokens
from absa.text.bio import TAGS
from absa.text.subwords import FloatArray
from absa.utils.settings import Settings

# The ablations of section 5.6.
VARIANTS: Variants = {
    "fs-abc": {"selector": "fs-abc"},
    "abc": {"selector": "abc"},
    "all": {"selector": "all"},
    "bert-only": {"selector": "none"},
}
# Untrained feature embeddings start small, so that they don't dominate the BERT vectors.
_INITIAL_EMBEDDING_SCALE = 0.1


class NetworkSettings(Settings):
    """The sizes and dropout rates of `BeeAENetwork`."""

    layers: int = Field(default=3, ge=1, le=8)
    """The number of BiLSTM layers."""
    hidden_size: int = Field(default=300, ge=1, le=4096)
    """The number of units in each direction of each layer."""
    dropout: float = Field(default=0.4, ge=0, lt=1)
    """The dropout rate after each BiLSTM layer."""
    input_dropout: float = Field(default=0.3, ge=0, lt=1)
    """The dropout rate on the BERT vectors and the feature embeddings."""
    feature_size: int = Field(default=8, ge=1, le=256)
    """The size of the learned embedding of each selected column."""


class BeeAEConfig(ColumnsConfig):
    """The parameters of `BeeAE`. Those of the feature selection are inherited."""

    encoder: EncoderSettings = EncoderSettings()
    network: NetworkSettings = NetworkSettings()
    training: TrainingSettings = TrainingSettings()

    @property
    @override
    def uses_seed(self) -> bool:
        return True

    @override
    def get_input_files(self) -> dict[str, Path]:
        return super().get_input_files() | self.encoder.get_input_files()


class BeeAEInputs(NamedTuple):
    """The inputs of `BeeAENetwork` for one sentence.

    Attributes:
        bert_vectors: An array of shape (words, BERT's hidden size).
        feature_codes: An array of shape (words, slots). A code is an integer that identifies a
            column and its value. A column has one slot for each value that a word can have at
            once, so only the character n-gram columns have several.
    """

    bert_vectors: FloatArray
    feature_codes: Codes


class BeeAENetwork(TaggingNetwork[BeeAEInputs]):
    """The BiLSTM-CRF of section 4.3.

    Args:
        bert_size: The size of a BERT vector.
        column_encoder: The encoder of the selected columns.
        settings: The sizes and dropout rates.
    """

    # Of shape (columns, slots): 1 where the slot belongs to the column.
    slot_membership: Tensor

    def __init__(
        self, bert_size: int, column_encoder: ColumnEncoder, settings: NetworkSettings
    ) -> None:
        super().__init__()
        column_count = len(column_encoder.columns)
        # The feature embeddings. The attribute's name is a key in saved models.
        self.features = nn.Embedding(
            column_encoder.code_count, settings.feature_size, padding_idx=EMPTY_SLOT
        )
        with torch.no_grad():
            self.features.weight *= _INITIAL_EMBEDDING_SCALE
        slot_columns = torch.from_numpy(column_encoder.slot_columns)
        slot_membership = torch.arange(column_count)[:, None] == slot_columns
        self.register_buffer("slot_membership", slot_membership.float(), persistent=False)
        self.input_dropout = nn.Dropout(settings.input_dropout)
        self.bilstm = nn.LSTM(
            bert_size + column_count * settings.feature_size,
            settings.hidden_size,
            settings.layers,
            batch_first=True,
            dropout=settings.dropout if settings.layers > 1 else 0,
            bidirectional=True,
        )
        self.dropout = nn.Dropout(settings.dropout)
        self.output = nn.Linear(2 * settings.hidden_size, len(TAGS))

    @override
    def compute_emissions(self, bert_vectors: Tensor, feature_codes: Tensor) -> Tensor:
        feature_vectors = self._embed_features(feature_codes)
        fused = torch.cat([bert_vectors.float(), feature_vectors.float()], dim=2)  # Equation 9.
        states, _ = self.bilstm(self.input_dropout(fused))  # Equations 10-15.
        emissions: Tensor = self.output(self.dropout(states))
        return emissions

    def _embed_features(self, feature_codes: Tensor) -> Tensor:
        """Average the embeddings of each column's values, and concatenate the columns."""
        value_counts = self.slot_membership @ (feature_codes != EMPTY_SLOT).float()[..., None]
        embedding_sums: Tensor = self.slot_membership @ self.features(feature_codes)
        return (embedding_sums / value_counts.clamp(min=1)).flatten(2)


@dataclass(eq=False, repr=False)
class BeeAE(ColumnExtractor[BeeAEConfig], NeuralExtractor[BeeAEConfig]):
    """The BeeAE extractor.

    Attributes:
        encoder: The frozen BERT model. A saved model refers to it, and doesn't include its weights.
    """

    name = "beeae"
    method_version = 2
    config_class = BeeAEConfig
    variants = VARIANTS
    tuned_settings_path = Path(__file__).with_name("tuned.yaml")
    requirements = ("torch", "transformers", "huggingface-hub", "safetensors", "python-crfsuite")

    config: BeeAEConfig
    features: SelectedFeatures
    encoder: FrozenEncoder
    network: BeeAENetwork
    best_epoch: int | None = None
    problem: SelectionProblem | None = None

    @classmethod
    @override
    def fit(cls, config: BeeAEConfig, training: TrainingContext) -> Self:
        encoder = FrozenEncoder(config.encoder)
        annotated = training.annotate(config.depth)
        train = make_tagged_sentences(training.train, annotated)
        dev = make_tagged_sentences(training.dev, annotated)

        # Steps 1 and 2: compute the feature columns, and select a subset.
        fitted = fit_features(config, training, train)
        features = fitted.selected
        dev_codes = features.encode([sentence.tokens for sentence in dev])

        # Step 3: encode the words with BERT.
        bert_vectors = encoder.encode_for_training(annotated)

        def join_inputs(sentence: TaggedSentence, codes: Codes) -> BeeAEInputs:
            return BeeAEInputs(bert_vectors[sentence.record.text][sentence.sentence_index], codes)

        # Step 4: train the BiLSTM-CRF.
        examples = [
            TrainingExample(join_inputs(sentence, codes), sentence.tags)
            for sentence, codes in zip(train, fitted.codes, strict=True)
        ]
        network, best_epoch = train_network(
            partial(BeeAENetwork, encoder.width, features.column_encoder, config.network),
            config.training,
            training,
            annotated,
            examples,
            dev_inputs=list(map(join_inputs, dev, dev_codes, strict=True)),
        )
        # Record the encoder's resolved settings, so that loading finds the same weights.
        pinned_config = config.with_values({"encoder": encoder.settings.to_flat_dict()})
        return cls(pinned_config, features, encoder, network, best_epoch, fitted.problem)

    @override
    def make_inputs(self, sentences: Sequence[Tokens]) -> list[BeeAEInputs]:
        bert_vectors, codes = self.encoder.encode(sentences), self.features.encode(sentences)
        return list(map(BeeAEInputs, bert_vectors, codes, strict=True))

    @classmethod
    @override
    def prepare(cls, config: BeeAEConfig, training: TrainingContext) -> None:
        super().prepare(config, training)
        FrozenEncoder(config.encoder).encode_for_training(training.annotate(config.depth))

    @classmethod
    @override
    def fit_proxy(cls, config: BeeAEConfig, training: TrainingContext) -> Tagger:
        """Train a CRF on the selected columns, so that a study needs no BERT or BiLSTM."""
        from absa.models.baselines.column_crf import ColumnCrf, ColumnCrfConfig

        values = config.to_flat_dict()
        column_values = {key: values[key] for key in ColumnsConfig.get_dotted_fields()}
        return ColumnCrf.fit(ColumnCrfConfig.parse(column_values), training)

    @classmethod
    @override
    def read_files(cls, config: BeeAEConfig, directory: Path) -> Self:
        features, encoder = SelectedFeatures.load(directory), FrozenEncoder(config.encoder)
        network = BeeAENetwork(encoder.width, features.column_encoder, config.network)
        return cls(config, features, encoder, load_weights(network, directory))
