"""A study on real PostgreSQL, a real MLflow server and a real Dask cluster, all on loopback."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest
from mlflow import MlflowClient
from optuna.trial import TrialState

from absa.studies.storage import resolve_storage_url
from tests.support import (
    ABSA,
    find_free_port,
    is_listening,
    load_only_study,
    run_in_background,
    search_runs_by_role,
    wait_until,
)

PASSWORD = "hunter2-secret"
HOST = "127.0.0.1"
MLFLOW = [sys.executable, "-m", "mlflow"]
DASK = [sys.executable, "-m", "dask"]
DASK_OPTIONS = ["--host", HOST, "--no-dashboard", "--dashboard-address", f"{HOST}:0"]


def find_postgresql_bin_directory():
    debian_paths = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    initdb = shutil.which("initdb") or max(debian_paths, default=None)
    if not initdb:
        assert not os.environ.get("CI"), "CI must install PostgreSQL."
        pytest.skip("The PostgreSQL server is not installed.")
    return Path(initdb).resolve().parent


@pytest.fixture
def postgresql_url():
    bin_directory, port = find_postgresql_bin_directory(), find_free_port()
    with tempfile.TemporaryDirectory() as directory:
        process_options = {"cwd": directory}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            process_options["user"] = "nobody"
            shutil.chown(directory, "nobody")
        Path(directory, "password").write_text(PASSWORD)
        options = ["-D", "data", "-U", "absa", "-A", "scram-sha-256", "--pwfile", "password", "-N"]
        subprocess.run([bin_directory / "initdb", *options], check=True, **process_options)
        address = ["-h", HOST, "-p", str(port)]
        server_command = [bin_directory / "postgres", "-D", "data", *address, "-k", directory, "-F"]
        with run_in_background(server_command, **process_options) as process:
            wait_until(lambda: subprocess.call([bin_directory / "pg_isready", "-q", *address]) == 0)
            yield f"postgresql://absa:{PASSWORD}@{HOST}:{port}/postgres"
            process.send_signal(signal.SIGQUIT)
            process.wait()


@pytest.mark.usefixtures("without_torch")
def test_cluster_finishes_study_after_worker_is_killed(
    postgresql_url, empty_store, write_space, gate, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(empty_store, "server.db")
    tracking_port, scheduler_port = find_free_port(), find_free_port()
    tracking_uri = f"http://{HOST}:{tracking_port}"
    scheduler_address = f"tcp://{HOST}:{scheduler_port}"
    worker_homes = [tmp_path / "worker1", tmp_path / "worker2"]
    log_path = tmp_path / "log"
    with ExitStack() as stack:
        log_file = stack.enter_context(log_path.open("w"))

        def start_process(command, stdout=log_file, **environment):
            process = run_in_background(command, environment, stdout=stdout, stderr=log_file)
            return stack.enter_context(process)

        server_options = ["--backend-store-uri", "sqlite:///server.db", "--workers", 1]
        start_process(
            [*MLFLOW, "server", *server_options, "--host", HOST, "--port", tracking_port],
            MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
        )
        start_process([*DASK, "scheduler", *DASK_OPTIONS, "--port", scheduler_port])
        for worker_home in worker_homes:
            start_process(
                [*DASK, "worker", scheduler_address, *DASK_OPTIONS, "--nthreads", 1, "--no-nanny"],
                ABSA_HOME=worker_home,
                ABSA_THREADS=1,
                OMP_NUM_THREADS=1,
            )
        wait_until(lambda: is_listening(tracking_port))
        wait_until(lambda: log_path.read_text().count("Registered to") == len(worker_homes))

        path = write_space(model="gated-mfe-crf", validation={}, pruner={"name": "none"})
        options = ["--dataset", "small", "--trials", 3, "--storage", postgresql_url, "--json"]
        process = start_process(
            [*ABSA, "search", path, *options, "--cluster", scheduler_address],
            stdout=subprocess.PIPE,
            MLFLOW_TRACKING_URI=tracking_uri,
        )
        worker_ids = [gate.wait_for_worker() for _ in worker_homes]
        os.kill(worker_ids[0], signal.SIGKILL)
        gate.open()
        stdout, _ = process.communicate(timeout=180)
        assert process.returncode == 0, log_path.read_text()

        trials = load_only_study(resolve_storage_url(postgresql_url)).trials
        assert [trial.state for trial in trials] == [TrialState.COMPLETE] * 3
        runs = search_runs_by_role(MlflowClient(tracking_uri), "trial")
        assert Counter(run.info.status for run in runs) == {"FINISHED": 3, "KILLED": 1}
        finished_run_ids = {run.info.run_id for run in runs if run.info.status == "FINISHED"}
        assert finished_run_ids == {trial.user_attrs["mlflow_run_id"] for trial in trials}
        assert json.loads(stdout)["metrics"]["test_f1"] > 0
    for worker_home in worker_homes:
        assert (worker_home / "cache" / "received-corpus").exists()
        assert not (worker_home / "datasets").exists()
    for file in [log_path, tmp_path / "server.db", *tmp_path.glob("mlartifacts/**/*.*")]:
        assert PASSWORD.encode() not in file.read_bytes(), file
