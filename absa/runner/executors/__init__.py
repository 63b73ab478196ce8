"""Executors, which run jobs in local processes or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from absa.runner.executors.base import Executor
from absa.runner.executors.local import LocalExecutor


@contextmanager
def open_executor(workers: int | None, cluster: str | None) -> Iterator[Executor]:
    """Yield an executor, and close it on exit.

    Args:
        workers: The number of concurrent jobs. Default: one, or one per worker of `cluster`.
        cluster: The address of a Dask scheduler, or None to use local processes.

    Raises:
        AbsaError: The cluster can't be used.
    """
    if cluster:
        from absa.runner.executors.dask import DaskExecutor

        executor: Executor = DaskExecutor(cluster, workers)
    else:
        executor = LocalExecutor(workers or 1)
    try:
        yield executor
    finally:
        executor.close()
