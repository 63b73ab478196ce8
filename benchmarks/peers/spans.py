"""Span scoring for the peers. Tags are absa-lab's integers, or CRFsuite's strings of them."""

from collections.abc import Iterable

from absa.text.bio import TokenRange, iter_term_ranges

type TagSequence = Iterable[int | str]


def decode_terms(tags: TagSequence) -> list[TokenRange]:
    """Return the token range of each term in `tags`."""
    return list(iter_term_ranges([int(tag) for tag in tags]))


def compute_tag_f1(
    gold_tags: Iterable[TagSequence], predicted_tags: Iterable[TagSequence]
) -> float:
    """Return the span F1, from 0 to 100, of one tag sequence per sentence.

    A peer uses this to choose an epoch or a mask. Reported scores come from absa-lab's scorer.
    """
    gold_terms, predicted_terms = _collect_terms(gold_tags), _collect_terms(predicted_tags)
    return 200 * len(gold_terms & predicted_terms) / max(len(gold_terms) + len(predicted_terms), 1)


def _collect_terms(sentence_tags: Iterable[TagSequence]) -> set[tuple[int, TokenRange]]:
    return {
        (index, term) for index, tags in enumerate(sentence_tags) for term in decode_terms(tags)
    }
