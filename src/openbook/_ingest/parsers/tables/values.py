"""Tell a header from a record by its values: a name is unlike what stands below it, and a record is like it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import dropwhile, pairwise
from typing import NamedTuple

from openbook._document.footnotes import without_footnotes
from openbook._ingest.parsers.tables.grid import Line, columns_of

WORD, NUMBER, YEAR, FIGURES = "word", "number", "year", "figures"
SAMPLE_ROWS = 40  # Enough to know what a column holds.
_MOST = 0.7  # Of a column. Real columns of figures have some remarks in them.
_NUMBER = re.compile(
    r"[-+−–(<>~≈ ]*(?:[$€£¥₹]|[A-Z]{3} )? ?[-−(]?[.,]?\d[\d.,' ]*(?:[eE][-+]?\d+)?[ %)€*]*(?:\[.{1,4}\])?"
)
_YEAR = re.compile(r"(?:FY ?)?(?:19|20)\d\d(?: ?(?:\*+|\(\w\)|\[.{1,4}\]))?")
_NO_VALUE = re.compile(r"(?i)[^\w$€£¥%°]*|n[/.]?a\.?|nan|null|none|nil|tb[acd]|unknown|#[A-Z/0]+[!?]?")
_MISSING = re.compile(r"(?i)#?n[/.]?a\.?|nan|null|\\N|[-–—]")  # No column has such a name.
_RUNS = re.compile(r"(\d+)|[^\W\d_]+")


class Likeness(NamedTuple):
    """The columns in which a line is like the lines below it, and those in which it is unlike them."""

    like: set[int]
    unlike: set[int]


@lru_cache(maxsize=4096)
def kind(text: str) -> str:
    """A word, a number, a year, or the shape of a measure, date, code or address. Empty for "n/a" and its kin."""
    if _NO_VALUE.fullmatch(text := without_footnotes(text)):
        return ""
    if _YEAR.fullmatch(text):
        return YEAR
    if _NUMBER.fullmatch(text):
        return NUMBER
    if " " not in text and (sign := re.search(r"(?<=\w)@(?=\w)|://", text)):
        return sign[0]
    digits = re.findall(r"\d+", text) if len(text) < 40 else []
    if measure := re.fullmatch(r"[\d.,]+ ?([^\W\d_]+)", text):
        return f"9 {measure[1]}"
    if len(digits) < 2 and not (digits and (text[0].isdigit() or (" " not in text and len(digits[0]) > 1))):
        return WORD
    # The letters of a date or a code vary. Those of "Room 1.2" are what it is.
    is_named = text[0].isalpha() and " " in text and all(len(run) != 4 for run in digits)
    return _RUNS.sub(lambda run: "9" if run[1] else run[0] if is_named else "a", text)


def column_kind(texts: Sequence[str]) -> str:
    """What most of them are; empty if they are mixed."""
    return _column_kind(tuple(texts))


@lru_cache(maxsize=256)  # Each guess at a header asks about the same columns again.
def _column_kind(texts: tuple[str, ...]) -> str:
    kinds = Counter(filter(None, map(kind, texts)))
    if kinds[YEAR] < _MOST * kinds.total():
        kinds[NUMBER] += kinds.pop(YEAR, 0)
    [(commonest, count)] = kinds.most_common(1) or [("", 0)]
    if count >= _MOST * kinds.total():
        return commonest if count else ""
    return FIGURES if kinds[WORD] <= (1 - _MOST) * kinds.total() else ""  # Such as dates, in several spellings.


def likeness(line: Line, below: Sequence[Line]) -> Likeness:
    below = [other for other in below[:SAMPLE_ROWS] if line.is_lone or not (other.is_lone or other.repeats(line))]
    found = Likeness(set(), set())
    years = [column for column, text in line.texts.items() if kind(text) == YEAR]
    for column, text in line.texts.items():
        texts = [other.texts[column] for other in below if column in other.texts and other.cell(column).rows]
        mine, theirs = kind(text), column_kind(texts)
        if not mine:
            continue
        # Among labels, which are all different, one may well be the column's own name.
        recurs = text in texts and (column != line.first or len(set(texts)) < len(texts) or len(texts) < 2)
        if recurs or (mine != WORD and theirs == mine):
            found.like.add(column)
        elif theirs and mine != theirs and _is_name_over(mine, theirs, among_years=len(years) > 1):
            found.unlike.add(column)
        elif mine == NUMBER and (not below or len(line.texts) == 2):
            found.like.add(column)  # Such as a form's label and its value.
    return found


def _is_name_over(mine: str, theirs: str, *, among_years: bool) -> bool:
    """Words name anything, and years or dates name figures. A figure that is only spelt otherwise names nothing."""
    if mine in (WORD, YEAR):
        return mine == WORD or among_years or theirs == WORD
    return mine != NUMBER and theirs == NUMBER


def is_scale(line: Line, below: Sequence[Line]) -> bool:
    """Whether its numbers rise as the steps of a scale do, such as the zones or the weights over a price list."""
    steps = _steps(line)
    if len(steps) < 2 or min(steps) <= 0 or not below:
        return False
    others = [_steps(other) for other in below[:SAMPLE_ROWS]]
    if len(set(steps)) == 1 and not any(len(other) == len(steps) and len(set(other)) == 1 for other in others):
        return len(steps) > 2 or steps[0] == 1 or not any(others)
    return not any(others) and all(kind(text) for other in below[:SAMPLE_ROWS] for text in other.texts.values())


def is_round_scale(line: Line, below: Sequence[Line]) -> bool:
    """Whether its figures rise, and are percentages or round numbers where those below are not."""
    own = list(line.texts.values())[1:]
    others = [text for other in below[:SAMPLE_ROWS] for text in list(other.texts.values())[1:]]
    if len(own) < 3 or len(below) < 2 or not all(re.fullmatch(r"\d{1,9}%?", text) for text in own):
        return False
    if any(int(left.rstrip("%")) >= int(right.rstrip("%")) for left, right in pairwise(own)):
        return False
    if all(text.endswith("%") for text in own):
        return not any(text.endswith("%") for text in others)
    is_round = [text.rstrip("%").endswith(("0", "5")) for text in (*own, *others)]
    return all(is_round[: len(own)]) and 2 * sum(is_round[len(own) :]) < len(others)


def lacks_a_value(line: Line, below: Sequence[Line]) -> bool:
    """Whether it has a gap as a record has: "n/a", or nothing over a column of figures."""
    if any(_MISSING.fullmatch(text) for text in list(line.texts.values())[1:]):
        return True
    if any(cell.columns > 1 for cell in line.cells.values()):
        return False
    gaps = [column for column in columns_of(below) if column > line.first and column not in line.texts]
    if gaps and NUMBER in map(kind, line.texts.values()):
        return True
    for column in gaps:
        texts = [other.texts[column] for other in below if column in other.texts]
        is_filled = len(texts) >= _MOST * len(below) and kind(texts[0]) != WORD
        if is_filled and column_kind(texts) not in ("", WORD):
            return True
    return False


def is_field(line: Line, below: Sequence[Line]) -> bool:
    """Whether it is the first of a form's fields: a label beside a proper name, over values of every kind."""
    if len(line.texts) != 2 or any(not other.texts.keys() <= line.texts.keys() for other in below):
        return False
    words = line.texts[column := max(line.texts)].split()
    if len(words) < 2 or not all(word[0].isupper() for word in words) or words[-1].startswith("Value"):
        return False
    kinds = filter(None, (kind(other.texts.get(column, "")) for other in below))
    counts = Counter(one if one in (WORD, NUMBER) else FIGURES for one in kinds)
    return len(counts) == 3 and max(counts.values()) < _MOST * counts.total()


def _steps(line: Line) -> list[int]:
    """Nothing, unless all but its labels are whole numbers."""
    texts = list(dropwhile(lambda text: kind(text) == WORD, list(line.texts.values())[1:]))
    is_whole = all(text.isdecimal() and len(text) < 10 for text in texts)
    return [int(right) - int(left) for left, right in pairwise(texts)] if is_whole else []
