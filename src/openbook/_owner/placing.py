"""Which source an `add` means. A file is in the book once: a copy would have other readers, and outlive an erasure."""

import os
import shlex
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from openbook._catalog import folders, items, moves, path_rules, sources
from openbook._catalog.sources import OWN, PATH, SourceRow
from openbook._catalog.store import Transaction
from openbook._errors import UsageError
from openbook._ingest.sources import Location
from openbook._ingest.sources.ignoring import excluding, literally
from openbook._ingest.sources.items import Excluded
from openbook._ingest.sources.local import LocalSource, printable
from openbook._scope import Rules, readers_in_words
from openbook._types import Entry, Problem

_FILES_TRIED = 200  # To learn whether a source lists a folder, or ignores it.
_OWNER_ONLY = "Only the owner can see it, since this book restricts its readers. Add it with --allow to share it."


@dataclass
class Placer:
    """`rules` are the readers that the add names, and `has_options` says whether it sets anything at all."""

    db: Transaction
    rules: Rules | None
    has_options: bool
    newcomers: Rules | None = None  # The readers of a source that is new, where the add names none.
    notices: list[Problem] = field(default_factory=list)

    def source_for(self, place: Location, *, renamed: bool) -> SourceRow:
        """`renamed` says that the name was given, and not taken from the address."""
        known = [row for row in sources.every(self.db, removed=True) if row.kind == place.kind]
        live = [row for row in known if not row.removed]
        if place.kind == OWN:
            same = [row for row in live if row.name == place.name]
        else:
            same = [row for row in live if _key_in(row.address, place.address) == ""]
        if same:
            named = [row for row in same if row.name == place.name]
            if renamed and not named:
                raise _overlap(place, same[0], "")
            return (named or same)[0]
        for row in known:
            if (key := _key_in(row.address, place.address)) and self._is_part(row, key, place, renamed=renamed):
                self._tell(
                    row.document_id(key), "part_of_source", f"It is part of the source {row.name}, which was synced."
                )
                return row
        moved = self._moved_here(place, known)
        for row in live:
            if row == moved or (
                row.name == place.name and folders.is_missing(row.address) and Path(place.address).is_absolute()
            ):
                self._tell(
                    row.name, "source_moved", f"It was at {row.address}, which is gone. It keeps its name and options."
                )
                sources.set_place(self.db, row.id, place.address, None)
                return sources.by_id(self.db, row.id)
        return self._revived(place, moved) or self._created(place, known)

    def _is_part(self, row: SourceRow, key: str, place: Location, *, renamed: bool) -> bool:
        """Whether this source lists what lies inside it there. If not, it may be a source of its own."""
        name, patterns = row.document_id(key), excluding(row.exclude)
        paths = path_rules.load(self.db)
        removed = any(f"{one}/".startswith(f"{name}/") for one in sources.removals(self.db, row.id))
        if (
            not row.removed
            and (items.any_under(self.db, row.id, key) or _lists(row, key))
            and not paths.leaves_unread(name)
        ):
            if self.has_options or renamed:
                raise _overlap(place, row, key, self.rules)
            return True
        restricted = row.rules or removed or (patterns and (patterns.covers(key) or patterns.covers(f"{key}/")))
        inside = any(f"{rule.path}/".startswith(f"{name}/") for rule in paths.every)
        if (restricted or inside or paths.over(name)) and self.rules is None and self.newcomers is None:
            raise UsageError(
                f"{place.address} lies in {row.name}, where it is excluded or not for everyone. Say who may read it, "
                "as with `--allow everyone`.",
                code="readers_needed",
            )
        return False

    def _moved_here(self, place: Location, known: list[SourceRow]) -> SourceRow | None:
        """A restricted source that has gone from its address, and whose files this folder has."""
        top = Path(place.address)
        lost = [row for row in known if row.kind == PATH and (folders.is_missing(row.address) or not row.address)]
        for row in (row for row in reversed(lost) if top.is_dir() and self._is_restricted(row)):
            names = {name for _, name in sources.documents(self.db, row.id)[-_FILES_TRIED:]}
            names.update(shadow.name for shadow in moves.shadows(self.db, row.name)[:_FILES_TRIED])
            keys = {row.key_of(name) for name in names | sources.removals(self.db, row.id)} - {""}
            for folder in (top, *islice(top.glob("*/"), _FILES_TRIED), *islice(top.glob("*/*/"), _FILES_TRIED)):
                if 2 * sum(os.path.lexists(folder / key) for key in keys) > len(keys):
                    if folder == top:
                        return row
                    raise UsageError(
                        f"{folder} has the files of the source {row.name}, which is not for everyone. "
                        "Add that folder first, so that it keeps its readers.",
                        code="readers_needed",
                    )
        return None

    def _revived(self, place: Location, moved: SourceRow | None) -> SourceRow | None:
        removed = sorted((row for row in sources.every(self.db, removed=True) if row.removed), key=lambda row: -row.id)
        here = [row for row in removed if row.kind == place.kind != OWN and _key_in(row.address, place.address) == ""]
        old = next(iter(here + [row for row in removed if row.name == place.name]), moved)
        if old is None:
            return None
        row = sources.revive(self.db, old, name=place.name, kind=place.kind, address=place.address)
        if self.newcomers:
            sources.set_readers(self.db, row.id, self.newcomers)
            self._tell(row.name, "owner_only", _OWNER_ONLY)
        elif self._is_restricted(row):
            readers = f"its readers ({readers_in_words(row.rules)}), " if self.rules is None else ""
            message = f"It was removed before, and keeps {readers}its rules, its exclusions and its removed documents."
            self._tell(row.name, "source_returned", message)
        return sources.by_id(self.db, row.id)

    def _created(self, place: Location, known: list[SourceRow]) -> SourceRow:
        rules = self.rules if self.rules is not None else self.newcomers or ()
        row = sources.create(self.db, name=place.name, kind=place.kind, address=place.address, rules=rules)
        if self.newcomers:
            self._tell(row.name, "owner_only", _OWNER_ONLY)
        self.notices += leave_out(self.db, row, [one for one in known if one.removed and self._is_restricted(one)])
        return sources.by_id(self.db, row.id)

    def _is_restricted(self, row: SourceRow) -> bool:
        ruled = any(rule.path.partition("/")[0] == row.name for rule in path_rules.load(self.db).every)
        return bool(row.rules or row.exclude or ruled or sources.removals(self.db, row.id) or not row.address)

    def _tell(self, document: str, code: str, message: str) -> None:
        self.notices.append(Problem(document=document, code=code, message=message))


def inside(row: SourceRow, others: list[SourceRow]) -> dict[str, SourceRow]:
    """The other sources that lie in this one and are not yet excluded from it, by the pattern that would."""
    patterns, found = excluding(row.exclude), {}
    for other in others:
        key = _key_in(row.address, other.address) if other.kind == row.kind else None
        if key and not (patterns and (patterns.covers(key) or patterns.covers(f"{key}/"))):
            found[literally(key)] = other
    return found


def leave_out(db: Transaction, row: SourceRow, others: list[SourceRow]) -> list[Problem]:
    """The exclusion lasts, so that removing the inner source does not hand its files to the outer one's readers."""
    found = inside(row, others)
    sources.set_exclusions(db, row.id, [*row.exclude, *found])
    return [
        Problem(
            document=row.document_id(_key_in(row.address, other.address) or ""),
            code="own_readers",
            message=f"Excluded: it {'was' if other.removed else 'is'} the source {other.name}, with its own readers "
            f"({readers_in_words(other.rules)}). To read it as part of {row.name}, "
            f"{'' if other.removed else 'remove that source and '}add this one with --include {shlex.quote(pattern)}.",
        )
        for pattern, other in found.items()
    ]


def _key_in(outer: str, inner: str) -> str | None:
    """Where one address lies in another: "" if they are the same, and None if it does not."""
    if not outer:
        return None
    top, path = (os.path.realpath(one) if Path(one).is_absolute() else one for one in (outer, inner))
    top, path = top.rstrip("/") + "/", path.rstrip("/") + "/"
    return path.removeprefix(top).rstrip("/") if path.startswith(top) else None


def _lists(row: SourceRow, key: str) -> bool:
    """Whether the next sync of a folder would take in a file at or under this key."""
    if row.kind != PATH or not (root := Path(row.address)).is_dir():
        return False
    files = (Path(folder, name) for folder, _, names in os.walk(root / key) for name in names)
    keys = {key, *(printable(file.relative_to(root).as_posix()) for file in islice(files, _FILES_TRIED))}
    listing = LocalSource(root, name=row.name, exclude=row.exclude, only=keys).list({})
    return any(isinstance(one, Entry) and not isinstance(one, Excluded) for one in listing)


def _overlap(place: Location, row: SourceRow, key: str, rules: Rules | None = None) -> UsageError:
    name = row.document_id(key) + ("" if Path(place.address).is_file() else "/")
    who = shlex.join(rules[0]) if rules and len(rules) == 1 and rules[0] else "WHO"
    return UsageError(
        f"{place.address} is in the book already, as {name}. A second copy would leave that one's readers as they are. "
        f"To restrict it, run `openbook allow {shlex.quote(name)} {who}`. Give other options to {row.name} itself.",
        code="already_added",
    )
