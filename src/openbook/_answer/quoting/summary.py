"""Summarise a document by quoting it: whole if it is short, else its most telling sentences, in order.

A sentence tells much when its terms recur in the document and have not been quoted yet (SumBasic: Nenkova and
Vanderwende, 2005). One is taken from each stretch of the text, so that the end is heard as well as the start.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from openbook._answer.evidence import Claim, Quoted
from openbook._answer.quoting.claims import claim_of
from openbook._document.outline import Unit
from openbook._text.terms import terms
from openbook._types import Problem

SUMMARY_CHARACTERS = 1500  # A minute's reading.
SENTENCES = 10
SAMPLED = 200  # Sentences weighed in each stretch, which bounds the time for a book-length document.
MOST_BLOCKS = 3000  # Paragraphs or rows looked at, evenly spaced, for the same reason.
FIGURE_BONUS = 1.5  # Amounts, dates and periods are what people look for in a contract or a report.


def summarize(whole: Quoted, language: str, room: int) -> tuple[list[Claim], list[Problem]]:
    """`whole` is a document or one of its sections."""
    outline, document = whole.outline, whole.source.document
    numbers = [number for number, block in enumerate(outline.blocks) if whole.start <= block.start < whole.end]
    step = math.ceil(len(numbers) / MOST_BLOCKS) or 1
    units = [unit for number in numbers[::step] for unit in outline.units_of(number)]
    total = sum(len(unit.text) for unit in units)
    chosen = units if total <= room else _telling(units, language, room)
    claims, heading = [], outline.source.title
    for unit in chosen:
        claim, above = claim_of(outline, unit), heading
        heading = next(reversed(outline.headings(unit.block)), None)
        # "Three months." says nothing without "Notice".
        is_new = heading not in (above, unit.text) and unit.kind != "code"
        claims.append(replace(claim, text=f"{heading}: {claim.text}") if heading and is_new else claim)
    if len(chosen) == len(units) and step == 1:
        return claims, []
    message = f"This quotes only {len(chosen)} sentences of {document}, taken from start to end."
    return claims, [Problem(document=document, code="partial_summary", message=message)]


def _telling(units: Sequence[Unit], language: str, room: int) -> list[Unit]:
    count = min(SENTENCES, len(units))
    stretches = [units[len(units) * n // count : len(units) * (n + 1) // count] for n in range(count)]
    sampled = [stretch[:: math.ceil(len(stretch) / SAMPLED)] for stretch in stretches]
    wording = {unit: set(terms(unit.text, language)) for stretch in sampled for unit in stretch}
    weights = {term: math.log1p(times) for term, times in Counter(t for own in wording.values() for t in own).items()}

    def worth(unit: Unit) -> tuple[bool, float]:
        mean = sum(weights[term] for term in wording[unit]) / math.sqrt(len(wording[unit]) + 1)
        has_figure = any(map(str.isdigit, unit.text[8:]))  # Past a clause's own number.
        return unit.kind != "code" and not unit.announces, mean * (FIGURE_BONUS if has_figure else 1)

    chosen = []
    for left, stretch in zip(range(count, 0, -1), sampled, strict=True):
        fitting = [unit for unit in stretch if len(unit.text) <= min(room, 2 * room / left)]
        if fitting:
            chosen.append(max(fitting, key=worth))
            room -= len(chosen[-1].text)
            weights |= {term: weights[term] / 4 for term in wording[chosen[-1]]}
    return chosen
