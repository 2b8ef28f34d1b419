"""The timed jobs. Their data is simulated, but for swiss, orange juice and the semiconductors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

import mlcourse as ml

OJ_FORMULA = "logmove ~ log(price) * brand * feat + C(store) * brand"

Data = tuple[Any, np.ndarray]


@dataclass(frozen=True)
class Job:
    name: str
    make: Callable[[], Data]
    target: float = 1  # times cv.glmnet's speed
    family: str = "gaussian"
    l1_ratio: float = 1
    folds: int | str = 10
    lambdas: tuple[float, ...] | None = None
    formula: str | None = None  # on the orange juice frame


def respond(X: Any, rng: np.random.Generator, signals: int, family: str = "gaussian") -> Data:
    """A response that depends on `signals` columns, with as much noise as signal."""
    beta = np.zeros(X.shape[1])
    beta[rng.choice(len(beta), signals, replace=False)] = rng.normal(size=signals)
    eta = X @ beta
    eta = (eta - eta.mean()) / eta.std()
    if family == "binomial":
        return X, rng.binomial(1, 1 / (1 + np.exp(-2 * eta))).astype(float)
    if family == "poisson":
        return X, rng.poisson(np.exp(eta.clip(-4, 4) / 2)).astype(float)
    return X, eta + rng.normal(size=len(eta))


def correlated(
    n: int, p: int, correlation: float, density: float = 1, seed: int = 0, family: str = "gaussian"
) -> Data:
    """Every pair of columns has the same correlation, before entries are zeroed at random."""
    rng = np.random.default_rng(seed)
    shared = correlation**0.5 * rng.normal(size=(n, 1))
    if density == 1:
        X = (1 - correlation) ** 0.5 * rng.normal(size=(n, p)) + shared
    else:
        X = sparse.random_array((n, p), density=density, rng=rng, format="csc")
        X.data = (1 - correlation) ** 0.5 * rng.normal(size=X.nnz) + shared[X.indices, 0]
    return respond(X, rng, min(p // 2, 30), family)


def text_like(n: int = 20_000, p: int = 50_000, words: int = 60) -> Data:
    """Counts of `words` words a row, drawn from a vocabulary with a few common and many rare."""
    rng = np.random.default_rng(0)
    frequency = 1 / (np.arange(p) + 100)
    drawn = rng.choice(p, n * words, p=frequency / frequency.sum())
    rows = np.repeat(np.arange(n), words)
    X = sparse.csc_array((np.ones(n * words), (rows, drawn)), shape=(n, p))
    return X, respond(X[:, :5000], rng, 500)[1]


def comscore(copies: int = 1) -> Data:
    draws = [ml.datasets.simulate_comscore(seed) for seed in range(copies)]
    X = sparse.vstack([draw.X.to_scipy() for draw in draws], format="csc")
    return X, np.log(np.concatenate([draw.spend for draw in draws]))


def orange_juice() -> Data:
    oj = ml.datasets.load_oj()
    return ml.design_matrix(OJ_FORMULA, oj).to_scipy(), oj["logmove"].to_numpy()


def semiconductor() -> Data:
    frame = ml.datasets.load_semiconductor()
    return frame.drop(columns="fail").to_numpy(), frame["fail"].to_numpy(float)


def swiss() -> Data:
    frame = ml.datasets.load_collinear_swiss()
    scaled = ((frame - frame.mean()) / frame.std()).to_numpy()
    return scaled[:, 1:], scaled[:, 0]


GRID = tuple(np.arange(1000, -1, -1) / 1000)

TABLE = [
    Job("Comscore shape", comscore, 15),
    Job("tall dense", partial(correlated, 50_000, 200, 0.5), 15),
    Job("orange juice", orange_juice, 10, formula=OJ_FORMULA),
    Job("wide dense", partial(correlated, 300, 10_000, 0.5), 3),
    Job("text-like", text_like, 3),
    Job("semiconductors", semiconductor, 4, family="binomial"),
    Job("Comscore shape, ridge", comscore, 5, l1_ratio=0),
    Job("swiss lasso", swiss, 5, lambdas=GRID),
    Job("swiss ridge", swiss, 5, l1_ratio=0, lambdas=GRID),
    Job("swiss lasso, leave-one-out", swiss, 5, lambdas=GRID, folds="loo"),
    Job("swiss ridge, leave-one-out", swiss, 5, l1_ratio=0, lambdas=GRID, folds="loo"),
]


def sweep(count: int, seed: int) -> Iterator[Job]:
    """Shapes, families and penalties drawn at random, with up to three million stored entries."""
    rng = np.random.default_rng(seed)
    while count:
        n, p = int(10 ** rng.uniform(1.7, 4.5)), int(10 ** rng.uniform(0.8, 4.3))
        density = float(rng.choice([1, 1, 0.3, 0.05, 0.005]))
        correlation = float(rng.choice([0, 0.5, 0.9, 0.99]))
        family = str(rng.choice(["gaussian", "gaussian", "binomial", "poisson"]))
        l1_ratio = float(rng.choice([1, 1, 1, 0.5, 0.1, 0]))
        if n * p * density <= 3e6 and min(n, p) * density >= 3:
            count -= 1
            make = partial(correlated, n, p, correlation, density, int(rng.integers(2**31)), family)
            shape = f"{n:,} × {p:,}, density {density:g}, correlation {correlation:g}"
            name = f"{shape}, {family}, l1_ratio {l1_ratio:g}"
            yield Job(name, make, family=family, l1_ratio=l1_ratio)
