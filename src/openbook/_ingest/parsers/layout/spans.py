"""A span is a run of words on one line with no wide gap in it: a line of prose, or a cell of a table."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TypeAlias

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")  # Scripts with no spaces between words.
_SAME_LINE_EMS = 0.5  # A superscript is raised by about 0.35, and the next line is at least 1 away.
_TOUCHING_EMS = 0.12  # A space is 0.25 or so; kerning stays well under half of that.
_NEAR_EMS = 0.45


@dataclass(slots=True, kw_only=True)
class Span:
    text: str
    left: float
    right: float
    baseline: float  # From the top of the page.
    size: float
    order: int = 0  # Its place in the file, which is usually the order in which it was typed.
    bold: bool = False
    italic: bool = False
    monospaced: bool = False


Row: TypeAlias = list[Span]


@dataclass(kw_only=True)
class Sheet:
    """One page, turned upright."""

    spans: list[Span]
    height: float
    asides: list[str] = field(default_factory=list)  # Text that runs in another direction, and comments.
    bookmarks: list[str] = field(default_factory=list)  # Titles in the outline that point here.


def rows_of(spans: Iterable[Span]) -> list[Row]:
    """Spans that share a line, from top to bottom and left to right."""
    rows: list[Row] = []
    anchor = None
    for span in sorted(spans, key=lambda span: span.baseline):
        if anchor and span.baseline - anchor.baseline < _SAME_LINE_EMS * min(
            max(span.size, anchor.size), 2 * min(span.size, anchor.size)
        ):
            rows[-1].append(span)
            anchor = span if span.size > anchor.size else anchor
        else:
            rows.append([span])
            anchor = span
    return [row if len(row) == 1 else _fused(row) for row in rows]


def joined(first: Span, second: Span) -> Span:
    """One span of two that stand side by side, in the style of the longer."""
    touching = abs(second.left - first.right) < _TOUCHING_EMS * first.size and not (
        first.text[-1].isdigit() and second.text[0].isdigit()
    )
    texts = [first.text, second.text]
    return replace(
        max(first, second, key=lambda span: len(span.text)),
        text=("" if touching else " ").join(reversed(texts) if is_right_to_left("".join(texts)) else texts),
        left=first.left,
        right=max(first.right, second.right),
        order=min(first.order, second.order),
    )


def line_of(row: Row) -> Span:
    line = row[0]
    for span in row[1:]:
        line = joined(line, span)
    return line


def is_right_to_left(text: str) -> bool:
    return not text.isascii() and 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def _fused(row: Row) -> Row:
    """Join the pieces of one phrase that the file drew at different times, and drop a copy drawn as a shadow."""
    fused: Row = []
    for span in sorted(row, key=lambda span: span.left):
        if not fused or span.left - fused[-1].right > _NEAR_EMS * span.size:
            fused.append(span)
        elif span.text != fused[-1].text or span.left - fused[-1].left > _NEAR_EMS * span.size:
            apart = span.left - fused[-1].right > _TOUCHING_EMS * span.size and not fused[-1].text[-1].isalpha()
            if apart and (span.text[0].isdigit() or span.text[0] in "$€£(") and abs(span.size - fused[-1].size) < 1:
                fused.append(span)  # Two figures in a tight table.
            else:
                fused[-1] = joined(fused[-1], span)
    return fused
