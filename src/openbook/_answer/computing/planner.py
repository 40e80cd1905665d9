"""Choose the tables that a question may be about, and among all their candidate queries the one to run."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import NamedTuple

from openbook._answer.computing import follow_ups
from openbook._answer.computing.cues import EXTREMES, LIGHT_WORDS, cues_in, head_of, is_plural, mended
from openbook._answer.computing.links import Signals
from openbook._answer.computing.meaning import Meaning, likeness
from openbook._answer.computing.profile import Profile, topic_of
from openbook._answer.computing.ranking import Ranked, ranked
from openbook._answer.computing.reading import Reading, without_title
from openbook._answer.computing.tokens import name_tokens, tokens_of
from openbook._question.question import Question
from openbook._tables.shapes import Table
from openbook._tables.tables import TableCache, Tables
from openbook._types import Hit

LEAST_CONFIDENCE = 0.5  # On held-out tables, nine answers in ten are right from here up.
TABLES_TRIED = 3
FEW_TABLES = 12
HITS_SEEN = 5
MOST_WORDS = 45  # A longer question tells a story, and no query would account for it.
MOST_TOKENS = 2 * MOST_WORDS  # A pasted "1,2,3" is one word, but each pair of its figures is tried as a range.
TURNS = 3  # How far back a chain of follow-ups is read.

_COMPUTING = ("count", "how much", "sum", "average", "median", "share", "difference", *EXTREMES)


class Choice(NamedTuple):
    best: Ranked
    confidence: float


@dataclass(frozen=True, kw_only=True)
class Planner:
    cache: TableCache
    meaning: Meaning

    def choose(self, question: Question, tables: Tables, hits: Sequence[Hit]) -> Choice | None:
        return chosen(self.options(question, tables, hits))

    def options(self, question: Question, tables: Tables, hits: Sequence[Hit]) -> list[Ranked]:
        """None at all, and at next to no cost, for a question that no table is near."""
        turns = [question.worded]
        for turn in reversed(question.earlier[-TURNS:]):
            if not follow_ups.leans(turns[0]):
                break
            turns.insert(0, turn)
        found: list[Ranked] = []
        is_short = all(0 < len(turn.split()) <= MOST_WORDS and len(tokens_of(turn)) <= MOST_TOKENS for turn in turns)
        near = _near(" ".join(turns), question, tables, hits, self.meaning) if is_short else []
        for turn in turns:
            earlier = chosen(found)
            if found and not (earlier and earlier.confidence >= follow_ups.LEAST_CONFIDENCE):
                return []  # Without the last turn's conditions, "how many of them" would count every row.
            found = []
            for table, signals in near:
                if earlier and table != earlier.best.plan.table:
                    continue
                reading = Reading(turn, self._profile(table, tables), self.meaning, date.today())
                kept = follow_ups.kept(earlier.best, reading, tables) if earlier else ((), None)
                found += ranked(reading, signals, *kept) if reading.tokens else ()
        return found

    def _profile(self, table: Table, tables: Tables) -> Profile:
        def make() -> Profile:
            return Profile(table, [tables.values(table, column) for column in table.columns], self.meaning)

        return tables.remember(table, ("profile", self.meaning), make)


def chosen(options: Sequence[Ranked]) -> Choice | None:
    """Candidates that must give the same result add up their chances. One that has lost a condition has none."""
    whole = [option for option in options if not option.lost]
    if not whole:
        return Choice(max(options, key=lambda option: option.score), 0.0) if options else None
    scores = [option.score for option in whole]
    top = max(0.0, *scores)
    chances: dict[Hashable, float] = {}
    best: dict[Hashable, tuple[float, Ranked]] = {}
    for option, score in zip(whole, scores, strict=True):
        key = _result_key(option)
        chances[key] = chances.get(key, 0.0) + math.exp(score - top)
        if key not in best or score > best[key][0]:
            best[key] = score, option
    key = max(chances, key=chances.__getitem__)
    confidence = chances[key] / (math.exp(-top) + sum(chances.values()))
    if confidence < LEAST_CONFIDENCE and (likeliest := max(options, key=lambda option: option.score)).lost:
        return Choice(likeliest, 0.0)  # It knows which words to name in the refusal.
    return Choice(best[key][1], confidence)


def _result_key(option: Ranked) -> Hashable:
    plan = option.plan
    # A figure is given with its row's name, and a name with its figure.
    is_given = (
        plan.shape == "extreme"
        and plan.measure
        and plan.shown
        and (plan.shown is option.reading.profile.label or plan.shown.column is plan.measure.column)
    )
    return (
        plan.table.key,
        option.rows,
        plan.shape,
        None if is_given else plan.shown,
        plan.aggregate,
        plan.measure,
        plan.is_high,
        plan.places,
    )


def is_inside(hit: Hit, table: Table) -> bool:
    if table.version is None:
        return hit.document.startswith(f"{table.name}/") or bool(hit.metadata.keys() & {c.name for c in table.columns})
    return hit.document == table.document and min(hit.end, table.end) - max(hit.start, table.start) > 0


def _near(
    typed: str, question: Question, tables: Tables, hits: Sequence[Hit], meaning: Meaning
) -> list[tuple[Table, Signals]]:
    """The tables that the search found and, for a count and its like, those whose names are near the question's."""
    tokens = mended(tokens_of(typed))
    cues = cues_in(tokens)
    computes = any(cue.name in _COMPUTING for cue in cues)
    every = tables.all(question.documents or list(dict.fromkeys(hit.document for hit in hits)))
    if computes and (every or not hits) and not question.documents:
        every = tables.all()
    every, hits = [table for table in every if table.rows], hits[:HITS_SEEN]
    asked = {token.stem for token in tokens if token.is_content and token.key not in LIGHT_WORDS}
    named = [table for table in every if without_title(typed, table) != typed]
    # Rows say little of what their table is about, so a search that finds rows may still have the wrong table.
    are_all_near = len(every) <= FEW_TABLES and all(any(is_inside(hit, table) for table in every) for hit in hits[:1])
    names = {table.key: tables.remember(table, "names", partial(_names, table)) for table in named or every}
    # "How many shipments" is not answered from a table of crashes, where one of shipments is in view.
    counted = {tokens[at].stem for at in head_of(tokens, cues)[-1:] if is_plural(tokens[at].key)}
    counted &= asked & {stem for topic, _ in names.values() for stem in topic} if len(every) <= FEW_TABLES else set()
    found = []
    for table in named or every:
        rank = next((rank for rank, hit in enumerate(hits) if is_inside(hit, table)), None)
        topic, columns = names[table.key]
        if not counted <= topic | columns and any(cue.name == "count" for cue in cues):
            continue
        by_search, by_topic, by_columns = (
            0.0 if rank is None else 1 / (1 + rank),
            len(asked & topic),
            len(asked & columns),
        )
        if table.version is None and not (computes or by_topic + by_columns):
            continue  # Pages of a wiki are records too, and this asks about their text.
        if named or are_all_near or by_search or (computes and by_topic + by_columns):
            signals = {"table, found by the search": by_search, "table, its name is used": float(by_topic > 0)}
            found.append((by_search + by_topic + 0.5 * by_columns, table, signals))
    found = sorted(found, key=lambda one: -one[0])[:FEW_TABLES]
    if len(found) > 1:
        described = [
            tables.remember(t, ("described", meaning), partial(meaning.of, [_described(t)])) for _, t, _ in found
        ]
        asking = meaning.of([typed])
        alike = [float(likeness(asking, vector, floor=0)[0, 0]) for vector in described]
        for (_, _, signals), own in zip(found, alike, strict=True):
            signals["table, behind another in meaning"] = max(alike) - own
    found.sort(key=lambda one: 4 * one[2].get("table, behind another in meaning", 0) - one[0])
    return [(table, signals) for _, table, signals in found[:TABLES_TRIED]]


def _described(table: Table) -> str:
    columns = (" ".join(token.key for token in name_tokens(column.header)) for column in table.columns[:30])
    return f"{' '.join(dict.fromkeys(token.key for token in topic_of(table)))}: {', '.join(columns)}"


def _names(table: Table) -> tuple[set[str], set[str]]:
    columns = {token.stem for column in table.columns for token in name_tokens(column.header)}
    return {token.stem for token in topic_of(table)}, columns
