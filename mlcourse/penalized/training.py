"""Prepare the data once, and hand out a `Problem` for all rows or for any fold's training rows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from mlcourse.design import Design, Matrix
from mlcourse.design.values import require_memory, require_variation
from mlcourse.families import GAUSSIAN
from mlcourse.penalized.covariance import CovarianceProblem
from mlcourse.penalized.moments import Moments, shift_to_origin, take_rows
from mlcourse.penalized.penalty import Penalty
from mlcourse.penalized.problem import Problem
from mlcourse.penalized.quadratic import covariance_pays
from mlcourse.penalized.screening import ScreenedProblem
from mlcourse.penalized.working import Sample
from mlcourse.threads import core_count

Array = np.ndarray

KEPT_MOMENTS = 2**25  # numbers (268 MB); past this, a fold's moments are formed again when needed
CANCELLED = 1e-6  # a variance this far below the squares it came from has lost too many digits


def workers_for(design: Design, folds: int = 1) -> int:
    """Threads do not pay on small jobs."""
    work = (design.X.size + 20 * design.X.shape[1]) * (1 if design.family is GAUSSIAN else 2)
    return core_count() if work * folds > 2e5 and work > 5e3 else 1


def dense_pays(cells: int, entries: int) -> bool:
    """Dense entries are several times quicker to visit, which pays while they fit in cache."""
    return cells <= min(5 * entries + 60_000, 500_000)


class Training:
    """A design, shifted towards zero, in covariance form if that pays and by column otherwise."""

    def __init__(
        self,
        design: Design,
        penalty: Penalty,
        mapper: Callable[..., Iterator[Any]] = map,
        parts: list[Array] | None = None,
    ) -> None:
        """`parts`, if given, partition the rows into the test sets that will be asked for."""
        self.design, self.penalty = design, penalty
        (n, p), gaussian = design.X.shape, design.family is GAUSSIAN
        self.covariance = gaussian and covariance_pays(p, design.X.size, advantage=2)
        if (per_fit := 3 * p * p if self.covariance else design.X.size + 100 * p + 40 * n) > 1e6:
            require_memory((core_count() + 1) * per_fit, f"a path on {n:,} rows and {p:,} columns")
        self.weights = design.weights / design.weights.max()
        by_row = self.covariance and sparse.issparse(design.X)
        self.rows = design.X.tocsr() if by_row else design.X
        if not self.covariance and sparse.issparse(design.X) and dense_pays(n * p, design.X.size):
            self.rows = design.X.toarray(order="F")
        self.X, self.shift = shift_to_origin(self.rows, self.weights)
        self.y_shift = np.average(design.y, weights=self.weights) * (gaussian and design.intercept)
        self.y = design.y - self.y_shift
        self.parts: list[Moments] = []
        if self.covariance:
            self._form_moments(mapper, parts)
        else:
            self.columns = _copy_by_column(self.X if design.intercept else self.rows)
            self.squares = self.X.power(2) if sparse.issparse(self.X) else self.X**2
            self.rough = _single_precision(self.columns)

    def _form_moments(
        self, mapper: Callable[..., Iterator[Any]], parts: list[Array] | None
    ) -> None:
        n, p = self.X.shape
        if parts is not None and len(parts) * (p + 20) ** 2 <= KEPT_MOMENTS:
            self.parts = list(mapper(self.moments, parts))
            first, *others = self.parts
        else:
            chunks = np.array_split(np.arange(n), 1 if mapper is map else min(core_count(), n))
            first, *others = mapper(self.moments, chunks)
        self.total = first.copy()
        for other in others:
            self.total.accumulate(other)

    def moments(self, rows: Array) -> Moments:
        return Moments.of(self.X, self.y, self.weights, rows)

    def problem(self) -> Problem:
        """The problem on all rows."""
        moments = self.total.copy() if self.covariance else None
        mean, variance, _ = self._spread(self.weights, moments)
        return self._problem(self.weights, moments, mean, variance)

    def problem_without(self, test: Array, part: Moments | None) -> Problem | None:
        """The problem on the other rows, or None if sharing would lose too many digits."""
        weights, moments = self.weights.copy(), None
        weights[test] = 0
        require_variation(self.y, weights, "y in the training rows")
        if self.covariance:
            moments = self.total - (part or self.moments(test))
            (weight, y_sum), (_, y_squares) = moments.tt
            if weight < CANCELLED * self.total.tt[0, 0] or (
                y_squares - y_sum**2 / weight < CANCELLED * self.total.tt[1, 1]
            ):
                return None
        mean, variance, accurate = self._spread(weights, moments)
        return self._problem(weights, moments, mean, variance) if accurate else None

    def _spread(self, weights: Array, moments: Moments | None) -> tuple[Array, Array, bool]:
        """Each column's mean and variance (exactly 0 if constant), and whether all are accurate."""
        total = weights.sum()
        if moments is None:
            mean, squares = weights @ self.X / total, weights @ self.squares / total
            variance = squares - mean**2
        else:
            mean, squares = moments.xt[:, 0] / total, self.total.xx.diagonal() / total
            variance = moments.xx.diagonal() / total - mean**2
        doubtful = np.flatnonzero((variance < CANCELLED * squares) & (squares > 0))
        constant = _is_constant(self.X, doubtful, weights > 0)
        variance[doubtful[constant]] = 0
        return mean, variance, bool(constant.all())

    def _problem(
        self, weights: Array, moments: Moments | None, mean: Array, variance: Array
    ) -> Problem:
        family, intercept = self.design.family, self.design.intercept
        problem: Problem
        if moments is None:
            weights, mean = weights / weights.sum(), mean * intercept
            sample = Sample(self.columns, *self.rough, self.y, weights, family, intercept, mean)
            problem = ScreenedProblem(sample, variance, self.penalty)
        else:
            shift = None if intercept else self.shift
            problem = CovarianceProblem(moments, variance, self.penalty, shift)
        problem.shift = self.shift * intercept, self.y_shift
        return problem

    def on_rows(self, design: Design, rows: Array) -> "Training":
        """A fresh start from some rows of `design`, for folds that cannot share this one's work."""
        X, y, weights = take_rows(design.X, rows), design.y[rows], design.weights[rows]
        require_variation(y, weights, "y in the training rows")
        return Training(replace(design, X=X, y=y, weights=weights), self.penalty)


def _copy_by_column(X: Matrix) -> Matrix:
    """Our own copy: a path keeps it, and the caller may go on to change theirs."""
    return X.tocsc(copy=True) if sparse.issparse(X) else np.array(X, order="F")


def _single_precision(X: Matrix) -> tuple[Matrix, Array]:
    """X·unit as float32, and the unit of each column, chosen so that none overflows."""
    unit = 1 / np.maximum(abs(X).sum(axis=0), 1e-150)
    if not sparse.issparse(X):
        return np.multiply(X, unit, out=np.empty_like(X, dtype=np.float32)), unit
    values = (X.data * np.repeat(unit, np.diff(X.indptr))).astype(np.float32)
    return sparse.csc_array((values, X.indices, X.indptr), shape=X.shape), unit


def _is_constant(X: Matrix, columns: Array, rows: Array) -> Array:
    if not len(columns):
        return np.ones(0, dtype=bool)
    block = X[:, columns][rows]
    spread = block.max(axis=0) - block.min(axis=0)
    return (spread.toarray() if sparse.issparse(spread) else spread).ravel() == 0
