import pytest
from page.accessibility import assert_accessible
from playwright.sync_api import expect


def test_the_check_finds_a_button_with_no_name(visit, book):
    page = visit(book)
    expect(page.get_by_label("Your question")).to_be_visible()
    assert_accessible(page)

    page.evaluate("() => document.querySelector('main').prepend(document.createElement('button'))")

    with pytest.raises(AssertionError, match="button-name"):
        assert_accessible(page)
