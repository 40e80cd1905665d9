"""Source files and addresses: mistakes are named before any request, and secrets are never shown."""

import logging
import re
import sys
import traceback
from pathlib import Path

import fake_services
import pytest
from fake_http import Response
from source_helpers import codes, found, read, source_file

from openbook import OpenbookError, UsageError
from openbook._ingest.sources import locate
from openbook._ingest.sources.configured import KINDS

DOCS = Path(__file__).parents[2] / "docs"
SECRET = "hunter2-hunter2"


@pytest.mark.parametrize(
    ("url", "kind", "name"),
    [
        ("https://example.org", "web", "example.org"),
        ("https://example.org/help/index.html#top", "web", "help"),
        ("https://example.org/sitemap.xml", "web", "example.org"),
        ("https://example.org/team/handbook.git", "git", "handbook"),
        ("git@example.org:team/handbook.git", "git", "handbook"),
        ("s3://bucket/policies/", "objects", "policies"),
    ],
)
def test_a_url_says_its_kind_and_name(url, kind, name):
    location = locate(url)
    assert (location.kind, location.name) == (kind, name)


@pytest.mark.parametrize(
    "url",
    [
        f"https://ann:{SECRET}@example.org/",
        f"https://ann:{SECRET}/x@example.org/",
        f"https://{SECRET}@example.org/a.git",
        f"https://example.org/?access_token={SECRET}",
        f"https://example.org/a.pdf?X-Amz-Signature={SECRET}",
        f"s3://key:{SECRET}@bucket/",
        f"postgresql://ann:{SECRET}@example.org/app",
    ],
)
def test_a_url_with_a_secret_is_refused_and_not_repeated(url):
    with pytest.raises(UsageError, match=r"source\.toml") as raised:
        locate(url)
    assert SECRET not in str(raised.value)


@pytest.mark.parametrize(
    ("changes", "code", "words"),
    [
        ({"kind": None}, "bad_source_file", "`kind` is missing"),
        ({"kind": "jiraa"}, "bad_source_file", "must be one of"),
        ({"projects": None, "project": "OPS"}, "bad_source_file", "Is `project` a misspelling"),
        ({"permision": False}, "bad_source_file", "Did you mean `permissions`"),
        ({"permissions": "no"}, "bad_source_file", "true or false"),
        ({"projects": ["A\0"]}, "bad_source_file", "`projects` holds a NUL"),
        ({"token_env": "A\0"}, "bad_source_file", "`token_env` holds a NUL"),
        ({"url": "example.org"}, "bad_source_file", "starts with https://"),
        ({"token": SECRET, "token_env": None}, "bad_source_file", "is a secret"),
        ({"token_env": "NOT_SET_ANYWHERE"}, "missing_variable", "NOT_SET_ANYWHERE"),
        ({"token_env": SECRET}, "missing_variable", "`token_env` names a variable"),
        ({"token_env": None}, "bad_source_file", "`token_env` is missing"),
    ],
)
def test_a_wrong_setting_is_named_before_any_request(started, tmp_path, book, changes, code, words):
    jira = started(fake_services.Jira())

    with pytest.raises(UsageError, match=words) as raised:
        book.add(source_file(tmp_path, jira.settings() | changes))

    assert raised.value.code == code
    assert SECRET not in str(raised.value)
    assert not jira.server.requests


@pytest.mark.parametrize(
    "settings",
    [{"kind": "api"}, {"kind": "sharepoint", "drive": "d"}, {"kind": "google-drive", "folder": "root"}],
    ids=lambda settings: settings["kind"],
)
def test_a_token_that_was_pasted_with_a_stray_character_is_named(serve, tmp_path, monkeypatch, settings):
    monkeypatch.setenv("FAKE_TOKEN", f"{SECRET}…")
    with pytest.raises(UsageError, match="a character that no token has"):
        locate(source_file(tmp_path, settings | {"url": serve(lambda request: None).url, "token_env": "FAKE_TOKEN"}))


@pytest.mark.parametrize(
    ("settings", "module", "extra"),
    [
        ({"kind": "objects", "url": "s3://bucket"}, "s3fs", "s3"),
        ({"kind": "sql", "url": "postgresql://db.invalid/shop", "query": "SELECT 1"}, "psycopg", "sql"),
    ],
)
def test_half_an_extra_names_the_install_command(tmp_path, monkeypatch, settings, module, extra):
    monkeypatch.setitem(sys.modules, module, None)  # Other packages bring fsspec and SQLAlchemy, but not these.
    with pytest.raises(OpenbookError, match=re.escape(f'pip install "openbook[{extra}]"')):
        locate(source_file(tmp_path, settings))


def test_a_key_that_ends_in_env_names_a_variable_only_where_secrets_belong(serve, tmp_path):
    server = serve(lambda request: [{"id": 1, "text": "One.", "stage": "live", "acl": ["group:test_env"]}])
    settings = {"kind": "api", "url": server.url, "allow": "acl", "headers": {"X-Key_env": "FAKE_TOKEN"}}
    settings |= {"metadata": {"deploy_env": "stage"}, "names": {"group:test_env": ["qa"]}}

    result = read(source_file(tmp_path, settings))

    assert server.requests[0].headers["X-Key"] == fake_services.TOKEN
    assert result.documents["1"].metadata == {"deploy_env": "live"}
    assert result.allow("1") == [["group:test_env", "qa"]]


def test_a_source_file_may_be_saved_by_notepad_and_a_broken_one_names_its_line(tmp_path):
    file = tmp_path / "help.source.toml"
    file.write_text('kind = "web"\nurl = "https://example.org"', encoding="utf-8-sig", newline="\r\n")
    assert (locate(file).kind, locate(file).name) == ("web", "help")
    file.write_text('kind = "web"', encoding="utf-16")
    with pytest.raises(UsageError, match="Save it as UTF-8"):
        locate(file)
    file.write_text('kind = "web"\nurl = https://example.org')
    with pytest.raises(UsageError, match="line 2"):
        locate(file)


def test_secrets_inside_a_url_are_sent_but_reach_no_error_or_log(serve, tmp_path, monkeypatch, caplog):
    server = serve(lambda request: Response({"error": f"bad key {request.query['api_key']}"}, 403))
    monkeypatch.setenv("ADDRESS", f"{server.url}/items?api_key={SECRET}&size=5".replace("//", f"//ann:{SECRET}@"))
    caplog.set_level(logging.DEBUG)

    with pytest.raises(OpenbookError, match="bad key") as raised:
        read(source_file(tmp_path, {"kind": "api", "url_env": "ADDRESS"}))

    assert server.requests[0].query == {"api_key": SECRET, "size": "5"}
    assert server.requests[0].headers["Authorization"].startswith("Basic ")
    assert SECRET not in "".join(traceback.format_exception(raised.value)) + caplog.text


def test_names_add_the_owners_own_for_a_services_groups(started, tmp_path, book):
    wiki = started(fake_services.Confluence())
    wiki.put("leave", "Sixteen weeks.", readers=["557058:ann"])
    names = {"group:staff": ["0b5e-staff"], "user:557058:ann": "ann"}

    book.add(source_file(tmp_path, wiki.settings() | {"names": names}), vectors=False)

    assert found(book.view(["0b5e-staff", "ann"]), "sixteen")
    assert not found(book.view(["0b5e-staff"]), "sixteen")


def test_an_excluded_id_gets_no_warning_and_a_flood_of_them_is_counted(serve, tmp_path):
    server = serve(lambda request: [{"id": id, "text": "x"} for id in ["old/a", *range(150)]])

    result = read(source_file(tmp_path, {"kind": "api", "url": server.url, "allow": "acl"}), exclude=["old/"])

    assert codes(result.warnings) == ["permissions_unknown"] * 101
    assert result.warnings[-1].message.startswith("50 more")


def examples(language):
    text = "".join(page.read_text() for page in sorted((DOCS / "sources.md", DOCS / "connectors.md")))
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


def test_the_source_files_in_the_docs_are_valid_and_cover_every_kind(tmp_path, monkeypatch):
    kinds = set()
    for example in examples("toml"):
        for variable in re.findall(r'_env"? = "(\w+)"', example):
            monkeypatch.setenv(variable, "made-up")
        # A key file would have to exist, and has a test of its own.
        (tmp_path / "a.source.toml").write_text(
            re.sub(r"key_file = .*\nsubject = .*", 'token_env = "FAKE_TOKEN"', example)
        )
        kinds.add(locate(tmp_path / "a.source.toml").kind)
    assert kinds == KINDS.keys() - {"onedrive"}


def test_the_source_in_the_docs_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    [example] = examples("python")

    exec(example, {})

    assert capsys.readouterr().out == "notes/wifi\n"
