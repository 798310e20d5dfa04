"""The SEIR model of an epidemic, by NetworKit. Each step goes through all vertices."""

import numpy as np
import polars as pl

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.work_estimates import require_patience

STATES = ["susceptible", "exposed", "infectious", "removed"]
SCHEMA = pl.Schema(dict.fromkeys(["step", *STATES], pl.Int64))
SECONDS_PER_VERTEX = 1e-8


def epidemic(
    network: Network,
    source: int,
    probability: float,
    exposed_steps: int,
    infectious_steps: int,
    steps: int,
    seed: int,
    run_anyway: bool,
) -> pl.DataFrame:
    visits = steps * network.size + min(steps, infectious_steps) * 2 * len(network.pairs)
    require_patience(visits * SECONDS_PER_VERTEX, "The simulation", "Lower `steps`", run_anyway)
    graph = networkit_bridge.graph_of(network)
    with networkit_bridge.repeatable(seed) as networkit:
        simulation = networkit.simulation.EpidemicSimulationSEIR(
            graph, steps, probability, exposed_steps, infectious_steps, source
        )
        simulation.run()
    counts = np.array(simulation.getData())[:, -1].reshape(steps, len(STATES))
    return pl.DataFrame(np.c_[np.arange(steps), counts], SCHEMA, orient="row")
