from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from openbook._document.sentences import sentences
from openbook._text.markup import heading_words, plain


def split(text, language="en"):
    return [text[start:end] for start, end in sentences(text, language)]


@pytest.mark.parametrize(
    ("joint", "units"),
    [
        (" ", ["Dr. Lund paid $3.50 for v3.11.2, e.g. by card.", "Was it 😀 enough?", "Yes!"]),
        (" ", ["A line that was\nwrapped by\r\nhand.", "The next."]),
        (" ", ["It is set out on page\n12.", "Read it."]),
        (" ", [r"Use MySQL 5\.7, i\.e\. the old one\.", r"Then restart\."]),
        (" ", ["**Do not run this.**", 'He said "stop."', "So we did."]),
        ("", ["员工有年假。", "他说：“很好。”", "真的吗？"]),
        ("\n", ["# Leave. And more", "Ask first", "- one item", "- another\n  that wraps", "1. Stop the server."]),
        ("\n", ["Title\n=====", "Text"]),
        ("\n", ["| A | B |", "|---|---|", "| One. Two. | Three |", "| x | y |"]),
        ("\n", ["```sh", "# no heading. Really", "run --now", "```", "After."]),
        ("\n", ["2.1. The tenant pays rent.", "2.2 The landlord repairs."]),
        ("\n", ["From: Ana", "Due date: Friday"]),
        ("\n", ["2024-03-01 10:00:00 started", "2024-03-01 10:00:01 stopped"]),
        ("  \n", ["**Note**", "Back up first."]),
    ],
)
def test_units_are_found(joint, units):
    assert split(joint.join(units)) == units


def test_abbreviations_follow_the_language():
    units = ["Am 3. März kam z. B. die Post.", "Sie war spät."]
    assert split(" ".join(units), "de") == units


def test_a_german_ordinal_ends_no_sentence_but_another_number_does():
    units = ["Das Büro liegt im 3. Stock.", "Am 3. Okt. 2024 ist es zu.", "Mehr steht auf Seite 3.", "Lesen Sie es."]
    assert split(" ".join(units), "de") == units
    assert split("Today I am 30. Time flies.") == ["Today I am 30.", "Time flies."]


def test_a_long_quotation_is_not_one_sentence():
    units = [f"This is point {n} of a long speech." for n in range(30)]
    units = [f'"{units[0]}', *units[1:-1], f'{units[-1]}"']
    assert split(" ".join(units)) == units


def test_a_line_of_many_windows_has_no_false_breaks():
    units = [f"Sentence number {n} was written by Dr. Lund." for n in range(3000)]
    assert split(" ".join(units)) == units


@given(
    st.lists(
        st.sampled_from([*"\n\r\t .!。\"'()|#-*\\`>😀\ud800\x00\x1c\u2028", "Word", "1. ", "```", "\n\n"])
        | st.text(max_size=5),
        max_size=60,
    )
)
def test_sentences_are_trimmed_in_order_and_leave_out_only_white_space(pieces):
    text = "".join(pieces)
    spans = sentences(text)
    assert all(text[start:end] == text[start:end].strip() != "" for start, end in spans)
    assert all(before[1] <= after[0] for before, after in pairwise(spans))
    assert "".join("".join(split(text)).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("marked", "shown"),
    [
        (r'Cross\-Region **copies**<a name="x"></a>', "Cross-Region copies"),
        ("[`max_size`](api.md#size) and _more_ {#more}", "max_size and more"),
        ("`__init__` of List<T> &amp; 2 * 3 * 4", "__init__ of List<T> & 2 * 3 * 4"),
    ],
)
def test_plain_text_is_what_a_reader_sees(marked, shown):
    assert plain(marked) == shown


@pytest.mark.parametrize("heading", ["## C#", "## C# ##", "C#\n=="])
def test_a_heading_loses_only_its_marks(heading):
    assert heading_words(heading) == "C#"
