"""Where documents come from. A source lists and fetches; it knows nothing of chunks or indexes.

`locate` turns what a user typed into a `Location`, which is all that a book remembers of a source.
`open_source` turns that back into something to list, on every sync.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from openbook._errors import OpenbookError, UsageError
from openbook._ingest.sources.addresses import SCP_ADDRESS, recognise
from openbook._ingest.sources.configured import ConfiguredSource
from openbook._ingest.sources.ignoring import SOURCE_FILE_ENDING
from openbook._ingest.sources.local import LocalSource, printable
from openbook._ingest.sources.options import Options
from openbook._protocols import Source

__all__ = ["Location", "locate", "open_source"]


@dataclass(frozen=True, kw_only=True)
class Location:
    """`address` is an absolute path or a URL, and holds no secret. `kind` is "path" for a file or folder."""

    kind: str
    address: str
    name: str


def locate(given: str | os.PathLike[str]) -> Location:
    """Recognise a path, a URL or a source file, and check what can be checked without a request."""
    text = os.fspath(given)
    if not text.strip() or "\0" in text:
        raise UsageError("A source is a path, a URL or a NAME.source.toml file; this is none.", code="bad_source")
    if ("://" in text or SCP_ADDRESS.fullmatch(text)) and not os.path.lexists(text):
        kind, address, name = recognise(text)
        if kind == "path":
            return locate(address)
        location = Location(kind=kind, address=address, name=name)
        open_source(location, name=name)
        return location

    # Links are not resolved: one named `current` keeps its name, and may point elsewhere at the next sync.
    path = Path(os.path.abspath(text if os.path.lexists(text) else os.path.expanduser(text)))  # noqa: PTH100, PTH111
    if printable(str(path)) != str(path):
        raise UsageError(f"The path {printable(str(path))} is not valid UTF-8. Rename it.", code="bad_source")
    try:
        path.stat()
    except OSError as error:
        raise OpenbookError(f"Can't add {path}: {error.strerror}. Check the path.", code="source_missing") from error
    if path.name.lower().endswith(SOURCE_FILE_ENDING) and path.is_file():
        name = path.name[: -len(SOURCE_FILE_ENDING)] or "source"
        kind = ConfiguredSource(Options.from_file(path), name=name, exclude=()).kind
        return Location(kind=kind, address=str(path), name=name)
    if path.name.endswith(".git") and os.path.isdir(path / "objects"):  # noqa: PTH112
        # As a folder, it would give git's own files, and its `config` may hold a token.
        return Location(kind="git", address=path.as_uri(), name=path.name.removesuffix(".git") or path.parent.name)
    return Location(kind="path", address=str(path), name=path.name or "root")


def open_source(location: Location, *, name: str, exclude: Sequence[str] = ()) -> Source:
    """A source file is read afresh here, so an edit to it counts from the next sync."""
    path = Path(location.address)
    if location.kind == "path":
        return LocalSource(path, name=name, exclude=exclude)
    if path.is_absolute():
        options = Options.from_file(path)
    else:
        options = Options({"kind": location.kind, "url": location.address}, origin=location.address, folder=Path())
    return ConfiguredSource(options, name=name, exclude=exclude)
