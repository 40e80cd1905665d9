import math

import pytest
from search.search_support import OFFICE, ScriptedReranker, documents, found, stages

from openbook import Book, Document
from openbook._search.ranking import depth_for
from openbook._search.reranking import FEWEST, contenders
from openbook._settings import ENGLISH_RERANKER, MULTILINGUAL_EMBEDDER


def office_with(reranker, folder):
    book = Book(folder / "book", reranker=reranker)
    book.add(documents(OFFICE))
    return book


def test_a_chosen_reranker_reads_every_candidate_and_has_the_last_word(tmp_path):
    reranker = ScriptedReranker(lambda text: float("canteen" in text))
    with office_with(reranker, tmp_path) as book:
        book.config("search.candidates", 6)

        assert found(book.search("When is the gym open?"))[:2] == ["canteen", "gym"]
        assert found(book.search("When is the gym open?", rerank=False))[0] == "gym"
    assert [len(texts) for _, texts in reranker.calls] == [6]


def test_the_reranker_gets_a_question_that_makes_sense_alone(tmp_path):
    reranker, history = ScriptedReranker(len), [{"role": "user", "content": "How long is parental leave?"}]
    with office_with(reranker, tmp_path) as book:
        for question in ("And for interns?", "When is the gym open?", "parentel leeve"):
            book.search(question, history=history)

    asked = [question for question, _ in reranker.calls]
    assert asked == ["How long is parental leave for interns?", "When is the gym open?", "parental leave"]


@pytest.mark.parametrize("score", [math.nan, None, "high"])
def test_a_faulty_reranker_is_left_out_with_a_warning(tmp_path, score):
    with office_with(ScriptedReranker(lambda text: score), tmp_path) as book:
        result = book.search("gym")

    assert found(result)[0] == "gym"
    assert [warning.code for warning in result.warnings] == ["bad_scores"]


def test_reranking_is_spent_where_the_first_stage_is_unsure():
    assert contenders([4.0] + [1.0] * 19) == FEWEST
    assert contenders([4.0] + [3.9] * 19) == 20


def lockers(score, folder):
    """Twelve chunks that the first stage can't tell apart, and a reranker that is taken for the built-in one."""
    reranker = ScriptedReranker(score)
    reranker.name = ENGLISH_RERANKER
    book = Book(folder / "book", reranker=reranker)
    names = ["alder", "birch", "cedar", "elm", "fir", "hazel", "larch", "maple", "oak", "pine", "rowan", "willow"]
    book.add(documents({str(n): f"Lockers stand in {name} hall." for n, name in enumerate(names)}), vectors=False)
    return book, reranker


def test_a_search_stops_reading_once_no_chunk_could_come_first_and_an_answer_reads_on(tmp_path):
    book, reranker = lockers(lambda text: 11.0, tmp_path)
    with book:
        assert len(book.search("lockers", k=12).hits) == 12
        next(book.stream("lockers"))

    assert [len(texts) for _, texts in reranker.calls] == [2, 12]


def test_a_late_chunk_still_wins_when_the_first_two_disappoint(tmp_path):
    book, reranker = lockers(lambda text: 9.0 if "willow" in text else 2.0, tmp_path)
    with book:
        assert found(book.search("lockers"))[0] == "11"

    assert [len(texts) for _, texts in reranker.calls] == [2, 10]
    assert "willow" not in str(reranker.calls[0])


def test_a_logit_has_more_say_in_a_search_where_it_is_high(tmp_path):
    def lead(best):
        book, _ = lockers(lambda text: best if "willow" in text else best - 2, tmp_path / str(best))
        with book:
            first, second = book.search("lockers").hits[:2]
        return first.score - second.score

    assert lead(8.0) == pytest.approx(3 * lead(-4.0))
    assert lead(-4.0) > 0


def test_the_english_reranker_keeps_out_of_another_script(office):
    assert "rerank" in stages(office, "gym")
    assert "rerank" not in stages(office, "Когда открыт спортзал?")


def test_a_german_book_gets_stems_and_a_multilingual_embedder_once(book):
    german = {
        "urlaub": "Alle Beschäftigten haben Anspruch auf dreißig Urlaubstage im Jahr, die sie frei einteilen können.",
        "fahrrad": "Fahrräder werden im Keller abgestellt, der über die Rampe hinter dem Haus zu erreichen ist.",
        "kantine": "In der Kantine gibt es jeden Tag eine warme Mahlzeit, und am Freitag wird Fisch serviert.",
    }
    book.add(documents(german))

    assert found(book.search("Fahrrad", mode="keyword")) == ["fahrrad"]
    assert found(book.search("Wo kann ich zu Mittag essen?"))[0] == "kantine"

    book.add(documents(OFFICE), vectors=False)
    settings = book.config()
    assert (settings["language"], settings["embedder"], settings["reranker"]) == ("de", MULTILINGUAL_EMBEDDER, "none")


def test_a_larger_book_offers_the_reranker_a_deeper_first_stage(tmp_path, monkeypatch):
    monkeypatch.setattr("openbook._search.ranking.CHUNKS_PER_CANDIDATE", 2)
    with Book(tmp_path / "book", reranker=ScriptedReranker(len)) as book:
        book.add(documents({str(number): f"Otter {number}" for number in range(300)}), vectors=False)
        depths = [len(stages(book, "otter", rerank=rerank)["keyword"].candidates) for rerank in (True, False)]

    assert depths == [150, 100]


@pytest.mark.parametrize(("chunks", "depth"), [(0, 100), (25_000, 100), (50_000, 200), (10**5, 400), (10**8, 400)])
def test_the_first_stage_grows_within_bounds(chunks, depth):
    assert depth_for(chunks, reranking=True) == depth


def test_one_long_table_does_not_take_every_turn_of_the_reranker(tmp_path):
    class Reading:
        def __init__(self):
            self.read = []

        def rerank(self, query, texts):
            self.read += texts
            return [0.0] * len(texts)

    rows = "".join(f"| Depot {n} depot depot | Region {n} region |\n" for n in range(900))
    with Book(tmp_path, reranker=(reranker := Reading())) as book:
        prose = Document(id="about", text="Of many other matters, we have a depot in each region of the north.")
        book.add([Document(id="list", text=f"| Depot | Region |\n|---|---|\n{rows}"), prose], vectors=False)
        book.search("depot region", mode="keyword")

    assert any("north" in text for text in reranker.read)
