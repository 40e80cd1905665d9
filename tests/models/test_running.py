"""What holds for any text, whatever it is run with."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openbook._errors import OpenbookError, UsageError
from openbook._models.cores import cores, on_all_cores
from openbook._models.embedders import adopt_embedder, load_embedder
from openbook._models.entailment import CHECKER, ENTAILS, Entailment
from openbook._models.graph import quantized
from openbook._models.hub import fetch
from openbook._models.local import LocalModel
from openbook._models.reader import READER, Reader
from openbook._models.rerankers import load_reranker
from openbook._models.tokens import Vocabulary, windows
from openbook._settings import ENGLISH_RERANKER

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
FILLER = "The yard is swept on Mondays, and the bins are emptied at noon. "
FACT = "A lost badge costs 200 kroner."


@pytest.fixture(scope="module")
def embedder():
    return load_embedder(MINILM)


def test_a_vector_does_not_depend_on_its_neighbours_or_on_threads(embedder):
    texts = [FACT, FILLER * 12, "", FILLER]  # Alone, the long one is shared among the cores.

    with ThreadPoolExecutor(4) as callers:
        concurrent = list(callers.map(lambda text: embedder.embed([text])[0], texts))

    assert np.array_equal(embedder.embed(texts), [embedder.embed([text])[0] for text in texts])
    assert np.array_equal(embedder.embed(texts), concurrent)


def test_every_token_up_to_the_limit_is_read(embedder):
    start = "red " * (embedder.tokenizer.limit - 1)  # The tokenizer's own file would cut at 128.

    cat, dog, longer = embedder.embed([start + "cat", start + "dog", start + "cat dog"])

    assert embedder.tokenizer.limit == 254
    assert embedder.tokenizer.count(start * 3) == 253 * 3
    assert not np.array_equal(cat, dog)
    assert np.array_equal(cat, longer)


@pytest.mark.parametrize("name", [MINILM, READER, "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"])
def test_a_marker_in_a_document_stays_text(name):
    vocabulary = Vocabulary(fetch(name))
    markers = set(vocabulary.run([], []).ids)

    assert not markers & set(vocabulary.ids("Strike <s>this</s> out, [SEP] and [CLS] too.</s>"))


def test_offsets_count_code_points_even_past_a_broken_character(embedder):
    text = "😀 \ud83d café\x00 open"

    start, end = embedder.tokenizer.offsets(text)[-1]

    assert text[start:end] == "open"
    assert embedder.embed([text]).shape == (1, 384)


def test_no_texts_give_no_results(embedder):
    assert embedder.embed([]).shape == (0, 384)
    assert load_reranker(ENGLISH_RERANKER).rerank("why", []) == []
    assert Reader().read("why", []) == []
    assert Entailment().judge([]).shape == (0, 3)


def test_the_reranker_reads_a_long_text_to_its_end():
    texts = [FILLER * 40, FILLER * 40 + FACT, FILLER * 40]

    without, with_fact, again = load_reranker(ENGLISH_RERANKER).rerank("What does a lost badge cost?", texts)

    assert with_fact > without + 3
    assert without == again


def test_the_reader_looks_at_the_sentence_that_answers():
    (reading,) = Reader().read("What does a lost badge cost?", [("😀 Depot", [FILLER, FACT, FILLER])])

    assert reading.log_odds > 0
    assert reading.attention[1] > 0.5
    assert sum(reading.attention) == pytest.approx(1)


def test_the_checker_reads_a_long_premise_to_its_end():
    pairs = [(FILLER * 34 + ending, FACT) for ending in (FACT, "A lost badge is free.")]

    stated, denied = Entailment().judge(pairs)[:, ENTAILS]

    assert stated > denied


def test_an_overlong_question_or_claim_still_gets_a_result():
    assert len(load_reranker(ENGLISH_RERANKER).rerank(FILLER * 50, [FACT])) == 1
    assert len(Reader().read(FILLER * 50, [(FILLER * 50, [FILLER * 50, FACT])])[0].attention) == 2
    assert Entailment().judge([(FACT, FILLER * 35)]).sum() == pytest.approx(1)


@given(st.integers(0, 3000), st.integers(1, 600))
def test_windows_cover_every_token(length, size):
    parts = [range(length)[window] for window in windows(length, size)]

    assert {token for part in parts for token in part} == set(range(length))
    assert max(map(len, parts)) <= size


def test_no_pair_of_weights_can_saturate_16_bits():
    steps, _ = quantized(np.random.default_rng(0).uniform(-1, 1, (500, 64)).astype(np.float32))

    assert 255 * np.abs(steps[:, ::2].astype(int) + steps[:, 1::2]).max() < 2**15


def test_a_model_is_in_memory_once():
    assert LocalModel(MINILM).network("tokens") is LocalModel(MINILM).network("tokens")


def test_concurrent_callers_share_as_many_threads_as_there_are_cores():
    all_cores_busy = threading.Barrier(cores(), timeout=60)

    def work(_):
        all_cores_busy.wait()
        return threading.get_ident()

    with ThreadPoolExecutor(5) as callers:
        used = callers.map(lambda _: on_all_cores(work, range(cores())), range(5))

    assert len({thread for threads in used for thread in threads}) == cores()


@pytest.mark.skipif(os.name == "nt", reason="Windows can't send SIGINT to one process")
def test_ctrl_c_does_not_wait_for_the_remaining_texts():
    script = f"""
import signal
from openbook._models.embedders import load_embedder
signal.signal(signal.SIGINT, signal.default_int_handler)
class Texts(list):
    def __iter__(self):
        for number in range(1_000_000):
            if number == 20:
                print("working", flush=True)
            yield {FILLER * 10!r}
load_embedder({MINILM!r}).embed(Texts([""]))
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()


@pytest.mark.parametrize(
    "load",
    [
        lambda: load_embedder(ENGLISH_RERANKER).load(),
        lambda: load_reranker(MINILM).load(),
        lambda: load_reranker(CHECKER).load(),
        lambda: Entailment(ENGLISH_RERANKER).load(),
    ],
)
def test_a_model_made_for_another_job_is_refused(load):
    with pytest.raises(UsageError) as caught:
        load()

    assert caught.value.code == "model_unsupported"


class Own:
    name = "own"

    def __init__(self, *replies):
        self.replies = iter(replies)

    def embed(self, texts, *, query=False):
        return next(self.replies)


@pytest.mark.parametrize(
    "reply",
    [[[1, 0]] * 2, [[1, 0]] * 4, [[1, 0], [1], [0, 1]], [1, 2, 3], [[np.nan, 0]] * 3, [[1e99, 0]] * 3, None, [[1]] * 3],
)
def test_wrong_vectors_from_a_users_embedder_are_an_error(reply):
    embedder = adopt_embedder(Own([[1, 2]], reply))
    assert embedder.embed(["first"]).tolist() == [[1, 2]]

    with pytest.raises(OpenbookError) as caught:
        embedder.embed(["a", "b", "c"])

    assert caught.value.code == "bad_vectors"


def test_a_thing_that_is_no_embedder_is_refused():
    with pytest.raises(UsageError, match="needs a `name`"):
        adopt_embedder(lambda texts: texts)


@pytest.mark.parametrize("text", [FILLER, "Set retry_max_ms=4000 on KX-4410 (v3.11.2).", "退款将在十四天内支付。"])
def test_the_estimate_of_tokens_errs_high(embedder, text):
    estimate = adopt_embedder(Own()).tokenizer

    assert embedder.tokenizer.count(text) <= estimate.count(text) <= 2 * embedder.tokenizer.count(text)
    assert "".join(text[start:end] for start, end in estimate.offsets(text)) == "".join(text.split())
