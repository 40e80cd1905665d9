"""Who is asking, about which documents, as of when. Every read of documents takes a `Scope`."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from time import time_ns
from typing import Any, Literal, TypeAlias

from openbook._errors import UsageError
from openbook._limits import CONDITIONS, WHO_CHARACTERS
from openbook._types import Allow, Where

EVERYONE = "everyone"
THE_OWNER = "owner"  # Who acts, in the audit log, when no key or user does.

Value: TypeAlias = str | int | float | bool | None
Rules: TypeAlias = tuple[tuple[str, ...], ...]  # An AND of OR-lists. No lists at all allow everyone.
Time: TypeAlias = str | date | datetime

DAY = 86_400 * 1_000_000  # In microseconds, as every stored time is.
NOBODY: Rules = ((),)  # But the owner.
FILTER_FORMS = "KEY=VALUE, KEY!=VALUE, KEY>=VALUE, KEY<=VALUE, KEY^=PREFIX or KEY!^=PREFIX"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?")
_ISO_START = re.compile(r"\d{1,4}-?|\d{4}-\d\d(-|-\d\d([T ].*)?)?")
_TYPED_FILTER = re.compile(r"(?P<key>[^=]+?)\s*(?P<sign>!\^|[!<>^]|)=\s*(?P<value>.*)", re.S)
_SIGNS = {">": "gte", "<": "lte", "^": "prefix", "!": "not"}
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class Untyped(str):
    """A value from the command line, which can't show whether it means the text 42 or the number."""

    __slots__ = ()

    def typed(self) -> Value:
        """The number or truth value that this spells exactly, or else the text."""
        if _NUMBER.fullmatch(self):
            return float(self) if "." in self else int(self)
        return {"true": True, "false": False}.get(self, str(self))


@dataclass(frozen=True, kw_only=True)
class Condition:
    key: str
    operator: Literal["in", "gte", "lte", "prefix"]
    values: tuple[Value, ...]
    is_negated: bool = False  # A document that lacks the key then passes.


@dataclass(frozen=True, kw_only=True)
class Scope:
    names: frozenset[str] | None  # None is the owner. It has no default, so that nobody gets there by a slip.
    conditions: tuple[Condition, ...] = ()
    at: int | None = None  # Microseconds since 1970.


OWNER = Scope(names=None)


def storable(text: str) -> str:
    """Replace what a database can't hold (NUL, half a surrogate pair) one for one, so that offsets stay true."""
    return _UNSTORABLE.sub(lambda found: " " if found[0] == "\x00" else "\ufffd", text)


def view_names(names: Iterable[str]) -> frozenset[str]:
    if isinstance(names, str | bytes | Mapping) or not isinstance(names, Iterable):
        raise UsageError(f'A view takes a list of names, such as ["staff"], not {names!r}.', code="bad_names")
    return frozenset(_names(names)) | {EVERYONE}


def rules_of(allow: Allow | None) -> Rules:
    """One spelling for each set of permissions."""
    if allow is None:
        return ()
    if isinstance(allow, str | bytes | Mapping) or not isinstance(allow, Iterable):
        raise UsageError(f'`allow` takes a list of names, such as ["staff"], not {allow!r}.', code="bad_names")
    parts: list[Any] = list(allow)
    nested = bool(parts) and all(isinstance(part, list | tuple | set | frozenset) for part in parts)
    lists = [_names(part) for part in parts] if nested else [_names(parts)]
    return tuple(sorted({names for names in lists if EVERYONE not in names}))


def declared_in(fields: Mapping[Any, Any]) -> Rules | None:
    """The readers that a record or front matter names as `allow`, in any case. What is no name or list is NOBODY."""
    found = []
    for key, allow in fields.items():
        if isinstance(key, str) and key.strip().casefold() == "allow":
            try:
                found.append(NOBODY if allow is None else rules_of([allow] if isinstance(allow, str) else allow))
            except UsageError:
                found.append(NOBODY)
    return both(*found) if found else None


def both(*rules: Rules) -> Rules:
    """Those whom all of these admit. A list that another makes needless is left out."""
    lists = {names for one in rules for names in one}
    return tuple(sorted(names for names in lists if not any(set(other) < set(names) for other in lists)))


def widens(old: Rules, new: Rules) -> bool:
    """Whether `new` admits anybody whom `old` does not."""
    return old != new and not all(any(set(names) <= set(needed) for names in new) for needed in old)


def allow_of(rules: Rules) -> Allow:
    """The plainest way to write these rules."""
    lists = [list(names) for names in readers_shown(rules)]
    return lists[0] if len(lists) == 1 else lists


def readers_shown(rules: Rules) -> Rules:
    return rules or ((EVERYONE,),)


def readers_in_words(rules: Sequence[Sequence[str]]) -> str:
    lists = [" or ".join(names) or "only the owner" for names in rules or ((EVERYONE,),)]
    return " and ".join(f"({one})" if len(lists) > 1 and " or " in one else one for one in lists)


def _names(names: Iterable[Any]) -> tuple[str, ...]:
    checked = set()
    for name in names:
        if not isinstance(name, str) or not name.strip() or len(name) > WHO_CHARACTERS or _UNSTORABLE.search(name):
            raise UsageError(
                f"A name is a text of 1 to {WHO_CHARACTERS} characters, not {name!r:.80}.", code="bad_names"
            )
        checked.add(name)
    return tuple(sorted(checked))


def conditions_of(where: Where | Sequence[Where] | None) -> tuple[Condition, ...]:
    """Read a filter. Of a list of filters, all must hold."""
    if where is None:
        return ()
    filters: Sequence[Any] = where if isinstance(where, list | tuple) else [where]
    if not all(isinstance(one, Mapping) for one in filters):
        raise _bad_filter(f'A filter maps keys to values, as in {{"team": "hr"}}; got {where!r:.80}.')
    conditions = tuple(found for one in filters for key, test in one.items() for found in _conditions(key, test))
    if len(conditions) > CONDITIONS:
        raise _bad_filter(f"A filter holds at most {CONDITIONS} conditions. Put many values of one key in a list.")
    return conditions


def _conditions(key: Any, test: Any) -> list[Condition]:
    if not isinstance(key, str) or not key:
        raise _bad_filter(f"A filter's key is a text, not {key!r:.80}.")
    key = storable(key)
    if not isinstance(test, Mapping):
        values = test if isinstance(test, list | tuple | set | frozenset) else [test]
        return [Condition(key=key, operator="in", values=tuple(_value(key, value) for value in values))]
    if not test or not set(test) <= {"gte", "lte", "prefix", "not"}:
        raise _bad_filter(f"The filter on {key!r} can use gte, lte, prefix and not; got {list(test)!r:.80}.")
    conditions = []
    for operator, given in test.items():
        if operator == "not":
            if isinstance(given, Mapping) and set(given) != {"prefix"}:
                raise _bad_filter(f'not on {key!r} takes a value, a list or {{"prefix": ...}}; got {given!r:.80}.')
            conditions += [replace(one, is_negated=True) for one in _conditions(key, given)]
            continue
        bound = _value(key, given)
        if bound is None or isinstance(bound, bool) or (operator == "prefix" and not isinstance(bound, str)):
            wanted = "a text" if operator == "prefix" else "a number or a text"
            raise _bad_filter(f"{operator} on {key!r} needs {wanted}, not {given!r}.")
        conditions.append(Condition(key=key, operator=operator, values=(bound,)))
    return conditions


def _value(key: str, value: Any) -> Value:
    if key == "date" and not _ISO_START.fullmatch(str(value)):
        raise _bad_filter(f"A date is written 2024, 2024-03 or 2024-03-01, not {value!r:.80}.")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, str):
        return Untyped(storable(value)) if isinstance(value, Untyped) else storable(value)
    if value is None or (isinstance(value, int | float) and abs(value) < 1e300 and not math.isnan(value)):
        return value
    raise _bad_filter(f"The filter on {key!r} holds {value!r:.80}. Use texts, numbers, true, false or null.")


def parse_filters(filters: Iterable[str]) -> list[Where]:
    """Read FILTER_FORMS. Several values for one KEY= mean any of them."""
    equal: dict[str, list[Untyped]] = {}
    others: list[Where] = []
    for text in filters:
        found = _TYPED_FILTER.fullmatch(text.strip())
        if not found or found["key"].endswith(("!", "<", ">", "^")):
            raise _bad_filter(f"Can't read the filter {text!r}. Write {FILTER_FORMS}.")
        key, value = found["key"], Untyped(found["value"])
        if found["sign"]:
            test: Any = value
            for sign in reversed(found["sign"]):
                test = {_SIGNS[sign]: test}
            others.append({key: test})
        else:
            equal.setdefault(key, []).append(value)
    return [equal, *others] if equal else others


def _bad_filter(message: str) -> UsageError:
    return UsageError(message, code="bad_filter")


def moment_of(at: Time) -> int:
    """Microseconds since 1970. A bare date means the end of that day, and a time without a zone is in UTC."""
    try:
        if isinstance(at, str):
            text = at.strip()
            at = date.fromisoformat(text) if len(text) <= len("2024-03-01") else datetime.fromisoformat(text)
        moment = at if isinstance(at, datetime) else datetime.combine(at, time.max)
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)
    except (TypeError, ValueError, OverflowError):
        raise UsageError(
            f"Can't read the time {at!r:.80}. Use ISO 8601, as in 2024-03-01 or 2024-03-01T14:30:00Z.", code="bad_time"
        ) from None


def start_of(since: Time | None) -> int:
    """A bare date means the end of that day elsewhere, but "since Monday" includes Monday."""
    moment = 0 if since is None else moment_of(since)
    return moment - DAY + 1 if moment % DAY == DAY - 1 else moment


def time_now() -> int:
    return time_ns() // 1000


def iso_time(moment: int) -> str:
    return (_EPOCH + timedelta(microseconds=moment)).isoformat()
