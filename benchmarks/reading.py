"""Time the reading of PDFs beside LlamaIndex's SimpleDirectoryReader, and weigh the reading of a large table.

    python benchmarks/reading.py FOLDER_OF_PDFS --peer PYTHON_WITH_LLAMAINDEX

Each reader is a whole process, with its workers. OCR is off, since the peer has none. Needs openpyxl.
"""

import argparse
import csv
import datetime
import json
import os
import sys
import tempfile
from pathlib import Path

from harness import process_cost

ROWS = 100_000
FASTER_TARGET = 3
MEMORY_TARGET_MB = 1000

OURS = """
import json, pathlib, sys
from openbook._ingest.parsers.pool import ParserPool
paths = sorted(map(pathlib.Path, sys.argv[1:]), key=lambda path: -path.stat().st_size)
with ParserPool() as pool:
    readings = [future.result() for future in [pool.submit(path.name, path.read_bytes()) for path in paths]]
assert not any(reading.failures for reading in readings), [reading.failures for reading in readings]
documents = [document for reading in readings for document in reading.documents]
print(json.dumps({
    "pages": sum(len(document.pages) for document in documents),
    "characters": sum(len(document.text) for document in documents),
    "rows": sum(document.text.count("| Order ") for document in documents),
}))
"""
PEER = """
import json, sys
from llama_index.core import SimpleDirectoryReader
pages = SimpleDirectoryReader(input_files=sys.argv[1:]).load_data()
print(json.dumps({"pages": len(pages), "characters": sum(len(page.text) for page in pages)}))
"""


def run(python, script, files, environment=None):
    """The cost, and the counts that the script printed."""
    cost = process_cost(python, "-c", script, *files, environment=environment)
    return cost, json.loads(cost.output.splitlines()[-1])


def compare_pdfs(files: list[Path], peer_python: str, scratch: Path) -> bool:
    (scratch / "sitecustomize.py").write_text("import sys\nsys.modules['rapidocr'] = None\n")
    ours, our_counts = run(sys.executable, OURS, files, os.environ | {"PYTHONPATH": str(scratch)})
    print(f"openbook took {ours.seconds:.1f} s, {ours.cpu_seconds:.1f} CPU s. Now the peer.", file=sys.stderr)
    peer, peer_counts = run(peer_python, PEER, files)
    for name, one, counts in (("openbook", ours, our_counts), ("SimpleDirectoryReader", peer, peer_counts)):
        print(
            f"{name:22} {len(files)} PDFs, {counts['pages']:,} pages, {counts['characters']:,} characters: "
            f"{one.seconds:.1f} s, {one.cpu_seconds:.1f} CPU s, {one.megabytes:.0f} MB"
        )
    faster = peer.seconds / ours.seconds
    print(f"{faster:.1f} times faster (target {FASTER_TARGET}); {peer.cpu_seconds / ours.cpu_seconds:.1f} times by CPU")
    return faster >= FASTER_TARGET


def write_tables(scratch: Path) -> list[Path]:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Orders")
    with (scratch / "orders.csv").open("w", newline="") as text:
        table = csv.writer(text)
        header = ["name", "customer", "day", "status", "note", "units", "price", "tax", "weight", "shelf"]
        sheet.append(header)
        table.writerow(header)
        for n in range(ROWS):
            day = datetime.date(2024, 1, 1) + datetime.timedelta(days=n % 365)
            row = [f"Order {n}", f"Customer {n % 977}", day, "paid", f"Leave parcel {n} at the side door"]
            row += [n % 50, n * 0.37, 0.19, n % 1000 / 8, n % 89]
            sheet.append(row)
            table.writerow(row)
    book.save(scratch / "orders.xlsx")
    return [scratch / "orders.csv", scratch / "orders.xlsx"]


def weigh_table(path: Path) -> bool:
    ours, counts = run(sys.executable, OURS, [path])
    print(
        f"{path.name:22} {counts['rows']:,} of {ROWS:,} rows: {ours.seconds:.1f} s, {ours.cpu_seconds:.1f} CPU s, "
        f"{ours.megabytes:.0f} MB (target {MEMORY_TARGET_MB})"
    )
    return counts["rows"] == ROWS and ours.megabytes < MEMORY_TARGET_MB


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pdfs", nargs="?", type=Path, help="a folder of PDFs; without it, only the table is read")
    parser.add_argument("--peer", help="a Python with llama-index-readers-file")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="read only every Nth PDF")
    parser.add_argument("--no-table", action="store_true")
    options = parser.parse_args()
    if options.pdfs and not options.peer:
        parser.error("comparing needs --peer")
    met = []
    with tempfile.TemporaryDirectory() as scratch:
        if options.pdfs:
            met.append(compare_pdfs(sorted(options.pdfs.glob("*.pdf"))[:: options.every], options.peer, Path(scratch)))
        if not options.no_table:
            met += map(weigh_table, write_tables(Path(scratch)))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
