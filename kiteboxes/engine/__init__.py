"""Computes wanted entities: plans the missing steps, runs them in a domain, and caches them."""

from kiteboxes.engine.engine import Engine, OperationFailed, shared_engine
from kiteboxes.engine.job import Job

__all__ = ["Engine", "Job", "OperationFailed", "shared_engine"]
