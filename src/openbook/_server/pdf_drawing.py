"""The process that draws one page. In: a line of JSON, then the PDF. Out: a line with the mark's place, then a PNG.

A quote comes from the document's Markdown, which differs from the page in spacing, hyphens and markup. So only
letters and digits are compared.
"""

import json
import sys
import unicodedata
from collections.abc import Iterator
from typing import Any

import pypdfium2
from PIL import Image, ImageChops, ImageDraw

from openbook import _limits
from openbook._text.markup import plain

_PIXELS = 1600  # Of the longer side: 137 dpi on A4.
_MARKER = (255, 229, 110)
_SHORTEST = 8  # Letters. A shorter part of a quote could be from anywhere on the page.


def draw(pdf: bytes, page: int, quote: str, before: str) -> tuple[Image.Image, tuple[float, float] | None] | None:
    document = pypdfium2.PdfDocument(pdf)
    if page > len(document):
        return None
    document.init_forms()
    sheet = document[page - 1]
    bitmap = sheet.render(scale=_PIXELS / max(sheet.get_size()))
    image, place = bitmap.to_pil().convert("RGB"), bitmap.get_posconv(sheet)
    marks, corners = Image.new("RGB", image.size, "white"), []
    for left, bottom, right, top in _boxes(sheet.get_textpage(), quote, before):
        xs, ys = zip(place.to_bitmap(left, top), place.to_bitmap(right, bottom), strict=True)
        ImageDraw.Draw(marks).rectangle((min(xs) - 3, min(ys) - 3, max(xs) + 3, max(ys) + 3), fill=_MARKER)
        corners.append((min(max(min(xs) / image.width, 0), 1), min(max(min(ys) / image.height, 0), 1)))
    # The first line's height, since a quote may go on at the top of the next column.
    corner = (min(left for left, _ in corners), corners[0][1]) if corners else None
    return ImageChops.multiply(image, marks), corner


def _boxes(text: Any, quote: str, before: str) -> Iterator[tuple[float, float, float, float]]:
    codes = (pypdfium2.raw.FPDFText_GetUnicode(text, index) for index in range(text.count_chars()))
    letters = [(letter, index) for index, code in enumerate(codes) for letter in _letters(chr(min(code, 0x10FFFF)))]
    for start, end in _places("".join(letter for letter, _ in letters), _letters_of(quote), _letters_of(before)):
        first, last = letters[start][1], letters[end - 1][1]
        yield from map(text.get_rect, range(text.count_rects(first, last - first + 1)))


def _places(page: str, quote: str, before: str) -> Iterator[tuple[int, int]]:
    """The quote, or its longest runs where the page holds them in another order, as in a table."""
    if quote and quote in page:
        start = page.find(quote)
        for _ in range(before.count(quote)):  # The page may say it more than once.
            start = max(start, page.find(quote, start + len(quote)))
        yield start, start + len(quote)
        return
    done = cursor = 0
    while done + _SHORTEST <= len(quote):
        length = _SHORTEST - 1
        while done + length < len(quote) and quote[done : done + length + 1] in page:
            length += 1
        if length < _SHORTEST:
            done += 1
            continue
        run = quote[done : done + length]
        start = page.find(run, cursor) if run in page[cursor:] else page.find(run)
        done, cursor = done + length, start + length
        yield start, cursor


def _letters_of(markdown: str) -> str:
    return _letters("".join(map(plain, markdown.splitlines())))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def main() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_limits.DRAW_MEMORY_BYTES, _limits.DRAW_MEMORY_BYTES))
    order = json.loads(sys.stdin.buffer.readline())
    if drawn := draw(sys.stdin.buffer.read(), **order):
        image, corner = drawn
        sys.stdout.buffer.write(json.dumps(corner).encode() + b"\n")
        image.save(sys.stdout.buffer, "PNG", compress_level=3)


if __name__ == "__main__":
    main()
