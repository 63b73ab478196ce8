"""Measure the time and peak memory of a command, including its child processes.

python benchmarks/measure.py COMMAND...
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

ABSA_COMMAND = [sys.executable, "-m", "absa"]

_SAMPLING_INTERVAL_SECONDS = 0.2
_CALL_SCRIPT = """
import json, pathlib, pkgutil, sys
import_directory, function_name, arguments, result_path = sys.argv[1:]
sys.path.insert(0, import_directory)
result = pkgutil.resolve_name(function_name)(*json.loads(arguments))
pathlib.Path(result_path).write_text(json.dumps(result))
"""


@dataclass(frozen=True)
class ResourceUsage:
    """The wall-clock time and the peak resident memory of a process tree."""

    seconds: float
    megabytes: float


def get_resident_megabytes(root: psutil.Process) -> float:
    """Return the total resident memory of `root` and its descendants."""
    processes = (root, *root.children(recursive=True))
    return sum(process.memory_info().rss for process in processes) / 1e6


def measure_command(
    command: Sequence[object],
    environment: Mapping[str, str] | None = None,
    expected_status: int = 0,
) -> ResourceUsage:
    """Run a command, and sample its memory five times per second.

    Args:
        command: The program and its arguments, which are converted to strings.
        environment: Additional environment variables.
        expected_status: The exit status that counts as success.

    Raises:
        SystemExit: The command exited with another status.
    """
    arguments = list(map(str, command))
    variables = {**os.environ, **(environment or {})}
    start_time, peak_megabytes = time.perf_counter(), 0.0
    # Standard output is reserved for the benchmark's results.
    with subprocess.Popen(arguments, env=variables, stdout=sys.stderr) as process:
        root = psutil.Process(process.pid)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak_megabytes = max(peak_megabytes, get_resident_megabytes(root))
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SAMPLING_INTERVAL_SECONDS)
    if process.returncode != expected_status:
        raise SystemExit(
            f"{' '.join(arguments)} exited with status {process.returncode}, "
            f"but {expected_status} was expected."
        )
    return ResourceUsage(time.perf_counter() - start_time, peak_megabytes)


def measure_call(
    function_name: str, *arguments: object, **environment: str
) -> tuple[ResourceUsage, Any]:
    """Call a function in a new process, which imports only what the function's module imports.

    Args:
        function_name: `module:name`, relative to the benchmarks directory.
        *arguments: The arguments, which are passed as JSON. Paths become strings.
        **environment: Additional environment variables.

    Returns:
        The usage of the entire process, and the function's result after a round trip through JSON.
    """
    with tempfile.TemporaryDirectory() as directory:
        result_path = Path(directory, "result.json")
        encoded_arguments = json.dumps(arguments, default=str)
        script_arguments = [Path(__file__).parent, function_name, encoded_arguments, result_path]
        command = [sys.executable, "-c", _CALL_SCRIPT, *script_arguments]
        usage = measure_command(command, environment)
        return usage, json.loads(result_path.read_text())


if __name__ == "__main__":
    usage = measure_command(sys.argv[1:])
    print(f"{usage.seconds:.1f} s, {usage.megabytes:.0f} MB", file=sys.stderr)
