"""Admins keep corrections over HTTP, and every front end gives them, with no call to the LLM."""

import asyncio

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from served import serving
from server_support import PUBLIC, SayingLLM, bearer, client, events, refusal

QUESTION, ANSWER = "How long do refunds take?", "Nine days, since <b>May</b>."
REWORDED = "refund processing time"


def test_only_admins_keep_them_and_only_their_readers_get_them(small_book):
    book = small_book(llm=SayingLLM("Refunds take five business days. [1]"))
    keys = [book.key.add("ops", admin=True).key, book.key.add("ann", ["staff"]).key, book.key.add("bo").key]
    with (
        serving(book) as url,
        client(url, keys[0]) as admin,
        client(url, keys[1]) as ann,
        client(url, keys[2]) as bo,
    ):
        new = {"question": QUESTION, "answer": ANSWER}
        assert refusal(admin.post("/v1/correct", json=new)) == (400, "readers_needed")
        made = admin.post("/v1/correct", json=new | {"allow": ["staff"]}).json()
        assert (made["author"], made["overrules"]) == ("ops", [PUBLIC])
        assert ann.get("/v1/corrections").status_code == 403
        for path in ("correct", "corrections/edit", "corrections/confirm", "corrections/remove"):
            assert ann.post(f"/v1/{path}", json={"id": 1}).status_code == 403

        answer = ann.post("/v1/ask", json={"question": REWORDED, "conversation": "c"}).json()
        assert (answer["text"], answer["usage"]["input_tokens"]) == (f"{ANSWER} [1]", 0)
        assert ANSWER in ann.get("/v1/document", params={"id": made["id"], "version": 1}).json()["text"]
        streamed = events(ann.post("/v1/ask", json={"question": REWORDED, "stream": True}))
        assert [data["text"] for name, data in streamed if name == "sentence"] == [ANSWER]
        chat = ann.post("/v1/chat/completions", json={"messages": [{"role": "user", "content": REWORDED}]}).json()
        said = chat["choices"][0]["message"]["content"]
        assert said.startswith("Nine days, since &lt;b>May")
        assert "This is a correction by ops" in said
        asked, read, searched = asyncio.run(as_an_agent(url, keys[1], made["id"]))
        assert asked["citations"][0]["document"] == made["id"]
        assert ANSWER in read["text"]
        assert [(one["code"], one["document"]) for one in searched["warnings"]] == [("corrected", made["id"])]

        assert bo.post("/v1/ask", json={"question": REWORDED}).json()["text"].startswith("Refunds take five")
        assert bo.post("/v1/search", json={"question": REWORDED}).json()["warnings"] == []
        assert bo.get("/v1/document", params={"id": made["id"]}).status_code == 404

        edited = admin.post("/v1/corrections/edit", json={"id": 1, "answer": "Ten days."}).json()
        assert (edited["version"], edited["readers"]) == (2, [["staff"]])
        assert admin.post("/v1/corrections/confirm", json={"id": made["id"]}).json() == edited
        assert admin.get("/v1/corrections").json() == {"corrections": [edited]}
        assert "Nine days" in ann.get("/v1/conversation", params={"id": "c"}).text
        assert admin.post("/v1/corrections/remove", json={"id": 1, "erase": True}).json() == {"corrections": []}
        assert "Nine days" not in ann.get("/v1/conversation", params={"id": "c"}).text
        assert refusal(admin.post("/v1/corrections/confirm", json={"id": 1})) == (404, "not_found")


async def as_an_agent(url, key, correction):
    async with (
        httpx2.AsyncClient(headers=bearer(key), timeout=60) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http)) as agent,
    ):
        uses = {
            "ask": {"question": REWORDED},
            "read_document": {"document": correction},
            "search": {"query": REWORDED},
        }
        return [(await agent.call_tool(tool, given)).structured_content for tool, given in uses.items()]
