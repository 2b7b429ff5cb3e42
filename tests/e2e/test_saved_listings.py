"""`export --by-hand` and `import listings`, and what a list keeps when its section is deleted."""

import gzip
import json
import subprocess

import pytest
from mail_client import send
from rig import as_lines, senders, wait_for

BOB = "bob@example.org"


def saved(host, *names):
    return "".join(host.run("export", name, "--by-hand").stdout for name in names)


def test_listings_come_back_as_they_were(host, new_host):
    host.configure("[list trial]\nfor = example.org\nshadow = yes\naction = tag\ncheck = helo")
    host.run("add", "local", "shop.example", "--reason", 'a "ticket"\n4711', "--expires", "30d", "--author", "Dora")
    host.run("add", "local", "gmail.com", "--allow-wide")
    host.run("except", "local", "billing-*@shop.example")
    host.run("remove", "local", "two.example", "--for", "example.org")
    host.run("add", "local", "one.example", "gone.example", "--for", BOB)
    host.run("forget", "local", "gone.example", "--for", BOB)
    host.run("add", "trial", "three.example")
    for pattern, action in (("z*@four.example", "DEFER"), ("*z@four.example", "DISCARD")):
        host.run("add", "rules", pattern, "--do", action, "--create", "--action", "map")
    lines = saved(host, "local", "trial", "rules")
    assert len(lines.splitlines()) == 8
    assert [row["entry"] for row in host.rows("export", "local", "--by-hand", "--for", BOB)] == ["one.example"]
    assert "--by-hand" in host.error("drop", "local") and "import listings" in host.error("drop", "local")

    other = new_host()
    other.start()
    mixed = "\ufeff" + "\r\n\r\n".join(sorted(lines.splitlines(), key=lambda line: json.loads(line)["entry"]))
    rows = other.rows("import", "listings", other.write("saved.gz", gzip.compress(mixed.encode())))
    assert {row["list"]: row["entries"] for row in rows if row["created"]} == {"local": 5, "rules": 2, "trial": 1}
    assert saved(other, "local", "trial", "rules") == lines
    assert other.actions("zz@four.example", "billing-1@shop.example") == ["tempfail", "accept"]
    assert [row["change"] for row in other.rows("import", "listings", "-", stdin=lines)] == [None] * 3
    other.run("undo", rows[0]["change"])
    assert saved(other, "local") == ""


def test_a_block_that_is_lifted_for_a_while_still_returns(host, new_host):
    host.run("add", "local", "ann@spam.example", "--reason", "ticket 4711")
    host.run("let-through", "ann@spam.example", "--expires", "2d")
    host.run("block", "ann@spam.example", "--expires", "1d")
    saved, other = host.run("export", "local", "--by-hand").stdout, new_host()
    assert [other.rows("import", "listings", "-", stdin=saved)[0]["entries"] for _ in range(2)] == [1, 0]
    assert other.run("export", "local", "--by-hand").stdout == saved

    line = json.loads(saved)
    line["expires"], line["covers"]["expires"] = "2020-01-01", "2020-01-02"
    other.run("import", "listings", "-", stdin=json.dumps(line))
    assert [(row["reason"], row["expires"]) for row in other.rows("show", "local")] == [("ticket 4711", None)]
    line["covers"]["entry"] = "eve@spam.example"
    assert "'covers' must" in other.error("import", "listings", "-", stdin=json.dumps(line))


def test_a_large_import_is_one_change(host):
    host.run("add", "local", "one.example")
    line = json.loads(saved(host, "local"))
    lines = as_lines(json.dumps(line | {"entry": sender}) for sender in senders(20_000))
    host.start()
    host.run("import", "listings", "-", stdin=lines)
    assert [(row["command"], row["entries"]) for row in host.rows("changes")] == [("import", 20_000), ("add", 1)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"action": "tag"}, "`action`"),
        ({"check": ["recipient"]}, "`check`"),
        ({"list_for": [BOB]}, "`for`"),
        ({"verb": "forget"}, "verb"),
        ({"scope": BOB}, "unknown"),
        ({"for": "bob"}, "no mailbox"),
        ({"expires": "30d"}, "date"),
        ({"entry": "gmail.com"}, "--allow-wide"),
        ({"list": "new", "list_settings": "exempt=nobody"}, "exempt"),
        (None, "whole line"),
    ],
)
def test_one_bad_line_changes_nothing(host, change, cause):
    host.run("add", "local", "one.example")
    line = json.loads(saved(host, "local"))
    bad = json.dumps(line | {"entry": "two.example"} | (change or {}))[: None if change else -9]
    message = host.error("import", "listings", "-", stdin=as_lines([json.dumps(line | {"list": "first"}), bad]))
    assert "line 2" in message and cause in message
    assert len(host.rows("changes")) == len(host.rows("lists")) == 1


def test_saved_listings_are_no_feed(host):
    host.run("add", "local", "one.example", "two.example", "--for", BOB)
    assert "import listings" in host.error("load", "local", "-", stdin=saved(host, "local"))


def test_a_list_keeps_what_narrows_it(host):
    host.configure("[list trial]\nshadow = yes\n[list picky]\nexempt = 192.0.2.0/24\n[list late]\nafter = first")
    for name in ("trial", "picky", "late"):
        host.load(name, f"{name}.example\n")
    host.load("first", "late.example OK\n", "--action", "map", "--force")
    host.configure()
    host.start()
    mails = [f"a@{name}.example" for name in ("trial", "picky", "late")]
    assert [send(host, sender) for sender in mails] == ["accept"] * 3
    # A remembered `after` gives way to one that is written, and an empty section brings the defaults back.
    host.configure("[list trial]\n[list picky]\n[list first]\nafter = late")
    host.run("reload")
    assert [send(host, sender)[:3] for sender in mails] == ["550"] * 3


@pytest.mark.parametrize("setting", ["for = example.net", "shadow = yes", "check = helo"])
def test_a_section_that_is_deleted_during_a_first_load(host, setting):
    host.configure(f"[list strict]\n{setting}")
    host.start()
    with host.spawn("load", "strict", "-", stdin=subprocess.PIPE) as load:
        load.stdin.write(b"one.example\n")
        load.stdin.flush()
        wait_for(lambda: any(host.state.glob("staging-*")), "the load has begun")
        host.configure()
        host.run("reload")
    assert load.returncode == (2 if "check" in setting else 0)
    assert send(host, "a@one.example") == "accept"
    if "for" in setting:
        assert send(host, "a@one.example", to="ann@example.net").startswith("550")
