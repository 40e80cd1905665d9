"""The files that measuring writes: a saved run, RAGAS samples, TREC runs, drafted questions and HTML pages."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias
from urllib.parse import quote

from openbook._catalog.disk import storage_error
from openbook._errors import UsageError
from openbook._evaluate.eval.metrics import relevant_documents
from openbook._evaluate.golden import spreadsheets
from openbook._evaluate.output import page
from openbook._evaluate.output.layout import Section
from openbook._evaluate.results import Evaluation
from openbook._types import FilePath

if TYPE_CHECKING:
    from openbook._evaluate.eval.scoring import Outcome

Target: TypeAlias = FilePath | None


def check_targets(*, files: Iterable[Target], folder: Target = None, spared: object = None) -> None:
    """Refuse a bad path before the long run, and not after it."""
    for file in (Path(file) for file in files if file is not None):
        if is_same_file(file, spared):
            raise _bad(f"{file} is the golden set, and would be overwritten. Name another file.")
        if file.is_dir() or not file.parent.is_dir() or not os.access(file if file.exists() else file.parent, os.W_OK):
            raise _bad(f"Can't write {file}. Name a file in a folder that exists, and that you may write to.")
    if folder is not None and not Path(folder).is_dir() and (Path(folder).exists() or not Path(folder).parent.is_dir()):
        raise _bad(f"Can't write into {folder}. Name a folder, or a new one inside a folder that exists.")


def is_same_file(one: object, other: object) -> bool:
    if not isinstance(one, str | os.PathLike) or not isinstance(other, str | os.PathLike):
        return False
    try:
        return Path(one).samefile(other)
    except (OSError, ValueError):
        return False


def write_run(file: Target, evaluation: Evaluation) -> None:
    if file is not None:
        _write(Path(file), json.dumps(asdict(evaluation), indent=1) + "\n")


def write_page(file: Target, title: str, sections: Sequence[Section]) -> None:
    if file is not None:
        _write(Path(file), page.as_html(title, sections))


def write_questions(file: Target, questions: Sequence[Mapping[str, Any]]) -> None:
    if file is not None:
        as_csv = Path(file).suffix.lower() == ".csv"
        _write(Path(file), spreadsheets.as_csv(questions) if as_csv else _lines(questions, escaped=False))


def write_ragas(file: Target, outcomes: Sequence[Outcome]) -> None:
    """The fields of RAGAS's SingleTurnSample. It opens the file in the local encoding, so this is ASCII."""
    if file is not None:
        _write(Path(file), _lines(map(_sample, outcomes), escaped=True))


def write_trec(folder: Target, outcomes: Sequence[Outcome]) -> None:
    """`qrels`, and a run of distinct documents for each stage. Scores count down, as trec_eval sorts by them."""
    if folder is None:
        return
    judged = [outcome for outcome in outcomes if outcome.evidence]
    qrels = (
        f"{_token(outcome.golden.id)} 0 {_token(document)} {grade}\n"
        for outcome in judged
        for document, grade in relevant_documents(outcome.documents["final"], outcome.evidence).items()
    )
    Path(folder).mkdir(exist_ok=True)
    _write(Path(folder, "qrels"), "".join(qrels))
    for stage in outcomes[0].documents:
        lines = (
            f"{_token(outcome.golden.id)} Q0 {_token(document)} {rank} {1000 - rank} openbook-{stage}\n"
            for outcome in outcomes
            for rank, document in enumerate(outcome.documents[stage], start=1)
        )
        _write(Path(folder, f"{stage}.run"), "".join(lines))


def _sample(outcome: Outcome) -> dict[str, Any]:
    golden = outcome.golden
    return {  # RAGAS wants the same fields in every sample.
        "user_input": golden.question,
        "retrieved_contexts": outcome.context,
        "response": outcome.scored.answer,
        "reference": golden.answers[0] if golden.answers else "",
        "reference_contexts": [item.quote for item in golden.evidence if item.quote and item.grade],
    }


def _lines(records: Iterable[Mapping[str, Any]], *, escaped: bool) -> str:
    return "".join(json.dumps(record, ensure_ascii=escaped) + "\n" for record in records)


def _token(text: str) -> str:
    """TREC's columns are split at whitespace."""
    return re.sub(r"[\s%\x00-\x1f]", lambda found: quote(found[0]), text)


def _write(file: Path, text: str) -> None:
    try:
        file.write_bytes(text.encode(errors="replace"))
    except OSError as error:
        raise storage_error(error, str(file)) from error


def _bad(message: str) -> UsageError:
    return UsageError(message, code="bad_file")
