"""After each button that claims an effect, the mail is sent again."""

import email
import os
import re
import runpy
import smtplib

import pytest
from mail_client import send
from rig import PROJECT, need_root, wait_for
from web_client import Api

ANN, BOB, CARL = "ann@spam.example", "bob@example.org", "carl@example.org"
SECTIONS = """
[list shown]
check = from
[list hosts]
check = client
[list firm]
exempt = trusted
[list gone]
check = recipient
"""
FOR_BOB = f"Let through for {BOB} only"


@pytest.fixture
def api(host):
    return Api(host, SECTIONS)


def passes(host, sender, **message):
    return send(host, sender, **message) == "accept"


def refusal(host, sender, **message):
    """The SMTP reply, once its record can be read."""
    reply = send(host, sender, **message)
    reference = re.search(r"\(ref (\S+)\)", reply)[1]
    wait_for(lambda: reference in host.run("audit", status=(0, 1)).stdout, "the record is written")
    return reply


@pytest.mark.parametrize(
    ("listings", "first", "next_one", "headers"),
    [
        ({"spam": "spam.example"}, f"prvs=0123abcdef={ANN}", f"prvs=1987fedcba={ANN}", ()),
        ({"spam": "spam.example"}, "bounce+123@spam.example", "bounce+456@spam.example", ()),
        ({"shown": "spam.example"}, "x@relay.example", "x@relay.example", (f"From: Ann <{ANN}>",)),
        ({"spam": "spam.example", "hosts": "192.0.2.0/24"}, ANN, ANN, ()),
    ],
)
def test_a_refused_mail_is_let_through_and_that_is_undone(page, api, host, listings, first, next_one, headers):
    for name, entry in listings.items():
        host.load(name, f"{entry}\n")
    page.sign_in(api.url, api.token("desk", "--write"))
    page.look_up(refusal(host, first, headers=headers))
    page.shows("this mail would be refused", "Loaded from", "/feed")
    assert "now passes" in page.save(FOR_BOB, reason="ticket 4711")
    page.shows("this mail would be let through")
    assert passes(host, next_one, headers=headers) and not passes(host, next_one, headers=headers, to=CARL)
    assert "was undone" in page.save("Undo")
    page.shows("this mail would be refused")
    assert not passes(host, next_one, headers=headers)


def test_a_list_that_no_mailbox_can_lift_gives_a_reason_and_no_button(page, api, host):
    host.load("firm", "spam.example\n")
    page.sign_in(api.url, api.token("bob", "--write", "--for", BOB))
    page.press("Allow a sender")
    page.fill(entry=ANN)
    page.confirm()
    page.shows("firm", within="dialog .problem")
    page.press("Cancel")
    page.until(lambda: not page.texts("dialog"), "the dialog is closed")
    page.look_up(ANN)
    page.shows("firm", within=".obstacle")
    assert page.texts("main button") == [] and not passes(host, ANN) and len(host.rows("changes")) == 1

    page.sign_in(api.url, api.token("desk", "--write"))
    page.look_up(refusal(host, ANN))
    page.shows("firm", within=".obstacle")
    assert page.texts("main button") == ["Let through for everyone"]
    page.save("Let through for everyone")
    assert passes(host, ANN)


def test_a_desk_blocks_senders_and_clients(page, api, host):
    host.run("add", "allow", "spam.example")
    host.load("spam", "paused.example\n")
    host.run("pause", "spam")
    host.run("add", "gone", CARL)
    page.sign_in(api.url, api.token("desk", "--write"))
    for text, button, sender, passing in (
        (ANN, "Block for everyone", ANN, False),
        ("eve@paused.example", "Block for everyone", "eve@paused.example", False),
        ("192.0.2.7", "Block for everyone", "x@good.example", False),
        ("192.0.2.7", "Let through for everyone", "x@good.example", True),
    ):
        assert passes(host, sender) != passing
        page.look_up(text)
        page.save(button)
        page.shows(f"Mail from {text} is {'let through' if passing else 'refused'}")
        assert passes(host, sender) == passing
    page.look_up("192.0.2.7")
    page.shows("Stopped mail from this server", "x@good.example")
    page.look_up(CARL)
    page.shows(f"Mail to {CARL} is refused")
    assert not passes(host, "x@good.example", to=CARL)
    page.save(f"Take {CARL} off the list")
    assert passes(host, "x@good.example", to=CARL)

    page.look_up("ann@paused.example")
    page.shows("is let through", "has it, but is paused")
    page.save("Let through for everyone")
    host.run("resume", "spam")
    assert passes(host, "ann@paused.example") and not passes(host, "joe@paused.example")

    host.load("allow", "friend.example\n")
    page.open("lists/shown")
    assert "still allowed" in page.save("Add an entry", entry="friend.example")
    page.shows("Overruled", "still allowed", within="tbody")
    assert passes(host, "x@friend.example", headers=("From: x@friend.example",))


def test_a_customer_blocks_and_allows(page, api, host):
    host.load("spam", "spam.example\n")
    host.run("except", "spam", "eve@spam.example", "--for", BOB)
    page.sign_in(api.url, api.token("bob", "--write", "--for", BOB))
    page.shows("You have blocked nobody", "eve@spam.example")
    assert "Overview" not in page.text() and "IP address" not in page.driver.page_source
    page.save("Block a sender", entry="shop.example")
    page.save("Block a sender", entry="sales-*@mall.example")
    page.save("Allow a sender", entry="friend@good.example")
    for sender in ("a@shop.example", "sales-1@mall.example"):
        assert not passes(host, sender) and passes(host, sender, to=CARL)
    for sender in (ANN, "ann@shop.example"):
        page.look_up(sender)
        page.shows(f"{sender} is refused")
        page.save("Let through")
        assert passes(host, sender)
    assert not passes(host, ANN, to=CARL)
    page.press("Your senders")
    page.shows(ANN, "ann@shop.example", "friend@good.example", within=".card:last-child")
    page.save("Remove")
    assert passes(host, "sales-1@mall.example") and not passes(host, "a@shop.example")

    page.look_up("shop.example")
    page.press("Let through")
    page.script("document.querySelector('dialog option').value = '2s'")
    page.confirm()
    page.shows("now passes")
    assert passes(host, "a@shop.example")
    wait_for(lambda: not passes(host, "a@shop.example"), "the block returns")


def test_a_verdict_is_that_of_the_recipient(page, api, host):
    host.run("add", "local", "shop.example", "--for", BOB)
    host.load("spam", "spam.example\n")
    refusal(host, ANN)
    for _ in range(12):
        send(host, ANN, to=CARL)
    refusal(host, "a@shop.example")
    page.sign_in(api.url, api.token("desk"))
    page.press("Stopped mail")
    page.press("a@shop.example")
    page.shows(f"Mail from a@shop.example to {BOB} is refused")
    page.look_up(ANN)
    page.shows(f"Mail from {ANN} is refused")
    page.fill(for_="postmaster@example.org")
    page.press("Check")
    page.shows("to postmaster@example.org is let through")
    assert passes(host, ANN, to="postmaster@example.org")
    page.sign_in(api.url, api.token("bob", "--for", BOB))
    page.look_up(ANN)
    page.shows("Stopped mail from this sender", BOB, within="main")
    assert CARL not in page.text()


def postfix_bounce(host, sender, subject):
    """One Postfix hands a message to another, whose milter refuses it, and writes to the sender."""
    postfix = runpy.run_path(str(PROJECT / "tests/e2e/mta/instances.py"))["Postfix"]
    theirs = ours = None
    try:
        ours = postfix(host.root / "ours", f"unix:{host.milter}")
        settings = f"""
            myhostname = out.spam.example
            relay_transport = smtp:[127.0.0.1]:{ours.port}
            smtp_dns_support_level = disabled
            defer_transports = discard"""
        services = "smtp unix - - n - - smtp\nretry unix - - n - - error\nscache unix - - n - 1 scache"
        theirs = postfix(host.root / "theirs", "", settings, discards=True, services=services)
        with smtplib.SMTP("127.0.0.1", theirs.port, local_hostname="desk.spam.example") as client:
            padding = "".join(f"X-Padding-{number}: {'x' * 60}\r\n" for number in range(200))
            client.sendmail(sender, [BOB], f"From: {sender}\r\nSubject: {subject}\r\n{padding}\r\nHello\r\n")
        (path,) = wait_for(
            lambda: [path for path in theirs.queue.glob("deferred/*/*") if os.access(path, os.X_OK)], "it bounces", 60
        )
        return theirs.tool("postcat", "-bh", path).stdout
    finally:
        for instance in filter(None, (theirs, ours)):
            instance.stop()


def test_a_bounce_that_postfix_wrote_is_pasted_behind_nginx(page, host):
    need_root("the tests with real Postfix")
    api, sender = Api(host, "socket-group = mail\ntrusted-networks = 198.51.100.0/24"), "o'brien@spam.example"
    host.run("add", "local", "spam.example", "--reason", "<img src=x onerror=alert(1)>\u202e")
    bounce = postfix_bounce(host, sender, "Invoice ref 20261230-0042")
    reference = wait_for(lambda: host.rows("audit"), "the record is written")[0]["reference"]
    notice = next(part for part in email.message_from_string(bounce).walk() if not part.is_multipart()).get_payload()
    with api.behind_nginx() as url:
        page.sign_in(f"{url}/", api.token("desk", "--write"))
        for text in (reference[:14], "any words at all", "Invoice ref 20261230-0042"):
            page.look_up(text)
            page.shows("That is no address")
            assert "let through" not in page.text()
        page.look_up(sender)
        page.shows(f"Mail from {sender} is refused")
        for text in (re.sub("(?m)^", "> ", notice), bounce):
            page.look_up(text)
            page.shows(reference, "<img src=x onerror=alert(1)>\\u202e", "this mail would be refused")
        page.driver.refresh()
        page.save(FOR_BOB)
    assert passes(host, sender) and not passes(host, sender, to=CARL)
