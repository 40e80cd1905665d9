"""Read PowerPoint 97-2003 slide by slide. The libraries that read it lose the slides' numbers, or need a newer system.

The file is a tree of records, described in Microsoft's [MS-PPT]. A quick save appends new copies of what changed,
so a directory, itself a chain of edits, says which copy of each slide is the live one.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from openbook._ingest.parsers import writing
from openbook._ingest.parsers.problems import needs_password
from openbook._ingest.parsers.slides import DECK_TITLE_LEVEL, SLIDE_TITLE_LEVEL, Slide

_SLIDE_ATOM, _SLIDE_ENTRY, _SHOW_INFO, _PLACEHOLDER = 0x03EF, 0x03F3, 0x03F9, 0x0BC3
_TEXT_KIND, _WIDE_TEXT, _NARROW_TEXT, _SLIDE_LIST, _SHAPE = 0x0F9F, 0x0FA0, 0x0FA8, 0x0FF0, 0xF004
_GROUP, _ANCHOR, _MORE_OPTIONS, _TABLE_PROPERTY = 0xF003, 0xF00F, 0xF122, 0x039F
_SLIDES, _NOTES = 0, 2  # Instances of the slide list.
_TITLES = {6: DECK_TITLE_LEVEL, 0: SLIDE_TITLE_LEVEL}  # By kind of text.
_FURNITURE = range(7, 11)  # Placeholders for the date, slide number, footer and header.
_ENCRYPTED = 0xF3D1C4DF
_HIDDEN = 4


class _Record(NamedTuple):
    kind: int
    instance: int
    is_container: bool
    body: memoryview


def slides(document: bytes, current_user: bytes) -> Iterator[Slide | None]:
    token, edit = struct.unpack_from("<II", current_user, 12)
    if token == _ENCRYPTED:
        raise needs_password()
    stream = memoryview(document)
    (root,) = struct.unpack_from("<I", stream, edit + 24)
    offsets = _directory(stream, edit)

    def listed(instance: int) -> Iterator[tuple[int, list[_Record]]]:
        """The id of each slide, and its records: those kept in the outline, and then its own."""
        for record in _children(next(_children(stream[offsets[root] :])).body):
            if (record.kind, record.instance) == (_SLIDE_LIST, instance):
                entries = list(_children(record.body))
                starts = [at for at, entry in enumerate(entries) if entry.kind == _SLIDE_ENTRY]
                for start, end in zip(starts, [*starts[1:], len(entries)], strict=False):
                    reference, _, _, identity = struct.unpack_from("<4I", entries[start].body)
                    own = next(_children(stream[offsets[reference] :]))
                    yield identity, [*entries[start:end], *_leaves(own.body)]

    notes = {identity: list(_texts(records)) for identity, records in listed(_NOTES)}
    for _, records in listed(_SLIDES):
        bodies = {record.kind: record.body for record in records}
        if _SHOW_INFO in bodies and bodies[_SHOW_INFO][10] & _HIDDEN:
            yield None
        else:
            (notes_id,) = struct.unpack_from("<I", bodies[_SLIDE_ATOM], 16)
            yield Slide(_texts(records), notes.get(notes_id, []))


def _directory(stream: memoryview, edit: int) -> dict[int, int]:
    offsets: dict[int, int] = {}
    while edit:
        before, directory = struct.unpack_from("<II", stream, edit + 16)
        numbers = (number for (number,) in struct.iter_unpack("<I", next(_children(stream[directory:])).body))
        for run in numbers:
            for reference in range(run & 0xFFFFF, (run & 0xFFFFF) + (run >> 20)):
                offsets.setdefault(reference, next(numbers))
        edit = before if before < edit else 0
    return offsets


def _children(body: memoryview) -> Iterator[_Record]:
    at = 0
    while at + 8 <= len(body):
        options, kind, length = struct.unpack_from("<HHI", body, at)
        yield _Record(kind, options >> 4, options & 15 == 15, body[at + 8 : at + 8 + length])
        at += 8 + length


def _leaves(body: memoryview) -> Iterator[_Record]:
    for record in _children(body):
        if record.kind == _GROUP and _is_table(record):
            yield record
            continue
        leaves = list(_leaves(record.body)) if record.is_container else [record]
        is_furniture = any(leaf.kind == _PLACEHOLDER and leaf.body[4] in _FURNITURE for leaf in leaves)
        if not (record.kind == _SHAPE and is_furniture):
            yield from leaves


def _is_table(group: _Record) -> bool:
    """A table is a group of boxes, whose first shape says that it is one."""
    own = next(_children(group.body), group)
    return any(
        struct.unpack_from("<H", options.body, 6 * index)[0] == _TABLE_PROPERTY
        for options in _children(own.body)
        if options.kind == _MORE_OPTIONS
        for index in range(options.instance)
    )


def _table(group: _Record) -> str:
    cells = {}
    for shape in _children(group.body):
        leaves = list(_leaves(shape.body))
        anchor = next((leaf for leaf in leaves if leaf.kind == _ANCHOR), None)
        if anchor and (text := " ".join(_texts(leaves))):
            cells[struct.unpack_from("<ii", anchor.body)] = text
    lefts, tops = (sorted({corner[axis] for corner in cells}) for axis in (0, 1))
    return writing.table([cells.get((left, top), "") for left in lefts] for top in tops)


def _texts(records: list[_Record]) -> Iterator[str]:
    kind = -1
    for record in records:
        if record.kind == _GROUP:
            yield _table(record)
        elif record.kind == _TEXT_KIND:
            kind = record.body[0]
        elif record.kind in (_WIDE_TEXT, _NARROW_TEXT):
            text = str(record.body, "utf-16-le" if record.kind == _WIDE_TEXT else "latin-1", "replace")
            if kind in _TITLES:
                yield writing.heading(text, _TITLES[kind])
            elif text != "*":  # Stands for a field, such as the slide's number.
                yield writing.blocks(map(writing.paragraph, text.split("\r")))
