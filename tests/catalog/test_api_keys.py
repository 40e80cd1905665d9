from dataclasses import replace

import pytest

from openbook import UsageError


def test_a_name_in_use_leaves_the_first_key_as_it_was(any_book):
    first = any_book.key.add("bot", ["staff"], expires="2999-01-01")

    with pytest.raises(UsageError) as raised:
        any_book.key.add("bot", admin=True)

    assert raised.value.code == "name_in_use"
    assert any_book.key.list() == (replace(first, key=None),)


@pytest.mark.parametrize("slip", ["false", "0", 1])
def test_a_slip_never_makes_an_admin(book, slip):
    with pytest.raises(UsageError):
        book.key.add("bot", admin=slip)
    assert book.key.list() == ()
