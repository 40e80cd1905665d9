"""Keep the book's synonyms, and suggest more from questions that were refused and then asked again with success."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from openbook._catalog import audit, facts, synonyms, traces
from openbook._catalog.synonyms import Groups
from openbook._errors import OpenbookError, UsageError
from openbook._limits import SYNONYM_CHARACTERS, SYNONYMS_OF_ONE_WORD
from openbook._question.words import content_words, keys_of, without
from openbook._scope import storable
from openbook._search.synonyms import spelling_of
from openbook._text.terms import terms
from openbook._wiring import Wiring

RETRY_SECONDS = 600  # Later than this, an asker has moved on.
RETRIES = 3  # Refusals before a success that may be tries at the same question.
PHRASE_WORDS = 3  # A longer difference is another question.


@dataclass(frozen=True, kw_only=True, slots=True)
class Suggestion:
    """`words` are the refused ones and those that worked. `refused` and `answered` are the latest such questions."""

    words: tuple[str, str]
    times: int
    refused: str
    answered: str


class Synonyms:
    """Get this from `Book.synonyms`. A change counts at once, with no sync."""

    def __init__(self, wiring: Wiring, who: str) -> None:
        self._wiring, self._who = wiring, who

    def add(self, *words: str) -> tuple[str, ...]:
        """Make these words or phrases mean the same, and return their group. Groups that share one are joined."""
        given = _phrases(words)
        with self._wiring.store.writing() as db:
            language, groups = facts.settings(db).language or "en", synonyms.load(db)
            new = {spelling_of(phrase, language): phrase for phrase in given}
            if len(new) < 2:
                raise _bad("These are forms of one word, which search already treats alike. Name two that differ.")
            joined = [group for group in groups if any(spelling_of(phrase, language) in new for phrase in group)]
            whole = {spelling_of(phrase, language): phrase for group in joined for phrase in group} | new
            if len(whole) > SYNONYMS_OF_ONE_WORD:
                raise _bad(f"A group holds at most {SYNONYMS_OF_ONE_WORD} synonyms, and this would have {len(whole)}.")
            synonyms.save(db, [*(group for group in groups if group not in joined), tuple(whole.values())])
            audit.note(db, self._who, "synonyms add", detail=", ".join(given))
        return tuple(whole.values())

    def list(self) -> Groups:
        with self._wiring.store.reading() as db:
            return synonyms.load(db)

    def remove(self, word: str) -> None:
        """Take one word or phrase out of its group."""
        with self._wiring.store.writing() as db:
            language, groups = facts.settings(db).language or "en", synonyms.load(db)
            gone = spelling_of(word, language)
            left = tuple(tuple(one for one in group if spelling_of(one, language) != gone) for group in groups)
            if left == groups:
                message = f"{word!r:.80} is no synonym. `openbook synonyms list` shows them."
                raise OpenbookError(message, code="not_found")
            synonyms.save(db, left)
            audit.note(db, self._who, "synonyms remove", detail=storable(word))

    def suggest(self) -> tuple[Suggestion, ...]:
        """Pairs to consider, commonest first. It adds none: "Norway" may have worked where "Japan" rightly didn't."""
        self._wiring.recorder.flush()
        with self._wiring.store.reading() as db:
            language = facts.settings(db).language or "en"
            known = [{spelling_of(phrase, language) for phrase in group} for group in synonyms.load(db)]
            retries = [*_retries(traces.since(db))]
        self._wiring.recorder.note(audit.entry(self._who, "synonyms suggest"))
        found: dict[tuple[object, ...], Suggestion] = {}
        for refused, answered in reversed(retries):
            words = _swapped(refused, answered, language)
            key = tuple(spelling_of(phrase, language) for phrase in words or ())
            if words and not any(group.issuperset(key) for group in known):
                times = found[key].times + 1 if key in found else 1
                found[key] = Suggestion(words=words, times=times, refused=refused, answered=answered)
        return tuple(sorted(found.values(), key=lambda one: (-one.times, one.words)))


def _phrases(words: tuple[str, ...]) -> list[str]:
    if not all(isinstance(word, str) for word in words):
        raise _bad(f'Synonyms are texts, as in add("PTO", "annual leave"); got {words!r:.80}.')
    phrases = [" ".join(part.split()) for word in words for part in storable(word).split(",") if part.strip()]
    if len(phrases) < 2:
        raise _bad('Name two or more words, with a phrase in quotes: `openbook synonyms add PTO "annual leave"`.')
    for phrase in phrases:
        if len(phrase) > SYNONYM_CHARACTERS:
            raise _bad(f"A synonym has at most {SYNONYM_CHARACTERS} characters; {phrase!r:.40}… has more.")
        if not terms(phrase):
            raise _bad(f"{phrase!r} is too common to be searched for. If it is part of a phrase, put that in quotes.")
    return phrases


def _retries(newest_first: Iterator[traces.TraceRow]) -> Iterator[tuple[str, str]]:
    """Each refused question, with the next one of its asker that was answered and not voted down."""
    answered: dict[str, traces.TraceRow] = {}
    tries: dict[str, int] = defaultdict(int)
    for row in newest_first:
        asker = repr((row.body.get("who"), row.body["names"]))
        if row.body["kind"] != "ask":
            continue
        if not row.body["refusal"]:
            answered[asker], tries[asker] = row, 0
        elif (later := answered.get(asker)) and later.body["answer"] and later.verdict != "down":
            tries[asker] += 1
            if tries[asker] <= RETRIES and later.started - row.started <= RETRY_SECONDS * 1_000_000:
                yield row.body["question"], later.body["question"]


def _swapped(refused: str, answered: str, language: str) -> tuple[str, str] | None:
    """The one phrase in which two questions differ. Numbers have no synonyms."""
    old, new = (content_words(question, language) for question in (refused, answered))
    one, two = ([spelling_of(word.text, language) for word in words] for words in (old, new))
    steps = SequenceMatcher(None, one, two, autojunk=False).get_opcodes()
    swaps = [(old[a:b], new[c:d]) for step, a, b, c, d in steps if step == "replace"]
    if len(swaps) != 1 or max(map(len, swaps[0])) > PHRASE_WORDS:
        return None
    before, after = swaps[0]
    words = refused[before[0].start : before[-1].end], answered[after[0].start : after[-1].end]
    # With no other subject in common, only an unchanged frame shows that it is the same question.
    has_frame = keys_of(without(refused, before)) == keys_of(without(answered, after))
    is_same = has_frame or any(step[0] == "equal" for step in steps)
    return words if is_same and not any(phrase[0].isdecimal() for phrase in words) else None


def _bad(message: str) -> UsageError:
    return UsageError(message, code="bad_argument")
