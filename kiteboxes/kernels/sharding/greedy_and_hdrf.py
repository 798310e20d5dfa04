"""Vertex-cuts that place each edge in turn, by where its ends already have replicas.

Greedy is from PowerGraph (Gonzalez et al., 2012), and HDRF from Petroni et al. (2015). Both take
time edges × shards. The edges are taken in a random order, since sorted ones defeat both.
"""

import numpy as np
from numpy.random import Generator

from kiteboxes.kernels.graph.network import Edges
from kiteboxes.runtime.compiled import Array, compiled

HDRF_BALANCE = 1.0
"""The paper's lambda: the weight of an even load against a replica saved."""


def greedy(edges: Edges, shards: int, most: int, random: Generator) -> Array:
    return _in_random_order(edges, shards, most, random, by_degree=False)


def hdrf(edges: Edges, shards: int, most: int, random: Generator) -> Array:
    return _in_random_order(edges, shards, most, random, by_degree=True)


def _in_random_order(
    edges: Edges, shards: int, most: int, random: Generator, by_degree: bool
) -> Array:
    order, shard = random.permutation(len(edges.src)), np.empty(len(edges.src), np.int32)
    src, dst = edges.src[order], edges.dst[order]
    shard[order] = _stream(src, dst, edges.degrees(), shards, most, by_degree)
    return shard


@compiled
def _stream(
    src: Array, dst: Array, degree: Array, shards: int, most: int, by_degree: bool
) -> Array:
    replicated, load = np.zeros((len(degree), shards), np.uint8), np.zeros(shards, np.int64)
    shard = np.empty(len(src), np.int32)
    lightest = heaviest = 0
    for edge in range(len(src)):
        u, v = src[edge], dst[edge]
        if by_degree:  # The end of lower degree weighs more, so the hub is the one that is cut.
            weight_u = 1 + degree[v] / (degree[u] + degree[v])
            weight_v = 3 - weight_u
            balance = HDRF_BALANCE / (1 + heaviest - lightest)
        else:  # The end with more edges left weighs more. The load only breaks ties.
            weight_u = 2.0 + (degree[u] > degree[v])
            weight_v = 2.0 + (degree[v] > degree[u])
            balance = 1 / (1 + heaviest - lightest)
            degree[u] -= 1
            degree[v] -= 1
        best, best_score, lightest = 0, -np.inf, most
        for s in range(len(load)):
            score = replicated[u, s] * weight_u + replicated[v, s] * weight_v - balance * load[s]
            if score > best_score and load[s] < most:
                best, best_score = s, score
            lightest = min(lightest, load[s])
        shard[edge] = best
        replicated[u, best] = replicated[v, best] = 1
        load[best] += 1
        heaviest = max(heaviest, load[best])
    return shard
