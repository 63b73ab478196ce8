import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa.text import bio

TAG_SEQUENCES = st.lists(st.sampled_from([bio.OUTSIDE, bio.BEGIN, bio.INSIDE]))


def parse_tags(letters):
    return [bio.TAGS.index(letter) for letter in letters]


@pytest.mark.parametrize(
    ("letters", "expected"),
    [("", []), ("BBI", [(0, 1), (1, 3)]), ("IOIIO", [(0, 1), (2, 4)])],
)
def test_a_term_starts_at_b_or_at_an_i_without_a_predecessor(letters, expected):
    assert list(bio.iter_term_ranges(parse_tags(letters))) == expected


@given(TAG_SEQUENCES)
def test_vectorised_decoder_matches_the_iterator_on_repaired_tags(tags):
    repaired_tags = bio.repair_tags(tags)
    starts, stops = bio.find_term_ranges(np.array(repaired_tags, np.int8))
    expected = list(bio.iter_term_ranges(tags))
    assert list(bio.iter_term_ranges(repaired_tags)) == expected
    assert list(zip(starts, stops, strict=True)) == expected


@given(TAG_SEQUENCES, st.data())
def test_decoding_and_encoding_round_trip(tags, data):
    starts, ends, offset = [], [], 0
    for _ in tags:
        starts.append(offset + data.draw(st.integers(0, 2), label="gap"))
        offset = starts[-1] + data.draw(st.integers(1, 5), label="token length")
        ends.append(offset)
    spans = [(starts[term.start], ends[term.stop - 1]) for term in bio.iter_term_ranges(tags)]
    shuffled_spans = data.draw(st.permutations(spans))
    assert bio.encode_offsets(starts, ends, shuffled_spans) == bio.repair_tags(tags)


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([(2, 5)], "BIO"),
        ([(3, 4)], "OOO"),
        ([(0, 5), (4, 11)], "OBI"),
        ([(4, 11), (0, 7)], "OBI"),
    ],
    ids=["partial tokens", "between tokens", "longest wins", "first wins a tie"],
)
def test_encoding_of_unaligned_and_overlapping_spans(spans, expected):
    assert bio.encode_offsets([0, 4, 8], [3, 7, 11], spans) == parse_tags(expected)
