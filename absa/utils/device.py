"""The device and the precision that torch computes with."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from absa.utils.processes import get_core_count

# Without cuDNN's kernel, which builds a plan for each new shape: our batches have many shapes.
_ATTENTION_BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


@cache
def get_device() -> torch.device:
    """Return the CUDA device if there is one, and otherwise the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def get_gpu_name() -> str | None:
    """Return the name of the GPU in use, or None on a CPU."""
    return torch.cuda.get_device_name() if get_device().type == "cuda" else None


@contextmanager
def configure_torch() -> Iterator[None]:
    """Apply the thread limit and reproducible cuDNN settings, and restore the caller's on exit."""
    with ExitStack() as stack:
        if (thread_count := torch.get_num_threads()) > get_core_count():
            torch.set_num_threads(get_core_count())
            stack.callback(torch.set_num_threads, thread_count)
        if get_device().type == "cuda":
            # By default cuDNN rounds float32 to TF32, and varies the order of its sums.
            stack.enter_context(
                torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)
            )
            stack.enter_context(sdpa_kernel(_ATTENTION_BACKENDS))
        yield


@cache
def has_native_bfloat16() -> bool:
    """Return whether the device has native bfloat16. Emulation is slower than float32."""
    if get_device().type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def autocast_bfloat16() -> torch.autocast:
    """Return a context in which matrix products use bfloat16, if the device supports it."""
    return torch.autocast(get_device().type, torch.bfloat16, enabled=has_native_bfloat16())
