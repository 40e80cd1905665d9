"""Citation markers: reading a model's, and writing ours.

Documents hold bracketed numbers too, as footnotes and in code. In an answer's text those get Markdown's
backslashes, so that every bare `[1]` there points at a citation.
"""

import re
from collections.abc import Sequence

from openbook._types import Sentence

UNSUPPORTED = "[unsupported]"

_MARKER = re.compile(r"[\[【]\^?(?:(?:passage|source)s? ?)?\d{1,3}(?: ?[,;–-] ?\d{1,3})*[\]】]", re.I)
_BRACKETED = re.compile(r"\[(\d+(?: ?[,–-] ?\d+)*)\]")
_BLOCK = re.compile(r"[-*+•] |\d{1,3}[.)] |\||#{1,6} |```")


def find_markers(draft: str, passages: Sequence[str]) -> list[re.Match[str]]:
    """The markers in a draft, leaving out brackets that are code, or were copied from a passage."""
    found = []
    for match in _MARKER.finditer(draft):
        before = draft[: match.start()]
        in_code = before.count("`") % 2 == 1
        attached = re.search(r"\w{1,30}$", before)
        if not in_code and not (attached and any(attached[0] + match[0] in passage for passage in passages)):
            found.append(match)
    return found


def without(text: str, markers: Sequence[re.Match[str]], offset: int = 0) -> str:
    """The text less these markers, which were found in a draft where it starts at `offset`."""
    for marker in reversed(markers):
        before = text[: marker.start() - offset].rstrip(" ")
        after = text[marker.end() - offset :]
        # The comma of "[1], [2]" goes with the markers.
        between = before.endswith(",") and any(other.end() == offset + len(before) - 1 for other in markers)
        text = before + after if not between else before[:-1] + after
    return text.strip()


def past_turn(text: str) -> str:
    """An earlier answer, whose numbers point at passages that are no longer there."""
    return re.sub(r" ?(?<![\w\\])\[(?:\d{1,3}|unsupported)\]", "", text)


def marked(sentence: Sentence) -> str:
    """The sentence as it stands in an answer's text."""
    text = _BRACKETED.sub(r"\\[\1\\]", sentence.text)
    marks = "".join(f"[{index + 1}]" for index in sentence.citations) if sentence.supported else UNSUPPORTED
    gap = "\n" if text.endswith("```") else " "
    return f"{text}{gap}{marks}" if marks else text


def separator(previous: Sentence | None, sentence: Sentence) -> str:
    """What goes before a sentence: list items, rows and code keep lines of their own."""
    if previous is None:
        return ""
    return "\n" if any(_BLOCK.match(one.text) or "\n" in one.text for one in (previous, sentence)) else " "


def answer_text(sentences: Sequence[Sentence]) -> str:
    pairs = zip([None, *sentences], sentences, strict=False)
    return "".join(separator(previous, sentence) + marked(sentence) for previous, sentence in pairs)
