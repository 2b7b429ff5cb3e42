"""Loads of networks, patterns and entries with their own actions; kept text; and loads that change nothing."""

import pytest
from rig import as_lines, senders

MAP = ("--action", "map")
CLIENTS = ("--check", "client")


def verdicts(host, role, *values, only=()):
    rows = host.rows("check", "--as", role, *only, stdin=as_lines(values))
    return [row["reply"].split(" (ref")[0] if row["action"] == "reject" else row["action"] for row in rows]


def listed(host, role, *values):
    return [verdict != "accept" for verdict in verdicts(host, role, *values)]


@pytest.mark.parametrize(
    "feed",
    [
        "192.0.2.0/24 ; SBL1\n2001:db8::/32 ; SBL2\n",
        "# made today\n192.0.2.0/24, [2001:db8::]/32\n",
        "[blacklist]\n192.0.2.0/24\n[2001:db8::]/32\n",
        "blocklist:\n  - 192.0.2.0/24\n  - '2001:db8::/32'\n",
        "192.0.2.0/24,spam,2026\n2001:db8::/32,spam,2026\n",
        "192.0.2 REJECT\nConnect:IPv6:2001:db8 ERROR:550 No\nFrom:a.example REJECT\nTo:b.example REJECT\n"
        "GreetPause:10 0\n",
    ],
)
def test_networks_as_people_keep_them(host, feed):
    assert host.load("nets", feed, *CLIENTS)["entries"] == 2
    assert listed(host, "client", "192.0.2.9", "2001:db8:5::1", "192.0.3.1", "a.example") == [True, True, False, False]


def test_networks_in_an_allow_section_or_a_column(host):
    host.load("nets", "192.0.2.0/24\n[whitelist]\n192.0.2.7\n", *CLIENTS)
    assert listed(host, "client", "192.0.2.7", "192.0.2.8") == [False, True]
    host.load("nets", "seen,ip\nMay,192.0.2.7\nJune,2001:db8::1\n", "--column", "ip")
    assert listed(host, "client", "192.0.2.7", "192.0.2.8", "2001:db8::1") == [True, False, True]


def test_helo_names_may_be_labels_and_literals(host):
    assert host.load("helos", "localhost\n[192.0.2.7]\n192.0.2.8\nforged.example\n", "--check", "helo")["entries"] == 4
    assert listed(host, "helo", "LocalHost", "[192.0.2.7]", "192.0.2.8", "192.0.2.7") == [True, True, True, False]


def test_what_cannot_be_loaded_is_named_with_its_line(host):
    feed = as_lines(
        [*(f"198.18.{n}.0/24" for n in range(5)), "192.0.2.1/24", "/(a/", "192.0.2.9 - 192.0.2.1", "0.0.0.0/0"]
    )
    messages = host.run("load", "nets", "-", *CLIENTS, "--patterns", stdin=feed).stderr
    for number, cause in enumerate(["host bits", "missing closing parenthesis", "before its start", "Internet"], 6):
        assert any(line.startswith(f"stdin:{number}:") and cause in line for line in messages.splitlines()), cause


def test_a_skipped_pattern_names_the_option(host):
    for line in ("*promo*@*", "/^x+@/", "<>", "*"):
        assert "--patterns" in host.run("load", "spam", "-", stdin=f"ann@one.example\n{line}\n").stderr
    assert "--patterns" not in host.run("load", "spam", "-", stdin="ann@one.example\na@@b\n").stderr


def test_a_map_keeps_the_first_line_of_each_key(host):
    feed = (
        "one.example REJECT first\n   and more\nOne.Example OK\nodd@one.example FILTER x:y\ntwo.example 554 n\u00f6\n"
    )
    done = host.run("load", "rules", "-", *MAP, stdin=feed)
    assert "2 entries (0 duplicates, 2 skipped)" in done.stdout and "printable" in done.stderr
    assert verdicts(host, "envelope", "a@one.example", "odd@one.example", "a@two.example") == [
        "550 5.7.1 first and more",
        "accept",
        "554 5.7.1 n?",
    ]


def test_a_list_takes_the_sendmail_lines_that_fit_it(host):
    feed = "From:ann@one.example REJECT\nTo:bob@example.org ERROR:5.1.1:550 Gone\nTo:carl@ REJECT\nConnect:10 RELAY\n"
    assert host.load("gone", feed, *MAP, "--check", "recipient")["skipped"] == 3
    assert verdicts(host, "recipient", "bob@example.org", "carl@example.org", "ann@one.example") == [
        "550 5.1.1 Gone",
        "accept",
        "accept",
    ]


@pytest.mark.parametrize(
    "subdomains, expected", [("yes", [True, True, False, False]), ("no", [True, False, False, True])]
)
def test_a_hash_table_follows_the_setting_for_subdomains(host, subdomains, expected):
    host.load("rules", "one.example REJECT\n.two.example REJECT\n", "--format", "hash", "--subdomains", subdomains)
    assert listed(host, "envelope", "x@one.example", "x@a.one.example", "x@two.example", "x@a.two.example") == expected


def test_appends_and_deletes_reach_patterns_and_actions(host):
    host.load("rules", "one.example REJECT old\n/^a/ REJECT old\n/^ab/ HOLD\n", *MAP, "--allow-wide")
    change = host.load(
        "rules", "one.example REJECT new\n/^a/ REJECT new\nb*@x.test DEFER\n", "--append", "--allow-wide"
    )
    assert (change["added"], change["changed"], change["total"]) == (1, 2, 4)
    probes = ("x@one.example", "ab@x.test", "b@x.test")
    assert verdicts(host, "envelope", *probes) == ["550 5.7.1 new", "550 5.7.1 new", "tempfail"]
    assert host.load("rules", "/^a/\n", "--delete")["total"] == 3
    assert verdicts(host, "envelope", *probes) == ["550 5.7.1 new", "quarantine", "tempfail"]
    host.run("rollback", "rules")
    assert verdicts(host, "envelope", "ab@x.test") == ["550 5.7.1 new"]


def test_patterns_outlast_an_append_to_a_feed_without_text(host):
    host.load("spam", "promo*@one.example\n", "--patterns", "--text", "no")
    host.load("spam", "ann@two.example\n", "--append")
    assert host.actions("promo1@one.example", "ann@two.example") == ["reject", "reject"]


def test_a_posix_expression_cannot_take_all_memory(host):
    table = as_lines(["/^a@one/ REJECT", "/^b@one/ REJECT", f"/a{'+' * 40}/ REJECT", "/(a{999}){999}/ REJECT"])
    assert (
        "2  a pattern with too many repeats" in host.run("load", "spam", "-", "--format", "regexp", stdin=table).stderr
    )


@pytest.mark.parametrize("nested", ["a?" + "+" * 12, "(" * 8 + "a?" + ")+" * 8])
def test_a_posix_expression_cannot_stall_a_load(host, nested):
    table = as_lines(["/^a@one/ REJECT", r"/^((([a-z]+\.)*b)?c)+@one/ REJECT", f"/{nested}/ REJECT"])
    done = host.run("load", "spam", "-", "--format", "regexp", stdin=table)
    assert done.stderr == f'stdin:3: skipped "/{nested}/ REJECT": a pattern with too many repeats\n'


def test_too_many_patterns_are_refused(host):
    feed = as_lines(f"p{number}*@one.example" for number in range(50_001))
    assert "50,000 patterns" in host.error("load", "spam", "-", "--patterns", "--allow-wide", stdin=feed)
    assert "over 50000 patterns" in host.error("add", "local", "-", "--allow-wide", stdin=feed)


@pytest.mark.parametrize(
    "role, feed, flags, by_hand, probes",
    [
        (
            "client",
            "192.0.2.0/24\n!192.0.2.7\n/^dsl-/\n",
            ["--patterns"],
            ["10.0.0.0/8"],
            ["192.0.2.7", "192.0.2.8", "10.1.1.1", "dsl-1.x.test"],
        ),
        ("login", "Ann\n", [], ["guest*"], ["ann", "guest7", "bob"]),
        (
            "envelope",
            "one.example 554 No\nok@one.example OK\n<> HOLD\n",
            MAP,
            ["x.test", "--do", "DEFER"],
            ["a@one.example", "ok@one.example", "<>", "a@x.test"],
        ),
        (
            "envelope",
            "if /@one/\n/^(a+)@/ REJECT $1\n!/^b/ HOLD\nendif\n",
            [*MAP, "--format", "pcre"],
            ["/^b/"],
            ["aa@one.test", "b@one.test", "c@one.test", "c@x.test"],
        ),
    ],
)
def test_an_export_loads_to_the_same_verdicts(host, new_host, role, feed, flags, by_hand, probes):
    host.load("rules", feed, "--check", role, "--allow-wide", *flags)
    host.run("add", "rules", *by_hand, "--allow-wide")
    export, other = host.run("export", "rules").stdout, new_host()
    assert "--" in other.error("load", "rules", "-", stdin=export)
    assert (
        other.load("rules", export, "--check", role, "--allow-wide", *(MAP if "map" in flags else ()))["skipped"] == 0
    )
    expected = verdicts(host, role, *probes)
    assert verdicts(other, role, *probes) == expected and len(set(expected)) > 1


def test_a_load_that_changes_nothing_keeps_the_versions(host):
    host.load("spam", "old.example\n")
    assert not host.load("spam", "one.example\ntwo.example\n")["unchanged"]
    assert host.load("spam", "Two.example\none.example\none.example\n")["unchanged"]
    assert host.load("spam", "one.example\n", "--append")["unchanged"]
    host.run("rollback", "spam")
    assert host.actions("x@old.example") == ["reject"]
    for change in (["--fpr", "0.001"], ["--action", "tag"], ["--text", "no"]):
        assert not host.load("spam", "old.example\n", *change)["unchanged"]
    host.load("spam", "more.example\n", "--append")
    assert not host.load("spam", "old.example\n")["unchanged"]


def test_text_is_kept_up_to_a_million_entries(host):
    many = senders(1_000_001)
    for count, kept in ((1_000_000, True), (1_000_001, False)):
        assert host.load("spam", as_lines(many[:count] + many[:10]))["duplicates"] == 10
        assert bool(host.rows("show", "spam", "-n", "1")) == kept
    assert host.actions(many[0], many[-1]) == ["reject", "reject"]


def test_an_update_brings_no_first_suffix_or_bare_name(host):
    host.configure(f"[list spam]\nsource = {host.write('source', as_lines(senders(5)))}")
    host.run("update")
    host.write("source", as_lines([*senders(6), ".de", "info@"]))
    assert host.rows("update")[0]["skipped"] == 2
    host.run("load", "spam", host.root / "source")
    host.write("source", as_lines([*senders(6), ".de", ".co.uk", "sales@"]))
    assert host.rows("update")[0]["skipped"] == 0
