"""Turn what was read into versions, in the order that it came: here at first, and on the other cores in a long run."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from openbook._catalog.items import ItemChange
from openbook._catalog.versions import NewVersion
from openbook._document.dates import doubt_about
from openbook._errors import OpenbookError
from openbook._ingest.cutter import Cutter
from openbook._ingest.declared import with_readers
from openbook._ingest.parsed import Parsed, Reading
from openbook._ingest.parsers.encoded import without_encoded
from openbook._ingest.preparing import version_of
from openbook._ingest.processes import Aide
from openbook._ingest.tally import failure, printable
from openbook._models.embedders import load_embedder
from openbook._models.local import LocalTokenizer
from openbook._settings import Settings
from openbook._types import Document, Problem

# An aide takes about as long to start as this much takes to draft, so a smaller add never has one.
_ALONE_CHARACTERS = 800_000
_ITEM_CHARACTERS = 500  # What a document costs whatever its length, in characters that cost as much.
_PARCEL_CHARACTERS = 300_000  # Some 50 ms of work, which is ten times the cost of a hand-over.
_PARCEL_SECONDS = 1.0  # A slow source's documents wait no longer for company.
_PARCELS_AHEAD = 8  # For each aide: enough to keep it busy while a batch is stored.
_LARGEST_SENT = 4_000_000  # Characters and bytes. A larger document is not worth its copies in memory.

# Nobody uploads nothing on purpose. It is what a failed export or download leaves.
_EMPTY_UPLOAD = Problem(
    code="empty_upload",
    message="It holds no text, so any earlier version stays. Upload the whole file, or remove the document.",
)


class Read(NamedTuple):
    name: str
    document: Document
    parsed: Reading | None  # None where the document came as text.
    is_direct: bool  # It belongs to no source.

    @property
    def reading(self) -> Reading:
        return self.parsed or Reading(documents=(without_encoded(Parsed(text=self.document.text or "")),))

    @property
    def size(self) -> int:
        if self.parsed is None:
            return len(self.document.text or "")
        return sum(
            len(one.text) + len(one.pdf or b"") + sum(len(figure.image) for figure in one.figures)
            for one in self.parsed.documents
        )


_Draft = tuple[list[NewVersion], list[str], list[tuple[str, Problem]]]  # An item's versions, unread and problems.
_Parcel = list[tuple[ItemChange, Read | None]]


class Drafting:
    """Passes each change on to `done`, with its versions. It starts up to `aides` processes, one at a time."""

    def __init__(self, cutter: Callable[[], Cutter], done: Callable[[ItemChange], None], *, aides: int) -> None:
        self._cutter, self._done, self._most_aides = cutter, done, aides
        self._aides: list[Aide] = []
        self._starting: tuple[Aide, Future[list[_Draft]]] | None = None
        self._sent: deque[tuple[_Parcel, Future[list[_Draft]]]] = deque()
        self._parcel: _Parcel = []
        self._characters, self._due, self._turn = 0, 0.0, 0

    def take(self, change: ItemChange, read: Read | None) -> None:
        size = _ITEM_CHARACTERS + (read.size if read else 0)
        self._characters += size
        if self._aides and size <= _LARGEST_SENT:
            if not self._parcel:
                self._due = time.monotonic() + _PARCEL_SECONDS
            self._parcel.append((change, read))
            if self._characters >= _PARCEL_CHARACTERS:
                self._send()
            return
        self.finish()
        self._pass_on([(change, read)], None)
        if read and self._characters >= _ALONE_CHARACTERS:
            self._recruit()

    def keep_moving(self) -> None:
        if self._parcel and time.monotonic() >= self._due:
            self.finish()
        while self._sent and self._sent[0][1].done():
            self._receive()

    def finish(self) -> None:
        if self._parcel:
            self._send()
        while self._sent:
            self._receive()

    def close(self) -> None:
        aides = [*self._aides, *(self._starting or ())[:1]]
        self._aides, self._starting, self._most_aides = [], None, 0
        for aide in aides:
            aide.close()

    def _send(self) -> None:
        parcel, self._parcel, self._characters, self._turn = self._parcel, [], 0, self._turn + 1
        self._sent.append((parcel, self._call(self._aides[self._turn % len(self._aides)], parcel)))
        if len(self._sent) > _PARCELS_AHEAD * len(self._aides):
            if not self._sent[0][1].done():
                self._recruit()
            self._receive()

    def _call(self, aide: Aide, parcel: _Parcel) -> Future[list[_Draft]]:
        cutter = self._cutter()
        return aide.call(partial(_drafts, cutter.settings, cutter.cutting, [read for _, read in parcel if read]))

    def _receive(self) -> None:
        parcel, future = self._sent.popleft()
        if future.cancelled() or future.exception():
            self.close()
            self._pass_on(parcel, None)
            while self._sent:
                self._pass_on(self._sent.popleft()[0], None)
            parcel, self._parcel = self._parcel, []
            self._pass_on(parcel, None)
        else:
            self._pass_on(parcel, future.result())

    def _pass_on(self, parcel: _Parcel, drafts: list[_Draft] | None) -> None:
        given = iter(drafts or ())
        for change, read in parcel:
            if read:
                change.versions, change.unread, change.problems = next(given, None) or _draft(read, self._cutter)
            self._done(change)

    def _recruit(self) -> None:
        """An aide joins once it has loaded the tokenizer, so nothing waits for that."""
        if self._starting:
            aide, loaded = self._starting
            if loaded.done() and not loaded.exception():
                self._aides.append(aide)
                self._starting = None
        elif len(self._aides) < self._most_aides and _can_be_made_elsewhere(self._cutter()):
            aide = Aide()
            self._starting = aide, self._call(aide, [])


def _can_be_made_elsewhere(cutter: Cutter) -> bool:
    """The settings don't describe a user's own embedder, and a service or a network is not for an aide to run."""
    return isinstance(cutter.embedder.tokenizer, LocalTokenizer) and cutter.settings.chunking_method != "semantic"


def _drafts(settings: Settings, cutting: str, reads: Sequence[Read]) -> list[_Draft]:
    cutter = Cutter(settings, _embedder(settings.embedder))
    if cutter.cutting != cutting or not cutter.embedder.tokenizer.limit:
        raise RuntimeError("This process has another model.")
    return [_draft(read, lambda: cutter) for read in reads]


_embedder = cache(load_embedder)


def _draft(read: Read, cutter: Callable[[], Cutter]) -> _Draft:
    name, document, reading = read.name, read.document, read.reading

    def member(path: str | None) -> str:
        return f"{name}/{path}" if path else name

    failures = [replace(problem, document=member(problem.document)) for problem in reading.failures]
    warnings = [replace(problem, document=member(problem.document)) for problem in reading.warnings]
    if doubt := doubt_about(document.metadata.get("date", "")):
        warnings.append(Problem(document=name, code="ambiguous_date", message=doubt))
    versions = []
    for parsed in reading.documents:
        if not parsed.text.strip():
            if not document.title:
                failures.append(Problem(document=member(parsed.member), code="empty", message="It holds no text."))
                continue
            parsed = replace(parsed, text=document.title)
        try:
            parsed, declared, unclear = with_readers(parsed)
            warnings += [replace(unclear, document=member(parsed.member))] if unclear else []
            versions.append(version_of(member(parsed.member), document, parsed, cutter(), declared))
        except OpenbookError as error:
            if error.code not in ("bad_id", "bad_names", "bad_document", "too_large", "too_deep"):
                raise  # A model that can't load is not this document's fault.
            failures.append(Problem(document=member(parsed.member), code=error.code, message=error.message))
    if read.is_direct and document.text is None and not versions:
        failures = [_EMPTY_UPLOAD if (one.code, one.document) == ("empty", name) else one for one in failures]
    # A file that was emptied no longer says what it said. One that broke may still.
    unread = [problem.document or name for problem in failures if problem.code != "empty"]
    problems = [failure(problem.document or name, problem) for problem in failures]
    return versions, unread, problems + [("warnings", printable(problem)) for problem in warnings]
