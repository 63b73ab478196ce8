"""Helper functions and paths that the tests share."""

import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from absa.data.sentence import Sentence, Span

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests" / "cases"
ABSA = [sys.executable, "-m", "absa"]


def make_sentence(marked_text, id="1", review=None):
    """Return a sentence from `marked_text`, in which the terms are in [brackets]."""
    text, spans = "", []
    for index, part in enumerate(re.split(r"[\[\]]", marked_text)):
        if index % 2:
            spans.append(Span(part, len(text), len(text) + len(part)))
        text += part
    return Sentence(id, text, tuple(spans), review)


def to_set_options(settings):
    """Return `settings` as `--set KEY=VALUE` command-line arguments."""
    assignments = [f"{key}={value}" for key, value in settings.items()]
    return [argument for assignment in assignments for argument in ("--set", assignment)]


def find_free_port():
    """Return a loopback port that is not in use."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, timeout=120):
    """Poll `condition` and return its first truthy result, or fail after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"The condition was still false after {timeout} s."
        time.sleep(0.05)
    return result


def is_listening(port):
    """Return whether a server accepts connections on the loopback `port`."""
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def run_in_background(command, env=None, **options):
    """Start `command` in a new process group, with `env` added, and kill the group on exit."""
    environment = os.environ | {key: str(value) for key, value in (env or {}).items()}
    arguments = [str(argument) for argument in command]
    with subprocess.Popen(arguments, env=environment, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def search_runs_by_role(client, role):
    """Return the default experiment's runs whose tag `absa.role` is `role`."""
    return client.search_runs(["0"], f"tags.`absa.role` = '{role}'")


def load_only_study(url="sqlite:///optuna.db"):
    """Return the study in the storage at `url`, which must contain exactly one."""
    import optuna

    (name,) = optuna.get_all_study_names(url)
    return optuna.load_study(study_name=name, storage=url)


def set_store_available(is_available):
    """Make metric writes to ./mlflow.db fail or succeed, by renaming a table that they need."""
    table, hidden_table = "latest_metrics", "hidden_latest_metrics"
    old_name, new_name = (hidden_table, table) if is_available else (table, hidden_table)
    with closing(sqlite3.connect("mlflow.db")) as database:
        database.execute(f"ALTER TABLE {old_name} RENAME TO {new_name}")


def train_and_save(name, values, directory, variant=None):
    """Train the model `name` on the dataset `small`, save it, and return `directory`."""
    from absa.runner.spec import make_specs

    (spec,) = make_specs(name, "small", variant, 0, values)
    spec.model_class.fit(spec.config, spec.training).save(directory)
    return directory
