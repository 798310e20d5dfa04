"""Running the user's own line parser."""

import __future__

import ast
import contextlib
import inspect
import itertools
import operator
import traceback
from collections.abc import Callable
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError, describe
from kiteboxes.io.delimited import LINE, BadLine, decode_lines, shown
from kiteboxes.io.graph_text.records import ATTRIBUTE, DST, ID, SRC, IdType, Records, parse_block
from kiteboxes.io.text_files import Block

_FILE_NAME = "<parser>"


class GraphBuilder:
    """What a line parser adds its vertices and edges to. Ids are integers or strings."""

    def __init__(self, id_type: IdType) -> None:
        self._id_type = id_type
        self._line = 0
        # Flat lists, since a tuple per row would keep the garbage collector busy.
        self._edges: list[Any] = []
        self._vertices: list[Any] = []

    def add_vertex(self, id: int | str, **attributes: Any) -> None:
        self._vertices += self._checked(id), self._line, attributes or None

    def add_edge(self, src: int | str, dst: int | str, **attributes: Any) -> None:
        if type(src) is int is type(dst) and not (src | dst) >> 63:
            self._edges += src, dst, attributes or None
        else:
            self._edges += self._checked(src), self._checked(dst), attributes or None

    def _checked(self, id: Any) -> int | str:
        if type(id) is int and id.bit_length() < 64:
            return id
        if isinstance(id, str):
            if self._id_type != "integer":
                return id
            id = int(id) if str(int(id)) == id else id
        if isinstance(id, bool) or not hasattr(id, "__index__") or not -(2**63) <= id < 2**64:
            wanted = (
                "plain 64-bit integer" if self._id_type == "integer" else "64-bit integer or text"
            )
            raise KiteboxesError(f"The id {id!r} is not a {wanted}.")
        return operator.index(id)


def parse_with(code: str, id_type: IdType, block: Block) -> list[Records]:
    parser, path = _define(code), block.file.source.path

    def parse(chunk: bytes, begins_file: bool) -> Records:
        graph, lines = GraphBuilder(id_type), decode_lines(chunk).split("\n")
        for graph._line, line in enumerate(lines, 1):
            try:
                if line.strip():
                    parser(graph, path, line)
            except (Exception, SystemExit) as error:
                cause = f"The parser failed on {shown(line)}{_where(error)}. {describe(error)}"
                raise BadLine(graph._line, cause) from None
        edges, vertices = _frame(graph._edges, SRC, DST), _frame(graph._vertices, ID, LINE)
        return Records(len(lines), edges, vertices)

    return parse_block(block, parse)


def parser_name(code: str) -> str:
    """The last function in the code that takes the three arguments. This runs none of it."""
    try:
        statements = ast.parse(code).body
    except SyntaxError as error:
        raise KiteboxesError(f"Line {error.lineno} of the parser: {error.msg}.") from None
    for node in reversed(statements):
        if isinstance(node, ast.FunctionDef):
            arguments = len(node.args.posonlyargs + node.args.args)
            if arguments - len(node.args.defaults) <= 3 <= arguments or node.args.vararg:
                return node.name
    raise KiteboxesError(
        "The parser must define a function such as `def parse(graph, file, line)`."
    )


def _define(code: str) -> Callable[[GraphBuilder, str, str], object]:
    namespace: dict[str, Any] = {"__name__": "__parser__"}
    try:
        exec(compile(code, _FILE_NAME, "exec", __future__.annotations.compiler_flag), namespace)
    except Exception as error:
        raise KiteboxesError(
            f"Cannot set up the parser{_where(error)}. {describe(error)}"
        ) from None
    parser: Callable[[GraphBuilder, str, str], object] = namespace[parser_name(code)]
    if inspect.isgeneratorfunction(parser):
        raise KiteboxesError("The parser must call `add_vertex` and `add_edge`, not yield.")
    return parser


def _where(error: BaseException) -> str:
    own = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == _FILE_NAME]
    return f", at line {own[-1].lineno} of its code" if own else ""


def _frame(cells: list[Any], *names: str) -> pl.DataFrame:
    """`cells` has three for each row: the two named ones, and the attributes or None."""
    columns = [_ids(cells[i::3]).alias(name) for i, name in enumerate(names)]
    rows = cells[2::3]
    for name in dict.fromkeys(itertools.chain.from_iterable(filter(None, rows))):
        columns.append(_values(name, [row and row.get(name) for row in rows]))
    return pl.DataFrame(columns)


def _ids(ids: list[Any]) -> pl.Series:
    for dtype in (pl.Int64, pl.Int128):
        with contextlib.suppress(TypeError, OverflowError):
            return pl.Series(ids, dtype=dtype)
    return pl.Series(list(map(str, ids)), dtype=pl.String)


def _values(name: str, values: list[Any]) -> pl.Series:
    try:
        column = pl.Series(ATTRIBUTE + name, values, strict=False)
        # Without `strict`, integers may stand among floats, but what cannot be converted is lost.
        if column.dtype != pl.Object and column.null_count() == sum(v is None for v in values):
            return column
    except (TypeError, OverflowError, pl.exceptions.PolarsError):
        pass
    kinds = ", ".join(sorted({type(value).__name__ for value in values if value is not None}))
    raise KiteboxesError(
        f"The parser gives {name!r} values that make no column ({kinds}). Use numbers, text, "
        "booleans or dates, or lists of them, and one kind for each attribute."
    )
