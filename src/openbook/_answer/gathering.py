"""Search for what a question needs, and refuse early when no drafter could answer it honestly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise, zip_longest

from openbook._answer.intent import MOST_SIDES, Intent, Named, read_intent
from openbook._answer.quoting.question import leans
from openbook._answer.shelf import Shelf
from openbook._answer.tallies import needs_every_row
from openbook._text.terms import terms
from openbook._trace import Trace
from openbook._types import Hit, Message, Problem, SearchResult

HITS = 10  # The default context holds about eight chunks.
FOLLOW_UPS = 5  # How far back a named document is looked for. Each turn costs a look-up of names.


@dataclass(frozen=True, kw_only=True, slots=True)
class Gathered:
    """`refusal` holds the code and the words of a refusal, when drafting would be pointless."""

    intent: Intent
    result: SearchResult
    refusal: Problem | None = None


def gather(question: str, *, shelf: Shelf, history: Sequence[Message], trace: Trace, language: str, k: int) -> Gathered:
    @cache
    def search(documents: tuple[str, ...] | None = None) -> SearchResult:
        return shelf.search(question, k=k, history=history, trace=trace, documents=documents)

    def refused(code: str, message: str) -> Gathered:
        return Gathered(intent=intent, result=result, refusal=Problem(code=code, message=message))

    intent = read_intent(question, shelf, language)
    if not intent.named and (last := _last_named(question, history, shelf, language)):
        # "And the rent?" stays with the lease that was named last. "And the gym?" does not.
        asked = set(terms(question, language))
        if any(asked.intersection(terms(hit.text, language)) for hit in search(last.documents).hits):
            intent = replace(intent, named=(last,))
    sides = [named for named in intent.named if named.documents]
    missing = [named for named in intent.named if not named.documents]
    if missing or not sides:
        result = search()
        # A name that the text mentions, as manuals mention index.html, is a topic and not a missing document.
        if any(_mentioned(named, result.hits) for named in missing):
            intent, sides = Intent(kind="lookup" if intent.kind == "summary" else intent.kind), []
        elif missing and not sides:
            names = " or ".join(repr(named.name) for named in missing)
            return refused("document_not_found", f"There is no document called {names} to answer from.")
    if sides:
        result = _take_turns([search(side.documents) for side in sides])
    if intent.unread:
        names = ", ".join(repr(named.name) for named in intent.named)
        message = f"One answer reads at most {MOST_SIDES} named documents, so this one read only {names}."
        result = replace(result, warnings=(*result.warnings, Problem(code="side_not_found", message=message)))
    if not result.hits:
        return refused("nothing_found", "The search found nothing to answer from.")
    if intent.kind == "tally" and needs_every_row(question, result.hits, language):
        return refused(
            "needs_all_rows",
            "This needs every matching row, and a search reads only a few of them. "
            "Count in the source itself, or filter records with `openbook list --where`.",
        )
    return _summary(intent, result) if intent.kind == "summary" else Gathered(intent=intent, result=result)


def uncited_sides(intent: Intent, cited: Sequence[str]) -> list[Problem]:
    """A warning for each side of a comparison that the answer does not cite."""
    return [
        side_not_found(named.name, named.documents[0] if len(named.documents) == 1 else None)
        for named in intent.named
        if len(intent.named) > 1 and not set(named.documents) & set(cited)
    ]


def side_not_found(name: str, document: str | None = None) -> Problem:
    message = f"Nothing was found for {name!r}, so the answer covers only the rest."
    return Problem(document=document, code="side_not_found", message=message)


def _last_named(question: str, history: Sequence[Message], shelf: Shelf, language: str) -> Named | None:
    """The one document that this run of follow-ups named last."""
    turns = [*(turn["content"] for turn in history if turn["role"] == "user"), question][-FOLLOW_UPS - 1 :]
    for earlier, later in reversed(list(pairwise(turns))):
        if not leans(later, language):
            break
        if named := read_intent(earlier, shelf, language).named:
            return named[0] if len(named) == 1 and named[0].documents else None
    return None


def _summary(intent: Intent, result: SearchResult) -> Gathered:
    """Settle on one document for each name: the best match, with a warning if there was a choice."""
    only = result.hits[0].document
    settled, warnings = [], list(result.warnings)
    for named in intent.named or [Named(name=only, documents=(only,))]:
        best = next((hit.document for hit in result.hits if hit.document in named.documents), None)
        settled.append(replace(named, documents=(best,) if best else named.documents[:1]))
        if best and len(named.documents) > 1:
            message = f"{len(named.documents)} documents match {named.name!r}. This is about {best} only."
            warnings.append(Problem(document=best, code="ambiguous_document", message=message))
    return Gathered(intent=replace(intent, named=tuple(settled)), result=replace(result, warnings=tuple(warnings)))


def _take_turns(results: Sequence[SearchResult]) -> SearchResult:
    """Each side's best hit, then each side's second, so that no side crowds out another."""
    rounds = zip_longest(*(result.hits for result in results))
    hits = {(hit.document, hit.start): hit for hits in rounds for hit in hits if hit}
    warnings = dict.fromkeys(warning for result in results for warning in result.warnings)
    return replace(results[0], hits=tuple(hits.values()), warnings=tuple(warnings))


def _mentioned(named: Named, hits: Sequence[Hit]) -> bool:
    return any(named.name.casefold() in hit.text.casefold() for hit in hits)
