"""A model's network in onnxruntime: loaded once for the whole process."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from openbook._errors import OpenbookError
from openbook._models.built import built_graph
from openbook._models.cores import cores, on_all_cores, using_cores
from openbook._models.formats import WEIGHTS, Output, network_file
from openbook._models.hub import ModelFiles
from openbook._models.lazy import Lazy
from openbook._models.tokens import Run
from openbook._protocols import Vectors

Session: TypeAlias = Any  # onnxruntime's InferenceSession, which has no types.

_GPUS = ("CUDAExecutionProvider", "ROCMExecutionProvider")  # Those that have the fused operators.
_WORTH_SHARING = 96  # Tokens. A shorter run is over before a second session has paid for itself.


class Network:
    def __init__(self, files: ModelFiles, output: Output, *, int8: bool | None = None) -> None:
        """`int8` is chosen by the hardware, unless a test or a benchmark compares the two forms."""
        self._files = files
        self._output = output
        self._tables: dict[str, NDArray[Any]] = {}  # Empty for a published graph, which looks tokens up itself.
        self._gpus = [name for name in _GPUS if name in _runtime().get_available_providers()]
        self._session = self._open(int8=not self._gpus if int8 is None else int8)
        if self._gpus and self._session.get_providers()[0] not in _GPUS:  # Built for a GPU, but none answers.
            self._gpus = []
            self._session = self._open(int8=int8 is not False)
        self._wide_session = Lazy(self._open_wide)
        self._process = os.getpid()

    def run(self, runs: Iterable[Run], reduce: Callable[[Vectors], Vectors] = lambda rows: rows) -> list[Vectors]:
        """The rows of each run. `reduce` shrinks them at once, so that a long call doesn't hold them all."""
        rest = iter(runs)
        first = list(islice(rest, cores()))
        with using_cores() as alone:
            if alone and self._better_shared(first):
                return [reduce(self._rows(self._wide_session(), run)) for run in first]
            return on_all_cores(lambda run: reduce(self._rows(self._session, run)), chain(first, rest))

    def reply_vectors(self, tokens: Sequence[int]) -> Vectors:
        """Of a "reply" network: each token's logit is the product of its vector and the decoder's state."""
        vectors: Vectors = self._tables["replies"][tokens] * self._tables["reply_scales"][tokens]
        return vectors

    def _better_shared(self, runs: Sequence[Run]) -> bool:
        """When a run for each thread would leave half the cores idle, all cores share each run instead."""
        if self._gpus or os.getpid() != self._process:  # A session's threads don't survive a fork.
            return False
        if self._output == "reply":  # A second session of so large a model would take 250 MB.
            return False
        return 2 * len(runs) <= cores() and any(len(run.ids) >= _WORTH_SHARING for run in runs)

    def _rows(self, session: Session, run: Run) -> Vectors:
        try:
            if self._tables:
                return np.asarray(session.run(None, {"embedded": self._looked_up(run)})[0][0])
            return _published_rows(session, run, self._output)
        except Exception as error:  # onnxruntime's errors share no base class.
            raise OpenbookError(
                f"{self._files.name} failed on a text of {len(run.ids)} tokens ({error}). "
                "Check that its files belong together, or choose another model.",
                code="model_failed",
            ) from error

    def _looked_up(self, run: Run) -> Vectors:
        embedded: Vectors = self._tables["words"][run.ids] * self._tables["word_scales"][run.ids]
        if "positions" in self._tables:
            embedded += self._tables["positions"][: len(run.ids)]
            embedded += self._tables["segments"].take(run.segments, axis=0, mode="clip")  # RoBERTa has only one.
        return embedded[None]

    def _open(self, *, int8: bool) -> Session:
        files = self._files
        model_type = files.json("config.json").get("model_type")
        name = network_file(files.name, model_type, lambda file: (files.folder / file).is_file())
        if name == WEIGHTS:
            return self._open_built(int8=int8)
        self._graph = files.folder / name
        try:
            return _session(self._graph, self._gpus, threads=1, fused=False)
        except Exception as error:
            raise files.unreadable(name, error) from error

    def _open_built(self, *, int8: bool) -> Session:
        for thorough in (False, True):  # If it does not load, look harder for damage.
            self._graph, tables = built_graph(self._files, self._output, int8=int8, thorough=thorough)
            try:
                self._tables = {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in tables}
                return _session(self._graph, self._gpus, threads=1, fused=True)
            except Exception as error:
                failure = error
        raise OpenbookError(
            f"onnxruntime could not load {self._files.name} from {self._graph} ({failure}). Upgrade onnxruntime.",
            code="model_failed",
        ) from failure

    def _open_wide(self) -> Session:
        """A session whose runs use all cores. It is opened late, and the graph may have been deleted by then."""
        try:
            return _session(self._graph, self._gpus, threads=cores(), fused=bool(self._tables))
        except Exception:
            return self._session  # It gives the same rows, more slowly.


_loaded: dict[tuple[ModelFiles, Output], Lazy[Network]] = {}
_loaded_lock = threading.Lock()


def shared_network(files: ModelFiles, output: Output) -> Network:
    """However many books use a model, it is in memory once."""
    with _loaded_lock:
        network = _loaded.setdefault((files, output), Lazy(lambda: Network(files, output)))
    return network()


@cache
def _runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read at import.
    try:
        import onnxruntime
    except ImportError as error:
        raise OpenbookError(
            f"Local models need onnxruntime, which could not be imported ({error}). Run: pip install onnxruntime",
            code="model_failed",
        ) from error
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _session(graph: Path, gpus: Sequence[str], *, threads: int, fused: bool) -> Session:
    runtime = _runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # Errors arrive as exceptions.
    options.enable_cpu_mem_arena = False  # It is no faster, and never gives back what its longest text took.
    options.enable_mem_pattern = False  # It plans anew for each length of text, and keeps every plan.
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Idle threads sleep between runs.
    if fused:
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # The fallback would print to stdout, which belongs to results.
    providers = [*gpus, "CPUExecutionProvider"]
    return runtime.InferenceSession(str(graph), options, providers=providers, enable_fallback=False)


def _published_rows(session: Session, run: Run, output: Output) -> Vectors:
    """Run a graph that follows the conventions of Hugging Face's exporter."""
    offered = {"input_ids": run.ids, "token_type_ids": run.segments, "attention_mask": [1] * len(run.ids)}
    offered["position_ids"] = list(range(len(run.ids)))
    results = session.run(None, {i.name: np.array([offered[i.name]], np.int64) for i in session.get_inputs()})
    if results[0].ndim != (2 if output == "labels" else 3):
        raise ValueError("its output has the shape of a model for another job")
    return np.asarray(results[0] if output == "labels" else results[0][0], np.float32)
