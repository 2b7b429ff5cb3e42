"""The control socket, the socketmap and the metrics."""

import contextlib
import json
import os
import re
import resource
from pathlib import Path

import pytest
from mail_client import send
from rig import as_bytes, as_lines, senders, wait_for
from socket_clients import ask_map, both_sockets, control, converse, http, scrape

SPAMMER = "ann@spam.example"


def serve(host, settings="", **options):
    host.configure(f"{settings}\n{both_sockets(host)}")
    host.load("spam", SPAMMER + "\n")
    host.start(**options)


def test_replies_keep_their_order(host):
    serve(host)
    requests, wanted = [], []
    for number, sender in enumerate(senders(20_000)):
        if number % 4000 == 0:
            requests += [f"add spam {sender}", f"check {sender}", f"remove spam {sender}"]
            wanted += [None, (sender, "reject"), None]
        requests.append(f"check {sender}")
        wanted.append((sender, "accept"))
    replies = control(host, as_lines(requests))
    assert [(reply["address"], reply["action"]) if "address" in reply else None for reply in replies] == wanted
    assert not any("error" in reply for reply in replies)
    assert host.ask("status")[0]["lookups"] == 20_005


def test_a_bad_request_gets_an_error_and_the_connection_lives(host):
    serve(host)
    bad = ["", "check", "status now", "add spam", "add nolist a@b.example", "add spam @@", "\udcff\0", "{", "{}"]
    bad += ['{"op": "no such"}', '{"op": "add", "entries": 7}', '{"op": ["status"]}']
    *errors, good = control(host, as_lines([*bad, f"check  <{SPAMMER}>\r"]))
    assert len(errors) == len(bad) and all(reply["error"] and "code" in reply for reply in errors)
    assert good == host.rows("check", f"<{SPAMMER}>")[0]


def test_bytes_that_are_not_utf8_list_nobody(host):
    serve(host)
    replies = host.ask("add spam a\udcff@x.example", "check a\ufffd@x.example")
    assert "not UTF-8" in replies[0]["error"] and replies[1]["action"] == "accept"


def test_the_other_text_requests(host):
    serve(host)
    asked = f"check {SPAMMER}"
    replies = host.ask(f"except spam Ann <{SPAMMER}>", asked, f"forget spam {SPAMMER}", asked, "reload")
    assert [replies[1]["action"], replies[3]["action"], replies[4]["warnings"]] == ["accept", "reject", []]


def test_a_line_that_is_too_long_ends_the_connection(host):
    serve(host)
    longest = "check " + "x" * (65536 - 6)
    replies = control(host, as_lines([longest, longest + "x", "status"]))
    assert replies[0]["action"] == "accept" and "64 KiB" in replies[1]["error"] and len(replies) == 2


def test_a_change_that_was_cut_short_is_not_made(host):
    serve(host)
    assert "cut short" in control(host, "add spam good.example")[0]["error"]
    assert control(host, "check friend@good.example")[0]["action"] == "accept"


def test_a_client_that_has_gone_still_has_its_changes_made(host):
    serve(host)
    with host.connect() as client:
        client.sendall(as_bytes(as_lines(f"add spam {sender}" for sender in senders(5))))
    wait_for(lambda: host.actions(*senders(5)) == ["reject"] * 5, "the changes are made")


def test_only_root_and_the_daemons_user_may_name_an_author(host, nobody):
    serve(host)
    host.state.chmod(0o755)
    host.control.chmod(0o666)

    def request(entry):
        return json.dumps({"op": "add", "list": "spam", "entries": [entry], "caller": "claimed"})

    host.ask(request("one.example"))
    os.seteuid(nobody.pw_uid)
    try:
        host.ask(request("two.example"))
    finally:
        os.seteuid(0)
    assert "claimed" in host.run("why", "a@one.example").stdout
    assert "nobody" in host.run("why", "a@two.example").stdout


@pytest.mark.parametrize(
    "name, data",
    [
        ("state/control.sock", b"?\n" * 100_000),
        ("state/control.sock", b'{"op' + b" " * 200_000),
        ("map.sock", b"0:," * 70_000),
        ("metrics.sock", b"GET /metrics HTT"),
    ],
    ids=["deaf", "endless", "deaf to the map", "slow"],
)
def test_a_crowd_of_stuck_clients_costs_little(host, name, data):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    descriptors = 4096 if len(data) > 100 else 256
    serve(host, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors,) * 2))
    with contextlib.ExitStack() as crowd:
        for _ in range(800):
            client = crowd.enter_context(host.connect(host.root / name))
            with contextlib.suppress(ConnectionError):
                client.send(data)
        assert send(host, SPAMMER).startswith("550")
        assert host.ask(f"check {SPAMMER}")[0]["action"] == "reject"
        assert ask_map(host, f"sender {SPAMMER}")[0].startswith("OK 550") and scrape(host)
        status = Path(f"/proc/{host.daemon.pid}/status").read_text()
        assert int(re.search(r"VmHWM:\s+(\d+)", status)[1]) < 80_000
        host.stop()


def test_socketmap(host):
    answers = {
        "reject": "OK 550 5.7.1 100% no",
        "tempfail": "OK 451 4.7.1 100% no",
        "discard": "OK DISCARD listed; list=discard",
        "quarantine": "OK HOLD listed; list=quarantine",
        "tag": "OK PREPEND X-Bloomgate: listed; list=tag",
        "log": "OK WARN listed; list=log",
        "allow": "NOTFOUND ",
    }
    lists = "".join(f"[list {action}]\naction = {action}\nmessage = 100% no\n" for action in answers)
    serve(host, lists + "[list gone]\ncheck = recipient")
    host.ask(*(f"add {name} {name}.example" for name in (*answers, "gone")))
    assert ask_map(host, *(f"sender a@{action}.example" for action in answers)) == list(answers.values())
    assert ask_map(host, "recipient a@gone.example") == ["OK 550 5.7.1 Recipient is blocked"]
    assert set(ask_map(host, "sender a@gone.example", f"recipient {SPAMMER}", "sender <>", "sender")) == {"NOTFOUND "}
    assert [reply[:4] for reply in ask_map(host, "access a@b", f"sender {SPAMMER}")] == ["PERM", "OK 5"]
    assert "PERM" in converse(host, host.root / "map.sock", "sender a@b\n")
    assert host.rows("audit") == []


def test_metrics(host):
    serve(host)
    host.run("add", "spam", "other.example")
    send(host, SPAMMER)
    send(host, "friend@good.example")
    metrics = scrape(host)
    assert metrics['bloomgate_verdicts_total{list="spam",action="reject"}'] == 1
    assert metrics['bloomgate_list_entries{list="spam"}'] == metrics["bloomgate_messages_total"] == 2
    assert metrics['bloomgate_lookup_seconds_bucket{le="+Inf"}'] == metrics["bloomgate_lookups_total"] == 2
    assert 'bloomgate_list_age_seconds{list="spam"}' in metrics
    assert 'bloomgate_cache_hits_total{family="feeds"}' in metrics

    requests = {"HEAD /metrics?x HTTP/1.0": "200", "GET / HTTP/1.1": "404", "PUT / HTTP/1.1": "405", "a / b": "400"}
    assert {request: http(host, request)[0].split()[1] for request in requests} == requests
    assert http(host, "HEAD /metrics HTTP/1.1")[1] == ""
