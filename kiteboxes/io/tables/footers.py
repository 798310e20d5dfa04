"""Where a table ends among the last rows of a text file or a sheet: above totals and notes."""

import itertools
import re
from dataclasses import dataclass

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.tables.headers import Row, Rows, has_values, is_total

TAIL_BYTES = 8 << 10
LAST_ROWS = 60
LONGEST_FOOTER = 10

_NOTE = re.compile(
    r"(?i)((data )?sources?|(foot)?notes?|quellen?|fuente|fonte|bron) ?:(\s|$)"
    r"|©|\(\d+ rows?( affected)?\)$"
)
_NOTE_OR_NAME = re.compile(r"(?i)\*+ ?\w|# |copyright ")
"""Names such as `*NSYNC` and `Copyright Office` begin so too."""
_PLAIN_NUMBER = re.compile(r"[0-9]+(\.(?![0-9]{3}$)[0-9]+)?")
"""A number without a sign, and without a point that could separate thousands."""
_STATISTIC = re.compile(r"(?i)(average|avg|mean|median|count|min(imum)?|max(imum)?):?")


@dataclass(frozen=True)
class Footer:
    """What the user said about the rows below a table. What is None is detected."""

    rows: int | None = None
    totals: bool | None = None

    @property
    def rows_to_search(self) -> int:
        return LAST_ROWS + 2 * (self.rows or 0)

    def find(self, rows: Rows, width: int, path: str) -> tuple[int, list[str]]:
        """The index at which it begins among a file's last rows, and notes on it.

        Raises if a row could be data as well.
        """
        first = max(0, len(rows) - self.rows_to_search)
        filled = [i for i in range(first, len(rows)) if "".join(rows[i]).strip()]
        below, notes = self.rows, []
        if below is None:
            below = self._count_notes(rows, filled, width, path) if width > 1 else 0
            if below:
                notes.append(
                    f"Skipped {below} row{'s' * (below > 1)} below the table (`footer_rows`)."
                )
        elif below > len(filled):
            raise KiteboxesError(f"`footer_rows` is {below}, which is too many for {path}.")
        table = [rows[i] for i in filled[: len(filled) - below]]
        totals = _count_totals(table)
        if not totals and self.totals is not False and self.rows is None:
            _refuse_early_total(table, below, path)
        if totals and self.totals is None:
            raise KiteboxesError(
                f"At the end of {path}, a row begins with {_label(table[-totals])!r}. "
                "Set `totals_row` to True to leave it out, or to False if it is data."
            )
        if self.totals and table:
            below += totals or 1
        if not below:
            return len(rows), notes
        return (filled[-below - 1] + 1 if below < len(filled) else first), notes

    def _count_notes(self, rows: Rows, filled: list[int], width: int, path: str) -> int:
        margin = min((_indent(rows[i]) for i in filled), default=0)

        def stands_alone(index: int) -> bool:
            row = rows[index]
            return not "".join(row[margin + 1 :]).strip() and not has_values(row)

        def begins(index: int, mark: re.Pattern[str]) -> bool:
            return bool(mark.match("".join(rows[index][margin : margin + 1]).strip()))

        def is_marked(index: int) -> bool:
            return begins(index, _NOTE) or begins(index, _NOTE_OR_NAME)

        def is_surely_note(index: int) -> bool:
            if len(rows[index]) != width:
                return is_marked(index)
            is_apart = start - 1 not in filled
            return stands_alone(index) and (is_marked(index) if is_apart else begins(index, _NOTE))

        def is_prose(index: int) -> bool:
            return stands_alone(index) or (is_marked(index) and ":" in rows[index][margin])

        prose = [*itertools.takewhile(is_prose, reversed(filled))][::-1]
        table = filled[: len(filled) - len(prose)]
        if not prose or not table:
            return 0
        if self.totals is not False and _count_totals([rows[i] for i in table]):
            return len(prose)
        has_gaps = table[-1] - table[0] >= 2 * (len(table) - 1) > 0
        apart = (i for i in prose if is_marked(i) or (i - 1 not in filled and not has_gaps))
        start = next(apart, len(rows))
        footer = [i for i in prose if i >= start]
        if footer and not any(map(is_surely_note, footer)):
            raise KiteboxesError(
                f"{path} ends in what may be a note, from {rows[start][margin][:80]!r} on. Set "
                f"`footer_rows` to {len(footer)} to leave it out, or to 0 if it is data."
            )
        return len(footer)


def _count_totals(table: Rows) -> int:
    """How many of the last rows are a total, and any averages and the like below it."""
    for count, row in enumerate(reversed(table), 1):
        if is_total(row):
            return count
        if not _STATISTIC.fullmatch(row[_indent(row)].strip()):
            break
    return 0


def _refuse_early_total(table: Rows, notes: int, path: str) -> None:
    """Raises for a single total near the end, above rows that are not known to be notes."""
    totals = [index for index, row in enumerate(table) if is_total(row)]
    if len(totals) != 1 or _is_too_small(table[totals[0]], table[1 : totals[0]]):
        return
    if (after := len(table) - 1 - totals[0]) <= min(LONGEST_FOOTER, totals[0]):
        raise KiteboxesError(
            f"Near the end of {path}, a row begins with {_label(table[totals[0]])!r}. To leave out "
            f"that row and all below it, set `totals_row` to True and `footer_rows` to "
            f"{after + notes}. If they are data, set `totals_row` to False."
        )


def _is_too_small(row: Row, above: Rows) -> bool:
    """Whether each of its numbers is less than one above it, so that none can be their sum."""

    def is_less(index: int, cell: str) -> bool:
        cells = [cell, *(other[index].strip() for other in above if index < len(other))]
        if not all(map(_PLAIN_NUMBER.fullmatch, filter(None, cells))):
            return False
        return float(cell) < max(map(float, filter(None, cells)))

    numbers = [(i, cell.strip()) for i, cell in enumerate(row) if any(map(str.isdigit, cell))]
    return all(itertools.starmap(is_less, numbers))


def _label(row: Row) -> str:
    return next(cell.strip() for cell in row if cell.strip(" -"))


def _indent(row: Row) -> int:
    return next(index for index, cell in enumerate(row) if cell.strip())
