import pytest

from openbook import Book, Document


class SaysTheOlder:
    name = "older"

    def stream(self, messages):
        asked = messages[-1]["content"]
        yield f"The meal allowance is 30 euros a day. [{1 + (asked.index('€45') < asked.index('30 euros'))}]"


def pages(book, *texts, **second):
    dated = zip(("Travel policy", "Finance FAQ"), ("2030-03-01", "2031-01-15"), texts, ({}, second), strict=True)
    book.add(
        [
            Document(id=title, text=f"# {title}\n\n{text}", metadata={"date": day, **more.pop("metadata", {})}, **more)
            for title, day, text, more in dated
        ]
    )


def conflicts(answer):
    return [one for one in answer.warnings if one.code == "conflict"]


@pytest.mark.parametrize(
    ("question", "older", "newer"),
    [
        (
            "how much can i spend on meals",
            "The meal allowance is 30 euros a day.",
            "Meals are covered up to €45 a day.",
        ),
        ("how many days of leave do i get", "Staff get 25 days of annual leave.", "Employees get 28 days of leave."),
        ("when are expenses due", "Expense claims are due within 30 days.", "Send expense claims within two weeks."),
        ("what time does the office open", "The office opens at 8:00.", "Our office opens at 9am on weekdays."),
        ("when is the all hands", "The all hands is on Mondays.", "We hold the all hands every Thursday."),
        ("who approves travel", "Travel is approved by Maria Lopez.", "All travel is approved by Ken Adams."),
        ("meal allowance?", "The meal allowance is $30.", "The meal allowance was raised from $30 to $45."),
        (
            "how long must my password be",
            "Passwords must be at least 12 characters long.",
            "The minimum password length is 16 characters.",
        ),
    ],
)
def test_both_values_are_shown_with_their_dates(book, question, older, newer):
    pages(book, older, newer)

    answer = book.ask(question)

    assert answer.text == f"Finance FAQ (2031-01-15): {newer} [1] Travel policy (2030-03-01): {older} [2]"
    assert [one.quote for one in answer.citations] == [newer, older]
    assert "Finance FAQ (2031-01-15) and Travel policy (2030-03-01)" in conflicts(answer)[0].message


def test_a_sentence_of_the_same_form_on_another_matter_hides_no_conflict(book):
    older, newer = "Parking costs $40 a month.", "A space in the garage is 55 dollars per month."
    pages(book, older, f"## Where do I park?\n\n{newer}\n\n## Lockers\n\nA locker costs $8 a month.")

    answer = book.ask("How much is parking?")

    assert conflicts(answer)
    assert [one.quote for one in answer.citations] == [newer, older]


@pytest.mark.parametrize(
    ("question", "one", "other"),
    [
        ("when are claims due", "Expense claims are due within 14 days.", "Send expense claims within two weeks."),
        ("how many days of leave do i get", "Employees get 25 days of leave.", "Interns get 10 days of leave."),
        (
            "what is the limit on uploads",
            "The limit on uploads is 10 files, of at most 20 GB or 900 pages.",
            "The limit on an upload's preview is 50 pages.",
        ),
        ("what is the hotel cap", "The hotel cap in London is $200.", "The hotel cap in Paris is $150."),
        (
            "what is the meal allowance",
            "The meal allowance is 30 euros a day.",
            "The taxi allowance is 20 euros a day.",
        ),
        ("what is the meal allowance", "The meal allowance is $30 a day.", "The meal allowance is $150 a week."),
        (
            "how much is the meal allowance",
            "The meal allowance is $30, paid within 10 days.",
            "We pay the $30 meal allowance within 20 days.",
        ),
    ],
)
def test_the_same_value_or_another_matter_is_no_conflict(book, question, one, other):
    pages(book, one, other)

    answer = book.ask(question)

    assert (answer.refusal, conflicts(answer)) == (None, [])


@pytest.mark.parametrize("second", [{"allow": ["finance"]}, {"metadata": {"status": "draft"}}])
def test_a_hidden_document_or_a_draft_contradicts_nothing(book, second):
    pages(book, "The meal allowance is 30 euros a day.", "Meals are covered up to €45 a day.", **second)

    answer = book.view(["staff"]).ask("How much is the meal allowance?")

    assert "30 euros" in answer.text
    assert conflicts(answer) == []


def test_an_llm_that_gives_one_value_is_followed_by_both(tmp_path):
    with Book(tmp_path, llm=SaysTheOlder()) as book:
        pages(book, "The meal allowance is 30 euros a day.", "Meals are covered up to €45 a day.")

        _, *sentences, answer = book.stream("How much is the meal allowance?")

    assert tuple(sentences) == answer.sentences
    assert [one.text.partition(":")[0] for one in sentences[1:]] == [
        "Finance FAQ (2031-01-15)",
        "Travel policy (2030-03-01)",
    ]
    assert [answer.citations[one.citations[0]].document for one in sentences[1:]] == ["Finance FAQ", "Travel policy"]
    assert conflicts(answer)
