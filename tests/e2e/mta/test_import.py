"""`import postfix` and Postfix's table formats, held against real Postfix."""

import contextlib
import json
import os
import random
import re
import runpy
import smtplib
import subprocess
import time

import pytest
from rig import PROJECT, as_lines, need_root, unused_port, wait_for

instances = runpy.run_path(str(PROJECT / "tests/e2e/mta/instances.py"))
sites = runpy.run_path(str(PROJECT / "tests/e2e/mta/random_sites.py"))
Postfix, UNPACKED, Mail, RandomSite = instances["Postfix"], instances["UNPACKED"], sites["Mail"], sites["RandomSite"]

USUAL_SEEDS = 3
SEEDS = range(int(os.environ.get("IMPORT_SEEDS", USUAL_SEEDS)))
CONTENT = "Subject: hello\r\n\r\nHello.\r\n"
BASE = f"mynetworks = {sites['TRUSTED']}\nsmtpd_sasl_auth_enable = yes\ninet_protocols = all\n"


@contextlib.contextmanager
def running(host, tables, settings, services=""):
    """Tables are named TYPE:PATH."""
    need_root("the tests with real Postfix and Sendmail")
    host.configure("socket-mode = 0666")
    for name, text in tables.items():
        host.write(name.split(":", 1)[1], text)
    text = BASE + as_lines(f"{name} = {value}" for name, value in settings.items())
    mta = Postfix(host.root / "mta", "", text, services=services)
    try:
        host.env |= mta.env | {"PATH": f"{UNPACKED}/usr/sbin:/usr/bin:/bin"}
        for name in tables:
            if name.startswith("hash:"):
                assert mta.tool("postmap", name).returncode == 0
        # An smtpd that started before its tables were made goes on failing.
        mta.restart()
        yield mta
    finally:
        mta.stop()


def run_commands(host, mta, report):
    """As a postmaster would, by pasting them into a shell."""
    commands = [line for line in report.splitlines() if line.startswith("  postconf ")]
    subprocess.run(["sh", "-ec", "\n".join(commands)], env=host.env, check=True, capture_output=True)
    os.utime(mta.root / "main.cf", (time.time() - 60,) * 2)
    return commands


def offer(port, mail):
    with smtplib.SMTP("127.0.0.1", port, "rig.example", timeout=60) as smtp:
        smtp.ehlo()
        address = f"IPV6:{mail.client}" if ":" in mail.client else mail.client
        login = f" LOGIN={mail.login}" if mail.login else ""
        assert smtp.docmd("XCLIENT", f"ADDR={address} NAME={mail.name or '[UNAVAILABLE]'}{login}")[0] == 220
        smtp.ehlo(mail.helo)
        assert smtp.docmd("MAIL", f"FROM:<{mail.sender}>")[0] == 250
        code, text = smtp.docmd("RCPT", f"TO:<{mail.recipient}>")
        return smtp.data(CONTENT) if code == 250 else (code, text)


def fate(mta, ports, mail):
    """A refusal's class, or where the mail was queued; and the rules that the reply or the headers name."""
    if mail.service == "local":
        assert mta.tool("sendmail", "-f", mail.sender or "<>", mail.recipient, stdin=CONTENT).returncode == 0
        wait_for(lambda: not any(mta.queue.glob("maildrop/*")), "the mail is picked up")
        code, text = 250, b""
    else:
        code, text = offer(ports[mail.service], mail)
    outcome = "discarded" if code == 250 else f"{code // 100}xx"
    for path in [*mta.queue.glob("incoming/*"), *mta.queue.glob("hold/*")]:
        outcome, text = path.parent.name, path.read_bytes()
        path.unlink()
    return outcome, set(re.findall(rb"\[rule [^]]*\]", text))


@pytest.mark.parametrize("seed", SEEDS)
def test_every_mail_meets_the_same_fate(host, seed):
    site = RandomSite(random.Random(seed), one_list=seed % 3 == 2)
    settings = site.settings(host.root)
    lists = [name for name in settings if name.endswith("_restrictions")]
    overrides = site.random.sample(lists, 2)
    ports = {"submission": unused_port()}
    service = f"127.0.0.1:{ports['submission']} inet n - n - - smtpd" + "".join(f" -o {name}=" for name in overrides)
    mails = [site.mail() for _ in range(80)] + [site.mail()._replace(service="local")]
    with running(host, site.tables, settings, service) as mta:
        ports["smtp"] = mta.port
        before = [fate(mta, ports, mail) for mail in mails]
        host.start()
        rows = host.rows("import", "postfix", "--postfix", mta.root, "--dry-run")
        run_commands(host, mta, host.run("import", "postfix", "--postfix", mta.root).stdout)
        mta.tool("postconf", "-e", "non_smtpd_milters = $smtpd_milters")
        mta.restart()
        after = [fate(mta, ports, mail) for mail in mails]
        left = mta.tool("postconf", "-h", *lists).stdout.replace(",", " ").split()

    tables = [row for row in rows if "map" in row]
    assert {row["map"] for row in tables if not row["moved"]} == set(left) & set(site.tables)
    # Where a rule that stayed also refuses a mail, that one answers, with its own text.
    staying = "".join(site.tables[row["map"]] for row in tables if not row["moved"]).encode()
    for mail, old, new in zip(mails, before, after, strict=True):
        if new[0] == old[0] == "5xx" and all(
            rule[:-1].split()[1] in re.findall(rb"rule (\d+)", staying) for rule in new[1]
        ):
            if new[1] or "reject_non_fqdn_helo_hostname" in left:
                continue
        assert new == old, f"{mail}\n{json.dumps(settings, indent=1)}\n{json.dumps(site.tables, indent=1)}"
    assert len({outcome for outcome, _ in before}) > 1 or seed >= USUAL_SEEDS


@pytest.mark.parametrize("kind", ["pcre", "regexp", "cidr"])
def test_a_table_answers_as_postmap_does(host, kind):
    check = "client" if kind == "cidr" else "envelope"
    values = sites["ADDRESSES"] if kind == "cidr" else [f"{a}@{b}" for a in sites["LOCALS"] for b in sites["DOMAINS"]]
    with running(host, {}, {}) as mta:
        mta.stop()
        for seed in range(12):
            text = re.sub(
                r"OK|DUNNO|HOLD|WARN|PREPEND", "REJECT", RandomSite(random.Random(seed)).table_text(kind, check, 12)
            )
            host.load("table", text, "--format", kind, "--action", "map", "--check", check, "--allow-wide", "--force")
            answers = mta.tool("postmap", "-q", "-", f"{kind}:{host.root}/feed", stdin=as_lines(values)).stdout
            theirs = {line.split("\t")[0]: re.findall(r"\[rule .*\]", line) for line in answers.splitlines()}
            rows = host.rows("check", "--as", check, *values)
            ours = {row["address"]: re.findall(r"\[rule .*\]", row["reply"]) for row in rows if row["list"]}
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
    ("check_sender_access hash:ROOT/routes", "", "REDIRECT"),
    ("check_recipient_access hash:ROOT/drops", "", "DISCARD"),
    ("check_sender_access hash:ROOT/friends, reject_unknown_sender_domain", "", "reject_unknown_sender_domain"),
    ("check_sender_access hash:ROOT/foes, check_recipient_access hash:ROOT/drops", "", "can discard"),
    ("check_sender_access hash:ROOT/foes, check_policy_service unix:policy", "", "can discard"),
    ("warn_if_reject check_sender_access hash:ROOT/foes", "", "warn_if_reject"),
    ("permit_tls_clientcerts, check_sender_access hash:ROOT/foes", "", "can permit"),
    ("check_sender_mx_access hash:ROOT/foes", "", "check_sender_mx_access"),
    ("check_sender_access hash:ROOT/missing", "", "cannot be read"),
    ("check_helo_access pcre:ROOT/shouts", "", "case"),
    ("check_sender_access hash:ROOT/foes", "-o smtpd_milters=", "does not run this milter"),
    ("check_sender_access hash:ROOT/foes", "-o receive_override_options=no_milters", "does not run this milter"),
    ("check_sender_access hash:ROOT/foes", "-o smtpd_data_restrictions=$smtpd_sender_restrictions", "refers to"),
    ("permit_mynetworks, check_sender_access hash:ROOT/foes", "-o mynetworks=10.0.0.0/8", "its own mynetworks"),
]


def test_what_would_change_a_fate_stays(host):
    tables = {"routes": "one.example REDIRECT a@b.example", "drops": "one.example DISCARD", "friends": "one.example OK"}
    tables |= {"foes": "one.example REJECT", "shouts": "/^[A-Z]+$/i REJECT"}
    with running(host, {f"text:{name}": text for name, text in tables.items()}, {}) as mta:
        main, master = ((mta.root / name).read_text() for name in ("main.cf", "master.cf"))
        for restrictions, options, reason in STAYING:
            mta.write("main.cf", f"{main}smtpd_sender_restrictions = {restrictions.replace('ROOT', str(host.root))}")
            mta.write("master.cf", f"{master}10025 inet n - n - - smtpd {options}")
            rows = host.rows("import", "postfix", "--postfix", mta.root)
            assert reason in rows[0]["reason"] and all(row["moved"] is False for row in rows), restrictions
    assert not (host.root / "bloomgate.conf.d").exists()


def test_it_can_be_run_again(host):
    first, second = f"hash:{host.root}/first", f"pcre:{host.root}/second"
    tables = {first: "one.example REJECT\nann@two.example OK\n@three.example REJECT\n", second: "/@two/ DISCARD\n"}
    settings = {
        "indexed": "hash:",
        "smtpd_sender_restrictions": f"permit_mynetworks check_sender_access ${{indexed}}{first[5:]}",
    }
    sections = host.root / "bloomgate.conf.d/postfix.conf"
    with running(host, tables, settings) as mta:

        def run(*flags):
            return host.run("import", "postfix", "--postfix", mta.root, *flags).stdout

        original = (mta.root / "main.cf").read_text()
        assert "would move" in run("--dry-run") and not sections.exists() and not host.state.exists()
        report = run()
        assert "${indexed}" in report and "first:3: @three.example" in report and run() == report
        assert (mta.root / "main.cf").read_text() == original
        written = sections.read_text()
        assert len(run_commands(host, mta, report)) == 2
        assert "needs no change" in run() and sections.read_text() == written

        mta.write(
            "main.cf",
            (mta.root / "main.cf").read_text().replace("= permit_mynetworks", f"= permit_mynetworks {second}"),
        )
        assert len(run_commands(host, mta, run())) == 1
        assert host.actions("x@one.example", "ann@two.example", "bob@two.example") == ["reject", "accept", "discard"]

        host.write("second", "/@two/ FILTER smtp:[192.0.2.1]\n")
        [command] = run_commands(host, mta, run())
        assert second in command and "first" in command and sections.read_text().count("shadow = yes") == 2

        host.configure("shadow = yes")
        assert "shadow" in host.error("import", "postfix", "--postfix", mta.root)
