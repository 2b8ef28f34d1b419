"""Solve on a working set of columns: at once if y is gaussian, and otherwise by reweighting."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from mlcourse.design import Matrix
from mlcourse.errors import ConvergenceError
from mlcourse.families import GAUSSIAN, POISSON, Family
from mlcourse.penalized.columns import by_column
from mlcourse.penalized.problem import Solutions, Tolerance
from mlcourse.penalized.quadratic import Covariance, Residual, covariance_pays, cross_products
from mlcourse.penalized.reweighting import KEPT_ETA, KEPT_RESIDUAL, MEAN, reweighted_path
from mlcourse.threads import stop_if_cancelled

Array = np.ndarray

MAX_RENEWALS = 200  # of the quadratic, at one λ
RENEWAL = 2e5  # Python's part in one takes as long as a kernel takes to visit this many entries


class Trail(NamedTuple):
    """The last few solutions, from which to guess the next."""

    lambdas: Array
    points: Array  # a row each: every standardised coefficient, and then the intercept

    def extended(self, lambdas: Array, points: Array, columns: Array) -> "Trail":
        """With later `points` of a working set of `columns`."""
        new = np.zeros((min(len(points), 3), self.points.shape[1]))
        new[:, np.append(columns, -1)] = points[-3:]
        return Trail(np.append(self.lambdas, lambdas)[-3:], np.vstack([self.points, new])[-3:])


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows to fit. Weights sum to 1, and are 0 on held-out rows, so that folds share one X."""

    X: Matrix
    rough: Matrix  # X·rough_unit in single precision, which is enough for screening
    rough_unit: Array
    y: Array
    weights: Array
    family: Family
    intercept: bool
    mean: Array  # of each column, or zeros without an intercept

    def residuals(self, eta: Array) -> Array:
        """Weighted and centred, so that residuals·X is minus the loss's gradient in the slopes."""
        residuals = self.weights * (self.y - self.family.mean(eta))
        if self.intercept:
            residuals -= residuals.sum(axis=-1, keepdims=True) * self.weights
        return residuals

    def gradient(self, eta: Array) -> Array:
        return self.X.T @ self.residuals(eta)

    def deviance(self, eta: Array) -> Array:
        return self.family.unit_deviance(self.y, self.family.mean(eta)) @ self.weights


class WorkingSet:
    """The penalised problem on some of the columns, with a quadratic that matches its loss."""

    solver: Covariance | Residual

    def __init__(self, sample: Sample, columns: Array, unit: Array, l1: Array, l2: Array) -> None:
        X = sample.X if len(columns) == len(unit) else sample.X[:, columns]
        self.sample = replace(sample, X=X, mean=sample.mean[columns])
        self.columns, self.unit, self.l1, self.l2 = columns, unit[columns], l1[columns], l2[columns]
        self.X, self.approximated = by_column(X), False
        advantage = 8 if isinstance(X, np.ndarray) else 1
        # The residual form may settle for less only if it must, and tall data converges quickly.
        must = not covariance_pays(len(columns), X.size, advantage)
        self.slack = must * min(1.0, 5 * len(columns) / len(sample.y))
        if self.l2.any():  # the ridge term eases conjugate gradients, and outdates a Newton factor
            advantage = min(advantage, 2)
        self.crossed = covariance_pays(len(columns), X.size, advantage)
        if self.crossed:
            self.rows = X if isinstance(X, np.ndarray) else X.tocsr()
        else:
            self.solver = Residual(self.X, len(sample.y), self.l1, self.l2)

    def solve(self, trail: Trail, lambdas: Array, tol: Tolerance) -> Array:
        """A row for each λ: the standardised coefficients, and then the intercept."""
        sample, known = self.sample, trail.points[:, np.append(self.columns, -1)]
        tol = tol._replace(accept=max(tol.aim, self.slack * tol.accept))
        eta = self.eta(known[-1:])[0]
        mu = sample.family.mean(eta)
        if not self.approximated:
            self._approximate(mu)
        if sample.family is not GAUSSIAN:
            return self._reweight(known, eta, mu, np.append(trail.lambdas, lambdas), tol)
        grad = sample.gradient(eta) * self.unit
        betas = self.solver.solve(known[-1, :-1].copy(), grad, lambdas, tol)
        level = sample.intercept * (sample.weights @ sample.y)
        return np.column_stack([betas, level - betas @ (self.unit * sample.mean)])

    def solutions(self, points: Array) -> Solutions:
        """The same fits in the columns' own units."""
        used = points[:, :-1].any(axis=0)
        slopes = points[:, :-1][:, used] * self.unit[used]
        return Solutions(self.columns[used], slopes, points[:, -1])

    def eta(self, points: Array) -> Array:
        return Solutions(self.columns, points[:, :-1] * self.unit, points[:, -1]).eta(self.sample.X)

    def _approximate(self, mu: Array) -> None:
        """Match the loss's curvature at fitted means `mu`. Centring takes care of the intercept."""
        sample, m = self.sample, len(self.columns)
        weights = sample.weights * sample.family.variance(mu)
        self.curvature, self.approximated = weights.sum(), True
        if not self.crossed:
            assert isinstance(self.solver, Residual)
            self.mean = self.solver.weigh(weights, self.unit, sample.intercept)
        else:
            H, self.mean = cross_products(self.rows, weights, self.unit, sample.intercept)
            self.solver = Covariance(H, self.l1, self.l2)
        one_round = sample.X.size + 30 * len(mu) + m * m
        price = 3 + RENEWAL / one_round + self.crossed * m / 50  # of a new quadratic, in rounds
        self.patience = np.full(1, price)

    def _reweight(
        self, known: Array, eta: Array, mu: Array, lambdas: Array, tol: Tolerance
    ) -> Array:
        sample, k, renewals, solvable = self.sample, len(known), 0, True
        path = np.full((len(lambdas), known.shape[1]), np.nan)
        path[:k] = known
        rows = sample.y, sample.weights, sample.family is POISSON, sample.intercept
        fit, work = np.zeros((5, len(sample.y))), np.empty((4, known.shape[1]))
        fit[KEPT_ETA], fit[KEPT_RESIDUAL] = eta, sample.weights * (sample.y - mu)
        # Rounds in residual form are long, so compiling their loop as well would gain nothing.
        run: Callable[..., Any] = reweighted_path if self.crossed else reweighted_path.py_func
        while solvable and renewals < MAX_RENEWALS:
            stop_if_cancelled()
            forms = (self.solver.form, None) if self.crossed else (None, self.solver.form)
            reached, solvable = run(
                rows, (self.X, self.unit, self.l1, self.l2), *forms, self.mean, self.curvature,
                self.patience, lambdas, *tol, k, path, fit, work,
            )  # fmt: skip
            if reached == len(lambdas):
                return path[len(known) :]
            k, renewals = reached, renewals + 1 if reached == k else 1
            self._approximate(fit[MEAN])
        raise ConvergenceError(
            f"reweighting did not converge at λ = {lambdas[k]:.6g}. The usual cause is separation: "
            "columns with little or no penalty predict y perfectly, so no finite fit exists"
        )
