"""Drop running headers, footers and page numbers.

A running line stands in the margin, apart from the body, and comes again at the same height on
nearby pages. Its text is the same there, except for a number that rises with the page.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from openbook._ingest.parsers.layout.spans import Row, Sheet, rows_of

_MARGIN = 0.14  # Of the page's height: an inch and a half on Letter or A4.
_EDGE_ROWS = 4
_APART_EMS = 1.6  # Lines of one paragraph or table are about 1.2 apart.
_NEARBY_PAGES = 4  # Left and right pages often have different headers, so this reaches two of a kind.
_FRONT_MATTER_PAGES = 60  # How far a printed page number may be from the true one, inside a longer line.
_PAGE_NUMBER = re.compile(
    r"[-–—\[( ]*(?:(?i:page|seite|página|pagina|p\.) ?)?(?:(?:[A-Z]-|\d\d?-)?\d{1,4}|[ivxl]{1,6})"
    r"(?: ?(?:/|of|von|de|sur) ?\d{1,4})?[-–—\]). ]*"
)
_NUMBER = re.compile(r"(?<![\d,.])\d{1,4}(?![,.]?\d)")


def without_running_lines(sheets: Sequence[Sheet], body_size: float) -> list[Sheet]:
    pages = [rows_of(sheet.spans) for sheet in sheets]
    seen: dict[Hashable, list[tuple[int, float]]] = defaultdict(list)
    for number, rows in enumerate(pages):
        for row in rows[:_EDGE_ROWS] + rows[_EDGE_ROWS:][-_EDGE_ROWS:]:
            for key in _keys(row, number):
                seen[key].append((number, row[0].baseline))

    def is_running(row: Row, number: int, outermost: bool) -> bool:
        span, height = row[0], sheets[number].height
        in_margin = not _MARGIN * height < span.baseline < (1 - _MARGIN) * height
        text = _text(row)
        if _PAGE_NUMBER.fullmatch(text):
            # A page number follows short pages up, but it always counts along with its neighbours.
            counts = any(len(seen[key]) > 1 for key in _keys(row, number)[1:])
            is_own = text.strip("-–—[]() ") == str(number + 1) or not text.isdigit()
            if (outermost and counts) or (in_margin and is_own and (outermost or counts)):
                return True
        if not in_margin or span.size > 1.25 * body_size:
            return False
        for key in _keys(row, number)[: 1 if span.bold and span.size > body_size and len(row) == 1 else None]:
            near = {
                page
                for page, baseline in seen[key]
                if abs(page - number) <= _NEARBY_PAGES and abs(baseline - span.baseline) < span.size
            }
            if len(near) >= (3 if len(sheets) > 4 else 2) or (len(near) > 1 and len(seen[key]) > len(sheets) / 3):
                return True
        return False

    asides = Counter(text for sheet in sheets for text in set(sheet.asides))
    cleaned = []
    for number, (sheet, rows) in enumerate(zip(sheets, pages, strict=True)):
        body = rows
        for _ in ("bottom", "top"):
            body = body[::-1]
            running = 0
            while running < min(_EDGE_ROWS, len(body)) and is_running(body[running], number, running == 0):
                running += 1
            # A line that touches the body is part of it, like the repeated header of a table.
            while 0 < running < len(body) and _touch(body[running - 1], body[running]):
                running -= 1
            body = body[running:]
        kept = [text for text in sheet.asides if asides[text] < max(3, len(sheets) / 2)]
        cleaned.append(replace(sheet, spans=[span for row in body for span in row], asides=kept))
    # Where every line repeats, the lines are the content.
    return cleaned if any(sheet.spans for sheet in cleaned) else list(sheets)


def _touch(row: Row, inner: Row) -> bool:
    if _PAGE_NUMBER.fullmatch(_text(row)):
        return False
    heads_a_table = len(row) > 2 and len(inner) > 2
    return abs(row[0].baseline - inner[0].baseline) < (2 if heads_a_table else 1) * _APART_EMS * row[0].size


def _text(row: Row) -> str:
    return " ".join(span.text for span in row)


def _keys(row: Row, page: int) -> list[Hashable]:
    """The line's text, and then that text with each number in turn taken for the page's."""
    text = _text(row)
    keys: list[Hashable] = [text]
    if len(row) > 1 and re.fullmatch("[ivxl]{1,6}", row[-1].text):
        keys[0] = _text(row[:-1])
    for found in _NUMBER.finditer(text):
        offset = int(found[0]) - page
        if abs(offset) < _FRONT_MATTER_PAGES or found[0] in (row[0].text, row[-1].text):
            keys.append((text[: found.start()], offset, text[found.end() :]))
        if len(row) == 2 and found[0] in (row[0].text, row[1].text):
            keys.append(offset)  # Beside a chapter's name, which changes while the number counts on.
    return keys
