"""Real models, against what their publishers' libraries give (see make_reference.py)."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from openbook._models.embedders import load_embedder
from openbook._models.entailment import CHECKER, Entailment
from openbook._models.hub import fetch
from openbook._models.network import Network
from openbook._models.reader import READER, Reader
from openbook._models.rerankers import load_reranker
from openbook._models.tokens import Vocabulary
from openbook._settings import ENGLISH_RERANKER

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
INPUTS = runpy.run_path(str(Path(__file__).with_name("make_reference.py")))
REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
TEXTS, QUESTIONS, CLAIMS = INPUTS["TEXTS"], INPUTS["QUESTIONS"], INPUTS["CLAIMS"]
GRANITE = "ibm-granite/granite-embedding-97m-multilingual-r2"


def cosines(ours, theirs):
    return (ours * np.array(theirs)).sum(axis=1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)


def float_rows(name, output, inputs):
    files = fetch(name)
    vocabulary = Vocabulary(files)
    return Network(files, output, int8=False).run(vocabulary.run(*map(vocabulary.ids, texts)) for texts in inputs)


@pytest.mark.parametrize("name", INPUTS["EMBEDDERS"])
def test_vectors_match_the_publishers(name):
    vectors = load_embedder(name).embed(TEXTS)

    assert cosines(vectors, REFERENCE[name]).min() > 0.985
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(np.linalg.norm(REFERENCE[name], axis=1), rel=0.05)


@pytest.mark.parametrize(("name", "output"), [(MINILM, "tokens"), (GRANITE, "first")])
def test_the_float_graph_that_a_gpu_gets_is_exact(name, output):
    vectors = np.array([rows.mean(axis=0) for rows in float_rows(name, output, [[text] for text in TEXTS])])

    assert cosines(vectors, REFERENCE[name]).min() > 0.99995


def test_finishing_only_the_first_token_changes_no_score():
    logits = np.concatenate(float_rows(ENGLISH_RERANKER, "labels", QUESTIONS))

    assert logits == pytest.approx(np.array(REFERENCE[ENGLISH_RERANKER]), abs=0.01)


def test_a_publishers_onnx_file_runs():
    vectors = load_embedder("Xenova/all-MiniLM-L6-v2").embed(TEXTS)  # It has no safetensors.

    assert cosines(vectors, REFERENCE[MINILM]).min() > 0.9999


def test_reranker_scores_match_the_publishers():
    reranker = load_reranker(ENGLISH_RERANKER)

    scores = [reranker.rerank(question, [text]) for question, text in QUESTIONS]

    assert np.array(scores) == pytest.approx(np.array(REFERENCE[ENGLISH_RERANKER]), abs=0.5)


def test_entailment_matches_the_publishers_with_its_labels_in_our_order():
    odds = np.exp(REFERENCE[CHECKER])[:, [1, 2, 0]]  # Theirs are contradiction, entailment, neutral.

    assert Entailment().judge(CLAIMS) == pytest.approx(odds / odds.sum(axis=1, keepdims=True), abs=0.06)


def test_the_readers_yes_against_no_matches_the_publishers():
    log_odds = [Reader().read(question, [("", [passage])])[0].log_odds for question, passage in QUESTIONS]

    assert log_odds == pytest.approx(REFERENCE[READER], abs=0.7)
