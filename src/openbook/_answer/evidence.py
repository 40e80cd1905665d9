"""What an answer is made of: claims, each with the evidence that it rests on."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias

from openbook._document.outline import Outline
from openbook._document.sections import SEPARATOR
from openbook._tables.shapes import Table
from openbook._trace import Candidate
from openbook._types import Citation, Image, Problem, Query, StoredDocument

MOST_TRACED = (
    2000  # Records. The trace of a result that rests on more keeps no answer, so erasing needs no list of them.
)


@dataclass(frozen=True, kw_only=True, slots=True)
class Quoted:
    """A stretch of one version's text. `score` is that of the search that found it."""

    outline: Outline
    start: int
    end: int
    score: float = 0.0

    @property
    def source(self) -> StoredDocument:
        return self.outline.source

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def section(self) -> str:
        holders = [chunk for chunk in self.source.chunks if chunk.start <= self.start < chunk.end]
        return holders[-1].section if holders else ""

    def holds(self, other: "Quoted") -> bool:
        return self._shares_text(other) and self.start <= other.start and other.end <= self.end

    def is_in(self, other: "Quoted") -> bool:
        """Wholly or in part."""
        return self._shares_text(other) and self.start < other.end and other.start < self.end

    def _shares_text(self, other: "Quoted") -> bool:
        """Each snapshot reads a version anew. A query's result has its table's name, and a text of its own."""
        one, two = self.source, other.source
        return one is two or (one.document, one.version, one.text) == (two.document, two.version, two.text)

    def citation(self) -> Citation:
        """With the page and section of the quote itself, which may not be those of its hit."""
        source = self.source
        return Citation(
            document=source.document,
            version=source.version,
            title=source.title,
            uri=source.uri,
            page=next((page.page for page in reversed(source.pages) if page.start <= self.start), None),
            section=self.section,
            start=self.start,
            end=self.end,
            quote=self.text,
        )

    def offered(self) -> Citation:
        """To be read by itself: its section ends in a table's header just if it starts among that table's rows."""
        structure = self.outline.structure
        names, table = [heading.name for heading in structure.headings_at(self.start)], structure.table_at(self.start)
        if table and table.header and table.header.end <= self.start:
            names.append(f"| {' | '.join(self.source.text[cell.start : cell.end] for cell in table.header.cells)} |")
        return replace(self.citation(), section=SEPARATOR.join(names))


@dataclass(frozen=True, kw_only=True, slots=True)
class Pictured(Quoted):
    """A figure, with the stretch of text that stands for it."""

    number: int
    image: Image

    def citation(self) -> Citation:
        return replace(Quoted.citation(self), figure=self.number)


@dataclass(frozen=True, kw_only=True, slots=True)
class Computed:
    """A query's result. `text` gives the value and says what was computed, and `sources` are what it rests on."""

    text: str
    table: Table
    query: Query
    citations: tuple[Citation, ...]
    sources: tuple[Candidate, ...]
    warnings: tuple[Problem, ...] = ()

    def passage(self, language: str) -> Quoted:
        """For an LLM to read and the checker to weigh, like any other. Whatever is cited of it, the table is."""
        cited = self.citations[-1]
        source = StoredDocument(
            document=cited.document,
            version=cited.version,
            title=f"Computed from all the rows of {self.table.name}",
            uri=cited.uri,
            text=self.text,
            syntax="text",
            metadata={},
            pages=(),
            chunks=(),
            versions=(),
        )
        return Stated(outline=Outline(source, language), start=0, end=len(self.text), cited=cited)


@dataclass(frozen=True, kw_only=True, slots=True)
class Stated(Quoted):
    """A query's result, as a passage."""

    cited: Citation

    def citation(self) -> Citation:
        return self.cited


Evidence: TypeAlias = Quoted | Computed


@dataclass(frozen=True, kw_only=True, slots=True)
class Claim:
    text: str
    evidence: tuple[Evidence, ...]

    @property
    def quote(self) -> Quoted:
        """The first, of a claim that was quoted."""
        return next(one for one in self.evidence if isinstance(one, Quoted))


@dataclass(frozen=True, kw_only=True, slots=True)
class Draft:
    """Claims; or none, and a refusal's code and reason, with the passages that came nearest."""

    claims: tuple[Claim, ...] = ()
    confidence: float = 0.0
    warnings: tuple[Problem, ...] = ()
    refusal: Problem | None = None
    nearest: tuple[Quoted, ...] = ()


def citations_of(evidence: Evidence) -> tuple[Citation, ...]:
    return evidence.citations if isinstance(evidence, Computed) else (evidence.citation(),)


def traced(evidence: Iterable[Quoted]) -> list[Candidate]:
    return [Candidate(one.source.document, one.source.version, one.start, one.end, one.score) for one in evidence]
