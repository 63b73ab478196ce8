"""The interface for running jobs in parallel. Only an executor retries a dead worker's job."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from absa.runner.spec import RunSpec
from absa.utils.errors import AbsaError

type Job[Result] = Callable[[RunSpec], Result]


class WorkerDiedError(AbsaError):
    """The worker process died on every attempt at a job."""

    def __init__(self, message: str = "") -> None:
        super().__init__(message or "The worker died on every attempt. It may be out of memory.")


class Executor(ABC):
    """Runs jobs on workers. A job must be picklable, and safe to start twice.

    Attributes:
        slots: The maximum number of concurrent jobs.
    """

    def __init__(self, slots: int) -> None:
        self.slots = slots
        # Each thread sends one job at a time to a worker, and waits for its result.
        self._thread_pool = ThreadPoolExecutor(slots)

    def submit[Result](self, job: Job[Result], spec: RunSpec) -> Future[Result]:
        """Schedule `job(spec)`, and return its future, which may raise `WorkerDiedError`."""
        return self._thread_pool.submit(self._execute, job, spec)

    def run_last[Result](self, job: Job[Result], spec: RunSpec) -> Result:
        """Return `job(spec)`. No other job may be running, or be submitted afterwards."""
        return self.submit(job, spec).result()

    def close(self) -> None:
        """Stop immediately, and cancel the unfinished jobs."""
        self._stop_workers()
        self._thread_pool.shutdown(cancel_futures=True)

    @abstractmethod
    def _execute[Result](self, job: Job[Result], spec: RunSpec) -> Result:
        """Run `job(spec)` on a worker, and block until it ends."""

    @abstractmethod
    def _stop_workers(self) -> None:
        """Abort the running jobs, so that each call of `_execute` returns or raises."""
