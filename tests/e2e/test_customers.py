"""No customer costs the others: the limits of a token, a full disk, and a customer who leaves."""

import contextlib
import copy
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mail_client import send
from rig import as_lines, senders, skip_unless, wait_for
from web_client import Api

BOB, ENTRIES = "bob@example.org", "/v1/lists/local/entries"


def add(api, token, entry, reason=""):
    client = copy.copy(api)
    return client.request(token, "POST", ENTRIES, f'{{"entry": "{entry}", "reason": "{reason}"}}')[0]


@pytest.fixture
def disk(host):
    """Puts the state directory on 24 MiB of tmpfs, which is mounted only for one process and reached through that."""
    (host.root / "disk").mkdir()
    private = ["unshare", *(["--map-root-user"] if os.geteuid() else []), "--mount", "sh", "-c"]
    script = "mount -t tmpfs -o size=24M small disk && echo mounted && read -r _"
    with subprocess.Popen([*private, script], cwd=host.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        skip_unless(holder.stdout.readline(), "cannot mount a private tmpfs")
        folder = Path(f"/proc/{holder.pid}/root{host.root}/disk")
        host.state, host.control = folder / "state", folder / "state/control.sock"
        host.env["BLOOMGATE_DIR"] = str(host.state)
        yield folder
        host.kill()


def fill(disk, leave=0):
    with (disk / "filler").open("ab", buffering=0) as filler:
        with contextlib.suppress(OSError):
            while True:
                filler.write(bytes(1 << 20))
        filler.truncate(filler.tell() - leave)


def test_limits_hold_against_requests_that_come_together(host):
    api = Api(host, "[tokens]\nmax-listings = 20\nmax-changes = 22")
    bob, desk = api.token("bob", "--write", "--for", BOB), api.token("desk", "--write")
    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(lambda entry: add(api, bob, entry), senders(40))) == [200] * 20 + [409] * 20
    for row in host.rows("show", "local")[:3]:
        api.post(bob, ENTRIES, entry=row["entry"], verb="forget")
    assert "22 changes a day" in api.post(bob, ENTRIES, 429, entry="one.example")["error"]
    for entry in senders(25, "other"):
        api.post(desk, ENTRIES, entry=entry, for_=BOB)


def test_a_customer_leaves_with_their_tokens(host):
    api = Api(host)
    scopes = ("example.org", BOB, "sub.example.org")
    tokens = [api.token(f"t{number}", "--write", "--for", scope) for number, scope in enumerate(scopes)]
    tokens.append(api.token("desk"))
    assert [row["token"] for row in host.rows("forget-scope", BOB, "--dry-run")] == ["t1"]
    api.post(tokens[1], ENTRIES, entry="one.example")
    said = host.run("forget-scope", "example.org").stdout
    assert "token t0" in said and "token t1" in said
    assert [api.request(token, "GET", "/v1/audit")[0] for token in tokens] == [401, 401, 200, 200]


@pytest.mark.parametrize("daemon", [True, False])
def test_a_full_disk_stops_no_revoke_pause_or_forget_scope(host, disk, daemon):
    api = Api(host)
    tokens = [api.token(f"t{number}", "--write", "--for", f"example{number}.org") for number in range(7)]
    host.run("add", "local", "-", "--for", "example6.org", stdin=as_lines(senders(5000)))
    host.run("add", "local", "spam.example")
    host.run("store", "compact")
    assert "warning" not in api.get(None, "/healthz")
    fill(disk, leave=1 << 20)
    entries = iter(senders(100_000, "flood"))
    for number in range(6):
        while add(api, tokens[5], next(entries), "x" * 900) == 200:
            pass
        if number == 0:
            fill(disk)
            wait_for(lambda: send(host, "a@spam.example") and api.get(None, "/healthz").get("warning"), "it warns")
        if not daemon:
            host.kill()
        for words in (("token", "revoke", f"t{number}"), ("resume" if number % 2 else "pause", "local")):
            fill(disk)
            host.run(*words)
        if not daemon:
            host.start()
        api.get(tokens[number], "/v1/token", 401)
    fill(disk)
    assert host.rows("forget-scope", "example6.org")[0]["entries"] == 5000
    api.get(tokens[6], "/v1/token", 401)
    (disk / "filler").unlink()
    host.run("add", "local", "after.example")
    wait_for(lambda: send(host, "a@spam.example") and "warning" not in api.get(None, "/healthz"), "it recovers")
    host.run("store", "verify")
