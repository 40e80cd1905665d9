import json
import math
import random

import pytest
from evaluate.measured import Saying, library

from openbook import Book, OpenbookError, UsageError
from openbook._evaluate.eval.chance import changes, interval


class Contrary:
    """Turns the first stage's order upside down, and its winner most of all."""

    def rerank(self, query, texts):
        return [-1 / (rank + 1) ** 2 for rank in range(len(texts))]


def test_a_real_drop_is_caught_and_its_questions_are_listed(stocked, embedder, tmp_path):
    book, golden = stocked
    book.eval(golden, generation=False, save=tmp_path / "main.json")
    same = book.eval(golden[::-1], generation=False, baseline=tmp_path / "main.json")
    with Book(tmp_path / "quick", embedder=embedder, reranker=Contrary()) as spoilt:
        worse = spoilt.eval(golden, generation=False, baseline=tmp_path / "main.json")
    better = book.eval(golden, generation=False, baseline=worse)

    assert {change.verdict for change in same.comparison.changes} == {"noise"}
    assert (same.comparison.dropped, worse.comparison.dropped, better.comparison.dropped) == (False, True, False)
    fell = {one.id for one in worse.questions if one.scores["ndcg@10"] < 1}
    assert set(worse.comparison.changes[0].lost) == set(better.comparison.changes[0].won) == fell
    assert better.comparison.changes[0].verdict == "better"


def test_the_command_fails_when_documents_vanish_but_not_for_one_question(book, cli, tmp_path):
    documents, golden = library()
    book.config("reranker", "none")
    book.add(documents[:10])
    (tmp_path / "golden.jsonl").write_text("\n".join(map(json.dumps, golden[:10])))
    baseline = tmp_path / "main.json"
    command = ("eval", tmp_path / "golden.jsonl", "--no-generation", "--book", tmp_path / "book")
    assert cli(*command, "--save", baseline, "--json").json == json.loads(saved := baseline.read_text())

    book.remove(documents[0].id)
    assert cli(*command, "--baseline", baseline).status == 0

    for document in documents[1:7]:
        book.remove(document.id)
    ran = cli(*command, "--baseline", baseline, "--save", baseline)
    assert ran.status == 1
    assert golden[0]["question"] in ran.out.partition("Questions lost")[2]
    assert baseline.read_text() == saved


def test_a_run_with_a_failed_question_does_not_replace_its_baseline(stocked, embedder, tmp_path):
    def reply(prompt):
        if golden[0]["question"] in prompt:
            raise OpenbookError("It is down.", code="llm_unavailable")
        return "No answer."

    (book, golden), baseline = stocked, tmp_path / "main.json"
    book.eval(golden[:2], generation=False, save=baseline)
    saved = baseline.read_text()

    with Book(tmp_path / "quick", embedder=embedder, llm=Saying(reply)) as broken:
        run = broken.eval(golden[:2], baseline=baseline, save=baseline)

    assert (len(run.failed), baseline.read_text()) == (1, saved)


def test_a_baseline_of_other_questions_is_refused(stocked):
    book, golden = stocked
    renumbered = [one | {"id": other["id"]} for one, other in zip(golden[3:6], golden[:3], strict=True)]

    with pytest.raises(UsageError) as raised:
        book.eval(renumbered, generation=False, baseline=book.eval(golden[:3], generation=False))
    assert raised.value.code == "bad_baseline"


@pytest.mark.parametrize(("lost", "won"), [(5, 0), (9, 3), (30, 18)])
def test_p_is_that_of_the_sign_test_when_scores_are_right_or_wrong(lost, won):
    pairs = {str(n): (1.0, 0.0) if n < lost else (0.0, 1.0) for n in range(lost + won)}
    exact = sum(math.comb(lost + won, k) for k in range(won + 1)) / 2 ** (lost + won)

    assert changes({"correctness": pairs})[0].p == pytest.approx(exact, abs=0.005)


def test_more_wrong_refusals_are_worse():
    assert changes({"wrong_refusals": {str(n): (0.0, 1.0) for n in range(8)}})[0].verdict == "worse"


def test_watching_many_metrics_gives_no_more_false_alarms():
    noise = random.Random(0).random

    def alarmed():
        metrics = {str(metric): {str(n): (noise(), noise()) for n in range(10)} for metric in range(8)}
        return any(change.verdict == "worse" for change in changes(metrics))

    assert sum(alarmed() for _ in range(300)) / 300 < 0.08  # Eight separate tests would give about 0.34.


@pytest.mark.parametrize(("questions", "truth"), [(10, 0.9), (50, 0.5), (100, 0.95)])
def test_intervals_hold_the_truth_about_as_often_as_they_claim(questions, truth):
    runs = {right: interval([1.0] * right + [0.0] * (questions - right)) for right in range(questions + 1)}
    chances = {k: math.comb(questions, k) * truth**k * (1 - truth) ** (questions - k) for k in runs}

    assert sum(chances[right] for right, run in runs.items() if run.low <= truth <= run.high) > 0.92
    assert max(run.high - run.low for run in runs.values()) < 2 / math.sqrt(questions)
