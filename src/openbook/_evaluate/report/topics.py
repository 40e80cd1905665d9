"""Group weak questions by what they are about, so that one missing document shows as one line.

A question joins the group whose members are nearest on average, or starts its own. Embedders differ in what "near"
is, so the threshold is set from how alike this one finds questions that have nothing in common.
"""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from openbook._errors import OpenbookError
from openbook._evaluate.results import Topic, WeakQuestion
from openbook._models.embedders import Encoder
from openbook._text.terms import terms
from openbook._types import Problem

_GROUPED = 1000  # Embedding these takes a few seconds.
_NEAR = 0.4  # Of the way from unrelated to the same. With three small embedders, 0.3 mixed topics and 0.5 split them.
_NAME_WORDS = 3
_UNRELATED = (
    "How long should rice be boiled?",
    "Who won the match on Sunday?",
    "What does this compiler error mean?",
    "When is the rent due?",
    "Why do volcanoes erupt?",
)


def by_topic(weak: Sequence[WeakQuestion], embedder: Encoder, language: str) -> tuple[tuple[Topic, ...], list[Problem]]:
    warnings = []
    if len(weak) > _GROUPED:
        message = f"Of {len(weak):,} weak questions, the {_GROUPED:,} most asked are shown. Narrow it with --since."
        warnings.append(Problem(code="topics_cut", message=message))
        weak = weak[:_GROUPED]
    try:
        groups = _grouped(weak, embedder) if len(weak) > 1 else [[one] for one in weak]
    except OpenbookError as error:
        warnings.append(Problem(code=error.code, message=f"{error.message} So the weak questions are not grouped."))
        groups = [[one] for one in weak]
    topics = (
        Topic(name=_name(group, language), times=sum(one.times for one in group), questions=tuple(group))
        for group in groups
    )
    return tuple(sorted(topics, key=lambda topic: -topic.times)), warnings


def _grouped(weak: Sequence[WeakQuestion], embedder: Encoder) -> list[list[WeakQuestion]]:
    vectors = embedder.embed([*_UNRELATED, *(one.question for one in weak)], query=True)
    vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    probes, vectors = vectors[: len(_UNRELATED)], vectors[len(_UNRELATED) :]
    unrelated = float((probes @ probes.T)[np.triu_indices(len(probes), 1)].mean())
    groups: list[list[WeakQuestion]] = []
    means = np.zeros_like(vectors)
    for question, vector in zip(weak, vectors, strict=True):
        likeness = means[: len(groups)] @ vector
        if groups and likeness.max() >= unrelated + _NEAR * (1 - unrelated):
            joined = int(likeness.argmax())
        else:
            joined = len(groups)
            groups.append([])
        groups[joined].append(question)
        means[joined] += (vector - means[joined]) / len(groups[joined])
    return groups


def _name(group: Sequence[WeakQuestion], language: str) -> str:
    """The words that most of its questions share, as they were first written."""
    counts: Counter[tuple[str, ...]] = Counter()
    spelled: dict[tuple[str, ...], str] = {}
    for one in group:
        stems = {tuple(terms(word, language)): word for word in re.findall(r"\w[\w-]{1,29}", one.question.lower())}
        stems.pop((), None)
        counts.update(stems.keys())
        spelled = spelled | {stem: word for stem, word in stems.items() if stem not in spelled}
    shared = [stem for stem in counts if counts[stem] > 1] or list(counts)
    best = sorted(shared, key=lambda stem: (-counts[stem], -len(spelled[stem])))[:_NAME_WORDS]
    return " ".join(word for stem, word in spelled.items() if stem in best) or group[0].question[:30]
