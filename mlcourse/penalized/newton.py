"""Newton steps on the nonzero coefficients, from a Cholesky factor that is kept up to date.

While no coefficient changes sign the objective is a plain quadratic, so one solve reaches its
minimum. R is upper triangular, with R′R = H + λ·diag(l2) on the columns listed in `order`.
"""

from math import copysign, sqrt

import numpy as np

from mlcourse.penalized.jit import add_multiple, assign, dot, helper, merged

Array = np.ndarray

SIZE, FACTOR_LAMBDA, CREDIT = range(3)  # what a solver's `state` array holds

# This share is added to the diagonal, so that redundant columns can be factored. A step that gains
# from the redundancy is then very long, and stops where some coefficient reaches zero.
JITTER = 1e-12


@helper
def _pivot(unexplained: float, square: float) -> float:
    return sqrt(max(unexplained, 0.0) + JITTER * square)


@helper
def _solve_lower(R: Array, x: Array, noise: float) -> None:
    """x ← R′⁻¹x, ignoring remainders that are only rounding noise."""
    size = len(x)
    for i in range(size):
        x[i] = x[i] / R[i, i] if abs(x[i]) > noise else 0.0
        add_multiple(x[i + 1 :], -x[i], R[i, i + 1 : size])


@helper
def _append(R: Array, order: Array, H: Array, j: int, ridge: float, column: Array) -> None:
    """Add H's column j to a factor of len(`column`) columns, working in that array."""
    size = len(column)
    for i in range(size):
        column[i] = H[j, order[i]]
    _solve_lower(R, column, 0.0)
    for i in range(size):
        R[i, size] = column[i]
    R[size, size] = _pivot(H[j, j] + ridge - dot(column, column), H[j, j])
    order[size] = j


@helper
def _refactor(R: Array, order: Array, H: Array, beta: Array, l2: Array, lam: float) -> int:
    """Factor the nonzero coefficients' columns afresh, and return how many there are."""
    size = 0
    for j in range(len(beta)):
        order[size] = j
        size += beta[j] != 0
    for i in range(size):
        for k in range(i, size):
            R[i, k] = H[order[i], order[k]]
    for i in range(size):
        row, j = R[i, i:size], order[i]
        for above in range(i - i % 4, i):
            add_multiple(row, -R[above, i], R[above, i:size])
        pivot = _pivot(row[0] + lam * l2[j], H[j, j])
        assign(row, 1 / pivot, row)
        row[0] = pivot
        if i % 4 == 3:  # four rows are taken from those below at once, in one pass over memory
            a, b, c, d = R[i - 3], R[i - 2], R[i - 1], R[i]
            for below in range(i + 1, size):
                row, ra, rb, rc, rd = R[below], a[below], b[below], c[below], d[below]
                for k in range(np.uint64(below), np.uint64(size)):
                    row[k] -= ra * a[k] + rb * b[k] + rc * c[k] + rd * d[k]
    return size


@helper
def _close_gap(x: Array, at: int) -> None:
    tail = x[at:]
    for i in range(len(tail) - 1):
        tail[i] = tail[i + 1]


@helper
def _remove(R: Array, order: Array, z: Array, at: int) -> None:
    """Delete a column, and make R triangular again with Givens rotations, which keep R′z."""
    size = len(z)
    for i in range(size):
        _close_gap(R[i, :size], max(at, i - 1))
    for i in range(at, size - 1):
        order[i] = order[i + 1]
        upper, lower = R[i, i : size - 1], R[i + 1, i : size - 1]
        length = sqrt(upper[0] * upper[0] + lower[0] * lower[0])
        c, s = upper[0] / length, lower[0] / length
        z[i], z[i + 1] = c * z[i] + s * z[i + 1], c * z[i + 1] - s * z[i]
        for k in range(len(upper)):
            upper[k], lower[k] = c * upper[k] + s * lower[k], c * lower[k] - s * upper[k]


@merged
def newton_step(
    H: Array, beta: Array, grad: Array, l1: Array, l2: Array, lam: float, noise: float,
    R: Array, order: Array, state: Array, work: Array,
) -> None:  # fmt: skip
    """Move the nonzero coefficients to their joint optimum, dropping those that reach zero."""
    m, size = len(beta), int(state[SIZE])
    factored, start, z, step = work[0], work[1], work[2], work[3]
    active = 0
    for j in range(m):
        factored[j], start[j], active = 0, beta[j], active + (beta[j] != 0)
    if active - size > active / 8:  # with so many to add, it is quicker to start again
        size, state[FACTOR_LAMBDA] = _refactor(R, order, H, beta, l2, lam), lam
    for i in range(size - 1, -1, -1):
        factored[order[i]] = 1
        if beta[order[i]] == 0:
            _remove(R, order, z[:size], i)
            size -= 1
    for j in range(m):
        if beta[j] != 0 and not factored[j]:
            _append(R, order, H, j, state[FACTOR_LAMBDA] * l2[j], z[:size])
            size += 1

    for i in range(size):
        j = order[i]
        z[i] = grad[j] - lam * (l2[j] * beta[j] + copysign(l1[j], beta[j]))
    _solve_lower(R, z[:size], noise)  # R′z is the slope that is still to be descended
    while size > 0:
        gain, ridge = dot(z[:size], z), 0.0
        for i in range(size - 1, -1, -1):
            step[i] = (z[i] - dot(R[i, i + 1 : size], step[i + 1 :])) / R[i, i]
            ridge += l2[order[i]] * step[i] * step[i]
        # This is 1, unless the factor's ridge term is that of another λ.
        length, blocker = 1 / (1 + (lam - state[FACTOR_LAMBDA]) * ridge / (gain + 1e-300)), size
        for i in range(size):
            b = beta[order[i]]
            if lam * l1[order[i]] > 0 and b * (b + length * step[i]) <= 0:
                length, blocker = (-b / step[i] if b != 0 else 0.0), i
        for i in range(size):
            beta[order[i]] += length * step[i]
            z[i] *= 1 - length
        if blocker == size:
            break
        beta[order[blocker]] = 0.0
        _remove(R, order, z[:size], blocker)
        size -= 1

    state[SIZE], fresh = size, 0.0
    for i in range(size):
        fresh += R[i, i] * R[i, i] / H[order[i], order[i]]  # what earlier columns do not explain
    if fresh < size / 2:  # sweeps would be slow and inaccurate on columns so alike
        state[CREDIT] += size * size * size
    for j in range(m):
        if beta[j] != start[j]:
            add_multiple(grad, start[j] - beta[j], H[j])
