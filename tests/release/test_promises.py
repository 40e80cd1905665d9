"""Programs keep working."""

import inspect
import re
import subprocess
import sys
from dataclasses import is_dataclass
from pathlib import Path

import pytest
from release import pinning, surface

import openbook
from openbook import Book, Document, View, _types
from openbook._catalog import schema
from openbook._evaluate import results as evaluate_results
from openbook._owner.keys import Keys

HERE = Path(__file__).parent
RELEASE, RELEASED_FORMATS, PINNED = pinning.read()
CHANGELOG = pinning.CHANGELOG.read_text(encoding="utf-8")


def test_what_the_released_docs_show_still_holds_or_has_an_upgrade_step():
    assert pinning.broken(PINNED, surface.facts(), CHANGELOG) == [], (
        "Programs rely on these. Put them back or, if users gain by the break, give each a row in the table "
        '`| Name | Upgrade step |` under "Unreleased" in CHANGELOG.md.'
    )


def test_the_pinned_list_is_that_of_the_last_release():
    released = [version for version in pinning.sections(CHANGELOG) if version != "Unreleased"]
    assert released[0] == RELEASE, "Renew it: PYTHONPATH=src:tests python tests/release/pinning.py"


def changelog(name, step="Do this.", version="Unreleased"):
    return f"## {version}\n\n| Name | Upgrade step |\n|---|---|\n| `{name}` | {step} |\n"


def test_a_break_passes_only_when_it_is_named_with_a_step_and_unreleased():
    flag = "openbook ask --from"
    facts = PINNED - {f"flag {flag}"}

    assert pinning.broken(PINNED, facts, changelog(flag)) == []
    too_wide = map(changelog, ("openbook ask", "openbook"))
    for wrong in ("", changelog(flag, step=""), changelog(flag, version="0.1.0"), *too_wide):
        assert pinning.broken(PINNED, facts, wrong) == [f"flag {flag}"]


def test_a_name_that_goes_takes_its_parts_along():
    facts = {fact for fact in PINNED if "Book.prune" not in fact}

    assert "argument Book.prune(before)" in pinning.broken(PINNED, facts, "")
    assert pinning.broken(PINNED, facts, changelog("Book.prune")) == []


@pytest.mark.parametrize(
    ("changed", "breaks"),
    [
        (lambda query, *, k=10, secret=2: None, False),
        (lambda query="", n=1, *, k=10: None, False),
        (lambda query, *, k=5: None, True),
        (lambda query, *, limit=10: None, True),
        (lambda query, *, k=10, mode: None, True),
    ],
    ids=["undocumented", "widened", "default", "renamed", "required"],
)
def test_only_a_change_that_breaks_a_documented_call_counts(changed, breaks):
    released = set(surface.callable_facts("find", lambda query, *, k=10, secret=1: None))
    pinned = pinning.shown_in(["Call `find(query, k=10)`. It is no secret."], released)

    assert bool(pinning.broken(pinned, set(surface.callable_facts("find", changed)), "")) == breaks


def test_every_result_that_a_method_returns_can_be_imported():
    results = {name for module in (_types, evaluate_results) for name, one in vars(module).items() if is_dataclass(one)}
    methods = [method for owner in (Book, View, Keys) for name, method in vars(owner).items() if name[0] != "_"]
    returned = {
        name
        for method in filter(inspect.isfunction, methods)
        for name in re.findall(r"\w+", str(inspect.signature(method).return_annotation))
    }

    assert {"Answer", "Evaluation", "Key"} <= returned & results <= set(openbook.__all__)


def test_the_json_that_commands_build_themselves_keeps_its_keys(cli, book, tmp_path):
    book.add([Document(id="a", text="The depot in Alta keeps 120 crates of rope in stock.")])
    promised = {
        ("ask", "--prompt", "How many crates?"): {"messages"},
        ("feedback", book.search("crates", mode="keyword", rerank=False).trace, "up"): {"trace", "verdict"},
        ("questions",): {"questions"},
        ("copies", "a", "auto"): {"document", "ruling"},
        ("prune", "--before", "2020-01-01"): {"pruned"},
        ("models",): {"models"},
        ("key", "list"): {"keys"},
        ("key", "remove", book.key.add("bot").name): {"name"},
        ("backup", tmp_path / "file"): {"file"},
        ("restore", tmp_path / "file", "--force"): {"documents", "warnings"},
        ("show", "nothing"): {"error"},
    }
    book.close()

    assert {one: set(cli(*one, "--book", tmp_path / "book", "--json").json) for one in promised} == promised


def test_the_docs_list_every_code():
    assert sorted(surface.codes() - surface.documented_codes()) == []


def test_importing_openbook_loads_no_model_and_touches_no_file(tmp_path):
    script = "import sys, openbook; openbook.Book('book'); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)

    assert not {"numpy", "onnxruntime", "tantivy"} & set(done.stdout.split())
    assert list(tmp_path.iterdir()) == []


def test_released_migrations_never_change_and_the_next_format_is_one_migration():
    assert pinning.formats()[: len(RELEASED_FORMATS)] == RELEASED_FORMATS
    assert len(schema.MIGRATIONS) <= len(RELEASED_FORMATS) + 1, "Add to the unreleased migration."
