"""Rebuild a document from words at places, which is all that a PDF or a scan holds.

The steps run in this order. `margins` drops what repeats from page to page. `columns` cuts a page
into regions that read from top to bottom. `tables` finds the rows that line up, and `prose` joins
the other lines into paragraphs and headings. Distances are in ems, so the scale does not matter.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from openbook._ingest.parsers import writing
from openbook._ingest.parsers.layout import columns, margins, prose, tables
from openbook._ingest.parsers.layout.prose import LINE_END_HYPHEN, Paragraph
from openbook._ingest.parsers.layout.spans import Sheet, rows_of
from openbook._ingest.parsers.layout.tables import Table

_BROKEN_WORD = re.compile(rf"(?<![^\W\d_])([^\W\d_]*){LINE_END_HYPHEN}([^\W\d_]*)")
_PUNCTUATION = ".,;:!?()[]\"'“”‘’"


def to_markdown(sheets: Sequence[Sheet]) -> list[str]:
    """The Markdown of each page."""
    sizes: Counter[float] = Counter()
    for sheet in sheets:
        for span in sheet.spans:
            sizes[round(span.size, 1)] += len(span.text) ** 2  # Lines of prose outvote the cells of tables.
    body_size = max(sizes, key=sizes.__getitem__, default=1.0)
    spans = [span for sheet in sheets for span in sheet.spans]
    if sum(len(span.text) * (1 if span.bold else -4) for span in spans) > 0:  # Where all is bold, bold says nothing.
        for span in spans:
            span.bold = False
    pages = [_blocks(sheet, body_size) for sheet in margins.without_running_lines(sheets, body_size)]
    prose.rank_headings([[block for block in page if isinstance(block, Paragraph)] for page in pages], body_size)
    pages = list(map(_with_stacked_headings_joined, pages))
    for before, page in pairwise(pages):
        if before and page and isinstance(before[-1], Table) and isinstance(page[0], Table):
            page[0].inherit_header(before[-1])
    return _without_line_end_hyphens([writing.blocks(block.markdown() for block in page) for page in pages])


def _blocks(sheet: Sheet, body_size: float) -> list[Paragraph | Table]:
    blocks: list[Paragraph | Table] = []
    for region in columns.regions(sheet.spans):
        rows = rows_of(region)
        edges = min(span.left for span in region), max(span.right for span in region)
        for part in tables.separate(rows):
            if isinstance(part, Table):
                blocks.append(part)
                continue
            found = prose.paragraphs(part, edges, body_size, sheet.bookmarks)
            if blocks and isinstance(blocks[-1], Paragraph) and blocks[-1].runs_into(found[0]):
                blocks[-1].add(found.pop(0).text)
            blocks += found
    # Not after a last paragraph, which may go on on the next page.
    at = len(blocks) - bool(blocks and isinstance(blocks[-1], Paragraph))
    return [*blocks[:at], *(Paragraph(text=text) for text in sheet.asides), *blocks[at:]]


def _with_stacked_headings_joined(page: list[Paragraph | Table]) -> list[Paragraph | Table]:
    """A title set on three lines is one heading. As three of one rank, only the last would name the section."""
    blocks = page[:1]
    for block in page[1:]:
        if isinstance(block, Paragraph) and isinstance(blocks[-1], Paragraph) and blocks[-1].is_stacked_on(block):
            blocks[-1].add(block.text)
        else:
            blocks.append(block)
    return blocks


def _without_line_end_hyphens(pages: list[str]) -> list[str]:
    """Tell "ef-ficient" from "self-locking" by how the document spells the word elsewhere."""
    if not any(LINE_END_HYPHEN in page for page in pages):
        return pages
    known = {word.strip(_PUNCTUATION) for word in set(" ".join(pages).lower().split())}
    compounded = {part for word in known if "-" in word for part in word.split("-")}

    breaks = [found for page in pages for line in _broken_lines(page) for found in _BROKEN_WORD.findall(line.lower())]
    # Browsers and most word processors never split a word, so each of their hyphens is meant.
    splits_words = sum(f"{a}-{b}" in known for a, b in breaks) <= 2 + 2 * sum(a + b in known for a, b in breaks)

    def mend(broken: re.Match[str]) -> str:
        first, second = broken.groups()
        joined, hyphened = first + second, f"{first}-{second}"
        if joined.lower() in known and first and second:
            return joined
        if hyphened.lower() in known or not splits_words or not first or not second[:1].islower() or first.isupper():
            return hyphened
        are_words = all(len(part) > 2 and (part in known or part in compounded) for part in (first.lower(), second))
        return hyphened if are_words else joined

    def mended(line: str) -> str:
        return _BROKEN_WORD.sub(mend, line).replace(LINE_END_HYPHEN, "-") if LINE_END_HYPHEN in line else line

    return ["\n".join(map(mended, page.split("\n"))) for page in pages]


def _broken_lines(page: str) -> list[str]:
    return [line for line in page.split("\n") if LINE_END_HYPHEN in line]
