"""How kernels are compiled, and the loops that they all lean on.

Numba recompiles a kernel when its own file changes, but not when only a helper's file does: after
editing a helper, delete `__pycache__`.
"""

import gc
from functools import cache, partial

import numba
import numpy as np
from numba.core import event

from mlcourse.progress import notice

# Sums may be reordered, which lets the compiler use vector instructions. NaN stays NaN.
_FAST = {"reassoc", "contract", "nsz"}
# Compiled code works in arrays that its caller provides. So it need not count references to them,
# which would slow both it and its compiling.
_njit = partial(numba.njit, fastmath=_FAST, error_model="numpy", _nrt=False, no_cfunc_wrapper=True)

kernel = _njit(cache=True, nogil=True)  # called from Python or from kernels
helper = _njit(no_cpython_wrapper=True)  # called from kernels only
inlined = _njit(no_cpython_wrapper=True, forceinline=True)  # called from their innermost loops
merged = _njit(inline="always")  # long and called from one place, so quicker to compile there


@cache
def _announce() -> None:
    notice("mlcourse is compiling its solver. This takes a few seconds, and happens only once.")


class _Announcer(event.Listener):
    """It also pauses the garbage collector, which would take a tenth of the compiler's time."""

    paused_for: object = None

    def on_start(self, started: event.Event) -> None:
        if str(started.data["dispatcher"].py_func.__module__).startswith("mlcourse."):
            _announce()
            if gc.isenabled():
                self.paused_for = started.data["dispatcher"]
                gc.disable()

    def on_end(self, ended: event.Event) -> None:
        if ended.data["dispatcher"] is self.paused_for:
            self.paused_for = None
            gc.enable()


event.register("numba:compile", _Announcer())


@helper
def dot(x: np.ndarray, y: np.ndarray) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@kernel
def add_multiple(y: np.ndarray, a: float, x: np.ndarray) -> None:
    """y += a·x"""
    for i in range(len(y)):
        y[i] += a * x[i]


@kernel
def assign(y: np.ndarray, a: float, x: np.ndarray) -> None:
    """y[: len(x)] ← a·x"""
    for i in range(len(x)):
        y[i] = a * x[i]


@helper
def clear(x: np.ndarray) -> None:
    for i in range(len(x)):
        x[i] = 0.0
