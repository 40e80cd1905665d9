"""From what was typed, and the turns before it, to one `Question`."""

import math
from collections.abc import Sequence
from dataclasses import replace

from openbook._question import kinds, parts
from openbook._question.documents import MOST_SIDES, named_documents, specific_words, summarised, without_names
from openbook._question.follow_ups import LEANS, Thread, followed
from openbook._question.mentions import is_hasty_name, mentions_in
from openbook._question.question import Background, Kind, NamedDocument, Question, Vocabulary
from openbook._question.stories import TOLD_CHARACTERS, asking_part, shortened
from openbook._question.words import FIRST_PERSON, Word, keys_of, sought_terms, without, words_of
from openbook._text.clauses import clauses_cited, without_citations
from openbook._text.keys import question_keys
from openbook._text.language import detect_language
from openbook._text.stopwords import STOP_WORDS
from openbook._text.terms import terms
from openbook._types import Message

TURNS = 8  # How far back a chain of follow-ups is read. Each turn costs a few look-ups.
TURN_CHARACTERS = 600  # An answer says what it is about early, and the rest would only cost time.
RAREST = 6.0  # The rarity of a term in one chunk of 400. A typo must not outweigh the rest of the question.
COMMONEST = 1.0  # In a book of three chunks, a term that is in all three still counts.
UNKNOWN = 1.25  # A term that the book lacks weighs this many times the rarest one that it has.
STRESS, STRESS_IF_LONG = 0.5, 1.0  # How much more a story's question counts in search, so as not to drown in it.
BORROWED = 0.5  # What a term of the story or of an earlier turn weighs, against one of the part that asks.


def understand(typed: str, history: Sequence[Message], book: Vocabulary, *, mend: bool = True) -> Question:
    """`mend` allows spelling help, which a search by keywords or by vectors alone does without."""
    worded = book.in_own_words(typed)
    question = _single(worded, book.reworded(worded) if mend else worded, history, book, mend=mend)
    story, asked = parts.parts_of(question.text) if question.language == "en" else ("", [])
    found: list[Question] = []
    for part in asked[: parts.MOST_PARTS]:
        leans = bool(found) and not story and parts.leans(part)
        before: list[Message] = [{"role": "user", "content": one.text} for one in found if leans]
        text = f"{story} {part}".strip()
        one = _single(text, text, [*history, *before], book, mend=mend)
        # After "Which team runs Ledger?", "it" may be the team, which only the first answer names.
        is_next = leans and keys_of(found[-1].asking)[0] in ("which", "who")
        found.append(replace(one, is_indirect=one.is_indirect or is_next))
    return replace(question, typed=typed, parts=tuple(found), unasked=tuple(asked[parts.MOST_PARTS :]))


def _single(typed: str, text: str, history: Sequence[Message], book: Vocabulary, *, mend: bool) -> Question:
    earlier = [turn["content"][-TURN_CHARACTERS:] for turn in history if turn["role"] == "user"]
    earlier = list(map(book.in_own_words, [turn for turn in earlier if not kinds.is_small_talk(turn)][-TURNS:]))
    before: Thread | None = None
    for turn in earlier:
        before = _thread(before, book.reworded(turn) if mend else turn, book)
    thread = _thread(before, text, book)

    language = _language(text, book)
    named, unread = thread.named[:MOST_SIDES], thread.named[MOST_SIDES:]
    asking = asking_part(thread.question, language)
    kind, subject = _kind(asking, named)
    if kind == "comparison" and len(named) == 1 and len(named[0].documents) > 1 and kinds.two_sides(asking):
        named = ()  # In "the US and Canada stipend", the name is what the sides share.
    is_long = len(text) > TOLD_CHARACTERS
    stress = STRESS_IF_LONG if is_long else STRESS
    stressed = (Background(text=asking, weight=stress),) if asking != thread.question else ()
    standalone = asking if is_long else thread.question
    if thread.subject:
        standalone = f"{before.standalone} {standalone}" if before and not thread.focus else thread.standalone
    if kind == "summary" and not named and (found := summarised(subject, book)):
        named = (found,)
    about = without_names(thread.question, thread.named) if named else thread.question
    if kind == "comparison" and named:
        about = kinds.compared(about)
    if not terms(about, language) and kind == "comparison":
        kind = "summary"
    question = Question(
        typed=typed,
        worded=typed,
        text=text,
        terms=(*_sought(text, book), *(book.look_alikes(text) if mend else ())),
        standalone=standalone,
        with_story="",
        of_edition=thread.with_subject(asking),
        for_reading="",
        weights={},
        language=language,
        earlier=tuple(earlier),
        kind="small talk" if kinds.is_small_talk(typed) else kind,
        helping_words=(*stressed, *_history_words(thread, earlier, history)),
        helping_meaning=(*stressed, *_history_meaning(thread, earlier, history, text)),
        focus=without_names(thread.focus, thread.named),
        named=named,
        unread=unread,
        subject=subject,
        is_indirect=language == "en" and parts.is_indirect(asking),
        listed=parts.listed_subject(asking),
        wants_all=parts.wants_all(asking),
    )
    question = _about(question, replace(thread, question=about if terms(about, language) else thread.question), book)
    sides = kinds.two_sides(about) if kind == "comparison" and not named else None
    if not sides:
        return question
    each = (
        _side(question, _less(about, other), kinds.words_between(about, own), book)
        for own, other in (sides, sides[::-1])
    )
    return replace(question, sides=tuple(each))


def _sought(text: str, book: Vocabulary) -> tuple[str, ...]:
    return (*terms(text, book.language), *question_keys(text), *book.synonym_terms(text))


def _side(question: Question, text: str, focus: str, book: Vocabulary) -> Question:
    sought = _sought(text, book)
    alone = replace(question, typed=text, text=text, terms=sought, standalone=text, focus=focus, is_indirect=False)
    return _about(alone, Thread(question=text), book)


def _less(text: str, side: Sequence[Word]) -> str:
    return " ".join(dict.fromkeys(kinds.compared(without(text, side)).rstrip("?").split()))


def _thread(before: Thread | None, turn: str, book: Vocabulary) -> Thread:
    named = named_documents(turn, book, compares=kinds.compares(asking_part(turn, book.language)))
    turn = shortened(turn, book.language, lambda sentence: _worth(sentence, book))
    if before and named and not terms(without_names(turn, named), book.language):
        # "And the Birch lease?" asks the last question again.
        question = without_names(before.question, before.named)
        return replace(before, question=question, named=named, focus="", leaning=LEANS)
    thread = followed(before, turn, book)
    if named or thread.leaning or not before:
        return replace(thread, named=named or thread.named)
    # "And the rent?" stays with the lease that was named last. "And the gym?" does not.
    own = [word.text for word in words_of(turn) if sought_terms(word.text, book.language)]
    documents = {document for one in thread.named for document in one.documents}
    stays = documents and any(documents.intersection(book.mentioning(word, 100)) for word in own)
    return thread if stays else replace(thread, named=())


def _worth(sentence: str, book: Vocabulary) -> float:
    """How much a sentence of a story has in common with the book, for its length."""
    known = [rarity for term in set(sought_terms(sentence, book.language)) if (rarity := book.rarity(term)) < math.inf]
    return sum(known) / math.sqrt(len(sentence))


def _kind(text: str, named: Sequence[NamedDocument]) -> tuple[Kind, str]:
    """The kind and, for a summary, its subject."""
    subject = kinds.summary_subject(text)
    if subject is not None:
        return "summary", specific_words(subject, "en")
    contents = kinds.contents_subject(text)
    if len(named) == 1 and contents and not terms(without_names(contents, named)):
        return "summary", contents
    if len(named) > 1 or kinds.compares(text):
        return "comparison", ""
    return "lookup" if kinds.counted_word(text) is None else "count", ""


def _about(question: Question, thread: Thread, book: Vocabulary) -> Question:
    """The question, with all that a reader needs to know of what this thread asks."""
    language = question.language
    asking = asking_part(thread.question, language)
    uncited = without_citations(asking)
    mentions = mentions_in(uncited, language, lambda word: language == "en" and is_hasty_name(word, book))
    borrowed = _weights(sought_terms(thread.standalone, language), book, language)
    own = _weights(sought_terms(question.focus or asking, language), book, language)
    return replace(
        question,
        with_story=thread.standalone,
        for_reading=asking,
        carried=frozenset(terms(" ".join(thread.subject), language)),
        asking=asking,
        form=kinds.form_of(asking),
        weights={term: BORROWED * weight for term, weight in borrowed.items()} | own,
        mentions=(*mentions, *thread.mentions),
        told=tuple(one for one in mentions_in(thread.question.replace(asking, ""), language) if one.kind == "name"),
        is_personal=not FIRST_PERSON.isdisjoint(keys_of(thread.question)),
        clauses=tuple(key.removeprefix("§") for key in clauses_cited(asking)),
    )


def _weights(asked: Sequence[str], book: Vocabulary, language: str) -> dict[str, float]:
    if language != book.language:  # The index has other stems.
        return dict.fromkeys(asked, COMMONEST)
    rarities = {term: book.rarity(term) for term in asked}
    unknown = UNKNOWN * max((rarity for rarity in rarities.values() if rarity < math.inf), default=RAREST)
    return {
        term: min(max(min(rarity, unknown), COMMONEST), RAREST)
        for term, rarity in rarities.items()
        # Most pairs of Chinese characters straddle two words, so it means nothing that the book lacks one.
        if rarity < math.inf or not (len(term) == 2 and term >= "\u3040")
    }


def _language(text: str, book: Vocabulary) -> str:
    """The book's, unless the question looks like another's, and so does the passage that it matches best."""
    keys = set(keys_of(text))
    own = len(keys & STOP_WORDS.get(book.language, frozenset()))
    rivals = {language for language, words in STOP_WORDS.items() if len(keys & words) > own}
    if not rivals and (own or text.isascii()):
        return book.language
    found = [detect_language(passage) for passage in book.passages(terms(text, book.language), 1)]
    return found[0] if found and (found[0] in rivals or found[0] == detect_language(text)) else book.language


def _last_answer(history: Sequence[Message]) -> str:
    return next((turn["content"][:TURN_CHARACTERS] for turn in reversed(history) if turn["role"] == "assistant"), "")


def _history_words(thread: Thread, earlier: Sequence[str], history: Sequence[Message]) -> tuple[Background, ...]:
    turns = [*zip(reversed(earlier), (0.5, 0.25), strict=False), (_last_answer(history), 0.5)]
    if thread.focus or thread.subject:  # The thread holds what is left of the earlier questions.
        turns = [(thread.standalone, 0.75), turns[-1]]
    return tuple(Background(text=text, weight=weight * thread.leaning) for text, weight in turns if thread.leaning)


def _history_meaning(
    thread: Thread, earlier: Sequence[str], history: Sequence[Message], text: str
) -> tuple[Background, ...]:
    together = thread.standalone if thread.focus else " ".join([*earlier[-2:], text])
    turns = [(_last_answer(history), 0.5), (together, 1.3)]
    return tuple(
        Background(text=one, weight=weight * thread.leaning) for one, weight in turns if one and thread.leaning
    )
