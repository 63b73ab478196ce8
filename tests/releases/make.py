"""Archives datasets, runs, models, a study and an export, as the installed release stores them.

Usage: python -m tests.releases.make [ARCHIVE]

ARCHIVE defaults to tests/releases/VERSION.tar.xz, where test_releases.py finds it.
"""

import argparse
import json
import os
import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

import absa
from absa.cli.main import cli
from absa.data import catalog
from absa.data.formats import write_sentences
from absa.data.sentence import split_words
from tests.conftest import make_bert
from tests.releases.archive import EXPECTED_FILE, pack_archive

MFE_CRF_SETTINGS = {
    "embedding": {"dimensions": 8, "epochs": 1, "min_count": 1},
    "k": 5,
    "iterations": 10,
}


def run_command(command_line):
    cli(command_line.split(), standalone_mode=False)


def add_datasets(sentences):
    """Add `mine`, with a corpus, and `overlapping`, whose splits share sentences."""
    write_sentences(sentences, Path("labelled.jsonl"))
    unlabelled = (replace(sentence, aspects=()) for sentence in sentences)
    write_sentences(unlabelled, Path("reviews.jsonl"))
    run_command("data add mine --train labelled.jsonl --corpus reviews.jsonl")

    splits = {"train": sentences[:55], "dev": sentences[45:62], "test": sentences[52:]}
    for name, split in splits.items():
        write_sentences(split, Path(f"{name}.jsonl"))
    run_command("data add overlapping --train train.jsonl --dev dev.jsonl --test test.jsonl")


def describe_dataset(name):
    dataset = catalog.load_dataset(name)
    train, dev = dataset.train_and_dev
    return {
        "fingerprint": dataset.fingerprint,
        "train_ids": [sentence.id for sentence in train],
        "dev_ids": [sentence.id for sentence in dev],
    }


def write_pretrained_files(sentences):
    """Write a tiny random encoder and random word vectors, and return their absolute paths."""
    words = {word for sentence in sentences for word in split_words(sentence.text)}
    vocabulary = sorted(word for word in words if len(word) > 1)
    encoder_directory, glove_path = Path("bert").absolute(), Path("glove.txt").absolute()
    encoder = make_bert(encoder_directory, vocabulary, 24, 1)
    encoder.get_input_embeddings().weight.data *= 20
    encoder.save_pretrained(encoder_directory)
    vectors = np.random.default_rng(0).normal(size=(len(vocabulary), 8)).round(1)
    lines = [
        " ".join([word, *map(str, vector)])
        for word, vector in zip(vocabulary, vectors, strict=True)
    ]
    glove_path.write_text("\n".join(lines))
    return str(encoder_directory), str(glove_path)


def make_model_settings(encoder_directory, glove_path):
    """Return settings for one model of each storage format, with teachers before students."""
    training = {"training": {"epochs": 15, "patience": 15, "learning_rate": 0.03, "batch_size": 8}}
    encoder = training | {"encoder.name": encoder_directory, "refit": True}
    columns = {"features.word_vectors": glove_path}
    network = {"network": {"layers": 1, "hidden_size": 4, "feature_size": 1}}
    vectors = {"general_vectors": glove_path, "domain_vectors": False, "dropout": 0, "refit": True}
    return {
        "encoder": encoder | {"training.learning_rate": 0.01, "refit": False},
        "mfe-crf": MFE_CRF_SETTINGS,
        "dlirec": MFE_CRF_SETTINGS,
        "svm": columns,
        "random-forest": columns | {"trees": 3},
        "beeae": columns | encoder | network | {"colony": {"food_sources": 4, "cycles": 1}},
        "bi-lstm": training | vectors | {"hidden_size": 16},
        "student": encoder | {"variant": "tiny", "teacher": "bi-lstm", "corpus_sentences": 20},
        "encoder-int8": {"teacher": "encoder"},
    }


def train_model(registered_name, model_name, dataset_name, settings, texts):
    """Train and register a model. Return its run's ID, its score, and its spans in `texts`."""
    run = absa.train(model_name, dataset_name, register=registered_name, **settings)
    predictions = absa.load(registered_name).extract(texts)
    assert any(predictions), f"{registered_name} finds no term, so a test of it could not fail."
    offsets = [[[span.start, span.end] for span in spans] for spans in predictions]
    return {"id": run.run_id, "test_f1": run.metrics["test_f1"], "terms": offsets}


def run_study():
    """Run a study of two trials, and return the path of its best config."""
    space = {
        "model": "mfe-crf",
        "variant": "crf2",
        "fixed": MFE_CRF_SETTINGS,
        "parameters": {"c1": {"type": "float", "low": 0.01, "high": 1}},
    }
    Path("space.yaml").write_text(yaml.safe_dump(space))
    run_command("search space.yaml --dataset mine --trials 2")
    (config_path,) = Path("best_configs").glob("*.yaml")
    return config_path


def populate_working_directory():
    sentences = catalog.load_dataset("sample").train[:70]
    texts = [sentence.text for sentence in sentences]
    add_datasets(sentences)
    model_settings = make_model_settings(*write_pretrained_files(sentences))
    runs = {
        name: train_model(name, name, "mine", settings, texts)
        for name, settings in model_settings.items()
    }
    crf_settings = {"variant": "crf1", "iterations": 10}
    runs["overlapping"] = train_model("overlapping", "mfe-crf", "overlapping", crf_settings, texts)
    config_path = run_study()
    run_command("runs export runs.jsonl")
    expected = {
        "texts": texts,
        "runs": runs,
        "datasets": {name: describe_dataset(name) for name in ("mine", "overlapping")},
        # These record the hashes of the training sentences of `mine`.
        "provenance": {"config": str(config_path), "mask": runs["beeae"]["id"], "model": "mfe-crf"},
    }
    Path(EXPECTED_FILE).write_text(json.dumps(expected))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    default_path = Path(__file__).with_name(f"{absa.__version__}.tar.xz")
    parser.add_argument("archive", nargs="?", type=Path, default=default_path)
    archive_path = parser.parse_args().archive.absolute()
    with tempfile.TemporaryDirectory() as temporary_directory, chdir(temporary_directory):
        directory = Path.cwd()
        os.environ["ABSA_HOME"] = str(directory / "home")
        os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{directory}/mlflow.db"
        os.environ.pop("ABSA_OPTUNA_STORAGE", None)
        populate_working_directory()
        pack_archive(directory, archive_path)


if __name__ == "__main__":
    main()
