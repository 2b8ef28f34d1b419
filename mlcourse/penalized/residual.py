"""Coordinate descent in residual form, for when there are too many columns to cross.

It solves the same problem as `descent`, with H = A′A − means·means′ for sparse columns A, so that
centring costs nothing. The iterate x holds b, then A(b − beta), then means′(b − beta). All three
are linear in b, so they can be extrapolated together.
"""

import numpy as np

from mlcourse.penalized.columns import Columns, add_column, column_dot
from mlcourse.penalized.descent import MAX_SWEEPS, extrapolate, minimiser, reach, violation
from mlcourse.penalized.jit import add_multiple, assign, clear, dot, helper, inlined, kernel, merged

Array = np.ndarray
# A; means; the diagonal of H; scratch; and the sweeps to wait before conjugate gradients
Weighted = tuple[Columns, Array, Array, Array, Array]

EFFORT = 150_000  # entries to visit at one λ before settling for a looser tolerance
NEAR = 0.85  # a gradient this close to its threshold may soon cross it


@kernel
def allowance(form: Weighted, aim: float, accept: float, passes: int) -> float:
    """The violation to settle for after some passes. It grows to `accept` if they are costly."""
    starts, rows, _ = form[0]
    one_pass = starts[-1] / (1 if len(rows) else 8) + 4 * len(starts)  # dense entries are quick
    effort = passes * one_pass / EFFORT
    return max(aim, min(aim * effort * effort, accept * min(passes / 3, 1.0)))


@inlined
def _product(form: Weighted, j: int, u: Array) -> float:
    """(Hd)ⱼ, where u holds Ad and then means′d."""
    return column_dot(form[0], j, u[:-1]) - form[1][j] * u[-1]


@inlined
def _move(form: Weighted, j: int, change: float, u: Array) -> None:
    """Bring u up to date after adding `change` to coordinate j."""
    add_column(u[:-1], change, form[0], j)
    u[-1] += change * form[1][j]


@helper
def _objective(x: Array, grad: Array, l1: Array, l2: Array, lam: float) -> float:
    m = len(grad)
    total = (dot(x[m:-1], x[m:-1]) - x[-1] * x[-1]) / 2 - dot(grad, x)
    for j in range(m):
        if x[j] != 0:
            total += lam * (l1[j] * abs(x[j]) + l2[j] * x[j] * x[j] / 2)
    return total


@merged
def _conjugate_gradients(
    form: Weighted, x: Array, grad: Array, l1: Array, l2: Array, lam: float, tol: float, rounds: int
) -> bool:
    """Approximate a Newton step on the nonzero coefficients, and take what lowers the objective.

    True if the step met `tol` and was taken whole.
    """
    m, curvature, work = len(grad), form[2], form[3]
    slope, step, direction = work[3], work[4], work[5]
    clear(slope)
    clear(step)
    clear(direction)
    u, image, size = x[m:], direction[m:], np.inf
    for j in range(m):
        if x[j] != 0:
            pull = lam * (l2[j] * x[j] + (l1[j] if x[j] > 0 else -l1[j]))
            slope[j] = grad[j] - _product(form, j, u) - pull
    reached = False
    for _ in range(rounds):
        last_size, size, worst = size, 0.0, 0.0
        for j in range(m):
            size += slope[j] * slope[j] / (curvature[j] + lam * l2[j])
            worst = max(worst, abs(slope[j]))
        if worst <= tol / 2:
            reached = True
            break
        bend = 0.0
        clear(image)
        for j in range(m):
            if x[j] != 0:
                d = slope[j] / (curvature[j] + lam * l2[j]) + size / last_size * direction[j]
                direction[j], bend = d, bend + (lam * l2[j] + 1e-12 * curvature[j]) * d * d
                _move(form, j, d, image)
        length = size / (bend + dot(image[:-1], image) - image[-1] * image[-1])
        add_multiple(step, length, direction)
        for j in range(m):
            if x[j] != 0:
                slope[j] -= length * (_product(form, j, image) + lam * l2[j] * direction[j])

    before, trial = _objective(x, grad, l1, l2, lam), direction
    for _ in range(8):
        assign(trial, 1.0, x)
        add_multiple(trial, 1.0, step)
        for j in range(m):
            if trial[j] * x[j] < 0 < lam * l1[j]:  # stop at zero
                _move(form, j, -trial[j], image)
                trial[j] = 0.0
        if _objective(trial, grad, l1, l2, lam) < before:
            assign(x, 1.0, trial)
            break
        assign(step, 1 / 3, step)
        reached = False
    return reached


@kernel
def residual_path(
    form: Weighted, beta: Array, grad: Array, l1: Array, l2: Array, lambdas: Array,
    aim: float, accept: float, passes: int, prove: bool, out: Array,
) -> tuple[int, int]:  # fmt: skip
    """Sweep, turning to conjugate gradients when that is slow, and sooner while they succeed.

    Most sweeps pass over the columns that were far from entering. With `prove`, the last at each λ
    visits all and moves none, which shows that the conditions hold. Returns how many λ it solved,
    and the passes spent on the last. The first has already had `passes`.
    """
    _, _, curvature, work, wait = form
    m, x, before = len(beta), work[0], work[1]
    b, u, pull = x[:m], x[m:], work[2, :m]
    clear(u)
    assign(b, 1.0, beta)
    assign(pull, 1.0, grad)  # each column's gradient when it was last seen
    for k in range(len(lambdas)):
        lam, everything, passes = lambdas[k], False, passes * (k == 0)
        due = wait[0]
        extrapolate(x, before, reach(lambdas, k))
        for sweep in range(MAX_SWEEPS + 1):
            passes += 1
            worst, tol = 0.0, allowance(form, aim, accept, passes)
            if sweep >= due and not everything:
                rounds = min(8 + sweep, 200)
                reached = _conjugate_gradients(form, x, grad, l1, l2, lam, tol, rounds)
                wait[0] = max(wait[0] - 1, 2) if reached else min(wait[0] + 2, 8)
                due = sweep + max(wait[0], 3)
            for j in range(m):
                if everything or b[j] != 0 or abs(pull[j]) >= NEAR * lam * l1[j]:
                    pull[j] = g = grad[j] - _product(form, j, u)
                    gap = violation(b[j], g, lam * l1[j], lam * l2[j])
                    if gap > (tol if everything else tol / 3):
                        worst = max(worst, gap)
                        new = minimiser(b[j], g, curvature[j], lam * l1[j], lam * l2[j])
                        _move(form, j, new - b[j], u)
                        b[j] = new
            if worst <= tol and (everything or not prove):
                break
            if sweep == MAX_SWEEPS:
                return k, passes
            everything = worst <= tol
        assign(out[k], 1.0, b)
    return len(lambdas), passes
