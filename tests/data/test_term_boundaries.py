from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa.data.sentence import Span
from absa.data.term_boundaries import split_spans
from absa.metrics.scores import count_unreachable_spans, score_taggings
from absa.models.base import TrainingContext
from absa.models.tagger import Tagger
from absa.runner.validation import compute_dev_metrics
from absa.text import bio
from absa.text.annotation import Depth
from tests.support import make_sentence


class SingleTermTagger(Tagger):
    """Tags each sentence as one term."""

    depth = Depth.WORDS

    def tag(self, sentences):
        return [
            bio.Tagging([bio.BEGIN] + [bio.INSIDE] * (len(tokens) - 1), [0.5] * len(tokens))
            for tokens in sentences
        ]


def split_term(term):
    return split_spans([Span(term, 0, len(term), 0.5)])


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("food!Service", ["food", "Service"]),
        ("wine list ?! staff", ["wine list", "staff"]),
        ("food.Service", ["food", "Service"]),
        ("soup...bread;tea:cake", ["soup", "bread", "tea", "cake"]),
        ("pizza😍", ["pizza"]),
        ("👩🏽‍🍳chef ❤️ tacos🇲🇽 1️⃣", ["chef", "tacos"]),
        ("pizza:D", ["pizza"]),
        ("😍)", []),
    ],
)
def test_span_is_split_at_clause_punctuation_and_emoji(term, expected):
    assert [span.term for span in split_term(term)] == expected


@pytest.mark.parametrize(
    "term",
    [
        *("C++", "C#", "Mac OS X 10.6", "wi-fi", '15" screen', "16:9 display", "⌘ key"),
        *("ASP.NET", "Node.js", "St. Louis ribs", "St.Louis ribs", "mac &amp; cheese"),
        *("Intel® Core™ i5", "360° hinge", "currys (masaman, green, red)", "$10 combo"),
    ],
)
def test_valid_term_is_not_split(term):
    assert split_term(term) == [Span(term, 0, len(term), 0.5)]


@given(st.text("aB1 !.:;😍\u200d\n", min_size=1).map(str.strip).filter(bool))
def test_parts_match_their_offsets_and_keep_every_letter(term):
    text = f"The {term}"
    parts = split_spans([Span(term, 4, len(text), 0.5)])
    assert all(text[part.start : part.end] == part.term == part.term.strip() for part in parts)
    assert all(first.end < second.start for first, second in pairwise(parts))
    assert all(part.confidence == 0.5 and not {*"!😍"} & {*part.term} for part in parts)
    assert sum(part.term.count("a") for part in parts) == term.count("a")


def test_reported_scores_use_split_spans_and_early_stopping_does_not():
    tagger, gold = SingleTermTagger(), [make_sentence("[food]![Service]")]
    annotations = TrainingContext(gold).annotate(tagger.depth)
    assert tagger.score(gold).f1 == 100
    assert compute_dev_metrics(tagger, TrainingContext([], gold))["dev_f1"] == 100
    assert score_taggings(gold, annotations, tagger.tag(annotations[gold[0].text])).f1 == 0


def test_gold_span_with_a_boundary_is_counted_as_unreachable():
    assert count_unreachable_spans([make_sentence("I use [Yahoo! mail] and [C++].")]) == 1
