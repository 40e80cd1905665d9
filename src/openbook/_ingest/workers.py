"""Where the heavy work of a sync runs: parsing and embedding. A cluster is another `Workers`, not another pipeline."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

from openbook._ingest.cutter import Cutter
from openbook._ingest.parsed import Reading
from openbook._ingest.parsers.pool import ParserPool
from openbook._protocols import Vectors


class Workers(Protocol):
    @property
    def width(self) -> int:
        """How many batches of embedding keep them busy."""

    def parse(self, name: str, content: bytes) -> Future[Reading]: ...

    def embed(self, texts: Sequence[str]) -> Future[Vectors]: ...

    def close(self) -> None:
        """Drop the work that has not started."""


class LocalWorkers:
    # The encoder spreads a batch over all cores. A second batch keeps them busy while the first is stored.
    width = 2

    def __init__(self, cutter: Callable[[], Cutter]) -> None:
        self._cutter = cutter  # Asked late, since a new book chooses its embedder after parsing has begun.
        self._parsers = ParserPool().__enter__()
        self._threads = ThreadPoolExecutor(self.width, thread_name_prefix="openbook-embed")

    def parse(self, name: str, content: bytes) -> Future[Reading]:
        return self._parsers.submit(name, content)

    def embed(self, texts: Sequence[str]) -> Future[Vectors]:
        return self._threads.submit(self._cutter().embedder.embed, texts)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._parsers.__exit__(None, None, None)
