import pytest

from openbook._evaluate.quotes import Searchable, holds, words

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
