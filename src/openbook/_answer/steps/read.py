"""Read a document, or one section of it."""

from collections.abc import Set

from openbook._answer.evidence import Quoted
from openbook._document.outline import Outline
from openbook._search.searcher import Snapshot
from openbook._text.terms import terms


def read(book: Snapshot, document: str, language: str) -> Quoted:
    outline = Outline(book.show(document), language)
    return Quoted(outline=outline, start=0, end=len(outline.source.text))


def section_about(hit: Quoted, wanted: Set[str], language: str) -> Quoted | None:
    """The widest section around a hit whose heading holds these terms; the whole document, if its title does."""
    source, structure = hit.source, hit.outline.structure
    if wanted <= set(terms(source.title or "", language)):
        return Quoted(outline=hit.outline, start=0, end=len(source.text))
    sections = structure.sections
    touched = (one for one in sections if hit.start <= one.start < hit.end)
    paths = (structure.headings_at(hit.start), *(one.path for one in touched))
    for heading in (heading for path in paths for heading in path):
        if wanted <= set(terms(heading.name, language)):
            after = (one.start for one in sections if one.start > heading.start and heading not in one.path)
            return Quoted(outline=hit.outline, start=heading.start, end=next(after, len(source.text)))
    return None
