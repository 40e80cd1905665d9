"""One run of `add` or `sync`: keywords first, with vectors following behind in another thread."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Protocol

from openbook._catalog import access, audiences, facts, items, path_rules, sources, vectors, versions
from openbook._catalog.items import ItemChange, Marks, Regranted
from openbook._catalog.sources import SourceRow
from openbook._catalog.store import Store, Transaction
from openbook._errors import OpenbookError, UsageError
from openbook._indexes.following import Indexes
from openbook._ingest.comparing import Comparison
from openbook._ingest.cutter import Cutter
from openbook._ingest.embedding import Embedding
from openbook._ingest.indexer import INDEXING_SECONDS, Indexer
from openbook._ingest.intake import CutterChoice, Intake
from openbook._ingest.left_out import LeftOut
from openbook._ingest.notices import held, near_names
from openbook._ingest.parsed import Parsed
from openbook._ingest.preparing import check_id, checked, mark
from openbook._ingest.tabulating import tabulate_older
from openbook._ingest.tally import Tally, failure
from openbook._ingest.workers import Workers
from openbook._models.cores import cores
from openbook._protocols import Source
from openbook._scope import NOBODY, THE_OWNER, Rules, both, rules_of
from openbook._types import Document, Metadata, OnProgress, Problem, Progress, SyncReport

Veto = Callable[[Sequence[Regranted]], None]  # It raises to undo the batch that made these changes.

_RECUT_CHUNKS = 2000


class Site(CutterChoice, Protocol):
    """The book that a job works on. Its parts can change once, when the first documents settle its language."""

    @property
    def store(self) -> Store: ...

    @property
    def indexes(self) -> Indexes: ...

    @property
    def notices(self) -> Sequence[Problem]: ...


class Job:
    def __init__(
        self,
        site: Site,
        workers: Workers,
        *,
        embed: bool,
        progress: OnProgress | None,
        who: str = THE_OWNER,
        action: str = "sync",
    ) -> None:
        self._site, self._store, self._workers, self._embed = site, site.store, workers, embed
        self._tally = Tally(progress or (lambda _: None), who, action)
        with self._store.reading() as db:
            self._last_audience, self._last_document = audiences.last_id(db), items.last_document(db)
        self._synced: set[str] = set()  # Sources, and documents that were added one by one.
        self.named: set[str] = set()  # The readers that this run was given.
        self._embedding: Embedding | None = None
        self._behind = ThreadPoolExecutor(1, thread_name_prefix="openbook-vectors")
        self._background: Future[None] | None = None
        self._aides = 0 if embed else cores() - 1  # Embedding needs every core, and takes far longer than the rest.
        self._indexer = Indexer(lambda: site.indexes, may_have_aide=self._aides > 0)
        self._vectors_copied = time.monotonic()
        self._vectors_down = threading.Event()

    def sync(
        self,
        row: SourceRow,
        open_source: Callable[[SourceRow], Source],
        *,
        force: bool = False,
        retry: bool = True,
        only: Collection[str] | None = None,
    ) -> bool:
        """`retry` reads failed files again though they are unchanged.

        With `only`, the source lists just those keys, and the result says whether that was enough.
        """
        with self._store.lock(f"source-{row.id}"):
            row = self._without_the_excluded(row)
            if row.removed:  # While this sync waited. An erased source has no address left to open.
                return True
            self._synced.add(row.name)
            comparison = Comparison(
                self._store,
                row,
                workers=self._workers,
                choice=self._site,
                tally=self._tally,
                stored=self._stored,
                aides=self._aides,
                retry=retry,
                only=only,
            )
            with closing(comparison):
                return comparison.run(partial(open_source, row), force=force)

    def _without_the_excluded(self, row: SourceRow) -> SourceRow:
        """Take out what a new exclusion covers, with its past. It needs no listing, so it counts though that fails."""
        fact = f"exclusions applied to {row.id}"
        with self._store.reading() as db:
            row = sources.by_id(db, row.id)  # It may have changed during the wait for its lock.
            if facts.get(db, fact, []) == list(row.exclude):
                return row
        with self._store.writing() as db:
            covers = LeftOut(db, row).covers
            excluded = {found: name for found, name in sources.documents(db, row.id) if covers(name)}
            self._tally.counts["removed"] += access.withdraw(db, list(excluded))
            self._tally.log(db, list(excluded.values()), "excluded")
            items.remove(db, [item for item, key in items.keys(db, row.id) if covers(row.document_id(key))])
            items.count_again(db, list(excluded))
            if not set(facts.get(db, fact, [])) <= set(row.exclude):
                sources.read_again(db, row.id)  # An archive may have members to bring back.
            facts.put(db, fact, list(row.exclude))
        return row

    def let_in(self, row: SourceRow, rules: Rules) -> None:
        with self._store.writing() as db:
            gained = sources.set_readers(db, row.id, rules) if sources.is_live(db, row.id) else []
        self._tally.widened.update(document for document in gained if document <= self._last_document)

    def upsert(
        self, row: SourceRow, documents: Iterable[Document], rules: Rules | None, metadata: Metadata, veto: Veto | None
    ) -> None:
        """Add documents one by one. Nothing is listed, so nothing is removed."""

        def write(changes: list[ItemChange]) -> None:
            with self._store.writing() as db:
                named = [version.document for change in changes for version in change.versions or ()]
                sources.lift_removals(db, row.id, named)
                given = {change.key: change.rules for change in changes if change.rules is not None}
                stored = items.store(db, row, changes)
                if veto and stored.regranted:
                    veto(stored.regranted)
                self._tally.count(db, stored, given)
            self._synced.update(named)
            self._tally.problems += [problem for change in changes for problem in change.problems or ()]
            self._tally.progress(Progress(stage="reading", done=self._tally.counts.total()))
            self._stored(stored.chunks)

        intake = Intake(row, self._workers, self._site, write, aides=self._aides)
        try:
            for document in documents:
                if not isinstance(document, Document) or not isinstance(document.id, str):
                    raise UsageError(
                        f"Expected a Document whose id is a text, not {document!r:.80}.", code="bad_document"
                    )
                change = ItemChange(key=document.id, marks=Marks(mark(document.id), 0, 0, 0), rules=None, silent=True)
                try:
                    check_id(document.id)
                except OpenbookError as error:
                    self._tally.problems.append(failure(document.id[:200], error))
                    continue
                try:
                    if rules is not None or document.allow is not None:  # With no word on them, it keeps its readers.
                        change.rules, change.silent = NOBODY, False  # Unless they can be read.
                        change.rules = both(rules or (), rules_of(document.allow))
                    ready = checked(document, metadata)
                except OpenbookError as error:
                    # Its readers are kept for the day when it is mended.
                    intake.take(replace(change, problems=[failure(document.id, error)]))
                    continue
                intake.take(change, ready)
        except Exception:
            intake.finish()  # What came before the fault is kept.
            raise
        else:
            intake.finish()
        finally:
            intake.close()

    def log(self, db: Transaction, documents: list[str], detail: str) -> None:
        self._tally.log(db, documents, detail)

    def note(self, kind: str, problem: Problem) -> None:
        self._tally.problems.append((kind, problem))

    def finish(self) -> SyncReport:
        """Cut again what older settings cut, embed what is missing, and bring the indexes up to date."""
        tabulate_older(self._store)
        if self._site.settled:
            self._recut(self._site.cutter())
            self._indexer.finish()
            if self._embed:
                self._finish_vectors()
        with self._store.reading() as db:
            named = self.named | audiences.names_since(db, self._last_audience)
            holds = [
                hold
                for hold in path_rules.holds_in_force(db)
                if {hold.path, hold.path.partition("/")[0]} & self._synced
            ]
            notices = [*map(held, holds), *near_names(db, named), *self._site.notices]
        self._tally.problems += [("warnings", notice) for notice in notices]
        return self._tally.report()

    def close(self) -> None:
        if self._embedding:
            self._embedding.stop.set()
        self._indexer.close()
        self._workers.close()
        self._behind.shutdown()

    def _stored(self, chunks: int) -> None:
        if not self._site.settled:
            return
        if self._embed and (self._background is None or (self._background.done() and not self._background.exception())):
            self._background = self._behind.submit(self._embedder().run)
        self._indexer.note(chunks)

    def _embedder(self) -> Embedding:
        if self._embedding is None:
            self._embedding = Embedding(self._store, self._site.cutter(), self._workers, self._tally, self._embedded)
        return self._embedding

    def _embedded(self) -> None:
        if time.monotonic() - self._vectors_copied > INDEXING_SECONDS and not self._vectors_down.is_set():
            self._copy_vectors()

    def _copy_vectors(self) -> None:
        with self._outage_is_a_warning(), self._store.reading() as db:
            self._site.indexes.vectors(db)
        self._vectors_copied = time.monotonic()

    @contextmanager
    def _outage_is_a_warning(self) -> Iterator[None]:
        try:
            yield
        except OpenbookError as error:
            if error.code != "vectors_unavailable":
                raise
            self._vectors_down.set()
            message = f"{error.message} The vectors are safe in the book, and are copied when it is back."
            self.note("warnings", Problem(code=error.code, message=message))

    def _finish_vectors(self) -> None:
        if self._background:
            self._background.result()
        self._embedder().run()
        self._copy_vectors()
        space = self._site.indexes.space
        with self._store.reading() as db:
            untidy = facts.get(db, "unused vectors") and not vectors.count_waiting(db, space)
        if untidy:
            with self._store.writing() as db:
                if not vectors.count_waiting(db, space):
                    vectors.delete_unused(db, keep_space=space)
            self._site.indexes.delete_others()

    def _recut(self, cutter: Cutter) -> None:
        with self._store.reading() as db:
            total = versions.count_cut_otherwise(db, cutter.cutting)
        done = after = 0
        while done < total:
            with self._store.reading() as db:
                batch = versions.cut_otherwise(db, cutter.cutting, after=after, chunks=_RECUT_CHUNKS)
            if not batch:
                return
            chunks = {
                old.version: cutter.chunks(Parsed(text=old.text, title=old.title, pages=old.pages, syntax=old.syntax))
                for old in batch
            }
            with self._store.writing() as db:
                versions.replace_chunks(db, chunks, cutter.cutting)
            done, after = done + len(batch), batch[-1].version
            self._tally.progress(Progress(stage="cutting", done=done, total=total))
            self._stored(sum(map(len, chunks.values())))
