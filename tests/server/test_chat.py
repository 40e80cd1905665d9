"""The chat route, through the real `openai` package."""

import json

import openai
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from served import serving
from server_support import PUBLIC, REFUNDS, SayingLLM

from openbook import Answer, Citation, OpenbookError, Problem, Sentence, Usage
from openbook._server.chat_text import ChatText

ASKED = [{"role": "user", "content": "How long do refunds take?"}]


def sdk(url, key="none"):
    return openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0)


def said(client, messages=ASKED, **options):
    return client.chat.completions.create(model="openbook", messages=messages, **options).choices[0].message.content


def test_the_sdk_gets_the_same_cited_text_whole_and_streamed(team):
    client = sdk(team.url, team.keys["guest"])
    assert said(client) == f"{REFUNDS} [1]\n\n---\n\nSources:\n- [1] {PUBLIC}, Returns"
    with client.chat.completions.stream(model="openbook", messages=ASKED) as stream:
        [choice] = stream.get_final_completion().choices
    assert (choice.message.role, choice.message.content, choice.finish_reason) == ("assistant", said(client), "stop")


def test_any_key_can_list_and_retrieve_the_one_model(team):
    models = sdk(team.url, team.keys["guest"]).models
    assert list(models.list()) == [models.retrieve("openbook")]
    assert models.retrieve("openbook").id == "openbook"
    for other in ("gpt-4o", "meta/llama"):
        with pytest.raises(openai.NotFoundError, match="only one is"):
            models.retrieve(other)


def test_chat_stays_within_the_keys_view(team):
    asked = [{"role": "user", "content": "When is the bonus paid?"}]
    assert "March" in said(sdk(team.url, team.keys["staff"]), asked)
    assert "March" not in said(sdk(team.url, team.keys["guest"]), asked)
    with pytest.raises(openai.AuthenticationError) as refused:
        said(sdk(team.url, "wrong"))
    assert refused.value.code == "unauthorized"


def test_extras_are_ignored_and_history_loses_its_sources(small_book):
    llm = SayingLLM(REFUNDS, Usage(input_tokens=70, output_tokens=7))
    with serving(small_book(llm=llm)) as url:
        messages = [
            {"role": "developer", "content": "Talk like a pirate."},
            *ASKED,
            {"role": "assistant", "content": said(sdk(url))},
            {"role": "assistant", "content": None, "tool_calls": []},
            {"role": "tool", "content": "Tool output.", "tool_call_id": "1"},
            {"role": "user", "content": [{"type": "text", "text": "And refunds by card?"}, {"type": "image_url"}]},
        ]
        chunks = sdk(url).chat.completions.create(
            model="another",
            messages=messages,
            stream=True,
            stream_options={"include_usage": True},
            tools=[{"type": "function", "function": {"name": "f"}}],
            extra_body={"chat_id": "c"},
        )
        last = list(chunks)[-1]
    assert (last.choices, last.usage.total_tokens) == ([], 77)
    prompt = json.dumps(llm.prompts[-1])
    assert ASKED[0]["content"] in prompt
    assert not any(text in prompt for text in ("Sources:", "pirate", "Tool output"))


def test_a_failure_reaches_the_sdk_as_an_error_even_inside_a_stream(small_book):
    llm = SayingLLM(f"{REFUNDS} And ", OpenbookError("It broke.", code="llm_failed"))
    with serving(small_book(llm=llm)) as url:
        with pytest.raises(openai.APIError, match="It broke"):
            list(sdk(url).chat.completions.create(model="openbook", messages=ASKED, stream=True))
        with pytest.raises(openai.BadRequestError):
            said(sdk(url), [{"role": "system", "content": "No question."}])


def test_open_webuis_chores_get_their_json_and_are_no_questions(team):
    def chore(shape):
        chat = "<chat_history>\nUSER: How long do refunds take?\nASSISTANT: Five days.\n</chat_history>"
        content = f"### Task:\nDo it.\n### Output:\nJSON format: {shape}\n### Chat History:\n{chat}"
        return json.loads(said(sdk(team.url, team.keys["guest"]), [{"role": "user", "content": content}]))

    traces = team.admin.get("/v1/traces").json()
    assert chore('{ "title": "your title" }') == {"title": "How long do refunds take?"}
    assert chore('{ "tags": ["tag1"] }') == {"tags": ["General"]}
    assert chore('{ "follow_ups": ["Question 1?"] }') == {"follow_ups": []}
    assert team.admin.get("/v1/traces").json() == traces


def test_a_question_that_open_webui_wrapped_is_still_answered(team):
    wrapped = (
        f"### Task:\nUse the context.\n<context>\n{'An attached file. ' * 1000}\n</context>\n{ASKED[0]['content']}"
    )
    assert REFUNDS in said(sdk(team.url, team.keys["guest"]), [{"role": "user", "content": wrapped}])


def answer(*texts, name="a.md", uri=None):
    place = {"version": 1, "title": None, "page": None, "start": 0, "end": 1, "quote": "x"}
    return Answer(
        text="",
        sentences=tuple(Sentence(text=text, supported=True, citations=(0,)) for text in texts),
        citations=(Citation(document=name, uri=uri, section=name, **place),),
        warnings=(Problem(code="x", message=name),),
    )


PIECES = ["![a](http://x.example)", "<img src=x>", "`", "```", "```\n", "\n```", "~~~", "\\", "\n", "\n\n", "\r", "|"]
HOSTILE = st.lists(st.sampled_from([*PIECES, "[a](", ")", "!", "[", "]", " ", "- ", "> ", "a"]), max_size=8).map(
    "".join
)


@settings(max_examples=400)
@given(st.lists(HOSTILE, min_size=1, max_size=3), HOSTILE)
@example(["[a](x`) <img src=x> `"], "a")
@example(["```\n<img src=x>\n```", "`<img src=x>`"], "a")
def test_a_documents_images_and_tags_stay_text_in_a_chat_client(texts, name):
    text = ChatText().rest(answer(*texts, name=name, uri=f"https://x.example/{name}"))
    assert "<img" not in MarkdownIt("commonmark").enable("table").render(text)


def test_code_is_left_as_it_is():
    text = ChatText().rest(answer("Run `cp <from> <to>` first.", "```rust\nlet v: Vec<u8> = vec![1];\n```"))
    assert text.startswith("Run `cp <from> <to>` first. [1]\n\n```rust\nlet v: Vec<u8> = vec![1];\n```\n[1]")


def test_an_answer_that_starts_again_is_sent_whole():
    writer = ChatText()
    writer.sentence(Sentence(text="Let me think.", supported=True))
    assert "First. [1] Second. [1]" in writer.rest(answer("First.", "Second."))
