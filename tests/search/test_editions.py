from datetime import date

import pytest
from search.search_support import OFFICE, documents

from openbook import Document
from openbook._scope import OWNER
from openbook._trace import Trace

YEAR = date.today().year
SOON = YEAR + 3
QUESTION = "How many days a week may staff work remotely"
TWO, SAME = "Staff may work remotely 2 days a week.", "Staff may work remotely 4 days a week."
REWORDED = "Employees are allowed 4 remote days per week, once their manager agrees."
UNRECOGNISABLE = "Home office: at most 4 of the five, by agreement."


def used(book, question, **options):
    """The editions whose text an answer may use."""
    prompt = " ".join(message["content"] for message in book.prompt(question, **options))
    return {figure for figure in "234" if any(f" {figure} {word}" in prompt for word in ("days", "remote", "of the"))}


def page(line, body, title="Remote work policy"):
    return f"# {title}\n\n{line}\n\n{body}"


def not_in_force(result):
    return [warning.document for warning in result.warnings if warning.code == "not_in_force"]


def add(book, texts):
    book.add(documents({name: text for name, text in OFFICE.items() if name != "annual"} | texts))


@pytest.mark.parametrize("body", [SAME, REWORDED, UNRECOGNISABLE])
def test_a_future_edition_waits_until_it_is_asked_for(book, body):
    add(book, {"remote.md": page("In force since 2025.", TWO), "remote-new.md": page(f"Effective 1 May {SOON}", body)})

    for ending in ("?", " now?", " next year?", ", as a new hire?"):
        assert used(book, QUESTION + ending) == {"2"}, ending
    for ending in (f" in {SOON}?", " under the new policy?", " under the upcoming rules?"):
        assert used(book, QUESTION + ending) == {"4"}, ending
    assert used(book, QUESTION, at=f"{SOON}-06-01") == {"4"}
    assert [group.current for group in book.status().copies] == ["remote.md"]
    assert not_in_force(book.search(QUESTION)) == []
    assert not_in_force(book.search(f"{QUESTION} in {SOON}?")) == ["remote-new.md"]


@pytest.mark.parametrize(
    "draft",
    [
        Document(id="b.md", text=page("Version 3, DRAFT, not approved", SAME)),
        Document(id="b.md", text=page("Version 3", REWORDED, "Remote work policy (proposed)")),
        Document(id="remote-for-review.md", text=page("Version 3", REWORDED)),
        Document(id="drafts/remote.md", text=page("Version 3", SAME)),
        Document(id="remote-v3.md", text=page("", REWORDED), metadata={"status": "draft"}),
        Document(id="remote-v3.txt", text=f"Version 3, DRAFT, not approved.\n{REWORDED}"),
    ],
    ids=lambda draft: draft.id,
)
def test_a_draft_waits_until_it_is_asked_for(book, draft):
    add(book, {"remote.md": page("Version 2", TWO)})
    book.add([draft])

    assert used(book, QUESTION) == {"2"}
    for ending in (" in the draft?", " in version 3?", " under the proposed policy?"):
        assert used(book, QUESTION + ending) == {"4"}, ending
    assert [group.current for group in book.status().copies] == ["remote.md"]


def test_two_lines_with_no_name_or_title_in_common_are_editions(book):
    add(book, {"a.txt": f"Version 2\n{TWO}", "b.txt": f"Version 3, DRAFT, not approved, for review\n{SAME}"})

    assert used(book, QUESTION) == {"2"}


def test_a_withdrawn_edition_gives_way_to_an_earlier_one(book):
    add(book, {"remote-v2.md": page("Version 2", TWO), "remote-v3.md": page("Version 3. Withdrawn.", SAME)})

    assert used(book, QUESTION) == {"2"}


@pytest.mark.parametrize("text", ["Remote work: {} days", page("", "Staff may work remotely {} days a week.", "Rules")])
def test_a_year_in_the_path_picks_its_edition(book, text):
    add(book, {f"{year}/rules.md": text.format(n) for n, year in enumerate((YEAR - 2, YEAR - 1, YEAR + 1), 2)})

    assert used(book, QUESTION) == {"3"}
    assert used(book, f"{QUESTION} in {YEAR - 2}?") == {"2"}
    assert used(book, f"{QUESTION} next year?") == {"4"}
    assert used(book, "How many remote days carry over to next year?") == {"3"}
    assert [group.current for group in book.status().copies] == [f"{YEAR - 1}/rules.md"]


def test_a_lone_draft_answers_with_a_warning(any_book):
    any_book.add(documents({"remote.md": page("DRAFT", TWO), "gym.md": OFFICE["gym"]}))

    assert used(any_book, QUESTION) == {"2"}
    assert not_in_force(any_book.search(QUESTION)) == ["remote.md"]


def test_a_hidden_edition_in_force_does_not_displace_a_visible_draft(book):
    book.add(documents({"remote-v3.md": page("Version 3, draft", REWORDED)}))
    book.add(documents({"remote.md": page("Version 2", TWO)}), allow=["board"])

    result = book.view(["staff"]).search(QUESTION)

    assert [(warning.code, warning.document) for warning in result.warnings] == [("not_in_force", "remote-v3.md")]


def test_namesakes_that_are_no_editions_all_stay(book):
    texts = {
        "uk/leave.md": page("Effective 1 May 2023", "Staff get 25 days of leave.", "Leave policy"),
        "no/leave.md": page("Effective 1 May 2024", "Five weeks of leave are given by law.", "Leave policy"),
        "journal-2024-03-01.md": "Fixed the pump and ordered seals.",
        "journal-2024-03-02.md": "Ordered more seals for the pump.",
        "2023/plans.md": "Open a depot in Bergen.",
        "2024/plans.md": "Hire two drivers and buy a van.",
    }
    book.add(documents(texts), vectors=False)

    assert book.status().copies == ()


def test_the_words_that_chose_an_edition_are_told(book):
    texts = {f"{year}/rules.md": f"The fee is {year - 2000} euros." for year in (2023, 2024)}
    book.add(documents(texts | {"parking-v3.md": "DRAFT\n\nThe parking fee is 9 euros."}), vectors=False)
    searcher = book._wiring.searcher(book._wiring.settings(), OWNER)

    def asked(question):
        def run(snapshot):
            return snapshot.search(snapshot.understand(question, ()), k=3, trace=Trace(question=question)).editions

        return searcher.in_snapshot(run)

    assert asked("What is the fee?") == {}
    assert asked("What was the fee in 2023?") == {"2023/rules.md": "2023"}
    assert asked("What is the fee in the draft?") == {"parking-v3.md": "draft"}
    assert asked("What is the fee in Version 3?") == {"parking-v3.md": "version 3"}
