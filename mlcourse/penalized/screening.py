"""Any family and any number of columns: solve on a working set, then check all the others."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from mlcourse.families import GAUSSIAN
from mlcourse.penalized.penalty import Penalty
from mlcourse.penalized.problem import Point, Problem, Solutions
from mlcourse.penalized.quadratic import covariance_pays, cross_products
from mlcourse.penalized.working import Sample, Trail, WorkingSet

Array = np.ndarray

BATCH = 16  # λ solved between checks, so that one matrix product checks them all
FEW = 32  # columns; so few are not worth screening
GROWTH = 1.5  # at most this many candidates for each column that is in use
LIKELY = 0.85  # columns forecast to come this close to entering join the working set


class ScreenedProblem(Problem):
    def __init__(self, sample: Sample, variance: Array, penalty: Penalty) -> None:
        self.sample = sample
        family, y, weights = sample.family, sample.y, sample.weights
        level = float(family.link(weights @ y)) if sample.intercept else 0.0
        eta = np.full(len(y), level)
        self.null_deviance = float(sample.deviance(eta))
        y_scale = np.sqrt(weights @ (y - family.mean(eta)) ** 2)
        super().__init__(family, penalty, variance, y_scale)
        self.origin = Point(np.zeros(len(variance)), level, sample.gradient(eta) * self.unit)

    def descend(self, lambdas: Array, l1: Array, start: Point) -> Iterator[Solutions]:
        tol, working = self.tolerance(start), None
        trail = Trail(np.full(1, np.inf), np.append(start.beta, start.intercept)[None])
        per_l1 = 1 / np.maximum(l1, 1e-100)
        # A column enters the model when its |gradient| / (λ·l1), here called its claim, reaches 1.
        claim = (np.abs(start.grad) + tol.aim) * per_l1 / max(lambdas[:BATCH][-1], 1e-100)
        keep = (start.beta != 0) | (l1 == 0)
        while len(lambdas):
            columns = self._choose(keep, claim, l1, working)
            if working is None or columns is not working.columns:
                working = WorkingSet(self.sample, columns, self.unit, l1, self.l2)
            outside = per_l1.copy()
            outside[columns] = 0
            quick = not outside.any() and self.sample.X.size < 10**5
            batch = lambdas[: 2 * BATCH if quick else BATCH]
            points, good = working.solve(trail, batch, tol), len(batch)
            keep[columns] = True  # if no λ is good, the set must grow until it is enough
            if outside.any():
                grads = self._rough_gradients(working.eta(points))
                missed = (np.abs(grads) - tol.aim / 4) * outside > batch[:, None]
                good = int(np.append(missed.any(axis=1), True).argmax())
                if good:
                    keep = l1 == 0
                    keep[columns] |= points[good - 1 :, :-1].any(axis=0)
                if good < len(lambdas):
                    claim = _forecast(batch, grads, lambdas[good:][:BATCH][-1]) * per_l1
                    claim += 1e3 * missed[min(good, len(batch) - 1)]
            if good:
                yield working.solutions(points[:good])
                trail = trail.extended(batch[:good], points[:good], columns)
            lambdas = lambdas[good:]

    def _choose(self, keep: Array, claim: Array, l1: Array, current: WorkingSet | None) -> Array:
        """The columns to keep and the likeliest others; the current set if that holds them."""
        others, bar = np.where(keep, 0, claim), LIKELY
        room = max(int(GROWTH * keep.sum()), 200)
        if np.count_nonzero(others >= bar) > room:
            bar = np.partition(others, -room)[-room] * (1 - 1e-5)  # duplicates come together
        chosen, X = keep | (others >= bar), self.sample.X
        everything = chosen.mean() > 0.8 or len(chosen) <= FEW
        if sparse.issparse(X) and self.family is GAUSSIAN:  # the residual form screens by itself
            everything |= not covariance_pays(chosen.sum(), np.diff(X.indptr) @ chosen)
        if everything:
            chosen = l1 < np.inf
        if current is not None and chosen[current.columns].sum() == chosen.sum():
            return current.columns
        return np.flatnonzero(chosen)

    def _rough_gradients(self, etas: Array) -> Array:
        """Every column's gradient at every fit, in one single-precision product."""
        residuals = (self.sample.residuals(etas) / self.y_scale).astype(np.float32)
        rescale = self.unit / self.sample.rough_unit * self.y_scale
        return np.ascontiguousarray(residuals @ self.sample.rough) * rescale

    def point(self, solution: Solutions) -> Point:
        beta, eta = np.zeros(len(self.unit)), solution[-1:].eta(self.sample.X)[0]
        beta[solution.columns] = solution.slopes[-1] / self.unit[solution.columns]
        return Point(beta, solution.intercepts[-1], self.sample.gradient(eta) * self.unit)

    def deviance(self, solutions: Solutions) -> Array:
        return self.sample.deviance(solutions.eta(self.sample.X))

    def with_intercepts(self, columns: Array, betas: Array) -> Solutions:
        slopes = betas * self.unit[columns]
        return Solutions(
            columns, slopes, self.origin.intercept - slopes @ self.sample.mean[columns]
        )

    def hessian(self, columns: Array, solution: Solutions) -> Array:
        sample = self.sample
        mu = self.family.mean(solution.eta(sample.X)[0])
        X, weights = sample.X[:, columns], sample.weights * self.family.variance(mu)
        return cross_products(X, weights, self.unit[columns], sample.intercept)[0]

    def hessian_times(self, vectors: Array) -> Array:
        X, mean, slopes = self.sample.X, self.sample.mean, vectors * self.unit
        fitted = slopes @ X.T - (slopes @ mean)[..., None]
        return (fitted * self.sample.weights) @ X * self.unit


def _forecast(lambdas: Array, grads: Array, target: float) -> Array:
    """|gradient| / λ at `target`, if each gradient goes on as it has been going."""
    last, earlier = len(lambdas) - 1, max(len(lambdas) - 4, 0)
    span = lambdas[earlier] - lambdas[last]
    reach = min((lambdas[last] - target) / span, 4) if span > 0 else 0.0
    ahead = np.abs(grads[last] + reach * (grads[last] - grads[earlier])) / max(target, 1e-100)
    return np.maximum(ahead, np.abs(grads[last]) / max(lambdas[last], 1e-100))
