"""Read an Excel workbook as a stream of rows.

The libraries that stream a workbook drop its number formats or don't say what is hidden, and those that keep both
hold every cell as an object, which takes gigabytes for a large sheet.
"""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, iterparse

from openbook._ingest.parsers import writing
from openbook._ingest.parsers.file import Found
from openbook._ingest.parsers.packages import TRUE, Package, attribute, local_name
from openbook._ingest.parsers.sheets import COLUMNS, Merge, Sheet, column_name, workbook_text
from openbook._ingest.parsers.sheets.formats import BUILT_IN, shown
from openbook._ingest.parsers.slides.pptx import text_boxes
from openbook._types import Problem

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")


def read(package: Package) -> Iterator[Found]:
    main = package.main_part()
    workbook = package.xml(main)
    styles = package.xml(package.related_one(main, "styles"))
    codes = BUILT_IN | {int(f.get("numFmtId", 0)): f.get("formatCode", "") for f in styles.iterfind("{*}numFmts/*")}
    struck = [_is_struck(font) for font in styles.iterfind("{*}fonts/*")]
    reader = _Reader(from_1904=any(p.get("date1904") in TRUE for p in workbook.iterfind("{*}workbookPr")))
    for index, style in enumerate(styles.iterfind("{*}cellXfs/*")):
        reader.codes[str(index)] = codes.get(int(style.get("numFmtId", 0)), "")
        if any(struck[int(style.get("fontId", 0)) :][:1]):
            reader.struck.add(str(index))
    if (strings := package.related_one(main, "sharedStrings")) in package:
        for _, element in iterparse(package.open(strings)):
            if element.tag.endswith("}si"):
                reader.strings.append(_string(element))
                element.clear()
    text, warnings = workbook_text(
        reader.sheet(package, package.related_by_id(main, attribute(entry, "id")), entry)
        for entry in workbook.iterfind("{*}sheets/*")
    )
    yield from warnings
    if reader.uncalculated:
        yield Problem(
            code="uncalculated",
            message=f"{len(reader.uncalculated):,} of its formulas, from {reader.uncalculated[0]} on, have no "
            "stored result and were left empty. Open it in a spreadsheet program, and save it again.",
        )
    yield package.described(text)


@dataclass(kw_only=True)
class _Reader:
    from_1904: bool
    strings: list[str] = field(default_factory=list)
    codes: dict[str, str] = field(default_factory=dict)  # By the index of a cell's style.
    struck: set[str] = field(default_factory=set)
    uncalculated: list[str] = field(default_factory=list)

    def sheet(self, package: Package, part: str, entry: Element) -> Sheet:
        sheet = Sheet(name=entry.get("name", ""), is_hidden=entry.get("state", "visible") != "visible")
        if sheet.is_hidden or not part:
            return sheet
        tables = [package.xml(path) for kind, path in package.related(part).values() if kind == "table"]
        sheet.is_filtered = any(table.find(".//{*}filterColumn") is not None for table in tables)
        sheet.boxes = text_boxes(package.xml(package.related_one(part, "drawing")))
        number = -1
        for _, element in iterparse(package.open(part)):
            name = _name(element.tag)
            if name == "row":
                number = int(element.get("r") or number + 2) - 1
                self._row(element, number, sheet)
                element.clear()
            elif name == "col" and element.get("hidden") in TRUE:
                sheet.hidden_columns.update(
                    range(int(element.get("min", 1)) - 1, min(int(element.get("max", 0)), COLUMNS))
                )
            elif name == "filterColumn":
                sheet.is_filtered = True
            elif name == "mergeCell" and (found := re.fullmatch(r"([A-Z]+)(\d+):[A-Z]+(\d+)", element.get("ref", ""))):
                sheet.merges.append(Merge(int(found[2]) - 1, int(found[3]) - 1, _column(found[1])))
        return sheet

    def _row(self, row: Element, number: int, sheet: Sheet) -> None:
        namespace = row.tag.removesuffix("row")
        cells, column = {}, -1
        for cell in row:
            place = cell.get("r")
            column = _column(place.rstrip("0123456789")) if place else column + 1
            kind, style, value = cell.get("t", "n"), cell.get("s", "0"), cell.findtext(namespace + "v")
            if style in self.struck:
                continue
            if kind == "inlineStr":
                text = "".join(map(_string, cell.findall(namespace + "is")))
            elif not value:
                if kind != "str" and cell.find(namespace + "f") is not None:
                    self.uncalculated.append(f'{column_name(column)}{number + 1} of "{sheet.name}"')
                continue
            elif kind == "s":
                text = self.strings[int(value)]
            elif kind == "n":
                text = shown(float(value), self.codes.get(style, ""), from_1904=self.from_1904)
            elif kind == "b":
                text = "TRUE" if value in TRUE else "FALSE"
            else:
                text = value.removesuffix("T00:00:00").strip()
            if text:
                cells[column] = text
        if cells:
            sheet.rows[number] = cells
            if row.get("hidden") in TRUE:
                sheet.hidden_rows.add(number)


_name = functools.lru_cache(maxsize=1024)(local_name)


@functools.lru_cache(maxsize=COLUMNS)
def _column(letters: str) -> int:
    return functools.reduce(lambda index, letter: index * 26 + ord(letter) - ord("A") + 1, letters.upper(), 0) - 1


def _string(item: Element) -> str:
    """Without its phonetic guide, and without the runs that are struck out."""
    if len(item) == 1 and _name(item[0].tag) == "t" and "_x" not in (text := item[0].text or ""):
        return text.strip()  # Nearly every string is this simple.
    runs: list[writing.Run] = []
    for part in item:
        if _name(part.tag) == "t":
            runs.append((part.text or "", False))
        elif _name(part.tag) == "r" and not any(map(_is_struck, part.iterfind("{*}rPr"))):
            runs.append((part.findtext("{*}t", ""), part.find("{*}rPr/{*}vertAlign[@val='superscript']") is not None))
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), writing.joined(runs)).strip()


def _is_struck(font: Element) -> bool:
    return any(mark.get("val", "1") in TRUE for mark in font.iterfind("{*}strike"))
