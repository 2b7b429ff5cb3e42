"""The policy server: on its socket, and through real Postfix and real Exim."""

import contextlib
import itertools
import re
import runpy
import smtplib
import subprocess

import pytest
from rig import BUILD, PROJECT, need_root, unused_port, wait_for
from socket_clients import converse

instances = runpy.run_path(str(PROJECT / "tests/e2e/mta/instances.py"))

BOB, CARL = "bob@example.org", "carl@example.org"
ACTIONS = ("reject", "tempfail", "discard", "quarantine", "tag", "log")
LISTS = "".join(f"[list {action}]\naction = {action}\n" for action in ACTIONS) + "[list hosts]\ncheck = client\n"
MANUAL = (PROJECT / "docs/mta.md").read_text()
NUMBERS = itertools.count()


def serve(host, endpoint=None, settings=""):
    host.configure(f"{settings}\n[control]\npolicy = {endpoint or f'unix:{host.root}/policy'}\n{LISTS}")
    host.start()
    host.ask(*(f"add {action} {action}.example" for action in ACTIONS))


def request(sender, **facts):
    usual = {"request": "smtpd_access_policy", "protocol_state": "RCPT", "client_address": "192.0.2.7"}
    facts = usual | {"sender": sender, "recipient": BOB, "instance": next(NUMBERS), "later": "a=b"} | facts
    return "".join(f"{name}={value}\n" for name, value in facts.items()) + "\n"


def ask(host, *requests):
    return re.findall(r"action=(.*)\n\n", converse(host, host.root / "policy", "".join(requests)))


def test_a_discard_never_drops_mail_that_another_recipient_may_have_allowed(host):
    serve(host, settings="[list firm]\naction = discard\nexempt = trusted")
    host.run("add", "firm", "firm.example")
    host.run("add", "allow", "a@discard.example", "a@firm.example", "--for", CARL)
    refused, discarded = ask(host, request("a@discard.example"), request("a@firm.example"))
    assert refused.startswith("550 ") and discarded == "DISCARD"


def test_answers(host):
    serve(host, settings="trusted-networks = 2001:db8:1::/48")
    host.run("add", "local", "bobs.example", "--for", BOB)
    assert ask(host, request("a@discard.example", queue_id="Q1")) == ["DISCARD"]
    host.run("add", "discard", "quiet.example", "--for", BOB)
    host.run("add", "hosts", "198.51.100.0/24", "bad.example")
    host.run("add", "allow", "boss@reject.example")
    answers = {
        request("a@reject.example"): r"550 5\.7\.1 Sender is blocked \(ref \S+\)",
        request("a@reject.example", client_address="127.0.0.1"): "550 .*",
        request("a@reject.example").replace("\n", "\r\n"): "550 .*",
        request("a@tempfail.example"): "451 .*",
        request("a@discard.example"): "550 .*",
        request("a@quiet.example"): "550 .*",
        request("a@quarantine.example"): "HOLD listed; list=quarantine.*",
        request("a@tag.example", instance="one"): "PREPEND X-Bloomgate: listed; list=tag.*",
        request("a@tag.example", instance="two"): "PREPEND .*",
        request("a@tag.example", instance="one", recipient=CARL): "DUNNO",
        request("a@log.example"): "WARN listed; list=log.*",
        request("a@bobs.example"): "550 .*",
        request("a@bobs.example", recipient=CARL): "DUNNO",
        request("a@good.example", client_address="198.51.100.9"): "550 5.7.1 Client is blocked.*",
        request("a@good.example", client_name="mx.bad.example"): "550 .*",
        request("boss@reject.example"): "DUNNO",
        request(""): "DUNNO",
        request("a@reject.example", sasl_username="ann"): "DUNNO",
        request("a@reject.example", client_address="2001:db8:1::7"): "DUNNO",
        request("a@reject.example", recipient="postmaster@example.org"): "DUNNO",
        request("a@reject.example", protocol_state="END-OF-MESSAGE"): "DUNNO",
    }
    for (asked, wanted), answer in zip(answers.items(), ask(host, *answers), strict=True):
        assert re.fullmatch(wanted, answer), asked
    assert ask(host, request("a@tag.example", instance="one")) == ["DUNNO"]
    first = host.rows("audit")[-1]
    assert (first["client"], first["recipient"], first["queue_id"]) == ("192.0.2.7", BOB, "Q1")


def test_a_bad_request_closes_only_its_connection(host):
    serve(host)
    good = request("a@good.example")
    for bad in ("no value\n\n", "\n", request("a\0b"), request("a", request="other"), request("a" * 65536)):
        assert ask(host, good, bad, good) == ["DUNNO"]
    assert ask(host, request("a" * 65000), good[:-1]) == ["DUNNO"]
    wait_for(lambda: "over 64 KiB" in host.log.read_text(), "the cause is logged")


class Exim(instances["Instance"]):
    """It only queues. Its user does not exist here, so nss_wrapper lends it one."""

    def __init__(self, root, acl):
        super().__init__(root)
        subprocess.run(["make", "-s", "-C", PROJECT, "build/peers/ready"], check=True)
        (root / "passwd").write_text("root:x:0:0::/:/bin/false\nDebian-exim:x:8:8::/:/bin/false\n")
        (root / "group").write_text("root:x:0:\nDebian-exim:x:8:\n")
        self.queue.chmod(0o777)
        wrapper = {"NSS_WRAPPER_PASSWD": str(root / "passwd"), "NSS_WRAPPER_GROUP": str(root / "group")}
        self.env |= wrapper | {"LD_PRELOAD": "libnss_wrapper.so"}
        (root / "exim.conf").write_text(
            f"primary_hostname = mx.example.org\nspool_directory = {self.queue}\nlog_file_path = {self.queue}/%slog\n"
            f"local_interfaces = 127.0.0.1.{self.port}\npid_file_path = {root}/pid\nnotifier_socket =\nqueue_only\n"
            "keep_environment = ^NSS_\ntls_advertise_hosts =\nacl_smtp_rcpt = rcpt\n"
            f"begin acl\nrcpt:\n{acl}\naccept\n"
        )
        self.launch(BUILD / "peers/usr/sbin/exim4", "-C", root / "exim.conf", "-bdf")

    def take_queued(self):
        taken = []
        for path in self.queue.glob("input/*-H"):
            text = path.read_text()
            taken.append(instances["Queued"]("", re.findall(r"^\w+@example.org$", text, re.M), text, "-frozen" in text))
            path.unlink()
        return taken


@pytest.fixture(params=["postfix", "exim"])
def mta(request, host):
    """Set up with the lines of the manual."""
    need_root("the tests with real Postfix and Exim")
    port = str(unused_port())
    serve(host, f"inet:127.0.0.1:{port}")
    blocks = MANUAL.replace("8897", port).split("```")[1::2]
    if request.param == "exim":
        made = Exim(host.root / "mta", next(block for block in blocks if "readsocket" in block))
    else:
        made = instances["Postfix"](host.root / "mta", "", next(block for block in blocks if "check_policy" in block))
    yield made
    made.stop()


def test_through_a_real_mta(mta, host):
    def send(sender):
        """The refusals, and what was queued."""
        try:
            refused = client.sendmail(sender, [BOB, CARL], "Subject: hello\r\n\r\nhello\r\n")
        except smtplib.SMTPRecipientsRefused as error:
            refused = error.recipients
        return {to: f"{code} {text.decode()}" for to, (code, text) in refused.items()}, mta.take_queued()

    with contextlib.closing(smtplib.SMTP("127.0.0.1", mta.port, "client.example", 20)) as client:
        assert send("ann@discard.example") == ({}, [])
        host.run("add", "local", "bobs.example", "--for", BOB)
        refused, (queued,) = send("ann@bobs.example")
        assert list(refused) == [BOB] and queued.recipients == [CARL]
        assert refused[BOB].startswith("550 5.7.1") and f"(ref {host.rows('audit')[0]['reference']})" in refused[BOB]
        assert send("ann@tempfail.example")[0][CARL].startswith("451 4.7.1")
        assert send('"ann smith"@reject.example')[0][CARL].startswith("550")
        assert send("ann@quarantine.example")[1][0].held
        for _ in range(2):
            assert len(re.findall(r"^(\d+ +)?X-Bloomgate: listed", send("ann@tag.example")[1][0].headers, re.M)) == 1
        for sender in ("ann@log.example", "ann@good.example", ""):
            refused, (queued,) = send(sender)
            assert not refused and not queued.held and "X-Bloomgate" not in queued.headers
        host.stop()
        assert send("ann@good.example")[0][BOB].startswith("451")
