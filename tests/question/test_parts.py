import pytest

from openbook._question.parts import is_indirect, parts_of, wants_all


@pytest.mark.parametrize(
    "text",
    [
        "When and where is the party?",
        "Can my colleague and I share one login?",
        "I lost my phone and my codes. How do I sign in? Any ideas?",
        "Who wrote the guide and is the editor of the wiki?",
        "Which page is by Maria Lund, who leads Payments?",
        "What happens if I file a notice and the other side never sues?",
    ],
)
def test_one_question_is_not_split(text):
    assert parts_of(text)[1] == []


def test_a_series_is_split_and_keeps_its_story():
    story, parts = parts_of("My card is lost. Who do I tell, what does it cost, and can I still get in?")

    assert (story, parts) == ("My card is lost.", ["Who do I tell?", "what does it cost?", "can I still get in?"])


def test_only_a_description_is_indirect():
    assert is_indirect("Who leads the team that runs billing?")
    assert not is_indirect("Is Acme Cloud Vault SOC compliant?")
    assert not is_indirect("What is the maximum number of seats in Ledger?")
    assert not is_indirect("Backups that fail are retried")
    assert not is_indirect("if i switch to annual when do i get charged")


def test_all_must_be_what_is_asked_for():
    assert wants_all("What are all the offices?")
    assert not wants_all("Which form do all employees sign?")
