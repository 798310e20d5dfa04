"""Values and types as short text for people."""

from typing import Any

import polars as pl

LONGEST = 300
LIST_ITEMS = 20


def show_value(value: Any) -> str | None:
    """Text, since JavaScript would round integers above 2^53. Null stays None."""
    match value:
        case None:
            return None
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.8g}" if abs(value) < 1e6 else f"{value:.15g}"
        case list():
            items = [show_value(item) or "null" for item in value[:LIST_ITEMS]]
            return f"[{', '.join(items + ['…'] * (len(value) > LIST_ITEMS))}]"
        case bytes():
            return f"{len(value):,} bytes"
    text = str(value)
    return text if len(text) <= LONGEST else text[:LONGEST] + "…"


def show_type(dtype: Any) -> str:
    if isinstance(dtype, pl.List):
        return f"list of {show_type(dtype.inner)}"
    if dtype.is_numeric():
        return "integer" if dtype.is_integer() else "number"
    return "text" if dtype == pl.String else str(dtype.base_type()).lower()
