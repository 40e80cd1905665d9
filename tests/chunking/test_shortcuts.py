"""The quick ways to count and to cut give what the long ways do."""

from functools import cache
from unittest.mock import patch

import pytest
from chunking.test_every_method import PIECES
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import AddedToken, Tokenizer, models, pre_tokenizers

from openbook._ingest import chunking
from openbook._ingest.parsed import Parsed
from openbook._models.embedders import load_embedder
from openbook._models.tokens import _reads_word_by_word
from openbook._settings import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER

EMBEDDERS = [ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER, "sentence-transformers/all-MiniLM-L6-v2"]
SHORT = [*(piece for piece in PIECES if len(piece) < 200), "it's", " 's", "1234 5", "[SEP] </s>", "a  b", ". /", "\n\n"]
texts = st.lists(st.sampled_from(SHORT) | st.text(max_size=8) | st.text(" ab.1'\n"), max_size=12).map("".join)
embedder = cache(load_embedder)


@pytest.mark.parametrize("model", EMBEDDERS)
@settings(max_examples=300)
@given(text=texts)
def test_words_add_up_to_the_tokens_of_their_text(model, text):
    tokenizer = embedder(model).tokenizer
    assert tokenizer.count(text) == len(tokenizer.offsets(text))


def test_a_vocabulary_whose_tokens_may_span_words_is_not_counted_by_words():
    tokenizer = Tokenizer(models.BPE())
    assert not _reads_word_by_word(tokenizer)
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(split=False)
    assert not _reads_word_by_word(tokenizer)
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    assert _reads_word_by_word(tokenizer)
    tokenizer.add_tokens([AddedToken("New York")])
    assert not _reads_word_by_word(tokenizer)


@settings(max_examples=400)
@given(
    text=texts.map(str.strip),
    title=st.sampled_from([None, "Handbook"]),
    method=st.sampled_from(["structural", "recursive", "fixed"]),
    size=st.sampled_from([16, 40, 256]),
    model=st.sampled_from(EMBEDDERS),
)
def test_a_short_text_is_cut_as_packing_cuts_it(text, title, method, size, model):
    def cuts():
        parsed, tokenizer = Parsed(text=text, title=title), embedder(model).tokenizer
        return chunking.cut(parsed, method=method, size=size, overlap=4, tokenizer=tokenizer, language="en", embed=None)

    quick = cuts()
    with patch.object(chunking, "_uncut", return_value=None):
        assert quick == cuts()
