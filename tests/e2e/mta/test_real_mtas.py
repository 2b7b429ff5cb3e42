"""Mail through private instances of real Postfix and real Sendmail."""

import contextlib
import re
import runpy
import shutil
import smtplib
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from rig import PROJECT, Host, need_root, unused_port, wait_for

instances = runpy.run_path(str(PROJECT / "tests/e2e/mta/instances.py"))
Postfix, Sendmail = instances["Postfix"], instances["Sendmail"]

ACTIONS = ("reject", "discard", "tempfail", "quarantine", "tag", "log")
FRIEND, BOB, LEFT, AWAY = "friend@good.example", "bob@example.org", "left@example.org", "away@example.org"
LISTS = """
[list worded]
message = 100% sure, see https://example.org/a%20b
[list gone]
check = recipient
[list away]
check = recipient
action = tempfail
""" + "".join(f"[list {action}]\naction = {action}\ncheck = envelope headers\n" for action in ACTIONS)


def open_host(stack):
    """A host whose folder the MTAs' own users can enter."""
    need_root("the tests with real Postfix and Sendmail")
    host = Host(Path(tempfile.mkdtemp(prefix="bloomgate-")))
    stack.callback(shutil.rmtree, host.root)
    stack.callback(host.kill)
    host.root.chmod(0o755)
    return host


@contextlib.contextmanager
def installation(kind):
    """Postfix reaches the milter by a unix socket and its group, and Sendmail by TCP."""
    with contextlib.ExitStack() as stack:
        host = open_host(stack)
        host.socketmap = f"socketmap:unix:{host.root}/map.sock"
        listen = f"inet:{unused_port()}@127.0.0.1" if kind == "sendmail" else f"unix:{host.milter}"
        sockets = f"socket-group = {Postfix.USER}\n[control]\nsocketmap = unix:{host.root}/map.sock"
        host.configure(f"trusted-networks = 198.51.100.0/24\n{sockets}\n{LISTS}", listen)
        for name in (*ACTIONS, "worded"):
            host.load(name, f"{name}.example\n")
        host.run("add", "gone", LEFT)
        host.run("add", "away", AWAY)
        host.run("add", "allow", "boss@reject.example")
        host.start()
        if kind == "socketmap":
            restrictions = (
                f"smtpd_sender_restrictions = check_sender_access {host.socketmap}:sender\n"
                f"smtpd_recipient_restrictions = check_recipient_access {host.socketmap}:recipient"
            )
            mta = Postfix(host.root / "mta", "", restrictions)
        else:
            mta = (Sendmail if kind == "sendmail" else Postfix)(host.root / "mta", listen)
        stack.callback(mta.stop)
        mta.host = host
        yield mta


def shared(kind):
    @pytest.fixture(scope="module", name=kind)
    def fixture():
        with installation(kind) as made:
            yield made

    return fixture


postfix_fixture, sendmail_fixture, socketmap_fixture = map(shared, ("postfix", "sendmail", "socketmap"))


@pytest.fixture(params=["postfix", "sendmail"])
def mta(request):
    return request.getfixturevalue(request.param)


def content(*headers):
    return "".join(f"{line}\r\n" for line in (*headers, "Subject: hello", "", "Hello."))


def over_tcp(mta):
    return smtplib.SMTP("127.0.0.1", mta.port, "client.example", timeout=60)


@contextlib.contextmanager
def through_the_command(sendmail):
    """Sendmail shows local mail to a milter only when it is submitted by SMTP, as with -bs."""
    smtp = smtplib.SMTP(local_hostname="localhost")
    smtp.sock, theirs = socket.socketpair()
    command = [sendmail.PROGRAM, "-C", sendmail.config, "-bs"]
    with theirs, subprocess.Popen(command, env=sendmail.env, stdin=theirs, stdout=theirs), smtp:
        smtp.sock.settimeout(60)
        assert smtp.getreply()[0] == 220
        yield smtp


def send(mta, sender, to=(BOB,), headers=(), xclient=None, connect=over_tcp):
    """Returns the refusals, by recipient or under "end", and what the MTA has queued."""
    with connect(mta) as smtp:
        smtp.ehlo()
        if xclient:
            assert smtp.docmd("XCLIENT", xclient)[0] == 220
            smtp.ehlo()
        assert smtp.docmd("MAIL", f"FROM:<{sender}>")[0] == 250
        replies = {recipient: smtp.docmd("RCPT", f"TO:<{recipient}>") for recipient in to}
        if any(code == 250 for code, _ in replies.values()):
            replies["end"] = smtp.data(content(*headers))
    refusals = {step: f"{code} {text.decode()}" for step, (code, text) in replies.items() if code != 250}
    return refusals, mta.take_queued()


def delivered(mta, sender, **message):
    refusals, [queued] = send(mta, sender, **message)
    assert not refusals and not queued.held
    return queued


def tags(queued):
    return re.findall(r"^X-Bloomgate: (.*)", queued.headers, re.M | re.I)


def audited(mta, sender):
    return wait_for(lambda: mta.host.rows("audit", "--sender", sender), f"{sender} is audited")


@pytest.mark.parametrize("sender", [FRIEND, "", "boss@reject.example", "ann@notreject.example"])
def test_other_mail_is_delivered(mta, sender):
    assert delivered(mta, sender).recipients == [BOB]


@pytest.mark.parametrize(
    "sender, reply",
    [
        ("ann@reject.example", r"550 5\.7\.1 .*Sender is blocked"),
        ("Ann+x@Mail.Reject.Example", r"550 5\.7\.1 .*Sender is blocked"),
        ("@relay.example:carl@reject.example", r"550 5\.7\.1 .*Sender is blocked"),
        ("ann@tempfail.example", r"451 4\.7\.1 .*Sender is blocked"),
        ("ann@worded.example", r"550 5\.7\.1 .*100% sure, see https://example\.org/a%20b"),
    ],
)
def test_a_listed_sender_is_refused_at_rcpt_but_reaches_the_postmaster(mta, sender, reply):
    refusals, [queued] = send(mta, sender, to=[BOB, "postmaster@example.org"])
    assert list(refusals) == [BOB] and queued.recipients == ["postmaster@example.org"]
    reference = re.fullmatch(reply + r" \(ref (\S+)\)", refusals[BOB])[1]
    assert "127.0.0.1" in mta.host.run("why", reference).stdout


def test_discard(mta):
    assert send(mta, "ann@discard.example") == ({}, [])


def test_quarantine(mta):
    refusals, [queued] = send(mta, "ann@quarantine.example")
    assert not refusals and queued.held


def test_why_takes_a_queue_id_and_says_how_to_release_held_mail(mta):
    with smtplib.SMTP("127.0.0.1", mta.port, "client.example") as client:
        client.sendmail("eve@quarantine.example", [BOB], "Subject: x\r\n\r\nHello\r\n")
    [record] = audited(mta, "eve@quarantine.example")
    program, *arguments = mta.host.run("why", record["queue_id"]).stdout.splitlines()[-1].split()
    if isinstance(mta, Postfix):
        mta.tool(program, *arguments)
        [released] = mta.queue.glob("deferred/*/*")
        released.unlink()
    else:
        assert program == "sendmail"
        mta.run(mta.PROGRAM, "-C", mta.config, *arguments)
        assert [queued.held for queued in mta.take_queued()] == [False]


def test_tag_replaces_forged_tags(mta):
    forged = ["X-Bloomgate: clean", "x-bloomgate: also clean"]
    assert tags(delivered(mta, FRIEND, headers=forged)) == []
    [tag] = tags(delivered(mta, "ann@tag.example", headers=forged))
    assert tag == f"listed; list=tag; ref={audited(mta, 'ann@tag.example')[0]['reference']}"


def test_log(mta):
    assert not tags(delivered(mta, "ann@log.example"))
    [record] = audited(mta, "ann@log.example")
    assert record["action"] == "log" and record["queue_id"]


def test_a_listed_header_refuses_at_the_end(mta):
    refusals, queued = send(mta, FRIEND, headers=['Reply-To: x@y.example,\r\n\t"Lee, Ann" <ann@reject.example>'])
    assert list(refusals) == ["end"] and refusals["end"].startswith("550 5.7.1") and not queued


def test_suppression(mta):
    refusals, [queued] = send(mta, FRIEND, to=[LEFT, BOB, AWAY])
    assert "Recipient is blocked" in refusals[LEFT] and refusals[AWAY].startswith("451 4.7.1")
    assert queued.recipients == [BOB]


@pytest.mark.parametrize("padding", ["a@good.example,\r\n " * 3000, f"({'x' * 900})\r\n " * 99], ids=["many", "long"])
def test_padding_that_postfix_would_cut_hides_nobody(postfix, padding):
    refusals, queued = send(postfix, FRIEND, headers=[f"From: {padding}ann@reject.example"])
    assert refusals["end"].startswith("451 4.3.0") and not queued


@pytest.mark.parametrize("xclient", ["LOGIN=ann", "ADDR=198.51.100.9"])
def test_our_own_users_are_not_checked(postfix, xclient):
    assert delivered(postfix, "ann@reject.example", xclient=xclient).recipients == [BOB]


@pytest.mark.parametrize("xclient", ["ADDR=192.0.2.9 PORT=0", "ADDR=127.0.0.1 PORT=0", "ADDR=[UNAVAILABLE]"])
def test_odd_clients_are_refused_at_rcpt(postfix, xclient):
    assert send(postfix, "ann@reject.example", xclient=xclient)[0][BOB].startswith("550 5.7.1")


def submit(postfix, sender, to=(BOB,)):
    """Hands mail to Postfix's sendmail command. Returns what is queued once it has been picked up."""
    assert postfix.tool("sendmail", "-f", sender, *to, stdin=content()).returncode == 0
    wait_for(lambda: not any(postfix.queue.glob("maildrop/*")), "the mail is picked up")
    return postfix.take_queued()


@pytest.mark.parametrize("sender, to", [("ann@reject.example", BOB), (FRIEND, LEFT)])
def test_local_mail_bounces(postfix, sender, to):
    [bounce] = submit(postfix, sender, [to])
    assert (bounce.sender, bounce.recipients) == ("", [sender])


def test_local_mail_gets_the_other_actions(postfix):
    assert submit(postfix, "local@discard.example") == []
    assert [queued.held for queued in submit(postfix, "local@quarantine.example")] == [True]
    assert tags(*submit(postfix, "local@tag.example"))[0].startswith("listed; list=tag; ref=")
    assert submit(postfix, "local@log.example")[0].recipients == [BOB]
    assert audited(postfix, "local@log.example")[0]["action"] == "log"
    assert submit(postfix, "local@reject.example", ["postmaster@example.org"])[0].sender == "local@reject.example"


def test_local_mail_loses_its_suppressed_recipients(postfix):
    assert [queued.recipients for queued in submit(postfix, FRIEND, [LEFT, BOB])] == [[BOB]]


@pytest.mark.parametrize("sender, to", [("local@tempfail.example", [BOB]), ("local@good.example", [BOB, AWAY])])
def test_deferred_local_mail_is_kept(postfix, sender, to):
    postfix.tool("sendmail", "-f", sender, *to, stdin=content())
    wait_for(lambda: re.search(f"4.7.1 .*from=<{sender}>", postfix.log.read_text()), "the mail is deferred")
    [kept] = postfix.queue.glob("maildrop/*")
    kept.unlink()
    assert not postfix.take_queued()


@pytest.mark.parametrize("action", ACTIONS)
def test_mail_submitted_to_sendmail(sendmail, action):
    refusals, queue = send(sendmail, f"local@{action}.example", connect=through_the_command)
    assert refusals.get(BOB, "")[:3] == {"reject": "550", "tempfail": "451"}.get(action, "")
    assert [queued.held for queued in queue] == {"quarantine": [True], "tag": [False], "log": [False]}.get(action, [])
    assert any(map(tags, queue)) == (action == "tag")
    assert audited(sendmail, f"local@{action}.example")[0]["action"] == action


def test_socketmap_in_restrictions(socketmap):
    assert re.match(r"550 5\.7\.1 .*Sender is blocked", send(socketmap, "ann+x@a.reject.example")[0][BOB])
    assert send(socketmap, "ann@tempfail.example")[0][BOB].startswith("451 4.7.1")
    assert "Recipient is blocked" in send(socketmap, FRIEND, to=[LEFT])[0][LEFT]
    assert send(socketmap, "ann@discard.example") == ({}, [])
    assert send(socketmap, "ann@quarantine.example")[1][0].held
    assert tags(delivered(socketmap, "ann@tag.example")) == ["listed; list=tag"]
    for sender in (FRIEND, "", "boss@reject.example", "ann@log.example"):
        assert not tags(delivered(socketmap, sender))


def test_socketmap_with_postmap(socketmap):
    def query(key, name="sender"):
        return socketmap.tool("postmap", "-q", key, f"{socketmap.host.socketmap}:{name}")

    assert query("ann@reject.example").stdout == "550 5.7.1 Sender is blocked\n"
    assert (query(FRIEND).returncode, query(FRIEND).stderr) == (1, "")
    assert "no such map" in query(FRIEND, "other").stderr
