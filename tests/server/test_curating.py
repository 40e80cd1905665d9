"""What an admin is told before a change is what the change then does."""

import io
import zipfile

import pytest
from server_support import bearer, calling, refusal
from support import listed, write
from word_embedder import WordEmbedder

from openbook import Book, Document


@pytest.fixture
def served(location):
    with Book(location, embedder=WordEmbedder()) as book, calling(book) as http:
        yield book, http


def readers(book):
    return {one.document: [list(names) for names in one.readers] for one in book.list().documents}


def test_a_rule_is_foreseen_with_all_that_also_holds(served, tmp_path):
    book, http = served
    files = {"hr/a.md": "Alpha.", "hr/b.md": "---\nallow: [pay]\n---\nBeta.", "hr.md": "Gamma."}
    book.add(write(tmp_path / "docs", files), allow=["staff"])
    book.allow("docs/", ["oslo"])

    for asked, widened in (({"names": ["hr"]}, 0), ({"names": ["hr", "legal"]}, 2), ({"clear": True}, 2)):
        before, asked = readers(book), {"path": "docs/hr/"} | asked
        plan = http.post("/v1/allow/plan", json=asked).json()
        assert readers(book) == before
        assert http.post("/v1/allow", json=asked).json()["widened"] == plan["widened"] == widened
        after = [lists for name, lists in readers(book).items() if name.startswith("docs/hr/")]
        assert sorted(share["readers"] for share in plan["shares"]) == sorted(after)
    assert plan["sources"] == [{"source": "docs", "readers": [["staff"]], "narrowed": 1, "own": None}]
    assert [rule["path"] for rule in plan["rules"]] == ["docs/", "docs/hr/"]


def test_a_rule_over_http_never_looks_at_the_servers_files(served, tmp_path):
    book, http = served
    book.add(folder := write(tmp_path / "docs", {"a.md": "Alpha."}))

    assert http.post("/v1/allow", json={"path": "docs/", "names": [str(folder)]}).status_code == 200
    assert http.post("/v1/allow", json={"path": str(folder / "a.md"), "names": ["hr"]}).json()["documents"] == 0


def marked(readers):
    return f"---\nallow: [{readers}]\n---\nPay.".encode()


def zipped(**members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(f"{name}.md", content)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("name", "first", "second", "allow", "changed"),
    [
        ("a.md", marked("hr"), marked("hr, staff"), [], "a.md"),
        ("a.md", b"Pay.", marked("hr"), [], "a.md"),
        ("a.md", b"Pay.", marked(""), [], "a.md"),
        ("a.md", b"Pay.", b"Pay.", ["hr"], "a.md"),
        ("a.md", b"Pay.", b"", ["hr"], "a.md"),  # It fails, yet narrows the good version.
        ("a.jsonl", b'{"text": "Pay.", "allow": "hr"}', b'{"text": "Pay.", "allow": "everyone"}', [], "a.jsonl"),
        ("a.zip", zipped(a=b"A.", b=marked("hr")), zipped(a=b"A.", b=marked("staff"), c=b"C."), [], "a.zip/b.md"),
        ("a.md", marked("hr"), b"It lost its list, and is held.", [], None),
        ("a.md", marked("hr"), marked("hr") + b" More.", ["hr"], None),
    ],
    ids=["wider", "narrower", "unclear", "field", "failed", "records", "member", "held", "same"],
)
def test_an_upload_changes_readers_only_as_was_agreed(served, name, first, second, allow, changed):
    book, http = served
    http.post("/v1/upload", params={"id": name, "agreed": "none"}, content=first).raise_for_status()

    def upload(agreed):
        return http.post("/v1/upload", params={"id": name, "allow": allow, "agreed": agreed}, content=second)

    def state():
        return book.list().documents, book.allow().rules, book.status().failed, book.audit(action="add").events

    before, untouched, reply = readers(book), state(), upload("none")
    if changed is None:
        assert (reply.json()["updated"], readers(book)) == (1, before)
        return
    assert (refusal(reply), state()) == ((409, "readers_would_change"), untouched)
    error = reply.json()["error"]
    upload(error["agreement"]).raise_for_status()
    told = [(one["document"], one["before"], one["after"]) for one in error["changes"]]
    assert told == [(changed, before[changed], readers(book)[changed])]


def test_an_archive_of_new_members_is_still_a_known_file(served):
    book, http = served
    book.add([Document(id="a.zip", content=zipped(old=b"Old."))], allow=["board"])
    asked = {"id": "a.zip", "allow": "staff", "agreed": "none"}

    [change] = http.post("/v1/upload", params=asked, content=zipped(new=b"New.")).json()["error"]["changes"]

    assert change == {"document": "a.zip", "before": [["board"]], "after": [["staff"]], "by_file": False}


def test_an_agreement_lapses_when_the_change_is_another(served):
    book, http = served
    book.add([Document(id="a.md", content=marked("staff"))])

    def upload(**agreed):
        return http.post("/v1/upload", params={"id": "a.md", **agreed}, content=marked("everyone"))

    agreement = upload(agreed="none").json()["error"]["agreement"]
    book.add([Document(id="a.md", content=marked("board"))])

    assert upload(agreed=agreement).json()["error"]["changes"][0]["before"] == [["board"]]
    assert upload().json()["widened"] == 1  # A program that does not ask is not asked.


def test_an_upload_leaves_out_what_add_does(small_book, tmp_path):
    gitignores = {".gitignore": "\ufeffbuild/\n*.log\n/top.md\n", "a/.gitignore": "!keep.log\ndraft*\n"}
    names = "a/keep.log a/x.log a/draft.md a/top.md top.md draft.md Thumbs.db a/~$x.md .git/HEAD build/x.md a/.env"
    files = gitignores | {name: name for name in [*names.split(), "b/catalog.sqlite", "b/locks/x.md", "b/y.md"]}
    book = small_book([])
    book.add(write(tmp_path / ".team", files))

    def plan(paths):
        ignoring = {f".team/{path}": text for path, text in gitignores.items()}
        with calling(book) as http:
            found = http.post("/v1/upload/plan", json={"paths": paths, "gitignores": ignoring}).json()
        return sorted(found["paths"]), found["left_out"]

    assert plan([f".team/{path}" for path in files]) == (listed(book), len(files) - 3)
    assert listed(book) == [".team/a/keep.log", ".team/a/top.md", ".team/draft.md"]
    assert plan(["Thumbs.db", ".env", "a.md"]) == (["a.md"], 2)


def test_what_is_gone_is_listed_until_it_is_erased(served, tmp_path):
    book, http = served
    folder = write(tmp_path / "docs", {f"{name}.md": f"All about {name}." for name in ("cut", "lost", "old", "edit")})
    book.add(folder)
    (folder / "lost.md").unlink()
    (folder / "old.md").rename(folder / "new.md")
    write(folder, {"edit.md": "Edited."})
    book.sync()
    book.remove("docs/cut.md")

    def gone(**asked):
        return [one["document"] for one in http.get("/v1/removed", params=asked).json()["documents"]]

    assert gone() == ["docs/cut.md", "docs/lost.md"]
    assert gone(search="LOST") == gone(offset=1) == ["docs/lost.md"]
    book.remove("docs/cut.md", erase=True)
    assert gone() == ["docs/lost.md"]


def test_only_an_uploads_failure_is_dismissed(served, tmp_path):
    book, http = served
    book.add(write(tmp_path / "docs", {"bad.pdf": b"%PDF-1.4 and no more"}))
    for content in (b"Good.", b""):
        http.post("/v1/upload", params={"id": "up/a.md"}, content=content)

    assert http.post("/v1/upload/dismiss", json={"document": "up/a.md"}).status_code == 204
    assert refusal(http.post("/v1/upload/dismiss", json={"document": "docs/bad.pdf"})) == (404, "not_found")
    assert ([one.document for one in book.status().failed], listed(book)) == (["docs/bad.pdf"], ["up/a.md"])


def test_no_admin_is_locked_out_unawares(served):
    book, http = served
    assert refusal(http.post("/v1/keys", json={"name": "bot"})) == (409, "last_admin")
    assert refusal(http.post("/v1/keys", json={"name": "a", "admin": True, "expires": "2020-01-01"}))[1] == "bad_time"
    http.headers.update(bearer(http.post("/v1/keys", json={"name": "root", "admin": True}).json()["key"]))
    book.key.add("expired", admin=True, expires="2020-01-01")

    assert [one["key"] for one in http.get("/v1/keys").json()["keys"]] == [None, None]
    assert refusal(http.post("/v1/keys/remove", json={"name": "root"})) == (409, "last_admin")
    assert http.post("/v1/keys/remove", json={"name": "expired"}).status_code == 204
    assert http.post("/v1/keys/remove", json={"name": "root", "force": True}).status_code == 204
    assert http.get("/v1/keys").status_code == 401


def test_the_audit_log_is_paged_from_its_end(served):
    book, http = served
    for name in "abcde":
        book.allow(name, ["hr"])
    pages = [http.get("/v1/audit", params={"action": "allow", "limit": 2, "offset": n}).json() for n in (0, 2, 4)]

    assert [[one["documents"][0] for one in page["events"]] for page in pages] == [["d", "e"], ["b", "c"], ["a"]]
    assert [page["more"] for page in pages] == [True, True, False]
