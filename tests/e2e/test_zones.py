"""Lists served as DNS blocklists."""

import os
import random
import re
import socket
import subprocess
import threading
import time
from pathlib import Path

import dns.flags
import dns.message
import dns.query
import pytest
from mail_client import send
from rig import BACKENDS, BUILD, PROJECT, as_lines, metrics_page, senders, skip_unless, unused_port, wait_for
from socket_unit import hand_over
from zone_client import ZONE, Zone, both_sockets, digest, outcome, query, reversed_ip, values

FIRST, SECOND = ["127.0.0.2"], ["127.0.0.3"]
CLIENTS = "[list hosts]\ncheck = client\n"


def findings(host):
    mta = host.write("sendmail.cf", "")
    rows = host.run("doctor", "--json", "--sendmail", mta, status=(0, 2)).stdout
    return [line for line in rows.splitlines() if '"zones"' in line]


def test_the_names_of_a_zone(host):
    nested = f"[zone Mail.{ZONE}.]\nlist = spam\nttl = 10s\nname-servers = ns1.example.org ns2.example.org"
    zone = Zone(host, "hosts spam more", f"{CLIENTS}[list more]\nmessage = See https://example.org/\n{nested}")
    host.run("add", "hosts", "192.0.2.0/24", "2001:db8::/32", "127.0.0.0/8", "1.2.3.4", "dial.example")
    host.load("spam", "one.example\ninvalid\nann@two.example\n", "--allow-wide")
    host.run("add", "more", "@one.example", "--reason", "confidential")
    host.start()
    six = reversed_ip("2001:db8::9")
    expected = {
        **dict.fromkeys(("7.2.0.192", "4.3.2.1", six, six.upper(), reversed_ip("::ffff:192.0.2.7")), FIRST),
        **dict.fromkeys(("2.0.0.127", reversed_ip("::ffff:7f00:2"), "test", "TEST"), FIRST),
        **dict.fromkeys(("1.0.0.127", reversed_ip("::ffff:7f00:1"), reversed_ip("::9"), "10.3.2.1"), "NXDOMAIN"),
        **dict.fromkeys((digest("a@b.example", kind) for kind in ("md5", "sha1", "sha256")), "NXDOMAIN"),
        **dict.fromkeys(("", "192", "2.0.192", "5.3.2.1", six[2:], "07.2.0.192", "256.2.0.192"), "NOERROR"),
        **dict.fromkeys(("invalid", "example", "two.example", "dial.example", r"one\.example"), "NOERROR"),
        **dict.fromkeys((r"ann\@two.example", r"one.example\000"), "NOERROR"),
        **dict.fromkeys(("example.org.", f"x{ZONE}.", r"test\.bl.example.org.", "."), "REFUSED"),
        "One.Example": ["127.0.0.3", "127.0.0.4"],
        "mx.one.example": SECOND,
        digest("ann@two.example").upper(): SECOND,
        "one.example.mail": FIRST,
    }
    found = zone.ask_all(list(expected))
    assert {name: sorted(got) if isinstance(got, list) else got for name, got in found.items()} == expected
    assert set(zone.ask("one.example", "TXT", tcp=True)) == {'"Listed in spam"', '"See https://example.org/"'}
    assert zone.ask("one.example", "ANY") == ['"RFC8482" ""']
    assert [zone.ask("7.2.0.192", "AAAA"), zone.ask("", "NS")] == ["NOERROR"] * 2
    assert sorted(zone.ask("mail", "NS")) == ["ns1.example.org.", "ns2.example.org."]
    assert zone.ask("mail", "SOA")[0].startswith(f"ns1.example.org. hostmaster.mail.{ZONE}. ")
    for name, apex, ttl in (("99.3.2.1", ZONE, 300), ("a.mail", f"mail.{ZONE}", 10)):
        reply = zone.reply(name)
        (soa,) = reply.authority
        assert (str(soa.name), soa.ttl, soa[0].minimum) == (f"{apex}.", ttl, ttl) and reply.flags & dns.flags.AA
    refused = [zone.ask("", "AXFR", tcp=True), zone.ask("", "IXFR"), zone.ask("test", rdclass="CH")]
    assert refused == ["REFUSED"] * 3


def test_what_is_never_served_and_what_a_change_does(host):
    zone, ann = Zone(host, "spam"), "ann@one.example"
    host.run("add", "spam", "--create", ann, "one.example", "/two/", "*", "ann@bücher.example", "--allow-wide")
    host.run("add", "spam", "bob@three.example", "three.example", "--for", "example.org")
    host.run("except", "spam", "*@good?.one.example")
    host.start()
    never = ["two.example", "three.example", "good1.one.example", *map(digest, ("bob@three.example", "/two/", "*"))]
    assert set(zone.ask_all(never).values()) == {"NOERROR", "NXDOMAIN"}
    assert zone.ask("bad1.one.example") == zone.ask(digest(ann)) == FIRST

    lapses = time.monotonic() + 1
    host.run("add", "spam", "brief@one.example", "--expires", "1s")
    assert zone.ask(digest("brief@one.example")) == FIRST or time.monotonic() > lapses
    host.load("spam", digest("bob@bücher.example", "sha1") + "\n")
    names = [digest(ann), digest(ann, "sha1"), digest("bob@bücher.example", "sha1")]
    assert [zone.ask(name) for name in names] == ["NXDOMAIN", FIRST, FIRST]
    host.run("except", "spam", "bob@bücher.example")
    assert zone.ask(names[2]) == "NXDOMAIN"

    host.run("pause", "spam")
    assert (zone.ask("one.example"), zone.ask(names[1])) == ("NOERROR", "NXDOMAIN")
    host.run("resume", "spam")
    for settings, wanted in (
        ("shadow = yes", "NOERROR"),
        ("[list spam]\nshadow = yes", "NOERROR"),
        ("[list spam]\nfor = example.org", "NOERROR"),
        ("[dns]\nclients = 192.0.2.0/24", "REFUSED"),
        ("[list spam]", FIRST),
    ):
        zone.configure("spam", settings)
        host.run("reload")
        assert zone.ask("one.example") == zone.ask("one.example", tcp=True) == wanted
    wait_for(lambda: zone.ask(digest("brief@one.example", "sha1")) == "NXDOMAIN", "the listing expires")
    host.run("drop", "spam", "--force")
    assert zone.ask(names[1]) == "NXDOMAIN"


@pytest.mark.parametrize(("backend", "kind"), list(zip(BACKENDS, ("sha1", "md5", "md5", "sha256"), strict=True)))
def test_a_zone_and_check_agree_on_random_lists(host, backend, kind):
    pick = random.Random(backend)
    domains = [f"{sub}d{number}.example" for number in range(12) for sub in ("", "a.", "b.a.")]
    addresses = [f"{local}@{domain}" for local in ("ann", "bob") for domain in domains]
    ips = [f"192.0.{third}.{last}" for third in (2, 3) for last in range(0, 256, 13)]
    ips += [f"2001:db8:{third}::{last}" for third in (1, 2) for last in range(1, 9)]
    networks = [f"192.0.{third}.{last}/{bits}" for third in (2, 3) for last, bits in ((0, 25), (64, 26), (192, 27))]
    entries = {
        "hosts": [*ips, *networks, "2001:db8:1::/48", "2001:db8:2::4/126", "192.0.2.0/23"],
        "spam": [*addresses, *(sign + domain for sign in ("", "@", ".") for domain in domains)],
    }
    zone = Zone(host, "hosts spam", CLIENTS)
    host.start()

    def change_at_random(name):
        some = entries[name]
        if pick.random() < 0.7:
            feed = [entry + pick.choice(("\tREJECT",) * 3 + ("\tOK",)) for entry in pick.sample(some, len(some) // 3)]
            host.load(name, as_lines(feed), "--backend", backend, "--digest", kind, "--force")
        for verb in pick.sample(("add", "add", "except", "remove", "forget"), 5):
            host.run(verb, name, *pick.sample(some, len(some) // 10), status=(0, 1))

    def check(name, role, asked):
        return host.rows("check", "--list", name, "--as", role, stdin=as_lines(asked))

    host.load("spam", "first.example\n", "--backend", backend, "--digest", kind)
    for _ in range(3):
        change_at_random("hosts")
        change_at_random("spam")
        expected = {}
        for ip, row in zip(ips, check("hosts", "client", ips), strict=True):
            expected[reversed_ip(ip)] = FIRST if row["action"] == "reject" else "NXDOMAIN"
        for domain, row in zip(domains, check("spam", "envelope", [f"x@{name}" for name in domains]), strict=True):
            expected[domain] = SECOND if row["action"] == "reject" else "NOERROR"
        for address, row in zip(addresses, check("spam", "envelope", addresses), strict=True):
            by_itself = row["action"] == "reject" and row["entry"] == address
            expected[digest(address, kind)] = SECOND if by_itself else "NXDOMAIN"
        assert {str(wanted) for wanted in expected.values()} == {str(FIRST), str(SECOND), "NOERROR", "NXDOMAIN"}
        assert zone.ask_all(list(expected)) == expected


def test_sizes_and_bad_packets(host):
    zone = Zone(host, "a b c", "".join(f"[list {name}]\nmessage = {name * 400}\n" for name in "abc"))
    for name in "abc":
        host.run("add", name, "three.example", *(["two.example"] if name != "c" else []))
    host.start()
    for name, options, count in (
        ("two.example", {}, 0),
        ("two.example", {"use_edns": 0, "payload": 600}, 0),
        ("two.example", {"want_dnssec": True}, 2),
        ("three.example", {"use_edns": 0, "payload": 4096}, 0),
        ("three.example", {"tcp": True}, 3),
    ):
        reply = zone.reply(name, "TXT", **options)
        assert (len(values(reply)), bool(reply.flags & dns.flags.TC)) == (count, not count)
        assert all(len(b"".join(record.strings)) == 400 for records in reply.answer for record in records)
        assert bool(reply.ednsflags & dns.flags.DO) == ("want_dnssec" in options)

    good, with_edns = query("test", id=1).to_wire(), query("test", use_edns=0).to_wire()
    last = query("test", id=2).to_wire()
    with zone.connect() as client:
        for packet, wanted in (
            *((good[:size], "FORMERR" if size >= 12 else None) for size in range(len(good))),
            (good + b"x", "FORMERR"),
            (good[:5] + b"\2" + good[6:] + good[12:], "FORMERR"),
            (good[:12] + b"\xc0\x0c\0\1\0\1", "FORMERR"),
            (good[:12] + b"\1a" * 128 + b"\0\0\1\0\1", "FORMERR"),
            (with_edns[:11] + b"\2" + with_edns[12:] + with_edns[-11:], "FORMERR"),
            (with_edns[:-2] + b"\0\4\0\1\0\1", "FORMERR"),
            (with_edns[:-5] + b"\1" + with_edns[-4:], "BADVERS"),
            (good[:2] + b"\x10" + good[3:], "NOTIMP"),
            (good[:2] + b"\x80" + good[3:], None),
        ):
            client.send(packet)
            client.send(last)
            replies = [dns.message.from_wire(client.recv(4096)) for _ in range(2 if wanted else 1)]
            assert [outcome(reply) for reply in replies] == ([wanted, FIRST] if wanted else [FIRST])

    framed = len(good).to_bytes(2, "big") + good
    with zone.connect(socket.SOCK_STREAM) as client, client.makefile("rb") as stream:
        for piece in (framed * 2 + framed[:1], framed[1:9], framed[9:] + b"\0\0" + framed):
            client.sendall(piece)
            assert zone.ask("test", tcp=True) == FIRST
        for _ in range(3):
            assert outcome(dns.message.from_wire(stream.read(int.from_bytes(stream.read(2), "big")))) == FIRST
        assert stream.read() == b""


def test_queries_that_wait_for_the_disk_hold_up_nothing(host):
    listed, stall, port = senders(50_000), host.root / "stall", unused_port()
    zone = Zone(host, "spam", f"[control]\nmetrics = inet:127.0.0.1:{port}")
    host.load("spam", as_lines(listed), "--fpr", "0.000001")
    subprocess.run(["make", "-s", "-C", PROJECT, "build/stalled_disk.so"], check=True)
    host.start(env={**host.env, "LD_PRELOAD": str(BUILD / "stalled_disk.so"), "STALL": str(stall)})
    wait_for(lambda: host.ask("status")[0]["warm"], "the filter is in memory")
    stall.touch()
    slow = [zone.connect(socket.SOCK_STREAM) for _ in range(20)]
    for client, sender in zip(slow, listed, strict=False):
        dns.query.send_tcp(client, query(digest(sender)))
    with zone.connect() as first, zone.connect() as flood:
        waits = query(digest(listed[-1])).to_wire()
        first.send(waits)
        for _ in range(64):
            for _ in range(64):
                flood.send(waits)
            assert zone.ask(digest("bob@ham.example")) == "NXDOMAIN"
        assert outcome(dns.message.from_wire(flood.recv(4096))) == "SERVFAIL"
        assert zone.ask(digest("bob@ham.example"), tcp=True) == "NXDOMAIN"
        assert send(host, "bob@ham.example") == host.ask("check bob@ham.example")[0]["action"] == "accept"
        stall.unlink()
        assert outcome(dns.message.from_wire(first.recv(4096))) == FIRST
    for client in slow:
        with client:
            assert outcome(dns.message.from_wire(client.recv(4096)[2:])) == FIRST
    wait_for(lambda: "bloomgate_dns_waiting 0\n" in metrics_page(port), "the queries are answered")
    figures = dict(re.findall(r"^bloomgate_(\S+) (\d+)$", metrics_page(port), re.M))
    assert figures['dns_replies_total{code="nxdomain"}'] == "65" and figures["dns_listed_total"] == str(20 + 4096)
    assert figures["dns_waited_total"] == str(20 + 4097) and figures["failed_lookups_total"] == "0"


def test_a_damaged_feed_is_a_failure_and_never_a_miss(host):
    zone = Zone(host, "spam")
    host.load("spam", "ann@spam.example\nspam.example\n")
    (tables,) = host.state.glob("*.run/tables")
    tables.write_bytes(tables.read_bytes()[:20])
    host.start()
    assert [zone.ask(digest("ann@spam.example")), zone.ask("spam.example", tcp=True)] == ["SERVFAIL"] * 2
    assert host.ask("status")[0]["failed_lookups"] == 2
    wait_for(lambda: "lookup-failed" in host.log.read_text(), "the cause is logged")


def test_each_change_shows_in_the_next_answer_while_others_ask(host):
    zone, steady, done, seen = Zone(host, "spam"), senders(40), threading.Event(), []
    host.load("spam", as_lines(steady[:20]))
    host.run("add", "spam", *steady[20:])
    program = BUILD / "tsan/bloomgate-milter"
    skip_unless(program.exists(), "needs make VARIANT=tsan build/tsan/bloomgate-milter")
    host.start(["setarch", "-R", program] if subprocess.run(["setarch", "-R", "true"]).returncode == 0 else [program])

    def ask_steadily():
        while not done.is_set():
            seen.extend([*zone.ask_all([*map(digest, steady)]).values(), zone.ask(digest(steady[-1]), tcp=True)])

    asker = threading.Thread(target=ask_steadily)
    asker.start()
    try:
        for turn in range(4):
            added = senders(100, f"turn{turn}-")
            host.run("add", "spam", *added)
            assert zone.ask(digest(added[-1])) == FIRST
            host.run("remove", "spam", added[-1])
            assert zone.ask(digest(added[-1])) == "NXDOMAIN"
            host.load("spam", as_lines([*steady[:20], f"new{turn}.example"]))
            assert zone.ask(f"new{turn}.example") == FIRST
        assert asker.is_alive()
    finally:
        done.set()
        asker.join()
    assert seen and all(answer == FIRST for answer in seen)
    assert send(host, steady[0]) != "accept"
    host.stop()
    assert "ThreadSanitizer" not in host.log.read_text()


def test_systemd_holds_the_sockets_through_a_restart(host):
    tcp, udp = both_sockets()
    with tcp, udp:
        zone = Zone(host, "spam", port=tcp.getsockname()[1])
        options = hand_over(BUILD / "bloomgate-milter", udp, tcp)
        for _ in range(2):
            with zone.connect() as early, zone.connect(socket.SOCK_STREAM) as early_tcp:
                early.send(query("test").to_wire())
                dns.query.send_tcp(early_tcp, query("test"))
                host.start(**options)
                assert values(dns.message.from_wire(early.recv(512))) == FIRST
                assert values(dns.message.from_wire(early_tcp.recv(512)[2:])) == FIRST
            host.stop()

        host.configure()
        host.start(**options)
        wait_for(lambda: "DNS socket from systemd is not served" in host.log.read_text(), "the log says why")
        held = [path.readlink() for path in Path(f"/proc/{host.daemon.pid}/fd").iterdir() if path.name in ("3", "4")]
        assert Path(f"socket:[{os.fstat(tcp.fileno()).st_ino}]") not in held
        assert send(host, "bob@ham.example") == "accept"


def test_doctor_checks_each_zone(host):
    zone = Zone(host, "spam missing names allow", "[list names]\ncheck = helo")
    host.load("spam", "spam.example\n", "--digest", "sha1")
    host.run("add", "allow", "ham.example")
    wanted = ["127.0.0.2 for spam, by sha1", "missing, which does not exist", "names, which checks neither"]
    wanted += ["127.0.0.5 for allow", "lists that allow and lists that block", "cannot be asked"]
    assert all(words in line for words, line in zip(wanted, findings(host), strict=True))
    host.start()
    assert "answers for its test entry" in findings(host)[-1]
    zone.configure("spam", f"[zone new.example]\nlist = spam\n[zone new.{ZONE}]\nlist = spam")
    assert ["does not yet serve new." in line for line in findings(host)[1::2]] == [True, True, False]
    host.configure("[zone new.example]\nlist = spam")
    assert "set [dns] listen" in findings(host)[0]
    assert "needs a restart" in host.run("reload").stderr
