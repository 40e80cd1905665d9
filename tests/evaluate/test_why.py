"""A fault is planted at each of the eight stages, in a book with the real models."""

import os
import time

import pytest
from evaluate.measured import TOWNS, Saying, filler

from openbook import Book, Document, UsageError

QUESTION = "How long do refunds take?"
FACT = "Refunds take five business days."
OTHER = Document(id="gym.md", text="The gym in the basement opens at six.")


def test_nothing_is_blamed_when_the_answer_rests_on_the_text(handbook):
    found = handbook.why(QUESTION, "five business days")

    assert (found.stage, found.document) == (None, "handbook/shop/refunds.md")
    assert found.ranks == {"keyword": 1, "vector": 1, "fuse": 1, "rerank": 1, "context": 1}


def test_source_when_it_was_never_added(book):
    book.add([OTHER])

    assert book.why(QUESTION, FACT).stage == "source"
    assert book.why(QUESTION, FACT, source="refunds.md").stage == "source"


def test_source_when_the_file_changed_after_the_sync(book, tmp_path):
    file = tmp_path / "refunds.md"
    file.write_text("Refunds take 9 business days from the day that the parcel arrives.")
    book.add(file)
    file.write_text("Refunds take 5 business days from the day that the parcel arrives.")
    os.utime(file, (time.time() + 5, time.time() + 5))

    found = book.why(QUESTION, file.read_text())  # One figure apart from what the book holds.

    assert found.stage == "source"
    assert "openbook sync" in found.advice


def test_source_when_only_an_old_version_says_it(book):
    book.add([Document(id="refunds.md", text=FACT)])
    book.add([Document(id="refunds.md", text="Refunds are not given.")])

    found = book.why(QUESTION, FACT)

    assert found.stage == "source"
    assert "Version 1 of refunds.md" in found.advice


@pytest.mark.parametrize("name", ["help.md", "help.html"])
def test_source_when_the_named_file_never_said_it(quick, tmp_path, name):
    (tmp_path / name).write_text("<p>Welcome to the shop.</p>")
    quick.add(tmp_path / name)

    found = quick.why(QUESTION, FACT, source=name)

    assert (found.stage, found.document) == ("source", name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_parse_when_the_file_holds_what_its_text_lacks(book, tmp_path, encoding):
    page = tmp_path / "help.html"
    page.write_text(f"<html><body><p>Welcome to the shop.</p><script>show('{FACT}')</script></body></html>", encoding)
    book.add(page)

    found = book.why(QUESTION, FACT)

    assert (found.stage, found.document) == ("parse", "help.html")


@pytest.mark.parametrize(("name", "source"), [("refunds.pdf", None), ("scan-0042.pdf", "scan-0042.pdf")])
def test_parse_when_the_file_could_not_be_read(book, name, source):
    assert book.add([OTHER, Document(id=name, content=b"%PDF-1.7 cut short")]).failed

    found = book.why(QUESTION, FACT, source=source)

    assert (found.stage, found.document) == ("parse", name)
    assert book.why("Who audits us?", "Our auditor is in Bergen.").stage == "source"


def test_chunk_when_the_passage_is_cut_in_two(book):
    fact = f"{FACT} The days count from when the parcel reaches us. Public holidays in Norway are not business days."
    book.config("chunking.overlap", 0)
    book.config("chunking.size", 16)
    book.config("chunking.method", "fixed")
    book.add([Document(id="refunds.md", text=fact)])

    assert book.why(QUESTION, fact).stage == "chunk"

    book.config("chunking.size", 128)
    book.sync()
    assert book.why(QUESTION, fact).stage is None


def test_scope_names_the_permission_the_filter_or_the_time(any_book):
    any_book.add([OTHER])
    before = any_book.show(OTHER.id).versions[0].since
    any_book.add([Document(id="refunds.md", text=FACT, metadata={"team": "shop"})], allow=["support"])

    hidden = any_book.why(QUESTION, FACT, names=["staff"])
    filtered = any_book.why(QUESTION, FACT, names=["support"], where={"team": "hr"})
    early = any_book.why(QUESTION, FACT, at=before)

    assert [hidden.stage, filtered.stage, early.stage] == ["scope"] * 3
    assert "may not be seen by staff." in hidden.advice
    assert "--allow" in hidden.advice
    assert "'team'" in filtered.advice
    assert "--at" in early.advice
    assert any_book.why(QUESTION, FACT, names=["support"]).stage is None


def test_scope_when_only_an_older_copy_says_it(book):
    old, new = (f"# Refund policy\n\nRefunds take {days} business days.\n\n{filler(20, 0)}" for days in (9, 5))
    book.add([Document(id="refunds-2023.md", text=old, metadata={"date": "2023-01-01"})])
    book.add([Document(id="refunds-2025.md", text=new, metadata={"date": "2025-01-01"})])

    found = book.why(QUESTION, "Refunds take 9 business days.")

    assert (found.stage, found.answer) == ("scope", book.ask(QUESTION).text)
    assert "older copy of refunds-2025.md" in found.advice


def test_scope_when_the_named_document_is_an_identical_older_copy(book):
    text = f"# Refund policy\n\n{FACT}\n\n{filler(20, 0)}"
    book.add(
        [Document(id=f"refunds-{year}.md", text=text, metadata={"date": f"{year}-01-01"}) for year in (2023, 2025)]
    )

    found = book.why(QUESTION, source="refunds-2023.md")

    assert found.stage == "scope"
    assert "older copy of refunds-2025.md" in found.advice


def test_a_document_is_no_older_copy_because_its_id_ends_that_of_one(book):
    old, new = (f"# Refund policy\n\nRefunds take {days} business days.\n\n{filler(20, 0)}" for days in (9, 5))
    far = [Document(id=f"note/{town}", text=f"The {town} office files its refunds yearly.") for town in TOWNS]
    book.add([Document(id="2023/terms.md", text=old, metadata={"date": "2023-01-01"})])
    book.add([Document(id="2025/terms.md", text=new, metadata={"date": "2025-01-01"})])
    book.add([*far, Document(id="terms.md", text=OTHER.text)])

    assert "2023/terms.md" in book.search(QUESTION).warnings[0].message
    assert book.why(QUESTION, OTHER.text).stage in ("retrieve", "rerank")


def test_retrieve_when_others_crowd_it_out(book):
    decoys = [Document(id=f"faq/{n}", text=f"Customer {n} asked how long refunds take.") for n in range(15)]
    book.config("search.candidates", 3)
    book.add([*decoys, Document(id="bank.md", text="The bank needs a week.")])

    found = book.why(QUESTION, "The bank needs a week.")

    assert found.stage == "retrieve"
    assert (found.ranks["keyword"], found.ranks["fuse"]) == (None, 16)
    assert "search.candidates to 16" in found.advice


def test_rerank_when_the_reranker_buries_it(tmp_path):
    class Burying:
        def rerank(self, query, texts):
            return [-1.0 if "five" in text else 1.0 for text in texts]

    near = [Document(id=f"faq/{town}", text=f"People in {town} ask how long refunds take.") for town in TOWNS[:4]]
    far = [Document(id=f"note/{town}", text=f"The {town} office files its refunds yearly.") for town in TOWNS]
    with Book(tmp_path / "book", reranker=Burying()) as book:
        book.config("search.candidates", 20)
        book.add([*near, *far, Document(id="policy", text=FACT)])

        found = book.why(QUESTION, FACT)

    assert found.stage == "rerank"
    assert found.ranks["fuse"] <= 10 < found.ranks["rerank"]


def test_context_when_the_budget_leaves_it_out(tmp_path):
    late = "Refunds of gift cards come as store credit."
    first = f"{FACT} That is how long refunds take, in all of our shops and for all of our goods, the whole year round."
    with Book(tmp_path / "book", llm=Saying(f"{FACT} [1]")) as book:
        book.add([Document(id="refunds.md", text=f"{first} We are proud of it."), Document(id="gifts.md", text=late)])
        book.config("answer.context_tokens", 64)

        found = book.why(QUESTION, late)

        assert (found.stage, found.ranks["rerank"], found.ranks["context"]) == ("context", 2, None)
        assert "answer.context_tokens" in found.advice
        book.config("answer.context_tokens", 2000)
        assert book.why(QUESTION, late).stage == "answer"


@pytest.mark.parametrize("reply", ["I don't know.", "Refunds take 90 days. [1]"])
def test_answer_when_the_llm_had_it_and_did_not_use_it(tmp_path, reply):
    with Book(tmp_path / "book", llm=Saying(reply)) as book:
        book.add([Document(id="refunds.md", text=FACT)])

        found = book.why(QUESTION, FACT)

    assert (found.stage, found.ranks["context"]) == ("answer", 1)


def test_without_an_expectation_only_a_refusal_is_explained(handbook):
    assert handbook.why(QUESTION).stage is None
    assert handbook.why(QUESTION, where={"team": "nobody"}).stage == "scope"


def test_an_expectation_without_words_is_refused(handbook):
    with pytest.raises(UsageError) as raised:
        handbook.why(QUESTION, " ... ")
    assert raised.value.code == "bad_argument"


def test_the_command_prints_the_stage_and_the_ranks(handbook, cli):
    arguments = (
        "why",
        QUESTION,
        "--expect",
        "store credit",
        "--where",
        "team=hr",
        "--book",
        handbook.status().location,
    )

    assert cli(*arguments, "--json").json["stage"] == "scope"
    assert "Lost at: scope" in cli(*arguments).out
