import pytest
from support import write

from openbook import Document, UsageError
from openbook._search.weights import relief

ASKED = "How do I reset my password?"


@pytest.fixture
def folders(any_book, tmp_path):
    write(tmp_path / "chat", {"thread.md": "To reset my password I ask Sam.", "dog.md": "Dogs may come on Fridays."})
    write(tmp_path / "wiki", {"login.md": "A password is reset on the account page.", "desk.md": "Desks are shared."})
    any_book.add([tmp_path / "chat", tmp_path / "wiki"])
    return tmp_path


def first(book, asked, **options):
    return book.search(asked, **options).hits[0].document


@pytest.mark.parametrize("options", [{}, {"rerank": False}, {"mode": "keyword"}])
def test_a_heavier_source_wins_among_good_passages_and_only_those(any_book, folders, options):
    assert first(any_book, ASKED, **options) == "chat/thread.md"

    any_book.add(folders / "wiki", weight=2)

    assert first(any_book, ASKED, **options) == "wiki/login.md"
    assert first(any_book, "Can I bring my dog?", **options) == "chat/dog.md"


def test_in_vectors_alone_a_weight_does_not_lift_what_is_unrelated(any_book, folders):
    any_book.add(folders / "wiki", weight=1.5)

    assert first(any_book, "Can I bring my dog?", mode="vector", rerank=False) == "chat/dog.md"


def test_a_weight_lasts_until_it_is_set_again(any_book, folders, cli, location):
    assert cli("add", folders / "chat", "--weight", "0.1", "--book", location).status == 0
    any_book.add(folders / "chat")

    assert {one.name: one.weight for one in any_book.status().sources} == {"chat": 0.1, "wiki": 1}
    assert "Fridays" in any_book.ask("When may dogs come?").text
    any_book.add(folders / "chat", weight=1)
    assert first(any_book, ASKED) == "chat/thread.md"


@pytest.mark.parametrize("weight", [0, -1, 11, float("nan"), "2"])
def test_a_weight_out_of_range_is_refused(book, tmp_path, weight):
    with pytest.raises(UsageError, match=r"from 0\.1 to 10"):
        book.add(tmp_path, weight=weight)
    with pytest.raises(UsageError, match="for a source"):
        book.add([Document(id="a", text="A.")], weight=2)


def test_a_small_source_is_not_buried_and_a_large_one_still_wins_where_it_is_plainly_better(any_book, tmp_path):
    any_book.add(write(tmp_path / "wiki", {"login.md": "Reset password online today."}), vectors=False)
    tickets = [Document(id="t/sam", text="Reset password done."), Document(id="t/key", text="Reset the door key.")]
    any_book.add(tickets, vectors=False)
    quick = {"mode": "keyword", "rerank": False}
    assert first(any_book, "reset password", **quick) == "t/sam"

    any_book.add([Document(id=f"t/{n}", text=f"Order {n} was sent late.") for n in range(8000)], vectors=False)

    assert first(any_book, "reset password", **quick) == "wiki/login.md"
    assert first(any_book, "reset door key", **quick) == "t/key"
    any_book.add(tmp_path / "wiki", weight=0.5, vectors=False)
    assert first(any_book, "reset password", **quick) == "t/sam"


@pytest.mark.parametrize("sizes", [[3, 900], [2000, 9000, 20_000], [400] * 50, [1] * 5000 + [9]])
def test_sources_weigh_the_same_in_a_small_book_and_among_their_peers(sizes):
    assert {relief(size, dict(enumerate(sizes))) for size in set(sizes)} == {1.0}


def test_small_sources_share_their_relief():
    alone, among_many = (relief(500, dict(enumerate([100_000] + [500] * count))) for count in (1, 100))

    assert (round(alone, 2), round(among_many, 2)) == (1.45, 1.09)
