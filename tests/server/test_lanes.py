import threading
from concurrent.futures import ThreadPoolExecutor

from server_support import REFUNDS

from openbook._models.cores import cores
from openbook._models.network import Network

ASKERS = 16


def test_a_search_is_served_while_answers_hold_every_core(team, monkeypatch):
    rows, reading, searched = Network._rows, threading.Semaphore(0), threading.Event()

    def held(network, session, run):
        if network._output == "reply":
            reading.release()
            searched.wait()
        return rows(network, session, run)

    monkeypatch.setattr(Network, "_rows", held)
    asked = {"question": "How long do refunds take?"}
    with ThreadPoolExecutor(ASKERS) as askers:
        answers = [askers.submit(team.staff.post, "/v1/ask", json=asked, timeout=600) for _ in range(ASKERS)]
        try:
            assert all(reading.acquire(timeout=300) for _ in range(min(cores(), ASKERS)))
            found = team.staff.post("/v1/search", json=asked, timeout=120).json()
            assert not any(answer.done() for answer in answers)
        finally:
            searched.set()

    assert found["hits"]
    assert not found["warnings"]  # No stage was left out.
    assert all(REFUNDS in answer.result().json()["text"] for answer in answers)
