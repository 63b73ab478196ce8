"""SetFit's ABSA, with the aspect model from its guide and without the polarity model."""

import json
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from setfit import AbsaModel, AbsaTrainer, AspectModel, TrainingArguments
from setfit.span.aspect_extractor import AspectExtractor

from peers.extractors import Extract, Offsets

SETTINGS = [{"dtype": dtype} for dtype in ("float32", "bfloat16")]


def train(data: dict[str, Any], directory: Path) -> None:
    """Train the aspect model on `data["train"]`, and save it in `directory`."""
    model = AbsaModel.from_pretrained(data["encoder"], spacy_model=data["pipeline"])
    rows = [_make_row(text, start, end) for text, terms in data["train"] for start, end in terms]
    # By default, SetFit trains on every pair of candidates, which would be millions here.
    arguments = TrainingArguments(
        str(directory), num_iterations=1, max_steps=300, save_strategy="no", report_to="none"
    )
    AbsaTrainer(model, arguments, train_dataset=Dataset.from_list(rows)).train_aspect()
    model.aspect_model.save_pretrained(directory / "aspects")
    (directory / "pipeline.json").write_text(json.dumps(data["pipeline"]))


def load(directory: Path, dtype: str) -> Extract:
    """Return the extractor in `directory`, with its encoder cast to the torch type `dtype`."""
    find_candidates = AspectExtractor(json.loads((directory / "pipeline.json").read_text()))
    model = AspectModel.from_pretrained(str(directory / "aspects"))
    model.model_body.to(getattr(torch, dtype))

    def extract(texts: list[str]) -> Offsets:
        docs, candidates = find_candidates(texts)
        return [
            [(doc[term].start_char, doc[term].end_char) for term in terms]
            for doc, terms in zip(docs, model(docs, candidates), strict=True)
        ]

    return extract


def _make_row(text: str, start: int, end: int) -> dict[str, object]:
    """SetFit identifies a term by its text and the number of earlier occurrences of that text."""
    term = text[start:end]
    ordinal = sum(text.startswith(term, offset) for offset in range(start))
    return {"text": text, "span": term, "label": "any", "ordinal": ordinal}
