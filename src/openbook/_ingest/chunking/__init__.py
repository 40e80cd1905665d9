"""Cut a document into chunks: spans of its text that are embedded, found and cited.

The text is tokenized once (`ruler`) and read for its structure (`_document`, `code`). A method then chooses the parts
that no chunk may cross (`parts`, `semantic`) and the places where one may end (`seams`), and `packing` does the rest.

| Method     | Parts                              | Seams                                        |
|------------|------------------------------------|----------------------------------------------|
| structural | Sections or definitions, and pages | Paragraphs, items and rows, sentences, words |
| semantic   | Those, and changes of subject      | The same                                     |
| recursive  | Pages                              | Blank lines, lines, sentences, words         |
| fixed      | The whole text                     | Words                                        |
"""

from collections.abc import Callable, Iterable, Sequence

from openbook._document.structure import PROSE, Structure
from openbook._errors import UsageError
from openbook._ingest.chunking.code import code_sections
from openbook._ingest.chunking.leads import Leads
from openbook._ingest.chunking.packing import DOUBT, SMALL, Cut, Packer
from openbook._ingest.chunking.parts import Part, parts
from openbook._ingest.chunking.ruler import Ruler
from openbook._ingest.chunking.seams import markdown_seams, plain_seams, words
from openbook._ingest.chunking.semantic import by_subject
from openbook._ingest.parsed import Parsed
from openbook._protocols import Tokenizer, Vectors

__all__ = ["CHUNKING_VERSION", "Cut", "cut"]

CHUNKING_VERSION = 1  # Raise it when any text would be cut differently: a sync then cuts every document again.

_METHODS = ("structural", "recursive", "fixed", "semantic")
_LIKELY_CHARACTERS = 5  # In a token of prose. A text with more for each token of a chunk is hardly worth counting.


def cut(
    parsed: Parsed,
    *,
    method: str,
    size: int,
    overlap: int,
    tokenizer: Tokenizer,
    language: str,
    embed: Callable[[Sequence[str]], Vectors],
) -> list[Cut]:
    """The chunks in order. Only white space lies outside them, and only the semantic method calls `embed`."""
    if method not in _METHODS or not 0 <= overlap < size:
        raise UsageError(
            f"Can't cut by {method!r} with size {size} and overlap {overlap}. "
            f"Choose one of {', '.join(_METHODS)}, and an overlap below the size.",
            code="bad_setting",
        )
    text = parsed.text
    usable = min(size, tokenizer.limit)
    is_prose = parsed.syntax in PROSE
    structure = Structure.of_markdown(text) if is_prose else Structure(text, [])
    leads = Leads(parsed.title, tokenizer)
    if method != "semantic" and not parsed.pages and (whole := _uncut(structure, leads, tokenizer, usable)):
        return [whole]
    ruler = Ruler(text, tokenizer)
    if not is_prose:
        structure = Structure(text, [], code_sections(ruler, parsed.syntax, usable))

    divided: Iterable[Part]
    if method == "fixed":
        divided, seams = [Part(0, len(text), 0)], [words(text)]
    elif method == "recursive":
        divided, seams = parts(ruler, structure, [], parsed.pages), plain_seams(text, language)
    else:
        divided = parts(ruler, structure, structure.sections, parsed.pages)
        seams = markdown_seams(text, structure, language) if is_prose else plain_seams(text, language)
    if method == "semantic":
        shortest = int(usable * SMALL / 2)
        divided = [
            subject
            for part in divided
            for subject in by_subject(
                part, ruler=ruler, structure=structure, language=language, shortest=shortest, embed=embed
            )
        ]

    packer = Packer(
        ruler=ruler,
        structure=structure,
        seams=seams,
        leads=leads,
        tokenizer=tokenizer,
        size=size,
        overlap=overlap,
        even=method != "fixed",
    )
    return [chunk for part in divided for chunk in packer.pack(part)]


def _uncut(structure: Structure, leads: Leads, tokenizer: Tokenizer, size: int) -> Cut | None:
    """The one chunk that packing makes of short prose with no heading, clause or table, as most records are."""
    text, blocks = structure.text, structure.blocks
    if not blocks or (blocks[0].start, blocks[-1].end) != (0, len(text)) or len(text) > size * _LIKELY_CHARACTERS:
        return None
    if any(block.kind in ("heading", "header", "row") for block in blocks):
        return None
    if len(blocks) > 1 and any(section.start or section.path for section in structure.sections):
        return None
    lead, lead_tokens = leads.lead((), 0, tokenizer.limit)
    tokens = tokenizer.count(text)
    fits = tokens <= min(size, tokenizer.limit - lead_tokens) - DOUBT
    return Cut(0, len(text), "", lead, lead_tokens + tokens) if fits else None
