import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from itertools import chain
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

import absa
from absa.data import catalog
from absa.data.formats import read_sentences
from absa.data.sentence import MAX_TEXT_LENGTH, Sentence
from absa.models.base import MANIFEST_FILE
from absa.models.tagger import CHUNK_CHARACTERS
from absa.prediction import stream
from absa.prediction.stream import estimate_size, iter_shrinking_chunks
from absa.text.pipelines import ANNOTATOR
from absa.utils.errors import AbsaError
from tests.support import ABSA, CASES, run_in_background, train_and_save

TOO_LONG_RECORD = json.dumps({"text": "b" * (MAX_TEXT_LENGTH + 1)})
# White space makes an input large enough for worker processes, and takes no time to tag.
PADDING = " " * 4000
# The `absa` command, which kills itself when the journal has its first chunk.
SELF_KILLING_SCRIPT = """
import signal
from absa.cli.main import main
from absa.prediction.journal import Journal

append = Journal.append

def append_and_kill(journal, sentences):
    append(journal, sentences)
    signal.raise_signal(signal.SIGKILL)

Journal.append = append_and_kill
main()
"""


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    return train_and_save("mfe-crf", {"iterations": 40}, tmp_path_factory.mktemp("model"), "crf1")


def fail_final_write():
    """Return a context in which converting a complete journal to the output file fails."""
    return patch("absa.prediction.journal.write_sentences", side_effect=OSError("Disk full"))


def read_texts(path):
    return [sentence.text for sentence in read_sentences(path)]


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".csv", ".conll", ".xml"])
def test_output_keeps_order_ids_and_texts(command, model_directory, tmp_path, suffix):
    input_path, output_path = CASES / "awkward.jsonl", tmp_path / f"out{suffix}"
    command("predict", model_directory, input_path, "--out", output_path)
    inputs, outputs = list(read_sentences(input_path)), list(read_sentences(output_path))
    assert [(record.id, record.text) for record in outputs] == [
        (record.id, record.text) for record in inputs
    ]
    predictions = absa.load(model_directory).extract(record.text for record in inputs)
    expected_terms = [[span.term for span in spans] for spans in predictions]
    assert [[span.term for span in record.aspects] for record in outputs] == expected_terms
    assert any(expected_terms)
    assert list(tmp_path.iterdir()) == [output_path]


def test_invalid_records_are_reported_and_valid_records_written(command, model_directory):
    lines = ['{"text": "a", "stars": 5}', '{"text": ', '{"id": 3}', TOO_LONG_RECORD]
    lines.append('{"text": "c"}')
    result = command("predict", model_directory, "-", input="\n".join(lines), status=1)
    assert [json.loads(line) for line in result.stdout.splitlines()] == [
        {"id": "1", "text": "a", "aspects": [], "stars": 5},
        {"id": "5", "text": "c", "aspects": []},
    ]
    for line_number in (2, 3, 4):
        assert f"standard input, line {line_number}: " in result.stderr


@pytest.mark.usefixtures("two_cores", "without_torch")
def test_killed_job_resumes_on_two_workers_with_same_output(command, model_directory, tmp_path):
    texts = [sentence.text for sentence in catalog.load_dataset("small").test]
    reviews = [f"{text}{PADDING}{index}" for index in range(6) for text in texts]
    input_path, output_path = tmp_path / "reviews.txt", tmp_path / "out" / "terms.jsonl"
    input_path.write_text("\n".join(reviews))
    arguments = ["predict", model_directory, input_path, "--out", output_path]
    self_killing_command = [sys.executable, "-c", SELF_KILLING_SCRIPT, *arguments]
    with run_in_background(self_killing_command, {"ABSA_THREADS": 1}) as job:
        assert job.wait() == -signal.SIGKILL
    assert not output_path.exists()
    (journal_path,) = output_path.parent.glob(".*.partial")
    finished_count = len(journal_path.read_text().splitlines())
    with journal_path.open("a") as journal:
        journal.write('{"id": "trunc')

    with patch.object(stream, "open_process_pool", wraps=stream.open_process_pool) as open_pool:
        result = command(*arguments)
    open_pool.assert_called_once_with(2)
    assert f"Resuming after the {finished_count} records" in result.stderr
    outputs = list(read_sentences(output_path))
    assert [record.text for record in outputs] == reviews
    expected_spans = absa.load(model_directory).extract(reviews)
    assert [list(record.aspects) for record in outputs] == expected_spans
    assert list(output_path.parent.iterdir()) == [output_path]


@given(st.lists(st.integers(0, 150_000), max_size=40), st.floats(0, 2), st.integers(1, 4))
def test_chunks_keep_all_records_for_any_size_estimate(lengths, error_factor, worker_count):
    records = [Sentence(str(index), " " * length) for index, length in enumerate(lengths)]
    estimated_size = int(error_factor * sum(lengths))
    chunks = list(iter_shrinking_chunks(iter(records), estimated_size, worker_count))
    assert list(chain(*chunks)) == records
    assert all(sum(map(estimate_size, chunk[:-1])) < CHUNK_CHARACTERS for chunk in chunks)


@pytest.mark.usefixtures("two_cores", "without_torch")
def test_workers_reject_damaged_model(command, model_directory, tmp_path):
    damaged_directory = shutil.copytree(model_directory, tmp_path / "model")
    (damaged_directory / "model.crfsuite").write_bytes(b"truncated")
    input_path = tmp_path / "reviews.txt"
    input_path.write_text(f"Hot{PADDING}soup\n" * 200)
    result = command("predict", damaged_directory, input_path, status=1)
    assert "model.crfsuite is missing or damaged" in result.stderr
    assert not result.stdout


def test_changed_input_does_not_resume_journal(command, model_directory, tmp_path):
    input_path, output_path = tmp_path / "reviews.txt", tmp_path / "terms.csv"
    input_path.write_text("Old text")
    with fail_final_write():
        command("predict", model_directory, input_path, "--out", output_path, status=1)
    assert len(list(tmp_path.glob(".*.partial"))) == 1
    input_path.write_text("New text")
    command("predict", model_directory, input_path, "--out", output_path)
    assert read_texts(output_path) == ["New text"]


@pytest.mark.usefixtures("without_torch")
def test_terminal_output_highlights_terms_and_strips_escape_sequences(model_directory):
    controller_fd, terminal_fd = pty.openpty()
    arguments = [*ABSA, "predict", model_directory, "--text", "The screen is great.\x1b[2J"]
    try:
        subprocess.run(arguments, stdout=terminal_fd, check=True)
        output = os.read(controller_fd, 4096).decode()
    finally:
        os.close(controller_fd)
        os.close(terminal_fd)
    assert "\x1b[7mscreen\x1b[0m" in output
    assert "\x1b[2J" not in output


def test_notebook_output_highlights_terms_and_escapes_html(model_directory, browser):
    text = "The screen is great. <img src=x onerror=alert(1)>"
    page = browser.new_page()
    page.set_content(absa.load(model_directory).extract([text])._repr_html_())
    assert page.locator("mark").first.inner_text() == "screen"
    assert page.locator("p").inner_text() == text


@pytest.mark.parametrize("from_stdin", [True, False])
def test_only_earlier_output_is_replaced_without_force(
    command, model_directory, tmp_path, from_stdin
):
    output_path, gold_content = tmp_path / "gold.jsonl", '{"text": "Gold", "aspects": []}\n'

    def predict_text(text, *options, status=0):
        input_arguments = ["-"] if from_stdin else ["--text", text]
        arguments = ["predict", model_directory, *input_arguments, "--out", output_path, *options]
        return command(*arguments, input=text, status=status)

    output_path.write_text(gold_content)
    assert "--force" in predict_text("First text", status=1).stderr
    assert output_path.read_text() == gold_content
    predict_text("First text", "--force")
    predict_text("Second text")
    assert read_texts(output_path) == ["Second text"]


def test_json_output_is_array_and_each_encoding_has_separate_journal(
    command, model_directory, tmp_path
):
    texts = ["Soup in Łódź", "Hot tea"]
    input_path, output_path = tmp_path / "reviews.txt", tmp_path / "terms.json"
    input_path.write_text("\n".join(texts), encoding="cp1250")
    arguments = ["predict", model_directory, input_path, "--out", output_path]
    with fail_final_write():
        for encoding in ("cp1250", "cp1252"):
            command(*arguments, "--encoding", encoding, status=1)
    assert len(list(tmp_path.glob(".*.partial"))) == 2
    assert "Resuming after the 2 records" in command(*arguments, "--encoding", "cp1250").stderr
    assert [record["text"] for record in json.loads(output_path.read_bytes())] == texts


def test_job_with_invalid_records_can_replace_its_output(command, model_directory, tmp_path):
    output_path = tmp_path / "terms.jsonl"
    for text in ("First", "Second"):
        lines = f'{{"text": "{text}"}}\n{{"text": \n'
        command("predict", model_directory, "-", "--out", output_path, input=lines, status=1)
        assert read_texts(output_path) == [text]


def test_forced_job_that_writes_nothing_leaves_file_protected(command, model_directory, tmp_path):
    output_path = tmp_path / "notes.jsonl"
    output_path.write_text("Notes")
    arguments = ["predict", model_directory, "--out", output_path]
    result = command(*arguments, "-", "--force", input=TOO_LONG_RECORD, status=1)
    assert "written: 0" in result.stderr
    command(*arguments, "--text", "Hot soup", status=1)
    assert output_path.read_text() == "Notes"


def test_model_of_other_spacy_pipeline_is_rejected(model_directory, tmp_path):
    manifest_path = shutil.copytree(model_directory, tmp_path / "model") / MANIFEST_FILE
    manifest = json.loads(manifest_path.read_text())
    manifest_path.write_text(json.dumps(manifest | {"pipeline": "en_core_web_sm-3.7.1"}))
    with pytest.raises(AbsaError, match=rf"en_core_web_sm-3\.7\.1.*uses {ANNOTATOR.revision}"):
        absa.load(manifest_path.parent)
