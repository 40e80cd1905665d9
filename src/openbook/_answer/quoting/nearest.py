"""The passages that a refusal offers: not likely enough to be the answer, but worth a person's minute."""

from collections.abc import Sequence
from dataclasses import replace

from openbook._answer.evidence import Quoted
from openbook._answer.quoting.choosing import Shortlist
from openbook._answer.quoting.passages import Passage
from openbook._question.question import Question

NEAREST = 3
QUOTE_CHARACTERS = 600
# Any one of these makes a passage close.
RELATED = -8.0  # The ranker's logit. It gives about -11 to a sentence on another subject.
CONCEIVABLE = 0.04  # The reader's confidence.
LEAST_COVERED = 0.25  # The share of the question's weight that the passage holds.


def nearest(question: Question, listed: Shortlist, judged: Sequence[Passage] = ()) -> tuple[Quoted, ...]:
    """A near miss that was ranked first stays first, since the refusal speaks of it."""
    leading = [passage for passage in listed.passages[:1] if passage.seed.miss]
    offered: dict[str, Quoted] = {}
    for passage in (*leading, *judged, *listed.passages):
        quote = _quoted(passage)
        is_new = not any(
            o.source is quote.source and o.start < quote.end and quote.start < o.end for o in offered.values()
        )
        if is_new and _is_close(question, passage, by_words=listed.is_by_words):
            offered.setdefault(passage.seed.unit.text, quote)
    return tuple(offered.values())[:NEAREST]


def _is_close(question: Question, passage: Passage, *, by_words: bool) -> bool:
    is_covered = question.coverage(passage.near) >= LEAST_COVERED
    return is_covered or (not by_words and (passage.seed.relevance > RELATED or passage.confidence >= CONCEIVABLE))


def _quoted(passage: Passage) -> Quoted:
    """Its Markdown is longer than its words, so it may have to lose the pieces that are furthest from the best."""
    best, pieces = passage.best, list(passage.pieces)
    while len(pieces) > 1 and pieces[-1].unit.end - pieces[0].unit.start > QUOTE_CHARACTERS:
        pieces.pop(0 if pieces.index(best) >= len(pieces) / 2 else -1)
    start, end = pieces[0].unit.start, pieces[-1].unit.end
    lead = pieces[0].unit.lead
    if lead and (lead.announces or lead.kind == "row") and end - lead.start <= QUOTE_CHARACTERS:
        start = lead.start
    if end - start > QUOTE_CHARACTERS:
        space = best.hit.source.text.rfind(" ", start + QUOTE_CHARACTERS // 2, start + QUOTE_CHARACTERS)
        end = space if space > 0 else start + QUOTE_CHARACTERS
    return replace(best.hit, start=start, end=end)
