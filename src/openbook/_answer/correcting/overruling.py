"""What a correction overrules: some pages, and in them the passages that answered its question.

An asker's own scope decides which editions of a page there are, so a hidden one shows in no warning.
"""

from collections.abc import Iterator
from dataclasses import replace

from openbook._answer.checking.words import words
from openbook._answer.quoting.claims import clipped
from openbook._catalog import corrections
from openbook._catalog.corrections import Passage, Row
from openbook._catalog.store import Transaction
from openbook._search.copies import CopyFinder, finder_for
from openbook._search.searcher import Searcher
from openbook._search.visible import Visible
from openbook._text.terms import terms
from openbook._trace import Candidate, Trace
from openbook._types import Answer, Citation, Problem

_TOLD_CHARACTERS = 300


def is_stale(row: Row, searcher: Searcher) -> bool:
    if searcher.scope.at is not None:  # The past can't be out of date.
        return False
    with searcher.store.reading() as db:
        pages = corrections.overruled(db, [row.id])[row.id]
        if not pages or any(page.is_changed for page in pages):
            return bool(pages)
        return bool(_finder(db, searcher).successors([page.version for page in pages]))


def replaced(old: Answer, question: str, correction: str, language: str) -> list[Citation]:
    """The quotes of the old answer that the correction speaks of most, since the rest only give context.

    A figure takes the place of a figure.
    """
    said = set(terms(f"{question} {correction}", language))

    def fit(cited: Citation) -> tuple[bool, int]:
        has_figure = (any(one.kind == "figure" for one in words(text, language)) for text in (correction, cited.quote))
        return all(has_figure), len(said.intersection(terms(cited.quote, language)))

    fits = {cited: fit(cited) for cited in _own_quotes(old)}
    return [cited for cited in fits if fits[cited] == max(fits.values())]


def _own_quotes(answer: Answer) -> Iterator[Citation]:
    """Its citations, less the table headers and the leads into lists that other answers share."""
    for sentence in answer.sentences:
        cited = [answer.citations[number] for number in sentence.citations]
        has_header = (len(cited) > 1 or answer.queries) and cited and cited[-1].quote.startswith("|")
        yield from (one for one in (cited[:-1] if has_header else cited) if not one.quote.rstrip("* ").endswith(":"))


def warnings(answer: Answer, searcher: Searcher, trace: Trace) -> list[Problem]:
    """One for each correction, of those that the asker may read, whose passage this answer shows."""
    shown = (*answer.citations, *answer.nearest)
    with searcher.store.reading() as db:
        rows = {row.id: row for row in corrections.every(db, searcher.scope)} if shown else {}
        if not rows:
            return []
        editions = _finder(db, searcher).editions(corrections.page_versions(db, searcher.scope, shown))
        passages = corrections.passages(db, list(rows), {name for names in editions.values() for name in names})
    found = {
        rows[passage.correction]: cited
        for cited in shown
        for passage in passages
        if passage.document in editions.get(cited.document, ()) and _shows(cited, passage)
    }
    if found:
        with trace.stage("correct") as stage:  # So that erasing a correction finds what repeats it.
            stage.candidates = [Candidate(row.document, row.version, 0, 0, 0.0) for row in found]
    return [_warning(row, cited) for row, cited in found.items()]


def _finder(db: Transaction, searcher: Searcher) -> CopyFinder:
    visible = Visible(db, replace(searcher.scope, conditions=()), searcher.allowed)
    return finder_for(visible, searcher.indexes.keywords_to_search(db), searcher.copies)


def _shows(cited: Citation, passage: Passage) -> bool:
    """In another version or edition, the passage is known by its words."""
    if (cited.document, cited.version) == (passage.document, passage.number):
        return cited.start < passage.end and passage.start < cited.end
    ours, theirs = (f" {' '.join(text.split())} " for text in (cited.quote, passage.text))
    return ours in theirs or theirs in ours


def _warning(row: Row, cited: Citation) -> Problem:
    message = (
        f"The correction {row.document} overrules a passage that is quoted from {cited.document}. "
        f'It answers "{row.question}" with: {clipped(" ".join(row.answer.split()), _TOLD_CHARACTERS)}'
    )
    return Problem(document=row.document, code="passage_overruled", message=message)
