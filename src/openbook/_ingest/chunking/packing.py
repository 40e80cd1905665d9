"""Fill chunks from a part of the text, ending each at the best seam within reach.

All four methods end here. They differ in the parts that they give and in the seams that they allow,
so the promises on size, rows and coverage are kept in one place.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from openbook._document.sections import SEPARATOR, Heading
from openbook._document.structure import Structure
from openbook._ingest.chunking.leads import Leads
from openbook._ingest.chunking.parts import Part
from openbook._ingest.chunking.ruler import Ruler
from openbook._ingest.chunking.seams import Seams
from openbook._protocols import Tokenizer

DOUBT = 6  # Tokens by which the ruler may be out. A chunk this near its budget is counted again.
SMALL = 1 / 5  # Of the budget. A chunk with less says too little to be found by its meaning.


@dataclass(frozen=True, slots=True)
class Cut:
    """One chunk. What is embedded is `lead + text[start:end]`, and `tokens` is its length."""

    start: int
    end: int
    section: str
    lead: str
    tokens: int


class _End(NamedTuple):
    position: int
    rank: int  # Its place in the list of seams; past the last for a cut at no seam.


@dataclass(frozen=True, kw_only=True)
class Packer:
    ruler: Ruler
    structure: Structure
    seams: Sequence[Seams]
    leads: Leads
    tokenizer: Tokenizer
    size: int
    overlap: int
    even: bool  # Whether to move a cut back so that a part does not end in a scrap.

    def pack(self, part: Part) -> Iterator[Cut]:
        start = done = self.ruler.after_space(part.start)
        while done < part.end:
            cut, rank = self._next(part, start, done)
            yield cut
            done = self.ruler.after_space(cut.end)
            start = self._overlapped(cut, done, rank) if done < part.end else done

    def _next(self, part: Part, start: int, done: int) -> tuple[Cut, int]:
        """The chunk that begins at `start` and takes in something past `done`, where the last one ended."""
        limit = self.tokenizer.limit
        path = self._path(start, part)
        section = SEPARATOR.join(heading.name for heading in path)
        lead, lead_tokens = self.leads.lead(path, start, limit)
        budget = min(self.size, limit - lead_tokens)
        reach = self.ruler.ahead(start, budget)

        while True:
            if reach <= done and start < done:  # The overlap has left no room for anything new.
                return self._next(part, done, done)
            end = self._end(part, start, done, reach, budget)
            row = self.structure.row_at(end.position)
            if row and row.start < end.position:
                if row.start > done:
                    end = _End(row.start, -1)
                elif row.start == done and (whole := self._whole_row(row.start, row.end, path, section)):
                    return whole, -1
            stop = self.ruler.before_space(end.position)
            tokens = self._count(lead, lead_tokens, start, stop, budget)
            if tokens - lead_tokens <= budget or stop == start + 1:
                return Cut(start, stop, section, lead, tokens), end.rank
            reach = start + max(1, (stop - start) * budget // (tokens - lead_tokens))

    def _path(self, start: int, part: Part) -> tuple[Heading, ...]:
        # A chunk that opens with a run of headings belongs to the last, if it gets that far.
        opens = start < part.body and self.ruler.tokens(start, part.body) < min(self.size, self.tokenizer.limit) // 2
        return self.structure.path_at(part.body if opens else start)

    def _end(self, part: Part, start: int, done: int, reach: int, budget: int) -> _End:
        if reach >= part.end:
            return _End(part.end, -1)
        end = self._best_seam(part, start, done, reach, budget)
        small = int(budget * SMALL)
        if self.even and self.ruler.tokens(end.position, part.end) < small:
            sooner = self.ruler.back(part.end, 2 * small)
            if done < sooner < end.position:
                other = self._best_seam(part, start, done, sooner, budget)
                rest_fits = self.ruler.tokens(other.position, part.end) <= budget - self.overlap
                if other.rank <= end.rank and rest_fits and self.ruler.tokens(start, other.position) >= small:
                    return other
        return end

    def _best_seam(self, part: Part, start: int, done: int, reach: int, budget: int) -> _End:
        """The last seam of the best kind, unless it leaves the chunk half empty for a unit that must be cut anyway."""
        horizon = min(self.ruler.ahead(reach, budget + 1), part.end)
        last: _End | None = None
        following = horizon
        for rank, seams in enumerate(self.seams):
            positions = seams.find(start, horizon)
            within = bisect_right(positions, reach)
            if within and positions[within - 1] > (last.position if last else done):
                last = _End(positions[within - 1], rank)
            if within < len(positions):
                following = min(following, positions[within])
            if last:
                filled = self.ruler.tokens(start, last.position)
                next_fits = self.ruler.tokens(last.position, following) <= budget
                if filled >= budget / 2 or (next_fits and last.position > part.body):
                    return last
        return _End(reach, len(self.seams))

    def _whole_row(self, start: int, end: int, path: Sequence[Heading], section: str) -> Cut | None:
        """A row is worth more than the size or the lead, but the model's limit can't be passed."""
        limit = self.tokenizer.limit
        room = limit - self.ruler.tokens(start, end)
        if room < -DOUBT or self.ruler.ahead(start, limit + DOUBT) < end:
            return None
        for lead in (self.leads.lead(path, start, room)[0], ""):
            tokens = self.tokenizer.count(lead + self.ruler.text[start:end])
            if tokens <= limit:
                return Cut(start, end, section, lead, tokens)
        return None

    def _count(self, lead: str, lead_tokens: int, start: int, end: int, budget: int) -> int:
        text = self.ruler.text
        tokens = self.ruler.tokens(start, end)
        between_words = (start == 0 or text[start - 1].isspace()) and (end == len(text) or text[end].isspace())
        if between_words and tokens <= budget - DOUBT:
            return lead_tokens + tokens
        return self.tokenizer.count(lead + text[start:end])

    def _overlapped(self, cut: Cut, done: int, rank: int) -> int:
        """Where the next chunk starts: some whole units back, of the kind that this cut fell between."""
        at_seam = rank < len(self.seams)
        if not self.overlap or rank < 0 or (at_seam and not self.seams[rank].in_paragraph):
            return done
        # A chunk short of its size repeats less in proportion, so that every chunk moves on.
        length = self.ruler.tokens(cut.start, cut.end)
        tokens = self.overlap if 2 * self.overlap <= length else min(self.overlap, length * self.overlap // self.size)
        start = min(self.ruler.back(cut.end, tokens), done)
        if at_seam:
            positions = self.seams[rank].find(cut.start, cut.end)
            place = bisect_left(positions, start)
            start = self.ruler.after_space(positions[place]) if place < len(positions) else done
        row = self.structure.row_at(start)
        if row and row.start < start and row.end <= cut.end:
            start = self.ruler.after_space(row.end)
        return start if start > cut.start else done
