import csv

import pytest

from absa.data.formats import write_sentences
from absa.prediction.summary import AspectSummary
from absa.prediction.term_normalization import normalize_term
from tests.support import make_sentence


@pytest.fixture
def predictions_path(tmp_path):
    path = tmp_path / "terms.jsonl"
    write_sentences([make_sentence("Hot [soup]")], path)
    return path


@pytest.mark.parametrize(
    "terms",
    [
        ("Battery life", "battery-life", "batterylife"),
        ("crème brûlée", "creme brulee"),
        ("fish & chips", "Fish and Chip"),
        *[("battery", "batteries"), ("cookie", "cookies"), ("glass", "glasses")],
        *[("quiche", "quiches"), ("dish", "dishes"), ("potato", "potatoes"), ("menu", "menus")],
        *[("PC", "PCs"), ("lens", "lenses"), ("knife", "knives"), ("mouse", "mice")],
        *[("shelf", "shelves"), ("bus", "buses"), ("SSD", "SSDs"), ("smoothie", "smoothies")],
        *[("OS", "OSes"), ("MP3", "MP3s"), ("meatloaf", "meatloaves"), ("Xbox", "Xboxes")],
        ("Mac OS", "macOS"),
        ("rosé", "ROSÉS", "rose\u0301"),
    ],
)
def test_surface_forms_of_one_aspect_normalize_equally(terms):
    assert len(set(map(normalize_term, terms))) == 1


def test_different_aspects_normalize_differently():
    terms = [
        "waiter",
        "wait",
        "dress",
        "dressing",
        "USB 2.0",
        "USB 20",
        "C",
        "C++",
        "OS",
        "o",
        "😍",
        *["rosé", "rose", "résumé", "resume", "HTTPS", "HTTP", "XPS", "XP", "IPS", "IP"],
        *["Mbps", "MBP", "1/2 chicken", "12 chicken"],
    ]
    assert len(set(map(normalize_term, terms))) == len(terms)


def test_rare_term_is_not_merged_into_similar_frequent_term():
    frequent = ["contract", "lighting", "dessert", "new", "I/O", "cafe", "build"]
    rare = ["contact", "lightning", "light", "desert", "news", "iOS", "caves", "built"]
    summary = AspectSummary.from_records(
        make_sentence(f"[{term}]") for term in frequent * 10 + rare
    )
    expected = dict.fromkeys(frequent, 10) | dict.fromkeys(rare, 1)
    assert {aspect.name: aspect.review_count for aspect in summary.aspects} == {
        term.lower(): count for term, count in expected.items()
    }


def test_aspects_are_ranked_by_review_count_and_text_is_escaped(command, browser, tmp_path):
    markup = "<script>document.title = 1</script>"
    records = [
        make_sentence("[Soup], [soup] and more [soups].", review="a"),
        make_sentence("That [soup] again.", review="a"),
        make_sentence(f"It rained. The [tea] {markup} was cold. We left."),
        make_sentence("[Tea] and [=1+1]"),
        make_sentence("Nothing."),
    ]
    write_sentences(records, tmp_path / "terms.jsonl")
    command("summarise", tmp_path / "terms.jsonl", "--out", tmp_path / "summary.html")
    with (tmp_path / "summary.csv").open(encoding="utf-8-sig", newline="") as file:
        _, *rows = csv.reader(file)
    assert [row[:5] for row in rows] == [
        ["tea", "2", "50.0", "2", "tea"],
        ["soup", "1", "25.0", "4", "soup; soups"],
        ["'=1+1", "1", "25.0", "1", "'=1+1"],
    ]
    page = browser.new_page()
    page.goto((tmp_path / "summary.html").as_uri())
    assert f"The tea {markup} was cold." in page.locator("td div").all_inner_texts()
    widths = [bar.bounding_box()["width"] for bar in page.locator("svg rect").all()]
    assert widths == pytest.approx([widths[0], widths[0] / 2, widths[0] / 2], rel=0.01)


def test_summary_replaces_earlier_summary_but_no_user_file(command, predictions_path, tmp_path):
    for _ in range(2):
        command("summarise", predictions_path, "--out", tmp_path / "summary.html")
    reviews_path = tmp_path / "reviews.csv"
    reviews_path.write_text("text\nHot soup")
    result = command("summarise", predictions_path, "--out", tmp_path / "reviews.html", status=1)
    assert "reviews.csv exists" in result.stderr
    assert reviews_path.read_text() == "text\nHot soup"
    assert not (tmp_path / "reviews.html").exists()


def test_edited_summary_is_replaced_only_with_force(command, predictions_path, tmp_path):
    csv_path = tmp_path / "summary.csv"
    command("summarise", predictions_path, "--out", csv_path)
    original = csv_path.read_bytes()
    edited = original + b"A note\n"
    csv_path.write_bytes(edited)
    command("summarise", predictions_path, "--out", csv_path, status=1)
    assert csv_path.read_bytes() == edited
    command("summarise", predictions_path, "--out", csv_path, "--force")
    assert csv_path.read_bytes() == original


@pytest.mark.parametrize(
    ("name", "expected"),
    [("summary.json", "expected the suffix .html or .csv"), ("-", "is not a directory")],
)
def test_unsupported_output_is_not_created_as_directory(
    command, predictions_path, tmp_path, monkeypatch, name, expected
):
    monkeypatch.chdir(tmp_path)
    assert expected in command("summarise", predictions_path, "--out", name, status=1).stderr
    assert not (tmp_path / name).exists()
