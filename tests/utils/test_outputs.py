import os

import pytest

from absa.utils.errors import AbsaError
from absa.utils.outputs import guard_output


def write_output(path, content, command="predict", force=False):
    with guard_output(path, command, force):
        path.write_text(content)


def test_command_replaces_its_previous_output_even_after_a_move(tmp_path):
    write_output(tmp_path / "terms.jsonl", "first")
    moved_path = (tmp_path / "terms.jsonl").rename(tmp_path / "moved.jsonl")
    write_output(moved_path, "second")
    assert moved_path.read_text() == "second"


@pytest.mark.parametrize(("command", "content"), [("predict", "edited"), ("compare", "original")])
def test_edited_file_or_another_commands_output_needs_force(tmp_path, command, content):
    path = tmp_path / "terms.jsonl"
    write_output(path, "original")
    path.write_text(content)
    with pytest.raises(AbsaError, match="--force"):
        write_output(path, "new", command)
    assert path.read_text() == content
    write_output(path, "new", command, force=True)
    assert path.read_text() == "new"


def test_directory_is_rejected(tmp_path):
    with pytest.raises(AbsaError, match="is a directory"):
        write_output(tmp_path, "new", force=True)


def test_pipe_is_rejected(tmp_path):
    path = tmp_path / "terms.jsonl"
    os.mkfifo(path)
    with pytest.raises(AbsaError, match="stream or a device"), guard_output(path, "predict", True):
        pass


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["runs", "export", "runs.json"], "JSON Lines, not JSON"),
        (["runs", "export", "-"], "stream or a device"),
        (["runs", "export", "pipe"], "stream or a device"),
        (["tables", "mfe_crf_ablation", "--out", "-"], "is not a directory"),
        (["tables", "mfe_crf_ablation", "--out", "pipe"], "is not a directory"),
    ],
)
def test_command_rejects_wrong_output_type(command, tmp_path, monkeypatch, arguments, expected):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe")
    assert expected in command(*arguments, status=1).stderr
    assert (tmp_path / "pipe").is_fifo()
