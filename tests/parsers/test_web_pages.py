import pytest
from parsers.parser_files import read

ARTICLE = (
    "<h1>Refunds</h1><p>Refunds take <b>five</b> working\n days, counted from the day that the parcel arrives.</p>"
)
EXPECTED = "# Refunds\n\nRefunds take five working days, counted from the day that the parcel arrives."


@pytest.mark.parametrize(
    "page",
    [
        f"<nav><a href=/>Home</a></nav><main>{ARTICLE}</main><footer>© Acme</footer>",
        f'<a href="#c">Skip to content</a><div class="left-menu"><a href=/>Home</a></div>'
        f"{ARTICLE}<div id=footer>© Acme</div>",
        f'<div class="has-sidebar">{ARTICLE}</div><div class="cookie-banner">We use cookies.</div><script>x()</script>',
        f"<ul>{'<li><a href=/>Shop</a>' * 3}</ul>{ARTICLE}",
        f'<div style="visibility: hidden">{ARTICLE}</div>',
    ],
)
def test_the_site_around_a_page_goes(page):
    assert read("a.html", page).text == EXPECTED


def test_a_table_whose_cells_are_all_links_keeps_every_row():
    rows = "".join(
        f"<tr><td><a href=/{n}>Form {n}</a></td><td><a href=/o{n}>Office {n}</a></td></tr>" for n in range(30)
    )

    text = read("a.html", f'{ARTICLE}<div class="related"><table>{rows}</table></div>').text

    assert all(f"| Form {n} | Office {n} |" in text for n in range(30))


def test_what_is_struck_out_or_hidden_is_not_read_but_a_closed_tab_is():
    page = '<p>Fee: <del>9</del><s>8</s> 5<span style="display: none">0</span><!-- 7 --></p><p hidden>Old</p>'

    assert read("a.html", page + "<div role=tabpanel hidden>On Linux</div>").text == "Fee: 5\n\nOn Linux"


def test_merged_cells_keep_their_columns_and_a_tall_cell_is_in_each_row():
    page = "<table><tr><th>City<th colspan=2>Cap<tr><td rowspan=2>Oslo<td>A<td><p>1</p><p>2</p><tr><td>B<td>a|b</table>"

    assert read("a.html", page).text.splitlines()[2:] == ["| Oslo | A | 1 2 |", "| Oslo | B | a\\|b |"]


def test_a_table_that_lays_out_the_page_is_not_a_table():
    assert read("a.html", f"<table><tr><td></td><td>{ARTICLE}</td></tr></table>").text == EXPECTED


def test_lists_code_and_powers():
    page = '<ol start=3><li>Stop<ul><li>now</ul><li>10<sup>6</sup></ol><pre class="language-sh"># a<br>  b</pre><p># c'

    assert read("a.html", page).text == "3. Stop\n   - now\n4. 10^6\n\n```sh\n# a\n  b\n```\n\n\\# c"


def test_deeply_nested_text_is_kept():
    assert read("a.html", "<div>" * 5000 + "the bottom").text == "the bottom"


def test_bold_lines_are_headings_where_a_page_has_no_others():
    assert (
        read("a.html", "<p><b>Risk Factors</b></p><p><b>Some</b> risks</p>").text == "#### Risk Factors\n\nSome risks"
    )


def test_title_author_and_date():
    head = "<title>Refunds | Acme</title><meta name=author content=Ada>"
    head += '<meta property="article:published_time" content="2024-05-06T10:00Z">'

    document = read("a.html", head + ARTICLE)

    assert (document.title, document.date, document.metadata) == ("Refunds", "2024-05-06", {"author": "Ada"})


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<table><tfoot><tr><td>Sum<td>3<thead><tr><th>a<th>b</table>", "| a | b |\n| --- | --- |\n| Sum | 3 |"),
        ("<ol type=a><li>Rent<li>Tax</ol>", "a. Rent\nb. Tax"),
        ("<p>Below 10<sup>-6</sup>", "Below 10^-6"),
        ("<p>Name: <input value=Ada> City: <select><option>Rome<option selected>Oslo</select>", "Name: Ada City: Oslo"),
        (
            "<div id=content>The first part.</div><p>The longer, second part.",
            "The first part.\n\nThe longer, second part.",
        ),
    ],
)
def test_a_page_reads_as_a_browser_shows_it(page, expected):
    assert read("a.html", page).text == expected
