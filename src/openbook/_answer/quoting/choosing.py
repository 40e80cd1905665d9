"""Choose the passages that may answer: rank the hits' sentences, grow the best, and have the reader judge those.

Judging takes most of an answer's time, so it goes two passages at a time, and stops once one is likely enough.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from openbook._answer.evidence import Quoted
from openbook._answer.quoting.confidence import by_reading, by_words
from openbook._answer.quoting.near_misses import NearMisses
from openbook._answer.quoting.passages import Passage, Piece, grown, pieces_of
from openbook._answer.quoting.wording import in_the_documents_words, without_polarity
from openbook._cancelling import stop_if_cancelled
from openbook._errors import OpenbookError
from openbook._models.embedders import Encoder
from openbook._models.reader import Reader, Reading
from openbook._question.question import Question
from openbook._text.terms import terms

HITS_READ = 6  # On everyday questions, the seventh and eighth add one right passage in a hundred.
MOST_RANKED = 28  # Pieces: about what six hits of prose hold.
MOST_EMBEDDED = 10
ROUNDS, AT_A_TIME = 2, 2  # A fixed number, so that an answer does not depend on the machine's cores.
SURE = 0.6  # No more passages are judged after one this likely.
HOPELESS = 7.0  # In priority: so far behind the leader, a passage is not worth judging.
ON_THE_SUBJECT = 0.6  # Of the share of an earlier turn's subject that the leading passage holds.
HIT_WEIGHT = 3.0  # Of the search's score, against the ranker's logit. Anything from 2 to 4 does as well.
ATTENTION_WEIGHT, RANKER_WEIGHT = 2.0, 0.5  # In choosing among the sentences of one passage.


@dataclass(frozen=True, kw_only=True, slots=True)
class Shortlist:
    """`asked` is the question as the reader is asked it."""

    asked: str
    passages: tuple[Passage, ...]
    is_by_words: bool


def shortlist(
    question: Question,
    hits: Sequence[Quoted],
    editions: Mapping[str, str],
    *,
    reader: Reader | None,
    embedder: Encoder | None,
) -> Shortlist:
    """Near misses are among the passages, marked. With no `reader`, shared words and the embedder do the ranking."""
    best = max((hit.score for hit in hits), default=0.0)
    near = [hit for rank, hit in enumerate(hits[:HITS_READ]) if rank < 2 or HIT_WEIGHT * (best - hit.score) <= HOPELESS]
    pieces = pieces_of(near, question.language)
    pieces = NearMisses(question, pieces, editions).marked()
    told = in_the_documents_words(question.with_story, question, pieces, editions)
    pieces.sort(key=lambda piece: (bool(piece.miss), -_overlap(question, piece)))
    if reader:
        pieces = _kept(question, pieces, MOST_RANKED)
        logits = reader.rank(told, [piece.in_context for piece in pieces])
        pieces = [
            replace(piece, relevance=logit, priority=logit + HIT_WEIGHT * piece.hit.score)
            for piece, logit in zip(pieces, logits, strict=True)
        ]
    else:
        pieces = _kept(question, pieces, MOST_EMBEDDED)
        pieces = [
            replace(piece, relevance=alike, priority=alike + 3 * _overlap(question, piece))
            for piece, alike in zip(pieces, _likeness(told, pieces, embedder), strict=True)
        ]
    asked = in_the_documents_words(without_polarity(question, pieces), question, pieces, editions)
    return Shortlist(asked=asked, passages=tuple(grown(pieces)), is_by_words=reader is None)


def contenders(question: Question, listed: Shortlist) -> list[Passage]:
    """The passages that may be judged."""
    apt = [passage for passage in listed.passages if not passage.seed.miss]
    if listed.passages and (leader := listed.passages[0].seed).miss:
        # After "shipping to Norway", the hotel cap in Lisbon is no answer on shipping to Lisbon.
        subject = leader.near & question.weights.keys()
        apt = [passage for passage in apt if not subject or subject & passage.near]
        if listed.is_by_words:  # Only a reader can tell a passage that answers for all from one beside the point.
            apt = [one for one in apt if one.seed.near.issuperset(terms(leader.miss.asked, question.language))]
    if question.carried and apt:  # The reader is asked only "Is it paid?", and would say yes to any pay.
        held = [question.coverage(question.carried & passage.near) for passage in apt]
        apt = [passage for passage, share in zip(apt, held, strict=True) if share >= ON_THE_SUBJECT * held[0]]
    apt = apt[: ROUNDS * AT_A_TIME]
    return [passage for passage in apt if apt[0].seed.priority - passage.seed.priority <= HOPELESS]


def readings(listed: Shortlist, passages: Sequence[Passage], reader: Reader) -> list[Reading]:
    def opening(first: Piece) -> str:
        return f"{first.place}: {first.lead}".strip(": ")

    stop_if_cancelled()
    return reader.read(listed.asked, [(opening(one.pieces[0]), [p.as_prose for p in one.pieces]) for one in passages])


def judged(question: Question, listed: Shortlist, reader: Reader) -> list[Passage]:
    """The passages that were judged, with their confidence, best first."""
    apt = contenders(question, listed)
    if listed.is_by_words:  # Shared words say whether the best is good enough, but the embedder ranks better.
        return [
            replace(one, confidence=by_words(question, one.seed), shares=_softmax([p.priority for p in one.pieces]))
            for one in apt
        ]
    done: list[Passage] = []
    while len(done) < len(apt) and not any(passage.confidence >= SURE for passage in done):
        batch = apt[len(done) :][:AT_A_TIME]
        for passage, reading in zip(batch, readings(listed, batch, reader), strict=True):
            confidence = by_reading(question, passage, listed.passages[0].seed, reading)
            done.append(replace(passage, confidence=confidence, shares=_shares(passage, reading)))
    return sorted(done, key=lambda passage: -passage.confidence)


def _kept(question: Question, pieces: Sequence[Piece], most: int) -> list[Piece]:
    """The first of them, and the likeliest near miss too: a refusal says what that one is about."""
    closest = max(pieces[most:], key=lambda piece: _overlap(question, piece), default=None)
    return [*pieces[:most], *([closest] if closest and closest.miss else [])]


def _shares(passage: Passage, reading: Reading) -> tuple[float, ...]:
    ranks = np.array([piece.relevance for piece in passage.pieces])
    return _softmax((ATTENTION_WEIGHT * np.log(reading.attention) + RANKER_WEIGHT * ranks).tolist())


def _softmax(scores: Sequence[float]) -> tuple[float, ...]:
    odds = [math.exp(score - max(scores)) for score in scores]
    return tuple(one / sum(odds) for one in odds)


def _overlap(question: Question, piece: Piece) -> float:
    """What can be told without a model."""
    own, near, around = (question.coverage(present) for present in (piece.own, piece.near, piece.around))
    return 0.3 * own + 0.3 * near + 0.4 * around - 0.08 * math.log2(1 + piece.rank)


def _likeness(asked: str, pieces: Sequence[Piece], embedder: Encoder | None) -> list[float]:
    """Each embedder has its own range of cosines, so only their spread is used."""
    # The search went on without an embedder that is down, and has warned of it. So can this.
    with suppress(OpenbookError):
        if embedder and pieces:
            vectors = embedder.embed([piece.in_context for piece in pieces])
            cosines = (
                vectors @ embedder.embed([asked], query=True)[0] / np.maximum(np.linalg.norm(vectors, axis=1), 1e-9)
            )
            return [float(value) for value in (cosines - cosines.mean()) / max(float(cosines.std()), 1e-6)]
    return [0.0] * len(pieces)
