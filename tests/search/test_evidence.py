import pytest
from search.search_support import OFFICE, documents, found, stages

from openbook import Book, Document
from openbook._search.fusion import DAMPING


def turns(*texts):
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


ABOUT_LEAVE = turns(
    *("How much annual leave do I get?", OFFICE["annual"], "Does sick leave need a note?", OFFICE["sick"]),
    *("How long is parental leave?", OFFICE["parental"]),
)


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("When is the gym open?", "gym"),
        ("Is there a gym?", "gym"),
        ("Is it possible to have guests?", "guests"),
        ("Where can I lift weights and exercise?", "gym"),
    ],
)
def test_a_new_subject_is_not_dragged_back_by_the_history(office, question, name):
    assert found(office.search(question, history=ABOUT_LEAVE))[0] == name


@pytest.mark.parametrize(
    ("before", "name"),
    [
        ("How long is parental leave?", "parental"),
        ("When do I get a new laptop?", "laptops"),
        ("Who books hotels?", "travel"),
    ],
)
@pytest.mark.parametrize("question", ["And for interns?", "Why?"])
def test_a_follow_up_is_read_with_the_turn_before(office, before, question, name):
    assert found(office.search(question, history=turns(before, "See the handbook.")))[0] == name


def test_a_named_document_is_found_among_more_look_alikes_than_an_index_returns(book):
    names = [
        f"{company}_{year}_report.txt" for company in ("ALDER", "BIRCHWOOD", "CEDAR") for year in range(1980, 2025)
    ]
    book.add(documents({name: f"Net revenue was {300 + number} million." for number, name in enumerate(names)}))

    assert found(book.search("What was Cedar's net revenue in FY2023?"))[0] == "CEDAR_2023_report.txt"
    assert found(book.search("net revenue of birch wood in 2019"))[0] == "BIRCHWOOD_2019_report.txt"
    assert found(book.search("What revenue is in ALDER_2001_report.txt?"))[0] == "ALDER_2001_report.txt"


def test_a_chunk_gains_from_what_the_rest_of_its_document_says(book):
    lease = "# Parties\n\nThe tenant is {}.\n\n# Ending\n\nThe notice period is {} months."
    book.add(documents({"a": lease.format("Alder", "three"), "b": lease.format("Birch", "six")}))

    for tenant, name in (("Alder", "a"), ("Birch", "b")):
        hits = book.search(f"What is the notice period for {tenant}?", rerank=False).hits
        assert next(hit.document for hit in hits if "notice" in hit.text) == name


def test_a_phrase_beats_the_same_words_apart(book):
    book.add(documents({"a": "Desk staff service printers.", "b": "Printers: service desk staff."}), vectors=False)

    assert found(book.search("service desk", mode="keyword", rerank=False)) == ["b", "a"]


def test_a_repeated_paragraph_does_not_fill_the_first_page(book):
    book.add([Document(id=f"mail/{number}", text="Refunds are subject to our terms.") for number in range(45)])
    book.add(documents({"policy": "Refunds reach your account within five days, under the terms of your bank."}))

    result = book.search("refund terms", k=50, rerank=False)

    assert "policy" in found(result)[:3]
    assert len(result.hits) == 46


def test_reciprocal_rank_fusion_counts_only_places(book):
    book.add(documents(OFFICE))
    book.config("search.fusion", "rrf")

    seen = stages(book, "leave for interns")

    expected = dict.fromkeys(OFFICE, 0.0)
    for name in ("keyword", "vector"):
        for place, candidate in enumerate(seen[name].candidates, start=1):
            expected[candidate.document] += 1 / (DAMPING + place)
    assert {one.document: one.score for one in seen["fuse"].candidates} == pytest.approx(expected)
    assert list(seen) == ["keyword", "vector", "fuse", "rerank"]


def test_a_view_gets_no_score_that_tells_how_common_a_word_is_in_hidden_text(book):
    def scores():
        return [hit.score for hit in book.view(["staff"]).search("merger", mode="keyword").hits]

    book.add(documents({"note": "The merger is a rumour.", "gym": OFFICE["gym"]}), vectors=False)
    before = scores()
    book.add(documents({f"plan/{n}": f"Merger plan {n}." for n in range(20)}), allow=["board"], vectors=False)

    assert before
    assert scores() == pytest.approx(before)


@pytest.mark.parametrize(
    ("question", "number", "is_meant"),
    [
        ("Is the printer fixed within 7 days?", "7", False),
        ("Is the printer HP450 fixed?", "450", False),
        ("Is the printer in #7 fixed?", "7", True),
        ("Is the printer in ticket 7 fixed?", "7", True),
        ("Is the printer in 450 fixed?", "450", True),
    ],
)
def test_a_records_number_is_named_only_where_it_is_cited(book, question, number, is_meant):
    texts = {"tickets/1": "The printer is fixed.", f"tickets/{number}": "The printer is now fixed."}
    book.add(documents(texts), vectors=False)

    assert (found(book.search(question, mode="keyword", rerank=False))[0] == f"tickets/{number}") == is_meant


def test_a_name_that_two_reports_share_does_not_lead_out_of_the_one_that_is_asked_for(tmp_path):
    def report(*notes):
        parts = [*notes, *(f"Depot {number} was painted." for number in range(120))]
        return "\n\n".join(f"## Note {number}\n\n{text}" for number, text in enumerate(parts))

    reports = {
        "ALDER_2023.md": report("The firm that audits the accounts is Quill Partners.", "The audit fee rose."),
        "CEDAR_2023.md": report("Quill Partners charged a fee of 9,000 euros."),
    }
    with Book(tmp_path / "book") as book:
        book.config("reranker", "none")
        book.add(documents(reports), vectors=False)

        hits = found(book.search("What fee was charged by the firm that audits the accounts of Alder in 2023?"))

    assert hits[:2] == ["ALDER_2023.md"] * 2
