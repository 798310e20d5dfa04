"""The code of the Python boxes."""

from collections.abc import Collection, Mapping, Sequence

from kiteboxes import operations as ops
from kiteboxes.boxes.shared import python_declarations
from kiteboxes.boxes.shared.code_declarations import Columns, Members, Schemas
from kiteboxes.kernels.user_code.python_box import SCALARS, run_python
from kiteboxes.metagraph import Operation
from kiteboxes.runtime.extras import require_extra
from kiteboxes.state import Table


class PythonScript:
    language = "Python"
    pages: Collection[str] = ("html", "matplotlib")
    how_to_declare = 'Give one a type: vs["x"]: float = ...'

    def __init__(self, code: str, seed: int) -> None:
        self._code, self._seed = code, seed
        self._tree = python_declarations.parse(code)

    def outputs(self, declarations: Sequence[str], tables: Mapping[str, Table]) -> Schemas:
        return python_declarations.outputs_of(self._tree, declarations)

    def used(self, columns: Columns) -> Members:
        return python_declarations.used(self._tree, columns)

    def operation(
        self, tables: Mapping[str, Table], outputs: Schemas, page: str | None
    ) -> Operation:
        require_extra("python", "pandas", *["matplotlib"] * (page == "matplotlib"))
        frames = {name: [table, table.rows] for name, table in tables.items() if name != SCALARS}
        scalars = dict(tables[SCALARS].columns) if SCALARS in tables else {}
        return ops.isolated(
            run_python, self._code, frames, scalars, outputs, page=page, seed=self._seed
        )
