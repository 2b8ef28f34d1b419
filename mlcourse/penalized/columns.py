"""A matrix as kernels read it: a column at a time, whether it is dense or sparse."""

import numpy as np

from mlcourse.design import Matrix
from mlcourse.penalized.jit import add_multiple, dot, inlined, kernel
from mlcourse.penalized.moments import compressed

Array = np.ndarray
Columns = tuple[Array, Array, Array]  # starts, rows and values. A full column needs no rows


def by_column(X: Matrix) -> Columns:
    """A view of a column-major array or a CSC matrix."""
    if not isinstance(X, np.ndarray):
        return compressed(X)
    n, p = X.shape
    return np.arange(p + 1, dtype=np.uint64) * n, np.empty(0, np.uint32), X.ravel(order="F")


@inlined
def column_dot(X: Columns, j: int, u: Array) -> float:
    starts, rows, values = X
    if starts[j + 1] - starts[j] == len(u):
        return dot(values[starts[j] : starts[j + 1]], u)
    total = 0.0
    for entry in range(starts[j], starts[j + 1]):
        total += values[entry] * u[rows[entry]]
    return total


@inlined
def add_column(u: Array, a: float, X: Columns, j: int) -> None:
    """u += a·X[:, j]"""
    starts, rows, values = X
    if starts[j + 1] - starts[j] == len(u):
        add_multiple(u, a, values[starts[j] : starts[j + 1]])
    else:
        for entry in range(starts[j], starts[j + 1]):
            u[rows[entry]] += a * values[entry]


@kernel
def weigh(X: Columns, root: Array, unit: Array, A: Columns, sums: Array, squares: Array) -> None:
    """A ← root·X·unit, with root′A and diag A′A. Sparse columns drop their zeros."""
    (starts, rows, values), (new_starts, new_rows, new_values) = X, A
    end = new_starts[0]
    for k in range(len(unit)):
        first, last, scale = starts[k], starts[k + 1], unit[k]
        if last - first == len(root):
            source, target = values[first:last], new_values[end:]
            for i in range(len(root)):
                target[i] = source[i] * root[i] * scale
            end += last - first
        else:
            for entry in range(first, last):
                new_rows[end], weight = rows[entry], root[rows[entry]]
                new_values[end] = values[entry] * weight * scale
                end += np.uint64(weight > 0)
        new_starts[k + 1], written = end, new_values[new_starts[k] : end]
        sums[k], squares[k] = column_dot(A, k, root), dot(written, written)
