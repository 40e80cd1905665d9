"""eval, why, tune, questions, report, traces, trace and feedback."""

from typing import Any, Literal, get_args

import click

from openbook._cli import measures
from openbook._cli.options import Asker, Place, on_book, scoped
from openbook._cli.output import DONE, FAILED, emit, say, show_problems
from openbook._cli.progress import progress_shown
from openbook._text.amounts import counted
from openbook._types import Outcome, Vote

html_option = click.option("--html", metavar="FILE", help="Also write one self-contained page with charts.")


@click.command("eval")
@click.argument("golden", metavar="QUESTIONS")
@click.option("--no-generation", is_flag=True, help="Score the search alone, which is quicker and calls no LLM.")
@click.option("--llm", metavar="PROVIDER/MODEL", help="Answer with this LLM, for this run only.")
@click.option("--judge", metavar="PROVIDER/MODEL", help="Also let this LLM grade the answers.")
@click.option("--save", metavar="FILE", help="Save this run, as a baseline for later ones.")
@click.option("--baseline", metavar="FILE", help="Compare with a saved run. Exit with 1 if a question regressed.")
@click.option("--min", "floors", metavar="METRIC=VALUE", multiple=True, help="Exit with 1 below this. Repeatable.")
@click.option("--ragas", metavar="FILE", help="Write the answers and contexts as JSON Lines for RAGAS.")
@click.option("--trec", metavar="FOLDER", help="Write qrels, and a TREC run file for each stage.")
@html_option
@scoped
@on_book
def evaluate(
    place: Place,
    asker: Asker,
    golden: str,
    no_generation: bool,
    llm: str | None,
    judge: str | None,
    floors: tuple[str, ...],
    **files: str | None,
) -> int:
    """Score a golden set, in JSON Lines or CSV: retrieval apart from generation, and failures by stage.

    \b
    openbook eval golden.csv --baseline main.json --html eval.html
    """
    from openbook._evaluate.output.summaries import of_evaluation, of_gate

    with progress_shown() as progress:
        run = place.open(llm=llm).eval(
            golden,
            **asker.scope,
            generation=not no_generation,
            judge=judge,
            minimum=_minimum(floors),
            progress=progress,
            **files,
        )
    if place.as_json:
        emit(run)
    else:
        measures.show_sections(of_evaluation(run))
        show_problems("warning", (*run.missing, *run.warnings), every=True)
        show_problems("failed", run.failed)
        if verdict := of_gate(run.gate):  # Last, where a reader of CI's log looks first.
            say("")
            measures.show_sections(verdict)
    return DONE if run.gate.passed else FAILED


def _minimum(floors: tuple[str, ...]) -> dict[str, float]:
    minimum = {}
    for given in floors:
        name, _, floor = (part.strip() for part in given.partition("="))
        if name in minimum:
            raise click.UsageError(f"--min names {name} twice.")
        try:
            minimum[name] = float(floor)
        except ValueError:
            raise click.UsageError(f"--min takes METRIC=VALUE, such as correctness=0.8, not {given!r}.") from None
    return minimum


@click.command()
@click.argument("question")
@click.option("--expect", metavar="TEXT", help="Words from the document that should have answered.")
@click.option("--source", metavar="NAME", help="The end of that document's id, if you know it.")
@click.option("--llm", metavar="PROVIDER/MODEL", help="Answer with this LLM, for this question only.")
@scoped
@on_book
def why(place: Place, asker: Asker, question: str, expect: str | None, source: str | None, llm: str | None) -> None:
    """Say at which stage the expected text was lost, and what to change.

    \b
    openbook why "How long do refunds take?" --expect "five business days"
    """
    book = place.open(llm=llm)
    found = book.why(question, expect, source=source, **asker.scope)
    (emit if place.as_json else measures.show_diagnosis)(found)


@click.command()
@click.argument("golden", metavar="QUESTIONS")
@click.option(
    "--try",
    "tries",
    metavar="KEY=VALUES",
    multiple=True,
    help="Vary only these, as in chunking.size=128,256. Repeatable.",
)
@click.option("--apply", is_flag=True, help="If a gain is beyond noise, change the book's settings and re-index.")
@html_option
@scoped
@on_book
def tune(place: Place, asker: Asker, golden: str, tries: tuple[str, ...], apply: bool, html: str | None) -> None:
    """Try chunking, size, overlap, fusion, candidates and context budget on a scratch copy of the book.

    \b
    openbook tune golden.csv --html tune.html
    """
    from openbook._evaluate.output.summaries import of_tuning

    with progress_shown() as progress:
        tuning = place.open().tune(
            golden,
            tries=_values_by_key(tries) or None,
            apply=apply,
            **asker.scope,
            html=html,
            progress=progress,
        )
    if place.as_json:
        emit(tuning)
    else:
        measures.show_sections(of_tuning(tuning))
        show_problems("warning", tuning.warnings, every=True)


def _values_by_key(tries: tuple[str, ...]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for given in tries:
        key, _, listed = given.partition("=")
        if not all(value.strip() for value in listed.split(",")):
            raise click.UsageError(f"--try takes KEY=VALUE,VALUE, not {given!r}.")
        values.setdefault(key.strip(), []).extend(listed.split(","))
    return values


@click.command()
@click.option("-n", "--count", type=int, default=50, show_default=True, help="How many, at most.")
@click.option("-o", "--output", metavar="FILE", help="A new .csv or .jsonl file. [default: JSON Lines on stdout]")
@click.option("--llm", metavar="PROVIDER/MODEL", help="Draft with this LLM. [default: the book's, or simple rules]")
@scoped
@on_book
def questions(place: Place, asker: Asker, count: int, output: str | None, llm: str | None) -> None:
    """Draft a golden set from the book and its weak questions, marked as model-labelled, for you to correct.

    \b
    openbook questions -n 50 -o golden.csv
    """
    with progress_shown() as progress:
        drafted = place.open(llm=llm).questions(count, output=output, **asker.scope, progress=progress)
    if place.as_json:
        emit({"questions": drafted})
        return
    if output is None:
        for record in drafted:
            emit(record)
    say(f"{counted(len(drafted), 'question')} drafted. Correct each, and clear its `label`.", err=True)


@click.command()
@click.option("--since", metavar="TIME", help="Only questions from then on, as in 2024-03-01.")
@click.option("--storage-price", metavar="DOLLARS", type=float, help="For a GB and month. [default: 0.10]")
@html_option
@on_book
def report(place: Place, since: str | None, storage_price: float | None, html: str | None) -> None:
    """Show latency by stage, tokens, cost, and the topics of weak questions.

    \b
    openbook report --since 2024-03-01 --html report.html
    """
    from openbook._evaluate.output.summaries import of_report

    found = place.open().report(since=since, storage_price=storage_price, html=html)
    if place.as_json:
        emit(found)
    else:
        measures.show_sections(of_report(found))
        show_problems("warning", found.warnings, every=True)


@click.command()
@click.argument("words", required=False)
@click.option("--since", metavar="TIME", help="Only questions from then on, as in 2024-03-01.")
@click.option("--outcome", type=click.Choice(get_args(Outcome)), help="Only those that ended so.")
@click.option("--verdict", type=click.Choice(get_args(Vote)), help="Only those with this vote.")
@click.option("--who", metavar="NAME", help="Only those of this key or user, or of `owner`.")
@click.option("--limit", type=int, default=50, show_default=True, help="How many, at most.")
@click.option("--offset", type=int, default=0, help="How many to skip.")
@on_book
def traces(place: Place, **filters: Any) -> None:
    """List the questions that were asked, newest first, or those that hold WORDS.

    \b
    openbook traces refund --verdict down
    """
    (emit if place.as_json else measures.show_traces)(place.open().traces(**filters))


@click.command()
@click.argument("wanted", metavar="[ID]", required=False)
@on_book
def trace(place: Place, wanted: str | None) -> None:
    """Show one question stage by stage: the one with this id, or the latest.

    \b
    openbook trace 3f9c2a7e5b1d4c68
    """
    (emit if place.as_json else measures.show_trace)(place.open().trace(wanted))


@click.command()
@click.argument("wanted", metavar="ID")
@click.argument("verdict", type=click.Choice(["up", "down"]))
@click.option("--comment", metavar="TEXT", help="What was wrong, or right.")
@on_book
def feedback(place: Place, wanted: str, verdict: Literal["up", "down"], comment: str | None) -> None:
    """Attach a verdict to a question's trace. `report` lists those voted down.

    \b
    openbook feedback 3f9c2a7e5b1d4c68 down --comment "That is last year's price."
    """
    place.open().feedback(wanted, verdict, comment)
    place.tell({"trace": wanted, "verdict": verdict}, f"Voted {verdict}.")


COMMANDS = (evaluate, why, tune, questions, report, traces, trace, feedback)
