"""Indexes that live in the book's folder: kills, damage, erasure, and other processes."""

import os
import shutil
import subprocess
import sys
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vectors.vector_samples import METRICS, filled, ids_of, only, sample, true_nearest

from openbook._errors import OpenbookError
from openbook._indexes.vectors import open_vector_index
from openbook._indexes.vectors.builtin import files, snapshot
from openbook._indexes.vectors.builtin.codes import encode
from openbook._indexes.vectors.builtin.sketches import BLOCK_ROWS

AXES = np.eye(8, dtype=np.float32)


def opened(folder, metric="cosine", kind="builtin"):
    return open_vector_index(kind, folder=folder, url=None, name="book", metric=metric)


def contents(folder):
    return {path: path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


def is_on_disk(vector, folder):
    forms = (vector.tobytes(), encode(vector[None], "dot").codes.tobytes(), vector[:1].astype(">f8").tobytes())
    return any(form in content for form in forms for content in contents(folder).values())


@only("builtin", "faiss", "qdrant-local")
@pytest.mark.parametrize("deleted", [1, 30])
def test_a_deleted_vector_is_in_no_file(place, deleted):
    ids, vectors = sample(40, dimensions=384)
    index = filled(place.open("dot"), ids, vectors)
    assert is_on_disk(vectors[0], place.folder)

    index.delete(ids[:deleted])
    index.commit(2)

    assert not any(is_on_disk(vector, place.folder) for vector in vectors[:deleted])
    assert is_on_disk(vectors[-1], place.folder)
    index.clear()
    assert not is_on_disk(vectors[-1], place.folder)


DAMAGE = {
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "emptied": lambda path: os.truncate(path, 0),
    "garbage": lambda path: path.write_bytes(np.random.default_rng(0).bytes(path.stat().st_size)),
    "removed": lambda path: path.unlink(),
}


@only("builtin", "faiss", "qdrant-local")
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_to_any_file_gives_position_zero_and_can_be_mended(place, damage, tmp_path):
    index = filled(place.open(), np.arange(1, 9), AXES)
    index.delete(ids_of(8))
    index.commit(2)
    index.close()
    shutil.copytree(place.folder, tmp_path / "whole")

    files = [path for path in contents(place.folder) if path.name != ".lock"]
    assert files
    for path in files:
        shutil.rmtree(place.folder)
        shutil.copytree(tmp_path / "whole", place.folder)
        DAMAGE[damage](path)
        index = place.open()

        assert (index.position(), index.search(AXES[0], 5)) == (0, []), path.name
        index.clear()
        assert filled(index, ids_of(9), AXES[:1]).search(AXES[0], 5) == [9]
        index.close()


def test_a_file_cut_short_under_an_open_index_does_not_crash_it(tmp_path):
    ids, vectors = sample(2000)
    index = filled(opened(tmp_path), ids, vectors)
    assert index.search(vectors[0], 1) == [1]

    os.truncate(next(tmp_path.glob("codes.*")), 100)

    assert (index.search(vectors[0], 1), index.position()) == ([], 0)


class Killed(BaseException):
    pass


@pytest.mark.parametrize("kind", ["builtin", "faiss"])
@pytest.mark.parametrize("deleted", [2, 30], ids=["wiping", "compacting"])
def test_a_commit_may_be_cut_off_at_any_write(tmp_path, monkeypatch, kind, deleted):
    ids, vectors = sample(50, dimensions=64)
    before, after = set(ids[:40]), set(ids[deleted:])

    def change(index):
        index.delete(ids[:deleted])
        filled(index, ids[40:], vectors[40:], position=2)

    for step in count():
        folder, writes = tmp_path / str(step), count()
        filled(opened(folder, "dot", kind), ids[:40], vectors[:40])

        def fsync(_, step=step, writes=writes):
            if next(writes) == step:
                raise Killed

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            try:
                change(opened(folder, "dot", kind))
                break
            except Killed:
                index = opened(folder, "dot", kind)

        assert index.position() == 1
        assert set(index.search(vectors[0], 99)) in (before, after)
        change(index)
        assert sorted(index.search(vectors[0], 99)) == sorted(after)
        assert not is_on_disk(vectors[0], folder)
    assert step >= 3


WRITER = """
import itertools, pathlib, sys
import numpy as np
from openbook._indexes.vectors import open_vector_index
index = open_vector_index("builtin", folder=pathlib.Path(sys.argv[1]), url=None, name="book", metric="cosine")
for position in itertools.count(index.position() + 1):
    index.delete(np.array([position - 5]))
    index.upsert(np.array([position]), np.ones((1, 8), np.float32))
    index.commit(position)
"""


def test_a_reader_sees_whole_commits_while_a_writer_works_and_is_killed(tmp_path):
    index = opened(tmp_path)
    for goal in (25, 50):
        with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path]) as writer:
            try:
                seen = index.position()
                while seen < goal:
                    assert writer.poll() is None
                    found, position = sorted(index.search(AXES[0], 99)), index.position()
                    assert position >= seen
                    if seen > 5:
                        assert found == list(range(found[0], found[0] + 5))
                        assert found[-1] >= seen
                    seen = position
            finally:
                writer.kill()
        assert index.position() in index.search(AXES[0], 99)


@only("builtin", "faiss")
def test_abandoned_writes_do_not_bring_back_what_another_process_deleted(place):
    one, two = place.open(), place.open()
    filled(one, ids_of(1), AXES[:1]).upsert(ids_of(2), AXES[1:2])
    filled(two, ids_of(2), AXES[1:2], position=2).delete(ids_of(2))
    two.commit(3)

    assert filled(one, ids_of(3), AXES[:1], position=4).search(AXES[0], 9) == [1, 3]


@only("builtin", "faiss")
def test_reading_writes_nothing(place):
    assert (place.open().position(), place.open().search(AXES[0], 1)) == (0, [])
    assert not place.folder.exists()
    filled(place.open(), ids_of(1), AXES[:1])
    paths = [place.folder, *place.folder.iterdir()]
    for path in paths:
        path.chmod(0o555)
    stamps = [path.stat().st_mtime_ns for path in paths]

    assert (place.open().position(), place.open().search(AXES[0], 1)) == (1, [1])
    assert [path.stat().st_mtime_ns for path in paths] == stamps
    place.folder.chmod(0o755)


@only("builtin", "faiss")
def test_a_folder_that_cannot_be_written_is_a_clear_error(place):
    place.folder.write_text("a file is in the way")

    with pytest.raises(OpenbookError) as raised:
        filled(place.open(), ids_of(1), AXES[:1])

    assert raised.value.code == "vectors_unavailable"


def test_another_width_is_refused(tmp_path):
    index = filled(opened(tmp_path), ids_of(1), AXES[:1])

    for call in (lambda: index.upsert(ids_of(2), AXES[:1, :4]), lambda: index.search(AXES[0, :4], 1)):
        with pytest.raises(OpenbookError, match="8 dimensions, and was given 4"):
            call()


def test_the_lower_id_wins_a_tie(tmp_path):
    index = opened(tmp_path)
    for position, chunk in enumerate([7, 3, 9, 1, 5], 1):
        filled(index, ids_of(chunk), AXES[:1], position)

    assert index.search(AXES[0], 3) == [1, 3, 5]


@settings(max_examples=25)
@given(steps=st.lists(st.tuples(st.integers(1, 6), st.integers(0, 7) | st.none(), st.booleans()), max_size=15))
def test_any_order_of_writes_agrees_with_a_dictionary(tmp_path_factory, steps):
    index, pending, committed = opened(tmp_path_factory.mktemp("index")), {}, {}
    for position, (chunk, axis, commits) in enumerate(steps, 1):
        if axis is None:
            index.delete(ids_of(chunk))
            pending.pop(chunk, None)
        else:
            index.upsert(ids_of(chunk), AXES[[axis]])
            pending[chunk] = axis
        if commits:
            index.commit(position)
            committed = dict(pending)

        assert index.search(np.arange(8.0), 9) == sorted(committed, key=lambda chunk: (-committed[chunk], chunk))


@pytest.mark.parametrize("metric", METRICS)
def test_sketches_keep_the_nearest_on_a_short_list(tmp_path, monkeypatch, metric):
    monkeypatch.setattr(snapshot, "EXACT_ROWS", BLOCK_ROWS)
    monkeypatch.setattr(snapshot, "SHORTLIST_LEAST", 400)
    # A narrow cone, as e5 makes: sketches that were not centred would be nearly all alike.
    ids, vectors = sample(2 * BLOCK_ROWS + 3020, dimensions=32)
    ids, vectors, queries = ids[20:], vectors[20:] + 5, vectors[:20] + 5
    index = filled(opened(tmp_path, metric), ids[:20_000], vectors[:20_000])
    filled(index, ids[20_000:], vectors[20_000:], position=2)

    def recall(allowed, among):
        found = [index.search(query, 100, among) for query in queries]
        assert all(len(hits) == 100 and np.isin(hits, ids[allowed]).all() for hits in found)
        right = [true_nearest(ids[allowed], vectors[allowed], query, metric, 10) for query in queries]
        return np.mean([np.isin(best, hits).mean() for best, hits in zip(right, found, strict=True)])

    assert recall(ids > 0, None) >= 0.98
    assert recall(ids % 3 == 0, ids[ids % 3 == 0]) >= 0.98
    assert recall(ids % 11 == 0, ids[ids % 11 == 0]) >= 0.98
    far = np.sort(true_nearest(ids, vectors, queries[0], metric, len(ids))[len(ids) // 2 :])
    assert np.isin(index.search(queries[0], 100, far), far).sum() == 100
    assert len(index.search(queries[0], 100, np.arange(len(ids), 2 * len(ids)))) == 21  # Mostly unknown ids.
    index.delete(ids[ids % 5 == 0])
    index.commit(3)
    assert recall(ids % 5 > 0, None) >= 0.98


def test_a_deleted_vector_leaves_no_sketch(tmp_path):
    index = filled(opened(tmp_path, "euclidean"), *sample(BLOCK_ROWS))
    block = files.mapped(tmp_path, files.read_head(tmp_path), "sketches")[0]
    assert block["words"][:, 6].any()

    index.delete(ids_of(7))
    index.commit(2)

    assert not (block["words"][:, 6].any() or block["radii"][6] or block["known"][6])
