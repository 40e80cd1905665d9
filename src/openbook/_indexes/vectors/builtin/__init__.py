"""The built-in index: memory-mapped files, scanned while they are small and sketched when they are large.

It has no graph and no trained cells. That makes a write an append, a deletion a few zeroed bytes,
and a filter a mask, at the price of a search whose time grows with the book.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from openbook._errors import OpenbookError
from openbook._indexes.vectors.arrays import check_width, distinct_rows, last_of_each, prepared
from openbook._indexes.vectors.builtin import writing
from openbook._indexes.vectors.builtin.codes import Encoded, encode
from openbook._indexes.vectors.builtin.files import Head, is_whole, read_head, sweep
from openbook._indexes.vectors.builtin.snapshot import Snapshot
from openbook._protocols import Ids, Vectors


@dataclass
class _Pending:
    """Writes since the last commit, in order. They are held in memory, so that they can't be half done."""

    base: Head | None
    dimensions: int
    ids: list[Ids] = field(default_factory=lambda: [np.zeros(0, dtype=np.int64)])
    added: list[np.ndarray] = field(default_factory=lambda: [np.zeros(0, dtype=bool)])  # False for a deletion.
    rows: list[Encoded] = field(default_factory=list)

    def note(self, ids: Ids, *, added: bool) -> None:
        self.ids.append(np.array(ids, dtype=np.int64))
        self.added.append(np.full(len(ids), added))


class BuiltinIndex:
    def __init__(self, folder: Path, metric: str) -> None:
        self._folder, self._metric = folder, metric
        self._snapshot: Snapshot | None = None
        self._pending: _Pending | None = None

    def position(self) -> int:
        with self._disk_errors():
            snapshot = self._latest()
        return snapshot.head.position if snapshot else 0

    def upsert(self, ids: Ids, vectors: Vectors) -> None:
        if not len(ids):
            return
        ids, vectors = distinct_rows(ids, vectors, self._metric)
        pending = self._writes()
        pending.dimensions = pending.dimensions or vectors.shape[1]
        check_width(vectors.shape[1], pending.dimensions)
        pending.rows.append(encode(vectors, self._metric))
        pending.note(ids, added=True)

    def delete(self, ids: Ids) -> None:
        self._writes().note(ids, added=False)

    def commit(self, position: int) -> None:
        pending, self._pending = self._writes(), None
        ids, added = np.concatenate(pending.ids), np.concatenate(pending.added)
        last = last_of_each(ids)
        kept, rows = last[added[last]], None
        if pending.rows:
            everything = Encoded(*(np.concatenate(parts) for parts in zip(*pending.rows, strict=True)))
            rows = everything.pick(np.cumsum(added)[kept] - 1)
        with self._disk_errors():
            before = Snapshot(self._folder, pending.base or Head(metric=self._metric))
            writing.commit(self._folder, before, gone=ids[last], ids=ids[kept], rows=rows, position=position)

    def clear(self) -> None:
        self.close()
        with self._disk_errors():
            (self._folder / "head").unlink(missing_ok=True)
            sweep(self._folder, Head(metric=self._metric))

    def search(self, vector: Vectors, k: int, among: Ids | None = None) -> list[int]:
        with self._disk_errors():
            snapshot = self._latest()
        if snapshot is None or not snapshot.head.rows or k < 1:
            return []
        vector = prepared(vector, self._metric).reshape(-1)
        check_width(len(vector), snapshot.head.dimensions)
        return snapshot.search(vector, k, None if among is None else np.asarray(among, dtype=np.int64))

    def close(self) -> None:
        self._snapshot = self._pending = None

    def _latest(self) -> Snapshot | None:
        """The last commit by any process, or None if there is none or its files are damaged."""
        head, tried = read_head(self._folder), None
        # A writer may remove the files between our reading of the head and of them, but it changes the head first.
        while head and head != tried and head.metric == self._metric:
            with suppress(FileNotFoundError):
                if is_whole(self._folder, head):
                    snapshot = self._snapshot
                    if snapshot is None or snapshot.head != head:
                        snapshot = self._snapshot = Snapshot(self._folder, head)
                    return snapshot
            head, tried = read_head(self._folder), head
        self._snapshot = None
        return None

    def _writes(self) -> _Pending:
        with self._disk_errors():
            snapshot = self._latest()
        head = snapshot.head if snapshot else None
        # Writes that were abandoned must not undo what another process has committed since.
        if self._pending is None or self._pending.base != head:
            self._pending = _Pending(base=head, dimensions=head.dimensions if head else 0)
        return self._pending

    @contextmanager
    def _disk_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OpenbookError(
                f"The vector index in {self._folder} can't be used: {error.strerror or error}. "
                "Check the folder's permissions and free space, then run `openbook sync`.",
                code="vectors_unavailable",
            ) from error
