"""Let the other copies of a document give way to the one that is asked for, or else to the one in force.

Copies are found when a question is asked, among the documents in scope. So a hidden copy never displaces
a visible one, and `at` finds the copy that was current then.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import permutations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from openbook._catalog import copies, reading
from openbook._catalog.copies import CROWD, CURRENT, Suspect
from openbook._catalog.store import Transaction
from openbook._document.naming import VERSION, YEAR, family_keys
from openbook._indexes.keywords import KeywordView
from openbook._indexes.terms_index import TermsView, Wanted
from openbook._scope import Condition, Scope, iso_time, time_now
from openbook._search.lexicon import Lexicon
from openbook._search.visible import Scored, Visible
from openbook._types import Problem

if TYPE_CHECKING:
    from openbook._document.copies import Profile

OLDER_COPIES = "older_copies"
NOT_IN_FORCE = "not_in_force"

_DOCUMENTS_CHECKED = 5  # From the top of a ranking. A comparison takes about a millisecond.
_CHECKED_FOR_ANSWERS = 12  # An answer may quote any of its hits.
_STAND_INS = 3  # Chunks of a chosen copy that the ranking had missed.
_REMEMBERED_PAIRS = 100_000

Verdicts = dict[tuple[int, int], bool]  # Whether two versions are copies. Versions never change, so neither does this.
Family = Callable[[str], Sequence[int]]  # The versions in scope that have a family key; none, if they are a crowd.


@dataclass(frozen=True)
class Group:
    chosen: Suspect
    others: Sequence[Suspect]
    asked: str  # The question's words that chose it, if any did.


class Preferred(NamedTuple):
    ranked: Scored
    warnings: list[Problem]
    # For each document that is the edition asked for, the words that asked, in lower case. Its text may lack them.
    asked: Mapping[str, str]


class CopyFinder:
    def __init__(self, db: Transaction, scope: Scope, verdicts: Verdicts, family: Family) -> None:
        self.comparisons = 0
        self._db, self._scope, self._verdicts, self._family = db, scope, verdicts, cache(family)
        self._suspects: dict[int, Suspect] = {}
        self._openings: dict[int, Profile] = {}
        self._bands: dict[int, list[int]] = {}
        self._alike: dict[tuple[int, int], float] = {}
        self._placed: set[int] = set()

    def groups(self, versions: Sequence[int], question: str = "") -> list[Group]:
        found = (self._copies_of(version) for version in versions if version not in self._placed)
        return [_chosen_from(members, question, _today(self._scope)) for members in found if len(members) > 1]

    def editions(self, versions: Mapping[int, str]) -> dict[str, set[str]]:
        """For each of these versions' documents, itself and its copies."""
        found = {document: {document} for document in versions.values()}
        for group in self.groups(list(versions)):
            names = {member.edition.document for member in (group.chosen, *group.others)}
            found |= {document: found[document] | names for document in names & found.keys()}
        return found

    def successors(self, versions: Sequence[int]) -> dict[str, str]:
        """The further copies that say something else than one of these, and that answers prefer. Each with that one.

        They are judged in pairs, so that whoever sees fewer documents finds no successor that the owner does not.
        """
        self._placed.clear()
        return {
            other.edition.document: one.edition.document
            for group in self.groups(versions)
            for one, other in permutations((group.chosen, *group.others), 2)
            if one.version in versions and other.version not in versions
            if one.edition.text.split() != other.edition.text.split()
            and _chosen_from([one, other], "", _today(self._scope)).chosen is other
        }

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
        namesakes = {other for key in family_keys(*copies.names(self._db, version)) for other in self._family(key)}
        near = [other for other in near if other in namesakes or self._may_be_near(version, other)]
        unlike = sorted(namesakes - {version, *near} - self._placed)
        self._rule_out(version, unlike)
        near += unlike
        separate = copies.kept_separate(self._db, [version, *near]) if near else set()
        return [] if version in separate else [other for other in near if other not in separate]

    def _may_be_near(self, version: int, other: int) -> bool:
        """A band may be shared for one sentence. With no name in common, only their wording could make them copies."""
        from openbook._document.copies import ALIKE_WHEN_MARKED

        pair = _pair(version, other)
        if pair in self._verdicts or self._likeness(pair) >= ALIKE_WHEN_MARKED:
            return True
        self.comparisons += 1
        return False

    def _likeness(self, pair: tuple[int, int]) -> float:
        from openbook._document.copies import likeness

        if pair not in self._alike:
            self._alike[pair] = likeness(*(suspect.edition for suspect in self._loaded(pair)))
        return self._alike[pair]

    def _rule_out(self, version: int, namesakes: list[int]) -> None:
        """Most documents of one name are no editions, and their openings show it at little cost."""
        unjudged = [other for other in namesakes if _pair(version, other) not in self._verdicts]
        if unjudged:
            from openbook._document.copies import may_be_rewritten, profile_of
            from openbook._document.standing import OPENING_CHARACTERS

            unread = {version, *unjudged} - self._openings.keys()
            opened = copies.suspects(self._db, unread, characters=OPENING_CHARACTERS)
            self._openings |= {one: profile_of(suspect.edition) for one, suspect in opened.items()}
            for other in unjudged:
                if not may_be_rewritten(self._openings[version], self._openings[other]):
                    self._judged(_pair(version, other), False)

    def _judged(self, pair: tuple[int, int], verdict: bool) -> bool:
        if len(self._verdicts) > _REMEMBERED_PAIRS:
            self._verdicts.clear()
        self.comparisons += 1
        self._verdicts[pair] = verdict
        return verdict

    def _are_copies(self, one: int, other: int) -> bool:
        from openbook._document.copies import are_copies

        pair = _pair(one, other)
        verdict = self._verdicts.get(pair)
        if verdict is None:
            a, b = (suspect.edition for suspect in self._loaded(pair))
            verdict = self._judged(pair, are_copies(a, b, alike=self._alike.get(pair)))
        return verdict

    def _loaded(self, versions: Iterable[int]) -> list[Suspect]:
        wanted = list(versions)
        self._suspects |= copies.suspects(self._db, set(wanted) - self._suspects.keys())
        return [self._suspects[version] for version in wanted]


def families_in(db: Transaction, scope: Scope) -> dict[str, list[int]]:
    """The versions in scope by family key, where a few share it. It reads every name, so a search asks the index."""
    families = defaultdict(list)
    for version, document, title, opening in copies.named(db, scope):
        for key in family_keys(document, title, opening):
            families[key].append(version)
    return {key: versions for key, versions in families.items() if 1 < len(versions) <= CROWD}


def finder_for(visible: Visible, keywords: KeywordView, verdicts: Verdicts) -> CopyFinder:
    return CopyFinder(visible.db, visible.scope, verdicts, partial(_family, visible, keywords.documents))


def current_first(
    visible: Visible,
    keywords: KeywordView,
    ranked: Scored,
    question: str,
    verdicts: Verdicts,
    *,
    k: int,
    drop_older: bool,
) -> Preferred:
    """The chosen copy takes its group's best place. The others follow it or, for an answer, are left out."""
    finder = finder_for(visible, keywords, verdicts)
    lexicon, scores = Lexicon(visible, keywords.chunks, keywords.language), dict(ranked)
    most = _CHECKED_FOR_ANSWERS if drop_older else _DOCUMENTS_CHECKED
    groups: list[Group] = []
    while True:  # Leaving copies out brings other documents to the top.
        top = list(dict.fromkeys(visible.rows[chunk].version_id for chunk, _ in ranked[:k]))[:most]
        if not (found := finder.groups(top, question)):
            break
        for group in found:
            scores = _preferring(group, scores, question, lexicon, drop_older=drop_older)
        groups += found
        ranked = sorted(scores.items(), key=lambda pair: -pair[1])
    passed_over = {other.version for group in groups for other in group.others}
    notes = _of_force(visible, [version for version in top if version not in passed_over], groups, question)
    warnings = [*filter(None, map(_warning, groups)), *notes.warnings]
    return Preferred(ranked, warnings, notes.asked)


def _pair(one: int, other: int) -> tuple[int, int]:
    return min(one, other), max(one, other)


def _family(visible: Visible, index: TermsView, key: str) -> list[int]:
    if index.frequency("family", key) < 2:
        return []
    found = visible.best_versions(partial(index.holders, Wanted("family", key)), CROWD + 1, size=index.size)
    return [version for version, _ in found] if len(found) <= CROWD else []


def _today(scope: Scope) -> str:
    return iso_time(time_now() if scope.at is None else scope.at)[:10]


def _chosen_from(members: Sequence[Suspect], question: str, today: str) -> Group:
    from openbook._document.choosing import edition_for
    from openbook._document.editions import newest_first

    by_name = {member.edition.document: member for member in members}
    editions = newest_first([member.edition for member in members])
    edition, asked = edition_for(question, editions, today)
    chosen = by_name[edition.document]
    if not asked:
        chosen = max(filter(_is_pinned, members), key=lambda member: member.ruling or "", default=chosen)
    return Group(chosen, [by_name[edition.document] for edition in editions if edition != chosen.edition], asked)


def _is_pinned(suspect: Suspect) -> bool:
    return (suspect.ruling or "").startswith(CURRENT)


def _preferring(
    group: Group, scores: dict[int, float], question: str, lexicon: Lexicon, *, drop_older: bool
) -> dict[int, float]:
    rows, older = lexicon.visible.rows, {other.version for other in group.others}
    ours = {chunk: score for chunk, score in scores.items() if rows[chunk].version_id == group.chosen.version}
    theirs = {chunk: score for chunk, score in scores.items() if rows[chunk].version_id in older}
    if not theirs:
        return scores
    if not ours and drop_older:
        ours = dict.fromkeys(_stand_ins(group.chosen, max(theirs, key=theirs.__getitem__), question, lexicon), 0.0)
    lift = max(0.0, max(theirs.values()) - max(ours.values(), default=0.0)) + 1e-6
    kept = {chunk: score for chunk, score in scores.items() if not (drop_older and chunk in theirs)}
    return kept | {chunk: score + lift for chunk, score in ours.items()}


def _stand_ins(chosen: Suspect, best: int, question: str, lexicon: Lexicon) -> list[int]:
    """A reworded copy may share no word with the question. Its chunks most like another copy's best then answer."""
    db, scope = lexicon.visible.db, lexicon.visible.scope
    only = Condition(key="document", operator="in", values=(chosen.edition.document,))
    runs = reading.runs_in(db, replace(scope, conditions=(*scope.conditions, only)))
    among = np.array([chunk for run in runs for chunk in run.ids], np.int64)
    row = lexicon.visible.rows[best]
    words = lexicon.terms(f"{question} {row.lead} {reading.texts_of(db, [row])[0]}")
    found = lexicon.best([Wanted("text", word) for word in dict.fromkeys(words)], _STAND_INS, among=among)
    return [chunk for chunk, _ in found]


class _Notes(NamedTuple):
    warnings: list[Problem]
    asked: dict[str, str]


def _of_force(visible: Visible, versions: list[int], groups: Sequence[Group], question: str) -> _Notes:
    """Which of these leading documents are not in force, and which are the edition that was asked for."""
    from openbook._document.standing import OPENING_CHARACTERS, standing

    today, grouped = _today(visible.scope), {group.chosen.version for group in groups}
    notes = _Notes([], {group.chosen.edition.document: group.asked for group in groups if group.asked})
    suspects = copies.suspects(visible.db, versions, characters=OPENING_CHARACTERS) if versions else {}
    for suspect in map(suspects.__getitem__, versions):
        edition = suspect.edition
        force = standing(edition.document, edition.title, edition.text, edition.metadata)
        state = force.on(today)
        if state != "in force" and not _is_pinned(suspect):
            message = {
                "draft": "This document is marked as a draft, or as not approved.",
                "upcoming": f"This document takes effect on {force.effective}.",
                "retired": "This document is marked as superseded or withdrawn.",
            }[state]
            notes.warnings.append(Problem(document=edition.document, code=NOT_IN_FORCE, message=message))
        if suspect.version not in grouped and (
            state != "in force" or YEAR.search(question) or VERSION.search(question)
        ):
            from openbook._document.choosing import words_for

            if words := words_for(question, edition, today):
                notes.asked[edition.document] = words
    return notes


def _warning(group: Group) -> Problem | None:
    words = group.chosen.edition.text.split()
    differing = [other.edition.document for other in group.others if other.edition.text.split() != words]
    if not differing:
        return None
    message = f"This copy was preferred. Other copies of it differ: {', '.join(differing)}."
    return Problem(document=group.chosen.edition.document, code=OLDER_COPIES, message=message)
