"""Corrupted files yield records whose spans match their text, or an `AbsaError`."""

import os
import random

import pytest

from absa.data.formats import ReadOptions, read_records, read_sentences, write_sentences
from absa.data.formats.source import open_source
from absa.utils.errors import AbsaError
from tests.data.formats.support import TABLE_FILES
from tests.support import CASES

# Set FUZZING_ROUNDS higher for a longer run.
ROUND_COUNT = int(os.environ.get("FUZZING_ROUNDS", 12))
FRAGMENTS = [
    *(b'"', b",", b";", b"\t", b"\n", b"\r", b"\x00", b"\xff", b"\xef\xbb\xbf", b"\\", b"\\ud800"),
    *(b"[", b"]", b"{", b"}", b"<", b">", b"&", b"-1", b"1e999", b"9" * 30, b"null", b"NaN"),
    *(b"true", b'""', b"[]", b"{}", b"B-ASP", b"I-", b" O", "\u0301\u00b2".encode()),
]
CASE_NAMES = [
    *("awkward.jsonl", "semeval-2014.xml", "semeval-2016.xml", "tags.conll"),
    *("exports/crlf-offsets.jsonl", "exports/other-result-type.json", "exports/token-rows.tsv"),
    *("exports/prodigy-rejected.jsonl", "exports/two-annotators.csv", "exports/wrapped-keyed.json"),
]
LABELLED_FILES = {path.name: path.read_bytes() for path in map(CASES.joinpath, CASE_NAMES)} | {
    "doccano": b'{"text": "The soup was hot.", "label": [[4, 8, "ASP"]]}\n' * 3,
    "label studio": b'[{"data": {"text": "The soup"}, "annotations": [{"result": [{"value": '
    b'{"start": 4, "end": 8, "text": "soup", "labels": ["ASP"]}}]}]}]',
    "tokens": b'{"tokens": ["The", "soup"], "tags": ["O", "B-ASP"]}\n' * 3,
    "terms": b"text,term,from,to\nThe soup was hot.,soup,4,8\nWe left.,,,\nA tea,tea,2,5\n",
    "pyabsa": b"The $T$ was hot .\nsoup\nPositive\nA $T$\ntea\n1\n",
}


def corrupt_content(content, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(content) + 1)
        end = start + rng.choice([0, 1, 1, 2, 4, 9, 40])
        replacement = rng.choice([b"", content[start:end] * 2, *rng.sample(FRAGMENTS, 3)])
        content = content[:start] + replacement + (content[end:] if rng.random() > 0.05 else b"")
    return content


def read_valid_records(path, labelled):
    try:
        with open_source(path) as source:
            records = list(read_records(source, ReadOptions(labelled)))
    except AbsaError:
        return []
    return [record for record in records if not isinstance(record, AbsaError)]


@pytest.mark.parametrize("name", [*TABLE_FILES, *LABELLED_FILES])
def test_corrupted_file_yields_valid_spans_or_error(name, tmp_path):
    content = (TABLE_FILES | LABELLED_FILES)[name]
    labelled = name in LABELLED_FILES
    path, copy_path = tmp_path / "corrupted", tmp_path / "copy.jsonl"
    path.write_bytes(content)
    original_records = read_valid_records(path, labelled)
    assert any(record.aspects if labelled else record.text for record in original_records)
    for seed in range(ROUND_COUNT):
        path.write_bytes(corrupt_content(content, random.Random(f"{name} {seed}")))
        records = read_valid_records(path, labelled)
        for record in records:
            for span in record.aspects:
                assert span.start >= 0
                assert record.text[span.start : span.end] == span.term != ""
        if records:
            write_sentences(records, copy_path)
            round_tripped = [(record.text, record.aspects) for record in read_sentences(copy_path)]
            assert round_tripped == [(record.text, record.aspects) for record in records], seed


@pytest.mark.parametrize("header", ["", "id,text\n"], ids=["json lines", "csv"])
def test_corrupted_line_does_not_affect_distant_records(header, tmp_path):
    texts = [f"The soup number {number} was hot." for number in range(12)]
    template = "{0},{1}" if header else '{{"id": {0}, "text": "{1}"}}'
    for seed in range(ROUND_COUNT):
        lines = [template.format(*pair).encode() for pair in enumerate(texts)]
        lines[5] = corrupt_content(lines[5], random.Random(seed))
        (tmp_path / "corrupted").write_bytes(header.encode() + b"\n".join(lines))
        actual = [
            record.text for record in read_valid_records(tmp_path / "corrupted", labelled=False)
        ]
        # In a table, the row after a short row is invalid too: it may continue the short row.
        assert (actual[:5], actual[-5:]) == (texts[:5], texts[-5:]), seed
