"""What the page asks before it does harm, and what it leaves behind."""

import re
import signal

import pytest
from mail_client import send
from selenium.webdriver.common.keys import Keys
from web_client import Api

BOB = "bob@example.org"
TERMINAL_ADVICE = re.compile(r"\s--\w|bloomgate \w")


@pytest.fixture
def api(host):
    return Api(host, "[list rules]\naction = map")


def asks(page, *texts, **values):
    page.fill(**values)
    page.confirm()
    page.shows(*texts, within="dialog .problem")
    assert not TERMINAL_ADVICE.search(page.texts("dialog")[0])


def leave_dialog(page):
    page.driver.back()
    page.until(lambda: not page.texts("dialog"), "the dialog is closed")


def test_a_wide_entry_is_confirmed_for_itself_alone(page, api, host):
    page.sign_in(api.url, api.token("desk", "--write"))
    page.open("lists/local")
    page.press("Add an entry")
    asks(page, "too wide", "administrator", entry="gmail.com")
    assert not page.texts("dialog .tick")
    asks(page, "Yes, I mean that", entry="com", for_=BOB)
    leave_dialog(page)
    page.shows("This list is empty")

    page.sign_in(api.url, api.token("boss", "--admin"))
    page.open("lists/allow")
    page.press("Add an entry")
    asks(page, "Yes, I mean that", entry="*")
    leave_dialog(page)
    page.open("lists/local")
    page.press("Add an entry")
    asks(page, "mailbox provider", entry="gmail.com")
    page.press("Yes, I mean that")
    asks(page, "Yes, I mean that", entry="*")
    assert host.rows("changes") == []
    asks(page, "mailbox provider", entry="gmail.com")
    page.agree()
    page.shows("Added gmail.com")
    assert send(host, "ann@gmail.com").startswith("550") and send(host, "ann@good.example") == "accept"


def test_it_asks_before_it_replaces_or_empties(page, api, host):
    host.load("spam", "spam.example\n")
    host.run("add", "rules", "shop.example", "--reason", "ticket 1", "--expires", "9d", "--do", "HOLD")
    page.sign_in(api.url, api.token("boss", "--admin"))
    page.open("lists/rules")
    page.press("Add an entry")
    asks(page, "ticket 1", "an end on", "HOLD", entry="shop.example", do="DISCARD")
    assert len(host.rows("changes")) == 2
    page.agree()
    page.shows("Discards")
    assert send(host, "ann@shop.example") == "discard"

    page.open("changes?search=shop")
    page.shows("Added shop.example")
    page.driver.find_elements("css selector", "td button")[1].click()
    asks(page, "later change 3")
    page.agree()
    page.shows("Undid change 2", "Undone by change 4")
    assert "Loaded" not in page.text() and send(host, "ann@shop.example") == "accept"

    page.open("changes")
    page.press("Empty the list")
    asks(page, "empties the list spam")
    assert send(host, "ann@spam.example").startswith("550")
    page.agree()
    page.shows("Undone by change 5")
    assert send(host, "ann@spam.example") == "accept"
    page.open("changes?list=spm")
    page.shows("no list")
    page.open("changes?list=unheard-of")
    page.shows("no list 'unheard-of'")
    assert not TERMINAL_ADVICE.search(page.texts("main")[0])


def test_cancel_either_cancels_or_cannot_be_pressed(page, api, host):
    page.sign_in(api.url, api.token("desk", "--write"))
    page.open("lists/local")
    page.press("Add an entry")
    page.script("window.answers = 0; const real = fetch; fetch = (...all) => real(...all).finally(() => answers++)")
    host.daemon.send_signal(signal.SIGSTOP)
    page.type("one.example", Keys.ENTER)
    page.press("Cancel")
    host.daemon.send_signal(signal.SIGCONT)
    page.until(lambda: page.script("return answers") and not page.texts("dialog"), "the server has answered")

    page.script("""
        const real = fetch, released = new Promise((resolve) => (window.release = resolve));
        fetch = async (path, options) => (options.body?.includes("dry_run") || await released, real(path, options))""")
    page.press("Add an entry")
    page.type("two.example", Keys.ENTER)
    page.shows("Saving…")
    page.type(Keys.ESCAPE)
    page.type(Keys.ESCAPE)
    page.driver.back()
    page.until(lambda: page.texts("dialog[open] button:disabled") == ["Cancel", "Saving…"], "it is still saving")
    page.script("release()")
    page.shows("Added two.example")
    assert [row["entry"] for row in host.rows("changes")] == ["two.example"]


def test_signing_out_leaves_nothing_for_the_next_person(page, api, host):
    page.sign_in(api.url, "bg_wrong")
    page.shows("The token is wrong")
    page.sign_in(api.url, api.token("desk", "--write"))
    page.look_up("secret@one.example")
    page.save("Block for everyone")
    page.press("Sign out")
    page.type(api.token("bob", "--for", BOB), Keys.ENTER)
    for _ in range(2):
        page.shows("You have blocked nobody")
        assert "secret" not in page.driver.page_source + page.driver.current_url
        page.driver.back()

    page.sign_in(api.url, api.token("viewer"))
    page.shows("Mail is being checked")
    host.stop()
    page.press("Changes")
    page.shows("cannot be reached")
    host.start()
    page.press("Try again")
    page.shows("secret@one.example")
    host.run("token", "revoke", "viewer")
    page.press("Lists")
    page.shows("was revoked", "Sign in")
