import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import pytest
import uvicorn
from fastapi import Request
from fastapi.testclient import TestClient

from fewtag.errors import FewtagError
from fewtag.server import access, connections

SECRET = "a-secret-for-the-tests"


def client(**options):
    app = access.create_app("test", body_limit=100, public_paths=["/health"], **options)

    @app.get("/")
    @app.get("/health")
    def whoami(request: Request):
        return request.state.person

    @app.post("/")
    def echo(body: dict[str, int]):
        return body

    return TestClient(app, base_url="http://127.0.0.1:9090")


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9090", "127.0.0.1:1", "[::1]:9090"])
def test_loopback_names_are_served(host):
    assert client().get("/", headers={"host": host}).status_code == 200


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "127.0.0.1.other.example", "", "["])
def test_other_names_are_refused(host):
    assert client().get("/", headers={"host": host}).status_code == 403


@pytest.mark.parametrize("check", [None, access.single_secret(SECRET)])
def test_only_the_servers_own_pages_may_call_it(check):
    def status(origin):
        return client(check=check).post("/", json={}, headers={"origin": origin}, auth=("", SECRET)).status_code

    assert status("http://127.0.0.1:9090") == 200
    assert {status(origin) for origin in ("http://other.example", "null", "http://127.0.0.1:9091")} == {403}


@pytest.mark.parametrize(
    ("site", "use", "status"),
    [
        ("cross-site", "image", 403),
        ("same-site", "iframe", 403),
        ("cross-site", "document", 200),
        ("same-origin", "empty", 200),
    ],
)
def test_other_sites_may_link_to_it_but_not_embed_it(site, use, status):
    assert client().get("/", headers={"sec-fetch-site": site, "sec-fetch-dest": use}).status_code == status


def test_a_secret_is_needed_everywhere_but_on_public_paths():
    http = client(check=access.single_secret(SECRET))
    assert http.get("/health").status_code == 200
    for header in ("", "Bearer wrong", "Basic !!!", "Basic /w==", "Bearer \xe9".encode("latin-1")):
        assert http.get("/", headers={"authorization": header}).status_code == 401
    assert http.get("/openapi.json").status_code == 401
    assert http.get("/", headers={"authorization": f"Bearer {SECRET}", "host": "team.example"}).status_code == 200
    assert http.get("/", auth=("anyone", SECRET)).status_code == 200


def test_a_secret_holds_until_it_is_revoked_and_is_never_taken_from_an_address():
    links = {"link-of-mira": "Mira"}
    http, header = client(check=links.get), {"authorization": "Bearer link-of-mira"}
    assert http.get("/", headers=header).json() == "Mira"
    assert http.get("/?secret=link-of-mira").status_code == 401
    links.clear()
    assert http.get("/", headers=header).status_code == 401


def test_a_weak_secret_is_refused():
    with pytest.raises(FewtagError, match="at least 16"):
        access.single_secret("short")


@pytest.mark.parametrize("body", [b" " * 101, iter([b" " * 60, b" " * 60])], ids=["declared", "chunked"])
def test_large_bodies_are_refused(body):
    reply = client().post("/", content=body, headers={"content-type": "application/json"})
    assert reply.status_code == 413
    assert "100 bytes" in reply.json()["detail"]


def test_no_page_loads_from_the_network():
    assert [client().get(path).status_code for path in ("/docs", "/redoc")] == [404, 404]


def test_a_port_in_use_is_explained():
    with access.listen("127.0.0.1", 0) as first, pytest.raises(FewtagError, match=r"is in use.*--port"):
        access.listen("127.0.0.1", first.connection.getsockname()[1]).__enter__()


def test_an_app_without_a_secret_stays_on_loopback():
    class Exposed:
        local, url = False, "http://team.example:9090"

    with pytest.raises(FewtagError, match="needs a secret"):
        access.serve_until_stopped(access.create_app("test", body_limit=100), Exposed())


@pytest.fixture
def address():
    """Serve an echo of each body's length, on a real socket."""
    app = access.create_app("test", body_limit=10**7)

    @app.post("/")
    async def length(request: Request):
        return len(await request.body())

    server = uvicorn.Server(uvicorn.Config(app, http=connections.WatchedConnection, log_level="critical"))
    with access.listen("127.0.0.1", 0) as listener:
        (thread := threading.Thread(target=server.run, args=([listener.connection],))).start()
        yield listener.connection.getsockname()
        server.should_exit = True
        thread.join()


HEAD = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000000\r\n\r\n"


@pytest.mark.parametrize("sent", [b"", HEAD[:20], HEAD + b"x" * 300_000], ids=["nothing", "headers", "body"])
def test_a_stalled_connection_is_closed(sent, address, monkeypatch):
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.1)
    with socket.create_connection(address, timeout=120) as stalled, suppress(ConnectionError):
        stalled.sendall(sent)
        assert stalled.recv(100) == b""


def test_unfinished_bodies_hold_up_no_other_request(address, monkeypatch):
    monkeypatch.setattr(connections, "STALL_SECONDS", 600)
    with ExitStack() as stack, ThreadPoolExecutor(10) as pool:
        clients = [stack.enter_context(socket.create_connection(address, timeout=120)) for _ in range(10)]
        started = [pool.submit(each.sendall, HEAD + b"x" * 300_000) for each in clients]
        for size in 3, 900_000:
            assert httpx.post("http://{}:{}".format(*address), content=b"x" * size, timeout=120).json() == size

        def finish(client, start):
            start.result()
            client.sendall(b"x" * 700_000)
            return client.recv(12)

        assert set(pool.map(finish, clients, started)) == {b"HTTP/1.1 200"}
