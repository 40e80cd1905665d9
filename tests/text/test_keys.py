import pytest

from openbook._text.calendar import date_keys, fits
from openbook._text.clauses import clauses_begun, clauses_cited
from openbook._text.keys import dates_held
from openbook._text.names import other_names
from openbook._text.terms import terms

DAY, EITHER, ANY_YEAR = {"@2026-03-08"}, {"@2026-03-08", "@2026-08-03"}, {"@--03-08"}


@pytest.mark.parametrize(
    ("written", "keys"),
    [
        *((form, DAY) for form in ("2026-03-08", "2026/3/8", "8 March 2026", "8th of March, 2026", "March 8th, 2026")),
        *((form, DAY) for form in ("8.3.2026", r"8\. März 2026", "8 Mar 26", "08-MAR-26", "08Mar2026", "08.03.26")),
        *((form, DAY) for form in ("2026年3月8日", "8\xa0March\n2026", "Mar. 8, 2026", "March the 8th 2026")),
        *((form, EITHER) for form in ("3/8/2026", "08/03/2026", "8/3/26")),
        *((form, ANY_YEAR) for form in ("March 8", "8 march", "the 8th of March", "Mar 8th", "3月8日")),
        ("28/03/2026", {"@2026-03-28"}),
        ("8 May", {"@--05-08"}),
        ("March 2026", {"@2026-03"}),
    ],
)
def test_every_spelling_of_a_date_has_the_same_key(written, keys):
    text = f"The pump was checked on {written} and passed."
    assert [found for _, found in date_keys(text)] == [keys]
    assert keys <= set(dates_held(text, terms(text), "en"))


@pytest.mark.parametrize("text", ["Rule 8 may apply", "version 3.8.26", "31 February 2026", "10.0.12.20", "March 8.5%"])
def test_other_numbers_are_no_dates(text):
    assert date_keys(text) == []


def test_a_count_after_a_date_is_not_its_year():
    [(written, keys)] = date_keys("On 8 March 26 people came.")
    assert (written.start, written.end, keys) == (3, 10, ANY_YEAR)


@pytest.mark.parametrize(
    ("asked", "found", "fit"),
    [
        ("2026-03-08", "8 March 2026", True),
        ("2026-03-08", "18 March 2026", False),
        ("2026-03-08", "8 March 2025", False),
        ("2026-03-08", "March 8", True),
        ("March 8", "8.3.2026", True),
        ("March 2026", "8.3.2026", True),
        ("8.3.2026", "March 2026", False),
    ],
)
def test_a_date_fits_unless_a_part_that_both_give_differs(asked, found, fit):
    assert fits(date_keys(asked)[0][1], date_keys(found)[0][1]) is fit


@pytest.mark.parametrize(
    "text",
    ["2.1 Rent is due.", r"2\.1\. Rent", "**2.1** Rent", "## 2.1 Rent", "Section 2.01. Rent", "| 2.1 | Rent is due |",
     "It must:\n2.1(a) pay rent", "- 2.1 rent is due", "It ends. 2.1 Rent is due."],
)  # fmt: skip
def test_a_paragraph_begins_a_clause(text):
    assert clauses_begun(text) == ["§2.1"]


@pytest.mark.parametrize("text", ["See clause 2.1.", "Clause 2.1 applies.", "It cost\n2.1 million.", "| 2.1 | 3.4 |"])
def test_a_reference_or_an_amount_begins_no_clause(text):
    assert clauses_begun(text) == []


def test_a_question_cites_a_clause_and_not_an_amount():
    for question in ("clause 2.1", "§2.1", "s. 2.1", "See section 2.1.", "Is 2.1(a) void?", "What does 2.1 say?"):
        assert clauses_cited(question) == ["§2.1"], question
    for question in ("Is 2.1 kg too much?", "It costs $2.1", "Python 2.1", "It's 2.1 metres", "What is 25?"):
        assert clauses_cited(question) == [], question


def test_other_names_come_from_lists_and_from_texts():
    metadata = {"Tags": "#close, q1; close", "aliases": ["Lund, Maria", 7, None, {}], "keywords": True, "team": "x"}
    assert other_names(metadata) == ["Lund, Maria", "7", "close", "q1"]
