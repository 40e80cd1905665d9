"""Tell the editions of one document from documents that only share a template.

Both are near-duplicates, so likeness can't decide. What differs does: editions differ in dates, versions, amounts
and wording, while the children of a template differ in whom or what they are about, which shows in their titles,
their file names, or the names and numbers filled in. Calling two documents copies hides one of them from answers,
so in doubt they are not. An edition that was written anew is known by its name and its marks instead.
"""

import re
from collections import Counter
from dataclasses import dataclass

from openbook._document.editions import Edition, Marks, heading, marks
from openbook._document.naming import SAYS_NOTHING, file_subject, gist, stem, subject, tokens
from openbook._document.turns import is_conversation
from openbook._text.markup import visible
from openbook._text.minhash import resemblance
from openbook._text.stopwords import STOP_WORDS
from openbook._text.terms import terms

ALIKE = 0.5  # Resemblance with a third of the text rewritten.
ALIKE_WHEN_MARKED = 0.35  # With half rewritten: enough where name, title and date all say "another edition".
SAME_TOPIC = 0.5  # Of the shorter text's terms. Rewording keeps about that many.
SAME_TOPIC_WHEN_DECLARED = 0.15  # Enough where both say which edition they are.
COMPARED_CHARACTERS = 100_000
OPENING_CHARACTERS = 1000  # Where a record or a contract says whom and what it is about.

_RECORD = re.compile(r"(?:/|\.(?:jsonl|ndjson|mbox)/[^/]*(?<![vV\d]))\d+$")
_WORD = re.compile(r"[^\W\d_]+")

# Kinds of document that exist many times over, once for each party or for each occasion.
_PER_PARTY = re.compile(
    r"\b(?:lease|tenancy|agreement|contract|offer|letter|certificate|nda|bail|contrat+o?)\b|vertrag\b"
)
_PER_OCCASION = re.compile(
    r"\b(?:invoice|receipt|ticket|order|claim|incident|report|minutes|meeting|agenda|statement|payslip|newsletter|log"
    r"|release|earnings|results|postmortem|standup|10 [kq]|8 k|rechnung|protokoll|facture|factura)\b|bericht\b"
)
_STANDING = re.compile(
    r"\b(?:policy|procedure|process|handbook|guide|guidelines|manual|rules|terms|how|privacy|level)\b"
)

_REFERENCE = re.compile(
    r"\b[A-Z]{1,8}[-_/]?\d{2,}[\w-]*|#\d+|\b\d{1,4}[a-z]? (?:[A-Z]\w+ ){1,2}(?:St|Street|Road|Rd|Avenue|Ave|Lane|Way)\b"
    r"|\b(?i:id|no|nr|number|ref|invoice|ticket|order|case|claim|record|account|customer|serial|unit|suite|flat|apartment"
    r"|lease|contract|item|product|model)\b[.:#*| ]{1,6}(?:[\w-]{0,20}\d[\w-]*|[A-Z]\b)"
)
_NOT_A_REFERENCE = re.compile(r"(?:FY|CY|EUR|USD|GBP|NOK|SEK|DKK|CHF|V|REV)\d+")
_NAME_IN_SENTENCE = re.compile(r"(?:(?<=[\w,:|] )|(?<=[\w:]\*\* )|(?<= [(\"“])|(?<=\w \*\*))[A-ZÀ-Þ][^\W\d_]+")


@dataclass(frozen=True, kw_only=True)
class Profile:
    text: str
    marks: Marks
    name: frozenset[str]  # Of its file, without what marks an edition.
    folders: frozenset[str]
    folder: str
    title: frozenset[str]
    words: frozenset[str]
    has_marked_name: bool
    is_standing: bool  # A policy or a guide: there is one of it, and it is revised.
    is_instance: bool  # One of many like it, each for its own party or occasion.
    per_occasion: bool


def are_copies(a: Edition, b: Edition, *, alike: float | None = None) -> bool:
    """Whether these are editions of one document. The order does not matter. `alike` is their `likeness`, if known."""
    if a.text == b.text or (abs(len(a.text) - len(b.text)) < len(a.text) / 10 and a.text.split() == b.text.split()):
        return bool(a.text.strip()) and not _is_one_of_many(a, b)
    if is_conversation(a.text) or is_conversation(b.text):  # Two replies that quote one mail each say their own thing.
        return False
    alike = likeness(a, b) if alike is None else alike
    one, other = profile_of(a), profile_of(b)
    dated = (one.marks.date, one.marks.version) != (other.marks.date, other.marks.version)
    if not dated and _are_numbered_records(a.document, b.document):
        return False
    restamped = one.marks.standing.mark != other.marks.standing.mark
    dated = dated or (restamped and bool(one.title) and one.title == other.title and not one.is_instance)
    marked = one.name == other.name and (
        _marks_differ(one.marks, other.marks) or one.has_marked_name or other.has_marked_name
    )
    is_near = alike >= ALIKE or (alike >= ALIKE_WHEN_MARKED and marked and one.title == other.title)
    if not (is_near or _is_rewritten(one, other)):
        return False
    return not (
        _titles_differ(one, other, marked=marked)
        or _names_differ(one, other, dated=dated)
        or _occasions_differ(one, other)
        or _subjects_differ(one, other, dated=dated, marked=marked)
    )


def likeness(a: Edition, b: Edition) -> float:
    """The share of their wording that is the same. It needs no profiles."""
    one, other = a.text[:COMPARED_CHARACTERS], b.text[:COMPARED_CHARACTERS]
    return 1.0 if one == other else resemblance(one, other)


def may_be_rewritten(one: Profile, other: Profile) -> bool:
    """Whether two namesakes are worth reading in full. Their openings are enough to tell."""
    return _topic_needed(one, other) is not None


def _is_rewritten(one: Profile, other: Profile) -> bool:
    """Whether two texts with little wording in common have one name, one place and one topic."""
    needed = _topic_needed(one, other)
    if needed is None:
        return False
    ours, theirs = _topic(one), _topic(other)
    return len(ours & theirs) >= needed * max(1, min(len(ours), len(theirs)))


def _topic_needed(one: Profile, other: Profile) -> float | None:
    """The more their names and marks say, the less their texts must share. None if no share would do."""
    same_name, same_title = bool(one.name) and one.name == other.name, bool(one.title) and one.title == other.title
    same_title = same_title or (bool(gist(one.text)) and gist(one.text) == gist(other.text))
    if not (same_name or same_title) or _swapped(one.folders, other.folders):
        return None
    is_standing = one.is_standing or other.is_standing
    is_instance = one.is_instance or other.is_instance
    if _are_declared(one.marks, other.marks) and (same_name or not is_instance):
        return 0.0 if is_standing and same_name and one.folders == other.folders else SAME_TOPIC_WHEN_DECLARED
    if is_instance or not same_name or not _marks_differ(one.marks, other.marks):
        return None
    if is_standing:
        return SAME_TOPIC_WHEN_DECLARED
    return None if _are_entries(one.marks, other.marks) else SAME_TOPIC


def _marks_differ(one: Marks, other: Marks) -> bool:
    return one._replace(text_tells_age=True) != other._replace(text_tells_age=True)


def _are_declared(one: Marks, other: Marks) -> bool:
    """Whether they call themselves editions. Any page has a date, but not a version or a day of effect."""
    return (
        one.standing.mark != other.standing.mark
        or _both_state_and_differ(one.version, other.version)
        or one.standing.effective != other.standing.effective
    )


def _are_entries(one: Marks, other: Marks) -> bool:
    """Notes that are named for their day or month follow one another, and replace nothing."""
    return any(mark.named_date and not mark.named_date.endswith("-01-01") for mark in (one, other))


def _topic(profile: Profile) -> frozenset[str]:
    return frozenset(terms(" ".join(profile.words - profile.title - SAYS_NOTHING)))


def _is_one_of_many(a: Edition, b: Edition) -> bool:
    """Two leases may have the very same terms, and two records the same text."""
    one, other = profile_of(a), profile_of(b)
    return _swapped(one.title, other.title) or (one.is_instance and _names_differ(one, other, dated=False))


def _are_numbered_records(one: str, other: str) -> bool:
    """Among records, 2023 and 2024 are neighbouring ids and not years."""
    return one != other and all(_RECORD.search(document) for document in (one, other))


def profile_of(edition: Edition) -> Profile:
    text = visible(edition.text[:COMPARED_CHARACTERS])
    folder, _, _ = edition.document.rpartition("/")
    name, title = stem(edition.document), heading(edition)
    kind = " ".join(tokens(f"{name} {title or text[:60]}"))
    is_standing = bool(_STANDING.search(kind))
    return Profile(
        text=text,
        marks=marks(edition),
        name=file_subject(edition.document),
        folders=subject(folder),
        folder=folder,
        title=subject(title),
        words=frozenset(_WORD.findall(text.lower())),
        has_marked_name=bool(set(tokens(name)) - subject(name) - STOP_WORDS["en"]),
        is_standing=is_standing,
        is_instance=not is_standing and bool(_PER_PARTY.search(kind) or _PER_OCCASION.search(kind)),
        per_occasion=not is_standing and bool(_PER_OCCASION.search(kind)),
    )


def _swapped(these: frozenset[str], those: frozenset[str]) -> bool:
    return bool(these - those and those - these)


def _titles_differ(one: Profile, other: Profile, *, marked: bool) -> bool:
    """A title may gain a word between editions. One that swaps a word names something else."""
    if not one.title or not other.title or one.title == other.title:
        return False
    is_yearly = marked and _both_state_and_differ(one.marks.named_date, other.marks.named_date)
    if is_yearly and all(map(str.isdigit, one.title ^ other.title)):  # A short text's first line holds the figure.
        return False
    return _swapped(one.title, other.title) or not marked


def _names_differ(one: Profile, other: Profile, *, dated: bool) -> bool:
    """Whether the paths name different things, as alder-lease and birch-lease do."""
    if one.name == other.name:
        return _folders_differ(one, other)
    is_instance = one.is_instance or other.is_instance
    same_title = bool(one.title) and one.title == other.title
    in_both_texts = one.words & other.words
    ours, theirs = one.name - other.name, other.name - one.name
    if not (is_instance and ours and theirs):  # "travel" and "expenses" may be two words for one policy.
        ours, theirs = ours - in_both_texts, theirs - in_both_texts

    # A word of one name that only its own text uses says what that text is about.
    own_words = [bool(ours & one.words - other.words), bool(theirs & other.words - one.words)]
    if any(own_words):
        return all(own_words) or is_instance or not (same_title and dated)
    if not (ours or theirs) or not (one.name and other.name):
        return False
    if not (ours and theirs):  # With nothing else to go on, "pricing" and "pricing-enterprise" are two things.
        return not ((dated and not is_instance) or one.has_marked_name or other.has_marked_name)
    if is_instance:
        return True
    if _both_state_and_differ(one.marks.version, other.marks.version):
        return False
    if same_title and one.is_standing and _both_state_and_differ(one.marks.date, other.marks.date):
        return False
    is_numbered = any(map(str.isdigit, ours)) and any(map(str.isdigit, theirs))
    same_length = len(one.name) == len(other.name)
    if one.name & other.name:
        return is_numbered or same_length or not dated
    return is_numbered or (same_length and one.folder == other.folder and not dated)


def _folders_differ(one: Profile, other: Profile) -> bool:
    """Only alder/lease.md and birch/lease.md do, or folders that the texts themselves name."""
    ours, theirs = one.folders - other.folders, other.folders - one.folders
    side_by_side = one.folder.rpartition("/")[0] == other.folder.rpartition("/")[0]
    if (one.is_instance or other.is_instance) and side_by_side and not (one.has_marked_name or other.has_marked_name):
        return bool(ours and theirs)
    return bool(ours & one.words - other.words and theirs & other.words - one.words)


def _both_state_and_differ(this: object, that: object) -> bool:
    return bool(this and that and this != that)


def _occasions_differ(one: Profile, other: Profile) -> bool:
    """This year's report does not replace last year's. A second version of it does."""
    if not (one.per_occasion or other.per_occasion):
        return False
    if _both_state_and_differ(one.marks.named_date, other.marks.named_date):
        return True
    is_revised = one.marks.version != other.marks.version or (
        one.name == other.name and (one.has_marked_name or other.has_marked_name)
    )
    return one.marks.date != other.marks.date and not is_revised


def _subjects_differ(one: Profile, other: Profile, *, dated: bool, marked: bool) -> bool:
    """Whether a reference or a name in one text stands in place of another in the other."""
    is_instance = one.is_instance or other.is_instance
    if marked and not is_instance:  # A policy may get a new owner, or a new form number.
        return False
    if _swapped(_references(one), _references(other)):
        return True
    ours, theirs = _own_names(one, other), _own_names(other, one)
    if not (ours and theirs):
        return False
    # A document keeps returning to its subject, and names its approver once.
    return is_instance or not dated or not one.title or min(max(ours.values()), max(theirs.values())) > 1


def _references(profile: Profile) -> frozenset[str]:
    found = _REFERENCE.findall(profile.text[:OPENING_CHARACTERS])
    return frozenset(reference.lower() for reference in found if not _NOT_A_REFERENCE.fullmatch(reference))


def _own_names(profile: Profile, other: Profile) -> Counter[str]:
    """How often each capitalised word occurs that the other text lacks."""
    names = {name.lower() for name in _NAME_IN_SENTENCE.findall(profile.text)} - other.words - SAYS_NOTHING
    names = {name for name in names if not name.endswith("day")}
    return Counter(word for word in _WORD.findall(profile.text.lower()) if word in names)
