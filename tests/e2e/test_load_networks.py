"""Lists of networks, as they are published."""

import ipaddress
import json
import random

import pytest
from rig import as_lines

CLIENTS = ("--check", "client")
NET = ["203.0.113.0/24"]
RANGE = ["203.0.113.16/29", "203.0.113.24"]
HOSTS = ["2001:db8::9", "203.0.113.9"]


def loaded(host, feed, *flags):
    assert host.load("nets", feed, *CLIENTS, *flags)["skipped"] == 0
    return sorted(row["entry"] for row in host.rows("show", "nets", "-n", "10000"))


@pytest.mark.parametrize(
    ("feed", "entries"),
    [
        ("ip,domain,score\n203.0.113.9,isp.example,80\n2001:db8::9,isp.example,70\n", HOSTS),
        ("Worst hosts, May\n\nrdns;wer\nisp.example;203.0.113.9\nisp.example;2001:db8::9\n", HOSTS),
        ("isp.example\t203.0.113.9\t5\nisp.example\t2001:db8::9\t6\n", HOSTS),
        ("domain ip hits\nisp.example 203.0.113.9 5\nisp.example 2001:db8::9 6\n", HOSTS),
        (json.dumps({"data": [{"domain": "isp.example", "ipAddress": ip} for ip in HOSTS]}), HOSTS),
        ("Worst hosts\nIP\n1. 203.0.113.9\n2. ip6:2001:db8::9\n", HOSTS),
        ("203.0.113.9; 2001:db8::9\n", HOSTS),
        ("203.0.113.9, 203.0.113.20\n", ["203.0.113.20", "203.0.113.9"]),
        ("203.0.113.0\t203.0.113.255\t24\n", NET),
        ("203.0.113.0 203.0.113.255\n", NET),
        ("203.000.113.000\t203.000.113.255\t24\n", NET),
        ("203.000.113.016 - 203.000.113.024 , 000 , Some net\n", RANGE),
        ("100.010.001.200\n", ["100.10.1.200"]),
        ("203.0.113.0 255.255.255.0 seen in May\n", NET),
        ("203.0.113.0/255.255.255.0\n", NET),
        ("203.0.113.0 0.0.0.255\n", NET),
        ("ip4:203.0.113.0/24\n", NET),
        ("203.0.113.\n", NET),
        ("203.0.113.0-203.0.113.255 REJECT\n", NET),
        ("netmask,network\n255.255.255.0,203.0.113.0\n", NET),
        ('{"ip": "203.0.113.0", "prefix_length": 24}\n', NET),
        (":127.0.0.2:Listed\n203.0.113 :3:why\n", NET),
        ("$DATASET ip4set @\n203.0.113/24\n", NET),
        ("$DATASET ip6trie @\n2001:db8/32\n", ["2001:db8::/32"]),
        ("$TTL 60\n198.18-19\n", ["198.18.0.0/15"]),
        ("203.0.113.16-24\n", RANGE),
        ("203.0.113.16 - 203.0.113.24 # May\n", RANGE),
        ("End IP;Start IP;Land\n203.0.113.24;203.0.113.16;DE\n", RANGE),
        ('[{"firstAddress": "203.0.113.16", "lastAddress": "203.0.113.24"}]', RANGE),
    ],
)
def test_spellings(host, feed, entries):
    assert loaded(host, feed) == entries


@pytest.mark.parametrize(
    ("feed", "first"),
    [
        ("203.0.113.16,203.0.113.24\n198.51.100.3,198.51.100.9\n", "203.0.113.16/29"),
        ("203.0.113.0 203.0.113.255\n198.51.100.3 198.51.100.9\n", "203.0.113.0/24"),
        ("203.0.113.16\t203.0.113.24\tsome net\n", "203.0.113.16/29"),
        ("203.0.113.0 203.0.114.255\n", "203.0.114.0/24"),
        ("203.0.113.0,24\n", "203.0.113.0/24"),
    ],
)
def test_a_doubt_stops_the_load_and_names_what_settles_it(host, feed, first):
    host.load("nets", "192.0.2.1\n", *CLIENTS)
    message = host.error("load", "nets", "-", stdin=feed)
    assert "1..2" in message and "--format plain" in message
    assert [row["entry"] for row in host.rows("show", "nets")] == ["192.0.2.1"]
    assert first in loaded(host, feed, "--column", "1..2")
    assert loaded(host, feed, "--format", "plain")


def test_a_range_is_exactly_its_addresses(host):
    chance, lines, expected = random.Random(23), [], set()
    for number in range(200):
        base = ipaddress.ip_address(f"2001:db8:{number:x}::" if number % 2 else f"100.{number}.0.0")
        first, last = sorted(base + chance.getrandbits(chance.choice((4, 9, 16))) for _ in range(2))
        lines.append(f"{first}-{last}")
        expected |= set(ipaddress.summarize_address_range(first, last))
    assert {ipaddress.ip_network(entry) for entry in loaded(host, as_lines(lines))} == expected


def test_rows_of_clients_are_chosen_as_others_are(host):
    assert "--where" in host.error("load", "nets", "-", *CLIENTS, stdin="203.0.113.9,true\n203.0.113.10,false\n")
    for feed in (
        "ip,action\n203.0.113.0-203.0.113.255,REJECT\n203.0.113.9,OK\n",
        "start,end,list\n203.0.113.0,203.0.113.255,deny\n203.0.113.8,203.0.113.9,allow\n",
        '{"block": ["203.0.113.0/24"], "allow": ["203.0.113.9"]}',
        "203.0.113.0/24\n203.0.113.9 allow\n",
    ):
        host.load("nets", feed, *CLIENTS)
        rows = host.rows("check", "--as", "client", "203.0.113.9", "203.0.113.10")
        assert [row["action"] for row in rows] == ["accept", "reject"], feed


def test_a_feed_does_not_block_the_sites_own_networks(host):
    own = ["127.0.0.0/8", "192.168.0.0/16", "172.0.0.0/8", "169.254.0.9", "9.255.255.0-10.0.0.9", "::1", "fd00::/8"]
    feed = as_lines([*own, "fe80::/10", "172.32.0.0/12", *(f"198.18.{number}.0/24" for number in range(9))])
    done = host.run("load", "nets", "-", *CLIENTS, stdin=feed)
    assert "10 entries (0 duplicates, 8 skipped)" in done.stdout and "--allow-wide" in done.stderr
    assert host.load("nets", feed, "--allow-wide")["skipped"] == 0
    assert host.load("friends", feed, *CLIENTS, "--action", "allow")["skipped"] == 0
    host.run("add", "nets", "10.0.0.0/8")


@pytest.mark.parametrize(
    "feed",
    ["203.0.113.0/24 ; SBL1\n", "seen;ip\nMay;203.0.113.9\n", '[{"cidr": "203.0.113.0/24"}]', "ip6:2001:db8::/32\n"],
)
def test_a_list_of_senders_names_the_option(host, feed):
    assert "--check client" in host.error("load", "spam", "-", stdin=feed)
    assert "--check client" in host.error("add", "local", "203.0.113.0/24")
