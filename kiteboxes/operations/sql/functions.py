"""SQL's operators and row-wise functions, with Spark's meaning, as Polars expressions.

Each is declared with one letter per argument, which says how the argument is converted. See
`CONVERSIONS`; besides those, `c` is a Python constant, `u` arguments get a common type and `=`
arguments a comparable one. Arguments after `|` are optional, and `*` repeats the last.
"""

import functools
import math
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels import sql_functions
from kiteboxes.metagraph import DType
from kiteboxes.operations.broadcast import map_columns
from kiteboxes.operations.sql import values
from kiteboxes.operations.sql.values import Value, cast, combine

CONVERSIONS: dict[str, Callable[[Value], Value]] = {
    "n": values.as_number,
    "f": values.as_double,
    "i": lambda value: cast(values.as_number(value), pl.Int64),
    "s": lambda value: cast(value, pl.String),
    "b": values.as_condition,
    "t": values.as_moment,
    "l": values.as_array,
}


def convert(signature: str, arguments: Sequence[Value]) -> list[Any]:
    """The arguments as the signature asks for them: Values, and constants for `c`."""
    letters, repeats = signature.replace("|", "").rstrip("*"), signature.endswith("*")
    fewest = len(signature.partition("|")[0].rstrip("*"))
    if len(arguments) < fewest or (len(arguments) > len(letters) and not repeats):
        most = " or more" if repeats else f" to {len(letters)}" * (len(letters) > fewest)
        raise KiteboxesError(f"It takes {fewest}{most} arguments, not {len(arguments)}.")
    letters = (letters + letters[-1:] * len(arguments))[: len(arguments)]
    pairs = list(zip(letters, arguments, strict=True))
    converted: list[Any] = [CONVERSIONS[c](a) if c in CONVERSIONS else a for c, a in pairs]
    for letter, together in (("u", values.unified), ("=", values.comparable)):
        if places := [i for i, c in enumerate(letters) if c == letter]:
            for i, value in zip(places, together([arguments[i] for i in places]), strict=True):
                converted[i] = value
    return [a.constant if c == "c" else a for c, a in zip(letters, converted, strict=True)]


@dataclass(frozen=True)
class Function:
    signature: str
    build: Callable[..., Any]
    typed: bool = False
    """`build` takes and returns Values, whose types it can see, instead of expressions."""

    def __call__(self, *arguments: Value) -> Value:
        converted = convert(self.signature, arguments)
        if self.typed:
            result: Value = self.build(*converted)
            return result

        def build(*expressions: pl.Expr) -> Any:
            remaining = iter(expressions)
            return self.build(*(next(remaining) if isinstance(a, Value) else a for a in converted))

        return combine(build, [a for a in converted if isinstance(a, Value)])


def _nonzero(x: pl.Expr) -> pl.Expr:
    return pl.when(x != 0).then(x)


def _positive(x: pl.Expr) -> pl.Expr:
    return pl.when(x > 0).then(x)


def _remainder(a: pl.Expr, b: pl.Expr) -> pl.Expr:
    """It has the sign of `a`."""
    return a.abs() % _nonzero(b).abs() * a.sign()


def _quotient(a: pl.Expr, b: pl.Expr) -> pl.Expr:
    return (a.abs() // _nonzero(b).abs() * a.sign() * b.sign()).cast(pl.Int64, strict=False)


def _additive(operate: Callable[..., pl.Expr]) -> Function:
    def build(a: Value, b: Value) -> Value:
        if a.dtype == pl.Date and b.dtype.is_integer():
            b = b.map(lambda days: pl.duration(days=days))
        return combine(operate, [a, b])

    return Function("nn", build, typed=True)


def _product(a: Value, b: Value) -> Value:
    """Polars would round a product of decimals to the scale of its factors."""
    rounds = a.dtype.is_decimal() and b.dtype.is_decimal()
    return combine(operator.mul, [cast(a, pl.Float64) if rounds else a, b])


def _to_integer(rounded: Callable[[pl.Expr], pl.Expr]) -> Function:
    return Function("n", lambda x: rounded(x).cast(pl.Int64, strict=False))


def _rounding(mode: Any) -> Function:
    def build(value: Value, digits: int = 0) -> Value:
        if digits >= 0:
            return value.map(lambda x: x.round(digits, mode))
        unit = 10.0**-digits
        return value.map(lambda x: ((x / unit).round(0, mode) * unit).cast(value.dtype))

    return Function("n|c", build, typed=True)


def _substring(text: pl.Expr, start: pl.Expr, length: pl.Expr | None = None) -> pl.Expr:
    offset = pl.when(start > 0).then(start - 1).otherwise(start)
    if length is None:
        return text.str.slice(offset)
    return pl.when(length.is_not_null()).then(text.str.slice(offset, length.clip(0)))


def _position(text: pl.Expr, part: pl.Expr) -> pl.Expr:
    before = text.str.split(part).list.first().str.len_chars().cast(pl.Int64)
    found = text.str.contains(part, literal=True)
    return pl.when(found & (part == "")).then(1).when(found).then(before + 1).when(~found).then(0)


def _replace(text: pl.Expr, old: str, new: pl.Expr | str = "") -> pl.Expr:
    return text if old == "" else text.str.replace_all(old, new, literal=True)


def _padding(pad: Callable[..., pl.Expr]) -> Function:
    def build(text: pl.Expr, width: int, fill: str = " ") -> pl.Expr:
        if not 0 <= width <= 10_000 or len(fill) != 1:
            raise KiteboxesError("It pads with one character, to a width from 0 to 10,000.")
        return pad(text.str.head(width), width, fill)

    return Function("sc|c", build)


def _like(flags: str) -> Function:
    def build(text: Value, pattern: Value, escape: str = "\\") -> Value:
        if pattern.inputs:
            return combine(lambda t, p: t.str.contains(_wildcards(p, flags)), [text, pattern])
        if pattern.constant is None:
            return cast(pattern, pl.Boolean)
        pieces = re.findall(f"{re.escape(escape)}.|.", pattern.constant, re.DOTALL)
        regex = "".join({"%": ".*", "_": "."}.get(p) or pl.escape_regex(p[-1]) for p in pieces)
        return text.map(lambda t: t.str.contains(f"(?{flags})^{regex}$"))

    return Function("ss|c", build, typed=True)


def _wildcards(pattern: pl.Expr, flags: str) -> pl.Expr:
    regex = pattern.str.escape_regex().str.replace_many(["%", "_"], [".*", "."])
    return pl.concat_str(pl.lit(f"(?{flags})^"), regex, pl.lit("$"))


def _regexp_extract(text: pl.Expr, pattern: pl.Expr, group: int = 1) -> pl.Expr:
    return pl.when(text.is_not_null()).then(text.str.extract(pattern, group).fill_null(""))


def _is_array(value: Value) -> bool:
    return isinstance(value.dtype, pl.List | pl.Array)


def _concat(*parts: Value) -> Value:
    if all(map(_is_array, parts)):
        return combine(pl.concat_list, values.unified(list(map(values.as_array, parts))))
    return combine(pl.concat_str, [cast(part, pl.String) for part in parts])


def _concat_ws(separator: str, *parts: Value) -> Value:
    def joined(items: pl.Expr) -> pl.Expr:
        return pl.when(items.list.drop_nulls().list.len() > 0).then(_join(items, separator))

    texts = [values.as_array(p).map(joined) if _is_array(p) else cast(p, pl.String) for p in parts]
    return combine(lambda *t: pl.concat_str(t, separator=separator, ignore_nulls=True), texts)


def _join(items: pl.Expr, separator: str | pl.Expr) -> pl.Expr:
    return items.cast(pl.List(pl.String)).list.join(separator)


def _length(value: Value) -> Value:
    if _is_array(value):
        return values.as_array(value).map(lambda x: x.list.len().cast(pl.Int64))
    return cast(value, pl.String).map(lambda x: x.str.len_chars().cast(pl.Int64))


def _reverse(value: Value) -> Value:
    if _is_array(value):
        return values.as_array(value).map(lambda x: x.list.reverse())
    return cast(value, pl.String).map(lambda x: x.str.reverse())


def _item(container: Value, index: Value) -> Value:
    if isinstance(container.dtype, pl.Struct):
        return container.map(lambda x: x.struct.field(index.constant))
    return Function("li", lambda x, i: x.list.get(pl.when(i >= 0).then(i), null_on_oob=True))(
        container, index
    )


def _from_one(index: pl.Expr) -> pl.Expr:
    return pl.when(index > 0).then(index - 1).when(index < 0).then(index)


def _element_at(items: pl.Expr, index: pl.Expr) -> pl.Expr:
    return items.list.get(_from_one(index), null_on_oob=True)


def _split_part(parts: pl.Expr, index: pl.Expr) -> pl.Expr:
    return pl.when(parts.is_not_null()).then(_element_at(parts, index).fill_null(""))


def _array(*items: Value) -> Value:
    if _is_array(items[0]):
        raise KiteboxesError("An array cannot hold arrays here. To chain them, use concat.")
    return combine(pl.concat_list, items)


def _array_contains(items: Value, item: Value) -> Value:
    assert isinstance(items.dtype, pl.List)
    dtype = values.common_type([pl.Series(dtype=items.dtype.inner).dtype, item.dtype])
    both = [cast(items, pl.List(dtype)), cast(item, dtype)]
    return combine(lambda x, y: x.list.contains(y, nulls_equal=False), both)


def _case(condition: pl.Expr, then: pl.Expr, otherwise: pl.Expr) -> pl.Expr:
    return pl.when(condition).then(then).otherwise(otherwise)


def _by_kernel(kernel: Callable[..., pl.Series], dtype: DType, *arguments: Value) -> Value:
    rows = combine(lambda *x: x[0], arguments).rows
    return Value.of(map_columns(kernel, dtype, *(argument.on(rows) for argument in arguments)))


def _hash(text: Value, salt: Value) -> Value:
    return _by_kernel(sql_functions.unsalted_sha256, pl.String, combine(operator.add, [text, salt]))


_JAVA_TIME = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%-m", "dd": "%d",
    "d": "%-d", "EEEE": "%A", "EEE": "%a", "E": "%a", "HH": "%H", "H": "%-H", "hh": "%I",
    "h": "%-I", "mm": "%M", "ss": "%S", "SSS": "%3f", "SSSSSS": "%6f", "a": "%p", "XXX": "%:z",
}  # fmt: skip


def _time_format(pattern: str) -> str:
    """Spark's pattern, such as yyyy-MM-dd, in the `strftime` form."""

    def translated(match: re.Match[str]) -> str:
        if match[2] and match[0] not in _JAVA_TIME:
            raise KiteboxesError(
                f"A date pattern can have {', '.join(_JAVA_TIME)}, not {match[0]}."
            )
        return _JAVA_TIME[match[0]] if match[2] else match[1]

    return re.sub(r"'([^']*)'|([A-Za-z])\2*", translated, pattern.replace("%", "%%"))


def _to_moment(dtype: Any) -> Function:
    def build(value: Value, pattern: str | None = None) -> Value:
        if pattern is None or value.dtype != pl.String:
            return cast(value, dtype)
        return value.map(lambda x: x.str.strptime(dtype, _time_format(pattern), strict=False))

    return Function("a|c", build, typed=True)


_DATE_PARTS: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    "year": lambda t: t.dt.year(),
    "quarter": lambda t: t.dt.quarter(),
    "month": lambda t: t.dt.month(),
    "week weekofyear": lambda t: t.dt.week(),
    "day dayofmonth": lambda t: t.dt.day(),
    "dayofweek dow": lambda t: t.dt.weekday() % 7 + 1,
    "weekday": lambda t: t.dt.weekday() - 1,
    "dayofyear doy": lambda t: t.dt.ordinal_day(),
    "hour": lambda t: t.cast(pl.Datetime).dt.hour(),
    "minute": lambda t: t.cast(pl.Datetime).dt.minute(),
    "second": lambda t: t.cast(pl.Datetime).dt.second(),
    "unix_timestamp epoch": lambda t: t.dt.epoch("s"),
}
TIME_UNITS = {
    "year": "y", "quarter": "q", "month": "mo", "week": "w", "day": "d", "hour": "h",
    "minute": "m", "second": "s",
}  # fmt: skip


def time_unit(name: str) -> str:
    unit = str(name).lower().removesuffix("s")
    if unit not in TIME_UNITS:
        raise KiteboxesError(f"The unit must be one of {', '.join(TIME_UNITS)}, not {name!r}.")
    return TIME_UNITS[unit]


def _date_part(unit: str, moment: Value) -> Value:
    if not any(str(unit).lower() in names.split() for names in _DATE_PARTS):
        raise KiteboxesError(f"The part must be one of {', '.join(' '.join(_DATE_PARTS).split())}.")
    return FUNCTIONS[unit.lower()](moment)


def _as_int64(part: Callable[[pl.Expr], pl.Expr], moment: pl.Expr) -> pl.Expr:
    return part(moment).cast(pl.Int64)


_PLAIN_MATHS = {
    "sqrt": "sqrt", "cbrt": "cbrt", "exp": "exp", "sin": "sin", "cos": "cos", "tan": "tan",
    "cot": "cot", "asin": "arcsin", "acos": "arccos", "atan": "arctan", "sinh": "sinh",
    "cosh": "cosh", "tanh": "tanh", "degrees": "degrees", "radians": "radians", "log1p": "log1p",
    "isnan": "is_nan",
}  # fmt: skip

F = Function
_BY_NAMES = {
    # Operators.
    "+": _additive(operator.add),
    "-": _additive(operator.sub),
    "*": F("nn", _product, typed=True),
    "/": F("ff", lambda a, b: a / _nonzero(b)),
    "% mod": F("nn", _remainder),
    "div": F("nn", _quotient),
    "negative": F("n", operator.neg),
    "&": F("ii", operator.and_),
    "|": F("ii", operator.or_),
    "^": F("ii", operator.xor),
    "~": F("i", operator.invert),
    "=": F("==", operator.eq),
    "<>": F("==", operator.ne),
    "<": F("==", operator.lt),
    "<=": F("==", operator.le),
    ">": F("==", operator.gt),
    ">=": F("==", operator.ge),
    "<=>": F("==", pl.Expr.eq_missing),
    "<!>": F("==", pl.Expr.ne_missing),
    "[]": F("aa", _item, typed=True),
    "between": F("===", lambda x, low, high: (x >= low) & (x <= high)),
    "and": F("bb", operator.and_),
    "or": F("bb", operator.or_),
    "not": F("b", operator.invert),
    # Conditions and nulls.
    "if iff": F("buu", _case),
    "coalesce ifnull nvl": F("u*", pl.coalesce),
    "nvl2": F("auu", lambda x, a, b: _case(x.is_not_null(), a, b)),
    "nullif": F("uu", lambda a, b: pl.when(a.ne_missing(b)).then(a)),
    "nanvl": F("ff", pl.Expr.fill_nan),
    "isnull": F("a", pl.Expr.is_null),
    "isnotnull": F("a", pl.Expr.is_not_null),
    "greatest": F("=*", pl.max_horizontal),
    "least": F("=*", pl.min_horizontal),
    # Numbers.
    **{name: F("f", getattr(pl.Expr, method)) for name, method in _PLAIN_MATHS.items()},
    "abs": F("n", pl.Expr.abs),
    "sign signum": F("n", pl.Expr.sign),
    "floor": _to_integer(pl.Expr.floor),
    "ceil ceiling": _to_integer(pl.Expr.ceil),
    "round": _rounding("half_away_from_zero"),
    "bround": _rounding("half_to_even"),
    "pmod": F("nn", lambda a, b: a % _nonzero(b).abs()),
    "pow power": F("ff", pl.Expr.pow),
    "ln": F("f", lambda x: _positive(x).log()),
    "log": F("f|f", lambda a, b=None: _positive(a).log() if b is None else _positive(b).log(a)),
    "log2": F("f", lambda x: _positive(x).log(2)),
    "log10": F("f", lambda x: _positive(x).log10()),
    "atan2": F("ff", pl.arctan2),
    "hypot": F("ff", lambda a, b: (a * a + b * b).sqrt()),
    "pi": F("", lambda: pl.lit(math.pi, pl.Float64)),
    "e": F("", lambda: pl.lit(math.e, pl.Float64)),
    "int bigint": F("a", lambda x: cast(x, pl.Int64), typed=True),
    "double float": F("a", lambda x: cast(x, pl.Float64), typed=True),
    "boolean": F("a", lambda x: cast(x, pl.Boolean), typed=True),
    # Text.
    "string": F("s", lambda x: x),
    "lower lcase": F("s", lambda x: x.str.to_lowercase()),
    "upper ucase": F("s", lambda x: x.str.to_uppercase()),
    "initcap": F("s", lambda x: x.str.to_titlecase()),
    "trim btrim": F("s|s", lambda x, chars=" ": x.str.strip_chars(chars)),
    "ltrim": F("s|s", lambda x, chars=" ": x.str.strip_chars_start(chars)),
    "rtrim": F("s|s", lambda x, chars=" ": x.str.strip_chars_end(chars)),
    "lpad": _padding(lambda x, width, fill: x.str.pad_start(width, fill)),
    "rpad": _padding(lambda x, width, fill: x.str.pad_end(width, fill)),
    "substring substr": F("si|i", _substring),
    "left": F("si", lambda x, n: x.str.head(n.clip(0))),
    "right": F("si", lambda x, n: x.str.tail(n.clip(0))),
    "instr strpos": F("ss", _position),
    "locate": F("ss", lambda part, text: _position(text, part)),
    "contains": F("ss", lambda x, part: x.str.contains(part, literal=True)),
    "startswith starts_with": F("ss", lambda x, part: x.str.starts_with(part)),
    "endswith ends_with": F("ss", lambda x, part: x.str.ends_with(part)),
    "replace": F("sc|s", _replace),
    "like": _like("s"),
    "ilike": _like("si"),
    "rlike regexp regexp_like": F("ss", lambda x, pattern: x.str.contains(pattern)),
    "regexp_extract": F("ss|c", _regexp_extract),
    "regexp_replace": F("scs", lambda x, pattern, new: x.str.replace_all(pattern, new)),
    "split": F("ss", lambda x, pattern: x.str.split(pattern, literal=False)),
    "split_part": F("ssi", lambda x, by, i: _split_part(x.str.split(by), i)),
    "get_json_object": F("ss", lambda x, path: x.str.json_path_match(path)),
    "concat": F("a*", _concat, typed=True),
    "concat_ws": F("ca*", _concat_ws, typed=True),
    "length len char_length character_length": F("a", _length, typed=True),
    "reverse": F("a", _reverse, typed=True),
    # Arrays.
    "array": F("u*", _array, typed=True),
    "size cardinality array_size array_length": F("l", _length, typed=True),
    "element_at": F("li", _element_at),
    "slice": F("lii", lambda x, start, length: x.list.slice(_from_one(start), length.clip(0))),
    "array_contains": F("la", _array_contains, typed=True),
    "array_join array_to_string": F("ls", _join),
    "array_min": F("l", lambda x: x.list.min()),
    "array_max": F("l", lambda x: x.list.max()),
    "array_sum": F("l", lambda x: x.list.sum()),
    "array_mean": F("l", lambda x: x.list.mean()),
    "array_distinct": F("l", lambda x: x.list.set_union(x)),
    "array_sort": F("l", lambda x: x.list.sort(nulls_last=True)),
    "sort_array": F("l|c", lambda x, up=True: x.list.sort(descending=not up, nulls_last=not up)),
    "array_union": F("ll", lambda a, b: a.list.set_union(b)),
    "array_intersect": F("ll", lambda a, b: a.list.set_intersection(b)),
    "array_except": F("ll", lambda a, b: a.list.set_difference(b)),
    # Dates.
    **{names: F("t", functools.partial(_as_int64, part)) for names, part in _DATE_PARTS.items()},
    "date_part": F("ct", _date_part, typed=True),
    "to_date date": _to_moment(pl.Date),
    "to_timestamp timestamp": _to_moment(pl.Datetime("us")),
    "timestamp_seconds": F("f", lambda x: cast(x, pl.Datetime("us")), typed=True),
    "date_format": F(
        "tc", lambda t, pattern: t.cast(pl.Datetime).dt.strftime(_time_format(pattern))
    ),
    "date_trunc": F("ct", lambda unit, t: t.dt.truncate(f"1{time_unit(unit)}")),
    "date_add": F("ti", lambda t, days: t.dt.date() + pl.duration(days=days)),
    "date_sub": F("ti", lambda t, days: t.dt.date() - pl.duration(days=days)),
    "datediff": F("tt", lambda end, start: (end.dt.date() - start.dt.date()).dt.total_days()),
    # LynxKite's.
    "geodistance": F(
        "ffff", functools.partial(_by_kernel, sql_functions.geodistance, pl.Float64), typed=True
    ),
    "hash": F("ss", _hash, typed=True),
    "string_intersect": F(
        "ll", lambda a, b: _by_kernel(sql_functions.intersect, a.dtype, a, b), typed=True
    ),
}
FUNCTIONS = {name: function for names, function in _BY_NAMES.items() for name in names.split()}
