"""A backup is a catalog in one SQLite file, whichever store it came from. Indexes are left out, as they rebuild."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from openbook._catalog import audit, census, facts, revocations, schema
from openbook._catalog.copying import copy_catalog
from openbook._catalog.disk import storage_error
from openbook._catalog.sqlite import SqliteStore
from openbook._catalog.store import Store
from openbook._errors import OpenbookError, UsageError
from openbook._owner.erasing import finish_erasure
from openbook._owner.scratch import folder_beside, scratch_folder
from openbook._types import Problem, SyncReport
from openbook._wiring import Wiring

_STILL_REVOKED = {
    "keys": "Keys that you removed since the backup stay removed: {:,}.",
    "erased": "Documents that you erased since the backup stay erased: {:,}.",
    "narrowed": "Documents that you restricted or removed since the backup stay closed to those who lost them: {:,}. "
    "`openbook list` shows their readers, and `openbook allow` what is held.",
}
_REVOCATIONS_LOST = Problem(
    code="revocations_lost",
    message="The old book was damaged, so what you restricted, erased or revoked since the backup is unknown. "
    "Do that again before you serve this book.",
)


def backup(wiring: Wiring, who: str, file: Path, *, overwrite: bool) -> None:
    store = wiring.store
    if file.is_dir() or (file.exists() and not overwrite):
        raise UsageError(f"{file} already exists. Name a new file, or pass --force to replace it.", code="exists")
    if store.url is None and file.resolve().is_relative_to(Path(store.location).resolve()):
        raise UsageError("A backup belongs outside the book's own folder. Name another file.", code="bad_argument")
    wiring.recorder.note(audit.entry(who, "backup"))
    wiring.recorder.flush()
    with folder_beside(file) as scratch:
        with closing(SqliteStore(scratch, file.name)) as copy:
            schema.migrate(copy)
            with store.reading() as source, copy.writing() as target:
                copy_catalog(source, target)
            copy.seal()
        (scratch / file.name).replace(file)  # Whole or not at all.


def restore(wiring: Wiring, who: str, file: Path, *, overwrite: bool) -> SyncReport:
    with _in_this_format(file) as saved:
        was_damaged = overwrite and _set_aside_if_damaged(wiring)
        store, before = wiring.store, wiring.settings()
        replaced = None if before.vectors_index == "builtin" else wiring.indexes(before)
        wiring.recorder.flush()
        with saved.reading() as source, store.writing() as target:
            if not overwrite and not census.is_blank(target):
                raise UsageError(
                    f"There is already a book at {store.location}. Restore elsewhere, or replace it with --force.",
                    code="exists",
                )
            old_id, clock, live = facts.get(target, "book"), facts.revision(target), revocations.of(target)
            copy_catalog(source, target, merge=revocations.MERGED)
            # The original may live on, and the two must not share a collection in a vector database.
            facts.put(target, "book", schema.new_book_id())
            facts.put(target, "clock", max(clock, facts.revision(target)) + 1)
            revoked = revocations.apply(target, live)
            audit.note(target, who, "restore")
            settings = facts.settings(target)
            if settings.vectors_index == "pgvector" and not (settings.vectors_url or store.url):
                facts.save_settings(target, {"vectors.index": "builtin"})
    if replaced:
        with suppress(OpenbookError):  # A dead service must not fail a restore that is already stored.
            replaced.clear_vectors()  # Left under the old id, these would escape a later erasure.
    if store.url:  # There, each book id has a folder to itself.
        shutil.rmtree(store.index_folder(old_id), ignore_errors=True)
    finish_erasure(wiring)
    indexes = wiring.indexes(wiring.settings())
    indexes.delete_others()
    indexes.catch_up(with_vectors=False)
    warnings = [Problem(code="still_revoked", message=_STILL_REVOKED[what].format(n)) for what, n in revoked.items()]
    return SyncReport(warnings=(*warnings, *([_REVOCATIONS_LOST] if was_damaged else [])))


def _set_aside_if_damaged(wiring: Wiring) -> bool:
    store = wiring.unopened
    if not (isinstance(store, SqliteStore) and store.exists()):
        return False
    try:
        if not store.damage():
            return False
    except OpenbookError as error:
        if error.code != "book_damaged":
            raise
    wiring.close()
    store.set_aside()
    return True


@contextmanager
def _in_this_format(file: Path) -> Iterator[Store]:
    """A backup is never written to, so one from an earlier release is migrated as a copy."""
    if not file.exists():
        raise UsageError(f"There is no file {file}. Check the path.", code="bad_backup")
    with closing(SqliteStore(file.absolute().parent, file.name, read_only=True)) as saved:
        if _format_of(saved, file) == len(schema.MIGRATIONS):
            yield saved
            return
    with scratch_folder() as folder:
        try:
            shutil.copyfile(file, folder / file.name)
        except OSError as error:
            raise storage_error(error, str(folder)) from error
        with closing(SqliteStore(folder, file.name)) as copy:
            schema.migrate(copy)
            yield copy


def _format_of(saved: Store, file: Path) -> int:
    try:
        if saved.exists():
            with saved.reading() as db:
                found = schema.checked_format(db, str(file), kind="backup")
            if found and not saved.damage():
                return found
    except OpenbookError as error:
        if error.code != "book_damaged":
            raise
    raise UsageError(f"{file} is not a whole backup. Name a file that `openbook backup` wrote.", code="bad_backup")
