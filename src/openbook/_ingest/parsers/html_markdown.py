"""Write a tree of HTML elements as Markdown."""

import re

from turbohtml import Element, Text

from openbook._ingest.parsers import writing

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|caption|center|d[dlt]|details|div|fieldset|figcaption|figure|footer|form|"
    "h[1-6r]|header|hgroup|legend|li|main|menu|nav|[ou]l|p|pre|section|summary|table|tbody|t[dhr]|tfoot|thead"
)
_COUNTING = {"a": "lower_alpha", "A": "upper_alpha", "i": "lower_roman", "I": "upper_roman"}
_DEPTH = 150  # Below this many levels only the words are kept, so that Python's stack holds.
_LAYOUT_CELL_CHARACTERS = 1500  # A cell with more, in several paragraphs, is a column of the page.


def to_markdown(element: Element, depth: int = 0) -> str:
    if depth > _DEPTH:
        return writing.paragraph(" ".join(element.strings))
    blocks: list[str] = []
    runs: list[writing.Run] = []
    pending = [(node, False) for node in reversed(element.children)]
    while pending:
        node, is_raised = pending.pop()
        if isinstance(node, Text):
            runs.append((node.data.replace("\n", " "), is_raised))
        elif not isinstance(node, Element):
            continue
        elif _BLOCK.fullmatch(node.tag):
            blocks += [writing.paragraph(writing.joined(runs)), _block(node, depth + 1)]
            runs = []
        elif (inline := _inline(node)) is not None:
            runs.append((inline, is_raised))
        else:
            pending += [(child, is_raised or node.tag == "sup") for child in reversed(node.children)]
    return writing.blocks([*blocks, writing.paragraph(writing.joined(runs))])


def _inline(element: Element) -> str | None:
    """The text of an element that does not read as its children do."""
    match element.tag:
        case "br":
            return "\n"
        case "img":
            alt = element.attr("alt")
            return writing.picture(alt) if writing.is_description(alt) or element.closest("td") is not None else ""
        case "math":
            return element.attr("alttext")
        case "input" if element.attr("type") in ("checkbox", "radio"):
            return "[x] " if element.checked else "[ ] "
        case "input" if element.attr("type") in (None, "text", "number", "date", "email", "tel"):
            return f" {element.attr('value') or ''} "
        case "noscript" if "javascript" in element.text.lower():
            return ""
    return None


def _block(element: Element, depth: int) -> str:
    if element.tag in _HEADINGS:
        return writing.heading(writing.without_marks(to_markdown(element, depth)), _HEADINGS[element.tag])
    if element.tag == "pre":
        for line in element.select("br, div"):
            if not line.text.endswith("\n") and line.select_one("br") is None:
                line.insert_after(Text("\n"))
        language = re.search(r"\blang(?:uage)?-([\w+]+)", element.html[:300])
        return writing.fenced(element.text, language[1] if language else "")
    if element.tag in ("ul", "ol"):
        return _list(element, depth)
    if element.tag == "table":
        return _table(element, depth)
    return to_markdown(element, depth)


def _list(element: Element, depth: int) -> str:
    items, number = [], _number(element, "start", 1)
    for child in element.children:
        if isinstance(child, Element) and child.tag == "li":
            number = _number(child, "value", number)
            text = to_markdown(child, depth + 1)
            # A list of cards or of chapters is layout, and its headings stay headings.
            marker = (
                writing.marker(_COUNTING.get(element.attr("type") or "", ""), number) if element.tag == "ol" else "-"
            )
            items.append(f"\n{text}\n" if text.startswith("#") else writing.list_item(marker, text))
            number += 1
        elif isinstance(child, Element):
            items.append(re.sub("(?m)^(?=.)", "  ", _block(child, depth + 1)))
        elif isinstance(child, Text):
            items.append(writing.paragraph(child.data))
    return "\n".join(filter(None, items)).strip("\n")


def _table(table: Element, depth: int) -> str:
    rows = [
        [cell for cell in row.children if isinstance(cell, Element) and cell.tag in ("td", "th")]
        # A browser shows the footer last, wherever it is written. HTML 4 had it before the body.
        for selector in (":scope > tr, :scope > :not(tfoot) > tr", ":scope > tfoot > tr")
        for row in table.select(selector)
    ]
    if _is_layout(table, rows):
        return to_markdown(table, depth)
    grid = _grid(rows, depth)
    captions = [to_markdown(caption, depth + 1) for caption in table.select(":scope > caption")]
    filled = [cells for line in grid if (cells := [cell for cell in line if cell.strip()])]
    if len(filled) == 1 and table.select_one("th") is None:  # A bullet or a label set beside its text.
        return writing.blocks([*captions, writing.paragraph(writing.one_line(" ".join(filled[0])))])
    return writing.blocks([*captions, writing.table(grid)])


def _grid(rows: list[list[Element]], depth: int) -> list[list[str]]:
    grid: list[list[str]] = []
    hanging: dict[int, tuple[int, str]] = {}  # Column: the row at which a tall cell ends, and its text.
    for number, row in enumerate(rows):
        line: list[str] = []
        for cell in [*row, None]:
            while hanging.get(len(line), (0, ""))[0] > number:
                line.append(hanging[len(line)][1])  # Repeated, so that each row reads by itself.
            if cell is not None:
                covered = [""] * (min(_number(cell, "colspan", 1), writing.WIDEST_SPAN) - 1)
                for text in [writing.without_marks(to_markdown(cell, depth + 1)), *covered]:
                    hanging[len(line)] = (number + _number(cell, "rowspan", 1), text)
                    line.append(text)
        grid.append(line)
    return grid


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
