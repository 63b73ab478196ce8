"""Normalizes terms, so that the surface forms of one aspect compare equal."""

import re
import unicodedata
from functools import lru_cache

import simplemma

_ACCENT = re.compile("[\u0300-\u036f]")
_APOSTROPHE = re.compile("['\u2019]")
# A word keeps a separator between digits and a trailing + or #: "2.5" and "2/5" are not "25", and
# "C++" is not "C".
_WORD = re.compile(r"(?:[^\W_]|(?<=\d)[.,/:-](?=\d))+[+#]*")
# Without their accents, these are other common words.
_ACCENTED_WORDS = ("exposé", "résumé", "rosé")
# Only words with a plural ending are lemmatized. simplemma ignores the part of speech, so it would
# also reduce "lighting" to "light".
_PLURAL_ENDING = re.compile(r"(?:\w[^s]s|[ml]ice|feet|teeth|geese|men|children)$")
# Names and abbreviations that only look like plurals: "HTTPS" is not "HTTP", nor "XPS" "XP".
_INVARIANT_WORDS = (
    *("asus", "aws", "bios", "dns", "dos", "https", "ios", "ips", "macos"),
    *("mbps", "nas", "pos", "sms", "tls", "ups", "xps"),
)
# Plurals that simplemma lacks, treats as verbs or maps to a rare spelling.
_LEMMA_OVERRIDES = {
    **{f"{stem}ves": f"{stem}f" for stem in ("cal", "hal", "lea", "loa", "shel", "thie")},
    "lives": "life",
    "wives": "wife",
    "fixes": "fix",
    "lenses": "lens",
    "veggies": "veggie",
    "meatloaves": "meatloaf",
    "mp3s": "mp3",
    "oses": "os",
    "xboxes": "xbox",
    **{word: word for word in _INVARIANT_WORDS},
}


@lru_cache(maxsize=1 << 16)
def normalize_term(term: str) -> str:
    """Return `term` case-folded, and without accents, spaces, punctuation and plural endings."""
    composed = unicodedata.normalize("NFKC", term.casefold())
    words = _WORD.findall(_APOSTROPHE.sub("", _ACCENT.sub("", composed)).replace("&", " and "))
    return "".join(map(_normalize_word, words)) or term


def _normalize_word(word: str) -> str:
    if (singular := word.removesuffix("s")) in _ACCENTED_WORDS:
        return singular
    return _singularize(_ACCENT.sub("", unicodedata.normalize("NFD", word)))


def _singularize(word: str) -> str:
    if word in _LEMMA_OVERRIDES:
        return _LEMMA_OVERRIDES[word]
    if not word.isalpha() or not _PLURAL_ENDING.search(word):
        return word
    if simplemma.is_known(word, lang="en"):
        return simplemma.lemmatize(word, lang="en").casefold()
    return word.removesuffix("s")  # For plurals outside the dictionary, such as "trackpads".
