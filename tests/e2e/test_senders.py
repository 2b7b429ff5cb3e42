"""The From header, proof by SPF, the more specific entry, logins, aliases and routed addresses."""

import contextlib
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from mail_client import MailClient, packet
from rig import BUILD, PROJECT, skip_unless, wait_for
from socket_clients import ask_map, both_sockets, converse, scrape
from web_client import Api
from whole_mail import BOB, CARL, DORA, FRIEND, WholeMailClient, offer, said

CEO, BOUNCES = "ceo@partner.example", "b-17@mail.esp.example"
GENUINE, FORGER, ELSEWHERE = "192.0.2.1", "192.0.2.66", "203.0.113.1"
SENDER, CLIENT = "550 5.7.1 Sender is blocked", "550 5.7.1 Client is blocked"
UNPROVED = "451 4.4.3 The sender's SPF record could not be looked up; try again later"


def start(host, settings="", **options):
    """The partner is allowed, and its servers lie in a blocked network."""
    host.configure(f"{settings}\n{both_sockets(host)}\npolicy = unix:{host.root}/policy\n[list nets]\ncheck = client")
    host.start(**options)
    host.ask("add nets 192.0.2.0/24", "add allow partner.example")
    host.dns.spf("partner.example", f"ip4:{GENUINE} ~all")
    return host


def ask_policy(host, sender, client):
    facts = f"protocol_state=RCPT\nclient_address={client}\nsender={sender}\nrecipient={BOB}"
    return converse(host, host.root / "policy", f"request=smtpd_access_policy\n{facts}\n\n").strip()


def test_the_from_address(host):
    host.start()
    host.run("add", "local", "shop.example", "example.org", "/^[a-z0-9._-]+@sub\\./", "--for", "example.org")
    host.run("add", "allow", "orders@shop.example", "--for", BOB)
    fates = {
        ("From: Shop <news@shop.example>",): SENDER,
        ("From: orders@shop.example",): "accept",
        ("From: orders@shop.example", "From: news@shop.example"): SENDER,
        ("From: ann@good.example", "Reply-To: " + "news@shop.example," * 2000): "accept",
        (f"From: {CARL}",): "accept",
        ("From: ann@sub.other.example",): SENDER,
        ("List-Post: <mailto:talk@lists.example>", "From: news@shop.example"): "discard",
    }
    assert {headers: said(host, BOUNCES, headers=headers) for headers in fates} == fates
    assert said(host, CARL) == SENDER and host.dns.asked == []
    assert [row["action"] for row in host.rows("check", "--as", "from", "--for", BOB, CARL, "a@shop.example")] == [
        "accept",
        "reject",
    ]
    newest = host.rows("audit", "--sender", "news@shop.example")[0]
    assert (newest["matched"], newest["from"], newest["spf"]) == ("from", "news@shop.example", None)
    assert "matched in the From header" in host.run("why", newest["reference"]).stdout


def test_the_first_entry_holds_on_an_open_connection(host):
    host.start()
    with MailClient(host) as client:
        assert client.send(BOUNCES, headers=["From: news@shop.example"]) == "accept"
        host.run("add", "local", "shop.example")
        assert client.send(BOUNCES, headers=["From: news@shop.example"]).startswith(SENDER)


def test_a_section_keeps_local_from_the_header_for_as_long_as_it_is_there(host):
    host.configure("[list local]\ncheck = envelope")
    host.run("add", "local", "shop.example")
    assert host.rows("lists")[0]["check"] == ["envelope"]
    host.configure()
    assert host.rows("lists")[0]["check"] == ["envelope", "from"]


def test_an_allowed_sender_needs_proof(host):
    start(host, "trusted-networks = 192.0.2.25\n[list strict]\nexempt = allowed\ncheck = client")
    host.ask("add strict 192.0.2.25", "add strict 127.0.0.1")
    assert [said(host, CEO, client=client) for client in (ELSEWHERE, "192.0.2.25", "127.0.0.1")] == ["accept"] * 3
    assert said(host, CEO, to=["postmaster@example.org"], client=FORGER) == "accept"
    assert said(host, client=GENUINE, headers=[f"From: {CEO}"]) == CLIENT
    assert host.actions(CEO) == ["allow"] and ask_map(host, f"sender {CEO}") == ["NOTFOUND "]
    assert "taken as proved" in host.run("why", CEO).stdout
    assert host.dns.asked == []

    assert offer(host, CEO, to=[BOB, CARL], client=GENUINE).reached == [BOB, CARL]
    assert said(host, CEO, client=FORGER) == CLIENT
    assert ask_policy(host, CEO, GENUINE) == "action=DUNNO"
    assert ask_policy(host, CEO, FORGER).startswith(f"action={CLIENT}")
    assert host.dns.asked == ["partner.example"]
    lifted = "spf=pass allow_list=allow allow_entry=partner.example list=nets entry=192.0.2.0/24"
    wait_for(lambda: host.log.read_text().count(lifted) == 3, "a log line for each recipient")
    record = host.rows("audit")[0]
    told = host.run("why", record["reference"]).stdout
    assert record["spf"] == "softfail" and "softfail" in told and "only if SPF gives pass" in told
    assert host.rows("why", record["reference"])[0]["record"]["allow"]["entry"] == "partner.example"

    mail = ("try", "--from", CEO, "--to", BOB, "--client")
    assert [host.rows(*mail, client)[-1].get("spf") for client in (GENUINE, FORGER, ELSEWHERE)] == [
        "pass",
        "softfail",
        None,
    ]
    assert "softfail" in host.run(*mail, FORGER).stdout
    metrics = scrape(host)
    assert metrics['bloomgate_spf_checks_total{result="pass"}'] == 3
    assert metrics['bloomgate_spf_waits_total{end="answered"}'] == 1


def test_what_needs_no_proof(host):
    start(host, "[list friends]\naction = allow\nverify = no\n[list hosts]\naction = allow\ncheck = client")
    host.load("spam", "partner.example\n", "--check", "envelope headers")
    host.ask(f"add friends {FRIEND}", "add hosts 192.0.2.9")
    assert said(host, CEO, client=ELSEWHERE, headers=["From: CEO@Partner.example"]) == "accept"
    assert said(host, FRIEND, client=FORGER) == said(host, "ann@one.example", client="192.0.2.9") == "accept"
    assert host.dns.asked == []
    assert said(host, CEO, client=ELSEWHERE, headers=["Reply-To: cfo@partner.example"]) == SENDER


def test_a_list_that_comes_after_an_allow_list_takes_proof_too(host):
    start(host, "[list nets]\nafter = allow\nexempt = none")
    assert [said(host, CEO, client=client) for client in (GENUINE, FORGER)] == ["accept", CLIENT]


def test_answers_last_for_their_time_to_live(host):
    start(host)
    host.dns.ttl = 0
    host.dns.zone = {
        "partner.example": {"TXT": ["x" * 700, "v=spf1 include:%{h}.esp.example -all"]},
        "h.test.esp.example": {"TXT": ["v=spf1 mx:partner.example/30 mx"], "MX": ["out.esp.example"]},
        "out.esp.example": {"A": [GENUINE]},
    }
    assert said(host, CEO, client=GENUINE) == "accept"
    host.dns.ttl = 1
    host.dns.spf("partner.example", "-all")
    assert said(host, CEO, client=GENUINE) == CLIENT
    host.dns.spf("partner.example", "+all")
    wait_for(lambda: said(host, CEO, client=GENUINE) == "accept", "the old record expires")
    host.dns.zone["sub.partner.example"] = "SERVFAIL"
    assert said(host, "ann@sub.partner.example") == UNPROVED
    assert [host.rows("audit")[0][key] for key in ("action", "spf", "list")] == ["tempfail", "temperror", "nets"]


def test_a_slow_check_goes_on_for_the_retry(host):
    start(host)
    host.dns.delay, host.dns.ttl = 2.3, 0
    assert said(host, CEO, client=GENUINE) == UNPROVED
    host.dns.zone["partner.example"] = "SILENT"
    wait_for(lambda: said(host, CEO, client=GENUINE) == "accept", "the retry passes")


def test_a_silent_resolver_holds_up_no_other_mail(host):
    """The recipients come all at once, which libmilter would serve two at a time."""
    program = BUILD / "tsan/bloomgate-milter"
    skip_unless(program.exists(), "needs make VARIANT=tsan build/tsan/bloomgate-milter")
    fixed_addresses = ["setarch", "-R"] if subprocess.run(["setarch", "-R", "true"]).returncode == 0 else []
    start(host, command=[*fixed_addresses, program])
    host.dns.zone["partner.example"] = "SILENT"
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(12) as pool:
        clients = [stack.enter_context(WholeMailClient(host, FORGER, None, 25)) for _ in range(31)]
        for number, client in enumerate(clients):
            assert client.step(packet(b"M", f"<{number}@{'partner' if number < 30 else 'one'}.example>")) == "continue"
        for client in clients:
            client.socket.sendall(packet(b"R", f"<{BOB}>"))
        assert clients.pop().step(b"").startswith(CLIENT)
        wait_for(lambda: len(host.dns.asked) >= 30, "every check has begun")
        assert not scrape(host)['bloomgate_spf_waits_total{end="overdue"}'], "none waited for another to end"
        policies = [pool.submit(ask_policy, host, CEO, FORGER) for _ in range(12)]
        assert ask_policy(host, FRIEND, ELSEWHERE) == "action=DUNNO"
        assert all(client.step(b"").startswith(UNPROVED) for client in clients)
        assert all(policy.result().startswith(f"action={UNPROVED}") for policy in policies)
    metrics = scrape(host)
    assert metrics['bloomgate_spf_checks_total{result="temperror"}'] == 42
    assert metrics['bloomgate_spf_waits_total{end="overdue"}'] >= 32
    host.stop()


def test_doctor_asks_the_resolver(host):
    start(host)

    def finding():
        told = host.run("doctor", "--sendmail", host.write("sendmail.cf", ""), status=(0, 2)).stdout
        return next(line for line in told.splitlines() if "resolver" in line)

    assert finding().startswith("ok")
    host.dns.zone["example.com"] = "SERVFAIL"
    assert "mail that needs SPF is deferred" in finding()


def test_the_unit_lets_lookups_through():
    unit = dict(line.split("=", 1) for line in (PROJECT / "systemd/bloomgate.service").open() if "=" in line)
    assert {"AF_INET", "AF_INET6"} <= set(unit["RestrictAddressFamilies"].split())
    assert not {"PrivateNetwork", "IPAddressDeny", "InaccessiblePaths"} & set(unit)


def test_the_more_specific_or_the_later_entry_decides(host):
    start(host)
    host.ask("add local promo@partner.example")
    assert said(host, "promo@partner.example", client=ELSEWHERE) == SENDER
    assert said(host, CEO, client=GENUINE, headers=["From: promo@partner.example"]) == SENDER
    assert "the block is more specific" in host.run("why", "promo@partner.example").stdout
    for name, action in (("local", "reject"), ("allow", "allow"), ("local", "reject"), ("allow", "allow")):
        host.run("add", name, FRIEND)
        assert host.actions(FRIEND) == [action]
    host.run("forget", "local", FRIEND)
    host.run("undo")
    assert host.actions(FRIEND) == ["allow"]


def test_logging_in(host):
    host.configure(
        "trusted-networks = 198.51.100.0/24\n[list barred]\ncheck = login\n[list lax]\nexempt = authenticated"
    )
    host.start()
    host.ask(f"add --for {BOB} local *", f"add --for {BOB} local example.org", "add --for example.org local pest@")
    host.ask("add local site.example", f"add --for {BOB} lax lax.example", "add barred stolen")
    for sender in (CARL, FRIEND, "a@site.example", "a@lax.example"):
        assert said(host, sender, login="carl") == "accept"
    assert said(host, "pest@example.org", login="pest") == SENDER
    assert said(host, CARL, login="pest", headers=["From: pest@one.example"]) == SENDER
    assert said(host, "pest@example.org", login="pest", client="198.51.100.1") == "accept"
    assert "Account is blocked" in said(host, login="stolen", to=["postmaster@victim.example"])


def test_aliases(host):
    aliases = host.write("virtual", f"info@shop.example {BOB}\nbroken@shop.example\nteam@shop.example {BOB}, {CARL}\n")
    api = Api(host, f"aliases = hash:{aliases}")
    assert "virtual:2: this alias is skipped" in host.run("config", "check").stderr
    host.run("add", "local", "one.example", "--for", BOB)
    to = ["Info+x@shop.example", "team@shop.example", "broken@shop.example", "new@shop.example"]
    assert offer(host, "ann@one.example", to=to).reached == to[1:]
    bob, carl = (api.token(name, "--for", scope) for name, scope in (("bob", BOB), ("carl", CARL)))
    [record] = wait_for(lambda: api.items(bob, "/v1/audit"), "the record")
    assert (record["recipient"], record["mailbox"], record["for"]) == (to[0], "bob+x@example.org", BOB)
    assert api.get(bob, "/v1/why", query=record["reference"])["action"] == "reject"
    assert api.items(carl, "/v1/audit") == [] and api.get(carl, "/v1/why", 404, query=record["reference"])
    assert api.get(bob, "/v1/check", address="ann@one.example", as_="from")["action"] == "reject"

    aliases.write_text(f"new@shop.example {BOB}\n")
    host.run("reload")
    assert offer(host, "ann@one.example", to=to).reached == to[:3]
    os.rename(aliases, f"{aliases}.db")
    assert f"bloomgate.conf:3: aliases: cannot open {aliases}" in host.error("config", "check")
    assert "error" in host.ask("reload")[0] and offer(host, "ann@one.example", to=to).reached == to[:3]
    host.configure(f"aliases = {aliases}.db")
    assert "postmap reads" in host.error("config", "check")


def test_routed_addresses(host):
    start(host, "[list inside]\ncheck = recipient\n[list spam]")
    host.ask("add inside all@example.org", "add spam one.example", "add spam relay.example", "add spam /^pills[0-9]+@/")
    host.ask(f"add --for {BOB} local two.example", f"add --for {BOB} allow one.example")
    host.ask("except spam good.example", "add --for mx.example.org allow two.example")
    hops = "%mx.example.org" * 9
    for routed in ("all%example.org", "example.org!all", '"all@example.org"', f"all+x%example.org{hops}"):
        assert "Recipient is blocked" in said(host, to=[f"{routed}@mx.example.org"], client=ELSEWHERE)
    senders = ("a%one.example@x.example", "a%one.example@good.example", "a%partner.example@relay.example")
    senders += ("a%good.example@relay.example", "pills1%x.example@y.example", "SRS0=h=TT=x.example=pills1@y.example")
    assert host.actions(*senders) == ["reject"] * 6
    host.run("except", "spam", senders[0])
    assert host.actions(senders[0]) == ["accept"]
    for sender in ("a@one.example", "a@two.example"):
        assert said(host, sender, to=["bob%example.org@mx.example.org"], client=ELSEWHERE) == SENDER
    assert said(host, "a@two.example", to=["carl%example.org@mx.example.org"], client=ELSEWHERE) == "accept"


@pytest.mark.parametrize("action", ["quarantine", "tempfail", "tag"])
def test_mail_that_is_stopped_for_another_has_a_record_that_tells_nothing(host, action):
    api = Api(host, f"[list bobs]\naction = {action}\ncheck = from")
    host.run("add", "bobs", "ann*@one.example", "--for", BOB, "--reason", "her ex")
    dora = api.token("dora", "--for", DORA)
    offer(host, BOUNCES, to=[BOB, DORA], headers=["From: ann@one.example"])
    shared, own = host.rows("audit")
    assert [(row["recipient"], row["action"]) for row in (own, shared)] == [(BOB, action), (DORA, action)]
    assert shared["because_of"] == own["reference"] and own["reference"] in host.run("why", shared["reference"]).stdout
    seen = [api.items(dora, "/v1/audit"), *(api.get(dora, "/v1/why", query=q) for q in (shared["reference"], BOUNCES))]
    assert len(seen[0]) == 1 and not any(secret in json.dumps(seen) for secret in ("bob", "ann*", "her ex"))
    assert api.items(dora, "/v1/audit", list="bobs") == []
    api.get(dora, "/v1/why", 404, query=own["reference"])
