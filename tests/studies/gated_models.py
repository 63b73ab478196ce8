"""A plugin whose models block in `fit` until a test opens the gate. See `tests.studies.gate`."""

import os
import time
from pathlib import Path

from absa.files import read_json, write_json
from absa.models.base import Extractor, ModelConfig
from absa.models.mfe_crf.model import MfeCrf
from absa.models.registry import add_model
from absa.text.annotation import Depth
from absa.text.bio import BEGIN, OUTSIDE, Tagging


def wait_at_gate():
    directory = Path(os.environ["TEST_GATE_DIRECTORY"])
    (directory / f"{os.getpid()}.waiting").touch()
    while not (directory / "open").exists():
        time.sleep(0.02)


class GatedWordListConfig(ModelConfig):
    min_count: int = 2
    first_gated_seed: int = 0
    is_stochastic: bool = True

    @property
    def uses_seed(self):
        return self.is_stochastic


class GatedWordList(Extractor):
    """Tags the words that are frequent terms. Its workers start fast, as it needs no spaCy."""

    name = "gated-word-list"
    method_version = 1
    config_class = GatedWordListConfig
    variants = {"stochastic": {}, "deterministic": {"is_stochastic": False}}  # noqa: RUF012
    depth = Depth.PLAIN

    def __init__(self, config, words):
        self.config = config
        self.words = set(words)

    @classmethod
    def fit(cls, config, training):
        if training.seed >= config.first_gated_seed:
            wait_at_gate()
        terms = [span.term for sentence in training.train for span in sentence.aspects]
        return cls(config, [term for term in terms if terms.count(term) >= config.min_count])

    def tag(self, sentences):
        return [
            Tagging(
                [BEGIN if word in self.words else OUTSIDE for word in sentence.words],
                [1.0] * len(sentence.words),
            )
            for sentence in sentences
        ]

    def write_files(self, directory):
        write_json(directory / "words.json", sorted(self.words))

    @classmethod
    def read_files(cls, config, directory):
        return cls(config, read_json(directory / "words.json"))


class GatedMfeCrf(MfeCrf):
    name = "gated-mfe-crf"

    @classmethod
    def fit(cls, config, training):
        wait_at_gate()
        return super().fit(config, training)


add_model(GatedWordList)
add_model(GatedMfeCrf)
