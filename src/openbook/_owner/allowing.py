"""`allow`: rules by path, and the release of what is held."""

import os
import posixpath
import shlex
from dataclasses import replace

from openbook._catalog import access, audit, moves, path_rules, sources
from openbook._catalog.path_rules import PathRule
from openbook._catalog.scoping import VERSIONS
from openbook._catalog.store import Transaction, column, value
from openbook._errors import OpenbookError, UsageError
from openbook._ingest.notices import near_names
from openbook._ingest.preparing import check_id
from openbook._owner import adding, correcting, site
from openbook._owner.typed_paths import id_on_disk
from openbook._scope import NOBODY, readers_in_words, readers_shown, rules_of, storable
from openbook._types import Allow, Allowed, FilePath, Problem, Rule
from openbook._wiring import Wiring


def allow(
    wiring: Wiring, who: str, typed: FilePath | None, names: Allow | None, *, clear: bool, on_disk: bool = True
) -> Allowed:
    """`on_disk` says that the caller is at this machine, and may mean its files."""
    if (clear and names is not None) or (typed is None and (clear or names is not None)):
        raise UsageError("Give a path with its readers, or a path with --clear.", code="bad_argument")
    if names is None and not clear:
        with wiring.store.reading() as db:
            return described(db, None if typed is None else _id_for(db, typed, on_disk))
    rules = rules_of(names)
    with wiring.store.writing() as db:
        assert typed is not None
        path = _id_for(db, typed, on_disk)
        named = {name for listed in rules for name in listed}
        slashed = sorted(name for name in named if "/" in name)
        if paths := [name for name in slashed if _has_any(db, name) or (on_disk and os.path.lexists(name))]:
            message = f"{paths[0]!r} is a path, where a reader's name belongs. A rule takes one document or folder."
            raise UsageError(message, code="bad_names")
        dropped = replaced(db, path, clear=clear)
        for old in dropped:
            path_rules.delete(db, old.path, old.kind)
            if old.rules is None:
                path_rules.put(db, old._replace(kind="released"))
        if not clear:
            path_rules.put(db, PathRule(path, "rule", rules, ""))
        widened = access.settle_under(db, path)
        audit.note(db, who, "allow", [path], "cleared" if clear else readers_in_words(rules))
        warnings = near_names(db, named)
        message = "It has the text of {}, and is not under this rule."
        copies = moves.copies_of(db, path) if rules else {}
        warnings += [
            Problem(document=one, code="copy_remains", message=message.format(of)) for one, of in copies.items()
        ]
        unread = [old.path for old in dropped if old.rules is None]
        rows = [row for row in sources.every(db) if row.name == path.partition("/")[0]] if unread else []
        for row in rows:
            sources.read_again(db, row.id, map(row.key_of, unread))
    arrived = 0
    for row in rows:
        with site.job(wiring, vectors=True, dask=None, progress=None, who=who) as job:
            adding.sync_one(wiring, job, row)
            report = job.finish()
        arrived, warnings = report.added, [*warnings, *report.failed]
    with wiring.store.reading() as db:
        found = described(db, path)
        warnings += correcting.held(db)
    if not (found.documents or clear):
        message = "No document has this id or lies under it. The rule is kept for those that come."
        warnings.append(Problem(document=path, code="unmatched_rule", message=message))
    return replace(found, widened=len(widened) + arrived, warnings=tuple(warnings))


def replaced(db: Transaction, path: str, *, clear: bool) -> list[PathRule]:
    """The rules and holds that go when this path is cleared, or gets a new rule."""
    return _to_clear(db, path) if clear else _at(db, path)


def _id_for(db: Transaction, typed: FilePath, on_disk: bool) -> str:
    """An id or a prefix, from one as it is typed or from a file's path. One that surely has a slip is refused."""
    given = storable(os.fspath(typed))
    plain = given if _has_any(db, given) else given.removeprefix("./").removesuffix("**").removesuffix("/*")
    rows = sources.every(db)
    if not _has_any(db, plain):
        tidy = posixpath.normpath(plain) + ("/" if plain.endswith("/") else "")
        plain = tidy if _has_any(db, tidy) else (id_on_disk(rows, plain) if on_disk else None) or tidy
    check_id(plain.rstrip("/"))
    if not _has_any(db, plain):
        _refuse_a_slip(db, plain, [row.name for row in rows])
    is_folder = _has_any(db, plain) and not any(
        value(db, f"SELECT 1 FROM {table} WHERE name = ?", plain.rstrip("/")) for table in ("documents", "shadows")
    )
    return plain.rstrip("/") + "/" if is_folder else plain


def _refuse_a_slip(db: Transaction, path: str, sources_: list[str]) -> None:
    meant = [f"{name}/{path}" for name in sources_ if _has_any(db, f"{name}/{path}")]
    start, folded = len(path.rstrip("/")), path.rstrip("/").casefold() + "/"
    meant += [
        name[:start] for name in column(db, "SELECT name FROM documents") if f"{name}/".casefold().startswith(folded)
    ]
    if meant:
        raise UsageError(f"No document's id starts with {path!r}. Did you mean {shlex.quote(meant[0])}?", code="bad_id")
    if "*" in path:
        message = f"A rule takes a document's id or a folder, such as docs/hr/, and no pattern; got {path!r:.80}."
        raise UsageError(message, code="bad_id")


def _has_any(db: Transaction, path: str) -> bool:
    places = (("documents", "name"), ("shadows", "name"), ("rules", "path"))
    tests = ((table, *path_rules.under(name, path)) for table, name in places)
    return any(
        db.rows(f"SELECT 1 FROM {table} WHERE {test} LIMIT 1", *parameters) for table, test, *parameters in tests
    )


def _at(db: Transaction, path: str) -> list[PathRule]:
    return [rule for rule in _related(db, path) if rule.path.rstrip("/") == path.rstrip("/")]


def _related(db: Transaction, path: str | None) -> list[PathRule]:
    """The rules above, at and under a path."""

    def is_within(inner: str, outer: str) -> bool:
        return f"{inner.rstrip('/')}/".startswith(f"{outer.rstrip('/')}/")

    rules = [rule for rule in path_rules.load(db).every if rule.kind != "released"]
    return [rule for rule in rules if path is None or is_within(rule.path, path) or is_within(path, rule.path)]


def _to_clear(db: Transaction, path: str) -> list[PathRule]:
    """A hold goes before the owner's own rule. A folder that has neither stands for the holds under it."""
    related = _related(db, path)
    held = [rule for rule in related if rule.kind == "hold" and rule.path.startswith(path.rstrip("/") + "/")]
    if found := sorted(_at(db, path), key=lambda rule: rule.kind)[:1] or held:
        return found
    others = f" The nearest is on {related[-1].path}." if related else ""
    raise OpenbookError(f"There is no rule on {path}.{others} `openbook allow` lists them.", code="not_found")


def described(db: Transaction, path: str | None) -> Allowed:
    test, *parameters = ("1 = 1",) if path is None else path_rules.under("d.name", path)
    covered = value(db, f"SELECT COUNT(*) FROM {VERSIONS} WHERE v.until IS NULL AND {test}", *parameters)
    rules = tuple(
        Rule(
            path=rule.path, allow=readers_shown(NOBODY if rule.rules is None else rule.rules), held=rule.kind == "hold"
        )
        for rule in _related(db, path)
    )
    return Allowed(rules=rules, documents=covered)
