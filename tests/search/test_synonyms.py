import pytest

from openbook import Document, OpenbookError, UsageError

PAGES = {
    "expenses": "# Expenses\n\nThe meal allowance is 35 euros a day. Receipts go to the finance team.",
    "launch": "# Falcon\n\nFalcon launches on 12 May 2031. Its budget is 40,000 euros.",
    "office": "# Office\n\nThe office opens at 8. Bicycles go in the cellar.",
}


@pytest.fixture
def filled(book):
    book.add([Document(id=name, text=text) for name, text in PAGES.items()])
    return book


def test_a_code_name_is_answered_once_it_is_a_synonym(filled):
    assert filled.ask("When does Bluebird launch?").refusal

    filled.synonyms.add("Bluebird", "Falcon")

    assert "12 May 2031" in filled.ask("When does Bluebird launch?").text
    history = [{"role": "user", "content": "When does bluebird launch?"}, {"role": "assistant", "content": "In May."}]
    assert "40,000" in filled.ask("What is its budget?", history=history).text
    assert "Question: When does Falcon launch?" in filled.prompt("When does Bluebird launch?")[-1]["content"]

    filled.synonyms.remove("bluebirds")

    assert filled.ask("When does Bluebird launch?").refusal
    assert filled.synonyms.list() == ()


def test_keywords_find_every_word_of_a_group(any_book):
    texts = {"a": "PTO is booked online.", "b": "Annual leave carries over.", "c": "年假可以结转。", "d": "Desks."}
    any_book.add([Document(id=name, text=text) for name, text in texts.items()], vectors=False)
    any_book.synonyms.add("PTO", "annual leave")

    assert any_book.synonyms.add("pto, 年假") == ("pto", "annual leave", "年假")
    for typed in ("pto", "Annual Leave", "我的年假"):
        assert {hit.document for hit in any_book.search(typed, mode="keyword", rerank=False).hits} == {"a", "b", "c"}


def test_a_column_is_found_by_its_synonym(book):
    rows = "".join(f"Shop {n},{n * 10}\n" for n in range(1, 41))
    book.add([Document(id="shops.csv", content=f"Shop,Revenue\n{rows}".encode())])
    book.synonyms.add("kerching", "revenue")

    assert "8,200" in book.ask("What is the total kerching?").text


def test_a_word_that_only_hidden_documents_hold_is_never_shown(book):
    book.add([Document(id="board", text="The Acme takeover closes in May.")], allow=["board"], vectors=False)
    book.add([Document(id="office", text="The office closes at six.")], vectors=False)
    book.synonyms.add("Bluebird", "Acme takeover")

    assert "Acme" not in repr(book.view(["staff"]).search("When does Bluebird close?", rerank=False))
    assert "Acme" in repr(book.view(["board"]).search("When does Bluebird close?", rerank=False).warnings)


def test_a_name_in_capitals_does_not_catch_the_small_word(book):
    book.add([Document(id="desk", text="The service desk is on floor two.")], vectors=False)
    book.synonyms.add("IT", "service desk")

    assert book.search("Where is IT?", mode="keyword").hits
    assert not book.search("Where is it?", mode="keyword").hits


def test_a_retry_that_worked_is_suggested_until_it_is_added(filled, cli):
    for asker in ("ada", "ben"):
        view = filled.view([], who=asker)
        assert view.ask("When does Bluebird launch?").refusal
        assert not view.ask("when does Falcon launch").refusal
    filled.view([], who="cy").ask("When does Kestrel launch?")  # Somebody else's success is not theirs.
    filled.view([], who="di").ask("When does Falcon launch?")
    filled.view([], who="cy").ask("Where do bicycles go?")  # Nor is another question a retry.

    assert [(one.words, one.times) for one in filled.synonyms.suggest()] == [(("Bluebird", "Falcon"), 2)]

    location = ("--book", filled.status().location)
    assert "Bluebird" in cli("synonyms", "suggest", *location).out
    assert cli("synonyms", "add", "Bluebird", "Falcon", *location).status == 0
    assert cli("synonyms", "list", "--json", *location).json == {"synonyms": [["Bluebird", "Falcon"]]}
    assert filled.synonyms.suggest() == ()


@pytest.mark.parametrize("words", [("PTO",), ("pto", "PTO"), ("time", "the"), ("x" * 101, "y"), (["a", "b"],)])
def test_what_can_be_no_group_is_refused(book, words):
    with pytest.raises(UsageError):
        book.synonyms.add(*words)
    with pytest.raises(OpenbookError, match="no synonym"):
        book.synonyms.remove("PTO")
