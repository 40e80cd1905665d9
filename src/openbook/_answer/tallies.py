"""Tell a count that a document states from one that would have to be worked out from rows.

"How many days of leave do I get?" is answered by one sentence. "How many claims are approved?" fits hundreds of
rows equally well, and search returns a handful: any count of those would be a count of the sample.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from openbook._answer.intent import counted_word
from openbook._document.sentences import sentences
from openbook._text.terms import terms
from openbook._types import Hit

LEAST_ROWS = 5  # Fewer equal matches than this happen by chance in prose.
LEAST_HITS = 3  # Rows within fewer chunks than this are all in front of the drafter.
RECORD_CHARACTERS = 600  # A document that starts with a chunk no longer than this is taken for one record.
ALIKE = 0.6  # Sentences that share this much of their wording were written from one pattern.

_NUMBER = r"(?:\d[\d,.]*|\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|thirty)\b)"


class _Row(NamedTuple):
    hit: int
    text: str
    wording: frozenset[str]
    matches: int
    tabular: bool


def needs_every_row(question: str, hits: Sequence[Hit], language: str) -> bool:
    rows = list(_rows(hits, set(terms(question, language)), language))
    best = max((row.matches for row in rows), default=0)
    if not best or any(row.matches >= best - 1 and _states_it(row.text, question) for row in rows):
        return False
    # Prose that fits the question better than the rows do, but holds no figure, is not its answer.
    if not any(re.search(_NUMBER, row.text) for row in rows if row.matches == best):
        best = max((row.matches for row in rows if row.matches < best), default=0) or best
    tied = [row for row in rows if row.matches == best]
    uniform = [row for row in tied if row.tabular or _alike(row, tied[len(tied) // 2])]
    return len(uniform) >= LEAST_ROWS and len({row.hit for row in uniform}) >= LEAST_HITS


def _rows(hits: Sequence[Hit], asked: set[str], language: str) -> Iterator[_Row]:
    documents = [hit.document for hit in hits]
    for number, hit in enumerate(hits):
        label = set(terms(f"{hit.document} {hit.title or ''} {hit.section}", language))
        record = hit.start == 0 and len(hit.text) <= RECORD_CHARACTERS and documents.count(hit.document) == 1
        spans = [(0, len(hit.text))] if record else sentences(hit.text, language)
        for text in (hit.text[start:end] for start, end in spans):
            own = set(terms(text, language))
            wording = frozenset(term for term in own if term.isalpha())
            yield _Row(number, text, wording, len(asked & (own | label)), record or text.startswith("|"))


def _states_it(text: str, question: str) -> bool:
    """Whether the text gives the figure itself: "200 approved claims", or a row headed "Total"."""
    counted = re.escape(counted_word(question))
    if counted.endswith("s") and re.search(rf"\b{_NUMBER}[ -](?:\w+ ){{0,2}}{counted}\b", text, re.I):
        return True
    asks_count = re.search(r"\b(?:how many|number of)\b", question, re.I)
    summed = rf"\b(?:total|number of) (?:\w+ ){{0,2}}{counted}\b" if asks_count else r"^\W*(?:total|average)\b"
    return bool(re.search(summed, text, re.I) and re.search(r"\d", text))


def _alike(one: _Row, other: _Row) -> bool:
    return len(one.wording & other.wording) >= ALIKE * len(one.wording | other.wording)
