"""The graphs that openbook has built from models' weights. Each is built once, and kept until it is superseded."""

import shutil
from pathlib import Path

from openbook._models.cache import SEAL, Seal, models_folder, read_seal, unbroken_seal, write_seal, writing
from openbook._models.formats import Output
from openbook._models.hub import ModelFiles

GRAPH_VERSION = 5  # Raise it when graphs are built differently.


def built_graph(files: ModelFiles, output: Output, *, int8: bool, thorough: bool) -> tuple[Path, list[Path]]:
    """The graph's file and the tables that feed it. They are built first if they are missing or damaged."""
    form = f"{output}-{'int8' if int8 else 'float'}-{GRAPH_VERSION}"
    folder = models_folder() / "graphs" / f"{files.identity.replace('/', '--')}-{form}"
    if not (seal := unbroken_seal(folder, thorough=thorough)):
        with writing(folder):
            seal = unbroken_seal(folder, thorough=thorough) or _build(files, output, folder, int8=int8)
    return folder / "graph.onnx", [folder / name for name in seal.files if name.endswith(".npy")]


def _build(files: ModelFiles, output: Output, folder: Path, *, int8: bool) -> Seal:
    from openbook._models.architectures import build

    _delete_superseded(files, folder.parent)
    folder.mkdir(exist_ok=True)
    # Unlinked rather than overwritten, because another process may have them mapped.
    for path in [folder / SEAL, *folder.glob("graph.*"), *folder.glob("*.npy")]:
        path.unlink(missing_ok=True)
    build(files, output, folder, int8=int8)
    return write_seal(folder, files.name, files.identity)


def _delete_superseded(files: ModelFiles, graphs: Path) -> None:
    """Delete this model's graphs of other weights, or of an older release. A newer release keeps its own."""
    for folder in graphs.iterdir():
        seal, version = read_seal(folder), folder.name.rpartition("-")[2]
        if seal is None or seal.name != files.name or not version.isdecimal():
            continue
        if int(version) < GRAPH_VERSION or (int(version) == GRAPH_VERSION and seal.commit != files.identity):
            shutil.rmtree(folder, ignore_errors=True)  # Windows can't while it is in use, and a later build will.
