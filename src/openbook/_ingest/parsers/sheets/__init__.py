"""Spreadsheets. Each format's reader gives the cells as the sheet shows them, and this module makes tables of them.

A sheet is seldom one clean table. It has a title above the header, empty rows, notes below, and
more tables further down or to the side. Rows hold only their filled cells, so one far cell costs nothing.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from openbook._ingest.parsers import writing
from openbook._ingest.parsers.problems import check_characters, left_out_as_hidden
from openbook._types import Problem

Cells: TypeAlias = dict[int, str]  # By column, from 0.
COLUMNS = 16_384  # The limit of both Excel and LibreOffice.
CELL_MARKS = len(" | ")  # What even an empty cell adds to the text.
_NUMBER = re.compile(r"[-+(]?[$€£¥]? ?\d[\d.,:/ -]*[%)€]?")
_DEFAULT_NAME = re.compile(r"(?:sheet|tabelle|feuil|hoja|foglio|blad|ark|лист|planilha) ?\d*", re.IGNORECASE)
_NO_VALUE = {"n/a", "na", "-", "tbd", "unknown", "none"}
_TITLE_ROWS = 10  # How far down a header is looked for.


class Merge(NamedTuple):
    top: int
    bottom: int  # Its last row.
    column: int


@dataclass(kw_only=True)
class Sheet:
    name: str = ""
    rows: dict[int, Cells] = field(default_factory=dict)  # By number, from 0.
    is_hidden: bool = False
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    merges: list[Merge] = field(default_factory=list)
    boxes: list[str] = field(default_factory=list)  # The text of boxes that lie over the cells.
    is_filtered: bool = False  # A filter hides rows for a moment's view, and they are still the sheet's data.


def workbook_text(sheets: Iterable[Sheet]) -> tuple[str, Iterator[Problem]]:
    parts: list[str] = []
    hidden: list[str] = []
    for sheet in sheets:
        if sheet.is_hidden:
            hidden.append(f'sheet "{sheet.name}"')
            continue
        hidden += _drop_hidden(sheet)
        for top, bottom, column in sheet.merges:  # A tall cell is repeated, so that each row reads by itself.
            if text := sheet.rows.get(top, {}).get(column):
                for number in range(top + 1, min(bottom + 1, top + len(sheet.rows))):
                    if number in sheet.rows:
                        sheet.rows[number].setdefault(column, text)
        if text := writing.blocks([sheet_text(sheet.rows), *sheet.boxes]):
            is_named = parts or not _DEFAULT_NAME.fullmatch(sheet.name)
            parts += [writing.heading(sheet.name, 2) if is_named else "", text]
    return writing.blocks(parts), left_out_as_hidden(hidden)


def sheet_text(rows: dict[int, Cells]) -> str:
    filled = [(number, cells) for number, cells in sorted(rows.items()) if cells]
    parts: list[str] = []
    for side in _side_by_side(filled):
        for block in _stacked(side):
            parts += _titles_and_table(block)
    return writing.blocks(parts)


def column_name(index: int) -> str:
    return (column_name(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def _drop_hidden(sheet: Sheet) -> list[str]:
    rows = [] if sheet.is_filtered else [number for number in sorted(sheet.hidden_rows) if sheet.rows.pop(number, None)]
    columns: set[int] = set()
    for cells in sheet.rows.values() if sheet.hidden_columns else ():
        for column in [column for column in cells if column in sheet.hidden_columns]:
            columns.add(column)
            del cells[column]
    names = [f"column {column_name(column)}" for column in sorted(columns)] + [f"row {number + 1}" for number in rows]
    return [f'{name} of "{sheet.name}"' for name in names]


def _side_by_side(rows: list[tuple[int, Cells]]) -> Iterator[list[tuple[int, Cells]]]:
    """An empty column parts two tables only if their rows differ. Otherwise it is a spacer inside one."""
    used = sorted({column for _, cells in rows for column in cells})
    for before, after in pairwise(used):
        if after - before > 1 and used.index(before) > 0 and after != used[-1]:
            left = [(n, part) for n, cells in rows if (part := {c: t for c, t in cells.items() if c < after})]
            right = [(n, part) for n, cells in rows if (part := {c: t for c, t in cells.items() if c >= after})]
            wide = [[n for n, part in side if len(part) > 1] for side in (left, right)]
            if all(len(numbers) > 1 for numbers in wide) and (
                wide[0][0] != wide[1][0] or wide[1][-1] > left[-1][0] + 1
            ):
                yield left
                yield from _side_by_side(right)
                return
    yield rows


def _stacked(rows: list[tuple[int, Cells]]) -> Iterator[list[Cells]]:
    """An empty row parts two tables only if a header follows. Otherwise it is a spacer inside one."""
    block: list[Cells] = []
    # Some exports put an empty row after every row. Then only a wider gap means anything.
    spacing = min((below - above for (above, _), (below, _) in pairwise(rows)), default=1)
    for at, (number, cells) in enumerate(rows):
        if block and number - rows[at - 1][0] > spacing:
            ahead = [cells for _, cells in rows[at : at + 3]]
            if _opens_a_table(ahead[1:] if len(cells) == 1 and len(ahead) > 2 else ahead, block):
                yield block
                block = []
        block.append(cells)
    if block:
        yield block


def _opens_a_table(ahead: list[Cells], block: list[Cells]) -> bool:
    header, last = ahead[0], block[-1]
    if len(ahead) < 2 or len(header) < 2 or any(map(_NUMBER.fullmatch, header.values())):
        return False
    if len(block) < _TITLE_ROWS and all(len(cells) == 1 for cells in block):
        return False  # What is above is this table's title.
    if len(last) > 1 and not any(header.keys() <= cells.keys() for cells in block[:_TITLE_ROWS]):
        return True
    if len(block) > 1 and any(text == last.get(column) for column, text in header.items()):
        return False  # It repeats a value of the row above, so it is more of the same.
    over_numbers = any(_NUMBER.fullmatch(ahead[1].get(column, "")) for column in header)
    # One "n/a" among numbers is no header, so every number above must have turned into a word.
    numbers = [column for column, text in last.items() if _NUMBER.fullmatch(text)]
    words = {header[column].lower() for column in numbers if column in header} - _NO_VALUE
    differs = bool(words) or (not numbers and header.keys() != last.keys())
    return over_numbers and len(block) > 1 and differs


def _titles_and_table(rows: list[Cells]) -> list[str]:
    widest = max(map(len, rows))
    start = next((at for at, cells in enumerate(rows[: _TITLE_ROWS + 1]) if not _is_title(cells, widest)), 0)
    titles = [writing.paragraph(" ".join(cells.values())) for cells in rows[:start]]
    columns = sorted({column for cells in rows[start:] for column in cells})
    check_characters(CELL_MARKS * len(columns) * len(rows))
    if len(rows) == 1 and widest == 1:
        return [writing.paragraph(rows[0][columns[0]])]
    body = _with_one_header(rows[start:], columns)
    return [*titles, writing.table([cells.get(column, "") for column in columns] for cells in body)]


def _is_title(cells: Cells, widest: int) -> bool:
    """A line of its own, or a label beside its value, such as "Exported:" and a date."""
    is_pair = len(cells) == 2 and max(cells) - min(cells) == 1
    return (len(cells) == 1 and widest > 1) or (is_pair and widest > 3)


def _with_one_header(rows: list[Cells], columns: list[int]) -> list[Cells]:
    """Join a header of two rows, in which "Results" stands over both "Accuracy" and "Time"."""
    if len(rows) < 3:
        return rows
    upper, lower = rows[:2]
    keeps_first = lower.get(columns[0], upper.get(columns[0])) == upper.get(columns[0])
    is_spanning = columns[0] in upper and 2 * len(upper) <= len(lower)
    if (
        not (lower.keys() - upper.keys() and (keeps_first or is_spanning))
        or len(lower) < 2
        or any(map(_NUMBER.fullmatch, lower.values()))
    ):
        return rows
    header, over = {}, ""
    for column in columns:
        over = upper.get(column, over if column in lower else "")
        header[column] = " ".join(dict.fromkeys(filter(None, (over, lower.get(column)))))
    return [header, *rows[2:]]
