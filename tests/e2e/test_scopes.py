"""Listings and lists for one mailbox or domain, through the daemon and its sockets."""

import pytest
from rig import wait_for
from socket_clients import ask_map, both_sockets
from whole_mail import BOB, CARL, DORA, FRIEND, offer

ANN, EVERYONE, POSTMASTER = "ann@spam.example", [BOB, CARL, DORA], "postmaster@example.org"
ACTIONS = ("reject", "discard", "tempfail", "quarantine", "tag")
LISTS = """
[list gone]
check = recipient
[list nets]
check = client
[list names]
check = helo
[list barred]
check = login
[list own]
for = other.example
""" + "".join(f"[list {action}]\naction = {action}\ncheck = headers\n" for action in ACTIONS)


@pytest.fixture
def site(host):
    host.configure(both_sockets(host) + LISTS)
    host.start()
    return host


def with_header(site, to=EVERYONE):
    return offer(site, to=to, headers=[f"From: {ANN}"])


def test_each_recipient_is_answered_for_itself(site):
    site.load("spam", "spam.example\n")
    site.run("except", "spam", ANN, "--for", BOB)
    site.run("add", "allow", "spam.example", "--for", "other.example")
    fate = offer(site, ANN, to=EVERYONE)
    assert (fate.reached, list(fate.refusals)) == ([BOB, DORA], [CARL])
    site.run("add", "nets", "192.0.2.0/24", "--for", DORA)
    assert offer(site, ANN, to=EVERYONE).reached == [BOB]


def test_a_mailbox_admits_one_sender(site):
    site.run("add", "local", "*", "--for", BOB)
    site.run("add", "allow", FRIEND, "--for", BOB)
    site.dns.spf("good.example", "+all")
    reached = [offer(site, sender, to=[BOB, CARL]).reached for sender in (FRIEND, ANN, "")]
    assert reached == [[BOB, CARL], [CARL], [CARL]]
    assert "--allow-wide" in site.error("add", "local", "*", "--for", "example.org")


@pytest.mark.parametrize("action", ["reject", "discard"])
def test_recipients_part_at_the_end(site, action):
    site.run("add", action, ANN, "--for", "example.org")
    fate = with_header(site)
    assert (fate.reached, fate.refusals) == ([DORA], {})
    records = wait_for(lambda: len(rows := site.rows("audit")) == 2 and rows, "both are audited")
    assert {(row["recipient"], row["action"], row["for"]) for row in records} == {
        (to, "discard", "example.org") for to in (BOB, CARL)
    }
    fate = with_header(site, [BOB, CARL])
    assert (fate.reached, list(fate.refusals)) == ([], ["end"] * (action == "reject"))


def test_an_exempt_recipient_alone_splits_nothing(site):
    site.run("add", "reject", ANN)
    assert with_header(site, [BOB, POSTMASTER]).refusals["end"].startswith("550")


def test_one_mailboxs_rule_costs_the_postmaster_nothing(site):
    site.run("add", "reject", ANN, "--for", BOB)
    assert with_header(site, [BOB, POSTMASTER]).reached == [POSTMASTER]


def test_what_cannot_be_done_for_one_is_done_for_all_that_remain(site):
    site.run("add", "tag", ANN, "--for", CARL)
    assert len(with_header(site).headers) == 1
    site.run("add", "quarantine", ANN, "--for", BOB)
    assert with_header(site).held
    site.run("add", "tempfail", ANN, "--for", BOB)
    assert with_header(site).refusals["end"].startswith("451")
    site.run("add", "reject", ANN, "--for", BOB)
    fate = with_header(site)
    assert (fate.reached, fate.held, len(fate.headers)) == ([CARL, DORA], False, 1)


def test_a_tag_survives_another_mailboxs_quarantine(site):
    site.run("add", "tag", ANN, "--for", CARL)
    site.run("add", "quarantine", ANN, "--for", BOB)
    fate = with_header(site)
    assert (fate.held, len(fate.headers)) == (True, 1)


def test_the_control_socket_takes_roles_and_scopes(site):
    changes = [f"add --for shop.example gone {DORA}", f"add --for {BOB} local {ANN}", "add nets 192.0.2.0/24"]
    assert not any("error" in reply for reply in site.ask(*changes, "add names bad.example", "add barred ann"))
    answers = {
        f"--as recipient --for news@shop.example {DORA}": ("reject", "shop.example"),
        f"--for shop.example --as recipient {DORA}": ("reject", "shop.example"),
        f"--as recipient {DORA}": ("accept", None),
        f"--for Bob+x@example.org {ANN}": ("reject", BOB),
        f"--for example.org {ANN}": ("accept", None),
        "--as client 192.0.2.7": ("reject", None),
        "--as helo mx.bad.example": ("reject", None),
        "--as login ANN": ("reject", None),
    }
    replies = site.ask(*(f"check {question}" for question in answers))
    assert [(reply["action"], reply["for"]) for reply in replies] == list(answers.values())
    mistakes = (f"check --as nobody {ANN}", f"check --for bob@ {ANN}", "check --as", f"add --for * local {ANN}")
    assert all("error" in reply for reply in site.ask(*mistakes))
    assert site.ask(f"forget --for {BOB} local {ANN}", f"check --for {BOB} {ANN}")[1]["action"] == "accept"


def test_nothing_scoped_acts_for_the_site(site):
    site.run("add", "local", "wide.example")
    site.run("add", "local", ANN, "/^ann@spam/", "--for", BOB)
    site.load("own", "spam.example\n")
    assert offer(site, ANN, to=EVERYONE).reached == [CARL]
    assert [reply.split()[0] for reply in ask_map(site, f"sender {ANN}", "sender x@wide.example")] == ["NOTFOUND", "OK"]
    site.load("copy", site.run("export", "local").stdout)
    assert site.actions(ANN) == ["accept"]


@pytest.mark.parametrize("scope", ["", "bob@", "*.example.org", ".example.org", "192.0.2.7", "/bob/", "a b"])
def test_a_scope_is_a_mailbox_or_a_domain(host, scope):
    assert "mailbox or domain" in host.error("add", "local", ANN, "--for", scope)
