"""Lists of clients, HELO names and logins, patterns, maps, order and exemptions, through the daemon."""

import pytest
from rig import wait_for
from whole_mail import BOB, CARL, FRIEND, offer, said

ANN = "ann@spam.example"
SENDER, CLIENT, ACCOUNT, RECIPIENT = (
    f"550 5.7.1 {who} is blocked" for who in ("Sender", "Client", "Account", "Recipient")
)


def started(host, settings=""):
    host.configure(settings)
    host.start()
    return host


def matched(host, address, *flags):
    [row] = host.rows("check", address, *flags)
    return row["entry"]


@pytest.mark.parametrize("by_hand", [True, False])
def test_the_longest_prefix_decides(host, by_hand):
    started(host, "[list nets]\ncheck = client")
    listed, excepted = ["192.0.2.0/24", "192.0.2.130", "2001:db8::/32"], ["192.0.2.128/25", "2001:db8:1::/48"]
    if by_hand:
        host.run("add", "nets", *listed)
        host.run("except", "nets", *excepted)
    else:
        host.load("nets", "\n".join(listed + [f"!{network}" for network in excepted]) + "\n")
    for client in ("192.0.2.0", "192.0.2.127", "192.0.2.130", "::ffff:192.0.2.7", "2001:DB8:0:ffff::1"):
        assert said(host, client=client) == CLIENT, client
    for client in ("192.0.2.128", "192.0.3.0", "192.0.1.255", "2001:db8:1::1", "2001:db9::", "::c000:207"):
        assert said(host, client=client) == "accept", client
    assert "192.0.2.0/24" in host.run("why", "192.0.2.7", status=(0, 1)).stdout


def test_a_match_on_the_clients_name_ends_the_search(host):
    started(host, "[list nets]\ncheck = client")
    host.run("add", "nets", "192.0.2.0/24", "dynamic.example")
    host.run("except", "nets", "good.example")
    assert said(host, name="mx.good.example") == "accept"
    assert said(host, name="mx.other.example") == CLIENT
    assert said(host, name="A.Dynamic.Example", client="198.51.100.1") == CLIENT
    assert said(host, client="198.51.100.1") == "accept"
    host.run("add", "nets", "unknown")
    assert said(host, client="198.51.100.1") == CLIENT
    assert said(host, client="198.51.100.1", name="mx.other.example") == "accept"


def test_a_client_list_can_allow(host):
    started(host, "[list partners]\ncheck = client\naction = allow")
    host.run("add", "local", ANN)
    host.run("add", "partners", "198.51.100.0/24")
    assert [said(host, ANN, client=client) for client in ("198.51.100.1", "192.0.2.7")] == ["accept", SENDER]


def test_helo_names(host):
    started(host, "[list names]\ncheck = helo")
    host.run("add", "names", "bad.example", "localhost", "[192.0.2.9]", "dsl-*.isp.example", "/^win-[0-9]+$/")
    for helo in ("MX.Bad.Example", "localhost", "[192.0.2.9]", "dsl-7.isp.example", "WIN-42"):
        assert said(host, helo=helo) == CLIENT, helo
    for helo in ("notbad.example", "[192.0.2.90]", "isp.example", "win-x"):
        assert said(host, helo=helo) == "accept", helo
    assert said(host, helo="localhost", login="ann") == "accept"
    host.run("add", "allow", FRIEND)
    host.dns.spf("good.example", "+all")
    assert said(host, helo="localhost") == "accept"


def test_a_barred_login_is_spared_by_nothing(host):
    started(host, "trusted-networks = 192.0.2.0/24\n[list barred]\ncheck = login")
    host.run("add", "barred", "Ann", "b.ob@gmail.com", "temp-*")
    host.run("add", "allow", FRIEND)
    assert [said(host, login=login) for login in ("aNN", "b.ob@gmail.com", "temp-1")] == [ACCOUNT] * 3
    assert [said(host, login=login) for login in ("", "anna", "ann@example.org", "bob@gmail.com")] == ["accept"] * 4


def test_the_audit_record_has_the_connection(host):
    started(host, "[list barred]\ncheck = login\n[list names]\ncheck = helo")
    host.run("add", "barred", "ann")
    host.run("add", "names", "bad.example")
    said(host, login="ann", name="pc.example", helo="pc")
    [record] = wait_for(lambda: host.rows("audit"), "the refusal is audited")
    assert [record[key] for key in ("client_name", "helo", "login", "queue_id")] == ["pc.example", "pc", "ann", None]


@pytest.mark.parametrize(
    "name, entry, cause",
    [
        ("nets", "192.0.2.7/24", "host bits"),
        ("nets", "192.0.2.0/33", "prefix"),
        ("nets", "8.0.0.0/7", "--allow-wide"),
        ("nets", "2000::/15", "--allow-wide"),
        ("nets", ANN, "not an entry"),
        ("local", "192.0.2.7", "IP address"),
        ("local", "/(ann/", "missing closing parenthesis"),
        ("local", f"/{'a' * 4096}/", "4 KiB"),
        ("local", "*", "--allow-wide"),
        ("local", "/@gmail/", "--allow-wide"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_and_wide_entries_are_refused(host, name, entry, cause):
    host.configure("[list nets]\ncheck = client")
    assert cause in host.error("add", name, entry)


def test_what_patterns_see(host):
    started(host)
    host.run("add", "local", "*Promo*@*.example", "sales-??@example.com", r"/^a\.b\+x@gmail\.com$/", "<>")
    for sender in ("BIGPROMO1@a.example", "x+promo@a.example", "sales-12@example.com", "A.b+x@gmail.com", ""):
        assert said(host, sender) == SENDER, sender
    for sender in ("promo@a.example.net", "sales-123@example.com", "ab+x@gmail.com", "a.b@gmail.com"):
        assert said(host, sender) == "accept", sender
    assert matched(host, "promo@a.example") == "*Promo*@*.example"
    assert said(host, "promo" + "x" * 600 + "@a.example") == SENDER


def test_the_order_within_a_list(host):
    started(host)
    host.load("spam", "/n@spam/\n/^ann@/\n", "--patterns")
    host.run("add", "spam", "*", "--allow-wide")
    assert [matched(host, sender) for sender in (FRIEND, ANN)] == ["*", "/n@spam/"]
    assert said(host, "") == SENDER
    steps = [
        ("add", "/spam.ex/", "/spam.ex/"),
        ("add", "/ann@sp/", "/spam.ex/"),
        ("add", "spam.example", "spam.example"),
        ("except", "an?@spam.example", None),
        ("add", ANN, ANN),
    ]
    for verb, entry, decider in steps:
        host.run(verb, "spam", entry)
        assert (matched(host, ANN), said(host, ANN)) == (decider, SENDER if decider else "accept"), entry


def test_a_feeds_pattern_can_be_removed_by_hand(host):
    started(host)
    host.load("spam", "/^ann@spam/\n/^eve@spam/\n", "--patterns")
    host.run("remove", "spam", "/^ann@spam/")
    assert [said(host, sender) for sender in (ANN, "eve@spam.example")] == ["accept", SENDER]
    host.run("forget", "spam", "/^ann@spam/")
    assert said(host, ANN) == SENDER


def test_a_runaway_pattern_defers(host):
    started(host)
    host.run("add", "local", "/^(a+)+[0-9]@/")
    assert said(host, "a" * 50 + "@b1.example").startswith("451 4.3.0")
    assert said(host, "aaa1@b.example") == SENDER


MAP_RULES = [
    (None, "reject", SENDER),
    ("REJECT Go away", "reject", "550 5.7.1 Go away"),
    ("554 5.7.9 Not here", "reject", "554 5.7.9 Not here"),
    ("450 5.1.8 Later", "tempfail", "450 4.1.8 Later"),
    ("521 No", "reject", "521 5.7.1 No"),
    ("ERROR:5.7.0:553 Never", "reject", "553 5.7.0 Never"),
    ("DEFER Busy", "tempfail", "451 4.7.1 Busy"),
    ("DISCARD", "discard", "discard"),
    ("HOLD look", "quarantine", "hold"),
    ("WARN", "log", "accept"),
    ("PREPEND X-Note: odd", "tag", "accept"),
    *((word, "accept", "accept") for word in ("OK", "RELAY", "permit", "12345", "DUNNO", "SKIP")),
]


def test_each_entry_of_a_map_has_its_own_action(host):
    started(host, "[list access]\naction = map")
    host.run("add", "access", "spam.example", "--do", "REJECT wider")
    for number, (rule, action, result) in enumerate(MAP_RULES):
        sender = f"user{number}@spam.example"
        host.run("add", "access", sender, *(("--do", rule) if rule else ()))
        [row] = host.ask(f"check {sender}")
        assert (row["action"], said(host, sender)) == (action, result), rule
        assert row["reply"] == (result if result[0].isdigit() else None)
    assert "cannot" in host.error("add", "access", ANN, "--do", "REDIRECT bob@example.org")
    assert "map" in host.error("add", "local", ANN, "--do", "HOLD")


def test_a_header_is_prepended_whatever_other_lists_do(host):
    started(host, "[list access]\naction = map\n[list held]\naction = quarantine")
    host.run("add", "access", ANN, "--do", "PREPEND X-Note: odd")
    host.run("add", "held", ANN)
    fate = offer(host, ANN, to=[BOB, CARL])
    assert (fate.headers, fate.held) == (["X-Note: odd"], True)


def test_a_group_reaches_the_reply_as_printable_text(host):
    started(host, "[list access]\naction = map")
    host.load("access", "/^(.*)@spam\\.example$/ REJECT No $1 here\n", "--format", "pcre")
    assert said(host, ANN) == "550 5.7.1 No ann here"
    assert said(host, "100%s@spam.example") == "550 5.7.1 No 100%%s here"
    for local in ('"a\r250 ok"', "\x1b[2Jé", "x" * 900):
        reply = offer(host, f"{local}@spam.example").refusals[BOB]
        assert reply.startswith("550 5.7.1 No ") and reply.isascii() and reply.isprintable() and len(reply) < 510


def test_a_map_of_recipients_discards_one_alone(host):
    started(host, "[list boxes]\naction = map\ncheck = recipient")
    host.run("add", "boxes", BOB, "--do", "DISCARD")
    fate = offer(host, to=[BOB, CARL])
    assert (fate.reached, fate.refusals) == ([CARL], {})


def test_after(host):
    started(host, "[list one]\naction = map\n[list two]\nafter = one\n[list three]\nafter = two")
    host.run("add", "three", "spam.example")
    ends = {"OK": "accept", "DEFER Busy": "451 4.7.1 Busy", "DISCARD": "discard"}
    for rule, result in (ends | dict.fromkeys(("DUNNO", "HOLD", "WARN"), SENDER)).items():
        host.run("add", "one", ANN, "--do", rule)
        assert said(host, ANN) == result, rule
    host.run("except", "one", ANN)
    assert said(host, ANN) == SENDER
    host.run("add", "one", ANN, "--do", "OK")
    host.run("add", "local", ANN)
    assert said(host, ANN) == SENDER


def test_a_list_in_shadow_mode_is_only_audited(host):
    started(host, "[list trial]\naction = map\nshadow = yes\n[list later]\nafter = trial\naction = tempfail")
    host.run("add", "trial", "spam.example")
    assert said(host, ANN) == "accept"
    [record] = wait_for(lambda: host.rows("audit"), "the verdict is audited")
    assert (record["list"], record["action"], record["shadow"]) == ("trial", "reject", True)
    host.run("add", "later", "spam.example")
    host.run("add", "trial", "eve@spam.example", "--do", "OK")
    assert [said(host, sender)[:3] for sender in (ANN, "eve@spam.example")] == ["451", "451"]


@pytest.mark.parametrize(
    "settings, cause",
    [
        ("[list a]\nafter = b\n[list b]\nafter = a", "loop"),
        ("[list a]\nafter = a", "loop"),
        ("[list a]\ncheck = helo\naction = allow", "allow"),
        ("[list a]\ncheck = client envelope", "check"),
        ("[list a]\nexempt = friends", "friends"),
        ("[list a]\nexempt = port:70000", "port"),
        ("[list a]\nexempt = none trusted", "none"),
        ("[list a]\nfor = bob@", "bob@"),
    ],
)
def test_mistakes_in_a_section(host, settings, cause):
    host.configure(settings)
    assert cause in host.error("add", "local", ANN)


WAYS = {
    "trusted": {"client": "198.51.100.1"},
    "authenticated": {"login": "ann"},
    "allowed": {"sender": "boss@spam.example"},
    "203.0.113.0/24": {"client": "203.0.113.9"},
    "2001:db8::/32": {"client": "2001:db8::9"},
    "port:587": {"port": 587},
}


@pytest.mark.parametrize("exempt", [None, "none", "local", *WAYS, "allowed port:587"])
def test_a_list_spares_exactly_what_it_exempts(host, exempt):
    started(host, "trusted-networks = 198.51.100.0/24\n[list spam]\n" + (f"exempt = {exempt}" if exempt else ""))
    host.run("add", "spam", "spam.example")
    host.run("add", "allow", "boss@spam.example")
    spared = {way for way, mail in WAYS.items() if said(host, **{"sender": ANN, **mail}) == "accept"}
    assert spared == set((exempt or "trusted authenticated allowed").split()) & set(WAYS)
    assert [said(host, ANN, to=[to]) for to in (BOB, "postmaster@example.org")] == [SENDER, "accept"]


def test_the_configuration_in_parts(host):
    (host.root / "bloomgate.conf.d").mkdir()
    host.write("bloomgate.conf.d/10-first.conf", "[list one]\naction = tempfail\n")
    host.write("bloomgate.conf.d/20-second.conf", "[list two]\nafter = one\n")
    host.write("bloomgate.conf.d/20-second.conf.bak", "no setting\n")
    started(host)
    host.run("add", "one", ANN)
    host.run("add", "two", "spam.example")
    assert [said(host, sender)[:3] for sender in (ANN, "eve@spam.example")] == ["451", "550"]


@pytest.mark.parametrize("by_hand", [True, False])
def test_a_list_outlives_its_section(host, by_hand):
    host.configure("[list soft]\naction = tag\n[list gone]\ncheck = recipient\n[list own]\nfor = example.org")
    for name, entry in (("soft", ANN), ("gone", CARL), ("own", "own.example")):
        if by_hand:
            host.run("add", name, entry)
        else:
            host.load(name, entry + "\n")
    started(host)
    assert offer(host, ANN).headers[0].startswith("X-Bloomgate: listed; list=soft")
    assert (said(host, CARL), said(host, to=[CARL])) == ("accept", RECIPIENT)
    assert [said(host, "x@own.example", to=[to]) for to in (BOB, "dora@other.example")] == [SENDER, "accept"]


def test_a_section_overrides_the_options(host):
    host.run("add", "soft", ANN, "--create", "--action", "tag")
    assert host.actions(ANN) == ["tag"]
    host.configure("[list soft]\naction = discard")
    host.run("add", "soft", "eve@spam.example")
    assert host.actions(ANN) == ["discard"]
    host.configure("[list soft]\nmessage = No")
    assert host.actions(ANN) == ["tag"]
    assert "soft" in host.error("add", "soft", "192.0.2.7", "--create", "--check", "client")


def test_more_wrappers(host):
    started(host)
    host.run("add", "local", ANN)
    for form in ("box+SRS=Ab1cD=XY=spam.example={}@relay.example", "prvs={}=0123abcdef@spam.example"):
        assert [said(host, form.format(user)) for user in ("ann", "eve")] == [SENDER, "accept"], form


def test_the_delimiter_is_for_recipients_alone(host):
    started(host, "recipient-delimiter = -\n[list gone]\ncheck = recipient")
    host.run("add", "gone", CARL)
    host.run("add", "local", ANN)
    host.run("add", "local", "one.example", "--for", BOB)
    assert said(host, to=["carl-shop@example.org"]) == RECIPIENT
    assert said(host, to=["carl+shop@example.org"]) == "accept"
    assert [said(host, sender) for sender in ("ann+x@spam.example", "ann-x@spam.example")] == [SENDER, "accept"]
    assert said(host, "x@one.example", to=["bob-shop@example.org"]) == SENDER
    assert said(host, ANN, to=["postmaster-x@example.org"]) == "accept"
