"""A labelled dataset and its splits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Self

from absa.data.provenance import DataSource, find_semeval_source, hash_sentences
from absa.data.sentence import Sentence
from absa.data.splits import Split, remove_overlap, split_holdout
from absa.utils.errors import AbsaError
from absa.utils.hashing import hash_json

DEV_FRACTION = 0.15


@dataclass(frozen=True, repr=False)
class Dataset:
    """Labelled sentences, in the splits that the user provided.

    Attributes:
        name: The dataset's name.
        domain: The name of the corpus of unlabelled text for this dataset.
        train: The training sentences. Models use `train_and_dev`, which excludes duplicates.
        dev: The validation sentences, which may be empty.
        test: The test sentences.
    """

    name: str
    domain: str
    train: Sequence[Sentence]
    dev: Sequence[Sentence]
    test: Sequence[Sentence]

    @property
    def splits(self) -> dict[str, Sequence[Sentence]]:
        """The sentences of train, dev and test, by split name."""
        return {"train": self.train, "dev": self.dev, "test": self.test}

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the texts, review ids and span offsets of all splits."""
        return hash_json([list(map(_get_hashed_fields, split)) for split in self.splits.values()])

    @property
    def is_official(self) -> bool:
        """Whether this is an official SemEval dataset, judged by its fingerprint."""
        return find_semeval_source(self.name, self.fingerprint) is not None

    @cached_property
    def train_and_dev(self) -> Split:
        """The sentences to train and validate on. If `dev` is empty, part of train is held out.

        Train excludes what is also in dev or test, and dev excludes what is also in test. The
        official SemEval splits are not filtered, so that scores compare with published ones.
        """
        if self.is_official:
            return split_holdout(self.train, DEV_FRACTION)
        train, dev = (remove_overlap(split, self.test) for split in (self.train, self.dev))
        if not self.dev:
            train, dev = split_holdout(train, DEV_FRACTION)
        return Split(remove_overlap(train, dev), dev)

    @property
    def excluded_train_count(self) -> int:
        """The number of train and dev sentences that `train_and_dev` excludes."""
        return len(self.train) + len(self.dev) - sum(map(len, self.train_and_dev))

    @cached_property
    def deduplicated(self) -> Self:
        """This dataset with `train_and_dev` as its splits, if that excludes any sentence."""
        if not self.excluded_train_count:
            return self
        train, dev = self.train_and_dev
        return replace(self, train=train, dev=dev)

    @property
    def split_fingerprint(self) -> str | None:
        """The fingerprint of `deduplicated`, or None if no sentence is excluded."""
        return self.deduplicated.fingerprint if self.excluded_train_count else None

    @cached_property
    def source(self) -> DataSource:
        """The provenance record of whatever is trained or tuned on this dataset."""
        hashes = None if self.is_official else hash_sentences(chain(*self.train_and_dev))
        return DataSource(name=self.name, fingerprint=self.fingerprint, sentence_hashes=hashes)

    def check_trainable(self) -> None:
        """Raise AbsaError unless dev and test have sentences, and train has terms."""
        train, dev = self.train_and_dev
        if dev and self.test and any(sentence.aspects for sentence in train):
            return
        if self.excluded_train_count:
            raise AbsaError(
                f'The splits of the dataset "{self.name}" overlap: {self.excluded_train_count} '
                "sentences are in train and also in dev or test, or in dev and also in test. "
                f"Without them, train has {len(train)} sentences and dev has {len(dev)}; expected "
                "a term in train and a sentence in dev. Give `absa data add` files with different "
                "sentences, or omit --dev and --test so that it splits the training file."
            )
        raise AbsaError(
            f'The dataset "{self.name}" is too small to divide into train (with terms), dev '
            f"and test, which would have {len(train)}, {len(dev)} and {len(self.test)} "
            "sentences. Label more, or give --dev and --test files to `absa data add`."
        )

    def get_split_counts(self) -> dict[str, dict[str, int]]:
        """Return the numbers of sentences and spans of each non-empty split, by split name."""
        return {
            name: {
                "sentences": len(split),
                "spans": sum(len(sentence.aspects) for sentence in split),
            }
            for name, split in self.splits.items()
            if split
        }


def _get_hashed_fields(sentence: Sentence) -> list[object]:
    return [sentence.text, sentence.review, [[span.start, span.end] for span in sentence.aspects]]
