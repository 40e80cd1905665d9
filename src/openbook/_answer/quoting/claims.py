"""Make claims of a document's units, within an answer's length."""

from collections.abc import Sequence
from dataclasses import replace

from openbook._answer.evidence import Claim, Quoted
from openbook._document.outline import Outline, Unit
from openbook._question.question import Question
from openbook._text.terms import terms

ANSWER_CHARACTERS = 590  # With its markers: a short paragraph.
TITLE_CHARACTERS = 40  # Kept free for a title before a quote.
MARKER_CHARACTERS = 5  # " [1]" and the space after it.


def claim_of(outline: Outline, unit: Unit) -> Claim:
    """A row also cites its header."""
    cited = [unit, unit.lead] if unit.kind == "row" and unit.lead else [unit]
    return Claim(text=unit.shown, evidence=tuple(Quoted(outline=outline, start=u.start, end=u.end) for u in cited))


def claims_of(outline: Outline, units: Sequence[Unit]) -> list[Claim]:
    """In the order of the text. Items keep their marks when there is more than one line."""
    claims, blocks = [], {unit.block for unit in units}
    seen: set[int] = set()
    for unit in sorted(units, key=lambda unit: unit.start):
        claim = claim_of(outline, unit)
        if unit.kind == "item" and len(blocks) > 1 and unit.block not in seen:
            claim = replace(claim, text=f"{outline.marker(unit.block)} {claim.text}".strip())
        seen.add(unit.block)
        claims.append(claim)
    return claims


def length(claims: Sequence[Claim]) -> int:
    return sum(len(claim.text) + MARKER_CHARACTERS * len(claim.evidence) for claim in claims)


def titled(claims: Sequence[Claim], others: Sequence[Quoted], *, note: str = "") -> list[Claim]:
    """The first after its document's title or, if one of `others` shares that, its id."""
    source = claims[0].quote.source
    is_shared = any(one.source.title == source.title and one.source.document != source.document for one in others)
    name = source.document if is_shared or not source.title else source.title
    name += f" ({note})" if note else ""
    return [replace(claims[0], text=f"{name}: {claims[0].text}"), *claims[1:]]


def clipped(text: str, room: int, question: Question | None = None) -> str:
    """At most `room` characters, around the word that matters most to the question, with an ellipsis at each cut."""
    if len(text) <= room:
        return text
    middle = max(text.split(), key=lambda w: question.coverage(set(terms(w, question.language)))) if question else ""
    kept = room - len("…  …")
    start = max(0, min(text.find(middle) - max(room - len(middle), 0) // 2, len(text) - kept))
    end = start + kept
    part = text[start:end]
    if " " in part:
        part = part.partition(" ")[2] if start else part
        part = part.rpartition(" ")[0] or part if end < len(text) else part
    return f"{'… ' if start else ''}{part}{' …' if end < len(text) else ''}"
