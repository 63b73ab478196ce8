"""A linear-chain CRF over named features, trained and decoded by CRFsuite."""

import tempfile
import threading
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Self

import pycrfsuite

from absa.text.bio import INSIDE, OUTSIDE, TAGS, Tagging, repair_tags
from absa.utils import progress
from absa.utils.atomic import check_disk_space
from absa.utils.errors import AbsaError

# For each token of a sentence, the names of its features.
type Features = Sequence[Sequence[str]]

_MODEL_FILE = "model.crfsuite"


class CrfSuiteModel:
    """A trained linear-chain CRF over BIO tags.

    Attributes:
        content: The bytes of CRFsuite's model file.
    """

    def __init__(self, content: bytes) -> None:
        self.content = content  # CRFsuite doesn't copy the buffer, so it must outlive the tagger.
        self._tagger = pycrfsuite.Tagger()
        self._tagger.open_inmemory(content)
        self._lock = threading.Lock()  # The tagger stores the current sentence.

    def __reduce__(self) -> tuple[type[Self], tuple[bytes]]:
        """Let a worker process return the model. CRFsuite's tagger can't be pickled."""
        return type(self), (self.content,)

    @classmethod
    def train(
        cls,
        examples: Iterable[tuple[Features, Sequence[int]]],
        c1: float = 0.1,
        c2: float = 0.1,
        iterations: int = 100,
        advance: progress.Advance = progress.ignore_progress,
    ) -> Self:
        """Train a CRF with L-BFGS.

        Args:
            examples: The features and the gold tags of each sentence.
            c1: The L1 regularisation coefficient.
            c2: The L2 regularisation coefficient.
            iterations: The maximum number of iterations.
            advance: Called with 1 after each iteration.

        Raises:
            AbsaError: If `examples` contains no tokens.
        """
        trainer = _ProgressTrainer("lbfgs", {"c1": c1, "c2": c2, "max_iterations": iterations})
        trainer.advance = advance
        trainer.set("feature.possible_transitions", True)
        token_count = 0
        for features, tags in examples:
            trainer.append(features, [TAGS[tag] for tag in tags])
            token_count += len(tags)
        if not token_count:  # CRFsuite would crash.
            raise AbsaError("The training split has no words. Add labelled sentences to it.")
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, _MODEL_FILE)
            trainer.train(str(path))
            content = path.read_bytes()
            check_disk_space(path)  # CRFsuite ignores a failed write, and crashes on the file.
        return cls(content)

    def tag(self, features: Features, term_threshold: float | None = None) -> Tagging:
        """Return the Viterbi path of one sentence, with the marginal probability of each tag.

        Args:
            features: The feature names of each token.
            term_threshold: If set, also tag each run of tokens whose probability of being in a
                term exceeds this value, unless the run touches a term of the Viterbi path.
        """
        with self._lock:
            tag_names = self._tagger.tag(features)
            marginals = [self._tagger.marginal(name, index) for index, name in enumerate(tag_names)]
        tags = [TAGS.index(name) for name in tag_names]
        if term_threshold is not None:
            _add_likely_terms(tags, marginals, term_threshold)
        return Tagging(repair_tags(tags), marginals)  # CRFsuite can't forbid a transition.

    def get_state_weights(self) -> dict[tuple[str, str], float]:
        """Return the weight of each (feature name, tag name) pair."""
        return dict(self._tagger.info().state_features)

    def save(self, directory: Path) -> None:
        """Write the model file to `directory`."""
        (directory / _MODEL_FILE).write_bytes(self.content)

    @classmethod
    def load(cls, directory: Path) -> Self:
        """Read the model that `save` wrote to `directory`."""
        return cls((directory / _MODEL_FILE).read_bytes())


class _ProgressTrainer(pycrfsuite.BaseTrainer):  # type: ignore[misc]
    """Reports each iteration. CRFsuite has no callback for that, only log messages."""

    advance: progress.Advance

    def message(self, message: str) -> None:
        if message.startswith("***** Iteration"):
            self.advance(1)


def _add_likely_terms(tags: list[int], marginals: list[float], threshold: float) -> None:
    """Apply the `term_threshold` of `CrfSuiteModel.tag`, modifying `tags` and `marginals`."""
    is_likely = [
        tag != OUTSIDE or 1 - marginal > threshold
        for tag, marginal in zip(tags, marginals, strict=True)
    ]
    for is_likely_run, run in groupby(range(len(tags)), is_likely.__getitem__):
        indices = list(run)
        if is_likely_run and all(tags[index] == OUTSIDE for index in indices):
            for index in indices:
                tags[index], marginals[index] = INSIDE, 1 - marginals[index]
