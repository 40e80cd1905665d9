"""Read an OpenDocument spreadsheet, which stores each cell's text as it is shown."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, iterparse

from openbook._ingest.parsers.file import Found
from openbook._ingest.parsers.open_document import Styles
from openbook._ingest.parsers.packages import Package, attribute, local_name
from openbook._ingest.parsers.problems import check_characters
from openbook._ingest.parsers.sheets import CELL_MARKS, COLUMNS, Cells, Merge, Sheet, workbook_text

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read(package: Package) -> Iterator[Found]:
    text, warnings = workbook_text(_sheets(package))
    yield from warnings
    yield package.described(text)


def _sheets(package: Package) -> Iterator[Sheet]:
    styles = Styles()
    sheet, row, column, characters = Sheet(), 0, 0, 0
    for _, element in iterparse(package.open("content.xml")):
        name = local_name(element.tag)
        if name == "style":
            styles.add(element)
        elif name == "table-column":
            count = _count(element, "number-columns-repeated")
            if element.get(_TABLE + "visibility") == "collapse":
                sheet.hidden_columns.update(range(column, min(column + count, COLUMNS)))
            column += count
        elif name == "table-row":
            count = _count(element, "number-rows-repeated")
            if cells := _cells(element, row, sheet, styles):
                characters += count * sum(len(text) + CELL_MARKS for text in cells.values())
                check_characters(characters)  # One row may say that it is repeated a billion times.
                sheet.rows.update((number, dict(cells)) for number in range(row, row + count))
                if element.get(_TABLE + "visibility") == "collapse":
                    sheet.hidden_rows.update(range(row, row + count))
            row += count
            element.clear()
        elif name == "table":
            sheet.name, sheet.is_hidden = attribute(element, "name"), styles.hides(element)
            yield sheet
            sheet, row, column = Sheet(), 0, 0
            element.clear()


def _cells(element: Element, row: int, sheet: Sheet, styles: Styles) -> Cells:
    cells: Cells = {}
    column = 0
    for cell in element:
        count = _count(cell, "number-columns-repeated")
        if len(cell):
            text = styles.text(cell).strip()
        else:  # Some programs store the value alone.
            text = attribute(cell, "value") or attribute(cell, "date-value") or attribute(cell, "string-value")
        if text and cell.tag == _TABLE + "table-cell":
            cells |= dict.fromkeys(range(column, min(column + count, COLUMNS)), text)
            if (height := _count(cell, "number-rows-spanned")) > 1:
                sheet.merges.append(Merge(row, row + height - 1, column))
        column += count
    return cells


def _count(element: Element, name: str) -> int:
    return int(element.get(_TABLE + name, 1))
