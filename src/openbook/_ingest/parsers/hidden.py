"""anydoc reads hidden text as any other, but it does say what is struck out, through every inherited style.

So hidden text is marked as struck out before anydoc sees the file, and both are then left out together.
Nor does it say what is raised, so a power gets its mark here too: 10^6, not 106.
"""

import io
import re
import struct
import zipfile

from openbook._ingest.parsers.packages import Package

_PARTS = re.compile(r"word/(?:document\d*|styles|footnotes|endnotes)\.xml|(?:content|styles)\.xml")
_WORD_STYLE = re.compile(rb"<w:rPr>(?:(?!</?w:rPr>).)*+", re.DOTALL)
_WORD_HIDDEN = re.compile(rb'<w:vanish(?: w:val="(?:1|true|on)")? ?/>')
_WORD_POWER = re.compile(
    rb"\d</w:t></w:r>(?:<w:(?:proofErr|bookmark\w+) [^<>]*/>)*<w:r\b[^<>]*><w:rPr>(?:<w:(?!vertAlign)[^<>]*/>)*+"
    rb'<w:vertAlign w:val="superscript" ?/>(?:<w:[^<>]*/>)*+</w:rPr><w:t\b[^<>]*>(?=-?\d)'
)
_OPEN_STYLE = re.compile(rb'<style:text-properties [^<>]*text:display="none"[^<>]*>')
_OPEN_SECTION = re.compile(
    rb'<text:section [^<>]*text:display="none"[^<>]*>(?:(?!</?text:section[ >]).)*+</text:section>', re.DOTALL
)
_RTF_HIDDEN = re.compile(rb"(\\\\)|\\(?:v|deleted)(?=0?(?![a-zA-Z\d]))")
_WORD_97, _ENCRYPTED, _SECOND_TABLE, _PROPERTY_PAGES_AT = 0xC0, 0x0100, 0x0200, 0xFA
_STRIKE, _DELETED, _VANISH = 0x0837, 0x0800, 0x083C
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)  # By the top three bits of a property's code. With 0, a length byte follows.


def struck_package(package: Package) -> bytes:
    changed = {}
    for name in filter(_PARTS.fullmatch, package.zip.namelist()):
        part = package.read(name)
        if b'"superscript"' in part and _WORD_POWER.search(part):
            changed[name] = part = _WORD_POWER.sub(rb"\g<0>^", part)
        if _WORD_HIDDEN.search(part):
            changed[name] = _WORD_STYLE.sub(_strike_word, part)
        elif b'text:display="none"' in part:
            changed[name] = _OPEN_SECTION.sub(b"", _OPEN_STYLE.sub(_strike_open_document, part))
    if not changed:
        return package.content
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as copy:
        for name in package.zip.namelist():
            copy.writestr(name, changed.get(name) or package.read(name))
    return stream.getvalue()


def struck_rtf(content: bytes) -> bytes:
    return _RTF_HIDDEN.sub(lambda found: found[1] or rb"\strike", content)


def struck_old_word(content: bytes) -> bytes:
    """In Word 97-2003 a tracked deletion is a character property too. Offsets and codes are from [MS-DOC]."""
    import olefile

    copy = io.BytesIO(content)
    with olefile.OleFileIO(copy, write_mode=True) as compound:
        document = bytearray(compound.openstream("WordDocument").read())
        version, flags = struct.unpack_from("<2xH6xH", document)
        if version < _WORD_97 or flags & _ENCRYPTED:
            return content
        start, size = struct.unpack_from("<II", document, _PROPERTY_PAGES_AT)
        table = compound.openstream("1Table" if flags & _SECOND_TABLE else "0Table").read()
        for (number,) in struct.iter_unpack("<I", table[start + size // 2 + 2 : start + size]):
            page = 512 * (number & 0x3FFFFF)
            runs = document[page + 511]
            for offset in set(document[page + 4 * runs + 4 : page + 5 * runs + 4]) - {0}:
                _strike_properties(document, page + 2 * offset)
        compound.write_stream("WordDocument", bytes(document))
        return copy.getvalue()


def _strike_properties(document: bytearray, start: int) -> None:
    at, end = start + 1, start + 1 + document[start]
    marks = []
    while at + 2 < end:
        (code,) = struct.unpack_from("<H", document, at)
        marks += [(at, code)] if code in (_STRIKE, _DELETED, _VANISH) else []
        at += 2 + (_OPERAND_BYTES[code >> 13] or 1 + document[at + 2])
    if any(code != _STRIKE and document[at + 2] & 1 for at, code in marks):
        for at, _ in marks:
            struct.pack_into("<HB", document, at, _STRIKE, 1)


def _strike_word(style: re.Match[bytes]) -> bytes:
    if not _WORD_HIDDEN.search(style[0]):
        return style[0]
    return _WORD_HIDDEN.sub(b"<w:strike/>", re.sub(rb"<w:d?strike\b[^<>]*/>", b"", style[0]))


def _strike_open_document(style: re.Match[bytes]) -> bytes:
    unstruck = re.sub(rb' style:text-line-through-\w+="[^"]*"', b"", style[0])
    return unstruck.replace(b'text:display="none"', b'style:text-line-through-style="solid"')
