"""anydoc passes text on, and says nothing of what is raised, in a font of symbols, ticked or drawn.

So before it sees a file, such things are replaced by characters for private use, each of which stands for one.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from openbook._errors import OpenbookError
from openbook._ingest.parsers.marks import Run

PLAIN = Run("")
HEADER = "\ufdd2"  # Somewhere in a row that the file calls a header. anydoc mixes those with its own guesses.
_PRIVATE = re.compile("([\ue000-\uefff\U00100000-\U0010fffd])")


class Block(NamedTuple):
    markdown: str


class StandIns:
    def __init__(self, codes: Iterable[int] = range(0x100000, 0x10FFFE)) -> None:
        self._codes = iter(codes)
        self._characters: dict[Run | Block, str] = {}
        self._things: dict[str, Run | Block] = {}

    def of(self, thing: Run | Block) -> str:
        """A run with no text says how the text after it looks."""
        if thing not in self._characters:
            if (code := next(self._codes, None)) is None:
                raise OpenbookError("It has too many pictures and symbols. Split it.", code="too_large")
            self._characters[thing], self._things[chr(code)] = chr(code), thing
        return self._characters[thing]

    def around(self, look: Run) -> tuple[str, str]:
        """What to put before and after a text that looks so."""
        return ("", "") if look == PLAIN else (self.of(look), self.of(PLAIN))

    def restored(self, runs: Iterable[Run]) -> Iterator[Run | Block]:
        look = PLAIN
        for run in runs:
            if look is PLAIN and run.text.isascii():
                yield from (Run(run.text),) if run.text and not run.struck else ()
                continue
            for piece in filter(None, _PRIVATE.split(run.text)):
                thing = self._things.get(piece)
                if isinstance(thing, Run) and not thing.text:
                    look = PLAIN if thing == PLAIN else thing
                elif not run.struck:
                    yield look._replace(text=piece) if thing is None else thing
