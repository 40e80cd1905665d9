"""`why`: ask one question, and say where the expected text was lost."""

from dataclasses import replace

from openbook._answer.steps.record import steps_of
from openbook._catalog import reading
from openbook._errors import UsageError
from openbook._evaluate.golden.evidence import locate
from openbook._evaluate.golden.quotes import holds
from openbook._evaluate.golden.sets import Evidence, Golden, evidence_of
from openbook._evaluate.results import Diagnosis
from openbook._evaluate.runs.diagnosis import Loss, best_document, follow, is_cited, ranks_of
from openbook._evaluate.runs.running import Run, Runner
from openbook._evaluate.why import originals
from openbook._question.validation import checked_history, checked_question
from openbook._scope import OWNER, Scope
from openbook._wiring import Wiring

_NAME_IT = "To follow a passage through the stages, name it with --expect."


def why(
    wiring: Wiring, scope: Scope, question: str, *, expect: str | None, source: str | None, history: object
) -> Diagnosis:
    golden = Golden(id="", line=0, question=checked_question(question), history=checked_history(history))
    try:
        item = None if expect is None and source is None else evidence_of({"source": source, "quote": expect})
    except UsageError:
        message = "The expected text is a few words or sentences from a document, and a source is the end of its id."
        raise UsageError(message, code="bad_argument") from None
    runner = Runner(wiring, scope)
    run = runner.ask(golden)
    assert run.answer
    loss = _followed(runner, golden, item, run) if item else _unexpected(wiring, scope, run)
    return Diagnosis(
        **loss._asdict(), answer=run.answer.text, refusal=run.answer.refusal, steps=tuple(steps_of(run.trace))
    )


def _followed(runner: Runner, golden: Golden, item: Evidence, run: Run) -> Loss:
    scope, store = runner.scope(golden), runner.wiring.store
    with store.reading() as db:
        located = locate(db, [item], at=scope.at)[item]
    if located.absence:
        located = replace(located, absence=originals.explained(runner.wiring, located.absence, item, golden.question))
    assert run.answer
    said = " ".join(sentence.text for sentence in run.answer.sentences)
    with store.reading() as db:
        stated = item.quote and holds(said, item.quote) and any(map(located.is_in, run.context))
        if not located.absence and (stated or is_cited(db, located, run)):
            advice = "Nothing was lost: the answer rests on the expected text."
            return Loss(None, advice, best_document(located, run), ranks_of(located, run))
        return follow(db, located, run, scope, runner.settings)


def _unexpected(wiring: Wiring, scope: Scope, run: Run) -> Loss:
    """With nothing to follow, only a refusal can be explained."""
    assert run.answer
    best = run.hits[0].document if run.hits else None
    if not run.answer.refusal:
        return Loss(None, f"The question was answered. {_NAME_IT}", best, {})
    with wiring.store.reading() as db:
        if not reading.count(db, OWNER) or run.answer.refusal == "document_not_found":
            return Loss("source", "The book lacks the documents. Add them with `openbook add`.", None, {})
        if not reading.count(db, scope):
            return Loss("scope", "No document is in scope. Check --as, --where and --at.", None, {})
    if not run.hits:
        return Loss("retrieve", f"The search found nothing. {_NAME_IT}", None, {})
    advice = f"The best hit was in {best}, but the question was refused; the documents may not say. {_NAME_IT}"
    return Loss("answer", advice, best, {})
