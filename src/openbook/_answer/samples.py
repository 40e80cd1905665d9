"""Tell a count that a document states from one that would have to be worked out from rows.

"How many days of leave do I get?" is answered by one sentence. "How many claims are approved?" fits hundreds of
rows equally well, and search returns a handful: any count of those would be a count of the sample.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from openbook._answer.evidence import Quoted
from openbook._question.kinds import counted_word
from openbook._question.question import Question
from openbook._question.words import find, is_number, keys_of
from openbook._text.terms import terms

LEAST_ROWS = 5  # Fewer equal matches than this happen by chance in prose.
LEAST_HITS = 3  # Rows within fewer chunks than this are all in front of the drafter.
RECORD_CHARACTERS = 600  # A document of one chunk no longer than this is taken for one record.
ALIKE = 0.6  # Sentences that share this much of their wording were written from one pattern.
REACH = 3  # Words from a figure to the thing that it counts.


class _Row(NamedTuple):
    hit: int
    keys: list[str]
    wording: frozenset[str]
    matches: int
    tabular: bool


def needs_every_row(question: Question, hits: Sequence[Quoted]) -> bool:
    rows = list(_rows(hits, set(terms(question.text, question.language)), question.language))
    best = max((row.matches for row in rows), default=0)
    if not best or any(row.matches >= best - 1 and _states_it(row.keys, question.for_reading) for row in rows):
        return False
    # Prose that fits the question better than the rows do, but holds no figure, is not its answer.
    if not any(any(map(is_number, row.keys)) for row in rows if row.matches == best):
        best = max((row.matches for row in rows if row.matches < best), default=0) or best
    tied = [row for row in rows if row.matches == best]
    uniform = [row for row in tied if row.tabular or _alike(row, tied[len(tied) // 2])]
    return len(uniform) >= LEAST_ROWS and len({row.hit for row in uniform}) >= LEAST_HITS


def _rows(hits: Sequence[Quoted], asked: set[str], language: str) -> Iterator[_Row]:
    for number, hit in enumerate(hits):
        source = hit.source
        label = set(terms(f"{source.document} {source.title or ''} {hit.section}", language))
        if len(source.chunks) == 1 and len(hit.text) <= RECORD_CHARACTERS:
            pieces = [(hit.text, True)]
        else:
            units = hit.outline.units(hit.start, hit.end)
            pieces = [(source.text[unit.start : unit.end], unit.kind == "row") for unit in units]
        for text, tabular in pieces:
            own = set(terms(text, language))
            wording = frozenset(term for term in own if term.isalpha())
            yield _Row(number, keys_of(text.replace("-", " ")), wording, len(asked & (own | label)), tabular)


def _states_it(keys: list[str], asked: str) -> bool:
    """Whether the words give the figure itself: "200 approved claims", or a row headed "Total"."""
    counted = counted_word(asked) or ""
    before = [keys[max(at - REACH - 1, 0) : at] for at, key in enumerate(keys) if key == counted]
    if counted.endswith("s") and any(any(map(is_number, words[-REACH:])) for words in before):
        return True
    if find(keys_of(asked), ("how many", "number of")):
        is_summed = any(find(words, ("total", "number of")) for words in before)
    else:
        is_summed = keys[:1] in (["total"], ["average"])
    return is_summed and any(map(is_number, keys))


def _alike(one: _Row, other: _Row) -> bool:
    return len(one.wording & other.wording) >= ALIKE * len(one.wording | other.wording)
