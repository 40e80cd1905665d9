"""Parse, cut and store the items that changed, in batches, while the listing goes on."""

import os
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Protocol

from openbook._catalog.items import ItemChange
from openbook._catalog.sources import DIRECT, SourceRow
from openbook._document.dates import doubt_about
from openbook._errors import OpenbookError
from openbook._ingest.cutter import Cutter
from openbook._ingest.declared import with_readers
from openbook._ingest.parsed import Parsed, Reading
from openbook._ingest.parsers.encoded import without_encoded
from openbook._ingest.preparing import version_of
from openbook._ingest.tally import failure, printable
from openbook._ingest.workers import Workers
from openbook._types import Document, Problem

# A batch is stored when it reaches any of these. The time keeps a long add searchable, and a kill cheap.
_BATCH_ITEMS = 2000
_BATCH_CHARACTERS = 4_000_000
_BATCH_SECONDS = 1.0
# How far the listing may run ahead of the parsers.
_WAITING_ITEMS = max(32, 4 * (os.cpu_count() or 1))
_WAITING_BYTES = 200_000_000
# A book's language is judged from its first documents: this many, or all that there are.
_SAMPLE_ITEMS = 200
# Nobody uploads nothing on purpose. It is what a failed export or download leaves.
_EMPTY_UPLOAD = Problem(
    code="empty_upload",
    message="It holds no text, so any earlier version stays. Upload the whole file, or remove the document.",
)


class CutterChoice(Protocol):
    """A new book can't cut anything until its first documents have settled its language and embedder."""

    @property
    def settled(self) -> bool: ...

    def cutter(self, sample: Sequence[str] = ()) -> Cutter: ...


@dataclass
class _Read:
    change: ItemChange
    document: Document
    reading: Reading


class Intake:
    def __init__(
        self, source: SourceRow, workers: Workers, choice: CutterChoice, store: Callable[[list[ItemChange]], None]
    ) -> None:
        self._source, self._workers, self._choice, self._store = source, workers, choice, store
        self._parsing: deque[tuple[ItemChange, Document, Future[Reading]]] = deque()
        self._parsing_bytes = 0
        self._uncut: list[_Read] = []
        self._batch: dict[str, ItemChange] = {}
        self._characters = 0
        self._due = 0.0
        self._pause = _BATCH_SECONDS / 32  # It doubles. The first batches come quickly, so that embedding can start.

    def take(self, change: ItemChange, document: Document | None = None) -> None:
        """Store a change, after reading its document if it has one."""
        if document is None:
            self._queue(change)
        elif document.content is None:
            self._collect(everything=True)  # Keeps the order, which decides between two documents of one id.
            self._cut(_Read(change, document, Reading(documents=(without_encoded(Parsed(text=document.text or "")),))))
        else:
            name = document.filename or self._source.document_id(change.key)
            self._parsing.append((change, replace(document, content=None), self._workers.parse(name, document.content)))
            self._parsing_bytes += len(document.content)
        self.keep_moving()

    def keep_moving(self) -> None:
        if self._parsing:
            self._collect(everything=self._parsing_bytes > _WAITING_BYTES)
        if self._batch and time.monotonic() >= self._due:
            self._flush()

    def finish(self) -> None:
        self._collect(everything=True)
        self._cut_waiting()
        self._flush()

    def _collect(self, *, everything: bool) -> None:
        while self._parsing:
            change, document, future = self._parsing[0]
            if not future.done():
                if not everything and len(self._parsing) < _WAITING_ITEMS * self._workers.width:
                    return
                try:
                    future.result(timeout=_BATCH_SECONDS)
                except TimeoutError:
                    self._flush()  # One slow file must not hold back those before it.
                    continue
            self._parsing.popleft()
            self._cut(_Read(change, document, future.result()))
        self._parsing_bytes = 0

    def _cut(self, read: _Read) -> None:
        self._uncut.append(read)
        self._characters += sum(len(parsed.text) for parsed in read.reading.documents)
        if self._choice.settled or len(self._uncut) >= _SAMPLE_ITEMS or self._characters >= _BATCH_CHARACTERS:
            self._cut_waiting()

    def _cut_waiting(self) -> None:
        reads, self._uncut = self._uncut, []
        if not self._choice.settled:
            texts = (parsed.text.strip() or read.document.title for read in reads for parsed in read.reading.documents)
            if sample := [text for text in texts if text]:
                self._choice.cutter(sample)
        for read in reads:
            self._queue(self._finished(read))

    def _finished(self, read: _Read) -> ItemChange:
        change, reading = read.change, read.reading
        name = self._source.document_id(change.key)

        def member(path: str | None) -> str:
            return f"{name}/{path}" if path else name

        failures = [replace(problem, document=member(problem.document)) for problem in reading.failures]
        warnings = [replace(problem, document=member(problem.document)) for problem in reading.warnings]
        if doubt := doubt_about(read.document.metadata.get("date", "")):
            warnings.append(Problem(document=name, code="ambiguous_date", message=doubt))
        versions = []
        for parsed in reading.documents:
            if not parsed.text.strip() and not read.document.title:
                failures.append(Problem(document=member(parsed.member), code="empty", message="It holds no text."))
                continue
            if not parsed.text.strip():
                parsed = replace(parsed, text=read.document.title or "")
            try:
                parsed, declared, unclear = with_readers(parsed)
                warnings += [replace(unclear, document=member(parsed.member))] if unclear else []
                cutter = self._choice.cutter()
                versions.append(version_of(member(parsed.member), read.document, parsed, cutter, declared))
            except OpenbookError as error:
                if error.code not in ("bad_id", "bad_names", "bad_document", "too_large", "too_deep"):
                    raise  # A model that can't load is not this document's fault.
                failures.append(Problem(document=member(parsed.member), code=error.code, message=error.message))
        change.versions = versions
        if self._source.kind == DIRECT and read.document.text is None and not versions:
            failures = [_EMPTY_UPLOAD if (one.code, one.document) == ("empty", name) else one for one in failures]
        # A file that was emptied no longer says what it said. One that broke may still.
        change.unread = [problem.document or name for problem in failures if problem.code != "empty"]
        change.problems = [failure(problem.document or name, problem) for problem in failures]
        change.problems += [("warnings", printable(problem)) for problem in warnings]
        return change

    def _queue(self, change: ItemChange) -> None:
        if change.key in self._batch:
            self._flush()
        self._batch[change.key] = change
        if len(self._batch) >= _BATCH_ITEMS or self._characters >= _BATCH_CHARACTERS or time.monotonic() >= self._due:
            self._flush()

    def _flush(self) -> None:
        if self._batch:
            batch, self._batch, self._characters = list(self._batch.values()), {}, 0
            self._store(batch)
            self._pause = min(2 * self._pause, _BATCH_SECONDS)
            self._due = time.monotonic() + self._pause
