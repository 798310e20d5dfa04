"""The export of a graph as a folder of CSV files. One worker holds the graph and writes them."""

from kiteboxes.io.destinations import Destination
from kiteboxes.io.graph_csv.writing import Plan, write_folder
from kiteboxes.metagraph import Operation, Scalar, Table, operation
from kiteboxes.operations import single_machine, whole_inputs
from kiteboxes.operations.exports.publishing import Export, receipt_of


@operation()
def export_graph_csv(
    op: Operation, to: Destination, plan: Plan, vertices: Table, edges: Table
) -> Scalar:
    op.placement = "one worker"

    def write(export: Export) -> bool:
        if to.is_left_alone():
            return False
        whole_inputs.require_room(export.tasks, op, whole_inputs.COPIES_GATHERED)
        frames = single_machine.as_data(export.tasks, [vertices, edges])
        return export.on_a_worker(write_folder, to, plan, *frames)

    return receipt_of(op, to, write)
