"""A cluster does what local workers do, and its failures cost nothing or say what happened."""

import signal
from contextlib import closing, suppress

import distributed
import numpy as np
import psutil
import pytest
from support import free_port

from openbook._errors import OpenbookError, UsageError
from openbook._ingest import dask_workers
from openbook._ingest.dask_workers import DaskWorkers
from openbook._ingest.parsers import parse
from openbook._models.embedders import Encoder, load_embedder
from openbook._settings import Settings

PAGE = b"<html><title>Refunds</title><body><h1>Refunds</h1><p>A refund takes five days.</p></body></html>"


def workers_of(cluster, **settings):
    return closing(DaskWorkers(cluster.address, lambda: Settings(**settings)))


def error_of(call):
    with pytest.raises(OpenbookError) as raised:
        call()
    return raised.value


def test_a_cluster_gives_what_this_machine_gives(cluster):
    texts = ["A refund takes five days.", "The gym opens at six."]
    with workers_of(cluster) as workers:
        assert workers.width == 2
        assert workers.parse("a.html", PAGE).result() == parse("a.html", PAGE)
        assert workers.parse("a.md", b"# Hello").result() == parse("a.md", b"# Hello")
        assert np.allclose(workers.embed(texts).result(), load_embedder(Settings().embedder).embed(texts), atol=1e-6)


def has_ended(process):
    """A process shows as a zombie while its other threads still run, and until then its parent takes it for alive."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    except psutil.NoSuchProcess:
        return True


def test_a_parser_on_a_worker_has_a_process_of_its_own(cluster):
    with workers_of(cluster) as workers:
        assert workers.parse("broken.pdf", b"%PDF-1.7 and then nothing").result().failures
        parsers = psutil.Process(cluster.worker.pid).children()
        assert parsers
        for parser in parsers:
            with suppress(psutil.NoSuchProcess):
                parser.kill()
        cluster.wait_for(lambda: all(map(has_ended, parsers)))

        assert workers.parse("a.html", PAGE).result() == parse("a.html", PAGE)
        assert cluster.worker.poll() is None


def test_a_worker_that_dies_loses_nothing(cluster):
    batches = [[f"Clause {number} of the lease."] for number in range(8)]
    doomed = cluster.start_worker()
    with workers_of(cluster) as workers, distributed.Client(cluster.address, set_as_default=False) as observer:
        doomed.send_signal(signal.SIGSTOP)  # It is given tasks, and can finish none.
        futures = [workers.embed(batch) for batch in batches]
        # The other worker may finish its share before it is seen to have one, and the first batch may not be in it.
        cluster.wait_for(
            lambda: sum(map(bool, observer.processing().values())) == 2 or any(future.done() for future in futures)
        )
        assert not all(future.done() for future in futures)

        doomed.kill()

        vectors = np.concatenate([future.result(60) for future in futures])
    assert np.allclose(vectors, load_embedder(Settings().embedder).embed([text for (text,) in batches]), atol=1e-6)


def test_vectors_from_another_copy_of_the_model_are_refused(cluster, monkeypatch):
    monkeypatch.setattr(Encoder, "name", "an older revision")
    with workers_of(cluster) as workers:
        error = error_of(workers.embed(["The bonus is secret."]).result)

    assert error.code == "dask_mismatch"
    assert "bonus" not in cluster.log()


def test_another_release_on_the_cluster_is_refused(cluster, monkeypatch):
    with workers_of(cluster) as workers:
        monkeypatch.setattr(dask_workers, "_release", lambda: "0.0.1")
        from_worker = error_of(workers.parse("a.html", PAGE).result)
    from_scheduler = error_of(lambda: workers_of(cluster))

    assert (from_worker.code, "worker runs" in from_worker.message) == ("dask_mismatch", True)
    assert (from_scheduler.code, "scheduler runs" in from_scheduler.message) == ("dask_mismatch", True)


def test_a_cluster_without_workers_or_without_its_scheduler_is_given_up_on(empty_cluster, monkeypatch):
    monkeypatch.setattr(dask_workers, "CONNECT_SECONDS", 2)
    with monkeypatch.context() as patch:
        patch.setattr(dask_workers, "NO_WORKER_SECONDS", 2)
        with workers_of(empty_cluster) as workers:
            assert "no worker" in error_of(lambda: workers.parse("a.html", PAGE).result(30)).message

    with workers_of(empty_cluster) as workers:
        waiting = workers.parse("a.html", PAGE)
        empty_cluster.scheduler.kill()

        assert error_of(lambda: waiting.result(30)).code == "dask_unavailable"


def test_an_address_where_nothing_listens_is_named(monkeypatch):
    monkeypatch.setattr(dask_workers, "CONNECT_SECONDS", 0.3)
    address = f"tcp://127.0.0.1:{free_port()}"

    error = error_of(lambda: DaskWorkers(address, Settings))

    assert (error.code, address in error.message) == ("dask_unavailable", True)


@pytest.mark.parametrize("address", ["", "127.0.0.1", "http://127.0.0.1:1", "tcp://me:secret@127.0.0.1:1"])
def test_a_bad_address_is_refused(address):
    with pytest.raises(UsageError, match="tcp://host:8786"):
        DaskWorkers(address, Settings)
