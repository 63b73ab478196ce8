"""Runs the MLflow UI as a child process."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPConnection

import psutil

from absa.tracking.location import get_sqlite_path
from absa.tracking.relocation import format_location, get_artifact_root
from absa.utils.errors import AbsaError, redact_credentials

LOOPBACK = "127.0.0.1"

_START_TIMEOUT_SECONDS = 120
_STOP_TIMEOUT_SECONDS = 5
_HEALTH_TIMEOUT_SECONDS = 5
_POLL_INTERVAL_SECONDS = 0.2
_LOG_TAIL_LENGTH = 1000


@contextmanager
def serve_ui(uri: str, port: int) -> Iterator[subprocess.Popen[bytes]]:
    """Serve the store at `uri` on the loopback `port` for the duration of the block.

    Yields:
        The server's process, once it responds to requests.

    Raises:
        AbsaError: The server exited, or did not respond within two minutes.
    """
    command = [sys.executable, "-m", "mlflow", "server", "--host", LOOPBACK, "--port", str(port)]
    if database := get_sqlite_path(uri):
        # Otherwise an experiment created in the UI is writable only through this server.
        command += ["--default-artifact-root", format_location(get_artifact_root(database))]
    command += ["--workers", "1"]
    # The URI is not an argument, because the process list would show its password.
    variables = {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with tempfile.TemporaryFile() as log:
        server = subprocess.Popen(command, env=os.environ | variables, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + _START_TIMEOUT_SECONDS
            while not _is_healthy(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    output = redact_credentials(log.read().decode(errors="replace"))
                    raise AbsaError(f"The MLflow UI did not start:\n{output[-_LOG_TAIL_LENGTH:]}")
                time.sleep(_POLL_INTERVAL_SECONDS)
            yield server
        finally:
            stop_process_tree(server.pid)


def stop_process_tree(pid: int) -> None:
    """Terminate the process `pid` and its descendants, and kill those that don't exit in time."""
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        alive = [*root.children(recursive=True), root]
        for stop in (psutil.Process.terminate, psutil.Process.kill):
            for process in alive:
                with suppress(psutil.NoSuchProcess):
                    stop(process)
            _, alive = psutil.wait_procs(alive, timeout=_STOP_TIMEOUT_SECONDS)


def _is_healthy(port: int) -> bool:
    connection = HTTPConnection(LOOPBACK, port, timeout=_HEALTH_TIMEOUT_SECONDS)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == HTTPStatus.OK
    except OSError:
        return False
    finally:
        connection.close()
