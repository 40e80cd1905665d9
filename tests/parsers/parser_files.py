"""Make small files of each kind, and read them."""

import io
import zipfile

from openbook._ingest.parsers import parse


def read(name, content):
    """The one document of a file that reads without trouble."""
    reading = parse(name, content.encode() if isinstance(content, str) else content)
    assert not reading.failures + reading.warnings, reading.failures + reading.warnings
    (document,) = reading.documents
    return document


def codes(problems):
    return [(problem.document, problem.code) for problem in problems]


def page_texts(document):
    return [document.text[page.start : page.end] for page in document.pages]


def saved(document):
    stream = io.BytesIO()
    document.save(stream)
    return stream.getvalue()


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def pdf(*pages, **options):
    """Each page is a function that draws on a canvas, or a list of (x, y, text[, font, size])."""
    from reportlab.pdfgen.canvas import Canvas

    stream = io.BytesIO()
    canvas = Canvas(stream, pagesize=(612, 792), **options)
    for page in pages:
        page(canvas) if callable(page) else draw(canvas, page)
        canvas.showPage()
    canvas.save()
    return stream.getvalue()


def draw(canvas, items):
    for x, y, text, *font in items:
        canvas.setFont(*(font or ("Helvetica", 10)))
        canvas.drawString(x, y, text)


def lines(texts, x=72, y=650, step=12):
    return [(x, y - step * number, text) for number, text in enumerate(texts)]


def picture_of(texts):
    from PIL import Image, ImageDraw, ImageFont

    image = Image.new("RGB", (760, 400), "white")
    for number, text in enumerate(texts):
        ImageDraw.Draw(image).text((40, 120 + 44 * number), text, fill="black", font=ImageFont.load_default(30))
    return image


def compound(streams):
    """An OLE compound file with these streams at its root, as [MS-CFB] lays it out. At most 60 kB in all."""
    import struct

    end, free = 0xFFFFFFFE, 0xFFFFFFFF

    def entry(name, kind, sibling, child, start, size):
        encoded = (name + "\0").encode("utf-16-le")
        return struct.pack("<64sHBBIII36xIQ", encoded, len(encoded), kind, 1, free, sibling, child, start, size)

    table, data = [0xFFFFFFFD, 2, end], b""
    directory = entry("Root Entry", 5, free, 1, end, 0)
    for number, (name, content) in enumerate(sorted(streams.items(), key=lambda s: len(s[0])), start=1):
        sectors = max(8, -(-len(content) // 512))  # Smaller streams would need a table of their own.
        directory += entry(name, 2, number + 1 if number < len(streams) else free, free, len(table), sectors * 512)
        table += [*range(len(table) + 1, len(table) + sectors), end]
        data += content.ljust(sectors * 512, b"\0")
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x10I", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0
    )
    fat = struct.pack(f"<{len(table)}I", *table).ljust(512, b"\xff")
    return header.ljust(512, b"\xff") + fat + directory.ljust(1024, b"\0") + data
