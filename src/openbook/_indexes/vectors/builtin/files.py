"""The built-in index on disk: arrays that only grow, and a small head that says how much of each counts.

A writer appends, flushes, and then replaces the head in one step. What a killed writer left past
the head's counts is never read, and the next writer cuts it off. Readers map the arrays, and take no lock.
"""

import json
import mmap
import os
import secrets
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from openbook._indexes.vectors.builtin.sketches import BITS, BLOCK_ROWS, block_type

FORMAT = 1  # Raise it when the files change. An index in another format counts as lost, and is filled again.
_LABEL_BYTES = 64  # One cache line, so that the rows after it stay aligned.


@dataclass(frozen=True, kw_only=True)
class Head:
    metric: str
    format: int = FORMAT
    generation: str = field(default_factory=lambda: secrets.token_hex(8))  # Names one set of arrays.
    position: int = 0
    dimensions: int = 0
    rows: int = 0
    highest_id: int = 0
    dead: int = 0  # Rows that were deleted or replaced.
    wiped: int = 0  # Those of them whose bytes are known to be gone.

    @property
    def blocks(self) -> int:
        return self.rows // BLOCK_ROWS

    def arrays(self) -> dict[str, tuple[np.dtype[Any], int]]:
        """The type and number of the items in each array."""
        return {
            "ids": (np.dtype("<i8"), self.rows),
            "codes": (np.dtype(("i1", (self.dimensions,))), self.rows),
            "scales": (np.dtype("<f4"), self.rows),
            "offsets": (np.dtype("<f4"), self.rows),
            "dead": (np.dtype("<i8"), self.dead),
            "planes": (np.dtype(("<f4", (BITS,))), self.dimensions if self.blocks else 0),
            "sketches": (block_type(self.dimensions), self.blocks),
        }


def read_head(folder: Path) -> Head | None:
    """None if it is missing, damaged or of another format."""
    try:
        checksum, _, text = (folder / "head").read_bytes().partition(b"\n")
        head = Head(**json.loads(text)) if int(checksum) == zlib.crc32(text) else None
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
        return None
    return head if head and head.format == FORMAT else None


def write_head(folder: Path, head: Head) -> None:
    text = json.dumps(asdict(head)).encode()
    with (folder / "head.new").open("wb") as file:
        file.write(b"%d\n%s" % (zlib.crc32(text), text))
        file.flush()
        os.fsync(file.fileno())
    (folder / "head.new").replace(folder / "head")


def is_whole(folder: Path, head: Head) -> bool:
    """Whether each array is this head's own and long enough. Touching a mapped page past a file's end is fatal."""
    for name, (item, count) in head.arrays().items():
        if count:
            try:
                with _path(folder, head, name).open("rb", buffering=0) as file:
                    label, size = file.read(_LABEL_BYTES), os.fstat(file.fileno()).st_size
            except FileNotFoundError:
                return False
            if label != _label(head, name) or size < _LABEL_BYTES + count * item.itemsize:
                return False
    return True


def mapped(folder: Path, head: Head, name: str, *, writable: bool = False) -> NDArray[Any]:
    """An array that stays valid for as long as it is held, even if its file is removed."""
    item, count = head.arrays()[name]
    if not count:
        return np.zeros(0, item)
    with _path(folder, head, name).open("r+b" if writable else "rb") as file:
        access = mmap.ACCESS_WRITE if writable else mmap.ACCESS_READ
        memory = mmap.mmap(file.fileno(), _LABEL_BYTES + count * item.itemsize, access=access)
    return np.ndarray(count, item, buffer=memory, offset=_LABEL_BYTES)


def flush(array: NDArray[Any]) -> None:
    """Put the changes to a writable `mapped` array on disk."""
    if isinstance(array.base, mmap.mmap):
        array.base.flush()


def append(folder: Path, head: Head, name: str, items: NDArray[Any]) -> None:
    """Write after the items that `head` counts."""
    item, count = head.arrays()[name]
    with _path(folder, head, name).open("r+b" if count else "wb") as file:
        if not count:
            file.write(_label(head, name))
        file.seek(_LABEL_BYTES + count * item.itemsize)
        file.write(np.ascontiguousarray(items, dtype=item.base).view(np.uint8).data)
        file.flush()
        os.fsync(file.fileno())


def sweep(folder: Path, head: Head) -> None:
    """Remove all that `head` doesn't count: other generations, and what a killed writer left."""
    arrays = head.arrays()
    for path in folder.glob("*.array"):
        item, count = arrays.get(path.name.partition(".")[0], (np.dtype("u1"), 0))
        size = _LABEL_BYTES + count * item.itemsize
        # Windows won't remove or shorten a file that a reader has mapped. The next commit tries again.
        with suppress(PermissionError):
            if not count or head.generation not in path.name:
                path.unlink()
            elif path.stat().st_size > size:
                os.truncate(path, size)


def _path(folder: Path, head: Head, name: str) -> Path:
    return folder / f"{name}.{head.generation}.array"


def _label(head: Head, name: str) -> bytes:
    return f"openbook vectors {name} {head.generation}".encode().ljust(_LABEL_BYTES)
