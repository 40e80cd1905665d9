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
from typing import NamedTuple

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


class Seal(NamedTuple):
    """The model's name, its commit (for a graph, the model's identity), and each file's size and checksum."""

    name: str
    commit: str
    files: dict[str, tuple[int, int]]


def write_seal(folder: Path, name: str, commit: str) -> Seal:
    files = {file: ((folder / file).stat().st_size, _checksum(folder / file)) for file in files_in(folder)}
    seal, draft = Seal(name, commit, files), folder / f".{SEAL}"
    draft.write_text(json.dumps(seal._asdict(), indent=1), encoding="utf-8")
    draft.replace(folder / SEAL)
    return seal


def read_seal(folder: Path) -> Seal | None:
    """None if there is no seal, or one that can't be read."""
    try:
        stored = json.loads((folder / SEAL).read_bytes())
        files = {file: (size, checksum) for file, (size, checksum) in stored["files"].items()}
        return Seal(str(stored["name"]), str(stored["commit"]), files)
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def unbroken_seal(folder: Path, *, thorough: bool = False) -> Seal | None:
    """The seal, if the folder is as it says."""
    seal = read_seal(folder)
    return seal if seal and not damaged_files(folder, seal, thorough=thorough) else None


def damaged_files(folder: Path, seal: Seal, *, thorough: bool) -> list[str]:
    """The files that differ from the seal. Unless `thorough`, only those written after it are read."""
    damaged = []
    for name, (size, checksum) in seal.files.items():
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
