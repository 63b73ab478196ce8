"""Measure `absa predict` on two inputs that differ 10-fold in size, and the smaller on one core.

python benchmarks/prediction_size.py MODEL REVIEWS_FILE LARGER_SIZE [SENTENCES_PER_REVIEW]
"""

import sys
import tempfile
from itertools import islice
from pathlib import Path

from absa.data.formats import ReadOptions, read_sentences
from absa.text.sentences import iter_sentence_offsets
from measure import ABSA_COMMAND, ResourceUsage, measure_command


def truncate_review(text: str, max_sentences: int | None) -> str:
    """Return the first `max_sentences` sentences of `text`, or all if None, on one line."""
    ends = [end for _, end in islice(iter_sentence_offsets(text), max_sentences)]
    return " ".join(text[: max(ends, default=0)].split())


def measure_prediction(model: str, reviews: list[str], core_count: int | None) -> ResourceUsage:
    """Measure and print the prediction of `reviews` on `core_count` cores, or on all if None."""
    with tempfile.TemporaryDirectory() as directory:
        input_path, output_path = Path(directory, "reviews.txt"), Path(directory, "terms.jsonl")
        input_path.write_text("\n".join(reviews), "utf-8")
        command = [*ABSA_COMMAND, "predict", model, input_path, "--out", output_path]
        usage = measure_command(command, {"ABSA_THREADS": str(core_count or "")})
    word_count = sum(len(review.split()) for review in reviews)
    print(
        f"{len(reviews)} reviews, {word_count} words, cores: {core_count or 'all'}: "
        f"{usage.seconds:.0f} s, {usage.megabytes:.0f} MB"
    )
    return usage


def main(model: str, reviews_file: str, larger_size: int, max_sentences: int | None = None) -> None:
    """Print how prediction scales with the core count and the number of reviews."""
    records = islice(read_sentences(Path(reviews_file), ReadOptions(labelled=False)), larger_size)
    reviews = [truncate_review(record.text, max_sentences) for record in records]
    fewer_reviews = reviews[: len(reviews) // 10]
    single_core = measure_prediction(model, fewer_reviews, core_count=1)
    small = measure_prediction(model, fewer_reviews, core_count=None)
    large = measure_prediction(model, reviews, core_count=None)
    print(f"all cores against one: x{single_core.seconds / small.seconds:.2f}")
    print(f"ten times the reviews: time x{large.seconds / small.seconds:.1f}")
    print(f"ten times the reviews: memory x{large.megabytes / small.megabytes:.2f}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], *map(int, sys.argv[3:]))
