"""What every source promises, driven through a real book."""

import json
from contextlib import contextmanager

import fake_drives
import fake_services
import pytest
import real_services
from fake_http import FAULTS
from real_servers import S3_SECRET, WIKI_PASSWORD
from source_helpers import codes, found, read, source_file

from openbook import OpenbookError

FAKES = {
    "api": fake_services.JsonApi,
    "confluence": fake_services.Confluence,
    "jira": fake_services.Jira,
    "github": fake_services.GitHub,
    "sharepoint": fake_drives.SharePoint,
    "google-drive": fake_drives.GoogleDrive,
}
REAL = {
    "folder": lambda fixture: real_services.Folder(fixture("tmp_path")),
    "json-lines": lambda fixture: real_services.JsonLines(fixture("tmp_path")),
    "site": lambda fixture: real_services.StaticSite(fixture("tmp_path")),
    "git": lambda fixture: real_services.Git(fixture("tmp_path")),
    "postgres": lambda fixture: real_services.Postgres(fixture("postgres_url")),
    "s3": lambda fixture: real_services.S3(fixture("s3_endpoint")),
    "mediawiki": lambda fixture: real_services.MediaWiki(fixture("mediawiki")[0]),
}
TEXTS = {
    "leave": "Parental leave lasts sixteen weeks.",
    "refunds": "Refunds arrive within nine days.",
    "gym": "The swimming pool opens at seven.",
}
ANN, BOB = ["user:ann", "group:staff"], ["user:bob", "group:staff"]

every_source = pytest.mark.parametrize("service", [*REAL, *FAKES], indirect=True)
every_fake = pytest.mark.parametrize("service", [*FAKES], indirect=True)


@pytest.fixture
def service(request, started):
    service = started(
        FAKES[request.param]() if request.param in FAKES else REAL[request.param](request.getfixturevalue)
    )
    for key, text in TEXTS.items():
        service.put(key, text)
    return service


@pytest.fixture
def given(service, tmp_path):
    settings = service.settings()
    return source_file(tmp_path, settings) if isinstance(settings, dict) else settings


@contextmanager
def outage(service):
    if hasattr(service, "outage"):
        with service.outage():
            yield
    else:
        service.server.fail("5xx")
        yield
        service.server.fail(None)


def counts(report):
    assert not report.failed
    return report.added, report.updated, report.unchanged, report.removed


def texts(book):
    return {each.document: book.show(each.document).text for each in book.list().documents}


@every_source
def test_a_source_stays_in_step(service, given, book):
    assert counts(book.add(given, vectors=False)) == (3, 0, 0, 0)
    [hit] = found(book.view(BOB), "sixteen")
    assert hit.uri
    assert counts(book.sync(vectors=False)) == (0, 0, 3, 0)

    service.put("leave", "Parental leave lasts twenty weeks.")
    service.put("travel", "Book trains before planes.")
    service.delete("refunds")
    assert counts(book.sync(vectors=False)) == (1, 1, 1, 1)
    assert [(each.document, each.version) for each in found(book, "twenty")] == [(hit.document, 2)]
    assert found(book, "trains")
    assert not found(book, "sixteen nine")


@every_source
def test_an_outage_deletes_nothing_and_replaces_nothing(service, given, book, tmp_path):
    book.add(given, vectors=False)
    before = texts(book)
    service.delete("gym")

    with outage(service):
        report = book.sync(vectors=False)

    assert report.failed
    assert not {"source_failed", "source_empty"} & set(codes(report.failed))
    assert texts(book) == before
    assert counts(book.sync(vectors=False)) == (0, 0, 2, 1)
    stored = b"".join(file.read_bytes() for file in (tmp_path / "book").rglob("*") if file.is_file())
    for secret in (fake_services.TOKEN, S3_SECRET, S3_SECRET[::-1], WIKI_PASSWORD, WIKI_PASSWORD[::-1]):
        assert secret.encode() not in stored + repr(report).encode()


@every_source
def test_a_permission_change_takes_effect_without_a_new_version(service, given, book):
    book.add(given, vectors=False)
    assert found(book.view(BOB), "sixteen")

    if service.has_permissions:
        service.restrict("leave", "ann")
        book.sync(vectors=False)
    else:
        book.add(given, allow=["user:ann"], vectors=False)

    assert not found(book.view(BOB), "sixteen")
    assert [hit.version for hit in found(book.view(ANN), "sixteen")] == [1]


@every_source
def test_stamps_stay_the_same_and_the_state_holds_no_text_or_secret(service, given):
    state = {}
    first, second = read(given, state), read(given, state)

    assert {id: each.stamp for id, each in first.entries.items()} == {
        id: each.stamp for id, each in second.entries.items()
    }
    assert first.documents == second.documents  # Whatever the state says, an entry can still be fetched.
    for unwanted in ("sixteen", fake_services.TOKEN, S3_SECRET, WIKI_PASSWORD):
        assert unwanted not in json.dumps(state)


@every_fake
def test_a_sync_with_no_change_is_sent_no_bodies_where_the_service_can_tell(service, given, book):
    service.put("more", "A fourth, so that the last page of a listing is not a full one.")
    book.add(given, vectors=False)
    service.server.sent.clear()
    service.server.requests.clear()

    book.sync(vectors=False)

    has_bodies = b"sixteen" in b"".join(service.server.sent)
    assert has_bodies != service.tells_changes
    assert not [request for request in service.server.requests if request.path.endswith("/content")]


@every_fake
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_at_any_request_never_passes_for_a_deletion_an_edit_or_a_grant(service, given, fault):
    service.restrict("leave", "ann")
    sound = read(given)

    for after in range(len(service.server.requests)):
        service.server.fail(fault, after)
        try:
            result = read(given)
        except OpenbookError:
            continue
        assert result.failures or result.warnings
        assert result.entries.keys() == sound.entries.keys()
        assert all(document == sound.documents[id] for id, document in result.documents.items())
        assert all(result.allow(id) in ([], sound.allow(id)) for id in result.entries)


@pytest.mark.parametrize(
    ("service", "path"),
    [
        ("confluence", "restriction"),
        ("confluence", "permissions"),
        ("jira", "permissionscheme"),
        ("github", "collaborators"),
        ("sharepoint", "permissions"),
        ("google-drive", "permissions"),
    ],
    indirect=["service"],
)
def test_a_permission_that_cannot_be_read_is_denied_with_a_warning(service, given, book, path):
    book.add(given, vectors=False)

    service.forbidden = path
    report = book.sync(vectors=False)
    assert "permissions_unknown" in codes(report.warnings)
    assert book.view(ANN).list().total == 0
    assert book.list().total == 3

    service.forbidden = None
    assert not book.sync(vectors=False).warnings
    assert book.view(ANN).list().total == 3


@every_fake
def test_a_wrong_token_is_a_failure_and_is_never_shown(service, given, book, monkeypatch):
    book.add(given, vectors=False)
    monkeypatch.setenv("FAKE_TOKEN", "an-expired-token")

    report = book.sync(vectors=False)

    assert codes(report.failed) == ["source_denied"]
    assert "an-expired-token" not in repr(report)
    assert book.list().total == 3
