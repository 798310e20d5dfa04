"""Where a table begins among the first rows of a text file or a sheet, and its column names."""

import re
from collections import Counter
from collections.abc import Sequence

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.tables.readings import MISSING

Rows = Sequence[Sequence[str]]

LONGEST_PREAMBLE = 20
_VALUE = re.compile(r"[-+]?[.,]?\d[\d.,:/T -]*([eE][-+]?\d+|Z|\+[\d:]+)?|true|false", re.I)
"""What a number or date looks like, and a column's name does not."""
_UNIT = re.compile(r"\S{1,5}|\(.*\)|\[.*\]")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe:?|gesamt:?", re.I)


def usual_width(rows: Rows) -> int:
    """The commonest number of fields. In a tie, that of the later rows."""
    if len(set(map(len, rows))) == 1:
        return len(rows[0]) * any(map(_is_data, rows))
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
        if not filled[gap] and (is_details or is_prose) and not has_values(rows[gap + 1]):
            return gap + 1
    if _groups_columns(rows[start:]):
        return start + 1
    for index in range(start, min(start + LONGEST_PREAMBLE, len(rows))):
        narrow = len(rows[index]) < width or max(filled) > 2
        if filled[index] > 1 or not narrow or has_values(rows[index]):
            titled = not has_values(rows[index]) or not filled[index - 1]
            return index if titled else start
    return start


def has_header(rows: Rows) -> bool:
    """True unless the first row holds values like those below it, and no name above values."""
    if not has_values(rows[0]):
        return True
    names, values = [], []
    for index, cell in enumerate(cell.strip() for cell in rows[0]):
        below = [row[index].strip() for row in rows[1:] if index < len(row)]
        below = [other for other in below if other not in MISSING]
        if cell not in MISSING and 2 * sum(map(_is_value, below)) >= len(below):
            if _is_value(cell):
                values.append((cell, below))
            elif below:
                names.append(cell)
    years = [_is_year(cell) and not any(map(_is_year, below)) and below for cell, below in values]
    return bool(names) or not values or (len(years) > 1 and all(years))


def has_units(rows: Rows, told: bool | None, path: str) -> bool:
    """Whether the first of the rows below a header holds units. Raises if it may, untold."""
    if told is not None or len(rows) < 3 or len(rows[0]) < 2 or has_values(rows[0]):
        return bool(told and rows)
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
            "Set `units_row` to True to leave it out, or to False if it is data."
        )
    return False


def refuse_totals(row: Sequence[str], path: str) -> None:
    """Raises if a table's last row is a word such as `Total`, and numbers."""
    label, *rest = [cell.strip() for cell in row if cell.strip(" -")] or [""]
    if _TOTAL.fullmatch(label) and rest and all(re.search("[0-9]", cell) for cell in rest):
        raise KiteboxesError(
            f"The last row of {path} begins with {label!r}. Set `totals_row` to True to leave it "
            "out, or to False if it is data."
        )


def column_names(header: Sequence[str]) -> tuple[list[str], list[str]]:
    """Distinct names that are not blank, and notes on those that had to change."""
    written = [name.strip() for name in header]
    names: dict[str, None] = {}
    notes = []
    for index, given in enumerate(written, 1):
        name = base = given or f"column_{index}"
        copy = 1
        while name in names or (name != given and name in written):
            name = f"{base}_{(copy := copy + 1)}"
        if given and name != given:
            notes.append(f"Column {index} is named {name!r}, because {given!r} is taken.")
        names[name] = None
    return list(names), notes


def require_same_columns(paths: Sequence[str], columns: Sequence[Sequence[str]]) -> None:
    """Files that are read as one table may differ only in the order of their columns."""
    for path, names in zip(paths, columns, strict=True):
        if differing := set(names) ^ set(columns[0]):
            raise KiteboxesError(
                f"{path} and {paths[0]} have different columns: only one of them has "
                f"{', '.join(map(repr, sorted(differing)[:10]))}. Import them separately."
            )


def _groups_columns(rows: Rows) -> bool:
    """Whether the first row has names only here and there, above a full header."""
    if len(rows) < 3 or has_values(rows[0]) or has_values(rows[1]):
        return False
    return _filled(rows[0]) + 2 <= _filled(rows[1]) >= _filled(rows[2]) and has_values(rows[2])


def _below_comments(rows: Rows) -> int:
    width = usual_width(rows)
    for index, row in enumerate(rows):
        if not _filled(row) or (_is_comment(row, "") and len(row) != width and width > 1):
            continue
        if not _is_comment(row) or not (below := list(filter(_filled, rows[index + 1 :]))):
            return index
        # The last comment is the header if it fits and there is no other: `# source,target`.
        named = has_header(below) and any(map(has_values, below[1:]))
        if len(row) == width and not _is_comment(below[0]) and not named:
            return index
    return len(rows)


def _is_comment(row: Sequence[str], then: str = " ") -> bool:
    return " ".join(row).startswith(("#" + then, "%" + then))


def _filled(row: Sequence[str]) -> int:
    return len(row) - list(map(str.strip, row)).count("")


def _is_data(row: Sequence[str]) -> bool:
    return any(map(str.strip, row)) and not _is_comment(row)


def _is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell.strip()))


def has_values(row: Sequence[str]) -> bool:
    return any(map(_is_value, row))


def _is_year(cell: str) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", cell))
