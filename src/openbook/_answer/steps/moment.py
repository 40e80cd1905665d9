"""Let steps that lie minutes apart read one state of the book, with no transaction open between them.

The catalog keeps every version. So once the book has changed, a step reads it as it stood when the question came.
Permissions are always today's: what is closed or erased meanwhile is gone for the later steps.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from openbook._catalog import facts, reading
from openbook._errors import OpenbookError
from openbook._scope import time_now
from openbook._search.searcher import Searcher, Snapshot
from openbook._types import Image, StoredDocument

T = TypeVar("T")

# A change is dated a little before it shows, though never this long. The last change may be months old, and its
# day must not pass for today when the edition in force is chosen.
_LONGEST_WRITE_SECONDS = 600


class Moment:
    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self._revision = self._latest()
        then, asked = max(self._revision, time_now() - _LONGEST_WRITE_SECONDS * 10**6), searcher.scope.at
        self._past = replace(searcher.scope, at=then if asked is None else min(asked, then))

    def in_snapshot(self, run: Callable[[Snapshot], T]) -> T:
        found = self._searcher.in_snapshot(lambda book: [run(book)] if self._latest() == self._revision else [])
        return found[0] if found else replace(self._searcher, scope=self._past).in_snapshot(run)

    def image(self, source: StoredDocument, number: int) -> Image | None:
        with self._searcher.store.reading() as db, suppress(OpenbookError):
            return reading.figure_image(db, self._searcher.scope, source.document, source.version, number)
        return None

    def _latest(self) -> int:
        with self._searcher.store.reading() as db:
            return facts.revision(db)
