import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from absa.data import catalog, semeval
from absa.data.sentence import split_words
from absa.utils.errors import AbsaError
from tests.support import CASES

pytestmark = pytest.mark.usefixtures("new_home")

EDGE_CASES_PATH = CASES / "awkward.jsonl"


def test_sample_has_the_documented_size_and_unseen_term_rate():
    sample = catalog.load_dataset("SAMPLE")
    sentences = [*sample.train, *sample.test]
    train_terms = {span.term.lower() for sentence in sample.train for span in sentence.aspects}
    test_terms = [span.term.lower() for sentence in sample.test for span in sentence.aspects]
    assert len({tuple(split_words(sentence.text)) for sentence in sentences}) == 600
    assert sum(not sentence.aspects for sentence in sentences) == 200
    assert 0.35 < sum(term not in train_terms for term in test_terms) / len(test_terms) < 0.45


def test_missing_dataset_error_says_how_to_install_it():
    with pytest.raises(AbsaError, match=r"L-14 is not installed.*absa data fetch semeval"):
        catalog.load_datasets("l-14")
    with pytest.raises(AbsaError, match='Did you mean "sample"'):
        catalog.load_datasets("smaple")


def test_adding_identical_data_is_a_no_op_and_different_data_needs_replace(command, new_home):
    command("data", "add", "Mine", "--train", EDGE_CASES_PATH)
    train_path = new_home / "datasets" / "mine" / "train.jsonl"
    inode = train_path.stat().st_ino
    command("data", "add", "mine", "--train", EDGE_CASES_PATH)
    different_data_arguments = [
        "data",
        "add",
        "mine",
        "--train",
        CASES / "semeval-2014.xml",
        "--test",
        EDGE_CASES_PATH,
    ]
    assert "--replace" in command(*different_data_arguments, status=1).stderr
    assert train_path.stat().st_ino == inode

    command(*different_data_arguments, "--replace")
    summary = json.loads(command("data", "list", "--json").stdout)[-1]
    assert summary["train"] == {"sentences": 3, "spans": 4}
    assert summary["test"] == {"sentences": 16, "spans": 14}


@pytest.mark.parametrize(
    ("name", "filename", "cause"),
    [
        ("mine", "no-terms.xml", "holds no aspect terms"),
        ("mine", "wrong-offsets.jsonl", "line 2"),
        ("mine", "absent.jsonl", "absent.jsonl: No such file"),
        ("../up", "awkward.jsonl", "cannot name a dataset"),
        ("r-14", "awkward.jsonl", "built-in"),
    ],
)
def test_rejected_dataset_is_not_installed(command, name, filename, cause):
    assert cause in command("data", "add", name, "--train", CASES / filename, status=1).stderr
    assert catalog.list_dataset_names() == ["sample"]


def test_replacing_a_dataset_keeps_a_shared_corpus(command, tmp_path):
    for name in ("first", "second"):
        (tmp_path / name).write_text(f"The {name} soup was hot.\n" * 200)
    arguments = ["--train", EDGE_CASES_PATH, "--domain", "soup", "--replace", "--corpus"]
    command("data", "add", "a", *arguments, tmp_path / "first")
    result = command("data", "add", "b", *arguments, tmp_path / "second", status=1)
    assert "also used by a" in result.stderr
    assert "first" in next(iter(catalog.find_domain_corpus("soup")))


def test_corpus_read_error_names_the_command_with_read_options(command, tmp_path):
    corpus_path = tmp_path / "corpus.jsonl"
    corpus_path.write_text('{"business_id": "1"}\n')
    arguments = ["mine", "--train", EDGE_CASES_PATH, "--corpus", corpus_path]
    result = command("data", "add", *arguments, status=1)
    assert "--column" in result.stderr
    assert "`absa data add-corpus mine`" in result.stderr
    assert not catalog.is_installed("mine")


def test_newer_format_version_is_rejected(command, new_home):
    command("data", "add", "mine", "--train", EDGE_CASES_PATH)
    path = new_home / "datasets" / "mine" / "description.json"
    path.write_text(path.read_text().replace('"format_version": 1', '"format_version": 2'))
    with pytest.raises(AbsaError, match="Upgrade absa-lab"):
        catalog.load_dataset("mine")


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A directory whose two files count as the official ones of L-14."""
    directory = tmp_path / "mirror"
    directory.mkdir()
    files = []
    for name in ("semeval-2014.xml", "semeval-2016.xml"):
        content = (CASES / name).read_bytes()
        (directory / name).write_bytes(content)
        files.append(semeval.SemEvalFile(name, hashlib.sha256(content).hexdigest()))
    monkeypatch.setattr(semeval, "SEMEVAL", {"L-14": semeval.SemEvalDataset("laptop", *files)})
    return directory


@pytest.fixture
def mirror_url(mirror):
    handler = partial(SimpleHTTPRequestHandler, directory=mirror)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_official_files_are_found_with_any_name_and_line_ending(command, mirror):
    original_path = mirror / "semeval-2014.xml"
    (mirror / "deep").mkdir()
    (mirror / "deep" / "x").write_bytes(original_path.read_bytes().replace(b"\n", b"\r\n"))
    original_path.write_text("<sentences/>")
    command("data", "add", "semeval", mirror)
    assert catalog.load_dataset("l-14").get_split_counts()["train"] == {"sentences": 3, "spans": 4}


def test_fetch_requires_accepting_the_licence(command, mirror_url):
    fetch = ["data", "fetch", "semeval", "--mirror", mirror_url]
    assert "non-commercial" in command(*fetch, status=1).stderr
    assert not catalog.is_installed("L-14")
    command(*fetch, "--accept-licence")
    assert len(catalog.load_dataset("L-14").test) == 4


@pytest.mark.parametrize(
    ("corrupt_file", "cause"),
    [(lambda path: path.write_text("<a/>"), "checksum"), (lambda path: path.unlink(), "404")],
)
def test_failed_download_installs_nothing(mirror, mirror_url, corrupt_file, cause):
    corrupt_file(mirror / "semeval-2016.xml")
    with pytest.raises(AbsaError, match=cause):
        catalog.fetch_semeval(mirror_url)
    assert not catalog.is_installed("L-14")


def test_repeated_file_options_accumulate(command, tmp_path):
    arguments = []
    for option in ("train", "dev", "test", "corpus"):
        for part in ("a", "b"):
            text = f"Soup in {option} file {part}"
            line = json.dumps({"text": text, "label": [[0, 4]], "review_id": option}) + "\n"
            path = tmp_path / f"{option}-{part}"
            path.write_text(line * (60 if option == "corpus" else 1))
            arguments += [f"--{option}", path]
    command("data", "add", "mine", *arguments)
    for name, split in catalog.load_dataset("mine").splits.items():
        assert [(record.id, record.review, record.text) for record in split] == [
            ("1:1", name, f"Soup in {name} file a"),
            ("2:1", name, f"Soup in {name} file b"),
        ]
    assert catalog.find_domain_corpus("mine").reviews == 120
    result = command(
        "data", "add", "other", "--train", EDGE_CASES_PATH, "--train", EDGE_CASES_PATH, status=1
    )
    assert "given twice" in result.stderr


def test_add_reports_the_number_of_excluded_train_sentences(command, tmp_path):
    arguments = []
    for split, numbers in {"train": [1, 2, 3, 4, 5], "dev": [1], "test": [2, 3, 6]}.items():
        rows = [f"The soup number {number} was too hot,soup" for number in numbers]
        path = tmp_path / f"{split}.csv"
        path.write_text("\n".join(["text,term", *rows]))
        arguments += [f"--{split}", path]
    result = command("data", "add", "mine", *arguments)
    assert "\n3 sentences are left out of training" in result.stdout
