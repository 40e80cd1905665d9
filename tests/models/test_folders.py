"""A model in a folder runs as its own files declare."""

import shutil

import numpy as np
import pytest
from model_folders import WIDTH, tiny_model, write_json
from safetensors.numpy import save_file

from openbook._errors import OpenbookError
from openbook._models.cores import cores
from openbook._models.embedders import load_embedder
from openbook._models.hub import describe
from openbook._models.local import LocalModel


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBOOK_MODELS", str(tmp_path / "cache"))


def rows_of(folder, text):
    model = LocalModel(str(folder))
    return model.network("tokens").run([model.vocabulary().run(model.vocabulary().ids(text))])[0]


def vector_of(folder, text, **options):
    return load_embedder(str(folder)).embed([text], **options)[0]


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda rows: rows[0]),  # As BGE's.
        ({"pooling_mode": "cls"}, lambda rows: rows[0]),
        ({"pooling_mode": "lasttoken"}, lambda rows: rows[-1]),
        ({"pooling_mode_mean_sqrt_len_tokens": True}, lambda rows: rows.sum(axis=0) / 2),
        ({"pooling_mode_max_tokens": True, "pooling_mode_mean_tokens": True}, lambda r: [*r.max(0), *r.mean(0)]),
    ],
)
def test_pooling_is_as_declared(tmp_path, pooling, pool):
    folder = tiny_model(tmp_path / "model", pooling=pooling, after=())

    assert vector_of(folder, "red green") == pytest.approx(pool(rows_of(folder, "red green")), abs=0.06)


def test_dense_and_normalize_follow_pooling(tmp_path):
    folder = tiny_model(tmp_path / "model", after=("Dense", "Normalize"))
    weight, bias = np.random.default_rng(1).normal(size=(5, WIDTH)).astype(np.float32) / 4, np.ones(5, np.float32)
    write_json(folder / "2_Dense/config.json", {"activation_function": "torch.nn.modules.activation.Tanh"})
    save_file({"linear.weight": weight, "linear.bias": bias}, folder / "2_Dense/model.safetensors")

    expected = np.tanh(weight @ rows_of(folder, "red").mean(axis=0) + bias)

    assert vector_of(folder, "red") == pytest.approx(expected / np.linalg.norm(expected), abs=1e-5)


def test_declared_prompts_are_used_and_count_against_the_declared_length(tmp_path):
    plain, prompted = tiny_model(tmp_path / "plain"), tiny_model(tmp_path / "prompted")
    write_json(prompted / "config_sentence_transformers.json", {"prompts": {"query": "find ", "document": "keep: "}})
    write_json(prompted / "sentence_bert_config.json", {"max_seq_length": 20})

    assert np.array_equal(vector_of(prompted, "red", query=True), vector_of(plain, "find red"))
    assert np.array_equal(vector_of(prompted, "red"), vector_of(plain, "keep: red"))
    assert load_embedder(str(prompted)).tokenizer.limit == 16
    assert load_embedder(str(plain)).tokenizer.limit == 62


def test_a_prompt_is_left_out_of_pooling_when_declared(tmp_path):
    folder = tiny_model(tmp_path / "model", pooling={"pooling_mode": "mean", "include_prompt": False}, after=())
    write_json(folder / "config_sentence_transformers.json", {"prompts": {"query": "find "}})

    assert vector_of(folder, "red", query=True) == pytest.approx(rows_of(folder, "find red")[2:].mean(axis=0))


def test_e5_gets_the_prompts_that_its_files_leave_out(tmp_path):
    plain, e5 = tiny_model(tmp_path / "plain"), tiny_model(tmp_path / "e5-small-v2")

    assert np.array_equal(vector_of(e5, "red", query=True), vector_of(plain, "query: red"))
    assert np.array_equal(vector_of(e5, "red"), vector_of(plain, "passage: red"))


def test_the_name_follows_the_content_of_a_folder_and_not_its_place(tmp_path):
    folder = tiny_model(tmp_path / "model")
    name, vector = load_embedder(str(folder)).name, vector_of(folder, "red")
    moved = shutil.copytree(folder, tmp_path / "elsewhere" / "model")

    tiny_model(folder, seed=1)

    assert load_embedder(str(moved)).name == name != load_embedder(str(folder)).name
    assert not np.allclose(vector_of(folder, "red"), vector)


@pytest.mark.parametrize(
    ("spoil", "code", "named"),
    [
        (lambda f: (f / "config.json").unlink(), "unknown_model", "config.json"),
        (lambda f: (f / "config.json").write_text("{"), "model_damaged", "config.json"),
        (lambda f: (f / "config.json").write_text("[]"), "model_damaged", "config.json"),
        (lambda f: (f / "modules.json").write_text("[{}]"), "model_damaged", "modules.json"),
        (lambda f: (f / "tokenizer.json").write_text("{"), "model_damaged", "tokenizer.json"),
        (lambda f: (f / "model.safetensors").write_text("version https://git-lfs"), "model_damaged", "safetensors"),
        (lambda f: (f / "tokenizer.json").unlink(), "model_unsupported", "tokenizer.json"),
        (lambda f: (f / "1_Pooling/config.json").unlink(), "model_unsupported", "1_Pooling"),
        (lambda f: tiny_model(f, model_type="mpnet"), "model_unsupported", "mpnet"),
        (lambda f: tiny_model(f, after=["Router"]), "model_unsupported", "Router"),
        (lambda f: tiny_model(f, num_hidden_layers=2), "model_unsupported", "layer.1"),
    ],
)
def test_a_folder_that_cannot_run_says_why(tmp_path, spoil, code, named):
    folder = tiny_model(tmp_path / "model")
    spoil(folder)

    with pytest.raises(OpenbookError, match=named) as caught:
        load_embedder(str(folder)).load()

    assert caught.value.code == code


@pytest.mark.parametrize("spec", ["", "minilm", "./missing", "../up", "a/b/c", "a/b\0", "~nobody/x", "x" * 5000])
def test_a_name_that_is_no_model_is_refused_at_once(spec):
    with pytest.raises(OpenbookError) as caught:
        describe(spec)

    assert caught.value.code == "unknown_model"


def test_a_cache_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "cache").write_text("a file is in the way")

    with pytest.raises(OpenbookError, match="OPENBOOK_MODELS") as caught:
        load_embedder(str(tiny_model(tmp_path / "model"))).load()

    assert caught.value.code == "model_cache"


@pytest.mark.parametrize("seal", ['{"files": {}}', '{"name": "a", "commit": "b", "files": {"config.json": 1}}', "[]"])
def test_a_seal_that_cannot_be_read_counts_as_none(tmp_path, seal):
    folder = tiny_model(tmp_path / "model")
    (folder / "openbook.json").write_text(seal)

    assert load_embedder(str(folder)).name.startswith("model@")


def test_building_a_graph_deletes_those_that_it_supersedes_and_no_others(tmp_path):
    def graphs():
        return set((tmp_path / "cache" / "graphs").glob("model@*"))

    namesake, folder = tiny_model(tmp_path / "other" / "model", seed=2), tiny_model(tmp_path / "model")
    vector_of(namesake, "red")
    (of_namesake,) = graphs()
    vector_of(folder, "red")
    (of_old_weights,) = graphs() - {of_namesake}
    unversioned = of_old_weights.name.rpartition("-")[0]
    of_older_release = shutil.copytree(of_old_weights, of_old_weights.with_name(f"{unversioned}-1"))
    of_newer_release = shutil.copytree(of_old_weights, of_old_weights.with_name(f"{unversioned}-999"))

    vector_of(tiny_model(folder, seed=1), "red")

    assert graphs() >= {of_namesake, of_newer_release}
    assert graphs().isdisjoint({of_old_weights, of_older_release})


def test_a_loaded_model_outlives_its_deleted_graph(tmp_path):
    embedder = load_embedder(str(tiny_model(tmp_path / "model", positions=200)))
    long = "red green " * 60  # Alone, so long a text is given to a second session, on all cores.
    before = embedder.embed([long] * cores())[0]

    shutil.rmtree(tmp_path / "cache" / "graphs", ignore_errors=True)

    assert np.array_equal(embedder.embed([long])[0], before)
