"""Stand-ins for the services that can't run in a test. They follow each one's API, its limits and its traps."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit
from uuid import UUID

import numpy as np

KEY = "a-secret-test-key"


class Refused(Exception):
    def __init__(self, status, message):
        self.status, self.message = status, message


def insist(condition, status, message):
    if not condition:
        raise Refused(status, message)


def ranked(vectors, query, measure, limit):
    """Pairs of key and value, closest first. The value is a similarity, or for l2 a squared distance."""
    if not vectors:
        return []
    keys, matrix, query = list(vectors), np.array(list(vectors.values())), np.array(query)
    insist(matrix.shape[1] == len(query), 400, "wrong vector dimension")
    values = ((matrix - query) ** 2).sum(axis=1) if measure == "l2" else matrix @ query
    if measure == "cosine":
        values /= np.linalg.norm(matrix, axis=1) * np.linalg.norm(query)
    return [(keys[row], float(values[row])) for row in np.argsort(values if measure == "l2" else -values)[:limit]]


@contextmanager
def serving(fake):
    """Serve the fake's `routes`: a method and a path pattern, then a function of the body and the groups."""
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with lock:
                fake.reply_headers, fake.target = {}, self.path
                try:
                    status, reply = 200, self.dispatch(content)
                except Refused as refusal:
                    status, reply = refusal.status, fake.error(refusal.message)
                content, headers = json.dumps(reply).encode(), fake.reply_headers
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

        def dispatch(self, content):
            insist(not fake.down, 503, "unavailable")
            given = self.headers.get(fake.key_header, "")
            insist(given.removeprefix("Bearer ") == KEY, 401, f"invalid key {given}")
            insist(len(content) <= fake.request_bytes, 413, "request too large")
            for route, function in fake.routes.items():
                if match := re.fullmatch(route, f"{self.command} {urlsplit(self.path).path}"):
                    return function(json.loads(content) if content else None, *match.groups())
            raise Refused(404, "no such route")

        do_GET = do_POST = do_PUT = do_DELETE = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        fake.url, fake.down = f"http://127.0.0.1:{server.server_port}", False
        try:
            yield fake
        finally:
            server.shutdown()


class FakeWeaviate:
    """With ASYNC_INDEXING on: a vector can be found only once the queue has been seen to drain."""

    key_header, request_bytes = "Authorization", 100_000_000

    def __init__(self):
        self.collections, self.refuses, self.most_results = {}, set(), 10_000
        self.routes = {
            "POST /v1/schema": self.create,
            r"GET /v1/schema/(\w+)": lambda _, name: self.find(name)["schema"],
            r"DELETE /v1/schema/(\w+)": lambda _, name: self.collections.pop(name, None) and None,
            r"GET /v1/schema/(\w+)/shards": self.shards,
            r"GET /v1/objects/(\w+)/(.+)": self.get,
            "POST /v1/batch/objects": lambda body: [self.put(item) for item in body["objects"]],
            "DELETE /v1/batch/objects": self.delete,
            r"POST /v1/search/(\w+)/near-vector": self.search,
        }

    def error(self, message):
        return {"error": [{"message": message}]}

    def find(self, name, status=404):
        insist(name in self.collections, status, f"could not find class {name}")
        return self.collections[name]

    def create(self, schema):
        name = schema["class"]
        insist(re.fullmatch("[A-Z][_0-9A-Za-z]*", name) and name not in self.collections, 422, "bad class name")
        self.collections[name] = {"schema": schema, "objects": {}, "queue": set(), "polls": 0}
        return schema

    def shards(self, _, name):
        collection = self.find(name)
        collection["polls"] += 1
        if collection["polls"] % 2 == 0:
            collection["queue"].clear()
        queued = len(collection["queue"])
        return [{"name": "s", "status": "INDEXING" if queued else "READY", "vectorQueueSize": queued}]

    def get(self, _, name, key):
        insist(key in self.find(name)["objects"], 404, "not found")
        return self.find(name)["objects"][key]

    def put(self, item):
        if item["class"] not in self.collections:
            self.create({"class": item["class"]})
        if item["properties"].get("chunk") in self.refuses:
            return {**item, "result": {"status": "FAILED", "errors": self.error("store is read-only")}}
        collection = self.collections[item["class"]]
        collection["objects"][str(UUID(item["id"]))] = item
        if "vector" in item:
            collection["queue"].add(item["id"])
        return {**item, "result": {"status": "SUCCESS"}}

    def matching(self, collection, where):
        if where is None:
            return collection["objects"]
        insist(where["operator"] == "ContainsAny" and where["valueTextArray"], 400, "invalid 'where' filter")
        values, (name,) = set(where["valueTextArray"]), where["path"]
        return {key: item for key, item in collection["objects"].items() if item["properties"].get(name) in values}

    def delete(self, body):
        collection = self.find(body["match"]["class"], 422)
        keys = list(self.matching(collection, body["match"]["where"]))
        for key in (deleted := keys[: self.most_results]):
            del collection["objects"][key]
        return {"results": {"matches": len(keys), "limit": self.most_results, "successful": len(deleted), "failed": 0}}

    def search(self, body, name):
        collection, limit = self.find(name), body.get("limit", 10)
        insist(limit <= self.most_results, 400, "query maximum results exceeded")
        items = self.matching(collection, body.get("where"))
        vectors = {
            key: item["vector"] for key, item in items.items() if "vector" in item and key not in collection["queue"]
        }
        distance = collection["schema"].get("vectorIndexConfig", {}).get("distance", "cosine")
        measure, start, sign = {"cosine": ("cosine", 1, -1), "dot": ("dot", 0, -1), "l2-squared": ("l2", 0, 1)}[
            distance
        ]
        results = [
            {"id": key, "properties": items[key]["properties"], "metadata": {"distance": start + sign * value}}
            for key, value in ranked(vectors, body["vector"], measure, limit)
        ]
        return {"results": results, "tookMs": 1}


class FakePinecone:
    """An index is ready at the second look, and writes show at the second search after them."""

    key_header, request_bytes = "Api-Key", 2_000_000

    def __init__(self):
        self.collections, self.stalled = {}, False
        documents = r"POST /hosts/([\w-]+)/namespaces/(\w+)/documents/"
        self.routes = {
            "POST /indexes": self.create,
            r"GET /indexes/([\w-]+)": self.describe,
            documents + "upsert": self.upsert,
            documents + "delete": self.delete,
            documents + "fetch": self.fetch,
            documents + "search": self.search,
        }

    def error(self, message):
        return {"error": {"code": "UNKNOWN", "message": message}}

    def create(self, body):
        name = body["name"]
        insist(re.fullmatch("[a-z0-9-]{1,45}", name), 400, "bad index name")
        insist(name not in self.collections, 409, "already exists")
        ((field, vector),) = body["schema"]["fields"].items()
        self.collections[name] = {"request": body, "looks": -1, "spaces": {}, "field": field, **vector}
        return self.describe(None, name)

    def describe(self, _, name):
        insist(name in self.collections, 404, "index not found")
        index = self.collections[name]
        index["looks"] += 1
        status = {"ready": index["looks"] > 1, "state": "Ready" if index["looks"] > 1 else "Initializing"}
        return {
            **index["request"],
            "host": f"{self.url}/hosts/{name}",
            "status": status,
            "deletion_protection": "disabled",
        }

    def space(self, name, namespace, *, create=False):
        insist(self.collections.get(name, {"looks": 0})["looks"] > 1, 404, "index not found")
        spaces = self.collections[name]["spaces"]
        insist(create or namespace in spaces, 404, "namespace not found")
        return spaces.setdefault(namespace, {"shown": {}, "accepted": {}, "written": 0, "read": 0, "searches": 0})

    def logged(self, space, reply):
        space["written"], space["searches"] = space["written"] + 1, 0
        self.reply_headers["x-pinecone-request-lsn"] = space["written"]
        return reply

    def upsert(self, body, name, namespace):
        space, index = self.space(name, namespace, create=True), self.collections[name]
        insist(len(body["documents"]) <= 1000, 400, "too many documents")
        for document in body["documents"]:
            vector = document.get(index["field"], [])
            insist(len(vector) == index["dimension"] and any(vector), 400, "bad dense vector")
            space["accepted"][document["_id"]] = document
        return self.logged(space, {"upserted_count": len(body["documents"])})

    def delete(self, body, name, namespace):
        space = self.space(name, namespace)
        insist(len(body.get("ids", [])) <= 1000, 400, "too many ids")
        for key in list(space["accepted"]) if body.get("delete_all") else body["ids"]:
            space["accepted"].pop(key, None)
        return self.logged(space, {})

    def fetch(self, body, name, namespace):
        shown = self.space(name, namespace)["shown"]
        return {
            "documents": {key: shown[key] for key in body["ids"] if key in shown},
            "namespace": namespace,
            "usage": {"read_units": 1},
        }

    def search(self, body, name, namespace):
        space, index = self.space(name, namespace), self.collections[name]
        space["searches"] += 1
        if space["searches"] == 2 and not self.stalled:
            space["shown"], space["read"] = dict(space["accepted"]), space["written"]
        self.reply_headers["x-pinecone-max-indexed-lsn"] = space["read"]
        insist(body["top_k"] <= 10_000, 400, "top_k too large")
        documents = space["shown"]
        for field, condition in (body.get("filter") or {}).items():
            insist(field != "_id" and 0 < len(values := set(condition["$in"])) <= 10_000, 400, "bad filter")
            documents = {key: document for key, document in documents.items() if document.get(field) in values}
        (clause,) = body["score_by"]
        vectors = {key: document[clause["field"]] for key, document in documents.items()}
        measure = {"cosine": "cosine", "dotproduct": "dot", "euclidean": "l2"}[index["metric"]]
        matches = ranked(vectors, clause["values"], measure, body["top_k"])
        return {
            "matches": [{"_id": key, "_score": value} for key, value in matches],
            "namespace": namespace,
            "usage": {"read_units": 1},
        }


class FakeQdrant:
    """Local mode never touches the wire, so this does: the key, the size of a request, and `wait`."""

    key_header, request_bytes = "api-key", 32 * 1024 * 1024

    def __init__(self):
        self.collections = {}
        routes = {
            r"GET /collections/(\w+)/exists": lambda _, name: {"exists": name in self.collections},
            r"PUT /collections/(\w+)": self.create,
            r"DELETE /collections/(\w+)": lambda _, name: bool(self.collections.pop(name, None)),
            r"PUT /collections/(\w+)/points": self.upsert,
            r"POST /collections/(\w+)/points": self.retrieve,
            r"POST /collections/(\w+)/points/delete": self.delete,
            r"POST /collections/(\w+)/points/query": self.query,
        }
        self.routes = {
            route: lambda *given, function=function: {"result": function(*given), "status": "ok", "time": 0}
            for route, function in routes.items()
        }

    def error(self, message):
        return {"status": {"error": message}, "time": 0}

    def points(self, name):
        insist(name in self.collections, 404, f"Collection {name} doesn't exist")
        return self.collections[name]["points"]

    def create(self, body, name):
        insist(name not in self.collections, 409, "already exists")
        self.collections[name] = {"vectors": body["vectors"], "points": {}}
        return True

    def outcome(self):
        return {"operation_id": 1, "status": "completed" if "wait=true" in self.target else "acknowledged"}

    def upsert(self, body, name):
        if batch := body.get("batch"):
            ((field, vectors),) = batch["vectors"].items()
            body["points"] = [{"id": i, "vector": {field: v}} for i, v in zip(batch["ids"], vectors, strict=True)]
        self.points(name).update({point["id"]: point for point in body["points"]})
        return self.outcome()

    def retrieve(self, body, name):
        return [self.points(name)[key] for key in body["ids"] if key in self.points(name)]

    def delete(self, body, name):
        for key in body["points"]:
            self.points(name).pop(key, None)
        return self.outcome()

    def query(self, body, name):
        points, field = self.points(name), body["using"]
        keys = points.keys() & body["filter"]["must"][0]["has_id"] if body.get("filter") else points
        vectors = {key: points[key]["vector"][field] for key in keys if field in points[key]["vector"]}
        measure = {"Cosine": "cosine", "Dot": "dot", "Euclid": "l2"}[
            self.collections[name]["vectors"][field]["distance"]
        ]
        found = ranked(vectors, body["query"]["nearest"], measure, body["limit"])
        return {"points": [{"id": k, "version": 1, "score": v**0.5 if measure == "l2" else v} for k, v in found]}
