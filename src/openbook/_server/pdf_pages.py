"""A picture of a PDF's page. PDFium is not thread-safe and a PDF may be hostile, so each gets a process of its own."""

import json
import subprocess
import sys
from typing import NamedTuple

from openbook import _limits
from openbook._backstage import Backstage
from openbook._errors import OpenbookError
from openbook._view import View


class Picture(NamedTuple):
    png: bytes
    corner: list[float] | None  # Where the highlight starts, if there is one, as shares of the width and the height.


def picture(view: View, document: str, version: int | None, page: int | None, start: int, end: int) -> Picture:
    shown = view.show(document, version)
    if (pdf := Backstage(view).pdf(document, shown.version)) is None:
        raise OpenbookError(f"{document!r} is no PDF, so it has no picture of a page.", code="no_page")
    if page is None:
        page = max((one.page for one in shown.pages if one.start <= start), default=1)
    span = next((one for one in shown.pages if one.page == page), None)
    start, end = (max(start, span.start), min(end, span.end)) if span else (0, 0)
    order = {"page": page, "quote": shown.text[start:end], "before": shown.text[span.start : start] if span else ""}
    try:
        drawn = subprocess.run(
            [sys.executable, "-P", "-m", "openbook._server.pdf_drawing"],
            input=json.dumps(order).encode() + b"\n" + pdf,
            capture_output=True,
            timeout=_limits.DRAW_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError:
        message = f"Page {page} of {document!r} is damaged, or too heavy to draw. Read the document's text instead."
        raise OpenbookError(message, code="page_unreadable") from None
    if not drawn.stdout:
        raise OpenbookError(f"{document!r} has no page {page}.", code="no_page")
    corner, _, png = drawn.stdout.partition(b"\n")
    return Picture(png, json.loads(corner))
