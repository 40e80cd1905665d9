"""Cutting a reply into sentences gives the same result however its pieces fall."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from openbook._answer.llm.streaming import Restart, SentenceStream
from openbook._answer.markers import answer_text
from openbook._types import Sentence

REPLIES = {
    "Refunds take 14 days [1]. Fees are 2.5% [2][3].": [("Refunds take 14 days.", (0,)), ("Fees are 2.5%.", (1, 2))],
    "Ask Dr. Olsen, e.g. by mail [1], [2]. It is free.": [
        ("Ask Dr. Olsen, e.g. by mail.", (0, 1)),
        ("It is free.", ()),
    ],
    "It costs $5. [1, 2] It is due in May.[3]": [("It costs $5.", (0, 1)), ("It is due in May.", (2,))],
    "1. Stop it [1].\n2. Start it [2].\n": [("1. Stop it.", (0,)), ("2. Start it.", (1,))],
    "Oslo: 150 [1]\nParis: 210 [2]": [("Oslo: 150", (0,)), ("Paris: 210", (1,))],
    "No. Cards are final [1].": [("No. Cards are final.", (0,))],
    "Read argv[1] or `rows[2]` first [1].": [("Read argv[1] or `rows[2]` first.", (0,))],
    "<think>It is 9 days [1]. Or is it?</think>\n\nIt is 14 days [1].": [("It is 14 days.", (0,))],
    "<think>See [1</think>It is 14 days [1].": [("It is 14 days.", (0,))],
    "It could be 9 days. No.\n</think>It is 14 days [1].": [("It is 14 days.", (0,))],
    "It is 14 days [1]. <think>Never closed. So secret.": [("It is 14 days.", (0,))],
    "[THINK]It is 9 days. Or?[/THINK]It is 14 days [1].": [("It is 14 days.", (0,))],
    "◁think▷It is 9 days. Or?◁/think▷It is 14 days [1].": [("It is 14 days.", (0,))],
    "It is 14 days (1). See clause (7). It is from [2019].": [
        ("It is 14 days.", (0,)),
        ("See clause (7).", ()),
        ("It is from [2019].", ()),
    ],
    "Keep a < b and <b>bold</b> [1].": [("Keep a < b and <b>bold</b>.", (0,))],
    "退款需要14天[1]。运费免费[2]。": [("退款需要14天。", (0,)), ("运费免费。", (1,))],
}


def drafted(pieces, *, cut=False):
    draft, found = SentenceStream(["The path is in argv[1]."], "en"), []
    for piece in pieces:
        for event in draft.add(piece):
            found = [] if isinstance(event, Restart) else [*found, event]
    return [*found, *draft.finish(cut=cut)]


@pytest.mark.parametrize("reply", REPLIES)
def test_a_reply_gives_its_sentences_and_markers_whole_or_a_character_at_a_time(reply):
    assert drafted([reply]) == drafted(list(reply)) == REPLIES[reply]


@given(st.sampled_from(list(REPLIES)), st.lists(st.integers(0, 60)))
def test_where_the_pieces_fall_changes_no_sentence(reply, cuts):
    cuts = sorted(cuts)
    pieces = [reply[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert [sentence.text for sentence in drafted(pieces)] == [text for text, _ in REPLIES[reply]]


@pytest.mark.parametrize("piece", ["It is 14 days [1].", "It is 14 days. ", "It is 14 days. [1] ", "It is 14. Then"])
def test_a_sentence_is_ready_before_the_next_one_ends(piece):
    assert len(list(SentenceStream([], "en").add(piece))) == 1


def test_a_german_date_is_not_split_while_its_month_is_still_arriving():
    reply, draft = "Die Feier ist am 3. Oktober [1].", SentenceStream([], "de")
    assert [found for piece in reply for found in draft.add(piece)] == [("Die Feier ist am 3. Oktober.", (0,))]


def test_thinking_aloud_is_held_back_in_case_it_is_reasoning():
    rest = "They take 14 days [1]. So I say that."

    assert list(SentenceStream([], "en").add(f"Refunds are quick. {rest}"))
    assert not list(SentenceStream([], "en").add(f"Okay, the user asks about refunds. {rest}"))


def test_the_broken_end_of_a_cut_reply_is_left_out():
    assert drafted(["It is 14 days [1]. The fee is 1"], cut=True) == [("It is 14 days.", (0,))]


def test_a_last_sentence_that_ends_in_its_marker_is_whole_even_if_the_reply_was_cut():
    assert drafted(["It is 14 days. [1]"], cut=True) == [("It is 14 days.", (0,))]


@pytest.mark.parametrize("opening", ["Okinawa has a branch.", "We willingly refund it.", "The users pay."])
def test_a_word_that_only_starts_like_thinking_aloud_holds_nothing_back(opening):
    assert list(SentenceStream([], "en").add(f"{opening} It is")) == [(opening, ())]


def test_only_markers_stand_in_bare_brackets():
    sentences = [
        Sentence(text="It was shown in 1990 [3].", supported=True, citations=(0, 1)),
        Sentence(text="- It is free.", supported=False),
    ]
    assert answer_text(sentences) == "It was shown in 1990 \\[3\\]. [1][2]\n- It is free. [unsupported]"


def test_a_lone_backtick_does_not_reach_into_the_next_sentence():
    sentences = [Sentence(text=text, supported=True) for text in ("Press ` first.", "Then read `x[1]`.")]

    assert answer_text(sentences) == "Press \\` first. Then read `x[1]`."
