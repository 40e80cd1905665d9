"""Change settings, after checking that the book would still work. Also the models that they call for."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from openbook._catalog import audit, facts, sessions, traces
from openbook._catalog.api_keys import GUARDED
from openbook._errors import OpenbookError, UsageError
from openbook._scope import THE_OWNER
from openbook._settings import ENGLISH_RERANKER, MULTILINGUAL_EMBEDDER, Settings
from openbook._types import FilePath, Model
from openbook._wiring import OWN_EMBEDDER, Wiring


def change(wiring: Wiring, values: Mapping[str, Any]) -> Settings:
    old = wiring.settings() if wiring.unopened.exists() else Settings()
    new = _tried(old.changed(values), old, wiring)
    with wiring.store.writing() as db:
        spelled = new.as_mapping()
        # Under whichever setting logs, so that turning the log off is itself logged.
        named = ", ".join(f"{key} = {spelled[key]}" if key == "audit.keep" else key for key in values)
        audit.insert(db, [audit.entry(THE_OWNER, "config", detail=named)], keep=new.audit_keep or old.audit_keep)
        facts.save_settings(db, {key: spelled[key] for key in values})
        traces.trim(db, facts.settings(db).traces_keep)  # Reading them back also catches a clash with another writer.
        settled = facts.get(db, "settled")
        if new.auth_issuer:
            facts.put(db, GUARDED, True)
        if _terms_of_sessions(old) != _terms_of_sessions(new):
            sessions.delete_all(db)
    if settled and _vector_home(old) != _vector_home(new) and old.vectors_index != "builtin":
        with suppress(OpenbookError):  # A dead service is a common reason to leave it.
            wiring.indexes(old).clear_vectors()  # Left behind, these would escape a later erasure.
    return new


def _terms_of_sessions(settings: Settings) -> dict[str, Any]:
    """Who is an admin is not among them, since that is worked out for each request."""
    return {key: one for key, one in settings.as_mapping().items() if key.startswith("auth.") and key != "auth.admins"}


def _vector_home(settings: Settings) -> tuple[str | None, ...]:
    return settings.embedder, settings.vectors_index, settings.vectors_url, settings.vectors_metric


def _tried(new: Settings, old: Settings, wiring: Wiring) -> Settings:
    """The settings with folders made absolute, or the error that the next search would have met."""
    from openbook._models.hub import describe

    if new.embedder != old.embedder:
        model = describe(new.embedder)
        new = replace(new, embedder=model.name)
        embedder = wiring.embedder(new)
        if model.folder:  # A service is not called until there is work for it.
            embedder.load()
    if new.reranker not in (old.reranker, "none"):
        model = describe(new.reranker)
        new = replace(new, reranker=model.name)
        reranker = wiring.reranker(new)
        if model.folder and reranker:
            reranker.rerank("question", ["passage"])
    if new.llm != old.llm:
        wiring.llm(new)
    if new.language != old.language:
        from openbook._text.language import is_language

        if not is_language(new.language or ""):
            raise UsageError(f"language is a code such as en, de or zh, not {new.language!r}.", code="bad_setting")
    if new.vectors_index != old.vectors_index:
        wiring.indexes(new).open_vectors()
    return new


def models(wiring: Wiring, *, fetch: bool, export: FilePath | None) -> tuple[Model, ...]:
    from openbook._models import hub
    from openbook._models.entailment import ACROSS_LANGUAGES, CHECKER
    from openbook._models.reader import READER

    settings = wiring.settings() if wiring.unopened.exists() else Settings()
    in_use = {"embedder": settings.embedder, "reranker": settings.reranker, "reader": READER, "checker": CHECKER}
    is_english = settings.language in (None, "en")
    if settings.reranker != ENGLISH_RERANKER and is_english:
        in_use["sentence ranker"] = ENGLISH_RERANKER  # The reader needs it, whatever the search uses.
    if settings.llm or not is_english:  # An LLM answers in the asker's language. Corrections are matched with it.
        in_use["translation checker"] = ACROSS_LANGUAGES
    if settings.embedder != MULTILINGUAL_EMBEDDER and not is_english:
        in_use["correction matcher"] = MULTILINGUAL_EMBEDDER
    found = []
    for role, spec in in_use.items():
        if spec.startswith(OWN_EMBEDDER):
            found.append(Model(role=role, name=spec, folder=None, fetched=True))
        elif spec != "none":
            if hub.describe(spec).folder and (fetch or export):
                hub.fetch(spec)
                if export:
                    hub.export(spec, export)
            model = hub.describe(spec)
            folder = None if model.folder is None else str(model.folder)
            found.append(Model(role=role, name=model.name, folder=folder, fetched=model.fetched))
    if settings.llm:
        found.append(Model(role="llm", name=settings.llm, folder=None, fetched=True))
    return tuple(found)
