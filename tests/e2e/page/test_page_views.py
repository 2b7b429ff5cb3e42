"""What each view shows."""

import datetime
import os
import re
import subprocess
import sys

import pytest
from mail_client import send
from rig import BUILD, PROJECT, wait_for
from web_client import Api

BOB = "bob@example.org"
SECTIONS = """
[list marks]
action = tag
[list notes]
action = log
[list rules]
action = map
[list hosts]
check = client
[list feed]
source = {root}/feed.csv
column = sender
[list barred]
check = login
[trigger marked]
on = list:marks
key = client
count = 1/1h
add = local-clients
expires = 7d
limit = 1/1h
"""
SMALL_TARGETS = """
    return [...document.querySelectorAll("a, button, select, textarea, label")].filter((element) => {
        const { width, height } = element.getBoundingClientRect();
        return height && Math.min(width, height) < 43.9;
    }).map((element) => element.outerHTML)"""


@pytest.fixture
def api(host):
    return Api(host, SECTIONS.format(root=host.root))


def try_mail(host, sender, *flags):
    host.run("try", "--from", sender, "--to", BOB, *flags, status=(0, 1))


def test_each_entry_says_what_it_does(page, api, host):
    for name in ("marks", "notes", "local"):
        host.run("add", name, "bücher.example", "--expires", "2040-03-04T05:06:00Z")
    host.load("rules", "fed.example DISCARD\n", "--format", "access")
    host.run("add", "rules", "held.example", "--do", "HOLD")
    host.run("except", "marks", "ann@bücher.example")
    host.run("pause", "local")
    page.sign_in(api.url, api.token("desk", "--write"))
    for name, words in {"marks": "Marks", "notes": "Notes", "local": "Paused"}.items():
        page.open(f"lists/{name}?search=büch")
        page.shows(words, "bücher.example", "2040", "05:06", within="tbody")
    page.open("lists/rules")
    page.shows("Discards", "Holds")
    page.fill(by_hand="1")
    page.press("Filter")
    page.until(lambda: page.texts(".badge") == ["Holds"], "only what was made by hand is shown")
    page.press("Allowed")
    page.shows("ann@bücher.example", "An exception to marks")
    page.open("lists/hosts")
    page.press("Add an entry")
    page.shows("IP address, network", within="dialog")


def test_the_overview_parts_stopped_from_delivered_and_names_trouble(page, api, host):
    host.load("spam", "busy.example\n")
    host.run("add", "local", "rare.example")
    host.run("add", "marks", "news.example")
    host.run("pause", "spam")
    host.write("feed.csv", "name,email\nAnn,ann@spam.example\n")
    assert "--column" in host.error("update", "feed")
    for sender in ("a@busy.example",) * 5 + ("a@rare.example",):
        send(host, sender)
    for client in ("198.51.100.1", "198.51.100.2"):
        try_mail(host, "a@news.example", "--client", client)
    wait_for(lambda: len(host.rows("audit")) == 8 and host.rows("triggers")[0]["withheld"], "the trigger is stopped")
    page.sign_in(api.url, api.token("desk"))
    page.shows("The list spam is paused", "The list feed could not be updated", "marked has reached its limit")
    assert "--column" not in page.text()
    assert page.texts(".figure strong") == ["1", "0", "7"]
    assert page.texts(".ranking:not(.delivered) a") == ["local", "a@rare.example", "rare.example"]
    assert page.texts(".ranking.delivered a") == ["spam", "marks"]
    assert chart_sums(page) == [1, 7]
    page.press("Triggers")
    page.shows("has reached its limit", "198.51.100.1", "In force")


def chart_sums(page):
    titles = page.script("return [...document.querySelectorAll('.chart title')].map((title) => title.textContent)")
    counts = [re.search(r": (\S+) stopped, (\S+) delivered", title).groups() for title in titles]
    return [sum(int(number.replace(",", "")) for number in column) for column in zip(*counts, strict=True)]


def test_stopped_mail_is_filtered_and_keeps_its_place(page, host):
    subprocess.run([BUILD / "made-up-verdicts", host.state, "3000"], env=host.env, check=True)
    api = Api(host, SECTIONS.format(root=host.root))
    host.run("add", "barred", "carl")
    try_mail(host, f"{'x' * 64}@{'y' * 60}.example", "--auth", "carl", "--to", "accounts-payable@example.org")
    records = host.rows("audit")
    page.emulate(zone="Asia/Kolkata")
    page.sign_in(api.url, api.token("desk"))
    page.press("24 hours")
    page.until(lambda: len(page.texts(".chart g")) in (25, 26), "each hour has a bar")
    assert sum(chart_sums(page)) == sum(int(text) for text in page.texts(".figure strong"))

    def local_day(record):
        return (datetime.datetime.fromisoformat(record["time"]) + datetime.timedelta(hours=5.5)).date().isoformat()

    day = local_day(records[1500])
    for filters, wanted in (
        ({"since": "dates", "first": day, "last": day}, lambda record: local_day(record) == day),
        ({"result": "quarantine"}, lambda record: record["action"] == "quarantine"),
        ({"sender": "paper"}, lambda record: "paper" in record["sender"]),
        ({"client": "203.0.113.10"}, lambda record: record["client"] == "203.0.113.10"),
        ({"login": "carl"}, lambda record: record["login"]),
    ):
        page.open("verdicts")
        page.fill(**filters)
        page.press("Filter")
        total = sum(1 for record in records if wanted(record))
        page.until(lambda total=total: page.texts(".total")[0].split()[0] == f"{total:,}", f"{filters} finds {total}")

    page.open("verdicts")
    page.press("Show more")
    page.until(lambda: len(page.texts("tbody tr")) == 100, "there are more rows")
    lines = "return [...document.querySelectorAll('td[data-title=To]')].map((cell) => {"
    lines += "const range = new Range(); range.selectNodeContents(cell); return range.getClientRects().length })"
    assert set(page.script(lines)) == {1}
    page.driver.find_elements("link text", "Why?")[80].click()
    page.shows("What happened to this mail")
    for come_back in (page.driver.back, page.driver.refresh):
        come_back()
        page.until(lambda: len(page.texts("tbody tr")) == 100 and page.script("return scrollY") > 2000, "it is back")


@pytest.fixture
def demo():
    with subprocess.Popen([sys.executable, "-B", PROJECT / "examples/demo_web.py"], stdout=subprocess.PIPE) as process:
        try:
            yield b"".join(process.stdout.readline() for _ in range(8)).decode()
        finally:
            process.terminate()


def test_each_view_of_the_demo_fits_a_desk_and_a_phone(page, demo):
    assert "phishing" in subprocess.check_output(["sh", "-ec", demo.split("terminal:")[1]], text=True)
    admin, _, reader, customer = re.findall(r"bg_\w+", demo)
    site = {
        "overview": "Most stopped senders",
        "verdicts": "Show more",
        "search?q=invoices@paper-supplier.example": "Loaded from",
        "lists": "phishing",
        "lists/local": "ticket 4711",
        "allowed": "Ticket 4712",
        "triggers": "198.51.100.77",
        "changes": "payroll provider",
    }
    own = {"senders": "shoe-shop.example", "verdicts": "site-wide"}
    for name, token, views in (("admin", admin, site), ("reader", reader, site), ("customer", customer, own)):
        page.sign_in(re.search(r"http\S+", demo)[0], token)
        for view, text in views.items():
            page.open(view)
            page.shows(text)
            if name == "reader":
                assert set(page.texts("button")) <= {"Sign out", "Look up", "Filter", "Check", "Show more"}
                continue
            for width, theme in ((360, "dark"), (1280, "light")):
                page.emulate(width, theme)
                assert page.script("return document.documentElement.scrollWidth") <= width, view
                assert width > 900 or page.script(SMALL_TARGETS) == []
                if folder := os.environ.get("SCREENSHOTS"):
                    page.driver.save_screenshot(f"{folder}/{name}-{view.split('?')[0].replace('/', '-')}-{width}.png")
