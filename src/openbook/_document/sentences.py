"""Split Markdown into the smallest units that can be quoted.

A heading, a table row and a line of code are units as they stand. Paragraphs and list items are split by sentencex,
which is shown them without their line wraps and backslash escapes.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise

import sentencex

from openbook._document.blocks import Block, blocks
from openbook._text.markup import ESCAPE

WINDOW = 8000  # Characters given to sentencex at once, which keeps the time linear whatever the text.
# sentencex never splits inside quotes or brackets, so a speech, or one stray quote, makes a "sentence" of a page.
LONGEST_QUOTED = 400  # Characters: about three ordinary sentences.

_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_MARKER = re.compile(r"[>\s]*+(?:[-*+•][ \t]+)?\**(?:\d{1,3}(?:\\?\.\d{1,3})*+\\?\.\**[ \t])?")
_UNWRAP = re.compile(r"[\r\n\ud800-\udfff]")  # Half a surrogate pair can't be passed to Rust.
_QUOTES = re.compile(r"""["'“”„‘’«»()\[\]{}「」『』（）《》`]""")
_CLOSERS = re.compile(r"""["'”’»)\]」』）*_]++(?=\s|$)|[”’」』）]+""")
# German writes "third" as "3.", and its nouns have capitals. sentencex sees through that only before a whole month.
_GERMAN_ORDINAL = re.compile(r"\b(?:am|im|vom|zum|zur|beim|der|die|das|dem|den|des) \d\d?\.$", re.I)
# A line break that was meant: Markdown's own, or one before a log's time stamp or a form's "Label: value".
_BREAK = re.compile(
    r"(?:(?<=  )|(?<=\\))\r?\n"
    r"|\n(?=\[?\d{4}-\d\d-\d\d[T ]\d\d:|\[?\d\d:\d\d:\d\d|\**[A-Z][\w-]{0,20}(?: [\w-]{1,20}){0,2}\**:\**[ \t])"
)


def sentences(text: str, language: str = "en") -> list[tuple[int, int]]:
    """The start and end of each sentence, in order. Only white space lies outside them."""
    return list(sentences_in(text, blocks(text), 0, len(text), language))


def sentences_in(text: str, found: Iterable[Block], start: int, end: int, language: str) -> Iterator[tuple[int, int]]:
    """The sentences of these blocks, as far as they lie between `start` and `end`."""
    for block in found:
        first, last = max(start, block.start), min(end, block.end)
        if block.kind in ("paragraph", "item"):
            yield from prose_sentences(text, first, last, language)
        elif block.kind in ("code", "header"):
            yield from (line.span() for line in _LINE.finditer(text, first, last))
        elif first < last:
            yield first, last


def prose_sentences(text: str, start: int, end: int, language: str) -> Iterator[tuple[int, int]]:
    """The sentences of `text[start:end]`, taken as running prose."""
    breaks = [start, *(found.end() for found in _BREAK.finditer(text, start, end)), end]
    for first, last in pairwise(breaks):
        for left, right in pairwise([first, *_inner_starts(text, first, last, language), last]):
            piece = text[left:right]
            if trimmed := piece.strip():
                offset = left + len(piece) - len(piece.lstrip())
                yield offset, offset + len(trimmed)


def _inner_starts(text: str, start: int, end: int, language: str) -> Iterator[int]:
    """Where the second sentence starts, and each after it."""
    marker = _MARKER.match(text, start, end)
    position = marker.end() if marker else start
    while position < end:
        window = text[position : min(position + WINDOW, end)]
        starts: list[int] = []
        for left, right in pairwise([0, *_split(window, language), len(window)]):
            starts.append(left)
            if right - left > LONGEST_QUOTED:
                starts += (
                    left + inner for inner in _split(_QUOTES.sub(" ", window[left:right]), language, window[left:right])
                )
        yield from (position + found for found in starts[1:])
        # The window's last sentence may be cut short, so the next window reads it again.
        is_last = position + WINDOW >= end
        position += WINDOW if is_last or starts[-1] < WINDOW // 2 else starts[-1]


def _split(prose: str, language: str, original: str | None = None) -> list[int]:
    """Sentence starts inside `prose`. `original` is the same text with the quotes that `prose` has had blanked."""
    original = original or prose
    # Where each backslash would be in the text without them.
    removed = [escape.start() - count for count, escape in enumerate(ESCAPE.finditer(prose))]
    shown = _UNWRAP.sub(" ", ESCAPE.sub("", prose))
    starts: list[int] = []
    for sentence in sentencex.get_sentence_boundaries(language, shown)[:-1]:
        words = sentence["text"].rstrip()
        if language == "de" and _GERMAN_ORDINAL.search(words):
            continue
        end = sentence["start_index"] + len(words)
        end += bisect_left(removed, end)
        if closers := _CLOSERS.match(original, end):
            end = closers.end()
        if (starts[-1] if starts else 0) < end < len(prose):
            starts.append(end)
    return starts
