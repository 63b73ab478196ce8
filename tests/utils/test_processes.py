import os
import subprocess
import sys
import time

from absa.utils.processes import create_pool, stop_pool


def test_tuned_process_that_used_torch_exits_without_warnings():
    program = (
        "from absa.utils.process_tuning import tune_process; tune_process();"
        "import torch; torch.optim.AdamW([torch.zeros(1)])"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert result.stderr == b""


def test_worker_is_not_restarted_when_its_memory_grows():
    def allocate_memory():
        os.large_buffer = b"x" * 400_000_000
        time.sleep(1.1)  # loky checks a worker's memory once per second.

    pool = create_pool(1, 1)
    try:
        first_pid, _, last_pid = (
            pool.submit(job).result() for job in (os.getpid, allocate_memory, os.getpid)
        )
    finally:
        stop_pool(pool)
    assert first_pid == last_pid
