"""Where the rows of a CSV file end, and its totals and notes begin."""

import itertools
from dataclasses import dataclass

from kiteboxes.io import line_ends
from kiteboxes.io.csv.syntax import Syntax, refuse_late_padding, split_rows
from kiteboxes.io.tables.footers import Footer

TAIL_BYTES = 8 << 10


@dataclass(frozen=True)
class Tail:
    """The end of a file, in which a footer is looked for."""

    size: int
    footer: Footer
    syntax: Syntax
    width: int
    path: str
    ignores_empty_lines: bool
    """Whether empty lines at the very end count as part of the footer."""
    doubts_padding: bool
    """Whether spaces after delimiters are kept only because the first rows have none."""

    def without_footer(self, chunk: bytes) -> tuple[bytes, list[str]]:
        """The last chunk of the file, and notes on what was left out."""
        before = max(0, len(chunk) - self.size)
        start = line_ends.last_start(chunk[max(0, before - self.size) : before])
        start += max(0, before - self.size)
        written = line_ends.lines_of(chunk[start:])
        lines = [line.rstrip(b"\r\n").decode(errors="replace") + "\n" for line in written]
        rows, ends = split_rows(self.syntax.without_comments(lines), self.syntax, most=None)
        if not rows or ends[-1] < len(lines):  # The reader will say what is wrong.
            return chunk, []
        count, notes = self.footer.find(rows, self.width, self.path)
        kept = [0, *ends][count]
        if self.doubts_padding:
            refuse_late_padding(self.syntax, lines[:kept], self.path)
        if self.ignores_empty_lines:
            kept -= sum(1 for _ in itertools.takewhile(str.isspace, reversed(lines[:kept])))
        return chunk[: start + sum(map(len, written[:kept]))], notes
