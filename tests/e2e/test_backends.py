"""What is particular to a backend. test_load.py and test_export.py hold them all to one model."""

import subprocess

import pytest
from rig import BUILD, as_lines, senders, wait_for

ANN = "ann@example.com"


def wait_until_warm(host):
    wait_for(lambda: host.ask("status")[0]["warm"], "the daemon is warm")


def bits_an_entry(host):
    (row,) = host.rows("lists")
    assert row["backend"] == "ribbon"
    return 8 * row["filter_bytes"] / row["entries"]


def largest_tables(host):
    return max(host.state.glob("*.run/tables"), key=lambda path: path.stat().st_size)


def test_a_ribbon_feed_stays_small_through_changes_and_a_backup(host):
    listed, more = senders(30_000), senders(20_000, "more")
    host.load("spam", as_lines(listed), "--backend", "ribbon")
    assert bits_an_entry(host) <= 7.4
    host.load("spam", as_lines(more), "--append")
    assert bits_an_entry(host) <= 7.4
    host.load("spam", listed[0], "--delete")
    host.run("store", "backup", host.root / "backup")
    host.run("--dir", host.root / "backup", "store", "verify")
    host.start()
    wait_until_warm(host)
    assert host.actions(listed[0], ANN) == ["accept"] * 2
    assert set(host.actions(*listed[1:], *more)) == {"reject"}
    host.run("rollback", "spam")
    assert host.ask(f"check {listed[0]}")[0]["action"] == "reject"


def test_a_damaged_ribbon_filter_is_reported_and_loses_no_entry(host):
    listed = senders(20_000)
    host.load("spam", as_lines(listed), "--backend", "ribbon")
    tables = largest_tables(host)
    content = tables.read_bytes()
    tables.write_bytes(content[:-2000] + bytes(byte ^ 1 for byte in content[-2000:]))
    verified = host.run("store", "verify", status=(1, 2))
    assert "bad filter" in verified.stdout + verified.stderr
    assert set(host.actions(*listed)) == {"reject"}


def test_a_ribbon_load_keeps_to_its_memory(host):
    block = as_lines(f"user{number}.#@mail.example" for number in range(100_000))
    for first, flags in [(0, []), (15, ["--append"])]:
        feed = host.write("feed", "".join(block.replace("#", str(number)) for number in range(first, first + 15)))
        load = [BUILD / "bloomgate", "load", "spam", feed, "--backend", "ribbon", "--memory", "32M", *flags]
        peak = subprocess.run(["time", "-f", "%M", *load], env=host.env, capture_output=True, text=True, check=True)
        assert int(peak.stderr.split()[-1]) <= 32 * 1024
    assert bits_an_entry(host) <= 7.4


@pytest.mark.parametrize("backend", ["md5", "exact"])
def test_an_append_does_not_read_the_older_run_again(host, backend):
    listed = senders(40_000)
    host.load("spam", as_lines(listed), "--backend", backend)
    host.start()
    wait_until_warm(host)
    host.load("spam", ANN, "--append")
    host.load("spam", listed[0], "--delete")
    wait_until_warm(host)

    def bytes_read():
        with open(f"/proc/{host.daemon.pid}/io") as counts:
            return int(counts.readline().split()[1])

    before = bytes_read()
    host.load("spam", "bob@example.com", "--append")
    wait_until_warm(host)
    replies = host.ask(*(f"check {address}" for address in (ANN, "bob@example.com", listed[1], listed[0])))
    assert [reply["action"] for reply in replies] == ["reject", "reject", "reject", "accept"]
    assert bytes_read() - before < largest_tables(host).stat().st_size / 4
