"""The refusals and warnings that several readers share, so that each is worded once."""

from collections.abc import Iterator, Sequence

from openbook import _limits
from openbook._errors import OpenbookError
from openbook._types import Problem

_PARTS_NAMED = 10  # A sheet may hide thousands of rows.


def unsupported() -> OpenbookError:
    return OpenbookError(
        "This kind of file can't be read. Save it as PDF or text, or leave it out with --exclude.", code="unsupported"
    )


def needs_password() -> OpenbookError:
    return OpenbookError("It needs a password. Add a copy that is saved without one.", code="password")


def past_limit(cause: str) -> OpenbookError:
    return OpenbookError(f"{cause}, which is the limit. Split it into smaller files.", code="too_large")


def check_bytes(count: int) -> None:
    if count > _limits.FILE_BYTES:
        raise past_limit(f"It is larger than {_limits.FILE_BYTES // _limits.MIB:,} MiB")


def check_characters(count: int) -> None:
    if count > _limits.TEXT_CHARACTERS:
        raise past_limit(f"Its text is longer than {_limits.TEXT_CHARACTERS:,} characters")


def check_pages(count: int) -> None:
    if count > _limits.PAGES:
        raise past_limit(f"It has more than {_limits.PAGES:,} pages")


def unpacks_too_far(size: int, members: int) -> bool:
    return size > _limits.UNPACKED_BYTES or members > _limits.MEMBERS


def check_unpacked(size: int, members: int) -> None:
    if unpacks_too_far(size, members):
        mebibytes = _limits.UNPACKED_BYTES // _limits.MIB
        raise past_limit(f"It unpacks to more than {mebibytes:,} MiB or {_limits.MEMBERS:,} members")


def left_out_as_hidden(parts: Sequence[str]) -> Iterator[Problem]:
    """A warning, if there are any."""
    if parts:
        more = len(parts) - _PARTS_NAMED
        named = ", ".join(parts[:_PARTS_NAMED]) + (f" and {more} more" if more > 0 else "")
        yield Problem(code="hidden_content", message=f"Hidden, and so left out: {named}. Unhide what should be read.")
