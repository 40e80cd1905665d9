"""How much room a book's files take, and what to say when the disk fails them."""

import errno
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from openbook._errors import OpenbookError

_NEARLY_FULL = 64_000_000  # Bytes: about the most that one failed write, undone, can have given back.


def size_of(files: Iterable[Path]) -> int:
    size = 0
    for file in files:
        with suppress(FileNotFoundError):  # A writer's files come and go.
            size += file.stat().st_size
    return size


def is_nearly_full(folder: Path) -> bool:
    """SQLite and tantivy often report a full disk as a bare I/O error, so the disk itself is asked."""
    try:
        return shutil.disk_usage(folder).free < _NEARLY_FULL
    except OSError:
        return False


def disk_full(location: Path | str) -> OpenbookError:
    return OpenbookError(
        f"The disk of {location} is full. Free some space and run the command again; nothing stored is lost.",
        code="disk_full",
    )


def storage_error(error: OSError, location: str) -> OpenbookError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return disk_full(location)
    return OpenbookError(f"Can't use {location}: {error}. Check the path and its permissions.", code="storage")
