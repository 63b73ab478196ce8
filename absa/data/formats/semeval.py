"""SemEval XML: the schema of 2014 (`aspectTerm`) and that of 2015 and 2016 (`Opinion`)."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import TextIO
from xml.etree.ElementTree import Element, ParseError, SubElement, tostring

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from absa.data.formats.invalid_records import ReadResults, try_parse
from absa.data.formats.options import ReadOptions
from absa.data.formats.parsing.field_lookup import RawRecord
from absa.data.formats.parsing.label_filter import LabelFilter
from absa.data.formats.parsing.record_parser import parse_record
from absa.data.formats.parsing.serialization import (
    MAX_NESTING_DEPTH,
    parse_json,
    replace_unwritable,
    restore_text,
    serialize_sentence,
)
from absa.data.formats.parsing.table_header import is_header_line
from absa.data.formats.source import Source
from absa.data.sentence import Sentence
from absa.utils.errors import AbsaError

_XML_START = re.compile(r"(?i)\s*<(\?xml|!doctype|!--|html\b|(\w+:)?(sentences?|reviews?)\b)")
# A custom attribute of <sentence>, with the fields that the schema lacks as a JSON object.
_EXTRAS_ATTRIBUTE = "extras"


def detect(source: Source, read_options: ReadOptions) -> bool:
    """Return whether one of the first lines starts XML or HTML, and no table header precedes it."""
    matches = [bool(_XML_START.match(line)) for line in source.head[:3]]
    return any(matches) and (matches[0] or not is_header_line(source.head[0], read_options.column))


def read(source: Source, read_options: ReadOptions, label_filter: LabelFilter) -> ReadResults:
    """Parse the document in memory, and yield one record per <sentence>.

    Raises:
        AbsaError: The XML is malformed, unsafe or nested too deeply, or has no <sentence>.
    """
    root = _parse_document(source)
    review_ids = {
        element: review.get("rid") or f"review-{review_number}"
        for review_number, review in enumerate(root.iter("review"), start=1)
        for element in review.iter("sentence")
    }
    elements = list(root.iter("sentence"))
    if not elements:
        raise AbsaError(
            f"{source.name}: this XML has no <sentence> elements, so it is not SemEval's."
        )

    def parse_sentence(element: Element, record_number: int) -> Sentence:
        fields = _extract_fields(element, read_options.labelled)
        record = {"review_id": review_ids.get(element)} | fields
        return parse_record(record, "text", record_number, read_options, label_filter)

    for record_number, element in enumerate(elements, start=1):
        sentence_id = element.get("id", record_number)
        location = f'{source.name}, sentence {record_number} (id "{sentence_id}")'
        yield try_parse(location, parse_sentence, element, record_number)


def write(sentences: Iterable[Sentence], file: TextIO) -> None:
    """Write `sentences` in the schema of 2014."""
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n<sentences>\n')
    for sentence in sentences:
        xml = tostring(_build_element(sentence), "unicode")
        # A parser would convert a literal carriage return to a line feed.
        file.write("  " + xml.replace("\r", "&#13;") + "\n")
    file.write("</sentences>\n")


def _build_element(sentence: Sentence) -> Element:
    written_id = replace_unwritable(str(sentence.id))
    written_text = replace_unwritable(sentence.text)
    element = Element("sentence", id=written_id)
    SubElement(element, "text").text = written_text

    extras = serialize_sentence(sentence)
    del extras["aspects"]
    if extras["id"] == written_id:
        del extras["id"]
    if extras["text"] == written_text:
        del extras["text"]
    if extras:
        element.set(_EXTRAS_ATTRIBUTE, json.dumps(extras))

    if sentence.aspects:
        terms_element = SubElement(element, "aspectTerms")
        for span in sentence.aspects:
            term = replace_unwritable(span.term)
            attributes = {"term": term, "from": str(span.start), "to": str(span.end)}
            if span.confidence is not None:
                attributes["confidence"] = str(span.confidence)
            SubElement(terms_element, "aspectTerm", attributes)
    return element


def _parse_document(source: Source) -> Element:
    """Return the root element, with tags and attribute names in lower case and no namespaces."""
    try:
        root: Element = fromstring(source.read_text().lstrip())
    except ParseError as error:
        raise AbsaError(f"{source.name}: not well-formed XML ({error}).") from None
    except DefusedXmlException:
        raise AbsaError(
            f"{source.name}: XML entity declarations are not allowed. Remove them."
        ) from None
    level = [root]
    for _ in range(MAX_NESTING_DEPTH):
        for element in level:
            element.tag = element.tag.rpartition("}")[2].lower()
            element.attrib = {key.lower(): value for key, value in element.attrib.items()}
        level = [child for element in level for child in element]
    if level:
        raise AbsaError(
            f"{source.name}: the XML is nested too deeply. The limit is {MAX_NESTING_DEPTH} levels."
        )
    return root


def _extract_fields(sentence_element: Element, labelled: bool) -> RawRecord:
    extras = parse_json(sentence_element.get(_EXTRAS_ATTRIBUTE, "{}"))
    text_element = sentence_element.find("text")
    if text_element is None:
        raise AbsaError("there is no <text> element.")
    if not isinstance(extras, dict):
        raise AbsaError(f'the attribute "{_EXTRAS_ATTRIBUTE}" must be a JSON object.')
    written_text = "".join(text_element.itertext())
    text = restore_text(written_text, extras.get("text"))
    aspects = list(_extract_aspects(sentence_element, written_text, text)) if labelled else []
    return {"id": sentence_element.get("id")} | extras | {"text": text, "aspects": aspects}


def _extract_aspects(
    sentence_element: Element, written_text: str, text: str
) -> Iterator[RawRecord]:
    for element in sentence_element.iter():
        if element.tag == "aspectterm":
            term = element.get("term", "")
        elif element.tag == "opinion" and element.get("target", "NULL") != "NULL":
            term = element.attrib["target"]
        else:
            continue
        try:
            start, end = int(element.attrib["from"]), int(element.attrib["to"])
            confidence = float(element.attrib["confidence"]) if element.get("confidence") else None
        except KeyError, ValueError:
            raise AbsaError(f'aspect "{term}" needs integers as "from" and "to".') from None
        if term == written_text[start:end]:
            term = text[start:end]  # Restore the characters that XML cannot store.
        yield {"term": term, "start": start, "end": end, "confidence": confidence}
