"""`sync --watch`: follow folders as they change, run the schedules, and poll the sources that have none.

A saved file is read on its own, so that an edit is searchable at once in a folder of any size. Anything
that may delete (a removal, a rename, a changed .gitignore) gets a complete listing, as in any sync.
"""

import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field, fields
from functools import partial, reduce
from pathlib import Path

from openbook._cancelling import Cancelled
from openbook._catalog import schedules, sources
from openbook._catalog.sources import OWN
from openbook._errors import OpenbookError
from openbook._ingest.job import Job
from openbook._ingest.parsers.conversations.slack_export import may_belong
from openbook._ingest.sources.ignoring import is_clutter_path
from openbook._ingest.sources.local import printable
from openbook._owner import adding, site
from openbook._owner.scheduling import Scheduler
from openbook._types import OnProgress, Problem, Progress, SyncReport
from openbook._wiring import Wiring

_QUIET_MS = 100  # An editor's save is several events. They count as one once this long has passed without any.
_LONGEST_BURST_MS = 1000
_LOOK_UP_MS = 500  # How often the watch looks for a stop, a poll that is due, or a change in the book's sources.
_RETRY_SECONDS = 5.0
_ONE_REPORT_SECONDS = 0.5  # Embedding that ends this soon is reported together with its edit.
_MOST_SINGLE_FILES = 200

_Root = tuple[int, Path, int]  # A source's id, its path, and the inode that is watched.


@dataclass
class _Work:
    is_poll: bool = False
    whole: set[int] = field(default_factory=set)
    files: dict[int, set[str]] = field(default_factory=dict)


class Watch:
    """With `schedules_only`, it leaves alone every source that is not due."""

    def __init__(
        self,
        wiring: Wiring,
        name: str | None,
        *,
        stop: threading.Event,
        every: float = 300,
        vectors: bool = True,
        progress: OnProgress | None = None,
        schedules_only: bool = False,
    ) -> None:
        self._wiring, self._name, self._every, self._vectors = wiring, name, every, vectors
        self._stop, self._progress = stop, progress
        self._rows = [] if schedules_only else adding.to_sync(wiring, name)
        self._schedules_only = schedules_only
        self._scheduled: set[int] = set()
        self._next_poll = 0.0
        self._first, self._unembedded, self._closed = True, False, False
        self._behind = ThreadPoolExecutor(1, thread_name_prefix="openbook-watch")
        self._embedding: Future[SyncReport] | None = None

    def reports(self) -> Generator[SyncReport, None, None]:
        """The first sync's report, then one whenever a sync changed something or met other problems than the last."""
        known: set[Problem] | None = set() if self._schedules_only else None
        scheduler = Scheduler(self._wiring, self._name, self._report_or_stop)
        try:
            for work in self._rounds():
                ended = list(scheduler.reports())
                if not (ended or work.is_poll or work.whole or work.files or self._embedding or self._unembedded):
                    continue
                self._unembedded |= self._vectors and bool(ended)
                report = reduce(_joined, ended, self._sync(work))
                problems = {*report.failed, *report.warnings}
                if (
                    known is None
                    or report.added
                    or report.updated
                    or report.removed
                    or report.widened
                    or report.embedded
                    or problems - known
                ):
                    yield report
                known = problems if known is None or work.is_poll else known | problems
        except Cancelled:
            return
        finally:
            self._closed = True
            scheduler.close()
            self._behind.shutdown()

    def _rounds(self) -> Iterator[_Work]:
        if self._schedules_only:
            with self._wiring.store.reading() as db:  # A restart may have cut their embedding short.
                is_tended = any(one.every for one in schedules.every(db).values())
                self._unembedded = self._vectors and (is_tended or any(row.connection for row in sources.every(db)))
        while not self._stop.is_set():
            roots = self._roots()
            self._next_poll = 0.0  # Whatever happened while nothing watched is found by a complete sync.
            with closing(self._changes(roots)) as changes:
                for paths in changes:
                    work = self._work_for(paths, roots)
                    if time.monotonic() >= self._next_poll:
                        work.is_poll = True
                        work.whole |= {row.id for row in self._rows if self._first or row.id not in self._scheduled}
                        work.whole |= set() if self._next_poll else {source for source, _, _ in roots}
                        self._next_poll = time.monotonic() + self._every
                    yield work
                    if self._roots() != roots:
                        break

    def _roots(self) -> list[_Root]:
        if self._schedules_only:
            return []
        try:
            self._rows = adding.to_sync(self._wiring, self._name)
            with self._wiring.store.reading() as db:
                self._scheduled = {source for source, one in schedules.every(db).items() if one.every or one.wanted}
        except OpenbookError as error:
            if error.code == "not_found":
                raise
        roots = []
        for row in self._rows:
            path = Path(row.address).resolve()
            if row.kind == "path" and path.exists():
                # A single file is watched through its folder, since saving by rename replaces it.
                roots.append((row.id, path, (path if path.is_dir() else path.parent).stat().st_ino))
        return roots

    def _changes(self, roots: Sequence[_Root]) -> Generator[set[Path], None, None]:
        """The paths that changed; at least an empty set every half second."""
        import watchfiles

        folders = {path if path.is_dir() else path.parent for _, path, _ in roots}
        try:
            if folders:
                for events in watchfiles.watch(
                    *folders,
                    watch_filter=None,
                    debounce=_LONGEST_BURST_MS,
                    step=_QUIET_MS,
                    rust_timeout=_LOOK_UP_MS,
                    yield_on_timeout=True,
                    stop_event=self._stop,
                    recursive=any(path.is_dir() for _, path, _ in roots),
                    ignore_permission_denied=True,
                ):
                    yield {Path(path) for _, path in events}
        except (OSError, RuntimeError):  # The system has no watches left, or a folder has just gone. List them instead.
            while not self._stop.is_set():
                yield {path for _, path, _ in roots}
                self._stop.wait(_RETRY_SECONDS)
        while not self._stop.is_set():
            yield set()
            self._stop.wait(_LOOK_UP_MS / 1000)

    def _work_for(self, paths: set[Path], roots: Sequence[_Root]) -> _Work:
        work, book = _Work(), Path(self._wiring.store.location).resolve()
        for source, root, _ in roots:
            for path in paths:
                if not path.is_relative_to(root) or path.is_relative_to(book):
                    continue
                key = printable(path.relative_to(root).as_posix())
                if path == root or path.name == ".gitignore" or may_belong(key):
                    work.whole.add(source)
                elif not is_clutter_path(key):
                    if path.is_file():
                        work.files.setdefault(source, set()).add(key)
                    if not path.is_file() or path.suffix.lower() in (".jsonl", ".ndjson"):  # Records may have gone.
                        work.whole.add(source)
        return work

    def _sync(self, work: _Work) -> SyncReport:
        first, self._first = self._first, False

        def read(job: Job) -> None:
            for row in self._rows:
                files = work.files.get(row.id, set())
                if row.id in work.whole or len(files) > _MOST_SINGLE_FILES:
                    if first or row.kind != OWN or row.name in self._wiring.own_sources:
                        adding.sync_one(self._wiring, job, row, retry=first)
                elif files and not job.sync(row, partial(adding.opened, only=files), retry=False, only=files):
                    adding.sync_one(self._wiring, job, row, retry=False)

        report = SyncReport()
        if work.whole or work.files:
            report, self._unembedded = self._run(read, vectors=False), self._vectors
        # Embedding has a thread of its own, so that an edit never waits behind hours of it.
        if self._unembedded and self._embedding is None:
            self._embedding, self._unembedded = self._behind.submit(self._run, lambda _: None, vectors=True), False
            wait([self._embedding], timeout=_ONE_REPORT_SECONDS)
        if self._embedding and self._embedding.done():
            behind, self._embedding = self._embedding.result(), None
            report = _joined(report, behind)
        return report

    def _run(self, read: Callable[[Job], None], *, vectors: bool) -> SyncReport:
        try:
            with site.job(self._wiring, vectors=vectors, dask=None, progress=self._report_or_stop) as job:
                read(job)
                return job.finish()
        except OpenbookError as error:  # An outage of the database or the embedder must not end the watch.
            self._next_poll = min(self._next_poll, time.monotonic() + _RETRY_SECONDS)
            return SyncReport(failed=(Problem(code=error.code, message=error.message),))

    def _report_or_stop(self, progress: Progress) -> None:
        if self._stop.is_set() or self._closed:
            raise Cancelled
        if self._progress:
            self._progress(progress)


def _joined(one: SyncReport, other: SyncReport) -> SyncReport:
    parts = (part.name for part in fields(one) if part.name != "estimate")
    return SyncReport(**{part: getattr(one, part) + getattr(other, part) for part in parts})
