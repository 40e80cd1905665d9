"""Read an Excel 97-2003 workbook, with xlrd."""

import io
from collections.abc import Iterator
from typing import Any

import xlrd

from openbook._ingest.parsers.problems import needs_password
from openbook._ingest.parsers.sheets import Merge, Sheet
from openbook._ingest.parsers.sheets.formats import BUILT_IN, shown

_LOCAL_DATES = (14, 22)  # Excel takes their order from the country, and xlrd fills in the American one.


def sheets(content: bytes) -> Iterator[Sheet]:
    try:
        book = xlrd.open_workbook(
            file_contents=content,
            formatting_info=True,
            ragged_rows=True,
            logfile=io.StringIO(),
            ignore_workbook_corruption=True,  # A fault in the container that many exporters make and Excel forgives.
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):  # xlrd has one class for all its errors.
            raise needs_password() from error
        raise
    return (_sheet(sheet, book) for sheet in book.sheets())


def _sheet(source: Any, book: Any) -> Sheet:
    rows = {
        number: {column: text for column, cell in enumerate(source.row(number)) if (text := _text(cell, book))}
        for number in range(source.nrows)
    }
    return Sheet(
        name=source.name,
        rows={number: cells for number, cells in rows.items() if cells},
        is_hidden=source.visibility != 0,
        hidden_rows={number for number, row in source.rowinfo_map.items() if row.hidden},
        hidden_columns={number for number, column in source.colinfo_map.items() if column.hidden},
        merges=[Merge(top, bottom - 1, left) for top, bottom, left, _ in source.merged_cells],
        is_filtered=("_filterdatabase", source.number) in book.name_and_scope_map,
    )


def _text(cell: Any, book: Any) -> str:
    if cell.ctype in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
        return ""
    style = book.xf_list[cell.xf_index]
    if any(font.struck_out for font in book.font_list[style.font_index :][:1]):
        return ""
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return shown(float(cell.value), _format_code(style.format_key, book), from_1904=bool(book.datemode))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, ""))
    return str(cell.value).strip()


def _format_code(key: int, book: Any) -> str:
    stated = None if key in _LOCAL_DATES else book.format_map.get(key)
    return str(stated.format_str) if stated and stated.format_str else BUILT_IN.get(key, "")
