"""What sources cost: listing a folder, a sync with no change, and the memory of a long table.

    python benchmarks/sources.py listing [--files 100000]
    python benchmarks/sources.py bodies
    python benchmarks/sources.py table [--url postgresql://...] [--rows 1000000] [--book]

Times are CPU seconds. `table` reads rows that the query itself makes, so any empty database will do.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

TESTS = Path(__file__).parents[1] / "tests"
sys.path += [str(TESTS), str(TESTS / "sources")]

from source_helpers import source_file  # noqa: E402

from openbook import Book  # noqa: E402
from openbook._ingest.sources import locate, open_source  # noqa: E402

DOCUMENTS = 50
BODY = "A sentence that only a body holds."
IGNORED = [f"*.ending{number}" for number in range(25)] + [f"folder{number}/" for number in range(25)]


def count(given):
    return sum(1 for _ in open_source(locate(given), name="bench").list({}))


def bare_listing(folder):
    with os.scandir(folder) as children:
        return sum(bare_listing(child.path) if child.is_dir() else bool(child.stat()) for child in children)


def best_time(work):
    times = []
    for _ in range(5):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def listing(arguments, folder):
    for number in range(arguments.files):
        file = folder / f"team{number // 10_000}/part{number // 100}/note{number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    for label in ("no .gitignore", f"{len(IGNORED)} ignore patterns"):
        assert count(folder) == arguments.files
        bare, ours = best_time(lambda: bare_listing(folder)), best_time(lambda: count(folder))
        print(
            f"{arguments.files:,} files, {label}: {ours:.2f} s; scandir and stat {bare:.2f} s; {ours / bare:.2f} times"
        )
        (folder / ".gitignore").write_text("\n".join(IGNORED))


def bodies(arguments, folder):
    import fake_drives
    import fake_services
    from fake_http import Response

    class Site(fake_services.Service):
        token = None

        def settings(self):
            return {"kind": "web", "url": self.url, "requests_per_second": 1000}

        def answer(self, request):
            if request.path == "/":
                return "".join(f'<a href="{key}">{key}</a>' for key in self.items)
            if item := self.items.get(request.path[1:]):
                etag = f'"{item["version"]}"'
                is_known = request.headers.get("If-None-Match") == etag
                return Response(status=304) if is_known else Response(item["text"], headers={"ETag": etag})
            return None

    os.environ["FAKE_TOKEN"] = fake_services.TOKEN
    kinds = [Site, fake_services.Confluence, fake_services.Jira, fake_services.GitHub]
    for kind in [*kinds, fake_drives.SharePoint, fake_drives.GoogleDrive, fake_services.JsonApi]:
        service = kind()
        servers = [service.server, *([service.content] if hasattr(service, "content") else [])]
        for number in range(DOCUMENTS):
            service.put(f"note{number}", BODY)
        given, figures = source_file(folder, service.settings()), []
        with Book(folder / kind.__name__) as book:
            for _ in range(2):
                assert not book.add(given, vectors=False).failed
                sent = sum(body.count(BODY.encode()) for server in servers for body in server.sent)
                figures.append(f"{sent} bodies in {sum(len(server.requests) for server in servers)} requests")
                for server in servers:
                    server.sent.clear()
                    server.requests.clear()
        service.close()
        print(f"{kind.__name__}: first sync {figures[0]}; with no change {figures[1]}")


def read_table(folder, url, rows, into_book):
    query = f"""WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {rows})
        SELECT n AS id, 'Order ' || n || ' was packed and sent by rail.' AS text, n % 7 AS depot FROM numbers"""
    given = source_file(folder, {"kind": "sql", "url": url, "query": query})
    if into_book:
        with Book(folder / f"book{rows}") as book:
            assert book.add(given, vectors=False).added == rows
    else:
        assert count(given) == rows
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, time.process_time()


def table(arguments, folder):
    peaks = []
    for rows in (arguments.rows // 10, arguments.rows):
        with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as fresh:
            peak, seconds = fresh.submit(read_table, folder, arguments.url, rows, arguments.book).result()
        peaks.append(peak)
        print(f"{rows:,} rows: peak {peak:.0f} MiB, {seconds:.1f} s", flush=True)
    print(f"Ten times the rows take {peaks[1] / peaks[0]:.2f} times the memory")


def main():
    measures = {measure.__name__: measure for measure in (listing, bodies, table)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--url", default="sqlite://")
    parser.add_argument("--book", action="store_true", help="store and index the rows too, without vectors")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measures[arguments.measure](arguments, Path(folder))


if __name__ == "__main__":
    main()
