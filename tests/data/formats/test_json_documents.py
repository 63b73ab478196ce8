"""Finding the reviews in unlabelled JSON documents."""

import json

import pytest

from absa.utils.errors import AbsaError
from tests.data.formats.support import REVIEW_TEXTS, get_texts

REVIEW_RECORDS = [{"text": text} for text in REVIEW_TEXTS]


@pytest.mark.parametrize(("wrapper", "field"), [("reviews", "text"), ("data", "opinion")])
def test_comment_field_next_to_wrapped_records_is_ignored(read_unlabelled, wrapper, field):
    content = {"comment": "Exported on Monday", wrapper: [{field: text} for text in REVIEW_TEXTS]}
    assert get_texts(read_unlabelled(json.dumps(content))) == REVIEW_TEXTS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            {"hotel": "The Grand Old Hotel", "result": {"reviews": REVIEW_RECORDS}},
            'inside "result"',
        ),
        ([{"hotel": "The Grand Old Hotel", "reviews": REVIEW_TEXTS}] * 2, 'inside "reviews"'),
        (
            [{"title": "A fine stay indeed", "review": review} for review in REVIEW_RECORDS],
            'inside "review"',
        ),
        (
            {"comment": "Of today", "reviews": REVIEW_RECORDS, "older": REVIEW_RECORDS},
            "texts: reviews, older",
        ),
    ],
)
def test_nested_reviews_raise_error(read_unlabelled, content, message):
    with pytest.raises(AbsaError, match=message):
        read_unlabelled(json.dumps(content))


def test_data_field_alone_is_not_a_label_studio_task(read_unlabelled):
    (record,) = read_unlabelled(
        json.dumps([{"type": "new", "data": {"type": "inn", "message": REVIEW_TEXTS[0]}}])
    )
    assert (record.text, record.other_fields) == (
        REVIEW_TEXTS[0],
        {"input_type": "new", "type": "inn"},
    )


def test_links_and_occasional_replies_are_not_text_candidates(read_unlabelled):
    assert (
        get_texts(
            read_unlabelled(json.dumps({"reviews": REVIEW_RECORDS, "links": [{"text": "Next"}]}))
        )
        == REVIEW_TEXTS
    )
    records = [{"opinion": text} for text in REVIEW_TEXTS]
    records[0]["reply"] = {"text": "Thank you for staying."}
    assert get_texts(read_unlabelled(json.dumps(records))) == REVIEW_TEXTS
