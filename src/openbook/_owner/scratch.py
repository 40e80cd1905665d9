"""Throwaway folders and books, for what must not touch the real one.

They hold a book's text. So only this user can read one, and one that a killed process left is cleared by the next.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from openbook._catalog import facts
from openbook._catalog.disk import storage_error
from openbook._catalog.sqlite import SqliteStore
from openbook._catalog.store import Transaction
from openbook._wiring import Wiring

_IN_USE = "openbook.lock"  # Its lock dies with the process.


def scratch_folder() -> AbstractContextManager[Path]:
    clear_abandoned()
    return _locked_folder(Path(tempfile.gettempdir()), "openbook-")


def folder_beside(file: Path) -> AbstractContextManager[Path]:
    """It is on the same disk."""
    for left in file.parent.glob(".*.partial"):
        _clear(left, is_ours=left.name.startswith(f".{file.name}."))
    return _locked_folder(file.parent, f".{file.name}.")


def clear_abandoned() -> None:
    with suppress(OSError):  # A container may have no temporary folder.
        for left in Path(tempfile.gettempdir()).glob("openbook-*.partial"):
            _clear(left, is_ours=False)


def _clear(folder: Path, *, is_ours: bool) -> None:
    from filelock import FileLock

    with suppress(OSError):  # A lock that is held is one too.
        if folder.is_dir() and not folder.is_symlink() and (is_ours or (folder / _IN_USE).exists()):
            with FileLock(folder / _IN_USE, blocking=False):
                shutil.rmtree(folder)


@contextmanager
def _locked_folder(parent: Path, prefix: str) -> Iterator[Path]:
    from filelock import FileLock

    try:
        scratch = tempfile.TemporaryDirectory(prefix=prefix, suffix=".partial", dir=parent.absolute())
    except OSError as error:
        raise storage_error(error, str(parent)) from error
    with scratch as folder, FileLock(Path(folder, _IN_USE)):
        yield Path(folder)


@contextmanager
def scratch_book(like: Wiring) -> Iterator[Wiring]:
    """An empty book with the same own parts."""
    own = replace(like.own, vector_index=None)
    with scratch_folder() as folder, closing(Wiring(SqliteStore(folder), own, create=True)) as wiring:
        yield wiring


def keep_to_itself(db: Transaction) -> None:
    """Its settings came from the real book, whose vector database it must not write to."""
    facts.save_settings(db, {"vectors.index": "builtin", "vectors.url": None})
