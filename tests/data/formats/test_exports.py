"""`absa data convert` and `absa data add` on files that imitate other tools' exports."""

import csv
import gzip
import json

import pytest

from absa.data import catalog
from tests.support import CASES

pytestmark = pytest.mark.usefixtures("new_home")

EXPORT_DIRECTORY = CASES / "exports"


def parse_records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def get_terms(result):
    records = parse_records(result)
    for record in records:
        for span in record["aspects"]:
            assert record["text"][span["start"] : span["end"]] == span["term"]
    return [[span["term"] for span in record["aspects"]] for record in records]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("crlf-offsets.jsonl", [["pillows", "shower"], ["view", "lift"]]),
        ("prodigy-rejected.jsonl", [["soup"], ["waiter"]]),
        ("two-annotators.csv", [["bread"], []]),
        ("no-span-key.json", [["bread", "butter"], [], ["chairs"]]),
        ("other-result-type.json", [["bread"], ["chairs"]]),
        ("blank-token.conll", [["screen"], ["keys"]]),
        ("token-rows.tsv", [["charger cable"], ["Keys"]]),
        ("wrapped-keyed.json", [["battery life"], ["keys"]]),
        ("latin2.xml", [["staff"]]),
    ],
)
def test_export_and_its_csv_conversion_have_expected_terms(command, tmp_path, name, expected):
    assert get_terms(command("data", "convert", EXPORT_DIRECTORY / name, "-")) == expected
    command("data", "convert", EXPORT_DIRECTORY / name, tmp_path / "out.csv")
    assert get_terms(command("data", "convert", tmp_path / "out.csv", "-")) == expected


def test_rejected_records_are_counted(command):
    result = command("data", "convert", EXPORT_DIRECTORY / "prodigy-rejected.jsonl", "-")
    assert "left out 2 rejected or ignored records." in result.stderr


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("repeats_ids", [True, False])
def test_table_with_a_row_per_token_is_read_as_sentences(command, tmp_path, separator, repeats_ids):
    sentences = {
        "Sentence: 1": [
            ("Cold", "O"),
            ("onion", "B-ASP"),
            ("soup", "I-ASP"),
            (",", "O"),
            ("sadly", "O"),
        ],
        "Sentence: 2": [("Nice", "O"), ("staff", "B-ASP"), (";", "O")],
    }
    with (tmp_path / "tokens.csv").open("w", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(["Sentence #", "Word", "Tag"])
        for sentence_id, rows in sentences.items():
            for index, row in enumerate(rows):
                writer.writerow([sentence_id if repeats_ids or index == 0 else "", *row])
    output = command("data", "convert", tmp_path / "tokens.csv", "-").stdout
    records = list(map(json.loads, output.splitlines()))
    assert [record["text"] for record in records] == ["Cold onion soup , sadly", "Nice staff ;"]
    terms = [[span["term"] for span in record["aspects"]] for record in records]
    assert terms == [["onion soup"], ["staff"]]


def test_hu_and_liu_format_is_rejected_by_name(command):
    result = command("data", "convert", EXPORT_DIRECTORY / "hu-liu.txt", "-", status=1)
    assert "Hu and Liu" in result.stderr
    assert result.stdout == ""


def test_invalid_records_are_counted_and_listed_or_skipped(command, tmp_path):
    path = tmp_path / "two-bad-records.txt"
    path.write_bytes((EXPORT_DIRECTORY / "one-bad-record.txt").read_bytes() + b"No labels\n")
    rejected = command("data", "convert", path, "-", status=1)
    skipped = command("data", "convert", path, "-", "--skip-invalid")
    for result in (rejected, skipped):
        assert all(part in result.stderr for part in ("2 of 4 records", "line 3: ", "line 4: "))
    assert rejected.stdout == ""
    assert get_terms(skipped) == [["soup"], ["bread"]]
    command("data", "add", "custom", "--train", path, "--test", path, "--skip-invalid")
    assert catalog.load_dataset("custom").get_split_counts()["test"] == {"sentences": 2, "spans": 2}


def test_skip_invalid_does_not_accept_truncated_file(command, tmp_path, monkeypatch):
    monkeypatch.setattr("absa.data.formats.source._SAMPLE_BYTES", 64)
    lines = "".join(f'{{"text": "Review {n**3}", "aspects": []}}\n' for n in range(2000))
    path = tmp_path / "a.gz"
    path.write_bytes(gzip.compress(lines.encode())[:-100])
    assert "truncated" in command("data", "convert", path, "-", "--skip-invalid", status=1).stderr


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("cp1250.csv", ["--encoding", "cp1250"], ["Plzeň", "Łódź", "Dvořák"]),
        ("mac-roman.csv", ["--encoding", "mac-roman"], ["café", "“welcome”", "back"]),
        ("latin2.xml", [], ["Łódź"]),
        ("cp1252.csv", [], ["Don\u2019t go!!! It\u2019s awful…", "It\u00b4s ok"]),
    ],
)
def test_text_is_decoded_with_explicit_declared_or_detected_encoding(command, name, options, words):
    records = parse_records(command("data", "convert", EXPORT_DIRECTORY / name, "-", *options))
    assert all(word in record["text"] for word, record in zip(words, records, strict=True))


@pytest.mark.parametrize(
    ("name", "encoding"), [("cp1250.csv", "cp1252"), ("mac-roman.csv", "mac_roman")]
)
def test_detected_code_page_is_reported(command, name, encoding):
    assert (
        f"encoding is {encoding}."
        in command("data", "convert", EXPORT_DIRECTORY / name, "-").stderr
    )


def test_convert_overwrites_only_its_previous_output_without_force(command, tmp_path):
    output = tmp_path / "out.jsonl"
    output.write_text("labels")
    arguments = ["data", "convert", EXPORT_DIRECTORY / "latin2.xml", output]
    assert "--force" in command(*arguments, status=1).stderr
    assert output.read_text() == "labels"
    command(*arguments, "--force")
    command("data", "convert", EXPORT_DIRECTORY / "token-rows.tsv", output)
    assert len(output.read_text().splitlines()) == 2
