"""The exports to Neo4j. One worker holds the columns and writes them, in one transaction."""

from collections.abc import Callable

from kiteboxes.io.neo4j.creating import Creation
from kiteboxes.io.neo4j.server import Server
from kiteboxes.io.neo4j.updating import Update
from kiteboxes.metagraph import Operation, Scalar, Table, operation
from kiteboxes.operations import single_machine, whole_inputs
from kiteboxes.operations.exports.publishing import Export, receipt_of


@operation()
def export_neo4j(
    op: Operation,
    writer: Callable[..., str],
    to: Server,
    plan: Creation | Update,
    tables: list[Table],
) -> Scalar:
    """Calls `writer(claim, to, job, plan, *frames)`, where `job` is the token for its progress."""
    op.placement = "one worker"

    def write(export: Export) -> bool | str:
        whole_inputs.require_room(export.tasks, op, whole_inputs.COPIES_GATHERED)
        frames = single_machine.as_data(export.tasks, tables)
        return export.on_a_worker(writer, to, export.job.token, plan, *frames)

    return receipt_of(op, to.url, write)
