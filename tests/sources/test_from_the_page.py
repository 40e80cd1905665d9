"""Buckets and drives that an admin connects: they work, and each secret stays with its own service."""

import json

import fake_drives
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from fake_http import redirect
from fake_services import TOKEN
from real_servers import S3_KEY, S3_SECRET, s3_client
from server.server_support import calling, refusal, until
from support import listed
from word_embedder import WordEmbedder

from openbook import Book
from openbook._ingest.sources.reach import FORMS, Reach

S3_VARIABLES = "FAKE_S3_KEY,FAKE_S3_SECRET"


@pytest.fixture
def book(tmp_path):
    with Book(tmp_path / "book", embedder=WordEmbedder()) as opened:
        yield opened


def trial(http, kind, address, /, **fields):
    return http.post("/v1/sources/test", json={"kind": kind, "address": address, "fields": fields})


def connect(http, kind, address, /, **fields):
    body = {"kind": kind, "address": address, "fields": fields, "allow": ["staff"]}
    http.post("/v1/sources/connect", json=body).raise_for_status()
    until(lambda: not any(one["due"] for one in http.get("/v1/sources").json()["sources"]))


def is_stored(book, secret):
    return any(secret.encode() in file.read_bytes() for file in book._wiring.store._files() if file.exists())


def graph_listing(service):
    return f"sharepoint+{service.url.replace('//', '//app@')}/t-1=FAKE_TOKEN"


def test_a_bucket_is_read_with_its_listed_keys_and_never_with_the_servers_own(book, s3_endpoint, monkeypatch):
    s3_client(s3_endpoint).pipe({"tests/our rules/leave.md": b"Leave.", "tests/our rules 2/pay.md": b"Pay."})
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", S3_KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", S3_SECRET)
    address = f"{s3_endpoint}/tests/our rules"
    with calling(book, reach=Reach(hosts=[f"s3+{s3_endpoint}"])) as http:
        assert trial(http, "objects", address).json()["failed"][0]["code"] == "source_denied"
    with calling(book, reach=Reach(hosts=[f"s3+{s3_endpoint}={S3_VARIABLES}"])) as http:
        assert trial(http, "objects", address).json()["documents"] == ["leave.md"]
        connect(http, "objects", address, region="us-east-1")
    assert (listed(book.view(["staff"])), listed(book.view([]))) == (["our rules/leave.md"], [])
    assert not is_stored(book, S3_SECRET)


@pytest.mark.parametrize(("variables", "advice"), [("", "--connect-host"), ("=FAKE_S3_KEY,WRONG", "Check the cred")])
def test_a_refused_bucket_tells_missing_keys_from_wrong_ones(book, s3_endpoint, monkeypatch, variables, advice):
    monkeypatch.setenv("WRONG", "mistyped-secret")
    with calling(book, reach=Reach(hosts=[f"s3+{s3_endpoint}{variables}"])) as http:
        [failed] = trial(http, "objects", f"{s3_endpoint}/tests").json()["failed"]
    assert (failed["code"], advice in failed["message"]) == ("source_denied", True)
    assert ".." not in failed["message"]


def test_a_buckets_name_or_redirect_leads_to_no_other_host(book, serve):
    unlisted = serve(lambda request: None)
    host = serve(lambda request: redirect(f"{unlisted.url}/b", 307))
    with calling(book, reach=Reach(hosts=[f"s3+{host.url}={S3_VARIABLES}"])) as http:
        for path in ("", "/", "/b::file:///", "/b/x%3A%3Afile://", "/arn:aws:s3:::b", "/b--az1--x-s3/x", "/../b"):
            assert refusal(trial(http, "objects", host.url + path)) == (400, "bad_source"), path
        for key in ("endpoint", "key_env", "ambient_credentials", "only_endpoint", "options"):
            assert refusal(trial(http, "objects", f"{host.url}/b", **{key: "HOME"})) == (400, "bad_source")
        assert host.requests == []
        assert trial(http, "objects", f"{host.url}/b").json()["failed"]
    assert (bool(host.requests), unlisted.requests) == (True, [])


def test_sharepoint_and_onedrive_are_connected_with_their_sharing(book, started):
    graph = started(fake_drives.SharePoint())
    graph.put("leave", "Leave.")
    graph.put("pay", "Pay.")
    graph.restrict("pay", "ann")
    address, site = f"{graph.url}/t-1", f"{graph.content.url}/sites/hr"
    with calling(book, reach=Reach(hosts=[graph_listing(graph)])) as http:
        found = trial(http, "onedrive", address, owner="ann@example.org").json()["documents"]
        assert sorted(found) == ["leave.txt", "pay.txt"]
        assert refusal(trial(http, "sharepoint", f"{address}/../t-2", site=site)) == (400, "not_listed")
        for other in ("hr", f"{site}/Documents/Forms/AllItems.aspx", f"{site}?token=1"):
            assert refusal(trial(http, "sharepoint", address, site=other)) == (400, "bad_source")
        for key in ("login_url", "tenant", "client_id", "permissions"):
            assert refusal(trial(http, "sharepoint", address, site=site, **{key: "x"})) == (400, "bad_source")
        connect(http, "sharepoint", address, site=f"{site}/")
    assert listed(book.view(["staff", "group:staff"])) == ["hr/leave.txt"]
    assert listed(book.view(["staff", "user:ann"])) == ["hr/pay.txt"]
    # The site's own host gets only downloads, with no credentials.
    assert {(one.query["tempauth"], one.headers["Authorization"]) for one in graph.content.requests} == {
        ("signed-link", None)
    }
    assert not is_stored(book, TOKEN)


def test_microsofts_secret_goes_to_microsofts_sign_in():
    reach = Reach(hosts=["sharepoint+https://app@graph.microsoft.com/example.org=FAKE_TOKEN"])
    settings = reach.connection("onedrive", *reach.places("onedrive"), {"owner": "ann@example.org"}).settings

    assert settings["url"] == "https://graph.microsoft.com/v1.0"
    assert (settings["login_url"], settings["tenant"]) == ("https://login.microsoftonline.com", "example.org")


def test_google_drive_is_connected_by_a_folders_link_as_the_listed_account(book, started, tmp_path, monkeypatch):
    google, key = started(fake_drives.GoogleDrive()), rsa.generate_private_key(public_exponent=65537, key_size=2048)
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    account = {"client_email": "bot@example.org", "private_key": pem.decode(), "token_uri": f"{google.url}/token"}
    (tmp_path / "key.json").write_text(json.dumps(account))
    monkeypatch.setenv("GOOGLE_KEY", str(tmp_path / "key.json"))
    google.public_key = key.public_key()
    google.put("leave", "Leave.")
    with calling(book, reach=Reach(hosts=[f"google-drive+{google.url}=GOOGLE_KEY"])) as http:
        for fields in ({"subject": "boss@example.org"}, {"key_file": "key.json"}, {"folder": "../about"}):
            assert refusal(trial(http, "google-drive", google.url, **{"folder": "top", **fields}))[1] == "bad_source"
        connect(http, "google-drive", google.url, folder=f"https://{google.url[7:]}/drive/u/0/folders/top?usp=sharing")
    assert listed(book.view(["staff", "group:staff"])) == ["google-drive/leave.txt"]
    assert (listed(book.view(["staff"])), "sub" in google.claims) == ([], False)


def test_a_services_secret_serves_no_other_kind(book, serve):
    store, graph = serve(lambda request: None), serve(lambda request: None)
    with calling(book, reach=Reach(hosts=[f"s3+{store.url}={S3_VARIABLES}", graph_listing(graph)])) as http:
        assert [one["kind"] for one in http.get("/v1/sources").json()["kinds"]] == ["objects", "sharepoint", "onedrive"]
        for address, own in ((f"{store.url}/b", {"objects"}), (f"{graph.url}/t-1", {"sharepoint", "onedrive"})):
            for kind in FORMS.keys() - own:
                assert refusal(trial(http, kind, address)) == (400, "not_listed"), kind
    assert (store.requests, graph.requests) == ([], [])
