"""Read an OpenDocument spreadsheet, which stores each cell's text as it is shown."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, iterparse

from openbook import _limits
from openbook._ingest.parsers.file import Found, past_limit
from openbook._ingest.parsers.packages import Package, attribute, local_name, open_document_text
from openbook._ingest.parsers.sheets import Cells, Merge, Sheet, workbook_text

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_COLUMNS = 16_384  # LibreOffice's own limit.


def read(package: Package) -> Iterator[Found]:
    text, warnings = workbook_text(_sheets(package))
    yield from warnings
    yield package.described(text)


def _sheets(package: Package) -> Iterator[Sheet]:
    unseen: set[str] = set()
    struck: frozenset[str] = frozenset()
    sheet, row, column, characters = Sheet(), 0, 0, 0
    for _, element in iterparse(package.open("content.xml")):
        name = local_name(element.tag)
        if name == "style":
            if any(attribute(detail, "display") == "false" for detail in element):
                unseen.add(attribute(element, "name"))
            if any(attribute(detail, "text-line-through-style", "none") != "none" for detail in element):
                struck |= {attribute(element, "name")}
        elif name == "table-column":
            count = _count(element, "number-columns-repeated")
            if element.get(_TABLE + "visibility") == "collapse":
                sheet.hidden_columns.update(range(column, min(column + count, _COLUMNS)))
            column += count
        elif name == "table-row":
            count = _count(element, "number-rows-repeated")
            if cells := _cells(element, row, sheet, struck):
                characters += count * sum(len(text) + 3 for text in cells.values())
                if characters > _limits.TEXT_CHARACTERS:  # One row may say that it is repeated a billion times.
                    raise past_limit(f"Its text is longer than {_limits.TEXT_CHARACTERS:,} characters")
                sheet.rows.update((number, dict(cells)) for number in range(row, row + count))
                if element.get(_TABLE + "visibility") == "collapse":
                    sheet.hidden_rows.update(range(row, row + count))
            row += count
            element.clear()
        elif name == "table":
            sheet.name, sheet.is_hidden = attribute(element, "name"), attribute(element, "style-name") in unseen
            yield sheet
            sheet, row, column = Sheet(), 0, 0
            element.clear()


def _cells(element: Element, row: int, sheet: Sheet, struck: frozenset[str]) -> Cells:
    cells: Cells = {}
    column = 0
    for cell in element:
        count = _count(cell, "number-columns-repeated")
        if len(cell):
            text = open_document_text(cell, struck).strip()
        else:  # Some programs store the value alone.
            text = attribute(cell, "value") or attribute(cell, "date-value") or attribute(cell, "string-value")
        if text and cell.tag == _TABLE + "table-cell":
            cells |= dict.fromkeys(range(column, min(column + count, _COLUMNS)), text)
            if (height := _count(cell, "number-rows-spanned")) > 1:
                sheet.merges.append(Merge(row, row + height - 1, column))
        column += count
    return cells


def _count(element: Element, name: str) -> int:
    return int(element.get(_TABLE + name, 1))
