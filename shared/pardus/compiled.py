"""Compiling inner loops."""

from collections.abc import Callable
from typing import Any, cast

import numba


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use and keep the machine code on disk. It runs without the GIL.

    Division by zero follows NumPy, since a check for it would stop a loop from being vectorised.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
