"""The linear algebra under every unpenalised fit: a QR factorisation that sets aside aliases."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from mlcourse.design import Design
from mlcourse.design.values import require_memory
from mlcourse.families import Array
from mlcourse.threads import one_blas_thread

# R aliases a column when the columns to its left explain all but this share of its length.
LM_TOLERANCE, GLM_TOLERANCE = 1e-7, 1e-11


def suitable_threads(design: Design) -> AbstractContextManager[object]:
    """One BLAS thread, unless the design is very wide, or too small for BLAS to start more.

    On narrow blocks, threads wait for each other longer than they work, above all under load.
    """
    n, p = design.X.shape
    if n * (p + 2) < 5000 or p > 1000:
        return nullcontext()
    return one_blas_thread()


def model_matrix(design: Design) -> Array:
    """The dense matrix A of the model: a column of ones, if there is an intercept, then X."""
    n, p = design.X.shape
    require_memory(3 * n * p, f"an unpenalised fit of {n:,} rows and {p:,} columns")
    A = np.empty((n, p + design.intercept), order="F")
    A[:, : int(design.intercept)] = 1
    for rows in row_blocks(A):
        block = design.X[rows]
        A[rows, int(design.intercept) :] = block.toarray() if sparse.issparse(block) else block
    return A


def row_blocks(A: Array) -> Iterator[slice]:
    """The rows of A, in blocks small enough to stay in the processor's cache."""
    size = max(2**17 // (A.shape[1] + 1), 8 * A.shape[1])
    return (slice(start, start + size) for start in range(0, len(A), size))


def compress(A: Array, y: Array, weights: Array) -> tuple[Array, Array]:
    """A triangular R and a short z with |z - Rb|² = Σw(y - Ab)² for every b.

    They are the triangle of the QR factorisation of √w [A y], built a block of rows at a time.
    """
    triangle = np.zeros((0, A.shape[1] + 1))
    for rows in row_blocks(A):
        root, done = np.sqrt(weights[rows]), len(triangle)
        stack = np.empty((done + len(root), triangle.shape[1]), order="F")
        stack[:done], stack[done:, -1] = triangle, root * y[rows]
        np.multiply(A[rows], root[:, None], out=stack[done:, :-1])
        packed = lapack.dgeqrf(stack, lwork=64 * stack.shape[1], overwrite_a=True)[0]
        triangle = np.triu(packed[: stack.shape[1]])
    return triangle[:, :-1], triangle[:, -1]


def lengths(A: Array) -> Array:
    """The Euclidean length of each column."""
    return np.sqrt(np.einsum("ij,ij->j", A, A))


def independent(R: Array, floors: Array) -> Array:
    """Left to right, the columns of a triangular R that add more than their floor of new length."""
    m, p = R.shape
    if m >= p and (np.abs(R.diagonal()) > floors).all():
        return np.arange(p)
    kept: list[int] = []
    basis = np.empty((min(m, p), m))
    for j, column in enumerate(R.T):
        earlier = basis[: len(kept)]
        for _ in range(2):  # Gram-Schmidt; the second pass removes the rounding of the first
            column = column - earlier @ column @ earlier
        if (length := np.sqrt(column @ column)) > floors[j] and len(kept) < m:
            basis[len(kept)] = column / length
            kept.append(j)
    return np.array(kept, dtype=np.intp)


def least_squares(
    A: Array, y: Array, weights: Array, tolerance: float
) -> tuple[Array, Array, Array]:
    """Minimise Σw(y - Ab)². Return the columns kept, their b, and S with SS' = (A'WA)⁻¹."""
    R, z = compress(A, y, weights)
    kept = independent(R, tolerance * lengths(R))
    if len(kept) < A.shape[1]:
        R, z = compress(R[:, kept], z, np.ones(len(z)))
    S = invert_triangle(R[: len(kept)])
    return kept, S @ z[: len(kept)], S


def invert_triangle(R: Array) -> Array:
    return lapack.dtrtri(R)[0] if R.size else R
