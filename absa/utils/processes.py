"""The limit on CPU cores, and pools of worker processes that never outlive their parent."""

import multiprocessing
import os
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Executor, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import loky

from absa.utils.errors import AbsaError
from absa.utils.process_tuning import tune_process
from absa.utils.progress import Advance

_THREAD_LIMIT_VARIABLES = (
    "ABSA_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "RAYON_NUM_THREADS",
)
# loky restarts a worker that has grown by 300 MB, but importing torch alone exceeds that.
_DISABLE_LEAK_DETECTION = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
_POLL_SECONDS = 0.5


def get_core_count() -> int:
    """Return how many cores this process may use: `ABSA_THREADS`, or by default all.

    Raises:
        AbsaError: `ABSA_THREADS` is not a positive integer.
    """
    setting = os.environ.get("ABSA_THREADS") or str(loky.cpu_count())
    if not setting.isdecimal() or int(setting) < 1:
        raise AbsaError(f'ABSA_THREADS is "{setting}". Set it to an integer, 1 or more.')
    return int(setting)


def get_threads_per_worker(worker_count: int) -> int:
    """Return the cores divided by `worker_count`, and at least 1."""
    return max(1, get_core_count() // worker_count)


def create_pool(worker_count: int, threads_per_worker: int) -> Executor:
    """Create a pool of worker processes with a thread limit. Stop it with `stop_pool`."""
    thread_limits = dict.fromkeys(_THREAD_LIMIT_VARIABLES, str(threads_per_worker))
    # Unlike the standard pool, loky's doesn't run the caller's script again in each worker.
    pool: Executor = loky.ProcessPoolExecutor(
        worker_count,
        initializer=_initialize_worker,
        initargs=(os.getpid(),),
        env=thread_limits | _DISABLE_LEAK_DETECTION,
    )
    return pool


def stop_pool(pool: loky.ProcessPoolExecutor) -> None:
    """Kill the workers of `pool`, without waiting for their jobs."""
    pool.shutdown(kill_workers=True)


@contextmanager
def open_process_pool(worker_count: int) -> Iterator[Executor]:
    """Yield a pool of `worker_count` processes that share the cores, and stop it on exit.

    With one core, or in a daemon process, the pool is a single thread instead.
    """
    if not _can_start_processes():
        with ThreadPoolExecutor(1) as thread_pool:
            yield thread_pool
        return
    pool = create_pool(worker_count, get_threads_per_worker(worker_count))
    try:
        yield pool
    finally:
        stop_pool(pool)


def run_in_processes(jobs: Sequence[Callable[[Advance], object]], advance: Advance) -> None:
    """Run jobs in parallel processes if possible, and re-raise the first exception.

    Args:
        jobs: Picklable functions, which start in order. Each reports integer amounts of progress
            to its argument. Their results are discarded.
        advance: Receives the progress of all jobs.
    """
    # With one process more than cores, three long jobs on two cores leave neither core idle.
    worker_count = min(len(jobs), get_core_count() + 1)
    if worker_count <= 1 or not _can_start_processes():
        for job in jobs:
            job(advance)
        return
    with tempfile.TemporaryDirectory() as directory, open_process_pool(worker_count) as pool:
        counter_path = Path(directory, "progress")
        counter_path.touch()
        pending = {pool.submit(job, partial(_increment_counter, counter_path)) for job in jobs}
        reported_amount = 0
        while pending:
            finished, pending = wait(pending, timeout=_POLL_SECONDS, return_when=FIRST_EXCEPTION)
            for future in finished:
                future.result()
            total_amount = counter_path.stat().st_size
            advance(total_amount - reported_amount)
            reported_amount = total_amount


def _can_start_processes() -> bool:
    # A daemon process, such as a Dask worker, may not have child processes.
    return get_core_count() > 1 and not multiprocessing.current_process().daemon


def _increment_counter(counter_path: Path, amount: float) -> None:
    """Append one byte per unit of work. That needs no lock, and the file's size is the total."""
    with counter_path.open("ab") as file:
        file.write(b"." * int(amount))


def _initialize_worker(parent_pid: int) -> None:
    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.

    def exit_when_orphaned() -> None:
        while os.getppid() == parent_pid:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=exit_when_orphaned, daemon=True).start()
