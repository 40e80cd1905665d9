"""Programs keep working, and stored books keep opening."""

import inspect
import json
import re
import runpy
import shutil
import subprocess
import sys
from dataclasses import is_dataclass
from pathlib import Path

import pytest

import openbook
from openbook import Book, Document, View, _types
from openbook._catalog import schema
from openbook._evaluate import results as evaluate_results
from openbook._owner.keys import Keys

HERE = Path(__file__).parent
surface = runpy.run_path(str(HERE / "surface.py"))


def test_the_public_surface_is_what_was_promised():
    promised, actual = set((HERE / "surface.txt").read_text().splitlines()), surface["facts"]()

    assert sorted(promised - actual) == [], "Programs rely on these. Put them back."
    assert sorted(actual - promised) == [], (
        "These can never be taken back. Make them private, or add them to surface.txt."
    )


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
        ("restore", tmp_path / "file", "--force"): {"documents"},
        ("show", "nothing"): {"error"},
    }
    book.close()

    assert {one: set(cli(*one, "--book", tmp_path / "book", "--json").json) for one in promised} == promised


def test_the_docs_list_every_code():
    assert sorted(surface["codes"]() - surface["documented_codes"]()) == []


def test_importing_openbook_loads_no_model_and_touches_no_file(tmp_path):
    script = "import sys, openbook; openbook.Book('book'); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)

    assert not {"numpy", "onnxruntime", "tantivy"} & set(done.stdout.split())
    assert list(tmp_path.iterdir()) == []


def test_every_format_has_a_stored_book():
    assert len(list(HERE.glob("format-*.backup"))) == len(schema.MIGRATIONS)


def assert_whole(book, saved):
    expected = json.loads(saved.with_suffix(".json").read_text(encoding="utf-8"))
    contents = runpy.run_path(str(HERE / "stored_book.py"))["contents"]

    assert contents(book, expected["moment"]) == expected["contents"]
    assert book.status(verify=True).failed == book.status().failed
    assert book.view(["staff"]).search("money back", mode="vector").hits[0].document == "docs/refunds.md"
    assert "nine days" in book.ask("How long do refunds take?").text


@pytest.mark.parametrize("saved", sorted(HERE.glob("format-*.backup")), ids=lambda path: path.stem)
def test_a_stored_book_opens_whole(saved, tmp_path):
    (tmp_path / "book").mkdir()
    shutil.copyfile(saved, tmp_path / "book/catalog.sqlite")  # A backup is a catalog.
    with Book(tmp_path / "book", create=False) as book:
        assert_whole(book, saved)


@pytest.mark.parametrize("saved", sorted(HERE.glob("format-*.backup")), ids=lambda path: path.stem)
def test_a_stored_backup_restores_whole(saved, any_book):
    any_book.restore(saved)
    assert_whole(any_book, saved)
