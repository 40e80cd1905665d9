"""Find the blocks of a Markdown text, and where each lies.

Sentences and chunks need offsets and no tree, and their input is as often a PDF's text or a log as real Markdown.
So this reads a line at a time, in one pass, and knows only the marks that say where a unit of text ends.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Kind = Literal["heading", "paragraph", "item", "header", "row", "code", "rule"]


class Block(NamedTuple):
    """A trimmed span. A table's `header` takes in the line of dashes below it; `code` takes in its fences."""

    kind: Kind
    start: int
    end: int
    level: int = 0  # A heading's depth from 1; an item's or a paragraph's indentation; 1 for a row that opens a table.


_LINE = re.compile(r"[^\r\n]++(?:\r\n?|\n)?|\r\n?|\n")
_HEADING = re.compile(r"(#{1,6})[ \t]+\S")
_FENCE = re.compile(r"(`{3,})[^`]*$|(~{3,})[\w +#-]*$")
_UNDERLINE = re.compile(r"={2,}$|-{2,}$")
_RULE = re.compile(r"(?:[-*_=] *+){3,}+$")
_DASHES = re.compile(r"\|?(?: *+:?-++:? *+(?:\||$))++$")
_BULLET = re.compile(r"[-*+•◦▪‣●][ \t]")
_NUMBER = re.compile(r"(?:\d{1,3}\\?[.)]|\((?:\d{1,3}|[a-z]|[ivx]{2,4})\)|[a-z]\))[ \t]")
_CLAUSE = re.compile(r"\**\d{1,3}(?:\\?\.\d{1,3})+(?:\\?\.)?\**[ \t]+\**(\w)")

LONGEST_UNDERLINED = 200  # Characters. A longer line above dashes is a paragraph above a rule.


def blocks(text: str) -> Iterator[Block]:
    """Every block in order. Together they hold all of the text but the white space between them."""
    current: Block | None = None
    previous = ""  # The line before, trimmed; empty after a blank line.
    fence = ""
    for match in _LINE.finditer(text):
        raw = match[0]
        line = raw.strip()
        if not line:
            previous = ""
            continue
        indent = len(raw) - len(raw.lstrip())
        start = match.start() + indent
        end = start + len(line)
        above = current if previous else None

        if current and fence:
            current = Block("code", current.start, end)
            if line.startswith(fence) and not line.strip(fence[0]):
                fence = ""
        elif above and (joined := _underlined(above, previous, line, end)):
            current = joined
        else:
            kind, level = _kind(line, indent, above, previous)
            if kind == "paragraph" and above and _continues(above, previous, line):
                current = Block(above.kind, above.start, end, above.level)
            else:
                if current:
                    yield current
                current = Block(kind, start, end, level)
                if kind == "code":
                    fence = line[: len(line) - len(line.lstrip(line[0]))]
        previous = line
    if current:
        yield current


def opening_kind(text: str) -> Kind | None:
    """The kind of block that a text opens with; None if it is blank."""
    return next((block.kind for block in blocks(text)), None)


def _underlined(above: Block, previous: str, line: str, end: int) -> Block | None:
    """The heading or table header that a line of dashes makes of the single line above it."""
    if line[0] not in "=-|:" or above.kind not in ("paragraph", "row", "item"):
        return None
    if above.end - above.start != len(previous):
        return None
    if "|" in line and "|" in previous and _DASHES.match(line):
        # A row of single dashes inside a table is data: it says "none" in every column.
        return Block("header", above.start, end) if above.kind != "row" or above.level or "--" in line else None
    is_title = above.kind != "row" and not _BULLET.match(previous) and len(previous) <= LONGEST_UNDERLINED
    if is_title and _UNDERLINE.match(line):
        return Block("heading", above.start, end, 1 if line[0] == "=" else 2)
    return None


def _kind(line: str, indent: int, above: Block | None, previous: str) -> tuple[Kind, int]:
    in_table = above is not None and above.kind in ("header", "row")
    if line[0] == "|" and line.count("|") > 1:
        return "row", int(not in_table)
    if indent < 4 and (heading := _HEADING.match(line)):
        return "heading", len(heading[1])
    if in_table and "|" in line:
        return "row", 0
    if _FENCE.match(line):
        return "code", 0
    if _RULE.match(line):
        return "rule", 0
    if _BULLET.match(line):
        return "item", indent
    # A wrapped line may begin with the number that ends its sentence: "as set out on page\n12. The rest ...".
    mid_sentence = above is not None and above.kind == "paragraph" and previous[-1].isalnum()
    if _NUMBER.match(line) and (not mid_sentence or line.startswith(("1.", "1)", "(1)", "(a)", "a)"))):
        return "item", indent
    return "paragraph", indent


def _continues(above: Block, previous: str, line: str) -> bool:
    if above.kind not in ("paragraph", "item") or line == ">" or previous == ">":
        return False
    clause = _CLAUSE.match(line)
    if clause and clause[1].isupper():
        after_title = above.end - above.start == len(previous) and previous.lstrip("*")[:1].isdigit()
        return previous[-1].isalnum() and not after_title and not previous.isupper()
    return True
