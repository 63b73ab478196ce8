"""Word vectors from a frozen transformer (BeeAE, section 4.1)."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import batched, chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from absa.cache import CacheEntry
from absa.features.encoder_source import EncoderSettings, EncoderSource
from absa.text.annotation import Tokens
from absa.text.subwords import SubwordTokenizer, TokenIds, apply_in_windows
from absa.utils import progress
from absa.utils.device import configure_torch, get_device

_SENTENCES_PER_CHUNK = 1024
_SPECIAL_TOKEN_COUNT = 2  # [CLS] and [SEP].
_VECTORS_FILE = "vectors.npy"

type Vectors = NDArray[np.floating]


class FrozenEncoder:
    """A pretrained encoder that represents a word by the mean of its subwords' hidden states.

    The constructor locates or downloads the files. The weights are loaded on first use.

    Args:
        settings: The encoder, and the layers to read.

    Attributes:
        settings: The settings with the exact revision filled in.
        width: The length of a word vector.

    Raises:
        AbsaError: The encoder is unavailable or does not match `settings`.
    """

    def __init__(self, settings: EncoderSettings) -> None:
        self._source = EncoderSource.find(settings)
        self.settings = self._source.settings
        self.width = self._source.width

    def encode(
        self, sentences: Sequence[Tokens], advance: progress.Advance = progress.ignore_progress
    ) -> list[Vectors]:
        """Return a (words, width) matrix per sentence, reporting sentence counts to `advance`."""
        # The leading space makes byte-level tokenizers treat each token as the start of a word.
        words = [[f" {word}" for word in tokens.words] for tokens in sentences]
        sentence_subwords = self._tokenizer.split_words(words)
        sentence_states = apply_in_windows(
            [subwords.ids for subwords in sentence_subwords],
            self._compute_hidden_states,
            self.settings.window - _SPECIAL_TOKEN_COUNT,
            advance,
        )
        word_vectors: list[Vectors] = []
        for subwords, states in zip(sentence_subwords, sentence_states, strict=True):
            sums = np.add.reduceat(states, subwords.word_starts)
            subword_counts = np.diff(subwords.word_starts, append=len(subwords.ids))
            word_vectors.append(sums / subword_counts[:, None].astype(np.float32))
        return word_vectors

    def encode_for_training(
        self, sentences_by_text: Mapping[str, Sequence[Tokens]]
    ) -> dict[str, list[Vectors]]:
        """Return the result of `encode` for each text's sentences, cached in half precision."""
        sentences = list(chain(*sentences_by_text.values()))
        # Sentences of similar length fill their batches. An interruption loses at most one chunk.
        order = sorted(range(len(sentences)), key=lambda index: len(sentences[index]))
        vectors_by_index: dict[int, Vectors] = {}
        with progress.track_stage("encode", len(sentences)) as advance:
            for chunk in batched(order, _SENTENCES_PER_CHUNK, strict=False):
                chunk_vectors = self._encode_cached([sentences[index] for index in chunk], advance)
                vectors_by_index.update(zip(chunk, chunk_vectors, strict=True))
        ordered_vectors = (vectors_by_index[index] for index in range(len(sentences)))
        return {
            text: list(islice(ordered_vectors, len(text_sentences)))
            for text, text_sentences in sentences_by_text.items()
        }

    def _encode_cached(
        self, sentences: Sequence[Tokens], advance: progress.Advance
    ) -> list[Vectors]:
        def write_vectors(directory: Path) -> None:
            vectors = np.concatenate(self.encode(sentences, advance), dtype=np.float16)
            np.save(directory / _VECTORS_FILE, vectors)

        words = [tokens.words for tokens in sentences]
        entry = CacheEntry("encoder-vectors", 1, [self.settings.to_flat_dict(), words])
        vectors = np.load(entry.get_or_build(write_vectors) / _VECTORS_FILE)
        sentence_ends = np.cumsum([len(tokens) for tokens in sentences])
        return np.split(vectors, sentence_ends[:-1])

    @cached_property
    def _tokenizer(self) -> SubwordTokenizer:
        return SubwordTokenizer.from_encoder(self._source.directory)

    @cached_property
    def _model(self) -> Any:
        return self._source.load_lower_layers().to(get_device()).eval()

    @torch.inference_mode()
    def _compute_hidden_states(self, token_ids: TokenIds) -> Vectors:
        """Return the mean of the configured layers for a batch of equally long windows."""
        special_ids = (self._tokenizer.cls_token_id, self._tokenizer.sep_token_id)
        input_ids = np.pad(token_ids, ((0, 0), (1, 1)), constant_values=((0, 0), special_ids))
        model = self._model
        with configure_torch():
            output = model(torch.from_numpy(input_ids).to(get_device()), output_hidden_states=True)
        layer_states = torch.stack([output.hidden_states[layer] for layer in self._source.layers])
        return layer_states.mean(0)[:, 1:-1].float().cpu().numpy()
