"""The executor that runs jobs in local worker processes."""

import threading
from concurrent.futures import BrokenExecutor
from concurrent.futures import Executor as Pool
from typing import override

from absa.runner.executors.base import Executor, Job, WorkerDiedError
from absa.runner.spec import RunSpec
from absa.utils.processes import create_pool, get_threads_per_worker, stop_pool

_MAX_ATTEMPTS = 3


class LocalExecutor(Executor):
    """Runs jobs in `workers` local processes, which divide the cores between them.

    Each worker has a separate process pool, because one dead process breaks its entire pool.
    """

    def __init__(self, workers: int) -> None:
        super().__init__(workers)
        self._threads_per_worker = get_threads_per_worker(workers)
        self._pools_by_thread: dict[int, Pool] = {}
        self._is_open = True
        self._lock = threading.Lock()

    @override
    def run_last[Result](self, job: Job[Result], spec: RunSpec) -> Result:
        """Run `job(spec)` in this process, where it has all cores and shows its progress."""
        self._stop_workers()
        return job(spec)

    @override
    def _execute[Result](self, job: Job[Result], spec: RunSpec) -> Result:
        thread_id = threading.get_ident()
        for _ in range(_MAX_ATTEMPTS):
            try:
                with self._lock:
                    if not self._is_open:
                        break
                    if thread_id not in self._pools_by_thread:
                        self._pools_by_thread[thread_id] = create_pool(1, self._threads_per_worker)
                    future = self._pools_by_thread[thread_id].submit(job, spec)
                return future.result()
            except BrokenExecutor:
                with self._lock:
                    if broken_pool := self._pools_by_thread.pop(thread_id, None):
                        stop_pool(broken_pool)
        raise WorkerDiedError

    @override
    def _stop_workers(self) -> None:
        with self._lock:
            self._is_open = False
            for pool in self._pools_by_thread.values():
                stop_pool(pool)
            self._pools_by_thread.clear()
