"""Keep a book's indexes in step with its log.

One rule serves a crash, a second process and a second server: catch up before you search. Only a full disk excuses it.
An index that is behind is then safe to search, since the catalog decides what exists and who may see it.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from openbook import _forking
from openbook._catalog import census, log, vectors
from openbook._catalog.disk import NO_ROOM, size_of, storage_error
from openbook._catalog.opening import store_at
from openbook._catalog.store import Store, Transaction
from openbook._errors import OpenbookError
from openbook._indexes.keywords import KeywordIndex, KeywordView, folder_name
from openbook._indexes.terms_index import IndexDamaged
from openbook._indexes.vectors import open_vector_index
from openbook._protocols import VectorIndex
from openbook._settings import Settings

T = TypeVar("T")

_CHUNKS_PER_READ = 2000
_CHUNKS_PER_COMMIT = 50_000  # An index may hold its writes in memory until they commit.
_IN_A_FOLDER = ("builtin", "faiss")
_CHUNKS_IN_MEMORY = 20_000  # A few seconds of indexing. Past this, a search that misses the latest changes is better.
_RETRY_SECONDS = 10  # Between tries to write to a full disk, each of which may index a great deal in vain.


class Indexes:
    """The indexes that one set of settings calls for. Others' settings lead to other folders."""

    def __init__(self, store: Store, book_id: str, settings: Settings, space: str, own: VectorIndex | None) -> None:
        self.space = space
        self._store, self._book_id, self._settings, self._own = store, book_id, settings, own
        self._root = store.index_folder(book_id)
        self._keywords_name = folder_name(settings.language or "en")
        home = f"{book_id} {space} {settings.vectors_metric} {settings.vectors_url}"
        self._collection = hashlib.sha256(home.encode()).hexdigest()[:16]
        self._vectors_name = f"vectors-{settings.vectors_index}-{self._collection}"
        self._view: KeywordView | None = None
        self._in_memory: KeywordIndex | None = None
        self._full_until = {"keywords": 0.0, "vectors": 0.0}
        self._own_process()
        _forking.in_child(self, Indexes._own_process)

    def _own_process(self) -> None:
        """A child of a fork must neither use nor close its parent's connections and stand-in."""
        self._vector_index: VectorIndex | None = self._own
        self._opening = threading.RLock()
        self._cleanup = ExitStack()
        for made_on_first_use in ("_folder", "_keyword_index"):
            vars(self).pop(made_on_first_use, None)

    @property
    def is_full(self) -> bool:
        """Whether the disk has lately had no room for an index."""
        return time.monotonic() < max(self._full_until.values())

    def keywords_to_search(self, db: Transaction) -> KeywordView:
        """Like `keywords`. On a full disk it is built in memory, or else it is as far as it got."""
        if view := self._unless_full("keywords", lambda: self.keywords(db)):
            self._in_memory = None
            return view
        behind = KeywordIndex(self._root / self._keywords_name, self._settings.language or "en").view()
        with self._opening, self._store.reading() as latest:
            if behind and behind.can_follow(latest) and behind.chunks.size > _CHUNKS_IN_MEMORY:
                return behind
            index = self._in_memory or KeywordIndex(self._root, self._settings.language or "en", in_memory=True)
            index.catch_up(latest)
            self._in_memory, view = index, index.view()
        assert view
        return view

    def vectors_to_search(self, db: Transaction) -> VectorIndex | None:
        """Like `vectors`. On a full disk it is as far as it got, or None if it comes from another history."""
        if (index := self._unless_full("vectors", lambda: self.vectors(db))) is not None:
            return index
        index = self._open_vectors(self._root)
        return index if log.holds(db, index.position()) else None

    def _unless_full(self, name: str, caught_up: Callable[[], T]) -> T | None:
        if time.monotonic() >= self._full_until[name]:
            try:
                return caught_up()
            except OpenbookError as error:
                if error.code != "disk_full" and getattr(error.__cause__, "errno", None) not in NO_ROOM:
                    raise
                self._full_until[name] = time.monotonic() + _RETRY_SECONDS
        return None

    def keywords(self, db: Transaction) -> KeywordView:
        """The keyword index, holding at least all that this snapshot does."""
        head, view = log.head(db, "keywords"), self._view
        if view is None or view.position != head:
            view = self._keyword_index.view()
            if view is None or not self._covers(view.position, head):
                view = self._catch_up_keywords()
            self._view = view
        self._full_until["keywords"] = 0.0
        return view

    def vectors(self, db: Transaction) -> VectorIndex:
        """The vector index, holding at least all that this snapshot does."""
        index = self._open_vectors(self._root)
        if not self._covers(index.position(), log.head(db, "vectors")):
            if self._folder != self._root and self._own is None:
                index = self._open_vectors(self._folder, again=True)
            with self._lock("vectors"), self._shared_lock(), self._store.reading() as latest:
                _catch_up_vectors(latest, index, self.space)
        self._full_until["vectors"] = 0.0
        return index

    def catch_up(self, *, with_vectors: bool) -> None:
        with self._store.reading() as db:
            self.keywords(db)
            if with_vectors:
                self.vectors(db)

    def keywords_errand(self) -> Callable[[], None]:
        """A call by which another process brings the keyword index up to date."""
        return partial(_catch_up_there, self._store.url or self._store.location, self._book_id, self._settings)

    def repair_keywords(self) -> None:
        with self._lock("keywords"):
            self._view = None
            self._keyword_index.destroy()

    def keywords_match(self, db: Transaction) -> bool:
        """Whether the index holds as many chunks as the catalog. One that has moved on since can't be judged."""
        self._view = None
        view = self.keywords(db)
        return view.position != log.head(db, "keywords") or view.chunks.size == census.all_chunks(db)

    def open_vectors(self) -> None:
        """Fail now if the index's extra or address is missing."""
        self._open_vectors(self._root)

    def clear_vectors(self) -> None:
        with self._lock("vectors"), self._shared_lock():
            self._open_vectors(self._root).clear()

    def delete_others(self) -> None:
        """Delete the indexes of earlier settings and releases."""
        for folder in (*self._root.glob("keywords-[0-9]*.[0-9]*-*"), *self._root.glob("vectors-*-" + "[0-9a-f]" * 16)):
            if folder.name not in (self._keywords_name, self._vectors_name):
                shutil.rmtree(folder, ignore_errors=True)

    def size(self) -> int:
        return size_of(Path(folder, name) for folder, _, names in os.walk(self._root) for name in names)

    def close(self) -> None:
        self._view = self._in_memory = None
        self._cleanup.close()

    @cached_property
    def _folder(self) -> Path:
        """Where indexes are written. Even reading tantivy takes a lock, so a read-only book needs a stand-in."""
        if os.access(next(path for path in (self._root, *self._root.parents) if path.exists()), os.W_OK):
            return self._root
        stand_in = Path(tempfile.mkdtemp(prefix="openbook-"))
        self._cleanup.callback(weakref.finalize(self, _remove_own, stand_in, os.getpid()))
        for path in (self._root / self._keywords_name).glob("*/*"):
            copy = stand_in / path.relative_to(self._root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".json":
                shutil.copyfile(path, copy)
            elif path.suffix != ".lock":
                copy.symlink_to(path)  # Segments never change.
        return stand_in

    @cached_property
    def _keyword_index(self) -> KeywordIndex:
        return KeywordIndex(self._folder / self._keywords_name, self._settings.language or "en")

    def _open_vectors(self, root: Path, *, again: bool = False) -> VectorIndex:
        with self._opening:
            if self._vector_index is None or again:
                kind = self._settings.vectors_index
                url = self._settings.vectors_url or (self._store.url if kind == "pgvector" else None)
                opened = open_vector_index(
                    kind,
                    folder=root / self._vectors_name,
                    url=url,
                    name=self._collection,
                    metric=self._settings.vectors_metric,
                )
                self._cleanup.callback(opened.close)
                self._vector_index = opened
            return self._vector_index

    def _covers(self, position: int, head: int) -> bool:
        if position <= head:
            return position == head
        with self._store.reading() as latest:  # It is ahead of the snapshot, or it comes from another history.
            return log.holds(latest, position)

    def _catch_up_keywords(self) -> KeywordView:
        with self._lock("keywords"), self._store.reading() as latest:
            try:
                self._keyword_index.catch_up(latest)
            except IndexDamaged:
                self._keyword_index.destroy()
                self._keyword_index.catch_up(latest)
            view = self._keyword_index.view()
        if view is None:
            raise OpenbookError(f"Can't open the keyword index in {self._folder}. Check the disk.", code="storage")
        return view

    @contextmanager
    def _lock(self, name: str) -> Iterator[None]:
        from filelock import FileLock

        _forking.wait_ahead_of("filelock")
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self._folder / f"{name}.lock"):
                yield
        except OSError as error:
            raise storage_error(error, str(self._folder)) from error

    @contextmanager
    def _shared_lock(self) -> Iterator[None]:
        """Servers on other machines write to the same vector database."""
        with ExitStack() as stack:
            if self._store.url and self._settings.vectors_index not in _IN_A_FOLDER:
                stack.enter_context(self._store.lock("vector index"))
            yield


def _catch_up_there(location: str, book_id: str, settings: Settings) -> None:
    with closing(store_at(location)) as store, closing(Indexes(store, book_id, settings, "", None)) as indexes:
        indexes.catch_up(with_vectors=False)


def _remove_own(folder: Path, process: int) -> None:
    if os.getpid() == process:
        shutil.rmtree(folder, ignore_errors=True)


def _catch_up_vectors(db: Transaction, index: VectorIndex, space: str) -> None:
    position = committed = index.position()
    if position == 0 or not log.holds(db, position):
        index.clear()
        position = committed = 0
    unsaved = 0
    while changes := log.after(db, position, "vectors", chunks=_CHUNKS_PER_READ):
        # Only chunks that still exist are added, so an index that started empty has nothing to drop.
        dropped = [chunk for change in changes if committed and change.kind != "embed" for chunk in change.run.ids]
        if dropped:
            index.delete(np.array(dropped, dtype=np.int64))
        embedded = [chunk for change in changes if change.kind == "embed" for chunk in change.run.ids]
        for start in range(0, len(embedded), _CHUNKS_PER_READ):
            if found := vectors.by_chunk(db, space, embedded[start : start + _CHUNKS_PER_READ]):
                index.upsert(np.array(list(found), dtype=np.int64), np.stack(list(found.values())))
        position, unsaved = changes[-1].position, unsaved + len(embedded)
        if unsaved >= _CHUNKS_PER_COMMIT:
            index.commit(position)
            unsaved = 0
    if position != committed:
        index.commit(position)
