"""What serving costs, and whether it holds up: many clients with different views, during a sync, for a long time.

    python benchmarks/serving.py CORPUS.jsonl QUESTIONS.jsonl

The corpus's records have `text`, and the questions' have `question`. Each client has a key that sees one source of
its own and one that all share. The clients run on the same cores as the server, so their work counts against it.
"""

import argparse
import http.client
import json
import statistics
import subprocess
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count, cycle, islice
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from harness import OPENBOOK, median_ms, records

from openbook import Book

SHARED = "shared"
ASKERS = 16


class Client:
    """One kept-alive connection. It counts errors and hits from another's source."""

    def __init__(self, url, key, source, faults):
        self._place, self._key, self._source, self._faults = urlsplit(url).netloc, key, source, faults
        self.connect()

    def connect(self):
        self._connection = http.client.HTTPConnection(self._place, timeout=600)

    def post(self, path, body):
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        self._connection.request("POST", path, json.dumps(body).encode(), headers)
        response = self._connection.getresponse()
        result = json.load(response)
        self._faults.update(requests=1, errors=response.status != 200)
        return result

    def search(self, question, **options):
        hits = self.post("/v1/search", {"question": question, **options}).get("hits", [])
        foreign = [hit for hit in hits if hit["document"].partition("/")[0] not in (self._source, SHARED)]
        self._faults.update(hits=len(hits), foreign=len(foreign))


def write_sources(folder, texts, sources, edition=""):
    for number, (text, source) in enumerate(zip(texts, cycle([*sources, SHARED]), strict=False)):
        (folder / source).mkdir(exist_ok=True)
        (folder / source / f"{number}.md").write_text(f"{edition}{text}", encoding="utf-8")


@contextmanager
def served(location):
    command = [*OPENBOOK, "serve", "--port", "0", "--book", location, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stdout.readline())["url"], psutil.Process(process.pid)
        finally:
            process.terminate()


def together(askers, questions, total, **options):
    """Share so many searches among the askers, one thread each."""

    def ask(number):
        if isinstance(askers[number], Client):
            askers[number].connect()  # The server has closed it if it was idle.
        for turn in range(number, total, len(askers)):
            askers[number].search(questions[turn % len(questions)], **options)

    with ThreadPoolExecutor(len(askers)) as pool:
        list(pool.map(ask, range(len(askers))))


def timed(processes, askers, questions, total, **options):
    """Seconds on the clock, and of CPU."""

    def now():
        return time.perf_counter(), sum(sum(process.cpu_times()[:2]) for process in processes)

    before = now()
    together(askers, questions, total, **options)
    return [end - start for start, end in zip(before, now(), strict=True)]


def throughput(label, views, clients, server, questions, total, rounds, **options):
    own = psutil.Process()
    for askers in (views, clients):
        together(askers, questions, len(askers), **options)
    pairs = [
        (timed([own], views, questions, total, **options), timed([own, server], clients, questions, total, **options))
        for _ in range(rounds)
    ]
    direct, by_http = (total / statistics.median(pair[side][0] for pair in pairs) for side in (0, 1))
    wall, cpu = (statistics.median(library[clock] / web[clock] for library, web in pairs) for clock in (0, 1))
    print(
        f"{label}: library {direct:.1f}/s, HTTP {by_http:.1f}/s; ratio {wall:.2f} by the clock, {cpu:.2f} by CPU time"
    )


def askers_at_once(clients, server, questions, total):
    """The same questions from one asker and from many, and the same searches alone and beside the many."""
    searcher, *askers = clients[: ASKERS + 1]
    questions = questions[:total]

    def ask(group, number):
        for turn in range(number, total, len(group)):
            (asker := askers[turn % len(askers)]).connect()
            asker.post("/v1/ask", {"question": questions[turn]})

    def answering(group, meanwhile=lambda running: None):
        started, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
        with ThreadPoolExecutor(len(group)) as pool:
            running = [pool.submit(ask, group, number) for number in range(len(group))]
            seen = meanwhile(running)
        for one in running:
            one.result()
        return total / (time.perf_counter() - started), (sum(server.cpu_times()[:2]) - cpu) / total, seen

    def searching(running):
        searcher.connect()
        times = []
        for question in questions:
            if any(one.done() for one in running):
                break
            times.append(median_ms(searcher.search, [question]))
            time.sleep(0.2)
        return times

    askers[0].connect()
    askers[0].post("/v1/ask", {"question": questions[0]})  # Loads the reader.
    (one, one_cpu, _), (many, many_cpu, _) = answering(askers[:1]), answering(askers)
    print(
        f"Answers a second: {one:.2f} for one asker, {many:.2f} for {len(askers)}; ratio {many / one:.2f}. "
        f"CPU for each: {one_cpu:.2f} s and {many_cpu:.2f} s"
    )
    *_, beside = answering(askers, searching)
    alone = searching([])[: len(beside)]
    print(
        f"{len(beside)} searches: median {statistics.median(alone):.0f} ms alone, {statistics.median(beside):.0f} ms "
        f"beside the askers (slowest {max(beside):.0f}), who each wait {len(askers) / many:.1f} s for an answer"
    )


def during_a_sync(admin, clients, questions):
    synced = threading.Event()

    def ask(number):
        clients[number].connect()
        for turn in count(number):
            reranked = turn % len(clients) == 0  # More would leave the sync no core.
            clients[number].search(questions[turn % len(questions)], rerank=reranked)
            if synced.wait(0.2):
                return

    with ThreadPoolExecutor(len(clients)) as pool:
        asking = pool.map(ask, range(len(clients)))
        try:
            report = admin.post("/v1/sync", {})
        finally:
            synced.set()
        list(asking)
    return report


def memory(clients, server, questions, total):
    sizes = []
    for part in range(10):
        distinct = [f"{questions[turn % len(questions)]} {part} {turn}" for turn in range(total // 10)]
        together(clients, distinct, len(distinct), rerank=False)
        sizes.append(round(server.memory_info().rss / 2**20))
    print(f"Server's MB after each tenth of {total:,} requests: {sizes}; last to first {sizes[-1] / sizes[0]:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--documents", type=int, default=200)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--searches", type=int, default=32, help="for each side and round of the throughput")
    parser.add_argument("--answers", type=int, default=64, help="for one asker, and for sixteen")
    parser.add_argument("--only-answers", action="store_true")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--requests", type=int, default=10_000, help="over which memory is followed")
    given = parser.parse_args()
    texts = [record["text"] for record in islice(records(given.corpus), given.documents)]
    questions = [record["question"] for record in records(given.questions)]
    sources, faults = [f"team{number}" for number in range(given.clients)], Counter()

    with tempfile.TemporaryDirectory() as scratch, Book(location := Path(scratch) / "book") as book:
        write_sources(folder := Path(scratch), texts, sources)
        for source in sources:
            book.add(folder / source, allow=[source], vectors=False)
        book.add(folder / SHARED)
        views = [book.view([source]) for source in sources]
        keys = [book.key.add(source, [source]).key for source in sources]
        admin_key = book.key.add("admin", admin=True).key
        with served(location) as (url, server):
            clients = [Client(url, key, source, faults) for key, source in zip(keys, sources, strict=True)]
            askers_at_once(clients, server, questions, given.answers)
            if not given.only_answers:
                sides = (views, clients, server, questions)
                throughput("Default search", *sides, given.searches, given.rounds)
                throughput("Without the reranker", *sides, 10 * given.searches, given.rounds, rerank=False)

                write_sources(folder, texts[: len(texts) // 3], sources, edition="Revised. ")
                before = faults["requests"]
                report = during_a_sync(Client(url, admin_key, None, faults), clients, questions)
                ran = faults["requests"] - before - 1
                print(f"{ran:,} searches ran while a sync updated {report['updated']} documents")

                memory(clients, server, questions, given.requests)
    print(", ".join(f"{name}: {faults[name]:,}" for name in ("requests", "errors", "hits", "foreign")))
    raise SystemExit(bool(faults["errors"] or faults["foreign"] or not faults["hits"]))


if __name__ == "__main__":
    main()
