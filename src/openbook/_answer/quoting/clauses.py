"""A question that cites a clause by its number is about that clause alone."""

from collections.abc import Sequence

from openbook._answer.evidence import Claim, Quoted
from openbook._answer.quoting.claims import claims_of, length, titled
from openbook._answer.quoting.lists import STEPS_CHARACTERS
from openbook._question.question import Question
from openbook._types import Problem

MOST_DOCUMENTS = 3  # That each have a clause of that number.


def cited_clauses(question: Question, hits: Sequence[Quoted]) -> list[Quoted]:
    """Each clause that the question cites, in the first documents that have one of that number."""
    found = []
    for hit in {hit.source.document: hit for hit in reversed(hits)}.values():  # The best of each.
        outline = hit.outline
        for blocks in filter(None, map(outline.clause, question.clauses)):
            start, end = outline.blocks[blocks[0]].start, outline.blocks[blocks[-1]].end
            found.append(Quoted(outline=outline, start=start, end=end, score=hit.score))
    return sorted(found, key=lambda clause: -clause.score)[: MOST_DOCUMENTS * len(question.clauses)]


def recited(clauses: Sequence[Quoted]) -> tuple[list[Claim], list[Problem]]:
    """Word for word. Half a clause misleads, so it gets as much room as numbered steps do."""
    claims, warnings = list[Claim](), []
    are_several = len({clause.source.document for clause in clauses}) > 1
    for clause in clauses:
        own = claims_of(clause.outline, list(clause.outline.units(clause.start, clause.end)))
        kept = own[:1]
        while len(kept) < len(own) and length(own[: len(kept) + 1]) <= STEPS_CHARACTERS // len(clauses):
            kept = own[: len(kept) + 1]
        if len(kept) < len(own):
            message = f"The clause is long, and this shows its start. The rest is in {clause.source.document}."
            warnings.append(Problem(document=clause.source.document, code="partial_list", message=message))
        claims += titled(kept, clauses) if are_several and kept else kept
    return claims, warnings
