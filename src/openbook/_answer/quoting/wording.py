"""Put a question as the small models can best match it with the passages at hand."""

from collections.abc import Mapping, Sequence

from openbook._answer.quoting.passages import Piece
from openbook._question.mentions import mentions_in
from openbook._question.question import Question
from openbook._question.words import content_words, find, is_number, keys_of, without_phrase, words_of
from openbook._text.abbreviations import ABBREVIATIONS
from openbook._text.names import other_names
from openbook._text.terms import terms


def in_the_documents_words(text: str, question: Question, pieces: Sequence[Piece], editions: Mapping[str, str]) -> str:
    """The models can't tell that 2026-03-08 is 8 March 2026, and don't see the front matter that gave an alias."""
    for said in sorted(set(editions.values())):  # The search has already chosen by these words.
        if not any(said in piece.unit.text.casefold() for piece in pieces):
            text = without_phrase(text, said) or text
    for outline in dict.fromkeys(piece.outline for piece in pieces):
        for name in other_names(outline.source.metadata):
            at = text.casefold().find(name.casefold())
            is_whole = at >= 0 and set(keys_of(name)) <= set(keys_of(text))
            if is_whole and outline.source.title and outline.vocabulary.isdisjoint(terms(name, question.language)):
                text = text[:at] + outline.source.title + text[at + len(name) :]
    for short, long in ABBREVIATIONS.items():  # Search has put the meaning after it, and that alone reads better.
        for written in (short, short.upper()):
            text = text.replace(f"{written} ({long})", long)
    for asked in question.mentions:
        if asked.kind in ("date", "identifier"):
            found = (one for piece in pieces for one in mentions_in(piece.in_context, question.language))
            same = next((one for one in found if one.kind == asked.kind and one.keys & asked.keys), asked)
            text = text.replace(asked.text, same.text)
    return text


def without_polarity(question: Question, pieces: Sequence[Piece]) -> str:
    """Asked whether "Dogs are not allowed" answers "Can I bring my dog?", the model says no, as the answer is."""
    if question.form != "yes or no":
        return question.for_reading
    leader = max(pieces, key=lambda piece: piece.priority, default=None)
    beside = (p for p in pieces if leader and p.outline is leader.outline and p.unit.block == leader.unit.block)
    written = {key for piece in beside for key in keys_of(piece.unit.text)}
    # With the subject of an earlier turn, the model would say yes even if the text lacked all that is new.
    is_written = any(written & {word.key, f"un{word.key}"} for word in content_words(question.for_reading, "en"))
    text = question.with_story if question.carried and is_written else question.for_reading
    words, known = words_of(text), frozenset[str]().union(*(piece.near for piece in pieces))
    aside = find([word.key for word in words], ("that i", "which i"))
    about = content_words(text[: words[aside.start].start] if aside else text, "en")
    if question.is_personal:  # The rule does not depend on the asker's own amounts and places.
        about = [w for w in about if (w.text.islower() and not is_number(w.key)) or known.issuperset(terms(w.text))]
    named = (f"un{word.key}" if f"un{word.key}" in written else word.text for word in about)
    return f"What is the rule on {' '.join(named)}?" if about else question.for_reading
