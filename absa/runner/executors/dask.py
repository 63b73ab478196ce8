"""The executor for a Dask cluster, whose workers share no disk with the client."""

import threading
import warnings
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, override

from absa.runner.executors.base import Executor, Job, WorkerDiedError
from absa.runner.spec import RunSpec
from absa.utils import progress
from absa.utils.errors import AbsaError, StoreUnavailableError, format_error

_CONNECT_TIMEOUT_SECONDS = 15
_WORKER_TIMEOUT_SECONDS = 600

# A job sets torch's seed and MLflow's store for its process, so a worker runs one job at a time.
_job_lock = threading.Lock()


class DaskExecutor(Executor):
    """Runs jobs on a Dask cluster. Dask retries the job of a dead worker on another worker."""

    def __init__(self, address: str, slots: int | None) -> None:
        """Connect to the scheduler, and wait for its first worker.

        Args:
            address: The address of the Dask scheduler.
            slots: The maximum number of concurrent jobs. Default: the number of workers.

        Raises:
            AbsaError: Dask is not installed, the scheduler is unreachable, or no worker joins.
        """
        try:
            from distributed import Client
        except ImportError:
            raise AbsaError('--cluster needs Dask: run `pip install ".[cluster]"`.') from None
        try:
            self._client: Any = Client(
                address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False
            )
            with progress.track_stage("wait for Dask workers"):
                self._client.wait_for_workers(1, _WORKER_TIMEOUT_SECONDS)
        except (OSError, ValueError) as error:
            raise AbsaError(
                f"The Dask scheduler at {address} can't be used. {format_error(error)}"
            ) from None
        super().__init__(slots or len(self._client.nthreads()))
        self._corpus_futures: dict[str, Any] = {}
        self._job_counts: Counter[str | None] = Counter()
        self._lock = threading.Lock()

    @override
    def _execute[Result](self, job: Job[Result], spec: RunSpec) -> Result:
        from distributed import KilledWorker

        try:
            with self._reserve_worker() as worker:
                future = self._client.submit(
                    _Task(job, spec).run,
                    self._submit_corpus(spec),
                    pure=False,
                    workers=worker,
                    allow_other_workers=bool(worker),
                )
                result: Result = self._wait_for_result(future)
        except KilledWorker:
            raise WorkerDiedError from None
        except (CancelledError, OSError) as error:
            raise AbsaError(
                f"The connection to the Dask scheduler was lost. {format_error(error)}"
            ) from None
        return result

    @override
    def _stop_workers(self) -> None:
        self._client.close()

    @contextmanager
    def _reserve_worker(self) -> Iterator[str | None]:
        """Yield the address of the worker with the fewest jobs, or None if there is no worker.

        Dask's scheduler would queue all jobs on the threads of the worker that holds the corpus.
        """
        with self._lock:
            addresses = self._client.nthreads()
            worker = min(addresses, key=lambda address: self._job_counts[address], default=None)
            self._job_counts[worker] += 1
        try:
            yield worker
        finally:
            with self._lock:
                self._job_counts[worker] -= 1

    def _submit_corpus(self, spec: RunSpec) -> Any:
        """Return a future of the serialized corpus of `spec`, or None if it has no corpus.

        The corpus is a task because, unlike scattered data, a task survives any worker's death.
        """
        if spec.corpus is None:
            return None
        checksum = spec.corpus.checksum
        with self._lock, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            if checksum not in self._corpus_futures:
                self._corpus_futures[checksum] = self._client.submit(bytes, spec.corpus.to_bytes())
            return self._corpus_futures[checksum]

    def _wait_for_result(self, future: Any) -> Any:
        """Return the result, unless two consecutive checks find no worker in the cluster."""
        had_workers = True
        while True:
            with suppress(TimeoutError):
                return future.result(_WORKER_TIMEOUT_SECONDS)
            has_workers = bool(self._client.nthreads())
            if not (has_workers or had_workers):
                raise AbsaError(
                    "The cluster has lost all its workers. Start a worker, and run the command "
                    "again."
                )
            had_workers = has_workers


@dataclass(frozen=True, repr=False)
class _Task[Result]:
    """A job and its spec, as sent to a worker."""

    job: Job[Result]
    spec: RunSpec

    def run(self, corpus_bytes: bytes) -> Result:
        spec = self.spec
        try:
            if spec.corpus:
                spec = replace(spec, corpus=spec.corpus.with_local_copy(corpus_bytes))
            with _job_lock:
                # `with_config` checks that this worker has the files that the config names.
                return self.job(spec.with_config(spec.config))
        # Dask logs the exception, so it is replaced by one whose message has no credentials.
        except StoreUnavailableError as error:
            raise StoreUnavailableError(format_error(error)) from None
        except Exception as error:
            raise AbsaError(format_error(error)) from None
