"""--patterns adds patterns, and changes the meaning of no other line."""

import random

import pytest
from rig import as_lines

ROUNDS = 40
TITLES = ["Blocked, as of May", "[blacklist]", "# kept by hand", "-----", "", "*** Our list ***", "[whitelist]"]
ENDINGS = [
    *("", "", "", " # why", " seen in May", " allow", " -5", ",", ",spam", ";true", "\tOK", " permit # ours", " DUNNO"),
    *(" REJECT", " REJECT: go away", " reject, spammer", " 5.7.1 go away", " 550", " HOLD", "\n  REJECT", " my_class"),
]
SHAPES = ["{}", "{}", "{}", "!{}", '"{}"', "- {}", "{}; {}", "From:{}", "blacklist_from {}", "||{}^", "  {}"]
# None of them matches a probe.
PATTERNS = ["*zzz*", "zzz?@*.test", "/^z{3,4}@/", "/zz z/", "<>"]
ADDRESSES = ["ann@a.example", "*@a.example", "a.example", "*.b.example", "b.example", "bob@", "bob@x.b.example"]
ROLES = {
    "envelope": (ADDRESSES, ["ann@a.example", "x@a.example", "x@c.a.example", "bob@x.b.example", "x@b.example"]),
    "client": (
        ["203.0.113.0/24", "203.0.113.9", "203.0.113.8-11", "2001:db8::", "*.a.example", "a.example", "unknown"],
        ["203.0.113.9", "203.0.113.10", "203.0.113.77", "2001:db8::", "x.a.example", "a.example", "unknown"],
    ),
    "helo": (
        ["User", "a.example", "*.a.example", "[203.0.113.9]"],
        ["user", "a.example", "x.a.example", "[203.0.113.9]"],
    ),
    "login": (["Ann", "bob@a.example", "carl.lee"], ["ann", "bob@a.example", "carl.lee", "blocked"]),
}


def make_feed(chance, entries):
    """The lines of one file have a few habits in common, so that every format is met."""
    shapes, endings = chance.sample(SHAPES, 3), chance.sample(ENDINGS, 3)
    lines = chance.sample(TITLES, chance.randrange(3))
    for _ in range(chance.randrange(2, 8)):
        first = chance.choice(entries if chance.random() < 0.8 else PATTERNS)
        lines.append(chance.choice(shapes).format(first, chance.choice(entries)) + chance.choice(endings))
    return as_lines(lines)


def verdicts(host, role, feed, *flags):
    done = host.run("load", "one", "-", "--check", role, "--force", *flags, stdin=feed, status=(0, 2))
    if done.returncode:
        return done.stderr.splitlines()[-1]
    return [row["action"] for row in host.rows("check", "--as", role, stdin=as_lines(ROLES[role][1]))]


@pytest.mark.parametrize("role", ROLES)
def test_the_verdicts_are_the_same_with_and_without(host, role):
    chance, seen = random.Random(role), set()
    for _ in range(ROUNDS):
        feed = make_feed(chance, ROLES[role][0])
        plain = verdicts(host, role, feed)
        assert verdicts(host, role, feed, "--patterns") == plain, feed
        seen.add(str(plain))
    assert len(seen) > 3


@pytest.mark.parametrize("flags", [[], ["--patterns"]])
def test_one_grammar_of_maps(host, flags):
    feed = "Our map\n\ntest REJECT: no\na.example REJECT: not here\n"
    feed += "ann@a.example permit # ours\nb.example 5.7.1 no, never\n"
    assert host.load("spam", feed, *flags)["skipped"] == 0
    assert host.actions("x@a.example", "ann@a.example", "x@b.example", "x@c.test") == [
        "reject",
        "accept",
        "reject",
        "reject",
    ]


@pytest.mark.parametrize(
    ("role", "feed", "entries", "skipped"),
    [
        (
            "envelope",
            "Our patterns, May\n*Promo* seen once\n*safe*\n/^a{1,3}@x/\n",
            ["*Promo*", "*safe*", "/^a{1,3}@x/"],
            0,
        ),
        ("helo", "Forged names\nHELO\nUser\nmail\n", ["mail", "user"], 0),
        ("helo", "helo;hits\nUser;5\na.example;7\n", ["a.example", "user"], 0),
        ("envelope", "a.example\nb.example\n<> REJECT\n", ["<>", "a.example", "b.example"], 0),
        ("login", "Our logins\nAnn 550 No\nbob@a.example REJECT\n", ["ann", "bob@a.example"], 0),
        ("login", "Barred logins, May\nlogin\nAnn,\nbob since May\n", ["ann", "bob"], 1),
    ],
)
def test_titles_are_no_entries(host, role, feed, entries, skipped):
    assert host.load("one", feed, "--check", role, "--patterns")["skipped"] == skipped
    assert sorted(row["entry"] for row in host.rows("show", "one")) == entries
