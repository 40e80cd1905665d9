"""A commit of the built-in index, in an order that may be cut off at any point.

New rows are appended and old ones listed as dead, and a new head shows both at once. Only then
are the dead rows' bytes destroyed, and only after that does the position move. So a kill never
leaves a position that claims an erasure which did not happen.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from openbook._indexes.vectors.builtin.codes import Encoded
from openbook._indexes.vectors.builtin.files import Head, append, flush, mapped, sweep, write_head
from openbook._indexes.vectors.builtin.sketches import BLOCK_ROWS, random_planes, sketch
from openbook._indexes.vectors.builtin.snapshot import Snapshot
from openbook._protocols import Ids

_DEAD_SHARE = 0.3  # Past this the live rows are copied to new files: about two rows copied for each one deleted.


def commit(folder: Path, before: Snapshot, *, gone: Ids, ids: Ids, rows: Encoded | None, position: int) -> None:
    """Drop the rows of the sorted ids that are `gone`, then add `rows` under `ids`."""
    folder.mkdir(parents=True, exist_ok=True)
    head = before.head
    sweep(folder, head)
    if len(dead := before.rows_of(gone)):
        append(folder, head, "dead", dead)
        head = replace(head, dead=head.dead + len(dead))
    if rows is not None and len(ids):
        head = _extend(folder, head, ids, rows)
    if head.wiped < head.dead:
        write_head(folder, head)
        head = _wipe(folder, head)
    if head.dead > _DEAD_SHARE * head.rows:
        head = _compact(folder, head)
        write_head(folder, head)
        sweep(folder, head)
    write_head(folder, replace(head, position=position))


def _extend(folder: Path, head: Head, ids: Ids, rows: Encoded) -> Head:
    head = replace(head, dimensions=rows.codes.shape[1], highest_id=max(head.highest_id, int(ids.max())))
    for name, items in {"ids": ids, **rows._asdict()}.items():
        append(folder, head, name, items)
    grown = replace(head, rows=head.rows + len(ids))
    if grown.blocks > head.blocks:
        if not head.blocks:
            append(folder, head, "planes", random_planes(head.dimensions))
        planes = mapped(folder, grown, "planes")
        stored = Encoded(*(mapped(folder, grown, name) for name in Encoded._fields))
        for start in range(head.blocks * BLOCK_ROWS, grown.blocks * BLOCK_ROWS, BLOCK_ROWS):
            block = sketch(stored.pick(slice(start, start + BLOCK_ROWS)), planes)
            append(folder, replace(head, rows=start), "sketches", block)
    return grown


def _wipe(folder: Path, head: Head) -> Head:
    rows = mapped(folder, head, "dead")[head.wiped :]
    for name in Encoded._fields:
        array = mapped(folder, head, name, writable=True)
        array[rows] = 0
        flush(array)
    sketches = mapped(folder, head, "sketches", writable=True)
    blocks, places = np.divmod(rows[rows < head.blocks * BLOCK_ROWS], BLOCK_ROWS)
    sketches["words"][blocks, :, places] = 0
    sketches["radii"][blocks, places] = sketches["known"][blocks, places] = 0
    flush(sketches)
    return replace(head, wiped=head.dead)


def _compact(folder: Path, head: Head) -> Head:
    old, new = Snapshot(folder, head), Head(metric=head.metric, position=head.position)
    for start in range(0, len(old.live_rows), BLOCK_ROWS):
        rows = old.live_rows[start : start + BLOCK_ROWS]
        new = _extend(folder, new, old.ids[rows], old.rows.pick(rows))
    return new
