"""What a question is taken to mean, against a real book's words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reader.reader_books import OFFICE

from openbook import Book, Document
from openbook._scope import OWNER

LEAVE = "How much parental leave do employees get?"


@pytest.fixture(scope="module")
def understand(tmp_path_factory):
    with Book(tmp_path_factory.mktemp("understanding") / "book") as book:
        book.add([Document(id=name, text=text) for name, text in OFFICE.items()], vectors=False)
        searcher = book._wiring.searcher(book._wiring.settings(), OWNER)

        def read(*turns):
            history = [{"role": "user", "content": turn} for turn in turns[:-1]]
            return searcher.in_snapshot(lambda snapshot: snapshot.understand(turns[-1], history))

        yield read


@pytest.mark.parametrize(
    ("turns", "meant"),
    [
        (["Hotel cap for grade A in Oslo?", "And grade C?", "And in Berlin?"], "Hotel cap for grade C in Berlin?"),
        (["Hotel cap for grade A in Oslo?", "what about lisbon", "and B?"], "Hotel cap for grade B in lisbon?"),
        (["What was the revenue in 2023?", "And in 2022?"], "What was the revenue in 2022?"),
        (["What does KX-4410 mean?", "and KX-5520?"], "What does KX-5520 mean?"),
        ([LEAVE, "And interns?"], "How much parental leave do interns get?"),
        ([LEAVE, "thanks", "Is it paid?"], "parental leave employees: Is it paid?"),
        (["Can I take a sabbatical?", "How long do I have to wait?"], "take sabbatical: How long do I have to wait?"),
    ],
)
def test_a_follow_up_keeps_every_step(understand, turns, meant):
    assert understand(*turns).with_story == meant


@pytest.mark.parametrize(
    "turn",
    ["What about the gym?", "When is the gym open?", "can i have a headset", "Lost my badge, who replaces it?"],
)
def test_a_new_subject_takes_nothing_from_the_history(understand, turn):
    question = understand(LEAVE, turn)

    assert "parental" not in question.standalone


@pytest.mark.parametrize("turn", ["What about the gym?", "how long does shipping take"])
def test_a_plain_change_of_subject_keeps_the_history_out_of_the_search_too(understand, turn):
    question = understand(LEAVE, turn)

    assert (question.helping_words, question.helping_meaning) == ((), ())


@pytest.mark.parametrize(
    ("typed", "asking", "mentions"),
    [
        ("bought a $40 mouse in Lisbon, do I need a receipt", "do I need a receipt", []),
        ("I joined in 2021. Who signs my form? Thanks, Sam", "Who signs my form?", []),
        ("Who signs the form? I am in Oslo until 3 May. Can you help?", "Who signs the form?", []),
        ("In 2023, what was the revenue?", "In 2023, what was the revenue?", ["2023"]),
        (
            "Is 2000 euros for grade C in Oslo?",
            "Is 2000 euros for grade C in Oslo?",
            ["grade C", "Oslo"],
        ),
    ],
)
def test_only_the_part_that_asks_binds_the_documents(understand, typed, asking, mentions):
    question = understand(typed)

    assert question.asking == asking
    assert [mention.text for mention in question.mentions] == mentions


def test_a_document_that_a_long_story_names_is_not_lost_with_the_story(understand):
    story = "I was sent birch-lease.md, which came as quite a surprise to absolutely everybody over here yesterday. "
    story += "The landlord repairs the roof and the heating. Notice must be given in writing. " * 3

    assert understand(f"{story}What is the rent?").documents == ("birch-lease.md",)


@pytest.mark.parametrize("typed", ["help desk number", "ok to text a client?", "how do you work out overtime"])
def test_a_question_that_starts_like_small_talk_is_a_question(understand, typed):
    assert understand(typed).kind == "lookup"


WORDS = (
    "and what about how it the a A I in for to is lease leases Alder Birch grade 2 2.1 clause summarise compare of "
    "notes.txt interns 2024 8 March ? , . ' ( 呢 那 😀 if one that with vs"
)
TURNS = st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join)


@given(st.lists(TURNS, max_size=3), TURNS.filter(str.strip))
def test_any_conversation_is_understood_somehow(understand, earlier, typed):
    question = understand(*earlier, typed)

    assert question.typed == typed
    assert all(weight > 0 for weight in question.weights.values())
