"""Fetching and the cache, each start in a new process, against a hub that the test serves."""

import json
import os
import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from huggingface_hub.utils._xet_progress_reporting import XetDownloadProgressReporter
from model_folders import result_of, serving_hub, start_embedding, tiny_model
from support import free_port

from openbook import Progress
from openbook._bars import bars
from openbook._cli.progress import progress_shown
from openbook._models.download_progress import download_shown
from openbook._models.hub import describe, export

NAME = "acme/tiny"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    folder = tiny_model(tmp_path / "published")
    (folder / "pytorch_model.bin").write_text("never fetched")
    with serving_hub(NAME, folder) as hub:
        hub.cache = tmp_path / "cache"
        monkeypatch.setenv("OPENBOOK_MODELS", str(hub.cache))
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        yield hub


def embed(spec=NAME, **environment):
    return result_of(start_embedding(spec, **environment))


def nowhere():
    return f"http://127.0.0.1:{free_port()}"


def test_processes_that_start_together_fetch_once_and_later_ones_ask_nothing(hub):
    assert not describe(NAME).fetched

    first, second = map(result_of, [start_embedding(NAME), start_embedding(NAME)])
    requests = list(hub.requests)
    hub.commit = "b" * 40
    later = embed()

    assert first["vector"] == second["vector"] == later["vector"]
    assert requests.count(("GET", f"/{NAME}/resolve/{'a' * 40}/model.safetensors")) == 1
    assert all(NAME in path and "pytorch_model" not in path for _, path in requests)
    assert (later["name"], later["imported"], hub.requests) == ("acme/tiny@aaaaaaaaaaaa", [], requests)
    assert describe(NAME).fetched


def test_a_cut_download_is_an_error_and_the_next_try_finishes_it(hub):
    hub.cut = True
    assert embed()["code"] == "model_unavailable"
    assert not describe(NAME).fetched

    hub.cut = False
    assert "vector" in embed()


def test_a_damaged_download_is_named_with_no_network_and_repaired_at_its_commit(hub):
    before = embed()
    (hub.cache / "acme--tiny" / "tokenizer.json").write_text("{")
    hub.commit, hub.requests[:] = "b" * 40, []

    offline = embed(HF_ENDPOINT=nowhere())
    repaired = embed()

    assert offline["code"] == "model_damaged"
    assert "tokenizer.json" in offline["message"]
    assert (repaired["name"], repaired["vector"]) == (before["name"], before["vector"])
    assert {"a" * 40 in path for _, path in hub.requests} == {True}


def test_a_damaged_graph_is_built_again(hub, tmp_path):
    folder = tmp_path / "published"
    before = embed(folder)
    (graph,) = hub.cache.glob("graphs/published*")

    def rot(path):  # Neither its size nor its time tells.
        path.write_bytes(bytes(path.stat().st_size))
        os.utime(path, (0, 0))

    for name, spoil in {
        "words.npy": lambda path: path.write_bytes(path.read_bytes()[:-99] + bytes(99)),
        "positions.npy": lambda path: path.unlink(),
        "openbook.json": lambda path: path.write_text("{"),
        "graph.onnx": rot,
    }.items():
        spoil(graph / name)
        assert embed(folder)["vector"] == before["vector"], name


def test_an_exported_model_gives_the_same_vectors_with_no_network(hub, tmp_path):
    before = embed()
    copy = export(NAME, tmp_path / "stick")
    shutil.rmtree(hub.cache)

    by_name = embed(OPENBOOK_MODELS=tmp_path / "stick", HF_ENDPOINT=nowhere())
    by_folder = embed(copy, HF_ENDPOINT=nowhere())

    for after in (by_name, by_folder):
        assert (after["name"], after["vector"]) == (before["name"], before["vector"])


def test_an_unknown_name_is_told_from_a_missing_network_and_leaves_nothing_behind(hub):
    assert embed("acme/misspelt")["code"] == "unknown_model"
    assert embed(HF_ENDPOINT=nowhere())["code"] == "model_unavailable"
    assert not list(hub.cache.glob("acme*"))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pty")
def test_a_terminal_shows_the_download(hub):
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 120))
    result_of(start_embedding(NAME, stderr=terminal, TERM="xterm"))
    os.set_blocking(screen, False)
    shown = os.read(screen, 65536).decode()
    os.close(screen)
    os.close(terminal)

    assert f"Fetching {NAME} (1 MB)" in shown
    assert re.search(r"tiny .*━.*0/1 MB", shown)
    assert "safetensors" not in shown  # The client's own bars would draw over ours.


def test_a_log_gets_one_plain_line_for_a_model_and_stdout_gets_nothing(hub):
    first, again = (start_embedding(NAME, stderr=subprocess.PIPE).communicate() for _ in range(2))

    assert first[1].decode().splitlines() == [f"Fetching {NAME} (1 MB). This happens once."]
    assert json.loads(first[0])["vector"]
    assert again[1] == b""


def test_a_download_moves_one_bar_in_the_display_of_the_job_that_needs_it(monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    with progress_shown() as report, bars() as display:
        report(Progress(stage="reading", done=1, total=6))
        with download_shown(NAME, 30_000_000) as counter:
            counter(total=10_000_000).update(10_000_000)
            # Xet, which the test's hub does not speak, has received more than it has written.
            with XetDownloadProgressReporter(reconstruction_desc="", log_level=0, tqdm_class=counter) as xet:
                rates = dict.fromkeys(("total_bytes_completion_rate", "total_transfer_bytes_completion_rate"), 1)
                done = {"total_bytes_completed": 2_000_000, "total_transfer_bytes_completed": 7_000_000}
                xet.update_progress(SimpleNamespace(total_bytes=20_000_000, **done, **rates))
            during = [(task.description, task.fields["amount"]) for task in display.tasks]

        assert during == [("Reading", "1/6"), ("tiny", "17/30 MB")]
        assert [task.description for task in display.tasks] == ["Reading"]
        assert display.live.is_started
    assert not display.live.is_started


def test_an_edited_copy_is_not_exported_as_its_original(hub, tmp_path):
    original = embed()
    edited = tiny_model(export(NAME, tmp_path / "stick"), seed=1)

    again = embed(export(str(edited), tmp_path / "other"))

    assert again["name"] == embed(edited)["name"] != original["name"]
