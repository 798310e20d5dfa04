"""Reading JSON: one object a line, or a document with a list of objects."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

import msgspec
import polars as pl

from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.io.files import SourceFile
from kiteboxes.io.tables.schemas import instance
from kiteboxes.io.text_files import Block, TextFile
from kiteboxes.kernels.columns.conversion import EXACT_IN_FLOAT
from kiteboxes.kernels.columns.dtypes import common_dtype
from kiteboxes.runtime.placement import expect

BYTES_PER_SECOND, MEMORY_PER_BYTE = 1e8, 25
"""The cost of parsing a document, which is one call that cannot be stopped."""
_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, UnicodeDecodeError)


@dataclass(frozen=True)
class JsonFile:
    text: TextFile
    has_lines: bool
    key: str
    """Where in the document the rows are, if it is not a list itself."""

    @classmethod
    def of(cls, source: SourceFile, encoding: str, key: str) -> "JsonFile":
        text = TextFile.of(source, encoding)
        first, _, rest = text.sample().strip().partition("\n")
        # The first line of a document that is spread over lines is not a whole object.
        is_object = first.startswith("{") and first.rstrip().endswith("}")
        return cls(text, not first or (is_object and bool(rest or not key)), key)

    def read(self, block: Block, schema: pl.Schema | None) -> pl.DataFrame:
        """The block's rows, with that schema or else their own."""
        try:
            if not self.has_lines:
                return self._parse(self._document(), schema)
            frames = [self._parse(chunk, schema) for chunk in block.chunks()]
        except _ERRORS as error:
            raise self._explain(error) from None
        common = merged_schema(frame.schema for frame in frames)
        if any(frame.width and frame.schema != common for frame in frames):
            return self.read(block, common)
        return pl.concat([frame for frame in frames if frame.width] or [pl.DataFrame()])

    def _document(self) -> bytes:
        document = b"".join(self.text.chunks(0, self.text.source.size))
        if not self.text.source.path.startswith("memory://"):  # Another process cannot see it.
            expect(len(document) / BYTES_PER_SECOND, len(document) * MEMORY_PER_BYTE)
        document = _without_constants(document) if self.key else document
        try:
            for step in self.key.split(".") if self.key else []:
                fields = msgspec.json.decode(document, type=dict[str, msgspec.Raw])
                if step not in fields:
                    raise no_such("key", step, fields)
                document = bytes(fields[step])
        except msgspec.DecodeError as error:
            raise self._explain(error) from None
        return document

    def _parse(self, chunk: bytes, schema: pl.Schema | None) -> pl.DataFrame:
        if not chunk or chunk.isspace():
            return pl.DataFrame(schema=schema)
        read = pl.read_ndjson if self.has_lines else pl.read_json
        try:
            frame = read(chunk, schema=schema, infer_schema_length=None)
        except pl.exceptions.PolarsError:
            if (standard := _without_constants(chunk)) == chunk:
                raise
            return self._parse(standard, schema)
        if not self.has_lines:
            _refuse_booleans_among_numbers(chunk, frame)
        large = [column.name for column in frame if _may_be_rounded(column.alias(""))]
        if not large:
            return frame
        texts = read(chunk, schema=dict.fromkeys(large, pl.String))
        # Polars prints a whole float like an integer, so the file must tell which it was.
        fields = pl.Series([chunk.decode()]).str.extract_all(r":\s*-?[0-9]{16,}\s*[,}]")
        integers = fields.list.eval(pl.element().str.extract("(-?[0-9]+)"))
        return frame.with_columns(text for text in texts if text.alias("").is_in(integers).any())

    def _explain(self, error: BaseException) -> KiteboxesError:
        """Polars names no line, so the file is read again by a parser that does."""
        path = self.text.source.path
        if isinstance(error, UnicodeDecodeError):
            return self.text.undecodable(error)
        chunks = self.text.chunks(0, self.text.source.size)
        lines = (line for chunk in chunks for line in chunk.splitlines())
        for number, part in enumerate(lines if self.has_lines else [b"".join(chunks)]):
            try:
                value = json.loads(part) if part.strip() else {}
            except UnicodeDecodeError as undecodable:
                return self.text.undecodable(undecodable)
            except json.JSONDecodeError as invalid:
                where = f"Line {number + invalid.lineno:,} of {path}"
                return KiteboxesError(f"{where} is not valid JSON: {invalid.msg}.")
            if self.has_lines and not isinstance(value, dict):
                return KiteboxesError(f"Line {number + 1:,} of {path} is not a JSON object.")
        return KiteboxesError(
            f"{path} is not a table: its rows must be objects, and a key cannot hold lists, "
            f"objects or booleans in some rows and other values in others "
            f"({str(error).splitlines()[0]})."
        )


def merged_schema(schemas: Iterable[pl.Schema]) -> pl.Schema:
    """Every key, in order of appearance. One that holds text anywhere is text."""
    types: dict[str, list[pl.DataType]] = {}
    for schema in schemas:
        for name, dtype in schema.items():
            types.setdefault(name, []).append(dtype)
    return pl.Schema({name: _supertype(name, each) for name, each in types.items()})


def _supertype(name: str, types: Sequence[pl.DataType]) -> pl.DataType:
    types = [dtype for dtype in types if dtype != pl.Null]
    if pl.String in types:
        return pl.String()
    if lists := [dtype for dtype in types if isinstance(dtype, pl.List)]:
        if len(lists) == len(types):
            return pl.List(_supertype(name, [instance(t.inner) for t in lists]))
    elif types and all(isinstance(dtype, pl.Struct) for dtype in types):
        return pl.Struct(merged_schema(pl.Schema(cast(pl.Struct, t).to_schema()) for t in types))
    if (common := common_dtype(types)) is None:
        listed = " and ".join(dict.fromkeys(map(str, types)))
        raise KiteboxesError(f"The key {name!r} holds values of different kinds: {listed}.")
    return common


def _refuse_booleans_among_numbers(document: bytes, frame: pl.DataFrame) -> None:
    """In a document Polars reads `true` among numbers as 1. In lines it refuses."""
    if b"true" not in document and b"false" not in document:
        return
    text = pl.Series([document.decode()])
    for name in (column.name for column in frame if column.dtype.is_numeric()):
        keys = "|".join(pl.escape_regex(json.dumps(name, ensure_ascii=a)) for a in (True, False))
        if text.str.contains(rf"({keys})\s*:\s*(true|false)").item():  # It may be a nested key.
            values = pl.read_json(document, schema={name: pl.String}).to_series().alias("")
            if values.is_in(["true", "false"]).any():
                raise KiteboxesError(
                    f"The key {name!r} holds values of different kinds: Boolean and numbers."
                )


def _may_be_rounded(column: pl.Series) -> bool:
    if column.dtype == pl.Float64:
        return bool((column.abs() >= EXACT_IN_FLOAT).any())
    return column.dtype.is_integer() and column.dtype != pl.Int64


def _without_constants(chunk: bytes) -> bytes:
    """Python writes NaN and Infinity, which JSON lacks. They become null and text."""
    if b"NaN" not in chunk and b"Infinity" not in chunk:
        return chunk
    # A mark goes before each constant. Strings are matched so that those in them get none.
    pattern = r'("(?:[^"\\\n]|\\.)*")|(NaN|-?Infinity)'
    marked = pl.Series([chunk.decode()]).str.replace_all(pattern, "${1}\0${2}")
    spelled = {"\0NaN": "null", "\0Infinity": '"inf"', "\0-Infinity": '"-inf"', "\0": ""}
    standard: bytes = marked.str.replace_many(spelled, leftmost=True).cast(pl.Binary).item()
    return standard
