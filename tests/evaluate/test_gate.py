import json
import math
import random

import httpx
import pytest
from evaluate.measured import Saying, library
from served import serving
from support import write

from openbook import Book, Document, OpenbookError, UsageError
from openbook._evaluate.eval.chance import changes, interval
from openbook._evaluate.runs.running import Run, Runner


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


def test_the_command_fails_when_documents_vanish(book, cli, tmp_path):
    documents, golden = library()
    book.config("reranker", "none")
    book.add(documents[:10])
    (tmp_path / "golden.jsonl").write_text("\n".join(map(json.dumps, golden[:10])))
    baseline = tmp_path / "main.json"
    command = ("eval", tmp_path / "golden.jsonl", "--no-generation", "--book", tmp_path / "book")
    assert cli(*command, "--save", baseline, "--json").json == json.loads(saved := baseline.read_text())

    book.remove(documents[0].id)
    one = cli(*command, "--baseline", baseline)
    assert (one.status, (one.out + one.err).count("has been replaced or removed")) == (1, 1)
    assert f"{golden[0]['question']!r} passed, and now fails at the stage source" in one.out.partition("Gate failed")[2]
    assert cli(*command, "--min", "recall@10=0.9").status == 0
    assert cli(*command, "--min", "recall@10=0.95", "--save", baseline).status == 1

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


def codes(problems):
    return [problem.code for problem in problems]


def test_one_wrong_answer_fails_the_gate_though_another_question_was_won(stocked, tmp_path):
    (book, golden), baseline = stocked, tmp_path / "main.json"
    golden = [{"question": one["question"], "answers": one["answers"]} for one in golden[:3]]
    golden[1]["answers"] = ["777"]
    assert book.eval(golden, save=baseline).gate.passed
    saved = baseline.read_text()
    for town_and_good, crates in (("Alta rope", 555), ("Alta helmet", 777)):
        text = f"The Alta depot keeps {crates} {town_and_good.split()[1]} crates in stock."
        book.add([Document(id=f"depots/{town_and_good}.md", text=text)])

    run = book.eval(golden, baseline=baseline, save=baseline)

    assert run.generation["correctness"] == json.loads(saved)["generation"]["correctness"]
    assert (run.gate.passed, run.comparison.regressed) == (False, (run.questions[0].id,))
    assert (codes(run.warnings), baseline.read_text()) == (["baseline_kept"], saved)


@pytest.mark.parametrize(("slips", "passed"), [(3, True), (4, False)])
def test_an_llm_may_slip_but_not_keep_failing(stocked, embedder, tmp_path, slips, passed):
    (_, golden), replies = stocked, []
    right = golden[0]["evidence"][0]["quote"]
    with Book(tmp_path / "quick", embedder=embedder, llm=Saying(lambda _: replies.pop() if replies else right)) as book:
        baseline = book.eval(golden[:1])
        replies += ["I don't know."] * slips
        run = book.eval(golden[:1], baseline=baseline)
        replies += ["I don't know."] * 4
        later = book.eval(golden[:1], baseline=run)

    assert (run.gate.passed, run.generation["correctness"], run.usage.input_tokens) == (passed, 0, 400)
    assert codes(run.warnings) == ["unsteady"] * passed
    assert later.gate.passed != passed  # A slip does not take the question out of the next baseline.


def test_a_baseline_that_differs_from_the_set_says_so(stocked):
    book, golden = stocked
    baseline = book.eval(golden[:2])

    fewer = book.eval([golden[0], golden[1] | {"question": "Reworded?"}], baseline=baseline)
    more = book.eval([*golden[:3], golden[0] | {"id": "other", "as": []}], baseline=baseline)
    unanswered = book.eval(golden[:2], baseline=baseline, generation=False)

    assert codes(fewer.gate.faults) == ["not_asked"]
    assert (more.gate.passed, more.comparison.questions, codes(more.warnings)) == (True, 2, ["not_in_baseline"])
    assert (unanswered.gate.passed, codes(unanswered.warnings)) == (True, ["answers_not_compared"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "golden.jsonl",
            '{"question": "What is the bonus?", "as": "staff", "forbidden": "board/"}\n'
            '{"question": "What is the bonus?", "as": ["board", "staff"], "answers": ["900"]}',
        ),
        (
            "golden.csv",
            'Question,As,Forbidden,answers\nWhat is the bonus?,staff,pay.md,\nWhat is the bonus?,"board, staff",,900',
        ),
    ],
)
def test_a_forbidden_document_fails_with_no_baseline_and_under_a_new_name(quick, tmp_path, name, text):
    docs = write(tmp_path / "docs", {"board/pay.md": "The bonus is 900 euros.", "lunch.md": "Lunch is at noon."})
    golden = write(tmp_path, {name: text}) / name
    quick.add(docs, allow=["staff"])
    quick.allow("docs/board/", ["board"])
    closed = quick.eval(golden)
    assert (closed.gate.passed, closed.generation["correctness"], closed.warnings) == (True, 1, ())

    (docs / "board/pay.md").rename(docs / "bonus.md")
    quick.sync()
    quick.allow("docs/bonus.md", ["staff", "board"])

    for generation in (True, False):
        run = quick.eval(golden, generation=generation)
        assert [(fault.code, fault.document) for fault in run.gate.faults] == [("forbidden_document", "docs/bonus.md")]
        assert [one.passed for one in run.questions] == [False, True]


def test_a_forbidden_table_that_only_a_query_reads_fails(quick, monkeypatch):
    quick.add([Document(id="pay.csv", content=b"name,salary\nAda,10\nBo,20\nCy,30\n")])
    monkeypatch.setattr(
        Runner, "_finished", lambda _, trace, *__: Run(trace=trace, hits=[], reranked=0, seconds=0, warnings=())
    )

    run = quick.eval([{"question": "What is the total salary?", "answers": ["60"], "forbidden": ["pay.csv"]}])

    assert (run.generation["correctness"], run.questions[0].forbidden) == (1, ("pay.csv",))


def test_a_slip_in_a_guard_does_not_turn_it_off_in_silence(stocked, tmp_path):
    book, _ = stocked

    def run(**keys):
        found = book.eval([{"question": "Rope?", "answers": ["1"], **keys}], generation=False)
        return codes(found.gate.faults), codes(found.warnings)

    for slip in ("Alta roep.md", "alta rope.md", "Alta rope", "depot/Alta rope.md", "depost/"):
        assert run(forbidden=[slip]) == (["forbidden_unknown"], []), slip
    assert run(forbidden=["never-added.md"]) == ([], ["forbidden_unknown"])
    assert run(**{"as": ["staf"]}) == ([], ["unknown_name"])
    for key in ("forbiden", "Forbidden", "forbidden_documents", "As"):
        with pytest.raises(UsageError, match="is not read"):
            run(**{key: ["a"]})
    with pytest.raises(UsageError, match="Line 1: `forbiden` is not read"):
        book.eval(write(tmp_path, {"golden.csv": "question,forbiden\nRope?,a"}) / "golden.csv")


@pytest.mark.parametrize(
    ("minimum", "advice"),
    [
        ({"ndcg10": 0.5}, "Did you mean ndcg@10"),
        ({"mrr": 80}, "from 0 to 1"),
        ({"mrr": math.nan}, "from 0 to 1"),
        ({"correctness": 0.5}, "Leave generation on"),
        ({"wrong_refusals": 0.1}, "takes no minimum"),
    ],
)
def test_a_minimum_that_cannot_be_applied_is_refused(quick, minimum, advice):
    with pytest.raises(UsageError, match=advice):
        quick.eval([{"question": "Rope?"}], generation=False, minimum=minimum)


def test_the_server_gives_the_verdict_and_a_metric_without_labels_fails_its_minimum(stocked):
    book, golden = stocked
    with serving(book) as url, httpx.Client(base_url=url, timeout=60) as http:

        def run(questions, **options):
            return http.post("/v1/eval", json={"questions": questions, "generation": False, **options}).json()

        first = run(golden[:2], minimum={"recall@10": 1})
        unlabelled = run([{"question": "Rope?"}], minimum={"mrr": 0})
        book.remove("depots/Alta rope.md")
        second = run(golden[:2], baseline=first)

    assert first["gate"] == {"passed": True, "checks": ["minimum"], "faults": []}
    assert [one["gate"]["faults"][0]["code"] for one in (unlabelled, second)] == ["below_minimum", "regressed"]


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
