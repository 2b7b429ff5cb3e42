"""A wrong clock, old listings, erasure and the server's locale, with a real Redis."""

import json
import subprocess
from pathlib import Path

import pytest
import test_fleet
from mail_client import send
from rig import senders, wait_for
from test_fleet import ANN, Server, all_reach, fleet, record, settle

server, join = test_fleet.server, test_fleet.join
BOB, EVE = "bob@spam.example", "eve@spam.example"


def set_clock(host, days):
    """From the host's next start on, this also moves the clock of its running daemon."""
    [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    host.write("clock.new", f"{days:+}d\n").replace(host.root / "clock")
    host.env |= {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(host.root / "clock")}
    host.env |= dict.fromkeys(("FAKETIME_NO_CACHE", "FAKETIME_DONT_FAKE_MONOTONIC", "NO_FAKE_STAT"), "1")


@pytest.fixture
def clocked(new_host):
    """Makes hosts with clocks of their own. They are stopped, since libfaketime leaves files behind when killed."""
    made = []

    def make(days=0):
        made.append(new_host())
        set_clock(made[-1], days)
        return made[-1]

    yield make
    for host in made:
        if host.daemon:
            host.stop()


def logs(host, text):
    wait_for(lambda: text in host.log.read_text(), f"the log says {text}")


def cards(server):
    return [json.loads(line.split(" ", 1)[1]) for line in server.call("HVALS", "bloomgate:hosts").splitlines()]


@pytest.mark.parametrize("when", ["running", "started", "down", "first started"])
def test_changes_under_a_clock_that_was_ahead_get_true_dates(server, join, clocked, when):
    other = join("other")
    host = join("host", host=clocked(365 if when == "first started" else 0))
    host.run("add", "local", "first@spam.example")
    wait_for(lambda: fleet(host)["published"], "the host is in step")
    if when in ("started", "down"):
        host.stop()
    set_clock(host, 365)
    if when == "started":
        host.start()
    host.run("add", "local", ANN, EVE)
    host.run("remove", "local", BOB)
    if when != "down":
        wait_for(lambda: fleet(other)["held"] >= 3, "the changes are held")
    if when == "started":
        host.stop()
    other.run("remove", "local", ANN)
    set_clock(host, 0)
    if when in ("started", "down"):
        host.start()
    logs(host, "true dates")
    other.run("add", "local", BOB)
    hosts = [host, other]
    all_reach(hosts, "reject", BOB, EVE)
    all_reach(hosts, "accept", ANN)
    wait_for(lambda: not fleet(other)["held"] and not fleet(host)["held"], "nothing is held")
    late = join("late")
    all_reach([late], "reject", BOB, EVE)
    assert late.actions(ANN) == ["accept"] and not fleet(late)["held"]


def test_a_drop_under_a_wrong_clock_does_not_shut_out_later_changes(join, clocked):
    other, host = join("other"), join("host", host=clocked())
    host.run("add", "spam", "--create", BOB)
    wait_for(lambda: fleet(host)["published"], "the host is in step")
    set_clock(host, 365)
    logs(host, "jumped ahead")
    host.run("drop", "spam", "--force")
    set_clock(host, 0)
    other.run("add", "spam", "--create", ANN)
    all_reach([host], "reject", ANN)
    assert host.actions(BOB) == ["accept"]


def test_a_drop_for_all_waits_for_its_true_date(join, clocked):
    other, host = join("other"), join("host", host=clocked())
    host.run("add", "spam", "--create", BOB)
    all_reach([other], "reject", BOB)
    set_clock(host, 365)
    logs(host, "jumped ahead")
    host.run("drop", "spam", "--force", "--fleet")
    set_clock(host, 0)
    all_reach([other], "accept", BOB)
    other.run("add", "spam", "--create", ANN)
    all_reach([host, other], "reject", ANN)


def test_a_clock_that_is_behind_redates_nothing(clocked):
    host = clocked()
    host.run("add", "local", ANN, "--expires", "7d")
    host.start()
    story = host.rows("why", ANN)
    for days, seen in ((-365, "jumped back"), (0, "jumped ahead")):
        set_clock(host, days)
        logs(host, seen)
    assert host.rows("why", ANN) == story and host.actions(ANN) == ["reject"]
    host.write("sendmail.cf", "")
    assert "the clock jumped" in host.run("doctor", "--sendmail", host.root / "sendmail.cf", status=(2,)).stdout


def test_verdicts_after_a_jump_are_found_by_their_time(clocked):
    host = clocked()
    host.run("add", "local", "spam.example")
    host.start()
    for days, sender in ((0, ANN), (365, BOB), (0, EVE)):
        set_clock(host, days)
        send(host, sender)
    assert [row["sender"] for row in host.rows("audit", "--until", "0s")] == [EVE, ANN]


def test_an_erase_under_a_wrong_clock_takes_only_its_own_records(clocked):
    host = clocked()
    host.run("add", "local", "spam.example")
    host.start()
    for sender in (ANN, BOB):
        send(host, sender)
    assert len(host.rows("audit")) == 2
    set_clock(host, 365)
    assert host.rows("erase", ANN)[0]["erased"] == 1
    set_clock(host, 0)
    assert [row["sender"] for row in host.rows("audit")] == [BOB]


@pytest.mark.parametrize("returns_first", [False, True])
def test_what_is_over_goes_and_an_absent_host_does_not_bring_it_back(server, join, clocked, returns_first):
    host, absent = join("host", host=clocked()), join("absent", host=clocked())
    absent.run("add", "local", ANN, BOB)
    all_reach([host], "reject", ANN, BOB)
    settle([absent])
    absent.stop()
    absent.run("add", "local", "offline@spam.example")
    host.run("forget", "local", ANN)
    host.run("add", "local", EVE, "--expires", "1d")
    wait_for(lambda: fleet(host)["published"] == 2, "the changes are published")
    set_clock(host, 89)
    host.run("store", "compact")
    assert any(ANN.encode() in content for content in host.files().values())
    for each in (host, absent):
        set_clock(each, 100)
    host.run("store", "compact")
    for gone in (ANN.encode(), EVE.encode()):
        wait_for(lambda gone=gone: gone not in server.dump(), "it leaves the server")
        assert not any(gone in content for content in host.files().values())
    if returns_first:
        host.stop()
        server.call("FLUSHALL")
        absent.start()
        logs(absent, "only once another is")
        host.start()
    else:
        wait_for(lambda: any(card["place"] and card["purged"] for card in cards(server)), "the purge is told")
        absent.start()
    all_reach([absent, host], "accept", ANN)
    all_reach([absent, host], "reject", BOB, "offline@spam.example")
    assert ANN.encode() not in server.dump()


def test_an_erasure_reaches_every_host_and_the_server(server, join):
    hosts = [join(f"mx{number}") for number in range(3)]
    hosts[1].load("feed", f"{ANN}\nother@feed.example\n")
    hosts[0].run("add", "local", ANN, BOB)
    all_reach(hosts[2:], "reject", ANN)
    hosts[2].stop()
    hosts[0].run("erase", ANN, "--listings", status=(0, 1))
    logs(hosts[1], "as another host did")
    hosts[2].start()
    logs(hosts[2], "as another host did")

    def holders():
        try:
            return [path for host in hosts for path, content in host.files().items() if ANN.encode() in content]
        except FileNotFoundError:
            return True

    wait_for(lambda: not holders() and ANN.encode() not in server.dump(), "the address is gone")
    assert [host.actions(ANN, BOB) for host in hosts] == [["accept", "reject"], ["reject"] * 2, ["accept", "reject"]]
    hosts[2].run("add", "local", ANN)
    all_reach(hosts, "reject", ANN)


def test_stamps_are_compared_by_number_in_any_locale(tmp_path, new_host, monkeypatch):
    """Danish sorts "aa" last."""
    subprocess.run(["localedef", "-i", "da_DK", "-f", "ISO-8859-1", tmp_path / "da_DK"], check=True)
    danish = Server(tmp_path)
    with monkeypatch.context() as patch:
        patch.setenv("LOCPATH", str(tmp_path))
        patch.setenv("LC_ALL", "da_DK")
        danish.start()
    try:
        assert danish.call("EVAL", "return 'aa' < 'b' and 1 or 0", "0") == "0"
        host = new_host()
        host.configure(danish.settings("host"))
        host.start()
        settle([host])
        danish.call("HSET", "bloomgate:newest", f"local {ANN}", last=b"0005aa".ljust(32, b"0") + record(ANN, 1))
        danish.call("XADD", "bloomgate:changes", "*", "change", last=record(ANN, (0x5B << 44) / 1e6))
        all_reach([host], "reject", ANN)
        danish.call("DEL", "bloomgate:changes")
        wait_for(lambda: b"0005aa" not in danish.dump(), "the later stamp wins")
    finally:
        danish.kill()


def test_a_long_outbox_drains_whole_and_leaves_little(server, join, new_host):
    host, other, many = new_host(), join("other"), senders(12_000)
    host.configure(server.settings("host"))
    host.run("add", "local", *many)
    host.start()
    wait_for(lambda: fleet(host)["published"] == len(many), "the outbox drains")
    all_reach([other], "reject", *many)

    def size():
        [row] = [row for row in host.rows("store", "stats") if row["family"] == "fleet"]
        return row["disk_bytes"] + row["memstore_bytes"]

    wait_for(lambda: size() < 100_000, "the deleted rows are gone")


def test_each_failure_to_log_in_says_what_it_is(server, host):
    host.configure(server.settings("mx0", ":secret@"))
    assert "since it has no password" in host.error("fleet", "status")
    server.call("CONFIG", "SET", "requirepass", "other")
    assert "check the user and password" in host.error("fleet", "status")
    host.configure(server.settings("mx0"))
    assert "wants a password" in host.error("fleet", "status")
