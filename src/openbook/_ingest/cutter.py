"""Cut documents by a book's settings."""

import hashlib
from bisect import bisect_right
from functools import cached_property

from openbook._catalog.vectors import hash_of
from openbook._catalog.versions import NewChunk
from openbook._ingest.chunking import CHUNKING_VERSION, cut
from openbook._ingest.parsed import Parsed
from openbook._models.embedders import Encoder
from openbook._settings import Settings


class Cutter:
    def __init__(self, settings: Settings, embedder: Encoder) -> None:
        self.settings = settings
        self.embedder = embedder

    @cached_property
    def cutting(self) -> str:
        """Stands for everything that moves a cut. Versions that were cut otherwise are cut again."""
        settings = self.settings
        causes = (CHUNKING_VERSION, self.embedder.name, settings.language)
        sizes = (settings.chunking_method, settings.chunking_size, settings.chunking_overlap)
        return hashlib.sha256(repr((causes, sizes)).encode()).hexdigest()[:12]

    def chunks(self, parsed: Parsed) -> list[NewChunk]:
        cuts = cut(
            parsed,
            method=self.settings.chunking_method,
            size=self.settings.chunking_size,
            overlap=self.settings.chunking_overlap,
            tokenizer=self.embedder.tokenizer,
            language=self.settings.language or "en",
            embed=self.embedder.embed,
        )
        starts = [page.start for page in parsed.pages]
        return [
            NewChunk(
                start=one.start,
                end=one.end,
                page=parsed.pages[max(bisect_right(starts, one.start) - 1, 0)].page if starts else None,
                tokens=one.tokens,
                hash=hash_of(one.lead + parsed.text[one.start : one.end]),
                section=one.section,
                lead=one.lead,
            )
            for one in cuts
        ]
