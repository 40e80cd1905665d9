"""Write a tree of HTML elements as Markdown."""

import re
from itertools import pairwise

from turbohtml import Element, Text

from openbook._ingest.parsers import encoded, html_styles, marks, tables, writing
from openbook._ingest.parsers.figures import CAPTION, Figures, has_picture
from openbook._ingest.parsers.file import Enclosed
from openbook._ingest.parsers.marks import Run

_PLAIN = Run("")
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|caption|center|d[dlt]|details|div|fieldset|figcaption|figure|footer|form|"
    "h[1-6r]|header|hgroup|legend|li|main|menu|nav|[ou]l|p|pre|section|summary|table|tbody|t[dhr]|tfoot|thead"
)
_COUNTING = {"a": "lower_alpha", "A": "upper_alpha", "i": "lower_roman", "I": "upper_roman"}
_BOLD = "b, strong, [style*='weight:bold'], [style*='weight: bold'], [style*='weight:700'], [style*='weight: 700']"
_DEPTH = 150  # Below this many levels only the words are kept, so that Python's stack holds.
_LAYOUT_CELL_CHARACTERS = 1500  # A cell with more, in several paragraphs, is a column of the page.
_NO_VALUE = ("hidden", "password", "submit", "reset", "button", "image", "file", "search", "color", "range")  # Inputs.
_FORMULAS = {"msup": "{}^{}", "msub": "{}_{}", "msubsup": "{}_{}^{}", "mfrac": "{}/{}", "mroot": "{}^(1/{})"}


class Writer:
    def __init__(self, figures: Figures | None, enclosed: Enclosed) -> None:
        self._figures, self._enclosed = figures, enclosed

    def markdown(self, element: Element, depth: int = 0) -> str:
        if depth > _DEPTH:
            return writing.paragraph(" ".join(element.strings))
        blocks: list[str] = []
        runs: list[Run] = []
        own = Run("", font=html_styles.look(element, _PLAIN).font)
        pending = [(node, own) for node in reversed(element.children)]
        while pending:
            node, look = pending.pop()
            if isinstance(node, Text):
                runs.append(Run(node.data.replace("\n", " "), *look[1:]))
            elif not isinstance(node, Element):
                continue
            elif _BLOCK.fullmatch(node.tag):
                blocks += [writing.paragraph(marks.joined(runs)), self._block(node, depth + 1)]
                runs = []
            elif (inline := self._inline(node)) is not None:
                runs.append(Run(inline))
            else:
                look = html_styles.look(node, look)
                pending += [(child, look) for child in reversed(node.children)]
        return writing.blocks([*blocks, writing.paragraph(marks.joined(runs))])

    def _inline(self, element: Element) -> str | None:
        """The text of an element that does not read as its children do."""
        match element.tag, (element.attr("type") or "").lower():
            case "br", _:
                return "\n"
            case "img", _:
                return self._picture(element)
            case "math", _:
                return element.attr("alttext") or _formula(element, 0)
            case "input", "checkbox" | "radio":
                return f" {marks.tick(element.checked)}"
            case "input", kind if kind not in _NO_VALUE:
                return f" {element.attr('value') or ''} "
            case "textarea", _:
                return f" {element.text} "
            case "noscript", _ if "javascript" in element.text.lower():
                return ""
        return None

    def _picture(self, element: Element) -> str:
        alt, address = element.attr("alt") or element.attr("title"), element.attr("src") or ""
        is_decoration = element.attr("role") in ("presentation", "none") or element.attr("aria-hidden") == "true"
        if self._figures and not is_decoration:
            image = content if (content := encoded.of_uri(address)) is not None else self._enclosed(address)
            points = _number(element, "width", 0) * 0.75, _number(element, "height", 0) * 0.75
            if image is not None and (text := self._figures.add(image, alt=alt, points=points)):
                return text
        return writing.picture(alt) if writing.is_description(alt) or element.closest("td, figure") is not None else ""

    def _block(self, element: Element, depth: int) -> str:
        if element.tag in _HEADINGS:
            return writing.heading(writing.without_marks(self.markdown(element, depth)), _HEADINGS[element.tag])
        if element.tag == "pre":
            for line in element.select("br, div"):
                if not line.text.endswith("\n") and line.select_one("br") is None:
                    line.insert_after(Text("\n"))
            language = re.search(r"\blang(?:uage)?-([\w+]+)", element.html[:300])
            return writing.fenced(element.text, language[1] if language else "")
        if element.tag in ("ul", "ol"):
            return self._list(element, depth)
        if element.tag == "table":
            return self._table(element, depth)
        if element.tag == "figure" and (caption := element.select_one(":scope > figcaption")) is not None:
            is_first = element.select_one("*") == caption
            said, shown = self.markdown(caption.extract(), depth + 1), self.markdown(element, depth)
            said = CAPTION + writing.one_line(writing.without_marks(said)) if said and has_picture(shown) else said
            return writing.blocks([said, shown] if is_first else [shown, said])
        return self.markdown(element, depth)

    def _list(self, element: Element, depth: int) -> str:
        items, number = [], _number(element, "start", 1)
        for child in element.children:
            if isinstance(child, Element) and child.tag == "li":
                number = _number(child, "value", number)
                text, kind = self.markdown(child, depth + 1), _COUNTING.get(element.attr("type") or "", "")
                marker = writing.marker(kind, number) if element.tag == "ol" else "-"
                # A list of cards or of chapters is layout, and its headings stay headings.
                items.append(f"\n{text}\n" if text.startswith("#") else writing.list_item(marker, text))
                number += 1
            elif isinstance(child, Element):
                items.append(re.sub("(?m)^(?=.)", "  ", self._block(child, depth + 1)))
            elif isinstance(child, Text):
                items.append(writing.paragraph(child.data))
        return "\n".join(filter(None, items)).strip("\n")

    def _table(self, table: Element, depth: int) -> str:
        rows = [
            [cell for cell in row.children if isinstance(cell, Element) and cell.tag in ("td", "th")]
            # A browser shows the footer last, wherever it is written. HTML 4 had it before the body.
            for selector in (":scope > tr, :scope > :not(tfoot) > tr", ":scope > tfoot > tr")
            for row in table.select(selector)
        ]
        if _is_layout(table, rows):
            return self.markdown(table, depth)
        cells = [[self._cell(cell, depth + 1, len(rows)) for cell in row] for row in rows]
        captions = [self.markdown(caption, depth + 1) for caption in table.select(":scope > caption")]
        filled = [texts for row in cells if (texts := [cell.text for cell in row if cell.text.strip()])]
        if len(filled) == 1 and table.select_one("th") is None:  # A bullet or a label set beside its text.
            return writing.blocks([*captions, writing.paragraph(writing.one_line(" ".join(filled[0])))])
        return writing.blocks([*captions, tables.markdown(cells)])

    def _cell(self, cell: Element, depth: int, rows: int) -> tables.Cell:
        text = writing.without_marks(self.markdown(cell, depth))
        return tables.Cell(
            text,
            rows=_number(cell, "rowspan", 1) or rows,
            columns=_number(cell, "colspan", 1),
            is_header=cell.matches("th, thead > tr > td"),
            is_bold=bool(text) and is_bold(cell),
        )


def is_bold(element: Element) -> bool:
    words = (node for node in element.descendants if isinstance(node, Text) and node.data.strip())
    return all(isinstance(node.parent, Element) and node.parent.closest(_BOLD) is not None for node in words)


def _formula(element: Element, depth: int) -> str:
    """MathML on one line."""
    if (tex := element.select_one(":scope > annotation[encoding$=tex]")) is not None:
        return f"${tex.text.strip()}$"
    children = [child for child in element.children if isinstance(child, Element) and child.tag != "annotation"]
    if not children or depth > _DEPTH:
        return element.text.strip()
    parts = [_formula(child, depth + 1) for child in children]
    if (form := _FORMULAS.get(element.tag, "")).count("{}") == len(parts):
        return form.format(*(part if re.fullmatch(r"[-\u2212]?[\w.]+", part) else f"({part})" for part in parts))
    text = "".join(
        f" {part}" if last[-1:].isdigit() and part[:1].isdigit() else part for last, part in pairwise(["", *parts])
    )
    return f"√({text})" if element.tag == "msqrt" else text


def _is_layout(table: Element, rows: list[list[Element]]) -> bool:
    if table.attr("role") == "presentation" or all(len(row) < 2 for row in rows):
        return True
    if any(cell.tag == "th" for row in rows for cell in row):
        return False
    return table.select_one("table, h1, h2, pre") is not None or any(
        len(cell.text) > _LAYOUT_CELL_CHARACTERS and len(cell.select("p, div, br")) > 2 for row in rows for cell in row
    )


def _number(element: Element, attribute: str, default: int) -> int:
    value = (element.attr(attribute) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default
