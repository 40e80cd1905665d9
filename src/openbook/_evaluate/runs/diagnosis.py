"""Follow one piece of evidence down the pipeline, and name the first stage that no longer had it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

from openbook._catalog import holdings, reading
from openbook._catalog.store import Transaction
from openbook._evaluate.golden.evidence import Located, Place
from openbook._evaluate.results import LostAt
from openbook._evaluate.runs.running import STAGES, Run, stretches
from openbook._scope import EVERYONE, Condition, Scope
from openbook._search.copies import CopyFinder, families_in
from openbook._settings import Settings

PIPELINE: tuple[LostAt, ...] = get_args(LostAt)
WHOLE = 0.9  # Of a quote. A cut that takes off less leaves what it says.


class Loss(NamedTuple):
    """`stage` is None for evidence that got as far as the run went."""

    stage: LostAt | None
    advice: str
    document: str | None
    ranks: dict[str, int | None]

    @property
    def distance(self) -> int:
        return len(PIPELINE) if self.stage is None else PIPELINE.index(self.stage)


def follow(db: Transaction, located: Located, run: Run, scope: Scope, settings: Settings) -> Loss:
    """Where it was lost, given that the answer, if there is one, went wrong."""
    loss = _loss(db, located, run, scope, settings)
    if run.answer and any(map(located.is_in, stretches(run.answer.nearest))):
        return loss._replace(advice=f"{loss.advice} The refusal does show it, among its nearest passages.")
    return loss


def _loss(db: Transaction, located: Located, run: Run, scope: Scope, settings: Settings) -> Loss:
    ranks = ranks_of(located, run)
    if located.absence:
        return Loss(located.absence.stage, located.absence.advice, located.absence.document, ranks)
    in_scope = reading.names_in(db, scope, [place.holding.id for place in located.places])
    places = [place for place in located.places if place.holding.id in in_scope]
    document = best_document(located, run) or (places or located.places)[0].holding.document
    if run.answer and (names := [one.document for one in run.answer.warnings if one.code == "corrected"]):
        advice = f"The correction {names[0]} answered in its place. Edit or remove that, if it is wrong."
        return Loss("answer", advice, document, ranks)
    if not places:
        return Loss("scope", _out_of_scope(db, located.places[0], scope), document, ranks)
    if located.evidence.quote and _is_split(db, places) and not _was_joined_again(located, run):
        advice = (
            f"{document} holds it, but no one chunk does: it is cut in the middle. Raise chunking.size "
            f"(now {settings.chunking_size}) or chunking.overlap (now {settings.chunking_overlap})"
            + ("" if settings.chunking_method == "structural" else ", or set chunking.method to structural")
            + ", and sync. If you expected several passages, name only the sentence that answers."
        )
        return Loss("chunk", advice, document, ranks)
    if ranks.get("context"):
        return Loss("answer", _not_answered(run, settings), document, ranks)
    if not any(map(located.is_in, run.hits)):
        if run.answer and (newer := _preferred_copies(db, places, run, scope).get(document)):
            advice = (
                f"{document} holds it, but counts as an older copy of {newer}, which answers come from. "
                "If that is wrong, mark it as current or separate with `openbook copies`."
            )
            return Loss("scope", advice, document, ranks)
        return Loss(*_not_returned(ranks, run, settings), document, ranks)
    if run.answer is None:
        return Loss(None, "", document, ranks)
    if not run.rankings("context"):
        return Loss("answer", f"Search found it, but the question was refused: {run.answer.text}", document, ranks)
    return Loss("context", _left_out(located, run, settings), document, ranks)


def is_cited(db: Transaction, located: Located, run: Run) -> bool:
    """A citation of one half of a quote that was cut in two is not enough."""
    if run.answer is None or run.answer.refusal:
        return False
    citations = stretches(run.answer.citations)
    if located.evidence.quote and _is_split(db, located.places):
        return located.share_in(citations) >= WHOLE
    return any(map(located.is_in, citations))


def ranks_of(located: Located, run: Run) -> dict[str, int | None]:
    """Among chunks, from 1, for each stage that ran. None where the stage did not have it."""
    return {
        stage: min((n for one in rankings for n, seen in enumerate(one, start=1) if located.is_in(seen)), default=None)
        for stage in (*STAGES, "context")
        if (rankings := run.rankings(stage))
    }


def best_document(located: Located, run: Run) -> str | None:
    seen = (*run.hits, *(candidate for ranking in run.rankings("fuse") for candidate in ranking))
    return next((candidate.document for candidate in seen if located.is_in(candidate)), None)


def _is_split(db: Transaction, places: Sequence[Place]) -> bool:
    return not any(
        min(end, place.end) - max(start, place.start) >= WHOLE * (place.end - place.start)
        for place in places
        for start, end in holdings.chunks_over(db, *place).values()
    )


def _was_joined_again(located: Located, run: Run) -> bool:
    if run.answer is None:
        return located.share_in(run.hits) >= WHOLE
    return any(located.share_in([passage]) >= WHOLE for passage in run.context)


def _out_of_scope(db: Transaction, place: Place, scope: Scope) -> str:
    held = place.holding
    its_time = Scope(names=scope.names, at=None if held.until is None else held.since)
    if not reading.names_in(db, its_time, [held.id]):
        names = ", ".join(sorted(set(scope.names or ()) - {EVERYONE})) or EVERYONE
        return (
            f"{held.document} holds it, but may not be seen by {names}. "
            "If it should be, add its source again with --allow, or change the document's own permissions."
        )
    for condition in scope.conditions:
        if not reading.names_in(db, replace(its_time, conditions=(condition,)), [held.id]):
            return (
                f"{held.document} holds it, but the filter on {condition.key!r} leaves it out. "
                "Change the filter, or the document's metadata, which `openbook show` prints."
            )
    return f"Version {held.version} of {held.document} holds it, but was not current at the time --at. Ask as of later."


def _preferred_copies(db: Transaction, places: Sequence[Place], run: Run, scope: Scope) -> dict[str, str]:
    """For each of their documents, the copy that answers come from in its stead. Empty if any needs none."""
    versions = sorted({place.holding.id for place in places})
    # The copy that took its place is in the context.
    documents = {place.holding.document for place in places} | {hit.document for hit in run.context}
    among = Condition(key="document", operator="in", values=tuple(sorted(documents)))
    families = families_in(db, replace(scope, conditions=(*scope.conditions, among)))
    groups = CopyFinder(db, scope, {}, lambda key: families.get(key, ())).groups(versions, run.trace.question)
    preferred = {other.edition.document: group.chosen.edition.document for group in groups for other in group.others}
    return preferred if all(place.holding.document in preferred for place in places) else {}


def _not_returned(ranks: dict[str, int | None], run: Run, settings: Settings) -> tuple[LostAt, str]:
    fused, reranked, handed = ranks.get("fuse"), ranks.get("rerank"), len(run.hits)
    if fused and reranked and fused <= run.reranked:
        moved = "pushed it down to" if reranked > fused else "left it at"
        return "rerank", (
            f"Search ranked it {fused}, and the reranker {moved} {reranked}; only the first {handed} go on. "
            "Try another reranker, or `openbook config reranker none`, and compare the two with `openbook eval`."
        )
    keyword, vector = ranks.get("keyword"), ranks.get("vector")
    seen = f"By keywords it is {_placed(keyword)}, by vectors {_placed(vector)}, and together {_placed(fused)}."
    if any(warning.code == "vectors_missing" for warning in run.warnings):
        step = "Some documents have no vectors yet: run `openbook sync`."
    elif fused and run.reranked and fused <= settings.search_candidates:
        step = (
            "It scored too far below the leaders to be reranked. Add the asker's words to it, or run `openbook tune`."
        )
    elif fused and run.reranked:
        step = f"Only the first {settings.search_candidates} are reranked: raise search.candidates to {fused} or more."
    elif fused:
        step = f"Only the first {handed} go on. A reranker or another search.fusion may lift it; `openbook tune` tries."
    else:
        step = "The question and the text are worded too differently. Add the asker's words to it, or change embedder."
    return "retrieve", f"{seen} {step}"


def _placed(rank: int | None) -> str:
    return f"number {rank}" if rank else "not found"


def _left_out(located: Located, run: Run, settings: Settings) -> str:
    rank = next(n for n, hit in enumerate(run.hits, start=1) if located.is_in(hit))
    start = f"It was hit {rank}, but the context held only {len(run.context)} passages."
    if _has_llm(run):
        return (
            f"{start} Raise answer.context_tokens (now {settings.answer_context_tokens}). "
            "A hit that scores far below the best is left out at any budget."
        )
    return f"{start} The built-in reader reads only the best few hits; an LLM (`openbook config llm ...`) reads more."


def _not_answered(run: Run, settings: Settings) -> str:
    refusal = run.answer and run.answer.refusal
    if refusal == "unsupported":
        return "It was in the context, but the checker did not find the LLM's answer supported. Try a stronger LLM" + (
            ", or set answer.unsupported to mark." if settings.answer_unsupported == "refuse" else "."
        )
    did = "declined to answer" if refusal else "answered with something else"
    if _has_llm(run):
        return f"It was in the context, but the LLM {did}. Try a stronger LLM, and check answer.instructions."
    return f"It was in the context, but the built-in reader {did}. An LLM (`openbook config llm ...`) may do better."


def _has_llm(run: Run) -> bool:
    return any("prompt" in stage.details for stage in run.trace.stages)
