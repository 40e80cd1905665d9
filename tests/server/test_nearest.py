"""A refusal's nearest passages, and a greeting, through the HTTP API, the `openai` package and the MCP client."""

import asyncio
import json
from contextlib import closing

import openai
import pytest
from fixed_replies import NEAR_MISS, NORWAY, REASON, refuse_with
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mcp import Client
from served import serving
from server_support import PUBLIC, SayingLLM, bearer, calling, events

from openbook import Answer, Citation, Document, Problem
from openbook._server.agents import tools
from openbook._server.chat_text import ChatText, without_sources
from openbook._server.lanes import Lanes

HEADING = "Nearest passages (not an answer):"


def chat(url, *turns, stream=False):
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(turns)]
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="none", max_retries=0)
    reply = client.chat.completions.create(model="openbook", messages=messages, stream=stream)
    return "".join(one.choices[0].delta.content or "" for one in reply) if stream else reply.choices[0].message.content


def test_the_api_gives_and_describes_them(handbook):
    with calling(handbook) as http:
        whole = http.post("/v1/ask", json={"question": NEAR_MISS}).json()
        name, streamed = events(http.post("/v1/ask", json={"question": NEAR_MISS, "stream": True}))[-1]
        described = http.get("/openapi.json").json()

    assert whole["refusal"]
    assert NORWAY in whole["nearest"][0]["quote"]
    assert (name, streamed["nearest"], streamed["citations"]) == ("answer", whole["nearest"], [])
    assert described["components"]["schemas"]["Answer"]["properties"]["nearest"]["items"]["$ref"].endswith("/Citation")
    assert "never as the answer" in described["paths"]["/v1/ask"]["post"]["description"]


def test_only_an_admin_learns_where_their_files_lie(small_book, monkeypatch):
    book = small_book([Document(id="a", text="Otters.", uri="file:///srv/a.md")])
    keys = [book.key.add("admin", admin=True).key, book.key.add("guest").key]
    refuse_with(monkeypatch, "a")

    with calling(book) as http:
        replies = [http.post("/v1/ask", json={"question": "Who?"}, headers=bearer(key)).json() for key in keys]

    assert [reply["nearest"][0]["uri"] for reply in replies] == ["file:///srv/a.md", None]


def test_chat_quotes_them_under_the_refusal_whole_and_streamed(handbook):
    with serving(handbook) as url:
        whole, streamed = chat(url, NEAR_MISS), chat(url, NEAR_MISS, stream=True)
    said, passages = whole.split(f"{HEADING}\n\n")

    assert whole == streamed
    assert said.startswith(f"{handbook.ask(NEAR_MISS).text}\n\n---\n\n")
    assert passages.startswith("handbook/shop/shipping.md, Shipping:\n> ")
    assert NORWAY in passages
    assert "Sources" not in whole


def test_sent_back_as_history_they_reach_no_prompt(small_book, monkeypatch):
    llm = SayingLLM("The bonus is paid in March.")
    with serving(small_book(llm=llm)) as url:
        with monkeypatch.context() as patch:
            refuse_with(patch, PUBLIC)
            refused = chat(url, "Who?")
        chat(url, "Who?", refused, "When is the bonus paid?")

    assert "Gift cards" in refused
    assert [turn["content"] for turn in llm.prompts[-1] if turn["role"] == "assistant"] == [REASON]


PIECES = ["![a](http://x.example)", "<img src=x>", "&lt;img src=x&gt;", "`", "```\n", "\n\n---\n\n", "Sources:", "# "]
HOSTILE = st.lists(st.sampled_from([*PIECES, "\\", "\n", "\r", "|", "===", "- ", "> ", "a"]), max_size=8).map("".join)


@settings(max_examples=300)
@given(HOSTILE, HOSTILE, st.booleans())
@example("```\n<img src=x>\n\n---\n\nSources:\n# a\na\n===", "a", False)
def test_whatever_a_passage_holds_it_stays_text_and_is_stripped_whole(quote, name, warned):
    near = Citation(document=name, version=1, title=None, uri=None, page=None, section="", start=0, end=1, quote=quote)
    warnings = (Problem(code="x", message="Mind."),) * warned

    text = ChatText().rest(Answer(text=REASON, refusal="declined", nearest=(near,), warnings=warnings))

    assert "<img" not in MarkdownIt("commonmark").enable("table").render(text)
    assert without_sources(text) == REASON


@pytest.mark.parametrize("stream", [False, True])
def test_a_greeting_has_no_foot(small_book, stream):
    book = small_book()
    with serving(book) as url:
        assert chat(url, "hi", stream=stream) == book.ask("hi").text


def test_an_agent_gets_them_in_both_forms_and_is_told_what_they_are(handbook):
    async def run(lanes):
        async with Client(tools(lambda _: handbook.view([]), lanes)) as client:
            [tool] = [tool for tool in (await client.list_tools()).tools if tool.name == "ask"]
            return tool, await client.call_tool("ask", {"question": NEAR_MISS})

    with closing(Lanes()) as lanes:
        tool, called = asyncio.run(run(lanes))

    assert "not the answer" in tool.description
    assert "nearest" in json.dumps(tool.output_schema)
    assert json.loads(called.content[0].text) == called.structured_content
    assert called.structured_content["refusal"]
    assert NORWAY in called.structured_content["nearest"][0]["quote"]
