"""What the API says so that the page need not work it out."""

import pytest
from mail_client import send
from rig import wait_for
from web_client import Api

BOB = "bob@example.org"


@pytest.fixture
def api(host):
    return Api(host, "[list marks]\naction = tag\n[list rules]\naction = map\n[list gone]\ncheck = recipient")


def test_a_change_says_whether_it_can_be_undone(api, host):
    desk, boss, reader = api.token("desk", "--write"), api.token("boss", "--admin"), api.token("reader")
    host.run("add", "local", "one.example", "bücher.example")
    host.load("spam", "a.example\nb.example\n")
    host.load("spam", "a.example\nb.example\nc.example\n")
    host.run("add", "old", "x.example", "--create")
    host.run("drop", "old", "--force")

    def column(token, key):
        return [row[key] for row in api.items(token, "/v1/changes", limit=2)][::-1]

    assert column(boss, "undoable") == [True, True, True, False, False]
    assert column(boss, "undo_leaves") == [None, 0, 2, None, None]
    assert column(desk, "undoable") == [True, False, False, False, False] and not any(column(reader, "undoable"))
    api.post(desk, "/v1/changes/3/undo", 403)
    api.post(desk, "/v1/changes/1/undo")
    assert column(desk, "undone_by")[0] == 6 and column(desk, "undoable") == [False] * 5 + [True]
    api.post(desk, "/v1/changes/6/undo")
    assert column(desk, "undone_by") == [None] * 5 + [7, None]
    for text in ("ONE.ex", "büch"):
        assert [row["id"] for row in host.rows("changes", "--search", text)] == [7, 6, 1]


def test_an_entry_says_what_it_does(api, host):
    desk, bob = api.token("desk", "--write"), api.token("bob", "--write", "--for", BOB)
    host.load("marks", "fed.example\n")
    host.run("add", "marks", "ann@bücher.example")
    host.run("pause", "marks")
    host.run("add", "rules", "held.example", "--do", "HOLD")
    (marked,) = api.items(desk, "/v1/lists/marks/entries", by_hand=1)
    assert (marked["action"], marked["shadow"], marked["unicode"]) == ("tag", True, "ann@bücher.example")
    assert [row["action"] for row in api.items(desk, "/v1/lists/rules/entries")] == ["quarantine"]

    host.run("except", "marks", "ann@fed.example", "--for", BOB, "--reason", "confidential")
    host.run("except", "local", "eve@one.example", "--for", BOB)
    host.run("add", "local", "one.example", "--for", BOB)
    host.run("add", "allow", "friend.example")
    host.run("except", "allow", "foe@friend.example")
    host.run("except", "gone", "carl@example.org")
    assert [row["list"] for row in api.items(desk, "/v1/allowed", limit=1)] == ["allow", "local", "marks"]
    own = api.items(bob, "/v1/allowed")
    assert [(row["entry"], row["changeable"]) for row in own] == [("eve@one.example", True), ("ann@fed.example", False)]
    assert "confidential" not in str(own)
    assert [row["entry"] for row in api.items(bob, "/v1/lists/local/entries", state="listed")] == ["one.example"]


def test_a_report_tells_stopped_mail_from_delivered_mail(api, host):
    host.run("add", "marks", "news.example")
    host.run("add", "local", "paused.example")
    host.run("pause", "local")
    host.run("add", "rules", "held.example", "--do", "HOLD")
    for domain in ("news", "news", "paused", "held"):
        send(host, f"ann@{domain}.example")
    wait_for(lambda: len(host.rows("audit")) == 4, "the records are written")
    report = api.get(api.token("desk"), "/v1/report")
    assert (report["verdicts"], report["stopped"], sum(row["count"] for row in report["stopped_hours"])) == (4, 1, 1)
    assert report["stopped_lists"] == [{"list": "rules", "count": 1}]
    assert report["stopped_senders"] == [{"sender": "ann@held.example", "count": 1}]
    assert report["stopped_domains"] == [{"domain": "held.example", "count": 1}]


def test_a_dry_run_says_what_it_would_replace(api, host):
    boss = api.token("boss", "--admin")
    host.load("rules", "fed.example HOLD\n", "--format", "access")
    host.run("add", "rules", "hand.example", "--reason", "ticket 1", "--do", "DISCARD")
    for entry, replaces in (
        ("hand.example", {"reason": "ticket 1", "expires": None, "do": "DISCARD"}),
        ("fed.example", {"reason": None, "expires": None, "do": "HOLD"}),
        ("ann@fed.example", None),
    ):
        (result,) = api.post(boss, "/v1/lists/rules/entries", entry=entry, dry_run=True)["entries"]
        assert result.get("replaces") == replaces
