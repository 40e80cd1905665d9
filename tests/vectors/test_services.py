"""Each service's own traps, and what happens when it fails."""

import socket
import sys

import numpy as np
import pytest
from support import free_port
from vectors.vector_fakes import KEY
from vectors.vector_samples import filled, ids_of, only, sample

from openbook._errors import OpenbookError, UsageError
from openbook._indexes.vectors import open_vector_index, stores

pytestmark = pytest.mark.filterwarnings("ignore:Api key is used with an insecure connection")
SERVICES = ["pgvector", "qdrant", "chroma", "weaviate", "pinecone"]
AXES = np.eye(4, dtype=np.float32)


def at_port(kind, port, folder):
    url = f"postgresql://me:{KEY}@127.0.0.1:{port}/db" if kind == "pgvector" else f"http://127.0.0.1:{port}"
    return open_vector_index(kind, folder=folder, url=url, name="book", metric="cosine")


def failure(call):
    with pytest.raises(OpenbookError) as raised:
        call()
    assert raised.value.code == "vectors_unavailable"
    return raised.value.message


@pytest.mark.parametrize("kind", SERVICES)
def test_a_service_that_is_down_is_named_by_every_call(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("PINECONE_API_KEY", KEY)
    port = free_port()
    index = at_port(kind, port, tmp_path)

    for call in (
        index.position,
        index.clear,
        lambda: index.commit(1),
        lambda: index.delete(ids_of(1)),
        lambda: index.search(AXES[0], 1),
        lambda: index.upsert(ids_of(1), AXES[:1]),
    ):
        message = failure(call)
        assert f"127.0.0.1:{port}" in message
        assert KEY not in message
    index.close()


@pytest.mark.timeout(60)
@pytest.mark.parametrize("kind", SERVICES)
def test_opening_asks_nothing_and_a_silent_service_is_given_up_on(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("PINECONE_API_KEY", KEY)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        index = at_port(kind, silent.getsockname()[1], tmp_path)
        monkeypatch.setattr(f"{stores.__name__}.{kind}.TIMEOUT_SECONDS", 1)
        silent.setblocking(False)
        with pytest.raises(BlockingIOError):
            silent.accept()

        assert "time" in failure(index.position).lower()
        index.close()


@pytest.mark.parametrize(
    ("kind", "url"),
    [("chroma", None), ("pinecone", None), ("pgvector", "http://127.0.0.1"), ("qdrant", "ftp://127.0.0.1")],
)
def test_a_missing_or_unfit_address_is_refused_at_once(kind, url, tmp_path):
    with pytest.raises(UsageError, match=r"vectors\.url"):
        open_vector_index(kind, folder=tmp_path, url=url, name="book", metric="cosine")


@pytest.mark.parametrize(
    ("kind", "module", "extra"),
    [
        ("pgvector", "psycopg", "postgres"),
        ("qdrant", "qdrant_client", "qdrant"),
        ("chroma", "chromadb", "chroma"),
        ("faiss", "faiss", "faiss"),
        ("pinecone", "pinecone", "pinecone"),
    ],
)
def test_a_missing_extra_is_named_at_once(kind, module, extra, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)

    with pytest.raises(OpenbookError, match=rf"openbook\[{extra}\]"):
        at_port(kind, free_port(), tmp_path)


@only("qdrant-server", "weaviate", "pinecone")
def test_a_wrong_key_is_an_error_that_does_not_repeat_it(place, monkeypatch):
    monkeypatch.setenv(f"{place.kind.upper()}_API_KEY", "the-wrong-key")

    message = failure(place.open().position)

    assert "401" in message
    assert "the-wrong-key" not in message


@only("qdrant-server", "weaviate", "pinecone")
def test_a_wiped_service_reports_zero_even_if_it_happened_during_a_write(place):
    index = filled(place.open(), ids_of(1), AXES[:1], position=5)
    place.fake.collections.clear()

    failure(lambda: filled(index, ids_of(2), AXES[1:2], position=6))

    assert index.position() == 0
    assert filled(index, ids_of(1, 2), AXES[:2], position=6).search(AXES[0], 5) == [1, 2]


@only("weaviate")
def test_weaviate_may_refuse_an_object_inside_a_200(place):
    place.fake.refuses.add("2")

    assert "store is read-only" in failure(lambda: place.open().upsert(ids_of(1, 2), AXES[:2]))


@only("weaviate")
def test_weaviate_deletes_past_the_servers_limit(place):
    ids, vectors = sample(12)
    index = filled(place.open(), ids, vectors)
    place.fake.most_results = 5

    index.delete(ids[1:])

    assert index.search(vectors[5], 5) == [1]


@only("weaviate")
def test_a_weaviate_too_old_to_search_is_not_taken_for_an_empty_one(place):
    index = filled(place.open(), ids_of(1), AXES[:1])
    del place.fake.routes[r"POST /v1/search/(\w+)/near-vector"]

    assert "1.40" in failure(lambda: index.search(AXES[0], 1))


@only("pinecone")
def test_a_commit_fails_if_pinecone_never_shows_it(place, monkeypatch):
    index = filled(place.open(), ids_of(1), AXES[:1])
    monkeypatch.setattr(stores, "SETTLE_SECONDS", 0.1)
    place.fake.stalled = True

    assert "to show a write" in failure(lambda: filled(index, ids_of(2), AXES[:1], position=2))
    assert index.position() == 1


@only("qdrant-local")
def test_a_second_user_of_local_qdrant_is_refused_and_harms_nothing(place):
    first = filled(place.open(), ids_of(1), AXES[:1])

    assert "already accessed" in failure(place.open().position)
    first.close()
    assert place.open().position() == 1


def sql(url, statement):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


@only("pgvector")
@pytest.mark.usefixtures("postgres_url")
@pytest.mark.parametrize(("dimensions", "graph"), [(2000, "vector_ip_ops"), (3072, "halfvec_ip_ops"), (4096, None)])
def test_pgvector_takes_vectors_wider_than_its_graph(place, dimensions, graph):
    ids, vectors = sample(5, dimensions)

    assert filled(place.open(), ids, vectors).search(vectors[2], 1) == [3]
    graphs = sql(place.url, "SELECT indexdef FROM pg_indexes WHERE indexdef LIKE '%hnsw%'")
    assert [graph in definition for (definition,) in graphs] == ([True] if graph else [])


@only("pgvector")
@pytest.mark.usefixtures("postgres_url")
def test_pgvector_walks_its_graph_past_ef_search(place):
    sql(place.url, f"ALTER DATABASE {place.url.rpartition('/')[2]} SET enable_seqscan = off")
    ids, vectors = sample(500)
    index = filled(place.open(), ids, vectors)

    assert len(index.search(vectors[0], 400)) == 400
    index.close()  # A session reports its counts when it ends.
    walks = "SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE indexrelname LIKE '%embedding%'"
    stores.wait_until(lambda: sql(place.url, walks)[0][0], "the counts")
    assert sql(place.url, walks)[0][0] >= 400


@only("pgvector")
@pytest.mark.usefixtures("postgres_url")
def test_pgvector_survives_lost_connections_and_notices_an_emptied_table(place):
    index = filled(place.open(), ids_of(1), AXES[:1], position=5)
    others = "datname = current_database() AND pid <> pg_backend_pid()"

    sql(place.url, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
    assert index.position() == 5
    sql(place.url, f"TRUNCATE openbook_vectors_{place.name}")
    assert index.position() == 0


@only("pgvector")
@pytest.mark.usefixtures("postgres_url")
def test_pgvector_finds_its_extension_outside_the_search_path(place):
    sql(place.url, "CREATE EXTENSION vector; CREATE SCHEMA handbook")
    url = f"{place.url}?options=-csearch_path%3Dhandbook"
    index = open_vector_index("pgvector", folder=place.folder, url=url, name="book", metric="cosine")

    assert filled(index, ids_of(1), AXES[:1]).search(AXES[0], 1) == [1]
    assert sql(place.url, "SELECT count(embedding) FROM handbook.openbook_vectors_book") == [(1,)]
    index.close()
