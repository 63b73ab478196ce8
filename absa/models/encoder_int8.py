"""An int8 ONNX copy of a fine-tuned `Encoder`. It is not trained, and only `fit` imports torch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, override

import numpy as np
from pydantic import field_validator

from absa.files import read_json, write_json
from absa.models.base import Extractor, TrainingContext, Variants
from absa.models.common.teacher import TeacherConfig
from absa.models.registry import load_model
from absa.nn.decoding import decode_viterbi
from absa.nn.onnx_runtime import OnnxModel
from absa.text.annotation import Depth, Tokens
from absa.text.bio import Tagging
from absa.text.subwords import FloatArray, SubwordTokenizer, apply_to_words
from absa.utils import progress
from absa.utils.cpu_timer import exclude_cpu_time
from absa.utils.errors import AbsaError

VARIANTS: Variants = {"copy": {}}
_DECODING_FILE = "reading.json"


class Int8Config(TeacherConfig):
    """The parameters of `Int8Encoder`. `teacher` is the encoder to quantise."""

    @field_validator("refit")
    @classmethod
    def _reject_refit(cls, refit: bool) -> bool:
        if refit:
            raise ValueError(
                "encoder-int8 is not trained, so it can't be refitted. Refit its teacher instead"
            )
        return refit

    @override
    def get_teacher_seed(self, seed: int) -> int:
        """Return `seed`. Quantisation is deterministic, so each seed needs its own teacher."""
        return seed


@dataclass(eq=False, repr=False)
class Int8Encoder(Extractor[Int8Config]):
    """A quantised encoder, decoded with its teacher's CRF transitions.

    Attributes:
        tokenizer: The teacher's tokenizer.
        onnx_model: The quantised network.
        window_size: The maximum number of subwords in one forward pass.
        transitions: The transition scores of the teacher's CRF layer.
        teacher_agreement: The F1 on dev against the teacher's predictions. None after loading.
    """

    name = "encoder-int8"
    method_version = 1
    config_class = Int8Config
    variants = VARIANTS
    requirements = ("onnxruntime", "tokenizers")
    depth = Depth.PLAIN

    config: Int8Config
    tokenizer: SubwordTokenizer
    onnx_model: OnnxModel
    window_size: int
    transitions: FloatArray
    teacher_agreement: float | None = None

    @classmethod
    @override
    def fit(cls, config: Int8Config, training: TrainingContext) -> Self:
        from absa.models.encoder import Encoder
        from absa.nn.onnx_export import export_int8

        teacher = load_model(config.get_teacher_directory(training))
        if not isinstance(teacher, Encoder):
            raise AbsaError(
                f'{cls.name} needs an "{Encoder.name}" model as its teacher, but got a '
                f'"{teacher.name}" model. To distil any other model, train "student".'
            )
        with exclude_cpu_time(), progress.track_stage("ask teacher"):
            teacher_terms = teacher.extract(sentence.text for sentence in training.dev)
        network = teacher.network
        network.encoder.set_attn_implementation("eager")  # It exports to a faster graph.
        transitions = network.crf.export_transitions()
        onnx_model = export_int8(network)
        model = cls(config, teacher.tokenizer, onnx_model, network.window_size, transitions)
        if any(teacher_terms):
            relabelled_dev = [
                replace(sentence, aspects=tuple(terms))
                for sentence, terms in zip(training.dev, teacher_terms, strict=True)
            ]
            model.teacher_agreement = model.score(relabelled_dev).f1
        return model

    @override
    def tag(self, sentences: Sequence[Tokens]) -> list[Tagging]:
        subwords = self.tokenizer.split(sentences)
        emissions = apply_to_words(subwords, self.onnx_model.score_subwords, self.window_size)
        return decode_viterbi(emissions, self.transitions)

    @override
    def get_model_metrics(self) -> dict[str, float]:
        metrics = self.onnx_model.get_model_metrics()
        if self.teacher_agreement is not None:
            metrics["teacher_agreement"] = self.teacher_agreement
        return metrics

    @override
    def write_files(self, directory: Path) -> None:
        self.tokenizer.save(directory)
        self.onnx_model.save(directory)
        decoding = {"window": self.window_size, "transitions": self.transitions.tolist()}
        write_json(directory / _DECODING_FILE, decoding)

    @classmethod
    @override
    def read_files(cls, config: Int8Config, directory: Path) -> Self:
        decoding = read_json(directory / _DECODING_FILE)
        return cls(
            config,
            SubwordTokenizer.load(directory),
            OnnxModel.load(directory),
            decoding["window"],
            np.array(decoding["transitions"], np.float32),
        )
