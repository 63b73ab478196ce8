from absa.metrics.error_analysis import classify_spans, collect_terms
from tests.support import make_sentence


def test_each_span_gets_its_outcome_kind_and_groups():
    gold = make_sentence("The [wine list], the [Soup] and the [green tea pot] by the door.")
    predicted = make_sentence("The [wine] list, the [Soup] and the green tea pot by the [door].")
    training_terms = collect_terms([make_sentence("Hot [soup].")])
    outcomes = classify_spans([gold], [predicted.aspects], training_terms)
    assert [(outcome.span.term, outcome.kind, *outcome.groups) for outcome in outcomes] == [
        ("wine list", "wrong boundary", "unseen", "2 words"),
        ("Soup", "correct", "seen", "1 word"),
        ("green tea pot", "missed", "unseen", "3 or more words"),
        ("door", "spurious", "unseen", "1 word"),
    ]
