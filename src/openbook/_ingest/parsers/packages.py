"""Office files are containers: a zip of XML parts, or the older compound file. What is inside names the format."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from typing import IO
from urllib.parse import unquote
from xml.etree.ElementTree import Element, parse

from openbook import _limits
from openbook._ingest.parsed import Parsed
from openbook._ingest.parsers.facts import described
from openbook._ingest.parsers.file import (
    File,
    Found,
    left_out_as_hidden,
    needs_password,
    unpacks_past_limit,
    unsupported,
)
from openbook._types import Page


def read_zip(file: File) -> Iterator[Found]:
    package = Package(file.content)
    mimetype = package.read("mimetype")[:100].decode("ascii", "replace") if "mimetype" in package else ""
    main = package.main_part()
    if "opendocument" in mimetype and b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise needs_password()
    if main.startswith("xl/") and main.endswith(".xml"):
        from openbook._ingest.parsers.sheets.xlsx import read
    elif main.startswith("ppt/"):
        from openbook._ingest.parsers.slides import read
    elif "opendocument.spreadsheet" in mimetype:
        from openbook._ingest.parsers.sheets.ods import read
    elif "opendocument.presentation" in mimetype or "opendocument.graphics" in mimetype:
        from openbook._ingest.parsers.slides import read_open_document as read
    elif main.startswith(("word/", "xl/")) or "opendocument.text" in mimetype or "epub" in mimetype:
        from openbook._ingest.parsers.documents import read_package as read
    elif main or "opendocument" in mimetype or file.ending in ("pages", "numbers", "key"):
        raise unsupported()
    else:
        from openbook._ingest.parsers.archives import read_zip as read
    for found in read(package):
        yield found
        if isinstance(found, Parsed):
            from openbook._ingest.parsers import inserts

            yield from inserts.of_package(package, found.text)


def read_compound(file: File) -> Iterator[Found]:
    import olefile

    from openbook._ingest.parsers import inserts

    with olefile.OleFileIO(io.BytesIO(file.content)) as compound:
        if compound.exists("EncryptedPackage") or compound.exists("EncryptedSummary"):
            raise needs_password()
        if compound.exists("__properties_version1.0"):
            from openbook._ingest.parsers.mail import read_outlook

            yield from read_outlook(file)
            return
        pages: tuple[Page, ...] = ()
        if compound.exists("WordDocument"):
            from openbook._ingest.parsers.documents import to_markdown
            from openbook._ingest.parsers.hidden import struck_old_word

            text = to_markdown(struck_old_word(file.content), "doc")
        elif compound.exists("PowerPoint Document"):
            from openbook._ingest.parsers.old_slides import to_pages

            text, pages, hidden = to_pages(
                *(compound.openstream(name).read() for name in ("PowerPoint Document", "Current User"))
            )
            yield from [left_out_as_hidden(hidden)] if hidden else []
        elif compound.exists("Workbook") or compound.exists("Book"):
            from openbook._ingest.parsers.sheets.xls import to_markdown as workbook_to_markdown

            text, warnings = workbook_to_markdown(file.content)
            yield from warnings
        else:
            raise unsupported()
        yield from inserts.of_compound(compound, text)
        stated = compound.get_metadata()
        title, author = (_property(value, stated.codepage) for value in (stated.title, stated.author))
        yield described(
            text, title=title, author=author, saved=stated.last_saved_time or stated.create_time, pages=pages
        )


def _property(value: bytes | str | None, codepage: int | None) -> str | None:
    if not isinstance(value, bytes):
        return value
    number = (codepage or 1252) % 65536  # It is stored as a signed number.
    try:
        return value.decode({1200: "utf-16-le", 10000: "mac-roman"}.get(number, f"cp{number}"), "replace")
    except LookupError:  # Python lacks some of Windows' code pages, and a title is not worth failing for.
        return None


class Package:
    """A zip file, refused unread if its stated sizes pass a limit. zipfile holds each part to its stated size."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.zip = zipfile.ZipFile(io.BytesIO(content))
        parts = self.zip.infolist()
        if len(parts) > _limits.MEMBERS or sum(part.file_size for part in parts) > _limits.UNPACKED_BYTES:
            raise unpacks_past_limit()
        # The names of parts are the same in either case, and some programs write backslashes.
        self._names = {name.replace("\\", "/").lower(): name for name in self.zip.namelist()}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._names

    def open(self, name: str) -> IO[bytes]:
        return self.zip.open(self._names.get(name.lower(), name))

    def read(self, name: str) -> bytes:
        return self.open(name).read() if name in self else b""

    def xml(self, name: str) -> Element:
        """An empty element where the part is missing."""
        return parse(self.open(name)).getroot() if name in self else Element("missing")

    def related(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the path of each part that this one points to, by the id of the relationship."""
        folder, name = posixpath.split(part)
        return {
            link.get("Id", ""): (
                link.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", "")))).lstrip("/"),
            )
            for link in self.xml(posixpath.join(folder, "_rels", f"{name}.rels"))
        }

    def related_one(self, part: str, kind: str) -> str:
        return next((path for its_kind, path in self.related(part).values() if its_kind == kind), "")

    def main_part(self) -> str:
        return self.related_one("", "officeDocument")

    def described(self, text: str, pages: tuple[Page, ...] = ()) -> Parsed:
        """The document, with the properties that Office, OpenDocument and EPUB all keep in Dublin Core."""
        book = self.xml("META-INF/container.xml").find(".//{*}rootfile")
        part = book.get("full-path", "") if book is not None else self.related_one("", "core-properties") or "meta.xml"
        stated = {local_name(element.tag): element.text for element in reversed(list(self.xml(part).iter()))}
        return described(
            text,
            title=stated.get("title"),
            author=stated.get("initial-creator") or stated.get("creator"),
            # When it was created is often the day of its template.
            saved=next(filter(None, map(stated.get, ("modified", "date", "created", "creation-date"))), None),
            pages=pages,
        )


def local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def attribute(element: Element, name: str, default: str = "") -> str:
    """An attribute that has a namespace, whichever that is: the strict and usual forms of a format differ in them."""
    return next((value for key, value in element.items() if key.endswith("}" + name)), default)


def open_document_text(element: Element, struck: frozenset[str] = frozenset()) -> str:
    """What an OpenDocument element shows, with a line for each paragraph."""
    name = local_name(element.tag)
    if name in ("annotation", "tracked-changes", "page-number") or attribute(element, "style-name") in struck:
        return ""
    inner = (element.text or "") + "".join(open_document_text(child, struck) + (child.tail or "") for child in element)
    return " " if name in ("s", "tab") else inner + "\n" * (name in ("p", "h", "line-break"))
