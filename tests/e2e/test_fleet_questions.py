"""Hosts ask each other: the merged trail and report, another host's reference, and its hits."""

import base64
import json
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import test_fleet
from mail_client import send
from rig import BUILD, wait_for
from test_fleet import ANN, all_reach, fleet, settle
from web_client import Api

server, join = test_fleet.server, test_fleet.join
EVE = "eve@spam.example"


@pytest.fixture
def pair(join):
    hosts = [join("mx1"), join("mx2")]
    hosts[0].run("add", "local", ANN, EVE, "--reason", "ticket 4711")
    all_reach(hosts, "reject", ANN)
    wait_for(lambda: len(hosts[0].rows("fleet", "status")) == 2, "both report")
    return hosts


def fill(host, count):
    subprocess.run([BUILD / "made-up-verdicts", host.state, str(count)], check=True)
    return host


def test_merged_pages_and_sums_are_those_of_all_hosts(join, new_host):
    hosts = [join(f"mx{count}", host=fill(new_host(), count)) for count in (21_000, 1300, 7)]
    settle(hosts)
    first, token = hosts[2], hosts[2].api.token("desk")
    own = [
        row | {"host": name}
        for name, host in zip(("mx21000", "mx1300", "mx7"), hosts, strict=True)
        for row in host.rows("audit", "--since", "1d")
    ]
    merged = first.rows("audit", "--fleet", "--since", "1d", "-n", "2500")
    assert [row["reference"][:11] for row in merged] == sorted((row["reference"][:11] for row in own), reverse=True)[
        :2500
    ]
    by_reference = {row["reference"]: row for row in own}
    assert all(by_reference.pop(row["reference"]) == row for row in merged)
    pages = first.api.pages(token, "/v1/audit", fleet=1, limit=7)
    assert [row for _ in range(5) for row in next(pages)["items"]] == merged[:35]

    parts = [host.rows("report", "--top", "100000")[0] for host in hosts]
    [total] = first.rows("report", "--fleet", "--top", "3")
    assert (
        total["verdicts"]
        == sum(part["verdicts"] for part in parts)
        == sum(row["count"] for row in total["hours"])
        > 20_000
    )
    assert [row["hour"] for row in total["hours"]] == sorted({row["hour"] for part in parts for row in part["hours"]})
    assert len(total["domains"]) == 3 and set(total) >= set(parts[0])
    for top in total["domains"]:
        assert top["count"] == sum(
            row["count"] for part in parts for row in part["domains"] if row["domain"] == top["domain"]
        )
    paged = [page["verdicts"] for page in first.api.pages(token, "/v1/report", fleet=1)]
    assert len(paged) == 2 and sum(paged) == total["verdicts"]
    assert first.api.get(token, "/v1/audit/count", fleet=1)["count"] == 22_307


def test_any_host_explains_a_reference_and_lets_it_through(pair):
    here, there = pair
    send(there, EVE)
    [record] = there.rows("audit")
    story = here.run("why", f"550 refused (ref {record['reference']})").stdout
    assert EVE in story and "ticket 4711" in story and "mx2" in story
    assert here.rows("why", record["reference"])[0]["record"] == there.rows("why", record["reference"])[0]["record"] | {
        "host": "mx2"
    }
    here.api.get(here.api.token("carl", "--for", "carl@other.example"), "/v1/why", 404, query=record["reference"])
    here.run("let-through", record["reference"])
    wait_for(lambda: there.actions(EVE) != ["reject"], "the mail would pass")
    there.stop()
    done = here.run("why", record["reference"], status=(1,))
    assert "mx2" in done.stdout and "does not answer" in done.stderr
    assert "mx2" in here.error("let-through", record["reference"])


def test_mail_that_only_another_hosts_feed_stops_is_let_through(pair):
    here, there = pair
    there.load("feed", "fed.example\n")
    there.load("rules", "/^odd[0-9]+@/ REJECT\n", "--patterns")
    wait_for(lambda: here.rows("fleet", "status")[0]["differing_lists"] == ["feed", "rules"], "the feeds differ")
    for sender in ("x@fed.example", "odd1@ruled.example"):
        send(there, sender)
    ruled, fed = (row["reference"] for row in there.rows("audit"))
    assert here.rows("let-through", fed)[0]["changes"] == [
        {"verb": "except", "list": "feed", "entry": "x@fed.example", "for": None}
    ]
    wait_for(lambda: send(there, "x@fed.example") == "accept", "the mail passes")
    assert there.actions("y@fed.example") == ["reject"] and not here.rows("let-through", fed)[0]["changes"]
    assert "the list rules differs on mx2" in here.error("let-through", ruled)


def test_a_customer_lets_through_what_another_host_stopped(pair):
    here, there = pair
    send(there, EVE)
    query = json.dumps({"query": there.rows("audit")[0]["reference"]})
    bob, carl = (here.api.token(name, "--write", "--for", f"{name}@example.org") for name in ("bob", "carl"))
    assert [here.api.request(token, "POST", "/v1/let-through", query)[0] for token in (carl, bob)] == [404, 200]
    wait_for(lambda: send(there, EVE) == "accept", "the mail passes")
    assert send(there, EVE, to="carl@example.org") != "accept"


def test_the_latest_verdicts_on_an_address_are_those_of_all_hosts(pair):
    here, there = pair
    for number in range(12):
        send(pair[number % 3 > 0], EVE, to=f"user{number}@example.org")
    sent = here.rows("why", EVE)[0]["sent"]
    assert [(row["recipient"], row.get("host")) for row in sent] == [
        (f"user{n}@example.org", "mx2" if n % 3 else None) for n in range(11, 1, -1)
    ]
    assert "mx2" in here.run("why", "user1@example.org").stdout
    customer = here.api.token("one", "--for", "user1@example.org")
    assert [row["recipient"] for row in here.api.get(customer, "/v1/why", query=EVE)["sent"]] == ["user1@example.org"]


def test_a_token_sees_no_more_of_another_host(pair):
    here, there = pair
    for recipient in ("bob@example.org", "carl@example.org"):
        send(there, ANN, to=recipient)
    bob = here.api.token("bob", "--for", "bob@example.org")
    assert [(row["host"], row["recipient"]) for row in here.api.items(bob, "/v1/audit", fleet=1)] == [
        ("mx2", "bob@example.org")
    ]
    assert not here.api.items(bob, "/v1/audit", fleet=1, recipient="carl@example.org")
    assert here.api.get(bob, "/v1/audit/count", fleet=1)["count"] == 1
    here.api.get(bob, "/v1/audit", 403, fleet=1, for_="carl@example.org")
    here.api.get(bob, "/v1/report", 403, fleet=1)
    here.api.get(bob, "/v1/fleet", 403)


def test_unused_counts_every_host(pair):
    here, there = pair
    send(there, EVE)
    assert [row["entry"] for row in here.rows("show", "local", "--unused", "1h")] == [ANN]


def test_a_list_that_only_one_host_has(pair):
    here, there = pair
    there.load("feed", "fed.example\n")
    send(there, "x@fed.example")
    assert len(here.rows("audit", "--fleet", "--list", "feed")) == 1
    assert "no list" in here.error("audit", "--fleet", "--list", "nowhere")


def test_missing_hosts_and_a_missing_server_are_named(server, pair):
    here, there = pair
    send(here, ANN)
    token = here.api.token("desk")
    there.daemon.send_signal(signal.SIGSTOP)
    page = here.api.get(token, "/v1/audit", fleet=1)
    assert (len(page["items"]), page["missing_hosts"], page["fleet_error"]) == (1, ["mx2"], None)
    there.kill()
    server.call("FLUSHALL")
    wait_for(lambda: here.api.get(token, "/v1/fleet")["items"], "this host reports again")
    assert here.api.get(token, "/v1/fleet")["missing_hosts"] == ["mx2"]
    assert "mx2 does not answer" in here.run("report", "--fleet").stderr
    server.kill()
    for command in (
        ("audit", "--fleet"),
        ("report", "--fleet"),
        ("show", "local", "--unused", "1h"),
        ("pause", "local", "--fleet"),
        ("token", "revoke", "desk"),
        ("erase", ANN),
    ):
        done = here.run(*command)
        assert done.stdout and "for this host only" in done.stderr
    here.run("fleet", "forget", "mx2")
    assert here.rows("report", "--fleet")[0]["missing_hosts"] == []


def test_questions_go_on_after_a_late_answer_and_a_restart_of_the_server(server, pair):
    here, there = pair
    token = here.api.token("desk")
    send(there, ANN)
    there.daemon.send_signal(signal.SIGSTOP)
    assert here.api.get(token, "/v1/audit", fleet=1)["missing_hosts"] == ["mx2"]
    there.daemon.send_signal(signal.SIGCONT)
    page = here.api.get(token, "/v1/audit", fleet=1, sender=EVE)
    assert (page["items"], page["missing_hosts"]) == ([], [])
    server.kill()
    server.start()
    wait_for(lambda: len(here.rows("audit", "--fleet")) == 1, "the other host listens again")
    assert len(here.api.items(token, "/v1/audit", fleet=1)) == 1


def test_a_lone_host_is_its_own_fleet(host):
    api = Api(host)
    host.run("add", "local", ANN)
    send(host, ANN)
    assert host.rows("audit", "--fleet")[0]["host"] == socket.gethostname()
    for path in ("/v1/audit", "/v1/audit/count", "/v1/report"):
        assert api.get(api.token(path[4:].replace("/", "")), path, fleet=1)["missing_hosts"] == []
    assert api.get(api.token("desk"), "/v1/fleet")["items"] == []


class Peer:
    """Listens on one channel, as a host does."""

    def __init__(self, server, channel):
        self.socket = socket.create_connection(("127.0.0.1", server.port), 20)
        self.lines = self.socket.makefile("rb")
        self.socket.sendall(f"SUBSCRIBE {channel}\r\n".encode())
        while self.lines.readline() != b":1\r\n":
            pass

    def receive(self):
        return json.loads(next(line for line in self.lines if line.startswith(b"{")))


def test_bad_questions_are_skipped_and_none_gets_more_than_its_rights(server, pair):
    here, me = pair[0], "0" * 15 + "1"
    for recipient in ("bob@example.org", "carl@example.org"):
        send(here, ANN, to=recipient)
    channel, peer = f"bloomgate:q:{here.rows('fleet', 'status')[0]['id']}", Peer(server, f"bloomgate:a:{me}")

    def ask(**question):
        usual = {"request": "audit-packed", "parameters": {}, "caller": "bob", "for": "", "rights": -1}
        server.call(
            "PUBLISH", channel, json.dumps({"format": 1, "from": me, "number": 0, "question": usual | question})
        )
        return peer.receive()["answer"]

    for junk in (b"\xff", b"{}", b'{"format": 2}', b" " * 100_000):
        server.call("PUBLISH", channel, last=junk)
    assert "error" in ask(request="drop", parameters={"list": "local", "force": True})
    assert "error" in ask(request="tokens") and "error" in ask(parameters={"fleet": True})
    assert "error" in ask(request="report-page", **{"for": "bob@example.org", "rights": 1})
    [packed] = ask(**{"for": "bob@example.org"})["reply"]["items"]
    assert b"bob@example.org" in base64.b64decode(packed)
    assert fleet(here)["skipped"] == 7 and here.actions(ANN) == ["reject"]
    wait_for(lambda: "skipping a question" in here.log.read_text(), "it is logged")


BAD_REPLIES = [
    ("/v1/audit?fleet=1", 7),
    ("/v1/audit?fleet=1", {"items": [{"reference": "x"}]}),
    ("/v1/audit?fleet=1", {"items": [], "next": "z"}),
    ("/v1/audit/count?fleet=1", {}),
    ("/v1/report?fleet=1", {"verdicts": 1, "since": 2}),
    ("/v1/report?fleet=1", {"verdicts": 1, "senders": [{"sender": [], "count": 1}]}),
    (f"/v1/why?query={ANN}", {"items": ["AQID"]}),
]


@pytest.mark.parametrize(("path", "reply"), BAD_REPLIES)
def test_a_bad_answer_is_skipped(server, join, path, reply):
    here, other = join("mx1"), "0" * 15 + "2"
    token, peer = here.api.token("desk"), Peer(server, f"bloomgate:q:{other}")
    server.call("HSET", "bloomgate:hosts", other, f'{server.call("TIME").split()[0]}000 {{"name": "odd"}}')
    with ThreadPoolExecutor() as pool:
        page = pool.submit(here.api.get, token, path)
        channel = f"bloomgate:a:{peer.receive()['from']}"
        server.call("PUBLISH", channel, "junk")
        server.call(
            "PUBLISH", channel, json.dumps({"format": 1, "from": other, "number": 0, "answer": {"reply": reply}})
        )
    assert (page.result()["missing_hosts"], fleet(here)["skipped"]) == (["odd"], 2)
    assert not any(map(page.result().get, ("items", "verdicts", "sent")))
    wait_for(lambda: "skipping an answer from odd" in here.log.read_text(), "it is logged")


def test_listings_travel_under_an_acl_that_allows_no_questions(server, join):
    server.call("ACL", "SETUSER", "default", "resetchannels", "-publish", "-subscribe")
    hosts = [join("mx1"), join("mx2")]
    hosts[0].run("add", "local", ANN)
    all_reach(hosts, "reject", ANN)
    wait_for(lambda: "ACL" in hosts[0].run("audit", "--fleet", status=(1,)).stderr, "the ACL is blamed")
