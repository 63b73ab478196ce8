"""An exclusive lock on a study, across processes and machines.

Only the lock's owner starts trials, so any trial that is running at acquisition was abandoned.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import optuna

from absa.tracking.environment import get_machine_id, get_process_id, is_process_alive
from absa.utils.errors import AbsaError
from absa.utils.locks import lock_name

_OWNER_ATTRIBUTE = "owner"
_HEARTBEAT_INTERVAL_SECONDS = 15
_HEARTBEAT_TIMEOUT_SECONDS = 60


@contextmanager
def acquire_study_lock(study: optuna.Study) -> Iterator[None]:
    """Hold the lock on `study` within the block, renewing it from a background thread.

    Raises:
        AbsaError: Another live process holds the lock.
    """
    with lock_name(f"study {study.study_name}"):
        if _has_live_owner(study):
            raise AbsaError(
                f"Another command is running the study {study.study_name}. Wait for it, or stop it "
                "and restart with more --workers. The lock of a command that died on another "
                f"machine expires after {_HEARTBEAT_TIMEOUT_SECONDS} seconds."
            )
        _write_heartbeat(study)
    stop_event = threading.Event()
    thread = threading.Thread(target=_run_heartbeat_loop, args=(study, stop_event), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop_event.set()
        thread.join()
        study.set_user_attr(_OWNER_ATTRIBUTE, None)


def _has_live_owner(study: optuna.Study) -> bool:
    owner = study.user_attrs.get(_OWNER_ATTRIBUTE)
    if not owner:
        return False
    if owner["machine"] == get_machine_id():
        return is_process_alive(owner["process"])
    return bool(time.time() - owner["seen"] < _HEARTBEAT_TIMEOUT_SECONDS)


def _write_heartbeat(study: optuna.Study) -> None:
    owner = {"machine": get_machine_id(), "process": get_process_id(), "seen": time.time()}
    study.set_user_attr(_OWNER_ATTRIBUTE, owner)


def _run_heartbeat_loop(study: optuna.Study, stop_event: threading.Event) -> None:
    while not stop_event.wait(_HEARTBEAT_INTERVAL_SECONDS):
        with suppress(optuna.exceptions.StorageInternalError):
            _write_heartbeat(study)
