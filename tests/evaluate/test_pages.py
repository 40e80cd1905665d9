from html.parser import HTMLParser

from openbook import Document

NASTY = '</td></svg><script>alert(1)</script><img src="x" onerror="alert(2)">'


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(file.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_pages_have_charts_load_nothing_and_keep_text_as_text(stocked, tmp_path):
    book, golden = stocked
    book.add([Document(id=NASTY, text=NASTY)])
    book.feedback(book.search(NASTY).trace, "down", NASTY)
    golden = [*golden, {"question": NASTY, "evidence": [{"source": f"missing {NASTY}"}]}]

    book.eval(golden, generation=False, html=tmp_path / "eval.html")
    book.tune(golden, tries={"search.fusion": ["rrf"]}, html=tmp_path / "tune.html")
    book.report(html=tmp_path / "report.html")

    for name in ("eval", "tune", "report"):
        page = Page(tmp_path / f"{name}.html")
        assert {"svg", "table"} <= page.tags
        assert not page.tags & {"script", "img", "link", "iframe"}
        assert not page.attributes & {"src", "href", "onerror"}
        assert NASTY in page.text


def test_an_empty_book_still_gives_its_report(book, tmp_path):
    book.report(html=tmp_path / "report.html")

    assert "No traces yet" in Page(tmp_path / "report.html").text
