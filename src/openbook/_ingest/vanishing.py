"""What it means that a listing lacks something: that it was deleted, that it is ignored now, or that a disk is away."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from openbook._catalog import access, facts, items
from openbook._catalog.sources import PATH, SourceRow
from openbook._catalog.store import Transaction
from openbook._ingest.sources.json_lines import ENDINGS
from openbook._types import Gap

MANY_FILES = 20  # A folder that loses fewer, and so all that it had, was most likely cleared by hand.

_RECORD = re.compile(f"({'|'.join(map(re.escape, ENDINGS))})/.*", re.IGNORECASE | re.DOTALL)


class Vanished(NamedTuple):
    removed: int  # Documents.
    keys: list[str]  # Of the items that had any, and are really gone.
    lingering: list[int]  # Items that were not listed and stay, since they lie where the listing failed.


def remove(db: Transaction, row: SourceRow, unseen: list[int], gaps: Sequence[str]) -> Vanished:
    """`gaps` are the keys of what could not be listed. Only in a folder does a gap say how far it reaches."""
    if not unseen or "" in gaps or (gaps and row.kind != PATH):
        return Vanished(0, [], unseen)
    unlisted = tuple(f"{gap}/" for gap in gaps)
    gone = [one for one in items.holdings(db, unseen) if not f"{one[1]}/".startswith(unlisted)]
    # A file that is still there, and no longer listed, is ignored now. Like an excluded one, it takes its past along.
    ignored = {item for item, key, _ in gone if row.kind == PATH and key and os.path.isfile(Path(row.address, key))}  # noqa: PTH113
    removed = access.withdraw(db, items.documents_of(db, list(ignored))) + items.remove(db, [one[0] for one in gone])
    keys = [key for item, key, documents in gone if documents and item not in ignored]
    return Vanished(removed, keys, list(set(unseen).difference(one[0] for one in gone)))


def forced_sync(row: SourceRow) -> str:
    """Without the name, it would also empty every other source whose disk is away."""
    return f"`openbook sync {shlex.quote(row.name)} --force`"


def suddenly_empty(row: SourceRow) -> Gap:
    """It is shown until the next sync, by when the files may be back."""
    advice = f"Sync again once its files are back. If they were deleted on purpose, run {forced_sync(row)}."
    return Gap(code="source_empty", message=f"The last sync found it suddenly empty, and removed nothing. {advice}")


def emptied_folders(
    db: Transaction, row: SourceRow, lost: Collection[str], *, is_left_out: Callable[[str], bool], force: bool
) -> list[Gap]:
    """The folders that lost all of many files, in this sync or an earlier one, and still have none."""
    if row.kind != PATH:
        return []
    fact = f"emptied folders of {row.id}"
    known: dict[str, int] = facts.get(db, fact, {})
    files = defaultdict(set)
    for file in {_RECORD.sub(r"\1", key) for key in lost}:
        parts = file.split("/")
        for depth in range(1, len(parts)):
            files["/".join(parts[:depth]) + "/"].add(file)
    suspects = known | {folder: len(held) for folder, held in files.items() if len(held) >= MANY_FILES}
    emptied: dict[str, int] = {}
    for folder, count in sorted(suspects.items()):
        is_settled = force or is_left_out(row.document_id(folder)) or items.any_under(db, row.id, folder)
        if not (is_settled or folder.startswith(tuple(emptied))):
            emptied[folder] = count
    if emptied != known:
        facts.put(db, fact, emptied)
    message = (
        "This folder is suddenly empty or gone, as an unmounted share is. Its {:,} files no longer answer. "
        "Bring them back, or run {} if they were deleted on purpose."
    )
    return [
        Gap(document=folder, code="folder_empty", message=message.format(count, forced_sync(row)))
        for folder, count in emptied.items()
    ]
