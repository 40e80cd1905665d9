"""A version's text, kept in blocks so that a slice costs the same in a document of any size."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from openbook._catalog.store import Transaction

BLOCK = 16_384  # Code points. Part of the stored format.


def blocks_of(version: int, text: str) -> Iterator[tuple[int, int, str]]:
    return ((version, start // BLOCK, text[start : start + BLOCK]) for start in range(0, len(text), BLOCK))


def whole(db: Transaction, versions: Iterable[int]) -> dict[int, str]:
    blocks = defaultdict(list)
    sql = "SELECT version, text FROM texts WHERE version IN ? ORDER BY version, block"
    for version, text in db.rows(sql, list(versions)):
        blocks[version].append(text)
    return {version: "".join(parts) for version, parts in blocks.items()}


def slices(db: Transaction, spans: Sequence[tuple[int, int, int]]) -> list[str]:
    """The text of each (version, start, end)."""
    wanted = defaultdict(set)
    for version, start, end in spans:
        for block in _covering(start, end):
            wanted[block].add(version)
    sql = "SELECT version, text FROM texts WHERE version IN ? AND block = ?"
    held = {
        (version, block): text
        for block, versions in wanted.items()
        for version, text in db.rows(sql, list(versions), block)
    }
    return [
        "".join(held[version, block] for block in _covering(start, end))[start % BLOCK : start % BLOCK + end - start]
        for version, start, end in spans
    ]


def _covering(start: int, end: int) -> range:
    return range(start // BLOCK, (end - 1) // BLOCK + 1)
