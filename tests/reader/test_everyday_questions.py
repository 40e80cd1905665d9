"""Questions as people type them: in their own words, with their own details, about days, clauses and editions."""

import pytest
from reader.reader_books import ask, book_of, cited, codes

from openbook import Document

FILES = {
    "time-off.md": "# Time off\n\n## Vacation\n\nEveryone gets 15 days of paid vacation. Ask your manager first.\n\n"
    "## Sickness\n\nStay at home if you are ill. A doctor's note is needed from the fourth day.\n",
    "expenses.md": "# Expenses\n\n## Company card\n\nKeep the receipt for any purchase over $75. Cards are issued by "
    "Finance.\n\n## Travel\n\nBook flights through Wayfarer Travel, on 555-0142.\n\n## Meals\n\nDinner is paid for "
    "on overnight trips. However, alcohol is never covered.\n",
    "terms.md": "# Supply terms\n\n1.1 The supplier delivers weekly.\n\n1.2 Goods remain the supplier's until paid for."
    "\n\n2.1 Invoices are due in 14 days.\n\n2.2.1 Late fees are 2%, as clause 2.1 explains.\n",
    "log.md": "# Inspection log\n\nOn 8 March 2026 the boiler was inspected.\n\n"
    "On 18 March 2026 the lift was inspected.\n",
    "deliveries.csv": "Date,Delivered\n2026-04-05,Paper\n2026-04-15,Toner\n2026-05-04,Chairs\n",
    "2023/rules.md": "# Club rules\n\nThe membership fee is 30 euros.\n",
    "2024/rules.md": "# Club rules\n\nThe membership fee is 35 euros.\n",
    "2025/rules.md": "# Club rules\n\nThe membership fee is 45 euros.\n",
    "history.md": "# Our history\n\nIn 2023 revenue was 41 million euros. In 2024 the firm opened a depot.\n",
    "remote.md": "# Remote work policy\n\nEffective 1 January 2025\n\nStaff may work from home two days a week.\n",
    "remote-next.md": "# Remote work policy\n\nEffective 1 January 2099\n\n"
    "Staff may work from home four days a week.\n",
    "mileage-v2.md": "# Mileage policy\n\nVersion 2\n\nThe mileage rate is 30 cents a kilometre.\n",
    "mileage-v3.md": "# Mileage policy\n\nVersion 3, DRAFT, not approved\n\n"
    "The mileage rate is 42 cents a kilometre.\n",
    "shop.md": "# Shop\n\nShipping to Norway costs 9 euros.\n",
    "lab.md": "# Laboratory\n\nThe dose of sodium nitrate is 5 mg.\n\nMethanol is stored in cabinet four.\n\n"
    "The extension of Dr Hansen is 4471.\n",
    "notes/ledger.md": "---\naliases: [Bluebird]\ntags: [quarterly-close]\n---\n# Ledger migration\n\n"
    "The move to the new accounting system is led by Priya, and ends in October.\n",
    "kantine.md": "# Kantine\n\nDie Kantine ist von elf bis vierzehn Uhr geöffnet. Gäste zahlen an der Kasse mit der "
    "Karte. Das Essen wird jeden Tag frisch gekocht.\n",
}


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    with book_of(FILES, tmp_path_factory.mktemp("company")) as book:
        yield book


@pytest.mark.parametrize(
    ("question", "wanted", "unwanted"),
    [
        ("how much pto do we get", "15 days of paid vacation", "doctor"),
        ("travel agent phone number", "555-0142", "receipt"),
        ("bought a $40 mouse in Lisbon on the company card, do I need a receipt", "any purchase over $75", "flights"),
        ("Do I need a receipt for a $40 mouse that I bought in Lisbon?", "any purchase over $75", "flights"),
        (
            "Hi, Noor here from the Leeds office. I woke up on 3 March with a fever, and my son Sam has it too. We had "
            "to cancel a £200 weekend in York. When do I need a note from the doctor? Thanks!",
            "from the fourth day",
            "vacation",
        ),
        ("What was inspected on 2026-03-08?", "boiler", "lift"),
        ("what was inspected on march 18th", "lift", "boiler"),
        ("What was delivered on 5 April 2026?", "Paper", "Toner"),
        ("What was delivered on April 15, 2026?", "Toner", "Paper"),
        ("What was the membership fee in 2024?", "35 euros", "45"),
        ("What is the membership fee?", "45 euros", "35"),
        ("I joined in 2023. What is the membership fee?", "45 euros", "30"),
        ("What was the revenue in 2023?", "41 million", "depot"),
        ("How many days can I work from home?", "two days", "four"),
        ("How many days can staff work from home in 2099?", "four days", "two"),
        ("What is the mileage rate?", "30 cents", "42"),
        ("What is the mileage rate in the draft?", "42 cents", "30"),
        ("What is the dose of sodium nitrate?", "5 mg", "cabinet"),
        ("what is the mileage rate under the proposed policy", "42 cents", "30"),
        ("What is Bluebird?", "accounting system", "Hansen"),
        ("Who leads Bluebird?", "Priya", "Hansen"),
        ("quarterly-close", "accounting system", "Hansen"),
        ("Wann ist die Kantine geöffnet?", "von elf bis vierzehn Uhr", "Kasse"),
    ],
)
def test_the_passage_that_is_meant_is_quoted(company, question, wanted, unwanted):
    answer = ask(company, question)

    assert answer.refusal is None
    assert wanted in answer.text
    assert unwanted not in answer.text
    assert answer.nearest == ()


def test_a_sentence_comes_with_its_exception(company):
    assert "However, alcohol is never covered." in ask(company, "is dinner paid for on trips").text


@pytest.mark.parametrize("question", ["What does clause 2.1 say?", "§2.1", "what does section 2.1. say"])
def test_a_clause_is_quoted_alone(company, question):
    assert ask(company, question).text == "2.1 Invoices are due in 14 days. [1]"


@pytest.mark.parametrize(
    "question",
    ["What was the revenue in 2024?", "What was inspected on 2026-03-09?", "What does clause 7.4 say?"],
)
def test_another_year_day_or_clause_is_no_answer(company, question):
    assert ask(company, question).refusal == "declined"


@pytest.mark.parametrize(
    ("question", "other"),
    [
        ("How much does shipping to Japan cost?", "Norway"),
        ("I need shipping to Brazil. How much is it?", "Norway"),
        ("What is the dose of sodium nitrite?", "nitrate"),
        ("Where is methanal stored?", "Methanol"),
        ("What is the extension of Dr Hanson?", "Hansen"),
        ("whats dr hanson's extension", "Hansen"),
    ],
)
def test_a_near_miss_is_refused_and_the_other_is_offered(company, question, other):
    answer = ask(company, question)

    assert answer.refusal == "declined"
    assert repr(other) in answer.text
    assert other in answer.nearest[0].quote
    assert "searched_for" not in codes(answer)


def test_a_refusal_on_another_subject_offers_nothing_and_says_what_to_try(company):
    answer = ask(company, "Who painted the Mona Lisa?")

    assert (answer.refusal, answer.nearest) == ("declined", ())
    assert "Try other words" in answer.text


@pytest.mark.parametrize("typed", ["a", "and", "what about", "???"])
def test_words_that_name_nothing_are_refused_with_no_passages(company, typed):
    answer = ask(company, typed)

    assert (answer.refusal, answer.nearest) == ("declined", ())


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("The adult dose of hydroxyzine is 25 mg.", "What is the adult dose of hydralazine?"),
        ("Delivery to Slovakia costs 19 euros.", "delivery cost slovenia"),
        ("Karin Lund is on 4417.\n\nMark Olsen manages the shift. His extension is 2290.", "mark olson's extension"),
    ],
)
def test_a_look_alike_is_no_answer_however_it_is_typed(book, text, question):
    book.add([Document(id="page.md", text=text)])

    assert book.ask(question).refusal == "declined"


def test_nearest_passages_are_at_most_three_exact_quotes_of_600_characters(book):
    link = "[the form](https://intranet.example.com/forms/shipping/international/europe/norway)"
    book.add([Document(id=f"{n}.md", text=f"Shipping to Norway costs {n} euros, see {link}, " * 12) for n in range(5)])

    nearest = book.ask("How much does shipping to Japan cost?").nearest

    assert len(nearest) == 3
    for passage in nearest:
        assert 0 < len(passage.quote) <= 600
        assert book.show(passage.document).text[passage.start : passage.end] == passage.quote


def test_a_draft_that_is_all_there_is_answers_with_a_warning(book):
    book.add([Document(id="parking.md", text="# Parking\n\nDRAFT\n\nA parking permit costs 20 euros a month.")])

    answer = book.ask("How much is a parking permit?")

    assert "20 euros" in answer.text
    assert "not_in_force" in codes(answer)


@pytest.mark.parametrize(
    ("question", "document", "words"),
    [
        ("Summarise the time off policy", "time-off.md", ["15 days", "fourth day"]),
        ("can you summarize the expenses guidelines for me", "expenses.md", ["$75", "alcohol"]),
        ("tl;dr of the supply terms", "terms.md", ["weekly", "Late fees"]),
    ],
)
def test_any_kind_of_document_is_summarised(company, question, document, words):
    answer = ask(company, question)

    assert cited(answer) == {document}
    assert all(word in answer.text for word in words)


def test_a_section_is_summarised_alone(company):
    text = ask(company, "Summarise the sickness rules").text

    assert "Stay at home" in text
    assert "fourth day" in text
    assert "vacation" not in text


@pytest.mark.parametrize("greeting", ["hi", "thanks", "What can you do?", "Hello there!", "ok, thank you so much"])
def test_small_talk_is_told_what_the_book_covers(company, greeting):
    answer = company.ask(greeting)

    assert (answer.refusal, answer.citations, answer.nearest) == (None, (), ())
    assert f"{len(FILES)} documents" in answer.text
    assert "Club rules" in answer.text


def test_a_greeting_before_a_question_is_no_small_talk(company):
    assert "15 days" in ask(company, "hi, how much vacation do I get? thanks").text


def test_small_talk_names_only_what_the_asker_may_read(book):
    book.add([Document(id="menu.md", title="Lunch menu", text="Soup.")], vectors=False)
    book.add([Document(id="plan.md", title="Merger plan", text="May.")], allow=["board"], vectors=False)

    text = book.view(["staff"]).ask("What can you do?").text

    assert "1 document: “Lunch menu”" in text
    assert "Merger" not in text
