"""Give each day of an unzipped Slack export its names, readers and later replies, which lie in other files.

Only what the folder listed is ever opened, so an excluded file lends nothing to another.
"""

import posixpath
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial

from openbook._ingest.parsers.conversations.slack_export import LISTS, Exports, may_belong
from openbook._ingest.sources.items import Folder, Item, digest, unfolded
from openbook._types import Document, Entry


def with_slack_exports(
    walk: Callable[[Collection[str] | None], Iterator[Item | Folder]], only: Collection[str] | None
) -> Iterator[Item | Folder]:
    """`walk` lists those ids or all, with a folder's files before its subfolders."""
    if only is None:
        return _joined(walk(None))
    # A file's neighbours are needed only where an export may be.
    beside = {posixpath.join(id[:at], name) for id in only for at in _folder_ends(id) for name in LISTS}
    if not any(map(may_belong, only)) and not any(isinstance(item, Entry) for item in walk(beside)):
        return walk(only)
    listing = unfolded(_joined(walk(None)))
    return (item for item in listing if (item.id if isinstance(item, Entry) else item.document) in only)


def _folder_ends(id: str) -> list[int]:
    return [0, *(at for at, character in enumerate(id) if character == "/")]


def _joined(listing: Iterator[Item | Folder]) -> Iterator[Item | Folder]:
    held: dict[str, Entry] = {}
    roots: tuple[str, ...] = ()
    for listed in listing:
        if isinstance(listed, Folder) and not (listed.prefix.startswith(roots) or any(map(may_belong, listed.names))):
            yield listed
            continue
        for item in unfolded([listed]):
            if type(item) is Entry and (may_belong(item.id) or item.id.startswith(roots)):
                held[item.id] = item
                if (name := posixpath.basename(item.id)) in LISTS and not item.id.startswith(roots):
                    roots += (item.id.removesuffix(name),)
            else:
                yield item
    exports = Exports({id: partial(_content, entry) for id, entry in held.items()})
    stamps = {
        folder: digest([(id, held[id].stamp) for id in (*days, *exports.lists_for(folder))])
        for folder, days in exports.days.items()
    }
    yield from exports.warnings()
    for id, entry in held.items():
        if exports.is_day(id):
            yield replace(entry, stamp=stamps[posixpath.dirname(id)], fetch=partial(_day, entry, exports))
        elif not exports.is_left_out(id):
            yield entry


def _content(entry: Entry) -> bytes:
    return entry.fetch().content or b""


def _day(entry: Entry, exports: Exports) -> Document:
    return replace(entry.fetch(), content=exports.day(entry.id))
