"""Store, list, edit, confirm and remove corrections."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from openbook import _limits
from openbook._catalog import access, audit, corrections, reading
from openbook._catalog.audiences import Audiences, names_since
from openbook._catalog.corrections import Overruled, Row
from openbook._catalog.scoping import CORRECTIONS, is_correction
from openbook._catalog.store import Transaction
from openbook._errors import OpenbookError, UsageError
from openbook._owner import erasing
from openbook._question.validation import checked_question
from openbook._scope import (
    EVERYONE,
    OWNER,
    Condition,
    Rules,
    Scope,
    iso_time,
    readers_in_words,
    readers_shown,
    rules_of,
    storable,
)
from openbook._trace import Trace
from openbook._types import Allow, Answer, Citation, Correction, Problem
from openbook._wiring import Wiring

_UNNAMED = (
    "It names no readers, and the book now has restrictions, so only the owner gets it. "
    "Name them with `openbook corrections edit {number} --allow WHO`, where WHO may be everyone."
)
_STALE = "It overrules {page}, which {fate}. Check it, then `openbook corrections confirm {number}`, edit or remove."


class _Watch(NamedTuple):
    """What a review finds that a correction overrules."""

    pages: Sequence[str]
    passages: Sequence[Citation]


class Corrections:
    """A book's corrections. Get this from `Book.corrections`. An `id` is "@corrections/3", or just 3."""

    def __init__(self, wiring: Wiring, who: str) -> None:
        self._wiring, self._who = wiring, who

    def list(self) -> tuple[Correction, ...]:
        """Newest first."""
        with self._wiring.store.reading() as db:
            return listed(db, corrections.every(db, OWNER))

    def edit(
        self,
        id: str | int,
        *,
        question: str | None = None,
        answer: str | None = None,
        allow: Allow | None = None,
        overrules: Sequence[str] | None = None,
        expect: str | None = None,
    ) -> Correction:
        """Change what is given. A new question or answer is a new version, and counts as a review."""
        if (question, answer, allow, overrules, expect) == (None,) * 5:
            raise UsageError("Give a new question, answer, readers or pages to overrule.", code="bad_argument")
        with self._wiring.store.reading() as db:
            old = _row(db, id)
        question = old.question if question is None else _checked_question(question)
        answer = old.answer if answer is None else _checked_answer(answer)
        if expect is None and old.expect and old.expect.casefold() in answer.casefold():
            expect = old.expect
        expect, rules = _checked_expect(expect, answer), None if allow is None else rules_of(allow)
        if overrules is None and (question, answer) != (old.question, old.answer):
            overrules = self._pages_now(old, question)
        watch = None if overrules is None else _watch(self._wiring, question, answer, overrules)
        with self._wiring.store.writing() as db:
            old = _row(db, id)
            if (question, answer, expect) != (old.question, old.answer, old.expect):
                corrections.write(db, old.id, question=question, answer=answer, author=self._who, expect=expect)
            return _settled(db, self._who, "corrections edit", old.id, rules, watch)

    def confirm(self, id: str | int) -> Correction:
        """Say that it still holds against its pages as they are now."""
        with self._wiring.store.reading() as db:
            old = _row(db, id)
        watch = _watch(self._wiring, old.question, old.answer, self._pages_now(old, old.question))
        with self._wiring.store.writing() as db:
            return _settled(db, self._who, "corrections confirm", _row(db, id).id, None, watch)

    def remove(self, id: str | int, *, erase: bool = False) -> None:
        """It stops answering at once. `erase` also destroys its history, and works on one that was removed before."""
        with self._wiring.store.reading() as db:
            name = _name(id) if erase and not reading.unknown_documents(db, {_name(id)}) else _row(db, id).document
        erasing.remove(self._wiring, self._who, name, erase=erase)

    def _pages_now(self, old: Row, question: str) -> Sequence[str]:
        """The same pages, unless one has gone: it may only have moved."""
        with self._wiring.store.reading() as db:
            pages, rules = corrections.overruled(db, [old.id])[old.id], Audiences(db).rules(old.readers)
        kept = [str(page.document) for page in pages if page.is_current]
        if question != old.question:
            return _pages_behind(self._wiring, question, rules)
        return kept if kept and len(kept) == len(pages) else [*kept, *_pages_behind(self._wiring, question, rules)]


def correct(
    wiring: Wiring,
    who: str,
    question: str,
    answer: str,
    *,
    allow: Allow | None,
    overrules: Sequence[str] | None,
    expect: str | None,
) -> Correction:
    from openbook._answer.correcting.matching import plain

    question, answer = _checked_question(question), _checked_answer(answer)
    expect, rules = _checked_expect(expect, answer), None if allow is None else rules_of(allow)
    with wiring.store.reading() as db:
        _require_readers(db, rules)  # Before the models are loaded.
    pages = _pages_behind(wiring, question, rules or ()) if overrules is None else overrules
    watch = _watch(wiring, question, answer, pages)
    with wiring.store.writing() as db:
        _require_readers(db, rules)
        audiences = Audiences(db)
        same = (
            row.id
            for row in corrections.every(db, OWNER)
            if plain(row.question) == plain(question)
            and (row.named is None or audiences.rules(row.named) == (rules or ()))
        )
        found = next(same, None) or corrections.create(db)
        corrections.write(db, found, question=question, answer=answer, author=who, expect=expect)
        return _settled(db, who, "correct", found, rules, watch)


def listed(db: Transaction, rows: Sequence[Row]) -> tuple[Correction, ...]:
    if not rows:
        return ()
    audiences, pages = Audiences(db), corrections.overruled(db, [row.id for row in rows])
    unnamed = {row.id for row in _held_among(db, rows)}
    successors = _successors_in(db)
    newer = {one: successors([page.version for page in pages[one] if not page.is_changed]) for one in pages}
    return tuple(
        Correction(
            id=row.document,
            version=row.version,
            question=row.question,
            answer=row.answer,
            expect=row.expect,
            author=row.author,
            date=iso_time(row.since),
            readers=((),) if is_held else readers_shown(audiences.rules(row.readers)),
            overrules=tuple(page.document for page in pages[row.id] if page.document),
            review=_review(row, pages[row.id], newer.get(row.id, {}), is_held=is_held),
        )
        for row in rows
        for is_held in [row.id in unnamed]
    )


def to_review(db: Transaction) -> list[Problem]:
    return [problem for one in listed(db, corrections.every(db, OWNER)) for problem in one.review]


def held(db: Transaction) -> list[Problem]:
    """That part of `to_review` which needs no search for new editions."""
    rows = _held_among(db, corrections.every(db, OWNER))
    return [problem for row in rows for problem in _review(row, (), {}, is_held=True)]


def _held_among(db: Transaction, rows: Sequence[Row]) -> list[Row]:
    unnamed = [row for row in rows if row.named is None]
    return unnamed if unnamed and access.has_readers(db) else []


def _review(row: Row, pages: Sequence[Overruled], newer: Mapping[str, str], *, is_held: bool) -> tuple[Problem, ...]:
    number = row.document.rpartition("/")[2]
    found = [("correction_held", _UNNAMED.format(number=number))] if is_held else []
    for page in (page for page in pages if page.is_changed):
        fate = "has changed" if page.is_current else "is gone" if page.document else "was erased"
        found.append(("correction_stale", _STALE.format(page=page.document or "a page", fate=fate, number=number)))
    watched = {page.document for page in pages}
    for edition in sorted(newer.keys() - watched):
        fate = f"has given way to {edition}"
        found.append(("correction_stale", _STALE.format(page=newer[edition], fate=fate, number=number)))
    return tuple(Problem(document=row.document, code=code, message=message) for code, message in found)


def _settled(
    db: Transaction, who: str, action: str, correction: int, rules: Rules | None, watch: _Watch | None
) -> Correction:
    warnings = _unknown_names(db, rules)
    corrections.set_readers(db, correction, rules)
    if watch:
        corrections.overrule(db, correction, *watch)
    [found] = listed(db, [row for row in corrections.every(db, OWNER) if row.id == correction])
    audit.note(db, who, action, [found.id], "" if rules is None else f"allow {readers_in_words(rules)}")
    return replace(found, warnings=warnings)


def _unknown_names(db: Transaction, rules: Rules | None) -> tuple[Problem, ...]:
    """A misspelt reader would leave the wrong answer standing, while the owner's own try gets the correction."""
    names = {name for names in rules or () for name in names} - {EVERYONE}
    unknown = sorted(names - names_since(db, -1)) if names else ()
    message = "No document is open to the name {!r}. Check its spelling: only askers who hold it get the correction."
    return tuple(Problem(code="unknown_name", message=message.format(name)) for name in unknown)


def _successors_in(db: Transaction) -> Callable[[Sequence[int]], dict[str, str]]:
    from openbook._search.copies import CopyFinder, families_in

    families = cache(lambda: families_in(db, OWNER))
    return CopyFinder(db, OWNER, {}, lambda key: families().get(key, ())).successors


def _watch(wiring: Wiring, question: str, answer: str, pages: Sequence[str]) -> _Watch:
    """These pages and the editions that have taken their place, with what each answers by itself."""
    from openbook._answer.correcting.overruling import replaced

    with wiring.store.reading() as db:
        versions = _checked_versions(db, pages)
        pages = list(dict.fromkeys([*pages, *_successors_in(db)(versions)]))
    alone = (Scope(names=None, conditions=(Condition(key="document", operator="in", values=(one,)),)) for one in pages)
    olds, language = (_uncorrected(wiring, question, scope) for scope in alone), wiring.settings().language or "en"
    return _Watch(pages, [cited for old in olds for cited in replaced(old, question, answer, language)])


def _pages_behind(wiring: Wiring, question: str, readers: Rules) -> list[str]:
    """What its readers would be shown without it.

    If their names alone find no answer, the whole book's counts too: they may hold further names, which open the page.
    """
    names = frozenset({EVERYONE, *(name for names in readers for name in names)})
    behind: list[Citation] = []
    for scope in (Scope(names=names), OWNER) if readers and all(readers) else (OWNER,):
        answer = _uncorrected(wiring, question, scope)
        behind += answer.citations or (() if behind else answer.nearest[:1])
        if answer.citations:
            break
    return list(dict.fromkeys(one.document for one in behind))


def _uncorrected(wiring: Wiring, question: str, scope: Scope) -> Answer:
    """The built-in reader decides, so that this costs no LLM's tokens."""
    settings = wiring.settings()
    answerer = wiring.answerer(settings)
    plain = replace(answerer, writing=replace(answerer.writing, llm=None), matcher=None)
    searcher = wiring.searcher(settings, scope, for_answers=True)
    *_, answer = plain.stream(question, searcher=searcher, history=(), trace=Trace(question=question))
    assert isinstance(answer, Answer)
    return answer


def _require_readers(db: Transaction, rules: Rules | None) -> None:
    if rules is None and access.has_readers(db):
        raise UsageError(
            "This book keeps some documents from some people, so a correction must name its readers. "
            "Give --allow WHO, where WHO may be everyone.",
            code="readers_needed",
        )


def _name(id: str | int) -> str:
    return f"{CORRECTIONS}/{storable(str(id)).removeprefix(f'{CORRECTIONS}/')}"


def _row(db: Transaction, id: str | int) -> Row:
    for row in corrections.every(db, OWNER):
        if row.document == _name(id):
            return row
    raise OpenbookError(f"There is no correction {id!r:.80}. `openbook corrections list` shows them.", code="not_found")


def _checked_question(question: str) -> str:
    question = " ".join(checked_question(question).split())
    if len(question) > _limits.CORRECTED_QUESTION_CHARACTERS:
        message = f"A corrected question holds at most {_limits.CORRECTED_QUESTION_CHARACTERS} characters. Shorten it."
        raise UsageError(message, code="too_large")
    if not any(map(str.isalnum, question)):
        raise UsageError("The question has no words. Write it as someone would ask it.", code="bad_question")
    return question


def _checked_answer(answer: str) -> str:
    if not isinstance(answer, str) or not storable(answer).strip():
        raise UsageError("The answer is empty. Give it as a text.", code="bad_argument")
    if len(answer) > _limits.CORRECTION_CHARACTERS:
        message = f"A correction holds at most {_limits.CORRECTION_CHARACTERS:,} characters. Add more as a document."
        raise UsageError(message, code="too_large")
    return storable(answer).strip()


def _checked_expect(expect: str | None, answer: str) -> str | None:
    if expect and (not isinstance(expect, str) or expect.strip().casefold() not in answer.casefold()):
        raise UsageError(f"The answer does not hold {expect!r:.80}. Expect some words of it.", code="bad_argument")
    return (expect and expect.strip()) or None


def _checked_versions(db: Transaction, pages: Sequence[str]) -> list[int]:
    if isinstance(pages, str) or not all(isinstance(page, str) and not is_correction(page) for page in pages):
        raise UsageError("`overrules` is a list of documents' ids. A correction is none.", code="bad_argument")
    return [reading.version_id(db, OWNER, page, None) for page in pages]
