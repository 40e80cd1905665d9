"""Read a PDF: its text, what was typed into its forms, and by OCR the pages that are pictures."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from openbook._ingest.parsers import layout, ocr, writing
from openbook._ingest.parsers.facts import described
from openbook._ingest.parsers.file import File, Found, Member, report_progress
from openbook._ingest.parsers.layout.spans import Sheet, Span
from openbook._ingest.parsers.pdf_strikes import Box, thin_shapes
from openbook._ingest.parsers.pdf_text import PageText, Style
from openbook._ingest.parsers.problems import check_pages, needs_password
from openbook._types import Problem

_STAMP_CHARACTERS = 600  # A stamp, a fax header or a court's filing line is shorter, and a typed page is longer.
_SCAN_SHARE = 0.4  # Of the page, covered by pictures.
_OUTLINED_LETTERS = 200  # A page with no text and this many shapes may be text that was turned into curves.
_GARBLED = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")  # From a font with no map to Unicode.


def read(file: File) -> Iterator[Found]:
    try:
        document = pypdfium2.PdfDocument(file.content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise needs_password() from error
        raise
    with document:
        check_pages(len(document))
        if document.get_formtype() == pdfium.FORMTYPE_XFA_FULL:
            message = "It is an XFA form, whose fields were not read. Print it to a new PDF from Adobe Reader."
            yield Problem(code="unread_pages", message=message)
        elif document.get_formtype() != pdfium.FORMTYPE_NONE:
            document.init_forms()
        sheets = []
        scans, broken = [], []
        fonts: dict[bytes, Style] = {}
        bookmarks = _bookmarks(document)
        for index in range(len(document)):
            try:
                page = document[index]
                sheet, is_scan = _sheet(page, fonts)
            except pypdfium2.PdfiumError:
                broken.append(index + 1)
                sheets.append(Sheet(spans=[], height=1))
                continue
            if is_scan and ocr.is_installed():
                sheet = _with_scan(sheet, page)
                report_progress()
            elif is_scan:
                scans.append(index + 1)
            sheets.append(replace(sheet, bookmarks=bookmarks[index]))
            page.close()
        if scans:
            yield ocr.missing(f"The picture on {_pages(scans)}")
        if broken:
            message = f"It is damaged on {_pages(broken)}, and only the rest was read. Get a new copy."
            yield Problem(code="unread_pages", message=message)
        text, pages = writing.paged(layout.to_markdown(sheets))
        stated = {key: _property(document, key) for key in ("Title", "Author", "CreationDate")}
        parsed = described(
            text, title=stated["Title"], author=stated["Author"], saved=stated["CreationDate"], pages=pages
        )
        yield replace(parsed, pdf=file.content)
        for index in range(document.count_attachments()):
            attachment = document.get_attachment(index)
            if not (name := attachment.get_name()).endswith(".joboptions"):  # Distiller attaches its own settings.
                yield Member(name or f"attachment {index + 1}", partial(_attached, attachment))


def _sheet(page: pypdfium2.PdfPage, fonts: dict[bytes, Style]) -> tuple[Sheet, bool]:
    """The page's text, and whether there is more that only OCR can read."""
    text = PageText(page, fonts)
    struck: list[Box] = []
    typed: list[Span] = []
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        if pdfium.FPDFAnnot_GetSubtype(annotation) == pdfium.FPDF_ANNOT_STRIKEOUT:
            struck += [text.upright(*box) for box in _marked(annotation)]
        elif value := _typed(annotation, page.pdf.formenv):
            left, top, right, bottom = text.upright(*_rectangle(annotation))
            size = max(min(bottom - top, 10), 1)  # Fields seldom state a size, and this is the usual one.
            baseline = min((top + bottom) / 2 + 0.3 * size, top + 1.5 * size)
            right = min(right, left + size * len(value) / 2)
            typed.append(Span(text=value, left=left, right=right, baseline=baseline, size=size))
        pdfium.FPDFPage_CloseAnnot(annotation)
    sheet = text.sheet(struck, [text.upright(*box) for box in thin_shapes(page)])
    for field in typed if sheet.spans else ():  # In the file's order, a field comes with its label.
        field.order = min(sheet.spans, key=partial(_distance, field)).order
    characters = len(text.text.strip())
    garbled = len(_GARBLED.findall(text.text)) > max(20, characters / 3)
    sheet.spans = typed if garbled else sheet.spans + typed
    if garbled or characters > _STAMP_CHARACTERS or (characters and text.is_invisible()):
        return sheet, garbled
    drawn = list(page.get_objects(filter=[pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_PATH]))
    covered = sum(_area(picture) for picture in drawn if picture.type == pdfium.FPDF_PAGEOBJ_IMAGE)
    if not characters:
        return sheet, covered > 0 or len(drawn) > _OUTLINED_LETTERS
    return sheet, covered > _SCAN_SHARE * page.get_width() * page.get_height()


def _distance(one: Span, other: Span) -> float:
    return 10 * abs(one.baseline - other.baseline) + abs(one.left - other.left)


def _area(picture: Any) -> float:
    """On the page. A picture inside a form is scaled by each form around it."""
    area = 1.0
    while picture is not None:
        matrix = picture.get_matrix()
        area *= abs(matrix.a * matrix.d - matrix.b * matrix.c)
        picture = picture.container
    return area


def _with_scan(sheet: Sheet, page: pypdfium2.PdfPage) -> Sheet:
    scale = ocr.LONGEST_SIDE / max(page.get_size())
    scanned = ocr.read_sheet(page.render(scale=scale).to_pil(), scale)
    # OCR saw the typed text too. Where it read that differently, the typed text is right.
    seen = "".join("".join(span.text for span in scanned.spans).split())
    typed = [span.text for span in sheet.spans] + sheet.asides
    return replace(scanned, asides=[text for text in typed if "".join(text.split()) not in seen])


def _typed(annotation: Any, form: Any) -> str:
    """What a form's field or a text box shows."""
    kind = pdfium.FPDFAnnot_GetSubtype(annotation)
    if pdfium.FPDFAnnot_GetFlags(annotation) & (pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW):
        return ""
    if kind == pdfium.FPDF_ANNOT_FREETEXT:
        return _string(partial(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents"))
    if kind != pdfium.FPDF_ANNOT_WIDGET:
        return ""
    if not form:
        return _string(partial(pdfium.FPDFAnnot_GetStringValue, annotation, b"V"))
    if pdfium.FPDFAnnot_GetFormFieldType(form, annotation) in (
        pdfium.FPDF_FORMFIELD_CHECKBOX,
        pdfium.FPDF_FORMFIELD_RADIOBUTTON,
    ):
        return "[x]" if pdfium.FPDFAnnot_IsChecked(form, annotation) else "[ ]"
    return _string(partial(pdfium.FPDFAnnot_GetFormFieldValue, form, annotation))


def _string(fill: Callable[[Any, int], int]) -> str:
    buffer = ctypes.create_string_buffer(fill(None, 0))
    fill(ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), len(buffer))
    return writing.one_line(buffer.raw.decode("utf-16-le", "replace"))


def _rectangle(annotation: Any) -> Box:
    box = pdfium.FS_RECTF()
    pdfium.FPDFAnnot_GetRect(annotation, box)
    return box.left, box.top, box.right, box.bottom


def _marked(annotation: Any) -> list[Box]:
    boxes = []
    for index in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
        corners = pdfium.FS_QUADPOINTSF()
        pdfium.FPDFAnnot_GetAttachmentPoints(annotation, index, corners)
        xs, ys = (corners.x1, corners.x2, corners.x3, corners.x4), (corners.y1, corners.y2, corners.y3, corners.y4)
        boxes.append((min(xs), max(ys), max(xs), min(ys)))
    return boxes or [_rectangle(annotation)]


def _bookmarks(document: pypdfium2.PdfDocument) -> dict[int, list[str]]:
    titles = defaultdict(list)
    for bookmark in document.get_toc():
        if target := bookmark.get_dest():
            titles[target.get_index()].append(_string(partial(pdfium.FPDFBookmark_GetTitle, bookmark)))
    return titles


def _property(document: pypdfium2.PdfDocument, key: str) -> str:
    return _string(partial(pdfium.FPDF_GetMetaText, document, key.encode()))


def _attached(attachment: pypdfium2.PdfAttachment) -> bytes:
    return bytes(attachment.get_data())


def _pages(numbers: list[int]) -> str:
    """As "page 3" or "pages 1-4, 7"."""
    every = set(numbers)
    starts, ends = [n for n in numbers if n - 1 not in every], [n for n in numbers if n + 1 not in every]
    ranges = (str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True))
    return f"page{'s' * (len(numbers) > 1)} {', '.join(ranges)}"
