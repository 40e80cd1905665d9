import pytest
from reader.reader_books import ask, book_of, cited

LEAVE = "How much parental leave do employees get?"


@pytest.mark.parametrize("follow_up", ["And interns?", "What about interns?", "and for interns"])
def test_a_fragment_takes_the_rest_from_the_turn_before(office, follow_up):
    assert ask(office, follow_up, LEAVE).text == "Interns get four weeks of parental leave. [1]"


def test_a_run_of_fragments_keeps_its_subject(office):
    answer = ask(office, "And grade A?", "Hotel cap for grade C in Oslo?", "And grade B?")

    assert answer.text.startswith("Grade: A; Oslo: €260")


def test_a_fragment_may_name_another_document(office):
    answer = ask(office, "And the Birch lease?", "What is the notice period in the Alder lease?")

    assert answer.text == "The notice period is six months. [1]"


def test_a_pronoun_keeps_the_name_that_was_refused(office):
    assert ask(office, "How long does it take?", "What does shipping to Japan cost?").refusal


def test_a_pronoun_points_at_the_turn_before(office):
    assert "three months" in ask(office, "How long does it last?", "Can I take a sabbatical?").text


@pytest.mark.parametrize(
    ("earlier", "follow_up"),
    [(LEAVE, "And contractors?"), (LEAVE, "Is it taxed?"), ("What does shipping to Norway cost?", "And to Japan?")],
)
def test_a_follow_up_with_no_answer_does_not_get_the_last_one_again(office, earlier, follow_up):
    assert ask(office, follow_up, earlier).refusal


@pytest.mark.parametrize("question", ["When is the gym open?", "And when is the gym open?", "Is there a gym?"])
def test_a_new_subject_leaves_the_history_behind(office, question):
    answer = ask(office, question, LEAVE, "And interns?", "How many holiday days carry over?")

    assert answer.text == "The gym is open from 6:00 to 22:00 on weekdays. [1]"


@pytest.mark.parametrize("follow_up", ["What about the gym?", "and the gym", "how about dogs?"])
def test_a_fragment_on_another_subject_drops_the_history(office, follow_up):
    assert cited(ask(office, follow_up, LEAVE)) == {"office.md"}


@pytest.mark.parametrize("between", [[], ["thanks"]])
def test_a_pronoun_is_about_the_subject_before_and_not_its_neighbour(office, between):
    text = ask(office, "Is it paid?", LEAVE, *between).text

    assert "at full pay" in text
    assert "holiday" not in text


@pytest.mark.parametrize("follow_up", ["And for interns?", "What about interns?"])
def test_a_fragment_does_not_borrow_another_subjects_answer(office, follow_up):
    assert ask(office, follow_up, "How many days of holiday do employees get?").refusal


def test_a_pronoun_finds_the_sentence_after_the_one_that_named_it(tmp_path):
    text = (
        "# Errors\n\nError KX-4410 means that the disk is full. Delete old logs and restart the service.\n\n"
        "Error KX-5520 means that the licence has expired. Upload a new key.\n"
    )
    with book_of({"errors.md": text}, tmp_path) as book:
        answer = ask(book, "How do I fix it?", "What is KX-4410?")

    assert "Delete old logs" in answer.text
    assert "Upload" not in answer.text


@pytest.mark.parametrize(
    ("page", "unit"),
    [
        ("# Hotel caps\n\nAll amounts are in euros per night.\n\n{}", "euros per night"),
        ("# Hotel caps\n\n{}\nBook early. Caps are in euros per night.", "euros per night"),
        ("# Travel\n\n## Hotel caps (EUR per night)\n\n{}", "EUR per night"),
    ],
)
def test_a_chain_keeps_every_step_and_the_row_comes_with_its_unit(tmp_path, page, unit):
    table = "| Grade | Oslo | Berlin |\n|---|---|---|\n| A | 260 | 210 |\n| B | 220 | 180 |\n| C | 190 | 150 |\n"
    with book_of({"travel.md": page.format(table)}, tmp_path) as book:
        text = ask(book, "And in Berlin?", "Hotel cap for grade A in Oslo?", "And grade C?").text

    assert text.startswith("Grade: C;")
    assert "Berlin: 150" in text
    assert unit in text
    assert "Grade: A" not in text


@pytest.mark.parametrize(
    ("turns", "wanted"),
    [
        (["Who is the fire warden?", "her extension?", "and Mark's?"], "2290"),
        (["how long is study leave", "is it paid", "and adoption leave?"], "80%"),
        (["how long is study leave", "is it paid"], "It is unpaid."),
        (["What is PRN-2207?", "how do I fix it?", "and PRN-2270?"], "cartridge"),
        (["mileage rate in 2023?", "and now?"], "35 cents"),
    ],
)
def test_a_follow_up_may_change_what_a_pronoun_stood_for(tmp_path, turns, wanted):
    files = {
        "contacts.md": "Karin Lund is the fire warden. Her extension is 4417.\n\n"
        "Mark Olsen manages the night shift. His extension is 2290.",
        "leave.txt": "Adoption leave lasts 14 weeks. It is paid at 80% of salary.\n\n"
        "Study leave lasts 6 days. It is unpaid.",
        "errors.md": "PRN-2207 means the queue is locked. Restart the spooler.\n\n"
        "PRN-2270 means the toner is empty. Order a cartridge from facilities.",
        "2023/mileage.md": "# Mileage\n\nThe mileage rate is 30 cents.",
        "2024/mileage.md": "# Mileage\n\nThe mileage rate is 35 cents.",
    }
    with book_of(files, tmp_path) as book:
        assert wanted in ask(book, turns[-1], *turns[:-1]).text
