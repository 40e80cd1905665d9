"""Fetch from Hugging Face just those files of a model that running it takes. No code and no pickle is among them."""

import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from openbook._errors import OpenbookError, UsageError
from openbook._models.formats import WEIGHTS, network_file

_DESCRIPTIONS = (
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "LICENSE",
)


def download(name: str, commit: str | None, folder: Path, damaged: Sequence[str]) -> str:
    """Fill the folder from this commit, or from the newest, and return the commit. Finished files are kept."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import huggingface_hub

    from openbook._models.download_progress import download_shown

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # Its advice on tokens is noise to most users.
    try:
        listing = huggingface_hub.model_info(name, revision=commit, timeout=30)
        offered = [file.rfilename for file in listing.siblings or ()]

        def get(file: str, **options: Any) -> Any:
            return huggingface_hub.hf_hub_download(
                name, file, revision=commit or listing.sha, local_dir=folder, force_download=file in damaged, **options
            )

        if "config.json" not in offered:
            raise UsageError(f"{name} has no config.json, so it is no text encoder.", code="model_unsupported")
        with huggingface_hub.utils.disable_progress_bars():  # type: ignore[attr-defined,unused-ignore]
            get("config.json")  # It says which weights are needed.
        files = [file for file in offered if file in _DESCRIPTIONS or _is_module(file)]
        files += _weights(name, folder, offered)
        # A mirror's listing may give no sizes, so each file is asked for its own.
        planned = [get(file, dry_run=True) for file in files]
        with download_shown(name, sum(one.file_size or 0 for one in planned if one.will_download)) as counter:
            for file in files:
                get(file, tqdm_class=counter)
    except OpenbookError:
        raise
    except Exception as error:  # The client lets through errors of its own, of httpx, of xet and of the system.
        if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError | TimeoutError):
            raise
        raise _explained(name, folder, damaged, error) from error
    return str(commit or listing.sha)


def _is_module(file: str) -> bool:
    """sentence-transformers keeps each step after the encoder in a numbered folder, such as 1_Pooling."""
    path = PurePosixPath(file)
    return len(path.parts) == 2 and file[0].isdigit() and path.name in ("config.json", WEIGHTS)


def _weights(name: str, folder: Path, offered: Sequence[str]) -> list[str]:
    model_type = json.loads((folder / "config.json").read_bytes()).get("model_type")
    chosen = network_file(name, model_type, offered.__contains__)
    # Large graphs have their data beside them.
    return [chosen] if chosen == WEIGHTS else [file for file in offered if file.startswith(chosen)]


def _explained(name: str, folder: Path, damaged: Sequence[str], error: Exception) -> OpenbookError:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404) and not damaged:
        return UsageError(
            f"There is no folder {name} here, and Hugging Face gives no model of that name (HTTP {status}). "
            "Check the spelling. For a private or gated model, set HF_TOKEN.",
            code="unknown_model",
        )
    state = f"is damaged ({folder / damaged[0]})" if damaged else "is not on this machine yet"
    cause = f"HTTP {status}" if status else type(error).__name__  # Its text may hold a signed address.
    return OpenbookError(
        f"The model {name} {state}, and could not be fetched from Hugging Face ({cause}). Check the network and "
        "try again, or bring a copy from another machine (see `openbook models --help`) and set OPENBOOK_MODELS.",
        code="model_damaged" if damaged else "model_unavailable",
    )
