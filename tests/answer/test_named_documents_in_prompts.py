"""Which documents a question names, read against a real book's names."""

import pytest

from openbook import Book, Document

NAMES = [
    "Alder Street lease.md",
    "Birch Street lease.md",
    "contract-17.md",
    "contract-18.md",
    "annual-report-acme.md",
    "report-zenith.md",
    "2023/menu.md",
    "2024/menu.md",
    "lunch menu.md",
    "租约.md",
]


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    with Book(tmp_path_factory.mktemp("intent") / "book") as book:
        book.config("reranker", "none")
        text = "The price is {} euros. It is shown on index.html."
        book.add([Document(id=name, text=text.format(1000 + n)) for n, name in enumerate(NAMES)], vectors=False)
        yield book


def read(book, question):
    """The documents that reach the prompt."""
    prompt = "".join(message["content"] for message in book.prompt(question))
    return [name for n, name in enumerate(NAMES) if f"{1000 + n} euros" in prompt]


@pytest.mark.parametrize(
    ("question", "documents"),
    [
        ("What is the price in the Birch Street Lease Agreement?", ["Birch Street lease.md"]),
        ("what is the price in the birch lease for 2024?", ["Birch Street lease.md"]),
        ("Birch lease price?", ["Birch Street lease.md"]),
        ("What is the price in Alder Street lease.md?", ["Alder Street lease.md"]),
        ("What is the price under contract 18?", ["contract-18.md"]),
        ("Compare the price of contract 17 with contract 18", ["contract-17.md", "contract-18.md"]),
        ("Compare Alder and Birch leases on price", ["Alder Street lease.md", "Birch Street lease.md"]),
        ("What is the price in 2024/menu.md?", ["2024/menu.md"]),
        ("What is the price in lunch menu.md?", ["lunch menu.md"]),
        ("租约.md的price是多少？", ["租约.md"]),
        ("What is the price in the Cedar Street lease?", []),
        ("What is the price under contract 19?", []),
        ("What is the price in dinner.pdf?", []),
    ],
)
def test_only_the_named_documents_are_read(book, question, documents):
    assert read(book, question) == documents


@pytest.mark.parametrize(
    ("question", "document"),
    [
        ("What price is shown on index.html?", "menu.md"),
        ("Is the price in a .pdf?", "menu.md"),
        ("What is the price in the current lease?", "lease.md"),
        ("What is the price in Zenith's annual report?", "report-zenith.md"),
    ],
)
def test_a_word_that_only_looks_like_a_name_narrows_nothing(book, question, document):
    found = read(book, question)
    assert len(found) > 1
    assert any(name.endswith(document) for name in found)


def test_the_only_document_is_summarised_unless_another_is_named(tmp_path):
    with Book(tmp_path / "book") as book:
        book.add([Document(id="alder-lease.md", text="The price is 1000 euros.")])
        assert "1000 euros" in book.prompt("Summarise this document")[-1]["content"]
        assert book.ask("Summarise the Cedar lease").refusal == "document_not_found"
