"""A backup is a catalog in one SQLite file, whichever store it came from. Indexes are left out, as they rebuild."""

import os
import shutil
from contextlib import closing
from itertools import islice
from pathlib import Path

from openbook._catalog import census, facts, schema
from openbook._catalog.disk import storage_error
from openbook._catalog.sqlite import SqliteStore
from openbook._catalog.store import Store, Transaction
from openbook._errors import OpenbookError, UsageError
from openbook._owner.erasing import finish_erasure
from openbook._owner.keys import GUARDED
from openbook._wiring import Wiring

_ROWS = 500
_LARGE_ROWS = {"originals": 1}  # One may be hundreds of megabytes.


def backup(wiring: Wiring, file: Path, *, overwrite: bool) -> None:
    store = wiring.store
    if file.is_dir() or (file.exists() and not overwrite):
        raise UsageError(f"{file} already exists. Name a new file, or pass --force to replace it.", code="exists")
    if store.url is None and file.resolve().is_relative_to(Path(store.location).resolve()):
        raise UsageError("A backup belongs outside the book's own folder. Name another file.", code="bad_argument")
    wiring.recorder.flush()
    with closing(_Scratch(file.parent, file.name)) as scratch:
        with closing(SqliteStore(scratch.folder, file.name)) as copy:
            schema.migrate(copy)
            with store.reading() as source, copy.writing() as target:
                _copy(source, target)
            copy.seal()
        (scratch.folder / file.name).replace(file)  # Whole or not at all.


def restore(wiring: Wiring, file: Path, *, overwrite: bool) -> None:
    with closing(_opened(file)) as saved:
        if overwrite:
            _set_aside_if_damaged(wiring)
        store = wiring.store
        wiring.recorder.flush()
        with saved.reading() as source, store.writing() as target:
            if not overwrite and not census.is_blank(target):
                raise UsageError(
                    f"There is already a book at {store.location}. Restore elsewhere, or replace it with --force.",
                    code="exists",
                )
            old_id, guarded, clock = facts.get(target, "book"), facts.get(target, GUARDED), facts.revision(target)
            _copy(source, target)
            # The original may live on, and the two must not share a collection in a vector database.
            facts.put(target, "book", schema.new_book_id())
            facts.put(target, "clock", max(clock, facts.revision(target)) + 1)
            facts.put(target, GUARDED, guarded or facts.get(target, GUARDED))
            settings = facts.settings(target)
            if settings.vectors_index == "pgvector" and not (settings.vectors_url or store.url):
                facts.save_settings(target, {"vectors.index": "builtin"})
    if store.url:  # There, each book id has a folder to itself.
        shutil.rmtree(store.index_folder(old_id), ignore_errors=True)
    finish_erasure(wiring)
    indexes = wiring.indexes(wiring.settings())
    indexes.delete_others()
    indexes.catch_up(with_vectors=False)


def _set_aside_if_damaged(wiring: Wiring) -> None:
    store = wiring.unopened
    if not (isinstance(store, SqliteStore) and store.exists()):
        return
    try:
        if not store.damage():
            return
    except OpenbookError as error:
        if error.code != "damaged":
            raise
    wiring.close()
    store.set_aside()


def _opened(file: Path) -> Store:
    saved = SqliteStore(file.absolute().parent, file.name, read_only=True)
    try:
        if saved.exists():
            with saved.reading() as db:
                found = schema.checked_format(db, str(file))
            if found and not saved.damage():
                return saved
    except OpenbookError as error:
        if error.code != "damaged":
            raise
    raise UsageError(f"{file} is not a whole backup. Name a file that `openbook backup` wrote.", code="bad_backup")


def _copy(source: Transaction, target: Transaction) -> None:
    for table in schema.TABLES:
        target.run(f"DELETE FROM {table}")
        rows = source.stream(f"SELECT * FROM {table}")
        while batch := list(islice(rows, _LARGE_ROWS.get(table, _ROWS))):
            target.many(f"INSERT INTO {table} VALUES ({', '.join('?' * len(batch[0]))})", batch)


class _Scratch:
    """A folder beside the backup, on the same disk, that only this user can read."""

    def __init__(self, parent: Path, name: str) -> None:
        self.folder = parent.absolute() / f".{name}.{os.getpid()}.partial"
        try:
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir(mode=0o700)
        except OSError as error:
            raise storage_error(error, str(parent)) from error

    def close(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
