"""Citation markers: reading a model's, and writing ours.

Documents hold bracketed numbers too, as footnotes and in code. In an answer's text those get Markdown's
backslashes, so that every bare `[1]` there points at a citation. Code is left as it is, since Markdown would show
a backslash there.
"""

import re
from collections.abc import Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from openbook._document.blocks import opening_kind
from openbook._types import Sentence

UNSUPPORTED, UNCHECKED = "[unsupported]", "[not checked]"

# Models don't keep to [1]. They also write [doc1], [Source: 1], [1 and 2], [[1]], [1](#1), 【1†source】 and (1).
_LABEL = r"(?:(?:passage|source|document|doc|ref|cite|citation)s?[ :#_]{0,2})"
_NUMBER = r"(?!(?:19|20)\d\d\b)\d{1,6}"  # A year in brackets is part of what is said.
_MORE = rf"(?:(?: ?[,;–-] ?|,? (?:and|&) )(?:{_LABEL}|pp?\. ?)?{_NUMBER})*"
_INSIDE = rf" ?[\^#-]?{_LABEL}?{_NUMBER}{_MORE}(?:(?::\d+)?†[^\]】\n]{{0,40}})? ?"
_MARKER = re.compile(
    rf"\[\[{_INSIDE}\]\]|[\[【]{_INSIDE}[\]】](?:\(#[\w-]*\))?|\((?:passage|source)s?:? ?{_NUMBER}{_MORE}\)"
    r"|(?<= )\((?P<bare>\d{1,2})\)(?=[.!?]| *$)",
    re.I | re.M,
)
_CODE = r"(?P<code>(?<!\\)(?P<fence>`+)(?s:.+?)(?P=fence))"
_BRACKETED = re.compile(rf"{_CODE}|\[(?P<numbers>\d+(?: ?[,–-] ?\d+)*)\]|(?<!\\)(?P<stray>`)")
_OURS = re.compile(rf"{_CODE}| ?(?<![\w\\])\[(?:\d{{1,3}}|unsupported|not checked)\]")
_LAST_CELL = re.compile(r"(?P<row>(?s:.*\n)??\|.*?) *\|(?P<dashes>\n[-|: ]+)?")


class Marker(NamedTuple):
    """`is_worded` is true of "(passage 2)", which reads as part of its sentence."""

    start: int
    end: int
    numbers: tuple[int, ...]
    is_worded: bool


def find_markers(draft: str, passages: Sequence[str]) -> list[Marker]:
    """The markers in a draft, leaving out brackets that are code, or were copied from a passage."""
    found = []
    for match in _MARKER.finditer(draft):
        before, gap = draft[: match.start()], " " if match["bare"] else ""
        in_code = before.count("`") % 2 == 1
        attached = _last_word(before[-30:].removesuffix(gap))
        copied = attached and any(attached + gap + match[0] in passage for passage in passages)
        figure = match["bare"] and not 0 < int(match["bare"]) <= len(passages)
        if not (in_code or copied or figure):
            numbers = tuple(int("".join(run)) for is_number, run in groupby(match[0], str.isdecimal) if is_number)
            found.append(Marker(*match.span(), numbers, is_worded=match[0].startswith("(") and not gap))
    return found


def _last_word(text: str) -> str:
    """The word or name that the text ends in, if it does."""
    return "".join(takewhile(lambda character: character.isalnum() or character == "_", reversed(text)))[::-1]


def without_markers(text: str, markers: Sequence[Marker], offset: int = 0) -> str:
    """The text less these markers, which were found in a draft where it starts at `offset`."""
    for marker in reversed(markers):
        before = text[: marker.start - offset].rstrip(" ")
        after = text[marker.end - offset :]
        # The comma of "[1], [2]" goes with the markers.
        between = before.endswith(",") and any(other.end == offset + len(before) - 1 for other in markers)
        text = before + after if not between else before[:-1] + after
    return text.strip()


def past_turn(text: str) -> str:
    """An earlier answer, whose numbers point at passages that are no longer there."""
    return _OURS.sub(lambda found: found["code"] or "", text)


def marked(sentence: Sentence) -> str:
    """The sentence as it stands in an answer's text."""
    text = _BRACKETED.sub(_escaped, sentence.text)
    marks = "".join(f"[{index + 1}]" for index in sentence.citations)
    if not sentence.supported:
        marks = marks + UNCHECKED if sentence.unchecked else UNSUPPORTED
    if marks and (row := _LAST_CELL.fullmatch(text)):  # After the last bar they would be a cell too many.
        return f"{row['row']} {marks} |{row['dashes'] or ''}"
    gap = "\n" if text.endswith("```") else " "
    return f"{text}{gap}{marks}" if marks else text


def _escaped(found: re.Match[str]) -> str:
    """A lone backtick would pair with one of the next sentence, and turn that one's code inside out."""
    return found["code"] or ("\\`" if found["stray"] else f"\\[{found['numbers']}\\]")


def separator(previous: Sentence | None, sentence: Sentence) -> str:
    """What goes before a sentence: list items, rows and code keep lines of their own."""
    if previous is None:
        return ""
    texts = (previous.text, sentence.text)
    return "\n" if any("\n" in text or opening_kind(text) not in ("paragraph", None) for text in texts) else " "


def answer_text(sentences: Sequence[Sentence]) -> str:
    pairs = zip([None, *sentences], sentences, strict=False)
    return "".join(separator(previous, sentence) + marked(sentence) for previous, sentence in pairs)
