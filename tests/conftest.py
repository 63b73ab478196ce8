"""Fixtures that all tests share."""

import os
import shutil
import string
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import settings

from absa.cli.main import cli
from absa.data import catalog
from absa.data.sentence import split_words
from absa.utils.process_tuning import tune_process
from tests.support import train_and_save

SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]

tune_process()
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """The session's ABSA_HOME. Its dataset `small` is a subset of `sample`, with its corpus."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("MLFLOW_", "ABSA_OPTUNA"))]:
            patch.delenv(name)
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        # Tests run in parallel. A test that needs several threads requests `two_cores`.
        patch.setenv("ABSA_THREADS", "1")
        directory = tmp_path_factory.mktemp("home")
        patch.setenv("ABSA_HOME", str(directory))
        patch.chdir(tmp_path_factory.mktemp("work"))
        sample = catalog.load_dataset("sample")
        small = replace(sample, name="small", train=sample.train[:160], test=sample.test[:40])
        catalog.add_dataset(small)
        yield directory


@pytest.fixture
def two_cores(monkeypatch):
    """Allow two threads or worker processes."""
    monkeypatch.setenv("ABSA_THREADS", "2")


@pytest.fixture
def without_torch(tmp_path_factory, monkeypatch):
    """Block PyTorch in new processes. A CRF doesn't need it, and spaCy starts faster without it."""
    directory = tmp_path_factory.mktemp("without-torch")
    (directory / "torch.py").write_text("raise ImportError('This test must not need PyTorch.')")
    monkeypatch.setenv("PYTHONPATH", str(directory))
    monkeypatch.syspath_prepend(directory)  # Workers inherit the parent's `sys.path`.


@pytest.fixture
def new_home(tmp_path, monkeypatch):
    """An ABSA_HOME that doesn't exist yet."""
    monkeypatch.setenv("ABSA_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """An empty MLflow database, which `store` copies because creating the tables takes seconds."""
    from mlflow import MlflowClient

    path = tmp_path_factory.mktemp("store") / "mlflow.db"
    MlflowClient(f"sqlite:///{path}").search_experiments()
    return path


@pytest.fixture
def store(empty_store, tmp_path, monkeypatch):
    """An MLflow client for an empty SQLite store, which is this test's default tracking store."""
    import mlflow

    uri = f"sqlite:///{shutil.copy(empty_store, tmp_path)}"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    mlflow.set_tracking_uri(uri)
    yield mlflow.MlflowClient(uri)
    mlflow.set_tracking_uri(None)


@pytest.fixture
def command():
    """A function that runs the `absa` command in this process, and asserts its exit status."""

    def invoke(*arguments, status=0, input=None):
        argv = [str(argument) for argument in arguments]
        result = CliRunner().invoke(cli, argv, input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture(scope="session")
def common_words():
    """The most frequent words of the dataset `sample`."""
    sample = catalog.load_dataset("sample")
    counts = Counter(word for sentence in sample.train for word in split_words(sentence.text))
    return [word for word, _ in counts.most_common(800) if len(word) > 1]


def make_bert(directory, words, width, layers):
    """Return a BERT with random weights, and save its tokenizer for `words` to `directory`."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = string.ascii_lowercase + string.digits
    subwords = [*SPECIAL_TOKENS, *words, *letters, *".,!?'-"]
    subwords += [f"##{letter}" for letter in letters]
    vocabulary = {subword: index for index, subword in enumerate(subwords)}
    BertTokenizer(vocab=vocabulary).save_pretrained(directory)
    torch.manual_seed(0)
    sizes = {"hidden_size": width, "intermediate_size": 32, "num_attention_heads": 2}
    return BertModel(BertConfig(vocab_size=len(subwords), num_hidden_layers=layers, **sizes))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, common_words):
    """The directory of a two-layer BERT with random weights."""
    directory = tmp_path_factory.mktemp("encoder")
    make_bert(directory, common_words, width=16, layers=2).save_pretrained(directory)
    return directory


@pytest.fixture(scope="session")
def glove_file(tmp_path_factory, common_words):
    """A GloVe file with spaCy's vectors for the sample's words, reduced to 32 dimensions."""
    from absa.features.vector_table import VectorTable
    from absa.text.pipelines import SHARED_VECTORS

    sample = catalog.load_dataset("sample")
    test_words = [word for sentence in sample.test for word in split_words(sentence.text)]
    words = list(dict.fromkeys([*common_words, *test_words]))
    vectors = VectorTable.from_spacy(SHARED_VECTORS).lookup(words).astype(float)
    reduced = vectors @ np.linalg.svd(vectors, full_matrices=False).Vh[:32].T
    path = tmp_path_factory.mktemp("glove") / "glove.txt"
    lines = (
        " ".join([word, *map(str, row.round(2))]) for word, row in zip(words, reduced, strict=True)
    )
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="session")
def fine_tuning(tmp_path_factory, glove_file):
    """Fine-tuning settings. The encoder has real word vectors, as its embeddings stay frozen."""
    import torch

    from absa.features.vector_table import VectorTable

    table, directory = VectorTable.from_glove(glove_file), tmp_path_factory.mktemp("encoder")
    words = [word for word in table.rows if len(word) > 1]
    encoder = make_bert(directory, words, table.width, layers=1)
    word_ids = slice(len(SPECIAL_TOKENS), len(SPECIAL_TOKENS) + len(words))
    encoder.get_input_embeddings().weight.data[word_ids] = torch.tensor(table.lookup(words))
    encoder.save_pretrained(directory)
    return {
        "encoder.name": str(directory),
        "encoder.window": 64,
        "training.batch_size": 8,
        "training.epochs": 8,
        "training.learning_rate": 0.008,
        "training.patience": 8,
        "training.schedule": "constant",
    }


@pytest.fixture(scope="session")
def teacher(tmp_path_factory, glove_file):
    """The directory of a saved BiLSTM. It tokenises with spaCy, unlike a student."""
    values = {"general_vectors": str(glove_file), "domain_vectors": False, "hidden_size": 16}
    values |= {"dropout": 0, "training": {"epochs": 6, "learning_rate": 0.02, "batch_size": 8}}
    return train_and_save("bi-lstm", values, tmp_path_factory.mktemp("teacher"))


@pytest.fixture(scope="session")
def fine_tuned(tmp_path_factory, fine_tuning):
    """The directory of a saved, fine-tuned encoder."""
    return train_and_save("encoder", fine_tuning, tmp_path_factory.mktemp("fine-tuned"))


@pytest.fixture(scope="session")
def fast_settings(tiny_encoder, glove_file, fine_tuning, teacher, fine_tuned):
    """For each model name, settings with which it trains in a second or two and still learns."""
    columns = {
        "features.word_vectors": str(glove_file),
        "colony.food_sources": 4,
        "colony.cycles": 3,
    }
    embedding = {"embedding.dimensions": 20, "embedding.epochs": 3}
    training = {"training.epochs": 6, "training.learning_rate": 0.02, "training.batch_size": 8}
    word_network = embedding | training | {"general_vectors": str(glove_file), "dropout": 0}
    word_network |= {"training.learning_rate": 0.01, "training.patience": 6}
    return {
        "beeae": columns
        | training
        | {
            "encoder.name": str(tiny_encoder),
            "encoder.window": 32,
            "network.layers": 1,
            "network.hidden_size": 16,
        },
        "encoder": fine_tuning,
        "encoder-int8": {"teacher": str(fine_tuned)},
        "student": fine_tuning | {"teacher": str(teacher), "corpus_sentences": 200},
        **dict.fromkeys(("mfe-crf", "dlirec"), embedding | {"iterations": 40}),
        **dict.fromkeys(("crf", "pso"), columns | {"iterations": 20}),
        **dict.fromkeys(("svm", "naive-bayes"), columns),
        "random-forest": columns | {"trees": 10},
        **dict.fromkeys(("rnn", "lstm", "bi-lstm"), word_network | {"hidden_size": 16}),
        "deep-lstm": word_network | {"hidden_size": 32, "layers": 2},
        "de-cnn": word_network
        | {"filters": 16, "training.learning_rate": 0.004, "training.epochs": 12},
        "hast": word_network | {"aspect_size": 12, "opinion_size": 4},
    }


@pytest.fixture(scope="session")
def browser():
    """A headless Chromium. Outside CI, the test is skipped if it is not installed."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        assert not os.environ.get("CI"), "CI must install Chromium."
        pytest.skip("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
