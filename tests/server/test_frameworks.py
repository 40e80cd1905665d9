"""Async calls, and the retrievers, with the real LangChain and LlamaIndex packages."""

import asyncio
import subprocess
import sys
from contextlib import aclosing

import pytest
from server_support import PUBLIC, REFUNDS, STAFF, EndlessLLM

from openbook import Answer, Document, SearchResult, Sentence, UsageError

QUESTION = "How long do refunds take?"


def test_async_calls_give_what_the_plain_ones_do(team):
    view = team.book.view([])

    async def run():
        streamed = [event async for event in view.astream(QUESTION)]
        return streamed, *await asyncio.gather(view.asearch(QUESTION, k=2), view.aask(QUESTION))

    streamed, searched, answer = asyncio.run(run())
    assert [type(event) for event in streamed] == [SearchResult, Sentence, Answer]
    assert searched.hits == view.search(QUESTION, k=2).hits
    assert answer.text == streamed[-1].text == view.ask(QUESTION).text
    with pytest.raises(UsageError):
        asyncio.run(view.aask(" "))


def test_closing_an_async_stream_stops_the_llm(small_book):
    book = small_book(llm=(llm := EndlessLLM(f"{REFUNDS} [1] That is ")))

    async def run():
        async with aclosing(book.astream(QUESTION)) as events:
            async for event in events:
                if isinstance(event, Sentence):
                    break

    asyncio.run(run())
    assert llm.closed.wait(15)


def test_cancelling_stops_an_llm_that_has_finished_no_sentence(small_book):
    book = small_book(llm=(llm := EndlessLLM()))

    async def run():
        asking = asyncio.ensure_future(book.aask(QUESTION))
        assert await asyncio.to_thread(llm.started.wait, 30)  # The loop is free meanwhile.
        asking.cancel()

    asyncio.run(run())
    assert llm.closed.wait(15)


def test_the_langchain_retriever_works_in_a_chain_within_its_view(team):
    from langchain_core.tools import create_retriever_tool

    from openbook.langchain import OpenbookRetriever

    retriever = OpenbookRetriever(view=team.book.view(["staff"]))
    found = retriever.invoke(QUESTION)
    assert [(one.metadata["document"], one.metadata["team"]) for one in found] == [(PUBLIC, "shop"), (STAFF, "hr")]
    assert asyncio.run(retriever.ainvoke(QUESTION, k=1)) == found[:1]
    assert (retriever | len).batch([QUESTION, "merger"]) == [2, 2]
    assert REFUNDS in create_retriever_tool(retriever, "handbook", "Searches it.").invoke(QUESTION)


def test_a_langchain_filter_is_never_dropped(team, caplog):
    from openbook.langchain import OpenbookRetriever

    retriever = OpenbookRetriever(view=team.book, where={"team": "hr"})
    assert [one.metadata["document"] for one in retriever.invoke(QUESTION)] == [STAFF]
    assert retriever.invoke(QUESTION, where={"team": "shop"}) == retriever.invoke(QUESTION, where={"taem": "hr"}) == []
    assert "unknown_key" in caplog.text
    with pytest.raises(TypeError, match="filter"):
        retriever.invoke(QUESTION, filter={"team": "shop"})
    with pytest.raises(ValueError, match="search_kwargs"):
        OpenbookRetriever(view=team.book, search_kwargs={"filter": {"team": "hr"}})


def test_the_llamaindex_retriever_feeds_a_query_engine_within_its_view(small_book):
    from llama_index.core.llms import MockLLM
    from llama_index.core.query_engine import RetrieverQueryEngine

    from openbook.llama_index import OpenbookRetriever

    book = small_book()
    book.add([Document(id="claim", text="Refunds are slow.", metadata={"notes": "x" * 20_000, "start": "Monday"})])
    retriever = OpenbookRetriever(book.view([]), mode="keyword")
    nodes, hits = retriever.retrieve("refunds bonus"), book.view([]).search("refunds bonus", mode="keyword").hits
    assert [(one.node.ref_doc_id, one.text, one.score) for one in nodes] == [
        (h.document, h.text, h.score) for h in hits
    ]
    assert [one.metadata["start"] for one in nodes] == [0, 0]
    assert asyncio.run(retriever.aretrieve("refunds bonus")) == nodes

    prompt = str(RetrieverQueryEngine.from_args(retriever, llm=MockLLM()).query(QUESTION))  # This LLM echoes.
    assert REFUNDS in prompt
    assert "xxx" not in prompt


@pytest.mark.parametrize(("module", "needs"), [("langchain", "langchain_core"), ("llama_index", "llama_index")])
def test_a_missing_extra_names_its_install_command(module, needs):
    script = f"import sys; sys.modules[{needs!r}] = None; import openbook.{module}"
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert f'pip install "openbook[{module.replace("_", "-")}]"' in ran.stderr
    assert sys.executable in ran.stderr.rpartition("Run: ")[2]  # A bare `pip` may be another Python's.
