"""`tune`: look for better settings on one half of the questions, and test the find on the other half.

Settings are varied one at a time, each from the best so far, since a full grid would embed the book hundreds of
times. The best of many trials always looks good by luck, so only the held-out half decides whether it is a gain.

Quality is `evidence_found`, or `ndcg@10` where evidence names only documents. Two settings that help only together are
missed. Trials use the built-in vector index.
"""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean, median
from typing import Any, NamedTuple

from openbook._errors import UsageError
from openbook._evaluate.eval import chance, metrics
from openbook._evaluate.eval.evaluation import missing
from openbook._evaluate.eval.scoring import in_book, relevant
from openbook._evaluate.golden.evidence import Located, locate
from openbook._evaluate.golden.sets import Golden, Questions, read_golden
from openbook._evaluate.output import exports, summaries
from openbook._evaluate.results import Change, Trial, Tuning
from openbook._evaluate.runs.running import Runner
from openbook._evaluate.tune.workbench import Workbench, workbench
from openbook._scope import Scope
from openbook._settings import Settings, known_key
from openbook._types import OnProgress, Problem, Progress, Usage
from openbook._wiring import Wiring

Changes = dict[str, Any]
Tries = Mapping[str, Iterable[Any]]

_BUDGET = "answer.context_tokens"
_USUAL: dict[str, tuple[Any, ...]] = {
    "chunking.method": ("structural", "recursive", "fixed", "semantic"),
    "chunking.size": (64, 128, 256, 512),
    "chunking.overlap": (0, 1 / 8, 1 / 4),  # Of the size.
    "search.fusion": ("scores", "rrf"),
    "search.candidates": (10, 20, 40),
    _BUDGET: (500, 1000, 2000, 4000),
}
_WORTH_A_CHANGE = 0.005  # A smaller lead is not worth re-indexing for.
_MARKER_TOKENS = 16  # An embedder "of 256 tokens" keeps a few of them for itself.
_ENOUGH_QUESTIONS = 40


class _Case(NamedTuple):
    golden: Golden
    evidence: list[Located]


class _Score(NamedTuple):
    quality: float
    seconds: float


Measure = Callable[[Runner, _Case], _Score]


def tune(
    wiring: Wiring,
    scope: Scope,
    questions: Questions,
    *,
    tries: Tries | None,
    apply: bool,
    html: exports.Target,
    progress: OnProgress | None,
) -> Tuning:
    settings = wiring.settings()
    given = None if tries is None else _checked(tries)
    cases, warnings = _cases(wiring, scope, questions)
    exports.check_targets(files=[html], spared=questions)
    choosing, held_out = _halves(cases)
    with workbench(wiring, scope, progress) as bench:
        search = _Search(bench, given, progress)
        before = search.scores({}, held_out, _search_quality)
        trials, chosen = search.climb({}, [key for key in _USUAL if key != _BUDGET], choosing, _search_quality)
        tested = [search.test("quality", before, chosen, held_out, _search_quality)]
        recommended = chosen if tested[0].verdict == "better" else {}
        budgets, best = list[Trial](), recommended
        if search.varies(_BUDGET):
            budgets, best = search.climb(recommended, [_BUDGET], choosing, _context_recall)
        if _BUDGET in best and wiring.llm(settings) is not None:
            before = search.scores(recommended, held_out, _context_recall)
            tested.append(search.test("context_recall", before, best, held_out, _context_recall))
            chosen = chosen | {_BUDGET: best[_BUDGET]}
            recommended = best if tested[1].verdict == "better" else recommended
        if apply and recommended:
            warnings += bench.apply(recommended)
        tokens = bench.embedder.tokens
        tuning = Tuning(
            recommended=recommended,
            applied=bool(apply and recommended),
            advice=_advice(chosen, recommended, applied=apply),
            trials=tuple(trials),
            budgets=tuple(_as_budgets(budgets, settings)),
            chosen=chosen,
            held_out=tuple(tested),
            choosing_questions=len(choosing),
            held_out_questions=len(held_out),
            embedding=Usage(input_tokens=tokens, cost=bench.embedder.encoder.cost(tokens)),
            warnings=tuple(dict.fromkeys((*warnings, *search.warnings))),
        )
    exports.write_page(html, "Tuning", summaries.of_tuning(tuning))
    return tuning


class _Search:
    def __init__(self, bench: Workbench, tries: dict[str, list[Any]] | None, progress: OnProgress | None) -> None:
        self.warnings: list[Problem] = []
        self._bench, self._tries, self._progress = bench, tries, progress
        self._asked = self._chunks = 0

    def varies(self, key: str) -> bool:
        return self._tries is None or key in self._tries

    def climb(
        self, start: Changes, keys: Sequence[str], cases: Sequence[_Case], measure: Measure
    ) -> tuple[list[Trial], Changes]:
        """All the trials, and the settings of the one to take."""
        trials = [self._trial(start, cases, measure)]
        leader = trials[0]
        for key in filter(self.varies, keys):
            for changes in self._neighbours(dict(leader.settings), key):
                if all(changes != trial.settings for trial in trials):
                    trials.append(self._trial(changes, cases, measure))
                    leader = trials[-1] if trials[-1].quality > leader.quality + _WORTH_A_CHANGE else leader
        return trials, dict(leader.settings)

    def test(
        self, name: str, before: Sequence[_Score], changes: Changes, cases: Sequence[_Case], measure: Measure
    ) -> Change:
        after = self.scores(changes, cases, measure) if changes else before
        pairs = {
            case.golden.id: (old.quality, new.quality) for case, old, new in zip(cases, before, after, strict=True)
        }
        return chance.changes({name: pairs})[0]

    def scores(self, changes: Changes, cases: Sequence[_Case], measure: Measure) -> list[_Score]:
        self._chunks = self._bench.use(changes)
        scores = []
        for case in cases:
            scores.append(measure(self._bench.runner, case))
            self._asked += 1
            if self._progress:
                self._progress(Progress(stage="asking", done=self._asked))
        self.warnings += self._bench.runner.warnings
        return scores

    def _trial(self, changes: Changes, cases: Sequence[_Case], measure: Measure) -> Trial:
        qualities, seconds = zip(*self.scores(changes, cases, measure), strict=True)
        return Trial(
            settings=changes,
            quality=fmean(qualities),
            interval=chance.interval(qualities),
            seconds=median(seconds),
            chunks=self._chunks,
        )

    def _neighbours(self, base: Changes, key: str) -> list[Changes]:
        original = self._bench.original
        now = original.changed(base)
        neighbours = []
        for value in self._values(key, now):
            changes = base | {key: value}
            if key == "chunking.size":
                changes["chunking.overlap"] = now.chunking_overlap * value // now.chunking_size
            if key == "chunking.overlap" and value >= now.chunking_size:
                message = f"An overlap of {value} was not tried, as the best size is only {now.chunking_size}."
                self.warnings.append(Problem(code="not_tried", message=message))
            else:
                neighbours.append({name: one for name, one in changes.items() if one != original.as_mapping()[name]})
        return neighbours

    def _values(self, key: str, now: Settings) -> list[Any]:
        if self._tries is not None:
            return self._tries[key]
        if key == "chunking.size":
            return [
                size for size in _USUAL[key] if size <= self._bench.embedder.encoder.tokenizer.limit + _MARKER_TOKENS
            ]
        if key == "chunking.overlap":
            return [int(share * now.chunking_size) for share in _USUAL[key]]
        return [] if key == "search.candidates" and self._bench.runner.reranker is None else list(_USUAL[key])


def _search_quality(runner: Runner, case: _Case) -> _Score:
    run = runner.search(case.golden)
    scores = metrics.retrieval_scores(run.hits, case.evidence)
    return _Score(scores.get("evidence_found", scores["ndcg@10"]), run.seconds)


def _context_recall(runner: Runner, case: _Case) -> _Score:
    run = runner.prompt(case.golden)
    return _Score(metrics.share_found(run.context, case.evidence), run.seconds)


def _checked(tries: Tries) -> dict[str, list[Any]]:
    checked = {}
    for key, values in tries.items():
        if known_key(key) not in _USUAL or isinstance(values, str) or not isinstance(values, Iterable):
            message = f"tune takes a list of values for any of {', '.join(_USUAL)}; not {key}={values!r:.60}."
            raise UsageError(message, code="bad_argument")
        roomy = Settings(chunking_size=2**20, chunking_overlap=0)  # Size and overlap meet only in a trial.
        checked[key] = [roomy.changed({key: value}).as_mapping()[key] for value in values]
    return checked


def _cases(wiring: Wiring, scope: Scope, questions: Questions) -> tuple[list[_Case], list[Problem]]:
    golden, warnings = read_golden(questions)
    with wiring.store.reading() as db:
        located = locate(db, (item for one in golden for item in one.evidence), at=scope.at)
    cases = [_Case(one, evidence) for one in golden if (evidence := in_book(relevant(one, located)))]
    if len(cases) < 2:
        raise UsageError(
            f"Tuning needs at least 2 questions whose evidence is in the book, and better {_ENOUGH_QUESTIONS}; "
            f"this set has {len(cases)}. `openbook eval` names the evidence that is missing.",
            code="bad_golden_set",
        )
    if len(cases) < _ENOUGH_QUESTIONS:
        message = (
            f"With {len(cases)} questions, only a large gain can be told from noise. Use {_ENOUGH_QUESTIONS} or more."
        )
        warnings.append(Problem(code="too_few_questions", message=message))
    return cases, [*missing(golden, located), *warnings]


def _halves(cases: Sequence[_Case]) -> tuple[list[_Case], list[_Case]]:
    """Split by a hash of the wording, so that the file's order plays no part."""
    shuffled = sorted(cases, key=lambda case: hashlib.sha256(case.golden.question.encode()).digest())
    return shuffled[: len(cases) // 2], shuffled[len(cases) // 2 :]


def _as_budgets(trials: Sequence[Trial], settings: Settings) -> list[Trial]:
    named = (
        replace(one, settings={_BUDGET: one.settings.get(_BUDGET, settings.answer_context_tokens)}) for one in trials
    )
    return sorted(named, key=lambda trial: trial.settings[_BUDGET])


def _advice(chosen: Changes, recommended: Changes, *, applied: bool) -> str:
    if not chosen:
        return "No trial beat the book's settings, so there is no gain beyond noise. The book is unchanged."
    if not recommended:
        return (
            "The best trial's lead did not hold on the other questions: no gain is beyond noise. The book is unchanged."
        )
    spelled = ", ".join(f"{key}={value}" for key, value in recommended.items())
    step = (
        "The book now uses it."
        if applied
        else "The book is unchanged: pass --apply, or use `openbook config` and sync."
    )
    return f"{spelled} is better on the held-out questions, beyond noise. {step}"
