"""Interpreter and allocator settings for processes that absa-lab starts: never a caller's."""

import atexit
import ctypes
import gc
import platform
import sys

_GC_THRESHOLD = 200_000
# Options of glibc's `mallopt`.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_process() -> None:
    """Speed up the `absa` command or one of its workers, by changing process-wide settings."""
    # Imports and annotation create millions of long-lived objects, which each collection scans.
    gc.set_threshold(_GC_THRESHOLD)
    atexit.register(_skip_final_collection)
    if platform.libc_ver()[0] == "glibc":
        # By default, each training step's gradients go back to the OS and are faulted in again.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)  # glibc's maximum.


def _skip_final_collection() -> None:
    # Triton, which torch imports if it is installed, would report each of its types as a leak.
    if "triton" not in sys.modules:
        gc.freeze()
