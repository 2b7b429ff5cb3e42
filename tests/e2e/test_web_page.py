"""The web page, in Chromium. With SCREENSHOTS=FOLDER, it saves a picture of each view."""

import os
import re
import subprocess
import sys

import pytest
from mail_client import send
from rig import PROJECT, wait_for
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys
from web_client import Api

BOB, CARL = "bob@example.org", "carl@example.org"
MARKUP = "<img src=x onerror=alert(1)>"


class Page:
    def __init__(self, driver):
        self.driver = driver

    def script(self, source, *args):
        return self.driver.execute_script(source, *args)

    def text(self):
        return self.script("return document.body.innerText")

    def shows(self, *texts):
        try:
            wait_for(lambda: all(text in self.text() for text in texts) and self.is_settled(), f"{texts} are shown")
        except AssertionError as error:
            raise AssertionError(self.text()) from error

    def is_settled(self):
        return not self.script("return document.querySelector('.loading')")

    def type(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)

    def press(self, label):
        self.shows(label)
        self.driver.find_element("xpath", f"(//button | //a)[normalize-space() = '{label}']").click()

    def sign_in(self, url, token):
        self.driver.get("about:blank")
        self.driver.get(url)
        self.shows("Sign in")
        self.type(token, Keys.ENTER)

    def look_up(self, text):
        self.script("document.getElementById('search').value = arguments[0]", text)
        self.driver.find_element("id", "search").send_keys(Keys.ENTER)

    def complaints(self):
        """Of the scripts and of the Content-Security-Policy."""
        return [line for line in self.driver.get_log("browser") if line["source"] != "network"]


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    offline = ("host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "no-proxy-server")
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "window-size=1280,900", *offline):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    options.ignore_local_proxy_environment_variables()
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as driver:
        yield driver


@pytest.fixture
def page(browser):
    yield (made := Page(browser))
    assert made.complaints() == []


def test_a_help_desk_answers_a_complaint(page, host):
    api = Api(host)
    host.run("add", "local", "spam.example", "--reason", MARKUP + "\u202e")
    bounce = send(host, "ann@spam.example")
    wait_for(lambda: host.rows("audit"), "the record is written")
    page.sign_in(api.url, "bg_wrong")
    page.shows("The token is wrong")
    page.type(api.token("desk", "--write"), Keys.ENTER)
    page.shows("Mail is being checked", "ann@spam.example")

    page.look_up(f"<{BOB}>: host mx.example.org said:\n  {bounce} (in reply to RCPT TO command)")
    page.shows("is now refused", MARKUP + "\\u202e")
    page.press(f"Let through for {BOB} only")
    page.type("ticket 4711", Keys.ENTER)
    page.shows("is now let through")
    assert send(host, "ann@spam.example") == "accept" and send(host, "ann@spam.example", to=CARL).startswith("550")

    page.driver.refresh()
    page.shows("is now let through")
    page.press("Changes")
    page.shows("ticket 4711", "Every change")
    page.press("Undo")
    page.type(Keys.TAB, Keys.ENTER)
    page.shows("was undone")
    assert send(host, "ann@spam.example").startswith("550")

    page.driver.get(f"{api.url}/#/lists/local")
    page.press("Add an entry")
    page.type("gmail.com", Keys.ENTER)
    page.shows("too wide", "I mean to block")
    page.type(Keys.ESCAPE)
    assert send(host, "ann@gmail.com") == "accept"

    host.stop()
    page.press("Stopped mail")
    page.shows("cannot be reached")
    host.start()
    page.press("Try again")
    page.shows(CARL)
    host.run("token", "revoke", "desk")
    page.press("Lists")
    page.shows("was revoked", "Sign in")


def test_a_customer_blocks_and_allows(page, host):
    api = Api(host)
    host.load("spam", "spam.example\n")
    page.sign_in(api.url, api.token("bob", "--write", "--for", BOB))
    page.shows("You have blocked nobody")
    assert "Overview" not in page.text()
    page.press("Block a sender")
    page.type("shop.example", Keys.ENTER)
    page.shows("Saved: shop.example", "Remove")
    assert send(host, "a@shop.example").startswith("550") and send(host, "a@shop.example", to=CARL) == "accept"
    for sender in ("ann@spam.example", "ann@shop.example"):
        page.look_up(sender)
        page.shows(f"{sender} is refused")
        page.press("Let this sender through")
        page.type(Keys.ENTER)
        page.shows(f"Saved: {sender}", "let through")
        assert send(host, sender) == "accept"
    assert send(host, "ann@spam.example", to=CARL).startswith("550")


def test_clients_recipients_and_trouble(page, host):
    api = Api(host, "[list hosts]\ncheck = client\n[list gone]\ncheck = recipient\n[list feed]\nsource = /no/file")
    host.run("add", "gone", CARL)
    host.load("spam", "spam.example\n")
    host.run("pause", "spam")
    host.error("update", "feed")
    page.sign_in(api.url, api.token("desk", "--write"))
    page.shows("The list spam is paused", "The list feed could not be updated", "No mail was stopped")
    for text, remedy, outcome in (
        ("192.0.2.7", "Block for everyone", "Mail from 192.0.2.7 is refused"),
        ("192.0.2.7", "Let through for everyone", "Mail from 192.0.2.7 is let through"),
        (CARL, "Let through for everyone", "No list blocks it"),
    ):
        page.look_up(text)
        page.press(remedy)
        page.type(Keys.ENTER)
        page.shows(outcome)
        assert (send(host, "ann@good.example") == "accept") == ("refused" not in outcome)
    assert send(host, "ann@good.example", to=CARL) == "accept"
    page.look_up(f"Mail from <ann@spam.example> to {BOB} failed")
    page.press("ann@spam.example")
    page.shows("Would be refused")


@pytest.fixture
def demo():
    with subprocess.Popen([sys.executable, "-B", PROJECT / "examples/demo_web.py"], stdout=subprocess.PIPE) as process:
        try:
            lines = b"".join(process.stdout.readline() for _ in range(4)).decode()
            yield re.search(r"http\S+", lines)[0], *re.findall(r"bg_\w+", lines)
        finally:
            process.terminate()


def test_each_view_of_the_demo_fits_a_desk_and_a_phone(page, demo):
    url, writer, reader, customer = demo
    site = {
        "overview": "Busiest lists",
        "verdicts": "Show more",
        "search?q=invoices@paper-supplier.example": "Came with the list",
        "lists": "phishing",
        "lists/local": "ticket 4711",
        "changes": "payroll provider",
    }
    own = {"senders": "shoe-shop.example", "verdicts": "site-wide"}
    for name, token, views in (("writer", writer, site), ("reader", reader, site), ("customer", customer, own)):
        page.sign_in(url, token)
        for view, text in views.items():
            page.driver.get(f"{url}#/{view}")
            page.shows(text)
            if name == "reader":
                buttons = page.script("return [...document.querySelectorAll('button')].map((b) => b.innerText)")
                assert set(buttons) <= {"Sign out", "Look up", "Filter", "Check", "Show more"}
                continue
            for width, theme in ((360, "dark"), (1280, "light")):
                screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
                page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
                features = [{"name": "prefers-color-scheme", "value": theme}]
                page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
                assert page.script("return document.documentElement.scrollWidth") <= width, view
                if folder := os.environ.get("SCREENSHOTS"):
                    page.driver.save_screenshot(f"{folder}/{name}-{view.split('?')[0].replace('/', '-')}-{width}.png")
        page.press("Sign out")
