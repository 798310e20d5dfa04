"""Putting values into code so that they stay values, whatever characters they hold."""

import json
import re
from collections.abc import Sequence
from typing import Any

from kiteboxes.errors import KiteboxesError

_SQL_TOKEN = re.compile(
    r"""  '(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+" | `[^`]*+` | --[^\n]*+\n | /\*.*?\*/
        | (?P<open>['"`] | -- | /\*)""",
    re.DOTALL | re.VERBOSE,
)
_STANDARD_SQL_TOKEN = re.compile(
    r""" '[^']*+' | "[^"]*+" | `[^`]*+` | --[^\n]*+\n | /\*.*?\*/ | (?P<open>['"`] | -- | /\*)""",
    re.DOTALL | re.VERBOSE,
)
_WAREHOUSE_TOKEN = re.compile(
    r""" '{3}(?:[^\\]|\\.)*?'{3} | "{3}(?:[^\\]|\\.)*?"{3} | (?!'{3})'(?:[^'\\]|\\.)*+'
        | (?!"{3})"(?:[^"\\]|\\.)*+" | `[^`]*+` | (?:--|\#)[^\n]*+\n | /\*.*?\*/
        | (?P<open>['"`\#] | -- | /\*)""",
    re.DOTALL | re.VERBOSE,
)
_HIVE_ESCAPES = {ord(c): rf"\u{ord(c):04x}" for c in "'\"\\${};\n\r"}
_PYTHON_TOKEN = re.compile(
    r""" '(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+" | \#[^\n]*+ | (?P<open>['"])""",
    re.DOTALL | re.VERBOSE,
)


def into_sql(texts: Sequence[str], values: Sequence[Any]) -> str:
    """Makes each value a SQL literal. Inside quotes, it becomes part of that string or name."""
    code = texts[0]
    for value, text in zip(values, texts[1:], strict=True):
        inside = _left_open(_SQL_TOKEN, code)
        if inside in ("'", '"', "`"):
            code += " " * (inside != "`" and _ends_in_escape(code)) + _escaped(str(value), inside)
        elif inside is None:
            code += f" {_literal(value)} "
        code += text
    return code


def into_database_query(texts: Sequence[str], values: Sequence[Any]) -> str:
    """Escapes a value that is inside quotes. Others stay unquoted, since one may name a table."""
    code = texts[0]
    for value, text in zip(map(str, values), texts[1:], strict=True):
        inside = _left_open(_STANDARD_SQL_TOKEN, code)
        if inside in ("'", '"', "`"):
            if "\\" in value:
                raise KiteboxesError(
                    f"{value!r} has a backslash, which databases read in different ways. Filter by "
                    "it in `sql` instead."
                )
            code += value.replace(inside, 2 * inside)
        elif inside is None:
            code += value
        code += text
    return code


def into_warehouse_query(texts: Sequence[str], values: Sequence[Any], warehouse: str) -> str:
    """Like `into_database_query`, for Hive and BigQuery.

    There a doubled quote does not stand for one, and Hive expands `${...}` even within quotes.
    """
    code = texts[0]
    for value, text in zip(map(str, values), texts[1:], strict=True):
        inside = _left_open(_WAREHOUSE_TOKEN, code)
        if inside == "`" and re.search(r"[`\\${}]", value):
            raise KiteboxesError(f"{value!r} cannot be part of a name in this database.")
        if inside in ("'", '"'):
            code += " " * _ends_in_escape(code)
            plain = str.maketrans({inside: "\\" + inside, "\\": r"\\", "\n": r"\n", "\r": r"\r"})
            code += value.translate(_HIVE_ESCAPES if warehouse == "hive" else plain)
        elif inside in ("`", None):
            code += value
        code += text
    return code


def _left_open(token: re.Pattern[str], code: str) -> str | None:
    """The mark that opens a quote or comment which is still open at the end of the code."""
    return next((match["open"] for match in token.finditer(code) if match["open"]), None)


def _ends_in_escape(code: str) -> bool:
    return (len(code) - len(code.rstrip("\\"))) % 2 == 1


def _escaped(text: str, quote: str) -> str:
    return (text if quote == "`" else text.replace("\\", "\\\\")).replace(quote, 2 * quote)


def _literal(value: Any) -> str:
    if isinstance(value, str):
        return "'" + _escaped(value, "'") + "'"
    return str(value).lower() if value >= 0 else f"({value})"


def into_python(texts: Sequence[str], values: Sequence[Any]) -> str:
    """A value becomes a variable, which a line above the code sets."""
    names = [f"_parameter_{i}" for i in range(len(values))]
    setting = "; ".join(f"{name} = {value!r}" for name, value in zip(names, values, strict=True))
    code = texts[0] + "".join(name + text for name, text in zip(names, texts[1:], strict=True))
    return f"{setting}\n{code}" if values else code


def into_r(texts: Sequence[str], values: Sequence[Any]) -> str:
    """A value becomes a variable, which is set at the start of the first line."""
    setting, code = "", texts[0]
    for i, (value, text) in enumerate(zip(values, texts[1:], strict=True)):
        # JSON's strings and numbers are R's too.
        literal = json.dumps(value, ensure_ascii=False)
        setting += f".parameter_{i} <- {literal.upper() if isinstance(value, bool) else literal}; "
        code += f".parameter_{i}{text}"
    return setting + code


def into_expression(texts: Sequence[str], values: Sequence[Any]) -> str:
    """Like `into_sql`, for one expression in Python's syntax."""
    code = texts[0]
    for value, text in zip(values, texts[1:], strict=True):
        if _left_open(_PYTHON_TOKEN, code):
            escaped = re.sub("['\"]", r"\\\g<0>", str(value).encode("unicode_escape").decode())
            code += " " * _ends_in_escape(code) + escaped
        else:
            code += f"({value!r})"
        code += text
    return code
