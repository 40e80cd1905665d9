"""Turn the best evidence into an answer that reads well: a sentence or two, a row with its header, or a whole list."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from openbook._answer.reading.evidence import Evidence, merit
from openbook._answer.reading.outline import Outline, Unit, labelled
from openbook._answer.reading.question import Question
from openbook._text.terms import terms
from openbook._types import Hit, Problem

ANSWER_CHARACTERS = 560  # With its markers, an answer stays under 600: a short paragraph.
STEPS_CHARACTERS = 6000  # Half a procedure is worse than none, so steps get two pages.
LEAD_CHARACTERS = 200  # A longer introduction would crowd out its list.
TABLE_CHARACTERS = 5000  # How far beyond its chunk a row's equals are looked for.
NEAR_BLOCKS = 6  # How far from a sentence its list may be.
CLOSE_SECOND = 1.5  # In merit: a runner-up that has about a fifth of the best one's odds.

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


def compose(question: Question, ranked: Sequence[Evidence], language: str) -> tuple[list[Quote], list[Problem]]:
    """The answer that the first of `ranked` leads to. The others may add a sentence, if they are nearly as good."""
    best = ranked[0]
    if (listed := _list_wanted(question, best)) is not None:
        return _whole_list(best, listed)
    if best.unit.kind == "row" and len(rows := _equal_rows(question, best, language)) > 1:
        return _several_rows(question, best, rows, language)
    quotes = quote(question, best, language)
    if question.form == "several" and (item := _next_item(best.outline, best.unit.block)) is not None:
        # "What are the types?" often matches a sentence about them, a little above the list that names them.
        more, warnings = _whole_list(best, item)
        if not warnings and _length([*quotes, *more]) <= ANSWER_CHARACTERS and more[0].start >= quotes[-1].end:
            return [*quotes, *more], []
    for other in ranked[1:2]:
        if merit(question, best) - merit(question, other) < CLOSE_SECOND and _adds(question, other, best):
            more = [new for new in quote(question, other, language) if all(new.text != old.text for old in quotes)]
            if _length([*quotes, *more]) <= ANSWER_CHARACTERS:
                quotes += more
    if all(one.hit.document == best.hit.document for one in quotes):
        quotes.sort(key=lambda one: one.start)
    return quotes, []


def quote(question: Question, one: Evidence, language: str, room: int = ANSWER_CHARACTERS) -> list[Quote]:
    """One unit, with as much of its neighbours as it can't be understood without."""
    unit = one.unit
    if unit.kind == "row":
        header = (unit.lead.start, unit.lead.end) if unit.lead else None
        text = _clipped(_cells_that_matter(question, unit, language, room), one.span, room)
        return [Quote(one.hit, unit.start, unit.end, text if text[-1] in ".…" else f"{text}.", header)]
    chosen = [replace(unit, text=_clipped(unit.text, one.span or _heaviest(question, unit.text, language), room))]
    for neighbour in _neighbours(one):
        if sum(len(part.text) + 5 for part in chosen) + len(neighbour.text) > room:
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


def _adds(question: Question, other: Evidence, best: Evidence) -> bool:
    """Of two rows, or two sentences of one pattern, the one that fits the question less is about something else."""
    if other.unit.announces or "code" in (other.unit.kind, best.unit.kind) or other.unit.text == best.unit.text:
        return False
    if not question.focus <= other.own:
        return False
    lacks = question.coverage(best.near) > question.coverage(other.near)
    alike = len(other.own & best.own) >= 0.5 * len(other.own | best.own) or other.unit.kind == "row"
    return not (lacks and alike)


def _equal_rows(question: Question, best: Evidence, language: str) -> list[Unit]:
    """The rows of its table that the question fits just as well: every grade, for "the hotel cap in Oslo"."""
    asked = best.own & question.weights.keys()
    return [
        row
        for row in best.outline.units(best.hit.start - TABLE_CHARACTERS, best.hit.end + TABLE_CHARACTERS)
        if row.kind == "row"
        and row.lead == best.unit.lead
        and question.weights.keys() & terms(row.text, language) == asked
    ]


def _several_rows(
    question: Question, best: Evidence, rows: Sequence[Unit], language: str
) -> tuple[list[Quote], list[Problem]]:
    quotes = quote(question, best, language)
    for row in sorted(rows, key=lambda row: abs(row.start - best.unit.start))[1:]:
        more = quote(question, replace(best, unit=row, span=""), language)
        if _length([*quotes, *more]) > ANSWER_CHARACTERS:
            message = f"More rows of {best.hit.document} fit the question than the {len(quotes)} shown."
            warnings = [Problem(document=best.hit.document, code="partial_list", message=message)]
            break
        quotes += more
    else:
        warnings = []
    return sorted(quotes, key=lambda one: one.start), warnings


def _list_wanted(question: Question, best: Evidence) -> int | None:
    """An item of the list that is the answer, if one is."""
    outline, unit = best.outline, best.unit
    if question.form == "how_to" and (step := _nearest_step(outline, unit.block)) is not None:
        return step
    if unit.kind == "item":
        return unit.block if question.form == "several" or _only_its_lead_matches(question, best) else None
    following = unit.block + 1
    if unit.kind == "sentence" and following < len(outline.blocks) and outline.blocks[following].kind == "item":
        brings_in = unit.announces or question.form in ("several", "how_to") or "following" in unit.text
        if brings_in and unit.end == outline.blocks[unit.block].end and outline.units_of(following):
            return following
    return None


def _only_its_lead_matches(question: Question, best: Evidence) -> bool:
    """Then nothing in the question picks this item over the others."""
    own = question.coverage(best.own)
    return not own or ((best.margin or 0) <= 0 and own < question.coverage(best.near) / 2)


def _next_item(outline: Outline, number: int) -> int | None:
    """The first list item that follows a paragraph closely, under the same heading."""
    for later in range(number + 1, min(number + NEAR_BLOCKS, len(outline.blocks))):
        if outline.blocks[later].kind in ("heading", "item"):
            return later if outline.marker(later) and not outline.marker(number) else None
    return None


def _nearest_step(outline: Outline, number: int) -> int | None:
    """The numbered list that holds a block, or else the next one under the same heading."""
    for later in range(number, min(number + NEAR_BLOCKS, len(outline.blocks))):
        if outline.blocks[later].kind == "heading":
            break
        if outline.marker(later) not in ("", "-"):
            return later
    for earlier in range(number - 1, max(number - NEAR_BLOCKS, -1), -1):
        if outline.marker(earlier) not in ("", "-"):
            return earlier if number in outline.list_around(earlier) else None
    return None


def _whole_list(best: Evidence, item: int) -> tuple[list[Quote], list[Problem]]:
    outline = best.outline
    numbers = outline.list_around(item)
    lead = outline.line_before(numbers[0])
    lead = lead if lead and len(lead.text) <= LEAD_CHARACTERS and (lead.announces or lead == _bare(best.unit)) else None
    numbered = outline.marker(numbers[0]) != "-"
    room = STEPS_CHARACTERS if numbered else ANSWER_CHARACTERS - len(lead.text if lead else "")
    lines = _lines(outline, numbers, briefly=False)
    shortened = not numbered and sum(len(line) + 1 for line in lines.values()) > room
    if shortened:
        lines = _lines(outline, numbers, briefly=True)
    kept: dict[int, str] = {}
    used = 0
    for number, line in lines.items():
        used += len(line) + 1
        if used > room and kept:
            break
        kept[number] = _clipped(line, "", room)
    start, end = lead.start if lead else outline.blocks[numbers[0]].start, outline.blocks[max(kept)].end
    quotes = [Quote(best.hit, start, end, "\n".join([*([lead.text] if lead else []), *kept.values()]))]
    if len(kept) == len(lines) and not shortened:
        return quotes, []
    how = "only the start of each item" if len(kept) == len(lines) else f"{len(kept)} of its {len(lines)} parts"
    message = f"The list is long, and this shows {how}. The rest is in {best.hit.document}."
    return quotes, [Problem(document=best.hit.document, code="partial_list", message=message)]


def _bare(unit: Unit) -> Unit:
    return replace(unit, lead=None)


def _lines(outline: Outline, numbers: range, *, briefly: bool) -> dict[int, str]:
    """Each block of a list as a line. Steps that are all numbered 1 are counted, as a Markdown viewer would."""
    lines, ones = {}, 0
    top = outline.blocks[numbers[0]].level
    for number in numbers:
        block, marker = outline.blocks[number], outline.marker(number)
        is_top = bool(marker) and block.level <= top
        units = outline.units_of(number)[: 1 if briefly else None]
        text = " ".join(unit.shown for unit in units) or outline.item_text(number)
        if is_top and marker == "1.":
            ones += 1
            marker = f"{ones}."
        if text and (is_top or not briefly):
            indent = "" if is_top or block.kind == "code" else "   "
            lines[number] = f"{indent}{marker} {text}" if marker else f"{indent}{text}"
    return lines


def _cells_that_matter(question: Question, row: Unit, language: str, room: int) -> str:
    """The whole row, or of a wide one its first cell and those that the question names."""
    cells = list(row.cells)
    by_use = sorted(cells[1:], key=lambda cell: question.coverage(frozenset(terms(" ".join(cell), language))))
    for cell in by_use[:-1]:
        if len(labelled(tuple(cells))) > room - 2:
            cells.remove(cell)
    return labelled(tuple(cells)) + (" …" if len(cells) < len(row.cells) else "")


def _heaviest(question: Question, text: str, language: str) -> str:
    return max(text.split(), key=lambda word: question.coverage(frozenset(terms(word, language))), default="")


def _clipped(text: str, middle: str, room: int) -> str:
    """At most `room` characters around `middle`, with an ellipsis at each cut."""
    if len(text) <= room:
        return text
    start = max(0, min(text.find(middle) - max(room - len(middle), 0) // 2, len(text) - room + 4))
    end = start + room - 4
    part = text[start:end]
    if " " in part:
        part = part.partition(" ")[2] if start else part
        part = part.rpartition(" ")[0] or part if end < len(text) else part
    return f"{'… ' if start else ''}{part}{' …' if end < len(text) else ''}"


def as_quote(hit: Hit, unit: Unit) -> Quote:
    header = (unit.lead.start, unit.lead.end) if unit.kind == "row" and unit.lead else None
    return Quote(hit, unit.start, unit.end, unit.shown, header)


def _length(quotes: Sequence[Quote]) -> int:
    return sum(len(one.text) + (9 if one.header else 5) for one in quotes)
