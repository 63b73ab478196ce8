"""The prediction pipeline that all models share: texts, tokens, tags, spans."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from absa.data.sentence import Sentence, Span, check_text_length
from absa.data.tagging import decode_texts
from absa.data.term_boundaries import split_spans
from absa.metrics.scores import Score, score_spans
from absa.models.extraction import Extraction, Terms
from absa.text.annotation import Depth, Tokens, annotate
from absa.text.bio import Tagging
from absa.utils.batching import iter_chunks
from absa.utils.errors import AbsaError, prefix_errors

# Input is annotated and tagged in chunks, which fill the batches but bound the memory use.
CHUNK_CHARACTERS = 200_000
_CHUNK_TOKENS = 40_000


class Tagger(ABC):
    """Extracts aspect terms by BIO tagging. A subclass provides `depth` and `tag`."""

    @property
    @abstractmethod
    def depth(self) -> Depth:
        """The annotation that `tag` needs. A subclass may set it as a class attribute."""

    @abstractmethod
    def tag(self, sentences: Sequence[Tokens]) -> Sequence[Tagging]:
        """Predict a tag and its probability for each token.

        Args:
            sentences: Non-empty sentences, annotated to `depth`.

        Returns:
            One `Tagging` for each sentence, in order. An I that continues no term starts one.
        """

    def get_model_metrics(self) -> dict[str, float]:
        """Return metrics of the fitted model, such as its size, which a run logs."""
        return {}

    def extract(self, texts: Iterable[str]) -> Extraction:
        """Return the aspect terms of each of `texts`, with character offsets into that text.

        Raises:
            AbsaError: If `texts` is not a collection of strings, or a text is too long.
        """
        if isinstance(texts, str | bytes | Mapping):
            raise AbsaError(
                f"`extract` takes a list of texts, but got a {type(texts).__name__} object. "
                'Call it as in extract(["The soup was hot."]).'
            )
        extraction = Extraction()
        for chunk in iter_chunks(_iter_validated_texts(texts), len, CHUNK_CHARACTERS):
            spans = self.extract_annotated(chunk, annotate(chunk, self.depth))
            extraction += map(Terms, spans, chunk, strict=True)
        return extraction

    def score(self, gold: Sequence[Sentence]) -> Score:
        """Return the exact-match span score of `extract` on the labelled sentences `gold`."""
        return score_spans(gold, self.extract(sentence.text for sentence in gold))

    def extract_annotated(
        self, texts: Sequence[str], annotated: Sequence[Sequence[Tokens]]
    ) -> Iterator[list[Span]]:
        """Yield the spans of each of `texts`, given its sentences annotated to `depth`."""
        batches = iter_chunks(chain.from_iterable(annotated), len, _CHUNK_TOKENS)
        taggings = chain.from_iterable(map(self.tag, batches))
        return map(split_spans, decode_texts(texts, annotated, taggings))


def _iter_validated_texts(texts: Iterable[str]) -> Iterator[str]:
    for text_number, text in enumerate(texts, start=1):
        with prefix_errors(f"Text {text_number}"):
            if not isinstance(text, str):
                raise AbsaError(f"a text must be a string, and this is {_describe_value(text)}.")
            check_text_length(text)
        yield text


def _describe_value(value: object) -> str:
    # pandas represents a missing string as NaN.
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return f"null ({value!r})"
    type_name = "number" if type(value) in (int, float) else type(value).__name__
    return f"the {type_name} {value!r:.40}"
