import json
import runpy
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import write

from openbook import _limits

fuzz = runpy.run_path(str(Path(__file__).with_name("fuzz.py")))


@pytest.mark.parametrize("target", fuzz["TARGETS"], ids=lambda target: target.__name__)
def test_mutated_input_gives_a_result_or_one_of_our_errors(target):
    for seed in fuzz["TARGETS"][target]:
        target(seed.encode())  # Each seed is valid, so its mutations reach past the first check.
    for data in fuzz["mutations"](target, 60 if target in fuzz["WORDED"] else 300):
        fuzz["attempt"](target, data)


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are set with prlimit")
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    deep = "[" * 100 + "]" * 100
    records = [
        json.dumps({"id": "heavy", "text": "x", "blob": "x" * (_limits.METADATA_BYTES + 1)}),
        f'{{"id": "deep", "text": "x", "nest": {deep}}}',
    ]
    docs = write(tmp_path / "docs", {"good.md": "Otters.", "records.jsonl": "\n".join(records)})
    with (docs / "huge.txt").open("wb") as huge:
        huge.truncate(100 * _limits.FILE_BYTES)
    with zipfile.ZipFile(docs / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as bomb:
        for number in range(20):
            bomb.writestr(f"{number}.txt", "x")
            bomb.filelist[-1].file_size = _limits.UNPACKED_BYTES // 10
    nested = b"Otters."
    for level in range(_limits.NESTING + 2):
        with zipfile.ZipFile(docs / "nested.zip", "w") as archive:
            archive.writestr("inner.zip" if level else "inner.txt", nested)
        nested = (docs / "nested.zip").read_bytes()

    capped = ["prlimit", f"--data={1500 * _limits.MIB}", "--cpu=30", sys.executable, "-m", "openbook"]
    done = subprocess.run(
        [*capped, "add", docs, "--no-vectors", "--book", tmp_path / "book", "--json"], capture_output=True
    )
    report = json.loads(done.stdout)

    assert report["added"] == 1
    assert {problem["document"].split("/inner")[0]: problem["code"] for problem in report["failed"]} == {
        "docs/huge.txt": "too_large",
        "docs/bomb.zip": "too_large",
        "docs/nested.zip": "too_deep",
        "docs/records.jsonl/heavy": "too_large",
        "docs/records.jsonl/deep": "too_deep",
    }
