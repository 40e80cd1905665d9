"""Documents as a tree. A folder is no stored thing: it is the start, up to a slash, of some ids in scope.

So a folder of hidden documents does not exist for the asker, and no count includes one. An archive or a mail with
attachments is both a document and a folder.
"""

from collections.abc import Sequence

from openbook._catalog.audiences import Audiences
from openbook._catalog.scoping import VERSIONS, within
from openbook._catalog.store import Transaction
from openbook._scope import Rules, Scope, readers_shown
from openbook._text.folding import compatible, without_accents
from openbook._types import Folder, Tree, TreeDocument

# A current version has readers of its own only while it is closed to all.
_READERS = "COALESCE(v.readers, d.readers)"

_Counted = tuple[str, int, int | None]  # A folder's path, its documents, and their audience if all have the same.


def children(db: Transaction, scope: Scope, folder: str, limit: int, offset: int) -> Tree:
    """What lies directly in `folder`, which is empty or ends in a slash."""
    rows, parameters = _under(scope, folder)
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
    wanted = _folded(words).replace("/", " ").split()
    rows, parameters = _under(scope, folder)
    found, folders, under = [], dict[str, _Counted](), 0

    def is_named(name: str, whole: str) -> bool:
        return all(word in whole for word in wanted) and any(word in name for word in wanted)

    above: dict[str, list[str]] = {}  # For each folder, the matching ones that it is or lies in.
    for version, name, title, audience in db.stream(f"SELECT v.id, d.name, v.title, {_READERS} {rows}", *parameters):
        under += 1
        whole = _folded(f"{name}\n{title or ''}")
        if not wanted or wanted[0] not in whole:
            continue
        parent, _, own = name.rpartition("/")
        if is_named(_folded(f"{own}\n{title or ''}"), whole):
            found.append((name, version))
        if parent not in above:
            paths = (name[: at + 1] for at in range(len(folder), len(name)) if name[at] == "/")
            above[parent] = [path for path in paths if is_named(_folded(path.split("/")[-2]), _folded(path))]
        for path in above[parent]:
            _, count, readers = folders.get(path, (path, 0, audience))
            folders[path] = (path, count + 1, audience if readers == audience else None)
    shown, start = sorted(folders.values())[offset : offset + limit], max(0, offset - len(folders))
    versions = [version for _, version in sorted(found)[start : start + limit - len(shown)]]
    return _tree(db, scope, shown, versions, total=len(folders) + len(found), under=under)


def _under(scope: Scope, folder: str) -> tuple[str, tuple[object, ...]]:
    test = within(scope)
    if not folder:
        return f"FROM {VERSIONS} WHERE {test.sql}", test.parameters
    bounds = (folder, f"{folder[:-1]}0")  # "0" follows "/".
    return f"FROM {VERSIONS} WHERE d.name >= ? AND d.name < ? AND {test.sql}", (*bounds, *test.parameters)


def _folded(text: str) -> str:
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
