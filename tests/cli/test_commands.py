import io
import json
import subprocess
import sys

import click
import pytest
from support import EXAMPLE, write
from word_embedder import WordEmbedder

from openbook import Book, _cli
from openbook._models.entailment import ACROSS_LANGUAGES
from openbook._settings import MULTILINGUAL_EMBEDDER


@pytest.fixture(scope="module")
def at_book(handbook):
    return ("--book", handbook.status().location)


def commands(group=_cli.cli, path=()):
    for name, command in group.commands.items():
        yield from commands(command, (*path, name)) if isinstance(command, click.Group) else [((*path, name), command)]


def test_one_command_goes_from_a_folder_to_a_cited_answer(tmp_path):
    command = [sys.executable, "-m", "openbook", "ask", "How long do refunds take?", "--from", EXAMPLE]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    assert done.stdout.startswith("Refunds take five business days")
    assert "[1] handbook/shop/refunds.md" in done.stdout
    assert (EXAMPLE / "shop/refunds.md").as_uri() in done.stdout
    assert (tmp_path / ".openbook").is_dir()


def test_help_imports_no_model_numpy_or_parser():
    script = "import sys, openbook._cli as cli; cli.run(['--help']); print(*sys.modules)"
    loaded = set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )

    assert "openbook._cli" in loaded
    assert not loaded & {
        "numpy",
        "onnxruntime",
        "tokenizers",
        "tantivy",
        "openbook._ingest",
        "openbook._models",
        "httpx",
    }


def test_every_command_explains_itself_with_an_example():
    for path, command in commands():
        assert f"openbook {' '.join(path)}" in command.help, path
        assert {"--book", "--json"} <= {flag for option in command.params for flag in option.opts}, path
        assert all(option.help for option in command.params if isinstance(option, click.Option)), path


def test_a_citation_slices_the_shown_text(cli, at_book):
    answer = cli("ask", "When is the gym open?", *at_book, "--json")
    citation = answer.json["citations"][0]
    text = cli("show", citation["document"], "--version", citation["version"], *at_book, "--json").json["text"]

    assert answer.status == 0
    assert "06:00" in citation["quote"]
    assert text[citation["start"] : citation["end"]] == citation["quote"]


def test_a_near_miss_is_refused_with_status_3(cli, at_book):
    assert "79 kroner" in cli("ask", "How much does shipping to Norway cost?", *at_book).out

    refused = cli("ask", "How much does shipping to Japan cost?", *at_book, "--json")

    assert (refused.status, refused.json["citations"]) == (3, [])
    assert refused.json["refusal"]


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        (["search"], 2, "usage"),
        (["search", "x", "--nope"], 2, "usage"),
        (["serch", "x"], 2, "usage"),
        (["sync", "--every", "5"], 2, "usage"),
        (["add", "docs", "--every", "15"], 2, "usage"),
        (["check", "--batch", "-", "--context", "policy.md"], 2, "usage"),
        (["search", " "], 2, "bad_question"),
        (["search", "x" * 20_000], 2, "too_large"),
        (["search", "x", "-k", "0"], 2, "bad_argument"),
        (["search", "x", "--where", "team"], 2, "bad_filter"),
        (["search", "x", "--at", "yesterday"], 2, "bad_time"),
        (["search", "x", "--as", ""], 2, "bad_names"),
        (["search", "--batch", "missing.jsonl"], 2, "bad_file"),
        (["config", "chunking.overlap", "999"], 2, "bad_setting"),
        (["key", "add", "x" * 256], 2, "bad_name"),
        (["key", "remove", "nothing"], 1, "not_found"),
        (["show", "nothing.md"], 1, "not_found"),
        (["remove", "nothing.md"], 1, "not_found"),
        (["sync", "nothing"], 1, "not_found"),
        (["add", "no/such/folder"], 1, "source_missing"),
    ],
)
def test_an_error_has_a_code_a_status_and_no_traceback(cli, at_book, arguments, status, code):
    as_json, for_people = cli(*arguments, *at_book, "--json"), cli(*arguments, *at_book)

    assert (as_json.status, as_json.json["error"]["code"]) == (status, code)
    assert (for_people.status, for_people.out) == (status, "")
    assert for_people.err == f"Error: {as_json.json['error']['message']}\n"


@pytest.mark.parametrize("arguments", [["search", "x"], ["ask", "x"], ["list"], ["status"], ["sync"], ["key", "list"]])
def test_a_missing_book_is_named_and_not_made(cli, tmp_path, arguments):
    assert cli(*arguments, "--book", tmp_path / "none", "--json").json["error"]["code"] == "no_book"
    assert list(tmp_path.iterdir()) == []


def test_models_and_a_failed_add_make_no_book(cli, tmp_path):
    roles = [model["role"] for model in cli("models", "--book", tmp_path / "none", "--json").json["models"]]

    assert roles == ["embedder", "reranker", "reader", "checker"]
    assert cli("add", tmp_path / "typo", "--book", tmp_path / "none").status == 1
    assert list(tmp_path.iterdir()) == []


def test_the_book_is_found_in_a_parent_folder_or_the_environment(cli, tmp_path, monkeypatch):
    write(tmp_path, {"deep/down/a.md": "Otters."})
    monkeypatch.chdir(tmp_path)
    cli("add", ".", "--name", "here", "--no-vectors")
    monkeypatch.chdir(tmp_path / "deep/down")
    assert [one["document"] for one in cli("list", "--json").json["documents"]] == ["here/deep/down/a.md"]

    monkeypatch.setenv("OPENBOOK_BOOK", str(tmp_path / "other"))
    assert cli("list").status == 1


def test_a_failed_file_gives_status_1_and_a_skipped_one_does_not(cli, tmp_path):
    docs, at_book = (
        write(tmp_path / "docs", {"a.md": "Otters.", "b.bin": bytes(range(256))}),
        ("--book", tmp_path / "book"),
    )
    assert cli("add", docs, "--no-vectors", *at_book).status == 0

    write(docs, {"c.pdf": b"%PDF-1.4 cut short"})
    done = cli("add", docs, "--no-vectors", *at_book)

    assert done.status == 1
    assert "failed: docs/c.pdf" in done.err
    assert done.out.startswith("1 unchanged, 1 skipped, 1 failed")


def test_meta_values_are_numbers_only_when_they_spell_one_exactly(cli, tmp_path):
    docs, at_book = write(tmp_path / "docs", {"a.md": "Otters."}), ("--book", tmp_path / "book", "--json")
    cli(
        "add",
        docs,
        "--no-vectors",
        *(f"--meta={pair}" for pair in ("year=2024", "code=0042", "v=3.10", "q=a=b")),
        *at_book,
    )

    [document] = cli("list", "--where", "year>=2020", "--where", "code=0042", *at_book).json["documents"]

    assert document["metadata"].items() >= {"year": 2024, "code": "0042", "v": "3.10", "q": "a=b"}.items()


def test_a_batch_gives_a_line_for_each_in_order(cli, at_book, tmp_path):
    lines = [
        {"question": "How long do refunds take?", "id": 7},
        {"question": "What is the capital of Peru?"},
        {"question": "How long do refunds take?", "where": {"team": "nobody"}},
    ]
    write(tmp_path, {"q.jsonl": "\r\n".join(map(json.dumps, lines)).encode("utf-16")})

    done = cli("ask", "--batch", tmp_path / "q.jsonl", *at_book)

    assert done.status == 0
    assert [bool(json.loads(line)["refusal"]) for line in done.out.splitlines()] == [False, True, True]


def test_a_bad_batch_line_is_named_and_a_lines_filter_cannot_widen_the_commands(cli, at_book, tmp_path):
    write(tmp_path, {"q.jsonl": '{"question": \n[1]\n{"question": "leave", "where": {"team": "hr"}}\n'})

    done = cli("search", "--batch", tmp_path / "q.jsonl", "--where", "team=support", *at_book)
    first, second, third = map(json.loads, done.out.splitlines())

    assert done.status == 1
    assert (first["error"]["message"][:7], second["error"]["message"][:7], third["hits"]) == ("Line 1:", "Line 2:", [])


def test_a_batch_of_prompts_has_the_shape_of_one_prompt(cli, at_book, tmp_path):
    write(tmp_path, {"q.jsonl": '{"question": "How long do refunds take?"}'})

    batch = cli("ask", "--prompt", "--batch", tmp_path / "q.jsonl", *at_book)

    assert batch.json == cli("ask", "--prompt", "How long do refunds take?", *at_book, "--json").json


def test_a_batch_has_status_1_when_a_file_of_its_source_failed(cli, tmp_path):
    write(tmp_path, {"q.jsonl": '{"question": "Who?"}', "docs/a.pdf": b"%PDF-1.4 cut short"})

    done = cli("ask", "--batch", tmp_path / "q.jsonl", "--from", tmp_path / "docs", "--book", tmp_path / "book")

    assert (done.status, done.json["refusal"]) == (1, "nothing_found")


def test_chat_carries_the_conversation(cli, at_book, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("How much parental leave do employees get?\n\nAnd interns?\n"))

    first, second = map(json.loads, cli("chat", *at_book, "--json").out.splitlines())

    assert "20 weeks" in first["text"]
    assert "four weeks" in second["text"]


def test_show_draws_the_cuts(cli, at_book):
    shown = cli("show", "handbook/people/leave.md", *at_book)
    chunks = cli("show", "handbook/people/leave.md", *at_book, "--json").json["chunks"]

    assert shown.out.count("--- chunk ") == len(chunks) > 1
    assert "Leave > Parental leave ---" in shown.out


def test_escape_codes_in_documents_never_reach_the_terminal(cli, tmp_path):
    attack = "\x1b]0;owned\x07\x1b[2J\x9b31m\u202e"
    record = {"id": f"a{attack}", "title": attack, "text": f"Otters {attack} eat fish.", "uri": attack, attack: attack}
    docs = write(tmp_path / f"docs{attack}", {"r.jsonl": json.dumps(record), f"b{attack}.pdf": b"%PDF-1.4"})
    name = f"{docs.name}/r.jsonl/a{attack}"

    for arguments in (
        ["add", docs],
        ["list"],
        ["status"],
        ["search", "otters"],
        ["ask", "What do otters eat?"],
        ["show", name],
        ["show", attack],
    ):
        for form in ([], ["--json"]):
            done = cli(*arguments, "--book", tmp_path / "book", *form)
            assert "owned" in done.out + done.err or arguments[0] == "ask"
            assert not set(done.out + done.err) & set("\x1b\x07\x9b\u202e"), arguments


@pytest.mark.parametrize("arguments", [("chunkng.size",), ("chunkng.size", "64"), ("chunking.size", "3")])
def test_a_slip_in_config_makes_no_book(cli, tmp_path, arguments):
    assert cli("config", *arguments, "--book", tmp_path / "book").status == 2
    assert not (tmp_path / "book").exists()


def test_a_book_in_another_language_lists_the_models_that_match_its_corrections(tmp_path):
    with Book(tmp_path / "book", embedder=WordEmbedder()) as book:
        book.config("language", "de")
        assert {ACROSS_LANGUAGES, MULTILINGUAL_EMBEDDER} <= {model.name for model in book.models()}
