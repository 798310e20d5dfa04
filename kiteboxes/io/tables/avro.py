"""Reading Avro files."""

import io
import json
from typing import IO, Any

import polars as pl


def column_names(content: IO[bytes]) -> list[str]:
    import fastavro

    schema: Any = fastavro.reader(content).writer_schema
    return [field["name"] for field in schema["fields"]]


def read(content: IO[bytes]) -> pl.DataFrame:
    """Polars lacks maps, unions and most codecs. For those, fastavro writes a plainer copy."""
    import fastavro

    records: Any = fastavro.reader(content)
    schema = records.writer_schema
    as_text = {field["name"] for field in schema["fields"] if not _is_plain(field["type"])}
    if not as_text and records.codec in ("null", "deflate", "snappy"):
        content.seek(0)
        return pl.read_avro(io.BytesIO(content.read()))
    fields = [
        {"name": f["name"], "type": ["null", "string"]} if f["name"] in as_text else f
        for f in schema["fields"]
    ]
    plain = (record | {name: _json(record[name]) for name in as_text} for record in records)
    fastavro.writer(copy := io.BytesIO(), schema | {"fields": fields}, plain)
    copy.seek(0)
    return pl.read_avro(copy)


def _is_plain(kind: Any) -> bool:
    if isinstance(kind, list):
        return len(kind) - kind.count("null") <= 1 and all(map(_is_plain, kind))
    if isinstance(kind, dict):
        inner = [kind["type"], kind.get("items"), *(f["type"] for f in kind.get("fields", []))]
        return all(map(_is_plain, inner))
    return bool(kind != "map")


def _json(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
