"""Where models are kept, and how a folder there is known to be whole.

A folder counts only once it is sealed: its last-written file lists the others with their sizes and checksums.
So a cut download or a killed build leaves nothing that could be taken for finished work.
"""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from openbook._errors import OpenbookError

SEAL = "openbook.json"


def models_folder() -> Path:
    if chosen := os.environ.get("OPENBOOK_MODELS"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "openbook" / "models"


def files_in(folder: Path) -> list[str]:
    """The files of a model, without the seal and without hidden ones."""
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(n.as_posix() for n in names if n.name != SEAL and not any(p.startswith(".") for p in n.parts))


def seal(folder: Path, **facts: Any) -> None:
    files = {name: [(folder / name).stat().st_size, _checksum(folder / name)] for name in files_in(folder)}
    draft = folder / f".{SEAL}"
    draft.write_text(json.dumps({**facts, "files": files}, indent=1), encoding="utf-8")
    draft.replace(folder / SEAL)


def read_seal(folder: Path) -> dict[str, Any] | None:
    try:
        facts = json.loads((folder / SEAL).read_bytes())
    except (OSError, ValueError):
        return None
    return facts if isinstance(facts, dict) and isinstance(facts.get("files"), dict) else None


def damaged_files(folder: Path, *, thorough: bool = False) -> list[str]:
    """The files that differ from the seal. Unless `thorough`, only those written after it are read."""
    facts = read_seal(folder)
    if facts is None:
        return [SEAL]
    damaged = []
    for name, (size, checksum) in facts["files"].items():
        try:
            found = (folder / name).stat()
            suspect = thorough or found.st_mtime_ns > (folder / SEAL).stat().st_mtime_ns
            if found.st_size != size or (suspect and _checksum(folder / name) != checksum):
                damaged.append(name)
        except OSError:
            damaged.append(name)
    return damaged


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Be the one process that writes this folder. Look again inside: another may have finished meanwhile."""
    from filelock import FileLock

    try:
        (folder.parent / ".locks").mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / ".locks" / folder.name):
            yield
    except OSError as error:
        raise OpenbookError(
            f"Could not write to {folder} ({error.strerror or error}). "
            "Make room there, or set OPENBOOK_MODELS to a folder that you can write to.",
            code="model_cache",
        ) from error


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
