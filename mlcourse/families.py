"""Response families, and the measures that score predictions of each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

Array = np.ndarray
Scale = Literal["response", "link"]

EPS = float(np.finfo(float).eps)


def _x_log_x_over(x: Array, y: Array) -> Array:
    """x·log(x / y), which is 0 at x = 0."""
    return x * np.log(np.where(x > 0, x, 1.0) / y)


class Family:
    """A distribution for y with its canonical link: the mean of y is `mean(eta)`, eta = b0 + Xb."""

    name: str
    measures: tuple[str, ...]  # the default comes first

    def link(self, mu: Array) -> Array:
        raise NotImplementedError

    @staticmethod
    def mean(eta: Array) -> Array:
        raise NotImplementedError

    @staticmethod
    def variance(mu: Array) -> Array:
        """The variance at `mu`, which is also the weight of a row in reweighted least squares."""
        raise NotImplementedError

    def unit_deviance(self, y: Array, mu: Array) -> Array:
        """Each row's deviance: twice the log likelihood that it loses against a perfect fit."""
        raise NotImplementedError

    @staticmethod
    def loss(y: Array, eta: Array) -> Array:
        """Each row's negative log likelihood, up to a constant. Unlike deviance, it has no cap."""
        raise NotImplementedError

    def log_likelihood(self, y: Array, weights: Array, deviance: float) -> float:
        """The maximised log likelihood of a fit with this deviance, as R counts it."""
        raise NotImplementedError

    def on_scale(self, eta: Array, type: Scale) -> Array:
        if type not in ("response", "link"):
            raise ValueError(f"type must be 'response' or 'link', not {type!r}")
        return eta if type == "link" else self.mean(eta)

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Callable[[str], "Family"], tuple[str]]:
        return get_family, (self.name,)


class Gaussian(Family):
    name = "gaussian"
    measures = ("mse", "deviance", "mae")

    def link(self, mu: Array) -> Array:
        return mu

    @staticmethod
    def mean(eta: Array) -> Array:
        return eta

    @staticmethod
    def variance(mu: Array) -> Array:
        return np.ones_like(mu)

    def unit_deviance(self, y: Array, mu: Array) -> Array:
        return (y - mu) ** 2

    @staticmethod
    def loss(y: Array, eta: Array) -> Array:
        return (y - eta) ** 2 / 2

    def log_likelihood(self, y: Array, weights: Array, deviance: float) -> float:
        used = weights[weights > 0]
        n = len(used)
        with np.errstate(divide="ignore"):
            return float(np.log(used).sum() - n * (np.log(2 * np.pi * deviance / n) + 1)) / 2


class Binomial(Family):
    name = "binomial"
    measures = ("deviance", "class", "auc", "mse", "mae")

    def link(self, mu: Array) -> Array:
        return np.log(mu / (1 - mu))

    @staticmethod
    def mean(eta: Array) -> Array:
        return 1 / (1 + np.exp(np.minimum(-eta, 700.0)))

    @staticmethod
    def variance(mu: Array) -> Array:
        return np.maximum(mu * (1 - mu), EPS)

    def unit_deviance(self, y: Array, mu: Array) -> Array:
        return -2 * np.log(np.maximum(np.where(y > 0, mu, 1 - mu), EPS))  # R's floor

    @staticmethod
    def loss(y: Array, eta: Array) -> Array:
        return np.log1p(np.exp(-np.abs(eta))) + np.maximum(eta, 0) - y * eta

    def log_likelihood(self, y: Array, weights: Array, deviance: float) -> float:
        return -deviance / 2


class Poisson(Family):
    name = "poisson"
    measures = ("deviance", "mse", "mae")

    def link(self, mu: Array) -> Array:
        return np.log(mu)

    @staticmethod
    def mean(eta: Array) -> Array:
        return np.exp(np.minimum(eta, 300.0))

    @staticmethod
    def variance(mu: Array) -> Array:
        return np.maximum(mu, EPS)

    def unit_deviance(self, y: Array, mu: Array) -> Array:
        return 2 * (_x_log_x_over(y, np.maximum(mu, EPS)) - (y - mu))

    @staticmethod
    def loss(y: Array, eta: Array) -> Array:
        return Poisson.mean(eta) - y * eta

    def log_likelihood(self, y: Array, weights: Array, deviance: float) -> float:
        from scipy.special import gammaln

        saturated = _x_log_x_over(y, np.ones(1)) - y - gammaln(y + 1)
        return float(weights @ saturated) - deviance / 2


GAUSSIAN, BINOMIAL, POISSON = Gaussian(), Binomial(), Poisson()
FAMILIES = {family.name: family for family in (GAUSSIAN, BINOMIAL, POISSON)}


def get_family(family: str | Family) -> Family:
    if isinstance(family, Family):
        return family
    if not isinstance(family, str) or family not in FAMILIES:
        raise ValueError(f"family must be one of {', '.join(FAMILIES)}, not {family!r}")
    return FAMILIES[family]


def _auc(y: Array, score: Array, weights: Array) -> float:
    """The chance that a random 1 outscores a random 0, with ties counting half."""
    _, rank = np.unique(score, return_inverse=True)
    ones, zeros = np.bincount(rank, weights * y), np.bincount(rank, weights * (1 - y))
    if not (ones.any() and zeros.any()):
        raise ValueError("auc needs both classes among the held-out rows; use ml.Stratified folds")
    return float(ones @ (np.cumsum(zeros) - zeros / 2) / (ones.sum() * zeros.sum()))


@dataclass(frozen=True)
class Measure:
    """A way to score predicted means. Lower is better, except for auc."""

    name: str
    family: Family

    @property
    def higher_is_better(self) -> bool:
        return self.name == "auc"

    def losses(self, y: Array, mu: Array) -> Array:
        """Each row's loss. auc has none, since it ranks rows against each other."""
        match self.name:
            case "deviance":
                return self.family.unit_deviance(y, mu)
            case "mse":
                return (y - mu) ** 2
            case "mae":
                return np.abs(y - mu)
            case "class":
                return ((mu > 0.5) != y).astype(float)
        raise ValueError(f"{self.name} cannot score a single row; use folds with more rows")

    def score(self, y: Array, mu: Array, weights: Array) -> Array:
        """The weighted score of `mu`, shaped (rows,) or (models, rows): one number per model."""
        if self.name == "auc":
            return np.apply_along_axis(lambda row: _auc(y, row, weights), -1, mu)
        return self.losses(y, mu) @ weights / weights.sum()


def get_measure(measure: str | None, family: Family) -> Measure:
    if measure is not None and measure not in family.measures:
        choices = ", ".join(family.measures)
        raise ValueError(f"measure must be one of {choices} for {family.name} y, not {measure!r}")
    return Measure(measure or family.measures[0], family)
