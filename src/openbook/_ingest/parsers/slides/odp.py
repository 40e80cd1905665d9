"""Read an OpenDocument presentation or drawing."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from openbook._ingest.parsers import writing
from openbook._ingest.parsers.file import Found
from openbook._ingest.parsers.open_document import Styles
from openbook._ingest.parsers.packages import Package, attribute, local_name
from openbook._ingest.parsers.slides import SLIDE_TITLE_LEVEL, Slide, deck_text

_FURNITURE = ("page-number", "footer", "header", "date-time")


def read(package: Package) -> Iterator[Found]:
    content, styles = package.xml("content.xml"), Styles()
    for style in content.iterfind(".//{*}style"):
        styles.add(style)
    text, pages, warnings = deck_text(_slide(page, styles) for page in content.iterfind("{*}body/*/{*}page"))
    yield from warnings
    yield package.described(text, pages)


def _slide(page: Element, styles: Styles) -> Slide | None:
    if styles.hides(page):
        return None
    said = (shape for notes in page.iterfind("{*}notes") for shape in _shapes(notes, styles))
    return Slide(_shapes(page, styles), said)


def _shapes(parent: Element, styles: Styles) -> Iterator[str]:
    for element in parent:
        name, kind = local_name(element.tag), attribute(element, "class")
        if kind == "title":
            yield writing.heading(styles.text(element), SLIDE_TITLE_LEVEL)
        elif name == "table":
            yield writing.table([styles.text(cell) for cell in row] for row in element.iterfind(".//{*}table-row"))
        elif name == "list":
            yield "\n".join(f"- {line}" for line in writing.paragraph(styles.text(element)).splitlines())
        elif name in ("p", "h"):
            yield writing.paragraph(styles.text(element))
        elif name not in ("notes", "annotation") and kind not in _FURNITURE:
            yield from _shapes(element, styles)
