"""Turn the best evidence into an answer that reads well: a sentence or two, a table's rows, or a whole list."""

from collections.abc import Sequence
from dataclasses import replace

from openbook._answer.quoting.evidence import Evidence, merit
from openbook._answer.quoting.lists import list_wanted, next_item, whole_list
from openbook._answer.quoting.question import Question
from openbook._answer.quoting.quoting import Quote, fit_an_answer, quote
from openbook._document.outline import Unit
from openbook._text.terms import terms
from openbook._types import Problem

TABLE_CHARACTERS = 5000  # How far beyond its chunk a row's equals are looked for.
CLOSE_SECOND = 1.5  # In merit: a runner-up that has about a fifth of the best one's odds.


def compose(question: Question, ranked: Sequence[Evidence], language: str) -> tuple[list[Quote], list[Problem]]:
    """The answer that the first of `ranked` leads to. The others may add a sentence, if they are nearly as good."""
    best = ranked[0]
    if (item := list_wanted(question, best)) is not None:
        quotes, warnings = whole_list(best, item)
        if quotes:
            return quotes, warnings
    if best.unit.kind == "row" and len(rows := _equal_rows(question, best, language)) > 1:
        return _several_rows(question, best, rows, language)
    quotes = quote(question, best, language)
    if question.form == "several" and (item := next_item(best.outline, best.unit.block)) is not None:
        # "What are the types?" often matches a sentence about them, a little above the list that names them.
        more, warnings = whole_list(best, item)
        if more and not warnings and fit_an_answer([*quotes, *more]) and more[0].start >= quotes[-1].end:
            return [*quotes, *more], []
    for other in ranked[1:2]:
        if merit(question, best) - merit(question, other) < CLOSE_SECOND and _adds(question, other, best):
            more = [new for new in quote(question, other, language) if all(new.text != old.text for old in quotes)]
            if fit_an_answer([*quotes, *more]):
                quotes += more
    if all(one.hit.document == best.hit.document for one in quotes):
        quotes.sort(key=lambda one: one.start)
    return quotes, []


def are_rivals(quotes: Sequence[Quote], language: str) -> bool:
    """Whether two documents answer in one pattern, as two leases do. Unnamed, they would contradict each other."""
    if len(quotes) != 2 or quotes[0].hit.document == quotes[1].hit.document:
        return False
    return _alike(*(frozenset(terms(one.text, language)) for one in quotes))


def _adds(question: Question, other: Evidence, best: Evidence) -> bool:
    """Of two rows, or two sentences of one pattern, the one that fits the question less is about something else."""
    if other.unit.announces or "code" in (other.unit.kind, best.unit.kind) or other.unit.text == best.unit.text:
        return False
    if not question.focus <= other.own:
        return False
    lacks = question.coverage(best.near) > question.coverage(other.near)
    return not (lacks and (_alike(other.own, best.own) or other.unit.kind == "row"))


def _alike(one: frozenset[str], other: frozenset[str]) -> bool:
    return len(one & other) >= 0.5 * len(one | other)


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
    quotes, warnings = quote(question, best, language), []
    for row in sorted(rows, key=lambda row: abs(row.start - best.unit.start))[1:]:
        more = quote(question, replace(best, unit=row, span=""), language)
        if not fit_an_answer([*quotes, *more]):
            message = f"More rows of {best.hit.document} fit the question than the {len(quotes)} shown."
            warnings.append(Problem(document=best.hit.document, code="partial_list", message=message))
            break
        quotes += more
    return sorted(quotes, key=lambda one: one.start), warnings
