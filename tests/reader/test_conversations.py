import pytest
from reader.reader_books import ask

LEAVE = "How much parental leave do employees get?"


@pytest.mark.parametrize("follow_up", ["And interns?", "What about interns?", "and for interns"])
def test_a_fragment_takes_the_rest_from_the_turn_before(office, follow_up):
    assert ask(office, follow_up, LEAVE).text == "Interns get four weeks of parental leave. [1]"


def test_a_run_of_fragments_keeps_its_subject(office):
    answer = ask(office, "And grade A?", "Hotel cap for grade C in Oslo?", "And grade B?")

    assert answer.text.startswith("Grade: A; Oslo: €260")


def test_a_fragment_may_name_another_document(office):
    answer = ask(office, "And the Birch lease?", "What is the notice period in the Alder lease?")

    assert answer.text == "The notice period is six months. [1]"


def test_a_pronoun_keeps_the_name_that_was_refused(office):
    assert ask(office, "How long does it take?", "What does shipping to Japan cost?").refusal


def test_a_pronoun_points_at_the_turn_before(office):
    assert "three months" in ask(office, "How long does it last?", "Can I take a sabbatical?").text


@pytest.mark.parametrize(
    ("earlier", "follow_up"),
    [(LEAVE, "And contractors?"), (LEAVE, "Is it taxed?"), ("What does shipping to Norway cost?", "And to Japan?")],
)
def test_a_follow_up_with_no_answer_does_not_get_the_last_one_again(office, earlier, follow_up):
    assert ask(office, follow_up, earlier).refusal


@pytest.mark.parametrize("question", ["When is the gym open?", "And when is the gym open?", "Is there a gym?"])
def test_a_new_subject_leaves_the_history_behind(office, question):
    answer = ask(office, question, LEAVE, "And interns?", "How many holiday days carry over?")

    assert answer.text == "The gym is open from 6:00 to 22:00 on weekdays. [1]"
