import tempfile
import time

import pytest
from evaluate.measured import TOWNS, Counting, Saying, filler

from openbook import Book, Document, UsageError
from openbook._evaluate.golden.sets import read_golden
from openbook._evaluate.tune.tuning import _Case, _halves


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    return tmp_path / "temp"


def badly_cut(book):
    """Each rule runs on far past the words that find it, so small chunks lose most of it."""
    rules = {f"{town}{n}": f"The {town}{n} rule: {filler(7, town + str(n))}" for town in TOWNS for n in (1, 2)}
    for key, value in {"reranker": "none", "chunking.overlap": 0, "chunking.size": 16}.items():
        book.config(key, value)
    book.add([Document(id="rules.md", text="\n\n".join(rules.values()))])
    return [
        {"question": f"What is the {name} rule?", "evidence": [{"source": "rules.md", "quote": rule}]}
        for name, rule in rules.items()
    ]


def test_it_finds_a_real_gain_embeds_no_text_twice_and_leaves_the_book_alone(quick, embedder, scratch):
    golden = badly_cut(quick)
    before = quick.config(), quick.show("rules.md"), quick.report().tokens

    tuning = quick.tune(golden)

    assert tuning.recommended["chunking.size"] > 16
    assert tuning.held_out[0].verdict == "better"
    assert (tuning.choosing_questions, tuning.held_out_questions, tuning.applied) == (12, 12, False)
    tried = {key for trial in (*tuning.trials, *tuning.budgets) for key in trial.settings}
    assert tried == {"chunking.method", "chunking.size", "chunking.overlap", "search.fusion", "answer.context_tokens"}
    assert max(embedder.passages.values()) == max(embedder.questions.values()) == 1
    assert (quick.config(), quick.show("rules.md"), quick.report().tokens) == before
    assert not list(scratch.iterdir())


def test_apply_gives_the_book_what_was_measured_without_embedding_again(location):
    with Book(location, embedder=(embedder := Counting())) as book:
        golden = badly_cut(book)
        before = book.eval(golden, generation=False).retrieval["evidence_found"]

        tuning = book.tune(golden, tries={"chunking.size": [128]}, apply=True)

        assert (tuning.applied, book.config("chunking.size")) == (True, {"chunking.size": 128})
        assert max(embedder.passages.values()) == 1
        assert book.sync().embedded == 0
        measured = (tuning.trials[1].quality + tuning.held_out[0].after) / 2
        assert before < book.eval(golden, generation=False).retrieval["evidence_found"] == pytest.approx(measured)


def test_a_lead_that_only_the_choosing_half_shows_is_called_noise(quick):
    golden = badly_cut(quick)
    for one in _held_out(golden):  # Their evidence is now short enough for any chunk.
        one["evidence"][0]["quote"] = one["evidence"][0]["quote"].partition(":")[0]

    tuning = quick.tune(golden, tries={"chunking.size": [128]}, apply=True)

    assert tuning.chosen == {"chunking.size": 128}
    assert (tuning.recommended, tuning.applied) == ({}, False)
    assert "noise" in tuning.advice
    assert quick.config("chunking.size") == {"chunking.size": 16}


def _held_out(golden):
    return [golden[case.golden.line - 1] for case in _halves([_Case(one, []) for one in read_golden(golden)[0]])[1]]


def test_an_llm_gets_a_larger_budget_when_the_evidence_does_not_fit(tmp_path, embedder):
    with Book(tmp_path / "book", embedder=embedder, llm=(llm := Saying(""))) as book:
        golden = badly_cut(book)
        book.config("chunking.size", 128)
        book.config("answer.context_tokens", 64)
        book.sync()

        tuning = book.tune(golden, tries={"answer.context_tokens": [500]})

    assert tuning.recommended == {"answer.context_tokens": 500}
    assert not llm.prompts


def test_only_documents_in_scope_are_cut_and_embedded(quick, embedder):
    golden = badly_cut(quick)
    quick.add([Document(id="board.md", text=f"Bonus. {filler(5, 0)}".replace("day", "secret"))], allow=["board"])
    embedder.passages.clear()

    quick.tune(golden, tries={"chunking.size": [128]}, names=["staff"])

    assert embedder.passages
    assert not any("secret" in passage for passage in embedder.passages)


def test_scratch_files_go_when_it_is_interrupted(quick, scratch):
    def interrupt(progress):
        assert list(scratch.iterdir())
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        quick.tune(badly_cut(quick), progress=interrupt)

    assert not list(scratch.iterdir())


def test_a_remembered_score_still_counts_its_time(tmp_path, embedder):
    class Slow:
        pairs = 0

        def rerank(self, query, texts):
            self.pairs += len(texts)
            time.sleep(0.002 * len(texts))
            return [0.0] * len(texts)

    with Book(tmp_path / "book", embedder=embedder, reranker=(slow := Slow())) as book:
        golden = badly_cut(book)[:4]
        book.config("search.candidates", 20)
        tuning = book.tune(golden, tries={"search.candidates": [10]})

    assert slow.pairs == 4 * 20
    assert tuning.trials[1].seconds >= 0.002 * 10


@pytest.mark.parametrize("tries", [{"llm": ["x"]}, {"chunking.size": [3]}, {"chunking.size": "128"}, {"sise": [1]}])
def test_a_bad_value_is_refused_before_any_trial(stocked, tries):
    with pytest.raises(UsageError, match=next(iter(tries))):
        stocked[0].tune(stocked[1], tries=tries, progress=lambda _: pytest.fail("A trial began."))


def test_the_command_prints_quality_against_latency(handbook, cli, tmp_path):
    (tmp_path / "g.csv").write_text(
        "question,source\nHow long do refunds take?,refunds.md\nWhen is the gym open?,office.html"
    )

    ran = cli("tune", tmp_path / "g.csv", "--try", "search.candidates=2,3", "--book", handbook.status().location)

    assert ran.status == 0
    assert "search.candidates=3" in ran.out
    assert "no gain beyond noise" in " ".join(ran.out.split())
