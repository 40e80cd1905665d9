"""Word, OpenDocument text and RTF, which anydoc reads into one tree of blocks.

What anydoc does not report is changed in the file beforehand, into something that it does: see `stand_ins`,
and `headers` for a document that has nothing but a header.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import anydoc
from anydoc import Block, Inline

from openbook._errors import OpenbookError
from openbook._ingest.parsers import inserts, marks, tables, writing
from openbook._ingest.parsers.documents import headers, old_word, open_text, rich_text, word
from openbook._ingest.parsers.documents.stand_ins import HEADER, StandIns
from openbook._ingest.parsers.facts import described
from openbook._ingest.parsers.figures import CAPTION, Figures, has_picture
from openbook._ingest.parsers.file import File, Found
from openbook._ingest.parsers.marks import Run
from openbook._ingest.parsers.packages import Package
from openbook._ingest.parsers.problems import needs_password, unsupported


def read_package(package: Package) -> Iterator[Found]:
    figures, stand_ins = Figures(), StandIns()
    prepared = word.prepared if package.main_part() else open_text.prepared
    text = _markdown(prepared(package, stand_ins, figures), stand_ins)
    if not text and (parts := headers.of_package(package)):
        text = _if_worded(_markdown(prepared(Package(package.with_parts(parts)), stand_ins, figures), stand_ins))
    yield from figures.finish(package.described(text))


def read_rtf(file: File) -> Iterator[Found]:
    figures, stand_ins = Figures(), StandIns()
    content = rich_text.prepared(file.content[file.content.index(b"{") :], stand_ins, figures)
    page = re.search(rb"\\ansicpg\d+", content)

    def stated(field: bytes) -> str | None:
        found = re.search(rb"\{\\" + field + rb"\b ?([^{}]+)\}", content)
        # It is written with the same escapes as the body, in the same code page.
        return (
            _markdown(rb"{\rtf1\ansi%s %s}" % (page[0] if page else b"", found[1]), stand_ins, "rtf") if found else None
        )

    saved = re.search(rb"\\revtim ?\\yr(\d+) ?\\mo(\d+) ?\\dy(\d+)", content)
    text = _markdown(content, stand_ins, "rtf") or _if_worded(_markdown(headers.of_rtf(content), stand_ins, "rtf"))
    yield from inserts.of_rtf(content)
    day = b"-".join(saved.groups()).decode() if saved else None
    yield from figures.finish(described(text, title=stated(b"title"), author=stated(b"author"), saved=day))


def old_word_text(content: bytes, figures: Figures) -> str:
    text = _markdown(*old_word.prepared(content, figures, with_headers=False), "doc")
    return text or _if_worded(_markdown(*old_word.prepared(content, figures, with_headers=True), "doc"))


def _if_worded(header: str) -> str:
    """A blank page with a page number is still blank."""
    return header if any(map(str.isalpha, header)) else ""


def _markdown(content: bytes, stand_ins: StandIns, kind: anydoc.Format | None = None) -> str:
    try:
        document = anydoc.to_document(content, kind)
    except anydoc.EncryptedError as error:
        raise needs_password() from error
    except anydoc.UnsupportedError as error:
        raise unsupported() from error
    except anydoc.ResourceLimitError as error:
        raise OpenbookError(f"It is too large or too complex ({error}). Split it.", code="too_large") from error
    writer = _Writer({note.id: number for number, note in enumerate(document.notes, start=1)}, stand_ins)
    notes = [(writer.notes[note.id], writing.one_line(writer.blocks(note.blocks))) for note in document.notes]
    return writing.blocks([writer.blocks(document.blocks, top=True), *(f"[^{n}]: {text}" for n, text in notes if text)])


class _Writer:
    def __init__(self, notes: dict[str, int], stand_ins: StandIns) -> None:
        self.notes, self._stand_ins = notes, stand_ins

    def blocks(self, blocks: Sequence[Block], *, top: bool = False) -> str:
        return writing.blocks(self._block(block, top) for block in blocks)

    def _block(self, block: Block, top: bool) -> str:
        match block:
            case Block(kind="heading", content=list(inlines), level=int(level)):
                first, *others = self._texts(self._runs(inlines))
                return writing.blocks([writing.heading(first, level), *others])
            case Block(kind="paragraph", content=list(inlines)):
                first, *others = self._texts(self._runs(inlines))
                is_heading = top and writing.could_be_heading(first.strip()) and _is_bold(inlines)
                if is_heading and CAPTION not in first and not has_picture(first):
                    return writing.blocks([writing.heading(first, writing.BOLD_HEADING_LEVEL), *others])
                return writing.blocks([writing.paragraph(first), *others])
            case Block(list=anydoc.List() as listed):
                return self._list(listed)
            case Block(table=anydoc.Table() as table):
                return self._table(table)
            case Block(kind="block_quote", blocks=list(quoted)):
                return self.blocks(quoted)
            case Block(kind="code_block", text=str(code)):
                return writing.fenced("\n".join(self._texts([Run(code)])), block.lang or "")
            case Block(kind="math"):
                return f"$${block.text}$$"
        return ""

    def _texts(self, runs: Iterable[Run]) -> list[str]:
        """The text up to the first chart in it, and then the Markdown of what follows."""
        texts, things = [""], list(self._stand_ins.restored(runs))
        if len(things) == 1 and isinstance(things[0], Run):
            return [marks.joined([things[0]])]
        for is_text, alike in groupby(things, key=lambda thing: isinstance(thing, Run)):
            if not is_text:
                texts += [markdown for markdown, *_ in alike]
            elif len(texts) == 1:
                texts[0] = marks.joined(Run(*run) for run in alike)
            else:
                texts.append(writing.paragraph(marks.joined(Run(*run) for run in alike)))
        return texts

    def _runs(self, inlines: Sequence[Inline]) -> Iterator[Run]:
        for inline in inlines:
            match inline:
                case Inline(kind="text", text=str(text), style=anydoc.Style(strike=is_struck)):
                    yield Run(text, struck=is_struck)
                case Inline(kind="link", content=list(content)):
                    yield from self._runs(content)
                case Inline(kind="image") if writing.is_description(inline.alt):
                    yield Run(writing.picture(inline.alt))
                case Inline(kind="note_ref", note_id=str(note)) if note in self.notes:
                    yield Run(f"[^{self.notes[note]}]")
                case Inline(kind="line_break"):
                    yield Run("\n")
                case Inline(kind="math"):
                    yield Run(f"${inline.text}$")
                case Inline(kind="checkbox"):
                    yield Run(marks.tick(bool(inline.checked)))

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
            texts = (self.blocks(slot.cell.blocks) for row in grid for slot in row if slot.cell)
            return writing.blocks(text.replace(HEADER, "") for text in texts)
        rows = [[self._cell(slot.cell) for slot in row if slot.cell] for row in grid]
        return tables.markdown(
            [cell._replace(text=cell.text.replace(HEADER, ""), is_header=True) for cell in row]
            if any(HEADER in cell.text for cell in row) or 1 < table.header_rows > number
            else row
            for number, row in enumerate(rows)
        )

    def _cell(self, cell: anydoc.Cell) -> tables.Cell:
        is_bold = _is_bold([inline for block in cell.blocks for inline in block.content or ()])
        return tables.Cell(
            writing.without_marks(self.blocks(cell.blocks)), cell.row_span, cell.col_span, is_bold=is_bold
        )


def _is_bold(inlines: Sequence[Inline]) -> bool:
    styles = [inline.style for inline in inlines if inline.kind == "text" and (inline.text or "").strip()]
    return bool(styles) and all(style and style.bold for style in styles)
