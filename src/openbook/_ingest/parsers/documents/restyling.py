"""anydoc does not say what is hidden or raised. It does say what is struck out or italic, through inherited styles.

So before it sees a file, hidden text is marked as struck out, and both are then left out together.
Italics, which are never written, are taken away and given to raised text, so that a power gets its mark: 10^6.
"""

import re
from collections.abc import Callable

from openbook._ingest.parsers.open_document import RAISED_POSITION
from openbook._ingest.parsers.packages import Package

_WORD_STYLE = re.compile(rb"<w:rPr>(?:(?!</?w:rPr>).)*+", re.DOTALL)
_WORD_HIDDEN = re.compile(rb'<w:vanish(?: w:val="(?:1|true|on)")? ?/>')
_OPEN_STYLE = re.compile(rb'<style:text-properties [^<>]*text:display="none"[^<>]*>')
_OPEN_SECTION = re.compile(
    rb'<text:section [^<>]*text:display="none"[^<>]*>(?:(?!</?text:section[ >]).)*+</text:section>', re.DOTALL
)
_OPEN_RAISED = re.compile(rb'(?<= )style:text-position="(?:%s)[^"]*"(?=[^<>]*>)' % RAISED_POSITION.encode())
# A file need not declare a namespace that it does not use.
_OPEN_ITALIC = b'xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0" fo:font-style="italic"'
_RTF_WORD = re.compile(rb"\\\\|\\(v|deleted|i|super|sub|nosupersub|bin)(\d*)(?![a-zA-Z\d])")
_RTF_REPLACED = {
    b"v": rb"\strike",
    b"deleted": rb"\strike",
    b"i": rb"\noproof",  # A word that changes nothing that is read.
    b"super": rb"\i",
    b"sub": rb"\i0",
    b"nosupersub": rb"\i0",
}


def of_package(package: Package) -> bytes:
    changed = {}
    for name in package.zip.namelist():
        for names, restyle in _PARTS.items():
            if re.fullmatch(names, name) and (restyled := restyle(part := package.read(name))) != part:
                changed[name] = restyled
    return package.with_parts(changed)


def of_rtf(content: bytes) -> bytes:
    pieces, at = [], 0
    while found := _RTF_WORD.search(content, at):
        word, number = found.groups()
        if word in _RTF_REPLACED:
            pieces += [content[at : found.start()], _RTF_REPLACED[word], number]
            at = found.end()
        else:  # An escaped backslash, or a space and a count of raw bytes. Neither holds control words.
            end = found.end() + (1 + int(number) if number else 0)
            pieces.append(content[at:end])
            at = min(end, len(content))
    return b"".join([*pieces, content[at:]])


def _word(part: bytes) -> bytes:
    part = re.sub(rb"<w:i(?:Cs)?(?: [^<>]*)?/>", b"", part)
    part = re.sub(rb'<w:vertAlign w:val="superscript" ?/>', b"<w:i/>", part)
    return _WORD_STYLE.sub(_strike_word, part) if _WORD_HIDDEN.search(part) else part


def _strike_word(style: re.Match[bytes]) -> bytes:
    if not _WORD_HIDDEN.search(style[0]):
        return style[0]
    return _WORD_HIDDEN.sub(b"<w:strike/>", re.sub(rb"<w:d?strike\b[^<>]*/>", b"", style[0]))


def _open_document(part: bytes) -> bytes:
    part = re.sub(rb' fo:font-style="\w+"(?=[^<>]*>)', b"", part)
    part = _OPEN_RAISED.sub(_OPEN_ITALIC, part)
    return _OPEN_SECTION.sub(b"", _OPEN_STYLE.sub(_strike_open_document, part))


def _strike_open_document(style: re.Match[bytes]) -> bytes:
    unstruck = re.sub(rb' style:text-line-through-\w+="[^"]*"', b"", style[0])
    return unstruck.replace(b'text:display="none"', b'style:text-line-through-style="solid"')


def _chapter(part: bytes) -> bytes:
    part = re.sub(rb"(</?)(?:i|em|cite|dfn|var)(?=[\s/>])", rb"\1span", part)
    part = re.sub(rb"(</?)sup(?=[\s/>])", rb"\1i", part)
    return re.sub(rb'<style\b[^<]*|\sstyle="[^"<]*"(?=[^<>]*>)', lambda found: _style_sheet(found[0]), part)


def _style_sheet(part: bytes) -> bytes:
    part = re.sub(rb"font-style\s*:", b"unread:", part)
    return re.sub(rb"vertical-align\s*:\s*super", b"font-style: italic", part)


_PARTS: dict[str, Callable[[bytes], bytes]] = {
    r"word/(?:document\d*|styles|footnotes|endnotes)\.xml": _word,
    r"(?:content|styles)\.xml": _open_document,
    r"(?i).*\.x?html?": _chapter,
    r"(?i).*\.css": _style_sheet,
}
