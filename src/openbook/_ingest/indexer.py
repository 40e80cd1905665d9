"""Keep the keyword index near the log during a run: here at first, and on another core once much has been stored."""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait

from openbook._indexes.following import Indexes
from openbook._ingest.processes import Aide

INDEXING_SECONDS = 3.0  # Between commits of an index during a long run. A search catches up the rest by itself.
_AIDE_SECONDS = 1.0  # The same, where it costs this process nothing. The end of the run waits for what is left.
_ALONE_CHUNKS = 2000  # An aide takes about as long to start as these take to index.


class Indexer:
    def __init__(self, indexes: Callable[[], Indexes], *, may_have_aide: bool) -> None:
        self._indexes, self._may_have_aide = indexes, may_have_aide
        self._aide: Aide | None = None
        self._errand: Future[None] | None = None
        self._chunks, self._last = 0, time.monotonic()

    def note(self, chunks: int) -> None:
        """A batch with this many new chunks has been stored."""
        self._chunks += chunks
        waited = time.monotonic() - self._last
        if self._errand and not self._errand.done():
            # SQLite's log starts over only after a commit that no reader spans. So an aide that lags is waited
            # for, and sets out again only after the next batch.
            if waited > INDEXING_SECONDS:
                wait([self._errand])
        elif self._errand and self._errand.exception():
            self.close()
        elif self._may_have_aide and self._chunks >= _ALONE_CHUNKS:
            if not self._aide or waited > _AIDE_SECONDS:
                self._aide = self._aide or Aide()
                self._errand, self._last = self._aide.call(self._indexes().keywords_errand()), time.monotonic()
        elif waited > INDEXING_SECONDS:
            self._indexes().catch_up(with_vectors=False)
            self._last = time.monotonic()

    def finish(self) -> None:
        if self._aide:  # It knows the terms of most words by now.
            wait([self._aide.call(self._indexes().keywords_errand())])
        self.close()
        self._indexes().catch_up(with_vectors=False)

    def close(self) -> None:
        aide, self._aide, self._errand, self._may_have_aide = self._aide, None, None, False
        if aide:
            aide.close()
