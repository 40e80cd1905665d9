"""Bytes that are written as text, such as base64. They mean nothing to search, and a megabyte makes 1,000 chunks."""

import base64
import binascii
import re
from urllib.parse import unquote, unquote_to_bytes

from openbook._ingest.parsed import Parsed
from openbook._ingest.parsers.edits import Edits

LEFT_OUT = "[encoded data]"

_DIGIT = r"[A-Za-z0-9+/_-]"
_BREAK = r"(?:\s{1,40}|\\r\\n|\\n)"
# Mail and PEM break it into lines of 64 or 76. The last line counts only if padding shows that it is no word.
_STRETCH = re.compile(
    rf"(?<!{_DIGIT}){_DIGIT}{{60,}}+(?:{_BREAK}{_DIGIT}{{60,}}+)*+(?:{_BREAK}?{_DIGIT}*+={{1,2}}(?![\w\"']\w)|=*+)"
    r"|data:\w+/[\w.+-]+(?:;[\w=-]+)*,(?P<escaped>(?=[^\s%]{0,60}%)[^\s\"'<>)]{200,})"
)
_LONGEST_KEY = 400  # Characters. Hashes, signatures and addresses are shorter, and people do search for those.
_LONGEST_HEX = 1024


def of_uri(uri: str) -> bytes | None:
    """What a `data:` address holds. None for any other address, and nothing for one that is damaged."""
    head, _, data = uri.strip().partition(",")
    if not head.lower().startswith("data:"):
        return None
    return of_base64(unquote(data)) if head.lower().endswith(";base64") else unquote_to_bytes(data)


def of_base64(text: str) -> bytes:
    try:
        return base64.urlsafe_b64decode(text.encode() + b"==")  # It takes both alphabets.
    except binascii.Error:
        return b""


def without_encoded(parsed: Parsed) -> Parsed:
    if len(parsed.text) <= _LONGEST_KEY and "data:" not in parsed.text and ";base64," not in parsed.text:
        return parsed
    edits, is_changed = Edits(parsed.text), False
    for found in _STRETCH.finditer(parsed.text):
        start = found.start("escaped") if found["escaped"] else found.start()
        if found["escaped"] or parsed.text.endswith(";base64,", 0, start) or _is_encoded(found[0]):
            edits.replace(start, found.end(), LEFT_OUT)
            is_changed = True
    return edits.applied(parsed) if is_changed else parsed


def _is_encoded(stretch: str) -> bool:
    """Base64 mixes capitals, small letters and digits. A gene, a ruled line and a list of hashes or paths do not."""
    if len(stretch) <= _LONGEST_KEY:
        return False
    if re.fullmatch(r"[0-9a-fA-F]+", stretch):
        return len(stretch) > _LONGEST_HEX and not stretch.isdigit()
    lines = re.split(_BREAK, stretch, maxsplit=20)[:-1]
    capitals = sum(map(str.isupper, sample := stretch[:4000]))
    is_mixed = capitals > len(sample) / 5 and re.search("[a-z]", sample) and re.search(r"\d", sample)
    return bool(is_mixed) and len(set(map(len, lines[1:]))) <= 1
