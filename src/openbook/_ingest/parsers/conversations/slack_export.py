"""Put together what a Slack export spreads over its files, for a zip and for a folder alike.

An export has a folder for each conversation, with a file for each day. Beside the folders, users.json has the names,
channels.json the public channels, and groups.json, dms.json and mpims.json the private conversations. A conversation
is public only if channels.json says so and nothing says otherwise.
"""

import json
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeAlias

from openbook._errors import OpenbookError
from openbook._ingest.parsers.file import File
from openbook._types import Problem

Message: TypeAlias = dict[str, Any]

PEOPLE = ("org_users.json", "users.json")
LISTS = ("channels.json", "groups.json", "dms.json", "mpims.json")
# These tell of private conversations as well as public ones.
_RECORDS = (
    *("integration_logs.json", "canvases.json", "file_conversations.json", "content_flags.json", "lists.json"),
    "huddle_transcripts.json",
)
_UPLOADS = "__uploads"
_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_TIMESTAMP = re.compile(r"\d{9,10}(?:\.\d+)?")
_NOT_SAID = re.compile(
    r"(?:channel|group)_(?:join|leave|archive|unarchive)|bot_(?:add|remove)|tombstone|(?:un)?pinned_item"
)
_ID = re.compile(r"\b[UWC][A-Z0-9_]+")
_NAMED_IN_A_WARNING = 10


class _Conversation(NamedTuple):
    title: str
    allow: list[str] | None
    members: list[str]


def may_belong(path: str) -> bool:
    if not path.endswith(".json"):
        return False
    name = path.rpartition("/")[2]
    return name in (*PEOPLE, *LISTS, *_RECORDS) or bool(_DAY.fullmatch(name))


def unlisted(folder: str) -> Problem:
    message = (
        "Only the owner can see this Slack conversation, since nothing says that it is public. "
        "Add the whole export, as a zip or a folder with its channels.json, and narrow it with --exclude."
    )
    return Problem(document=folder, code="permissions_unknown", message=message)


class Exports:
    """The exports among some files, each given as its path and a way to load it. Any other files are left alone."""

    def __init__(self, files: Mapping[str, Callable[[], bytes]]) -> None:
        self._files = files
        self._damaged: list[str] = []
        self._listed, self._people = cache(self._listed_in), cache(self._people_in)
        self._records = cache(self._records_in)
        self._threads = lru_cache(maxsize=1)(self._threads_in)  # Days are asked for in order.
        days = defaultdict(list)
        for path in files:
            if _DAY.fullmatch(posixpath.basename(path)):
                days[posixpath.dirname(path)].append(path)
        # A few days are enough to tell, and a folder of other daily data is not read through.
        self.days = {folder: some for folder, some in days.items() if any(map(self._messages, some[:3]))}
        self._roots = {posixpath.dirname(folder) for folder in self.days if folder}
        listed = {folder: some for folder, some in days.items() if folder and posixpath.dirname(folder) in self._roots}
        self.days |= {folder: some for folder, some in listed.items() if self._conversation(folder)}

    def is_day(self, path: str) -> bool:
        return posixpath.dirname(path) in self.days and bool(_DAY.fullmatch(posixpath.basename(path)))

    def is_left_out(self, path: str) -> bool:
        """The export's own lists, and the files that may have been shared in private."""
        folder, name = posixpath.split(path)
        if name in (*PEOPLE, *LISTS, *_RECORDS) and any(folder in _upwards(root) for root in self._roots):
            return folder in self._roots or name == PEOPLE[0]
        return not self.is_day(path) and any(map(self._is_closed, _upwards(folder)[:-1]))

    def lists_for(self, folder: str) -> list[str]:
        """The files besides its days that say how a conversation reads."""
        paths = (posixpath.join(above, name) for above in _upwards(folder) for name in (*PEOPLE, *LISTS))
        return [path for path in paths if path in self._files]

    def day(self, path: str) -> bytes:
        """A day as `slack.read` takes it. It has only the names that it uses, so a new user changes no old day."""
        folder = posixpath.dirname(path)
        threads = self._threads(folder).get(path)
        if threads is None:
            self._files[path]()  # If it can't be loaded, that is the cause.
            raise OpenbookError("It is cut short, or holds no list of Slack messages. Export it again.", code="damaged")
        root = posixpath.dirname(folder)
        title, allow, _ = self._conversation(folder) or _Conversation(posixpath.basename(folder), [], [])
        public = {one.get("id"): one.get("name") for one in self._records(root, LISTS[0]) if not _is_private(one)}
        people = self._people(root)
        used = sorted(set(_ID.findall(json.dumps(threads))))
        names = {id: name for id in used if (name := name_of(people[id]) if id in people else public.get(id))}
        return json.dumps({"slack_threads": threads, "title": title, "allow": allow, "names": names}).encode()

    def warnings(self) -> Iterator[Problem]:
        """A problem's `document` is a path."""
        for folder in self.days:
            conversation = self._conversation(folder)
            if conversation is None:
                yield unlisted(folder)
            elif conversation.allow is not None:
                readers = f"the owner, and its members if --allow lets them in: {_some(conversation.members)}"
                readers = readers if conversation.members else "the owner"
                message = f"This Slack conversation is private. It is open only to {readers}."
                yield Problem(document=folder, code="private_conversation", message=message)
        if closed := [path for path in self._files if self.is_left_out(path) and not may_belong(path)]:
            message = f"Left out, as they may have been shared in private: {_some(closed)}. Add them by themselves."
            yield Problem(document="", code="private_conversation", message=message)
        for path in self._damaged:
            message = "It could not be read, so the names or channels that it lists are unknown. Export it again."
            yield Problem(document=path, code="invalid_json", message=message)

    def _is_closed(self, folder: str) -> bool:
        if posixpath.dirname(folder) not in self._roots:
            return False
        conversation = self._conversation(folder)
        if conversation:
            return conversation.allow is not None
        return posixpath.basename(folder) == _UPLOADS or (folder in self.days and bool(self.lists_for(folder)))

    def _conversation(self, folder: str) -> _Conversation | None:
        root, name = posixpath.split(folder)
        return self._listed(root).get(unicodedata.normalize("NFC", name)) if name else None

    def _listed_in(self, root: str) -> dict[str, _Conversation]:
        """By the name of its folder, which is a channel's name and a direct message's id."""
        listed: dict[str, _Conversation] = {}
        people = self._people(root)
        for file in LISTS:
            for record in self._records(root, file):
                ids = [id for id in record.get("members") or () if isinstance(id, str) and id.strip()]
                emails = {id: str((people.get(id, {}).get("profile") or {}).get("email") or "").lower() for id in ids}
                present = [id for id in ids if not people.get(id, {}).get("deleted")]
                allow = sorted({f"user:{name}" for id in present for name in (id, emails[id]) if name})
                title = f"#{record.get('name')}"
                if file in LISTS[2:] or not record.get("name"):
                    title = "Direct messages: " + ", ".join(name_of(people.get(id, {})) or id for id in ids)
                is_public = file == LISTS[0] and not _is_private(record)
                found = _Conversation(
                    title, None if is_public else allow, [f"user:{emails[id] or id}" for id in present]
                )
                for key in {
                    unicodedata.normalize("NFC", str(record[key])) for key in ("name", "id") if record.get(key)
                }:
                    rival = listed.get(key, found)
                    is_doubtful = rival.allow != found.allow and (rival.allow is not None or file != LISTS[0])
                    listed[key] = found._replace(allow=[], members=[]) if is_doubtful else found
        return listed

    def _people_in(self, root: str) -> dict[str, dict[str, Any]]:
        """An Enterprise Grid export has its people above its workspaces."""
        files = [*((above, PEOPLE[0]) for above in _upwards(root)), (root, PEOPLE[1])]
        return {str(one.get("id")): one for folder, name in files for one in self._records(folder, name)}

    def _records_in(self, folder: str, name: str) -> list[dict[str, Any]]:
        path = posixpath.join(folder, name)
        records = self._loaded(path) if path in self._files else []
        if isinstance(records, list) and all(isinstance(one, dict) for one in records):
            return records
        self._damaged.append(path)
        return []

    def _threads_in(self, folder: str) -> dict[str, list[list[Message]]]:
        days = {path: self._messages(path) for path in self.days[folder]}
        return threads_by_day({path: messages for path, messages in days.items() if messages is not None})

    def _messages(self, path: str) -> list[Message] | None:
        return messages_in(self._loaded(path))

    def _loaded(self, path: str) -> Any:
        with suppress(Exception):  # Whatever is wrong with it is told of that file, and must not cost the others.
            return json.loads(File(path, self._files[path]()).text(), strict=False)
        return None


def messages_in(value: Any) -> list[Message] | None:
    """Those of a day's file, or of an answer from Slack's API."""
    found = value.get("messages") if isinstance(value, dict) else value
    if not isinstance(found, list) or not all(isinstance(one, dict) for one in found):
        return None
    timed = [one for one in found if isinstance(one.get("ts"), str) and _TIMESTAMP.fullmatch(one["ts"])]
    is_slack = any(one.get("type") == "message" or {"user", "text"} <= one.keys() for one in timed)
    return timed if is_slack or not found else None


def threads_by_day(days: Mapping[str, list[Message]]) -> dict[str, list[list[Message]]]:
    """Each thread as it last stood, under the day on which it began. A message with no replies is a thread of one."""
    standing: dict[str, tuple[str, Message]] = {}
    logged = sorted(((day, one) for day, some in days.items() for one in some), key=lambda pair: float(pair[1]["ts"]))
    for day, one in logged:
        kind = one.get("subtype") or ""
        if kind in ("message_changed", "message_deleted"):  # An export with edit logs.
            before = one.get("original") or one.get("previous_message") or {}
            after = one.get("message") or one
            ts = one.get("deleted_ts") or one.get("original_ts") or before.get("ts") or after["ts"]
            day, known = standing.pop(ts, (day, {key: before[key] for key in ("user", "thread_ts") if key in before}))
            if kind == "message_changed" and after.get("subtype") != "tombstone":
                place = {key: known[key] for key in ("user", "thread_ts") if key in known}
                standing[ts] = day, known | {"blocks": []} | after | place | {"ts": ts, "edited": {}}
        elif not _NOT_SAID.fullmatch(kind):
            standing[one["ts"]] = day, one
    threads: dict[str, list[Message]] = {}
    found: dict[str, list[list[Message]]] = {day: [] for day in days}
    for ts, (day, one) in sorted(standing.items(), key=lambda item: float(item[0])):
        thread = threads.setdefault(one.get("thread_ts") or ts, [])
        if not thread:
            found[day].append(thread)
        thread.append(one)
    return found


def name_of(user: Mapping[str, Any]) -> str:
    stated = {**(user.get("profile") or {}), **{key: value for key, value in user.items() if value}}
    return str(next(filter(None, map(stated.get, ("real_name", "display_name", "name"))), ""))


def _is_private(record: Mapping[str, Any]) -> bool:
    return any(record.get(flag) for flag in ("is_private", "is_group", "is_im", "is_mpim"))


def _upwards(folder: str) -> list[str]:
    parts = folder.split("/") if folder else []
    return ["/".join(parts[:count]) for count in range(len(parts), -1, -1)]


def _some(names: list[str]) -> str:
    more = len(names) - _NAMED_IN_A_WARNING
    return ", ".join(names[:_NAMED_IN_A_WARNING]) + (f" and {more:,} more" if more > 0 else "")
