"""Quote enough of a passage to be understood alone: the sentence that answers, with its lead-in and its condition."""

from dataclasses import replace

from openbook._answer.evidence import Claim
from openbook._answer.quoting.claims import MARKER_CHARACTERS, claims_of, clipped, length
from openbook._answer.quoting.passages import PASSAGE_CHARACTERS, Passage, refers_back
from openbook._document.outline import Outline, Unit
from openbook._question.question import Question
from openbook._question.words import find, keys_of, phrases

# A sentence is quoted if it has this share of its passage's likelihood. One beside the best costs less to read, and
# the reader's eye is often a sentence off, the more so when it is in doubt.
WORTH_QUOTING, WORTH_IF_BESIDE, WORTH_IN_DOUBT = 0.05, 0.02, 0.001
DOUBTFUL = 0.7
WORTH_IF_PLAIN = 0.15  # When the best has every word of the question, or was chosen by its words.

_QUALIFYING = phrases(
    "however, but, except, unless, otherwise, only, provided, exception, exceptions, the exception, "
    "this does not, this doesnt, this only, this applies, this excludes, that does not, it does not apply, note that"
)


def quoted(question: Question, passage: Passage, room: int, *, is_alone: bool = True) -> list[Claim]:
    """`is_alone` is false beside another passage, where there is room for no doubtful sentence."""
    best, outline = passage.best.unit, passage.seed.outline
    if_beside = WORTH_IN_DOUBT if passage.confidence < DOUBTFUL else WORTH_IF_BESIDE
    least = WORTH_QUOTING
    if question.language != "en" or passage.best.own.issuperset(question.weights):
        least = if_beside = WORTH_IF_PLAIN
    ranked = sorted(zip(passage.shares, passage.pieces, strict=True), key=lambda pair: -pair[0])
    units = [
        piece.unit
        for share, piece in ranked
        if is_alone and share >= (if_beside if _is_beside(piece.unit, best) else least)
    ]
    wanted = [
        *_needed_with(best, outline),
        *(one for unit in units[1:] for one in (unit, *_needed_with(unit, outline))),
    ]
    # What to do mostly follows the sentence that names the matter, and an item is one entry to its end.
    if question.form == "how to" or best.kind == "item":
        wanted += [p.unit for p in passage.pieces if p.unit.block == best.block and p.unit.start > best.start][:2]

    chosen = {best.start: replace(best, text=clipped(best.text, room - 2 * MARKER_CHARACTERS, question))}
    for unit in wanted:
        if unit.start not in chosen and length(claims_of(outline, [*chosen.values(), unit])) <= room:
            chosen[unit.start] = unit
    return claims_of(outline, list(chosen.values()))


def _is_beside(unit: Unit, best: Unit) -> bool:
    """In the same paragraph or list."""
    return unit.block == best.block or unit.kind == best.kind == "item"


def _needed_with(unit: Unit, outline: Outline) -> list[Unit]:
    siblings = outline.units_of(unit.block, max(unit.start - PASSAGE_CHARACTERS, 0), unit.end + PASSAGE_CHARACTERS)
    before = [other for other in siblings if other.end <= unit.start][-1:]
    after = [other for other in siblings if other.start >= unit.end][:1]
    if not after and unit.block + 1 < len(outline.blocks) and outline.blocks[unit.block + 1].kind != "heading":
        after = outline.units_of(unit.block + 1, 0, unit.end + 2 * PASSAGE_CHARACTERS)[:1]
    if unit.announces:
        return after
    has_lead = (
        unit.lead is not None and unit.lead.announces and (unit.kind != "sentence" or unit.lead.text.endswith(":"))
    )
    if refers_back(unit) and not before and unit.kind == "sentence":
        before = list(filter(None, [outline.line_before(unit.block)]))
    return [
        *([unit.lead] if unit.lead and has_lead else []),
        *(before if refers_back(unit) else []),
        *(other for other in after if _qualifies(other)),
    ]


def _qualifies(unit: Unit) -> bool:
    found = find(keys_of(unit.text)[:4], _QUALIFYING)
    return found is not None and found.start == 0
