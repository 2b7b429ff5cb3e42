"""Lists of clients and HELO names, maps and scopes, through real Postfix and real Sendmail."""

import contextlib
import re
import smtplib

import pytest
from rig import unused_port
from test_real_mtas import (
    BOB,
    FRIEND,
    Postfix,
    Sendmail,
    delivered,
    open_host,
    over_tcp,
    send,
    submit,
    through_the_command,
)

CARL, DORA = "carl@example.org", "dora@example.org"
LISTS = """
[list nets]
check = client
action = map
[list names]
check = helo
[list access]
action = map
[list from]
check = headers
[list silent]
action = discard
[list remote]
exempt = local
[list submission]
exempt = port:{port}
[list elsewhere]
exempt = port:587
"""
CHANGES = [
    ("nets", "127.0.7.0/24", "--do", "554 5.7.9 Not from there"),
    ("nets", "127.0.7.9", "--do", "OK"),
    ("names", "bad.example"),
    ("access", "later.example", "--do", "450 4.1.8 100% busy"),
    ("access", "held.example", "--do", "HOLD"),
    ("access", "noted.example", "--do", "PREPEND X-Note: odd"),
    ("access", r"/^(.*)@group\.example$/", "--do", "REJECT No $1 here"),
    ("local", "bobs.example", "--for", BOB),
    ("silent", "silent.example", "--for", BOB),
    ("from", "header.example", "--for", BOB),
    ("nets", "198.51.100.0/24"),
    ("allow", "partner.example"),
    *((name, f"{name}.example") for name in ("remote", "submission", "elsewhere")),
]


def shared(kind):
    @pytest.fixture(scope="module", name=kind.__name__.lower())
    def fixture():
        with contextlib.ExitStack() as stack:
            host = open_host(stack)
            port = unused_port()
            listen = f"inet:{port}@127.0.0.1"
            mta = kind(host.root / "mta", listen if kind is Sendmail else f"inet:127.0.0.1:{port}")
            stack.callback(mta.stop)
            host.configure(LISTS.format(port=mta.port), listen)
            host.start()
            for change in CHANGES:
                host.run("add", *change)
            mta.host = host
            yield mta

    return fixture


postfix_fixture, sendmail_fixture = map(shared, (Postfix, Sendmail))


@pytest.fixture(params=["postfix", "sendmail"])
def mta(request):
    return request.getfixturevalue(request.param)


def client(address="127.0.0.1", helo="client.example"):
    return lambda mta: smtplib.SMTP("127.0.0.1", mta.port, helo, timeout=60, source_address=(address, 0))


def assert_refused(mta, reply, sender=FRIEND, **message):
    refusals, queued = send(mta, sender, **message)
    assert re.fullmatch(reply + r" \(ref \S+\)", refusals[BOB]) and not queued


def test_clients(mta):
    assert_refused(mta, r"554 5\.7\.9 .*Not from there", connect=client("127.0.7.1"))
    for address in ("127.0.7.9", "127.0.8.1"):
        assert delivered(mta, FRIEND, connect=client(address)).recipients == [BOB]


def test_helo_names(mta):
    assert_refused(mta, r"550 5\.7\.1 .*Client is blocked", connect=client(helo="MX.bad.example"))
    assert delivered(mta, FRIEND, to=["postmaster@example.org"], connect=client(helo="bad.example"))
    assert delivered(mta, FRIEND, connect=client(helo="notbad.example")).recipients == [BOB]


def test_maps(mta):
    assert_refused(mta, r"450 4\.1\.8 .*100% busy", "ann@later.example")
    assert_refused(mta, r"550 5\.7\.1 .*No a%sb here", "a%sb@group.example")
    assert [queued.held for queued in send(mta, "ann@held.example")[1]] == [True]
    assert re.findall("^X-Note: *(.*)", delivered(mta, "ann@noted.example", to=[BOB, CARL]).headers, re.M) == ["odd"]


def test_the_mtas_own_port(mta):
    assert delivered(mta, "ann@submission.example").recipients == [BOB]
    assert_refused(mta, "550 .*", "ann@elsewhere.example")


@pytest.mark.parametrize(
    "sender, headers, refused",
    [("ann@bobs.example", [], [BOB]), ("ann@silent.example", [], []), (FRIEND, ["From: ann@header.example"], [])],
)
def test_one_mailboxs_rule_costs_the_others_nothing(mta, sender, headers, refused):
    for connect in (over_tcp, through_the_command) if isinstance(mta, Sendmail) else (over_tcp,):
        refusals, [queued] = send(mta, sender, to=[CARL, BOB, DORA], headers=headers, connect=connect)
        assert (list(refusals), sorted(queued.recipients)) == (refused, [CARL, DORA])


@pytest.mark.parametrize("sender", ["ann@bobs.example", "ann@silent.example"])
def test_local_mail_loses_only_that_mailbox(postfix, sender):
    assert [queued.recipients for queued in submit(postfix, sender, [BOB, CARL])] == [[CARL]]


def test_local_mail_can_be_exempt(mta):
    sender = "ann@remote.example"
    assert_refused(mta, "550 .*", sender)
    queue = submit(mta, sender) if isinstance(mta, Postfix) else send(mta, sender, connect=through_the_command)[1]
    assert [(queued.sender, queued.recipients) for queued in queue] == [(sender, [BOB])]


def test_the_from_address(mta):
    bounces, shown = "b-17@esp.example", "From: =?utf-8?q?Shop?=\r\n <news@bobs.example>"
    refusals, queued = send(mta, bounces, headers=[shown])
    assert re.fullmatch(r"550 5\.7\.1 .*Sender is blocked \(ref \S+\)", refusals["end"]) and not queued
    assert delivered(mta, bounces, to=[BOB, CARL], headers=[shown]).recipients == [CARL]
    assert send(mta, bounces, headers=[shown, "List-Post: <mailto:talk@lists.example>"]) == ({}, [])


def test_an_allowed_sender_is_proved_by_spf(mta):
    def coming_from(number):
        if isinstance(mta, Postfix):
            return {"xclient": f"ADDR=198.51.100.{number}"}
        return {"connect": client(f"127.51.100.{number}")}

    mta.host.dns.spf("partner.example", "ip4:198.51.100.1 exists:%{h}.%{l} -all")
    mta.host.dns.zone |= {"client.example.guest": {"A": ["127.0.0.2"]}, "down.partner.example": "SERVFAIL"}
    assert delivered(mta, "ceo@partner.example", **coming_from(1)).recipients == [BOB]
    assert delivered(mta, "guest@partner.example", **coming_from(2)).recipients == [BOB]
    assert_refused(mta, "550 .*Client is blocked", "ceo@partner.example", **coming_from(2))
    assert_refused(mta, r"451 4\.4\.3 .*", "ceo@down.partner.example", **coming_from(1))
