import os

import pytest
from support import codes, found, write

from openbook import Document

POLICY = """# Travel policy

Effective 1 March {year}

Book all trips through the travel desk at least two weeks ahead. Economy class is the rule on every flight.
The daily meal allowance is {amount} euros. Hand in your receipts within thirty days of your return.
"""
LEASE = """# Lease

This lease is between Harbour Estates and {tenant} Limited, for the premises at {street} Street.
The rent is paid monthly in advance. The tenant keeps the premises in good repair. The notice period is {months} months.
"""
QUESTION = "What is the daily meal allowance?"


@pytest.fixture
def policies(any_book, tmp_path):
    editions = {
        "travel-policy.md": (2024, 60),
        "travel-policy-final.md": (2023, 50),
        "old/Copy of travel-policy.md": (2022, 40),
    }
    docs = write(tmp_path / "docs", {name: POLICY.format(year=y, amount=a) for name, (y, a) in editions.items()})
    os.utime(docs / "travel-policy.md", (1e9, 1e9))  # The current one has the oldest file time.
    any_book.add(docs)
    return any_book


def test_the_answer_comes_from_the_current_copy_and_warns_of_the_others(policies):
    answer = policies.ask(QUESTION)

    assert "60 euros" in answer.text
    assert {citation.document for citation in answer.citations} == {"docs/travel-policy.md"}
    assert codes(answer.warnings) == ["older_copies"]
    assert "travel-policy-final.md" in answer.warnings[0].message
    assert found(policies, "meal allowance")[0] == "docs/travel-policy.md"
    assert len(found(policies, "meal allowance")) == 3


def test_a_question_about_a_year_gets_that_years_copy(policies):
    assert "50 euros" in policies.ask("What was the daily meal allowance in 2023?").text


def test_status_lists_the_groups_and_the_owner_can_overrule(policies):
    [group] = policies.status().copies
    assert (group.current, len(group.older)) == ("docs/travel-policy.md", 2)

    policies.copies("docs/travel-policy-final.md", "current")
    assert "50 euros" in policies.ask(QUESTION).text

    policies.copies("docs/travel-policy-final.md", "separate")
    assert [group.older for group in policies.status().copies] == [("docs/old/Copy of travel-policy.md",)]


def test_a_hidden_copy_neither_displaces_a_visible_one_nor_is_named(book):
    book.add([Document(id="travel-policy.md", text=POLICY.format(year=2023, amount=50))])
    book.add([Document(id="travel-policy-v2.md", text=POLICY.format(year=2024, amount=60))], allow=["board"])

    answer = book.view(["staff"]).ask(QUESTION)

    assert "50 euros" in answer.text
    assert answer.warnings == ()


def test_documents_that_share_a_template_are_not_copies(book):
    alder, birch = (
        LEASE.format(tenant="Alder", street="Mill", months=3),
        LEASE.format(tenant="Birch", street="Quay", months=6),
    )
    book.add([Document(id="alder-lease.md", text=alder), Document(id="birch-lease.md", text=birch)], vectors=False)

    assert book.status().copies == ()
