"""The docs' examples run, and their links lead somewhere."""

import ast
import re
import shlex

import click
import pytest
from support import ROOT

from openbook import _cli, _limits
from openbook._settings import Settings

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]
# Every example on these pages needs only the example folder. The other pages' examples need a service,
# so their commands are parsed here, and run against that service in the tests of their own area.
SELF_CONTAINED = ("README.md", "guide.md", "library.md", "operations.md")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines())
    parts = (part.strip().removeprefix(".venv/bin/") for line in lines for part in line.split("&&"))
    return [
        shlex.split(re.split(r" [|>] ", part)[0], comments=True)[1:] for part in parts if part.startswith("openbook ")
    ]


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
        compile(block, page.name, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)


@pytest.mark.parametrize("page", [page for page in PAGES if page.name in SELF_CONTAINED], ids=lambda page: page.name)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    examples = [arguments for arguments in commands(page) if arguments[0] != "serve"]
    assert examples or blocks(page, "python")

    for arguments in examples:
        done = cli(*arguments)
        assert done.status == 0, (arguments, done.err)
    for block in blocks(page, "python"):
        exec(block, {})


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
