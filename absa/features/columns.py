"""BeeAE's 102 linguistic features in 14 categories (section 3.2).

A feature is called a column. It is one attribute, such as the POS tag, of the current token or of
a token at a fixed offset from it. `_CATEGORIES` defines the built-in columns, and
`absa.features.token_table` encodes their values as integers.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Self

from absa.data.tagging import TaggedSentence
from absa.features.similarity import SIMILAR_WORD_COUNT, SimilarWords
from absa.text.annotation import Tokens
from absa.text.bio import OUTSIDE
from absa.utils.errors import AbsaError, make_unknown_name_error
from absa.utils.plugins import fingerprint_source

_AFFIX_LENGTH = 3
_MAX_NGRAMS_PER_WORD = 12
_PLUGIN_CATEGORY = "your own"


@dataclass(frozen=True)
class Lexicons:
    """The word lists that some attributes look up. All keys are lower-case words.

    Attributes:
        frequent_aspects: The words that often occur in the training set's aspect terms.
        similar_words: The nearest neighbours of each word.
        orientations: The semantic orientation of each word, in bits. It is above 0 if the word
            occurs more often near positive than near negative words.
    """

    frequent_aspects: Set[str] = frozenset()
    similar_words: SimilarWords = field(default_factory=SimilarWords)
    orientations: Mapping[str, float] = field(default_factory=dict)

    def to_json(self) -> list[Any]:
        """Return the lexicons as a JSON-serialisable list."""
        return [sorted(self.frequent_aspects), self.similar_words.rows, self.orientations]

    @classmethod
    def from_json(cls, content: list[Any]) -> Self:
        """Rebuild the lexicons from `content`, a result of `to_json`."""
        frequent_aspects, similar_words, orientations = content
        return cls(frozenset(frequent_aspects), SimilarWords(similar_words), orientations)


@dataclass(frozen=True)
class Attribute:
    """A property of a token.

    Attributes:
        name: The name, such as "pos".
        compute_values: Returns the value for each token of a sentence.
        slot_count: The maximum number of values per token. Above 1, a token's value is a list.
    """

    name: str
    compute_values: Callable[[Tokens, Lexicons], Sequence[object]]
    slot_count: int = 1


@dataclass(frozen=True)
class Column:
    """One feature, which a mask either selects or drops.

    Attributes:
        category: The paper's name for the group of features.
        attribute: The property that is read.
        offset: The position of the token that is read, relative to the current token.
        source_fingerprint: The hash of the plugin's source, or None for a built-in column.
    """

    category: str
    attribute: Attribute
    offset: int
    source_fingerprint: str | None = None

    @property
    def name(self) -> str:
        """The attribute's name with any offset, such as "pos" or "pos[-1]"."""
        return f"{self.attribute.name}[{self.offset:+d}]" if self.offset else self.attribute.name


class _Category(NamedTuple):
    """A group of columns: one for each attribute at each offset within ±`window_radius`."""

    name: str
    window_radius: int
    attributes: list[Attribute]


def _make_token_attribute(name: str, tokens_field: str) -> Attribute:
    return Attribute(name, lambda tokens, _: getattr(tokens, tokens_field))


def _make_head_attribute(name: str, tokens_field: str) -> Attribute:
    def compute_values(tokens: Tokens, _: Lexicons) -> list[object]:
        values = getattr(tokens, tokens_field)
        return [values[head_index] for head_index in tokens.heads]

    return Attribute(name, compute_values)


def _make_word_attribute(
    name: str, compute_value: Callable[[str], object], slot_count: int = 1
) -> Attribute:
    def compute_values(tokens: Tokens, _: Lexicons) -> list[object]:
        return [compute_value(word) for word in tokens.words]

    return Attribute(name, compute_values, slot_count)


def _make_lexicon_attribute(name: str, look_up: Callable[[str, Lexicons], object]) -> Attribute:
    def compute_values(tokens: Tokens, lexicons: Lexicons) -> list[object]:
        return [look_up(word.lower(), lexicons) for word in tokens.words]

    return Attribute(name, compute_values)


def _make_pos_pair_attribute(name: str, offset: int) -> Attribute:
    def compute_values(tokens: Tokens, _: Lexicons) -> list[str]:
        padded_pos = ["", *tokens.pos, ""]
        return [f"{pos} {padded_pos[1 + index + offset]}" for index, pos in enumerate(tokens.pos)]

    return Attribute(name, compute_values)


def _get_character_ngrams(size: int, word: str) -> list[str]:
    return [word[start : start + size].lower() for start in range(len(word) - size + 1)]


def _is_frequent_aspect(word: str, lexicons: Lexicons) -> bool:
    return word in lexicons.frequent_aspects


def _get_similar_word(rank: int, word: str, lexicons: Lexicons) -> str:
    neighbours = lexicons.similar_words.by_word.get(word)
    return neighbours[rank] if neighbours else ""


def _get_orientation_bin(word: str, lexicons: Lexicons) -> int | str:
    """Return the orientation in half bits, clipped to ±3 bits, or "" for an unknown word."""
    orientation = lexicons.orientations.get(word)
    return "" if orientation is None else max(-6, min(6, round(2 * orientation)))


_CATEGORIES = [
    _Category(
        "word and context",
        window_radius=5,
        attributes=[
            _make_token_attribute("word", "words"),
            _make_word_attribute("lower", str.lower),
        ],
    ),
    _Category(
        "POS, dependency and tag",
        window_radius=2,
        attributes=[
            _make_token_attribute("pos", "pos"),
            _make_token_attribute("dep", "dependencies"),
            _make_token_attribute("tag", "tags"),
        ],
    ),
    _Category(
        "character n-gram",
        window_radius=0,
        attributes=[
            _make_word_attribute(
                f"{size}-grams", partial(_get_character_ngrams, size), _MAX_NGRAMS_PER_WORD
            )
            for size in (2, 3, 4)
        ],
    ),
    _Category(
        "head word",
        window_radius=0,
        attributes=[
            _make_head_attribute("head_word", "words"),
            _make_head_attribute("head_pos", "pos"),
            _make_head_attribute("head_dep", "dependencies"),
        ],
    ),
    _Category(
        "prefix and suffix",
        window_radius=3,
        attributes=[
            _make_word_attribute("prefix", lambda word: word[:_AFFIX_LENGTH].lower()),
            _make_word_attribute("suffix", lambda word: word[-_AFFIX_LENGTH:].lower()),
        ],
    ),
    _Category(
        "frequent aspect",
        window_radius=0,
        attributes=[_make_lexicon_attribute("frequent_aspect", _is_frequent_aspect)],
    ),
    _Category(
        "start with digit",
        window_radius=0,
        attributes=[_make_word_attribute("starts_with_digit", lambda word: word[0].isdigit())],
    ),
    _Category(
        "orthographic",
        window_radius=0,
        attributes=[_make_word_attribute("starts_with_capital", lambda word: word[0].isupper())],
    ),
    _Category(
        "named entity", window_radius=2, attributes=[_make_token_attribute("entity", "entities")]
    ),
    _Category("length", window_radius=2, attributes=[_make_word_attribute("length", len)]),
    _Category(
        "POS pair",
        window_radius=0,
        attributes=[
            _make_pos_pair_attribute("pos_with_previous", -1),
            _make_pos_pair_attribute("pos_with_next", 1),
        ],
    ),
    _Category(
        "similarity",
        window_radius=3,
        attributes=[
            _make_lexicon_attribute(f"similar{rank + 1}", partial(_get_similar_word, rank))
            for rank in range(SIMILAR_WORD_COUNT)
        ],
    ),
    _Category(
        "semantic orientation",
        window_radius=2,
        attributes=[_make_lexicon_attribute("orientation", _get_orientation_bin)],
    ),
    _Category(
        "lemma, shape, alpha and stop word",
        window_radius=0,
        attributes=[
            _make_token_attribute("lemma", "lemmas"),
            _make_token_attribute("shape", "shapes"),
            _make_word_attribute("is_alpha", str.isalpha),
            _make_token_attribute("is_stop", "is_stop"),
        ],
    ),
]


def _build_columns() -> dict[str, Column]:
    columns = [
        Column(category.name, attribute, offset)
        for category in _CATEGORIES
        for attribute in category.attributes
        for offset in range(-category.window_radius, category.window_radius + 1)
    ]
    return {column.name: column for column in columns}


# The built-in columns, by name.
COLUMNS = _build_columns()
# The columns that plugins have added, by name.
_PLUGIN_COLUMNS: dict[str, Column] = {}


def add_column(name: str, values: Callable[[Tokens], Sequence[str | int | bool]]) -> None:
    """Register a custom column, which a model uses if `features.extra_columns` names it.

    Args:
        name: The column's name.
        values: A function that returns one value for each token of a sentence.

    Raises:
        AbsaError: `name` is the name of a built-in column.
    """

    def compute_checked_values(tokens: Tokens, _: Lexicons) -> Sequence[object]:
        token_values = values(tokens)
        if len(token_values) != len(tokens):
            raise AbsaError(
                f'The column "{name}" returned {len(token_values)} values for {len(tokens)} '
                "tokens. Its function must return one value per token."
            )
        return token_values

    if name in COLUMNS:
        raise AbsaError(f'"{name}" is the name of a built-in column. Choose another name.')
    attribute = Attribute(name, compute_checked_values)
    _PLUGIN_COLUMNS[name] = Column(_PLUGIN_CATEGORY, attribute, 0, fingerprint_source(values))


def is_column(name: str) -> bool:
    """Return whether `name` is a built-in or registered column."""
    return name in COLUMNS or name in _PLUGIN_COLUMNS


def get_column(name: str) -> Column:
    """Return the built-in or registered column `name`, or raise AbsaError if there is none."""
    column = COLUMNS.get(name) or _PLUGIN_COLUMNS.get(name)
    if column is None:
        raise make_unknown_name_error("feature column", name, COLUMNS | _PLUGIN_COLUMNS)
    return column


def find_frequent_aspect_words(
    sentences: Iterable[TaggedSentence], min_count: int
) -> frozenset[str]:
    """Return the lower-cased words that occur `min_count` times or more in the sentences' terms.

    Stop words and punctuation are excluded.
    """
    counts: Counter[str] = Counter()
    for sentence in sentences:
        tokens = sentence.tokens
        for word, is_stop, tag in zip(tokens.words, tokens.is_stop, sentence.tags, strict=True):
            if tag != OUTSIDE and not is_stop and any(map(str.isalnum, word)):
                counts[word.lower()] += 1
    return frozenset(word for word, count in counts.items() if count >= min_count)
