"""Where training runs, and in which precision."""

import ctypes
import os
import platform
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import torch

from glotfit.errors import require_choice


@cache
def device() -> torch.device:
    if name := os.environ.get("GLOTFIT_DEVICE"):
        require_choice("GLOTFIT_DEVICE", name.partition(":")[0], ("cpu", "cuda", "mps"))
        return torch.device(name)
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


@cache
def has_bf16() -> bool:
    """Only where it is native: emulated, it is slower than float32."""
    if device().type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device().type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def precision() -> AbstractContextManager[Any]:
    return torch.autocast(device().type, torch.bfloat16, enabled=has_bf16())


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """glibc hands large blocks back at once, and each step would fault them in again."""
    if libc := _glibc():
        trim_threshold, mmap_threshold = -1, -3
        libc.mallopt(trim_threshold, 1 << 30)
        libc.mallopt(mmap_threshold, 32 << 20)


def release_freed_memory() -> None:
    """Cached kernels pin the heap between freed blocks, so it grows unless those are given back."""
    if libc := _glibc():
        libc.malloc_trim(0)
