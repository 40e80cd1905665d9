"""Word, OpenDocument text, RTF and EPUB, which anydoc reads into one tree of blocks.

What anydoc does not report is changed in the file beforehand, into something that it does: see `restyling`
for hidden and raised text, `headers` for a document that has nothing but a header, and `old_word` for both in a .doc.
"""

import re
from collections.abc import Iterator, Sequence

import anydoc
from anydoc import Block, Inline

from openbook._errors import OpenbookError
from openbook._ingest.parsers import inserts, writing
from openbook._ingest.parsers.documents import headers, old_word, restyling
from openbook._ingest.parsers.facts import described
from openbook._ingest.parsers.file import File, Found
from openbook._ingest.parsers.packages import Package
from openbook._ingest.parsers.problems import needs_password, unsupported


def read_package(package: Package) -> Iterator[Found]:
    text = _markdown(restyling.of_package(package))
    if not text and (parts := headers.of_package(package)):
        text = _if_worded(_markdown(restyling.of_package(Package(package.with_parts(parts)))))
    yield package.described(text)


def read_rtf(file: File) -> Iterator[Found]:
    content = restyling.of_rtf(file.content[file.content.index(b"{") :])
    page = re.search(rb"\\ansicpg\d+", content)

    def stated(field: bytes) -> str | None:
        found = re.search(rb"\{\\" + field + rb"\b ?([^{}]+)\}", content)
        # It is written with the same escapes as the body, in the same code page.
        return _markdown(rb"{\rtf1\ansi%s %s}" % (page[0] if page else b"", found[1]), "rtf") if found else None

    saved = re.search(rb"\\revtim ?\\yr(\d+) ?\\mo(\d+) ?\\dy(\d+)", content)
    text = _markdown(content, "rtf") or _if_worded(_markdown(headers.of_rtf(content), "rtf"))
    yield from inserts.of_rtf(content, text)
    yield described(
        text,
        title=stated(b"title"),
        author=stated(b"author"),
        saved=b"-".join(saved.groups()).decode() if saved else None,
    )


def old_word_text(content: bytes) -> str:
    content = old_word.restyled(content)
    return _markdown(content, "doc") or _if_worded(_markdown(old_word.with_headers_as_body(content), "doc"))


def _if_worded(header: str) -> str:
    """A blank page with a page number is still blank."""
    return header if any(map(str.isalpha, header)) else ""


def _markdown(content: bytes, kind: anydoc.Format | None = None) -> str:
    try:
        document = anydoc.to_document(content, kind)
    except anydoc.EncryptedError as error:
        raise needs_password() from error
    except anydoc.UnsupportedError as error:
        raise unsupported() from error
    except anydoc.ResourceLimitError as error:
        raise OpenbookError(f"It is too large or too complex ({error}). Split it.", code="too_large") from error
    writer = _Writer({note.id: number for number, note in enumerate(document.notes, start=1)})
    notes = [(writer.notes[note.id], writing.one_line(writer.blocks(note.blocks))) for note in document.notes]
    return writing.blocks([writer.blocks(document.blocks, top=True), *(f"[^{n}]: {text}" for n, text in notes if text)])


class _Writer:
    def __init__(self, notes: dict[str, int]) -> None:
        self.notes = notes

    def blocks(self, blocks: Sequence[Block], *, top: bool = False) -> str:
        return writing.blocks(self._block(block, top) for block in blocks)

    def _block(self, block: Block, top: bool) -> str:
        match block:
            case Block(kind="heading", content=list(inlines), level=int(level)):
                return writing.heading(writing.joined(self._runs(inlines)), level)
            case Block(kind="paragraph", content=list(inlines)):
                text = writing.joined(self._runs(inlines))
                if top and writing.could_be_heading(text.strip()) and _is_bold(inlines):
                    return writing.heading(text, writing.BOLD_HEADING_LEVEL)
                return writing.paragraph(text)
            case Block(list=anydoc.List() as listed):
                return self._list(listed)
            case Block(table=anydoc.Table() as table):
                return self._table(table)
            case Block(kind="block_quote", blocks=list(quoted)):
                return self.blocks(quoted)
            case Block(kind="code_block", text=str(code)):
                return writing.fenced(code, block.lang or "")
            case Block(kind="math"):
                return f"$${block.text}$$"
        return ""

    def _runs(self, inlines: Sequence[Inline]) -> Iterator[writing.Run]:
        for inline in inlines:
            match inline:
                case Inline(kind="text", text=str(text), style=anydoc.Style(strike=False, italic=is_raised)):
                    yield text, is_raised
                case Inline(kind="link", content=list(content)):
                    yield from self._runs(content)
                case Inline(kind="image") if writing.is_description(inline.alt):
                    yield writing.picture(inline.alt), False
                case Inline(kind="note_ref", note_id=str(note)) if note in self.notes:
                    yield f"[^{self.notes[note]}]", False
                case Inline(kind="line_break"):
                    yield "\n", False
                case Inline(kind="math"):
                    yield f"${inline.text}$", False
                case Inline(kind="checkbox"):
                    yield "[x] " if inline.checked else "[ ] ", False

    def _list(self, numbered: anydoc.List) -> str:
        items = []
        for number, item in enumerate(numbered.items, start=numbered.start):
            marker = item.marker_label or writing.marker(numbered.marker, number)
            text = self.blocks(item.blocks)
            if marker == "-" or not re.search(r"(?m)^\s*(?:\||\d+\.\d)|^\(?\d+\.\d", f"{marker}\n{text}"):
                items.append(writing.list_item(marker, text))
            elif text:  # Markdown has no list that counts 2.1, so a clause is a paragraph that opens with its number.
                items.append(f"\n{marker} {text}\n")
        return re.sub(r"\n{3,}", "\n\n", "\n".join(filter(None, items))).strip("\n")

    def _table(self, table: anydoc.Table) -> str:
        grid = table.grid
        if table.kind == "layout" or all(len(row) < 2 for row in grid):
            return writing.blocks(self.blocks(slot.cell.blocks) for row in grid for slot in row if slot.cell)
        rows: list[list[str]] = []
        for row in grid:
            rows.append([])
            for column, slot in enumerate(row):
                if slot.cell:
                    rows[-1].append(writing.without_marks(self.blocks(slot.cell.blocks)))
                elif slot.origin_col == column and slot.origin_row is not None:
                    rows[-1].append(rows[slot.origin_row][column])  # Repeated, so that each row reads by itself.
                else:
                    rows[-1].append("")
        return writing.table(rows)


def _is_bold(inlines: Sequence[Inline]) -> bool:
    styles = [inline.style for inline in inlines if inline.kind == "text" and (inline.text or "").strip()]
    return bool(styles) and all(style and style.bold for style in styles)
