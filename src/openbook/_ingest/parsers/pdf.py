"""Read a PDF, page by page."""

from collections.abc import Iterator

import liteparse

from openbook import _limits
from openbook._ingest.parsed import Parsed
from openbook._ingest.parsers import writing
from openbook._ingest.parsers.file import File, Found


def read(file: File) -> Iterator[Found]:
    parser = liteparse.LiteParse(ocr_enabled=False, quiet=True, output_format="markdown", max_pages=_limits.PAGES)
    text, pages = writing.paged([page.markdown for page in parser.parse(file.content).pages])
    yield Parsed(text=text, pages=pages, pdf=file.content)
