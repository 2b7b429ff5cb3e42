"""The recipes of docs/triggers.md, as that page has them, through real Postfix."""

import contextlib
import re
import shlex

import pytest
from rig import PROJECT, unused_port, wait_for
from test_real_mtas import BOB, FRIEND, Postfix, delivered, open_host, send

TRAP = "trap@example.org"
SPAMMER = "ADDR=192.0.2.66 NAME=[UNAVAILABLE]"
STAFF = [f"user{number}@example.org" for number in range(100)]


def recipe(title, language):
    part = (PROJECT / "docs/triggers.md").read_text().split(f"## {title}\n")[1].split("\n## ")[0]
    return re.search(rf"```{language}\n(.*?)```", part, re.S)[1]


def run_commands(host, title):
    for line in recipe(title, "sh").splitlines():
        host.run(*shlex.split(line)[1:])


@pytest.fixture(scope="module")
def site():
    """Postfix knows its recipients, as a real one does."""
    with contextlib.ExitStack() as stack:
        host = open_host(stack)
        listen = f"inet:127.0.0.1:{unused_port()}"
        mailboxes = host.write("mailboxes", "".join(f"{address} ok\n" for address in (BOB, *STAFF)))
        aliases = host.write("aliases", recipe("Set a spam trap", "text"))
        tables = f"relay_recipient_maps = texthash:{mailboxes}\nvirtual_alias_maps = texthash:{aliases}"
        postfix = Postfix(host.root / "mta", listen, tables)
        stack.callback(postfix.stop)
        yield postfix, listen


@pytest.fixture
def follow(site, host):
    def start(title):
        host.configure(recipe(title, "ini"), site[1])
        host.start()
        return site[0]

    return start


def wait_until_listed(host):
    wait_for(lambda: host.rows("triggers")[0]["listed"] == 1, "the trigger has listed")


def test_a_spam_trap(host, follow):
    postfix = follow("Set a spam trap")
    run_commands(host, "Set a spam trap")
    host.run("add", "traps", "unknown@example.org")
    assert "User unknown" in str(send(postfix, FRIEND, ["unknown@example.org"], xclient=SPAMMER))
    assert delivered(postfix, FRIEND, to=(TRAP, BOB), xclient=SPAMMER).recipients == [BOB]
    assert send(postfix, FRIEND, [TRAP], xclient="ADDR=192.0.2.9 NAME=mail-1.google.com") == ({}, [])
    assert [host.rows("triggers")[0][key] for key in ("events", "spared", "listed")] == [2, 1, 0]
    assert send(postfix, FRIEND, [TRAP], xclient=SPAMMER) == ({}, [])
    wait_until_listed(host)

    refusal = send(postfix, FRIEND, xclient=SPAMMER)[0][BOB]
    assert refusal.startswith("550 5.7.1 Client is blocked")
    assert re.search(r"trigger trapped.*2 messages matched traps within 1h", host.run("why", refusal).stdout, re.S)
    delivered(postfix, FRIEND, xclient="ADDR=192.0.2.67")


def test_a_limit_for_logins(host, follow):
    postfix = follow("Limit what an account can send")
    for _ in range(2):
        delivered(postfix, BOB, to=STAFF, xclient="ADDR=192.0.2.66 LOGIN=ann")
    wait_until_listed(host)
    assert "please call the help desk" in send(postfix, BOB, xclient="LOGIN=ann")[0][BOB]
    assert re.search(r"200 recipients within 1h; the last queue ID was \w+", host.rows("changes")[0]["reason"])

    run_commands(host, "Limit what an account can send")
    for login in ("ann", "newsletter", "newsletter", "newsletter"):
        delivered(postfix, BOB, to=STAFF, xclient=f"LOGIN={login}")
    assert [host.rows("triggers")[0][key] for key in ("events", "spared", "listed")] == [600, 300, 1]


def test_a_trial_in_shadow_mode(host, follow):
    postfix = follow("Try a trigger before it acts")
    run_commands(host, "Set a spam trap")
    for _ in range(2):
        send(postfix, FRIEND, [TRAP], xclient=SPAMMER)
    wait_until_listed(host)
    delivered(postfix, FRIEND, xclient=SPAMMER)
    assert host.rows("report", "--list", "trial")[0]["would_refuse"] == 1

    host.config.write_text(host.config.read_text().replace("shadow = yes", "shadow = no"))
    host.run("reload")
    assert send(postfix, FRIEND, xclient=SPAMMER)[0][BOB].startswith("550 5.7.1 Client is blocked")
