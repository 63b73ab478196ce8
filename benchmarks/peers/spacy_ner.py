"""spaCy's entity recogniser, with the config that `spacy init config` recommends for a CPU."""

from pathlib import Path
from typing import Any

import spacy
from spacy.cli import init_config
from spacy.cli.train import train as train_pipeline
from spacy.tokens import DocBin
from spacy.util import filter_spans

from peers.extractors import Extract, Offsets

SETTINGS = [
    {"batch_size": batch_size, "n_process": process_count}
    for batch_size in (64, 256, 1000)
    for process_count in (1, 2)
]


def train(data: dict[str, Any], directory: Path) -> None:
    """Train on `data["train"]`, and save the best model on `data["dev"]` in `directory`."""
    nlp = spacy.blank("en")
    overrides = {}
    for split in ("train", "dev"):
        docs = DocBin()
        for text, terms in data[split]:
            doc = nlp(text)
            spans = [
                doc.char_span(start, end, "ASPECT", alignment_mode="expand") for start, end in terms
            ]
            doc.ents = filter_spans(span for span in spans if span is not None)
            docs.add(doc)
        split_path = directory / f"{split}.spacy"
        docs.to_disk(split_path)
        overrides[f"paths.{split}"] = str(split_path)
    init_config(lang="en", pipeline=["ner"]).to_disk(directory / "config.cfg")
    train_pipeline(directory / "config.cfg", directory, overrides=overrides)


def load(directory: Path, batch_size: int, n_process: int) -> Extract:
    """Return the extractor in `directory`. The other arguments are those of `nlp.pipe`."""
    nlp = spacy.load(directory / "model-best")

    def extract(texts: list[str]) -> Offsets:
        docs = nlp.pipe(texts, batch_size=batch_size, n_process=n_process)
        return [[(term.start_char, term.end_char) for term in doc.ents] for doc in docs]

    return extract
