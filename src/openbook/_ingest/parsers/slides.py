"""Read a presentation. Each slide is a page, its title is a heading, and the speaker's notes follow it."""

import re
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from openbook._ingest.parsers import writing
from openbook._ingest.parsers.file import Found, left_out_as_hidden
from openbook._ingest.parsers.packages import Package, attribute, local_name, open_document_text

_TITLES = {"ctrTitle": 1, "title": 2}  # Kinds of placeholder, and the level of their heading.
_FURNITURE = ("sldNum", "ftr", "hdr", "dt", "sldImg", "page-number", "footer", "header", "date-time")
_TRUE = ("1", "true")


def slide_text(parts: list[str], notes: str) -> str:
    """The title comes first, wherever it lies in the stack of shapes."""
    return writing.blocks([*sorted(parts, key=lambda part: not part.startswith("#")), notes and f"Notes: {notes}"])


def read(package: Package) -> Iterator[Found]:
    main = package.main_part()
    related = package.related(main)
    slides, hidden = [], []
    for number, entry in enumerate(package.xml(main).iterfind("{*}sldIdLst/{*}sldId"), start=1):
        part = related[attribute(entry, "id")][1]
        slide = package.xml(part)
        if slide.get("show") in ("0", "false"):
            hidden.append(f"slide {number}")
            slides.append("")
            continue
        notes = package.related_one(part, "notesSlide")
        said = writing.blocks(_shapes(package.xml(notes), package, notes, bullets=False))
        slides.append(slide_text(list(_shapes(slide, package, part, bullets=True)), said))
    if hidden:
        yield left_out_as_hidden(hidden)
    yield package.described(*writing.paged(slides))


def _shapes(parent: Element, package: Package, part: str, *, bullets: bool) -> Iterator[str]:
    for element in parent:
        name = local_name(element.tag)
        if (shape := element.find("*/{*}cNvPr")) is not None and shape.get("hidden") in _TRUE:
            continue
        if name == "sp":
            yield _shape(element, bullets)
        elif name == "pic" and shape is not None and len(shape.get("descr", "").split()) > 2:
            yield writing.paragraph(writing.picture(shape.get("descr")))
        elif name == "tbl":
            rows = element.iterfind("{*}tr")
            yield writing.table([_text(cell) for cell in row.iterfind("{*}tc")] for row in rows)
        elif name == "chart":
            yield _chart(package.xml(package.related(part).get(attribute(element, "id"), ("", ""))[1]))
        elif name == "relIds":  # SmartArt.
            diagram = package.xml(package.related(part).get(attribute(element, "dm"), ("", ""))[1])
            yield "\n".join(
                f"- {text}" for point in diagram.iterfind(".//{*}pt") if (text := writing.one_line(_text(point)))
            )
        elif name == "AlternateContent":  # The same shapes twice, for new programs and for old.
            yield from _shapes(element[0], package, part, bullets=bullets)
        else:
            yield from _shapes(element, package, part, bullets=bullets)


def text_boxes(drawing: Element) -> list[str]:
    """The text of the shapes that lie on a sheet, which are written as those on a slide are."""
    unseen = {shape for older in drawing.iterfind(".//{*}Fallback") for shape in older.iter()}
    return [
        _shape(shape, bullets=True)
        for shape in drawing.iterfind(".//{*}sp")
        if shape not in unseen and not any(own.get("hidden") in _TRUE for own in shape.iterfind("*/{*}cNvPr"))
    ]


def _shape(shape: Element, bullets: bool) -> str:
    placeholder = shape.find("*/*/{*}ph")
    kind = placeholder.get("type", "body") if placeholder is not None else ""
    if kind in _FURNITURE:
        return ""
    if kind in _TITLES:
        return writing.heading(_text(shape), _TITLES[kind])
    lines = []
    counts: Counter[int] = Counter()
    for paragraph in shape.iterfind(".//{*}p"):
        text = writing.paragraph(_paragraph(paragraph))
        style = paragraph.find("{*}pPr")
        marks = {local_name(mark.tag) for mark in style} if style is not None else set()
        if text and bullets and "buNone" not in marks and (kind == "body" or marks & {"buChar", "buAutoNum"}):
            level = int(style.get("lvl", 0)) if style is not None else 0
            counts = Counter({at: count for at, count in counts.items() if at <= level})
            counts[level] += "buAutoNum" in marks
            marker = f"{counts[level]}." if "buAutoNum" in marks else "-"
            lines.append("  " * min(level, 8) + writing.list_item(marker, text) + "\n")
        elif text:
            lines.append(f"{text}\n\n")
    return "".join(lines).strip()


def _text(element: Element) -> str:
    return "\n".join(map(_paragraph, element.iterfind(".//{*}p")))


def _paragraph(paragraph: Element) -> str:
    runs = [""]
    for run in paragraph:
        style = run.find("{*}rPr")
        if style is None or style.get("strike", "noStrike") == "noStrike":
            text = "\n" if local_name(run.tag) == "br" else "".join(t.text or "" for t in run.iterfind(".//{*}t"))
            is_raised = style is not None and style.get("baseline", "0")[:1] not in "0-"
            is_power = is_raised and runs[-1][-1:].isdigit() and re.match(r"-?\d", text)  # 10^6, not 106.
            runs.append(f"^{text}" if is_power else text)
    return "".join(runs)


def _chart(chart: Element) -> str:
    """Its titles, and its figures as a table."""

    def points(series: Element, *names: str) -> dict[int, str]:
        found = (point for name in names for point in series.iterfind(f"{{*}}{name}//{{*}}pt"))
        return {int(point.get("idx", 0)): point.findtext("{*}v", "") for point in reversed(list(found))}

    labels: dict[int, str] = {}
    header, columns = [""], []
    for series in chart.iterfind(".//{*}ser"):
        header.append(series.findtext("{*}tx//{*}v", ""))
        labels |= points(series, "cat", "xVal")
        columns.append(points(series, "val", "yVal"))
    rows = [
        [labels.get(at, ""), *(column.get(at, "") for column in columns)] for at in sorted(set(labels).union(*columns))
    ]
    titles = [writing.paragraph(_text(title)) for title in chart.iterfind(".//{*}title")]
    return writing.blocks([*titles, writing.table([header, *rows])])


def read_open_document(package: Package) -> Iterator[Found]:
    content = package.xml("content.xml")
    styles = [(attribute(style, "name"), detail) for style in content.iterfind(".//{*}style") for detail in style]
    unseen = {name for name, detail in styles if attribute(detail, "visibility") == "hidden"}
    struck = frozenset(
        name for name, detail in styles if attribute(detail, "text-line-through-style", "none") != "none"
    )
    slides, hidden = [], []
    for number, page in enumerate(content.iterfind("{*}body/*/{*}page"), start=1):
        if attribute(page, "style-name") in unseen:
            hidden.append(f"slide {number}")
            slides.append("")
        else:
            said = writing.blocks(part for notes in page.iterfind("{*}notes") for part in _frames(notes, struck))
            slides.append(slide_text(list(_frames(page, struck)), said))
    if hidden:
        yield left_out_as_hidden(hidden)
    yield package.described(*writing.paged(slides))


def _frames(parent: Element, struck: frozenset[str]) -> Iterator[str]:
    for element in parent:
        name, kind = local_name(element.tag), attribute(element, "class")
        if kind == "title":
            yield writing.heading(open_document_text(element, struck), _TITLES[kind])
        elif name == "table":
            rows = element.iterfind(".//{*}table-row")
            yield writing.table([open_document_text(cell, struck) for cell in row] for row in rows)
        elif name == "list":
            yield "\n".join(f"- {line}" for line in writing.paragraph(open_document_text(element, struck)).splitlines())
        elif name in ("p", "h"):
            yield writing.paragraph(open_document_text(element, struck))
        elif name not in ("notes", "annotation") and kind not in _FURNITURE:
            yield from _frames(element, struck)
