"""Find the words of a PDF page that a line is drawn through, which is how a word processor prints a strike-out.

Pages are full of other lines: underlines, the rules of tables, fraction bars, the grid of a chart. A strike-out
alone does three things at once. It is drawn right after its line of text, it runs through the small letters, and it
starts and ends where its words do.
"""

import ctypes
import re
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

Box = tuple[float, float, float, float]  # Left, top, right and bottom; y grows downward once a page is upright.

_THICKEST_POINTS = 4  # PDFium's bounds of a stroked line are twice as thick as the line.
_REACH_POINTS = 6  # Half a line of body text.
_HEIGHTS = (0.12, 0.42)  # Over the baseline, in heights of the font's box. Fonts put their strike-out at 0.2 to 0.3.
_OVERHANG = 0.7  # In the same unit: a space or two that were struck out with the words.
_COVERED = 0.9  # Of the words' width.
_TEXT_AND_PATHS = re.compile(bytes([pdfium.FPDF_PAGEOBJ_TEXT, pdfium.FPDF_PAGEOBJ_PATH]) + b"+")

# A page may have thousands of objects, and the checked forms of these functions cost more than their work.
_object = ctypes.cast(pdfium.FPDFPage_GetObject, ctypes.PYFUNCTYPE(ctypes.c_void_p))
_kind = ctypes.cast(pdfium.FPDFPageObj_GetType, ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p))
_bounds = ctypes.cast(pdfium.FPDFPageObj_GetBounds, ctypes.PYFUNCTYPE(ctypes.c_int))


class Word(NamedTuple):
    left: float
    right: float
    height: float
    baselines: tuple[float, float]  # Of its first and last letters, which differ in a formula.


def thin_shapes(page: pypdfium2.PdfPage) -> Iterator[Box]:
    """The lines that lie on the text that was drawn just before them, in the page's own coordinates."""
    sides = [ctypes.c_float() for _ in range(4)]
    pointers = list(map(ctypes.byref, sides))

    def bounds(drawn: int) -> Box:
        _bounds(ctypes.c_void_p(drawn), *pointers)
        return sides[0].value, sides[3].value, sides[2].value, sides[1].value

    objects = list(map(_object, repeat(page.raw), range(pdfium.FPDFPage_CountObjects(page.raw))))
    for run in _TEXT_AND_PATHS.finditer(bytes(map(_kind, objects))):
        _, text_top, _, text_bottom = bounds(objects[run.start()])
        for drawn in objects[run.start() + 1 : run.end()]:
            left, top, right, bottom = box = bounds(drawn)
            # The last text may be a space or a full stop, which has no height.
            if top < text_bottom - _REACH_POINTS or bottom > text_top + _REACH_POINTS:
                break
            if top - bottom <= _THICKEST_POINTS and right - left > 2 * (top - bottom):
                yield box


def strikes_out(line: Box, words: Sequence[Word]) -> bool:
    """Whether a line that crosses these words is a strike-out."""
    left, top, right, bottom = line
    start, end = min(word.left for word in words), max(word.right for word in words)
    height = max(word.height for word in words)
    return (
        max(start - left, right - end) < _OVERHANG * height
        and min(end, right) - max(start, left) > _COVERED * (end - start)
        and bottom - top < height / 3
        and all(
            _HEIGHTS[0] * word.height < baseline - (top + bottom) / 2 < _HEIGHTS[1] * word.height
            for word in words
            for baseline in word.baselines
        )
    )
