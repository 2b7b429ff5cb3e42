"""Lists that the policy server is asked for by name."""

import re

import pytest
from fleet_server import Server
from rig import as_lines, wait_for
from test_policy import BOB, CARL, ask, request

MAP = "by-name = yes\naction = map\nexempt = none\n"


def serve(host, sections):
    host.configure(f"[control]\npolicy = unix:{host.root}/policy\n{sections}")
    host.start()


def answer(host, name, sender, **facts):
    (action,) = ask(host, request(sender, policy_context=f"list:{name}", **facts))
    return re.sub(r"ref([ =])[-\w]+", r"ref\1R", action)


def load(host, name, kind, *lines):
    return host.load(name, as_lines(lines), "--format", kind, "--allow-wide", "--force")


def test_actions_are_given_as_written_and_shadow_mode_stops_nothing(host):
    serve(host, f"[list table]\n{MAP}")
    given = {
        "REJECT Grüße 100%": "REJECT Grüße 100% (ref R)",
        "reject": "reject Access denied (ref R)",
        "450 4.7.0 Busy": "450 4.7.0 Busy (ref R)",
        "DEFER_IF_PERMIT Later": "DEFER_IF_PERMIT Later (ref R)",
        "DISCARD": "DISCARD",
        "HOLD look": "HOLD look",
    }
    others = ["OK", "123", "FILTER smtp:[192.0.2.1]", "PREPEND X-A: b", "permit_mynetworks, reject", "strict", "DUNNO"]
    actions = [*given, *others]
    load(host, "table", "hash", *(f"d{number}.example {action}" for number, action in enumerate(actions)))

    def answers():
        return [answer(host, "table", f"x@d{number}.example", protocol_state="DATA") for number in range(len(actions))]

    assert answers() == [*given.values(), *others]
    assert host.actions("x@d0.example") == ["accept"] and ask(host, request("x@d0.example")) == ["DUNNO"]
    assert host.rows("check", "--list", "table", "x@d0.example")[0]["action"] == "reject"
    wait_for(lambda: len(host.rows("audit")) == len(given) + 4, "all but the exceptions are audited")
    reference = next(row["reference"] for row in host.rows("audit") if row["entry"] == "d0.example")
    assert "accept" not in host.run("why", reference).stdout
    host.run("pause", "table")
    assert answers() == ["DUNNO"] * len(given) + others


def test_a_list_without_its_section_is_still_asked_only_by_name(host):
    serve(host, f"[list table]\n{MAP}myorigin = one.example")
    load(host, "table", "hash", "one.example REJECT", "two.example FILTER smtp:[192.0.2.1]")
    host.configure(f"[control]\npolicy = unix:{host.root}/policy")
    host.run("reload")
    assert host.actions("x@one.example") == ["accept"] and answer(host, "table", "x").startswith("REJECT")
    host.configure("[list table]\naction = map")
    host.run("reload")
    assert host.actions("x@one.example", "x@two.example") == ["reject", "accept"]


def test_keys_match_as_in_postfix_and_no_more(host):
    serve(host, f"[list table]\n{MAP}myorigin = one.example\nmydestination = mx.example.org")
    load(
        host,
        "table",
        "hash",
        "ann@one.example HOLD",
        "joe@one.example OK",
        "a.nn@gmail.com HOLD",
        "jörg@bücher.example HOLD",
    )
    held = ["Ann+x@One.Example.", "ann", "ann%one.example@relay.example", "A.nn@gmail.com", "JÖRG@bücher.example"]
    others = ["prvs=0123abcdef=ann@one.example", "SRS0=x=TT=one.example=ann@relay.example", "ann@gmail.com"]
    others += ["jörg@xn--bcher-kva.example", "joe%one.example@relay.example"]
    answers = [answer(host, "table", sender, recipient="postmaster@example.org") for sender in held + others]
    assert answers == ["HOLD"] * len(held) + ["DUNNO"] * len(others)
    assert answer(host, "table", "joe%one.example@mx.example.org") == "OK"


def test_only_the_site_can_permit(host):
    serve(host, f"[list table]\n{MAP}[list to]\n{MAP}check = recipient")
    load(host, "table", "hash", "one.example OK", "bad@one.example REJECT")
    load(host, "to", "hash", "example.org strict")
    host.run("add", "table", "ann@two.example", "--do", "OK", "--for", BOB)
    host.run("add", "table", "eve@two.example", "--do", "permit_mynetworks", "--for", BOB)
    host.run("add", "table", "joe@two.example", "--do", "DISCARD", "--for", BOB)
    host.run("add", "table", "a.nn@gmail.com", "--do", "REDIRECT carl@example.org")
    host.run("remove", "table", "bad@one.example")
    assert "cannot be done" in host.error("add", "table", "x@two.example", "--do", "REJCT")
    senders = ["x@one.example", "bad@one.example", "ann@two.example", "eve@two.example", "a.nn@gmail.com"]
    assert [answer(host, "table", sender) for sender in senders] == ["OK", *["DUNNO"] * 3, "REDIRECT carl@example.org"]
    assert answer(host, "table", "joe@two.example").startswith("550 ")
    recipients = [BOB, "a%b.example@example.org", "b.example!a@example.org", "a@b.example@example.org"]
    assert [answer(host, "to", "", recipient=to) for to in recipients] == ["strict", *["DUNNO"] * 3]


def test_a_group_cannot_change_the_action(host):
    serve(host, f"[list table]\n{MAP}")
    rules = ["/^(.*)@a/ $1", "/^(.*)@b/ 550 $1", "/^(.*)@c/ reject_rbl_client $1", "/^(.*)@d/ PREPEND X-From: $1"]
    load(host, "table", "pcre", *rules)
    assert answer(host, "table", "ok@a.example").startswith("451 4.3.5")
    assert answer(host, "table", "@b.example") == '550 "" (ref R)'
    assert answer(host, "table", "x,permit@c.example").startswith("451 4.3.5")
    assert answer(host, "table", "x\raction=ok@d.example") == "PREPEND X-From: x action=ok"


def test_a_pattern_past_its_limit_does_not_match(host):
    serve(host, f"[list table]\n{MAP}")
    load(host, "table", "pcre", r"/^(\w+[.-]?)+\d{6,}@/ REJECT", r"!/^(\w+[.-]?)+\d{6,}@/ HOLD", "/^c/ WARN")
    assert answer(host, "table", "c" * 40 + "@good.example") == "WARN"
    wait_for(lambda: "event=pattern" in host.log.read_text(), "it is logged")


@pytest.mark.parametrize(("state", "expected"), [("CONNECT", "DUNNO"), ("EHLO", "DUNNO"), ("MAIL", "HOLD")])
def test_no_sender_is_not_the_null_sender(host, state, expected):
    serve(host, f"[list table]\n{MAP}")
    load(host, "table", "hash", "<> HOLD")
    assert answer(host, "table", "", protocol_state=state, recipient="") == expected


def test_allows_need_proof(host):
    serve(
        host,
        f"[list hosts]\n{MAP.replace('none', 'allowed')}check = client\n[list ours]\naction = allow\ncheck = client",
    )
    host.dns.spf("pass.example", "+all")
    host.dns.spf("fail.example", "-all")
    host.dns.zone["later.example"] = "SERVFAIL"
    load(host, "hosts", "cidr", "192.0.2.7 REJECT", "192.0.2.8 PREPEND X-A: b")
    host.run("add", "ours", "192.0.2.9")
    senders = ["x@pass.example", "x@fail.example", "x@later.example"]
    host.run("add", "allow", *senders, "--for", BOB)
    assert [answer(host, "hosts", sender)[:9] for sender in senders] == ["DUNNO", "REJECT Ac", "451 4.4.3"]
    assert answer(host, "hosts", senders[0], recipient=CARL).startswith("REJECT")
    assert answer(host, "hosts", senders[0], client_address="192.0.2.8") == "PREPEND X-A: b"
    allowed = [answer(host, "allow", sender).split(" The")[0] for sender in senders]
    assert allowed == ["permit_auth_destination", "DUNNO", "DEFER_IF_REJECT 4.4.3"]
    assert answer(host, "ours", senders[1], client_address="192.0.2.9") == "permit_auth_destination"


def test_lists_that_cannot_answer(host):
    serve(host, f"[list empty]\n{MAP}source = /nowhere\n[list soft]\naction = tag")
    host.run("add", "soft", "one.example")
    assert [answer(host, name, "x@one.example")[:9] for name in ("typo", "empty", "allow")] == [
        *["451 4.3.5"] * 2,
        "DUNNO",
    ]
    wait_for(lambda: "typo" in host.log.read_text(), "it is logged")
    twice = [answer(host, "soft", "x@one.example", instance="one") for _ in range(2)]
    assert twice == ["PREPEND X-Bloomgate: listed; list=soft; ref=R", "DUNNO"]


def test_an_export_keeps_the_keys_and_a_line_that_cannot_be_held_stops_a_load(host):
    serve(host, f"[list table]\n{MAP}[list copy]\n{MAP}")
    load(host, "table", "hash", "ann@gmail.com REJECT No", "a.nn@gmail.com OK", "test FILTER smtp:[192.0.2.1]")
    host.load("copy", host.run("export", "table").stdout, "--allow-wide")
    senders = ["ann@gmail.com", "a.nn@gmail.com", "an.n@gmail.com", "x@a.test"]
    assert [answer(host, "copy", sender)[:6] for sender in senders] == ["REJECT", "OK", "DUNNO", "FILTER"]
    assert "feed:1" in host.error("load", "table", host.write("feed", f"/{'a' * 5000}/ OK\n"), "--format", "pcre")


def test_a_trigger_does_not_count_a_class(host):
    trigger = "[trigger t]\non = list:table\nkey = client\ncount = 1/1h\nadd = local-clients\nexpires = 1d"
    serve(host, f"[list table]\n{MAP}{trigger}")
    load(host, "table", "hash", "one.example permissive", "two.example REJECT")
    answer(host, "table", "x@one.example", client_address="192.0.2.1")
    answer(host, "table", "x@two.example", client_address="192.0.2.2")
    assert [row["entry"] for row in host.rows("triggers")[0]["recent"]] == ["192.0.2.2"]


def test_a_listing_keeps_its_action_across_a_fleet(new_host, tmp_path):
    server, hosts = Server(tmp_path), [new_host(), new_host()]
    server.start()
    try:
        for number, host in enumerate(hosts):
            serve(host, f"{server.settings(f'mx{number}')}\n[list table]\n{MAP}")
        hosts[0].run("add", "table", "one.example", "--do", "FILTER smtp:[192.0.2.1]")
        wait_for(lambda: answer(hosts[1], "table", "x@one.example") == "FILTER smtp:[192.0.2.1]", "it arrives")
        assert hosts[1].actions("x@one.example") == ["accept"]
    finally:
        server.kill()
