"""Documents as a tree. A folder is no stored thing: it is the start, up to a slash, of some ids in scope.

So a folder of hidden documents does not exist for the asker, and no count includes one. An archive or a mail with
attachments is both a document and a folder.
"""

import re
from collections.abc import Sequence
from functools import cache

from openbook._catalog.audiences import Audiences
from openbook._catalog.scoping import VERSIONS, within
from openbook._catalog.store import Transaction
from openbook._scope import Rules, Scope, readers_shown
from openbook._text.folding import compatible, without_accents
from openbook._types import Folder, Tree, TreeDocument

# A current version has readers of its own only while it is closed to all.
_READERS = "COALESCE(v.readers, d.readers)"
_LARGE = (
    20_000  # Documents in a folder. At 100,000, reading all rows in order was several times quicker than the index.
)

_Counted = tuple[str, int, int | None]  # A folder's path, its documents, and their audience if all have the same.


def children(db: Transaction, scope: Scope, folder: str, limit: int, offset: int) -> Tree:
    """What lies directly in `folder`, which is empty or ends in a slash."""
    rows, parameters = _under(db, scope, folder)
    slash = f"{db.types['position']}(substr(d.name, {len(folder) + 1}), '/')"
    groups = db.rows(
        f"SELECT substr(d.name, {len(folder) + 1}, {slash}), COUNT(*), MIN({_READERS}), MAX({_READERS}) {rows} "
        "GROUP BY 1 ORDER BY 1",
        *parameters,
    )
    folders = [(folder + name, count, least if least == most else None) for name, count, least, most in groups if name]
    loose = sum(count for name, count, *_ in groups if not name)
    shown = folders[offset : offset + limit]
    versions = []
    if len(shown) < limit and loose:
        sql = f"SELECT v.id {rows} AND {slash} = 0 ORDER BY d.name LIMIT ? OFFSET ?"
        versions = [row[0] for row in db.rows(sql, *parameters, limit - len(shown), max(0, offset - len(folders)))]
    return _tree(db, scope, shown, versions, total=len(folders) + loose, under=sum(group[1] for group in groups))


def matches(db: Transaction, scope: Scope, folder: str, words: str, limit: int, offset: int) -> Tree:
    """What lies anywhere under `folder` and holds every word: in its path or title, and one in its own name or title.

    The rows are compared here, since neither database folds case and accents beyond ASCII as search does.
    """
    wanted = words_of(words)
    rows, parameters = _under(db, scope, folder)
    found, folders, under = [], dict[str, _Counted](), 0

    has_any = re.compile("|".join(map(re.escape, wanted))).search

    @cache
    def is_match(path: str) -> bool:
        return bool(has_any(folded(path.split("/")[-2]))) and all(map(folded(path).__contains__, wanted))

    @cache
    def matching_folders(parent: str) -> list[str]:
        """Those that it is, or lies in."""
        return [
            parent[: at + 1]
            for at in range(len(folder), len(parent))
            if parent[at] == "/" and is_match(parent[: at + 1])
        ]

    for version, name, title, audience in db.stream(f"SELECT v.id, d.name, v.title, {_READERS} {rows}", *parameters):
        under += 1
        whole = folded(f"{name}\n{title or ''}")
        if not (wanted and all(map(whole.__contains__, wanted))):
            continue
        cut = name.rfind("/") + 1
        if has_any(folded(f"{name[cut:]}\n{title or ''}")):
            found.append((name, version))
        for path in matching_folders(name[:cut]):
            _, count, readers = folders.get(path, (path, 0, audience))
            folders[path] = (path, count + 1, audience if readers == audience else None)
    shown, start = sorted(folders.values())[offset : offset + limit], max(0, offset - len(folders))
    versions = [version for _, version in sorted(found)[start : start + limit - len(shown)]]
    return _tree(db, scope, shown, versions, total=len(folders) + len(found), under=under)


def _under(db: Transaction, scope: Scope, folder: str) -> tuple[str, tuple[object, ...]]:
    test = within(scope)
    if not folder:
        return f"FROM {VERSIONS} WHERE {test.sql}", test.parameters
    bounds = (folder, f"{folder[:-1]}0")  # "0" follows "/".
    is_large = db.rows("SELECT 1 FROM documents WHERE name >= ? AND name < ? LIMIT 1 OFFSET ?", *bounds, _LARGE)
    # The cast keeps SQLite off the index. PostgreSQL drops it, and plans ten times worse for any other expression.
    name = "CAST(d.name AS TEXT)" if is_large else "d.name"
    return f"FROM {VERSIONS} WHERE {name} >= ? AND {name} < ? AND {test.sql}", (*bounds, *test.parameters)


def words_of(search: str) -> list[str]:
    return folded(search).replace("/", " ").split()


def folded(text: str) -> str:
    return text.lower() if text.isascii() else without_accents(compatible(text).casefold())


def _tree(
    db: Transaction, scope: Scope, folders: Sequence[_Counted], versions: list[int], *, total: int, under: int
) -> Tree:
    audiences = Audiences(db)

    def readers(audience: int | None) -> Rules | None:
        """A view is not told who else may read."""
        return readers_shown(audiences.rules(audience)) if audience and scope.names is None else None

    sql = f"SELECT d.name, v.number, v.title, {_READERS} FROM {VERSIONS} WHERE v.id IN ? ORDER BY d.name"
    return Tree(
        folders=tuple(Folder(path=path, documents=count, readers=readers(of)) for path, count, of in folders),
        documents=tuple(
            TreeDocument(document=name, version=number, title=title, readers=readers(of))
            for name, number, title, of in db.rows(sql, versions)
        ),
        total=total,
        under=under,
    )
