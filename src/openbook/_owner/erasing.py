"""Remove documents, and see an erasure through to every file of the book."""

from openbook._catalog import facts, removal
from openbook._errors import OpenbookError
from openbook._scope import storable
from openbook._types import SyncReport
from openbook._wiring import Wiring


def remove(wiring: Wiring, name: str, *, erase: bool) -> SyncReport:
    wiring.recorder.flush()
    try:
        with wiring.store.writing() as db:
            removed = removal.remove(db, storable(name), erase=erase)
    finally:
        finish_erasure(wiring)
    return SyncReport(removed=removed)


def finish_erasure(wiring: Wiring) -> None:
    """The catalog notes that an erasure has begun, so after a kill or an outage the next writer finishes it."""
    store = wiring.store
    with store.reading() as db:
        begun = facts.get(db, removal.UNSCRUBBED)
    if not begun:
        return
    indexes = wiring.indexes(wiring.settings())
    indexes.delete_others()
    indexes.catch_up(with_vectors=False)
    store.scrub()
    try:
        indexes.catch_up(with_vectors=True)
    except OpenbookError as error:
        if error.code != "vectors_unavailable":
            raise
        message = f"The text is erased, but its vectors are still in the vector database. {error.message}"
        raise OpenbookError(f"{message} When it is back, run `openbook sync`.", code=error.code) from error
    with store.writing() as db:
        if facts.get(db, removal.UNSCRUBBED) == begun:
            facts.put(db, removal.UNSCRUBBED, None)
