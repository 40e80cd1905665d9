"""List everything that programs may rely on, a fact on each line.

After adding to it on purpose: PYTHONPATH=tests python tests/release/surface.py > tests/release/surface.txt
"""

import ast
import dataclasses
import inspect
import re
import tempfile
from importlib import import_module
from pathlib import Path

import click
import httpx

import openbook
from openbook._cli import cli
from openbook._owner.keys import Keys
from openbook._settings import Settings

SOURCE = Path(openbook.__file__).parent
RESULT_MODULES = ("openbook._types", "openbook._evaluate.results")


def callable_facts(name, function):
    yield f"call {name}"
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    for position, parameter in enumerate(parameters):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"position {position}"
        default = "required" if parameter.default is parameter.empty else re.sub("<.*>", "...", repr(parameter.default))
        yield f"argument {name}({parameter.name}) {place} {default}"


def class_facts(owner):
    yield f"class {owner.__name__}"
    for name, member in vars(owner).items():
        if isinstance(member, property) and not name.startswith("_"):
            yield f"property {owner.__name__}.{name}"
        elif inspect.isfunction(member) and (not name.startswith("_") or member is openbook.Book.__init__):
            yield from callable_facts(f"{owner.__name__}.{name}", member)


def library_facts():
    for owner in (*(getattr(openbook, name) for name in openbook.__all__), Keys):
        yield from class_facts(owner)
    for module in map(import_module, RESULT_MODULES):
        for result in filter(dataclasses.is_dataclass, vars(module).values()):
            yield from (f"field {result.__name__}.{field.name}" for field in dataclasses.fields(result))
    for name in ("langchain", "llama_index"):
        yield from (f"class {name}.{exported}" for exported in import_module(f"openbook.{name}").__all__)


def command_facts(group=cli, path="openbook"):
    for name, command in group.commands.items():
        yield f"command {path} {name}"
        if isinstance(command, click.Group):
            yield from command_facts(command, f"{path} {name}")
        for parameter in command.params:
            yield from (f"flag {path} {name} {flag}" for flag in parameter.opts)


def route_facts():
    from served import serving

    with tempfile.TemporaryDirectory() as scratch, openbook.Book(scratch) as book, serving(book) as url:
        described = httpx.get(f"{url}/openapi.json").json()
    for path, methods in described["paths"].items():
        yield from (f"route {method.upper()} {path}" for method in methods)
    for name, schema in described["components"]["schemas"].items():
        yield from (f"json {name}.{key}" for key in schema.get("properties", ()))


def codes():
    """Every text that the source passes as a `code` or a `refusal`."""
    found = set()
    for file in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if (
                isinstance(node, ast.keyword)
                and node.arg in ("code", "refusal")
                and isinstance(node.value, ast.Constant)
            ):
                found.add(node.value.value)
    return found - {None}


def documented_codes():
    """The first column of each table of codes in the docs."""
    found = set()
    for page in (Path(__file__).parents[2] / "docs").glob("*.md"):
        for table in re.findall(
            r"^\| (?:Code|Refusal|Error|Warning) \|.*?\n\n", page.read_text(encoding="utf-8") + "\n", re.M | re.S
        ):
            found.update(
                code for row in table.splitlines()[2:] if row for code in re.findall(r"`([a-z_]+)`", row.split("|")[1])
            )
    return found


def facts():
    settings = (f"setting {key}" for key in Settings().as_mapping())
    every_code = (f"code {code}" for code in codes() | documented_codes())
    return {*library_facts(), *command_facts(), *route_facts(), *settings, *every_code}


if __name__ == "__main__":
    print(*sorted(facts()), sep="\n")
