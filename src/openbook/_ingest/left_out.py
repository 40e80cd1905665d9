"""What a sync leaves unread: what the owner excluded or removed, under the name that it had then or under a later one.

Such a file is never read into the book, so a sync keeps a shadow of it. A new file that looks like one of those waits
until the listing has ended. If the one that was left out has gone by then, it has only moved, and is held.
"""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from openbook._catalog import access, facts, items, moves, path_rules, reading, sources
from openbook._catalog.items import ItemChange
from openbook._catalog.moves import Shadow
from openbook._catalog.sources import PATH, SourceRow
from openbook._catalog.store import Transaction
from openbook._catalog.vectors import hash_of
from openbook._catalog.versions import NewVersion
from openbook._ingest.parsers.kinds import BINARY_DOCUMENT_ENDINGS
from openbook._ingest.preparing import mark
from openbook._ingest.sources.ignoring import excluding
from openbook._scope import DAY
from openbook._text.sketches import SKETCHED_BYTES, Sketches, likeness, sketch
from openbook._types import Document, Entry

ALIKE = 0.5  # More than this is the same text, edited, if one went as the other came. Git draws its line here too.
SURELY_ALIKE = 0.8  # The same, with nothing else to go by.
REMEMBERED = 7 * DAY  # For how long a text that went is known again.

_STAMPED_BY_CONTENT = ("git", "objects")  # Their files are known by their stamps, with no download.
_FILES = (PATH, *_STAMPED_BY_CONTENT)


class Move(NamedTuple):
    origin: str
    target: str
    is_sure: bool  # By its content, and not only by its name.


class LeftOut:
    """One sync's. `moved` collects what turned out to be left out under another name."""

    def __init__(self, db: Transaction, row: SourceRow) -> None:
        self.removed = sources.removals(db, row.id)
        self.moved: list[Move] = []
        self.appeared: dict[str, bytes] = {}  # The sketches of files that are left out, and were not listed before.
        self._row, self._patterns, self._paths = row, excluding(row.exclude), path_rules.load(db)
        self._has_unread = any(rule.rules is None for rule in self._paths.every)
        unknown = reading.unknown_documents(db, self.removed)  # Erased, or newer than a backup that was restored.
        self._unerased = (self.removed - unknown) | access.closed_unerased(db, unknown)
        self._removed_texts = sources.removed_texts(db, row.id)
        self._known = {shadow.name: shadow for shadow in moves.shadows(db, row.name)}
        self._seen: dict[str, Shadow] = {}
        self._let_in: set[str] = set()
        self._sketches = Sketches((shadow, shadow.sketch) for shadow in self._known.values())
        self._stamps = {shadow.stamp: shadow for shadow in self._known.values()}
        self._kin = defaultdict(list)
        for shadow in self._known.values() if row.kind in _FILES else ():
            for trait in () if shadow.gone or (row.kind == PATH and not shadow.sketch) else _traits(shadow.name):
                self._kin[trait].append(shadow)

    def covers(self, name: str) -> bool:
        if self._patterns and (key := self._row.key_of(name)) and self._patterns.covers(key):
            return True
        return self._has_unread and self._paths.leaves_unread(name)

    def may_concern(self, name: str) -> bool:
        """Whether it is left out, or has been."""
        return name in self._known or name in self.removed or self.covers(name)

    def names(self) -> list[str]:
        return [*self._known, *self.removed]

    @property
    def rules(self) -> object:
        """All that `covers` goes by."""
        return list(self._row.exclude), sorted(rule.path for rule in self._paths.every if rule.rules is None)

    def was_listed(self, name: str) -> bool:
        return name in self._seen

    def note(self, name: str, listed: Document | Entry, *, held: bool = False) -> None:
        stamp, known = mark(listed.stamp) if isinstance(listed, Entry) else 0, self._known.get(name)
        if known and known.stamp == stamp:
            self._seen[name] = known._replace(gone=None)
            return
        opening = _opening(listed.fetch) if self._row.kind == PATH and isinstance(listed, Entry) else b""
        # A sketch would let the words of an erased or an ignored file, such as a password, be guessed.
        may_sketch = held or name in self._unerased or self.covers(name)
        drawn = sketch(opening) if may_sketch and b"\0" not in opening else _whole(opening)
        self._seen[name] = Shadow(name, stamp, drawn, None)
        is_another = not known or known.gone or (drawn != _whole(opening) and likeness(known.sketch, drawn) <= ALIKE)
        if is_another and not (held or name in self.removed):
            self.appeared[name] = drawn

    def note_let_in(self, name: str) -> None:
        if name in self._known:
            self._let_in.add(name)

    def lookalikes(
        self, name: str, listed: Document | Entry, fetch: Callable[[], Document], *, is_new: bool
    ) -> list[Shadow] | None:
        """The files that are left out and have its content, most alike first. None if it surely is none of them."""
        if not self._known or self._paths.released(name):
            return None
        stamp = mark(listed.stamp) if isinstance(listed, Entry) and self._row.kind in _STAMPED_BY_CONTENT else None
        if stamp in self._stamps:
            return [self._stamps[stamp]]
        opening = _opening(fetch)
        found = self._sketches.like(_whole(opening)) + self._sketches.like(sketch(opening))
        found.sort(key=lambda pair: -pair[1])
        alike = [one for one, score in found if score > (ALIKE if is_new and not one.gone else SURELY_ALIKE)]
        return alike if alike or (is_new and any(trait in self._kin for trait in _traits(name))) else None

    def held_among(self, doubtful: Mapping[str, list[Shadow]]) -> set[str]:
        """Those of these files, with their lookalikes, that were left out under another name. The listing has ended."""
        is_still_left_out = self._is_among_the_appeared()
        for name, lookalikes in doubtful.items():
            for old in lookalikes:
                if self._has_gone(old) and not is_still_left_out(old):
                    self.moved.append(Move(old.name, name, is_sure=True))
                    break
        # A file that was edited too may be known only by its name, or as the one of its kind that came as one went.
        known = {name for move in self.moved for name in move[:2]}
        came = defaultdict(list)
        for name in doubtful:
            for trait in _traits(name):
                came[trait].append(name)
        renamed = {trait for name in self.appeared for trait in _traits(name)}
        for trait in sorted(came.keys() - renamed, key=lambda trait: trait.startswith("/")):
            went = [old.name for old in self._kin.get(trait, ()) if self._is_away(old) and old.name not in known]
            names = [name for name in came[trait] if name not in known]
            if len(names) <= len(went) and (len(went) == 1 or all(map(self.covers, went))):
                pairs = list(zip(went, names, strict=False))
                self.moved += [Move(*pair, is_sure=False) for pair in pairs]
                known.update(name for pair in pairs for name in pair)
        return {move.target for move in self.moved}

    def _is_among_the_appeared(self) -> Callable[[Shadow], bool]:
        appeared = Sketches(self.appeared.items())
        return lambda old: any(score > SURELY_ALIKE for _, score in appeared.like(old.sketch))

    def _is_away(self, old: Shadow) -> bool:
        return old.name not in self._seen and old.name not in self._let_in

    def _has_gone(self, old: Shadow) -> bool:
        """Also where another file has taken its name."""
        if (now := self._seen.get(old.name)) is None:
            return self._is_away(old)
        return now.stamp != old.stamp and self.covers(old.name) and likeness(old.sketch, now.sketch) <= ALIKE

    def admitted(self, db: Transaction, change: ItemChange) -> ItemChange:
        """The change without the members that are left out, and without such a text under a new id."""
        if not change.versions or not (self._patterns or self._paths.every or self._removed_texts):
            return change
        kept = [one for one in change.versions if not self._is_left_out(db, one)]
        # With nothing kept it stays unmarked, so that a kill before the hold is stored loses nothing.
        return replace(change, versions=kept, marks=change.marks if kept else change.marks._replace(stamp=0, content=0))

    def _is_left_out(self, db: Transaction, version: NewVersion) -> bool:
        name, digest, drawn = version.document, hash_of(version.text), b""
        if not self.covers(name):
            self.note_let_in(name)
            member = self._stamps.get(mark(digest))
            origin = self._removed_texts.get(digest) or (member.name if member and self.covers(member.name) else None)
            if origin is None or name in self.removed or self._paths.released(name):
                return False
            if moves.twins(db, self._row.id, version.text, version.signature):
                return False  # What the owner took out was a spare copy.
            self.moved.append(Move(origin, name, is_sure=True))
            drawn = sketch(version.text) if origin in self._unerased else b""
        self._seen[name] = Shadow(name, mark(digest), drawn, None)
        return True

    def conclude(self, db: Transaction, *, complete: bool) -> None:
        now = facts.revision(db)
        unseen = [shadow for name, shadow in self._known.items() if complete and name not in self._seen]
        unseen = [shadow for shadow in unseen if shadow.sketch or not self._is_in_an_item(db, shadow.name)]
        spent = {move.origin for move in self.moved if move.origin not in self._seen}
        spent.update(shadow.name for shadow in unseen if shadow.gone and shadow.gone < now - REMEMBERED)
        # Its new shadow stands for it. The old one would hold it even after the owner has let it in.
        spent.update(shadow.name for shadow in filter(self._is_among_the_appeared(), unseen))
        changed = [shadow for name, shadow in self._seen.items() if shadow != self._known.get(name)]
        moves.put_shadows(db, changed + [shadow._replace(gone=now) for shadow in unseen if not shadow.gone])
        moves.delete_shadows(db, list(spent | (self._let_in - self._seen.keys())))

    def _is_in_an_item(self, db: Transaction, name: str) -> bool:
        """An archive's members are listed only when it changes."""
        return bool(items.ids_of(db, self._row.id, list(sources.holders([self._row.key_of(name)]))))


def _traits(name: str) -> Iterator[str]:
    """Its file name; and its kind, where a small edit changes all of a file's bytes."""
    yield posixpath.basename(name)
    if (ending := posixpath.splitext(name)[1][1:].lower()) in BINARY_DOCUMENT_ENDINGS:
        yield f"/{ending}"


def _opening(fetch: Callable[[], Document]) -> bytes:
    try:
        document = fetch()
    except Exception:  # A file that is left out may well be one that can't be read.
        return b""
    return (document.content or (document.text or "").encode(errors="replace"))[:SKETCHED_BYTES]


def _whole(opening: bytes) -> bytes:
    """A sketch that is like only the very same bytes."""
    return sketch(f"{mark(opening):x}") if opening.strip() else b""
