"""`import postfix` and Postfix's table formats, held against real Postfix."""

import contextlib
import json
import os
import random
import re
import runpy
import smtplib
import subprocess

import pytest
from rig import PROJECT, as_lines, need_root, unused_port

instances = runpy.run_path(str(PROJECT / "tests/e2e/mta/instances.py"))
sites = runpy.run_path(str(PROJECT / "tests/e2e/mta/random_sites.py"))
Postfix, UNPACKED, Mail, RandomSite = instances["Postfix"], instances["UNPACKED"], sites["Mail"], sites["RandomSite"]

USUAL_SEEDS = 3
SEEDS = range(int(os.environ.get("IMPORT_SEEDS", USUAL_SEEDS)))
BASE = f"""
    mynetworks = {sites["TRUSTED"]}
    smtpd_sasl_auth_enable = yes
    inet_protocols = all
    mydestination = mx.example.org
    local_recipient_maps =
    notify_classes =
    """


def write_tables(host, mta, tables):
    """Tables are named TYPE:PATH."""
    for name, text in tables.items():
        os.utime(host.write(name.split(":", 1)[1], text), (0, 0))
        if name.startswith("hash:"):
            assert mta.tool("postmap", name).returncode == 0


@contextlib.contextmanager
def running(host, tables, settings, services="", milter=""):
    need_root("the tests with real Postfix and Sendmail")
    host.configure(f"[control]\npolicy = inet:127.0.0.1:{unused_port()}")
    text = BASE + as_lines(f"{name} = {value}" for name, value in settings.items())
    mta = Postfix(host.root / "mta", milter, text, services=services)
    try:
        host.env |= mta.env | {"PATH": f"{UNPACKED}/usr/sbin:/usr/bin:/bin"}
        write_tables(host, mta, tables)
        # An smtpd that started before its tables were made goes on failing.
        mta.restart()
        yield mta
    finally:
        mta.stop()


def run_import(host, mta, *flags):
    return host.run("import", "postfix", "--postfix", mta.root, *flags).stdout


def run_commands(host, mta, report):
    """As a postmaster would, by pasting them into a shell."""
    commands = [line for line in report.splitlines() if line.startswith(("  postconf ", "  postmap "))]
    subprocess.run(["sh", "-ec", "\n".join(commands)], env=host.env, check=True, capture_output=True)
    mta.restart()
    return commands


def settings_of(mta):
    return mta.tool("postconf", "-n").stdout + mta.tool("postconf", "-P").stdout


def replies(port, mail):
    with smtplib.SMTP(timeout=20, local_hostname="rig.example") as smtp:
        address = f"IPV6:{mail.client}" if ":" in mail.client else mail.client
        names = f"NAME={mail.name or '[UNAVAILABLE]'} REVERSE_NAME={mail.reverse_name}"
        login = f" LOGIN={mail.login}" if mail.login else ""
        yield smtp.connect("127.0.0.1", port)
        yield smtp.docmd("XCLIENT", f"ADDR={address} {names}{login}")
        yield smtp.ehlo(mail.helo)
        yield smtp.docmd("MAIL", f"FROM:<{mail.sender}>")
        for recipient in mail.recipients:
            yield smtp.docmd("RCPT", f"TO:<{recipient}>")
        try:
            yield smtp.data(f"From: <{'virus' if mail.has_virus else 'clean'}@header.example>\r\n\r\nHello.\r\n")
        except smtplib.SMTPDataError as refusal:
            yield refusal.smtp_code, refusal.smtp_error


def fate(mta, mail, port=None):
    """Each reply's code, the queue that the mail is in, and the rules that the replies or the queue file name."""
    codes, texts, queue = [], b"", None
    for code, text in replies(port or mta.port, mail):
        codes.append(code)
        texts += text + b" "
    for path in [*mta.queue.glob("incoming/*"), *mta.queue.glob("hold/*")]:
        if os.access(path, os.X_OK):
            queue, texts = path.parent.name, texts + mta.tool("postcat", "-eh", path).stdout.encode()
            path.unlink()
    return codes, queue, re.findall(rb"rule\d+\w*", texts)


def start_neighbour(second, policy):
    """Another milter, which like a virus scanner decides at the end of a message, and another policy service."""
    second.configure(f"socket-mode = 0666\n[control]\npolicy = unix:{policy}")
    second.load("viruses", "virus@header.example\n", "--check", "headers")
    second.load("grey", "info@good.example\n", "--action", "tempfail")
    second.start()
    return f"unix:{second.milter}"


def is_routed(mail):
    return any(re.search("[%!]", recipient) for recipient in mail.recipients)


def is_trusted_to_route(mail):
    """A list cannot give the class of a host on the way, so nothing keeps a client that may relay from doing so."""
    return mail.client.startswith("198.51.100.") and any("!v@" in recipient for recipient in mail.recipients)


def assert_same_fates(mails, before, after, site):
    for mail, old, new in zip(mails, before, after, strict=True):
        if is_trusted_to_route(mail):
            continue
        # For a routed recipient a list may be stricter than its table, and must not relay what the table did not.
        relays_more = any(ours == 250 != theirs for theirs, ours in zip(old[0][4:-1], new[0][4:-1], strict=False))
        assert not relays_more if is_routed(mail) else new == old, f"{mail}\n{old}\n{new}\n{json.dumps(site, indent=1)}"


@pytest.mark.parametrize("seed", SEEDS)
def test_every_mail_meets_the_same_fate(host, new_host, seed):
    site = RandomSite(random.Random(seed), host.root)
    settings = site.settings() | {"smtpd_delay_reject": "no" if seed % 3 == 2 else "yes"}
    settings["header_checks"] = "regexp:{{/^X-Hold:/ HOLD}}"
    ports = {"smtp": None, "submission": unused_port()}
    service = f"127.0.0.1:{ports['submission']} inet n - n - - smtpd {site.overrides()}"
    first, edited = site.texts(), site.texts()
    mails = [site.mail() for _ in range(40)]

    def fates():
        return [fate(mta, mail, ports[mail.service]) for mail in mails]

    milter = start_neighbour(new_host(), host.root / "second.sock")
    with running(host, edited, settings, service, milter) as mta:
        expected_after_edits = fates()
        write_tables(host, mta, first)
        mta.restart()
        expected, original = fates(), settings_of(mta)

        rows = host.rows("import", "postfix", "--postfix", mta.root, "--dry-run")
        assert {row["map"] for row in rows if row.get("moved") is False} <= {"inline:{two.example=OK}"}
        assert len({row["list"] for row in rows if row.get("moved")}) == len(site.tables)
        assert {row["check"] for row in rows if row.get("moved")} == {f"check_{name}_access" for name in sites["KEYS"]}
        host.start()
        run_commands(host, mta, run_import(host, mta))
        assert "check_sasl_access" not in settings_of(mta)
        assert_same_fates(mails, expected, fates(), [settings, service, first])

        for table, text in edited.items():
            host.write(table.split(":", 1)[1], text)
        host.run("update")
        assert_same_fates(mails, expected_after_edits, fates(), [settings, service, edited])

        run_commands(host, mta, run_import(host, mta, "--revert"))
        assert settings_of(mta) == original
        host.stop()
        assert [fate(mta, mail, ports[mail.service]) for mail in mails[:10]] == expected_after_edits[:10]
    assert len({str(outcome) for outcome in expected}) > 5 or seed >= USUAL_SEEDS


def test_routed_recipients_and_unverified_names(host):
    ours, names = f"hash:{host.root}/ours", f"hash:{host.root}/names"
    tables = {ours: "example.org OK\nall@example.org REJECT\nheld@example.org HOLD\n", names: "friend.example OK\n"}
    relay = f"check_reverse_client_hostname_access {names}, check_recipient_access {ours}, reject_unauth_destination"
    routes = ("all%example.org@mx.example.org", '"held@example.org"@mx.example.org.', "v%elsewhere.example@example.org")
    mails = [Mail(recipients=(to,)) for to in ("bob@example.org", *routes, *sites["FOREIGN"])]
    mails.append(Mail(recipients=("bob@elsewhere.example",), name="", reverse_name="friend.example"))
    with running(host, tables, {"smtpd_relay_restrictions": relay}) as mta:
        before = [fate(mta, mail) for mail in mails]
        host.start()
        run_commands(host, mta, run_import(host, mta))
        assert [fate(mta, mail) for mail in mails] == before
    assert [codes[4] for codes, _, _ in before] == [250, 554, 250, 554, 554, 554, 554, 451]


def test_a_class_guards_its_address_on_every_route_and_a_stopped_daemon_opens_nothing(host):
    guarded, insiders = f"hash:{host.root}/guarded", f"hash:{host.root}/insiders"
    tables = {guarded: "all@example.org insiders\nelsewhere.example insiders\n", insiders: "boss@example.org OK\n"}
    settings = {
        "smtpd_restriction_classes": "insiders",
        "insiders": f"check_sender_access {insiders}, reject",
        "smtpd_relay_restrictions": f"check_recipient_access {guarded}, reject_unauth_destination",
        "smtpd_policy_service_default_action": "DUNNO",
        "smtpd_policy_service_try_limit": "1",
    }
    routes = ("all%example.org@mx.example.org", "example.org!all@[127.0.0.1]", "v%elsewhere.example@example.org")
    mails = [Mail(sender, (to,)) for sender in ("ann@good.example", "boss@example.org") for to in routes]
    with running(host, tables, settings) as mta:
        before = [fate(mta, mail) for mail in mails]
        run_commands(host, mta, run_import(host, mta))
        assert fate(mta, Mail(recipients=("all@example.org",)))[0][4] == 450
        host.start()
        assert [fate(mta, mail) for mail in mails] == before
        assert "need no change" in run_import(host, mta)
    assert [codes[4] for codes, _, _ in before] == [554, 554, 554, 250, 250, 554]


def test_it_names_a_table_that_the_timer_cannot_read(host, nobody):
    table = f"pcre:{host.root}/helos"
    with running(host, {table: ""}, {"smtpd_helo_restrictions": table}) as mta:
        (host.root / "helos").chmod(0o640)
        host.give_state(nobody)
        assert f"nobody cannot read {host.root}/helos" in host.run("import", "postfix", "--postfix", mta.root).stderr


def test_an_allow_skips_a_dns_blocklist_and_never_relays(host):
    """The recipe in docs/recipes.md. A table stands in for the blocklist, which would ask the machine's resolver."""
    recipe = re.search(r"check_policy_service \{.*list:allow \}", (PROJECT / "docs/recipes.md").read_text())[0]
    with running(host, {}, {}) as mta:
        port = re.search(r"policy = (.*)", host.config.read_text())[1]
        asks = recipe.replace("inet:127.0.0.1:8897", port)
        mta.tool("postconf", "-e", f"smtpd_relay_restrictions = {asks}, reject_unauth_destination")
        mta.tool("postconf", "-e", f"smtpd_recipient_restrictions = {asks}, check_client_access static:REJECT")
        mta.restart()
        host.dns.spf("one.example", "ip4:203.0.113.9 -all")
        host.run("add", "allow", "gran@one.example", "--for", "bob@example.org")
        host.run("add", "allow", "boss@one.example")
        host.start()
        mails = [Mail("gran@one.example", ("bob@example.org", "carl@example.org"))]
        mails += [Mail("gran@one.example", client="192.0.2.1"), Mail("boss@one.example", tuple(sites["FOREIGN"]))]
        assert [fate(mta, mail)[0][4:-1] for mail in mails] == [[250, 554], [554], [554] * 3]


@pytest.mark.parametrize("kind", ["pcre", "regexp", "cidr"])
def test_a_table_answers_as_postmap_does(host, kind):
    check = "client" if kind == "cidr" else "envelope"
    values = sites["ADDRESSES"] if kind == "cidr" else [f"{a}@{b}" for a in sites["LOCALS"] for b in sites["DOMAINS"]]
    with running(host, {}, {}) as mta:
        mta.stop()
        for seed in range(12):
            text = RandomSite(random.Random(seed)).table_text(kind, check, 12, ["REJECT [RULE]"])
            host.load("table", text, "--format", kind, "--action", "map", "--check", check, "--allow-wide", "--force")
            answers = mta.tool("postmap", "-q", "-", f"{kind}:{host.root}/feed", stdin=as_lines(values)).stdout
            theirs = {line.split("\t")[0]: re.findall(r"\[rule.*\]", line) for line in answers.splitlines()}
            rows = host.rows("check", "--as", check, *values)
            ours = {row["address"]: re.findall(r"\[rule.*\]", row["reply"]) for row in rows if row["list"]}
            assert ours == theirs, text


POSIX = [
    r"/^a+?b/",
    r"/^\d/",
    r"/^\D/",
    r"/^\d/i",
    r"/[\.]x/",
    r"/[]x]@/",
    r"/\<b\>/",
    r"/^(a|b)\1/",
    r"/^a{,1}b/",
    r"/^[[:digit:][.-.]]+@/",
    r"/^a\{2\}/x",
    r"/^\(a\|b\)+/x",
    r"/^A/i",
    r"/^a/!/b/",
    r"/a)/",
    r"/^(?i)a/",
]


def test_posix_expressions_keep_their_meaning(host):
    values = [f"{local}@x.example" for local in "a aa aab b d 1 1-2 a.x x a-b a+ bb".split()]
    with running(host, {}, {}) as mta:
        mta.stop()
        for pattern in POSIX:
            host.load("table", f"{pattern} REJECT\n", "--format", "regexp", "--allow-wide", "--force")
            answers = mta.tool("postmap", "-q", "-", f"regexp:{host.root}/feed", stdin=as_lines(values)).stdout
            ours = [value for value, action in zip(values, host.actions(*values), strict=True) if action == "reject"]
            assert ours == answers.split()[::2], pattern


STAYING = [
    ("check_sender_access mysql:/etc/postfix/senders.cf", "", "not a text file"),
    ("check_sender_mx_access texthash:ROOT/foes", "", "not told"),
    ("check_sender_access pcre:ROOT/classes", "", "choose the restriction"),
    ("check_reverse_client_hostname_access texthash:ROOT/lenient", "", "can permit"),
    ("check_sender_access ${stress?{texthash:ROOT/foes}:{texthash:ROOT/lenient}}", "", "under stress"),
    ("check_sender_access texthash:ROOT/foes", "-o recipient_delimiter=-", "different ways"),
]


def test_what_would_change_a_fate_stays_and_holds_nothing_back(host):
    tables = {"foes": "one.example REJECT", "classes": "/^(.*)@/ $1", "lenient": "one.example permit_mynetworks"}
    with running(host, {f"text:{name}": text for name, text in tables.items()}, {}) as mta:
        mta.stop()
        main, master = ((mta.root / name).read_text() for name in ("main.cf", "master.cf"))
        for restrictions, options, reason in STAYING:
            value = f"{restrictions}, check_sasl_access texthash:ROOT/foes".replace("ROOT", str(host.root))
            mta.write("main.cf", f"{main}smtpd_sender_restrictions = {value}")
            mta.write("master.cf", f"{master}10025 inet n - n - - smtpd {options}")
            stays, moves, change = host.rows("import", "postfix", "--postfix", mta.root, "--dry-run")
            assert reason in stays["reason"] and moves["moved"], restrictions
            assert change["value"].startswith(value.split(", check_sasl")[0] + ", check_policy_service")
        mta.write("main.cf", f"{main}smtpd_helo_restrictions = texthash:{host.root}/foes, hash:{host.root}/missing")
        assert "missing" in host.error("import", "postfix", "--postfix", mta.root)
    assert not (host.root / "bloomgate.conf.d").exists() and not host.state.exists()


def test_the_dry_run_names_the_lines_that_never_match(host):
    helos = f"hash:{host.root}/helos"
    text = b"*.* REJECT\nlocalhost. REJECT\nold.example REJECT Gr\xfc\xdfe\n"
    text += b"old.example HOLD Gr\xc3\xbc\xc3\x9fe\n.a.example OK\n"
    with running(host, {helos: text}, {"smtpd_helo_restrictions": helos}) as mta:
        row = host.rows("import", "postfix", "--postfix", mta.root, "--dry-run")[0]
        assert row["entries"] == 3 and [idle["line"] for idle in row["never_matched_lines"]] == [3, 5]
        mails = [Mail(helo=name) for name in ("*.*", "localhost.", "localhost", "old.example", "b.a.example")]
        before = [fate(mta, mail) for mail in mails]
        host.start()
        run_commands(host, mta, run_import(host, mta))
        assert [fate(mta, mail) for mail in mails] == before
    assert [queue for _, queue, _ in before] == [None, None, "incoming", "hold", "incoming"]


def test_it_can_be_run_again(host):
    first, second = f"hash:{host.root}/first", f"pcre:{host.root}/second"
    tables = {first: "one.example REJECT\nann@two.example OK\n@three.example REJECT\n", second: "/@two/ DISCARD\n"}
    settings = {
        "indexed": "hash:",
        "smtpd_sender_restrictions": f"permit_mynetworks check_sender_access ${{indexed}}{first[5:]}",
    }
    sections, earlier = (host.root / f"bloomgate.conf.d/{name}.conf" for name in ("postfix-tables", "postfix"))
    with running(host, tables, settings) as mta:
        host.configure()
        original = (mta.root / "main.cf").read_text()
        assert "would" in run_import(host, mta, "--dry-run") and not sections.exists() and not host.state.exists()
        earlier.parent.mkdir()
        earlier.write_text(released := "[list postfix-3-sender-first]\naction = map\nexempt = local\n")
        host.configure(f"[control]\npolicy = unix:{host.root}/policy.sock")
        report = run_import(host, mta)
        assert "${indexed}" in report and "first:3: @three.example" in report and run_import(host, mta) == report
        assert (mta.root / "main.cf").read_text() == original and earlier.read_text() == released
        assert len(run_commands(host, mta, report)) == 1

        sections.write_text(written := sections.read_text().replace("exempt = none", "exempt = allowed"))
        assert "need no change" in run_import(host, mta) and sections.read_text() == written
        mta.tool("postconf", "-e", "recipient_delimiter = -", f"smtpd_data_restrictions = check_sender_access {second}")
        assert len(run_commands(host, mta, run_import(host, mta))) == 1 and sections.read_text().startswith(written)
        assert host.rows("check", "--list", "postfix-first", "ann-x@two.example")[0]["action"] == "accept"
        assert "ann@two.example" in host.run("why", "ann-x@two.example", status=(0, 1)).stdout

        host.write("second", "/@(two)/ class_$1\n")
        [command] = run_commands(host, mta, run_import(host, mta))
        assert second in command
        mta.tool("postconf", "-X", "indexed")
        assert "need no change" in run_import(host, mta)
        assert f"permit_mynetworks check_sender_access {first}'" in run_import(host, mta, "--revert")
        host.configure("shadow = yes")
        assert "shadow" in host.error("import", "postfix", "--postfix", mta.root)


def test_it_sets_the_policy_socket_if_none_is_set(host):
    table = f"texthash:{host.root}/senders"
    with running(host, {table: "one.example REJECT\n"}, {"smtpd_sender_restrictions": table}) as mta:
        host.configure()
        report = run_import(host, mta)
    assert report.index("bloomgate-policy.socket") < report.index("{ inet:127.0.0.1:8897, policy_context=list:")
    assert "policy = inet:127.0.0.1:8897" in (host.root / "bloomgate.conf.d/postfix-tables.conf").read_text()
    assert "ListenStream=127.0.0.1:8897" in (PROJECT / "systemd/bloomgate-policy.socket").read_text()
