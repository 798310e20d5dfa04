"""Krylov methods, for matrices on which plain rounds gain too little, such as those of roads.

The leading eigenvector is found by Krylov-Schur (Stewart, 2001), and a linear system is solved by
restarted GMRES (Saad and Schultz, 1986). SciPy's need each vector whole. A step takes one product
and O(BASIS × vertices).
"""

from collections.abc import Callable

import numpy as np

from kiteboxes.kernels.vectors.arithmetic import appendable, combined, inner_products
from kiteboxes.kernels.vectors.space import Space, Vector
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.placement import frugal

TOLERANCE = 1e-10
NOT_AN_EIGENVECTOR = 1e-6
BASIS, KEPT = 20, 10
"""The most vectors in a basis, and how many of the best a restart keeps."""
MOST_RESTARTS = 1000

Multiply = Callable[[Vector], Vector]


class Arnoldi:
    """An orthonormal basis. The product of its vector j is the basis times `matrix[:, j]`."""

    def __init__(self, space: Space, multiply: Multiply, start: Vector) -> None:
        self.space, self.multiply = space, multiply
        self.basis = space.each(_new_basis, space.unit(start))
        self.matrix, self.size = np.zeros((BASIS + 1, BASIS)), 0

    def extend(self) -> None:
        space, j = self.space, self.size
        vector = self.multiply(space.each(_row, self.basis, j))
        # Most of the product lies along the last two vectors, and they are quick to take out.
        for attempt, rows in enumerate([slice(max(0, j - 1), j + 1), *[slice(j + 1)] * 2]):
            along = sum(space.fetch(_project, self.basis, rows, vector))
            vector = space.each(_combine, self.basis, rows, -along, vector)
            self.matrix[rows, j] += along
            # If little was taken out, rounding has left next to nothing along the basis.
            if attempt and (length := space.length(vector)) >= np.linalg.norm(along):
                break
        self.matrix[j + 1, j], self.size = length, j + 1
        self.basis = space.each(_append, self.basis, j + 1, vector, 1 / (length or 1))

    def vector(self, factors: Array, base: Vector = None) -> Vector:
        return self.space.each(_combine, self.basis, slice(self.size), factors, base)

    def restart(self) -> None:
        """Keeps the Schur vectors whose eigenvalues have the largest real parts."""
        from scipy.linalg import lapack, schur

        form, vectors = schur(self.matrix[:BASIS])
        parts, pairs = np.diag(form), np.diag(form, -1) != 0
        wanted = parts >= np.sort(parts)[-KEPT]
        # Dropping an eigenvalue damps those near it, and the leading one is real.
        real = ~(np.r_[pairs, False] | np.r_[False, pairs])
        wanted |= real & (parts == parts.max(where=real, initial=0))
        form, vectors = lapack.dtrsen(wanted, form, vectors, job="N")[:2]
        size = min(int(wanted.sum()), BASIS - 2)
        size += bool(form[size, size - 1])  # A complex pair stays together.
        residuals = self.matrix[BASIS] @ vectors[:, :size]
        self.matrix[:], self.size = 0, size
        self.matrix[:size, :size], self.matrix[size, :size] = form[:size, :size], residuals
        self.basis = self.space.each(_rotate, self.basis, vectors[:, :size].T.copy())


def leading_vector(space: Space, multiply: Multiply, start: Vector) -> Vector | None:
    """The leading eigenvector of a matrix without negative entries. None if it does not settle."""
    arnoldi, is_new = Arnoldi(space, multiply, start), True
    for _ in range(MOST_RESTARTS):
        if (found := _converged(arnoldi, is_new)) is None:
            arnoldi.restart()
            is_new = False
            continue
        # On a ring, restarts can lose the leading eigenvalue among others with almost its real
        # part. Their eigenvectors have both signs, which a further product shows.
        found = space.unit(space.each(np.abs, found))
        if space.distance(found, space.unit(multiply(found))) < NOT_AN_EIGENVECTOR:
            return found
        arnoldi, is_new = Arnoldi(space, multiply, found), True
    return None


def _converged(arnoldi: Arnoldi, is_new: bool) -> Vector | None:
    """Fills the basis, unless the eigenvector with the largest real part is found on the way."""
    while arnoldi.size < BASIS:
        arnoldi.extend()
        size, matrix = arnoldi.size, arnoldi.matrix
        # Going on from an answer would let rounding choose among equal eigenvalues.
        if is_new or size == BASIS or matrix[size, size - 1] < 1e-4 * abs(matrix[0, 0]):
            values, vectors = np.linalg.eig(matrix[:size, :size])
            best = values.real.argmax()
            if abs(matrix[size, :size] @ vectors[:, best]) <= TOLERANCE * abs(values[best]):
                return arnoldi.vector(vectors[:, best].real)
    return None


def fixed_point(space: Space, multiply: Multiply, given: Vector, guess: Vector) -> Vector | None:
    """Solves x = multiply(x) + given. None if it does not settle."""
    enough = TOLERANCE * space.length(given)
    for _ in range(MOST_RESTARTS):
        residual = space.each(_residual, multiply(guess), given, guess)
        if (length := space.length(residual)) <= enough:
            return guess
        arnoldi, wanted = Arnoldi(space, multiply, residual), np.r_[length, np.zeros(BASIS)]
        while arnoldi.size < BASIS and length > enough:
            arnoldi.extend()
            system = (np.eye(BASIS + 1, BASIS) - arnoldi.matrix)[:, : arnoldi.size]
            factors = np.linalg.lstsq(system, wanted)[0]
            length = float(np.linalg.norm(system @ factors - wanted))
        guess = arnoldi.vector(factors, guess)
        if length <= enough:
            return guess
    return None


def _residual(product: Array, given: Array, guess: Array) -> Array:
    residual: Array = product + given - guess
    return residual


@frugal
def _new_basis(first: Array) -> Array:
    """`first` is one vector, or several."""
    first, size = np.atleast_2d(first), first.shape[-1]
    require_memory(8 * (BASIS + 1) * size, f"Keeping {BASIS} scores for each of {size:,} vertices")
    basis = np.empty((BASIS + 1, size))
    basis[: len(first)] = first
    return basis


@frugal
def _rotate(basis: Array, factors: Array) -> Array:
    rotated = _new_basis(combined(factors, basis[:BASIS]))
    rotated[len(factors)] = basis[BASIS]
    return rotated


@frugal
def _row(basis: Array, j: int) -> Array:
    row: Array = basis[j]
    return row


@frugal
def _append(basis: Array, j: int, vector: Array, factor: float) -> Array:
    basis = appendable(basis)
    np.multiply(vector, factor, out=basis[j])
    return basis


@frugal
def _project(basis: Array, rows: slice, vector: Array) -> Array:
    return inner_products(basis[rows], vector)


@frugal
def _combine(basis: Array, rows: slice, factors: Array, base: Array | None) -> Array:
    return combined(factors, basis[rows], base)
