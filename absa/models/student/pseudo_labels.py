"""Pseudo-labels: a teacher's tags for corpus sentences, aligned to the student's words."""

import heapq
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from absa.cache import CacheEntry
from absa.data.corpus import Corpus
from absa.data.sentence import split_words
from absa.models.base import TrainingContext
from absa.models.registry import get_saved_model_class, load_manifest, load_model
from absa.models.tagger import Tagger
from absa.text.annotation import ANNOTATION_VERSION, Depth, Tokens, annotate
from absa.text.bio import BEGIN, INSIDE, Tagging
from absa.text.sentences import iter_sentence_offsets
from absa.utils import progress
from absa.utils.cpu_timer import exclude_cpu_time
from absa.utils.device import autocast_bfloat16
from absa.utils.hashing import hash_json

# Each chunk is cached separately, so an interrupted run loses at most one.
_CHUNK_SENTENCES = 2000


class SoftLabelledSentence(NamedTuple):
    """A sentence, with a tag and that tag's probability for each word."""

    tokens: Tokens
    tagging: Tagging


def generate_pseudo_labels(
    teacher_directory: Path, training: TrainingContext, sentence_count: int
) -> Iterator[list[SoftLabelledSentence]]:
    """Yield chunks of corpus sentences with the teacher's tags.

    Args:
        teacher_directory: The saved teacher.
        training: Provides the corpus, and the dev sentences, which are removed from the sample.
        sentence_count: The maximum size of the sample.
    """
    dev = _annotate_sentences([sentence.text for sentence in training.dev], Depth.PLAIN)
    dev_keys = set(map(_normalise_words, dev))
    texts = _sample_sentences(training.unlabelled_corpus, sentence_count)
    for chunk in _iter_labelled_chunks(teacher_directory, texts):
        yield [sentence for sentence in chunk if _normalise_words(sentence.tokens) not in dev_keys]


def tag_plain_words(teacher: Tagger, texts: Sequence[str]) -> Iterator[Tagging]:
    """Yield the `teacher`'s tagging of each sentence of `texts`, aligned to `Depth.PLAIN` words.

    The teacher may tokenise differently. Each word gets the tag of the token in which it starts.
    """
    teacher_sentences = _annotate_sentences(texts, teacher.depth)
    student_sentences = _annotate_sentences(texts, Depth.PLAIN)
    for teacher_tokens, tagging, student_tokens in zip(
        teacher_sentences, teacher.tag(teacher_sentences), student_sentences, strict=True
    ):
        tags, probabilities = [], []
        for word_start in student_tokens.starts:
            token_index = bisect_right(teacher_tokens.starts, word_start) - 1
            tag = int(tagging.tags[token_index])
            is_continuation = teacher_tokens.starts[token_index] < word_start
            tags.append(INSIDE if tag == BEGIN and is_continuation else tag)
            probabilities.append(round(float(tagging.probabilities[token_index]), 4))
        yield Tagging(tags, probabilities)


def _annotate_sentences(texts: Sequence[str], depth: Depth) -> list[Tokens]:
    return list(chain.from_iterable(annotate(texts, depth)))


def _normalise_words(tokens: Tokens) -> tuple[str, ...]:
    """Return a key that ignores case and punctuation, for finding duplicate sentences."""
    return tuple(split_words(" ".join(tokens.words)))


def _sample_sentences(corpus: Corpus, sentence_count: int) -> list[str]:
    """Return the sentences with the smallest hashes.

    The sample is the same for every seed, and is a prefix of any larger sample, so that students
    share the cached pseudo-labels.
    """
    sentences = (
        review[start:end] for review in corpus for start, end in iter_sentence_offsets(review)
    )
    with progress.track_stage("sample corpus"):
        return list(dict.fromkeys(heapq.nsmallest(sentence_count, sentences, key=hash_json)))


def _iter_labelled_chunks(
    teacher_directory: Path, texts: Sequence[str]
) -> Iterator[list[SoftLabelledSentence]]:
    teacher_key = load_manifest(teacher_directory)
    if source_fingerprint := get_saved_model_class(teacher_directory).source_fingerprint:
        teacher_key["plugin_source"] = source_fingerprint
    load_teacher = cache(partial(load_model, teacher_directory))  # Not needed on a cache hit.

    def tag_chunk(chunk: Sequence[str]) -> object:
        with autocast_bfloat16():
            return [vars(tagging) for tagging in tag_plain_words(load_teacher(), chunk)]

    with exclude_cpu_time(), progress.track_stage("ask teacher", len(texts)) as advance:
        for start in range(0, len(texts), _CHUNK_SENTENCES):
            chunk = texts[start : start + _CHUNK_SENTENCES]
            cache_entry = CacheEntry("soft-labels", 1, [teacher_key, ANNOTATION_VERSION, chunk])
            records = cache_entry.get_or_compute(partial(tag_chunk, chunk))
            sentences = _annotate_sentences(chunk, Depth.PLAIN)
            yield [
                SoftLabelledSentence(tokens, Tagging(**record))
                for tokens, record in zip(sentences, records, strict=True)
            ]
            advance(len(chunk))
