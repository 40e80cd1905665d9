"""Do corrections reach other wordings of their questions, and no other question?

    python benchmarks/corrections.py EVERYDAY            # score
    python benchmarks/corrections.py EVERYDAY --fit      # refit, and write fitted.json
    python benchmarks/corrections.py DATA --languages    # score on DATA/xquad-de and DATA/xquad-zh

EVERYDAY/NAME holds `docs` and `practice.jsonl`. A line of everyday/corrections-*.jsonl, beside this script, has the
`id` of a practice question, an `answer`, and lists of `wordings`, `close_wordings` (a word or two changed) and
`near_misses` (other questions that look like it). All are model-written. The 30 held-out questions are ones that
openbook got wrong or refused.

Scoring corrects the held-out questions, then asks their wordings, their near misses and every other practice question.
Fitting sees no held-out question. It pairs wordings with each other and with near misses: with the question alone,
every pair that shared most words would be a near miss, and that is what would be learned. Its table is cross-validated
by question; choose LEAST_LIKELIHOOD and SURE from it. Refit after any change to the signals or the models.

everyday/corrections-xquad.jsonl has model-written wordings and near misses of 40 XQuAD questions in each language. The
thresholds in `multilingual.py` were chosen on the half that is not `held_out`, but its question words were added after
a first run on the other half. Near misses are asked twice, the second time with the correction stored under a wording,
since they would otherwise all differ from it in just one place.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
from harness import records

from openbook import Book
from openbook._answer.correcting import matching, signals
from openbook._scope import OWNER

FOLDS = 5
SIGNAL_PENALTY, STATE_PENALTY = 2.0, 150.0  # Ridge. The state has 768 numbers, and would fit anything without it.
STRANGER_WEIGHT = 4  # They are few here, and most of what a book is asked.
STRANGERS = (0, 1, 10)  # Of the other practice questions, as the ranker orders them for each question.


def books(everyday, scratch):
    for path in sorted(everyday.glob("*/practice.jsonl")):
        with Book(scratch / path.parent.name) as book:
            book.add(path.with_name("docs"))
            yield book, list(records(path))


def lines_of(name, everyday):
    questions = {one["id"]: one["question"] for path in everyday.glob("*/practice.jsonl") for one in records(path)}
    lines = records(Path(__file__).with_name("everyday") / f"corrections-{name}.jsonl")
    return [line | {"question": questions[line["id"]]} for line in lines]


def pairs_of(line, strangers):
    """The kind of each pair, what is asked, and what was corrected."""
    question, wordings, misses = line["question"], line["wordings"], line["near_misses"]
    yield from (("wording", one, question) for one in wordings)
    yield from (("wording", one, other) for one, other in pairwise(wordings))
    yield from (("close wording", one, question) for one in line["close_wordings"])
    yield from (("near miss", one, question) for one in misses)
    yield from (("near miss", one, wordings[n % len(wordings)]) for n, one in enumerate(misses))
    yield from (("other", one, question) for one in strangers)


def examples(book, practice, lines, held_out):
    wiring = book._wiring
    reader, searcher = wiring.reader(), wiring.searcher(wiring.settings(), OWNER)
    others = [one for one in practice if "history" not in one and one["id"] not in held_out]
    for line in (line for line in lines if line["id"] in {one["id"] for one in practice}):
        rivals = [one["question"] for one in others if one["id"] != line["id"]]
        nearest = sorted(zip(reader.rank(line["question"], rivals), rivals, strict=True), reverse=True)
        for kind, *pair in pairs_of(line, [nearest[place][1] for place in STRANGERS]):
            asked, known = (searcher.in_snapshot(lambda at, one=one: at.understand(one, []).text) for one in pair)
            [relevance] = reader.rank(asked, [matching.as_passage(pair[1], line["answer"])])
            found = signals.compared(asked, known, line["answer"], reader, wiring.entailment())
            is_stopped = relevance < matching.LEAST_RELEVANCE or signals.surely_differ(asked, known)
            yield line["id"], kind, is_stopped, found


def logistic(rows, right, penalties):
    """Newton's method on standardised columns. Returns the weights of the columns as they are, and the bias."""
    mean, scale = rows.mean(0), rows.std(0) + 1e-9
    x, ridge = np.c_[(rows - mean) / scale, np.ones(len(rows))], np.diag([*penalties, 1e-3])
    weights = np.zeros(x.shape[1])
    for _ in range(10):
        p = 1 / (1 + np.exp(-x @ weights))
        weights -= np.linalg.solve((x.T * (p * (1 - p))) @ x + ridge, x.T @ (p - right) + ridge @ weights)
    return weights[:-1] / scale, weights[-1] - weights[:-1] @ (mean / scale)


def fit(found):
    ids, kinds, stopped, compared = zip(*found, strict=True)
    kinds, stopped, names = np.array(kinds), np.array(stopped), list(compared[0].signals)
    rows = np.array([[*one.signals.values(), *one.state] for one in compared])
    right = np.char.endswith(kinds, "wording").astype(float)
    penalties = [SIGNAL_PENALTY] * len(names) + [STATE_PENALTY] * (rows.shape[1] - len(names))
    folds, odds = np.unique(ids, return_inverse=True)[1] % FOLDS, np.zeros(len(rows))
    repeated = np.repeat(np.arange(len(rows)), np.where(kinds == "other", STRANGER_WEIGHT, 1))
    for fold in range(FOLDS):
        seen = repeated[folds[repeated] != fold]
        weights, bias = logistic(rows[seen], right[seen], penalties)
        odds[folds == fold] = np.exp(rows[folds == fold] @ weights + bias)
    for least in (0.3, 0.35, 0.4, 0.5, 0.7):
        matched = (odds / (1 + odds) >= least) & ~stopped
        print(least, *(f"{kind} {matched[kinds == kind].mean():.3f}" for kind in dict.fromkeys(kinds)), sep="  ")
    weights, bias = logistic(rows[repeated], right[repeated], penalties)
    rounded = [float(f"{one:.4g}") for one in weights]
    model = {"bias": round(bias, 4), "weights": dict(zip(names, rounded, strict=False)), "state": rounded[len(names) :]}
    Path(signals.__file__).with_name(signals.FITTED).write_text(json.dumps(model) + "\n")


def score(book, practice, lines, asked, matched, seconds):
    lines = [line for line in lines if line["id"] in {one["id"] for one in practice}]
    others = [one for one in practice if one["id"] not in {line["id"] for line in lines}]

    def answers(when):
        for one in others:
            started = time.process_time()
            answer = book.ask(one["question"], history=one.get("history"))
            seconds[when].append(time.process_time() - started)
            if when == "after":
                is_noted = any(note.code == "passage_overruled" for note in answer.warnings)
                count("other questions, noted as overruled", one["question"], is_noted, False)
            yield answer.text, answer.citations

    def count(kind, question, is_matched, is_wanted):
        asked[kind] += 1
        matched[kind] += is_matched
        if is_matched != is_wanted:
            print(f"{kind}: {question}", flush=True)

    before = list(answers("before"))
    made = {line["id"]: book.correct(line["question"], line["answer"]).id for line in lines}
    for one, old, new in zip(others, before, answers("after"), strict=True):
        count("other questions", one["question"], old != new, False)
    for line in lines:
        for kind in ("wordings", "close_wordings", "near_misses"):
            for question in line[kind]:
                cited, is_wanted = {one.document for one in book.ask(question).citations}, kind != "near_misses"
                count(kind, question, bool(cited & ({made[line["id"]]} if is_wanted else {*made.values()})), is_wanted)


def score_language(folder, lines, scratch):
    questions = {one["id"]: one["question"] for one in records(folder / "questions.jsonl")}
    asked, matched = Counter(), Counter()

    def count(kind, question, wanted=None):
        cited = {one.document for one in book.ask(question).citations} & {*made.values()}
        asked[kind] += 1
        matched[kind] += wanted in cited if wanted else bool(cited)
        if cited - {wanted}:
            print(f"{kind}: {question}", flush=True)

    with Book(scratch / folder.name) as book:
        book.add(folder / "docs")
        made = {line["id"]: book.correct(questions[line["id"]], "-", overrules=[]).id for line in lines}
        for question in (question for id, question in questions.items() if id not in made):
            count("other questions", question)
        for line in lines:
            half, own = "held out" if line["held_out"] else "for thresholds", made[line["id"]]
            for question in line["wordings"]:
                count(f"{half}, wordings", question, own)
            for question in line["near_misses"]:
                count(f"{half}, near misses", question)
            book.corrections.edit(own, question=line["wordings"][0], overrules=[])
            for question in line["near_misses"]:
                count(f"{half}, near misses of a wording", question)
    for kind, total in sorted(asked.items()):
        print(f"{folder.name}, {kind}: {matched[kind]} of {total} got a correction", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("everyday", type=Path)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--languages", action="store_true")
    options = parser.parse_args()
    if options.languages:
        lines = list(records(Path(__file__).with_name("everyday") / "corrections-xquad.jsonl"))
        with tempfile.TemporaryDirectory() as scratch:
            for language in dict.fromkeys(line["language"] for line in lines):
                own = [line for line in lines if line["language"] == language]
                score_language(options.everyday / f"xquad-{language}", own, Path(scratch))
        return
    fitting, held_out = (lines_of(name, options.everyday) for name in ("fitting", "held-out"))
    with tempfile.TemporaryDirectory() as scratch:
        each = books(options.everyday, Path(scratch))
        if options.fit:
            ids = {line["id"] for line in held_out}
            fit([one for book, practice in each for one in examples(book, practice, fitting, ids)])
            return
        asked, matched, seconds = Counter(), Counter(), {"before": [], "after": []}
        for book, practice in each:
            score(book, practice, held_out, asked, matched, seconds)
    for kind, total in asked.items():
        print(
            f"{kind}: {matched[kind]} of {total} got a correction, changed or were noted ({matched[kind] / total:.1%})"
        )
    print(*(f"CPU seconds for another question, {when}: {statistics.mean(one):.3f}" for when, one in seconds.items()))


if __name__ == "__main__":
    main()
