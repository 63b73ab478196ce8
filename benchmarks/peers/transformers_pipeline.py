"""An encoder that is fine-tuned by `transformers.Trainer` and run by its pipeline."""

from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    Trainer,
    TrainingArguments,
    pipeline,
    set_seed,
)

from peers.extractors import Extract, Offsets

LABELS = ["O", "B-ASPECT", "I-ASPECT"]
OUTSIDE, BEGIN, INSIDE = range(len(LABELS))
IGNORED_LABEL = -100
HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
DTYPES = ("float32", "bfloat16") if HAS_BFLOAT16 else ("float32",)
SETTINGS = [{"dtype": dtype, "batch_size": size} for dtype in DTYPES for size in (4, 16, 64)]


def train(data: dict[str, Any], directory: Path) -> None:
    """Fine-tune `data["encoder"]` on `data["train"]`, and save it in `directory`."""
    set_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(data["encoder"])
    model = AutoModelForTokenClassification.from_pretrained(
        data["encoder"], id2label=dict(enumerate(LABELS))
    )
    arguments = TrainingArguments(
        str(directory),
        num_train_epochs=data["epochs"],
        learning_rate=data["learning_rate"],
        per_device_train_batch_size=16,
        warmup_steps=0.1,
        train_sampling_strategy="group_by_length",
        use_cpu=True,
        bf16=HAS_BFLOAT16,
        save_strategy="no",
        report_to="none",
    )
    rows = [_encode_sentence(tokenizer, text, terms) for text, terms in data["train"]]
    collator = DataCollatorForTokenClassification(tokenizer)
    trainer = Trainer(model, arguments, collator, rows, processing_class=tokenizer)
    trainer.train()
    trainer.save_model(str(directory))


def load(directory: Path, dtype: str, batch_size: int) -> Extract:
    """Return the extractor in `directory`, which runs batches of `batch_size` in `dtype`."""
    tagger = pipeline(
        "token-classification", str(directory), aggregation_strategy="simple", dtype=dtype
    )

    def extract(texts: list[str]) -> Offsets:
        sorted_texts = sorted(texts, key=len)  # The pipeline pads its batches, but doesn't sort.
        predictions = tagger(sorted_texts, batch_size=batch_size)
        terms_by_text = dict(zip(sorted_texts, predictions, strict=True))
        return [
            [(int(term["start"]), int(term["end"])) for term in terms_by_text[text]]
            for text in texts
        ]

    return extract


def _encode_sentence(tokenizer: Any, text: str, terms: list[tuple[int, int]]) -> dict[str, Any]:
    """Label every subword, as the pipeline's "simple" aggregation expects."""
    encoding = tokenizer(text, return_offsets_mapping=True)
    offsets = encoding.pop("offset_mapping")
    labels = [OUTSIDE if start < end else IGNORED_LABEL for start, end in offsets]
    for term_start, term_end in terms:
        indices = [
            index
            for index, (start, end) in enumerate(offsets)
            if start < term_end and end > term_start
        ]
        for index in indices:
            labels[index] = BEGIN if index == indices[0] else INSIDE
    return {**encoding, "labels": labels}
