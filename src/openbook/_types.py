"""The data that goes in and comes out. A result's fields are the keys of its JSON."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeAlias

Metadata: TypeAlias = Mapping[str, Any]
# A list of names, of which a reader needs one; or several such lists, which must all hold.
Allow: TypeAlias = Sequence[str] | Sequence[Sequence[str]]
# Who may read: one name from each list. Only the owner and admins are told; a view gets None.
Readers: TypeAlias = tuple[tuple[str, ...], ...]
# One turn of a conversation: {"role": "system" | "user" | "assistant", "content": text}.
Message: TypeAlias = Mapping[str, str]
Where: TypeAlias = Mapping[str, Any]
FilePath: TypeAlias = str | os.PathLike[str]
OnProgress: TypeAlias = Callable[["Progress"], None]
Mode: TypeAlias = Literal["hybrid", "keyword", "vector"]
Outcome: TypeAlias = Literal["answered", "unsure", "refused", "failed", "searched"]
Vote: TypeAlias = Literal["up", "down", "none"]


@dataclass(frozen=True, kw_only=True, slots=True)
class Document:
    """One document to add: Markdown or plain `text`, or the `content` of a file.

    The ending of `filename`, or else of `id`, says how `content` is read. `modified` dates a
    document that states no date of its own. An empty `allow` means that only the owner sees it.
    """

    id: str
    text: str | None = None
    content: bytes | None = field(default=None, repr=False)
    filename: str | None = None
    title: str | None = None
    uri: str | None = None
    modified: datetime | None = None
    metadata: Metadata = field(default_factory=dict)
    allow: Allow | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Entry:
    """A document that a source has listed but not fetched.

    `fetch` is called only when `stamp` differs from the last sync's, so the stamp must change
    whenever the text, title or metadata does. `allow` is applied on every sync, fetched or not.
    """

    id: str
    stamp: str
    fetch: Callable[[], Document]
    allow: Allow | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Problem:
    """A failure, a skipped file or a warning. `document` is None when it concerns no one document."""

    document: str | None = None
    code: str
    message: str


@dataclass(frozen=True, kw_only=True, slots=True)
class Gap(Problem):
    """A part of a source that could not be listed. It counts as a failure, and nothing is removed for it."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Progress:
    """How far a long job has got. `total` is None while it is unknown."""

    stage: str
    done: int
    total: int | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Estimate:
    """What an `add` would embed and take. `cost` is in US dollars; it and `seconds` are None when unknown."""

    documents: int
    chunks: int
    tokens: int
    vector_bytes: int
    seconds: float | None
    cost: float | None


@dataclass(frozen=True, kw_only=True, slots=True)
class SyncReport:
    """What `add`, `sync` or `remove` did. `embedded` counts chunks; the other numbers count documents.

    `widened` counts those that were there and gained readers.
    After a dry run the numbers say what would happen, and `estimate` is set.
    """

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    widened: int = 0
    embedded: int = 0
    failed: tuple[Problem, ...] = ()
    skipped: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    estimate: Estimate | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Hit:
    """A chunk that a search found. `text` is that version's `text[start:end]`; a higher score is better."""

    document: str
    version: int
    title: str | None
    uri: str | None
    page: int | None
    section: str
    start: int
    end: int
    text: str
    score: float
    metadata: Metadata


@dataclass(frozen=True, kw_only=True, slots=True)
class SearchResult:
    hits: tuple[Hit, ...]
    warnings: tuple[Problem, ...] = ()
    trace: str | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Citation:
    """Where a claim comes from. `quote` is that version's `text[start:end]`.

    For a picture, `figure` is its number in that version, and `quote` is the text that stands for it.
    """

    document: str
    version: int
    title: str | None
    uri: str | None
    page: int | None
    section: str
    start: int
    end: int
    quote: str
    figure: int | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Sentence:
    """One sentence of an answer. `citations` holds indexes, from 0, into the answer's citations.

    One that is `unchecked` has citations that the checker could not judge, such as a picture. It is never `supported`.
    `calculation` shows what the checker worked out for it, such as "10 days × 2 = 20 days".
    """

    text: str
    supported: bool
    citations: tuple[int, ...] = ()
    unchecked: bool = False
    calculation: str | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Step:
    """Something that answering did after its first search. `kind` is search, read or query; others may be added.

    `asked` is the words, the document or the SQL. `found` holds documents' ids, and `error` says why there are none.
    """

    kind: str
    asked: str
    found: tuple[str, ...] = ()
    error: str | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Usage:
    """Tokens sent to and written by an LLM. `cost` is in US dollars, or None when the price is unknown."""

    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0


@dataclass(frozen=True, kw_only=True, slots=True)
class Query:
    """How a result was computed. It rests on `rows` rows, which the SQL in `behind` selects."""

    document: str
    sql: str
    rows: int
    behind: str


@dataclass(frozen=True, kw_only=True, slots=True)
class Answer:
    """A cited answer or, when `refusal` holds a code, the reason why there is none and what to try.

    With a refusal, `nearest` holds up to three passages that are worth reading, best first. They are no answer.
    """

    text: str
    refusal: str | None = None
    confidence: float = 0.0
    citations: tuple[Citation, ...] = ()
    sentences: tuple[Sentence, ...] = ()
    nearest: tuple[Citation, ...] = ()
    queries: tuple[Query, ...] = ()
    usage: Usage = Usage()
    warnings: tuple[Problem, ...] = ()
    trace: str | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class SentenceVerdict:
    """`unchecked` and `calculation` are as in a `Sentence`."""

    text: str
    supported: bool
    score: float
    unchecked: bool = False
    calculation: str | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Verdict:
    """Whether a context supports an answer, as a whole and sentence by sentence."""

    supported: bool
    score: float
    sentences: tuple[SentenceVerdict, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class Page:
    page: int
    start: int
    end: int


@dataclass(frozen=True, kw_only=True, slots=True)
class Chunk:
    start: int
    end: int
    page: int | None
    section: str


@dataclass(frozen=True, kw_only=True, slots=True)
class Figure:
    """A picture or a chart. `text[start:end]` stands for it. Figures count from 1, in this order."""

    page: int | None
    start: int
    end: int
    caption: str


@dataclass(frozen=True, kw_only=True, slots=True)
class Image:
    media_type: str
    content: bytes = field(repr=False)


@dataclass(frozen=True, kw_only=True, slots=True)
class Version:
    """When a version was the current one, in ISO 8601. `until` is None while it still is."""

    version: int
    since: str
    until: str | None


@dataclass(frozen=True, kw_only=True, slots=True)
class StoredDocument:
    """One version of a document, as it was read and cut. `diff` is set when another version was named.

    `syntax` says how to read `text`: "markdown", "text", or the language of source code, such as "python".
    """

    document: str
    version: int
    title: str | None
    uri: str | None
    text: str
    metadata: Metadata
    pages: tuple[Page, ...]
    chunks: tuple[Chunk, ...]
    versions: tuple[Version, ...]
    syntax: str = "markdown"
    diff: str | None = None
    figures: tuple[Figure, ...] = ()
    readers: Readers | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class ListedDocument:
    document: str
    version: int
    title: str | None
    metadata: Metadata
    readers: Readers | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Listing:
    documents: tuple[ListedDocument, ...]
    total: int


@dataclass(frozen=True, kw_only=True, slots=True)
class Folder:
    """`path` ends in a slash. It has `readers` when all its `documents`, at any depth, have the same."""

    path: str
    documents: int
    readers: Readers | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class TreeDocument:
    document: str
    version: int
    title: str | None
    readers: Readers | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Tree:
    """One page of `total` entries, folders first. `under` counts the documents under the folder, at any depth."""

    folders: tuple[Folder, ...]
    documents: tuple[TreeDocument, ...]
    total: int
    under: int


@dataclass(frozen=True, kw_only=True, slots=True)
class FilterKey:
    """A metadata key: how many documents have it, and how many different values."""

    key: str
    documents: int
    values: int
    commonest: tuple[Any, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class Filters:
    """`sources` maps each name to its number of documents. `keys` holds the commonest of `total_keys`."""

    sources: Mapping[str, int]
    keys: tuple[FilterKey, ...]
    total_keys: int


@dataclass(frozen=True, kw_only=True, slots=True)
class SourceStatus:
    """`last_sync` is when the source was last listed to its end. Times are in ISO 8601, and `every` is in seconds.

    `reason` says why its `health` is not ok. `failures` counts the syncs in a row that failed, and `unembedded` the
    chunks that wait for a vector. A sync that is `due` has `progress` once it has started.
    """

    name: str
    kind: str
    location: str
    allow: tuple[tuple[str, ...], ...]
    exclude: tuple[str, ...]
    documents: int
    weight: float
    last_sync: str | None
    link: str | None = None
    every: int | None = None
    next_sync: str | None = None
    health: Literal["ok", "failing", "overdue"] = "ok"
    reason: Problem | None = None
    failures: int = 0
    failed_documents: int = 0
    unembedded: int = 0
    due: bool = False
    progress: Progress | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Rule:
    """Who may read an id, and all under it. A rule that is `held` is openbook's own, until the owner releases it."""

    path: str
    allow: Readers
    held: bool


@dataclass(frozen=True, kw_only=True, slots=True)
class Allowed:
    """The rules that bear on a path, how many documents it covers, and how many of them just gained readers."""

    rules: tuple[Rule, ...]
    documents: int
    widened: int = 0
    warnings: tuple[Problem, ...] = ()


@dataclass(frozen=True, kw_only=True, slots=True)
class Correction:
    """An answer that the owner vouches for. `id` is the document that its citations name.

    `overrules` holds the pages that are watched for it, and `review` says why it needs a look, if it does.
    `expect` is the part of `answer` that its golden question asks for. `warnings` are of the change that
    returned it, so a list has none.
    """

    id: str
    version: int
    question: str
    answer: str
    expect: str | None
    author: str
    date: str
    readers: Readers
    overrules: tuple[str, ...]
    review: tuple[Problem, ...]
    warnings: tuple[Problem, ...] = ()


@dataclass(frozen=True, kw_only=True, slots=True)
class AuditEvent:
    """`who` is a key's name, a signed-in user, or "owner". `documents` are the ids that were shown or changed."""

    time: str
    who: str
    action: str
    documents: tuple[str, ...]
    detail: str


@dataclass(frozen=True, kw_only=True, slots=True)
class Audit:
    """Events, oldest first. `more` says that a limit left earlier ones out."""

    events: tuple[AuditEvent, ...]
    more: bool = False


@dataclass(frozen=True, kw_only=True, slots=True)
class Copies:
    """Documents that are editions of one another. Answers come from `current`."""

    current: str
    older: tuple[str, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class Status:
    """`documents` and `chunks` count current ones. `unembedded` counts chunks that still wait for a vector."""

    location: str
    format: int
    documents: int
    versions: int
    chunks: int
    unembedded: int
    bytes: int
    sources: tuple[SourceStatus, ...]
    copies: tuple[Copies, ...]
    failed: tuple[Problem, ...]
    skipped: tuple[Problem, ...]
    warnings: tuple[Problem, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class Model:
    """A model in use. `folder` is None for one that a service or the user's own code runs."""

    role: str
    name: str
    folder: str | None
    fetched: bool


@dataclass(frozen=True, kw_only=True, slots=True)
class Key:
    """An API key. Only its hash is stored, so `key` is set once, when it is made."""

    name: str
    names: tuple[str, ...]
    admin: bool
    created: str
    expires: str | None
    key: str | None = field(default=None, repr=False)
