"""Quote one unit so that it can be understood alone, and cut it to fit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from openbook._answer.quoting.evidence import Evidence
from openbook._answer.quoting.question import Question
from openbook._document.outline import Unit, labelled
from openbook._text.terms import terms
from openbook._types import Hit

ANSWER_CHARACTERS = 560  # With its markers, an answer stays under 600: a short paragraph.
MARKER_CHARACTERS = 5  # " [1]" and the space after it.
HEADER_MARKER_CHARACTERS = 4  # A row's second marker.

_REFERS_BACK = re.compile(
    r"(?:It|Its|They|Their|This|These|That|Those|He|His|She|Her|Such|However|Otherwise"
    r"|Er|Dies(?:e[mnrs]?)?|Ils?|Elles?|Ce(?:tte|s|la)?|Est[aeo]s?|Quest[aeio])\b|[他她它这该其]"
)


@dataclass(frozen=True, slots=True)
class Quote:
    """`text` is what the answer shows for the document's text from `start` to `end`. A row also cites its `header`."""

    hit: Hit
    start: int
    end: int
    text: str
    header: tuple[int, int] | None = None


def quote(question: Question, one: Evidence, language: str, room: int = ANSWER_CHARACTERS) -> list[Quote]:
    """One unit, with as much of its neighbours as it can't be understood without."""
    unit = one.unit
    if unit.kind == "row":
        text = clipped(_cells_that_matter(question, unit, language, room), one.span, room)
        return [as_quote(one.hit, replace(unit, text=text if text[-1] in ".…" else f"{text}."))]
    chosen = [replace(unit, text=clipped(unit.text, one.span or _heaviest(question, unit.text, language), room))]
    for neighbour in _neighbours(one):
        if sum(len(part.text) + MARKER_CHARACTERS for part in chosen) + len(neighbour.text) > room:
            break
        chosen.append(neighbour)
    return [as_quote(one.hit, part) for part in sorted(chosen, key=lambda part: part.start)]


def _neighbours(one: Evidence) -> list[Unit]:
    unit, outline = one.unit, one.outline
    siblings = outline.units_of(unit.block, max(unit.start - ANSWER_CHARACTERS, 0), unit.end + ANSWER_CHARACTERS)
    if unit.announces:
        after = [other for other in siblings if other.start >= unit.end]
        if not after and unit.block + 1 < len(outline.blocks):
            after = outline.units_of(unit.block + 1, 0, unit.end + 2 * ANSWER_CHARACTERS)
        return after[:1]
    if unit.lead and unit.lead.announces and unit.kind != "sentence":
        return [unit.lead]
    before = [other for other in siblings if other.end <= unit.start]
    return before[-1:] if _REFERS_BACK.match(unit.text) else []


def _cells_that_matter(question: Question, row: Unit, language: str, room: int) -> str:
    """The whole row, or of a wide one its first cell and those that the question names."""
    cells = list(row.cells)
    by_use = sorted(cells[1:], key=lambda cell: question.coverage(frozenset(terms(" ".join(cell), language))))
    for cell in by_use[:-1]:
        if len(labelled(cells)) > room - 2:
            cells.remove(cell)
    return labelled(cells) + (" …" if len(cells) < len(row.cells) else "")


def _heaviest(question: Question, text: str, language: str) -> str:
    return max(text.split(), key=lambda word: question.coverage(frozenset(terms(word, language))), default="")


def clipped(text: str, middle: str, room: int) -> str:
    """At most `room` characters around `middle`, with an ellipsis at each cut."""
    if len(text) <= room:
        return text
    kept = room - len("…  …")
    start = max(0, min(text.find(middle) - max(room - len(middle), 0) // 2, len(text) - kept))
    end = start + kept
    part = text[start:end]
    if " " in part:
        part = part.partition(" ")[2] if start else part
        part = part.rpartition(" ")[0] or part if end < len(text) else part
    return f"{'… ' if start else ''}{part}{' …' if end < len(text) else ''}"


def as_quote(hit: Hit, unit: Unit) -> Quote:
    header = (unit.lead.start, unit.lead.end) if unit.kind == "row" and unit.lead else None
    return Quote(hit, unit.start, unit.end, unit.shown, header)


def fit_an_answer(quotes: Sequence[Quote]) -> bool:
    markers = sum(MARKER_CHARACTERS + (HEADER_MARKER_CHARACTERS if one.header else 0) for one in quotes)
    return markers + sum(len(one.text) for one in quotes) <= ANSWER_CHARACTERS
