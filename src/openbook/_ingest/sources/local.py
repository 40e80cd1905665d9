"""A folder or a file on this machine.

A listing costs one `stat` a file and opens none, except .gitignore files, JSON Lines records and Slack exports.
"""

import hashlib
import marshal
import os
import shlex
import stat
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from operator import attrgetter, methodcaller
from pathlib import Path
from typing import Any

from openbook._errors import OpenbookError
from openbook._ingest.sources.ignoring import Rules, excluding, gitignore, is_clutter, is_clutter_path, is_ignored
from openbook._ingest.sources.items import Excluded, Folder, Item, Records, check_size, unfolded
from openbook._ingest.sources.json_lines import ENDINGS, Shape, read_records, shape_of
from openbook._ingest.sources.slack_folders import with_slack_exports
from openbook._text.sketches import SKETCHED_BYTES
from openbook._types import Document, Entry, Gap, Problem

BOOK_MARKER = "catalog.sqlite"
BOOK_FOLDERS = ("locks", "indexes")  # With neither beside it, a file of that name is somebody else's.
# File times move in ticks: up to 16 ms on Linux and Windows, and 2 s where they have no fraction, as on FAT.
FINE_TICK_SECONDS = 0.02
COARSE_TICK_SECONDS = 2.0
_IGNORED_FILES = 1000  # Listed of each folder that git ignores. One with more is a build's or a package manager's.
_STAMPED = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")

_Folder = tuple[str, str, tuple[Rules, ...]]  # Its path, its id with a closing slash, and the .gitignore files above.


class LocalSource:
    """With `only`, a folder lists just the files with those ids, under the same rules, and looks at no others."""

    def __init__(self, path: Path, *, name: str, exclude: Sequence[str], only: Collection[str] | None = None) -> None:
        self._only = only
        self.name = name
        self._root = path
        self._exclude = excluding(exclude)

    def list(self, state: dict[str, Any]) -> Iterator[Item]:
        return unfolded(self.by_folder())

    def by_folder(self) -> Iterator[Item | Folder]:
        try:
            status = self._root.stat()
        except OSError as error:
            raise OpenbookError(
                f"Can't find {self._root}: {error.strerror}. Put it back, add it at its new path, "
                f"or run `openbook remove {shlex.quote(self.name)}`.",
                code="source_missing",
            ) from error
        if stat.S_ISREG(status.st_mode):
            path = str(self._root)
            return _json_lines(path, "", status) if path.lower().endswith(ENDINGS) else iter([_entry(path, "", status)])
        if not stat.S_ISDIR(status.st_mode):
            raise OpenbookError(f"{self._root} is a pipe or a device. Save its content to a file.", code="not_a_file")
        if (self._root / BOOK_MARKER).exists() and any((self._root / name).exists() for name in BOOK_FOLDERS):
            raise OpenbookError(
                f"{self._root} holds a book ({BOOK_MARKER}). Keep the documents in another folder.", code="bad_source"
            )
        return with_slack_exports(partial(_walk, self._root, self._exclude), self._only)


def printable(name: str) -> str:
    """A file's name, with any bytes that are not UTF-8 written as \\xe9."""
    return os.fsencode(name).decode(errors="backslashreplace")


class _NamedChild:
    """What the walk needs of an `os.DirEntry`, for a name that is known without reading its folder."""

    def __init__(self, path: Path) -> None:
        self.path = str(path)
        self.stat, self.is_file, self.is_symlink = path.stat, path.is_file, path.is_symlink

    def is_dir(self, *, follow_symlinks: bool) -> bool:
        return stat.S_ISDIR(self.stat(follow_symlinks=follow_symlinks).st_mode)


_Children = Mapping[str, os.DirEntry[str] | _NamedChild]


def _children(folder: str, prefix: str, only: Collection[str] | None) -> _Children:
    if only is None:
        with os.scandir(folder) as scan:
            return {child.name: child for child in scan}
    names = {id.removeprefix(prefix).partition("/")[0] for id in only if id.startswith(prefix)}
    paths = {name: Path(folder, name) for name in names | {BOOK_MARKER, *BOOK_FOLDERS, ".gitignore"} if name}
    return {name: _NamedChild(path) for name, path in paths.items() if path.is_symlink() or path.exists()}


def _walk(root: Path, exclude: Rules | None, only: Collection[str] | None) -> Iterator[Item | Folder]:
    real_root = root.resolve()
    waiting: list[_Folder] = [(str(root), "", ())]
    while waiting:
        folder, prefix, layers = waiting.pop()
        try:
            children = _children(folder, prefix, only)
            if _is_book(children):
                continue
            if ".gitignore" in children and children[".gitignore"].is_file():
                text = Path(folder, ".gitignore").read_text(encoding="utf-8-sig", errors="replace")
                layers = (gitignore(text, prefix), *layers)
        except OSError as error:
            yield _unreadable(prefix.rstrip("/"), error.filename or folder, error)
            continue

        rules = (exclude, *layers) if exclude else layers
        files: dict[str, os.DirEntry[str] | _NamedChild] = {}
        folders = files.copy()
        for name, child in children.items():
            try:
                (folders if child.is_dir(follow_symlinks=False) else files)[name] = child
            except OSError:
                files[name] = child  # It fails again there, and is reported.
        listing = partial(_files, files, prefix, rules, real_root, exclude, only)
        if only is None and (stamp := _joint_stamp(files, rules)):
            yield Folder(prefix, files.keys(), stamp, listing)
        else:
            yield from listing()
        subfolders = []
        for name, child in sorted(folders.items()):
            id = prefix + printable(name)
            if _is_entered(name, id, rules):
                subfolders.append((child.path, id + "/", layers))
            elif not name.startswith(".") and only is None:
                most = _IGNORED_FILES if is_ignored(id + "/", layers) else None
                yield from islice(_excluded_under(child.path, id + "/"), most)
        waiting.extend(reversed(subfolders))


def _joint_stamp(files: _Children, rules: Sequence[Rules]) -> bytes | None:
    """Stands for all that decides what `_files` yields. Nothing does where a link leads elsewhere."""
    try:
        if not files or any(map(methodcaller("is_symlink"), files.values())):
            return None
        statuses = [_STAMPED(child.stat()) for child in files.values()]  # Each child keeps its status.
    except OSError:
        return None
    return hashlib.sha256(marshal.dumps((list(files), statuses, [one.spelled for one in rules]), 2)).digest()


def _files(
    files: _Children,
    prefix: str,
    rules: Sequence[Rules],
    real_root: Path,
    exclude: Rules | None,
    only: Collection[str] | None,
) -> Iterator[Item]:
    for name, child in sorted(files.items()):
        id = prefix + (name if name.isascii() else printable(name))
        try:
            if is_clutter(name) or (only is not None and id not in only):
                continue
            if rules and is_ignored(id, rules):
                yield from _excluded(child.path, id)
                continue
            if child.is_symlink() and (problem := _link_problem(Path(child.path), id, real_root, exclude)):
                yield problem
                continue
            status = child.stat()
        except FileNotFoundError:  # Deleted since the folder was read.
            continue
        except OSError as error:
            yield _unreadable(id, child.path, error)
            continue

        if not id.endswith(name):
            yield Problem(document=id, code="bad_name", message="Its name is not UTF-8, so its id has escapes.")
        if not stat.S_ISREG(status.st_mode):
            yield Problem(document=id, code="not_a_file", message="Left out: it is a pipe, socket or device.")
        elif name.lower().endswith(ENDINGS):
            yield from _json_lines(child.path, id, status)
        else:
            yield _entry(child.path, id, status)


def kept_among(paths: Sequence[str], gitignores: Mapping[str, str]) -> Iterator[str]:
    """Those that the walk would list, of files that lie elsewhere. `gitignores` maps such a file's path to its text.

    A file or a folder that comes alone was named, as a source's root is, and so counts even if it is hidden.
    """
    folders: dict[str, dict[str, bool]] = defaultdict(dict)  # Each one's children, and which of those are folders.
    for path in paths:
        *above, name = path.split("/")
        prefix = ""
        for folder in above:
            folders[prefix][folder], prefix = True, f"{prefix}{folder}/"
        folders[prefix].setdefault(name, False)
    waiting: list[tuple[str, tuple[Rules, ...]]] = [("", ())]
    while waiting:
        prefix, layers = waiting.pop()
        if _is_book(children := folders[prefix]):
            continue
        if text := gitignores.get(prefix + ".gitignore"):
            layers = (gitignore(text.removeprefix("\ufeff"), prefix), *layers)
        named = not prefix and len(children) == 1
        for name, is_folder in sorted(children.items()):
            if is_folder and (named or _is_entered(name, prefix + name, layers)):
                waiting.append((f"{prefix}{name}/", layers))
            elif not is_folder and (named or not (is_clutter(name) or is_ignored(prefix + name, layers))):
                yield prefix + name


def _is_book(children: Collection[str]) -> bool:
    return BOOK_MARKER in children and any(name in children for name in BOOK_FOLDERS)


def _is_entered(name: str, id: str, rules: Sequence[Rules]) -> bool:
    return not (name.startswith(".") or is_ignored(id + "/", rules))


def _excluded_under(top: str, prefix: str) -> Iterator[Excluded]:
    for folder, subfolders, names in os.walk(top):
        if BOOK_MARKER in names:
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(name for name in names if not is_clutter(name)):
            path = Path(folder, name)
            yield from _excluded(str(path), prefix + printable(path.relative_to(top).as_posix()))


def _excluded(path: str, id: str) -> Iterator[Excluded]:
    with suppress(OSError):
        if stat.S_ISREG((status := os.lstat(path)).st_mode):
            yield Excluded(id=id, stamp=_stamp(status), fetch=partial(_opening, path, id))


def _opening(path: str, id: str) -> Document:
    with Path(path).open("rb") as file:
        return Document(id=id, content=file.read(SKETCHED_BYTES))


def _link_problem(link: Path, id: str, real_root: Path, exclude: Rules | None) -> Problem | None:
    """A second name would have other readers. So a link is followed only to a hidden file of the same source."""
    try:
        target = Path(os.path.realpath(link, strict=True))
    except OSError as error:
        return Problem(document=id, code="link_broken", message=f"Left out: a link to nowhere ({error.strerror}).")
    if not target.is_relative_to(real_root):
        message = "Left out: a link that leads outside the folder. Add its target as a source of its own."
        return Problem(document=id, code="link_outside", message=message)
    if target.is_dir():
        message = "Left out: a link to a folder of this source, whose files are read under their own paths."
        return Problem(document=id, code="link_to_folder", message=message)
    key = target.relative_to(real_root).as_posix()
    if not is_clutter_path(key) or (exclude and exclude.covers(key)):
        message = f"Left out: a link to {printable(key)}, which is read or left out under its own path."
        return Problem(document=id, code="link_to_file", message=message)
    return None


def _entry(path: str, id: str, status: os.stat_result) -> Entry:
    return Entry(id=id, stamp=_stamp(status), fetch=partial(_read, path, id, status))


def _stamp(status: os.stat_result) -> str:
    # A program can put back a file's size and mtime, but not its ctime. A save by rename changes the inode.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def _read(path: str, id: str, status: os.stat_result) -> Document:
    check_size(printable(path), status.st_size)
    # An edit within the tick of the last one would keep the stamp. Reading after that tick misses none.
    tick = FINE_TICK_SECONDS if status.st_ctime_ns % 1_000_000_000 else COARSE_TICK_SECONDS
    if 0 <= (age := time.time() - status.st_ctime) < tick:
        time.sleep(tick - age)
    file = Path(path)
    try:
        content = file.read_bytes()
    except OSError as error:
        raise OpenbookError(_unreadable(id, path, error).message, code="unreadable") from error
    return Document(id=id, content=content, filename=printable(file.name), uri=file.as_uri(), modified=_time(status))


def _json_lines(path: str, id: str, status: os.stat_result) -> Iterator[Item]:
    file = Path(path)
    try:
        shape = shape_of(file)
        if shape is Shape.RECORDS:
            yield Records(id=id, stamp=_stamp(status), fetch=partial(_opening, path, id))
            yield from read_records(file, id, uri=file.as_uri(), modified=_time(status))
        elif shape is Shape.DATA or id:  # Emptied and named by itself, it lists nothing, and so deletes nothing.
            yield _entry(path, id, status)
    except OSError as error:
        yield _unreadable(id, path, error)


def _time(status: os.stat_result) -> datetime | None:
    try:
        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=status.st_mtime)
    except OverflowError:
        return None


def _unreadable(id: str, path: str, error: OSError) -> Gap:
    message = f"Can't read {printable(path)}: {error.strerror}. Fix that, or leave it out with --exclude."
    return Gap(document=id or None, code="unreadable", message=message)
