"""FAISS, as exact indexes in local files.

FAISS saves an index only as a whole, so there is one for each range of ids, and a commit writes
only those that changed. A manifest names the files and holds the position. `IDMap2,Flat` is the
kind that keeps its ids when vectors are removed: plain Flat renumbers, and HNSW can't remove.
"""

from __future__ import annotations

import json
import os
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from openbook._errors import require
from openbook._indexes.vectors.arrays import check_width
from openbook._indexes.vectors.stores import Profile
from openbook._protocols import Ids, Vectors

_RANGE_IDS = 16_384  # At most 25 MB a file at 384 dimensions.


class _Saved(NamedTuple):
    manifest: bytes = b""
    position: int = 0
    files: dict[int, str] = {}  # noqa: RUF012 (never changed)
    indexes: dict[str, Any] = {}  # noqa: RUF012


class Faiss:
    def __init__(self, folder: Path, metric: str) -> None:
        self._faiss = require("faiss", extra="faiss")
        self._folder, self._is_euclidean = folder, metric == "euclidean"
        self._saved = _Saved()
        self._changed: dict[int, Any] = {}  # Copies, so that searches go on in the saved ones.
        self._changed_since = b""
        self.profile = Profile(title=f"FAISS in {folder}", results=sys.maxsize, filter_ids=sys.maxsize)

    def position(self) -> int:
        return self._load().position

    def create(self, dimensions: int) -> None:
        for index in [*self._load_to_write().indexes.values(), *self._changed.values()]:
            check_width(dimensions, index.d)

    def upsert(self, ids: Ids, vectors: Vectors) -> None:
        self.delete(ids)  # Adding an id again would double it.
        metric = self._faiss.METRIC_L2 if self._is_euclidean else self._faiss.METRIC_INNER_PRODUCT
        for number, rows in _by_range(ids):
            if number not in self._changed:
                self._changed[number] = self._faiss.index_factory(vectors.shape[1], "IDMap2,Flat", metric)
            self._changed[number].add_with_ids(vectors[rows], ids[rows])

    def delete(self, ids: Ids) -> None:
        saved = self._load_to_write()
        for number, rows in _by_range(ids):
            if number not in self._changed and number in saved.files:
                self._changed[number] = self._faiss.clone_index(saved.indexes[saved.files[number]])
            if number in self._changed:
                self._changed[number].remove_ids(ids[rows])

    def commit(self, position: int) -> bool:
        saved = self._load_to_write()
        changed, self._changed = self._changed, {}
        self._folder.mkdir(parents=True, exist_ok=True)
        files = {number: name for number, name in saved.files.items() if number not in changed}
        for number, index in changed.items():
            if index.ntotal:
                content = self._faiss.serialize_index(index).tobytes()
                files[number] = _file_name(number, content)
                self._write(files[number], content)
        # The position moves last, so that it never claims an erasure whose old file is still there.
        if unused := {path.name for path in self._folder.glob("*.faiss")} - set(files.values()):
            self._write("manifest", json.dumps([saved.position, files]).encode())
            for name in unused:
                (self._folder / name).unlink()
        self._write("manifest", json.dumps([position, files]).encode())
        return True

    def clear(self) -> None:
        self.close()
        for path in [self._folder / "manifest", self._folder / "new", *self._folder.glob("*.faiss")]:
            path.unlink(missing_ok=True)

    def nearest(self, vector: Vectors, k: int, among: Ids | None) -> list[tuple[int, float]]:
        saved, sign = self._load(), -1 if self._is_euclidean else 1
        scopes = dict.fromkeys(saved.files) if among is None else {n: among[rows] for n, rows in _by_range(among)}
        hits: list[tuple[int, float]] = []
        for number in scopes.keys() & saved.files.keys():
            index, scope = saved.indexes[saved.files[number]], scopes[number]
            check_width(len(vector), index.d)
            options = None if scope is None else self._faiss.SearchParameters(sel=self._faiss.IDSelectorBatch(scope))
            scores, ids = index.search(vector[None], min(k, index.ntotal), params=options)
            found = ids[0] >= 0  # Short results are padded with -1.
            hits += zip(ids[0][found].tolist(), (sign * scores[0][found]).tolist(), strict=True)
        return hits

    def close(self) -> None:
        self._saved, self._changed = _Saved(), {}

    def _load(self) -> _Saved:
        """The last commit by any process. Damaged files count as none."""
        known, tried = self._saved, None
        # A writer may remove a file between our reading of the manifest and of it, but changes the manifest first.
        while (manifest := self._read("manifest")) not in (known.manifest, tried):
            try:
                position, names = json.loads(manifest)
                files = {int(number): name for number, name in names.items()}
                indexes = {name: known.indexes.get(name) or self._read_index(n, name) for n, name in files.items()}
                known = self._saved = _Saved(manifest, int(position), files, indexes)
            except (ValueError, TypeError, AttributeError):
                tried = manifest
        return known if manifest == known.manifest else _Saved()

    def _load_to_write(self) -> _Saved:
        saved = self._load()
        if saved.manifest != self._changed_since:  # Abandoned writes must not undo another process's commit.
            self._changed, self._changed_since = {}, saved.manifest
        return saved

    def _read_index(self, number: int, name: str) -> Any:
        content = self._read(name)
        if _file_name(number, content) != name:
            raise ValueError(f"{name} is damaged")
        return self._faiss.deserialize_index(np.frombuffer(content, dtype=np.uint8))

    def _read(self, name: str) -> bytes:
        try:
            return (self._folder / name).read_bytes()
        except FileNotFoundError:
            return b""

    def _write(self, name: str, content: bytes) -> None:
        with (self._folder / "new").open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        (self._folder / "new").replace(self._folder / name)


def _file_name(number: int, content: bytes) -> str:
    return f"{number}-{len(content)}-{zlib.crc32(content):08x}.faiss"


def _by_range(ids: Ids) -> Iterator[tuple[int, slice]]:
    """Each range's number, and where it lies in these sorted ids."""
    numbers, starts = np.unique(ids // _RANGE_IDS, return_index=True)
    for number, start, end in zip(numbers.tolist(), starts.tolist(), [*starts[1:].tolist(), len(ids)], strict=True):
        yield number, slice(start, end)
