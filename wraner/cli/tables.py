"""Aligned columns for a terminal."""

from collections.abc import Sequence


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """The first row is the header. A control character in a user's text is shown as a space."""
    cells = [["".join(c if c.isprintable() else " " for c in str(v)) for v in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
