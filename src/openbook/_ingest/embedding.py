"""Embed the chunks that lack a vector. Each batch is stored as it arrives, so a kill loses seconds."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass

from openbook._catalog import facts, vectors
from openbook._catalog.log import Run
from openbook._catalog.store import Store
from openbook._ingest.cutter import Cutter
from openbook._ingest.tally import Tally
from openbook._ingest.workers import Workers
from openbook._protocols import Vectors
from openbook._types import Progress

_BATCH = 64  # About a second's work for a laptop.
_VERSIONS_PER_READ = 500
_RECOUNT_SECONDS = 5
_QUEUE_SECONDS = 0.25


@dataclass
class _Batch:
    chunks: list[vectors.Unembedded]
    finished: list[Run]  # The versions whose last chunks are in this batch, or before it.
    covered: int  # How many chunks it accounts for, with those that needed no embedding.
    result: Future[Vectors] | None


class Embedding:
    def __init__(
        self, store: Store, cutter: Cutter, workers: Workers, tally: Tally, stored: Callable[[], None]
    ) -> None:
        self._store, self._cutter, self._workers, self._tally, self._stored = store, cutter, workers, tally, stored
        self._space = vectors.space_of(cutter.embedder.name)
        self._running: deque[_Batch] = deque()
        self._done = self._total = 0
        self._counted = 0.0
        self.stop = threading.Event()

    def run(self) -> None:
        """Embed all that waits, current versions first. Two processes would only repeat each other, so they queue."""
        while self._count() and not self.stop.is_set():
            with self._store.lock("embedding", wait=False) as held:
                if held:
                    self._embed(current=True)
                    self._embed(current=False)
                    return
            self._show_progress()
            self.stop.wait(_QUEUE_SECONDS)

    def _embed(self, *, current: bool) -> None:
        for batch in self._batches(current=current):
            self._running.append(batch)
            if len(self._running) > self._workers.width:
                self._save_oldest()
        while self._running and not self.stop.is_set():
            self._save_oldest()

    def _show_progress(self) -> None:
        self._tally.progress(Progress(stage="embedding", done=self._done, total=max(self._total, self._done)))

    def _count(self) -> int:
        with self._store.reading() as db:
            waiting = vectors.count_waiting(db, self._space)
        self._total, self._counted = self._done + waiting, time.monotonic()
        return waiting

    def _batches(self, *, current: bool) -> Iterator[_Batch]:
        ids: list[int] = []
        finished: list[Run] = []
        for run in self._waiting(current=current):
            for chunk in run.ids:
                if len(ids) == _BATCH:
                    yield self._start(ids, finished)
                    ids, finished = [], []
                if self.stop.is_set():
                    return
                ids.append(chunk)
            finished.append(run)
        if finished:
            yield self._start(ids, finished)

    def _waiting(self, *, current: bool) -> Iterator[Run]:
        after = 0
        while True:
            with self._store.reading() as db:
                runs = vectors.waiting(
                    db, self._space, self._cutter.cutting, current=current, after=after, limit=_VERSIONS_PER_READ
                )
            if not runs:
                return
            yield from runs
            after = runs[-1].version

    def _start(self, ids: list[int], finished: list[Run]) -> _Batch:
        underway = {chunk.hash for batch in self._running for chunk in batch.chunks}
        with self._store.reading() as db:
            distinct = {chunk.hash: chunk for chunk in vectors.unembedded(db, self._space, ids)}
            chunks = [chunk for chunk in distinct.values() if chunk.hash not in underway]
            passages = vectors.passages(db, chunks)
        return _Batch(chunks, finished, len(ids), self._workers.embed(passages) if passages else None)

    def _save_oldest(self) -> None:
        batch = self._running[0]
        made = (
            dict(zip((chunk.hash for chunk in batch.chunks), batch.result.result(), strict=True))
            if batch.result
            else {}
        )
        tokens = sum(chunk.tokens for chunk in batch.chunks)
        with self._store.writing() as db:
            # A document may have been erased while its chunks were being embedded.
            made = {found: made[found] for found in vectors.still_used(db, batch.chunks)}
            vectors.put(db, self._space, made)
            vectors.mark_embedded(db, self._space, batch.finished)
            facts.increase(db, "tokens embedded", tokens)
            facts.increase(db, "embedding cost", self._cutter.embedder.cost(tokens) or 0.0)
        self._running.popleft()
        self._tally.embedded += len(made)
        self._done += batch.covered
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            self._count()
        self._show_progress()
        self._stored()
