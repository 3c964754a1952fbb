"""Downloads, against a server of our own on loopback."""

import hashlib
import io
import json
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from mtsc_host import MtscError, load_problem
from mtsc_host.data import archive

TS = b"@classLabel true a b\n@data\n1,2,3:a\n4,5,6:b\n"
FILES = {"Toy_TRAIN.ts": TS, "Toy_TEST.ts": TS}
TOY = archive.Listing("Toy", 7, 2, 2, 1, 3, True, 2, False, "")


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as opened:
        for name, content in files.items():
            opened.writestr(name, content)
    return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if (body := self.server.files.get(self.path)) is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body) + self.server.withheld))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def listed(monkeypatch):
    listings = {"toy": TOY}
    monkeypatch.setattr(archive, "listings", lambda: listings)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return listings


@pytest.fixture
def server(monkeypatch, listed):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.withheld = {}, [], 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        for source, path in {
            "SKTIME": "sktime",
            "ZENODO": "zenodo",
            "ARCHIVE_SITE": "site",
        }.items():
            monkeypatch.setattr(archive, source, f"{server.url}/{path}")
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def assert_fails_and_caches_nothing(tmp_path, cause):
    with pytest.raises(MtscError, match=cause) as caught:
        load_problem("Toy")
    assert f"Put Toy_TRAIN.ts and Toy_TEST.ts in {tmp_path / 'cache' / 'Toy'}" in str(caught.value)
    assert {path.name for path in tmp_path.rglob("*")} <= {"cache", ".Toy.lock"}


def test_the_source_with_a_checksum_comes_first_and_is_asked_once(server, listed):
    server.files = dict.fromkeys(["/sktime/Toy.zip", "/site/Toy.zip"], body := zipped(FILES))
    listed["toy"] = replace(TOY, sha256=hashlib.sha256(body).hexdigest())
    with ThreadPoolExecutor(3) as pool:
        problems = list(pool.map(load_problem, ["Toy", "toy", "TOY"]))
    assert {problem.name for problem in [*problems, load_problem("Toy")]} == {"Toy"}
    assert problems[0].test.X.tolist() == [[[1, 2, 3]], [[4, 5, 6]]]
    assert server.asked == ["/sktime/Toy.zip"]


def test_zenodo_serves_when_the_first_source_fails(server, listed):
    listed["toy"] = replace(TOY, sha256="0" * 64)
    names = ["Toy_eq_TRAIN.ts", *FILES]
    record = {"files": [{"key": name, "links": {"self": f"{server.url}/{name}"}} for name in names]}
    server.files = {"/zenodo/7": json.dumps(record).encode()} | {f"/{name}": TS for name in names}
    assert len(load_problem("Toy").train) == 2
    assert server.asked == ["/sktime/Toy.zip", "/zenodo/7", "/Toy_TRAIN.ts", "/Toy_TEST.ts"]


def test_a_mirror_replaces_every_source(server, monkeypatch):
    monkeypatch.setenv("MTSC_MIRROR", f"{server.url}/mirror/")
    server.files = {"/mirror/Toy.zip": zipped({f"Toy/{name}": TS for name in FILES})}
    assert len(load_problem("Toy").train) == 2
    assert server.asked == ["/mirror/Toy.zip"]


def test_a_cut_off_transfer_is_not_cached_and_the_next_one_is(server, tmp_path):
    server.files, server.withheld = {"/site/Toy.zip": zipped(FILES)}, 100
    assert_fails_and_caches_nothing(tmp_path, "cut off")
    server.withheld = 0
    assert len(load_problem("Toy").train) == 2


def test_a_wrong_checksum(server, listed, tmp_path):
    listed["toy"] = replace(TOY, sha256="0" * 64)
    server.files = {"/sktime/Toy.zip": zipped(FILES)}
    assert_fails_and_caches_nothing(tmp_path, "wrong checksum")


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/elsewhere", b"", "404"),
        ("/zenodo/7", b"[]", "does not list"),
        ("/site/Toy.zip", b"<html>Sign in</html>", "damaged"),
        ("/site/Toy.zip", {"../escaped": b""} | FILES, "escapes its folder"),
        ("/site/Toy.zip", {"..\\Toy_TEST.ts": TS} | FILES, "escapes its folder"),
        ("/site/Toy.zip", {"Toy_TRAIN.ts": TS}, "holds no Toy_TEST.ts"),
        ("/site/Toy.zip", FILES | {"Toy_TEST.ts": TS[:-6]}, "Toy_TEST.ts, line 4"),
        ("/site/Toy.zip", FILES | {"Toy_TEST.ts": TS[:-8]}, r"\(1, 1, 2\), not \(2, 1, 2\)"),
        ("/site/Toy.zip", FILES | {"Toy_TEST.ts": TS.replace(b"1,", b"")}, "lengths 2 to 3"),
    ],
)
def test_a_bad_reply(server, tmp_path, path, body, cause):
    server.files = {path: zipped(body) if isinstance(body, dict) else body}
    assert_fails_and_caches_nothing(tmp_path, cause)


@pytest.mark.parametrize(("limit", "what"), [(50, "the file"), (5000, "Toy_TEST.ts")])
def test_more_bytes_than_the_problem_can_have(server, tmp_path, monkeypatch, limit, what):
    monkeypatch.setattr(archive.Listing, "max_bytes", limit)
    server.files = {"/site/Toy.zip": zipped(FILES | {"Toy_TEST.ts": TS + b"\n" * 10_000})}
    assert_fails_and_caches_nothing(tmp_path, f"{what} is larger than")


@pytest.mark.usefixtures("listed")
def test_with_no_network_the_files_can_be_put_in_place_by_hand(tmp_path, monkeypatch):
    with socket.socket() as never_listening:
        never_listening.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MTSC_MIRROR", f"http://127.0.0.1:{never_listening.getsockname()[1]}")
        assert_fails_and_caches_nothing(tmp_path, "connection failed")
        (tmp_path / "cache" / "Toy").mkdir()
        for name, content in FILES.items():
            (tmp_path / "cache" / "Toy" / name).write_bytes(content)
        assert len(load_problem("Toy").train) == 2
