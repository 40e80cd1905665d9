"""Places where a text may be cut, from the best kind to the worst. A seam is the position where a new unit starts."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from openbook._document.blocks import Block
from openbook._document.sentences import prose_sentences
from openbook._document.structure import Structure

LONGEST_LABEL = 60  # Characters. A paragraph this short, with no full stop, names what follows: "**Note**".


class Seams(NamedTuple):
    """One kind of seam. `find(start, end)` gives those after `start` and up to `end`, in order."""

    find: Callable[[int, int], Sequence[int]]
    in_paragraph: bool  # A cut here parts text that belongs together, so the next chunk repeats a little.


_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n\s*+")
_LINE_END = re.compile(r"[\r\n]\s*+")
_WORD_END = re.compile(r"\s++|[，、；。！？]")


def words(text: str) -> Seams:
    return _after(_WORD_END, text, in_paragraph=True)


def plain_seams(text: str, language: str) -> list[Seams]:
    """Blank lines, line ends, sentences, words: all that can be known of a text without reading its marks."""
    return [
        _after(_BLANK_LINE, text, in_paragraph=False),
        _after(_LINE_END, text, in_paragraph=True),
        Seams(lambda start, end: _sentence_starts(text, start, end, language), in_paragraph=True),
        words(text),
    ]


def markdown_seams(text: str, structure: Structure, language: str) -> list[Seams]:
    """Between paragraphs and whole lists; between items and rows; between any blocks; sentences; lines; words."""
    ranked: tuple[list[int], ...] = ([], [], [])
    in_list = False
    for before, block in pairwise(structure.blocks):
        in_list = before.kind == "item" or (in_list and (before.level > 0 or before.kind != "paragraph"))
        in_list = in_list and before.kind != "heading"
        rank = _rank(text, before, block, in_list=in_list)
        if rank is not None:
            ranked[rank].append(block.start)

    def sentence_starts(start: int, end: int) -> list[int]:
        return [
            position
            for block in structure.blocks_between(start, end)
            if block.kind in ("paragraph", "item")
            for position in _sentence_starts(text, max(start, block.start), min(end, block.end), language)
        ]

    def inside(pattern: re.Pattern[str], kinds: tuple[str, ...]) -> Callable[[int, int], list[int]]:
        return lambda start, end: [
            match.end()
            for block in structure.blocks_between(start, end)
            if block.kind in kinds
            for match in pattern.finditer(text, max(start, block.start), min(end, block.end))
        ]

    return [
        *map(_listed, ranked),
        Seams(inside(_BLANK_LINE, ("code",)), in_paragraph=False),
        Seams(sentence_starts, in_paragraph=True),
        Seams(inside(_LINE_END, ("code", "paragraph", "item")), in_paragraph=True),
        words(text),
    ]


def _rank(text: str, before: Block, block: Block, *, in_list: bool) -> int | None:
    """How good a seam lies between two blocks, from 0; None where a chunk should not end."""
    if block.kind == "heading":
        return 2 if before.kind == "heading" else 0
    if before.kind in ("heading", "header"):
        return None
    if block.kind == "row":
        return 0 if block.level else 1
    last = text[before.end - 1]
    is_label = before.end - before.start <= LONGEST_LABEL and last not in ".!?。"
    if block.kind == "rule" or (before.kind == "paragraph" and (last in ":：" or is_label)):
        return 2
    if block.kind == "item":
        return 1 if in_list and not block.level else 2
    if in_list and (block.level or block.kind == "code"):
        return 2
    return 1 if before.kind == "paragraph" and block.kind in ("code", "header") else 0


def _listed(positions: Sequence[int]) -> Seams:
    def find(start: int, end: int) -> Sequence[int]:
        return positions[bisect_right(positions, start) : bisect_right(positions, end)]

    return Seams(find, in_paragraph=False)


def _after(pattern: re.Pattern[str], text: str, *, in_paragraph: bool) -> Seams:
    return Seams(lambda start, end: [match.end() for match in pattern.finditer(text, start, end)], in_paragraph)


def _sentence_starts(text: str, start: int, end: int, language: str) -> list[int]:
    return [first for first, _ in prose_sentences(text, start, end, language)][1:]
