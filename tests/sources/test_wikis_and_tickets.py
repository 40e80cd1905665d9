import time

import fake_services
import pytest
import real_services
from fake_http import Response
from real_servers import run_wiki_jobs
from source_helpers import codes, found, read, source_file

from openbook import OpenbookError
from openbook._ingest.sources.confluence_storage import storage_to_html
from openbook._ingest.sources.reach import Reach, open_connected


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

    for path in ("folders", f"{confluence.items['minutes']['id']}/restriction"):
        confluence.forbidden = path
        assert read(source_file(tmp_path, confluence.settings())).allow(id) == []


def test_an_access_class_is_a_name_that_only_those_who_are_given_it_hold(confluence, tmp_path, book):
    classes = ("ALL_LICENSED_USERS", "all-product-admins", "ANONYMOUS_USERS")
    confluence.principals = [*({"type": "access-class", "id": id} for id in classes), None]
    confluence.put("leave", "Sixteen weeks.")
    names = {"accessclass:all-licensed-users": ["staff"]}

    report = book.add(source_file(tmp_path, confluence.settings() | {"names": names}), vectors=False)

    readers = ["staff", "accessclass:all-product-admins", "accessclass:anonymous-users", "guest"]
    assert [name for name in readers if found(book.view([name]), "sixteen")] == readers[:2]
    assert codes(report.warnings) == ["permissions_unknown"] * 2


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


@pytest.mark.parametrize("earlier_comments", [0, 3])  # With three, a search does not bring the one that changes.
@pytest.mark.parametrize("change", [{"visibility": {"type": "group", "value": "legal"}}, {"jsdPublic": False}])
def test_a_comment_is_restricted_though_its_ticket_shows_no_change(jira, tmp_path, book, earlier_comments, change):
    comment = {"renderedBody": "<p>alpha</p>"}
    jira.put("outage", "Down.", comments=[*[{"renderedBody": "<p>Seen.</p>"}] * earlier_comments, comment])
    book.add(source_file(tmp_path, jira.settings()), vectors=False)
    assert found(book.view(["group:staff"]), "alpha")

    comment.update(change)
    book.sync(vectors=False)

    assert not found(book.view(["group:staff"]), "alpha")
    assert found(book.view(["group:staff", "group:legal", "application:jira-servicedesk"]), "alpha")


def test_the_comments_of_an_unchanged_ticket_are_not_asked_for(jira, tmp_path, book):
    jira.put("outage", "Down.", comments=[{"renderedBody": "<p>Seen.</p>"}])
    book.add(source_file(tmp_path, jira.settings()), vectors=False)
    jira.server.requests.clear()
    book.sync(vectors=False)
    assert {"/issue/" in request.path for request in jira.server.requests} == {False}


def test_a_reply_needs_every_restriction_of_its_thread(jira, tmp_path):
    comments = [
        {"renderedBody": "open"},
        {"renderedBody": "secret", "visibility": {"type": "group", "value": "legal"}},
        {"renderedBody": "secret", "parentId": 1},
        {"renderedBody": "secret", "visibility": {"type": "role", "value": "Leads"}, "jsdPublic": False, "parentId": 2},
        {"renderedBody": "secret", "parentId": 999},
        {"renderedBody": "answered", "parentId": "0"},
    ]
    id = f"OPS-{jira.put('outage', 'Down.', comments=comments)['id']}"

    result = read(source_file(tmp_path, jira.settings()))

    assert b"secret" not in result.documents[id].content
    assert b"answered" in result.documents[id].content
    assert [result.allow(f"{id}/comments/{number}") for number in (2, 3, 4)] == [
        [["group:staff"], ["group:legal"]],
        [["group:staff"], ["user:lee"], ["application:jira-servicedesk"], ["group:legal"]],
        [],
    ]
    assert (codes(result.warnings), result.failures) == (["permissions_unknown"], {})


@pytest.mark.parametrize("is_filtered_out", [False, True])
@pytest.mark.parametrize(
    ("parent", "allow"),
    [
        ({}, [["group:staff"]]),
        ({"readers": ["ann"]}, [["group:staff"], ["user:ann"]]),
        ({"restriction": {"projectrole": [{"restrictionValue": "11"}]}}, []),
    ],
)
def test_a_subtask_is_bound_by_its_parents_restrictions(jira, tmp_path, parent, allow, is_filtered_out):
    jira.put("layoffs", "Text.", is_filtered_out=is_filtered_out, **parent)
    subtask = jira.put("letters", "Text.", parent="layoffs")
    assert read(source_file(tmp_path, jira.settings())).allow(f"OPS-{subtask['id']}") == allow


def test_a_security_level_that_fails_to_load_does_not_pass_for_none(jira, tmp_path, book):
    jira.put("pay", "Salaries.", readers=["ann"])
    jira.failing_field = "security"
    assert codes(book.add(source_file(tmp_path, jira.settings()), vectors=False).failed) == ["source_unavailable"]
    assert not found(book.view(["group:staff"]), "salaries")


def test_a_query_that_is_no_longer_valid_is_named_and_deletes_nothing(jira, tmp_path, book):
    jira.put("pay", "Text.")
    book.add(source_file(tmp_path, jira.settings() | {"jql": "status = Parked"}), vectors=False)
    jira.unknown_value = "Parked"

    [failure] = book.sync(vectors=False, force=True).failed

    assert failure.code == "bad_query"
    assert "The value 'Parked' does not exist." in failure.message
    assert book.list().total == 1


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


@pytest.mark.parametrize(("refusals", "failed", "waited"), [(1, [], [60]), (3, ["rate_limited"], [60, 120])])
def test_a_secondary_rate_limit_is_waited_for_and_costs_no_readers(
    github, tmp_path, book, waits, refusals, failed, waited
):
    github.put("crash", "It crashes.")
    book.add(source_file(tmp_path, github.settings()), vectors=False)
    message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
    answer, limits = github.answer, [Response({"message": message}, 403, {"x-ratelimit-remaining": 4000})] * refusals
    github.answer = lambda request: limits.pop() if limits and "collaborators" in request.path else answer(request)

    report = book.sync(vectors=False)

    assert (codes(report.failed), waits) == (failed, waited)
    assert found(book.view(["user:ann"]), "crashes")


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


@pytest.mark.parametrize("is_listed", [False, True])
def test_a_wiki_from_the_page_gets_attachments_only_from_a_listed_host(confluence, is_listed):
    confluence.put("leave", "<p>Leave.</p>", files={"days.txt": "Thirty."})
    reach = Reach(hosts=[f"{confluence.url}=FAKE_TOKEN", *[confluence.media.url] * is_listed])
    connection = reach.connection("confluence", f"{confluence.url}/wiki", {"spaces": "HR", "user": "bot@example.org"})
    *_, attachment = open_connected(connection).list({})

    if is_listed:
        assert attachment.fetch().content == b"Thirty."
    else:
        with pytest.raises(OpenbookError, match="another host"):
            attachment.fetch()
    assert [request.headers["Authorization"] for request in confluence.media.requests] == [None] * is_listed
