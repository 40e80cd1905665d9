"""What stands above any place in a document: its headings, its clause number and its table's header row."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from openbook._document.blocks import Block
from openbook._text.markup import plain

LONGEST_HEADING = 120  # Characters. PDF readers take whole paragraphs for headings.
LONGEST_HEADER_ROW = 1000  # Characters: some fifty columns.
TITLE_WORDS = 8  # A numbered line this short, with no full stop, is the title of a clause and not its text.
DEEPEST_HEADING = 6

_ATX_MARKS = re.compile(r"^#+[ \t]+|[ \t]#+$")
_CLAUSE = re.compile(
    r"(?:[-*+] +)?\**(?P<label>(?P<word>(?:§|(?i:article|section|clause)) ?)?"
    r"(?P<number>\d{1,3}(?:\\?\.\d{1,3}){0,5}))(?:\\?\.|:)?\**\s+(?P<first>[*_\"“(\[]*\w)"
)


class Heading(NamedTuple):
    name: str
    start: int


class Section(NamedTuple):
    """Runs from `start` to the next section. Its own text begins at `body`, after its heading."""

    start: int
    body: int
    path: tuple[Heading, ...]


class Outline:
    def __init__(self, text: str, sections: Sequence[Section], blocks: Sequence[Block] = ()) -> None:
        self.sections = sections if sections and sections[0].start == 0 else [Section(0, 0, ()), *sections]
        self.blocks = blocks
        self._section_starts = [section.start for section in self.sections]
        self._block_starts = [block.start for block in blocks]
        self._tables = list(_tables(text, blocks))
        self._table_starts = [header.start for header, _ in self._tables]

    def block_at(self, position: int) -> Block | None:
        place = bisect_right(self._block_starts, position) - 1
        return self.blocks[place] if place >= 0 and position < self.blocks[place].end else None

    def blocks_between(self, start: int, end: int) -> Sequence[Block]:
        first = max(bisect_right(self._block_starts, start) - 1, 0)
        return [block for block in self.blocks[first : bisect_right(self._block_starts, end)] if block.end > start]

    def row_at(self, position: int) -> Block | None:
        block = self.block_at(position)
        return block if block and block.kind in ("header", "row") else None

    def headings_at(self, position: int) -> tuple[Heading, ...]:
        return self.sections[bisect_right(self._section_starts, position) - 1].path

    def header_at(self, position: int) -> Heading | None:
        """The header row of the table that this position is in."""
        place = bisect_right(self._table_starts, position) - 1
        return self._tables[place][0] if place >= 0 and position < self._tables[place][1] else None


def markdown_outline(text: str, blocks: Sequence[Block]) -> Outline:
    clauses = _clauses(text, blocks)
    sections: list[Section] = []
    above: list[tuple[int, Heading]] = []
    for block in blocks:
        if block.kind == "heading":
            level, body = block.level, block.end
            name = shortened(_ATX_MARKS.sub("", _first_line(text, block)), LONGEST_HEADING)
        elif block.start in clauses:
            level, name, body = clauses[block.start]
        else:
            continue
        above = [*(entry for entry in above if entry[0] < level), (level, Heading(name, block.start))]
        sections.append(Section(block.start, body, tuple(heading for _, heading in above if heading.name)))
    return Outline(text, sections, blocks)


def shortened(markdown: str, characters: int) -> str:
    # Links and anchors can make the Markdown many times longer than what it shows.
    shown = plain(markdown[: characters * 10])
    return shown if len(shown) <= characters else shown[: characters - 1].rsplit(" ", 1)[0] + "…"


def _first_line(text: str, block: Block) -> str:
    return text[block.start : block.end].splitlines()[0]


def _tables(text: str, blocks: Sequence[Block]) -> Iterator[tuple[Heading, int]]:
    """Each table's header row and end."""
    for place, block in enumerate(blocks):
        if block.kind != "header":
            continue
        last = place
        while last + 1 < len(blocks) and blocks[last + 1].kind == "row" and not blocks[last + 1].level:
            last += 1
        name = shortened(_first_line(text, block), LONGEST_HEADER_ROW)
        if name.strip("| "):
            yield Heading(name, block.start), blocks[last].end


def _clauses(text: str, blocks: Sequence[Block]) -> dict[int, tuple[int, str, int]]:
    """The level, name and body of each block that opens a clause, by its start.

    "2.1" opens a clause only beside a number that continues it, or "3.5 Million were sold" would. A bare "2." does
    only beside "1.4" or "2.1", or every numbered list would fall apart.
    """
    numbered = [
        (block, match, tuple(map(int, re.findall(r"\d+", match["number"]))))
        for block in blocks
        if block.kind in ("paragraph", "item")
        and (match := _CLAUSE.match(text, block.start, block.end))
        and not match["first"][-1].islower()
    ]
    clauses: dict[int, tuple[int, str, int]] = {}
    for place, (block, match, number) in enumerate(numbered):
        before = numbered[place - 1][2] if place else ()
        after = numbered[place + 1][2] if place + 1 < len(numbered) else ()
        if len(number) > 1 or match["word"]:
            is_clause = _follows(before, number) or _follows(number, after)
        else:
            after_clause = place > 0 and numbered[place - 1][0].start in clauses
            is_clause = after == (*number, 1) or (after_clause and _follows(before, number))
        if is_clause:
            line = shortened(text[match.start("label") : block.end].replace("**", ""), LONGEST_HEADING)
            is_title = len(line.split()) <= TITLE_WORDS and line[-1] not in ".;:,。…"
            name, body = (line, block.end) if is_title else (plain(match["label"]), block.start)
            clauses[block.start] = (DEEPEST_HEADING + len(number), name, body)
    return clauses


def _follows(before: tuple[int, ...], after: tuple[int, ...]) -> bool:
    """Whether `after` can be the next number: after 2.1 come 2.1.1, 2.2, 3 and 3.1."""
    if not before or not after:
        return False
    successors = [(*before[:depth], before[depth] + 1) for depth in range(len(before))]
    return any(after in (stem, (*stem, 1)) for stem in successors) or after == (*before, 1)
