"""Parse, cut and store the items that changed, in batches, while the listing goes on."""

import os
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Protocol

from openbook._catalog.items import ItemChange
from openbook._catalog.sources import DIRECT, SourceRow
from openbook._ingest.cutter import Cutter
from openbook._ingest.drafting import Drafting, Read
from openbook._ingest.parsed import Reading
from openbook._ingest.workers import Workers
from openbook._types import Document

# A batch is stored when it reaches any of these. The time keeps a long add searchable, and a kill cheap.
_BATCH_ITEMS = 5000
_BATCH_CHARACTERS = 4_000_000
_BATCH_SECONDS = 1.0
# How far the listing may run ahead of the parsers.
_WAITING_ITEMS = max(32, 4 * (os.cpu_count() or 1))
_WAITING_BYTES = 200_000_000
# A book's language is judged from its first documents: this many, or all that there are.
_SAMPLE_ITEMS = 200


class CutterChoice(Protocol):
    """A new book can't cut anything until its first documents have settled its language and embedder."""

    @property
    def settled(self) -> bool: ...

    def cutter(self, sample: Sequence[str] = ()) -> Cutter: ...


class Intake:
    def __init__(
        self,
        source: SourceRow,
        workers: Workers,
        choice: CutterChoice,
        store: Callable[[list[ItemChange]], None],
        *,
        aides: int,
    ) -> None:
        self._source, self._workers, self._choice, self._store = source, workers, choice, store
        self._parsing: deque[tuple[ItemChange, Document, Future[Reading]]] = deque()
        self._parsing_bytes = 0
        self._uncut: list[tuple[ItemChange, Read]] = []
        self._drafting = Drafting(choice.cutter, self._queue, aides=aides)
        self._batch: dict[str, ItemChange] = {}
        self._characters = self._uncut_characters = 0
        self._due = 0.0
        self._pause = _BATCH_SECONDS / 32  # It doubles. The first batches come quickly, so that embedding can start.

    def take(self, change: ItemChange, document: Document | None = None) -> None:
        """Store a change, after reading its document if it has one."""
        if document is None:
            self._drafting.take(change, None)
        elif document.content is None:
            self._collect(everything=True)  # Keeps the order, which decides between two documents of one id.
            self._cut(change, document, None)
        else:
            name = document.filename or self._source.document_id(change.key)
            self._parsing.append((change, replace(document, content=None), self._workers.parse(name, document.content)))
            self._parsing_bytes += len(document.content)
        self.keep_moving()

    def keep_moving(self) -> None:
        if self._parsing:
            self._collect(everything=self._parsing_bytes > _WAITING_BYTES)
        self._drafting.keep_moving()
        if self._batch and time.monotonic() >= self._due:
            self._flush()

    def finish(self) -> None:
        self._collect(everything=True)
        self._cut_waiting()
        self._drafting.finish()
        self._flush()

    def close(self) -> None:
        self._drafting.close()

    def _collect(self, *, everything: bool) -> None:
        while self._parsing:
            change, document, future = self._parsing[0]
            if not future.done():
                if not everything and len(self._parsing) < _WAITING_ITEMS * self._workers.width:
                    return
                try:
                    future.result(timeout=_BATCH_SECONDS)
                except TimeoutError:
                    self._drafting.finish()  # One slow file must not hold back those before it.
                    self._flush()
                    continue
            self._parsing.popleft()
            self._cut(change, document, future.result())
        self._parsing_bytes = 0

    def _cut(self, change: ItemChange, document: Document, parsed: Reading | None) -> None:
        read = Read(self._source.document_id(change.key), document, parsed, self._source.kind == DIRECT)
        if self._choice.settled and not self._uncut:
            self._drafting.take(change, read)
            return
        self._uncut.append((change, read))
        self._uncut_characters += sum(len(one.text) for one in read.reading.documents)
        if self._choice.settled or len(self._uncut) >= _SAMPLE_ITEMS or self._uncut_characters >= _BATCH_CHARACTERS:
            self._cut_waiting()

    def _cut_waiting(self) -> None:
        reads, self._uncut, self._uncut_characters = self._uncut, [], 0
        if not self._choice.settled:
            texts = (one.text.strip() or read.document.title for _, read in reads for one in read.reading.documents)
            if sample := [text for text in texts if text]:
                self._choice.cutter(sample)
        for change, read in reads:
            self._drafting.take(change, read)

    def _queue(self, change: ItemChange) -> None:
        if change.key in self._batch:
            self._flush()
        self._batch[change.key] = change
        for version in change.versions or ():
            self._characters += len(version.text)
        if len(self._batch) >= _BATCH_ITEMS or self._characters >= _BATCH_CHARACTERS or time.monotonic() >= self._due:
            self._flush()

    def _flush(self) -> None:
        if self._batch:
            batch, self._batch, self._characters = list(self._batch.values()), {}, 0
            self._store(batch)
            self._pause = min(2 * self._pause, _BATCH_SECONDS)
            self._due = time.monotonic() + self._pause
