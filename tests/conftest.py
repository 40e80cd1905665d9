import json
import uuid
from dataclasses import dataclass

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers
from ollama_server import ollama_url  # noqa: F401
from postgres_server import running_postgres
from support import EXAMPLE

from openbook import Book, _cli

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")
# Hypothesis also draws constants from whatever modules are imported, and has no setting against it. A test would then
# get other examples in the whole suite than alone.
providers._get_local_constants = providers.Constants


@pytest.fixture(scope="session")
def postgres_server():
    with running_postgres() as url:
        yield url


@pytest.fixture
def postgres_url(postgres_server):
    """The URL of a new, empty database."""
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{postgres_server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgres_server}/{name}"


@pytest.fixture(autouse=True)
def no_ambient_book(monkeypatch):
    monkeypatch.delenv("OPENBOOK_BOOK", raising=False)


@pytest.fixture(scope="session", autouse=True)
def scratch_cache(tmp_path_factory):
    """Models stay where they are, but the local indexes of PostgreSQL books must not pile up in the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENBOOK_INDEXES", str(tmp_path_factory.mktemp("indexes")))
        yield


@pytest.fixture
def book(tmp_path):
    with Book(tmp_path / "book") as opened:
        yield opened


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    """Where a new book can be made, on each store in turn."""
    return str(tmp_path / "book") if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@pytest.fixture
def any_book(location):
    with Book(location) as opened:
        yield opened


@pytest.fixture(scope="session")
def handbook(tmp_path_factory):
    """The example folder, indexed once. Tests only read it."""
    with Book(tmp_path_factory.mktemp("handbook") / "book") as opened:
        opened.add(EXAMPLE)
        yield opened


@pytest.fixture
def histories(monkeypatch):
    """The history that each question was answered with."""
    from openbook._answer.pipeline import Answerer

    seen, stream = [], Answerer.stream

    def watched(self, typed, *, history, **more):
        seen.append([turn["content"] for turn in history])
        return stream(self, typed, history=history, **more)

    monkeypatch.setattr(Answerer, "stream", watched)
    return seen


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run one command in this process."""

    def run(*arguments):
        capsys.readouterr()
        return Ran(_cli.run([str(argument) for argument in arguments]), *capsys.readouterr())

    return run
