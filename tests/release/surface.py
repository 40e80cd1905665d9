"""List everything that a program can reach, as facts. `pinning.py` chooses those that are promised.

A class that is not exported is listed by the way to it, as in `Status.sources.name`, so its name stays ours to change.
"""

import ast
import dataclasses
import inspect
import re
import tempfile
import typing
from importlib import import_module
from pathlib import Path

import click
import httpx

import openbook
from openbook._cli import cli
from openbook._evaluate.eval.metrics import DEFINITIONS
from openbook._owner.correcting import Corrections
from openbook._owner.keys import Keys
from openbook._owner.synonyms import Synonyms
from openbook._settings import Settings

SOURCE = Path(openbook.__file__).parent
FOR_THE_PAGE_ALONE = ("/v1/chunk-lab",)
CONSTRUCTORS = (openbook.Book.__init__, openbook.OpenbookError.__init__)


def callable_facts(name, function):
    yield f"call {name}"
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    for position, parameter in enumerate(parameters):
        argument, by_keyword = f"argument {name}({parameter.name})", parameter.kind is parameter.KEYWORD_ONLY
        yield argument
        if not by_keyword:
            yield f"{argument}: position {position}"
        if parameter.default is not parameter.empty:
            yield f"{argument}: default {re.sub('<.*>', '...', repr(parameter.default))}"
        elif parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield f"needs {name}: {parameter.name if by_keyword else f'position {position}'}"


def member_facts(path, owner):
    for name, member in vars(owner).items():
        if isinstance(member, property) and not name.startswith("_"):
            yield f"property {path}.{name}"
        elif inspect.isfunction(member) and (not name.startswith("_") or member in CONSTRUCTORS):
            yield from callable_facts(f"{path}.{name}", member)


def field_facts(path, annotation):
    if not dataclasses.is_dataclass(annotation):
        for held in typing.get_args(annotation):
            yield from field_facts(path, held)
    elif "." in path and annotation.__name__ in openbook.__all__:
        yield f"field {path}: holds {annotation.__name__}"
    else:
        for field in dataclasses.fields(annotation):
            yield f"field {path}.{field.name}"
            yield from field_facts(f"{path}.{field.name}", field.type)


def library_facts():
    for name in openbook.__all__:
        yield f"class {name}"
        yield from member_facts(name, getattr(openbook, name))
        yield from field_facts(name, getattr(openbook, name))
    yield from member_facts("Book.key", Keys)
    yield from member_facts("Book.corrections", Corrections)
    yield from member_facts("Book.synonyms", Synonyms)
    for name in ("langchain", "llama_index"):
        yield from (f"class {name}.{exported}" for exported in import_module(f"openbook.{name}").__all__)


def command_facts(group=cli, path="openbook"):
    for name, command in group.commands.items():
        yield f"command {path} {name}"
        if isinstance(command, click.Group):
            yield from command_facts(command, f"{path} {name}")
        operands = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
        for parameter in command.params:
            for flag in [f"operand {operands.index(parameter)}"] if parameter in operands else parameter.opts:
                yield f"flag {path} {name} {flag}"
                yield from (f"flag {path} {name} {flag}: {one}" for one in getattr(parameter.type, "choices", ()))


def key_facts(path, schema, schemas):
    """An exported class is listed with its keys too, so that a reply may gain a name without breaking a promise."""
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name in openbook.__all__:
            yield f"json {path}: holds {name}"
        schema = schemas[name]
    for key, held in schema.get("properties", {}).items():
        yield f"json {path}.{key}"
        yield from key_facts(f"{path}.{key}", held, schemas)
    for held in (*schema.get("anyOf", ()), schema.get("items"), schema.get("additionalProperties")):
        if isinstance(held, dict):
            yield from key_facts(path, held, schemas)


def route_facts():
    from served import serving

    with tempfile.TemporaryDirectory() as scratch, openbook.Book(scratch) as book, serving(book) as url:
        described = httpx.get(f"{url}/openapi.json").json()
    schemas = described["components"]["schemas"]
    yield from key_facts("failure", schemas["Failure"], schemas)
    for path in described["paths"].keys() - FOR_THE_PAGE_ALONE:
        for method, operation in described["paths"][path].items():
            route = f"{method.upper()} {path}"
            yield f"route {route}"
            yield from (f"route {route} {one['in']} {one['name']}" for one in operation.get("parameters", ()))
            bodies = {"request": operation.get("requestBody", {}), "reply": operation["responses"].get("200", {})}
            for side, body in bodies.items():
                schema = body.get("content", {}).get("application/json", {}).get("schema", {})
                yield from key_facts(f"{route} {side}", schema, schemas)


def variables():
    sources = (file.read_text(encoding="utf-8") for file in SOURCE.rglob("*.py"))
    return {name for source in sources for name in re.findall(r"\bOPENBOOK_[A-Z_]*[A-Z]\b", source)}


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
    names = {
        "setting": Settings().as_mapping(),
        "code": codes() | documented_codes(),
        "metric": DEFINITIONS,
        "variable": variables(),
    }
    named = (f"{kind} {name}" for kind in names for name in names[kind])
    return {*library_facts(), *command_facts(), *route_facts(), *named}
