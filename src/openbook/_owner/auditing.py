"""Read the audit log."""

import csv
import io
import json
from collections.abc import Iterable
from itertools import islice

from openbook._catalog import audit
from openbook._question.validation import checked_count
from openbook._scope import Time, moment_of, start_of, storable
from openbook._text.formulas import inert_cell
from openbook._types import Audit, AuditEvent
from openbook._wiring import Wiring


def read(
    wiring: Wiring,
    *,
    who: str | None,
    document: str | None,
    action: str | None,
    since: Time | None,
    until: Time | None,
    limit: int | None,
    offset: int,
) -> Audit:
    store, most = wiring.store, None if limit is None else checked_count("limit", limit, 0)
    wiring.recorder.flush()
    with store.reading() as db:
        found = audit.events(
            db,
            who=who and storable(who),
            action=action and storable(action),
            document=document and storable(document).removeprefix("./"),
            since=start_of(since),
            until=None if until is None else moment_of(until),
        )
        events = tuple(islice(islice(found, checked_count("offset", offset, 0), None), most))
        return Audit(events=events[::-1], more=next(found, None) is not None)


def as_csv(events: Iterable[AuditEvent]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(("time", "who", "action", "documents", "detail"))
    for one in events:
        documents = json.dumps(one.documents, ensure_ascii=False)
        writer.writerow(map(inert_cell, (one.time, one.who, one.action, documents, one.detail)))
    return text.getvalue()
