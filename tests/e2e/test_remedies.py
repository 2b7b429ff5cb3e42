"""`let-through` and `block`, judged by the mail that is sent afterwards."""

import json
import re
import shlex

import pytest
from rig import wait_for
from test_by_name import MAP, answer, load, serve
from test_policy import ask, request
from web_client import Api
from whole_mail import BOB, CARL, offer, said

ANN = "ann@one.example"
FORWARDED = "SRS0={}=TT=one.example=ann@relay.example"
ROLES = "[list nets]\ncheck = client\n[list names]\ncheck = helo\n[list heads]\ncheck = headers"


def reference_of(host, sender, **mail):
    [refusal, *_] = offer(host, sender, **mail).refusals.values()
    return re.search(r"\(ref (\S+)\)", refusal)[1]


def passes(host, sender, **mail):
    return said(host, sender, **mail) == "accept"


def changes(host, *command, **options):
    [reply] = host.rows(*command, **options)
    return [" ".join(filter(None, row.values())) for row in reply["changes"]]


def message(sender, *headers, body="Hello"):
    return "\r\n".join((*headers, f"From: =?utf-8?q?Ann?=\r\n <{sender}>", "Subject: x", "", body))


def test_each_part_of_a_mail_is_lifted_and_nothing_else(host):
    host.configure(ROLES)
    host.load("spam", "one.example\n")
    host.run("add", "nets", "192.0.2.0/24")
    host.run("add", "names", "bad.example")
    host.start()
    mail = {"client": "192.0.2.7", "helo": "mx.bad.example"}
    reference = reference_of(host, f"prvs=0123abcdef={ANN}", **mail)
    assert sorted(changes(host, "let-through", reference, "--for", BOB)) == [
        f"except names mx.bad.example {BOB}",
        f"except nets 192.0.2.7 {BOB}",
        f"except spam {ANN} {BOB}",
    ]
    assert passes(host, f"prvs=9999ffffff={ANN}", **mail)
    assert not passes(host, ANN, to=[CARL], **mail) and not passes(host, ANN, client="192.0.2.8")
    assert "already passes" in host.run("let-through", reference, "--for", BOB).stdout
    for name in ("names", "nets", "spam"):
        assert host.rows("changes", "--list", name)[0]["entry"] == ANN
    host.run("undo")
    assert not passes(host, ANN, client="203.0.113.1") and not passes(host, "a@good.example")
    host.run("add", "name", "other.example", "--create")
    assert len(host.rows("changes", "--list", "name")) == 1


def test_a_forwarded_sender_and_a_blocked_forwarder(host):
    host.load("spam", "one.example\n")
    host.start()
    assert changes(host, "let-through", reference_of(host, FORWARDED.format("aa"))) == [f"except spam {ANN}"]
    assert passes(host, FORWARDED.format("bb"))
    host.run("add", "local", "relay.example")
    reference = reference_of(host, FORWARDED.format("cc"))
    assert re.search("relay.example of the list local.*--domain", host.error("let-through", reference))
    host.run("let-through", reference, "--domain")
    assert passes(host, FORWARDED.format("dd"))


def test_a_header_that_was_not_seen(host):
    host.run("add", "local", "shop.example")
    host.start()
    mail = {"headers": ["From: news@shop.example"]}
    assert "--domain" in host.run("let-through", reference_of(host, "b-1@mail.shop.example", **mail)).stderr
    reference = reference_of(host, "b-1@mail.shop.example", **mail)
    assert host.run("let-through", reference).stderr == ""
    assert passes(host, "b-1@mail.shop.example", **mail) and not passes(host, "b-2@mail.shop.example", **mail)
    host.run("let-through", reference, "--domain")
    assert passes(host, "b-2@mail7.shop.example", **mail)


@pytest.mark.parametrize(
    ("settings", "command", "cause"),
    [
        ("[list spam]\nexempt = trusted", ("let-through", "x@bad.example", "--for", BOB), "takes no exception"),
        ("[list gone]\ncheck = recipient", ("let-through", "x@bad.example", "--for", CARL), "about the recipient"),
        ("", ("block", ANN, "--for", "postmaster@example.org"), "exempt"),
        ("", ("block", "127.0.0.1"), "trusted"),
        ("", ("block", "gmail.com"), "--allow-wide"),
        ("", ("block", "ann@gmail.com", "--domain", "--for", BOB), "--allow-wide"),
        ("", ("block", "bounces+1@sendgrid.net", "--for", BOB), "sending service"),
        ("shadow = yes", ("block", ANN), "shadow mode"),
        ("[list local]\naction = tag", ("block", ANN), "only tagged"),
        (f"[list local]\nfor = {CARL}", ("block", ANN, "--for", BOB), "other recipients"),
        ("", ("block", "John Smith"), "no address"),
        ("", ("block", "joe@"), "not one sender"),
    ],
)
def test_what_is_in_the_way_is_named(host, settings, command, cause):
    host.configure(f"trusted-networks = 127.0.0.0/8\n{settings}")
    host.load("spam", "bad.example\n")
    if "gone" in settings:
        host.run("add", "gone", CARL)
    before = host.rows("changes")
    assert cause in host.error(*command)
    assert host.rows("changes") == before


def test_a_pause_neither_hides_a_block_nor_is_taken_for_one(host):
    host.load("spam", "one.example\n")
    host.run("add", "local", "two.example")
    host.run("pause", "spam")
    host.run("pause", "local")
    assert "paused" in host.error("block", ANN)
    host.run("let-through", ANN)
    host.run("resume", "spam")
    assert host.actions(ANN) == ["accept"]


def test_a_domain_has_its_subdomains(host):
    host.run("add", "local", "@one.example", ".two.example")
    host.run("block", "one.example")
    host.run("let-through", "two.example")
    assert host.actions("a@mail.one.example", "a@mail.two.example") == ["reject", "accept"]


def test_lists_that_postfix_asks_by_name(host):
    serve(host, f"[list table]\n{MAP}[list insiders]\n{MAP}")
    load(host, "table", "hash", "one.example REJECT", "two.example FILTER smtp:[192.0.2.1]")
    load(host, "insiders", "regexp", "/./ REJECT")
    assert changes(host, "let-through", "x@two.example") == []
    assert host.rows("why", ANN)[0]["remedy"]["request"] == "let-through"
    assert changes(host, "let-through", ANN) == [f"except table {ANN}"] and answer(host, "table", ANN) == "DUNNO"
    [refusal] = ask(host, request(ANN, policy_context="list:insiders"))
    host.run(*shlex.split(host.run("why", refusal).stdout.splitlines()[-1])[1:])
    assert answer(host, "insiders", ANN) == "DUNNO"
    assert "--domain" in host.error("let-through", "prvs=0123abcdef=eve@one.example")


def test_block_wins_over_allows_and_exceptions(host):
    host.load("allow", "one.example\n")
    host.run("except", "local", "ann+x@one.example")
    host.start()
    host.run("block", "ann+x@one.example")
    assert not passes(host, "ann+x@one.example") and not passes(host, "b@esp.example", headers=[f"From: {ANN}"])
    assert host.actions("eve@one.example") == ["allow"]
    assert changes(host, "block", ANN, "--reason", "again") == []


def test_block_takes_the_header_and_never_the_client(host):
    host.configure(f"{ROLES}\n[list watch]\ncheck = from\naction = tag")
    host.run("add", "watch", "one.example")
    host.run("add", "nets", "203.0.113.9")
    host.start()
    [tag] = offer(host, "b-1@sendgrid.net", headers=[f"From: {ANN}"]).headers
    assert changes(host, "block", tag, "--for", BOB) == [f"add local {ANN} {BOB}"]
    shared = reference_of(host, "b@sendgrid.net", client="203.0.113.9")
    assert "--allow-wide" in host.error("block", shared)
    assert changes(host, "block", shared, "--allow-wide") == ["add local b@sendgrid.net"]
    assert "no sender" in host.error("block", reference_of(host, "", client="203.0.113.9"))
    assert changes(host, "block", "2001:DB8::/48") == ["add local-clients 2001:db8::/48"]
    assert not passes(host, "a@good.example", client="2001:db8::1")


def test_a_message_stands_for_its_from_address(host):
    host.configure("protect = corp.example")
    host.run("add", "local", "two.example")
    host.start()
    bounce = f"550 5.7.1 Sender is blocked (ref {reference_of(host, 'eve@two.example')})"
    mbox = "From b@esp.example Thu Dec 31 10:00:00 2026\n" + message(ANN, body=bounce + "x" * 3_000_000)
    assert changes(host, "block", "-", "--for", BOB, stdin=mbox) == [f"add local {ANN} {BOB}"]
    assert changes(host, "let-through", "-", "--for", BOB, stdin=mbox) == [f"except local {ANN} {BOB}"]
    for sign in ("Return-Path: <>", "Content-Type: multipart/report;\r\n report-type=delivery-status"):
        text = message("postmaster@mx.example", sign, body=bounce)
        assert changes(host, "let-through", "-", "--dry-run", stdin=text) == ["except local eve@two.example"]
        assert changes(host, "block", "-", "--dry-run", stdin=text) == ["add local postmaster@mx.example"]
    for command in ("block", "let-through"):
        assert "no From address" in host.error(command, "-", stdin=f"Return-Path: <{ANN}>\n\n{bounce}")
    for forged in (BOB, "Bob+x@example.org", "boss@mail.corp.example"):
        assert "your own" in host.error("block", "-", "--for", BOB, "--allow-wide", stdin=message(forged))


def test_all_is_as_it_was_once_the_time_has_passed(host):
    host.run("block", ANN, "--reason", "asked by carol@home.example")
    host.run("block", "192.0.2.7")
    host.run("let-through", ANN, "--expires", "1d")
    host.run("block", ANN, "--expires", "2s")
    host.run("let-through", "192.0.2.7", "--expires", "2s")
    assert host.actions(ANN) == ["reject"]
    wait_for(lambda: host.rows("check", "--as", "client", "192.0.2.7")[0]["action"] == "reject", "the block returns")
    assert host.actions(ANN) == ["accept"]
    [row] = host.rows("show", "local-clients")
    assert (row["state"], row["expires"]) == ("listed", None)
    assert [row["state"] for row in host.rows("why", "192.0.2.7")[0]["lists"][0]["history"]][0] == "in force"

    host.run("erase", "--listings", "carol@home.example")
    host.run("store", "compact")
    assert not any(b"carol@home" in content for content in host.files().values())
    assert changes(host, "let-through", ANN) == [f"except local {ANN}"]


def test_either_recipient_of_a_refused_message_has_its_reference(host):
    api = Api(host)
    host.run("add", "local", ANN)
    mail = {"to": [BOB, CARL], "headers": [f"From: {ANN}"], "queue_id": "4F2A91C0"}
    reference = reference_of(host, "b@esp.example", **mail)
    carl = api.token("carl", "--write", "--for", CARL)
    assert api.get(carl, "/v1/why", query=reference)["record"]["recipient"] == CARL
    assert api.get(carl, "/v1/why", query="4F2A91C0")["others"] == []
    assert len(host.rows("why", "4F2A91C0")[0]["others"]) == 1
    host.run("why", "4F2A91C1", status=(1,))
    api.get(api.token("dora", "--for", "other.example"), "/v1/why", 404, query=reference)
    api.post(carl, "/v1/let-through", query=reference)
    assert offer(host, "b@esp.example", **mail).reached == [CARL]


def test_a_customer_s_remedies(host):
    api = Api(host, f"{ROLES}\n[tokens]\nmax-listings = 3")
    bob = api.token("bob", "--write", "--for", BOB)
    host.load("spam", "one.example\ntwo.example\nthree.example\n")
    host.run("add", "heads", "head.example")
    assert api.post(bob, "/v1/let-through", query="x@two.example")["changes"][0]["list"] == "allow"
    reply = api.post(bob, "/v1/let-through", query=reference_of(host, FORWARDED.format("aa")))
    assert passes(host, FORWARDED.format("bb")) and not passes(host, FORWARDED.format("bb"), to=[CARL])
    api.post(bob, f"/v1/changes/{reply['change']}/undo")
    assert not passes(host, FORWARDED.format("bb"))

    api.post(bob, "/v1/block", 403, query="192.0.2.7")
    api.post(bob, "/v1/let-through", 404, query=reference_of(host, ANN, to=[CARL]))
    for name in ("a", "b"):
        api.post(bob, "/v1/block", query=f"{name}@good.example")
    assert "done" not in api.post(bob, "/v1/let-through", 409, query="x@three.example", dry_run=True)


def test_what_takes_an_administrator(host):
    api = Api(host, "[list rules]\naction = map")
    desk, admin = api.token("desk", "--write"), api.token("admin", "--admin")
    assert "--for" in host.error("token", "create", "x", "--admin", "--for", BOB)
    host.run("add", "local", "*", "--allow-wide")
    refusal = api.post(desk, "/v1/block", 409, query="sendgrid.net", for_="postmaster@example.org")
    assert (refusal["needs"], refusal["changes"]) == (None, []) and "--" not in refusal["error"]
    for path, body in (
        ("/v1/let-through", {"query": "ann@gmail.com", "domain": True}),
        ("/v1/lists/local/entries", {"entry": "gmail.com", "allow_wide": True, "for_": "example.org"}),
        ("/v1/lists/local/entries", {"entry": "com", "verb": "except"}),
        ("/v1/lists/allow/entries", {"entry": "yahoo.com"}),
    ):
        api.post(desk, path, **body | {"for_": BOB})
        api.post(desk, path, 403, **body)
        api.post(admin, path, **body)
    api.post(desk, "/v1/lists/rules/entries", 403, entry="a.example", do="HOLD", for_=BOB)
    api.post(admin, "/v1/lists/rules/entries", entry="a.example", do="HOLD")


def test_only_an_administrator_brings_an_ok_back(host):
    api = Api(host, f"[list table]\n{MAP}")
    desk, admin = api.token("desk", "--write"), api.token("admin", "--admin")
    api.post(admin, "/v1/lists/table/entries", entry="a.example", do="OK")
    change = api.post(desk, "/v1/lists/table/entries", entry="a.example", verb="forget")["change"]
    api.post(desk, f"/v1/changes/{change}/undo", 403)
    api.post(admin, f"/v1/changes/{change}/undo")


def test_add_and_its_kin_say_what_wins(host):
    host.configure("[list phishing]\nexempt = trusted")
    host.load("phishing", "one.example\n")
    host.load("allow", "two.example\n")
    host.run("add", "local", ANN)
    for command, winner in (
        (("add", "allow", ANN, "--for", BOB), "still refused, by the entry one.example of the list phishing"),
        (("add", "allow", "sales-*@one.example"), "list phishing"),
        (("forget", "local", ANN), "list phishing"),
        (("except", "phishing", ANN, "--for", BOB), "list phishing"),
        (("add", "local", "eve@two.example"), "still allowed, by the entry two.example of the list allow"),
    ):
        assert winner in host.run(*command).stderr
    assert host.run("add", "local", "eve@two.example", "--for", BOB).stderr == ""


def test_why_explains_each_reference_and_ends_with_a_command_that_works(host):
    api = Api(host)
    host.run("add", "local", "one.example", "--reason", "ticket 7")
    references = [reference_of(host, ANN, to=[to]) for to in (BOB, CARL)]
    text = "Invoice ref 20261230-0042\n" + "".join(f"> (ref {each[:9]}\n> {each[9:]})\n" for each in references)
    answer = api.get(api.token("desk"), "/v1/why", query=text)
    assert [each["record"]["reference"] for each in (answer, *answer["others"])] == references
    host.run(*shlex.split(host.run("why", "-", stdin=text).stdout.splitlines()[-1])[1:])
    assert passes(host, ANN, to=[CARL]) and not passes(host, ANN)
    host.run("let-through", text)
    assert passes(host, ANN) and api.get(api.token("other"), "/v1/why", query=references[0])["now"]["list"] is None

    reader, cut = api.token("reader"), (references[0][:11], references[0][:-2])
    for words in ("John", "John Smith", "", "why?", "*", "/x/", "@", "<x", "550 5.7.1 <a@b.example>: no", *cut):
        api.get(reader, "/v1/why", 400, query=words)
    assert "host bits" in host.error("block", "192.0.2.5/24")
    assert host.rows("why", "o'brien@one.example")[0]["address"] == "o'brien@one.example"
    assert "--" not in json.dumps(api.post(api.token("w", "--write"), "/v1/block", 400, query="John Smith"))


def test_every_listed_header_of_a_mail_is_lifted_and_can_be_erased(host):
    host.configure(ROLES)
    host.load("heads", "one.example\n")
    host.start()
    headers = [f"{name}: {name.lower()}@one.example" for name in ("From", "Sender", "Reply-To")]
    host.run("let-through", reference_of(host, "b-1@esp.example", headers=headers))
    assert passes(host, "b-2@esp.example", headers=headers)
    assert host.rows("erase", "reply-to@one.example")[0]["erased"] == 1


def test_a_customer_is_not_told_of_logins(host):
    api = Api(host)
    bob, desk = api.token("bob", "--for", BOB), api.token("desk")
    host.run("block", ANN, "--for", BOB)
    reference = reference_of(host, ANN, login="ann")
    assert api.get(bob, "/v1/why", query=reference)["record"]["login"] is None
    assert [api.items(token, "/v1/audit")[0]["login"] for token in (bob, desk)] == [None, "ann"]
    api.get(bob, "/v1/audit", 403, login="a", partial=1)
