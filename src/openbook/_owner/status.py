"""A book's sources, size and health."""

from openbook._catalog import census, copies, facts, path_rules, removal, schema, sources
from openbook._catalog.store import Transaction
from openbook._catalog.vectors import count_waiting
from openbook._catalog.versions import count_cut_otherwise
from openbook._ingest.cutter import Cutter
from openbook._ingest.notices import held
from openbook._owner import correcting, freshness
from openbook._scope import OWNER
from openbook._search.copies import CopyFinder, Group, families_in
from openbook._types import Copies, Problem, Status
from openbook._wiring import Wiring

_COMPARISONS = 5000  # About five seconds.


def status(wiring: Wiring, *, verify: bool) -> Status:
    store, settings = wiring.store, wiring.settings()
    indexes, cutter = wiring.indexes(settings), Cutter(settings, wiring.embedder(settings))
    with store.reading() as db:
        rows, counts = sources.every(db), census.count(db)
        problems = [(kind, problem) for row in rows for _, kind, problem in sources.problems(db, row.id)]
        problems += [("warnings", held(hold)) for hold in path_rules.holds_in_force(db)]
        problems += [("warnings", problem) for problem in correcting.to_review(db)]
        unembedded, stored_format = count_waiting(db, indexes.space), schema.format_of(db)
        if facts.get(db, removal.UNSCRUBBED):
            problems.append(_warning("erasure_unfinished", "An erasure was interrupted."))
        if outdated := count_cut_otherwise(db, cutter.cutting):
            problems.append(_warning("reindex_needed", f"{outdated:,} versions were cut under earlier settings."))
        elif unembedded:
            message = f"{unembedded:,} chunks, of current or earlier versions, have no vector yet."
            problems.append(_warning("vectors_missing", message))
        groups, unchecked = _copies(db)
    fresh = freshness.of_sources(wiring)
    for one in fresh:
        if one.reason and ("failed", one.reason) not in problems:
            problems.append(("failed" if one.health == "failing" else "warnings", one.reason))
    if unchecked:
        message = f"{unchecked:,} more documents resemble others, and are not listed. Questions still check them."
        problems.append(("warnings", Problem(code="copies_unlisted", message=message)))
    if verify:
        problems += _verified(wiring)

    def listed(kind: str) -> tuple[Problem, ...]:
        return tuple(problem for found, problem in problems if found == kind)

    return Status(
        location=store.location,
        format=stored_format,
        documents=sum(counts.documents.values()),
        versions=counts.versions,
        chunks=sum(counts.chunks.values()),
        unembedded=unembedded,
        bytes=store.size() + indexes.size(),
        sources=fresh,
        copies=groups,
        failed=listed("failed"),
        skipped=listed("skipped"),
        warnings=listed("warnings"),
    )


def _copies(db: Transaction) -> tuple[tuple[Copies, ...], int]:
    """The groups of copies, and how many look-alikes there was no time to compare."""
    families = families_in(db, OWNER)
    finder = CopyFinder(db, OWNER, {}, lambda key: families.get(key, ()))
    suspects = sorted(set(copies.sharing_versions(db)).union(*families.values()))
    groups: list[Group] = []
    while suspects and finder.comparisons < _COMPARISONS:
        groups += finder.groups([suspects.pop()])
    named = (
        Copies(current=group.chosen.edition.document, older=tuple(other.edition.document for other in group.others))
        for group in groups
    )
    return tuple(sorted(named, key=lambda group: group.current)), len(suspects)


def _warning(code: str, message: str) -> tuple[str, Problem]:
    return "warnings", Problem(code=code, message=f"{message} Run `openbook sync`.")


def _verified(wiring: Wiring) -> list[tuple[str, Problem]]:
    """Read the whole catalog, and compare the keyword index with it. An index that differs is rebuilt."""
    faults = wiring.store.damage()
    if not faults:
        with wiring.store.reading() as db:
            faults = census.faults(db)
    if faults:
        advice = "Restore the book from a backup, or add its sources to a new one."
        return [("failed", Problem(code="book_damaged", message=f"{fault}. {advice}")) for fault in faults]
    indexes = wiring.indexes(wiring.settings())
    with wiring.store.reading() as db:
        if indexes.keywords_match(db):
            return []
    indexes.repair_keywords()
    indexes.catch_up(with_vectors=False)
    return [("warnings", Problem(code="index_rebuilt", message="The keyword index was damaged, and has been rebuilt."))]
