"""anydoc reads hidden text as any other, but it does say what is struck out, through every inherited style.

So hidden text is marked as struck out before anydoc sees the file, and both are then left out together.
"""

import io
import re
import zipfile

from openbook._ingest.parsers.packages import Package

_PARTS = re.compile(r"word/(?:document\d*|styles|footnotes|endnotes)\.xml|(?:content|styles)\.xml")
_WORD_STYLE = re.compile(rb"<w:rPr>(?:(?!</?w:rPr>).)*+", re.DOTALL)
_WORD_HIDDEN = re.compile(rb'<w:vanish(?: w:val="(?:1|true|on)")? ?/>')
_OPEN_STYLE = re.compile(rb'<style:text-properties [^<>]*text:display="none"[^<>]*>')
_OPEN_SECTION = re.compile(
    rb'<text:section [^<>]*text:display="none"[^<>]*>(?:(?!</?text:section[ >]).)*+</text:section>', re.DOTALL
)
_RTF_HIDDEN = re.compile(rb"(\\\\)|\\(?:v|deleted)(?=0?(?![a-zA-Z\d]))")


def struck_package(package: Package) -> bytes:
    changed = {}
    for name in filter(_PARTS.fullmatch, package.zip.namelist()):
        part = package.read(name)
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


def _strike_word(style: re.Match[bytes]) -> bytes:
    if not _WORD_HIDDEN.search(style[0]):
        return style[0]
    return _WORD_HIDDEN.sub(b"<w:strike/>", re.sub(rb"<w:d?strike\b[^<>]*/>", b"", style[0]))


def _strike_open_document(style: re.Match[bytes]) -> bytes:
    unstruck = re.sub(rb' style:text-line-through-\w+="[^"]*"', b"", style[0])
    return unstruck.replace(b'text:display="none"', b'style:text-line-through-style="solid"')
