"""Read a PowerPoint presentation, with its charts and SmartArt."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from openbook._ingest.parsers import writing
from openbook._ingest.parsers.file import Found
from openbook._ingest.parsers.packages import TRUE, Package, attribute, local_name
from openbook._ingest.parsers.slides import DECK_TITLE_LEVEL, SLIDE_TITLE_LEVEL, Slide, deck_text

_TITLES = {"ctrTitle": DECK_TITLE_LEVEL, "title": SLIDE_TITLE_LEVEL}  # By kind of placeholder.
_FURNITURE = ("sldNum", "ftr", "hdr", "dt", "sldImg")
_DEEPEST_LEVEL = 8  # Of a list, from 0, as the format defines it.


def read(package: Package) -> Iterator[Found]:
    main = package.main_part()
    related = package.related(main)
    entries = package.xml(main).iterfind("{*}sldIdLst/{*}sldId")
    text, pages, warnings = deck_text(_slide(package, related[attribute(entry, "id")][1]) for entry in entries)
    yield from warnings
    yield package.described(text, pages)


def _slide(package: Package, part: str) -> Slide | None:
    slide, notes = package.xml(part), package.related_one(part, "notesSlide")
    if slide.get("show", "1") not in TRUE:
        return None
    return Slide(
        _shapes(slide, package, part, bullets=True), _shapes(package.xml(notes), package, notes, bullets=False)
    )


def _shapes(parent: Element, package: Package, part: str, *, bullets: bool) -> Iterator[str]:
    for element in parent:
        name = local_name(element.tag)
        if (shape := element.find("*/{*}cNvPr")) is not None and shape.get("hidden") in TRUE:
            continue
        if name == "sp":
            yield _shape(element, bullets)
        elif name == "pic" and shape is not None and writing.is_description(shape.get("descr")):
            yield writing.paragraph(writing.picture(shape.get("descr")))
        elif name == "tbl":
            rows = element.iterfind("{*}tr")
            yield writing.table([_text(cell) for cell in row.iterfind("{*}tc")] for row in rows)
        elif name == "chart":
            yield _chart(package.xml(package.related_by_id(part, attribute(element, "id"))))
        elif name == "relIds":  # SmartArt.
            diagram = package.xml(package.related_by_id(part, attribute(element, "dm")))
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
        if shape not in unseen and not any(own.get("hidden") in TRUE for own in shape.iterfind("*/{*}cNvPr"))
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
            lines.append("  " * min(level, _DEEPEST_LEVEL) + writing.list_item(marker, text) + "\n")
        elif text:
            lines.append(f"{text}\n\n")
    return "".join(lines).strip()


def _text(element: Element) -> str:
    return "\n".join(map(_paragraph, element.iterfind(".//{*}p")))


def _paragraph(paragraph: Element) -> str:
    runs: list[writing.Run] = []
    for run in paragraph:
        style = next((found.attrib for found in run.iterfind("{*}rPr")), {})
        if style.get("strike", "noStrike") == "noStrike":
            text = "\n" if local_name(run.tag) == "br" else "".join(t.text or "" for t in run.iterfind(".//{*}t"))
            runs.append((text, style.get("baseline", "0")[:1] not in "0-"))
    return writing.joined(runs)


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
