"""A real Ollama server, over both of its protocols."""

import pytest
from ollama_server import OLLAMA_MODEL

from openbook._errors import OpenbookError
from openbook._models.llms import load_llm
from openbook._settings import Settings
from openbook._types import Usage

PROTOCOLS = [("ollama", ""), ("openai", "/v1")]


@pytest.mark.parametrize(("provider", "path"), PROTOCOLS)
def test_the_reply_comes_in_pieces_and_ends_with_its_usage(ollama_url, provider, path):
    llm = load_llm(f"{provider}/{OLLAMA_MODEL}", Settings(llm_base_url=ollama_url + path))

    *pieces, usage = llm.stream([{"role": "user", "content": "What is the capital of France? Answer briefly."}])

    assert len(pieces) > 1
    assert "Paris" in "".join(pieces)
    assert isinstance(usage, Usage)
    assert usage.input_tokens > 10
    assert usage.output_tokens >= len(pieces)


@pytest.mark.parametrize(("provider", "path"), PROTOCOLS)
def test_a_model_that_was_never_pulled_is_named(ollama_url, provider, path):
    llm = load_llm(f"{provider}/absent", Settings(llm_base_url=ollama_url + path))
    with pytest.raises(OpenbookError, match="absent") as caught:
        list(llm.stream([{"role": "user", "content": "Hello"}]))
    assert caught.value.code == "llm_not_found"


def test_a_prompt_longer_than_the_model_can_read_is_an_error_and_is_not_cut(ollama_url):
    llm = load_llm(f"ollama/{OLLAMA_MODEL}", Settings(llm_base_url=ollama_url))
    with pytest.raises(OpenbookError) as caught:
        list(llm.stream([{"role": "user", "content": "word " * 9000}]))
    assert caught.value.code == "llm_input_too_long"
