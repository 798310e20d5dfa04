"""Detecting a CSV file's delimiter, padding and escapes, where the user has not set them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.delimited import DELIMITERS, SAMPLE_ROWS, Syntax, split_rows
from kiteboxes.io.tables import headers

PADDED_ROWS = 10
"""How many of the last rows are looked at for spaces."""
_NUMBER = re.compile(r"-?[0-9]+([.,][0-9]+)?")


def complete(syntax: Syntax, lines: Sequence[str], path: str) -> Syntax:
    """Fills in what the user left open."""
    syntax = replace(syntax, delimiter=syntax.delimiter or _delimiter(syntax, lines))
    syntax = _with_trims(syntax, lines, path)
    if not syntax.escape and syntax.quote and "\\" + syntax.quote in "".join(lines):
        escaped = replace(syntax, escape="\\")
        plain_ends, escaped_ends = (split_rows(lines, s, strict=True)[1] for s in (syntax, escaped))
        # More rows alone prove nothing: they may be the lines of one well-formed field.
        if len(escaped_ends) > len(plain_ends) and escaped_ends[-1:] > plain_ends[-1:]:
            return escaped
    return syntax


def _with_trims(syntax: Syntax, lines: Sequence[str], path: str) -> Syntax:
    """Spaces are padding if a column has them all the way down. Those in quotes never are."""
    pads, left, right = tuple(syntax.padding), syntax.trim_left, syntax.trim_right
    rows = _unquoted_fields(syntax, lines)
    columns = [[c for c in column if c.strip()] for column in zip(*rows[1:] or rows, strict=True)]
    if left is None and any(2 * sum(c.startswith(pads) for c in x) > len(x) for x in columns[1:]):
        left = True
    padded = [any(cell.endswith(pads) and cell.strip() for cell in row) for row in rows]
    aligned = len(rows) > 1 and padded[0] and 2 * sum(padded) > len(rows)
    if right is None and (aligned or any(x and all(c.endswith(pads) for c in x) for x in columns)):
        right = True
    cells = dict.fromkeys(cell for row in rows for cell in row if cell.strip())
    for name, told, trim in ("leading", left, str.lstrip), ("trailing", right, str.rstrip):
        spaced = [cell for cell in cells if told is None and cell != trim(cell, syntax.padding)]
        plain = set(map(str.strip, cells.keys() - spaced))
        for cell in spaced:
            if cell.strip() in plain and not headers.has_values([cell]):
                raise KiteboxesError(
                    f"{path} has both {cell.strip()!r} and {cell!r}. Set "
                    f"`ignore_{name}_white_space` to True if they are the same, or to False if "
                    "they differ."
                )
    return replace(syntax, trim_left=bool(left), trim_right=bool(right))


def refuse_late_padding(syntax: Syntax, lines: Sequence[str], path: str) -> None:
    """Raises if a file's last lines have spaces after their delimiters, unlike its first ones."""
    rows = _unquoted_fields(syntax, lines[-PADDED_ROWS:])
    for column in list(zip(*rows, strict=True))[1:]:
        padded = [cell for cell in column if cell.strip() and cell[0] in syntax.padding]
        if 2 * len(padded) > len(column) > 1 and not headers.has_values(padded):
            raise KiteboxesError(
                f"The last rows of {path} have spaces before fields such as {padded[0]!r}, and "
                "the first do not. Set `ignore_leading_white_space` to True to drop them, or to "
                "False to keep them."
            )


def refuse_lists_below_a_name(syntax: Syntax, rows: headers.Rows, path: str) -> None:
    """Raises if a title and the table below it could be one column of lists such as `a|b`."""
    title, first, *rest = rows
    # Lists with commas would be in quotes. Words above numbers are a header.
    is_text = not any(map(headers.has_values, rest))
    if syntax.delimiter not in ";|" or len(title) > 1 or title[0][0] in "#%" or not is_text:
        return
    if " " not in title[0].strip() or any(set(first) & set(row) - {""} for row in rest):
        raise KiteboxesError(
            f"{title[0].strip()!r} in {path} could be a title, or the name of a column of lists "
            f"such as {syntax.delimiter.join(first)!r}. Set `delimiter` to {syntax.delimiter!r} "
            "if it is a title, or to ',' if the file has one column."
        )


def _unquoted_fields(syntax: Syntax, lines: Sequence[str]) -> list[list[str]]:
    """The table's first rows, with a 0 for what is in quotes. Empty if they have no spaces."""
    text = "".join(lines[:SAMPLE_ROWS])
    if syntax.delimiter == " " or not any(pad in text for pad in syntax.padding):
        return []
    if quote := re.escape(syntax.quote):
        start = f"(?:^|{re.escape(syntax.delimiter)})[{syntax.padding}]*"
        text = re.sub(rf"(?m)({start})(?:{quote}[^{quote}]*(?:{quote}|\Z))+", r"\g<1>0", text)
    rows = [line.split(syntax.delimiter) for line in text.split("\n")]
    width = headers.usual_width(rows)
    return [row for row in rows[headers.first_row(rows) :] if len(row) == width > 1]


def _delimiter(syntax: Syntax, lines: Sequence[str]) -> str:
    """The delimiter that splits the most rows into the same number of fields."""
    lines = _without_quoted_delimiters(lines[: 2 * SAMPLE_ROWS], syntax.quote)
    text = "".join(lines)
    scores = {d: _evenness(replace(syntax, delimiter=d), lines) for d in DELIMITERS if d in text}
    evenness = {delimiter: even for delimiter, even in scores.items() if even is not None}
    # Text has spaces too, so they count only if nothing else splits the rows and their header.
    may_be_spaced = " " in text and (not any(scores.values()) or _has_spaced_header(syntax, lines))
    if may_be_spaced and _evenness(replace(syntax, delimiter=" "), lines):
        return " "
    if len(evenness) > 1 and not re.search(r"[^,;|]\t", text):
        evenness.pop("\t", None)  # As in `a,<tab>b`, where it is padding.
    # Lists such as `Action|Comedy|Drama` split evenly too, if the header is taken for a title.
    tops = {d: _regular_top(replace(syntax, delimiter=d), lines) for d in evenness}
    evenness = {
        d: even
        for d, even in evenness.items()
        if not any(tops[d].start in top[1:] for top in tops.values())
    }
    best = [delimiter for delimiter, even in evenness.items() if even == max(evenness.values())]
    if len(best) < 2:
        return best[0] if best else ","
    return max(best, key=lambda d: _plausibility(replace(syntax, delimiter=d), lines))


def _regular_top(syntax: Syntax, lines: Sequence[str]) -> range:
    """The rows from the table's first up to the first that lacks the usual width."""
    rows = split_rows(lines, replace(syntax, trim_left=True))[0]
    start, width = headers.first_row(rows), headers.usual_width(rows)
    odd = (i for i in range(start, len(rows)) if len(rows[i]) != width or width < 2)
    return range(start, next(odd, len(rows)))


def _plausibility(syntax: Syntax, lines: Sequence[str]) -> tuple[int, int]:
    """For a tie, as in `1,5;2,5`: how much of the text becomes numbers, and how many fields."""
    fields = [field.strip() for row in split_rows(lines, syntax)[0] for field in row]
    return sum(map(len, filter(_NUMBER.fullmatch, fields))), sum(map(bool, fields))


def _without_quoted_delimiters(lines: Sequence[str], quote: str) -> Sequence[str]:
    """What stands in quotes between spaces is not split, whichever the delimiter is."""
    if not quote or quote not in "".join(lines):
        return lines
    mark = re.escape(quote)
    quoted = re.compile(rf"(?<!\S){mark}(?:[^{mark}\n]|{mark}{mark})*{mark}(?!\S)")
    dots = str.maketrans(dict.fromkeys(DELIMITERS, "."))
    return [quoted.sub(lambda field: field[0].translate(dots), line) for line in lines]


def _evenness(syntax: Syntax, lines: Sequence[str]) -> float | None:
    """The share of rows with the usual width, doubled if all have it. None if it splits none."""
    rows = split_rows(lines, replace(syntax, trim_left=True))[0]
    widths = [len(row) for row in rows[headers.first_row(rows) :] if "".join(row).strip()]
    if has_row_names(syntax, lines, rows):
        return 2
    if not widths or widths[0] < 2:
        return None
    usual = headers.usual_width(rows)
    share = widths.count(usual) / len(widths) if usual > 1 else 0
    if syntax.delimiter == " ":
        # One word above names such as New York is the header of a single column, not a title.
        one_column = len(rows[0]) == 1 and not any(f[:1].isdigit() for row in rows for f in row)
        if share <= 0.9 or len(widths) < 2 or one_column:
            return None
    return share * (1 + (len(set(widths)) == 1))


def _has_spaced_header(syntax: Syntax, lines: Sequence[str]) -> bool:
    """Whether the first line is as many words as each other line, with numbers right below it."""
    if any(delimiter in lines[0] for delimiter in DELIMITERS):
        return False
    rows = split_rows(lines, replace(syntax, delimiter=" "))[0]
    even = len({len(row) for row in rows if row}) == 1
    return even and len(rows) > 1 and len(rows[0]) > 1 and headers.has_values(rows[1])


def has_row_names(syntax: Syntax, lines: Sequence[str], rows: headers.Rows) -> bool:
    """R's `write.table` begins each row with a quoted name, for which the header has no field."""
    widths = {len(row) for row in rows[1:] if row}
    return bool(rows) and widths == {len(rows[0]) + 1} and all(map(syntax.is_quoted, lines[:2]))
