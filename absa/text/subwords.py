"""Subword tokenization, and sliding windows for sentences that exceed an encoder's input size."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from absa.files import read_json, write_json
from absa.text.annotation import Tokens
from absa.utils import progress
from absa.utils.batching import batch_by_length
from absa.utils.errors import AbsaError

_TOKENIZER_FILE = "tokenizer.json"
_SPECIAL_TOKENS_FILE = "special-pieces.json"  # Saved models contain this file name.
_WINDOWS_PER_BATCH = 32

type TokenIds = NDArray[np.int64]
type FloatArray = NDArray[np.floating]


class Subwords(NamedTuple):
    """The subwords of one sentence, without special tokens.

    Attributes:
        ids: The vocabulary id of each subword.
        word_starts: For each word, the index in `ids` of its first subword.
    """

    ids: TokenIds
    word_starts: TokenIds


class Window(NamedTuple):
    """A range of a sentence's subwords that an encoder processes at once.

    Attributes:
        start: The index of the first subword of the input.
        end: The index after the last subword of the input.
        output_start: The index of the first subword whose output is used. Earlier ones are only
            context.
        output_end: The index after the last subword whose output is used.
    """

    start: int
    end: int
    output_start: int
    output_end: int


@dataclass(frozen=True)
class SubwordTokenizer:
    """An encoder's tokenizer, which splits words into subwords.

    Attributes:
        backend: The Hugging Face tokenizer. Its padding and truncation are disabled.
        cls_token_id: The token that the encoder expects before a sentence.
        sep_token_id: The token that the encoder expects after a sentence.
        unk_token_id: The token for a word that yields no subword.
    """

    backend: Tokenizer
    cls_token_id: int
    sep_token_id: int
    unk_token_id: int

    def __post_init__(self) -> None:
        self.backend.no_padding()
        self.backend.no_truncation()
        self.backend.encode_special_tokens = True  # "[SEP]" in a review is ordinary text.

    @classmethod
    def from_encoder(cls, directory: Path) -> Self:
        """Load the tokenizer of the Hugging Face model in `directory`.

        Raises:
            AbsaError: The model has no fast tokenizer, or lacks a CLS, SEP or unknown token.
        """
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(directory, trust_remote_code=False)
        special_token_ids = tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.unk_token_id
        if None in special_token_ids or not tokenizer.is_fast:
            raise AbsaError(
                f"{directory}: expected a tokenizer.json with CLS, SEP and unknown tokens. "
                "Use an encoder like BERT or RoBERTa."
            )
        return cls(tokenizer.backend_tokenizer, *special_token_ids)

    @classmethod
    def load(cls, directory: Path) -> Self:
        """Load the tokenizer that `save` wrote to `directory`, without importing transformers."""
        backend = Tokenizer.from_file(str(directory / _TOKENIZER_FILE))
        return cls(backend, *read_json(directory / _SPECIAL_TOKENS_FILE))

    def save(self, directory: Path) -> None:
        """Write the tokenizer and its special token ids to `directory`."""
        (directory / _TOKENIZER_FILE).write_text(self.backend.to_str(), encoding="utf-8")
        special_token_ids = [self.cls_token_id, self.sep_token_id, self.unk_token_id]
        write_json(directory / _SPECIAL_TOKENS_FILE, special_token_ids)

    def split(self, sentences: Sequence[Tokens]) -> list[Subwords]:
        """Return the subwords of each of the annotated `sentences`."""
        return self.split_words([_add_leading_spaces(tokens) for tokens in sentences])

    def split_words(self, sentences: Sequence[Sequence[str]]) -> list[Subwords]:
        """Return the subwords of each of `sentences`, which are lists of words."""
        distinct_words = list(set(chain(*sentences)))
        encodings = self.backend.encode_batch_fast(distinct_words, add_special_tokens=False)
        ids_by_word = {
            word: encoding.ids or [self.unk_token_id]
            for word, encoding in zip(distinct_words, encodings, strict=True)
        }
        return [_concatenate_words([ids_by_word[word] for word in words]) for words in sentences]


def iter_windows(length: int, size: int) -> Iterator[Window]:
    """Yield overlapping windows of at most `size` subwords, for a sentence of `length` subwords.

    Each subword's output is used from exactly one window, in which the subword has at least a
    quarter of `size` as context on both sides, except at the ends of the sentence.
    """
    margin = size // 4
    output_start = 0
    while output_start < length:
        start = max(0, min(output_start - margin, length - size))
        end = min(start + size, length)
        output_end = end if end == length else end - margin
        yield Window(start, end, output_start, output_end)
        output_start = output_end


def apply_in_windows(
    sentences: Sequence[TokenIds],
    encode: Callable[[TokenIds], FloatArray],
    window_size: int,
    advance: progress.Advance = progress.ignore_progress,
) -> list[FloatArray]:
    """Apply an encoder to sentences of any length, in batches of equally long windows.

    Args:
        sentences: The subword ids of each sentence.
        encode: Maps ids of shape (windows, subwords) to outputs of shape (windows, subwords, ...).
        window_size: The maximum number of subwords per window.
        advance: Receives the number of sentences that start in each batch.

    Returns:
        For each sentence, an array with one row per subword.
    """
    sentence_windows = [
        (sentence_index, window)
        for sentence_index, ids in enumerate(sentences)
        for window in iter_windows(len(ids), window_size)
    ]
    lengths = [window.end - window.start for _, window in sentence_windows]
    window_outputs: dict[int, FloatArray] = {}
    for window_indices in batch_by_length(lengths, _WINDOWS_PER_BATCH):
        batch = [sentence_windows[index] for index in window_indices]
        inputs = [sentences[index][window.start : window.end] for index, window in batch]
        outputs = encode(np.stack(inputs))
        for index, (_, window), output in zip(window_indices, batch, outputs, strict=True):
            window_outputs[index] = output[
                window.output_start - window.start : window.output_end - window.start
            ]
        advance(sum(window.output_start == 0 for _, window in batch))
    parts_by_sentence: list[list[FloatArray]] = [[] for _ in sentences]
    for window_index, (sentence_index, _) in enumerate(sentence_windows):
        parts_by_sentence[sentence_index].append(window_outputs[window_index])
    return [parts[0] if len(parts) == 1 else np.concatenate(parts) for parts in parts_by_sentence]


def apply_to_words(
    sentences: Sequence[Subwords], encode: Callable[[TokenIds], FloatArray], window_size: int
) -> list[FloatArray]:
    """Call `apply_in_windows`, and return only the row of each word's first subword."""
    outputs = apply_in_windows([subwords.ids for subwords in sentences], encode, window_size)
    return [
        output[subwords.word_starts] for output, subwords in zip(outputs, sentences, strict=True)
    ]


def _add_leading_spaces(tokens: Tokens) -> list[str]:
    """Prefix a space to each word that doesn't touch the last: byte-level tokenizers encode it."""
    words, previous_end = [], -1
    for word, start in zip(tokens.words, tokens.starts, strict=True):
        words.append(word if start == previous_end else f" {word}")
        previous_end = start + len(word)
    return words


def _concatenate_words(ids_per_word: Sequence[Sequence[int]]) -> Subwords:
    ids: list[int] = []
    word_starts = []
    for word_ids in ids_per_word:
        word_starts.append(len(ids))
        ids += word_ids
    return Subwords(np.array(ids, np.int64), np.array(word_starts, np.int64))
