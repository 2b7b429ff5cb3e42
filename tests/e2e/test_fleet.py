"""Three daemons and a real Redis on loopback. Each test ends by seeing that the hosts agree."""

import random
import re
import signal
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from fleet_server import Cable, Server
from rig import PROJECT, metrics_page, senders, unused_port, wait_for
from web_client import Api

ANN = "ann@spam.example"
STREAM = "bloomgate:changes"


@pytest.fixture
def server(tmp_path):
    made = Server(tmp_path)
    made.start()
    yield made
    made.kill()


@pytest.fixture
def join(server, new_host):
    cables = []

    def start(name, more="", host=None, cable=False):
        """The host has `api`, and if asked for `cable`."""
        host = host or new_host()
        if cable:
            cables.append(Cable(server))
            host.cable = cables[-1]
        host.api = Api(host, server.settings(name, port=cable and host.cable.port) + more)
        return host

    yield start
    for made in cables:
        made.close()


@pytest.fixture
def hosts(join):
    made = [join(f"mx{number}") for number in range(3)]
    settle(made)
    return made


def fleet(host):
    return host.ask("status")[0]["fleet"]


def settle(hosts):
    wait_for(lambda: all(fleet(host)["connected"] and not fleet(host)["outbox"] for host in hosts), "all are connected")


def all_reach(hosts, action, *addresses):
    for host in hosts:
        wait_for(lambda host=host: set(host.actions(*addresses)) == {action}, f"{addresses[0]} becomes {action}", 30)


def record(entry, clock, version=1):
    texts = b"".join(bytes([len(text)]) + text.encode() for text in ("local", entry, "mx9", "root", ""))
    return struct.pack("<5BQQB", version, 0, 6, 1, 0, int(clock * 1e6), 9, 0) + texts


def test_changes_travel_once_and_name_their_host(hosts):
    hosts[0].run("add", "local", ANN, "--reason", "ticket 4711")
    all_reach(hosts, "reject", ANN)
    hosts[1].run("remove", "local", ANN)
    all_reach(hosts, "accept", ANN)
    story = hosts[2].run("why", ANN, status=(0, 1)).stdout
    assert "mx0" in story and "mx1" in story and "ticket 4711" in story
    assert [fleet(host)["applied"] for host in hosts] == [1, 1, 2]
    hosts[2].stop()
    hosts[2].start()
    settle(hosts)
    assert (fleet(hosts[2])["applied"], fleet(hosts[2])["catch_ups"]) == (0, 0)


def test_opposite_changes_at_once(hosts):
    entries = senders(10)

    def quarrel(number):
        choose = random.Random(number).choice
        for _ in range(20):
            requests = [f"{choose(['add', 'remove', 'forget'])} local {choose(entries)}" for _ in range(10)]
            assert not any("error" in reply for reply in hosts[number].ask(*requests))
        hosts[number].run("add", "local", f"done{number}@spam.example")

    with ThreadPoolExecutor() as pool:
        list(pool.map(quarrel, range(3)))
    all_reach(hosts, "reject", *(f"done{number}@spam.example" for number in range(3)))
    assert hosts[0].actions(*entries) == hosts[1].actions(*entries) == hosts[2].actions(*entries)


@pytest.mark.parametrize("mishap", ["killed", "flushed", "back to a snapshot", "newest lost"])
def test_the_hosts_fill_a_server_that_lost_data(server, hosts, join, mishap):
    if mishap == "back to a snapshot":
        server.call("SAVE")
    before = senders(2500)
    hosts[0].run("add", "local", *before)
    all_reach(hosts, "reject", *before)
    hosts[0].kill()
    if mishap == "flushed":
        server.call("FLUSHALL")
    elif mishap == "newest lost":
        server.call("DEL", "bloomgate:newest")
        server.call("XTRIM", STREAM, "MAXLEN", "1")
    else:
        server.kill()
    hosts[1].run("add", "local", ANN)
    if server.process.returncode:
        server.start()
    late = join("late")
    hosts[0].start()
    all_reach([*hosts, late], "reject", ANN, *before)


def test_a_newcomer_does_not_hide_a_loss_from_a_host_that_was_down(server, join):
    old = join("old")
    old.run("add", "local", ANN)
    wait_for(lambda: fleet(old)["published"], "the change is published")
    old.stop()
    server.call("DEL", "bloomgate:newest")
    late = join("late")
    settle([late])
    old.start()
    all_reach([late], "reject", ANN)


def test_a_frozen_server_delays_nothing_and_is_noticed(server, hosts):
    server.process.send_signal(signal.SIGSTOP)
    hosts[0].run("add", "local", ANN)
    assert hosts[0].ask(f"check {ANN}")[0]["action"] == "reject"
    hosts[2].stop()
    wait_for(lambda: "has not answered" in hosts[0].log.read_text(), "the silence is logged")
    wait_for(lambda: fleet(hosts[0])["outbox"] == 1, "the change shows as waiting")
    assert not fleet(hosts[0])["connected"] and fleet(hosts[0])["lag_seconds"] > 1
    server.process.send_signal(signal.SIGCONT)
    hosts[2].start()
    all_reach(hosts, "reject", ANN)


def test_a_host_killed_between_commit_and_publish(server, hosts):
    server.call("CLIENT", "PAUSE", "20000", "WRITE")
    hosts[0].run("add", "local", ANN)
    hosts[0].kill()
    server.call("CLIENT", "UNPAUSE")
    hosts[0].run("add", "local", "offline@spam.example")
    assert "yet to publish: 2" in hosts[0].run("fleet", "status").stderr
    assert hosts[1].actions(ANN) == ["accept"]
    hosts[0].start()
    all_reach(hosts, "reject", ANN, "offline@spam.example")


def test_a_host_that_was_away_too_long_catches_up_from_the_server_alone(server, hosts):
    hosts[0].run("add", "local", ANN)
    all_reach(hosts, "reject", ANN)
    hosts[2].stop()
    hosts[0].run("remove", "local", ANN)
    hosts[1].run("add", "local", *senders(5))
    all_reach(hosts[:2], "reject", *senders(5))
    all_reach(hosts[:2], "accept", ANN)
    hosts[0].stop()
    hosts[1].stop()
    server.call("XTRIM", STREAM, "MAXLEN", "1")
    hosts[2].start()
    all_reach(hosts, "reject", *senders(5))
    all_reach(hosts, "accept", ANN)


def test_a_restored_host_is_a_new_one_and_brings_nothing_back(hosts, join, new_host):
    hosts[0].run("add", "local", ANN)
    hosts[0].run("store", "backup", hosts[0].root / "backup")
    hosts[0].run("remove", "local", ANN)
    hosts[0].run("add", "local", "later@spam.example")
    all_reach(hosts, "reject", "later@spam.example")
    restored = new_host()
    restored.run("store", "restore", hosts[0].root / "backup")
    join("restored", host=restored).run("add", "local", "new@spam.example")
    all_reach([*hosts, restored], "reject", "later@spam.example", "new@spam.example")
    all_reach([*hosts, restored], "accept", ANN)
    wait_for(lambda: len({row["id"] for row in restored.rows("fleet", "status")}) == 4, "four hosts report")


def test_changes_made_outside_the_fleet_follow_on_a_reload(server, hosts):
    hosts[0].configure()
    assert "fleet" not in hosts[0].ask("reload", "status")[1]
    hosts[0].run("add", "local", ANN)
    hosts[0].configure(server.settings("mx0"))
    assert "fleet" in hosts[0].ask("reload", "status")[1]
    all_reach(hosts, "reject", ANN)


def test_an_allow_list_is_kept_until_it_is_configured(server, hosts, join):
    friends = "[list friends]\naction = allow\n"
    join("kind", friends).run("add", "friends", ANN)
    wait_for(lambda: fleet(hosts[0])["unenforced"], "the change arrives")
    assert hosts[0].actions(ANN) == ["accept"]
    assert "not enforced" in hosts[0].run("fleet", "status").stderr
    wait_for(lambda: "without enforcing" in hosts[0].log.read_text(), "the kept change is logged")
    hosts[0].configure(server.settings("mx0") + friends)
    hosts[0].run("reload")
    assert hosts[0].ask(f"check {ANN}")[0]["action"] == "allow"


def test_bad_and_early_records_stop_nothing(server, join):
    port = unused_port()
    host = join("mx0", f"[control]\nmetrics = inet:127.0.0.1:{port}")
    settle([host])
    server.call("XADD", STREAM, "*", "other", "field")
    now = time.time()
    for data in (b"\xff junk", record(ANN, now, version=2), record("gmail.com", now), record(ANN, now + 3600)):
        server.call("XADD", STREAM, "*", "change", last=data)
    server.call("XADD", STREAM, "*", "change", last=record("good@spam.example", now))
    all_reach([host], "reject", "good@spam.example")
    assert host.actions(ANN, "x@gmail.com") == ["accept", "accept"]
    wait_for(lambda: fleet(host)["held"] == 1, "the early change is counted")
    assert "dated over 5m ahead: 1" in host.run("fleet", "status").stderr
    page = metrics_page(port)
    for sample in ("skipped_total 4", "outbox_depth 0", "lag_seconds "):
        assert f"\nbloomgate_fleet_{sample}" in page


def test_status_shows_lag_and_feeds_that_differ(hosts):
    for host, feed in zip(hosts, ("a.example\n", "a.example\n", "b.example\n"), strict=True):
        host.load("same", "c.example\n")
        host.load("other", feed)

    def rows():
        return {row["host"]: row for row in hosts[0].rows("fleet", "status")}

    wait_for(lambda: [len(row["feeds"]) for row in rows().values()] == [2] * 3, "the hosts report their feeds")
    assert all(row["differing_lists"] == ["other"] for row in rows().values())
    hosts[2].stop()
    hosts[0].run("add", "local", ANN)
    wait_for(lambda: rows()["mx2"]["lag_seconds"] > 0 == rows()["mx1"]["lag_seconds"], "only the stopped host lags")
    assert "mx0 (this)" in hosts[0].run("fleet", "status").stdout


def test_an_acl_user_with_a_password_file(server, new_host):
    rules = re.search(r"ACL SETUSER bloomgate on >PASSWORD (.*)", (PROJECT / "docs/fleet.md").read_text())[1]
    server.call("ACL", "SETUSER", "mx", "on", ">s3@cret", *rules.split())
    server.call("ACL", "SETUSER", "default", "off")
    first, second = new_host(), new_host()
    first.configure(server.settings("mx0", "mx:s3%40cret@"))
    second.configure(server.settings("mx1", "mx@") + f"password-file = {second.write('password', 'wr0ng')}")
    first.start()
    second.start()
    first.run("add", "local", ANN)
    wait_for(lambda: "refused the login" in second.log.read_text(), "the refusal is logged")
    said = second.error("fleet", "status")
    second.write("password", "s3@cret\r\n")
    all_reach([first, second], "reject", ANN)
    wait_for(lambda: second.rows("report", "--fleet")[0]["hosts"] == 2, "the hosts know each other")
    assert not second.run("audit", "--fleet", status=(1,)).stderr
    said += second.run("fleet", "status").stdout + first.log.read_text() + second.log.read_text()
    assert "cret" not in said and "wr0ng" not in said


def test_tls_is_used_if_the_library_has_it_and_else_refused(server, new_host):
    port, host, stranger = unused_port(), new_host(), new_host()
    host.configure(f"[fleet]\nurl = rediss://localhost:{port}")
    if subprocess.run(["pkg-config", "--exists", "hiredis_ssl"]).returncode:
        assert "stunnel" in host.error("config", "check")
        return
    key, certificate = server.folder / "key", server.folder / "certificate"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    server.kill()
    files = ("--tls-key-file", key, "--tls-cert-file", certificate)
    server.start("--tls-port", str(port), "--tls-auth-clients", "no", *files)
    assert "certificate" in host.error("fleet", "status")
    host.env["SSL_CERT_FILE"] = stranger.env["SSL_CERT_FILE"] = str(certificate)
    stranger.configure(f"[fleet]\nurl = rediss://127.0.0.1:{port}")
    assert "certificate" in stranger.error("fleet", "status")
    stranger.configure(server.settings("plain"))
    host.start()
    stranger.start()
    host.run("add", "local", *senders(2500))
    stranger.run("add", "local", ANN)
    all_reach([host, stranger], "reject", ANN, *senders(2500))
