"""The log of changes, undo, and what changes by hand take."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from rig import as_lines, senders, wait_for
from test_fleet import Server

ANN, BOB = "ann@spam.example", "bob@example.org"


def state(host, name="local"):
    keys = ("state", "reason", "author", "expires")
    return {(row["entry"], row["for"]): [row[key] for key in keys] for row in host.rows("show", name)}


def log(host, *flags):
    return [(row["command"], row["entries"]) for row in host.rows("changes", *flags)]


def test_every_kind_of_change_is_logged(host):
    host.load("spam", "one.example\ntwo.example\n")
    host.load("spam", "three.example\n", "--append")
    host.run("rollback", "spam")
    host.run("add", "local", ANN, "four.example", "--author", "Dora", "--reason", "asked")
    host.run("pause", "spam")
    host.run("drop", "spam")
    assert log(host) == [("drop", 2), ("pause", 0), ("add", 2), ("rollback", 2), ("append", 1), ("load", 2)]
    assert log(host, "--list", "spam", "-n", 2) == [("drop", 2), ("pause", 0)]
    assert log(host, "--author", "Dora") == [("add", 2)]
    assert log(host, "--author", "Dor") == log(host, "--since", "2999-01-01") == []
    assert "cannot be undone" in host.error("undo")
    assert "dropped since" in host.error("undo", 1)
    assert "no change 99" in host.error("undo", 99)
    assert "no change 'x'" in host.error("undo", "x")
    assert "did you mean" in host.error("changes", "--list", "locel")


def test_saying_it_again_is_no_change(host):
    for _ in range(2):
        host.run("add", "local", ANN, "--reason", "one", "--expires", "2099-01-15")
        host.run("except", "local", "two.example")
        host.run("forget", "local", "three.example")
        host.run("pause", "local")
    assert len(log(host)) == 3
    host.run("add", "local", ANN, "--reason", "two", "--expires", "2099-01-15")
    host.run("add", "local", ANN, "--reason", "two", "--expires", "2099-01-16")
    assert len(log(host)) == 5
    assert "not in the future" in host.error("add", "local", ANN, "--expires", "2001-01-01")


def test_messages_say_what_happened(host):
    host.load("spam", "spam.example REJECT\nboss@spam.example OK\n")
    host.run("except", "spam", ANN)
    assert "replaces the exception" in host.run("add", "spam", ANN).stderr
    assert "replaces the exception" in host.run("add", "spam", "boss@spam.example").stderr
    forgotten = host.run("forget", "spam", "nobody@spam.example")
    assert not forgotten.stdout and "nothing said by hand" in forgotten.stderr and "now" not in forgotten.stderr


@pytest.mark.parametrize("seed", range(2))
def test_undoing_in_reverse_order_passes_through_every_earlier_state(host, seed):
    chance = random.Random(seed)
    host.start()
    host.run("add", "local", "first.example")
    steps = []
    for number in range(15):
        before = state(host)
        verb = chance.choice(("add", "add", "remove", "except", "forget"))
        flags = ["--reason", number, *chance.choice(([], ["--for", BOB]))]
        flags += ["--expires", f"{number + 1}d"] if verb == "add" and number % 2 else []
        change = host.rows(verb, "local", *chance.sample(senders(4), 2), *flags)[0]["change"]
        steps += [(change, before)] if change else []
    for change, before in reversed(steps):
        host.run("undo", change)
        assert state(host) == before


def test_a_later_change_stops_an_undo(host):
    host.run("add", "local", ANN, "other.example")
    host.run("except", "local", ANN)
    before = state(host)
    assert "later change 2" in host.error("undo", 1)
    assert state(host) == before
    host.run("undo", 1, "--force")
    assert state(host) == {}
    host.run("undo")
    assert state(host) == before
    assert "later change 4" in host.error("undo", 3)


def test_undoing_loads_and_pauses(host):
    for number in range(3):
        host.load("spam", f"v{number}.example\n")
    host.run("add", "spam", ANN)
    assert "later change 3" in host.error("undo", 2)
    host.run("undo", 2, "--force")
    assert host.actions("a@v0.example", "a@v1.example", "a@v2.example") == ["reject", "accept", "accept"]
    host.run("undo", 1)
    assert host.actions("a@v0.example", ANN) == ["accept", "reject"]
    host.run("pause", "spam", "--expires", "1h")
    assert host.rows("lists")[0]["shadow"]
    host.run("undo")
    assert not host.rows("lists")[0]["shadow"]


@pytest.mark.parametrize("seed", range(2))
def test_every_change_to_a_feed_can_be_undone_and_redone(host, seed):
    def feed():
        return {entry for entry, _ in state(host, "spam")}

    chance = random.Random(seed)
    host.start()
    before = set()
    for number in range(8):
        step = chance.choice(([], ["--append"], None)) if number > 1 else []
        if step is not None:
            host.load("spam", f"v{number}.example\n", *step)
        elif host.run("rollback", "spam", status=(0, 2)).returncode:
            continue
        after = feed()
        for expected in (before, after) * 2:
            host.run("undo")
            assert feed() == expected
        before = after


def test_an_undone_first_load_is_kept_but_no_rollback_leads_to_it(host):
    host.load("spam", f"{ANN}\none.example\n")
    host.run("undo")
    assert "no previous version" in host.error("rollback", "spam")
    assert "filled as a blocklist" in host.error("add", "spam", ANN, "--create", "--action", "allow")
    host.run("erase", ANN, "--listings")
    assert not any(ANN.encode() in content for content in host.files().values())
    host.run("store", "backup", host.root / "backup")
    host.run("undo")
    assert host.actions(ANN, "a@one.example") == ["reject"] * 2
    assert "no previous version" in host.error("rollback", "spam")
    assert str(host.root / "feed") in host.run("why", "a@one.example").stdout


def test_an_undo_looks_past_what_was_undone_for_each_entry(host):
    entries = senders(300)
    host.run("add", "local", *entries)
    for part in (entries[:200], entries[100:]):
        host.run("except", "local", *part)
        host.run("undo")
    host.run("add", "local", entries[0], "--for", BOB)
    host.run("remove", "local", entries[150])
    assert "later change 7" in host.error("undo", 1)
    host.run("undo")
    host.run("undo", 1)
    assert set(state(host)) == {(entries[0], BOB)}


def test_five_versions_can_be_rolled_back_and_update_skips_the_newest(host):
    source = host.root / "source"
    host.configure(f"[list spam]\nsource = {source}")
    for number in range(7):
        source.write_text(f"v{number}.example\n")
        host.run("update")
    for number in range(5, 0, -1):
        host.run("rollback", "spam")
        assert [entry for entry, _ in state(host, "spam")] == [f"v{number}.example"]
    assert "no previous version" in host.error("rollback", "spam")
    host.run("update")
    assert host.actions("a@v1.example", "a@v6.example") == ["reject", "accept"]


def test_a_failed_update_is_remembered_before_there_is_a_feed(host):
    host.configure(f"[list spam]\nsource = {host.root}/source")
    host.error("update")
    assert "cannot open its source" in host.rows("lists")[0]["update_error"]
    assert "last update of spam failed" in host.run("lists").stderr
    host.write("source", "spam.example\n")
    host.run("update", "--dry-run")
    assert host.rows("lists")[0]["update_error"]
    host.run("update")
    assert host.rows("lists")[0]["update_error"] is None


def test_entries_on_standard_input(host):
    host.run("add", "local", "-", stdin="\ufeffOne.example\r\n\r\n# a note\r\n two.example")
    assert host.actions("a@one.example", "a@two.example") == ["reject"] * 2
    assert "'not one'" in host.error("add", "local", "-", stdin="three.example\nnot one\n")
    assert "an entry is needed" in host.error("add", "local", "-")
    assert "over 4" in host.error("add", "local", "-", stdin=as_lines(senders(200_000)))
    assert len(log(host)) == 1


@pytest.mark.parametrize(
    "table",
    [
        "mailbox,sender,\nbob@example.org,one.example,\nExample.ORG,two.example,\n",
        '\ufeff"Sender";"Mailbox"\r\n"one.example";"bob@example.org"\r\n;\r\ntwo.example ; example.org',
        "Blocked senders, May\n\nmailbox;sender\nbob@example.org;one.example\nexample.org;two.example\n",
        "note,mailbox,sender\nasked,bob@example.org,one.example\n,example.org,two.example\n",
        "sep=;\nmailbox;sender\nbob@example.org;one.example\nexample.org;two.example\n",
        "mailbox\tsender\nbob@example.org\tone.example\nexample.org\ttwo.example\n".encode("utf-16"),
    ],
)
def test_a_table_of_scopes(host, table):
    host.run("add", "local", "--for-column", "mailbox", "-", stdin=table)
    assert set(state(host)) == {("one.example", BOB), ("two.example", "example.org")}


def escaped_rows():
    """As JSON, they are more than one request holds."""
    return [f"{'é' * 25}@example.org,{'ü' * 25}{number}@spam.example" for number in range(20_000)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (",two.example", "whole site"),
        ("bob,two.example", "no mailbox"),
        ("example.org,gmail.com", "too wide"),
        (f"{BOB},NULL", "no entry"),
        (f'"{BOB}\tone.example",two.example', "a tab"),
        (f'{BOB},"one\n1\t\ttwo.example"', "a line end"),
    ],
)
def test_one_bad_row_of_a_long_table_changes_nothing(host, row, cause):
    table = as_lines(["to,entry", *escaped_rows(), row])
    message = host.error("add", "local", "--for-column", "to", host.write("table.csv", table))
    assert cause in message and "line 20002" in message
    assert log(host) == []


@pytest.mark.parametrize("daemon", [False, True])
def test_a_long_table_is_counted_and_tells_of_surprises(host, daemon):
    if daemon:
        host.start()
    host.run("except", "local", "one.example", "--for", BOB)
    rows = escaped_rows()
    table = host.write("table.csv", as_lines(["to,entry", *rows, f"{BOB},one.example", rows[0]]))
    done = host.run("add", "local", "--for-column", "to", table)
    assert "added 20,001; 1 unchanged" in done.stdout and "replaces the exception for one.example" in done.stderr
    assert len(log(host)) > 2
    rows = host.rows("add", "local", "--for-column", "to", "-", stdin=f"to,entry\n{BOB},one.example\n@.,two.example\n")
    assert [(row["for"], row["changed"]) for row in rows] == [(BOB, False), (None, True)]


@pytest.mark.parametrize(
    ("column", "block", "allow"),
    [("wb", "B", "W"), ("preference", "blacklist_from", "whitelist_from"), ("blocked", "1", "0")],
)
def test_a_table_that_mixes_blocked_and_allowed_senders(host, column, block, allow):
    table = host.write("table.csv", f"to,sender,{column}\n{BOB},one.example,{block}\n{BOB},two.example,{allow}\n")
    options = ("--for-column", "to", "--column", "sender", table)
    for name, line in (("local", 3), ("allow", 2)):
        message = host.error("add", name, *options)
        assert f"line {line}" in message and "--where" in message
    assert log(host) == []
    host.run("add", "local", *options, "--where", f"{column}={block}")
    assert set(state(host)) == {("one.example", BOB)}
    host.run("add", "local", *options, "--force")
    assert set(state(host)) == {("one.example", BOB), ("two.example", BOB)}
    host.run("forget", "local", *options)
    assert not state(host)


def test_a_large_change_is_not_left_for_each_later_command_to_replay(host):
    host.run("add", "local", "-", stdin=as_lines(senders(40_000)))
    assert sum(path.stat().st_size for path in host.state.glob("*.wal")) < 100_000
    host.run("check", senders(40_000)[-1])


def test_a_column_named_as_an_allow_list_is_not_blocked(host):
    table = host.write("table.csv", f"to,whitelist\n{BOB},one.example\n")
    assert "opposite" in host.error("add", "local", "--for-column", "to", table)
    assert "added 1" in host.run("add", "allow", "--for-column", "to", table).stdout


def test_forgetting_a_scope(host):
    scopes = (BOB, "example.org", "sub.example.org", "example.org.uk")
    for scope in scopes:
        host.run("add", "local", ANN, "--for", scope)
    host.run("add", "allow", "good.example", "--for", BOB)
    counts = [("allow", 1), ("local", 2)]
    for flags in (["--dry-run"], []):
        assert [(row["list"], row["entries"]) for row in host.rows("forget-scope", "example.org", *flags)] == counts
    assert {scope for _, scope in state(host)} == set(scopes[2:])
    host.run("undo")
    assert {scope for _, scope in state(host)} == set(scopes)


def test_a_rule_by_hand(host):
    host.run("add", "rules", "--create", "--action", "map", "one.example", "--do", "450 4.7.0 Busy")
    host.run("add", "rules", "ann@one.example", "--do", "OK")
    assert host.actions("a@one.example", "ann@one.example") == ["tempfail", "accept"]
    assert "--do" in host.error("add", "rules", "two.example", "--do", "FILTER smtp:x")
    assert "action is map" in host.error("add", "local", "two.example", "--do", "DEFER")
    assert "--create" in host.error("add", "rules", "two.example", "--action", "tag")


def test_a_bad_change_does_not_harm_those_that_share_its_sync(host):
    def change(address):
        entries = f'"{address}"' + (', "gmail.com"' if address in bad else "")
        return "error" in host.ask(f'{{"op": "add", "list": "local", "entries": [{entries}]}}')[0]

    addresses = senders(300)
    bad = set(addresses[::7])
    host.start()
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(change, addresses)) == [address in bad for address in addresses]
    host.kill()
    assert {entry for entry, _ in state(host)} == set(addresses) - bad
    assert [row["id"] for row in host.rows("changes")] == list(range(len(addresses) - len(bad), 0, -1))


def test_a_change_from_the_fleet_is_one_change_and_can_be_undone_anywhere(new_host, tmp_path):
    server, hosts = Server(tmp_path), [new_host(), new_host()]
    server.start()
    try:
        for number, host in enumerate(hosts):
            host.configure(server.settings(f"mx{number}"))
            host.start()
            wait_for(lambda host=host: host.ask("status")[0]["fleet"]["connected"], "it is connected")
        hosts[0].run("add", "local", "-", stdin=as_lines(senders(3000)))
        wait_for(lambda: log(hosts[1]) == [("add", 3000)], "the change arrives whole")
        assert hosts[1].rows("changes")[0]["host"] == "mx0"
        assert "has made no change here" in hosts[1].error("undo")
        hosts[1].run("undo", 1)
        wait_for(lambda: not state(hosts[0]), "the undo arrives")
    finally:
        server.kill()
