"""Find the few sentences of a context that bear on a claim.

The first is the one that shares most with the claim. Each further one is chosen for the words that are still
unaccounted for, so a claim that joins two facts gets both sentences, and not two tellings of one fact.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from openbook._answer.checking.words import Word, words
from openbook._document.sentences import sentences
from openbook._text.language import detect_language

MOST_LINES = 4  # Sentences of evidence for one claim.
LINE_CHARACTERS = 600  # Text with no full stops is read in overlapping pieces of this size.
FAMILY_LETTERS = 5
LANGUAGE_SAMPLE = 2000  # Characters.

_HEADING = re.compile(r"(#{1,6}) +")
_TABLE_RULE = re.compile(r"\s*\|[ :]*-+[ :]*\|")


class Text(NamedTuple):
    """A passage. `label` names its document. `sections` holds where each section starts, and its headings."""

    text: str
    label: str = ""
    sections: Sequence[tuple[int, str]] = ()


@dataclass(frozen=True, kw_only=True, slots=True)
class Line:
    """A sentence, list item or table row. `around` holds the keys of its label, heading and header row."""

    passage: int
    start: int
    end: int
    text: str
    heading: str
    header: str
    language: str
    words: tuple[Word, ...]
    keys: frozenset[str]
    around: frozenset[str]

    @property
    def known(self) -> frozenset[str]:
        return self.keys | self.around


class Evidence:
    def __init__(self, passages: Sequence[Text]) -> None:
        self.lines = [line for number, passage in enumerate(passages) for line in _lines(number, passage)]
        self.languages = [language for language, _ in Counter(line.language for line in self.lines).most_common()]
        self._holders: dict[str, list[int]] = defaultdict(list)
        for number, line in enumerate(self.lines):
            for key in line.known:
                self._holders[key].append(number)
        self._families = {key[:FAMILY_LETTERS] for key in self._holders if len(key) >= FAMILY_LETTERS}

    def __contains__(self, key: str) -> bool:
        return key in self._holders

    def mentions(self, key: str) -> bool:
        """Whether any line has this word, or one of its family: stems miss "injured" and "injury"."""
        return key in self._holders or key[:FAMILY_LETTERS] in self._families

    def numbers(self, name: str) -> bool:
        """Whether any line puts a figure after this name."""
        pairs = (pair for number in self._holders.get(name, ()) for pair in pairwise(self.lines[number].words))
        return any(one.key == name and two.kind == "figure" for one, two in pairs)

    def bearing_on(self, claim: Sequence[Word], cited: Sequence[int] = ()) -> list[Line]:
        """The best line first. Between equals, a line in one of the `cited` passages wins."""
        figures = {word.key for word in claim if word.kind == "figure"}
        wanted = {word.key for word in claim if word.kind in ("name", "content")} - figures
        wanted = wanted or figures.copy() or {word.key for word in claim if word.kind == "light"}
        order = [word.key for word in claim]
        chosen: list[Line] = []
        while len(chosen) < MOST_LINES:
            # Figures only break ties. Otherwise a wrong figure would pick the very line that makes it look right.
            line = self._best(wanted, order, cited)
            if line is None:
                break
            chosen.append(line)
            wanted -= line.known
        for figure in sorted(figures):
            if not any(figure in line.known for line in chosen):
                line = self._best({figure}, order, cited)
                if line and not any(_outranks(other, line, figure, claim) for other in chosen):
                    chosen.append(line)
        return chosen

    def _best(self, wanted: set[str], order: Sequence[str], cited: Sequence[int]) -> Line | None:
        gains: dict[int, float] = defaultdict(float)
        for key in sorted(wanted):
            holders = self._holders.get(key, ())
            weight = 1 + math.log(len(self.lines) / len(holders)) / 4 if holders else 0
            for number in holders:
                gains[number] += weight
        if not gains:
            return None
        best, keys, pairs = max(gains.values()), set(order), set(pairwise(order))

        def closeness(number: int) -> tuple[int, int, bool, int, int]:
            line = self.lines[number]
            own = [word.key for word in line.words]
            shared_pairs = len(pairs.intersection(pairwise(own)))
            return len(keys & line.keys), shared_pairs, line.passage in cited, -len(own), -number

        return self.lines[max((number for number, gain in gains.items() if gain > best - 1e-9), key=closeness)]


def _outranks(line: Line, holder: Line, figure: str, claim: Sequence[Word]) -> bool:
    """Whether `line` is more about the claim than the figure's holder is, and has another figure in its place."""
    keys = {word.key for word in claim}
    about = {word.key for word in claim if word.kind in ("name", "content")}
    if not about & holder.known < about & line.known:
        return False
    rivals = {word.key for word in line.words if word.kind == "figure"} - keys
    if line.header and holder.header:
        return bool(rivals)
    return any(_neighbours(rival, line.words) & _neighbours(figure, claim) for rival in rivals)


def _neighbours(key: str, found: Sequence[Word]) -> set[tuple[str, str]]:
    pairs = list(pairwise(word.key for word in found if word.kind != "filler"))
    return {(left, "") for left, right in pairs if right == key} | {("", right) for left, right in pairs if left == key}


def _lines(number: int, passage: Text) -> Iterator[Line]:
    language = detect_language(passage.text[:LANGUAGE_SAMPLE])
    keys_in = cache(lambda text: frozenset(word.key for word in words(text, language)))
    headings: dict[int, str] = {}
    header = ""
    for start, end in _spans(passage.text, language):
        text = passage.text[start:end]
        if level := _HEADING.match(text):
            headings = {depth: name for depth, name in headings.items() if depth < len(level[1])}
        # A passage may start below its headings, or in the middle of a table. Then only its section names them.
        section = next((name for first, name in reversed(passage.sections) if first <= start), "")
        section, bar, cells = section.partition("|")
        header = (header or bar + cells) if text.startswith("|") else ""
        heading = " > ".join(dict.fromkeys(filter(None, (passage.label, *section.split(" > "), *headings.values()))))
        if found := tuple(words(text, language)):
            yield Line(
                passage=number,
                start=start,
                end=end,
                text=text,
                heading=heading,
                header=header,
                language=language,
                words=found,
                keys=frozenset(word.key for word in found),
                around=keys_in(f"{heading} {header}"),
            )
        if level:
            headings[len(level[1])] = text[level.end() :]
        elif text.startswith("|") and _TABLE_RULE.match(passage.text, end):
            header = text


def _spans(text: str, language: str) -> Iterator[tuple[int, int]]:
    for start, end in sentences(text, language):
        while end - start > LINE_CHARACTERS:
            yield start, _break_before(text, start + LINE_CHARACTERS)
            start = _break_before(text, start + LINE_CHARACTERS // 2)
            start += text[start].isspace()
        yield start, end


def _break_before(text: str, position: int) -> int:
    """The end of a line, or else of a word, shortly before this position."""
    earliest = position - LINE_CHARACTERS // 4
    return next((at for mark in "\n " if (at := text.rfind(mark, earliest, position)) > 0), position)
