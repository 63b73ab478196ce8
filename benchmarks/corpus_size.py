"""Measure training embeddings with an empty cache, on two corpora that differ 10-fold in size.

    python benchmarks/corpus_size.py REVIEWS_FILE LARGER_SIZE

One epoch is enough, because further epochs take the same time and no more memory.
"""

import sys
import tempfile

from absa.data.corpus import Corpus
from absa.features.embeddings import (
    EMBEDDINGS,
    Embedding,
    EmbeddingSettings,
    train_missing_embeddings,
)
from measure import ABSA_COMMAND, measure_call, measure_command

CORPUS_NAME = "measured"


def train_embeddings() -> None:
    """Train all embeddings on the installed corpus. This runs in the measured process."""
    corpus = Corpus.load_installed(CORPUS_NAME)
    assert corpus is not None
    settings = EmbeddingSettings(epochs=1)
    train_missing_embeddings([Embedding(name, corpus, settings, seed=0) for name in EMBEDDINGS])


def main(reviews_file: str, larger_size: int) -> None:
    """Print the time and memory for `larger_size` reviews of `reviews_file`, and for a tenth."""
    usages = []
    for size in (larger_size // 10, larger_size):
        with tempfile.TemporaryDirectory() as home_directory:
            arguments = ["data", "add-corpus", CORPUS_NAME, reviews_file, "--sample", size]
            measure_command([*ABSA_COMMAND, *arguments], {"ABSA_HOME": home_directory})
            usage, _ = measure_call("corpus_size:train_embeddings", ABSA_HOME=home_directory)
        print(f"{size} reviews: {usage.seconds:.0f} s, {usage.megabytes:.0f} MB")
        usages.append(usage)
    small, large = usages
    print(f"time x{large.seconds / small.seconds:.1f}")
    print(f"memory x{large.megabytes / small.megabytes:.2f}")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
