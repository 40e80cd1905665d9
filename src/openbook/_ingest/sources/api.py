"""Any JSON API that lists records. The source file says where things are, as dotted paths such as `data.0.body`."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx

from openbook._errors import OpenbookError
from openbook._ingest.sources.credentials import authorization_from
from openbook._ingest.sources.http import Http, Reply, going_in_circles
from openbook._ingest.sources.items import Item, Unsure, digest, moment
from openbook._ingest.sources.options import Options
from openbook._ingest.sources.records import FIELDS, record_items
from openbook._types import Gap, Problem

# Where the common frameworks say that more pages follow.
_NEXT_KEYS = ("next", "next_page", "next_cursor", "nextCursor", "nextPageToken", "@odata.nextLink", "has_more")
_TOTAL_KEYS = ("total", "count", "total_count", "totalCount", "totalElements", "total_results", "@odata.count")
_PARTS = ("", "links.", "_links.", "meta.", "paging.", "pagination.")


class JsonApi:
    def __init__(self, options: Options) -> None:
        address = options.url()
        headers = {name: str(value) for name, value in options.table_with_secrets("headers").items()}
        if not all(text.isascii() and text.isprintable() for pair in headers.items() for text in pair):
            raise options.wrong("a header in [headers] holds a character that HTTP does not allow.")
        self._http = Http(address, authorization=authorization_from(options, address), headers=headers)
        self._url = address.url
        self._items = options.text("items", "")
        self._texts = options.texts("text", ["text"])
        self._paths = {"id": options.text("id", "id"), "title": options.text("title", "title")}
        self._paths |= {field: path for field in ("uri", "allow") if (path := options.optional(field))}
        self._modified = options.optional("modified")
        metadata = options.table("metadata")
        if FIELDS & metadata.keys() or not all(isinstance(path, str) for path in metadata.values()):
            raise options.wrong(f"[metadata] maps names, other than {', '.join(sorted(FIELDS))}, to paths in quotes.")
        self._paths |= metadata

        self._paging = options.choice("paging", ("link", "cursor", "offset", "page"), "link")
        self._next = options.text("next") if self._paging == "cursor" else options.optional("next")
        self._parameter = options.text("parameter", self._paging)

    def list(self, state: dict[str, Any]) -> Iterator[Item]:
        number = dated = 0
        for page in self._followed_pages() if self._paging in ("link", "cursor") else self._counted_pages():
            if isinstance(page, Problem):
                yield page
                continue
            for item in self._records(page):
                number += 1
                modified = moment(_at(item, self._modified)) if self._modified else None
                dated += modified is not None
                yield from self._record_items(item, f"Item {number} of the API", modified)
        if self._modified and number and not dated:
            message = f"No item has a time in ISO 8601 at `{self._modified}`. Check the source's `modified`."
            yield Problem(code="bad_record", message=message)

    def _followed_pages(self) -> Iterator[Any]:
        """Each page, and then a problem if more may be left.

        Some services end by naming a page again, and some keep one cursor for all pages. So such a page is asked
        for until it brings nothing new, and that ends the listing.
        """
        url, followed, ids = self._url, set[str](), set[str]()
        read = 0
        while True:
            reply = self._http.request(url, headers={"Accept": "application/json"})
            records = self._records(page := reply.json())
            new = {digest(_at(record, self._paths["id"])) for record in records} - ids
            following = self._following(page, reply)
            if (following == url or following in followed) and not new:
                yield from _repeated(page, len(ids), is_spent=following == url and not records)
                return
            yield page
            ids |= new
            read += len(records)
            if not following:
                if not (followed and self._next):  # A `next` that has never led to a second page may be misspelt.
                    yield from _unfollowed(page, read)
                return
            followed.add(url := following)

    def _following(self, page: Any, reply: Reply) -> str | None:
        if not (pointer := _at(page, self._next) if self._next else reply.next_link):
            return None
        if self._paging == "cursor":
            return str(httpx.URL(self._url).copy_merge_params({self._parameter: pointer}))
        if not isinstance(pointer, str):
            message = f"The answer has no URL at `{self._next}`. Check the source's `paging` and `next`."
            raise OpenbookError(message, code="bad_response")
        return str(reply.url.join(pointer))

    def _counted_pages(self) -> Iterator[Any]:
        """Only an empty page ends the listing: a short one may be the service's own cap on the size."""
        first = dict(parse_qsl(urlsplit(self._url).query)).get(self._parameter, "")  # Some count pages from 0.
        position, seen = int(first) if first.isdecimal() else int(self._paging == "page"), set()
        while records := self._records(page := self._http.get(self._url, {self._parameter: position})):
            ids = digest([_at(record, self._paths["id"]) for record in records])
            if ids in seen:
                raise going_in_circles(self._url)
            seen.add(ids)
            yield page
            position += 1 if self._paging == "page" else len(records)

    def _records(self, page: Any) -> Any:
        records = _at(page, self._items)
        if not isinstance(records, list):
            keys = f" Its keys are: {', '.join(page):.200}." if isinstance(page, dict) else ""
            message = f"The answer has no list at `{self._items or '.'}`.{keys} Check the source's `items` and token."
            raise OpenbookError(message, code="bad_response")
        return records

    def _record_items(self, item: Any, place: str, modified: datetime | None) -> Iterator[Item]:
        record = {name: value for name, path in self._paths.items() if (value := _at(item, path)) is not None}
        if record.get("id", "") == "":
            yield Gap(
                code="bad_record", message=f"{place} has no id at `{self._paths['id']}`. Check the source's `id`."
            )
            return
        if "allow" in self._paths:
            record.setdefault("allow", False)  # No valid permission, so it is denied with a warning.
        texts = [text for path in self._texts if (text := _at(item, path)) is not None]
        texts = [part for text in texts for part in (text if isinstance(text, list) else [text])]
        if texts and not any(isinstance(text, dict | list) for text in texts):
            record["text"] = "\n\n".join(str(text) for text in texts if text is not None)
        yield from record_items(record, place=place, modified=modified)


def _repeated(page: Any, read: int, *, is_spent: bool) -> Iterator[Problem]:
    """A stuck cursor looks like the end. Only the answer's own word or an empty last page tells them apart."""
    signs = [not value for _, value in _found(page, ("has_more", "hasMore")) if isinstance(value, bool)]
    signs += [False for _, total in _found(page, _TOTAL_KEYS) if isinstance(total, int) and total > read]
    # A `count` may be that of one page, so it never shows that all were read.
    signs += [True for path, total in _found(page, _TOTAL_KEYS) if total == read and "total" in path]
    repeats = f"The API's pages repeat after {read:,} items"
    advice = "Check the source's `next` and `parameter`."
    if not all(signs):
        yield Gap(code="pages_left", message=f"{repeats}, and it says that more follow. {advice}")
    elif not (signs or is_spent):
        yield Unsure(code="cursor_repeats", message=f"{repeats}, which is taken for its end. Are there more? {advice}")


def _unfollowed(last_page: Any, read: int) -> Iterator[Gap]:
    """A listing that stops at its first page would pass for the whole, and delete what has moved to the second."""
    signs = [path for path, value in _found(last_page, _NEXT_KEYS) if value and not isinstance(value, list)]
    signs += [path for path, value in _found(last_page, _TOTAL_KEYS) if isinstance(value, int) and value > read]
    if signs:
        message = f"The answer's `{signs[0]}` says that more pages follow, and they were not read."
        yield Gap(code="pages_left", message=f"{message} Check the source's `paging` and `next`.")


def _found(page: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    return ((part + key, _at(page, part + key)) for part in _PARTS for key in keys if isinstance(page, dict))


def _at(value: Any, path: str) -> Any:
    """What lies at a dotted path, or None. In a list, a number picks one item and a name is taken from each."""
    if not path or value is None:
        return value
    if isinstance(value, dict) and path in value:  # A key may itself hold a dot, as @odata.nextLink does.
        return value[path]
    step, _, rest = path.partition(".")
    if isinstance(value, list):
        if step.removeprefix("-").isdecimal():
            return _at(value[int(step)], rest) if -len(value) <= int(step) < len(value) else None
        return [_at(item, path) for item in value]
    return _at(value.get(step), rest) if isinstance(value, dict) else None
