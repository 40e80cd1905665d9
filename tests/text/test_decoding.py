import random

import pytest

from openbook._text.decoding import decode


@pytest.mark.parametrize("opening", ["BMW", "MZ", "ID3", "OTTO", "RIFF", "OggS"])
@pytest.mark.parametrize(("rest", "encoding"), [("cars", "ascii"), ("für Käufer", "utf-8"), ("für Käufer", "cp1252")])
def test_a_text_that_opens_as_a_binary_format_does_is_text(opening, rest, encoding):
    text = f"{opening} ist der Name, und die Regeln {rest} stehen in diesem Heft.\n"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("opening", [b"BM", b"MZ", b"ID3", b"\x7fELF"])
def test_a_binary_file_is_no_text(opening):
    assert decode(opening + random.Random(0).randbytes(2000)) is None
