"""Numbered clauses, as contracts, statutes and standards have them: "2.1", "Section 4", "Article 7", "§ 3".

Any paragraph may open with a number. So to divide a text, a number must be part of a count (`counted`). To look one up
(`find_clause`), it is enough that somebody asks for it.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from openbook._document.blocks import Block
from openbook._text.markup import heading_words, plain, shortened

LONGEST_TITLE = 120  # Characters, as for a heading.
TITLE_WORDS = 8  # A numbered line this short, with no full stop, is the title of a clause and not its text.

_OPENING = re.compile(
    r"(?:[-*+] +)?\**(?P<label>(?:(?P<word>§|(?i:article|section|clause)) ?)?"
    r"(?P<number>\d{1,3}(?:\\?\.\d{1,3}){0,5}))(?:\\?\.|:)?\**(?:\s+(?P<first>[*_\"“(\[]*\w)|$|\s+[-–—])"
)
_DEPTHS = {"article": 1, "section": 2, "§": 2, "clause": 3}  # An article may hold sections, and a section clauses.


class Opening(NamedTuple):
    """A block that opens with a number."""

    block: int
    number: tuple[int, ...]
    depth: int  # Of the word before the number; 0 if there is none.
    match: re.Match[str]

    @property
    def label(self) -> str:
        """That word and the number."""
        return plain(self.match["label"])

    @property
    def title(self) -> str:
        """The whole block, if it is no more than a title."""
        written = self.match.string[self.match.start("label") : self.match.endpos]
        line = shortened(written.replace("**", ""), LONGEST_TITLE)
        return line if len(line.split()) <= TITLE_WORDS and line[-1] not in ".;:,。…" else ""

    @property
    def has_words(self) -> bool:
        """Whether words follow the number directly."""
        return bool(self.match["first"])

    @property
    def is_bare(self) -> bool:
        """Whether it is a single number with no word, as in any numbered list."""
        return len(self.number) == 1 and not self.depth


def openings(text: str, blocks: Sequence[Block]) -> Iterator[Opening]:
    for place, block in enumerate(blocks):
        if block.kind == "heading":
            match = _OPENING.match(heading_words(text[block.start : block.end]))
        else:
            match = _OPENING.match(text, block.start, block.end) if block.kind in ("paragraph", "item") else None
        if match and not (match["first"] or "")[-1:].islower():
            yield Opening(place, _number(match), _depth(match), match)


def counted(found: Sequence[Opening], blocks: Sequence[Block]) -> dict[int, Opening]:
    """The paragraphs and items that are surely clauses, by block number.

    "2.1" opens a clause only beside a number that continues it, or "3.5 Million were sold" would. A bare "2." does
    only beside "1.4" or "2.1", or every numbered list would fall apart.
    """
    numbered = [opening for opening in found if opening.has_words and blocks[opening.block].kind != "heading"]
    clauses: dict[int, Opening] = {}
    for place, opening in enumerate(numbered):
        before = numbered[place - 1].number if place else ()
        after = numbered[place + 1].number if place + 1 < len(numbered) else ()
        if opening.is_bare:
            after_clause = place > 0 and numbered[place - 1].block in clauses
            is_clause = after == (*opening.number, 1) or (after_clause and _follows(before, opening.number))
        else:
            is_clause = _follows(before, opening.number) or _follows(opening.number, after)
        if is_clause:
            clauses[opening.block] = opening
    return clauses


def find_clause(name: str, found: Sequence[Opening], blocks: Sequence[Block]) -> range | None:
    """The blocks of the clause called "2.1" or "Section 4", with its sub-clauses."""
    asked = _OPENING.fullmatch(" ".join(name.split()))
    if not asked:
        return None
    sure = counted(found, blocks)
    # The others are steps in a list, or a page's number.
    marked = {one.block: one for one in found if not one.is_bare or one.block in sure or _is_heading(one, blocks)}
    numbered = {one.block: one for one in found if one.has_words} | marked

    def extent(own: Opening) -> range:
        others = marked if own.block in marked else numbered
        later = range(own.block + 1, len(blocks))
        ends = (place for place in later if _closes(own, blocks[own.block], others.get(place), blocks[place]))
        return range(own.block, next(ends, len(blocks)))

    def fit(one: Opening) -> tuple[bool, bool]:
        return one.block in marked, one.depth == _depth(asked) > 0

    number = _number(asked)
    named = [one for one in numbered.values() if one.number == number]
    best = max(map(fit, named), default=None)
    fallback = None
    for one in sorted(one for one in named if fit(one) == best):
        held = extent(one)
        if len(held) > 1 or not one.title:
            return held
        fallback = fallback or held  # A title with nothing below it may be an entry in a table of contents.
    return fallback


def _closes(own: Opening, top: Block, other: Opening | None, block: Block) -> bool:
    """Whether `block`, which opens with `other`, lies past the clause that `own` opens in `top`."""
    is_below = top.kind == block.kind == "heading" and block.level > top.level
    if other is None:
        return block.kind == "heading" and not is_below
    if len(other.number) > len(own.number) and other.number[: len(own.number)] == own.number:
        return False
    if other.depth > own.depth > 0:
        return False
    if is_below:  # PDF readers misjudge the levels of headings, so the next number counts for more.
        return other.depth == own.depth and _follows(own.number, other.number)
    return not (other.is_bare and top.kind == block.kind == "item" and block.level > top.level)


def _is_heading(opening: Opening, blocks: Sequence[Block]) -> bool:
    return blocks[opening.block].kind == "heading"


def _number(match: re.Match[str]) -> tuple[int, ...]:
    return tuple(map(int, match["number"].replace("\\", "").split(".")))


def _depth(match: re.Match[str]) -> int:
    return _DEPTHS.get(match["word"].casefold(), 1) if match["word"] else 0


def _follows(before: tuple[int, ...], after: tuple[int, ...]) -> bool:
    """Whether `after` can be the next number: after 2.1 come 2.1.1, 2.2, 3 and 3.1."""
    if not before or not after:
        return False
    successors = [(*before[:depth], before[depth] + 1) for depth in range(len(before))]
    return any(after in (stem, (*stem, 1)) for stem in successors) or after == (*before, 1)
