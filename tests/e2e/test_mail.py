"""Verdicts on mail when lookups fail, and while everything else is going on."""

import itertools
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from mail_client import MailClient, packet, send
from rig import BUILD, as_lines, senders, skip_unless, wait_for
from socket_clients import ask_map, both_sockets, scrape

FRIEND, DAMAGED, LISTED = "friend@good.example", "ann@damaged.example", "ann@listed.example"


def load_and_damage(host, name):
    """Loads DAMAGED into the list, and then overwrites the files that this made."""
    before = set(host.state.rglob("*"))
    host.load(name, as_lines([DAMAGED, LISTED, *senders(3000)]))
    made = max(set(host.state.rglob("*")) - before, key=lambda path: path.stat().st_size * path.is_file())
    made.write_bytes(bytes(made.stat().st_size))


@pytest.mark.parametrize(
    "settings, broken, replies, mapped",
    [
        ("", "reject", ["451 4.3.0", "451 4.3.0"], "TEMP"),
        ("", "quarantine", ["451 4.3.0", "discard"], "TEMP"),
        ("", "tag", ["accept", "discard"], "NOTFOUND"),
        ("", "allow", ["accept", "451 4.3.0"], "NOTFOUND"),
        ("on-error = accept", "reject", ["accept", "discard"], "NOTFOUND"),
        ("on-error = accept", "allow", ["accept", "accept"], "NOTFOUND"),
        ("shadow = yes", "reject", ["accept", "accept"], "NOTFOUND"),
    ],
)
def test_a_failed_lookup_defers_only_where_it_matters(host, settings, broken, replies, mapped):
    lists = f"[list broken]\naction = {broken}\n[list local]\naction = discard"
    host.configure(f"{settings}\n{both_sockets(host)}\n{lists}")
    host.run("add", "local", LISTED)
    load_and_damage(host, "broken")
    host.start()
    assert [send(host, sender)[:9] for sender in (DAMAGED, LISTED)] == replies
    assert send(host, DAMAGED, to="postmaster@example.org") == "accept"
    assert ask_map(host, f"sender {DAMAGED}")[0].split()[0] == mapped
    assert host.ask("status")[0]["failed_lookups"] == 4
    host.stop()
    wait_for(lambda: "event=lookup-failed" in host.log.read_text(), "the failure is logged")


@pytest.mark.parametrize("count, reply", [(2000, "550 5.7.1"), (9000, "550 5.7.1"), (30000, "451 4.3.0")])
def test_padding_hides_nobody(host, count, reply):
    host.configure("[list local]\ncheck = headers")
    host.run("add", "local", LISTED)
    host.start()
    assert send(host, FRIEND, headers=["Reply-To: " + ", ".join([*senders(count), LISTED])]).startswith(reply)


def test_packets_may_be_long_or_come_in_pieces(host):
    host.run("add", "local", "listed.example")
    host.start()
    with MailClient(host) as client:
        for length in range(990, 1010):
            assert client.send("a" * length + "@listed.example").startswith("550")
        sender = packet(b"A") + packet(b"M", f"<{LISTED}>")
        for cut in range(1, len(sender)):
            client.socket.sendall(sender[:cut])
            time.sleep(0.002)
            assert client.step(sender[cut:]) == "continue"
            assert client.step(packet(b"R", "<bob@example.org>")).startswith("550")


def test_no_verdict_is_wrong_and_nothing_races(host):
    """200 connections send mail to the ThreadSanitizer build, beside loads, changes, reloads and scrapes."""
    program = BUILD / "tsan/bloomgate-milter"
    skip_unless(program.exists(), "needs make VARIANT=tsan build/tsan/bloomgate-milter")
    fixed_addresses = ["setarch", "-R"] if subprocess.run(["setarch", "-R", "true"]).returncode == 0 else []
    sockets = both_sockets(host)
    host.configure(f"{sockets}\n[list spam]\ncheck = envelope headers")
    listed = senders(500)
    host.load("spam", as_lines(listed))
    host.start([*fixed_addresses, program])
    done = threading.Event()

    def send_mail(clients):
        refused = 0
        for sender in itertools.cycle(listed):
            for client in clients:
                assert client.send(sender).startswith("550 5.7.1")
                assert client.send(FRIEND, headers=[f"From: {sender}"]).startswith("550 5.7.1")
                assert client.send(FRIEND, headers=[f"From: not.{sender}"]) == "accept"
                refused += 2
            if done.is_set():
                return refused

    def change(turn, backend):
        host.load("spam", as_lines(listed + senders(2000, f"turn{turn}.")), "--backend", backend)
        host.run("load", "spam", "--append", host.write("more", f"more{turn}@spam.example\n"))
        host.run("add", "spam", f"new{turn}@spam.example")
        assert send(host, f"new{turn}@spam.example").startswith("550")
        host.configure(f"{sockets}\n[list spam]\ncheck = envelope headers\nmessage = Turn {turn}")
        host.run("reload")
        assert ask_map(host, f"sender more{turn}@spam.example") == [f"OK 550 5.7.1 Turn {turn}"]
        assert scrape(host)['bloomgate_list_entries{list="spam"}'] > 500

    clients = [MailClient(host) for _ in range(200)]
    with ThreadPoolExecutor(20) as pool:
        mail = [pool.submit(send_mail, clients[first::20]) for first in range(20)]
        try:
            for turn, backend in enumerate(("md5", "exact", "bloom")):
                change(turn, backend)
        finally:
            done.set()
    status = host.ask("status")[0]
    assert status["verdicts"] == sum(sent.result() for sent in mail) + 3
    host.stop()
    for client in clients:
        client.socket.close()
    assert "ThreadSanitizer" not in host.log.read_text()
