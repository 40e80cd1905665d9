"""What several benchmarks share: timing a process or a call, and making many documents from a few real ones."""

import json
import os
import random
import re
import resource
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

OPENBOOK = [sys.executable, "-m", "openbook"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def process_cost(*command, environment=None):
    """What a whole process takes, from its start to its exit. The memory is that of its largest process."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True, env=environment)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed: {output[:500]}")
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak_megabytes(usage), output)


def peak_megabytes(usage=None):
    usage = usage or resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def median_cost(runs, *command):
    return sorted(process_cost(*command) for _ in range(runs))[runs // 2]


def median_ms(call, inputs):
    times = []
    for item in inputs:
        started = time.perf_counter()
        call(item)
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


def warm_ms(call, inputs):
    """The median on the clock, and the median and mean of CPU time, which other jobs disturb less."""
    wall, cpu = [], []
    for item in inputs:
        started = time.process_time()
        wall.append(median_ms(call, [item]))
        cpu.append(1000 * (time.process_time() - started))
    return statistics.median(wall), statistics.median(cpu), statistics.fmean(cpu)


def records(path):
    with path.open(encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def sentences_in(texts):
    return [part for text in texts for part in re.split(r"(?<=[.?!])\s+", text) if 40 < len(part) < 300]


def recombined(sentences, count, *, each=1, seed=0):
    """Texts of real sentences, drawn at random."""
    draw = random.Random(seed)
    return (" ".join(draw.choices(sentences, k=each)) for _ in range(count))
