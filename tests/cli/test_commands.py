import json
import os
import subprocess
import sys
from pathlib import Path

import click
import pytest

from absa.cli.main import cli
from tests.support import ABSA, CASES, ROOT, find_free_port, to_set_options

MFE_CRF_SETTINGS = {"embedding.dimensions": 20, "embedding.epochs": 3, "iterations": 40}


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("train beae", 'Did you mean "beeae"?'),
        ("train beeae --variant fsabc", 'Did you mean "fs-abc"?'),
        ("train beeae --set colony.cylces=3", 'Did you mean "colony.cycles"?'),
        ("train beeae --set epochs=3", 'Did you mean "fitness.epochs" or "training.epochs"?'),
        ("train beeae --set network.dropout=2", "network.dropout = '2': Input should be less"),
        ("train beeae --set training.learning_rate=nan", "finite number"),
        ("train beeae --set mask=lower,lowre[-1]", 'Did you mean "lower[-1]"?'),
        ("train beeae --set mask=absent.json", "not a run id, a mask.json file or a list"),
        (f"train beeae --set mask={'0' * 32}", "has no run"),
        ("train beeae --set features.word_vectors=glove.txt", "there is no glove.txt"),
        ("train beeae --dataset R-15", "absa data fetch semeval"),
        ("train beeae --seed -1", "expected an integer from 0"),
        ("train beeae --config absent.yaml", "absent.yaml: No such file"),
        ("train mfe-crf --set k=many", "k = 'many'"),
        ("train mfe-crf --set clusters=word.cbwo", 'Did you mean "word.cbow"?'),
        ("predict nowhere absent.jsonl", "absent.jsonl: No such file"),
        (f"predict nowhere {CASES}/awkward.jsonl", '"nowhere" is not a model'),
        (f"predict . {CASES}/awkward.jsonl", "not a saved model"),
        (f"predict models:/absent/1 {CASES}/awkward.jsonl", "can't be read from the store"),
        (f"data convert {CASES}/awkward.jsonl out.doc", "ends in .jsonl"),
    ],
)
def test_invalid_argument_is_reported_before_run_is_created(
    store, command, arguments, expected_message
):
    assert expected_message in command(*arguments.split(), status=1).stderr
    assert not store.search_runs(["0"])


def test_unreachable_server_is_reported_without_its_password():
    uri = f"http://ann:secret@127.0.0.1:{find_free_port()}"
    process = subprocess.run(
        [*ABSA, "train", "mfe-crf"],
        env=os.environ | {"MLFLOW_TRACKING_URI": uri},
        capture_output=True,
        text=True,
    )
    assert "Check MLFLOW_TRACKING_URI" in process.stderr
    assert "secret" not in process.stderr


def test_predict_does_not_overwrite_its_input(command, tmp_path):
    path = tmp_path / "gold.jsonl"
    path.write_bytes((CASES / "awkward.jsonl").read_bytes())
    assert "would be lost" in command("predict", "model", path, "--out", path, status=1).stderr


def test_file_scored_against_itself_has_perfect_f1(command):
    result = command("score", CASES / "awkward.jsonl", CASES / "awkward.jsonl", "--json")
    counts = dict.fromkeys(["gold", "predicted", "correct"], 14)
    metrics = json.loads(result.stdout)
    f1_low = metrics.pop("f1_low")
    assert metrics == counts | dict.fromkeys(["precision", "recall", "f1", "f1_high"], 100)
    assert 50 < f1_low < 90
    output = command("score", CASES / "awkward.jsonl", CASES / "awkward.jsonl").stdout
    assert output.endswith(f"{f1_low:.1f} to 100.0\n")


def test_neighbours_are_listed_for_every_embedding(command):
    options = to_set_options(MFE_CRF_SETTINGS)
    results = json.loads(command("neighbours", "Batteries", "--json", *options).stdout)
    assert "batteri" in {result["item"] for result in results}
    results = json.loads(command("neighbours", "battery", "--json", *options).stdout)
    expected_items = ["battery", "battery", "batteri", "batteri", "battery/nn", "battery/nn"]
    assert [result["item"] for result in results] == expected_items
    for result in results:
        assert len(result["nearest"]) == 7
        assert result["item"] not in result["nearest"]
    assert "stop word" in command("neighbours", "the", *options, status=1).stderr


def test_every_command_and_option_has_help():
    commands = [cli]
    while commands:
        command = commands.pop()
        commands += getattr(command, "commands", {}).values()
        assert command.help, command.name
        for option in command.params:
            assert isinstance(option, click.Argument) or option.help, (command.name, option.name)


def test_help_does_not_import_slow_libraries():
    script = "import sys, absa.cli.main; print({'numpy', 'pydantic', 'mlflow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.usefixtures("without_torch", "two_cores")
def test_mlflow_run_logs_to_launched_run_in_caller_store(store):
    values = MFE_CRF_SETTINGS | {"model": "mfe-crf", "variant": "crf3+wp", "refit": "false"}
    parameters = [word for key, value in values.items() for word in ("-P", f"{key}={value}")]
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    output = subprocess.check_output(
        ["mlflow", "run", ROOT, "-e", "train", "--env-manager", "local", *parameters],
        env=os.environ | {"PATH": search_path, "MLFLOW_TRACKING_URI": "sqlite:///mlflow.db"},
        text=True,
    )
    (run,) = store.search_runs(["0"])
    assert run.info.status == "FINISHED"
    assert run.info.run_name.startswith("mfe-crf crf3+wp on sample")
    assert (run.data.params["k"], run.data.params["refit"]) == ("100", "false")
    for expected in (f"{run.data.metrics['test_f1']:.2f}", run.info.run_id, "only a demonstration"):
        assert expected in output
