"""Conversion of annotation tools' offsets to code points."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa.data.formats.parsing.offset_units import RawSpan, resolve_offsets
from absa.data.sentence import Span
from absa.utils.errors import AbsaError
from tests.data.formats.support import make_result, make_task, read_bracketed


@pytest.mark.parametrize("shift", [0, 2], ids=["code points", "UTF-16"])
def test_offset_unit_is_inferred_after_emoji(tmp_path, shift):
    text, start, end = "Wine 😋😋 hot soup for us", 12 + shift, 16 + shift
    doccano = {"text": text, "label": [[0, 4, "Aspect"], [start, end, "Aspect"]]}
    label_studio = make_task(
        text, {"result": [make_result(0, 4, "Wine"), make_result(start, end, "soup")]}
    )
    for record in (doccano, label_studio):
        path = tmp_path / "labels.json"
        path.write_text(json.dumps([record]))
        assert read_bracketed(path) == ["[Wine] 😋😋 hot [soup] for us"]


def test_ambiguous_offsets_require_offset_unit_option(tmp_path):
    record = {"text": "😋😋😋😋 tea pie", "label": [[9, 12, "ASP"]]}
    path = tmp_path / "a.jsonl"
    path.write_text(json.dumps(record))
    with pytest.raises(
        AbsaError, match=r'code-points gives "pie".*utf-16 gives "tea".*--offset-unit'
    ):
        read_bracketed(path)
    assert read_bracketed(path, offset_unit="utf-16") == ["😋😋😋😋 [tea] pie"]
    assert read_bracketed(path, offset_unit="code-points") == ["😋😋😋😋 tea [pie]"]
    record["label"].append([13, 16, "ASP"])  # Only UTF-16 fits this span, so both spans use it.
    path.write_text(json.dumps(record))
    assert read_bracketed(path) == ["😋😋😋😋 [tea] [pie]"]


@given(
    words=st.lists(st.sampled_from(["😋", "tea", "soup", "\r\n"]), max_size=8),
    unit=st.sampled_from(["code-points", "utf-16", "code-points-lf", "utf-16-lf"]),
)
def test_offsets_in_any_unit_resolve_to_term_or_raise_error(words, unit):
    prefix = " ".join([*words, ""])
    counted = prefix.replace("\r\n", "\n") if unit.endswith("-lf") else prefix
    start = len(counted.encode("utf-16-le")) // 2 if "16" in unit else len(counted)
    text, expected = f"{prefix}pie and tea", [Span("pie", len(prefix), len(prefix) + 3)]
    assert resolve_offsets(text, [RawSpan(None, start, start + 3)], unit) == expected
    assert resolve_offsets(text, [RawSpan("pie", start, start + 3)], None) == expected
    try:
        (span,) = resolve_offsets(text, [RawSpan(None, start, start + 3)], None)
    except AbsaError:
        assert {"😋", "\r\n"} & set(words), "The units agree, so the offsets are not ambiguous."
    else:
        assert span.term.strip() == "pie"
