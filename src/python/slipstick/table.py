"""Columns of results."""

import csv
import html
import importlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SHOWN_ROWS = 20


def _column(cells: Sequence[object]) -> NDArray[Any]:
    try:
        return np.array([np.nan if cell in (None, "") else cell for cell in cells], dtype=np.float64)
    except ValueError:
        return np.array(["" if cell is None else str(cell) for cell in cells])


def _html_table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    def line(cells: Iterable[object], tag: str) -> str:
        texts = (html.escape(f"{cell:.6g}" if isinstance(cell, float) else str(cell)) for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

    return f"<table>{line(header, 'th')}{''.join(line(row, 'td') for row in rows)}</table>"


class Table(dict[str, NDArray[Any]]):
    """An array of numbers or of text for each column. An empty cell is NaN, or empty text."""

    @classmethod
    def _of_rows(cls, rows: Sequence[Mapping[str, object]]) -> "Table":
        names = dict.fromkeys(name for row in rows for name in row)
        return cls({name: _column([row.get(name) for row in rows]) for name in names})

    @classmethod
    def load(cls, file: Path | str) -> "Table":
        """One of the CSV files that Slipstick writes."""
        with Path(file).open(newline="", encoding="utf-8-sig") as text:
            return cls._of_rows(list(csv.DictReader(text)))

    def to_pandas(self) -> Any:
        """A `DataFrame`. It needs pandas."""
        return importlib.import_module("pandas").DataFrame(dict(self))

    def _repr_html_(self) -> str:
        rows = list(zip(*self.values(), strict=True))
        more = f"<p>and {len(rows) - _SHOWN_ROWS} more rows</p>" if len(rows) > _SHOWN_ROWS else ""
        return _html_table(self, rows[:_SHOWN_ROWS]) + more
