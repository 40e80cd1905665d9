"""Documents as a drive holds them: spaces in their names, and words that the question does not repeat."""

import pytest
from reader.reader_books import ask, book_of, cited

ALDER, BIRCH = "Alder Lease (signed).md", "Birch Lease (signed).md"


def lease(name, rent, notice):
    return (
        f"# {name} Lease\n\n## Parties\n\nThis lease is between {name} Properties and Fjell AS.\n\n"
        f"## Rent\n\nThe rent is {rent} euros per month.\n\n"
        f"## Notice\n\nEither party may end the lease with {notice} months of written notice.\n"
    )


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    files = {
        ALDER: lease("Alder", "2,400", "three"),
        BIRCH: lease("Birch", "1,900", "six"),
        "all-hands.md": "# Q3\n\n- Revenue grew 12%\n- We hired 14 people\n\nThe gym is open from 6:00 to 22:00.\n",
        "live.yaml": "server:\n  timeout: 30\n",
        "staging.yaml": "server:\n  timeout: 60\n",
    }
    with book_of(files, tmp_path_factory.mktemp("drive")) as book:
        yield book


@pytest.mark.parametrize(
    ("turns", "document", "words"),
    [
        (["What is the notice period of the Alder lease?"], ALDER, "three months"),
        (["How much notice does the Birch lease require?"], BIRCH, "six months"),
        (["What does all-hands.md say about revenue?"], "all-hands.md", "12%"),
        (["What is in all-hands.md?"], "all-hands.md", "14 people"),
        (["What is the timeout in staging.yaml?"], "staging.yaml", "60"),
        (["What is the timeout in live.yaml?"], "live.yaml", "30"),
        (["What is the rent in the Alder lease?", "And the Birch lease?"], BIRCH, "1,900"),
        (["What is the notice in the Alder lease?", "And the Birch lease?", "And the rent?"], BIRCH, "1,900"),
        (["What is the rent in the Alder lease?", "And the gym?"], "all-hands.md", "6:00"),
    ],
)
def test_the_answer_comes_from_the_document_that_is_meant(drive, turns, document, words):
    answer = ask(drive, turns[-1], *turns[:-1])

    assert cited(answer) == {document}
    assert words in answer.text


def test_another_period_is_refused(drive):
    assert ask(drive, "What is the probation period in the Alder lease?").refusal


@pytest.mark.parametrize(
    "question", ["What is the notice period?", f"Compare the notice periods in {ALDER} and {BIRCH}"]
)
def test_two_leases_that_both_answer_are_each_named(drive, question):
    text = ask(drive, question).text

    assert "Alder Lease: Either party may end the lease with three months" in text
    assert "Birch Lease: Either party may end the lease with six months" in text
