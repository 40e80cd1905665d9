"""Each route does what the library does."""

import json

import pytest
from server_support import PUBLIC, REFUNDS, STAFF, SayingLLM, bearer, calling, events, ids, metric, refusal, until
from support import listed, write
from word_embedder import WordEmbedder

from openbook import Book, Document, OpenbookError

QUESTION = {"question": "How long do refunds take?"}


def test_search_and_ask_give_the_command_lines_json(team, cli):
    for command in ("search", "ask"):
        served = team.staff.post(f"/v1/{command}", json=QUESTION).json()
        printed = cli(command, QUESTION["question"], "--as", "staff", "--book", team.folder, "--json").json
        assert served | {"trace": None} == printed | {"trace": None}
    assert served["citations"][0]["quote"] == REFUNDS


def test_a_stream_has_the_hits_then_sentences_then_the_answer(team):
    sent = events(team.guest.post("/v1/ask", json=QUESTION | {"stream": True}))
    assert [name for name, _ in sent] == ["hits", "sentence", "answer"]
    assert sent[-1][1]["sentences"] == [sent[1][1]]


def test_a_refusal_is_a_result(team):
    reply = team.guest.post("/v1/ask", json=QUESTION | {"where": {"team": "none"}})
    assert (reply.status_code, reply.json()["refusal"]) == (200, "nothing_found")


def test_k_mode_where_and_at_bind_searches_and_answers_alike(team):
    def hits(**options):
        searched = team.admin.post("/v1/search", json=QUESTION | options).json()["hits"]
        asked = events(team.admin.post("/v1/ask", json=QUESTION | options | {"stream": True}))[0][1]["hits"]
        assert ids(searched) == ids(asked)
        return ids(asked)

    assert len(hits()) == 3
    assert hits(k=1) == hits(mode="keyword") == [PUBLIC]
    assert hits(where={"team": "hr"}) == [STAFF]
    assert hits(at="2001-01-01") == []


@pytest.mark.parametrize(
    "body",
    [
        *(b"", b"{", b"[]", b"null", b"\xff\xfe", b"[" * 100_000),
        *(b'{"question": 5}', b'{"question": " "}', b'{"question": "\\u0000"}', b'{"question": "\\ud800"}'),
        *(b'{"question": "a", "wehre": {}}', b'{"question": "a", "\\ud800": 1}', b'{"question": "a", "names": []}'),
        *(b'{"question": "a", "k": 0}', b'{"question": "a", "k": 1001}', b'{"question": "a", "k": true}'),
        *(b'{"question": "a", "at": "soon"}', b'{"question": "a", "at": "soon", "stream": true}'),
        *(b'{"question": "a", "where": {"n": NaN}}', b'{"question": "a", "where": {"n": {"near": 1}}}'),
        b'{"question": "a", "history": [{"role": "tool", "content": "x"}]}',
        b'{"question": "a", "k": 1' + b"0" * 5000 + b"}",
        json.dumps({"question": "a" * 10_001}).encode(),
    ],
    ids=lambda body: repr(body[:50]),
)
def test_a_bad_body_gets_a_4xx_that_says_why(team, body):
    for path in ("/v1/search", "/v1/ask"):
        reply = team.guest.post(path, content=body, headers={"Content-Type": "application/json"})
        assert reply.status_code in (400, 422)
        assert 10 < len(reply.json()["error"]["message"]) < 500


@pytest.mark.parametrize("path", ["/v1/search", "/v1/ask", "/v1/chat/completions", "/v1/sync"])
@pytest.mark.parametrize(
    ("headers", "cause"),
    [({"Content-Type": "application/x-www-form-urlencoded"}, "x-www-form-urlencoded"), ({}, "no Content-Type")],
    ids=["curl -d", "no header"],
)
def test_json_that_does_not_say_so_is_refused_with_the_cause_and_the_fix(team, path, headers, cause):
    reply = team.admin.post(path, content=json.dumps(QUESTION), headers=headers)
    assert refusal(reply) == (422, "bad_request")
    assert cause in reply.json()["error"]["message"]
    assert "Content-Type: application/json" in reply.json()["error"]["message"]


def test_other_mistakes_are_named(team):
    broken = team.guest.post("/v1/ask", content="{'question': 'a'}", headers={"Content-Type": "application/json"})
    assert "not valid JSON, at character 1: Expecting property name" in broken.json()["error"]["message"]
    assert refusal(team.guest.get("/v1/search")) == (405, "bad_method")
    assert refusal(team.guest.get("/v1/documents", params={"wehre": "{}"})) == (422, "bad_request")
    assert refusal(team.guest.get("/v1/documents", params={"where": "team=hr"})) == (400, "bad_filter")


def test_documents_are_listed_in_pages_and_filtered(team):
    assert team.admin.get("/v1/documents?limit=1&offset=1").json()["documents"][0]["document"] == STAFF
    assert team.admin.get("/v1/documents", params={"where": '{"team": "shop"}'}).json()["total"] == 1


@pytest.mark.parametrize("name", ["a/../b//c.md", "/abs/100% #1?&+=.md", "årsrapport/報告 🙂.md", "page/x.md"])
def test_any_id_can_be_uploaded_read_compared_and_removed(small_book, name):
    with calling(small_book([])) as http:
        assert http.post("/v1/upload", params={"id": name}, content=b"Tea is at four.").json()["added"] == 1
        assert http.post("/v1/upload", params={"id": name}, content=b"Tea is at five.").json()["updated"] == 1
        assert http.get("/v1/document", params={"id": name, "version": 1}).json()["text"] == "Tea is at four."
        assert "+Tea is at five." in http.get("/v1/document", params={"id": name, "diff": 1}).json()["diff"]
        assert http.post("/v1/remove", json={"name": name, "erase": True}).json()["removed"] == 1
        assert http.get("/v1/document", params={"id": name, "version": 1}).status_code == 404


def test_an_upload_reports_its_progress_and_its_failure(small_book):
    with calling(small_book([])) as http:
        *progress, (last, report) = events(http.post("/v1/upload?id=a.md&stream=true", content=b"Tea is at four."))
        assert (last, report["added"]) == ("report", 1)
        assert [(name, data["stage"]) for name, data in progress] == [
            ("progress", "reading"),
            ("progress", "embedding"),
        ]

        [failed] = http.post("/v1/upload?id=b.pdf", content=b"%PDF-1.7 cut off").json()["failed"]
        assert failed["document"] == "b.pdf"
        assert http.get("/v1/status").json()["documents"] == 1


def test_an_upload_keeps_its_permissions_unless_it_names_new_ones(small_book):
    book = small_book([])
    with calling(book) as http:
        http.post("/v1/upload?id=a.md&allow=staff&allow=board", content=b"One.")
        http.post("/v1/upload?id=a.md", content=b"Two.")
        assert refusal(http.post("/v1/upload?id=a.md&allow=", content=b"Three.")) == (400, "bad_names")
    assert (listed(book.view([])), listed(book.view(["board"]))) == ([], ["a.md"])
    assert book.show("a.md").text == "Two."


def test_no_route_takes_a_path_on_the_server(small_book, tmp_path):
    folder = write(tmp_path / "private", {"q.jsonl": '{"question": "a"}', "plan.md": "The plan is a secret."})
    book, source = small_book([]), f'kind = "git"\nurl = "{folder}"'
    with calling(book) as http:
        assert http.post("/v1/eval", json={"questions": str(folder / "q.jsonl")}).status_code == 422
        for field in ("save", "html", "baseline", "judge"):
            assert http.post("/v1/eval", json={"questions": [QUESTION], field: str(folder / "x")}).status_code == 422
        assert http.get("/v1/report", params={"html": str(folder / "x")}).status_code == 422
        assert refusal(http.post("/v1/sync", json={"name": str(folder)})) == (404, "not_found")
        http.post("/v1/upload", params={"id": str(folder / "plan.md")}, content=b"")
        http.post("/v1/upload", params={"id": "x.source.toml"}, content=source)
        http.post("/v1/sync")
    assert not book.search("plan secret", mode="keyword").hits
    assert [source.kind for source in book.status().sources] == ["direct"]


def test_sync_and_another_process_change_what_is_served_at_once(small_book, tmp_path):
    book = small_book([])
    book.add(folder := write(tmp_path / "docs", {"a.md": "Tea is at four."}))
    with calling(book) as http, Book(tmp_path / "book", embedder=WordEmbedder()) as other:

        def found(word):
            return ids(http.post("/v1/search", json={"question": word, "mode": "keyword"}).json()["hits"])

        write(folder, {"b.md": "Lunch is at noon."})
        assert found("lunch") == []
        assert events(http.post("/v1/sync", json={"stream": True}))[-1][1]["added"] == 1
        assert found("lunch") == ["docs/b.md"]
        other.add([Document(id="c", text="Dinner is at eight.")])
        assert found("dinner") == ["c"]


def test_it_can_watch_its_sources_while_it_serves(small_book, tmp_path):
    book, reports = small_book([]), []
    book.add(folder := write(tmp_path / "docs", {"a.md": "Tea is at four."}))
    with calling(book, syncing="everything", on_sync=reports.append) as http:
        until(lambda: reports)
        write(folder, {"b.md": "Lunch is at noon."})
        until(lambda: http.get("/v1/documents").json()["total"] == 2)


def test_admins_can_measure_and_inspect(team):
    golden = QUESTION | {"evidence": [{"source": PUBLIC, "quote": REFUNDS}]}
    assert team.admin.post("/v1/eval", json={"questions": [golden]}).json()["retrieval"]["mrr"] == 1
    assert refusal(team.admin.post("/v1/eval", json={"questions": [{"q": 1}]})) == (400, "bad_golden_set")
    why = {"question": "When is the bonus paid?", "expect": "paid in March", "names": []}
    assert team.admin.post("/v1/why", json=why).json()["stage"] == "scope"

    trace = team.staff.post("/v1/ask", json=QUESTION).json()["trace"]
    [newest] = team.admin.get("/v1/traces?limit=1").json()["traces"]
    assert (newest["id"], newest["kind"]) == (trace, "ask")
    assert team.admin.get(f"/v1/traces/{trace}").json()["names"] == ["everyone", "staff"]
    assert team.admin.get("/v1/report").json()["counts"]["asks"] >= 1


def test_metrics_count_requests_and_stages_and_hold_nothing_that_was_asked(small_book):
    book = small_book(llm=SayingLLM(REFUNDS))
    with calling(book) as http:
        http.post("/v1/ask", json=QUESTION)
        http.get("/v1/traces/refunds")
        http.get("/refunds")
        assert metric(http, 'openbook_requests_total{route="/v1/ask",status="200"}') == 1
        assert metric(http, 'openbook_requests_total{route="/v1/traces/{id}",status="404"}') == 1
        assert metric(http, 'openbook_questions_total{outcome="answered"}') == 1
        assert metric(http, 'openbook_stage_seconds_count{stage="draft"}') == 1
        assert "refunds" not in http.get("/metrics", headers=bearer("x")).text


def test_a_question_that_fails_is_not_counted_as_answered(small_book):
    book = small_book(llm=SayingLLM(OpenbookError("It is down.", code="llm_unavailable")))
    with calling(book) as http:
        assert http.post("/v1/ask", json=QUESTION).status_code == 503
        assert metric(http, 'openbook_questions_total{outcome="failed"}') == 1
        assert metric(http, "openbook_questions_total") == 1
    assert [warning.code for warning in book.trace().warnings] == ["llm_unavailable"]


def test_a_form_is_refused_rather_than_stored_with_its_wrapping(small_book):
    with calling(small_book()) as http:
        sent = http.post("/v1/upload?id=a.md", files={"file": ("a.md", b"Parking is free.")})
        assert refusal(sent) == (422, "bad_request")
        assert http.get("/v1/document?id=a.md").status_code == 404


def test_health_answers_head(book):
    with calling(book) as http:
        assert http.head("/healthz").status_code == 200
