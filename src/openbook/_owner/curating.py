"""What an admin needs to know before changing documents or their readers: what is so, and what a step would do."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from openbook._catalog import access, audit, path_rules, sources, tree
from openbook._catalog.items import Regranted
from openbook._catalog.path_rules import PathRule
from openbook._catalog.scoping import VERSIONS
from openbook._errors import OpenbookError, UsageError
from openbook._owner import adding, allowing, site
from openbook._scope import Rules, both, iso_time, readers_shown, rules_of, storable, widens
from openbook._types import Allow, Allowed, Document, OnProgress, Readers, Rule, SyncReport
from openbook._wiring import Wiring

_KINDS = 8  # Of sets of readers under one folder. A drive may have one for each document.


@dataclass(frozen=True, kw_only=True)
class Share:
    readers: Readers
    documents: int


@dataclass(frozen=True, kw_only=True)
class Stated:
    """What a source itself requires: `readers` of all it has, and `own` of the `narrowed` documents, if they agree."""

    source: str
    readers: Readers
    narrowed: int
    own: Readers | None


@dataclass(frozen=True, kw_only=True)
class Access:
    """All that has a say in who reads a path. `shares` are the commonest results; `widened` counts documents."""

    documents: int
    sources: tuple[Stated, ...]
    rules: tuple[Rule, ...]
    shares: tuple[Share, ...]
    widened: int


@dataclass(frozen=True, kw_only=True)
class ReadersChange:
    """`by_file` says that the file's own `allow` has changed."""

    document: str
    before: Readers
    after: Readers
    by_file: bool


class Unagreed(UsageError):
    """An upload was undone. `agreement` stands for exactly these changes, so a late yes agrees to no others."""

    def __init__(self, changes: Sequence[Regranted]) -> None:
        message = "It would change who may read a document, so nothing was stored. To go on, pass `agreed`."
        super().__init__(message, code="readers_would_change")
        self.changes = tuple(
            ReadersChange(document=name, before=readers_shown(before), after=readers_shown(after), by_file=by_file)
            for name, before, after, by_file in sorted(changes)
        )
        self.agreement = hashlib.sha256(repr(self.changes).encode()).hexdigest()[:32]


@dataclass(frozen=True, kw_only=True)
class Gone:
    document: str
    version: int
    title: str | None
    until: str


@dataclass(frozen=True, kw_only=True)
class Removed:
    documents: tuple[Gone, ...]
    total: int


class Curator:
    """It has the owner's rights. It takes ids, and never looks at this machine's files."""

    def __init__(self, wiring: Wiring, who: str) -> None:
        self._wiring, self._who = wiring, who

    def access(self, path: str, names: Allow | None = None, *, clear: bool = False) -> Access:
        """Who reads a document or a folder, and why; or who would, after `allow` with these arguments."""
        path = storable(path)
        with self._wiring.store.reading() as db:
            readers, widened = access.Readers(db), 0
            rules = readers.audiences.rules
            for old in allowing.replaced(db, path, clear=clear) if clear or names is not None else ():
                readers.paths.drop(old.path.rstrip("/"), old.kind)
            if names is not None:
                readers.paths.add(PathRule(path, "rule", rules_of(names), ""))
            test, *parameters = path_rules.under("d.name", path)
            rows = f"FROM {VERSIONS} WHERE v.until IS NULL AND {test}"
            results = Counter[tuple[int, Rules]]()
            sql = f"SELECT d.readers, d.name, d.source, d.audience, d.declared {rows}"
            for now, *document in db.rows(sql, *parameters):
                results[now, readers.foreseen(*document)] += 1
            shares = Counter[Rules]()
            for (now, then), count in results.items():
                shares[then] += count
                widened += count * widens(rules(now), then)
            own: dict[int, Counter[Rules]] = {}
            sql = f"SELECT d.source, d.audience, d.declared, COUNT(*) {rows} GROUP BY 1, 2, 3"
            for source, audience, declared, count in db.rows(sql, *parameters):
                own.setdefault(source, Counter())[both(rules(audience), rules(declared) if declared else ())] += count
            return Access(
                documents=shares.total(),
                sources=tuple(_stated(sources.by_id(db, source), lists) for source, lists in sorted(own.items())),
                rules=allowing.described(db, path).rules,
                shares=tuple(Share(readers=readers_shown(one), documents=n) for one, n in shares.most_common(_KINDS)),
                widened=widened,
            )

    def allow(self, path: str, names: Allow | None = None, *, clear: bool = False) -> Allowed:
        return allowing.allow(self._wiring, self._who, path, names, clear=clear, on_disk=False)

    def upload(self, document: Document, allow: Allow | None, agreed: str | None, progress: OnProgress) -> SyncReport:
        """As `add`. With `agreed`, it changes known documents' readers only in the way that was agreed to.

        Nothing is predicted: the file is read and stored as ever, and the transaction is then given up.
        """

        def veto(changes: Sequence[Regranted]) -> None:
            if agreed is not None and (refusal := Unagreed(changes)).agreement != agreed:
                raise refusal

        asked = adding.addition(self._wiring, [document], allow=allow)
        with site.job(self._wiring, vectors=True, dask=None, progress=progress, who=self._who, action="add") as job:
            adding.add(self._wiring, job, asked, veto)
            return job.finish()

    def removed(self, search: str = "", *, limit: int, offset: int) -> Removed:
        """Documents that were removed or deleted and whose text is still stored, latest first. Not renamed ones."""
        sql = (
            f"SELECT d.name, v.number, v.title, v.until FROM {VERSIONS} WHERE v.until IS NOT NULL "
            "AND NOT EXISTS (SELECT 1 FROM versions later WHERE later.document = d.id AND later.number > v.number) "
            "AND NOT EXISTS (SELECT 1 FROM moves m JOIN documents t ON t.name = m.target "
            "WHERE m.origin = d.name AND m.through >= v.since) ORDER BY v.until DESC, d.name"
        )
        words = tree.words_of(search)
        with self._wiring.store.reading() as db:
            rows = [
                row for row in db.stream(sql) if all(word in tree.folded(f"{row[0]}\n{row[2] or ''}") for word in words)
            ]
            shown = tuple(
                Gone(document=name, version=number, title=title, until=iso_time(until))
                for name, number, title, until in rows[offset : offset + limit]
            )
        if shown:
            self._wiring.recorder.note(
                audit.entry(self._who, "list", (one.document for one in shown), "among the removed")
            )
        return Removed(documents=shown, total=len(rows))

    def dismiss(self, document: str) -> None:
        """Forget that an upload failed or was skipped. Its last good version stays. A source's problems can't go so."""
        sql = (
            "DELETE FROM problems WHERE document = ? AND kind <> 'warnings' "
            "AND source IN (SELECT id FROM sources WHERE kind = ?) RETURNING document"
        )
        with self._wiring.store.writing() as db:
            if not db.rows(sql, storable(document), sources.DIRECT):
                message = f"No upload of {document!r:.200} has failed. A source's failure goes when its file is mended."
                raise OpenbookError(message, code="not_found")
            audit.note(db, self._who, "dismiss", [storable(document)])


def _stated(source: sources.SourceRow, lists: Counter[Rules]) -> Stated:
    own = next(iter(lists)) if len(lists) == 1 else ()
    return Stated(
        source=source.name, readers=readers_shown(source.rules), narrowed=lists.total() - lists[()], own=own or None
    )
