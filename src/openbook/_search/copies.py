"""Let older copies of a document give way to the current one.

Copies are found when a question is asked, among the documents in scope. So a hidden copy never displaces
a visible one, and `at` finds the copy that was current then.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from openbook._catalog import copies
from openbook._catalog.copies import CROWD, CURRENT, Suspect
from openbook._catalog.store import Transaction
from openbook._scope import Scope
from openbook._search.visible import Scored, Visible
from openbook._types import Problem

OLDER_COPIES = "older_copies"

_DOCUMENTS_CHECKED = 5  # From the top of a ranking. A comparison takes about a millisecond.
_REMEMBERED_PAIRS = 100_000

Verdicts = dict[tuple[int, int], bool]  # Whether two versions are copies. Versions never change, so neither does this.


@dataclass(frozen=True)
class Group:
    chosen: Suspect
    others: Sequence[Suspect]


class CopyFinder:
    def __init__(self, db: Transaction, scope: Scope, verdicts: Verdicts) -> None:
        self.comparisons = 0
        self._db, self._scope, self._verdicts = db, scope, verdicts
        self._suspects: dict[int, Suspect] = {}
        self._bands: dict[int, list[int]] = {}
        self._placed: set[int] = set()

    def groups(self, versions: Sequence[int], question: str = "") -> list[Group]:
        found = (self._copies_of(version) for version in versions if version not in self._placed)
        return [_chosen_from(members, question) for members in found if len(members) > 1]

    def _copies_of(self, version: int) -> list[Suspect]:
        """A copy of a copy belongs too: the first edition and the fifth may have little in common."""
        members = [version]
        self._placed.add(version)
        for member in members:
            for other in self._near(member):
                if other not in self._placed and len(members) < CROWD and self._are_copies(member, other):
                    self._placed.add(other)
                    members.append(other)
        return self._loaded(members) if len(members) > 1 else []

    def _near(self, version: int) -> list[int]:
        bands = copies.shared_bands(self._db, version)
        self._bands |= {band: copies.in_band(self._db, self._scope, band) for band in bands if band not in self._bands}
        near = sorted({other for band in bands for other in self._bands[band]} - {version})
        separate = copies.kept_separate(self._db, [version, *near]) if near else set()
        return [] if version in separate else [other for other in near if other not in separate]

    def _are_copies(self, one: int, other: int) -> bool:
        from openbook._document.copies import are_copies

        pair = (min(one, other), max(one, other))
        verdict = self._verdicts.get(pair)
        if verdict is None:
            if len(self._verdicts) > _REMEMBERED_PAIRS:
                self._verdicts.clear()
            self.comparisons += 1
            verdict = self._verdicts[pair] = are_copies(*(suspect.edition for suspect in self._loaded(pair)))
        return verdict

    def _loaded(self, versions: Iterable[int]) -> list[Suspect]:
        wanted = list(versions)
        self._suspects |= copies.suspects(self._db, set(wanted) - self._suspects.keys())
        return [self._suspects[version] for version in wanted]


def _chosen_from(members: Sequence[Suspect], question: str) -> Group:
    from openbook._document.editions import YEAR, edition_for, newest_first

    by_name = {member.edition.document: member for member in members}
    editions = newest_first([member.edition for member in members])
    chosen = by_name[edition_for(question, editions).document]
    pinned = [member for member in members if member.ruling and member.ruling.startswith(CURRENT)]
    if pinned and chosen.edition == editions[0] and not YEAR.search(question):
        chosen = max(pinned, key=lambda member: member.ruling or "")
    return Group(chosen, [by_name[edition.document] for edition in editions if edition != chosen.edition])


def current_first(
    visible: Visible, ranked: Scored, question: str, verdicts: Verdicts, *, k: int, drop_older: bool
) -> tuple[Scored, list[Problem]]:
    """The chosen copy takes its group's best place. The others follow it or, for an answer, are left out."""
    version_of = {chunk: visible.rows[chunk].version_id for chunk, _ in ranked}
    top = list(dict.fromkeys(version_of[chunk] for chunk, _ in ranked[:k]))[:_DOCUMENTS_CHECKED]
    groups = CopyFinder(visible.db, visible.scope, verdicts).groups(top, question)
    if not groups:
        return ranked, []
    scores = dict(ranked)
    for group in groups:
        older = {other.version for other in group.others}
        ours = [chunk for chunk in scores if version_of[chunk] == group.chosen.version]
        theirs = [chunk for chunk in scores if version_of[chunk] in older]
        if ours and theirs:
            lift = max(0.0, max(scores[chunk] for chunk in theirs) - max(scores[chunk] for chunk in ours)) + 1e-6
            scores |= {chunk: scores[chunk] + lift for chunk in ours}
        for chunk in theirs if drop_older else ():
            del scores[chunk]
    warnings = [warning for group in groups if (warning := _warning(group))]
    return sorted(scores.items(), key=lambda pair: -pair[1]), warnings


def _warning(group: Group) -> Problem | None:
    words = group.chosen.edition.text.split()
    differing = [other.edition.document for other in group.others if other.edition.text.split() != words]
    if not differing:
        return None
    message = f"This copy was preferred. Other copies of it differ: {', '.join(differing)}."
    return Problem(document=group.chosen.edition.document, code=OLDER_COPIES, message=message)
