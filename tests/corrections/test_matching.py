"""A correction wins for its own question, however that is put, and for no other."""

import pytest
from evaluate.measured import Saying
from support import codes

from openbook import Book, Document
from openbook._answer.correcting.signals import surely_differ

PAGES = {
    "leave.md": "# Leave\n\nStaff get 25 days of annual leave. Interns get 10 days of annual leave. "
    "The team lead approves annual leave.\n\n## Study leave\n\nStudy leave is unpaid.",
    "travel.md": "# Travel\n\nThe hotel cap in Oslo is 150 euros. The hotel cap in Berlin is 120 euros.",
    "errors.md": "# Errors\n\nKX-4410 means that the tray is empty. KX-4411 means that the toner is low.",
    "parking.md": "# Parking\n\nVisitors park behind the warehouse.",
}
LEAVE, HOTEL, ERROR, STUDY, GERMAN = CORRECTED = (
    "How many days of annual leave do staff get?",
    "What is the hotel cap in Oslo?",
    "What does error KX-4410 mean?",
    "Is study leave paid?",
    "Wer genehmigt den Urlaub?",
)
ANSWERS = ("28 days.", "190 euros a night.", "The lid is open.", "Yes, in full.", "Die Teamleitung.")


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    with Book(tmp_path_factory.mktemp("office") / "book") as book:
        book.add([Document(id=name, text=text) for name, text in PAGES.items()])
        for question, answer in zip(CORRECTED, ANSWERS, strict=True):
            book.correct(question, answer, overrules=[])
        yield book


def given(book, *turns):
    """The corrected questions that the last turn's answer cites."""
    history = [{"role": "user", "content": turn} for turn in turns[:-1]]
    titles = (one.title or "" for one in book.ask(turns[-1], history=history).citations)
    return [title.removeprefix("Correction: ") for title in titles if title.startswith("Correction: ")]


@pytest.mark.parametrize(
    ("turns", "wanted"),
    [
        (["annual leave days for staff?"], LEAVE),
        (["how much anual leave do staff get"], LEAVE),
        (["max hotel price in oslo"], HOTEL),
        (["meaning of the kx-4410 error"], ERROR),
        (["do i get paid during study leave"], STUDY),
        (["wer genehmigt den urlaub"], GERMAN),
        (["What is the hotel cap in Berlin?", "And in Oslo?"], HOTEL),
        (["Is there study leave?", "Is it paid?"], STUDY),
        (["Where do visitors park?", "hotel cap in Oslo?"], HOTEL),
        (["Where do visitors park?", STUDY], STUDY),
    ],
)
def test_other_wordings_and_follow_ups_get_it(office, turns, wanted):
    assert given(office, *turns) == [wanted]


@pytest.mark.parametrize(
    "turns",
    [
        ["Who approves annual leave for staff?"],
        ["How many days of annual leave do interns get?"],
        ["How many days of sick leave do staff get?"],
        ["What is the hotel cap in Berlin?"],
        ["what is the hotel cap in bergen"],
        ["What is the meal cap in Oslo?"],
        ["What does error KX-4411 mean?"],
        ["How do I fix error KX-4410?"],
        ["Wann genehmigt man den Urlaub?"],
        [HOTEL, "And in Berlin?"],
        [LEAVE, "And interns?"],
        [LEAVE, "Who approves it?"],
        ["Is there annual leave?", "Is it paid?"],
    ],
)
def test_near_misses_do_not(office, turns):
    assert given(office, *turns) == []


def test_the_rest_of_a_question_goes_to_the_documents(office):
    *events, answer = office.stream(f"Where do visitors park? {HOTEL}")

    assert answer.text == "190 euros a night. [1] Visitors park behind the warehouse. [2]"
    assert [one.document for one in answer.citations] == ["@corrections/2", "parking.md"]
    assert tuple(events[1:]) == answer.sentences
    assert codes(office.ask(f"{HOTEL} Who founded the company?").warnings) == ["corrected", "side_not_found"]


def test_an_llm_is_not_asked_what_a_correction_answers(office):
    with Book(office.status().location, llm=Saying("The hotel cap in Oslo is 150 euros. [1]")) as book:
        assert book.ask("oslo hotel cap").text == "190 euros a night. [1]"
        assert book.prompt("oslo hotel cap") == []
        assert HOTEL not in book.prompt(f"Where do visitors park? {HOTEL}")[-1]["content"].splitlines()[-1]


@pytest.mark.parametrize(
    ("asked", "known", "differ"),
    [
        ("What was the budget in 2023?", "What was the budget in 2024?", True),
        ("Can I work 3 days at home?", "Can I work four days at home?", True),
        ("Can I work 4 days at home?", "Can I work four days at home?", False),
        ("What is the cap for grade A?", "What is the cap for grade C?", True),
        ("What is Mark Olsen's number?", "What is Mark Olson's number?", True),
        ("What is the rent in the Birch lease?", "What is the rent in the Cedar lease?", True),
        ("Which costs are not covered?", "Which costs are covered?", True),
        ("Why can't I park here?", "Why can I not park here?", False),
        ("When is payday for Canadian staff?", "When is payday for staff in Canada?", False),
    ],
)
def test_another_figure_or_name_or_a_lone_not_is_surely_another_question(asked, known, differ):
    assert surely_differ(asked, known) == surely_differ(known, asked) == differ
