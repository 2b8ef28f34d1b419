"""Weighted sums of products. They add over rows, so a training set's is the total less a fold's."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mlcourse.design import Matrix
from mlcourse.penalized.jit import kernel

Array = np.ndarray

BLOCK = 1 << 20  # numbers made dense at a time
DENSE_ABOVE = 0.17  # the share of nonzeros from which dense blocks beat the sparse loop


def take_rows(X: Matrix, rows: Array | slice) -> Matrix:
    """Some rows, gathered in the order that X lies in memory."""
    if isinstance(X, np.ndarray) and X.flags.f_contiguous and not isinstance(rows, slice):
        return X.T.take(rows, axis=1).T
    return X[rows]


def shift_to_origin(X: Matrix, weights: Array) -> tuple[Matrix, Array]:
    """Subtract a typical value from columns that lie far from zero, whose squares would cancel."""
    cumulative = np.cumsum(weights)
    draws = np.arange(1, 16) * 0.6180339887 % 1  # evenly spread, with no period
    sample = X[np.searchsorted(cumulative, draws * cumulative[-1])]
    sample = sample.toarray() if sparse.issparse(sample) else sample
    shift = np.where(np.abs(sample[0]) > 10 * np.ptp(sample, axis=0), sample[0], 0.0)
    if not shift.any():
        return X, shift
    if isinstance(X, np.ndarray):
        return X - shift, shift
    return X - sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(shift[None]), shift


@kernel
def _add_sparse_products(
    starts: Array, columns: Array, values: Array, weights: Array, xx: Array
) -> None:
    """xx += X′WX for compressed rows, working on one triangle and then copying it."""
    for i in range(len(starts) - 1):
        where, row = columns[starts[i] : starts[i + 1]], values[starts[i] : starts[i + 1]]
        for a in range(len(row)):
            target, value = xx[where[a]], row[a] * weights[i]
            for b in range(a + 1):
                target[where[b]] += value * row[b]
    for j in range(len(xx)):
        for k in range(j):
            xx[k, j] = xx[j, k]


def compressed(X: sparse.csr_array | sparse.csc_array) -> tuple[Array, Array, Array]:
    """The three arrays of X in the one form that kernels are compiled for."""
    X.sort_indices()
    return (
        X.indptr.astype(np.uint64),
        X.indices.astype(np.uint32),
        np.require(X.data, None, ["C", "W"]),
    )


@dataclass(frozen=True)
class Moments:
    """X′WX, X′WT and T′WT, where the two columns of T are 1 and y."""

    xx: Array
    xt: Array
    tt: Array

    @classmethod
    def of(cls, X: Matrix, y: Array, weights: Array, rows: Array | None = None) -> "Moments":
        """The moments of `rows`, or of all rows. No more than a block is ever made dense."""
        n, p = X.shape
        X = X.tocsr() if sparse.issparse(X) else X
        thin = sparse.issparse(X) and X.nnz < DENSE_ABOVE * n * p
        size = n if thin else max(BLOCK // max(p, 1), 1024)
        total = None
        for start in range(0, n if rows is None else len(rows), size):
            part = slice(start, start + size) if rows is None else rows[start : start + size]
            block = X if rows is None and size >= n else take_rows(X, part)
            moments = cls._of_block(block, y[part], weights[part], thin)
            total = moments if total is None else total.accumulate(moments)
        assert total is not None
        return total

    @classmethod
    def _of_block(cls, X: Matrix, y: Array, weights: Array, thin: bool) -> "Moments":
        root = np.sqrt(weights)
        T = np.array([root, root * y])
        if thin:
            _add_sparse_products(*compressed(X), weights, xx := np.zeros((X.shape[1],) * 2))
            return cls(xx, X.T @ (T * root).T, T @ T.T)
        X = X.toarray() if sparse.issparse(X) else X
        X = X * root[:, None] if (root != 1).any() else X
        return cls(X.T @ X, (T @ X).T, T @ T.T)

    def accumulate(self, other: "Moments") -> "Moments":
        """Add `other` in place."""
        for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True):
            mine += theirs
        return self

    def copy(self) -> "Moments":
        return Moments(self.xx.copy(), self.xt.copy(), self.tt.copy())

    def __sub__(self, other: "Moments") -> "Moments":
        return Moments(self.xx - other.xx, self.xt - other.xt, self.tt - other.tt)

    def squared_error(self, intercepts: Array, slopes: Array) -> Array:
        """The weighted mean of (y − b₀ − x′b)² for each row of `slopes`."""
        t = np.column_stack([intercepts, -np.ones(len(intercepts))])
        total = np.einsum("kj,kj->k", slopes @ self.xx + 2 * t @ self.xt.T, slopes)
        return np.maximum(total + np.einsum("kj,kj->k", t @ self.tt, t), 0) / self.tt[0, 0]


@kernel
def standardize_in_place(xx: Array, weight: float, mean: Array, offset: Array, unit: Array) -> None:
    """Turn X′WX into the mean products of the columns (x − mean + offset)·unit."""
    for j in range(len(xx)):
        row, m, o, u = xx[j], mean[j], offset[j], unit[j]
        for k in range(len(row)):
            row[k] = (row[k] * (1 / weight) - m * mean[k] + o * offset[k]) * (u * unit[k])
