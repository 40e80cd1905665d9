"""Read an Excel 97-2003 workbook, with xlrd."""

import io
from typing import Any

import xlrd

from openbook._ingest.parsers.file import needs_password
from openbook._ingest.parsers.sheets import Merge, Sheet, workbook_text
from openbook._ingest.parsers.sheets.formats import BUILT_IN, shown
from openbook._types import Problem


def to_markdown(content: bytes) -> tuple[str, list[Problem]]:
    try:
        book = xlrd.open_workbook(
            file_contents=content,
            formatting_info=True,
            ragged_rows=True,
            logfile=io.StringIO(),
            ignore_workbook_corruption=True,  # A fault in the container that many exporters make and Excel forgives.
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise needs_password() from error
        raise
    return workbook_text(_sheet(sheet, book) for sheet in book.sheets())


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
        stated = book.format_map.get(style.format_key)
        is_local_date = style.format_key in (14, 22)
        code = (
            stated.format_str
            if stated and stated.format_str and not is_local_date
            else BUILT_IN.get(style.format_key, "")
        )
        return shown(float(cell.value), code, from_1904=bool(book.datemode))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    return str(
        xlrd.error_text_from_code.get(cell.value, "") if cell.ctype == xlrd.XL_CELL_ERROR else cell.value
    ).strip()
