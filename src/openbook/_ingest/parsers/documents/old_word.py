"""What `restyling` and `headers` do, for the binary format of Word 97-2003. Offsets and codes are from [MS-DOC]."""

import io
import struct
from collections.abc import Callable, Iterator

import olefile

_WORD_97, _ENCRYPTED, _SECOND_TABLE = 0xC0, 0x0100, 0x0200
_LENGTHS_AT, _PROPERTY_PAGES_AT = 0x4C, 0xFA
_PAGE_BYTES = 512
_STRIKE, _DELETED, _VANISH, _ITALIC, _POSITION = 0x0837, 0x0800, 0x083C, 0x0836, 0x2A48
_RAISED = 1  # A position.
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)  # By the top three bits of a property's code. With 0, a length byte follows.


def restyled(content: bytes) -> bytes:
    """A tracked deletion is a property of characters here, so it is struck out too."""
    return _edited(content, _restyle)


def with_headers_as_body(content: bytes) -> bytes:
    return _edited(content, _lengthen_body)


def _edited(content: bytes, edit: Callable[[bytearray, bytes], None]) -> bytes:
    copy = io.BytesIO(content)
    with olefile.OleFileIO(copy, write_mode=True) as compound:
        document = bytearray(compound.openstream("WordDocument").read())
        version, flags = struct.unpack_from("<2xH6xH", document)
        if version < _WORD_97 or flags & _ENCRYPTED:
            return content
        edit(document, compound.openstream("1Table" if flags & _SECOND_TABLE else "0Table").read())
        compound.write_stream("WordDocument", bytes(document))
        return copy.getvalue()


def _lengthen_body(document: bytearray, _: bytes) -> None:
    """The body, the footnotes and the headers are one text, and only their three lengths part them."""
    struct.pack_into("<3I", document, _LENGTHS_AT, sum(struct.unpack_from("<3I", document, _LENGTHS_AT)), 0, 0)


def _restyle(document: bytearray, table: bytes) -> None:
    start, size = struct.unpack_from("<II", document, _PROPERTY_PAGES_AT)
    for (number,) in struct.iter_unpack("<I", table[start + size // 2 + 2 : start + size]):
        page = _PAGE_BYTES * (number & 0x3FFFFF)
        runs = document[page + _PAGE_BYTES - 1]
        for offset in set(document[page + 4 * runs + 4 : page + 5 * runs + 4]) - {0}:
            _restyle_run(document, list(_properties(document, page + 2 * offset)))


def _restyle_run(document: bytearray, properties: list[tuple[int, int, int]]) -> None:
    is_hidden = any(code in (_DELETED, _VANISH) and value & 1 for _, code, value in properties)
    is_raised = any((code, value) == (_POSITION, _RAISED) for _, code, value in properties)
    for at, code, _ in properties:
        if is_hidden and code in (_STRIKE, _DELETED, _VANISH):
            struct.pack_into("<HB", document, at, _STRIKE, True)
        elif code in (_ITALIC, _POSITION):
            struct.pack_into("<HB", document, at, _ITALIC, is_raised)


def _properties(document: bytearray, start: int) -> Iterator[tuple[int, int, int]]:
    """The place, the code and the first byte of the value, of each property of one run."""
    at, end = start + 1, start + 1 + document[start]
    while at + 2 < end:
        code, value = struct.unpack_from("<HB", document, at)
        yield at, code, value
        at += 2 + (_OPERAND_BYTES[code >> 13] or 1 + value)
