"""Bytes to text, in whatever encoding they were saved."""

import sys


def decode(content: bytes) -> str | None:
    """The text with plain line feeds, or None for bytes that are not text."""
    import chardet

    encoding = chardet.detect(
        content, max_bytes=sys.maxsize, prefer_superset=True, encoding_era=chardet.EncodingEra.MODERN_WEB
    )["encoding"]
    if encoding is None:
        return None
    text = content.decode(encoding, errors="replace").removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")
