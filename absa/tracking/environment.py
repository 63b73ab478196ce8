"""Describes the code, libraries, hardware and process that execute a run."""

import os
import platform
import socket
import subprocess
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

import psutil

from absa.features.gensim_build import get_gensim_version
from absa.utils.hashing import hash_json
from absa.utils.processes import get_core_count
from absa.utils.version import __version__

PACKAGE_DIRECTORY = Path(__file__).parents[1]
ENVIRONMENT_FILE = "environment.json"

_LIBRARIES = (
    *("mlflow", "numba", "numpy", "onnxruntime", "optuna", "python-crfsuite"),
    *("scikit-learn", "spacy", "torch", "transformers", "xgboost", "xgboost-cpu"),
)
# The reported start time of a process shifts when the system clock is adjusted.
_START_TIME_TOLERANCE_SECONDS = 60


def get_package_version(distribution: str) -> str | None:
    """Return the installed version of `distribution`, or None if it is not installed."""
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


@cache
def collect_environment() -> dict[str, object]:
    """Return the versions, Git commit and hardware that a run stores in `ENVIRONMENT_FILE`."""
    versions = {"gensim": get_gensim_version()} | {
        name: get_package_version(name) for name in _LIBRARIES
    }
    git_status = _run_git("status", "--porcelain", "--", PACKAGE_DIRECTORY.name)
    return {
        "absa": __version__,
        "commit": _run_git("rev-parse", "HEAD"),
        "uncommitted_changes": None if git_status is None else bool(git_status),
        "python": platform.python_version(),
        "libraries": {name: version for name, version in versions.items() if version},
        "system": f"{platform.system()} {platform.machine()}",
        "processor": _describe_processor(),
        "cores": get_core_count(),
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
    }


@cache
def get_machine_id() -> str:
    """Return an id of this host and PID namespace. It is a hash, which hides the host name."""
    namespace = ""
    with suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
    return hash_json([socket.gethostname(), namespace])[:16]


def get_process_id() -> str:
    """Return `PID@START_TIME`, which identifies this process even after its PID is reused."""
    return f"{os.getpid()}@{psutil.Process().create_time():.0f}"


def is_process_alive(process_id: str) -> bool:
    """Return whether `process_id`, a result of `get_process_id` on this machine, still runs."""
    pid, _, start_time = process_id.partition("@")
    try:
        process = psutil.Process(int(pid))
        if abs(process.create_time() - float(start_time)) >= _START_TIME_TOLERANCE_SECONDS:
            return False
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return True


def _run_git(*arguments: str) -> str | None:
    """Return the output of a Git command in the package's checkout, or None if there is none."""
    if not (PACKAGE_DIRECTORY.parent / ".git").exists():
        return None
    command = ["git", "-C", str(PACKAGE_DIRECTORY.parent), *arguments]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except OSError, subprocess.CalledProcessError:
        return None


def _describe_processor() -> str:
    """Return the CPU's name, family and model. In a VM, several generations share one name."""
    with suppress(OSError, KeyError):
        lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
        cpu_info = {name.strip(): value.strip() for name, _, value in lines}
        return "{model name} (family {cpu family}, model {model})".format_map(cpu_info)
    return platform.processor()
