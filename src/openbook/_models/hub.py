"""From a model's name to its files: a folder that the user gave, or one commit fetched from Hugging Face.

A name is fetched once. From then on it costs a few stats: no request, and no import of the hub's client.
"""

import hashlib
import json
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from openbook._errors import OpenbookError, UsageError
from openbook._models.cache import (
    SEAL,
    Seal,
    damaged_files,
    files_in,
    models_folder,
    read_seal,
    unbroken_seal,
    write_seal,
    writing,
)

# The commits that the tests ran against. Any other name stays at the commit that it had when first fetched.
PINNED = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "ibm-granite/granite-embedding-30m-english": "9b5b096411652ec1189c68fcfb90d0a82c5b45af",
    "ibm-granite/granite-embedding-97m-multilingual-r2": "d0638e6c9b1f30388df3fd3187951b547c422883",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "cross-encoder/nli-MiniLM2-L6-H768": "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    "google/flan-t5-base": "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
}
HOSTED = ("openai/", "ollama/", "rerank/")
_HUB_NAME = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)
_BLOCK_BYTES = 4096
_SAMPLES = 512  # Blocks read from a large file to tell it from another: several in each layer of a model.


@dataclass(frozen=True)
class ModelInfo:
    """`folder` is where the files are or will be, and None for a model that a service runs."""

    name: str
    folder: Path | None
    fetched: bool


@dataclass(frozen=True)
class ModelFiles:
    """A model on disk. `identity` changes whenever its outputs could."""

    name: str
    identity: str
    folder: Path

    def json(self, name: str, kind: type = dict) -> Any:
        """One of the model's JSON files; empty if it has none of that name."""
        try:
            value = json.loads((self.folder / name).read_bytes())
        except FileNotFoundError:
            return kind()
        except (OSError, ValueError) as error:
            raise self.unreadable(name, error) from error
        if not isinstance(value, kind):
            raise self.unreadable(name, f"it holds no {kind.__name__}")
        return value

    def unreadable(self, name: str, cause: object) -> OpenbookError:
        return OpenbookError(
            f"{self.folder / name} can't be read ({cause}). Download or copy the model {self.name} again.",
            code="model_damaged",
        )

    def unsupported(self, reason: str) -> UsageError:
        return UsageError(f"{self.name} can't be used: {reason}. Choose another model.", code="model_unsupported")


def describe(spec: str) -> ModelInfo:
    """Say where a model is, without fetching it. A folder's `name` is its absolute path."""
    if spec.startswith(HOSTED):
        return ModelInfo(spec, None, True)
    path = Path(os.path.expanduser(spec))  # noqa: PTH111 (Path's own raises for an unknown user)
    if spec and os.path.isdir(path):  # noqa: PTH112 (Path's own raises for an overlong name)
        return ModelInfo(str(path.resolve()), path.resolve(), True)
    if not _HUB_NAME.fullmatch(spec) or "--" in spec or ".." in spec:
        raise UsageError(
            f"{spec[:200]!r} is no folder here, and no model name. Give a folder, a Hugging Face name such as "
            "sentence-transformers/all-MiniLM-L6-v2, or openai/MODEL, ollama/MODEL or rerank/MODEL.",
            code="unknown_model",
        )
    folder = models_folder() / _folder_name(spec)
    return ModelInfo(spec, folder, (folder / SEAL).is_file())


def fetch(spec: str) -> ModelFiles:
    """The files of a local model, downloaded or repaired first if need be."""
    info = describe(spec)
    folder = info.folder
    if folder is None:
        raise UsageError(f"{spec} runs on a service, and has no files. Name a local model.", code="unknown_model")
    if Path(info.name).is_absolute():
        return _given(folder)
    if not (seal := _fetched(spec, folder)):
        with writing(folder):
            seal = _fetched(spec, folder) or _download(spec, folder)
    return ModelFiles(spec, _identity(seal.name, seal.commit), folder)


def known_identity(spec: str) -> str:
    """What `fetch(spec).identity` is, with no download for a pinned name."""
    return _identity(spec, PINNED[spec]) if spec in PINNED else fetch(spec).identity


def export(spec: str, folder: str | os.PathLike[str]) -> Path:
    """Copy a model into `folder`, which then serves as OPENBOOK_MODELS on a machine with no network."""
    files = fetch(spec)
    seal = unbroken_seal(files.folder)  # A copy that was edited is no longer the model that its seal names.
    target = Path(folder) / (_folder_name(seal.name) if seal else files.folder.name)
    if target.resolve() != files.folder.resolve():
        with writing(target):
            (target / SEAL).unlink(missing_ok=True)
            for name in files_in(files.folder):
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(files.folder / name, target / name)
            if seal:
                write_seal(target, seal.name, seal.commit)
    return target


def _folder_name(name: str) -> str:
    return name.replace("/", "--")


def _identity(name: str, commit: str) -> str:
    return f"{name}@{commit[:12]}"


def _fetched(name: str, folder: Path) -> Seal | None:
    """The seal of a download that is whole and, for a pinned name, of the right commit."""
    seal = unbroken_seal(folder)
    return seal if seal and seal.commit == PINNED.get(name, seal.commit) else None


def _download(name: str, folder: Path) -> Seal:
    from openbook._models.download import download

    old = read_seal(folder)
    commit = PINNED.get(name) or (old.commit if old else None)
    damaged = damaged_files(folder, old, thorough=True) if old else []
    return write_seal(folder, name, download(name, commit, folder, damaged))


def _given(folder: Path) -> ModelFiles:
    if not (folder / "config.json").is_file():
        raise UsageError(
            f"{folder} holds no model: it has no config.json. Name the folder that the model was saved to.",
            code="unknown_model",
        )
    if seal := unbroken_seal(folder):  # An exported copy gives the same vectors as its original.
        return ModelFiles(str(folder), _identity(seal.name, seal.commit), folder)
    try:
        return ModelFiles(str(folder), f"{folder.name}@{_fingerprint(folder)}", folder)
    except OSError as error:
        raise ModelFiles(str(folder), "", folder).unreadable("", error) from error


def _fingerprint(folder: Path) -> str:
    """Tell a model by its content, which a copy keeps. Large files are sampled, as this runs at every start."""
    digest = hashlib.sha256()
    for name in files_in(folder):
        if name.endswith((".json", ".safetensors", ".onnx", ".onnx_data")) and not name.startswith("checkpoint"):
            size = (folder / name).stat().st_size
            digest.update(f"{name} {size}".encode())
            with (folder / name).open("rb") as file:
                for offset in range(0, size, max(_BLOCK_BYTES, size // _SAMPLES)):
                    file.seek(offset)
                    digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()[:12]
