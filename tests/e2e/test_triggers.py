"""Triggers: what they count, whom they spare, and what becomes of their listings."""

import random
import time

import pytest
import test_fleet
from rig import senders, wait_for
from socket_clients import both_sockets, converse, scrape
from web_client import Api
from whole_mail import BOB, CARL, offer, said

TRAP, OTHER_TRAP = "trap@example.org", "old@example.org"
CLIENT = "550 5.7.1 Client is blocked"
LISTS = "[list traps]\ncheck = recipient\naction = discard\n[list barred]\ncheck = login\n"
ADDS_TO = {"client": "local-clients", "sender": "local", "login": "barred"}

server, join = test_fleet.server, test_fleet.join


def section(name="trapped", key="client", **settings):
    settings = {"on": "list:traps", "key": key, "count": "1/1h", "add": ADDS_TO.get(key), "expires": "7d"} | settings
    return f"[trigger {name}]\n" + "".join(f"{key} = {value}\n" for key, value in settings.items() if value)


def configure(host, triggers, milter=""):
    host.configure(f"{milter}\n{both_sockets(host)}\npolicy = unix:{host.root}/policy\n{LISTS}{triggers}")


def start(host, triggers, milter=""):
    configure(host, triggers, milter)
    host.start()
    host.ask(f"add traps {TRAP}", f"add traps {OTHER_TRAP}")


def shown(host):
    """The first trigger, once all that was sent has been counted."""
    return host.ask('{"op": "triggers"}')[0]["items"][0]


def listed(host):
    return sorted(row["entry"] for row in shown(host)["recent"] if row["in_force"])


def spring(host, sender="x@one.example", to=(TRAP,), **mail):
    return offer(host, sender, to, **mail)


def test_a_listing_from_its_first_event_to_its_undo(host):
    start(host, section(count="2/1h"))
    spring(host, to=(TRAP, OTHER_TRAP, BOB))
    assert (shown(host)["events"], listed(host)) == (1, [])
    host.run("reload")
    spring(host)
    assert listed(host) == ["192.0.2.7"] and said(host) == CLIENT and said(host, client="192.0.2.8") == "accept"

    change, last = host.rows("changes")[0], host.rows("audit", "--list", "traps")[0]["reference"]
    assert (change["author"], change["entry"]) == ("trigger trapped", "192.0.2.7")
    assert change["reason"] == f"2 messages matched traps within 1h; the last was {last}"
    assert change["reason"] in host.run("triggers").stdout and change["reason"] in host.log.read_text()
    assert scrape(host)['bloomgate_trigger_listed_total{trigger="trapped",key="client"}'] == 1

    refusal = offer(host).refusals[BOB]
    assert "listed automatically by trigger trapped" in host.run("why", refusal).stdout
    assert host.rows("why", refusal)[0]["record"]["listing"]["by_trigger"]

    host.run("undo", change["id"])
    spring(host)
    assert listed(host) == []
    spring(host)
    assert [row["in_force"] for row in shown(host)["recent"]] == [True, False]
    host.stop()
    [row] = host.rows("triggers")
    assert row["events"] is None and len(row["recent"]) == 2


def test_events_and_listings_lapse(host):
    start(host, section(count="2/1s", expires="1s"))
    spring(host)
    time.sleep(1.05)
    spring(host)
    assert not shown(host)["recent"]
    wait_for(lambda: spring(host) and shown(host)["recent"], "two events come within a second")
    wait_for(lambda: said(host) == "accept", "the listing expires")


def test_the_clients_that_are_spared(host):
    lists = "[list friends]\ncheck = client\naction = allow\n"
    start(host, lists + section(), "trusted-networks = 203.0.113.0/24\nprotect = .example.org")
    host.ask("except local-clients 198.51.100.0/28", "except local-clients relay.example", "add friends 192.0.2.9")
    host.ask("remove local-clients 192.0.2.10", "add allow partner.example", "add allow unsure.example")
    host.dns.spf("partner.example", "ip4:192.0.2.11 -all")
    host.dns.zone["unsure.example"] = "SERVFAIL"
    private = "127.0.0.9 10.0.0.1 172.31.0.1 192.168.1.1 100.64.0.1 169.254.0.1 ::1 fd00::1 fe80::1 64:ff9b::c000:201"
    names = "mail-wr1.Google.com o1.sendgrid.net mx.example.org smtp.gmx.net out.relay.example"
    spared = [
        *({"client": client} for client in f"{private} 203.0.113.5 198.51.100.3 192.0.2.9 192.0.2.10".split()),
        *({"name": name} for name in names.split()),
        {"sender": ""},
        {"login": "ann"},
        {"sender": "ceo@partner.example", "client": "192.0.2.11"},
        {"sender": "ceo@unsure.example"},
    ]
    for mail in spared:
        spring(host, **mail)
    wait_for(lambda: shown(host)["spared"] == len(spared), "all are spared")
    assert listed(host) == []

    spring(host, "ceo@partner.example", client="192.0.2.66")
    spring(host, client="192.0.2.67", name="notgoogle.com", helo="mail.google.com")
    spring(host, client="2001:db8:1:2::5")
    spring(host, client="::ffff:192.0.2.68")
    wanted = ["192.0.2.66", "192.0.2.67", "192.0.2.68", "2001:db8:1:2::/64"]
    wait_for(lambda: listed(host) == wanted, "the others are listed")


def test_a_sender_counts_only_if_it_is_proved(host):
    start(host, section(key="sender", count="2/1h"), "protect = example.org")
    for domain in ("one.example", "em.sendgrid.net", "example.org", "kept.example"):
        host.dns.spf(domain, "+all")
    host.dns.spf("partner.example", "~all")
    host.dns.zone["slow.example"] = "SILENT"
    host.ask("except local kept.example")
    spared = [
        *("ceo@partner.example", "ann@plain.example", "b-1@em.sendgrid.net", BOB, "ann@kept.example"),
        *("SRS0=ab=TT=partner.example=ceo@one.example", "ceo%partner.example@one.example"),
    ]
    for sender in (*spared, *spared):
        spring(host, sender)
    spring(host, "pills@one.example", client="127.0.0.1")
    wait_for(lambda: shown(host)["spared"] == 2 * len(spared) + 1, "all are spared")
    for sender in ("x@slow.example", "Pills+1@one.example", "prvs=0123abcdef=pills@one.example"):
        spring(host, sender)
    wait_for(lambda: listed(host) == ["pills@one.example"], "the lasting address is listed")
    host.stop()


def test_what_a_person_has_said_stands(host):
    start(host, "[list local-clients]\nshadow = yes\n" + section())
    host.run("add", "local-clients", "192.0.2.7", "--reason", "for good")
    spring(host)
    assert listed(host) == [] and host.rows("show", "local-clients")[0]["reason"] == "for good"
    host.run("forget", "local-clients", "192.0.2.7")
    for _ in range(3):
        spring(host)
    assert (shown(host)["listed"], shown(host)["shadow"], said(host)) == (1, True, "accept")


def test_a_list_in_shadow_mode_gives_no_events(host):
    start(host, section())
    host.run("pause", "traps")
    spring(host)
    assert shown(host)["events"] == 0 and "counts nothing" in host.run("doctor", status=(0, 2)).stdout


def test_only_accepted_recipients_count_for_a_login(host):
    start(host, section(key="login", on="sent", count="5/1h") + "[list gone]\ncheck = recipient")
    host.ask("add gone left@example.org")
    offer(host, to=(BOB, CARL, TRAP, "left@example.org"), login="Ann@Example.org")
    offer(host, to=senders(9))
    offer(host, to=senders(9), login="*")
    offer(host, to=senders(2), login="ann@example.org", client="127.0.0.1")
    assert (shown(host)["events"], shown(host)["spared"], listed(host)) == (13, 9, [])
    offer(host, login="ann@example.org")
    assert listed(host) == ["ann@example.org"]
    assert said(host, login="ANN@example.org") == "550 5.7.1 Account is blocked"
    assert host.rows("report")[0]["logins"] == [{"login": "ann@example.org", "count": 3}]
    assert "Top logins" in host.run("report").stdout


def test_the_policy_server_counts_a_message_once(host):
    start(host, section(count="2/1h") + section("flood", "login", on="sent", count="3/1h"))

    def ask(instance, recipient, login=""):
        facts = f"client_address=192.0.2.7\nsender=x@one.example\nrecipient={recipient}\nsasl_username={login}"
        request = f"request=smtpd_access_policy\nprotocol_state=RCPT\ninstance={instance}\n{facts}\n\n"
        return converse(host, host.root / "policy", request)

    for request in (("1", TRAP), ("1", OTHER_TRAP), ("2", BOB, "ann"), ("2", BOB, "ann"), ("2", CARL, "ann")):
        ask(*request)
    assert [(row["events"], row["listed"]) for row in host.rows("triggers")] == [(1, 0), (2, 0)]
    ask("3", TRAP)
    ask("4", BOB, "ann")
    assert [row["listed"] for row in host.rows("triggers")] == [1, 1]


def test_a_list_that_postfix_asks_by_name_is_counted(host):
    start(host, "[list traps]\nby-name = yes\n" + section())
    facts = f"policy_context=list:traps\nclient_address=192.0.2.7\nsender=x@one.example\nrecipient={TRAP}"
    converse(host, host.root / "policy", f"request=smtpd_access_policy\nprotocol_state=RCPT\n{facts}\n\n")
    assert listed(host) == ["192.0.2.7"]


def test_a_repeat_offender_earns_the_longer_listing(host):
    triggers = section("long", count="3/1d", expires="30d") + section("short", expires="1h")
    start(host, "[list local-clients]\naction = log\n" + triggers)
    for author in ("trigger short", "trigger short", "trigger long", "trigger long"):
        spring(host)
        shown(host)
        assert host.rows("show", "local-clients")[0]["author"] == author
    assert len(host.rows("changes", "--list", "local-clients")) == 2


def test_the_limit_outlasts_a_restart(host):
    start(host, section(limit="3/1h"))
    for number in range(1, 6):
        spring(host, client=f"192.0.2.{number}")
    assert (len(listed(host)), shown(host)["withheld"]) == (3, 2)
    assert "trapped has reached its limit of 3/1h" in host.run("doctor", status=(2,)).stdout
    host.stop()
    assert host.log.read_text().count("has reached its limit") == 1
    host.start()
    spring(host, client="192.0.2.6")
    assert len(listed(host)) == 3 and shown(host)["stopped_until"]
    configure(host, section(limit="4/1h"))
    host.run("reload")
    spring(host, client="192.0.2.6")
    assert len(listed(host)) == 4 and not shown(host)["stopped_until"]


def test_a_listing_reaches_the_fleet_but_replaces_no_person_s(server, join):
    first, second = join("mx1", LISTS + section()), join("mx2")
    test_fleet.settle([first, second])
    first.ask(f"add traps {TRAP}")
    spring(first)
    wait_for(lambda: said(second) == CLIENT, "the listing travels")
    assert second.rows("show", "local-clients")[0]["author"] == "trigger trapped"

    second.stop()
    second.run("except", "local-clients", "192.0.2.8")
    spring(first, client="192.0.2.8")
    wait_for(lambda: said(first, client="192.0.2.8") == CLIENT, "the client is listed")
    test_fleet.settle([first])
    second.start()
    wait_for(lambda: said(first, client="192.0.2.8") == "accept", "the exception comes back")
    assert said(second, client="192.0.2.8") == "accept"


def test_the_route(host):
    api = Api(host, LISTS + section())
    host.ask(f"add traps {TRAP}")
    spring(host)
    assert api.get(api.token("desk"), "/v1/triggers")["items"] == host.rows("triggers")
    assert host.rows("triggers")[0]["recent"][0]["expires"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"add": "nowhere"}, "no list 'nowhere'"),
        ({"on": "list:trap"}, "did you mean 'traps'"),
        ({"key": "sender", "add": "allow"}, "allow allows"),
        ({"add": "barred"}, "check = client"),
        ({"on": "sent"}, "key = login"),
        ({"on": "traps"}, "list:NAME"),
        ({"key": "helo", "add": "local"}, "client, sender and login"),
        ({"expires": ""}, "has no `expires`"),
        ({"count": "5"}, "5/1h"),
        ({"count": "0/1h"}, "from 1 to"),
        ({"limit": "2/0s"}, "5/1h"),
    ],
)
def test_a_trigger_that_cannot_work_is_an_error(host, settings, words):
    configure(host, section(**settings))
    message = host.error("config", "check")
    assert words in message and f"{host.config}:" in message
    assert host.launch().wait(20) != 0 and words in host.log.read_text()


def test_a_list_without_a_section_can_be_made_and_is_then_kept(host):
    start(host, "")
    configure(host, section(add="nets"))
    assert "no list 'nets'" in host.error("reload")
    host.load("nets", "198.51.100.0/24\n", "--check", "client")
    host.run("reload")
    spring(host)
    assert listed(host) == ["192.0.2.7"] and "trapped needs" in host.error("drop", "nets", "--force")


@pytest.mark.parametrize("seed", range(2))
def test_listings_follow_a_plain_model(host, seed):
    """The list only logs, so that a listed client goes on reaching the trap."""
    pick = random.Random(seed)
    needed, limit = pick.randint(2, 4), pick.randint(15, 40)
    start(host, "[list local-clients]\naction = log\n" + section(count=f"{needed}/1h", limit=f"{limit}/1h"))
    counts, said_of, made = {}, {}, []
    for _ in range(400):
        client = f"192.0.2.{pick.randint(1, 8)}"
        step = pick.choices(("trap", "bounce", "mail", "forget", "except", "remove"), (60, 5, 10, 20, 1, 1))[0]
        if step in ("trap", "bounce", "mail"):
            recipients = (BOB,) if step == "mail" else pick.sample((TRAP, OTHER_TRAP), pick.randint(1, 2))
            spring(host, "" if step == "bounce" else "x@one.example", recipients, client=client)
        else:
            shown(host)
            host.ask(f"{step} local-clients {client}")
        if step == "trap" and client not in said_of:
            counts[client] = counts.get(client, 0) + 1
            if counts[client] >= needed and len(made) < limit:
                said_of[client] = "trigger"
                made.append(client)
        elif step in ("except", "remove"):
            said_of[client] = "person"
        elif step == "forget" and said_of.pop(client, None):
            counts[client] = 0
    assert shown(host)["listed"] == len(made) > 10
    assert [row["entry"] for row in host.rows("changes", "--author", "trigger trapped", "-n", 100)] == made[::-1]
