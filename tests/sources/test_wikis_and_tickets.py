import time

import fake_services
import pytest
import real_services
from real_servers import run_wiki_jobs
from source_helpers import codes, found, read, source_file

from openbook import OpenbookError
from openbook._ingest.sources.confluence_storage import storage_to_html


@pytest.fixture
def confluence(started):
    return started(fake_services.Confluence())


@pytest.fixture
def jira(started):
    return started(fake_services.Jira())


@pytest.fixture
def github(started):
    return started(fake_services.GitHub())


def test_a_code_macro_and_a_page_link_keep_their_text(confluence, tmp_path, book):
    page = confluence.put(
        "deploy",
        '<p>See <ac:link><ri:page ri:content-title="Rollback &amp; recovery" /></ac:link>.</p>'
        '<ac:structured-macro ac:name="code"><ac:parameter ac:name="theme">Midnight</ac:parameter>'
        "<ac:plain-text-body><![CDATA[if a <b && c:\n    ship(<all>)]]></ac:plain-text-body></ac:structured-macro>",
    )

    book.add(source_file(tmp_path, confluence.settings()), vectors=False)

    text = book.show(f"team/HR/{page['id']}").text
    assert "See Rollback & recovery." in text
    assert "if a <b && c:\n    ship(<all>)" in text
    assert "Midnight" not in text


def test_links_with_their_own_words_dates_and_tasks_are_kept():
    storage = (
        '<ac:link><ri:page ri:content-title="Target"/><ac:plain-text-link-body><![CDATA[these words]]>'
        '</ac:plain-text-link-body></ac:link> by <time datetime="2025-03-04" /><ac:task-list><ac:task>'
        "<ac:task-id>9</ac:task-id><ac:task-status>complete</ac:task-status><ac:task-body>Ship</ac:task-body>"
        "</ac:task></ac:task-list>"
    )
    assert storage_to_html(storage) == "these words by 2025-03-04<ul><li>[x] Ship</li></ul>"


@pytest.mark.parametrize(
    ("storage", "html"),
    [
        ('<td><ac:emoticon ac:name="tick" /></td><td><ac:emoticon ac:name="cross" /></td>', "<td>✓</td><td>✗</td>"),
        (
            '<ac:emoticon ac:name="blue-star" ac:emoji-fallback="🚀" /> <ac:emoticon ac:name="warning" />',
            "🚀 :warning:",
        ),
        ('See <ac:link ac:anchor="Setup" />.', "See Setup."),
        ("<ac:adf-content>Buy</ac:adf-content><ac:adf-content>Sell</ac:adf-content>", "<div>Buy</div><div>Sell</div>"),
    ],
)
def test_icons_links_within_a_page_and_decisions_are_kept(storage, html):
    assert storage_to_html(storage) == html


def test_a_page_and_its_attachments_need_the_space_and_every_ancestor(confluence, tmp_path):
    confluence.put("board", "", readers=["ann", "bob", "cy"])
    confluence.put("minutes", "", parent="board", type="folder", readers=["ann", "dee"])
    page = confluence.put("march", "Text.", parent="minutes", files={"pay.txt": "Salaries."})

    result = read(source_file(tmp_path, confluence.settings()))

    id, needed = f"HR/{page['id']}", [["group:staff"], ["user:ann", "user:bob", "user:cy"], ["user:ann", "user:dee"]]
    assert result.allow(id) == result.allow(f"{id}/pay.txt") == needed
    assert result.documents[id].metadata == {"space": "HR", "ancestors": ["Board", "Minutes"]}
    assert result.documents[f"{id}/pay.txt"].content == b"Salaries."
    assert "Authorization" not in confluence.media.requests[0].headers

    confluence.forbidden = "folders"
    assert read(source_file(tmp_path, confluence.settings())).allow(id) == []


def test_a_grant_of_an_unknown_kind_lets_nobody_in(confluence, jira, tmp_path):
    confluence.principals = [{"type": "role", "id": "r-1"}]
    jira.browsers = [{"type": "userCustomField", "parameter": "customfield_1"}]
    for service in (confluence, jira):
        service.put("a", "A.")
        result = read(source_file(tmp_path, service.settings()))
        assert ([entry.allow for entry in result.entries.values()], codes(result.warnings)) == (
            [[]],
            ["permissions_unknown"],
        )


def test_being_served_as_a_visitor_or_losing_a_space_is_no_empty_listing(confluence, tmp_path):
    with pytest.raises(OpenbookError, match="no space ENG"):
        read(source_file(tmp_path, confluence.settings() | {"spaces": ["HR", "ENG"]}))
    confluence.account_type = "anonymous"
    with pytest.raises(OpenbookError, match="did not accept the token"):
        read(source_file(tmp_path, confluence.settings()))


def test_a_ticket_has_its_comments_but_a_restricted_one_has_its_own_readers(jira, tmp_path, book):
    comments = [{"renderedBody": f"<p>{word}</p>"} for word in ("alpha", "bravo", "charlie", "delta")]
    comments[1]["visibility"] = {"type": "role", "value": "Leads"}
    comments[2]["jsdPublic"] = False
    id = f"team/OPS-{jira.put('outage', 'The site was down.', comments=comments)['id']}"
    book.add(source_file(tmp_path, jira.settings()), vectors=False)
    book.sync(vectors=False)

    staff = book.view(["group:staff"])
    assert [word for word in ("alpha", "bravo", "charlie", "delta") if found(staff, word)] == ["alpha", "delta"]
    assert [hit.document for hit in found(book.view(["group:staff", "user:lee"]), "bravo")] == [f"{id}/comments/1"]
    assert not found(book.view(["user:lee"]), "bravo")
    expected = {"status": "Open", "labels": ["billing"], "created": "2025-03-04T05:06:07+01:00"}
    assert expected.items() <= book.show(id).metadata.items()

    comments[0]["visibility"] = {"type": "group", "value": "legal"}
    jira.put("outage", "The site was down.")
    book.sync(vectors=False)
    assert not found(staff, "alpha")


def test_a_renamed_project_keeps_its_tickets(jira, tmp_path):
    ticket = jira.put("pay", "Text.")
    assert [*read(source_file(tmp_path, jira.settings() | {"projects": ["FORMER"]})).entries] == [f"OPS-{ticket['id']}"]


def test_a_ticket_needs_its_project_and_its_security_level(jira, tmp_path):
    jira.browsers += [{"type": kind} for kind in ("reporter", "assignee", "projectLead", "applicationRole")]
    ticket = jira.put("pay", "Text.", readers=["ann", "bob", "cy"])

    assert read(source_file(tmp_path, jira.settings())).allow(f"OPS-{ticket['id']}") == [
        ["application:any", "group:staff", "user:lee", "user:rae"],
        ["user:ann", "user:bob", "user:cy"],
    ]


def test_an_issue_has_its_comments_and_an_edit_to_one_is_noticed(github, tmp_path, book):
    github.is_private = False
    id = f"team/{github.put('crash', 'It crashes.')['id']}"
    for number, body in enumerate(["First.", "Second.", "Try restarting."]):
        github.comment("crash", number, body)
    assert book.add(source_file(tmp_path, github.settings()), vectors=False).added == 1  # Not the pull request.
    assert {"status": "open", "labels": ["bug"]}.items() <= book.show(id).metadata.items()

    github.comment("crash", 2, "Try reinstalling.")
    book.sync(vectors=False)

    assert book.view([]).show(id).text.rstrip().endswith("## Comment by ghost on 2025-03-04\n\nTry reinstalling.")


def test_a_new_issue_after_a_full_last_page_is_found(github, tmp_path):
    given, state = source_file(tmp_path, github.settings()), {}
    for count, key in enumerate("abcd", 1):
        github.put(key, "Text.")
        assert len(read(given, state).documents) == count


def test_an_issue_that_slips_between_pages_is_not_taken_for_deleted(github, tmp_path):
    given, state = source_file(tmp_path, github.settings()), {}
    ids = [github.put(key, "Text.")["id"] for key in "abc"]
    read(given, state)
    answer = github.answer

    def delete_during_listing(request):
        if request.path.endswith("/issues") and "after" in request.query:
            github.items.pop("a", None)
        return answer(request)

    github.answer = delete_during_listing
    assert set(ids[1:]) <= read(given, state).entries.keys()


def test_a_wiki_page_is_read_with_its_templates_and_changes_with_them(mediawiki, started, tmp_path, book):
    wiki = started(real_services.MediaWiki(mediawiki[0]))
    wiki.put("Template:Weeks", "sixteen")
    wiki.put("HR/Parental leave", "== Length ==\nIt lasts {{Weeks}} weeks. [[Category:Time off]]")
    wiki.put("Leave", "#REDIRECT [[HR/Parental leave]]")
    book.add(source_file(tmp_path, {"kind": "mediawiki", "url": wiki.api}), vectors=False)

    [hit] = found(book.view([]), "sixteen")
    assert (hit.document, hit.title) == ("team/HR/Parental_leave", "HR/Parental leave")
    assert {"ancestors": ["HR"], "categories": ["Time off"]}.items() <= hit.metadata.items()

    time.sleep(1)  # The wiki's times count whole seconds.
    wiki.put("Template:Weeks", "twenty")
    run_wiki_jobs(mediawiki[1])
    book.sync(vectors=False)
    assert found(book, "twenty")


def test_a_private_wiki_is_for_its_readers_and_its_refusal_is_no_empty_listing(mediawiki, started, tmp_path):
    wiki, settings = started(real_services.MediaWiki(mediawiki[0])), mediawiki[1]
    wiki.put("Leave", "Sixteen weeks.")
    public = settings.read_text()
    settings.write_text(public + "$wgGroupPermissions['*']['read'] = false;\n")
    try:
        assert read(source_file(tmp_path, wiki.settings())).allow("Leave") == ["group:user"]
        with pytest.raises(OpenbookError) as raised:
            read(source_file(tmp_path, {"kind": "mediawiki", "url": wiki.api}))
        assert raised.value.code == "source_denied"
    finally:
        settings.write_text(public)


def test_the_whole_continue_object_of_a_wiki_is_sent_back(serve, tmp_path):
    more = {"gapcontinue": "B", "continue": "gapcontinue||"}

    def answer(request):
        is_second = more.items() <= request.query.items()
        page = {"title": "B" if is_second else "A", "lastrevid": 1, "touched": "2025-03-04T05:06:07Z"}
        return {"batchcomplete": True, "query": {"pages": [page]}} | ({} if is_second else {"continue": more})

    given = source_file(tmp_path, {"kind": "mediawiki", "url": f"{serve(answer).url}/api.php"})
    assert [*read(given, fetch=False).entries] == ["A", "B"]
