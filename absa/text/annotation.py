"""Splits texts into sentences and tokens, with as much spaCy annotation as a model needs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from absa.cache import CacheEntry, get_cache_directory
from absa.text.pipelines import ANNOTATOR
from absa.text.sentences import iter_sentence_offsets
from absa.utils import progress
from absa.utils.batching import iter_chunks

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

# Increment this when sentences, tokens or their annotation change. It is part of the cache key of
# every step that uses tokens.
ANNOTATION_VERSION = f"{ANNOTATOR.revision}/1"

_BATCH_CHARACTERS = 20_000
# spaCy keeps every string that it has seen. Reloading the pipeline at this count bounds its memory.
# spaCy's `memory_zone` would do that too, but disables the tokenizer's cache.
_MAX_STRINGS = 300_000
# Control characters, lone surrogates and zero-width spaces separate words, as spaces do.
_SEPARATORS = re.compile("[\\s\x00-\x1f\x7f-\x9f\u200b\ufeff\ud800-\udfff]")
# An English contraction, a run of letters and digits with their accents, or any other character.
_PLAIN_WORD = re.compile(r"(?<=\w)['\u2019](?i:s|t|d|m|re|ve|ll)\b|[\w\u0300-\u036f]+|\S")


class Depth(Enum):
    """How much annotation to compute. A member's value lists the spaCy components to run.

    Attributes:
        PLAIN: Words from a regular expression, without loading spaCy.
        WORDS: spaCy's tokens, with stop words and shapes.
        TAGS: Also Penn Treebank part-of-speech tags.
        SYNTAX: Also dependency labels and heads.
        FULL: Also universal part-of-speech tags, lemmas and named entities.
    """

    PLAIN = None
    WORDS = ()
    TAGS = ("tok2vec", "tagger")
    SYNTAX = ("tok2vec", "tagger", "parser")
    FULL = ("tok2vec", "tagger", "parser", "attribute_ruler", "lemmatizer", "ner")


@dataclass(frozen=True)
class Tokens:
    """The tokens of one sentence. Each attribute is a list with one item per token.

    A string attribute that the requested `Depth` doesn't provide is "" for every token.

    Attributes:
        words: The token's text.
        starts: The character offset of the token in the entire text, not in the sentence.
        is_stop: Whether the token is a stop word.
        shapes: The orthographic shape, such as "Xxxx".
        tags: The Penn Treebank part-of-speech tag.
        dependencies: The dependency label.
        heads: The index of the syntactic head. A token without a head has its own index.
        pos: The universal part-of-speech tag.
        lemmas: The lemma.
        entities: The named entity type, or "" outside an entity.
    """

    words: list[str]
    starts: list[int]
    is_stop: list[bool]
    shapes: list[str]
    tags: list[str]
    dependencies: list[str]
    heads: list[int]
    pos: list[str]
    lemmas: list[str]
    entities: list[str]

    def __len__(self) -> int:
        return len(self.words)


class _SentenceText(NamedTuple):
    """A sentence to annotate, with the index of its text and its offset in that text."""

    text_index: int
    offset: int
    text: str


def annotate(
    texts: Sequence[str], depth: Depth, advance: progress.Advance = progress.ignore_progress
) -> list[list[Tokens]]:
    """Split texts into sentences, and tokenize and annotate the sentences.

    Args:
        texts: The texts, of any length.
        depth: How much annotation to compute.
        advance: Receives the number of characters of each batch that spaCy has processed.

    Returns:
        For each text, the tokens of each of its non-empty sentences.
    """
    annotations: list[list[Tokens]] = [[] for _ in texts]
    sentences = [
        _SentenceText(index, start, _SEPARATORS.sub(" ", text[start:end]))
        for index, text in enumerate(texts)
        for start, end in iter_sentence_offsets(text)
    ]
    if depth is Depth.PLAIN:
        for sentence in sentences:
            if tokens := _tokenize_plain(sentence.text, sentence.offset):
                annotations[sentence.text_index].append(tokens)
        return annotations
    for batch in iter_chunks(sentences, lambda sentence: len(sentence.text), _BATCH_CHARACTERS):
        nlp = _load_pipeline(depth)
        docs = nlp.pipe((sentence.text for sentence in batch), batch_size=len(batch))
        for sentence, doc in zip(batch, docs, strict=True):
            if tokens := _convert_doc(doc, sentence.offset):
                annotations[sentence.text_index].append(tokens)
        if len(nlp.vocab.strings) > _MAX_STRINGS:
            _load_pipeline.cache_clear()
        advance(sum(len(sentence.text) for sentence in batch))
    return annotations


def annotate_for_training(texts: Sequence[str], depth: Depth) -> dict[str, list[Tokens]]:
    """Return `annotate(texts, depth)` by text. The result is cached and shared: don't modify it."""
    return _annotate_cached(get_cache_directory(), tuple(texts), depth)


# Consecutive runs alternate between the same training texts and test texts, so keep two results.
# `_cache_directory` is only part of the key, so that each ABSA_HOME gets its own entry on disk.
@lru_cache(maxsize=2)
def _annotate_cached(
    _cache_directory: Path, texts: tuple[str, ...], depth: Depth
) -> dict[str, list[Tokens]]:
    def compute_annotations() -> object:
        with progress.track_stage("annotate", sum(map(len, texts))) as advance:
            annotations = annotate(texts, depth, advance)
            return [[vars(tokens) for tokens in sentences] for sentences in annotations]

    entry = CacheEntry("annotation", 1, [ANNOTATION_VERSION, depth.name, texts])
    return {
        text: [Tokens(**attributes) for attributes in sentences]
        for text, sentences in zip(texts, entry.get_or_compute(compute_annotations), strict=True)
    }


@cache
def _load_pipeline(depth: Depth) -> Language:
    import spacy
    from thinc.api import NumpyOps

    all_components = (*Depth.FULL.value, "senter")
    unused_components = [name for name in all_components if name not in (depth.value or ())]
    nlp = spacy.load(ANNOTATOR.fetch_directory(), exclude=unused_components)
    # NumPy's BLAS multiplies these matrices much faster than BLIS, which spaCy bundles.
    ops = NumpyOps(use_blis=False)
    for _, component in nlp.pipeline:
        if (model := getattr(component, "model", None)) is not None:
            for layer in model.walk():
                layer.ops = ops
    return nlp


def _tokenize_plain(sentence: str, offset: int) -> Tokens:
    matches = list(_PLAIN_WORD.finditer(sentence))
    empty_strings = [""] * len(matches)
    return Tokens(
        words=[match[0] for match in matches],
        starts=[offset + match.start() for match in matches],
        is_stop=[False] * len(matches),
        shapes=empty_strings,
        tags=empty_strings,
        dependencies=empty_strings,
        heads=list(range(len(matches))),
        pos=empty_strings,
        lemmas=empty_strings,
        entities=empty_strings,
    )


def _convert_doc(doc: Doc, offset: int) -> Tokens:
    tokens = [token for token in doc if not token.is_space]
    token_indices = {token.i: index for index, token in enumerate(tokens)}
    return Tokens(
        words=[token.text for token in tokens],
        starts=[offset + token.idx for token in tokens],
        is_stop=[token.is_stop for token in tokens],
        shapes=[token.shape_ for token in tokens],
        tags=[token.tag_ for token in tokens],
        dependencies=[token.dep_ for token in tokens],
        heads=[token_indices.get(token.head.i, token_indices[token.i]) for token in tokens],
        pos=[token.pos_ for token in tokens],
        lemmas=[token.lemma_ for token in tokens],
        entities=[token.ent_type_ for token in tokens],
    )
