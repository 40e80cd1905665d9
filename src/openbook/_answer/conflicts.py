"""Show both values when two current documents disagree on what was asked.

A sentence of another document is a rival of a cited one if it fits the question as well, is about the same matter, and
gives another value of the same kind. It works from an answer's citations, so it serves whoever drafted it. Editions
of one document never get here: search has already chosen among them.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from openbook._answer.evidence import Claim
from openbook._answer.planning import Findings
from openbook._answer.quoting.claims import ANSWER_CHARACTERS, claim_of, clipped, titled
from openbook._answer.quoting.near_misses import NearMisses
from openbook._answer.quoting.passages import Piece, pieces_of
from openbook._answer.values import NAME, Value, asked_of, asks_for_a_value, values_in
from openbook._document.dates import date_in_field
from openbook._document.turns import topic_of
from openbook._errors import OpenbookError
from openbook._models.reader import Reader
from openbook._question.question import Question
from openbook._question.words import ANYONE, content_words, is_number, who_gets
from openbook._search.copies import NOT_IN_FORCE
from openbook._text.terms import terms
from openbook._types import Answer, Problem

HITS_COMPARED = 10
MOST_RIVALS = 3
LEADING_KINDS = 2

# Chosen on the practice questions of benchmarks/conflicts.py.
ALIKE = 0.38  # The share of two sentences' terms that each finds in or above the other.
ALIKE_IF_BOTH_FIT = 0.28
ALIKE_IF_UNSURE = 0.55  # With no ranker for the language; or for names, of which most sentences have some.
FITS = 4.0  # The ranker's logit for a sentence that plainly answers.
MOST_BEHIND = 8.0  # In logits. One of the two may happen to be in the asker's own words.

_GUIDANCE = frozenset(terms("policy guide guidelines handbook manual faq rules procedure notes page overview"))


class Conflict(NamedTuple):
    """Each side's sentence, after its document's title and date. The latest is first."""

    claims: tuple[Claim, ...]
    warning: Problem


class _Stated(NamedTuple):
    piece: Piece
    values: list[Value]


def conflict_in(answer: Answer, findings: Findings, reader: Reader) -> Conflict | None:
    question = findings.question
    is_one_fact = question.kind != "summary" and not (question.named or question.sides or findings.parts)
    if not answer.citations or answer.queries or findings.listed or not is_one_fact:
        return None
    stated = _stated(findings)
    cited = [one for one in stated if _is_cited(one.piece, answer)]
    out_of_force = {one.document for one in findings.result.warnings if one.code == NOT_IN_FORCE}
    current = [one for one in stated if one.piece.hit.source.document not in out_of_force]
    rivals = [list(_rivals(question, ours, current)) for ours in cited]
    if not any(rivals):
        return None
    fit = _fits(question, [*cited, *(one for some in rivals for one in some)], reader)
    # An answer may quote a figure on the side. Only its main one was asked for.
    ours, others = max(zip(cited, rivals, strict=True), key=lambda pair: fit.get(_key(pair[0]), 0.0))
    others = [one for one in others if _is_likely(ours, one, fit)]
    return _shown(question, [ours, *others[:MOST_RIVALS]]) if others else None


def _stated(findings: Findings) -> list[_Stated]:
    question, hits = findings.question, findings.evidence[:HITS_COMPARED]
    if not asks_for_a_value(question) or len({hit.source.document for hit in hits}) < 2:
        return []
    pieces = pieces_of(hits, question.language)
    apt = (one for one in NearMisses(question, pieces, findings.editions).marked() if not one.miss)
    found = (_Stated(one, _leading(asked_of(question, values_in(one.unit.text, question.language)))) for one in apt)
    return [one for one in found if one.values and one.piece.unit.kind != "code"]


def _leading(values: list[Value]) -> list[Value]:
    """A sentence or a row gives its main figure early, and its provisos after."""
    kinds = list(dict.fromkeys(value.kind for value in values))[:LEADING_KINDS]
    return [value for value in values if value.kind in kinds]


def _is_cited(piece: Piece, answer: Answer) -> bool:
    document, unit = piece.hit.source.document, piece.unit
    return any(one.document == document and one.start < unit.end and unit.start < one.end for one in answer.citations)


def _rivals(question: Question, ours: _Stated, stated: Sequence[_Stated]) -> Iterator[_Stated]:
    """Each other document's counterpart to our sentence, if it differs. Two lists of the same rates don't."""
    own = [one for one in stated if one.piece.outline is ours.piece.outline]
    for outline in dict.fromkeys(one.piece.outline for one in stated if one.piece.outline is not ours.piece.outline):
        theirs = _counterpart(question, ours, [one for one in stated if one.piece.outline is outline])
        if not theirs or not _differ(ours, theirs):
            continue
        back = _counterpart(question, theirs, own) or ours
        is_rival = _likeness(ours, theirs) >= ALIKE_IF_BOTH_FIT and _differ(back, theirs)
        wants_a_name = any(isinstance(value.held, str) for value in ours.values)
        if is_rival and not _has_another_subject(question, ours.piece, theirs.piece, wants_a_name=wants_a_name):
            yield theirs


def _counterpart(question: Question, one: _Stated, among: Sequence[_Stated]) -> _Stated | None:
    """The most alike, unless that only shares its form: "A locker costs $8 a month" is not about parking."""

    def closeness(other: _Stated) -> tuple[bool, float]:
        return not question.weights.keys().isdisjoint(one.piece.near & other.piece.near), _likeness(one, other)

    return max((other for other in among if _pairs(one, other)), key=closeness, default=None)


def _pairs(one: _Stated, other: _Stated) -> list[tuple[Value, Value]]:
    return [(ours, theirs) for ours in one.values for theirs in other.values if ours.is_comparable(theirs)]


def _differ(one: _Stated, other: _Stated) -> bool:
    pairs = _pairs(one, other)
    return bool({ours.kind for ours, _ in pairs} - {ours.kind for ours, theirs in pairs if ours.agrees(theirs)})


def _likeness(one: _Stated, other: _Stated) -> float:
    def share(said: _Stated, within: _Stated) -> float:
        of_values = terms(" ".join(value.held for value in said.values if isinstance(value.held, str)))
        worded = {term for term in said.piece.own.difference(of_values) if not term[0].isdecimal()}
        return len(worded & within.piece.near) / max(len(worded), 1)

    return (share(one, other) + share(other, one)) / 2


def _has_another_subject(question: Question, ours: Piece, theirs: Piece, *, wants_a_name: bool) -> bool:
    """The cap in Paris does not contradict the cap in London, nor an intern's leave an employee's."""
    names = (one for one in (*question.mentions, *question.told) if one.is_sure)
    if any(one.keys <= ours.near and not one.keys <= theirs.around for one in names):
        return True
    titles = [piece.hit.source.title or "" for piece in (ours, theirs)]
    is_a_reply = titles[0] != titles[1] and topic_of(titles[0]) == topic_of(titles[1])  # `revisions` follows those.
    if is_a_reply or ours.revises or theirs.revises or _are_siblings(titles[0], titles[1], question.language):
        return True
    groups = [{word.casefold() for word in who_gets(piece.unit.text)} - ANYONE for piece in (ours, theirs)]
    if groups[0] != groups[1] and not groups[0] & groups[1]:
        return True
    one, two = (
        [word.text for word in content_words(piece.unit.text, question.language) if not is_number(word.key)]
        for piece in (ours, theirs)
    )
    matcher = SequenceMatcher(None, [word.casefold() for word in one], [word.casefold() for word in two])
    for step, start, end, other_start, other_end in matcher.get_opcodes() if matcher.ratio() >= ALIKE_IF_UNSURE else ():
        here, there = one[start:end], two[other_start:other_end]
        if step != "replace" or ANYONE.issuperset(word.casefold() for word in (*here, *there)):
            continue
        lacking = set(terms(" ".join(here), question.language)) - theirs.near
        are_names = start > 0 and here[0].istitle() and there[0].istitle()
        if lacking & question.weights.keys() or (are_names and not wants_a_name):
            return True
    return False


def _are_siblings(one: str, other: str, language: str) -> bool:
    """As the titles "Alder Lease" and "Birch Lease" are, but not "Travel Policy" and "Expense Policy"."""
    ours, theirs = ({term for term in terms(title, language) if term.isalpha()} - _GUIDANCE for title in (one, other))
    return bool(ours & theirs and ours - theirs and theirs - ours)


def _key(one: _Stated) -> tuple[str, int]:
    return one.piece.hit.source.document, one.piece.unit.start


def _fits(question: Question, stated: Sequence[_Stated], reader: Reader) -> dict[tuple[str, int], float]:
    """Empty where the ranker can't say."""
    texts = {_key(one): one.piece.in_context for one in stated}
    with suppress(OpenbookError):  # Its files are missing, which only an LLM's answer gets past.
        if question.language == "en":
            return dict(zip(texts, reader.rank(question.standalone, list(texts.values())), strict=True))
    return {}


def _is_likely(ours: _Stated, theirs: _Stated, fit: dict[tuple[str, int], float]) -> bool:
    likeness = _likeness(ours, theirs)
    if not fit:
        return likeness >= ALIKE_IF_UNSURE
    low, high = sorted((fit[_key(ours)], fit[_key(theirs)]))
    if all(value.kind == NAME for value, _ in _pairs(ours, theirs)):
        return likeness >= ALIKE_IF_UNSURE and low >= 0
    return high - low <= MOST_BEHIND and likeness >= (ALIKE_IF_BOTH_FIT if low >= FITS else ALIKE)


def _shown(question: Question, sides: Sequence[_Stated]) -> Conflict:
    pieces = sorted((one.piece for one in sides), key=_date, reverse=True)
    claims = []
    for piece in pieces:
        claim = claim_of(piece.outline, piece.unit)
        quote = clipped(claim.text, ANSWER_CHARACTERS // 2, question)
        claims += titled([replace(claim, text=quote)], [one.hit for one in pieces], note=_date(piece) or "undated")
    named = " and ".join(f"{one.hit.source.document} ({_date(one) or 'undated'})" for one in pieces)
    message = f"{named} give different values. Ask their owners which holds."
    return Conflict(tuple(claims), Problem(code="conflict", message=message))


def _date(piece: Piece) -> str:
    """A record's own field may spell it in any way."""
    return date_in_field(piece.hit.source.metadata.get("date")) or ""
