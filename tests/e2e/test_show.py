"""Reading a list back: show, hits, export --format, and what erase leaves."""

import csv
import io
import random
import shutil

import pytest
from mail_client import send
from rig import BACKENDS, PROJECT, as_lines, senders, wait_for

ANN = "private.ann@spam.example"


def shown(host, *args):
    return [(row["entry"], row["state"]) for row in host.rows("show", *args)]


@pytest.mark.parametrize("backend", ("bloom", "exact"))
def test_show_agrees_with_a_model(host, backend):
    chance = random.Random(5)
    pool = [*senders(3000), *senders(300, "a" * 40), *(f"d{number}.example" for number in range(300))]
    feed = set(chance.sample(pool, 2500))
    host.load("spam", as_lines(feed), "--backend", backend)
    for flag in ("--append", "--delete", "--append", "--delete"):
        some = chance.sample(pool, 40)
        host.load("spam", as_lines(some), flag)
        feed = feed | set(some) if flag == "--append" else feed - set(some)
    model = dict.fromkeys(feed, "listed")
    by_hand = [*chance.sample(pool, 90), "*promo*@*.example"]
    for start, (verb, state) in enumerate((("add", "listed"), ("remove", "removed"), ("except", "excepted"))):
        host.run(verb, "spam", *by_hand[start::3])
        model |= dict.fromkeys(by_hand[start::3], state)
    wanted = sorted(model.items())
    assert shown(host, "spam") == wanted
    assert shown(host, "spam", "-n", 7) == wanted[:7]
    assert shown(host, "spam", "MAIL17.") == [pair for pair in wanted if "mail17." in pair[0]]
    assert shown(host, "spam", "--by-hand") == [pair for pair in wanted if pair[0] in by_hand]


def test_the_index_of_texts_can_be_done_without(host):
    host.load("spam", as_lines(senders(3000)))
    wanted = [(entry, "listed") for entry in sorted(senders(3000))]
    (index,) = host.state.rglob("text-index-*")
    whole = index.read_bytes()
    for damaged in (whole[:9000] + b"x" + whole[9001:], whole[:-8192], b"x" + whole[1:], b""):
        index.write_bytes(damaged)
        assert shown(host, "spam") == wanted
    index.unlink()
    assert shown(host, "spam") == wanted


def test_the_parts_of_a_large_index_are_merged(host):
    entries = senders(300_000)
    host.load("spam", as_lines(entries))
    host.load("spam", as_lines(entries[::1000]), "--delete")
    wanted = [(entry, "listed") for entry in sorted(set(entries) - set(entries[::1000]))]
    first, second, *_ = sorted(host.state.rglob("text-index-*"))
    assert shown(host, "spam", "-n", 500) == wanted[:500]
    first.replace(second)
    assert shown(host, "spam") == wanted


def test_entries_without_text_are_counted(host):
    host.load("spam", "one.example\ntwo.example\n", "--text", "no")
    host.run("add", "spam", ANN)
    assert "2 entries have no text" in host.run("show", "spam").stderr
    assert "--text yes" in host.error("export", "spam", "--format", "plain")


def test_lists_of_the_first_release(host):
    shutil.copytree(PROJECT / "tests/fixtures/state-v1", host.state)
    host.configure("[list friends]\naction = allow")
    assert "entries have no text" in host.run("show", "spam", status=(0, 1)).stderr
    assert [state for _, state in shown(host, "exact")] == ["listed", "excepted"]
    assert host.rows("changes") == []
    host.run("forget", "local", "in.table@spam.example")
    host.run("undo")
    assert host.rows("show", "local", "in.table")[0]["reason"] == "ticket 4711"
    host.run("erase", "ok@exact.example", "--listings")
    assert host.actions("ok@exact.example", "x@exact.example") == ["accept", "reject"]
    host.load("spam", as_lines(senders(300)))
    assert len(shown(host, "spam")) == 300
    host.run("undo")
    host.run("rollback", "spam")
    assert host.actions("appended@spam.example") == ["accept"]


def test_hits_count_messages(host):
    def hits(name):
        return {row["entry"]: row["hits"] for row in host.rows("show", name)}

    host.load("spam", "one.example\ntwo.example\n")
    host.run("except", "spam", "ann@one.example")
    host.run("add", "allow", "good.example")
    host.start()
    host.actions("a@two.example")
    for sender in ("a@one.example", "b@one.example", "ann@one.example", "a@good.example"):
        send(host, sender)
    wait_for(lambda: hits("allow") == {"good.example": 1}, "the last hit shows")
    assert hits("spam") == {"one.example": 2, "two.example": 0, "ann@one.example": 1}
    assert shown(host, "spam", "--unused", "1h") == [("two.example", "listed")]
    host.run("drop", "spam", "--force")
    host.load("spam", "one.example\n")
    assert hits("spam") == {"one.example": 0}


@pytest.mark.parametrize("form", ("plain", "csv", "access"))
def test_an_export_loads_again(host, form):
    entries = ["one.example", "info@", "+a@two.example", "=b@two.example", "-c@two.example", "'d@two.example"]
    entries += [] if form == "access" else ["@three.example", ".four.example", "#e@two.example"]
    entries += ['"f,g"@two.example'] if form == "plain" else []
    host.run("add", "spam", "--create", "--", *entries)
    host.run("except", "spam", "ann@one.example")
    wanted = shown(host, "spam")
    host.run("add", "spam", "five.example", "--for", "bob@example.org")
    exported = host.run("export", "spam", "--format", form).stdout
    host.load("copy", exported)
    assert shown(host, "copy") == wanted
    if form == "csv":
        assert not [row for row in csv.reader(io.StringIO(exported)) if row[0][0] in "=+-@"]


@pytest.mark.parametrize("entry", ("@one.example", ".one.example", "*promo*@*.example"))
def test_an_access_map_cannot_say_everything(host, entry):
    host.run("add", "local", "a.example", entry)
    failed = host.run("export", "local", "--format", "access", status=(2,))
    assert entry in failed.stderr and not failed.stdout


def test_an_export_of_networks(host):
    host.run("add", "nets", "--create", "--check", "client", "192.0.2.0/24", "198.51.100.7", "2001:db8::7")
    exported = host.run("export", "nets", "--format", "access").stdout
    assert exported == "192.0.2\tREJECT\n198.51.100.7\tREJECT\n2001:db8::7\tREJECT\n"
    host.load("copy", host.run("export", "nets", "--format", "csv").stdout, "--check", "client")
    assert shown(host, "copy") == shown(host, "nets")
    host.run("add", "nets", "203.0.113.0/25")
    assert "cidr" in host.error("export", "nets", "--format", "access")


@pytest.mark.parametrize("backend", BACKENDS)
def test_erase_leaves_no_trace_and_the_feeds_still_match(host, backend):
    host.start()
    for number in range(3):
        host.load("spam", as_lines([ANN, f"v{number}.example"]), "--backend", backend)
    host.run("add", "local", ANN.replace("@", "+shop@"), "not." + ANN)
    host.run("add", "local", "one.example", "--for", ANN)
    host.run("add", "local", "two.example", "--reason", f"{ANN.upper()} asked")
    host.run("add", "local", "two.example", "--reason", "again")
    send(host, ANN)
    assert "no longer in force" in host.run("erase", ANN, "--listings").stderr
    for path, content in host.files().items():
        assert b"private.ann" not in content.lower().replace(b"not.private.ann", b""), path
    assert shown(host, "local") == [("not." + ANN, "listed"), ("two.example", "listed")]
    assert "*** asked" in host.run("why", "a@two.example").stdout
    for number in (2, 1):
        assert shown(host, "spam") == [(f"v{number}.example", "listed")]
        assert send(host, ANN).startswith("550")
        host.run("rollback", "spam")
    host.run("store", "verify")
