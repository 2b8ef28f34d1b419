"""Two ways to hold a penalised quadratic, and the cost model that chooses between them."""

import numpy as np

from mlcourse.design import Matrix
from mlcourse.errors import ConvergenceError
from mlcourse.penalized.columns import Columns, weigh
from mlcourse.penalized.descent import EXACT, covariance_path
from mlcourse.penalized.moments import Moments, standardize_in_place
from mlcourse.penalized.problem import Tolerance
from mlcourse.penalized.residual import residual_path

Array = np.ndarray

MAX_COVARIANCE = 6000  # columns; their cross-products take 288 MB


def covariance_pays(columns: int, entries: int, advantage: float = 1) -> bool:
    """A sweep touches columns² cross-products, or else every stored entry of the columns.

    `advantage` is how many of the first cost as much as one of the second: they are contiguous,
    and allow Newton steps.
    """
    return columns <= MAX_COVARIANCE and columns**2 <= max(advantage * entries, 400**2)


def _checked(out: Array, solved: int, lambdas: Array) -> Array:
    if not np.isfinite(out[:solved].sum()):
        solved = 0
    if solved < len(lambdas):
        raise ConvergenceError(
            f"coordinate descent did not converge at λ = {lambdas[solved]:.6g}; the columns may "
            "be too nearly collinear for so small a penalty"
        )
    return out


class Covariance:
    """The matrix of cross-products, with the Cholesky factor that Newton steps keep."""

    def __init__(self, H: Array, l1: Array, l2: Array) -> None:
        factor = np.empty_like(H), np.empty(len(H), np.int64), np.zeros(3)
        self.form, self.l1, self.l2 = (H, *factor, np.empty((6, len(H)))), l1.copy(), l2

    def solve(self, beta: Array, grad: Array, lambdas: Array, tol: Tolerance) -> Array:
        """One row of coefficients per λ. `beta` and `grad` are left at the last."""
        out = np.empty((len(lambdas), len(beta)))
        problem = beta, grad, self.l1, self.l2, lambdas.copy(), tol.aim, tol.aim * EXACT
        return _checked(out, covariance_path(self.form, *problem, out), lambdas)


class Residual:
    """The weighted columns themselves, for when there are too many to cross."""

    def __init__(self, X: Columns, n: int, l1: Array, l2: Array) -> None:
        starts, rows, values = self.X = X
        m, self.l1, self.l2 = len(l1), l1, l2
        A = np.zeros_like(starts), np.empty_like(rows), np.empty_like(values)
        self.form = A, np.empty(m), np.empty(m), np.empty((6, m + n + 1)), np.full(1, 4)

    def weigh(self, weights: Array, unit: Array, centre: bool) -> Array:
        """Standardise and weight the columns. Returns the means on which they are centred."""
        (A, means, curvature, *_), root_total = self.form, np.sqrt(weights.sum())
        weigh(self.X, np.sqrt(weights), unit, A, means, curvature)
        means *= centre / root_total
        np.maximum(curvature - means**2, 1e-100, out=curvature)
        return means / (unit * root_total)

    def solve(self, beta: Array, grad: Array, lambdas: Array, tol: Tolerance) -> Array:
        out = np.empty((len(lambdas), len(beta)))
        problem = beta, grad, self.l1, self.l2, lambdas.copy(), tol.aim, tol.accept
        return _checked(out, residual_path(self.form, *problem, 0, True, out)[0], lambdas)


def cross_products(X: Matrix, weights: Array, unit: Array, centre: bool) -> tuple[Array, Array]:
    """Z′WZ for Z = (X − mean)·unit, and that mean: the weighted one, or zero."""
    moments = Moments.of(X, weights, weights)
    H, total = moments.xx, moments.tt[0, 0]
    mean = moments.xt[:, 0] * (centre / total)
    standardize_in_place(H, 1.0, mean * np.sqrt(total), np.zeros(len(H)), unit)
    return H, mean
