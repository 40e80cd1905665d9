"""`add` and `sync` with a cluster."""

import os
import signal

import distributed
import pytest
from support import free_port

from openbook import Book, Document, OpenbookError
from openbook._ingest import dask_workers


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs").mkdir()
    for number, topic in enumerate(["refunds", "parking", "holidays", "laptops", "visitors", "pensions"]):
        page = f"<html><body><h1>{topic}</h1><p>Questions about {topic} go to desk {number}.</p></body></html>"
        (tmp_path / "docs" / f"{topic}.html").write_text(page)
    return tmp_path / "docs"


def ranking(book):
    return [(hit.document, hit.text) for hit in book.search("where to leave my car", mode="vector", rerank=False).hits]


def test_a_book_built_on_a_cluster_is_the_same_book(cluster, docs, book, cli, tmp_path):
    with (
        distributed.Client(cluster.address, set_as_default=False) as observer,
        distributed.get_task_stream(observer) as tasks,
    ):
        ran = cli("add", docs, "--dask", cluster.address, "--book", tmp_path / "far", "--json")
    book.add(docs)

    assert (ran.status, ran.json["added"], ran.json["embedded"]) == (0, 6, 6)
    assert {task["key"].partition("-")[0] for task in tasks.data} == {"parse", "embed"}
    with Book(tmp_path / "far") as far:
        assert ranking(far) == ranking(book)
    assert ranking(book)[0][0] == "docs/parking.html"


def test_an_add_is_whole_though_a_worker_dies_with_its_tasks(cluster, docs, book):
    doomed = cluster.start_worker()

    def listing_that_outlives_a_worker(observer):
        doomed.send_signal(signal.SIGSTOP)  # It is given tasks, and can finish none.
        try:
            for path in docs.iterdir():
                yield Document(id=path.name, filename=path.name, content=path.read_bytes())
            cluster.wait_for(lambda: observer.processing()[address])
        finally:
            doomed.kill()

    with distributed.Client(cluster.address, set_as_default=False) as observer:
        (address,) = [address for address, pid in observer.run(os.getpid).items() if pid == doomed.pid]
        report = book.add(listing_that_outlives_a_worker(observer), dask=cluster.address)

    assert (report.added, report.embedded, report.failed) == (6, 6, ())


def test_a_sync_without_the_cluster_does_what_it_could_not(docs, book, monkeypatch):
    monkeypatch.setattr(dask_workers, "CONNECT_SECONDS", 0.3)
    book.add(docs, vectors=False)

    with pytest.raises(OpenbookError) as raised:
        book.sync(dask=f"tcp://127.0.0.1:{free_port()}")

    assert raised.value.code == "dask_unavailable"
    assert book.sync().embedded == 6
