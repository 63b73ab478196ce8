"""The student: a small network that is distilled from a teacher, and exported to ONNX in int8.

`Student.fit` runs these steps, and is the only method that imports torch:

1. The teacher tags a sample of the corpus (`pseudo_labels`).
2. A small transformer or a convolutional network (`networks`) is trained on those pseudo-labels
   and on the gold sentences (`distillation`).
3. The network is quantised and exported (`absa.nn.onnx_export`).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, override

from absa.features.encoder_source import EncoderSource
from absa.models.base import TrainingContext
from absa.models.common.early_stopping import EarlyStoppingExtractor
from absa.models.student.config import VARIANTS, StudentConfig
from absa.nn.decoding import decode_argmax
from absa.nn.onnx_runtime import OnnxModel
from absa.text.annotation import Depth, Tokens
from absa.text.bio import Tagging
from absa.text.subwords import SubwordTokenizer, apply_to_words


@dataclass(eq=False, repr=False)
class Student(EarlyStoppingExtractor[StudentConfig]):
    """A distilled extractor.

    Attributes:
        tokenizer: The tokenizer of the encoder that initialised the network.
        onnx_model: The quantised network.
    """

    name = "student"
    method_version = 1
    config_class = StudentConfig
    variants = VARIANTS
    requirements = ("onnxruntime", "tokenizers")
    depth = Depth.PLAIN

    config: StudentConfig
    tokenizer: SubwordTokenizer
    onnx_model: OnnxModel
    best_epoch: int | None = None

    @classmethod
    @override
    def prepare(cls, config: StudentConfig, training: TrainingContext) -> None:
        EncoderSource.find(config.encoder)  # Downloads the encoder if necessary.

    @classmethod
    @override
    def fit(cls, config: StudentConfig, training: TrainingContext) -> Self:
        from absa.models.student.distillation import distil_network
        from absa.nn.onnx_export import export_int8

        source = EncoderSource.find(config.encoder)
        tokenizer = SubwordTokenizer.from_encoder(source.directory)
        network, best_epoch = distil_network(config, training, source, tokenizer)
        pinned_config = config.with_values({"encoder": source.settings.to_flat_dict()})
        return cls(pinned_config, tokenizer, export_int8(network), best_epoch)

    @override
    def tag(self, sentences: Sequence[Tokens]) -> list[Tagging]:
        subwords, window_size = self.tokenizer.split(sentences), self.config.encoder.content_length
        return decode_argmax(apply_to_words(subwords, self.onnx_model.score_subwords, window_size))

    @override
    def get_model_metrics(self) -> dict[str, float]:
        return super().get_model_metrics() | self.onnx_model.get_model_metrics()

    @override
    def write_files(self, directory: Path) -> None:
        self.tokenizer.save(directory)
        self.onnx_model.save(directory)

    @classmethod
    @override
    def read_files(cls, config: StudentConfig, directory: Path) -> Self:
        return cls(config, SubwordTokenizer.load(directory), OnnxModel.load(directory))
