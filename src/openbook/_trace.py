"""The record of one question: what each stage saw, and what it took.

`eval`, `why`, `tune` and `report` read these same records, so what is measured is what is served.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from openbook._errors import OpenbookError
from openbook._types import Message


class Candidate(NamedTuple):
    """A stretch of one version's text, as a stage ranked it."""

    document: str
    version: int
    start: int
    end: int
    score: float


@dataclass(kw_only=True)
class Stage:
    """One of: keyword, vector, fuse, rerank, query, context, draft, check. `details` must be JSON."""

    name: str
    started: float = field(default_factory=time.time)
    seconds: float = 0.0
    candidates: list[Candidate] = field(default_factory=list)
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    details: dict[str, Any] = field(default_factory=dict)
    error: str | None = None  # The code of its failure, which the question may have got past.


@dataclass(kw_only=True)
class Trace:
    question: str
    id: str = field(default_factory=lambda: os.urandom(8).hex())
    started: float = field(default_factory=time.time)
    stages: list[Stage] = field(default_factory=list)
    history: Sequence[Message] = ()
    error: str | None = None  # The code of the error that ended it.
    has_untraced_sources: bool = False  # Its answer rests on documents that no stage lists, so it is not to be stored.

    @contextmanager
    def stage(self, name: str) -> Iterator[Stage]:
        """Time a stage, and let it note what it saw."""
        stage = Stage(name=name)
        self.stages.append(stage)
        started = time.perf_counter()
        try:
            yield stage
        except Exception as error:
            stage.error = code_of(error)
            raise
        finally:
            stage.seconds += time.perf_counter() - started


def code_of(error: Exception) -> str:
    return error.code if isinstance(error, OpenbookError) else "internal"
