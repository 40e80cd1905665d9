import json

import pytest
from evaluate.measured import Saying

from openbook import Book, Document, OpenbookError, UsageError
from openbook._evaluate.golden.sets import read_golden
from openbook._evaluate.questions.wording import question_from


@pytest.mark.parametrize("name", ["golden.csv", "golden.jsonl"])
def test_a_draft_is_a_golden_set_that_eval_reads_and_knows_for_a_draft(handbook, tmp_path, name):
    drafted = [one for one in handbook.questions(40, output=tmp_path / name) if "evidence" in one]

    assert {one["label"] for one in drafted} == {"model-labelled"}
    assert len({one["evidence"][0]["source"] for one in drafted[:5]}) == 5
    assert all(one["answers"][0] in one["evidence"][0]["quote"] for one in drafted)
    assert not any(one["answers"][0] in one["question"] for one in drafted)
    with Book(handbook.status().location, reranker=Flat()) as book:
        run = book.eval(tmp_path / name, generation=False)
    assert not run.missing
    assert run.intervals["retrieval"]["evidence_found"].questions == len(drafted)
    assert "model_labelled" in [warning.code for warning in run.warnings]
    with pytest.raises(UsageError, match="already exists"):
        handbook.questions(output=tmp_path / name)


class Flat:
    def rerank(self, query, texts):
        return [0.0] * len(texts)


@pytest.mark.parametrize(
    ("sentence", "language", "expected"),
    [
        ("Interns get four weeks of leave.", "en", ("Interns get how many weeks of leave?", "four weeks")),
        ("The firm moved to Bergen in 1998.", "en", ("The firm moved to Bergen in which year?", "1998")),
        ("A lease is a contract for renting land.", "en", ("What is a lease?", "a contract for renting land")),
        ("Mitarbeiter erhalten 25 Tage Urlaub.", "de", ("Mitarbeiter erhalten ____ Tage Urlaub?", "25")),
        ("员工每年有25天带薪假期。", "zh", ("员工每年有____天带薪假期?", "25")),
        ("It takes five days to reach the warehouse.", "en", None),
    ],
)
def test_a_rule_asks_for_a_figure_or_a_meaning(sentence, language, expected):
    worded = question_from(sentence, language)

    assert (worded and worded[1:]) == expected


def test_weak_questions_come_first_and_without_a_guessed_answer(stocked):
    book, _ = stocked
    book.feedback(book.search("Is there a dental plan?").trace, "down")
    book.search("A question that went well")

    first, *rest = book.questions(4)

    assert (first["question"], "answers" in first) == ("Is there a dental plan?", False)
    assert [bool(one["evidence"]) for one in rest] == [True] * 3


@pytest.mark.parametrize("name", ["golden.csv", "golden.jsonl"])
def test_a_downvoted_question_keeps_every_comment_and_its_asker(stocked, tmp_path, name):
    book, _ = stocked
    staff = book.view(["staff"])
    for comment in ("It is 30 now.", None, "=See the new plan"):
        staff.feedback(staff.search("Is there a dental plan?").trace, "down", comment)

    drafted, _ = book.questions(2, output=tmp_path / name)

    assert (drafted["comment"], drafted["as"]) == ("=See the new plan\nIt is 30 now.", ["staff"])
    assert "It is 30 now." in (tmp_path / name).read_text(encoding="utf-8")
    (golden, _), warnings = read_golden(tmp_path / name)
    assert (golden.names, [one.code for one in warnings]) == (("everyone", "staff"), ["model_labelled", "unlabelled"])


def test_a_view_drafts_from_nothing_that_it_may_not_see(quick):
    quick.add([Document(id="board", text="The chair gets 90 shares as a yearly bonus.")], allow=["board"])
    quick.feedback(quick.search("What is the chair's bonus?").trace, "down")

    with pytest.raises(OpenbookError) as raised:
        quick.questions(names=["staff"])
    assert raised.value.code == "nothing_drafted"


def test_an_llms_question_is_kept_only_if_the_passage_holds_its_answer(tmp_path, embedder):
    def reply(prompt):
        if "Refunds" in prompt:
            return "**Question:** When do I get my money back?\n**Answer:** five days."
        return "Question: When does the gym open?\nAnswer: at noon"

    with Book(tmp_path / "book", embedder=embedder, llm=Saying(reply)) as book:
        book.add(
            [Document(id="a", text="Hello. Refunds take five days."), Document(id="b", text="The gym opens at six.")]
        )

        [drafted] = book.questions()

    assert drafted["question"] == "When do I get my money back?"
    assert drafted["evidence"] == [{"source": "a", "quote": "Refunds take five days."}]


def test_the_command_prints_json_lines(handbook, cli):
    ran = cli("questions", "-n", 3, "--book", handbook.status().location)

    assert [json.loads(line)["label"] for line in ran.out.splitlines()] == ["model-labelled"] * 3


@pytest.mark.parametrize("name", ["golden.xlsx", "golden.tsv", "golden.json"])
def test_a_draft_is_not_written_under_another_formats_ending(quick, tmp_path, name):
    with pytest.raises(UsageError, match=r"\.csv or \.jsonl"):
        quick.questions(output=tmp_path / name)
    assert not (tmp_path / name).exists()
