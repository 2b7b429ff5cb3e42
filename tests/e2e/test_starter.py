"""examples/starter.conf, against a server on loopback that has made-up data in each publisher's format."""

import json
import re

import test_update
from rig import PROJECT, as_lines
from whole_mail import BOB, offer, said

serve = test_update.serve


def drop(*networks):
    rows = [{"cidr": network, "sblid": f"SBL{number}", "rir": "ripencc"} for number, network in enumerate(networks)]
    about = {"type": "metadata", "timestamp": 1, "size": 1, "records": len(rows), "terms": "https://terms.example/"}
    return as_lines(map(json.dumps, (*rows, about)))


PAGES = {
    "drop_v4.json": drop("198.51.100.0/24", "203.0.113.128/25"),
    "drop_v6.json": drop("2001:db8:bad::/48"),
    "disposable_email_blocklist.conf": "0-mail.example\nthrowaway.example\n",
    "phishing_reply_addresses": "#\n# ADDRESS,TYPE,DATE\n#\n# Write to list@project.example\n"
    "desk@mail.example,AC,20200102\nforged@bank.example,E,20200103\nquota@mail.example,B,20200104\n",
}
CAUGHT = [
    ("drop", {"client": "203.0.113.200"}),
    ("drop6", {"client": "2001:db8:bad:1::2"}),
    ("disposable", {"sender": "x@mx.throwaway.example"}),
    ("phishing-replies", {"sender": BOB, "login": "bob", "to": ["desk@mail.example"]}),
    ("phishing-replies", {"sender": BOB, "login": "bob", "to": ["quota@mail.example"]}),
    *(("bad-helo", {"helo": name}) for name in ("localhost", "DESKTOP-1A", "192.0.2.7", "localhost.localdomain")),
]
PASSED = [
    *({"helo": name} for name in ("mx.good.example", "[192.0.2.7]", "[IPv6:2001:db8::1]", "mail.163.example")),
    {"helo": "localhost", "client": "127.0.0.1"},
    {"helo": "laptop", "login": "bob"},
    {"sender": "desk@mail.example"},
    {"to": ["forged@bank.example"]},
]


def test_the_starter_follows_its_lists_and_refuses_nothing_until_told(host, serve):
    server = serve()
    server.pages = {f"/{name}": (200, {}, page) for name, page in PAGES.items()}
    text = re.sub(r"https://\S+/", f"{server.url}/", (PROJECT / "examples/starter.conf").read_text())
    text = text.replace("/usr/share/bloomgate/", f"{PROJECT}/examples/")
    assert all(source.startswith((server.url, str(PROJECT))) for source in re.findall(r"^source = (.*)", text, re.M))
    host.start()
    assert "starter.conf" in host.run("doctor", status=(0, 2)).stdout

    (host.root / "bloomgate.conf.d").mkdir()
    host.write("bloomgate.conf.d/starter.conf", text)
    host.run("reload")
    assert "warning" not in host.run("update").stderr
    entries = {"bad-helo": 3, "disposable": 2, "drop": 2, "drop6": 1, "phishing-replies": 2}
    assert {row["list"]: row["entries"] for row in host.rows("lists")} == entries
    for mail in (*PASSED, *(mail for _, mail in CAUGHT)):
        fate = offer(host, **mail)
        assert fate.reached and not fate.headers
    assert [(row["list"], row["shadow"]) for row in host.rows("audit")] == [(name, True) for name, _ in CAUGHT[::-1]]

    host.write("bloomgate.conf.d/starter.conf", text.replace("shadow = yes", "shadow = no"))
    host.run("reload")
    assert [name for name, mail in CAUGHT if said(host, **mail) == "accept"] == ["disposable"]
