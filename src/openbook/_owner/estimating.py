"""`add --dry-run`: size a job before anything is spent on it.

The real sync runs, short of embedding, on a scratch book that knows what this one holds. So the counts of documents,
chunks and tokens are exact, and only the time is extrapolated.
"""

import time
from dataclasses import replace
from typing import NamedTuple

from openbook._catalog import facts, holdings, vectors
from openbook._ingest.cutter import Cutter
from openbook._models.embedders import Encoder
from openbook._owner import adding, site
from openbook._owner.scratch import keep_to_itself, scratch_book
from openbook._types import Estimate, OnProgress, Problem, SyncReport
from openbook._wiring import Wiring

_SAMPLE = 48  # Chunks to time: a second or two on a laptop.
_BYTES_PER_NUMBER = 4
_PUBLISHED_WIDTHS = {"text-embedding-3-small": 1536, "text-embedding-3-large": 3072, "text-embedding-ada-002": 1536}
_USUAL_WIDTH = 1536


class _Work(NamedTuple):
    chunks: list[int]  # One for each distinct passage that has no vector yet.
    tokens: int


def estimate(wiring: Wiring, asked: adding.Addition, progress: OnProgress | None) -> SyncReport:
    book = wiring if wiring.unopened.exists() else None
    warnings: list[Problem] = []
    with scratch_book(wiring) as scratch:
        if book:
            _seed(book, scratch)
            _avoid_paid_cuts(scratch, warnings)
        started = time.perf_counter()
        with site.job(scratch, vectors=False, dask=None, progress=progress) as job:
            adding.add(scratch, job, asked)
            report = job.finish()
        reading = time.perf_counter() - started
        embedder = scratch.embedder(scratch.settings())
        work = _unembedded(scratch, book, embedder)
        embedding = _seconds_to_embed(scratch, embedder, work)
        each = _vector_bytes(book, embedder, warnings) if work.chunks else 0
    sized = Estimate(
        documents=report.added + report.updated,
        chunks=len(work.chunks),
        tokens=work.tokens,
        vector_bytes=len(work.chunks) * each,
        seconds=None if embedding is None else reading + embedding,
        cost=embedder.cost(work.tokens) if work.chunks else 0.0,
    )
    return replace(report, embedded=sized.chunks, warnings=(*report.warnings, *warnings), estimate=sized)


def _seed(book: Wiring, scratch: Wiring) -> None:
    """An add also finishes what earlier runs left to cut or embed, so those versions come with their text."""
    settings = book.settings()
    embedder = book.embedder(settings)
    cutting, space = Cutter(settings, embedder).cutting, vectors.space_of(embedder.name)
    with book.store.reading() as source, scratch.store.writing() as target:
        holdings.copy_versions(source, target, holdings.unfinished(source, cutting, space))
        holdings.copy_outline(source, target)
        keep_to_itself(target)


def _avoid_paid_cuts(scratch: Wiring, warnings: list[Problem]) -> None:
    """Semantic chunking embeds every sentence in order to choose its cuts."""
    settings = scratch.settings()
    embedder = scratch.embedder(settings)
    if settings.chunking_method != "semantic" or _is_free(embedder):
        return
    with scratch.store.writing() as db:
        facts.save_settings(db, {"chunking.method": "structural"})
        holdings.relabel(db, Cutter(settings, embedder).cutting, Cutter(facts.settings(db), embedder).cutting)
    message = (
        "Semantic chunking would call the embedder, so this was sized with structural chunking. "
        "The real run also embeds the sentences, which can double its tokens and cost."
    )
    warnings.append(Problem(code="rough_estimate", message=message))


def _unembedded(scratch: Wiring, book: Wiring | None, embedder: Encoder) -> _Work:
    chunks, tokens = [], 0
    with scratch.store.reading() as db:
        for batch in holdings.passages_by_hash(db):
            known: set[str] = set()
            if book:
                with book.store.reading() as real:
                    known = holdings.embedded_among(real, vectors.space_of(embedder.name), [row[0] for row in batch])
            chunks += [chunk for found, _, chunk in batch if found not in known]
            tokens += sum(count for found, count, _ in batch if found not in known)
    return _Work(chunks, tokens)


def _seconds_to_embed(scratch: Wiring, embedder: Encoder, work: _Work) -> float | None:
    if not work.chunks:
        return 0.0
    if not _is_free(embedder):
        return None
    with scratch.store.reading() as db:
        # They are in the order of their hashes, so the first few are a fair sample.
        sample = vectors.unembedded(db, vectors.space_of(embedder.name), work.chunks[:_SAMPLE])
        passages = vectors.passages(db, sample)
    embedder.load()
    started = time.perf_counter()
    embedder.embed(passages)
    return (time.perf_counter() - started) * work.tokens / max(1, sum(chunk.tokens for chunk in sample))


def _vector_bytes(book: Wiring | None, embedder: Encoder, warnings: list[Problem]) -> int:
    if _is_free(embedder):
        return embedder.dimensions * _BYTES_PER_NUMBER
    if book:
        with book.store.reading() as db:
            if stored := holdings.vector_bytes(db, vectors.space_of(embedder.name)):
                return stored
    width = _PUBLISHED_WIDTHS.get(embedder.name.rpartition("/")[2])
    if width is None:
        message = f"The width of {embedder.name}'s vectors is unknown until it is called; {_USUAL_WIDTH} was assumed."
        warnings.append(Problem(code="rough_estimate", message=message))
    return (width or _USUAL_WIDTH) * _BYTES_PER_NUMBER


def _is_free(embedder: Encoder) -> bool:
    """An unknown price, as of a user's own embedder, may be any price."""
    return embedder.cost(1_000_000) == 0
