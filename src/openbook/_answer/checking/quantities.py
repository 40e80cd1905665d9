"""Read the amounts in a text: each with its unit, the period that it is per, its bound, and the words that it is about.

"Up to 4 weeks a year" is 4, in weeks, per year, at most. Arithmetic and comparisons work on these and never on bare
figures, for a result that must fit in its unit is seldom reached by chance.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise, takewhile
from typing import NamedTuple

from openbook._answer.checking.moments import without_moments
from openbook._answer.checking.premises import Line
from openbook._answer.checking.words import Word, is_year, keys_of, words
from openbook._document.tables import Cell
from openbook._question.words import word_set


class Unit(NamedTuple):
    name: str
    kind: str
    size: float


_DAY = 86400
_MEASURES: dict[str, dict[str, float]] = {
    "time": {"second seconds secs": 1, "minute mins": 60, "hour hourly hrs": 3600, "day daily": _DAY}
    | {"week weekly": 7 * _DAY, "month monthly": 30 * _DAY, "quarter quarterly": 90 * _DAY}
    | {"year yearly annual annum": 360 * _DAY},  # So that months divide it. `ratios` knows of 365.
    "length": {"mm": 0.001, "cm": 0.01, "metre meter": 1, "km kilometre kilometer": 1000, "mile": 1609.344},
    "mass": {"mg": 0.001, "gram g": 1, "ounce oz": 28.3495, "kg kilogram": 1000, "lb lbs": 453.592, "tonne": 10**6},
    "volume": {"ml millilitre milliliter": 0.001, "cl": 0.01, "litre liter": 1},
    "data": {"kb": 1, "mb": 10**3, "gb": 10**6, "tb": 10**9},
    **{name: {name: 1} for name in ("euro", "yen", "percent")},
    "pound": {"pound": 1, "pence p": 0.01},
    "dollar": {"dollar": 1, "cent": 0.01},
}
UNITS = {
    key: Unit(names.split()[0], kind, size)
    for kind, units in _MEASURES.items()
    for names, size in units.items()
    for key in keys_of(names)
    if not key.isdecimal()
}
CURRENCIES = {"dollar": "$", "euro": "€", "pound": "£", "yen": "¥"}
TIMES = Unit("times", "factor", 1)
NOUN_WORDS = 3  # "8 full working days"

# How many of the second make one of the first, where the calendar or custom differs from their sizes.
_CUSTOMARY: dict[tuple[str, str], tuple[int, ...]] = {("year", "day"): (365,), ("year", "week"): (52,)}
_CUSTOMARY |= {("quarter", "week"): (13,), ("month", "week"): (4,)}
_CUSTOMARY |= dict.fromkeys([("mb", "kb"), ("gb", "mb"), ("tb", "gb")], (1000, 1024))
_FACTORS = {"once": 1.0, "twice": 2.0, "double": 2.0, "doubled": 2.0, "triple": 3.0, "half": 0.5}
_ABOVE = (
    r"(?:more|longer|greater|older|later|higher|larger|bigger) than|above|beyond|past|exceed\w*|in excess of"
    r"|(?<!carry )(?<!carried )(?<!carries )(?<!roll )(?<!rolled )(?<!rolls )over"
)
_BELOW = r"(?:less|fewer|shorter|younger|earlier|sooner|lower|smaller) than|under|below|short of"
_BEFORE = re.compile(
    rf"(?P<denied>\b(?:not?|never) (?:be |to |go )?)?\b(?:(?P<above>{_ABOVE})|(?P<below>{_BELOW})"
    r"|(?P<most>up to|at most|within|max(?:imum)?(?: \w+){0,3}|(?:limit|cap)\w*(?: \w+){0,2}|at least every)"
    r"|(?P<least>at least|min(?:imum)?(?: \w+){0,3}))(?: (?:the|a|an|your|our)(?: \w+){0,3})?(?: [$€£¥])?$"
)
_AFTER = re.compile(
    r"(?:\S+ ){0,3}?(?:(?P<least>(?:or|and) (?:more|older|over|above|longer|higher)|minimum)"
    r"|(?P<most>(?:or|and) (?:less|fewer|younger|under|below|shorter)|maximum|limit|cap))\b"
)
# "Not until you have worked 3 months" sets a floor with no word for one.
_WAITING = re.compile(
    r"\b(?:(?:not?|never|ineligible)\b.* (?:until|unless)|^unless|only (?:if|once|when))"
    r"(?:(?: \w+){0,4} (?:worked|completed|served|reached|reach|been|are|for|after)|(?<=until))$"
)
_COLUMN_UNIT = re.compile(r"[(\[].*|\bin \w+$|[$€£¥%]|^(?:\w+ )?\w+s$", re.I)
_ROUGHLY = word_set("about around roughly approximately approx nearly almost some")
_DATED = re.compile(r"year|date|since|from|until|built|founded|born|start|end", re.I)
_NAMED_BY_NUMBER = re.compile(r"\b\d+\([a-z]\)|\b\d+(?:[x/]\d+){2}\b|\b24[x/]7\b|(?<=\]\()[^)]*")
_PARTING = re.compile(r"[;,] |(?= (?:and|but|while|whereas|or) )")


class Bound(NamedTuple):
    side: int  # 1 for a floor, -1 for a ceiling.
    is_strict: bool


@dataclass(frozen=True, kw_only=True, slots=True)
class Quantity:
    """It is `clause[at]`. With no `unit` it counts its `nouns`. `about` holds the keys that tell it from others."""

    value: float
    unit: Unit | None = None
    nouns: tuple[Word, ...] = ()
    per: Unit | None = None
    bound: Bound | None = None
    up_to: float | None = None  # The other end of "4 to 6 weeks".
    clause: tuple[Word, ...] = ()
    at: int = 0
    sides: tuple[tuple[Word, ...], tuple[Word, ...]] = (
        (),
        (),
    )  # Its own part of the clause: before it, and from it on.
    about: frozenset[str] = frozenset()
    line: Line | None = None
    column: int | None = None

    @property
    def key(self) -> str:
        return f"{self.value:.10f}".rstrip("0").rstrip(".")

    @property
    def before(self) -> str:
        return " ".join(word.text for word in self.clause[: self.at])

    @property
    def is_rough(self) -> bool:
        return not _ROUGHLY.isdisjoint(self.before.split()[-3:])

    def in_units_of(self, other: "Quantity") -> tuple[float, ...]:
        """Its value in the other's unit, by each usual ratio. Empty if they measure different things."""
        if self.unit and other.unit:
            return tuple(self.value * ratio for ratio in ratios(self.unit, other.unit))
        shared = {noun.key for noun in self.nouns} & {noun.key for noun in other.nouns}
        is_bare = not (self.unit or self.nouns) or not (other.unit or other.nouns)
        return (self.value,) if is_bare or (shared and self.unit == other.unit) else ()

    def __str__(self) -> str:
        number = f"{self.value:,.4f}".rstrip("0").rstrip(".")
        if self.unit is None or self.unit == TIMES:
            return number
        if self.unit.name in CURRENCIES:
            return CURRENCIES[self.unit.kind] + number
        is_plural = self.value != 1 and len(self.unit.name) > 2
        return f"{number}%" if self.unit.kind == "percent" else f"{number} {self.unit.name}{'s' * is_plural}"


def ratios(one: Unit, other: Unit) -> tuple[float, ...]:
    """How many of the other make one."""
    if one.kind != other.kind:
        return ()
    inverse = tuple(1 / ratio for ratio in _CUSTOMARY.get((other.name, one.name), ()))
    return _CUSTOMARY.get((one.name, other.name)) or inverse or (one.size / other.size,)


def quantities(text: str, language: str) -> list[Quantity]:
    """In order. A sentence is parted between two amounts of one kind, so that each is about its own words."""
    text = re.sub(r"(?<=[a-z\d])/(?=[a-z]{3})", " per ", _NAMED_BY_NUMBER.sub("", without_moments(text)))
    pieces = [words(piece, language) for piece in _PARTING.split(text)]
    clause = tuple(word for piece in pieces for word in piece)
    found = list(_read(clause))
    borders = list(accumulate(map(len, pieces[:-1]), initial=0))
    counted = {one.at for one in found}

    def keys(part: Iterable[int]) -> frozenset[str]:
        held = (clause[at] for at in part if at not in counted and clause[at].key not in CURRENCIES)
        return frozenset(word.key for word in held if word.kind not in ("filler", "negation") or word.key.isdecimal())

    for number, one in enumerate(found):
        kin = [other.at for other in found if other.unit == one.unit or other.in_units_of(one)]
        cuts = [last for a, b in pairwise(kin) if (last := borders[bisect_right(borders, b) - 1]) > a]
        start = max((at for at in cuts if at <= one.at), default=0)
        end = min((at for at in cuts if at > one.at), default=len(clause))
        # In "The fee is $5 for members and $9 for guests", the opening belongs to both.
        opening = range(kin[0] if start and one.at - start <= NOUN_WORDS + 1 else 0)
        sides = tuple(clause[at] for at in (*opening, *range(start, one.at))), clause[one.at : end]
        found[number] = replace(one, about=keys([*opening, *range(start, end)]), sides=sides)
    return found


def quantities_in(line: Line) -> list[Quantity]:
    """A cell takes its unit from its column, and is about that column and the words in its row."""
    if not line.cells:
        own = quantities(line.text, line.language)
        return [replace(one, about=one.about | line.context_keys, line=line) for one in own]
    read = [(cell, _in_cell(cell, line.language)) for cell in line.cells]
    row = {word.key for cell, own in read if not own or not cell.number for word in words(cell.text, line.language)}
    found = []
    for cell, own in read:
        column = {word.key for word in words(cell.column, line.language) if word.kind != "filler"}
        naming = _COLUMN_UNIT.search(cell.column)
        named = [UNITS[word.key] for word in words(naming[0] if naming else "", "en") if word.key in UNITS]
        for one in own:
            unit = named[0] if named and not (one.unit or one.nouns) else one.unit
            found.append(replace(one, unit=unit, about=one.about | row | column, line=line, column=cell.number))
    return found


def _in_cell(cell: Cell, language: str) -> list[Quantity]:
    """Alone in a cell, 1736 is an amount unless its column is for years."""
    is_amount = cell.number and is_year(cell.text, since=1000) and not _DATED.search(cell.column)
    return quantities(f"{cell.text}.0" if is_amount else cell.text, language)


def outranking(one: Quantity, others: Sequence[Quantity], focus: frozenset[str]) -> list[Quantity]:
    """The other amounts of its kind that have all that it has of these keys, and more."""
    kin = (
        other for other in others if other.in_units_of(one) and (other.unit == one.unit or other.line is not one.line)
    )
    return [other for other in kin if one.about & focus < other.about & focus]


def _read(clause: tuple[Word, ...]) -> Iterator[Quantity]:
    period_at = -1
    for at, word in enumerate(clause):
        value, previous, rest = _value(clause, at), clause[at - 1] if at else Word("", "filler"), clause[at + 1 :]
        if value is None or at == period_at or previous.key == word.key:  # "five (5) days"
            continue
        if rest and rest[0].key == word.key:
            rest = rest[1:]
        up_to = _value(rest, 1) if len(rest) > 1 and rest[0].text == "to" and rest[1].kind == "figure" else None
        nouns = tuple(
            takewhile(
                lambda one: one.kind in ("content", "light", "name") and one.text != "per",
                rest[2 * bool(up_to) :][:NOUN_WORDS],
            )
        )
        if (
            nouns
            and nouns[-1].text in CURRENCIES.values()
            and any(one.kind == "figure" for one in rest[len(nouns) :][:1])
        ):
            nouns = nouns[:-1]  # That sign is the next figure's.
        unit = next((UNITS[noun.key] for noun in nouns if noun.key in UNITS), None)
        if previous.key in CURRENCIES and len(previous.text) <= 3:
            unit = UNITS[previous.key]
        elif (word.text in _FACTORS and not (unit and word.text == "half")) or (rest and rest[0].text == "times"):
            unit = TIMES
        elif not unit and (is_year(word.text, since=1500) or previous.kind == "name"):  # "Level 2"
            continue
        period_at, per = _period(clause, at, unit)
        bound = _bound(clause, at)
        yield Quantity(value=value, unit=unit, nouns=nouns, per=per, bound=bound, up_to=up_to, clause=clause, at=at)


def _value(clause: Sequence[Word], at: int) -> float | None:
    word, following = clause[at], clause[at + 1 : at + 2]
    if word.text in _FACTORS:
        return _FACTORS[word.text] if word.text != "once" or (following and following[0].text in ("a", "per")) else None
    if word.text in ("a", "an", "one"):
        is_measure = any(one.key in UNITS and one.text.isalpha() and not _is_period(one) for one in following)
        return 1.0 if is_measure or (word.text == "one" and any(one.kind == "content" for one in following)) else None
    is_ordinal = word.text.endswith(("st", "nd", "rd", "th")) and not word.text.endswith("thousand")
    if word.kind != "figure" or is_ordinal or not word.key.lstrip("-").replace(".", "", 1).isdecimal():
        return None
    return float(word.key)


def _period(clause: Sequence[Word], at: int, unit: Unit | None) -> tuple[int, Unit | None]:
    """What it is per, and where the "per" or "a" stands."""
    for place in range(at + 1, min(at + 8, len(clause) - 1)):
        if clause[place].kind == "figure":
            break
        marks = ("per", "each", "every", *(("a", "an") if clause[place - 1].kind != "filler" else ()))
        named = [UNITS[word.key] for word in clause[place + 1 : place + 3] if word.key in UNITS]
        if clause[place].text in marks and named and named[0] != unit and named[0].kind not in CURRENCIES:
            return place, named[0]
    beside = clause[max(0, at - 6) : at + 5]
    return -1, next((UNITS[one.key] for one in beside if _is_period(one)), None)


def _is_period(word: Word) -> bool:
    """As "weekly" and "annual" are."""
    return word.key in UNITS and word.text.endswith(("ly", "al"))


def _bound(clause: Sequence[Word], at: int) -> Bound | None:
    before = " ".join(word.text for word in clause[max(0, at - 8) : at])
    after = " ".join(word.text for word in takewhile(lambda word: word.kind != "figure", clause[at + 1 : at + 6]))
    if not (found := _BEFORE.search(before) or _AFTER.match(after)):
        return Bound(1, is_strict=False) if _WAITING.search(" ".join(word.text for word in clause[:at])) else None
    said = found.groupdict()
    side, is_strict = 1 if said.get("above") or said["least"] else -1, not (said["least"] or said["most"])
    return Bound(-side, not is_strict) if said.get("denied") else Bound(side, is_strict)
