"""Name the pictures and the embedded files of an Office document, which are not read.

A pasted scan or an embedded workbook may be all that a document says. A logo is not worth a warning.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from openbook._ingest.parsers.file import LOGO_BYTES
from openbook._ingest.parsers.packages import Package
from openbook._types import Problem

# The parts that hold content. Those of a template do not, and a chart's workbook only repeats the chart.
_CONTENT_LINKS = re.compile(r"(word|ppt/slides|xl/drawings|xl/worksheets)/_rels/((?!header|footer)[^/]+)\.rels")
_EMBEDDED = ("package", "oleObject", "aFChunk")
_PICTURE = re.compile(r"(?!Thumbnails/|ObjectReplacements/|.*cover).*\.(?:png|jpe?g|gif|tiff?|bmp|[ew]mf|webp)", re.I)
_OPEN_OBJECT = re.compile(r"Object ?\d+(?:/content\.xml)?")
_RTF_PICTURE = re.compile(rb"\\pict\b(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+")


def of_package(package: Package, text: str) -> Iterator[Problem]:
    sizes = {entry.filename: entry.file_size for entry in package.zip.infolist()}
    if package.main_part():
        parts = (f"{found[1]}/{found[2]}" for found in map(_CONTENT_LINKS.fullmatch, sizes) if found)
        links = {link for part in parts for link in package.related(part).values() if link[1] in sizes}
        pictures = [path for kind, path in links if kind == "image"]
        files = sum(kind in _EMBEDDED for kind, _ in links)
    else:
        pictures = list(filter(_PICTURE.fullmatch, sizes))
        files = sum(b"MathML" not in package.read(name)[:300] for name in filter(_OPEN_OBJECT.fullmatch, sizes))
    return _not_read(map(sizes.__getitem__, pictures), files, text)


def of_compound(compound: Any, text: str) -> Iterator[Problem]:
    """Word and PowerPoint each keep all their pictures in one stream. Word and Excel give each object a folder."""
    pictures = [compound.get_size(name) for name in ("Data", "Pictures") if compound.exists(name)]
    folders = compound.listdir(streams=False, storages=True)
    files = sum(bool(re.fullmatch(r"ObjectPool/[^/]+|MBD\w+", "/".join(path))) for path in folders)
    return _not_read(pictures, files, text)


def of_rtf(content: bytes, text: str) -> Iterator[Problem]:
    pictures = ((found.end() - found.start()) // 2 for found in _RTF_PICTURE.finditer(content))  # In hexadecimal.
    return _not_read(pictures, content.count(rb"\objemb"), text)


def _not_read(picture_sizes: Iterable[int], files: int, text: str) -> Iterator[Problem]:
    if any(size >= (LOGO_BYTES if text.strip() else 1) for size in picture_sizes):
        message = "Its pictures were not read. If they hold text, save them as images and add those, with OCR."
        yield Problem(code="unread_part", message=message)
    if files:
        counted = "1 embedded file was" if files == 1 else f"{files:,} embedded files were"
        yield Problem(code="unread_part", message=f"{counted} not read. Save each as a file of its own, and add that.")
