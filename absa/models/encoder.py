"""A pretrained transformer encoder with a linear head and a CRF layer, fine-tuned end to end."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, override

from pydantic import Field

from absa.data.tagging import make_tagged_sentences
from absa.features.encoder_source import MINILM, ROBERTA, EncoderSettings, EncoderSource
from absa.files import read_json, write_json
from absa.models.base import ModelConfig, TrainingContext, Variants
from absa.models.common.neural import NeuralExtractor, load_weights, train_network
from absa.nn.settings import FineTuningSettings
from absa.nn.subword_network import TransformerNetwork, make_training_windows
from absa.text.annotation import Depth, Tokens
from absa.text.subwords import Subwords, SubwordTokenizer

VARIANTS: Variants = {
    "base": {"encoder.name": ROBERTA},
    "mini": {"encoder.name": MINILM, "training.learning_rate": 1.5e-4},
}
_TRANSFORMER_CONFIG_FILE = "encoder.json"


class EncoderConfig(ModelConfig):
    """The parameters of `Encoder`."""

    encoder: EncoderSettings = EncoderSettings()
    layer_decay: float = Field(default=1.0, gt=0, le=1)
    """The ratio of each encoder layer's learning rate to that of the layer above it."""
    training: FineTuningSettings = FineTuningSettings()

    @override
    def get_input_files(self) -> dict[str, Path]:
        return self.encoder.get_input_files()


@dataclass(eq=False, repr=False)
class Encoder(NeuralExtractor[EncoderConfig]):
    """A fine-tuned encoder. The saved model includes all of its weights.

    Attributes:
        tokenizer: The encoder's tokenizer.
        transformer_config: The arguments of the encoder's config class in `transformers`.
    """

    name = "encoder"
    # This is the default teacher. When its results change, also increment `method_version` in
    # `absa.models.student` and `absa.models.encoder_int8`.
    method_version = 1
    config_class = EncoderConfig
    variants = VARIANTS
    requirements = ("torch", "transformers", "tokenizers", "safetensors")
    depth = Depth.PLAIN

    config: EncoderConfig
    tokenizer: SubwordTokenizer
    transformer_config: dict[str, Any]
    network: TransformerNetwork
    best_epoch: int | None = None

    @classmethod
    @override
    def prepare(cls, config: EncoderConfig, training: TrainingContext) -> None:
        EncoderSource.find(config.encoder)  # Downloads the encoder if necessary.

    @classmethod
    @override
    def fit(cls, config: EncoderConfig, training: TrainingContext) -> Self:
        source = EncoderSource.find(config.encoder)
        tokenizer = SubwordTokenizer.from_encoder(source.directory)
        annotated = training.annotate(cls.depth)
        train = make_tagged_sentences(training.train, annotated)
        dev = make_tagged_sentences(training.dev, annotated)
        train_subwords = tokenizer.split([sentence.tokens for sentence in train])
        examples = [
            example
            for subwords, sentence in zip(train_subwords, train, strict=True)
            for example in make_training_windows(
                subwords, sentence.tags, config.encoder.content_length
            )
        ]
        network, best_epoch = train_network(
            lambda: _build_network(config, source.load_lower_layers(), tokenizer, source.layers),
            config.training,
            training,
            annotated,
            examples,
            dev_inputs=tokenizer.split([sentence.tokens for sentence in dev]),
        )
        transformer_config = network.encoder.config.to_dict()
        transformer_config.pop("_name_or_path", None)  # A local path.
        pinned_config = config.with_values({"encoder": source.settings.to_flat_dict()})
        return cls(pinned_config, tokenizer, transformer_config, network, best_epoch)

    @override
    def make_inputs(self, sentences: Sequence[Tokens]) -> list[Subwords]:
        return self.tokenizer.split(sentences)

    @override
    def write_files(self, directory: Path) -> None:
        super().write_files(directory)
        self.tokenizer.save(directory)
        write_json(directory / _TRANSFORMER_CONFIG_FILE, self.transformer_config)

    @classmethod
    @override
    def read_files(cls, config: EncoderConfig, directory: Path) -> Self:
        from transformers import AutoConfig, AutoModel

        tokenizer = SubwordTokenizer.load(directory)
        transformer_config = read_json(directory / _TRANSFORMER_CONFIG_FILE)
        encoder = AutoModel.from_config(
            AutoConfig.for_model(**transformer_config), trust_remote_code=False
        )
        layer_indices = config.encoder.get_layer_indices(encoder.config.num_hidden_layers)
        network = _build_network(config, encoder, tokenizer, layer_indices)
        return cls(config, tokenizer, transformer_config, load_weights(network, directory))


def _build_network(
    config: EncoderConfig, encoder: Any, tokenizer: SubwordTokenizer, layer_indices: range
) -> TransformerNetwork:
    return TransformerNetwork(
        encoder, tokenizer, layer_indices, config.encoder.content_length, config.layer_decay
    )
