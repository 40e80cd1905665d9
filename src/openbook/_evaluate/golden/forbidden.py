"""Tie a golden set's `forbidden` and `as` to the book.

A typo in either makes a question pass for the wrong reason: nothing has that id, or the asker may see nothing.
"""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import PurePosixPath
from typing import NamedTuple

from openbook._catalog import audiences, holdings
from openbook._catalog.store import Transaction
from openbook._evaluate.golden.evidence import plain_name
from openbook._evaluate.golden.sets import Golden
from openbook._scope import EVERYONE
from openbook._types import Problem

_ALIKE = 0.8  # A slip or two in a name of ten letters.


class Forbidden(NamedTuple):
    """`documents` holds the ids that each entry stands for."""

    documents: Mapping[str, frozenset[str]]
    faults: list[Problem]
    warnings: list[Problem]

    def of(self, golden: Golden) -> frozenset[str]:
        return frozenset().union(*(self.documents[entry] for entry in golden.forbidden))


def forbidden_in(db: Transaction, questions: Sequence[Golden]) -> Forbidden:
    """An entry is any run of an id's parts, so a folder covers what is in it. It follows a file that was renamed."""
    lines = {entry: golden.line for golden in reversed(questions) for entry in golden.forbidden}
    ids = holdings.ids_ever_met(db) if lines else {}
    paths = {name: f"/{plain_name(name)}/" for name in ids}
    documents, faults, warnings = {}, [], _unknown_names(db, questions)
    for entry, line in reversed(lines.items()):
        wanted = plain_name(entry).removeprefix("./").strip("/")
        named = [name for name, path in paths.items() if f"/{wanted}/" in path]
        documents[entry] = frozenset(named).union(*(ids[name] for name in named))
        if named:
            continue
        # It may be rightly absent, as a file that nobody must ever add.
        cause = f"Line {line}: no document is named {entry!r}, so forbidding it checks nothing."
        if meant := _nearest(wanted, list(ids)):
            faults.append(Problem(code="forbidden_unknown", message=f"{cause} Did you mean {meant}?"))
        else:
            warnings.append(Problem(code="forbidden_unknown", message=f"{cause} `openbook list` shows the ids."))
    return Forbidden(documents, faults, warnings)


def _nearest(wanted: str, ids: Sequence[str]) -> str | None:
    """A document or folder that differs by a slip, or only in its case, its ending or the folders above it."""
    by_stem = {
        path.stem.casefold(): str(path) for whole in map(PurePosixPath, ids) for path in (*whole.parents[:-1], whole)
    }
    close = get_close_matches(PurePosixPath(wanted).stem.casefold(), by_stem, n=1, cutoff=_ALIKE)
    return by_stem[close[0]] if close else None


def _unknown_names(db: Transaction, questions: Sequence[Golden]) -> list[Problem]:
    lines = {name: golden.line for golden in reversed(questions) for name in golden.names or ()}
    known = {EVERYONE, *audiences.names_since(db, -1)} if lines else set()
    return [
        Problem(
            code="unknown_name",
            message=f"Line {line}: no document is open to the name {name!r}, so it adds nothing. Check its spelling.",
        )
        for name, line in reversed(lines.items())
        if name not in known
    ]
