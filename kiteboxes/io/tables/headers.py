"""Where a table begins among the first rows of a text file or a sheet, and its column names."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.tables.type_inference import MISSING
from kiteboxes.names import unused_name

Row = Sequence[str]
Rows = Sequence[Row]

LONGEST_PREAMBLE = 20
_VALUE = re.compile(r"[-+]?[.,]?\d[\d.,:/T -]*([eE][-+]?\d+|Z|\+[\d:]+)?|true|false", re.I)
"""What a number or date looks like, and a column's name does not."""
_UNIT = re.compile(r"\S{1,5}|\(.*\)|\[.*\]")
_TOTAL = re.compile(
    r"(?i)((grand|overall) )?(totals?|totale|totaal|totalt|total général|total general|overall"
    r"|sum|summe|gesamt(summe|ergebnis)?|insgesamt|suma|summa|somme|razem|celkem|összesen|toplam"
    r"|итого|всего|合计|合計|总计|総計|합계)( ?\(.*\))?:?"
)
_MARGIN = re.compile(r"All|ALL|all|(Total|TOTAL) [a-z0-9].*|TOTAL .*")
"""pandas' word for totals, and labels like `Total sales`. But `Total Recall` is a name."""
_AMOUNT = re.compile(r"\D{0,4}\d[\d\s.,':eE+-]*\D{0,4}")
_RANGE_OR_DATE = re.compile(r"\d[-/]\d|^\d\d?\.\d\d?\.\d+$")


def usual_width(rows: Rows) -> int:
    """The commonest number of fields. In a tie, that of the later rows."""
    widths = Counter(map(len, filter(_is_data, reversed(rows))))
    return max(widths, key=widths.__getitem__, default=0)


def first_row(rows: Rows) -> int:
    """The index of the table's first row, below any comments, titles and blank rows."""
    start = _below_comments(rows)
    filled, width = [_filled(row) for row in rows], usual_width(rows)
    for gap in reversed(range(start + 1, min(start + LONGEST_PREAMBLE, len(rows) - 1))):
        # Above a blank row, a title and `name, value` lines are details of the export.
        is_details = max(filled[start:gap]) <= 2 and filled[start] < filled[gap + 1] == max(filled)
        is_prose = all(len(row) != width == filled[gap + 1] > 1 for row in rows[start:gap])
        if not filled[gap] and (is_details or is_prose) and _may_be_header(rows[gap + 1 :]):
            return gap + 1
        is_title = max(filled) == 1 and not any(map(has_values, rows[start : gap + 2]))
        if not filled[gap] and is_title and filled[gap + 1] and _begins_numbers(rows[gap + 2 :]):
            return gap + 1
    table = rows[start:]
    if _groups_columns(table):
        return start + 1
    if _is_title_of_two_columns(table) and (has_values(table[2]) or " " in "".join(table[0])):
        return start + 1
    for index in range(start, min(start + LONGEST_PREAMBLE, len(rows))):
        narrow = len(rows[index]) < width or max(filled) > 2
        if filled[index] > 1 or not narrow or has_values(rows[index]):
            titled = not filled[index - 1] or _may_be_header(rows[index:])
            return index if titled else start
    return start


def has_header(rows: Rows, path: str) -> bool:
    """Whether the first row holds the names of the columns. Raises if it could be data as well."""
    if (header := _is_header(rows)) is None:
        raise KiteboxesError(
            f"The first row of {path} could be column names or data: {list(rows[0][:9])}. Set "
            "`header` to True or False."
        )
    if header and _is_title_of_two_columns(rows):
        raise KiteboxesError(
            f"{''.join(rows[0]).strip()!r} in {path} could be a title or a column's name. Set "
            "`skip_rows` to the number of rows above the table, or `header` to True."
        )
    return header


def _may_be_header(rows: Rows) -> bool:
    return _is_header(rows) is not False


def _is_header(rows: Rows) -> bool | None:
    """True unless the first row holds values like those below it. None if it could be either."""
    if not has_values(rows[0]):
        return True
    top = [cell.strip() for cell in rows[0]]
    named, values = False, []
    for index, cell in enumerate(top):
        below = [row[index].strip() for row in rows[1:] if index < len(row)]
        below = [other for other in below if other not in MISSING]
        if cell not in MISSING and below and 2 * sum(map(_is_value, below)) >= len(below):
            if _is_value(cell):
                values.append((cell, below))
            else:
                named |= any(map(str.isalpha, cell))  # Not a `?` or `-` for a missing value.
    if not values:  # Any numbers or dates in the first row stand above text or empty cells.
        return named or any(_is_value(a) and b.strip() not in MISSING for a, b in _below(rows))
    found = _values_are_names(rows, values)
    if not named:
        return found
    # In `1,2,unknown` above numbers, the word is as likely a gap in the data as a name.
    return found is not False or not _is_value(top[0]) or top[:2] == ["0", "1"] or None


def _values_are_names(rows: Rows, columns: Sequence[tuple[str, Row]]) -> bool | None:
    """Whether values above values are dates, years or column numbers. None if they may be."""
    top, cells = [cell.strip() for cell in rows[0]], [cell for cell, _ in columns]
    below = [cell for _, column in columns for cell in column]
    if all(map(_RANGE_OR_DATE.search, cells)) and not any(map(_RANGE_OR_DATE.search, below)):
        return True
    labelled = any(cell and not _is_value(cell) for cell in top)
    has_index = not top[0] and all(row[0].strip() for row in rows[1:] if any(row))
    # Data that happens to go in even steps does so in the other rows too.
    step = _step(cells)
    others = map(_step, zip(*(column for _, column in columns), strict=False))
    is_series = bool(step) and any(other != step for other in others)
    if all(map(_is_year, cells)):
        close = 0 < abs(step) <= 10
        if 2 * sum(map(_is_year, below)) >= len(below):
            return None if close and is_series else False
        return True if has_index or len(cells) > 2 or (labelled and close) else None
    numbers = [*map(str, range(len(top)))]  # As pandas names columns.
    if has_index:
        return True if top[1:] == numbers[:-1] or _labels_rows(rows) else None
    if top == numbers:
        if len(cells) < len(top):
            return True
        fractions = all(any("." in cell for cell in column) for _, column in columns)
        # Edges that begin with `0,1` go on with one of those vertices, or with the next.
        may_be_edges = len(top) <= 3 and any(
            column[0] in ("0", "1", "2") for _, column in columns[:2]
        )
        return None if (fractions and len(top) > 1) or (is_series and not may_be_edges) else False
    return None if labelled and is_series and len(cells) > 2 else False


def _below(rows: Rows) -> Iterator[tuple[str, str]]:
    """Each cell of the first row, with each cell below it."""
    return (pair for row in rows[1:] for pair in zip(rows[0], row, strict=False))


def _step(cells: Row) -> int:
    """The difference from each whole number to the next, or 0 if there is no single one."""
    if not all(cell.isdecimal() and len(cell) < 9 for cell in cells):
        return 0
    steps = {int(b) - int(a) for a, b in itertools.pairwise(cells)}
    return steps.pop() if len(steps) == 1 else 0


def _labels_rows(rows: Rows) -> bool:
    """Whether the first row is the first column too, as in an adjacency matrix."""
    return all(row[:1] == [cell] for cell, row in zip(rows[0][1:], rows[1:], strict=False))


def has_units(table: Rows, told: bool | None, path: str) -> bool:
    """Whether to leave out the row below the header. Raises if that is unclear and not `told`."""
    rows = table[1:]
    if told is not None or len(rows) < 3 or len(rows[0]) < 2:
        return bool(told and rows)
    if is_total(rows[0], _TOTAL) and not any(is_total(row, _TOTAL) for row in rows[1:]):
        raise KiteboxesError(
            f"In {path}, the row below the header looks like totals: {list(rows[0][:9])}. Set "
            "`units_row` to True to leave it out, or to False if it is data."
        )
    if has_values(rows[0]):
        return False
    units = {i: cell.strip() for i, cell in enumerate(rows[0]) if cell.strip() not in MISSING}

    def is_above_values(index: int) -> bool:
        below = {row[index].strip() for row in rows[1:] if index < len(row)}.difference(MISSING)
        return bool(below) and all(map(_is_value, below))

    if (
        all(map(_UNIT.fullmatch, units.values()))
        and any(map(is_above_values, units))
        and all(is_above_values(index) or not cell.isalnum() for index, cell in units.items())
    ):
        raise KiteboxesError(
            f"In {path}, the row below the header looks like units: {list(units.values())[:9]}. "
            "Set `units_row` to True to leave it out, or to False if it is data. If it is the "
            "header itself, set `skip_rows` to the number of rows above it."
        )
    return False


def is_total(row: Row, *labels: re.Pattern[str]) -> bool:
    """Whether the row is a word such as `Total`, and numbers."""
    cells = [cell.strip() for cell in row if cell.strip(" -") not in MISSING]
    rest = [c for c in cells if not any(p.fullmatch(c) for p in labels or (_TOTAL, _MARGIN))]
    return bool(rest) and rest[0] != cells[0] and any(map(_AMOUNT.fullmatch, rest))


def column_names(header: Sequence[str]) -> tuple[list[str], list[str]]:
    """Distinct names that are not blank, and notes on those that had to change."""
    written = [name.strip() for name in header]
    names: dict[str, None] = {}
    notes, taken = [], set(written)
    for index, given in enumerate(written, 1):
        is_free = given and given not in names
        taken.add(name := given if is_free else unused_name(given or f"column_{index}", taken))
        if given and not is_free:
            notes.append(f"Column {index} is named {name!r}, because {given!r} is taken.")
        names[name] = None
    return list(names), notes


def _groups_columns(rows: Rows) -> bool:
    """Whether the first row has names only here and there, above a full header."""
    if len(rows) < 3 or has_values(rows[0]) or has_values(rows[1]):
        return False
    return _filled(rows[0]) + 2 <= _filled(rows[1]) >= _filled(rows[2]) and has_values(rows[2])


def _is_title_of_two_columns(rows: Rows) -> bool:
    """In a sheet, a title above two columns looks like a header whose second name is blank."""
    if len(rows) < 3 or _filled(rows[0]) != 1 or max(map(_filled, rows)) != 2:
        return False
    title, header = rows[0], rows[1]
    left = next((index for index, cell in enumerate(header) if cell.strip()), 0)
    on_the_left = bool("".join(title[left : left + 1]).strip())
    return on_the_left and _filled(header) == 2 and not has_values(header)


def _below_comments(rows: Rows) -> int:
    width = usual_width(rows)
    for index, row in enumerate(rows):
        if not _filled(row) or (_is_comment(row, "") and len(row) != width and width > 1):
            continue
        if not _is_comment(row) or not (below := list(filter(_filled, rows[index + 1 :]))):
            return index
        # The last comment is the header if it fits and there is no other: `# source,target`.
        named = _may_be_header(below) and any(map(has_values, below[1:]))
        if len(row) == width and not _is_comment(below[0]) and not named:
            return index
    return len(rows)


def _is_comment(row: Row, then: str = " ") -> bool:
    return " ".join(row[:2]).startswith(("#" + then, "%" + then))


def _filled(row: Row) -> int:
    return len(row) - list(map(str.strip, row)).count("")


def _is_data(row: Row) -> bool:
    return any(map(str.strip, row)) and not _is_comment(row)


def _is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell.strip()))


def has_values(row: Row) -> bool:
    return any(map(_is_value, row))


def is_numbers(rows: Rows) -> bool:
    """Whether each row has a number or a date, or else nothing but missing values."""
    return all(has_values(row) or "".join(row).strip() in MISSING for row in rows)


def _begins_numbers(rows: Rows) -> bool:
    return bool(rows) and has_values(rows[0]) and is_numbers(rows)


def _is_year(cell: str) -> bool:
    """Whether it is a year, or a month such as 202401."""
    return bool(re.fullmatch(r"(18[5-9]|19\d|20\d)\d(0[1-9]|1[0-2])?", cell))
