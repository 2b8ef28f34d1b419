"""Coordinate descent in covariance form.

For each λ it minimises, over b and starting from `beta`,

    ½ (b − beta)′H(b − beta) − grad′(b − beta) + λ Σ (l1ⱼ|bⱼ| + ½ l2ⱼbⱼ²)

so for least squares H = Z′Z and `grad` = Z′(residuals).
"""

import numpy as np

from mlcourse.penalized.jit import add_multiple, assign, dot, helper, kernel
from mlcourse.penalized.newton import CREDIT, FACTOR_LAMBDA, SIZE, newton_step

Array = np.ndarray
Crossed = tuple[Array, Array, Array, Array, Array]  # H; then `newton`'s R, order and state; scratch

MAX_SWEEPS = 20_000
ALWAYS_EXACT = 250  # up to this many nonzero coefficients, Newton steps cost next to nothing
EXACT = 1e-3  # with Newton steps, the tolerance shrinks by this factor
MAX_EXACT_STEPS = 16  # unless this many at one λ have not got there


@helper
def violation(b: float, g: float, l1: float, l2: float) -> float:
    """How far one coordinate is from the optimality (KKT) conditions."""
    if b == 0:
        return abs(g) - l1
    return abs(g - l2 * b - (l1 if b > 0 else -l1))


@helper
def minimiser(b: float, g: float, h: float, l1: float, l2: float) -> float:
    """The best value of one coordinate with the others held still: soft-thresholding."""
    z = g + h * b
    return (max(z - l1, 0.0) + min(z + l1, 0.0)) / (h + l2)


@helper
def reach(lambdas: Array, k: int) -> float:
    """The step to λ[k] as a multiple of the step before it, or 0 if that is no guide."""
    if k < 2 or lambdas[k - 1] == lambdas[k - 2]:
        return 0.0
    ratio = (lambdas[k] - lambdas[k - 1]) / (lambdas[k - 1] - lambdas[k - 2])
    return ratio if 0 < ratio < 2 else 0.0


@helper
def extrapolate(now: Array, before: Array, ratio: float) -> None:
    """Guess the next solution by carrying on from the last two."""
    for i in range(len(now)):
        now[i], before[i] = now[i] + (ratio * (now[i] - before[i]) if ratio else 0.0), now[i]


@helper
def _is_a_copy(H: Array, j: int, l1: Array) -> bool:
    """Whether an earlier column does all that column j does, for no more penalty."""
    row = H[j]
    for i in range(j):
        alike = row[i] * row[i] > (1 - 1e-13) * row[j] * H[i, i] > 0
        if alike and l1[i] * row[j] <= (1 + 1e-13) * l1[j] * abs(row[i]):
            return True
    return False


@kernel
def covariance_path(
    form: Crossed, beta: Array, grad: Array, l1: Array, l2: Array, lambdas: Array, tol: float,
    exact_tol: float, out: Array,
) -> int:  # fmt: skip
    """Sweep while keeping `grad` up to date, and finish with Newton steps when they pay.

    Sweeps are slow on correlated columns. Each one past the first few earns credit, and once that
    covers a factorisation, the rest of the path uses Newton steps. `R`, `order` and `state` keep
    the factorisation between calls. Returns how many λ it solved.
    """
    H, R, order, state, work = form
    m, beta_before, grad_before = len(beta), work[4], work[5]
    for k in range(len(lambdas)):
        lam = lambdas[k]
        extrapolate(beta, beta_before, reach(lambdas, k))
        extrapolate(grad, grad_before, reach(lambdas, k))
        for j in range(m):
            if beta[j] * beta_before[j] <= 0 and beta[j] != 0 and l1[j] > 0:  # it crossed zero
                add_multiple(grad, beta[j], H[j])
                beta[j] = 0.0

        steps = 0
        for sweep in range(MAX_SWEEPS + 1):
            worst, active = 0.0, 0
            for j in range(m):
                if l1[j] < np.inf:
                    worst = max(worst, violation(beta[j], grad[j], lam * l1[j], lam * l2[j]))
                active += beta[j] != 0
            affordable = state[CREDIT] > active * active * active / 6
            exact = active <= ALWAYS_EXACT or lam == 0 or affordable
            target = exact_tol if exact and steps < MAX_EXACT_STEPS else tol
            if worst <= target:
                break
            if sweep == MAX_SWEEPS or steps > 2000:
                return k
            # Slight violations often vanish once the larger ones are mended, so they can wait.
            bar = max(target / 2, worst / 5 * (exact and active > 100))
            for j in range(m):
                b = beta[j]
                if b != 0 and l2[j] == 0 and exact and steps < MAX_EXACT_STEPS:
                    continue  # the Newton step will move it
                if violation(b, grad[j], lam * l1[j], lam * l2[j]) > bar:
                    if b == 0 and l2[j] == 0 and _is_a_copy(H, j, l1):
                        l1[j] = np.inf  # column order picks the survivor
                        continue
                    beta[j] = minimiser(b, grad[j], H[j, j], lam * l1[j], lam * l2[j])
                    add_multiple(grad, b - beta[j], H[j])
            if exact:
                drift = min(active / 300, 0.6)  # a large factor may serve several nearby λ
                serves = abs(lam - state[FACTOR_LAMBDA]) <= drift * state[FACTOR_LAMBDA]
                if not serves and dot(l2, l2) > 0:
                    state[SIZE], state[FACTOR_LAMBDA] = 0, lam
                newton_step(H, beta, grad, l1, l2, lam, tol * 1e-8, R, order, state, work)
                steps += 1
            if sweep >= 6 or (exact and active > ALWAYS_EXACT):
                state[CREDIT] += active * m
        assign(out[k], 1.0, beta)
    return len(lambdas)
