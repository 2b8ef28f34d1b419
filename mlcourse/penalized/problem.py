"""One training set, ready to be solved at any λ.

Solvers work on standardised columns z = (x − mean)·unit, where a column's unit is 1/sd, or 0 if it
is constant or left out. With `standardize=False` they still do, and the penalty is rescaled.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlcourse.design import Matrix
from mlcourse.families import GAUSSIAN, Family
from mlcourse.penalized.penalty import Penalty
from mlcourse.penalized.spectral import has_closed_form, ridge_path
from mlcourse.threads import stop_if_cancelled

Array = np.ndarray

AIM = 2e-5  # the KKT violation allowed, as a share of the largest gradient at λmax
ACCEPT = 1e-4  # and at worst, as a share of y's standard deviation; half that if reweighted


class Tolerance(NamedTuple):
    aim: float
    accept: float  # in residual form, once sweeps have been costly
    step: float  # reweighting's last step, as a share of the largest coefficient


@dataclass(frozen=True)
class Solutions:
    """Fits at consecutive λ. Columns that are not listed have a slope of zero."""

    columns: Array
    slopes: Array  # (λ, columns)
    intercepts: Array

    def __getitem__(self, which: Array | slice) -> "Solutions":
        return Solutions(self.columns, self.slopes[which], self.intercepts[which])

    def __len__(self) -> int:
        return len(self.intercepts)

    def eta(self, X: Matrix) -> Array:
        """The linear predictor, shaped (λ, rows of X)."""
        used = X if len(self.columns) == X.shape[1] else X[:, self.columns]
        product = self.slopes @ used.T if isinstance(X, np.ndarray) else (used @ self.slopes.T).T
        return np.add(product, self.intercepts[:, None], order="C")

    @classmethod
    def join(cls, parts: list["Solutions"], p: int) -> "Solutions":
        used = np.zeros(p, dtype=bool)
        for part in parts:
            used[part.columns[part.slopes.any(axis=0)]] = True
        position, start = np.cumsum(used) - 1, 0
        slopes = np.zeros((sum(map(len, parts)), used.sum()))
        for part in parts:
            kept = used[part.columns]
            slopes[start : start + len(part), position[part.columns[kept]]] = part.slopes[:, kept]
            start += len(part)
        return cls(np.flatnonzero(used), slopes, np.concatenate([s.intercepts for s in parts]))


@dataclass(frozen=True)
class Point:
    """Standardised coefficients on the way to a solution, and minus the loss's gradient there."""

    beta: Array
    intercept: float
    grad: Array


class Problem(ABC):
    """Its data may have been shifted towards zero; so are the solutions, until `unshifted`."""

    shift: tuple[Array, float]  # what was taken from the columns and from y
    origin: Point  # the fit with no slopes
    null_deviance: float  # its mean deviance

    def __init__(self, family: Family, penalty: Penalty, variance: Array, y_scale: float) -> None:
        self.family, self.penalty, self.y_scale = family, penalty, y_scale
        self.usable = (variance > 0) & (penalty.factors < np.inf)
        self.unit = self.usable / np.sqrt(np.where(self.usable, variance, 1))
        self.penalized = self.usable & (penalty.factors > 0)
        scale = 1.0 if penalty.standardize else self.unit
        self.strength = np.where(self.usable, penalty.factors, 0) * scale
        self.l1 = np.where(self.usable, penalty.l1_ratio * self.strength, np.inf)
        self.l2 = (1 - penalty.l1_ratio) * self.strength * scale
        if family is GAUSSIAN:
            self.l2 /= y_scale  # glmnet standardises y too, which changes only the ridge term

    @abstractmethod
    def descend(self, lambdas: Array, l1: Array, start: Point) -> Iterator[Solutions]:
        """Solve for each λ in turn by coordinate descent, a batch at a time."""

    @abstractmethod
    def point(self, solution: Solutions) -> Point:
        """The last of these solutions, as a place to start from."""

    @abstractmethod
    def deviance(self, solutions: Solutions) -> Array:
        """The weighted mean deviance of each solution on the training rows."""

    @abstractmethod
    def hessian(self, columns: Array, solution: Solutions) -> Array:
        """The loss's curvature in these standardised columns, at one solution."""

    @abstractmethod
    def hessian_times(self, vectors: Array) -> Array:
        """vectors·Z′WZ, for one vector or a row of several."""

    @abstractmethod
    def with_intercepts(self, columns: Array, betas: Array) -> Solutions:
        """Least-squares solutions from their standardised coefficients."""

    def unshifted(self, solutions: Solutions) -> Solutions:
        """The same fits, for the columns and y as they were given."""
        x_shift, y_shift = self.shift
        moved = y_shift - solutions.slopes @ x_shift[solutions.columns]
        return replace(solutions, intercepts=solutions.intercepts + moved)

    def tolerance(self, start: Point) -> Tolerance:
        tol, scale = self.penalty.tol, max(float(np.abs(start.grad).max()), 1e-6 * self.y_scale)
        aim = (tol or AIM) * scale
        accept = ACCEPT * self.y_scale / (1 if self.family is GAUSSIAN else 2)
        return Tolerance(aim, aim if tol else accept, tol or AIM)

    @cached_property
    def null(self) -> Point:
        """The fit with only the intercept and the unpenalised columns."""
        if (self.penalized == self.usable).all():
            return self.origin
        shut_out = np.where(self.usable & ~self.penalized, 0, np.inf)
        return self.point(next(self.descend(np.full(1, 1e-300), shut_out, self.origin)))

    @cached_property
    def lambda_max(self) -> float:
        """The smallest λ at which every penalised slope is zero. Ridge has none, so pretends."""
        ratio = self.penalty.l1_ratio
        start = self.origin if ratio == 0 and self.family is not GAUSSIAN else self.null
        pull = np.abs(start.grad[self.penalized]) / self.strength[self.penalized]
        return float(pull.max(initial=1e-100)) / max(ratio, 0.001)

    def solve(self, lambdas: Array) -> Iterator[Solutions]:
        """The solutions at descending `lambdas`, in batches."""
        if has_closed_form(self):
            yield self.with_intercepts(*ridge_path(self, lambdas))
            return
        steps, wanted = self._with_stepping_stones(lambdas)
        for batch in self.descend(steps, self.l1, self.null):
            stop_if_cancelled()
            keep, wanted = wanted[: len(batch)], wanted[len(batch) :]
            if keep.any():
                yield batch if keep.all() else batch[keep]

    def _with_stepping_stones(self, lambdas: Array) -> tuple[Array, Array]:
        """Fill wide gaps between λmax and the wanted λ, so that each warm start is a good one."""
        stones = self.lambda_max * 0.6 ** np.arange(1, 21)
        stones = stones[stones > lambdas[-1]]
        next_wanted = lambdas[np.searchsorted(-lambdas, -stones)]
        steps = np.concatenate([lambdas, stones[next_wanted < 0.6 * stones]])
        order = np.argsort(-steps, kind="stable")
        return steps[order], order < len(lambdas)
