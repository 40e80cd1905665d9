"""Bytes to text, in whatever encoding they were saved."""

import re
import sys

# A terminal's colours and cursor movements show nothing, and a short log has so many that it passes for binary.
_TERMINAL_CODES = r"\x1b\[[0-9;?]*[A-Za-z]"


def decode(content: bytes) -> str | None:
    """The text with plain line feeds, or None for bytes that are not text."""
    import chardet

    encoding = chardet.detect(
        re.sub(_TERMINAL_CODES.encode(), b"", content),
        max_bytes=sys.maxsize,
        prefer_superset=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
    )["encoding"]
    if encoding is None:
        return None
    text = content.decode(encoding, errors="replace").removeprefix("\ufeff")
    return re.sub(_TERMINAL_CODES, "", text).replace("\r\n", "\n").replace("\r", "\n")
