"""Iteratively reweighted least squares, for binomial and Poisson y.

Each round starts from the true gradient, and minimises a quadratic that approximates the loss. The
quadratic only steers, so an old one serves for as long as it gives good steps, across rounds and
across λ. A point x holds the standardised coefficients and then the intercept.
"""

from math import isnan, log
from typing import Any

import numpy as np

from mlcourse.families import Binomial, Poisson
from mlcourse.penalized.columns import Columns, add_column, column_dot
from mlcourse.penalized.descent import EXACT, covariance_path, violation
from mlcourse.penalized.jit import add_multiple, assign, clear, inlined, kernel
from mlcourse.penalized.residual import Weighted, allowance, residual_path

Array = np.ndarray
Rows = tuple[Array, Array, bool, bool]  # y; weights; whether y is Poisson; whether there is a b₀
Chosen = tuple[Columns, Array, Array, Array]  # X, with each column's unit, l1 and l2

ETA, MEAN, RESIDUAL, KEPT_ETA, KEPT_RESIDUAL = range(5)  # what `fit` holds for each row

_binomial_mean, _binomial_variance = inlined(Binomial.mean), inlined(Binomial.variance)
_poisson_mean, _poisson_variance = inlined(Poisson.mean), inlined(Poisson.variance)
_binomial_loss = inlined(Binomial.loss)


@kernel
def _guess(path: Array, lambdas: Array, k: int, bend: bool) -> None:
    """Carry the path on to λ[k], as a line or parabola in log λ, stopping at zero."""
    reach, bent = 0.0, 0.0
    if k > 1 and lambdas[k - 2] > lambdas[k - 1] and lambdas[k] > lambdas[k - 1] / 2:
        span = log(lambdas[k - 1] / lambdas[k - 2])
        reach = min(log(lambdas[k] / lambdas[k - 1]) / span, 1.0)
        if bend and k > 2 and abs(log(lambdas[k - 2] / lambdas[k - 3]) / span - 1) < 0.01:
            bent = reach * (reach + 1) / 2
    x, lasts, befores, firsts = path[k], path[k - 1], path[max(k - 2, 0)], path[max(k - 3, 0)]
    for j in range(len(x)):
        last, before, first = lasts[j], befores[j], firsts[j]
        guess = last + reach * (last - before) + (first != 0) * bent * (last - 2 * before + first)
        x[j] = guess if guess * last > 0 or j == len(x) - 1 else 0.0


@kernel
def _evaluate(
    rows: Rows, chosen: Chosen, lam: float, kept: Array, x: Array, fit: Array
) -> tuple[float, float]:
    """Bring `fit` to x. Returns the objective's rise since `kept`, and the mean variance of y."""
    (y, weights, poisson, _), (X, unit, l1, l2) = rows, chosen
    eta, mu, residual = fit[ETA], fit[MEAN], fit[RESIDUAL]
    kept_eta, kept_residual = fit[KEPT_ETA], fit[KEPT_RESIDUAL]
    rise, spread = 0.0, 0.0
    clear(eta)
    for j in range(len(unit)):
        old, new = kept[j], x[j]
        rise += lam * (l1[j] * (abs(new) - abs(old)) + l2[j] * (new - old) * (new + old) / 2)
        if new != 0:
            add_column(eta, new * unit[j], X, j)
    for i in range(len(y)):
        now, then, observed, weight = eta[i] + x[-1], kept_eta[i], y[i], weights[i]
        mean = _poisson_mean(now) if poisson else _binomial_mean(now)
        spread += weight * (_poisson_variance(mean) if poisson else _binomial_variance(mean))
        pull = weight * (observed - mean)
        eta[i], mu[i], residual[i] = now, mean, pull
        if abs(now - then) < 0.25:  # the trapezoid rule, which needs no logarithm and cannot cancel
            rise -= (now - then) * (pull + kept_residual[i]) / 2 + 1e-13 * abs(pull)
        elif poisson:
            rise += weight * (mean - _poisson_mean(then) - observed * (now - then))
        else:
            rise += weight * (_binomial_loss(observed, now) - _binomial_loss(observed, then))
    return rise, spread


@kernel
def _gradient(
    chosen: Chosen, mean: Array, intercept: bool, lam: float, x: Array, fit: Array, grad: Array
) -> tuple[float, float]:
    """Keep `fit`, and fill `grad`. Returns the intercept's gradient and the largest violation."""
    X, unit, l1, l2 = chosen
    residual, pull = fit[RESIDUAL], 0.0
    for i in range(len(residual)):
        fit[KEPT_ETA, i], fit[KEPT_RESIDUAL, i] = fit[ETA, i], residual[i]
        pull += intercept * residual[i]
    worst = abs(pull)
    for j in range(len(unit)):
        grad[j] = (column_dot(X, j, residual) - pull * mean[j]) * unit[j]
        worst = max(worst, violation(x[j], grad[j], lam * l1[j], lam * l2[j]))
    return pull, worst


@kernel
def _complete(
    target: Array, x: Array, unit: Array, mean: Array, lift: float
) -> tuple[float, float]:
    """Give `target` its intercept. Returns the size of the step to it from x, and that of x."""
    size, largest, intercept = abs(lift), 0.0, x[-1] + lift
    for j in range(len(unit)):
        step = target[j] - x[j]
        intercept -= step * unit[j] * mean[j]
        size, largest = max(size, abs(step)), max(largest, abs(x[j]))
    target[-1] = intercept
    return size, largest


@kernel
def reweighted_path(
    rows: Rows, chosen: Chosen, crossed: Any, weighted: Weighted | None, mean: Array,
    curvature: float, patience: Array, lambdas: Array, aim: float, accept: float, settled: float,
    k: int, path: Array, fit: Array, work: Array,
) -> tuple[int, bool]:  # fmt: skip
    """Solve path[k], path[k + 1], ... until the quadratic needs renewing.

    The quadratic is `weighted` if there is one, else `crossed`. It centres the columns on `mean`,
    its weights sum to `curvature`, and it may waste `patience[0]` more rounds. Returns the next
    k, and False if the quadratic could not be minimised.
    """
    _, unit, l1, l2 = chosen
    m, exact = len(unit), weighted is None
    target, beta, grad, open_l1, one = work[0], work[0, :m], work[1, :m], work[2, :m], work[3, :1]
    fine = aim * min(1.0, 4 * curvature)  # a flat loss moves far for a small gradient
    assign(open_l1, 1.0, l1)
    while k < len(lambdas):
        x, lam, last_size, rounds, passes = path[k], lambdas[k], np.inf, 0, 0
        guessed = isnan(x[m])
        if guessed:
            _guess(path, lambdas, k, exact)
        rise, spread = _evaluate(rows, chosen, lam, path[k - 1], x, fit)
        if guessed and rise > spread / 100:  # a wild guess, where no quadratic could be trusted
            assign(x, 1.0, path[k - 1])
            spread = _evaluate(rows, chosen, lam, x, x, fit)[1]
        stretch = curvature / spread  # the loss flattens as the fit grows sure, so steps lengthen
        one[0] = stretch * lam
        while True:
            pull, worst = _gradient(chosen, mean, rows[3], lam, x, fit, grad)
            assign(target, 1.0, x)
            assign(grad, stretch, grad)
            if weighted is None:
                enough = stretch * worst / 100  # the quadratic is only so good
                limits = max(fine, enough), max(fine * EXACT, enough)
                solved = covariance_path(crossed, beta, grad, open_l1, l2, one, *limits, work)
            else:  # its steps are too rough to judge by, so look at the conditions
                if worst <= allowance(weighted, aim, accept, passes + 2):
                    break
                bounds = stretch * aim / 2, stretch * accept / 2, passes, rounds > 0
                solved, passes = residual_path(weighted, beta, grad, l1, l2, one, *bounds, work)
                passes += 2
            if not solved:
                return k, False

            size, largest = _complete(target, x, unit, mean, stretch * pull / curvature)
            small = size <= settled * largest * (1.0 if lam > 0 else EXACT) and worst <= 2 * aim
            if exact and (small or size <= 1e-12):
                assign(x, 1.0, target)
                break
            halvings = 0
            while not _evaluate(rows, chosen, lam, x, target, fit)[0] <= 0 and halvings < 50:
                add_multiple(target, 1.0, x)
                assign(target, 0.5, target)
                halvings += 1
            assign(x, 1.0, target)
            patience[0] -= rounds > 0
            if halvings or not size <= last_size / 2 or patience[0] < 0:
                return k, True
            last_size, rounds = size, rounds + 1
        k += 1
    return k, True
