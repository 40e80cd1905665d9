"""What lies at and above any position in a text: its block, its table and its headings.

Chunking, quoting and checking all ask this one class, so they agree on where a table starts and what a row is under.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property

from openbook._document.blocks import Block, blocks
from openbook._document.clauses import Opening, counted, find_clause, openings
from openbook._document.sections import Heading, Section, sections
from openbook._document.tables import Table, tables
from openbook._text.markup import shortened
from openbook._types import StoredDocument

PROSE = ("markdown", "text")  # Any other syntax is source code.
LONGEST_HEADER_ROW = 1000  # Characters: some fifty columns.

_STANZA = re.compile(r"^[^\S\n]*+\S.*+(?:\n[^\S\n]*+\S.*+)*+", re.M)


class Structure:
    """Build one with `of_markdown` or `of_document`. Source code has no headings, so its sections are `given`."""

    def __init__(self, text: str, blocks: Sequence[Block], given: Sequence[Section] = ()) -> None:
        self.text = text
        self.blocks = blocks
        self._given = given
        self._block_starts = [block.start for block in blocks]

    @classmethod
    def of_markdown(cls, text: str) -> "Structure":
        return cls(text, list(blocks(text)))

    @classmethod
    def of_document(cls, source: StoredDocument) -> "Structure":
        """Source code is read in stanzas between blank lines, under the definitions that chunking found."""
        if source.syntax in PROSE:
            return cls.of_markdown(source.text)
        stanzas = [Block("code", *found.span()) for found in _STANZA.finditer(source.text)]
        paths = ((chunk.start, (Heading(chunk.section, chunk.start),)) for chunk in source.chunks)
        return cls(source.text, stanzas, [Section(start, start, path) for start, path in paths])

    @cached_property
    def sections(self) -> Sequence[Section]:
        """In order. The first starts at 0, with an empty path if no heading stands there."""
        found = self._given or list(sections(self.text, self.blocks, counted(self._openings, self.blocks)))
        return found if found and found[0].start == 0 else [Section(0, 0, ()), *found]

    @cached_property
    def tables(self) -> Sequence[Table]:
        return list(tables(self.text, self.blocks))

    def number_at(self, position: int) -> int | None:
        """The number of the block that holds this position."""
        number = bisect_right(self._block_starts, position) - 1
        return number if number >= 0 and position < self.blocks[number].end else None

    def block_at(self, position: int) -> Block | None:
        number = self.number_at(position)
        return None if number is None else self.blocks[number]

    def blocks_between(self, start: int, end: int) -> Sequence[Block]:
        first = max(bisect_right(self._block_starts, start) - 1, 0)
        return [block for block in self.blocks[first : bisect_right(self._block_starts, end)] if block.end > start]

    def row_at(self, position: int) -> Block | None:
        block = self.block_at(position)
        return block if block and block.kind in ("header", "row") else None

    def table_at(self, position: int) -> Table | None:
        place = bisect_right(self.tables, position, key=lambda table: table.start) - 1
        return self.tables[place] if place >= 0 and position < self.tables[place].end else None

    def headings_at(self, position: int) -> tuple[Heading, ...]:
        """The headings and clause numbers above this position, from the outermost."""
        return self.sections[bisect_right(self.sections, position, key=lambda section: section.start) - 1].path

    def path_at(self, position: int) -> tuple[Heading, ...]:
        """Those, and then the header row of its table: the names in a chunk's `section`."""
        headings, table = self.headings_at(position), self.table_at(position)
        if table is None or table.header is None or position >= table.unbroken_end:
            return headings
        name = shortened(self.text[table.header.start : table.header.end], LONGEST_HEADER_ROW)
        return (*headings, Heading(name, table.start)) if name.strip("| ") else headings

    def clause(self, number: str) -> range | None:
        """The block numbers of the clause called "2.1", "Section 4", "Article 7" or "§ 3", with its sub-clauses."""
        return find_clause(number, self._openings, self.blocks)

    @cached_property
    def _openings(self) -> Sequence[Opening]:
        return list(openings(self.text, self.blocks))
