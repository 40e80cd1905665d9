"""Word, OpenDocument text, RTF and EPUB, which anydoc reads into one tree of blocks."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import anydoc

from openbook._errors import OpenbookError
from openbook._ingest.parsers import hidden, inserts, writing
from openbook._ingest.parsers.facts import described
from openbook._ingest.parsers.file import File, Found, needs_password, unsupported
from openbook._ingest.parsers.packages import Package


def read_package(package: Package) -> Iterator[Found]:
    yield package.described(to_markdown(hidden.struck_package(package)))


def read_rtf(file: File) -> Iterator[Found]:
    page = re.search(rb"\\ansicpg\d+", file.content)

    def stated(field: bytes) -> str | None:
        found = re.search(rb"\{\\" + field + rb"\b ?([^{}]+)\}", file.content)
        # It is written with the same escapes as the body, in the same code page.
        return to_markdown(rb"{\rtf1\ansi%s %s}" % (page[0] if page else b"", found[1]), "rtf") if found else None

    saved = re.search(rb"\\revtim ?\\yr(\d+) ?\\mo(\d+) ?\\dy(\d+)", file.content)
    text = to_markdown(hidden.struck_rtf(file.content[file.content.index(b"{") :]), "rtf")
    yield from inserts.of_rtf(file.content, text)
    yield described(
        text,
        title=stated(b"title"),
        author=stated(b"author"),
        saved=b"-".join(saved.groups()).decode() if saved else None,
    )


def to_markdown(content: bytes, kind: Any = None) -> str:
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

    def blocks(self, blocks: Sequence[Any], *, top: bool = False) -> str:
        return writing.blocks(self._block(block, top) for block in blocks)

    def _block(self, block: Any, top: bool) -> str:
        match block.kind:
            case "heading":
                return writing.heading(self._inlines(block.content), block.level)
            case "paragraph":
                text = self._inlines(block.content)
                if top and writing.could_be_heading(text.strip()) and _is_bold(block.content):
                    return writing.heading(text, writing.BOLD_HEADING_LEVEL)
                return writing.paragraph(text)
            case "list":
                return self._list(block.list)
            case "table":
                return self._table(block.table)
            case "block_quote":
                return self.blocks(block.blocks)
            case "code_block":
                return writing.fenced(block.text, block.lang or "")
            case "math":
                return f"$${block.text}$$"
        return ""

    def _inlines(self, inlines: Sequence[Any]) -> str:
        return "".join(map(self._inline, inlines))

    def _inline(self, inline: Any) -> str:
        match inline.kind:
            case "text":
                return "" if inline.style.strike else str(inline.text)
            case "link":
                return self._inlines(inline.content)
            case "image":
                return writing.picture(inline.alt) if len((inline.alt or "").split()) > 2 else ""
            case "note_ref":
                return f"[^{self.notes[inline.note_id]}]" if inline.note_id in self.notes else ""
            case "line_break":
                return "\n"
            case "math":
                return f"${inline.text}$"
            case "checkbox":
                return "[x] " if inline.checked else "[ ] "
        return ""

    def _list(self, numbered: Any) -> str:
        items = []
        for number, item in enumerate(numbered.items, start=numbered.start):
            marker = item.marker_label or writing.marker(numbered.marker, number)
            text = self.blocks(item.blocks)
            if marker == "-" or not re.search(r"(?m)^\s*(?:\||\d+\.\d)|^\(?\d+\.\d", f"{marker}\n{text}"):
                items.append(writing.list_item(marker, text))
            elif text:  # Markdown has no list that counts 2.1, so a clause is a paragraph that opens with its number.
                items.append(f"\n{marker} {text}\n")
        return re.sub(r"\n{3,}", "\n\n", "\n".join(filter(None, items))).strip("\n")

    def _table(self, table: Any) -> str:
        grid = table.grid
        if table.kind == "layout" or all(len(row) < 2 for row in grid):
            return writing.blocks(self.blocks(slot.cell.blocks) for row in grid for slot in row if slot.cell)
        rows: list[list[str]] = []
        for row in grid:
            rows.append([])
            for column, slot in enumerate(row):
                if slot.cell:
                    rows[-1].append(writing.without_marks(self.blocks(slot.cell.blocks)))
                else:  # A tall cell is repeated, so that each row reads by itself.
                    rows[-1].append(rows[slot.origin_row][column] if slot.origin_col == column else "")
        return writing.table(rows)


def _is_bold(inlines: Sequence[Any]) -> bool:
    words = [inline for inline in inlines if inline.kind == "text" and inline.text.strip()]
    return bool(words) and all(inline.style.bold for inline in words)
