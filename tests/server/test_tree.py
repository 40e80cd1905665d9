"""Browsing folder by folder, on both stores."""

import pytest
from server_support import refusal
from word_embedder import WordEmbedder

from openbook import Book, Document


@pytest.fixture
def shelves(location):
    files = {
        "docs/a.md": ("Alpha", None),
        "docs/hr-old.md": ("Old", None),
        "docs/hr/leave.md": ("Congés payés", None),
        "docs/hr/pay/bands.md": ("Bands", ["hr"]),
        "docs/hr0/100%_x.md": ("Odd", None),
        "docs/mail.eml": ("Mail", None),
        "docs/mail.eml/notes.md": ("Notes", None),
        "docs/layoffs/list.md": ("List", ["board"]),
        "docs/layoffs/plan.md": ("Plan", ["board"]),
        "top": ("Top", None),
    }
    with Book(location, embedder=WordEmbedder()) as book:
        book.add([Document(id=id, text=id, title=title, allow=allow) for id, (title, allow) in files.items()])
        yield book


def entries(tree):
    return [(one.path, one.documents) for one in tree.folders] + [one.document for one in tree.documents]


@pytest.mark.parametrize("large", [1, 1000])
def test_a_folder_lists_its_children_in_pages(shelves, monkeypatch, large):
    monkeypatch.setattr("openbook._catalog.tree._LARGE", large)
    folders = [("docs/hr/", 2), ("docs/hr0/", 1), ("docs/layoffs/", 2), ("docs/mail.eml/", 1)]
    whole = shelves.tree("docs")

    assert entries(shelves.tree()) == [("docs/", 9), "top"]
    assert entries(whole) == [*folders, "docs/a.md", "docs/hr-old.md", "docs/mail.eml"]
    assert (whole.total, whole.under) == (7, 9)
    assert [one.readers for one in whole.folders[:3]] == [None, (("everyone",),), (("board",),)]
    for options in ({}, {"search": "l"}):
        pages = [entries(shelves.tree("docs/", limit=3, offset=offset, **options)) for offset in range(0, 12, 3)]
        assert [one for page in pages for one in page] == entries(shelves.tree("docs/", **options))


def test_hidden_documents_leave_no_folder_and_no_count(shelves):
    staff = shelves.view(["staff"])
    shelves.remove("docs/hr0/100%_x.md")
    seen = staff.tree("docs/")

    assert entries(seen)[:2] == [("docs/hr/", 1), ("docs/mail.eml/", 1)]
    assert (seen.total, seen.under) == (5, 5)
    assert {one.readers for one in seen.folders + seen.documents} == {None}
    assert staff.tree("docs/layoffs/") == staff.tree("docs/nothing/")
    assert staff.tree(search="layoffs") == staff.tree(search="nothing")
    assert entries(staff.tree(search="hr")) == [("docs/hr/", 1), "docs/hr-old.md"]


def test_search_finds_names_and_titles_in_any_case_and_without_accents(shelves):
    assert entries(shelves.tree(search="CONGES")) == entries(shelves.tree(search="hr/leave")) == ["docs/hr/leave.md"]
    assert entries(shelves.tree(search="pay")) == [("docs/hr/pay/", 1), "docs/hr/leave.md"]
    assert entries(shelves.tree(search="%_")) == ["docs/hr0/100%_x.md"]
    assert entries(shelves.tree("docs/layoffs/", search="la")) == ["docs/layoffs/plan.md"]


def test_only_an_admin_browses_as_somebody_else(team):
    def folders(http, **asked):
        return [one["path"] for one in http.get("/v1/tree", params=asked).json()["folders"]]

    assert folders(team.admin) == ["board/", "hr/", "shop/"]
    assert folders(team.staff) == folders(team.admin, names="staff") == ["hr/", "shop/"]
    assert refusal(team.staff.get("/v1/tree", params={"names": "board"})) == (403, "forbidden")
