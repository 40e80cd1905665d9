"""Each provider's protocol and faults, against servers that follow its documentation."""

import json
import logging
import threading
import time
import traceback

import pytest
from scripted_server import Reply, openai_event, openai_reply, scripted_server
from support import free_port

from openbook._errors import OpenbookError, UsageError
from openbook._models import services
from openbook._models.llms import load_llm
from openbook._settings import Settings
from openbook._types import Usage

PROMPT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello?"}]
KEY = "hunter2-very-secret"
PROVIDERS = ["openai", "anthropic", "ollama"]


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setattr(services, "FIRST_WAIT_SECONDS", 0.01)
    for name in ("OPENAI", "ANTHROPIC", "OLLAMA"):
        monkeypatch.setenv(f"{name}_API_KEY", KEY)
        monkeypatch.delenv(f"{name}_BASE_URL", raising=False)


def llm(spec, url, **settings):
    return load_llm(spec if "/" in spec else f"{spec}/model", Settings(llm_base_url=url, **settings))


def ask(spec, url, **settings):
    pieces = list(llm(spec, url, **settings).stream(PROMPT))
    return "".join(p for p in pieces if isinstance(p, str)), next((p for p in pieces if isinstance(p, Usage)), None)


def failure(spec, url, **settings):
    with pytest.raises(OpenbookError) as caught:
        ask(spec, url, **settings)
    return caught.value


def anthropic_event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def anthropic_events(text, stop_reason="end_turn"):
    message = {"id": "m", "type": "message", "role": "assistant", "content": [], "model": "m"}
    return [
        anthropic_event("message_start", message={**message, "usage": {"input_tokens": 1000, "output_tokens": 1}}),
        anthropic_event("content_block_delta", index=0, delta={"type": "thinking_delta", "thinking": "Hmm."}),
        anthropic_event("content_block_delta", index=1, delta={"type": "text_delta", "text": text}),
        anthropic_event("message_delta", delta={"stop_reason": None}, usage={"output_tokens": 40}),
        anthropic_event("message_delta", delta={"stop_reason": stop_reason}, usage={"output_tokens": 100}),
        anthropic_event("message_stop"),
    ]


def ollama_line(content="", **fields):
    return json.dumps({"message": {"role": "assistant", "content": content, "thinking": "Hmm."}, **fields}) + "\n"


def events(provider, text, *, cut=False):
    if provider == "anthropic":
        return anthropic_events(text, "max_tokens" if cut else "end_turn")
    if provider == "openai":
        return openai_reply(text, finish_reason="length" if cut else "stop").body
    return [ollama_line(text), ollama_line(done=True, done_reason="length" if cut else "stop", eval_count=3)]


def opening(provider, text):
    """The events up to and including the text."""
    return events(provider, text)[: 3 if provider == "anthropic" else 1]


def error(provider, status, message, kind="error", headers=None):
    body = message if provider == "ollama" else {"type": kind, "message": message}
    return Reply({"error": body}, status, headers or {})


@pytest.mark.parametrize("spec", ["gpt-4o", "openai/", "cohere/command", ""])
def test_a_name_without_a_known_provider_is_refused(spec):
    with pytest.raises(UsageError, match="ollama/MODEL"):
        load_llm(spec, Settings())


def test_openai_usage_comes_from_the_last_chunk_and_is_priced():
    reply = openai_reply("Hi ", "there.", tokens=(1_000_000, 1_000_000))
    reply.body.insert(0, openai_event({"reasoning_content": "Hmm.", "reasoning": "Hmm."}))
    with scripted_server(reply) as server:
        text, usage = ask("openai/gpt-4o-mini", server.url)
        unknown = ask("openai/my-own/model", server.url)[1]

    assert text == "Hi there."
    assert (usage.input_tokens, usage.output_tokens, usage.cost) == (1_000_000, 1_000_000, pytest.approx(0.75))
    assert unknown.cost is None
    assert server.requests[0].body["stream_options"] == {"include_usage": True}
    assert server.requests[1].body["model"] == "my-own/model"


@pytest.mark.parametrize("model", ["o3-mini", "gpt-5.1"])
def test_reasoning_models_get_their_own_limit_and_no_temperature(model):
    with scripted_server(openai_reply("Hi.")) as server:
        ask(f"openai/{model}", server.url)

    assert {"max_completion_tokens", "temperature", "max_tokens"} & set(server.requests[0].body) == {
        "max_completion_tokens"
    }


def test_an_option_that_the_server_rejects_is_left_out_from_then_on():
    def picky(request):
        wrong = next((name for name in ("max_tokens", "temperature") if name in request.body), None)
        return error("openai", 400, f"Unsupported parameter: '{wrong}'") if wrong else openai_reply("Hi.")

    with scripted_server(picky) as server:
        model = llm("openai/my-deployment", server.url)
        replies = [next(iter(model.stream(PROMPT))) for _ in range(2)]

    assert replies == ["Hi.", "Hi."]
    assert len(server.requests) == 4


def test_one_json_body_in_place_of_a_stream_is_read_as_the_reply_or_the_error():
    choice = {"message": {"role": "assistant", "content": "Hi."}, "finish_reason": "stop"}
    whole = Reply({"choices": [choice], "usage": {"prompt_tokens": 7, "completion_tokens": 2}})
    mislabelled = Reply(openai_reply("Hi.").body, headers={"Content-Type": "application/json"})
    with scripted_server(whole, mislabelled, error("openai", 200, "GPU fell over")) as server:
        text, usage = ask("openai", server.url)
        assert (text, usage.input_tokens) == ("Hi.", 7)
        assert ask("openai", server.url)[0] == "Hi."
        assert "GPU fell over" in failure("openai", server.url).message


def test_reasoning_among_the_parts_of_a_reply_is_left_out():
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}, {"type": "text", "text": "Hi."}]
    with scripted_server(openai_reply(parts)) as server:
        assert ask("openai", server.url)[0] == "Hi."


def test_the_closing_usage_ends_a_reply_that_gives_no_reason_but_an_aborted_one_is_cut():
    replies = (openai_reply("Hi.", finish_reason=reason) for reason in (None, "abort"))
    with scripted_server(*replies) as server:
        assert ask("openai", server.url)[0] == "Hi."
        assert failure("openai", server.url).code == "answer_cut"


def test_a_dummy_key_is_not_struck_from_the_words_of_an_error(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "x")
    with scripted_server(error("openai", 400, "The maximum context length is 8192")) as server:
        assert failure("openai", server.url).code == "llm_input_too_long"


def test_anthropic_gets_the_system_turn_apart_and_its_usage_is_not_summed():
    with scripted_server(Reply(anthropic_events("Hi."))) as server:
        text, usage = ask("anthropic/claude-haiku-4-5", f"{server.url}/v1")

    request = server.requests[0]
    assert (text, usage.input_tokens, usage.output_tokens) == ("Hi.", 1000, 100)
    assert usage.cost == pytest.approx(0.0015)
    assert (request.path, request.body["system"], request.body["messages"]) == ("/v1/messages", "Be brief.", PROMPT[1:])
    assert request.body["max_tokens"] > 0


def test_anthropic_overload_is_retried_as_a_status_and_as_an_event_after_200():
    overloaded = anthropic_event("error", error={"type": "overloaded_error", "message": "Overloaded"})
    replies = error("anthropic", 529, "Overloaded"), Reply([overloaded]), Reply(anthropic_events("Hi."))
    with scripted_server(*replies) as server:
        assert ask("anthropic", server.url)[0] == "Hi."


def test_ollama_is_given_a_window_that_holds_the_prompt_and_may_not_cut_it():
    with scripted_server(Reply(events("ollama", "Hi."))) as server:
        pieces = list(llm("ollama", server.url).stream([{"role": "user", "content": "word " * 20_000}]))

    assert pieces[0] == "Hi."
    assert server.requests[0].body["truncate"] is server.requests[0].body["shift"] is False
    assert server.requests[0].body["options"]["num_ctx"] > 20_000


@pytest.mark.parametrize("provider", PROVIDERS)
def test_retry_after_is_obeyed(provider):
    limited = error(provider, 429, "Slow down. See the billing page.", headers={"Retry-After": "0.3"})
    with scripted_server(limited, Reply(events(provider, "Hi."))) as server:
        assert ask(provider, server.url)[0] == "Hi."

    assert server.requests[1].time - server.requests[0].time >= 0.3


@pytest.mark.parametrize(
    ("provider", "reply", "code", "attempts"),
    [
        ("openai", (429, "You exceeded your quota", "insufficient_quota"), "llm_quota", 1),
        ("openai", (429, "No more", "project_spend_limit_exceeded"), "llm_quota", 1),
        ("anthropic", (400, "Your credit balance is too low"), "llm_quota", 1),
        ("openai", (429, "Slow down", "requests", {"Retry-After": "3600"}), "llm_rate_limited", 1),
        ("openai", (429, "Slow", "requests", {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), "llm_rate_limited", 1),
        ("openai", (429, "Slow down"), "llm_rate_limited", 3),
        ("openai", (400, "This model's maximum context length is 8192 tokens"), "llm_input_too_long", 1),
        ("anthropic", (400, "prompt is too long: 250000 tokens"), "llm_input_too_long", 1),
        ("ollama", (404, "model 'x' not found"), "llm_not_found", 1),
        ("ollama", (503, "server busy"), "llm_unavailable", 3),
    ],
)
def test_a_failure_names_its_cause_and_is_retried_only_if_it_may_pass(provider, reply, code, attempts):
    with scripted_server(error(provider, *reply)) as server:
        failed = failure(provider, server.url)

    assert (failed.code, len(server.requests)) == (code, attempts)
    assert reply[1] in failed.message


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_key_that_the_server_echoes_reaches_no_error_or_log(provider, caplog):
    caplog.set_level(logging.INFO)
    with scripted_server(error(provider, 401, f"Incorrect API key provided: {KEY}")) as server:
        failed = failure(provider, server.url)

    assert (failed.code, failed.__context__) == ("llm_unauthorized", None)
    assert f"{provider.upper()}_API_KEY" in failed.message
    assert KEY not in "".join(traceback.format_exception(failed)) + caplog.text


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_key_that_ends_in_a_line_break_is_sent_without_it(provider, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", f"{KEY}\n")
    with scripted_server(Reply(events(provider, "Hi."))) as server:
        assert ask(provider, server.url)[0] == "Hi."

    assert {KEY, f"Bearer {KEY}"} & set(server.requests[0].headers.values())


@pytest.mark.parametrize("host", ["localhost:8000/v1", "[broken"])
def test_an_error_names_any_address_without_its_secrets(host):
    service = services.Service(role="llm", address=f"http://me:p@ss@{host}?key=secret", key_variable="OPENAI_API_KEY")
    assert service.error("failed", "fell over.").message == f"The LLM server at http://{host} fell over."


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_hosted_service_without_its_key_is_not_contacted(provider, monkeypatch):
    monkeypatch.delenv(f"{provider.upper()}_API_KEY")
    monkeypatch.setattr(services.Service, "call", lambda *_: pytest.fail("A request was about to be made."))
    assert f"Set {provider.upper()}_API_KEY" in failure(provider, None).message


def test_a_server_named_by_the_environment_needs_no_key(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with scripted_server(openai_reply("Hi.")) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        assert ask("openai", None)[0] == "Hi."


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_dead_server_is_named(provider):
    url = f"http://127.0.0.1:{free_port()}"
    failed = failure(provider, url)
    assert (failed.code, url in failed.message) == ("llm_unavailable", True)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_server_that_stalls_times_out_once(provider):
    def stall():
        time.sleep(2)
        yield ""

    with scripted_server(Reply(stall())) as server:
        assert failure(provider, server.url, llm_timeout=0.3).code == "llm_timeout"
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("provider", "event"),
    [
        ("openai", 'data: {"error": {"message": "GPU fell over", "type": "server_error"}}\n\n'),
        ("anthropic", anthropic_event("error", error={"type": "overloaded_error", "message": "GPU fell over"})),
        ("ollama", '{"error": "GPU fell over"}\n'),
    ],
)
def test_an_error_inside_a_stream_is_raised_and_text_is_never_sent_twice(provider, event):
    with scripted_server(Reply([*opening(provider, "Hi"), event])) as server:
        assert "GPU fell over" in failure(provider, server.url).message
    assert len(server.requests) == 1


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_reply_that_stops_early_is_not_taken_for_a_whole_one(provider):
    with scripted_server(Reply(events(provider, "Hi", cut=True)), Reply(opening(provider, "Hi"))) as server:
        assert [failure(provider, server.url).code for _ in range(2)] == ["answer_cut", "answer_cut"]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_web_page_in_place_of_a_model_is_a_clear_error(provider):
    with scripted_server(Reply(["<html>Welcome</html>\n"], headers={"Content-Type": "text/html"})) as server:
        assert server.url in failure(provider, server.url).message


@pytest.mark.parametrize("provider", PROVIDERS)
def test_closing_the_stream_hangs_up(provider):
    hung_up = threading.Event()

    def endless():
        try:
            yield from opening(provider, "Hi")
            for _ in range(1000):
                time.sleep(0.01)
                yield opening(provider, "more")[-1]
        except GeneratorExit:
            hung_up.set()

    with scripted_server(lambda _: Reply(endless())) as server:
        pieces = llm(provider, server.url).stream(PROMPT)
        next(pieces)
        pieces.close()
        assert hung_up.wait(5)
