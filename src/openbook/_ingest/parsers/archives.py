"""Read zip and tar archives, and single compressed files. Nothing is ever unpacked to the disk."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import unicodedata
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from openbook import _limits
from openbook._ingest.parsers.file import File, Found, Member, needs_password, past_limit, unpacks_past_limit
from openbook._ingest.parsers.packages import Package

# What a system leaves behind, and the hidden files that a folder would not give either.
_CLUTTER = re.compile(r"(?:^|/)(?:__MACOSX/|\.[^/]|~\$|(?:Thumbs\.db|desktop\.ini)$)")
_ENCRYPTED, _UTF8_NAME = 1 << 0, 1 << 11  # Flags of a zip entry.


def read_zip(package: Package) -> Iterator[Found]:
    entries = [
        (path, entry) for entry in package.zip.infolist() if not entry.is_dir() and (path := _path(_name(entry)))
    ]
    if entries and all(entry.flag_bits & _ENCRYPTED for _, entry in entries):
        raise needs_password()
    for path, entry in entries:
        yield Member(path, partial(_unzip, package.zip, entry))


def read_tar(file: File) -> Iterator[Found]:
    yield from _tar_members(io.BytesIO(file.content))


def read_compressed(file: File) -> Iterator[Found]:
    opener: Any = {b"\x1f": gzip.open, b"B": bz2.open}.get(file.content[:1], lzma.open)
    with opener(io.BytesIO(file.content)) as stream:
        is_tar = stream.read(262)[257:] == b"ustar"
        stream.seek(0)
        if is_tar:
            yield from _tar_members(stream)
        else:
            name = re.sub(r"(?i)\.(?:gz|bz2|xz)$", "", file.name.rpartition("/")[2])
            yield Member(name, partial(stream.read, _limits.FILE_BYTES + 1))


def _tar_members(stream: IO[bytes]) -> Iterator[Found]:
    unpacked = 0
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for count, entry in enumerate(archive, start=1):
            unpacked += entry.size
            if unpacked > _limits.UNPACKED_BYTES or count > _limits.MEMBERS:  # Skipping an entry unpacks it too.
                raise unpacks_past_limit()
            if entry.isfile() and (path := _path(entry.name)):
                yield Member(path, partial(_untar, archive, entry))


def _unzip(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.flag_bits & _ENCRYPTED:
        raise needs_password()
    _check_size(entry.file_size)
    return archive.read(entry)


def _untar(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> bytes:
    _check_size(entry.size)
    stream = archive.extractfile(entry)
    return stream.read() if stream else b""


def _check_size(size: int) -> None:
    if size > _limits.FILE_BYTES:
        raise past_limit(f"It is larger than {_limits.FILE_BYTES // _limits.MIB:,} MiB")


def _name(entry: zipfile.ZipInfo) -> str:
    """macOS and Linux write names in UTF-8, and don't always say so."""
    try:
        return entry.filename if entry.flag_bits & _UTF8_NAME else entry.filename.encode("cp437").decode()
    except UnicodeError:
        return entry.filename


def _path(name: str) -> str:
    """A path that stays under the archive's own id, or nothing for clutter."""
    name = unicodedata.normalize("NFC", name.encode(errors="replace").decode())
    path = "/".join(part for part in re.split(r"[/\\]", name) if part not in ("", ".", ".."))
    return "" if _CLUTTER.search(path) else path
