"""The words put before a chunk when it is embedded: its document's title, its headings and its table's header."""

from collections.abc import Sequence

from openbook._document.sections import LONGEST_HEADING, SEPARATOR, Heading
from openbook._document.tables import without_empty_cells
from openbook._protocols import Tokenizer
from openbook._text.markup import shortened

LONGEST_LEAD = 64  # Tokens, and at most a quarter of the model's limit. Every chunk pays for its lead in time.


class Leads:
    def __init__(self, title: str | None, tokenizer: Tokenizer) -> None:
        self._title = shortened(title, LONGEST_HEADING) if title else ""
        self._tokenizer = tokenizer
        self._known: dict[tuple[tuple[str, ...], int], tuple[str, int]] = {}

    def lead(self, path: Sequence[Heading], start: int, room: int) -> tuple[str, int]:
        """The lead of a chunk at `start`, in at most `room` tokens, and its length. It omits what the chunk holds."""
        names = [without_empty_cells(heading.name) for heading in path if heading.start < start]
        if self._title and not (path and path[0].name.casefold() == self._title.casefold()):
            names.insert(0, self._title)
        if not names:
            return "", 0
        key = (tuple(names), min(room, LONGEST_LEAD, self._tokenizer.limit // 4))
        if key not in self._known:
            self._known[key] = self._fitted(names, key[1])
        return self._known[key]

    def _fitted(self, names: list[str], room: int) -> tuple[str, int]:
        """The title says which document and the last name says what, so those between go first."""
        while names:
            lead = SEPARATOR.join(names) + "\n\n"
            tokens = self._tokenizer.count(lead)
            if tokens <= room:
                return lead, tokens
            if len(names) > 2:
                del names[1]
            else:
                longest = max(range(len(names)), key=lambda place: len(names[place]))
                name = names[longest]
                names[longest] = name[: len(name) * 4 // 5].rsplit(" ", 1)[0]
                names = [name for name in names if name]
        return "", 0
