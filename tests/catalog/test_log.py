import threading

from support import found
from word_embedder import WordEmbedder

from openbook import Book, Document
from openbook._catalog import log
from openbook._catalog.opening import store_at


def test_a_change_cannot_commit_ahead_of_an_earlier_one_and_readers_do_not_wait(location):
    with Book(location, embedder=WordEmbedder()) as book:
        book.add([Document(id="first", text="Otters.")])
        store = store_at(location)
        later = threading.Thread(target=book.add, args=([Document(id="later", text="Otters too.")],))

        with store.writing() as slow:
            log.append(slow, "drop", [log.Run(0, 0, 0)])
            position = log.head(slow, "keywords")
            later.start()
            later.join(timeout=1)
            # Had it committed, an index would move past the slow change without ever seeing it.
            assert later.is_alive()
            assert found(book, "otters") == ["first"]
        later.join()

        with store.reading() as db:
            assert [change.kind for change in log.after(db, position - 1, "keywords", chunks=10)] == ["drop", "add"]
        store.close()
        assert sorted(found(book, "otters")) == ["first", "later"]


def test_servers_on_other_machines_follow_the_same_log(postgres_url, tmp_path, monkeypatch):
    with Book(postgres_url, embedder=WordEmbedder()) as here, Book(postgres_url, embedder=WordEmbedder()) as there:
        here.add([Document(id="a", text="Xylozanthine."), Document(id="b", text="Herons.")])
        monkeypatch.setenv("OPENBOOK_INDEXES", str(tmp_path / "there"))
        assert found(there, "xylozanthine", mode="hybrid")[0] == "a"

        here.remove("a", erase=True)

        assert found(there, "xylozanthine", mode="hybrid") == ["b"]
        assert not any(b"xylozant" in path.read_bytes() for path in (tmp_path / "there").rglob("*") if path.is_file())
