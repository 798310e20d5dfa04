"""The vectors on a graph's vertices, wherever they live.

HITS, Katz and eigenvector centrality are written against a `Space`. So the same code runs on one
machine and on shards, where the client sees only inner products.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.vectors.arithmetic import inner_products
from kiteboxes.runtime.compiled import Array

Vector = Any
"""An array with a value for each vertex in its last axis, or what stands for the parts of one."""


class Space:
    """The vectors on a graph's vertices, and its matrix, scaled so that no weight is above 1."""

    def __init__(self, directed: bool, degrees: Vector, heaviest: float) -> None:
        if math.isinf(heaviest):
            raise KiteboxesError("The weights are too large to add up. Rescale them.")
        self.directed, self.degrees, self.heaviest = directed, degrees, heaviest
        self.largest_degree = max(self.fetch(largest, degrees))

    def each(self, function: Callable[..., Any], *args: Any) -> Vector:
        """Calls the function on each range of the vertices, where that lives."""
        raise NotImplementedError

    def fetch(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        """Like `each`, for a few numbers that are needed here."""
        raise NotImplementedError

    def _product(self, vector: Vector, backwards: bool) -> Vector:
        raise NotImplementedError

    def along_edges(self, vector: Vector, backwards: bool = False) -> Vector:
        """For each vertex, the weighted sum of the values of those that point at it."""
        backwards &= self.directed
        if self.heaviest in (0, 1):
            return self._product(vector, backwards)
        # Half of the scaling comes first, so that extreme weights neither overflow nor vanish.
        half = self.heaviest**-0.5
        product = self._product(self.each(np.multiply, vector, half), backwards)
        return self.each(np.multiply, product, half)

    def filled(self, value: float) -> Vector:
        return self.each(np.full_like, self.degrees, value, np.float64)

    def length(self, vector: Vector) -> float:
        return math.sqrt(sum(self.fetch(_squared_length, vector)))

    def distance(self, one: Vector, other: Vector) -> float:
        return self.length(self.each(np.subtract, one, other))

    def unit(self, vector: Vector) -> Vector:
        return self.each(np.multiply, vector, 1 / (self.length(vector) or 1))

    def is_acyclic(self) -> bool:
        raise NotImplementedError


def _squared_length(vector: Array) -> float:
    return float(inner_products(vector[None], vector)[0])


def largest(vector: Array) -> float:
    return float(vector.max(initial=0))
