"""A book on each vector index: switching, outages and erasure."""

import zlib

import numpy as np
import pytest
from support import free_port
from vectors.vector_samples import METRICS, only

from openbook import Book, Document, OpenbookError

pytestmark = pytest.mark.filterwarnings("ignore:Api key is used with an insecure connection")
TEXTS = {
    "refunds": "Refunds take five working days.",
    "gym": "The gym opens at six.",
    "bonus": "The bonus is paid in March.",
}
WHEN_DOWN = only("qdrant-server", "weaviate", "pinecone")


class WordEmbedder:
    """Each word has a direction of its own. It counts the chunks that it embeds."""

    name, chunks = "words", 0

    def embed(self, texts, *, query=False):
        self.chunks += 0 if query else len(texts)
        return [sum(map(direction, text.lower().strip(".").split())) for text in texts]


def direction(word):
    return np.random.default_rng(zlib.crc32(word.encode())).standard_normal(64)


@pytest.fixture
def embedder():
    return WordEmbedder()


@pytest.fixture
def book(tmp_path, embedder):
    with Book(tmp_path / "book", embedder=embedder) as book:
        yield stocked(book)


def stocked(book):
    book.config("reranker", "none")
    book.add([Document(id=name, text=text, allow=[name]) for name, text in TEXTS.items()])
    return book


def move(book, place):
    book.config("vectors.url", place.url)
    book.config("vectors.index", place.kind)
    return book.sync()


def nearest(view, query):
    result = view.search(query, mode="vector")
    assert not result.warnings
    return [hit.text for hit in result.hits]


def held(book):
    """How many vectors the index itself has. A search can't tell, since the catalog hides removed chunks anyway."""
    index = book._wiring.indexes(book._wiring.settings())._vector_index
    return len(index.search(direction("gym"), 99))


def test_switching_copies_the_stored_vectors(book, place, embedder):
    before, embedded = nearest(book, "gym opens"), embedder.chunks

    report = move(book, place)

    assert (report.embedded, report.warnings, embedder.chunks) == (0, (), embedded)
    assert held(book) == 3
    assert nearest(book, "gym opens") == before
    assert before[0] == TEXTS["gym"]
    assert nearest(book.view(["bonus"]), "gym opens") == [TEXTS["bonus"]]


def test_edits_and_erasure_reach_the_index(book, place):
    move(book, place)
    book.add([Document(id="gym", text="The pool closes at nine.")])
    assert nearest(book, "pool closes")[0] == "The pool closes at nine."

    book.remove("gym", erase=True)

    assert held(book) == 2
    assert sorted(nearest(book, "pool closes")) == [TEXTS["refunds"], TEXTS["bonus"]]


@pytest.mark.parametrize("metric", METRICS)
def test_a_change_of_metric_embeds_nothing(book, metric):
    book.config("vectors.metric", metric)

    assert book.sync().embedded == 0
    assert nearest(book, TEXTS["bonus"])[0] == TEXTS["bonus"]


@pytest.mark.parametrize("kind", ["pgvector", "chroma"])
def test_without_its_service_a_search_uses_keywords_and_says_so(book, kind):
    book.config("vectors.url", f"{'postgresql' if kind == 'pgvector' else 'http'}://127.0.0.1:{free_port()}")
    book.config("vectors.index", kind)

    result = book.search("gym")

    assert [hit.text for hit in result.hits] == [TEXTS["gym"]]
    assert [warning.code for warning in result.warnings] == ["vectors_unavailable"]


@WHEN_DOWN
def test_what_was_added_during_an_outage_is_copied_after_it(book, place):
    move(book, place)
    place.fake.down = True

    report = book.add([Document(id="pool", text="The pool closes at nine.")])
    result = book.search("pool")
    assert [warning.code for warning in (*report.warnings, *result.warnings)] == ["vectors_unavailable"] * 2
    assert result.hits[0].document == "pool"

    place.fake.down = False
    assert nearest(book, "pool closes")[0] == "The pool closes at nine."


@WHEN_DOWN
def test_an_erasure_during_an_outage_fails_aloud_and_is_finished_later(book, place):
    move(book, place)
    place.fake.down = True
    with pytest.raises(OpenbookError, match="still in the vector database"):
        book.remove("gym", erase=True)

    place.fake.down = False
    book.sync()

    assert held(book) == 2


@WHEN_DOWN
def test_a_wiped_service_is_filled_again(book, place):
    move(book, place)
    place.fake.collections.clear()

    assert nearest(book, "gym opens")[0] == TEXTS["gym"]


@only("weaviate")
def test_a_service_that_is_left_keeps_no_vectors(book, place):
    move(book, place)
    assert place.fake.collections

    book.config("vectors.index", "builtin")

    assert not place.fake.collections


@only("weaviate")
def test_a_book_that_is_replaced_by_a_restore_leaves_no_vectors_behind(book, place, tmp_path):
    book.backup(tmp_path / "file")
    move(book, place)
    assert place.fake.collections

    book.restore(tmp_path / "file", force=True)

    assert not place.fake.collections


def test_an_index_without_its_address_is_refused_and_the_book_works_as_before(book):
    with pytest.raises(OpenbookError, match=r"vectors\.url"):
        book.config("vectors.index", "chroma")

    assert nearest(book, "gym opens")[0] == TEXTS["gym"]


def test_two_servers_share_pgvector_in_the_books_own_database(postgres_url, embedder):
    with Book(postgres_url, embedder=embedder) as one, Book(postgres_url, embedder=embedder) as two:
        one.config("vectors.index", "pgvector")
        stocked(one)
        assert nearest(two, "gym opens")[0] == TEXTS["gym"]

        two.remove("gym", erase=True)

        assert held(one) == 2
