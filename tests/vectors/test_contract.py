"""What every vector index promises."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from vectors.vector_samples import METRICS, filled, ids_of, only, sample, true_nearest

from openbook._errors import OpenbookError

pytestmark = pytest.mark.filterwarnings("ignore:Api key is used with an insecure connection")
AXES = np.eye(4, dtype=np.float32)


def test_a_new_index_is_empty_and_takes_every_call(place):
    index = place.open()

    assert index.position() == 0
    assert index.search(AXES[0], 5) == index.search(AXES[0], 5, ids_of(1)) == []
    index.clear()
    index.delete(ids_of(1, 2))
    index.upsert(ids_of(), AXES[:0])
    index.commit(3)
    assert index.position() == 3
    assert filled(index, ids_of(1), AXES[:1], position=4).search(AXES[0], 5) == [1]
    assert index.position() == 4


@pytest.mark.parametrize("metric", METRICS)
def test_the_nearest_come_first_by_each_metric(place, metric):
    ids, vectors = sample(150)
    index = filled(place.open(metric), ids, vectors)

    for query in sample(3, seed=1)[1]:
        found = index.search(query, 20)
        assert len(found) == len(set(found)) == 20
        assert set(true_nearest(ids, vectors, query, metric, 10)) <= set(found)
        assert found[0] in true_nearest(ids, vectors, query, metric, 2)


@pytest.mark.parametrize(("metric", "order"), [("cosine", [1, 3, 2]), ("dot", [2, 3, 1]), ("euclidean", [3, 1, 2])])
def test_each_metric_has_its_own_order(place, metric, order):
    vectors = np.array([[0.1, 0], [9, 9], [1, 0.5]], dtype=np.float32)
    index = filled(place.open(metric), ids_of(1, 2, 3), vectors)

    assert index.search(np.array([1, 0], dtype=np.float32), 10) == order


def test_a_scope_gives_k_results_however_far_away_they_are(place):
    ids, vectors = sample(300)
    index = filled(place.open(), ids, vectors)
    order = true_nearest(ids, vectors, vectors[0], "cosine", 300)
    farthest = np.sort(order[-30:])

    assert set(index.search(vectors[0], 30, farthest)) == set(farthest)
    assert len(index.search(vectors[0], 5, farthest)) == 5
    assert index.search(vectors[0], 5, ids_of(7, 9999)) == [7]
    assert index.search(vectors[0], 5, ids_of(9999)) == index.search(vectors[0], 5, ids_of()) == []


def test_a_scope_may_be_longer_than_a_request(place):
    # The ids lie far apart, so that the answers of several requests have to be merged.
    ids, vectors = np.arange(1, 41) * 1000, sample(40)[1]
    index = filled(place.open("euclidean"), ids, vectors)
    order, everything = true_nearest(ids, vectors, vectors[0], "euclidean", 40), np.arange(1, 40_001)

    assert index.search(vectors[0], 2, everything) == order[:2]
    assert index.search(vectors[0], 2, np.setdiff1d(everything, order[:30])) == order[30:32]


def test_writes_are_safe_to_repeat_and_the_last_one_counts(place):
    index = filled(place.open(), ids_of(1, 2, 3), AXES[:3])
    for position in (2, 3):
        index.upsert(ids_of(1, 1), AXES[[1, 3]])
        index.delete(ids_of(2, 2, 3, 99))
        index.upsert(ids_of(3, 4), AXES[[2, 0]])
        index.delete(ids_of(4))
        index.delete(ids_of())
        index.commit(position)

        assert index.search(AXES[3], 10) == [1, 3]
        assert index.search(AXES[2], 10) == [3, 1]


def test_deleted_vectors_do_not_use_up_the_results(place):
    ids, vectors = sample(300)
    index = filled(place.open(), ids, vectors)
    order = true_nearest(ids, vectors, vectors[0], "cosine", 300)
    index.delete(np.array(order[:250]))
    index.commit(2)

    assert sorted(index.search(vectors[0], 100)) == sorted(order[250:])


def test_ids_may_be_huge_and_out_of_order(place):
    ids = ids_of(2**63 - 1, 5, 2**53 + 1, 2**53)
    index = filled(place.open(), ids, AXES, position=2**40)

    assert [index.search(axis, 1)[0] for axis in AXES] == ids.tolist()
    assert index.search(AXES[3], 5, ids_of(2**53 + 1)) == [2**53 + 1]
    assert index.position() == 2**40


def test_a_vector_of_zeros_is_kept_and_may_be_asked_for(place):
    vectors = np.array([[0, 0], [0, 1]], dtype=np.float32)
    index = filled(place.open(), ids_of(1, 2), vectors)

    assert index.search(vectors[1], 5) == [2, 1]
    assert sorted(index.search(vectors[0], 5)) == [1, 2]


@pytest.mark.parametrize("vectors", [AXES[:1], np.full((2, 4), np.nan, dtype=np.float32)])
def test_bad_vectors_are_refused(place, vectors):
    with pytest.raises(OpenbookError) as raised:
        place.open().upsert(ids_of(1, 2), vectors)

    assert raised.value.code == "bad_vectors"


def test_it_outlives_its_process_until_it_is_cleared(place):
    filled(place.open(), ids_of(1, 2), AXES[:2], position=7).close()
    index = place.open()
    assert (index.position(), index.search(AXES[1], 1)) == (7, [2])

    index.clear()

    assert (index.position(), index.search(AXES[1], 1)) == (0, [])
    assert filled(index, ids_of(3), AXES[:1]).search(AXES[1], 5) == [3]


def test_books_do_not_see_each_other(place):
    filled(place.open(name=place.name + "a" * 40), ids_of(1), AXES[:1])
    other = place.open(name=place.name + "a" * 39 + "b")

    assert (other.position(), other.search(AXES[0], 5)) == (0, [])


@only("builtin", "faiss", "pgvector", "chroma", "qdrant-server", "weaviate", "pinecone")
def test_another_server_sees_each_commit_at_once(place):
    one, two = place.open(), place.open()
    assert two.position() == 0

    filled(one, ids_of(1), AXES[:1], position=1)
    assert (two.position(), two.search(AXES[0], 5)) == (1, [1])
    two.delete(ids_of(1))
    filled(two, ids_of(2), AXES[:1], position=2)
    assert (one.position(), one.search(AXES[0], 5)) == (2, [2])
    one.clear()
    assert (two.position(), two.search(AXES[0], 5)) == (0, [])


def test_searches_run_beside_writes(place):
    ids, vectors = sample(60)
    index = filled(place.open(), ids[:10], vectors[:10])

    def write():
        for position, start in enumerate(range(10, 60, 10), 2):
            filled(index, ids[start : start + 10], vectors[start : start + 10], position)

    with ThreadPoolExecutor(3) as threads:
        writing = threads.submit(write)
        found = list(threads.map(lambda _: index.search(vectors[0], 3)[0], range(20)))
        writing.result()

    assert found == [1] * 20


@only("builtin", "faiss", "pgvector", "chroma", "weaviate", "pinecone")
def test_writes_and_results_may_exceed_one_request(place):
    ids, vectors = sample(1200, dimensions=128)
    index = filled(place.open(), ids, vectors)

    assert len(set(index.search(vectors[0], 1100))) == 1100
    index.delete(ids[1:])
    index.commit(2)
    assert index.search(vectors[0], 10) == [1]
