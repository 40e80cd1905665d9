"""The docs' examples run, and their links lead somewhere."""

import ast
import asyncio
import json
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack

import click
import httpx
import pytest
from support import ROOT, write

from openbook import Book, _cli, _limits
from openbook._settings import Settings

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]
ROLLING_OUT = ROOT / "docs/rolling-out.md"
# These start from nothing but the example folder. The other pages may assume a book of it, and two files of their own.
FROM_NOTHING = ("README.md", "guide.md", "library.md", "operations.md", "web-page.md")
# Such an example is only parsed here. The tests of its own area run it against that service.
NEEDS_A_SERVICE = re.compile(r"://|^(serve|mcp|chat)\b|\b(openai|anthropic|ollama)/|\b(vectors|auth)\.")


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(page):
    lines = (line for block in blocks(page, "sh|console|yaml") for line in block.replace("\\\n", " ").splitlines())
    parts = (re.sub(r"^(\$ |- run: )?(\.venv/bin/)?", "", part.strip()) for line in lines for part in line.split("&&"))
    return [
        shlex.split(re.split(r" [|>] ", part)[0], comments=True)[1:] for part in parts if part.startswith("openbook ")
    ]


def runnable_commands(page):
    return [arguments for arguments in commands(page) if not NEEDS_A_SERVICE.search(" ".join(arguments))]


def runnable_code(page):
    return [block for block in blocks(page, "python") if "://localhost" not in block]


def compiled(block, page):
    return compile(block, page.name, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_use_commands_and_flags_that_exist(page):
    for arguments in commands(page):
        command = _cli.cli
        while isinstance(command, click.Group):
            command = command.commands[arguments.pop(0)]
        command.make_context(command.name, arguments)
    for block in blocks(page, "python"):
        compiled(block, page)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page != ROLLING_OUT and (runnable_commands(page) or runnable_code(page))],
    ids=lambda page: page.name,
)
def test_examples_run(page, cli, handbook, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    with Book() as book:  # The one that the commands find.
        if page.name not in FROM_NOTHING:
            handbook.backup("handbook.backup")
            book.restore("handbook.backup")
            write(tmp_path, {"docs/otters.md": "Otters hold hands.", "policy.md": "Refunds take 14 days."})

        for arguments in runnable_commands(page):
            done = cli(*(book.trace().id if argument == "ID" else argument for argument in arguments))
            assert done.status == 0, (arguments, done.err)
        for block in runnable_code(page):
            awaited = eval(compiled(block, page), {} if page.name in FROM_NOTHING else {"book": book})
            if awaited:
                asyncio.run(awaited)


def test_rolling_it_out_works_from_top_to_bottom(cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    printed = {}
    with ExitStack() as running:
        for arguments in commands(ROLLING_OUT):
            if arguments[0] == "serve":
                command = [sys.executable, "-m", "openbook", *arguments, "--port", "0", "--json"]
                server = running.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
                running.callback(server.terminate)
                url = json.loads(server.stdout.readline())["url"].rstrip("/")
            else:
                done = cli(*arguments)
                assert done.status == 0, (arguments, done.out, done.err)
                printed[arguments[0]] = done.out

        metrics = httpx.get(f"{url}/metrics", headers={"Authorization": f"Bearer {printed['key'].strip()}"})
        assert 'openbook_source_schedule_seconds{source="handbook"} 900' in metrics.text
        assert httpx.get(f"{url}/v1/documents").status_code == 401
    assert "refunds.md" in printed["list"]
    assert "engineering/" not in printed["list"]
    assert "bays 1 to 12" in cli("ask", "is there parking at the warehouse", "--as", "staff").out


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"docs/{page.name}" not in readme] == []


def test_every_command_and_setting_is_in_the_reference():
    reference = (ROOT / "docs/commands.md").read_text(encoding="utf-8")

    assert [name for name in _cli.cli.commands if f"`{name}" not in reference] == []
    assert [key for key in Settings().as_mapping() if f"`{key}`" not in reference] == []


def test_the_page_of_limits_gives_every_limit():
    page = (ROOT / "docs/limits.md").read_text(encoding="utf-8")
    for name, limit in vars(_limits).items():
        if name.isupper() and name != "MIB":
            spellings = (f"| {limit:,} ", f"| {limit / _limits.MIB:,g} MiB ", f"| {limit / 1024:,g} KiB ")
            assert any(spelling in page for spelling in spellings), name
