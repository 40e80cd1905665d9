"""A scratch copy of the documents in scope, on which settings can be tried one after another."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from openbook._catalog import census, facts, holdings, reading
from openbook._catalog.store import Store
from openbook._evaluate.runs.remembering import RememberingEmbedder
from openbook._evaluate.runs.running import Runner
from openbook._indexes.following import Indexes
from openbook._ingest.cutter import Cutter
from openbook._ingest.job import Job
from openbook._ingest.workers import LocalWorkers
from openbook._owner import configuring
from openbook._owner.scratch import keep_to_itself, scratch_book
from openbook._scope import Scope
from openbook._types import OnProgress, Problem
from openbook._wiring import Wiring


class Workbench:
    def __init__(self, book: Wiring, scratch: Wiring, spare: Store, scope: Scope, progress: OnProgress | None) -> None:
        self._book, self._scratch, self._progress = book, scratch, progress
        self.original = book.settings()
        self.embedder = RememberingEmbedder(book.embedder(self.original), book.store, spare)
        with book.store.reading() as source, scratch.store.writing() as target:
            holdings.copy_versions(source, target, [run.version for run in reading.runs_in(source, scope)])
            keep_to_itself(target)
        self.runner = Runner(scratch, scope, embedder=self.embedder)
        self._changed: set[str] = set()

    def use(self, changes: Mapping[str, Any]) -> int:
        """Take the book's settings with these changes, index by them, and count the chunks."""
        self._changed |= changes.keys()
        values = self.original.changed(changes).as_mapping()
        with self._scratch.store.writing() as db:
            facts.save_settings(db, {key: values[key] for key in self._changed})
        self.runner.settings = self._scratch.settings()
        self._reindex(self._scratch)
        with self._scratch.store.reading() as db:
            return census.all_chunks(db)

    def apply(self, changes: Mapping[str, Any]) -> tuple[Problem, ...]:
        """Change the real book, with the vectors that the trials have already made."""
        configuring.change(self._book, changes)
        return self._reindex(self._book)

    def _reindex(self, wiring: Wiring) -> tuple[Problem, ...]:
        settings = wiring.settings()
        site = _Site(wiring.store, wiring.indexes(settings), Cutter(settings, self.embedder.encoder))
        with closing(Job(site, LocalWorkers(site.cutter), embed=True, progress=self._progress)) as job:
            return job.finish().warnings


@contextmanager
def workbench(book: Wiring, scope: Scope, progress: OnProgress | None) -> Iterator[Workbench]:
    # A book deletes the vectors that it no longer uses, so those of earlier trials are kept in a second one.
    with scratch_book(book) as scratch, scratch_book(book) as spare:
        yield Workbench(book, scratch, spare.store, scope, progress)


@dataclass
class _Site:
    """A book as a sync sees it, but with the embedder that remembers."""

    store: Store
    indexes: Indexes
    only_cutter: Cutter
    settled: bool = True
    notices: Sequence[Problem] = ()

    def cutter(self, sample: Sequence[str] = ()) -> Cutter:
        return self.only_cutter
