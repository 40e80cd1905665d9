"""Sign-in by an OpenID Connect provider, and users that Open WebUI forwards."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from server_support import PUBLIC, STAFF, bearer, calling, ids, refusal

from openbook import Book, UsageError
from openbook._server import tokens
from openbook._server.running import Server

FIRST, SECOND = rsa.generate_private_key(65537, 2048), ec.generate_private_key(ec.SECP256R1())
SHARED = "a secret that Open WebUI and openbook share"


def published(key, kid):
    algorithm = jwt.get_algorithm_by_name("RS256" if key is FIRST else "ES256")
    return algorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": kid, "use": "sig"}


class Provider(ThreadingHTTPServer):
    """Discovery and keys as in OpenID Connect Discovery 1.0, with Entra's token endpoint and Graph's groups."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.keys, self.asked, self.down = [published(FIRST, "first")], [], False

    def token(self, key=FIRST, kid="first", algorithm="RS256", **claims):
        claims = {"iss": self.url, "aud": "openbook", "sub": "17", "exp": time.time() + 600} | claims
        given = {name: value for name, value in claims.items() if value is not None}
        return bearer(jwt.encode(given, key, algorithm, headers={"kid": kid}))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = self.server.url
        described = {"issuer": url, "jwks_uri": f"{url}/keys", "token_endpoint": f"{url}/token"}
        self.answer({"/.well-known/openid-configuration": described, "/keys": {"keys": self.server.keys}})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if b"client_secret=right" in body and b"grant_type=client_credentials" in body:
            return self.answer({"/token": {"access_token": "for-graph", "expires_in": 3599}})
        allowed = self.headers["Authorization"] == "Bearer for-graph" and "securityEnabledOnly" in json.loads(body)
        return self.answer({"/v1.0/users/object-id/getMemberGroups": {"value": ["staff"]}} if allowed else {})

    def answer(self, pages):
        self.server.asked.append(self.path)
        self.send_response(500 if self.server.down else 200 if self.path in pages else 401)
        self.end_headers()
        self.wfile.write(json.dumps(pages.get(self.path)).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider():
    with Provider() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def http(small_book, provider):
    book = small_book()
    book.config("auth.audience", "openbook")
    book.config("auth.issuer", provider.url)
    with calling(book) as opened:
        yield opened


def test_a_tokens_claims_become_its_view(http, provider):
    def names(**claims):
        me = http.get("/v1/me", headers=provider.token(**claims)).json()
        assert not me["admin"]
        return set(me["names"]) - {"everyone"}

    assert ids(http.get("/v1/documents", headers=provider.token(groups=["staff"])).json()["documents"]) == [
        STAFF,
        PUBLIC,
    ]
    assert names(groups=["staff"]) == names(groups="staff") == {"user:17", "staff", "group:staff"}
    assert names(groups=["user:18", 5, "x" * 600]) == {"user:17", "group:user:18"}
    assert names(oid="object-id", tid="tenant") == {"user:object-id"}
    assert names(email="Ada@example.com") == names(email="a@example.com", email_verified="false") == {"user:17"}
    assert names(email="Ada@example.com", email_verified=True, hd="example.com") == {
        *("user:17", "user:ada@example.com", "domain:example.com")
    }
    assert provider.asked.count("/keys") == 1


def test_only_the_group_that_is_named_makes_an_admin(http, provider, tmp_path):
    def is_admin(**claims):
        return http.get("/v1/status", headers=provider.token(**claims)).status_code == 200

    with Book(tmp_path / "book") as book:
        for spelt in ("ops", "group:ops"):
            book.config("auth.admins", spelt)
            assert is_admin(groups=["ops"])
            assert not any([is_admin(sub="ops"), is_admin(groups=["Ops"]), is_admin(groups=["group:ops"])])


def test_a_user_whose_groups_changed_still_votes_on_their_own_answers(http, provider, tmp_path):
    asked = {"question": "How long do refunds take?", "conversation": "c"}
    trace = http.post("/v1/ask", json=asked, headers=provider.token(groups=["staff"])).json()["trace"]

    def vote(verdict, **claims):
        return http.post("/v1/feedback", json={"trace": trace, "verdict": verdict}, headers=provider.token(**claims))

    assert vote("down", groups=["staff", "board"]).status_code == 204
    assert refusal(vote("up", sub="18", groups=["staff"])) == (404, "not_found")
    with Book(tmp_path / "book") as book:
        assert book.trace(trace).verdict == "down"


def test_no_user_passes_for_the_owner(http, provider):
    assert http.get("/v1/me", headers=provider.token(sub="owner")).json()["name"] == "user:owner"


def test_an_address_that_a_user_picks_never_makes_them_another(http, provider):
    def names(**claims):
        return set(http.get("/v1/me", headers=provider.token(**claims)).json()["names"]) - {"everyone"}

    assert "user:kate@example.com" not in names(email="\N{KELVIN SIGN}ate@example.com", email_verified=True)
    assert names(email="18", email_verified=True) == {"user:17"}
    assert names(sub="kate@example.com", email="Kate@example.com", email_verified=False) == set()
    assert names(sub="kate@example.com") == {"user:kate@example.com"}


def test_a_token_that_is_wrong_in_any_way_is_refused(http, provider):
    wrong = {
        "no token": {},
        "junk": bearer("a.b.c"),
        "expired": provider.token(exp=time.time() - 120),
        "never expires": provider.token(exp=None),
        "not yet valid": provider.token(nbf=time.time() + 120),
        "for another application": provider.token(aud="other"),
        "for no application": provider.token(aud=None),
        "from another tenant": provider.token(iss=f"{provider.url}/other"),
        "for nobody": provider.token(sub=None),
        "unsigned": provider.token(key=None, algorithm="none"),
        "signed with the public key": provider.token(key=provider.keys[0]["n"], algorithm="HS256"),
        "signed with another key": provider.token(key=rsa.generate_private_key(65537, 2048)),
        "signed with another kind of key": provider.token(key=SECOND, algorithm="ES256"),
    }
    statuses = {why: http.get("/v1/me", headers=headers).status_code for why, headers in wrong.items()}
    assert statuses == dict.fromkeys(wrong, 401)


def test_keys_rotate_but_unknown_ones_do_not_flood_the_provider(http, provider, monkeypatch):
    new = provider.token(SECOND, "second", "ES256")
    monkeypatch.setattr(tokens, "_REFETCH_SECONDS", 3600)
    assert [http.get("/v1/me", headers=new).status_code for _ in range(5)] == [401] * 5
    assert provider.asked.count("/keys") == 1

    monkeypatch.setattr(tokens, "_REFETCH_SECONDS", 0)
    provider.keys = [published(SECOND, "second")]
    assert http.get("/v1/me", headers=new).status_code == 200
    assert http.get("/v1/me", headers=provider.token()).status_code == 401


def test_an_outage_of_the_provider_is_no_401_and_known_keys_outlast_it(http, provider, monkeypatch):
    monkeypatch.setattr(tokens, "_REFETCH_SECONDS", 0)
    monkeypatch.setattr(tokens, "_FRESH_SECONDS", 0)
    provider.down = True
    assert refusal(http.get("/v1/me", headers=provider.token())) == (503, "sign_in_unavailable")
    provider.down = False
    assert http.get("/v1/me", headers=provider.token()).status_code == 200
    provider.down = True
    assert http.get("/v1/me", headers=provider.token()).status_code == 200


@pytest.mark.parametrize("sign", [{"hasgroups": True}, {"_claim_names": {"groups": "src1"}}])
def test_groups_that_entra_left_out_are_asked_of_graph(http, provider, monkeypatch, sign):
    token = provider.token(oid="object-id", tid="tenant", **sign)
    monkeypatch.setenv("OPENBOOK_GRAPH_URL", provider.url)
    monkeypatch.delenv("OPENBOOK_GRAPH_CLIENT_ID", raising=False)
    assert refusal(http.get("/v1/me", headers=token)) == (403, "too_many_groups")

    monkeypatch.setenv("OPENBOOK_GRAPH_CLIENT_ID", "application")
    monkeypatch.setenv("OPENBOOK_GRAPH_CLIENT_SECRET", "wrong")
    assert refusal(http.get("/v1/me", headers=token)) == (503, "sign_in_unavailable")
    monkeypatch.setenv("OPENBOOK_GRAPH_CLIENT_SECRET", "right")
    assert "group:staff" in http.get("/v1/me", headers=token).json()["names"]


@pytest.mark.parametrize(("issuer", "audience"), [("https://id.example", None), ("http://id.example", "openbook")])
def test_a_provider_that_would_let_others_in_stops_the_start(book, issuer, audience):
    book.config("auth.issuer", issuer)
    book.config("auth.audience", audience)
    with pytest.raises(UsageError, match=r"auth\.issuer"):
        Server(book, "127.0.0.1", 0)


def test_open_webui_can_forward_its_user_only_with_a_key_and_the_shared_secret(team, monkeypatch):
    def forwarded(secret=SHARED):
        claims = {"iss": "open-webui", "sub": "u1", "email": "Ada@example.com", "role": "admin"}
        return {"X-OpenWebUI-User-Jwt": jwt.encode(claims | {"exp": time.time() + 300}, secret, "HS256")}

    monkeypatch.delenv("OPENBOOK_OPENWEBUI_SECRET", raising=False)
    assert team.staff.get("/v1/me", headers=forwarded()).json()["names"] == ["everyone", "staff"]

    monkeypatch.setenv("OPENBOOK_OPENWEBUI_SECRET", SHARED)
    me = team.staff.get("/v1/me", headers=forwarded()).json()
    assert me["names"] == ["everyone", "staff", "user:ada@example.com", "user:u1"]
    assert not team.admin.get("/v1/me", headers=forwarded()).json()["admin"]
    assert team.staff.get("/v1/me", headers=forwarded(SHARED[::-1])).status_code == 401
    assert team.nobody.get("/v1/me", headers=forwarded()).status_code == 401
