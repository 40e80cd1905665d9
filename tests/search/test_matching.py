import pytest
from search.search_support import OFFICE, documents, found

from openbook import Book

FAMILIES = [
    ("Part {} is stocked in the north warehouse.", ["KX-4410", "KX-4401", "KY-4410", "KX-44100"]),
    ("The client reads {} when it starts.", ["retry_max_ms", "retry_min_ms", "retry_max", "max_retry_ms"]),
    ("Release {} mended the installer.", ["v3.11.2", "v3.1.12", "v3.11.20", "v3.2.11"]),
    ("Logging is set up in {} on each host.", ["/etc/app/log.conf", "/etc/log/app.conf", "/opt/app/log.conf"]),
]
IDENTIFIERS = {name: sentence.format(name) for sentence, names in FAMILIES for name in names}
UNSPACED = {
    "zh-refund": "顾客可以在收到商品后的十四天内申请退款并且不需要说明理由。",
    "zh-leave": "员工每年可以享受二十五天的带薪年假并且可以分开使用。",
    "ja-expenses": "出張から戻ったら一週間以内に経費精算を提出してください。",
    "ja-badge": "社員証をなくした場合はすぐに受付へ連絡してください。",
}


@pytest.fixture(scope="module")
def technical(tmp_path_factory):
    with Book(tmp_path_factory.mktemp("technical") / "book") as book:
        book.add(documents({f"page-{'abcdefghijklmnop'[n]}": text for n, text in enumerate(IDENTIFIERS.values())}))
        book.add(documents(UNSPACED))
        yield book


@pytest.mark.parametrize("name", IDENTIFIERS)
@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
def test_an_identifier_beats_its_near_misses(technical, name, mode):
    for query in (name, f"What do we know about {name}?"):
        assert technical.search(query, k=1, mode=mode).hits[0].text == IDENTIFIERS[name]


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
@pytest.mark.parametrize(("word", "name"), list(zip(["退款", "年假", "経費精算", "社員証"], UNSPACED, strict=True)))
def test_chinese_and_japanese_words_are_found_mid_sentence(technical, word, name, mode):
    assert found(technical.search(word, k=1, mode=mode)) == [name]


@pytest.mark.parametrize("query", ['"gym', "title:gym", "NOT gym", "-gym", "gym AND (", "gym^2 OR *", "gym~ [a TO z]"])
def test_query_syntax_is_plain_text(office, query):
    assert found(office.search(query, k=1, mode="keyword")) == ["gym"]


def test_keyword_mode_returns_only_chunks_that_share_a_term(office):
    history = [{"role": "user", "content": "When is the gym open?"}]

    assert set(found(office.search("interns", mode="keyword"))) == {"parental", "laptops", "travel"}
    assert set(found(office.search("And interns?", mode="keyword", history=history))) == {
        "parental",
        "laptops",
        "travel",
    }
    for query in ("submarine", "parentel", "what is the", "???"):
        assert not office.search(query, mode="keyword").hits


def test_vector_mode_finds_a_page_that_shares_no_word(office):
    assert found(office.search("Where can I lift weights and exercise?", k=1, mode="vector")) == ["gym"]


@pytest.mark.parametrize("query", ["gym", "submarine", "what is the"])
def test_k_hits_come_back_whenever_k_exist(office, query):
    assert len(office.search(query, k=5).hits) == 5
    assert sorted(found(office.search(query, k=50))) == sorted(OFFICE)


def test_k_may_be_deeper_than_any_stage_goes_by_itself(book):
    book.add(documents({f"n{number}": f"Locker {number}." for number in range(160)}))

    for mode in ("hybrid", "keyword", "vector"):
        assert len(book.search("locker", k=150, mode=mode).hits) == 150


@pytest.mark.parametrize("rerank", [True, False])
@pytest.mark.parametrize("mode", ["hybrid", "keyword", "vector"])
def test_scores_fall_and_k_only_cuts_the_list(office, mode, rerank):
    many, few = (office.search("leave for interns", k=k, mode=mode, rerank=rerank).hits for k in (8, 2))

    assert [hit.score for hit in many] == sorted((hit.score for hit in many), reverse=True)
    assert many[:2] == few


def test_another_book_of_the_same_documents_ranks_alike(office, book):
    book.add(documents(OFFICE))

    for query in ("leave", "When is it open?", "interns"):
        ours, theirs = ([(hit.document, hit.score) for hit in one.search(query).hits] for one in (office, book))
        assert ours == theirs
