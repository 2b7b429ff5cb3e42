"""Unbound, Postfix and SpamAssassin ask a zone as docs/zones.md sets them up, in a network of the test's own."""

import contextlib
import ctypes
import os
import re
import runpy
import smtplib
import subprocess
from concurrent.futures import ThreadPoolExecutor

import dns.exception
import dns.query
from rig import BUILD, PROJECT, need_root, wait_for
from zone_client import Zone, digest, outcome, query, reversed_ip

Postfix = runpy.run_path(str(PROJECT / "tests/e2e/mta/instances.py"))["Postfix"]
CLONE_NEWNS, CLONE_NEWNET = 0x20000, 0x40000000
UNPACKED = BUILD / "dns"
TOOLS = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
POSTSCREEN = """
    127.0.0.1:2525 inet n - n - 1 postscreen
    smtpd          pass - - n - - smtpd
    dnsblog        unix - - n - 0 dnsblog
"""


def from_the_manual(words):
    """The block of code that has them."""
    blocks = re.findall(r"```\w*\n(.*?)```", (PROJECT / "docs/zones.md").read_text(), re.S)
    return next(block for block in blocks if words in block)


def in_a_network_of_its_own(host, work):
    """Namespaces belong to a thread and the programs that it starts. They have only loopback, with the resolver."""
    need_root("the tests in a network namespace")

    def isolated():
        assert ctypes.CDLL(None).unshare(CLONE_NEWNS | CLONE_NEWNET) == 0
        for command in (
            ["mount", "--make-rprivate", "/"],
            ["mount", "--bind", host.write("resolv.conf", "nameserver 127.0.0.1\n"), "/etc/resolv.conf"],
            ["ip", "link", "set", "lo", "up"],
            ["ip", "address", "add", "192.0.2.1/24", "dev", "lo"],
        ):
            subprocess.run(command, check=True, env=TOOLS)
        work()

    with ThreadPoolExecutor(1) as thread:
        thread.submit(isolated).result()


def resolve(name, kind="A"):
    return outcome(dns.query.udp(query(name, kind), "127.0.0.1", 20))


@contextlib.contextmanager
def unbound(host):
    own = f"""server:
        interface: 127.0.0.1
        username: ""
        chroot: ""
        pidfile: ""
        directory: "{host.root}"
        use-syslog: no
        qname-minimisation-strict: yes
        harden-below-nxdomain: yes
    """
    config = host.write("unbound.conf", f"{own}\n{from_the_manual('stub-zone')}")

    def answers():
        assert process.poll() is None, host.log.read_text()
        with contextlib.suppress(dns.exception.Timeout):
            return dns.query.udp(query("test"), "127.0.0.1", 0.1)

    with host.launch([UNPACKED / "usr/sbin/unbound", "-d", "-c", config]) as process:
        try:
            wait_for(answers, "Unbound answers")
            yield
        finally:
            process.kill()


def rcpt_reply(port, client, sender="ann@ham.example"):
    with smtplib.SMTP("127.0.0.1", port, "client.example", 60, (client, 0)) as smtp:
        smtp.helo()
        smtp.mail(sender)
        code, text = smtp.rcpt("bob@example.org")
        return f"{code} {text.decode()}"


def ask_through_postfix(host):
    settings = re.sub(r"\n\s+", " ", from_the_manual("reject_rbl_client")) + from_the_manual("postscreen_dnsbl_sites")
    settings += "mynetworks = 127.0.0.1\npostscreen_cache_map =\npostscreen_greet_banner ="
    mta = Postfix(host.root / "mta", "", settings, services=POSTSCREEN)
    try:
        assert re.fullmatch("554 .* Listed in local-clients", rcpt_reply(mta.port, "192.0.2.7"))
        assert re.fullmatch("554 .* Listed in spam", rcpt_reply(mta.port, "192.0.2.8", "ann@mx.spam.example"))
        assert rcpt_reply(mta.port, "192.0.2.8").startswith("250 ")
        host.run("add", "local-clients", "192.0.2.9")
        assert re.fullmatch(r"550 .*\[192.0.2.9\] blocked using bl.example.org", rcpt_reply(2525, "192.0.2.9"))
        assert rcpt_reply(2525, "192.0.2.10").startswith("250 ")
    finally:
        mta.stop()


def spamassassin_rules(host, sender):
    rules = host.root / "rules"
    rules.mkdir(exist_ok=True)
    own = "dns_available yes\nuse_bayes 0\nutil_rb_tld com\nadd_header all Tests _TESTS_\n"
    (rules / "local.pre").write_text("loadplugin Mail::SpamAssassin::Plugin::Check\n")
    (rules / "local.cf").write_text(own + from_the_manual("check_hashbl_emails"))
    done = subprocess.run(
        ["perl", "-T", "-I", UNPACKED / "usr/share/perl5", UNPACKED / "usr/bin/spamassassin", "-x", "-C", rules]
        + [f"--siteconfigpath={rules}"],
        input=f"From: Ann <{sender}>\nSubject: hello\n\nHello.\n",
        env={"PATH": os.defpath, "HOME": str(host.root)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "X-Spam-Tests" in done.stdout, done.stderr
    return re.findall("X-Spam-Tests: (.*)", done.stdout)[0]


def test_real_clients(host):
    subprocess.run(["make", "-s", "--no-print-directory", "-C", PROJECT, "zone-clients", "mtas"], check=True)
    host.configure(f"{from_the_manual('[zone bl.example.org]')}\n[list local-clients]\ncheck = client")
    host.run("add", "local-clients", "192.0.2.7", "2001:db8::/32")
    host.load("spam", "spam.example\nann@example.com\n", "--digest", "sha1")

    def work():
        host.start()
        with unbound(host):
            six = reversed_ip("2001:db8::9")
            # Each absent name is asked first, and must not hide the listed one below it.
            assert [resolve(name) for name in ("2.0.192", six[-7:], "example")] == ["NOERROR"] * 3
            assert [resolve(name) for name in ("7.2.0.192", six)] == [["127.0.0.2"]] * 2
            assert resolve("a.b.spam.example") == resolve(digest("ann@example.com", "sha1")) == ["127.0.0.3"]
            assert resolve("77.2.0.192") == "NXDOMAIN"
            ask_through_postfix(host)
            assert spamassassin_rules(host, "Ann+news@example.com") == "BLOOMGATE_SENDER"
            assert spamassassin_rules(host, "bob@example.com") == "none"
        host.stop()

    in_a_network_of_its_own(host, work)


def test_a_reply_comes_from_the_address_that_was_asked(host):
    def work():
        for everywhere in ("0.0.0.0", "[::]"):
            zone = Zone(host, "spam", "[dns]\nclients = 127.0.0.1 ::1", 53, everywhere)
            host.start()
            assert zone.ask("test", at="127.0.0.9") == zone.ask("test", at="127.0.0.9", tcp=True) == ["127.0.0.2"]
            assert zone.ask("test", at="192.0.2.1") == zone.ask("test", at="192.0.2.1", tcp=True) == "REFUSED"
            assert len(zone.ask_all([f"{number}.2.0.192" for number in range(200)])) == 200
            assert everywhere == "0.0.0.0" or zone.ask("test", at="::1") == ["127.0.0.2"]
            host.stop()

    in_a_network_of_its_own(host, work)


def test_replies_that_a_route_cannot_take_joined_go_one_by_one(host):
    def work():
        subprocess.run(["ip", "link", "set", "lo", "mtu", "300"], check=True, env=TOOLS)
        zone = Zone(host, "spam", f"[list spam]\nmessage = {'m' * 250}", 53)
        host.run("add", "spam", "spam.example")
        host.start()
        names = [f"mx{number}.spam.example" for number in range(10, 40)]
        assert zone.ask_all(names, "TXT") == dict.fromkeys(names, [f'"{"m" * 250}"'])

    in_a_network_of_its_own(host, work)
