"""What the tables in scope have to say to a question: a result, or the reason why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from openbook._answer.computing.planner import HITS_SEEN, LEAST_CONFIDENCE, Choice, Planner, is_inside
from openbook._answer.computing.reading import SPELLED, Reading
from openbook._answer.computing.wording import conditions_in_words
from openbook._answer.evidence import MOST_TRACED, Computed
from openbook._answer.refusals import no_rows, not_linked, words_not_used
from openbook._answer.steps.query import query, sources_of
from openbook._question.question import Question
from openbook._question.words import is_number, keys_of
from openbook._search.searcher import Snapshot
from openbook._tables.shapes import SHEET_ENDINGS, Table
from openbook._tables.tables import Tables
from openbook._text.terms import terms
from openbook._trace import Trace
from openbook._types import Hit, Problem

SURE = 0.8
ON_A_PAGE = 0.6  # Most questions about a page are about its prose, so its small tables need more.
QUOTED_ROWS = 30  # In a longer table, a row that the planner could not pick is seldom one that the reader can.
# The share of a question's weight that prose must hold to be read first, unless the planner is sure, and if it is.
RIVAL, RIVAL_OF_THE_SURE = 0.5, 0.8


@dataclass(frozen=True, kw_only=True, slots=True)
class FromTables:
    """A `result` or a `refusal`. `rivals` are the hits that may state the answer, and then they win."""

    confidence: float
    result: Computed | None
    refusal: Problem | None
    rivals: tuple[Hit, ...]


def from_tables(
    question: Question, book: Snapshot, planner: Planner, hits: Sequence[Hit], trace: Trace
) -> FromTables | None:
    """None if the question is not one for a query."""
    if question.kind == "summary" or len(question.named) > 1:
        return None
    with trace.stage("query") as stage:
        tables = book.tables(planner.cache)
        choice = planner.choose(question, tables, hits)
        result, refusal = _outcome(question, choice, book, tables, hits) if choice else (None, None)
    if not choice or not (result or refusal):
        trace.stages.remove(stage)
        return None
    # What the trace says of a table must go when the table does.
    table = choice.best.plan.table
    sources = result.sources if result else sources_of(tables, table, ())
    stage.candidates = [one._replace(score=choice.confidence) for one in sources]
    stage.details = {"sql": result.query.sql} if result else {}
    trace.has_untraced_sources = table.version is None and not 0 < len(sources) <= MOST_TRACED
    rivals = _rivals(question, choice, hits, is_sure=bool(result) and choice.confidence >= SURE)
    return FromTables(confidence=choice.confidence, result=result, refusal=refusal, rivals=rivals)


def _outcome(
    question: Question, choice: Choice, book: Snapshot, tables: Tables, hits: Sequence[Hit]
) -> tuple[Computed | None, Problem | None]:
    """With neither, the question is left to the reader."""
    plan, reading, rows, _, lost, unused = choice.best
    table = plan.table
    is_found = reading.names_the_table or all(is_inside(hit, table) for hit in hits[:1])
    if not is_found and hits[0].document.lower().endswith(SHEET_ENDINGS):  # The reader would quote another sheet's row.
        is_found = question.kind == "count" or (bool(plan.conditions) and any(is_inside(hit, table) for hit in hits))
    needs_every_row = question.kind == "count" and (plan.shape != "list" or not _is_part_of_a_page(table))
    is_ours = is_found and (needs_every_row or table.rows > QUOTED_ROWS)
    if _holds_prose(reading):  # A wiki's pages, or a sheet of questions and answers, are for the reader first.
        is_ours = is_found and question.kind == "count" and any(reading.topical[reading.head] >= SPELLED)
        if plan.shape == "list" and plan.shown and (unused or not reading.asks_for(plan.shown)):
            return None, None
    # One of a manual's many small tables fits almost any question, so the search must have found this one.
    is_doubtful = unused or choice.confidence < ON_A_PAGE or not any(is_inside(hit, table) for hit in hits)
    if _is_part_of_a_page(table) and not reading.names_the_table and is_doubtful:
        return None, None
    if choice.confidence < LEAST_CONFIDENCE:
        columns = [column.name for column in table.columns]
        return None, not_linked(table.name, reading.phrases(lost or unused), columns) if is_ours else None
    result = query(book, tables, plan, reading)
    if result is None:
        return None, no_rows(table.name, conditions_in_words(plan.conditions), rows) if is_ours else None
    warnings = (words_not_used(table.document, reading.phrases(unused)),) if unused else ()
    return replace(result, warnings=(*result.warnings, *warnings)), None


def _rivals(question: Question, choice: Choice, hits: Sequence[Hit], *, is_sure: bool) -> tuple[Hit, ...]:
    """Rows that the search found would pass for all that there are, so mostly only prose can be one."""
    plan, reading, rows = choice.best[:3]
    is_one_row = rows == 1 and all(one.places and not one.is_negated for one in plan.conditions)
    is_plain = plan.shape == "list" and (is_one_row or not plan.conditions) and not reading.is_yes_or_no
    if is_plain and _is_part_of_a_page(plan.table):  # Its row is best quoted whole, with what the page says of it.
        return tuple(hits)
    may_be_read = _is_part_of_a_page(plan.table) or (_holds_prose(reading) and bool(choice.best.unused))
    prose = [hit for hit in hits if may_be_read or not is_inside(hit, plan.table)]
    least = RIVAL_OF_THE_SURE if is_sure else RIVAL
    has_rival = not reading.names_the_table and any(_may_state_it(question, hit, least) for hit in prose[:HITS_SEEN])
    return tuple(prose) if has_rival else ()


def _holds_prose(reading: Reading) -> bool:
    return reading.table.version is None or any(field.is_long for field in reading.profile.fields)


def _is_part_of_a_page(table: Table) -> bool:
    is_a_sheet = table.version is None or table.document.lower().endswith(SHEET_ENDINGS)
    return table.rows <= QUOTED_ROWS and not is_a_sheet


def _may_state_it(question: Question, hit: Hit, least: float) -> bool:
    prose = " ".join(line for line in hit.text.splitlines() if not line.startswith("|"))
    has_figure = question.form != "amount" or any(map(is_number, keys_of(prose)))
    present = set(terms(f"{hit.title or ''} {hit.section} {prose}", question.language))
    return bool(prose.strip()) and has_figure and question.coverage(present) >= least
