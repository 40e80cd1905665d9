"""Remove documents, and see an erasure through to every file of the book."""

import os

from openbook._catalog import audit, corrections, facts, moves, removal, sources
from openbook._errors import OpenbookError
from openbook._owner.scratch import clear_abandoned
from openbook._owner.typed_paths import id_on_disk
from openbook._scope import storable
from openbook._types import FilePath, Problem, SyncReport
from openbook._wiring import Wiring

_ONLY_VECTORS = "vectors"  # In place of a time: all of an erasure is done, except in a vector database that was down.


def as_id(typed: FilePath) -> str:
    """A name without what a shell's completion puts around it."""
    return storable(os.fspath(typed)).removeprefix("./").rstrip("/")


def remove(wiring: Wiring, who: str, name: FilePath, *, erase: bool) -> SyncReport:
    wiring.recorder.flush()
    try:
        with wiring.store.writing() as db:
            exact = storable(os.fspath(name))
            known = (one for one in (exact, as_id(name)) if removal.is_known(db, one))
            meant = next(known, None) or id_on_disk(sources.every(db), exact) or as_id(name)
            copies = moves.copies_of(db, meant) if erase else {}
            removed = removal.remove(db, meant, erase=erase)
            orphans = corrections.of_erased_pages(db) if erase else []
            audit.note(db, who, "erase" if erase else "remove", removed.documents + removed.also)
    finally:
        finish_erasure(wiring)
    message = "It held this text before a rename, so those versions of it were erased too."
    warnings = tuple(Problem(document=other, code="history_erased", message=message) for other in removed.also)
    message = "It has the text of {}, and still answers. Erase it too if that text must go."
    left = tuple(Problem(document=one, code="copy_remains", message=message.format(of)) for one, of in copies.items())
    message = "This correction overrules an erased page, and still answers. Erase it too if it repeats that text."
    left += tuple(Problem(document=one, code="correction_remains", message=message) for one in orphans)
    return SyncReport(removed=removed.current, warnings=warnings + left)


def finish_erasure(wiring: Wiring, *, tolerate_outage: bool = False) -> None:
    """The catalog notes that an erasure has begun, so after a kill or an outage the next writer finishes it."""
    with wiring.store.reading() as db:
        begun = facts.get(db, removal.UNSCRUBBED)
    if not begun:
        return
    indexes = wiring.indexes(wiring.settings())
    if begun != _ONLY_VECTORS:
        clear_abandoned()
        indexes.delete_others()
        indexes.catch_up(with_vectors=False)
        wiring.store.scrub()
    try:
        indexes.catch_up(with_vectors=True)
    except OpenbookError as error:
        if error.code != "vectors_unavailable":
            raise
        _note(wiring, begun, _ONLY_VECTORS)
        if not tolerate_outage:
            message = f"The text is erased, but its vectors are still in the vector database. {error.message}"
            raise OpenbookError(f"{message} When it is back, run `openbook sync`.", code=error.code) from error
    else:
        _note(wiring, begun, None)


def _note(wiring: Wiring, begun: object, left: str | None) -> None:
    with wiring.store.writing() as db:
        if facts.get(db, removal.UNSCRUBBED) == begun:  # Or another erasure has begun since.
            facts.put(db, removal.UNSCRUBBED, left)
