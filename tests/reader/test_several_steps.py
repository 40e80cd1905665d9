"""Questions that one search and one passage can't answer."""

import pytest
from reader.reader_books import ask, book_of, cited, codes

from openbook import Book, Document, Step

BENEFITS = [
    *("Pension", "Dental care", "Eye tests", "Cycle scheme", "Childcare vouchers", "Life cover", "Sabbaticals"),
    *("Season tickets", "Counselling", "Share options", "Volunteering days", "Book allowance", "Flu jabs"),
]
PAGES = {
    "refunds.md": "# Refunds\n\nRefunds take five working days. They go back to the card that paid.",
    "gym.md": "# Gym\n\nThe gym is open from 6am to 9pm on weekdays. Bring your own towel.",
    "services/a.md": "# Ledger\n\nLedger stores every invoice. Ledger is run by the Payments team.",
    "services/b.md": "# Beacon\n\nBeacon sends the alerts. Beacon is run by the Platform team.",
    "services/c.md": "# Quill\n\nQuill prints the labels. Quill is run by the Shipping team.",
    "org/1.md": "# Payments team\n\nWe sit on the second floor. Maria Lund heads the team.",
    "org/2.md": "# Platform team\n\nWe sit in the annex. Tom Okafor leads the team.",
    "org/3.md": "# People\n\nMaria Lund works from the Bergen office.\n\nTom Okafor works from the Porto office.",
    "theft.md": "# Stolen devices\n\nIf your laptop is stolen, tell the security desk within one hour.",
    "keys.md": "# Security keys\n\nTo get another security key, order a replacement from the IT shop.",
    "access.md": "# Account recovery\n\nTo sign in again without your key, use one of your backup codes.",
    "trips.md": "# Business trips\n\nBook trains early. For the hotel limit, see [the rates](finance/r7.md).",
    "finance/r7.md": "# Rates\n\nA night's lodging may cost up to 140 euros.",
    "rooms.md": "# Office\n\n## Meeting rooms\n\n"
    + "".join(
        f"### {name}\n\n{'It has a screen and a whiteboard. ' * 20}\n\n" for name in ("Fjord", "Birch", "Tarn", "Heath")
    )
    + "## Kitchen\n\nThe kitchen has a kettle.",
    **{f"benefits/{at}.md": f"# {name}\n\nAsk the office about {name.lower()}." for at, name in enumerate(BENEFITS)},
}
STOLEN = (
    "My laptop was stolen with my security key in it. Who do I tell, how do I get another, and how do I sign in again?"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("steps")


@pytest.fixture(scope="module")
def book(folder):
    with book_of(PAGES, folder) as opened:
        yield opened


class Parrot:
    """An LLM that keeps its prompt."""

    def __init__(self, reply):
        self.reply, self.prompt = reply, ""

    def stream(self, messages):
        self.prompt = " ".join(message["content"] for message in messages)
        yield self.reply


def asked_of_an_llm(folder, question, reply="Ask the office about pension. [1]"):
    llm = Parrot(reply)
    with Book(folder / "book", llm=llm) as written:
        return written.ask(question), llm.prompt


def in_order(text, *words):
    places = [text.find(word) for word in words]
    return -1 not in places and places == sorted(places)


@pytest.mark.parametrize(
    "question",
    [
        "How long do refunds take and when is the gym open?",
        "how long do refunds take? also when is the gym open?",
        "How long do refunds take, and is the gym open on weekdays?",
    ],
)
def test_both_parts_are_answered_and_cited(book, question):
    answer = ask(book, question)

    assert in_order(answer.text, "five working days", "6am to 9pm")
    assert cited(answer) == {"refunds.md", "gym.md"} and not answer.warnings


def test_a_part_that_is_not_found_is_named(book):
    answer = ask(book, "How long do refunds take and where can I park my car?")

    assert cited(answer) == {"refunds.md"}
    assert ["park my car" in one.message for one in answer.warnings if one.code == "side_not_found"] == [True]


def test_each_part_of_a_story_gets_its_evidence(book, folder):
    assert cited(ask(book, STOLEN)) == {"theft.md", "keys.md", "access.md"}
    _, prompt = asked_of_an_llm(folder, STOLEN)
    assert all(words in prompt for words in ("security desk", "IT shop", "backup codes"))


def test_parts_beyond_the_most_are_named(book):
    answer = ask(book, "When is the gym open? " * 5 + "How long do refunds take?")

    assert any("How long do refunds take?" in one.message for one in answer.warnings)


def test_search_finds_each_part(book):
    hits = book.search(STOLEN, k=4).hits

    assert {"docs/theft.md", "docs/keys.md", "docs/access.md"} <= {hit.document for hit in hits}
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


@pytest.mark.parametrize(
    ("question", "chain"),
    [
        ("Who leads the team that runs Ledger?", ("run by the Payments team", "Maria Lund")),
        ("Who is the head of Beacon's team?", ("run by the Platform team", "Tom Okafor")),
        ("Where does the team that runs Ledger sit?", ("run by the Payments team", "second floor")),
        ("Which team runs Ledger and who leads it?", ("run by the Payments team", "Maria Lund")),
        ("Which office does the head of the team that runs Ledger work from?", ("Payments", "Lund heads", "Bergen")),
        ("What is the hotel limit?", ("see the rates", "140 euros")),
    ],
)
def test_a_chain_is_quoted_in_order(book, question, chain):
    answer = ask(book, question)

    assert in_order(answer.text, *chain), answer.text
    assert ("Okafor" in answer.text) == ("Beacon" in question)


@pytest.mark.parametrize("service", ["Quill", "Zephyr"])
def test_a_broken_chain_is_not_mended_with_another_teams_lead(book, service):
    answer = ask(book, f"Who leads the team that runs {service}?")

    assert "Lund" not in answer.text and "Okafor" not in answer.text


def test_search_and_an_llm_get_the_next_document(book, folder):
    question = "Who leads the team that runs Ledger?"

    assert {"docs/services/a.md", "docs/org/1.md"} <= {hit.document for hit in book.search(question, k=3).hits}
    assert "Maria Lund heads" in asked_of_an_llm(folder, question)[1]


def test_each_step_is_told_as_it_is_taken(book):
    def steps(question):
        return [(one.asked, one.found[0]) for one in book.stream(question, steps=True) if isinstance(one, Step)]

    assert steps("Who leads the team that runs Ledger?")[0] == ("Payments team", "docs/org/1.md")
    assert steps("How long do refunds take and when is the gym open?")[1] == ("when is the gym open?", "docs/gym.md")
    assert steps("List all benefits") == [("docs/benefits/", "docs/benefits/0.md")]


def test_each_side_of_a_comparison_gets_its_own_search(book):
    answer = ask(book, "What is the difference between Beacon and Quill?")

    assert in_order(answer.text, "sends the alerts", "prints the labels")


def test_two_parts_may_both_be_worked_out_from_a_table(tmp_path):
    rows = "".join(f"{at},{('North', 'South', 'South')[at % 3]},10\n" for at in range(60))
    with book_of({"orders.csv": f"Order,Region,Amount\n{rows}"}, tmp_path) as book:
        answer = book.ask("How many orders are in the North region and what is the total amount?")

    assert in_order(answer.text, "20", "600") and len(answer.queries) == 2


def test_a_simple_question_takes_one_step(book):
    stages = [stage.name for stage in book.trace(ask(book, "Which team runs Ledger?").trace).stages]

    assert stages.count("keyword") == 1 and not {"follow", "step"} & set(stages)


def test_no_step_leaves_the_askers_scope(tmp_path):
    with Book(tmp_path) as book:
        for name, text in PAGES.items():
            is_hidden = name in ("org/1.md", "finance/r7.md", "benefits/0.md")
            book.add([Document(id=name, text=text)], allow=["board" if is_hidden else "staff"], vectors=False)
        staff, hidden = book.view(["staff"]), ("Lund heads", "140 euros", "Pension", "benefits/0")

        for question in ("Who leads the team that runs Ledger?", "What is the hotel limit?", "List all benefits"):
            seen = f"{staff.ask(question)} {staff.search(question)}"
            assert not any(words in seen for words in hidden)
            assert any(words in str(book.ask(question)) for words in hidden), "The owner's steps do go there."


@pytest.mark.parametrize("question", ["List all the employee benefits", "What benefits do we offer?"])
def test_a_folder_is_listed_whole(book, question):
    answer = ask(book, question)

    assert all(name in answer.text for name in BENEFITS) and len(cited(answer)) == 13
    assert not answer.warnings


def test_an_llm_gets_the_whole_folder_and_a_short_list_is_warned_of(book, folder):
    answer, prompt = asked_of_an_llm(folder, "List all the employee benefits")

    assert all(name in prompt for name in BENEFITS)
    assert "partial_list" in codes(answer)


def test_a_section_is_listed_whole(book):
    answer = ask(book, "List all the meeting rooms")

    assert in_order(answer.text, "Fjord", "Birch", "Tarn", "Heath") and "Kitchen" not in answer.text


def test_all_of_something_scattered_comes_with_a_warning(book):
    assert "partial_list" in codes(ask(book, "List all the teams that run a service"))


def test_a_summary_of_a_few_passages_says_so(book):
    assert "partial_summary" in codes(ask(book, "Summarise what happens when a laptop goes missing"))


def test_a_chain_that_breaks_off_says_so(tmp_path):
    with book_of(
        {"vault.md": "# Vault\n\nVault is run by the Osprey team.", "gym.md": "The gym opens at six."}, tmp_path
    ) as book:
        answer = book.ask("Who leads the team that runs Vault?")

    assert answer.refusal or [one.code for one in answer.warnings] == ["side_not_found"]


def test_a_summary_of_a_folder_has_each_of_its_pages(tmp_path):
    pages = {f"benefits/{name}.md": f"# {name}\n\nEveryone gets {name} paid for." for name in ("Meals", "Gym", "Bikes")}
    with book_of(pages, tmp_path) as book:
        answer = book.ask("Give me a summary of our benefits")

    assert len({one.document for one in answer.citations}) == 3
