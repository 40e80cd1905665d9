"""Cut one document in another way, and see where the answer lands.

The answer is located once, with the book's own chunks, so it stays put while the settings move. The new chunks are in
no index, so they are ranked here, among themselves: BM25 and vectors, then the reranker on the best.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from openbook import _limits
from openbook._cancelling import stop_if_cancelled
from openbook._errors import UsageError
from openbook._ingest.chunking import Cut, cut
from openbook._ingest.parsed import Parsed
from openbook._question.validation import checked_question
from openbook._search import fusion
from openbook._settings import Settings
from openbook._text.terms import terms
from openbook._trace import Trace
from openbook._types import Answer, Problem, StoredDocument
from openbook._view import View

_K1, _B = 1.2, 0.75  # BM25's usual values, and the keyword index's.
_BATCH = 16  # About half a second of embedding, after which the work can stop.
_RERANKED = 10  # Each move of a slider waits for the reranker, and only the top places matter.

Span = tuple[int, int]


@dataclass(frozen=True, kw_only=True)
class RankedChunk:
    start: int
    end: int
    tokens: int
    section: str
    rank: int
    score: float


@dataclass(frozen=True, kw_only=True)
class Landing:
    """`rank` is that of the best chunk that holds the answer `whole`, or else of the best that holds a part."""

    start: int
    end: int
    rank: int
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
    view: View,
    *,
    document: str,
    question: str,
    method: str | None,
    size: int | None,
    overlap: int | None,
    expect: str | None,
) -> Experiment:
    question, settings, shown = checked_question(question), view._wiring.settings(), view.show(document)
    size = size or settings.chunking_size
    overlap = min(settings.chunking_overlap, size // 2) if overlap is None else overlap
    if overlap >= size:
        raise UsageError(f"The overlap ({overlap}) must be less than the size ({size}).", code="bad_argument")
    answer = _expected(shown.text, expect) if expect else _read(view, settings, shown, question)
    stop_if_cancelled()
    start, end = _stretch(shown, answer)
    text = shown.text[start:end]
    tried = replace(
        settings, chunking_method=method or settings.chunking_method, chunking_size=size, chunking_overlap=overlap
    )
    cuts = _cut(view, tried, shown, start, end)
    order = _ranked(view, settings, question, [one.lead + text[one.start : one.end] for one in cuts])
    places = {index: (rank, score) for rank, (index, score) in enumerate(order, start=1)}
    chunks = tuple(
        RankedChunk(
            start=start + one.start,
            end=start + one.end,
            tokens=one.tokens,
            section=one.section,
            rank=places[index][0],
            score=places[index][1],
        )
        for index, one in enumerate(cuts)
    )
    warnings = []
    if len(text) < len(shown.text):
        message = f"The document is long, so only {len(text):,} of its {len(shown.text):,} characters were cut."
        warnings.append(Problem(document=document, code="partial_document", message=message))
    if answer is None:
        message = "The document does not hold the expected text." if expect else "The reader found no answer in it."
        warnings.append(Problem(document=document, code="answer_not_found", message=message))
    return Experiment(
        document=document,
        version=shown.version,
        start=start,
        end=end,
        text=text,
        chunks=chunks,
        answer=answer and _landing(answer, chunks),
        warnings=tuple(warnings),
    )


def _expected(text: str, expect: str) -> Span | None:
    found = expect.strip() and re.search(r"\s+".join(map(re.escape, expect.split())), text, re.IGNORECASE)
    return found.span() if found else None


def _read(view: View, settings: Settings, shown: StoredDocument, question: str) -> Span | None:
    """The built-in reader's first quote. No LLM is called, and no trace is kept."""
    searcher = view._wiring.searcher(settings, view._scope({"document": shown.document}))
    answerer = view._wiring.answerer(replace(settings, llm=None))
    reader = replace(answerer, writing=replace(answerer.writing, llm=None))
    *_, answer = reader.stream(question, searcher=searcher, history=(), trace=Trace(question=question))
    assert isinstance(answer, Answer)
    return next(((cited.start, cited.end) for cited in answer.citations if cited.version == shown.version), None)


def _stretch(shown: StoredDocument, answer: Span | None) -> Span:
    """The whole text or, of a long one, the lines around the answer."""
    text, room = shown.text, _limits.LAB_CHARACTERS
    middle = sum(answer) // 2 if answer else 0
    start = max(0, min(middle - room // 2, len(text) - room))
    end = min(len(text), start + room)
    if start:
        start = max(start, text.find("\n", start, start + room // 10) + 1)
    if end < len(text) and (line_end := text.rfind("\n", end - room // 10, end)) > 0:
        end = line_end
    return start, end


def _cut(view: View, settings: Settings, shown: StoredDocument, start: int, end: int) -> list[Cut]:
    embedder, text = view._wiring.embedder(settings), shown.text[start:end]
    pages = tuple(
        replace(page, start=max(page.start, start) - start, end=min(page.end, end) - start)
        for page in shown.pages
        if page.start < end and start < page.end
    )
    cuts = cut(
        Parsed(text=text, title=shown.title, pages=pages, syntax=shown.syntax),
        method=settings.chunking_method,
        size=settings.chunking_size,
        overlap=settings.chunking_overlap,
        tokenizer=embedder.tokenizer,
        language=settings.language or "en",
        embed=embedder.embed,
    )
    if sum(one.tokens for one in cuts) > _limits.LAB_TOKENS:
        raise UsageError(
            f"That makes {len(cuts):,} chunks, with more than the {_limits.LAB_TOKENS:,} tokens that the lab embeds. "
            "Lower the overlap, or raise the size.",
            code="too_large",
        )
    return cuts


def _ranked(view: View, settings: Settings, question: str, texts: Sequence[str]) -> list[tuple[int, float]]:
    if not texts:
        return []
    embedder, reranker = view._wiring.embedder(settings), view._wiring.reranker(settings)
    [asked], closeness = embedder.embed([question], query=True), list[float]()
    for first in range(0, len(texts), _BATCH):
        closeness += [float(vector @ asked) for vector in embedder.embed(texts[first : first + _BATCH])]
        stop_if_cancelled()
    sides = (closeness, _bm25(question, texts, settings.language or "en"))
    fused = fusion.weighted_sum(
        [(0.5, fusion.scaled(dict(enumerate(side)), floor=min(side))) for side in sides if max(side) > min(side)]
    ) or dict.fromkeys(range(len(texts)), 1.0)
    best = [index for index, _ in fusion.ranked(fused)[:_RERANKED]]
    if reranker and len(best) > 1:
        judged = dict(zip(best, map(float, reranker.rerank(question, [texts[index] for index in best])), strict=True))
        first_stage = {index: fused[index] for index in best}
        blend = fusion.weighted_sum([(1, fusion.standardized(first_stage)), (1, fusion.standardized(judged))])
        # The reranked chunks keep the scores of the top places, and only trade them.
        fused |= {index: first_stage[place] for (index, _), place in zip(fusion.ranked(blend), best, strict=True)}
    return fusion.ranked(fused)


def _bm25(question: str, texts: Sequence[str], language: str) -> list[float]:
    counts = [Counter(terms(text, language)) for text in texts]
    usual = sum(count.total() for count in counts) / len(counts) or 1
    scores = [0.0] * len(texts)
    for term in dict.fromkeys(terms(question, language)):
        holders = [(index, count) for index, count in enumerate(counts) if term in count]
        rarity = math.log(1 + (len(texts) - len(holders) + 0.5) / (len(holders) + 0.5))
        for index, count in holders:
            scores[index] += rarity * count[term] / (count[term] + _K1 * (1 - _B + _B * count.total() / usual))
    return scores


def _landing(answer: Span, chunks: Sequence[RankedChunk]) -> Landing | None:
    start, end = answer
    holding = [chunk.rank for chunk in chunks if chunk.start <= start and end <= chunk.end]
    touching = [chunk.rank for chunk in chunks if chunk.start < end and start < chunk.end]
    return Landing(start=start, end=end, rank=min(holding or touching), whole=bool(holding)) if touching else None
