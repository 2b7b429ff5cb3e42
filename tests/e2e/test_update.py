"""`update`, against servers that each test starts on loopback."""

import base64
import gzip
import http.server
import json
import ssl
import subprocess
import threading
from pathlib import Path

import pytest
from rig import as_bytes, as_lines, senders, wait_for

ANN, BOB = "ann@spam.example", "bob@spam.example"
LONG_AGO = "Sun, 03 May 2020 12:00:00 GMT"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.headers)
        status, headers, body = self.server.pages[self.path.partition("?")[0]]
        validators = (("If-None-Match", "ETag"), ("If-Modified-Since", "Last-Modified"))
        if any(kept in headers and self.headers[asked] == headers[kept] for asked, kept in validators):
            status, body = 304, ""
        self.send_response_only(status)
        for name, value in {"Content-Length": len(as_bytes(body or "")), **headers}.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        if body is None:
            self.rfile.read()
        else:
            self.wfile.write(as_bytes(body))

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(host):
    """Starts a server whose `pages` map a path to (status, headers, body); a body of None never comes."""
    servers = []
    host.env = {name: value for name, value in host.env.items() if not name.lower().endswith("_proxy")}

    def start(tls=None):
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.pages, server.requests = {}, []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def web(host, serve):
    server = serve()
    server.pages["/feed"] = (200, {}, ANN)
    host.configure(f"[list spam]\nsource = {server.url}/feed")
    return server


def outcome(host, *flags):
    return host.rows("update", *flags)[0]["outcome"]


@pytest.mark.parametrize("validator", [{"ETag": '"one"'}, {"Last-Modified": LONG_AGO}])
def test_a_server_that_says_unchanged_is_believed(host, web, validator):
    web.pages["/feed"] = (200, validator, ANN)
    assert outcome(host) == "loaded"
    web.pages["/feed"] = (200, validator, BOB)
    assert outcome(host) == "unchanged"
    assert host.actions(ANN, BOB) == ["reject", "accept"]
    host.configure(f"[list spam]\nsource = {web.url}/feed?another")
    assert outcome(host) == "loaded"


def test_a_date_goes_only_to_the_url_that_gave_it(host, web):
    web.pages["/one"] = (200, {"Last-Modified": LONG_AGO}, ANN)
    web.pages["/two"] = (200, {"Last-Modified": LONG_AGO}, BOB)
    web.pages["/feed"] = (302, {"Location": "/one"}, "")
    assert [outcome(host), outcome(host)] == ["loaded", "unchanged"]
    web.pages["/feed"] = (302, {"Location": "/two"}, "")
    assert outcome(host) == "loaded"
    assert [request["If-Modified-Since"] for request in web.requests] == [None, None, None, LONG_AGO, None, None]


def test_a_date_from_the_second_of_the_reply_is_not_trusted(host, web):
    for entry in ANN, BOB:
        web.pages["/feed"] = (200, {"Last-Modified": LONG_AGO, "Date": LONG_AGO}, entry)
        assert outcome(host) == "loaded"


def test_the_same_content_is_not_loaded_again_even_after_a_rollback(host, web):
    assert [outcome(host), outcome(host)] == ["loaded", "unchanged"]
    web.pages["/feed"] = (200, {"Content-Encoding": "gzip"}, gzip.compress(BOB.encode()))
    assert [outcome(host, "--dry-run"), outcome(host)] == ["dry-run", "loaded"]
    host.run("rollback", "spam")
    assert outcome(host) == "rolled-back"
    assert host.actions(ANN, BOB) == ["reject", "accept"]


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ((404, {}, BOB), "HTTP 404"),
        ((407, {}, BOB), "the proxy answered HTTP 407"),
        ((206, {}, BOB), "HTTP 206"),
        ((304, {}, ""), "HTTP 304"),
        ((200, {}, ""), "lists nothing"),
        ((200, {}, f"<html>\n{BOB}\n"), "web page"),
        ((200, {"Content-Length": 500}, BOB), "cut short"),
        ((200, {"Content-Length": None, "Transfer-Encoding": "chunked"}, f"10\r\n{BOB}\r\n"), "cut short"),
        ((200, {"Content-Length": 5000}, BOB), "larger than"),
        ((200, {"Content-Length": None}, as_lines(senders(200))), "larger than"),
        ((200, {"Content-Length": 500}, None), "timed out"),
        ((302, {"Location": "/feed"}, ""), "redirects"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_a_bad_download_leaves_its_list_and_stops_no_other(host, web, page, message):
    host.run("update")
    host.configure(f"[list spam]\nsource = {web.url}/feed\n[list tail]\nsource = {host.write('tail', 'a.example')}")
    web.pages["/feed"] = page
    said = host.error("update", "--max-size", "1K", "--timeout", "1s" if page[2] is None else "1m")
    assert message in said and "list spam" in said
    assert host.actions(ANN, BOB, "x@a.example") == ["reject", "accept", "reject"]


@pytest.mark.parametrize(
    ("headers", "pack", "last"),
    [
        ({"Content-Length": None}, as_bytes, "accept"),
        ({}, as_bytes, "reject"),
        ({"Content-Length": None}, lambda text: gzip.compress(text.encode()), "reject"),
        ({"Content-Length": None}, lambda text: json.dumps(text.split()), "reject"),
        (
            {"Content-Length": None, "Transfer-Encoding": "chunked"},
            lambda text: f"{len(text):x}\r\n{text}\r\n0\r\n\r\n",
            "reject",
        ),
    ],
    ids=["closed", "length", "gzip", "json", "chunks"],
)
def test_a_last_line_that_may_be_cut_is_not_used(host, web, headers, pack, last):
    web.pages["/feed"] = (200, {"ETag": '"one"', **headers}, pack(f"{ANN}\nmail.store.example"))
    assert ('feed:2: skipped "mail.store.example"' in host.run("update").stderr) == (last == "accept")
    assert host.actions(ANN, "x@mail.store.example") == ["reject", last]
    if last == "accept":
        web.pages["/feed"] = (200, {"ETag": '"one"', **headers}, f"{ANN}\nmail.store.example.net\n")
        assert outcome(host) == "loaded"
        assert host.actions("x@mail.store.example.net") == ["reject"]


def test_all_rows_lifts_no_other_guard(host):
    section = f"[list spam]\nsource = {host.write('table', as_lines(['email,seen', f'{ANN},yes', f'{BOB},no']))}\n"
    host.configure(section)
    assert "--all-rows" in host.error("update")
    host.configure(section + "all-rows = yes")
    assert outcome(host) == "loaded"
    host.load("spam", as_lines(senders(100)))
    assert "shrink" in host.error("update")


def test_redirects_lead_only_to_the_web_and_take_no_password_along(host, web, serve):
    other = serve()
    other.pages["/moved"] = (200, {}, BOB)
    host.configure(f"[list spam]\nsource = {web.url.replace('//', '//me:s3cret@')}/feed")
    web.pages["/feed"] = (302, {"Location": host.write("local", ANN).as_uri()}, "")
    assert "another protocol" in host.error("update")
    web.pages["/feed"] = (302, {"Location": other.url + "/moved"}, "Moved")
    assert outcome(host) == "loaded"
    assert host.actions(ANN, BOB) == ["accept", "reject"]
    assert web.requests[-1]["Authorization"] == "Basic " + base64.b64encode(b"me:s3cret").decode()
    assert "Authorization" not in other.requests[0]


def test_credentials_reach_no_message_and_no_file(host, web):
    host.configure(f"[list spam]\nsource = {web.url.replace('//', '//me:s3cret@')}/s3cret/feed?key=s3cret")
    said = ""
    for status in 200, 403:
        web.pages["/s3cret/feed"] = (status, {}, f"{ANN}\nbad@@\n")
        done = host.run("update", status=(0, 2))
        said += done.stdout + done.stderr
    said += host.run("why", ANN).stdout
    assert "/feed:2" in said and "403" in said and "s3cret" not in said
    assert not any(b"s3cret" in content for content in host.files().values())


def test_https_needs_a_trusted_certificate_and_stays_https(host, web, serve):
    key, certificate = host.root / "key.pem", host.root / "certificate.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    secure = serve(tls)
    secure.pages["/feed"] = (200, {}, BOB)
    host.configure(f"[list spam]\nsource = {secure.url}/feed")
    assert "not trusted" in host.error("update")
    host.env["SSL_CERT_FILE"] = str(certificate)
    assert outcome(host) == "loaded"
    secure.pages["/feed"] = (302, {"Location": web.url + "/feed"}, "")
    assert "from https to http" in host.error("update")
    assert not web.requests


def test_a_lists_settings_do_what_the_flags_do(host):
    section = f"[list spam]\nsource = {host.write('feed', 'a,b')}\nformat = csv\ncolumn = b\n"
    host.configure(section)
    host.write("feed", f"a,b\n{ANN},gmail.com\n{ANN},{BOB}\n{ANN},x\n{ANN},y\n")
    assert "allow-wide = yes" in host.error("update")
    host.configure(section + "force = yes\nallow-wide = yes")
    assert outcome(host) == "loaded"
    assert host.actions(ANN, BOB, "x@gmail.com") == ["accept", "reject", "reject"]


def test_root_opens_the_paths_and_is_gone_before_it_downloads(host, web, nobody):
    host.give_state(nobody)
    private = host.write("private", BOB)
    private.chmod(0o600)
    host.configure(f"[list spam]\nsource = {web.url}/feed\n[list tail]\nsource = {private}")
    host.run("update")
    assert host.actions(ANN, BOB) == ["reject"] * 2 and host.owners() == {nobody.pw_uid}

    web.pages["/feed"] = (200, {"Content-Length": 500}, None)
    with host.spawn("update") as waiting:
        try:
            wait_for(lambda: len(web.requests) == 2, "the download has begun")
            status = Path(f"/proc/{waiting.pid}/status").read_text()
        finally:
            waiting.kill()
    assert "Uid:" + f"\t{nobody.pw_uid}" * 4 in status


def test_lists_without_a_source(host):
    assert "nothing to update" in host.run("update").stderr
    assert "[list spam]" in host.error("update", "spam")
    host.configure(f"[list spam]\nsource = {host.root}/missing")
    assert "No such file" in host.error("update")
