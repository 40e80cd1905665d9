"""Get the spans of one PDF page from PDFium.

PDFium gives a page's characters in one call, with spaces and line breaks where it sees them. Asking
for each character's place would take longer than all else together, so only the two ends of each
word are measured, and only the ends of each span are asked for their font.
"""

import ctypes
import math
import re
import unicodedata
from bisect import bisect
from collections import Counter
from collections.abc import Callable
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from openbook._ingest.parsers.layout.spans import RIGHT_TO_LEFT, Sheet, Span, is_right_to_left
from openbook._ingest.parsers.pdf_strikes import Box, Word, strikes_out

_LINE = re.compile(r"[^\r\n\x02\ufffe]+[\x02\ufffe]?")  # PDFium writes a hyphen that ends a line as one of these two.
_WORD = re.compile(r"\S+")
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi(?:ital)?$|^(?:\w+\+)?(?:cm|sf)bx|[-,]bd", re.IGNORECASE)
_ITALIC = re.compile(rb"ital|oblique|-\w*it$|^(?:\w+\+)?(?:cm|sf)ti", re.IGNORECASE)
_MONOSPACED = re.compile(rb"courier|mono(?!type)|consolas|menlo|nimbusmon|^(?:\w+\+)?(?:cm|sf)tt", re.IGNORECASE)
_LIGATURES = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fdf]+")  # And other forms that stand for plain letters.
_LOOSE_ACCENT = re.compile("([¨˘˜˚]|´(?=[aeıou]))([a-zA-Zı])")  # TeX draws the accent, and then the letter under it.
_CELL_GAP_EMS = 0.75  # Three spaces or so.
_FIGURE_GAP_EMS = 0.4  # Between two numbers, a little more than one space.
_CURRENCIES = ("$", "£", "¥")  # Written before the amount. The euro sign often comes after it.
_BOLD_WEIGHT = 650  # PDFium estimates it from the width of stems: about 400 for regular, 700 for bold.
_FORCE_BOLD, _IS_ITALIC = 1 << 18, 1 << 6  # Font descriptor flags, from the PDF specification.


def _unchecked(function: Any, result: Any = ctypes.c_int) -> Any:
    """The same C function without ctypes' checks of each argument, which cost more than the call."""
    return ctypes.cast(function, ctypes.CFUNCTYPE(result))


_char_box = _unchecked(pdfium.FPDFText_GetLooseCharBox)
_char_matrix = _unchecked(pdfium.FPDFText_GetMatrix)
_char_origin = _unchecked(pdfium.FPDFText_GetCharOrigin)
_font_size = _unchecked(pdfium.FPDFText_GetFontSize, ctypes.c_double)
_font_info = _unchecked(pdfium.FPDFText_GetFontInfo, ctypes.c_ulong)


class Style(NamedTuple):
    bold: bool
    italic: bool
    monospaced: bool


class _Word(NamedTuple):
    text: str
    start: int
    left: float
    right: float
    top: float
    bottom: float


class PageText:
    def __init__(self, page: pypdfium2.PdfPage, fonts: dict[bytes, Style]) -> None:
        self._text_page = page.get_textpage()
        self._handle = self._text_page.raw
        self._fonts = fonts
        self._matrix = (ctypes.c_float * 6)()
        self._name = ctypes.create_string_buffer(256)
        self.text = self._characters()
        samples = range(0, len(self.text), max(1, len(self.text) // 40))
        turns = Counter(self._turn(at) for at in samples if not self.text[at].isspace())
        self.turn = max((turn for turn in turns if turn is not None), key=turns.__getitem__, default=0)
        self._frame = page.get_bbox()
        self._place = _turning(self.turn, self._frame)
        left, bottom, right, top = self._frame
        self._width, self._height = (top - bottom, right - left) if self.turn % 2 else (right - left, top - bottom)

    def upright(self, left: float, top: float, right: float, bottom: float) -> Box:
        """A rectangle in the page's own coordinates, as it lies once the text is upright."""
        (x0, y0), (x1, y1) = self._place(left, top), self._place(right, bottom)
        return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)

    def sheet(self, struck: list[Box], drawn: list[Box]) -> Sheet:
        """Without the words in the `struck` boxes, and those that a `drawn` line strikes out."""
        drawn = sorted((box for box in drawn if box[2] - box[0] > box[3] - box[1]), key=_middle)
        middles = list(map(_middle, drawn))
        sheet = Sheet(spans=[], height=self._height)
        aslant: list[str] = []
        for line in _LINE.finditer(self.text):
            if not (first := _WORD.search(self.text, *line.span())):
                continue
            if self._turn(first.start()) != self.turn and self._turn(line.end() - 1) != self.turn:
                aslant.append(_plain(line[0]))
                continue
            words = self._words(*line.span())
            if drawn and words:
                top, bottom = words[0].top, words[0].bottom
                for box in drawn[bisect(middles, 0.7 * top + 0.3 * bottom) : bisect(middles, 0.2 * top + 0.8 * bottom)]:
                    pieces = [piece for word in words for piece in self._cut(word, box)]
                    crossed = [word for word in pieces if box[0] < (word.left + word.right) / 2 < box[2]]
                    if crossed and strikes_out(box, list(map(self._measured, crossed))):
                        words = [word for word in pieces if word not in crossed]
            if struck:
                words = [word for word in words if not any(_covers(box, word) for box in struck)]
            for run in _runs(words):
                span = self._span(run)
                if (
                    span.text
                    and span.right > 0
                    and span.left < self._width
                    and 0 < span.baseline < self._height + span.size
                ):
                    sheet.spans.append(span)
        sheet.asides += filter(None, [" ".join(aslant).strip()])
        return sheet

    def is_invisible(self) -> bool:
        """Whether this is the text that a scanner lays under its picture."""
        drawn = pdfium.FPDFText_GetTextObject(self._handle, len(self.text) - len(self.text.lstrip()))
        return bool(drawn) and pdfium.FPDFTextObj_GetTextRenderMode(drawn) == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE

    def _characters(self) -> str:
        """One character for each of PDFium's positions."""
        count = self._text_page.count_chars()
        text = self._text_page.get_text_range(errors="surrogatepass") if count else ""
        if len(text) == count:
            return str(text)
        return "".join(chr(min(pdfium.FPDFText_GetUnicode(self._handle, at), 0x10FFFF)) for at in range(count))

    def _turn(self, at: int) -> int | None:
        """Quarter turns anticlockwise, or None for a slanted stamp."""
        _char_matrix(self._handle, at, self._matrix)
        sign = -1 if _font_size(self._handle, at) < 0 else 1
        quarters = math.atan2(sign * self._matrix[1], sign * self._matrix[0]) / (math.pi / 2)
        return round(quarters) % 4 if abs(quarters - round(quarters)) < 0.15 else None

    def _words(self, start: int, end: int) -> list[_Word]:
        if not self.text[start:end].isascii() and RIGHT_TO_LEFT.search(self.text, start, end):
            return self._words_by_letter(start, end)
        handle, first, last = self._handle, (ctypes.c_float * 4)(), (ctypes.c_float * 4)()
        x, y = self._frame[0], self._frame[3]
        words = []
        for word in _WORD.finditer(self.text, start, end):
            at, stop = word.span()
            _char_box(handle, at, first)
            _char_box(handle, stop - 1, last)
            if self.turn:
                left, top, _, bottom = self.upright(*first)
                words.append(_Word(word[0], at, left, self.upright(*last)[2], top, bottom))
            else:
                words.append(_Word(word[0], at, first[0] - x, last[2] - x, y - first[1], y - first[3]))
        return words

    def _words_by_letter(self, start: int, end: int) -> list[_Word]:
        """The words of a line with Arabic or Hebrew in it, from left to right.

        Files hold such letters in either order, and PDFium turns ligatures round, so only places can be trusted.
        """
        box = (ctypes.c_float * 4)()

        def place(at: int) -> Box:
            _char_box(self._handle, at, box)
            return self.upright(*box)

        glyphs = []
        for (left, top, right, bottom), group in groupby(range(start, end), key=place):
            letters = list(group)
            text = "".join(self.text[at] for at in letters)
            if right > left or text.strip():
                text = text.strip() or " "
                glyphs.append(
                    _Word(text[::-1] if RIGHT_TO_LEFT.search(text) else text, letters[0], left, right, top, bottom)
                )
        words: list[list[_Word]] = [[]]
        for glyph in sorted(glyphs, key=lambda glyph: glyph.left + glyph.right):
            before = words[-1][-1] if words[-1] else glyph
            # The space after a Latin word is often drawn at that word's other end.
            turns = glyph.text.isascii() and glyph.text.isalpha() and RIGHT_TO_LEFT.search(before.text)
            if glyph.text == " " or turns or glyph.left - before.right > 0.15 * (glyph.bottom - glyph.top):
                words.append([])
            if glyph.text != " ":
                words[-1].append(glyph)
        return [
            word[0]._replace(text="".join(_in_reading_order([glyph.text for glyph in word])), right=word[-1].right)
            for word in words
            if word
        ]

    def _baseline(self, at: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        _char_origin(self._handle, at, ctypes.byref(x), ctypes.byref(y))
        return self._place(x.value, y.value)[1]

    def _cut(self, word: _Word, line: Box) -> list[_Word]:
        """The word, in pieces if a line ends inside it. A tracked change prints the new figure hard by the old."""
        if RIGHT_TO_LEFT.search(word.text) or not any(word.left < end < word.right for end in (line[0], line[2])):
            return [word]
        letters = [one for at in range(word.start, word.start + len(word.text)) for one in self._words(at, at + 1)]
        runs = (
            list(run) for _, run in groupby(letters, key=lambda one: line[0] < (one.left + one.right) / 2 < line[2])
        )
        return [run[0]._replace(text="".join(one.text for one in run), right=run[-1].right) for run in runs]

    def _measured(self, word: _Word) -> Word:
        baselines = self._baseline(word.start), self._baseline(word.start + len(word.text) - 1)
        return Word(word.left, word.right, word.bottom - word.top, baselines)

    def _span(self, words: list[_Word]) -> Span:
        first, last = words[0], words[-1]
        main = words[1] if len(words) > 2 or (len(words) > 1 and len(first.text) < 2) else first  # Not a bullet.
        _char_matrix(self._handle, main.start, self._matrix)
        size = abs(_font_size(self._handle, main.start)) * math.hypot(self._matrix[2], self._matrix[3])
        height = main.bottom - main.top
        if height > 0 and not 0.3 < size / height < 3:  # A font of bitmaps may claim any size.
            size = height
        style = self._style(main.start)
        if len(words) > 1 and any(style):
            ends = zip(style, self._style(last.start), self._style(words[len(words) // 2].start), strict=True)
            style = Style._make(map(all, ends))
        texts = [word.text for word in words]
        text = " ".join(texts)
        if not text.isascii():
            text = " ".join(_in_reading_order(texts))
        return Span(
            text=_plain(text),
            left=first.left,
            right=max(last.right, first.left),
            baseline=self._baseline(main.start),
            size=max(size, 0.1),
            order=first.start,
            bold=style.bold,
            italic=style.italic,
            monospaced=style.monospaced,
        )

    def _style(self, at: int) -> Style:
        flags = ctypes.c_int()
        length = _font_info(self._handle, at, self._name, ctypes.c_ulong(len(self._name)), ctypes.byref(flags))
        name = self._name.value if 0 < length <= len(self._name) else b""
        if name not in self._fonts:
            is_nameless = re.fullmatch(rb"(?:\w+\+)?\w{0,4}\d\w*", name)  # Such as CIDFont+F1.
            weight = pdfium.FPDFText_GetFontWeight(self._handle, at)
            self._fonts[name] = Style(
                bold=bool(_BOLD.search(name) or flags.value & _FORCE_BOLD or (is_nameless and weight > _BOLD_WEIGHT)),
                italic=bool(_ITALIC.search(name) or flags.value & _IS_ITALIC),
                monospaced=bool(_MONOSPACED.search(name)),
            )
        return self._fonts[name]


def _runs(words: list[_Word]) -> list[list[_Word]]:
    """Split a line at its wide gaps. Justified prose has wide spaces too, but they are all alike."""
    if len(words) < 2:
        return [words] if words else []
    runs = [[words[0]]]
    space = None
    for before, word in pairwise(words):
        em = (word.bottom - word.top) / 1.15 or 1  # A font's box is taller than its size.
        gap = word.left - before.right
        apart = gap < -2 * em or word.top > before.bottom - 0.2 * em or word.bottom < before.top + 0.2 * em
        if gap > _FIGURE_GAP_EMS * em and not apart:
            if space is None:
                spaces = sorted(
                    b.left - a.right for a, b in pairwise(words) if b.text[0].islower() and a.text[-1].isalpha()
                )
                space = spaces[len(spaces) // 2] if spaces else 0
                space = space if space < (1.5 if len(spaces) > 1 else 0.7) * em else 0
            figures = before.text[-1] in "0123456789)%" and word.text[0] in "0123456789($€£"
            apart = gap > max((_FIGURE_GAP_EMS if figures else _CELL_GAP_EMS) * em, 2.2 * space)
        if word.text in _CURRENCIES and before.text[-1] in "0123456789)%—" and word is not words[-1]:
            apart = True  # It opens the next cell, however close it stands to this one.
        if apart:
            runs.append([word])
        else:
            runs[-1].append(word)
    return runs


def _in_reading_order(pieces: list[str]) -> list[str]:
    """Letters or words, given from left to right. A run of the other direction keeps its own order."""
    whole = "".join(pieces)
    if not RIGHT_TO_LEFT.search(whole):
        return pieces
    backwards = is_right_to_left(whole) or all(len(piece) < 3 for piece in pieces)

    def is_backwards(piece: str) -> bool:
        if RIGHT_TO_LEFT.search(piece):
            return not piece.isdigit()
        return backwards and not any(map(str.isalnum, piece))

    runs = [list(run)[:: -1 if turned else 1] for turned, run in groupby(pieces, key=is_backwards)]
    return [piece for run in (reversed(runs) if backwards else runs) for piece in run]


def _turning(turn: int, frame: Box) -> Callable[[float, float], tuple[float, float]]:
    left, bottom, right, top = frame
    return [
        lambda x, y: (x - left, top - y),
        lambda x, y: (y - bottom, x - left),
        lambda x, y: (right - x, y - bottom),
        lambda x, y: (top - y, right - x),
    ][turn]


def _middle(box: Box) -> float:
    return (box[1] + box[3]) / 2


def _covers(box: Box, word: _Word) -> bool:
    return box[0] < (word.left + word.right) / 2 < box[2] and box[1] < (word.top + word.bottom) / 2 < box[3]


def _plain(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    text = re.sub("[\x02\ufffe]$", "-", text)
    text = _LIGATURES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = re.sub("[\uf0b7\uf0a7\uf0d8\uf076\uf0fc]", "•", text)  # Word's bullets, in its symbol fonts.
    text = _LOOSE_ACCENT.sub(
        lambda found: found[2].replace("ı", "i") + unicodedata.normalize("NFKD", found[1])[-1], text
    )
    text = re.sub("[\x00-\x1f\u200b\ufeff]", "", text).strip()
    return unicodedata.normalize("NFC", text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
