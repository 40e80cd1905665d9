import pytest
from reader.reader_books import ask, book_of, cited, codes


@pytest.mark.parametrize(
    ("question", "document", "rent"),
    [
        ("What is the rent in birch-lease.md?", "birch-lease.md", "1,450"),
        ("What is the rent under the Alder lease?", "alder-lease.md", "1,200"),
    ],
)
def test_only_the_named_lease_is_cited(office, question, document, rent):
    answer = ask(office, question)

    assert cited(answer) == {document}
    assert rent in answer.text


@pytest.mark.parametrize("name", ["cedar-lease.md", "the Cedar lease"])
def test_a_lease_that_is_not_there_is_refused(office, name):
    assert ask(office, f"What is the rent in {name}?").refusal


def test_a_comparison_quotes_each_document_under_its_title(office):
    answer = ask(office, "Compare the notice periods of the Alder and Birch leases")

    assert answer.text == (
        "Alder lease: The notice period is three months. [1] Birch lease: The notice period is six months. [2]"
    )
    assert not answer.warnings


def test_a_comparison_says_which_side_was_not_found(office):
    answer = ask(office, "Compare the notice periods of the Alder and Cedar leases")

    assert cited(answer) == {"alder-lease.md"}
    assert any(warning.code == "side_not_found" and "Cedar" in warning.message for warning in answer.warnings)


def test_a_comparison_of_what_neither_says_is_refused(office):
    assert ask(office, "Compare the parking fees of the Alder and Birch leases").refusal


def test_two_things_in_one_document_are_compared(office):
    text = ask(office, "Compare parental leave for employees and interns").text

    assert "20 weeks" in text
    assert "four weeks" in text


def test_things_of_two_words_are_told_apart(office):
    text = ask(office, "What is the difference between parental leave and holiday leave?").text

    assert "weeks of parental leave" in text
    assert "25 days" in text


def test_a_short_document_is_summarised_whole_and_in_order(office):
    answer = ask(office, "Summarise the Birch lease")

    assert cited(answer) == {"birch-lease.md"}
    places = [answer.text.index(words) for words in ("Norte Ltd", "1,450", "six months", "the roof")]
    assert places == sorted(places)
    assert not answer.warnings


def test_a_long_document_is_summarised_from_start_to_end_with_a_warning(tmp_path):
    clauses = "\n\n".join(f"## Clause {n}\n\nThe tenant inspects room {n} every {n + 2} weeks." for n in range(60))
    with book_of({"lease.md": f"# Lease\n\n{clauses}\n", "menu.md": "Soup on Mondays."}, tmp_path) as book:
        answer = ask(book, "Summarise the lease")

    starts = [citation.start for citation in answer.citations]
    assert cited(answer) == {"lease.md"}
    assert starts == sorted(starts)
    assert starts[0] < len(clauses) * 0.15
    assert starts[-1] > len(clauses) * 0.85
    assert "partial_summary" in codes(answer)


@pytest.mark.parametrize(("form", "ending"), [("{}-lease.md", ""), ("{}", " leases")])
def test_a_comparison_of_too_many_documents_says_that_it_left_some_out(tmp_path, form, ending):
    trees = ["Alder", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Maple"]
    leases = {f"{tree}-lease.md": f"The notice period is {n + 2} months." for n, tree in enumerate(trees)}
    with book_of(leases, tmp_path) as book:
        six, seven = (
            ask(book, f"Compare the notice periods of the {', '.join(map(form.format, trees[:count]))}{ending}")
            for count in (6, 7)
        )

    assert (len(cited(six)), codes(six)) == (6, set())
    assert (len(cited(seven)), codes(seven)) == (6, {"side_not_found"})
