"""Text that no document holds was never added, or was lost in reading. The files themselves can tell which.

Only folders on this machine are opened, and only for a while: this is a look for the words, not a second parser.
"""

import html
import io
import re
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress

from openbook._catalog import sources
from openbook._catalog.sources import SourceRow
from openbook._errors import OpenbookError
from openbook._evaluate.golden.evidence import Absence, is_named, never_said
from openbook._evaluate.golden.quotes import Searchable, words
from openbook._evaluate.golden.sets import Evidence
from openbook._ingest.sources import Location, open_source
from openbook._text.decoding import decode
from openbook._text.terms import terms
from openbook._types import Document, Entry, Problem
from openbook._wiring import Wiring

_SECONDS = 10
_BYTES = 20_000_000  # Of one file, packed or not.
_NOT_OF_READING = ("removed", "own_source", "permissions_unknown", "bad_names", "bad_name")
_TAG = re.compile(r"<[/\w][^<>]{0,2000}>")


def explained(wiring: Wiring, absence: Absence, item: Evidence, question: str) -> Absence:
    if absence.certain or not item.quote:
        return absence
    with wiring.store.reading() as db:
        rows = sources.every(db)
        problems = [problem for row in rows for _, _, problem in sources.problems(db, row.id)]
    quote = words(item.quote)
    for row, name, file in _files(rows, item.source):
        is_page = name.lower().endswith((".html", ".htm"))  # Its bytes hold all of its words, unlike a PDF's.
        if any(Searchable(text).exactly(quote) for text in _raw_texts(file, is_page=is_page)):
            return _held_by(row, name, file, problems)
        if is_page and name == absence.document and all(one.document != name for one in problems):
            absence = never_said(name)
    if item.source:
        return absence
    language = wiring.settings().language or "en"
    asked = set(terms(f"{question} {item.quote}", language))
    unread = [problem for problem in problems if problem.document and problem.code not in _NOT_OF_READING]
    for problem in unread:
        stem = (problem.document or "").rpartition("/")[2].rsplit(".", 1)[0]
        if asked & set(terms(re.sub(r"[-_]", " ", stem), language)):
            advice = f"No text holds it, but by its name {problem.document} may, and it was not all read: "
            return Absence("parse", advice + problem.message, problem.document, certain=False)
    if unread:
        advice = (
            f" It may also be in a file that was not all read, such as {unread[0].document}: "
            "`openbook status` lists them, and --source names one."
        )
        return absence._replace(advice=absence.advice + advice)
    return absence


def _held_by(row: SourceRow, name: str, file: Document, problems: list[Problem]) -> Absence:
    if not row.synced or (file.modified and file.modified.timestamp() * 1e6 > row.synced):
        return Absence("source", f"{name} holds it, but has changed since the last sync. Run `openbook sync`.", name)
    problem = next((problem for problem in problems if problem.document == name), None)
    if problem and problem.code == "removed":
        return Absence("source", f"{name} holds it. {problem.message}", name)
    cause = problem.message if problem else "Menus, scripts, comments and hidden parts are left out: move it."
    return Absence("parse", f"The file {name} holds it, but the text that was read from it does not. {cause}", name)


def _files(rows: list[SourceRow], source: str | None) -> Iterator[tuple[SourceRow, str, Document]]:
    deadline = time.monotonic() + _SECONDS
    for row in (row for row in rows if row.kind == "path"):
        place = Location(kind=row.kind, address=row.address, name=row.name)
        with suppress(OpenbookError, OSError):  # The folder may be gone, or on another machine.
            for listed in open_source(place, name=row.name, exclude=row.exclude).list({}):
                if time.monotonic() > deadline:
                    return
                if isinstance(listed, Entry) and (not source or is_named(row.document_id(listed.id), source)):
                    with suppress(OpenbookError, OSError):
                        yield row, row.document_id(listed.id), listed.fetch()


def _raw_texts(file: Document, *, is_page: bool) -> Iterator[str]:
    content = (file.content or b"")[:_BYTES]
    parts = [content]
    if content.startswith(b"PK"):  # Office files are zipped XML.
        with suppress(Exception), zipfile.ZipFile(io.BytesIO(content)) as package:  # It may be broken in any way.
            members = [member for member in package.infolist() if member.filename.endswith(".xml")]
            if sum(member.file_size for member in members) <= _BYTES:
                parts = [package.read(member) for member in members]
    yield file.text or ""
    texts = [decode(content) or ""] if is_page else (part.decode(errors="ignore") for part in parts)
    yield from (html.unescape(_TAG.sub(" ", text)) for text in texts)
