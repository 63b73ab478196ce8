"""Plain text that resembles other formats."""

import pytest

from absa.data.formats import ReadOptions, read_sentences
from tests.data.formats.support import get_texts


def test_long_run_of_hashes_is_plain_text(tmp_path):
    """Quadratic detection would take hours on these lines."""
    lines = ["#" * 500_000, "a" + "#" * 500_000 + "=", "####x " * 100_000]
    (tmp_path / "file").write_text("\n".join(lines))
    assert [
        record.text for record in read_sentences(tmp_path / "file", ReadOptions(labelled=False))
    ] == lines


@pytest.mark.parametrize(
    "lines",
    [
        ["Great food, bad service", "Nice view, rude staff", "Cold tea, hot soup"],
        ['"Best ever," they said', "[Verified] Fine", "<3 this", "{wow}", "NA", "Grade B"],
        ["Nice wine, body, and finish", "Fine."],
        ["<b>Great</b> soup", "So do I"],
        ["So do I"],
        ["The e-mail support was slow."],
        ["The T-shirt fits", "Size L is small"],
        ["<p><b>Great</b>", '["Best" pizza] here'],
        ['["Best" pizza] here', "A <sentence> of mine"],
        ["Fine.", "Hot soup, cold tea", "great price,content,delivery", "Bad", "Good", "Slow"],
        ["Comments,none at all", "Hot soup", "Cold tea", "Fine, really"],
        ["Hot, hot; so\0up", "Fine", "Good"],
    ],
)
def test_plain_text_is_not_detected_as_another_format(read_unlabelled, lines):
    assert get_texts(read_unlabelled("\r\n\r\n".join(lines))) == lines
