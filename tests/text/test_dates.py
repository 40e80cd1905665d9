import pytest
from hypothesis import given
from hypothesis import strategies as st

from openbook._document.dates import stated_date

BODY = "\n\n".join(f"Rule {n} applies to all staff and is not negotiable." for n in range(60))


@pytest.mark.parametrize(
    "line",
    [
        "Effective 1 March 2024",
        "Effective from March 1st, 2024.",
        "**Effective date:** 2024-03-01",
        "_Last updated: Friday, March 1, 2024_",
        "Last updated on 1 Mar 2024 by Priya",
        "Last updated: 2024\\-03\\-01",
        "Version 3.1, effective 1 March 2024",
        "Version 3 (2024-03-01)",
        "Owner: Finance | Revised: 01.03.2024 | Status: approved",
        "| Effective date | 1 March 2024 |",
        "- Published: 2024-03-01T09:30:00Z",
        "This policy takes effect on 1 March 2024 and covers all staff.",
        'This Lease Agreement (the "Lease") is made on the 1st day of March, 2024 between two parties.',
        "Effective 1 March 2024. Replaces the policy effective 1 June 2025.",
        "Issued: 12 January 2020\nRevised: 1 March 2024\nNext review date: 1 March 2026",
        "Date: 1 March 2024\nDue date: 31 March 2024",
        "Stand: 1. März 2024",
        "Stand: März 2024",
        "Stand: 03/2024",
        "Diese Richtlinie gilt ab dem 1. März 2024 für alle.",
        "Dernière mise à jour : 1er mars 2024",
        "Última actualización: 1 de marzo de 2024",
        "生效日期：2024年3月1日",
    ],
)
def test_a_labelled_date_is_found_at_the_top_and_at_the_foot(line):
    assert stated_date(f"# Travel\n\n{line}\n\n{BODY}") == "2024-03-01"
    assert stated_date(f"# Travel\n\n{BODY}\n\n{line}\n") == "2024-03-01"
    assert stated_date(f"# Travel\n\n{BODY}\n\n{line}\n\n{BODY}") is None


@pytest.mark.parametrize(
    "line", ["1 March 2024", "*March 1, 2024*", "Berlin, den 1. März 2024", "By Ana Ruiz · 2024-03-01"]
)
def test_a_date_alone_under_the_title_is_the_documents(line):
    assert stated_date(f"# Travel\n\n{line}\n\n{BODY}") == "2024-03-01"


@pytest.mark.parametrize(
    "lines",
    [
        "The office moved on 1 March 2024.",
        "1 March 2024 was a Friday.",
        "The new rates are effective 1 March 2024.",
        "Effective 1 March 2024, the canteen closes at two.",
        "The board appointed her as its chair, effective 1 March 2024.",
        "Supersedes: version 2, effective 1 March 2024",
        "Records are kept. As of March 2024[update], the largest has 22 digits.",
        "Date of birth: 1 March 1984",
        "Due date: 1 March 2024",
        "Valid until 1 March 2024",
        "| Item | State | Day |\n|---|---|---|\n| Laptop | updated | 2024-03-01 |",
        "## 2024-03-01\n\nFixed a crash.\n\n## 2024-02-01\n\nFirst release.",
        "2024-03-01 10:00:00 INFO started",
        "Effective 01/02/2024",
        "Created: 5 May 2020\nLast updated: 01/02/2024",
        "Effective 31 February 2024",
    ],
)
def test_a_mentioned_ambiguous_or_impossible_date_is_not_the_documents(lines):
    assert stated_date(f"# Notes\n\n{lines}\n\n{BODY}") is None


@pytest.mark.parametrize(
    ("written", "day"), [("25/03/2024", "2024-03-25"), ("03/25/2024", "2024-03-25"), ("04/04/2024", "2024-04-04")]
)
def test_slashes_are_read_when_only_one_order_is_possible(written, day):
    assert stated_date(f"Effective: {written}") == day


@given(
    st.dates().filter(lambda day: day.year >= 1900).map(lambda day: day.replace(year=2000 + day.year % 4 * 4)),
    st.text(),
)
def test_any_day_is_read_back_whatever_follows(day, rest):
    assert stated_date(f"Last updated: {day.day} {day:%B %Y}\n\n{rest}") == day.isoformat()
