"""Compiling numba kernels, with a disk cache where a directory is writable."""

import functools
from collections.abc import Callable
from typing import Any

import numba


def compile_kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Decorate `function` with `numba.njit(nogil=True, **options)`.

    Use it as `@compile_kernel` or `@compile_kernel(fastmath=True)`. In a read-only installation with no
    writable home directory, the kernel is compiled again in each process.
    """
    if function is None:
        return functools.partial(compile_kernel, **options)
    options = {"nogil": True, **options}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # "no locator available": numba found no writable cache directory
        return numba.njit(**options)(function)
