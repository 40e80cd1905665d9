"""The rules in deploy/, run by the real promtool on what a real server reports."""

import json
import re
import shutil
import subprocess

import pytest
from prometheus_client.parser import text_string_to_metric_families
from server_support import calling
from support import ROOT, unavailable, write
from word_embedder import WordEmbedder

from openbook import Book
from openbook._catalog import schedules

RULES = ROOT / "deploy" / "alerts.yml"


@pytest.fixture
def fire(tmp_path):
    """Checks which alerts fire at the end of three hours. Each series is given as promtool's `values`."""
    program = shutil.which("promtool") or unavailable("promtool is not on PATH")

    def check(series, *expected):
        query = {
            "expr": 'count by (alertname, source) (ALERTS{alertstate="firing"})',
            "eval_time": "3h",
            "exp_samples": [{"labels": labels, "value": 1} for labels in expected],
        }
        given = [{"series": name, "values": values} for name, values in series.items()]
        test = {"interval": "1m", "input_series": given, "promql_expr_test": [query]}
        file = write(tmp_path, {"test.yml": json.dumps({"rule_files": [str(RULES)], "tests": [test]})}) / "test.yml"
        ran = subprocess.run([program, "test", "rules", file], capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr

    return check


def scraped(http):
    """Three hours of the same scrape, from two servers."""
    series = {}
    for instance in "ab":
        series[f'up{{job="openbook",instance="{instance}"}}'] = "1x180"
        for family in text_string_to_metric_families(http.get("/metrics").text):
            for sample in family.samples if family.name.startswith(("openbook_source", "openbook_book")) else ():
                labels = ",".join(f'{key}="{value}"' for key, value in {**sample.labels, "instance": instance}.items())
                series[f"{sample.name}{{{labels}}}"] = f"{sample.value:.0f}x180"
    return series


def test_a_vanished_source_an_overdue_one_and_a_backlog_each_fire_once(tmp_path, fire, monkeypatch):
    with Book(tmp_path / "book", embedder=WordEmbedder()) as book, calling(book, syncing="nothing") as http:
        for name, every in (("gone", None), ("late", "1h"), ("well", "1d")):
            book.add(write(tmp_path / name, {"a.md": f"About {name}.", "bad.pdf": b"%PDF-1.7 cut"}), every=every)
        fire(scraped(http))

        shutil.rmtree(tmp_path / "gone")
        book.add(write(tmp_path / "new", {"a.md": "Waiting."}), vectors=False)
        later = schedules.now() + 3 * 3600 * 10**6
        monkeypatch.setattr(schedules, "now", lambda: later)
        fire(
            scraped(http),
            '{alertname="OpenbookSourceFailing",source="gone"}',
            '{alertname="OpenbookSourceOverdue",source="late"}',
            '{alertname="OpenbookEmbeddingStalled"}',
        )
        reported = http.get("/metrics").text
    assert {name in reported for name in re.findall(r"openbook_\w+", RULES.read_text())} == {True}


@pytest.mark.parametrize(
    ("series", "alert"),
    [
        ({'up{job="openbook"}': "1x170 0x10"}, '{alertname="OpenbookDown"}'),
        ({"openbook_book_readable": "0x180"}, '{alertname="OpenbookBookUnreadable"}'),
        ({'openbook_source_failing{source="wiki"}': "0x170 1x10"}, None),
        ({'openbook_source_backlog_chunks{source="wiki"}': "9000-10x180"}, None),
        ({'openbook_source_backlog_chunks{source="wiki"}': "0x170 500x10"}, None),
        (
            {'openbook_source_failed_documents{source="wiki"}': "1x90 2x90"},
            '{alertname="OpenbookDocumentsFailing",source="wiki"}',
        ),
        (
            {'openbook_requests_total{status="200"}': "0+9x180", 'openbook_requests_total{status="503"}': "0+1x180"},
            '{alertname="OpenbookRequestsFailing"}',
        ),
    ],
)
def test_lasting_trouble_fires_and_passing_trouble_does_not(fire, series, alert):
    fire({'up{job="openbook"}': "1x180", **series}, *filter(None, [alert]))
