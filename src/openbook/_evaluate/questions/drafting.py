"""`questions`: draft a golden set, from the book's text and from the questions that it served badly.

A drafted one is marked as model-labelled, and `eval` says so until a person has corrected it and cleared the mark.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from openbook import _limits
from openbook._catalog import corrections, reading, traces
from openbook._catalog.audiences import Audiences
from openbook._catalog.log import Run
from openbook._document.blocks import blocks
from openbook._document.sentences import sentences, sentences_in
from openbook._errors import OpenbookError, UsageError
from openbook._evaluate.golden.quotes import holds
from openbook._evaluate.golden.sets import MODEL_LABELLED
from openbook._evaluate.output import exports
from openbook._evaluate.prompting import reply_to
from openbook._evaluate.questions.wording import question_from
from openbook._evaluate.report.reporting import weak_questions, weakness, wording_of
from openbook._protocols import LLM
from openbook._question.validation import checked_count
from openbook._scope import EVERYONE, Scope, storable
from openbook._text.markup import plain
from openbook._types import OnProgress, Progress
from openbook._wiring import Wiring

Record = dict[str, Any]

_CHUNKS_FOR_EACH = 20  # Tables and code give no question, so more chunks are tried than questions are wanted.
_REQUESTS_FOR_EACH = 2  # The same for an LLM, whose tries cost money.
_LIST_MARK = re.compile(r"^(?:[-*+>]|\d+[.)])\s+")
_TASK = (
    "Write one question that a colleague might ask, and that the passage answers. It must make sense to someone who "
    "has not seen the passage. Use the passage's language, but your own words. Reply with two lines:\n"
    "Question: the question\nAnswer: a few words, copied exactly from the passage"
)


class _Passage(NamedTuple):
    document: str
    section: str
    text: str


class _Draft(NamedTuple):
    question: str
    answer: str
    quote: str


def draft(
    wiring: Wiring,
    scope: Scope,
    *,
    count: int,
    output: exports.Target,
    progress: OnProgress | None,
) -> tuple[Record, ...]:
    checked_count("count", count, 1, _limits.GOLDEN_QUESTIONS)
    if output is not None and Path(output).is_file():  # It may hold a person's corrections.
        raise UsageError(f"{output} already exists. Name a new file.", code="exists")
    if output is not None and Path(output).suffix.lower() not in ("", ".csv", ".jsonl", ".ndjson"):
        raise UsageError(f"Can't write {output} in that format. Name a .csv or .jsonl file.", code="bad_file")
    exports.check_targets(files=[output])
    settings = wiring.settings()
    llm, language = wiring.llm(settings), settings.language or "en"
    vouched = _from_corrections(wiring, scope)
    records = {record["question"]: record for record in _from_traces(wiring, scope, count // 2)}
    records = {question: one for question, one in records.items() if all(question != v["question"] for v in vouched)}
    tries = count * (_CHUNKS_FOR_EACH if llm is None else _REQUESTS_FOR_EACH)
    for passage in islice(_passages(wiring, scope), tries):
        found = _by_rule(passage, language) if llm is None else _by_llm(llm, passage, language)
        if found and found.question not in records:
            records[found.question] = {
                "question": found.question,
                "answers": [found.answer],
                "evidence": [{"source": passage.document, "quote": found.quote}],
                "label": MODEL_LABELLED,
                "note": f"Drafted by {'rule' if llm is None else 'an LLM'}. Reword it, and check the answer.",
            }
        if progress:
            progress(Progress(stage="drafting", done=len(records), total=count))
        if len(records) == count:
            break
    if not (records or vouched):
        step = "An LLM (--llm) can also ask about tables and code." if llm is None else "Try a stronger LLM."
        raise OpenbookError(f"No question could be drafted from the documents in scope. {step}", code="nothing_drafted")
    exports.write_questions(output, [*vouched, *records.values()])
    return (*vouched, *records.values())


def _from_corrections(wiring: Wiring, scope: Scope) -> list[Record]:
    """A person wrote these, so they are not model-labelled, and they come on top of those that are drafted."""
    with wiring.store.reading() as db:
        rows, audiences = corrections.every(db, scope), Audiences(db)
        readers = [[names[0] for names in audiences.rules(row.readers) if names] for row in rows]
    return [
        {"question": row.question, "answers": [row.expect or row.answer]}
        | ({"as": names} if names and scope.names is None else {})
        | {"note": f"From {row.document}, by {row.author}."}
        for row, names in zip(rows, readers, strict=True)
    ]


def _from_traces(wiring: Wiring, scope: Scope, count: int) -> list[Record]:
    """These come without answers: that the book did badly says nothing of what is right. A comment often does."""
    weak, askers, comments = [], {}, defaultdict[str, dict[str, None]](dict)
    wiring.recorder.flush()
    with wiring.store.reading() as db:
        for row in traces.since(db):
            if (one := weakness(row)) and (scope.names is None or row.body["names"] == sorted(scope.names)):
                weak.append(one)
                askers[row.id] = row.body["names"]
                comments[wording_of(one)] |= {row.comment: None} if row.comment else {}
    records = []
    for one in sorted(weak_questions(weak), key=lambda one: one.reason != "downvoted")[:count]:
        note = f"Logged as {one.reason} (trace {one.trace}). Add its answer and evidence, or [] for none."
        record: Record = {"question": one.question, "label": MODEL_LABELLED, "note": note}
        if askers[one.trace] is not None:
            record["as"] = [name for name in askers[one.trace] if name != EVERYONE]
        if said := comments[wording_of(one)]:
            record["comment"] = "\n".join(said)
        records.append(record)
    return records


def _passages(wiring: Wiring, scope: Scope) -> Iterator[_Passage]:
    with wiring.store.reading() as db:
        runs = sorted(reading.runs_in(db, scope))
    for chunk in _in_turns(runs):
        with wiring.store.reading() as db:
            rows = list(reading.chunks_in(db, scope, [chunk]).values())  # Empty if a sync has replaced it since.
            bodies = reading.texts_of(db, rows)
        yield from (_Passage(row.document, row.lead.strip(), body) for row, body in zip(rows, bodies, strict=True))


def _in_turns(runs: Sequence[Run]) -> Iterator[int]:
    """A chunk of each document, then another of each, so that one long document can't fill the set."""
    shuffler = random.Random(0)  # Seeded, so the same book gives the same draft.
    waiting = [iter(shuffler.sample(run.ids, run.chunks)) for run in shuffler.sample(runs, len(runs))]
    while waiting:
        turn = [(chunks, chunk) for chunks in waiting if (chunk := next(chunks, None)) is not None]
        waiting = [chunks for chunks, _ in turn]
        yield from (chunk for _, chunk in turn)


def _units(passage: _Passage, language: str) -> list[str]:
    return [passage.text[start:end] for start, end in sentences(passage.text, language)]


def _by_rule(passage: _Passage, language: str) -> _Draft | None:
    text = passage.text
    running = (block for block in blocks(text) if block.kind in ("paragraph", "item"))
    spans = sentences_in(text, running, 0, len(text), language)
    # A sentence that opens with code seldom makes a question.
    prose = (_LIST_MARK.sub("", text[start:end]) for start, end in spans if text[start] != "`")
    whole = (plain(unit) for unit in prose if unit.endswith((".", "。", "!")) and not unit[0].islower())
    worded = [(found, sentence) for sentence in whole if (found := question_from(sentence, language))]
    if not worded:
        return None
    best, sentence = max(worded, key=lambda pair: pair[0].merit)
    return _Draft(best.question, best.answer, sentence)


def _by_llm(llm: LLM, passage: _Passage, language: str) -> _Draft | None:
    """An answer that the passage does not hold was made up, and its question goes with it."""
    reply, _ = reply_to(llm, _TASK, {"title": passage.section, "passage": passage.text})
    found = re.search(r"question\W*?:[\s*]*(\S.{5,500}?)\s*\n[\s*]*answer\W*?:[\s*]*(\S.*)", storable(reply), re.I)
    if not found:
        return None
    question, answer = found[1].strip('*" '), found[2].strip('*". ')
    quote = next((unit for unit in _units(passage, language) if answer and holds(unit, answer)), None)
    return _Draft(question, answer, quote) if quote else None
