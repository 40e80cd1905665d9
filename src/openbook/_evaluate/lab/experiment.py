"""Cut one document in another way, and see where the answer lands.

The answer is located with the book's own chunks, so it stays put while the settings move. The ranks are those of a
search within that document: of the book itself where the cuts are its own, and otherwise of a copy (`recut.py`).
"""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

from openbook import _limits
from openbook._cancelling import stop_if_cancelled
from openbook._catalog.versions import NewChunk
from openbook._errors import UsageError
from openbook._evaluate.golden.quotes import Searchable, Span, words
from openbook._evaluate.lab.recut import recut
from openbook._ingest.cutter import Cutter
from openbook._ingest.parsed import Parsed
from openbook._question.validation import checked_question
from openbook._scope import Scope, conditions_of
from openbook._search.searcher import Searcher
from openbook._trace import Trace
from openbook._types import Answer, Problem, SearchResult, StoredDocument
from openbook._wiring import Wiring


@dataclass(frozen=True, kw_only=True)
class RankedChunk:
    """It has no `rank` if the search did not find it, as where only keywords search."""

    start: int
    end: int
    tokens: int
    section: str
    rank: int | None


@dataclass(frozen=True, kw_only=True)
class Landing:
    """`rank` is that of the best chunk that holds the answer `whole`, with all its `parts`, or else holds some."""

    parts: tuple[Span, ...]
    rank: int | None
    whole: bool


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """`text` is the stretch that was cut, from `start` to `end`. Every offset counts from the document's start."""

    document: str
    version: int
    start: int
    end: int
    text: str
    chunks: tuple[RankedChunk, ...]
    answer: Landing | None
    warnings: tuple[Problem, ...]


def run(
    wiring: Wiring,
    scope: Scope,
    shown: StoredDocument,
    *,
    question: str,
    method: str | None,
    size: int | None,
    overlap: int | None,
    expect: str | None,
) -> Experiment:
    question, settings = checked_question(question), wiring.settings()
    size = size or settings.chunking_size
    if overlap is None:
        overlap = settings.chunking_overlap if settings.chunking_overlap < size else size // 2
    if overlap >= size:
        raise UsageError(f"The overlap ({overlap}) must be less than the size ({size}).", code="bad_argument")
    only = replace(scope, conditions=(*scope.conditions, *conditions_of({"document": shown.document})))
    book = wiring.searcher(settings, only)
    parts = _expected(shown.text, expect) if expect else _read(wiring, book, shown, question)
    stop_if_cancelled()
    start, end = _stretch(shown.text, parts)
    tried = replace(
        settings, chunking_method=method or settings.chunking_method, chunking_size=size, chunking_overlap=overlap
    )
    cuts = _cut(Cutter(tried, book.embedder), shown, start, end)
    found = _search(book, shown, cuts, question)
    ranks = {(hit.start, hit.end): rank for rank, hit in enumerate(found.hits, start=1)}
    chunks = tuple(
        RankedChunk(
            start=one.start, end=one.end, tokens=one.tokens, section=one.section, rank=ranks.get((one.start, one.end))
        )
        for one in cuts
    )
    warnings = list(found.warnings)
    if end - start < len(shown.text):
        message = f"The document is long, so only {end - start:,} of its {len(shown.text):,} characters were cut."
        warnings.append(Problem(document=shown.document, code="partial_document", message=message))
    if not parts:
        message = "The document does not hold the expected text." if expect else "The reader found no answer in it."
        warnings.append(Problem(document=shown.document, code="answer_not_found", message=message))
    return Experiment(
        document=shown.document,
        version=shown.version,
        start=start,
        end=end,
        text=shown.text[start:end],
        chunks=chunks,
        answer=_landing(parts, chunks),
        warnings=tuple(warnings),
    )


def _expected(text: str, expect: str) -> list[Span]:
    """As typed or else by its words, since what is copied from the reader has lost its markup."""
    if found := expect.strip() and re.search(r"\s+".join(map(re.escape, expect.split())), text, re.IGNORECASE):
        return [found.span()]
    searchable, wanted = Searchable(text), words(expect)
    return (searchable.exactly(wanted) or searchable.nearly(wanted))[:1] if wanted else []


def _read(wiring: Wiring, book: Searcher, shown: StoredDocument, question: str) -> list[Span]:
    """What the built-in reader quotes. No LLM is called, and no trace is kept."""
    answerer = wiring.answerer(replace(book.settings, llm=None))
    reader = replace(answerer, writing=replace(answerer.writing, llm=None))
    *_, answer = reader.stream(question, searcher=book, history=(), trace=Trace(question=question))
    assert isinstance(answer, Answer)
    return [(cited.start, cited.end) for cited in answer.citations if cited.version == shown.version]


def _stretch(text: str, parts: Sequence[Span]) -> Span:
    """The whole text or, of a long one, the lines around the answer's first part."""
    room = _limits.LAB_CHARACTERS
    middle = sum(parts[0]) // 2 if parts else 0
    start = max(0, min(middle - room // 2, len(text) - room))
    end = min(len(text), start + room)
    if start:
        start = max(start, text.find("\n", start, start + room // 10) + 1)
    if end < len(text) and (line_end := text.rfind("\n", end - room // 10, end)) > 0:
        end = line_end
    return start, end


def _cut(cutter: Cutter, shown: StoredDocument, start: int, end: int) -> list[NewChunk]:
    pages = tuple(
        replace(page, start=max(page.start, start) - start, end=min(page.end, end) - start)
        for page in shown.pages
        if page.start <= end and start <= page.end
    )
    cuts = cutter.chunks(Parsed(text=shown.text[start:end], title=shown.title, pages=pages, syntax=shown.syntax))
    if sum(one.tokens for one in cuts) > _limits.LAB_TOKENS:
        raise UsageError(
            f"That makes {len(cuts):,} chunks, with more than the {_limits.LAB_TOKENS:,} tokens that the lab embeds. "
            "Lower the overlap, or raise the size.",
            code="too_large",
        )
    return [one._replace(start=start + one.start, end=start + one.end) for one in cuts]


def _search(book: Searcher, shown: StoredDocument, cuts: Sequence[NewChunk], question: str) -> SearchResult:
    if not cuts:
        return SearchResult(hits=())
    new, stored = ([(one.start, one.end, one.section) for one in some] for some in (cuts, shown.chunks))
    with nullcontext(book) if new == stored else recut(book, shown.document, shown.version, cuts) as searcher:
        return searcher.search(question, k=len(cuts), trace=Trace(question=question))


def _landing(parts: Sequence[Span], chunks: Sequence[RankedChunk]) -> Landing | None:
    holding = [one for one in chunks if all(one.start <= start and end <= one.end for start, end in parts)]
    touching = [one for one in chunks if any(one.start < end and start < one.end for start, end in parts)]
    rank = min((one.rank for one in holding or touching if one.rank), default=None)
    return Landing(parts=tuple(sorted(parts)), rank=rank, whole=bool(holding)) if touching else None
