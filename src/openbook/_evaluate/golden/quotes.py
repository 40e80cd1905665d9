"""Find a quote in a text by its words alone.

Whoever copies a sentence from a PDF or a web page gets other spacing, punctuation and markup than the book holds,
and may drop a word. Figures are different: a quote with another number is another fact.
"""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate

Span = tuple[int, int]

MOST_WORDS = 0.8  # Of a long quote or answer. It forgives a running header or a broken word, but not a paraphrase.
SHORT_WORDS = 5  # Up to here, every word counts.
_OCCURRENCES = 200
_ENDING = r"[^\W\d]{1,3}"

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # Thai to Chinese: a character each.
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0300-\u036f])+")
_FIGURE = re.compile(
    r"(?<!\d)(?<!\d[.,])(?P<whole>[1-9]\d{0,2}(?:[.,\u00a0\u202f]\d{3}(?!\d))+|\d+)(?:[.,](?P<part>\d+))?(?![.,]?\d)"
)
_POINT = "\u02bc"  # A letter, so that it holds the halves of 2.5 together as a word.
_UNSEEN = re.compile(r"\]\([^\s()]{0,2000}\)|</?(?:a|b|i|u|br|em|strong|sub|sup)\b[^<>]{0,300}>")


def words(text: str) -> list[str]:
    return [_folded(word) for word in _WORD.findall(_UNSEEN.sub(" ", text))]


def holds(text: str, answer: str) -> bool:
    """A short answer must stand whole. Of a long one, most words must, and every figure."""
    said, wanted = (words(_FIGURE.sub(_as_one_word, one)) for one in (text, answer))
    if not wanted:
        return answer in text
    if len(wanted) <= SHORT_WORDS:
        return f" {' '.join(wanted)} " in f" {' '.join(said)} "
    return _enough(list(set(wanted)), list(set(wanted) & set(said)))


def word_f1(text: str, answer: str) -> float:
    said, wanted = Counter(words(text)), Counter(words(answer))
    return 2 * (said & wanted).total() / max(1, said.total() + wanted.total())


class Searchable:
    """One text, prepared for many quotes. A text that lacks a quote's longest words is never split into its own."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._folded = _folded(text)

    def exactly(self, quote: Sequence[str], *, ending: str = "") -> list[Span]:
        """`ending` is a pattern for what the last word may go on with."""
        if not all(word in self._folded for word in quote):
            return []
        found = re.finditer(re.escape(f" {' '.join(quote)}") + f"{ending}(?= )", self._joined)
        firsts = [
            bisect_left(self._places, match.start()) for match, _ in zip(found, range(_OCCURRENCES), strict=False)
        ]
        return [(self._spans[first][0], self._spans[first + len(quote) - 1][1]) for first in firsts]

    def nearly(self, quote: Sequence[str]) -> list[Span]:
        if len(quote) <= SHORT_WORDS:  # It may stop short of a word's ending, as "business day" does.
            return self.exactly(quote, ending=_ENDING) if len(quote[-1]) > 2 and quote[-1].isalpha() else []
        longest = sorted(set(quote), key=lambda word: (-len(word), word))[:6]
        if 3 * sum(word in self._folded for word in longest) < 2 * len(longest):
            return []
        # Each run of three words votes for where the quote would begin.
        runs = {tuple(quote[at : at + 3]): at for at in range(len(quote) - 2)}
        ours = zip(self._words, self._words[1:], self._words[2:], strict=False)
        votes = Counter(at - runs[run] for at, run in enumerate(ours) if run in runs)
        for begins, _ in votes.most_common(3):
            slack = len(quote) // 2
            first = max(0, begins - slack)
            around = self._words[first : begins + len(quote) + slack]
            matcher = SequenceMatcher(None, quote, around, autojunk=False)
            blocks = [block for block in matcher.get_matching_blocks() if block.size]
            if _enough(quote, [word for block in blocks for word in quote[block.a : block.a + block.size]]):
                solid = [block for block in blocks if block.size > 1] or blocks
                return [(self._spans[first + solid[0].b][0], self._spans[first + solid[-1].b + solid[-1].size - 1][1])]
        return []

    @cached_property
    def _spans(self) -> list[Span]:
        seen = _UNSEEN.sub(lambda markup: " " * len(markup[0]), self._text)
        return [word.span() for word in _WORD.finditer(seen)]

    @cached_property
    def _words(self) -> list[str]:
        return [_folded(self._text[start:end]) for start, end in self._spans]

    @cached_property
    def _joined(self) -> str:
        return f" {' '.join(self._words)} "

    @cached_property
    def _places(self) -> list[int]:
        """Where the space before each word stands in `_joined`."""
        return list(accumulate((len(word) + 1 for word in self._words), initial=0))


def _as_one_word(figure: re.Match[str]) -> str:
    """So 5 is not found in 2.5, nor 25 in 25,000, while 1,200.00 is 1200."""
    whole, part = re.sub(r"\D", "", figure["whole"]), figure["part"] or ""
    return f"{whole}{_POINT}{part}" if part.strip("0") else whole


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _enough(wanted: Sequence[str], found: Sequence[str]) -> bool:
    figures = {word for word in wanted if word.replace(_POINT, "").isdigit()}
    return len(found) >= MOST_WORDS * len(wanted) and figures <= set(found)
