"""The HTTP API and its tokens."""

import contextlib
import json
import re
import resource
import socket
import subprocess
from pathlib import Path

import pytest
from mail_client import send
from rig import BUILD, PROJECT, as_lines, senders, wait_for
from web_client import DESCRIPTION, Api

BOB, CARL = "bob@example.org", "carl@example.org"
LOCAL = "/v1/lists/local/entries"


@pytest.fixture
def api(host):
    return Api(host)


def refuse(host, sender, to=BOB):
    """Returns the reference, once its record can be read."""
    reference = re.search(r"\(ref (\S+)\)", send(host, sender, to=to))[1]
    wait_for(lambda: reference in host.run("audit", status=(0, 1)).stdout, "the record is written")
    return reference


def test_every_route_with_every_kind_of_token(api, host):
    host.load("spam", "spam.example\n")
    refuse(host, "ann@spam.example")
    kinds = {
        "none": (None, ()),
        "wrong": ("bg_0", ()),
        "reader": (api.token("reader"), ("read", "site")),
        "writer": (api.token("writer", "--write"), ("read", "site", "write")),
        "scoped-reader": (api.token("scoped-reader", "--for", BOB), ("read",)),
        "mailbox": (api.token("mailbox", "--write", "--for", BOB), ("read", "write")),
        "domain": (api.token("domain", "--write", "--for", "example.org"), ("read", "write")),
    }
    for name, (token, rights) in kinds.items():
        change = 1
        for pattern, operations in DESCRIPTION["paths"].items():
            for method, operation in operations.items():
                path = pattern.format(list="local", id=change, file="main.js")
                path += {"/v1/check": "?address=ann@spam.example", "/v1/why": "?query=ann@spam.example"}.get(path, "")
                body = {"query": "good.example", "dry_run": True} if path in ("/v1/block", "/v1/let-through") else {}
                body = {"entry": f"{name}.example"} if path == LOCAL else body
                body = json.dumps(body) if method == "post" else None
                if body and "?" in path:
                    path, body = "/v1/why", json.dumps({"query": "ann@spam.example"})
                status, reply = api.request(token, method.upper(), path, body)
                wanted = 200 if operation["x-access"] in ("public", *rights) else 403 if rights else 401
                assert status == wanted, (name, method, path, reply)
                change = body and reply.get("change") or change


def test_a_token_s_life(api, host):
    token, brief = api.token("desk", "--write"), api.token("brief", "--expires", "1s", "--for", "Bob@Example.ORG")
    assert [(row["name"], row["write"], row["for"]) for row in host.rows("token", "list")] == [
        ("brief", False, BOB),
        ("desk", True, None),
    ]
    assert "already" in host.error("token", "create", "desk")
    assert "name" in host.error("token", "create", "a b")
    for scope in ("", "not a scope", "info@"):
        host.error("token", "create", "other", "--for", scope)
    host.stop()
    host.start()
    assert api.get(token, "/v1/token")["name"] == "desk"
    host.run("token", "revoke", "desk")
    api.get(token, "/v1/token", 401)
    assert "no token" in host.error("token", "revoke", "desk")
    wait_for(lambda: api.request(brief, "GET", "/v1/token")[0] == 401, "the token expires")
    host.stop()
    assert "event=wrong-token" in host.log.read_text()
    assert not any(token.encode() in content for content in (*host.files().values(), host.log.read_bytes()))


def test_a_change_and_its_undo(api, host):
    desk = api.token("desk", "--write")
    first = api.post(desk, LOCAL, entry="spam.example", reason="ticket 4711", expires="30d")["change"]
    answer = api.get(desk, "/v1/why", query=f"550 5.7.1 Sender is blocked (ref {refuse(host, 'ann@spam.example')})")
    assert (answer["record"]["listing"]["author"], answer["record"]["listing"]["reason"]) == ("desk", "ticket 4711")
    assert api.get(desk, "/v1/check", address="ann+x@spam.example") == host.rows("check", "ann+x@spam.example")[0]
    assert api.items(desk, "/v1/audit") == host.rows("audit")
    api.post(desk, LOCAL, entry="spam.example", reason="another")
    api.post(desk, f"/v1/changes/{first}/undo", 409)
    api.post(desk, f"/v1/changes/{first}/undo", force=True)
    assert send(host, "ann@spam.example") == "accept"
    assert api.items(desk, "/v1/changes", limit=1) == host.rows("changes")


def test_bad_requests_change_nothing(api, host):
    desk = api.token("desk", "--write")
    bodies = [
        *(
            "",
            "[]",
            "{",
            '"a.example"',
            '{"entry": "a.example", "entry": "b.example"}',
            '{"entry": "a\\u0000.example"}',
        ),
        *(json.dumps({"entry": entry}) for entry in ("not an entry", "gmail.com", 7, ["a.example"], None)),
        *(
            json.dumps({"entry": "a.example", key: value})
            for key, value in (
                *(("verb", verb) for verb in ("drop", "ADD", "add remove", "")),
                *(("for", scope) for scope in ("", "no scope", 1)),
                *((key, "x") for key in ("fro", "op", "author", "within", "expires", "allow_wide")),
            )
        ),
    ]
    assert {body: api.request(desk, "POST", LOCAL, body)[0] for body in bodies} == dict.fromkeys(bodies, 400)
    statuses = {
        f"POST {LOCAL}?for={BOB}": 400,
        "POST /v1/lists/typo/entries": 404,
        "GET /v1/lists/typo/entries": 404,
        f"GET /v1/lists/{'a' * 300}/entries": 404,
        "GET /v1/lists/%ff/entries": 404,
        "GET /v1/nothing": 404,
        "GET /page/..%2f..%2fetc%2fpasswd": 404,
        "DELETE /v1/lists": 405,
        "GET /v1/changes/1/undo": 405,
        "HEAD /": 200,
        **{f"GET /v1/check?{query}": 400 for query in ("", "address=a%00b", "address=%ff", "address=a&as=x")},
        **{f"GET /v1/audit?{query}": 400 for query in ("limit=0", "limit=x", "since=x", "cursor=!", "list=a&list=b")},
        **{f"GET /v1/report?{query}": 400 for query in ("cursor=1", "cursor=2-1", "top=1e9", "sinse=1d")},
    }
    assert {line: api.request(desk, *line.split(), '{"entry": "a.example"}')[0] for line in statuses} == statuses
    for change in ("0", "99", "x", "9" * 30):
        api.post(desk, f"/v1/changes/{change}/undo", 404)
    api.post(desk, LOCAL, 413, entry="a.example", reason="x" * (1 << 20))
    assert api.request(desk, "POST", LOCAL, iter([b" " * 600_000] * 2))[0] == 413
    assert host.rows("changes") == []


def test_a_scoped_token_learns_nothing_of_others(host):
    api = Api(host, "recipient-delimiter = +-\n[list gone]\ncheck = recipient")
    bob = api.token("bob", "--write", "--for", BOB)
    host.run("add", "local", "spam.example", "--reason", "secret", "--author", "secret")
    host.run("add", "local", "ann@spam.example", "--for", "example.org", "--reason", "secret")
    host.run("add", "local", "secret.example", "--for", CARL)
    host.run("add", "gone", "ann@spam.example")
    host.load("feed", "spam.example\n")
    others_change = host.rows("changes", "--for", CARL)[0]["id"]
    own = [refuse(host, "ann@spam.example", to) for to in (BOB, "bob+x@example.org")]
    others = [refuse(host, "ann@spam.example", to) for to in (CARL, "bob-smith@example.org")]
    api.post(bob, LOCAL, entry="mine.example", reason="my own")

    seen = [api.get(bob, "/v1/why", query=query) for query in ("ann@spam.example", "spam.example", CARL, *own)]
    seen += [api.items(bob, path) for path in (LOCAL, "/v1/changes", "/v1/audit")]
    seen += [api.items(bob, "/v1/audit", recipient=CARL), api.get(bob, "/v1/lists")]
    assert not re.search(rf"secret|gone|smith|{host.root.name}|{'|'.join(others)}", json.dumps(seen))
    assert seen[0]["action"] == "reject" and [row["reference"] for row in seen[-3]] == own[::-1]
    assert "my own" in json.dumps(api.get(bob, "/v1/why", query="a@mine.example"))

    for reference in others:
        api.get(bob, "/v1/why", 404, query=reference)
    api.post(bob, f"/v1/changes/{others_change}/undo", 404)
    for scope in (CARL, "example.org", "bob-smith@example.org", "bob@sub.example.org"):
        api.post(bob, LOCAL, 403, entry="a.example", for_=scope)
        api.get(bob, "/v1/check", 403, address="a@secret.example", for_=scope)
        api.get(bob, LOCAL, 403, for_=scope)
    api.get(bob, "/v1/check", 403, address="ann@spam.example", as_="recipient")
    api.get(bob, "/v1/why", 403, query="192.0.2.7")
    api.post(bob, LOCAL, 403, entry="/^a/")
    for name in ("feed", "typo"):
        api.post(bob, f"/v1/lists/{name}/entries", 403, entry="a.example")
        api.get(bob, f"/v1/lists/{name}/entries", 403)
    assert send(host, "a@mine.example", to=CARL) == "accept"


def test_a_reference_does_not_open_the_sender_s_scope(host):
    api = Api(host, f"[list gone]\ncheck = recipient\n[list local]\nfor = {BOB} {CARL}")
    bob = api.token("bob", "--for", BOB)
    host.run("add", "local", "spam.example", "--reason", "secret")
    host.run("add", "local", "example.org", "--for", CARL, "--reason", "secret")
    host.run("add", "gone", BOB, "--for", CARL, "--reason", "secret")
    answer = api.get(bob, "/v1/why", query=refuse(host, CARL))
    assert "record" in answer and "lists" not in answer and "secret" not in json.dumps(answer)
    answer = api.get(bob, "/v1/why", query=refuse(host, "ann@spam.example"))
    assert answer["action"] == "reject" and "secret" not in json.dumps(answer)


def test_a_domain_s_token_has_its_mailboxes(api, host):
    owner = api.token("owner", "--write", "--for", "example.org")
    host.run("add", "local", "far.example", "--for", "dan@example.net")
    api.post(owner, LOCAL, entry="all.example")
    api.post(owner, LOCAL, entry="one.example", for_=BOB)
    api.post(owner, LOCAL, 403, entry="one.example", for_="sub.example.org")
    assert {row["entry"]: row["for"] for row in api.items(owner, LOCAL)} == {
        "all.example": "example.org",
        "one.example": BOB,
    }
    refuse(host, "a@far.example", "dan@example.net")
    reference = refuse(host, "a@all.example", CARL)
    assert [row["reference"] for row in api.items(owner, "/v1/audit")] == [reference]


def test_pages_add_up(host):
    host.load("spam", as_lines(senders(1100)))
    subprocess.run([BUILD / "made-up-verdicts", host.state, "21000"], check=True)
    api = Api(host)
    token = api.token("reader")
    pages = list(api.pages(token, "/v1/lists/spam/entries", limit=5000))
    assert [len(page["items"]) for page in pages] == [1000, 100]
    assert {row["entry"] for page in pages for row in page["items"]} == set(senders(1100))
    reports = list(api.pages(token, "/v1/report", since="8d"))
    assert [report["verdicts"] for report in reports] == [20000, 1000]
    assert sum(report["refused"] for report in reports) == host.rows("report", "--since", "8d")[0]["refused"]


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"GET / HTT",
        f"POST {LOCAL} HTTP/1.1\r\nHost: a\r\nContent-Length: 999999\r\n\r\n".encode() + b" " * 900_000,
    ],
    ids=["idle", "slow", "unfinished body"],
)
def test_a_crowd_of_stuck_clients_costs_little(host, data):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    api = Api(host)
    with contextlib.ExitStack() as crowd:
        for _ in range(200 if len(data) > 100 else 700):
            client = crowd.enter_context(socket.create_connection(("127.0.0.1", api.port), 20))
            with contextlib.suppress(ConnectionError):
                client.sendall(data)
        assert api.get(None, "/healthz") and send(host, "ann@good.example") == "accept"
        assert int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{host.daemon.pid}/status").read_text())[1]) < 100_000
        host.stop()


def test_the_metrics_show_a_failed_update(host):
    api = Api(host, f"[list feed]\nsource = {host.root}/feed.txt")
    token = api.token("prometheus")
    host.error("update", "feed")
    assert 'bloomgate_list_update_failed{list="feed"} 1' in api.get(token, "/metrics")
    host.write("feed.txt", "spam.example\n")
    host.run("update", "feed")
    assert 'bloomgate_list_update_failed{list="feed"} 0' in api.get(token, "/metrics")


def test_health_sees_a_lost_feed(host):
    host.load("spam", "spam.example\n")
    for path in host.state.glob("*.run/*"):
        path.unlink()
    assert "doctor" in Api(host).get(None, "/healthz", 503)["error"]


def test_the_manual_s_examples_behind_nginx(api, host):
    with api.behind_nginx() as url:
        env = {"PATH": "/usr/bin:/bin", "URL": url, "TOKEN": api.token("desk", "--write")}
        script = re.search(r"```sh\n(.*?)```", (PROJECT / "docs/web.md").read_text(), re.S)[1]
        replies = subprocess.check_output(["sh", "-ec", script], env=env).splitlines()
    assert json.loads(replies[2])["action"] == "reject" and send(host, "ann@spam.example") == "accept"
