"""For any list, `export` and then `load` give the same verdicts."""

import hashlib
import random

import pytest
from rig import BACKENDS, as_lines

LOCALS = ["ann", "ann+tag", "Bob", "#hash", '"two words"', "a.nn", "rené"]
DOMAINS = ["one.example", "a.one.example", "b.a.one.example", "bücher.example", "googlemail.com"]
ADDRESSES = [f"{local}@{domain}" for local in LOCALS for domain in DOMAINS]
WIDER = [f"{mark}{domain}" for mark in ("", "@", ".") for domain in DOMAINS[:-1]] + ["ann@", "bob@"]
PROBES = ADDRESSES + [f"other@{domain}" for domain in DOMAINS] + ["SRS0=x1=TT=one.example=ann@relay.example"]
DIGESTS = ("md5", "sha1", "sha256", "sha512")


def some_entries(chance, count):
    return [chance.choice(WIDER if chance.random() < 0.25 else ADDRESSES) for _ in range(count)]


def some_feed(chance, digest):
    """An access map, in which a publisher's digests are of the entries as they were seen."""
    rules = [(entry, chance.choice(["REJECT", "REJECT", "OK", "DUNNO"])) for entry in some_entries(chance, 8)]
    if digest:
        rules = [(hashlib.new(digest, entry.encode()).hexdigest(), action) for entry, action in rules]
    return as_lines(f"{key} {action}" for key, action in rules if not key.startswith("#")) + "x@x.example REJECT\n"


@pytest.mark.parametrize("seed", range(24))
def test_export_then_load_gives_the_same_verdicts(host, seed):
    chance = random.Random(seed)
    name, backend, digest = chance.choice(["spam", "spam", "allow"]), BACKENDS[seed % 3], DIGESTS[seed % 4]
    published = digest if backend != "exact" and chance.random() < 0.6 else None
    if seed % 11:
        host.load(name, some_feed(chance, published), "--backend", backend, "--digest", digest, "--force")
        host.load(name, some_feed(chance, published), chance.choice(["--append", "--delete"]), "--force")
    host.run("add", name, "--create", "--", *some_entries(chance, 3))
    for verb, count in ("remove", 12), ("except", 2), ("forget", 2):
        host.run(verb, name, "--", *some_entries(chance, count), status=(0, 1))
    before, exported = host.rows("check", stdin=as_lines(PROBES)), host.run("export", name).stdout
    host.run("drop", name, "--force")
    assert host.load(name, exported, "--force")["skipped"] == 0
    assert host.rows("check", stdin=as_lines(PROBES)) == before


def test_text_is_shown_where_it_is_kept(host):
    host.load("spam", "a.example REJECT\nb.example REJECT\nok@a.example OK\n", "--backend", "exact")
    host.run("remove", "spam", "b.example", "ok@a.example")
    host.run("add", "spam", "C.example")
    first, *entries, last = host.run("export", "spam").stdout.splitlines()
    assert first == "# bloomgate export version=1 digest=md5 kinds=0"
    assert sorted(entries) == ["a.example", "c.example", "ok@a.example\tDUNNO"]
    assert last == "# bloomgate end entries=3"


def test_a_removal_hides_every_spelling_that_a_publisher_hashed(host):
    spellings = ["big.prize@googlemail.com", "bücher.example", "kept@a.example"]
    host.load("spam", as_lines(hashlib.sha1(text.encode()).hexdigest() for text in spellings))
    host.run("remove", "spam", "bigprize@gmail.com", "xn--bcher-kva.example")
    exported = host.run("export", "spam").stdout
    host.run("drop", "spam", "--force")
    host.load("spam", exported)
    assert host.actions(spellings[0], "x@bücher.example", spellings[2]) == ["accept", "accept", "reject"]


def test_an_export_that_is_cut_short_is_refused(host):
    host.load("spam", "a.example\nb.example\n")
    exported = host.run("export", "spam").stdout
    assert "cut short" in host.error("load", "copy", "-", "--force", stdin=exported[:exported.rindex("#")])
    assert "no list 'copy'" in host.error("export", "copy")


def test_scoped_listings_are_counted_where_they_are_left_out(host):
    host.run("add", "local", "one.example")
    assert not host.run("export", "local").stderr
    host.run("add", "local", "two.example", "three.example", "--for", "example.org")
    for flags in ([], ["--format", "plain"]):
        assert "2 listings" in host.run("export", "local", *flags).stderr


@pytest.mark.parametrize("seed", range(12))
def test_patterns_load_with_the_same_verdicts_or_the_export_fails(host, seed):
    chance = random.Random(seed)
    patterns = ["a*@one.example", "*n@*.example", "/^bob/", "b??@*", "/^[^x]*$/"]
    plain = ["ann@one.example", "bob@a.one.example", *(["one.example", "bob@"] if seed % 3 == 0 else [])]
    flags = ["--allow-wide", *(["--action", "map"] if seed % 3 == 2 else [])]
    if seed % 3 == 2:
        host.load("spam", "/^ann\\+/ OK\n/^bob/ DISCARD\n!/one/ DEFER\n", "--format", "pcre", *flags)
    else:
        host.load("spam", as_lines(chance.sample(patterns, 2) + plain[1:]), "--patterns", *flags)
    host.run("add", "spam", "--allow-wide", *chance.sample(patterns + plain, 3))
    for verb in ("except", "remove"):
        host.run(verb, "spam", chance.choice(patterns), chance.choice(plain))
    before, exported = host.actions(*PROBES, "<>"), host.run("export", "spam", status=(0, 2))
    if exported.returncode:
        assert seed % 3 == 0 and not exported.stdout and "--by-hand" in exported.stderr
        return
    host.run("drop", "spam", "--force")
    host.load("spam", exported.stdout, "--force", *flags)
    assert host.actions(*PROBES, "<>") == before
