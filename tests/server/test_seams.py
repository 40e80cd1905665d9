"""The server reaches the book only through public methods and `Backstage`."""

import ast
import inspect
from pathlib import Path

import openbook._server
from openbook import Book, View


def test_the_server_uses_no_private_member_of_book_or_view(book):
    members = {*vars(Book), *vars(View), *vars(book)}
    private = {name for name in members if name.startswith("_") and not name.startswith("__")}
    assert {"_wiring", "_scope", "_who"} < private

    def is_breach(node):
        if isinstance(node, ast.ClassDef):  # A subclass would reach them through `self`.
            return any(ast.unparse(base).rpartition(".")[2] in ("Book", "View") for base in node.bases)
        if isinstance(node, ast.Constant):  # As `getattr` takes them.
            return node.value in private
        return isinstance(node, ast.Attribute) and node.attr in private and ast.unparse(node.value) != "self"

    assert [
        f"{file.name}:{node.lineno}"
        for file in Path(inspect.getfile(openbook._server)).parent.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if is_breach(node)
    ] == []
