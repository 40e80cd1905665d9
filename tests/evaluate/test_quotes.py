import pytest

from openbook._evaluate.golden.quotes import Searchable, holds, words

LONG = "Employees in the Bergen warehouse get 25 days of paid holiday each year after probation"


def found(text, quote):
    searchable, wanted = Searchable(text), words(quote)
    return [text[start:end] for start, end in searchable.exactly(wanted) or searchable.nearly(wanted)]


@pytest.mark.parametrize(
    ("text", "quote", "expected"),
    [
        ("So: **Refunds** take\nfive days.", "refunds take five days!", ["Refunds** take\nfive days"]),
        ("See [the form](a/b.md) first.", "the form first", ["the form](a/b.md) first"]),
        ("The oﬃce in Malmo\u0308.", "office in Malmö", ["oﬃce in Malmo\u0308"]),
        ("员工每年有二十五天假期。", "二十五天", ["二十五天"]),
        ("It costs 125 kroner.", "25 kroner", []),
        ("It takes five business days.", "business day", ["business days"]),
        ("Room 125 is a category.", "room 12", []),
        ("Room 125 is a category.", "a cat", []),
        ("yes yes", "yes", ["yes", "yes"]),
        (f"Intro. {LONG}. End.", LONG.replace("paid ", ""), [LONG]),
        (f"Intro. {LONG}. End.", LONG.replace("25", "30"), []),
        (f"Intro. {LONG}. End.", "Staff in Bergen have 25 days off every year after probation", []),
    ],
)
def test_a_quote_is_found_by_its_words_but_never_with_another_figure(text, quote, expected):
    assert found(text, quote) == expected


def test_a_short_answer_must_stand_whole_and_a_long_one_keep_its_figures():
    assert holds("It takes five business days.", "Five business days")
    assert not holds("Business takes five days.", "five business days")
    assert holds(LONG.replace("Bergen", "main"), LONG)
    assert not holds(LONG.replace("25", "30"), LONG)


@pytest.mark.parametrize(
    ("said", "answer", "right"),
    [
        ("It takes 2.5 days.", "5 days", False),
        ("The cap is 25,000.", "25", False),
        ("The fee is 12.50.", "12", False),
        (LONG.replace("25", "5.2"), LONG.replace("25", "2.5"), False),
        ("It takes 2,5 days.", "2.5 days", True),
        ("The cap is €1,200.00.", "1200", True),
        ("It is 25. 100 came.", "25", True),
        ("Since 1.2.2024.", "2024", True),
    ],
)
def test_a_figure_in_an_answer_counts_only_as_a_whole(said, answer, right):
    assert holds(said, answer) is right
