"""Divide a document into parts that no chunk crosses.

Each part is chunked by itself, so an edit in one leaves the chunks of the others as they were, and their vectors
are used again. That is why two small sections are never packed together: one edit would shift every later chunk.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from openbook._document.sections import Section
from openbook._document.structure import Structure
from openbook._ingest.chunking.ruler import Ruler
from openbook._types import Page


class Part(NamedTuple):
    start: int
    end: int
    body: int  # Where the headings that open it end. Its first chunk takes its section from here.


def parts(ruler: Ruler, structure: Structure, sections: Sequence[Section], pages: Sequence[Page]) -> Iterator[Part]:
    """A part for each section on each page. A heading with no text of its own joins its neighbour on the page."""
    length = len(ruler.text)
    turns = {_outside_row(structure, page.start) for page in pages if 0 < page.start < length}
    starts = [section.start for section in sections]
    for page_start, page_end in pairwise(sorted({0, *turns, length})):
        opening = sections[bisect_left(starts, page_start) : bisect_right(starts, page_end - 1)]
        bodies = {page_start: page_start} | {section.start: section.body for section in opening}
        found: list[Part] = []
        start = page_start
        for first, end in pairwise([*bodies, page_end]):
            body = ruler.after_space(bodies[first])
            if body < end:
                found.append(Part(start, end, body))
                start = end
        if start < page_end:
            last = found.pop() if found else Part(start, page_end, start)
            found.append(last._replace(end=page_end))
        yield from found


def _outside_row(structure: Structure, position: int) -> int:
    row = structure.row_at(position)
    return row.start if row else position
