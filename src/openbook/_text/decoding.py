"""Bytes to text, in whatever encoding they were saved."""

import re
import sys

# A terminal's colours and cursor movements show nothing, and a short log has so many that it passes for binary.
_TERMINAL_CODES = r"\x1b\[[0-9;?]*[A-Za-z]"
_CONTROL = re.compile(rb"[^\t\n\r -~]")


def decode(content: bytes) -> str | None:
    """The text with plain line feeds, or None for bytes that are not text."""
    is_plain = content and not _CONTROL.search(content)
    bare = content if is_plain else re.sub(_TERMINAL_CODES.encode(), b"", content)
    # chardet takes a text that opens with "BMW" or "MZ" for a picture or a program. An indent hides such an opening.
    encoding = "ascii" if is_plain else _detected(bare) or _detected(b"    " + bare)
    if encoding is None:
        return None
    text = content.decode(encoding, errors="replace").removeprefix("\ufeff")
    return re.sub(_TERMINAL_CODES, "", text).replace("\r\n", "\n").replace("\r", "\n")


def _detected(content: bytes) -> str | None:
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(content, max_bytes=sys.maxsize, prefer_superset=True, encoding_era=era)["encoding"]
