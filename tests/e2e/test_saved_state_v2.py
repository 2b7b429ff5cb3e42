"""The state directory and the fleet's server as the second release wrote them. Never write either again.

They have scopes, patterns, networks, a map, a list with `for`, kept text, a ribbon, a pause, an erasure, changes, hits
and tokens. The state is that of the host mx1, and the server was shared with mx2.
"""

import shutil

import pytest
from rig import PROJECT, wait_for
from test_fleet import Server
from web_client import Api

SETTINGS = "[audit]\nkeep = 36500d\n[list hosts]\ncheck = client\n[list access]\naction = map\n"
SETTINGS += "[list theirs]\nfor = example.net\n"
DESK, BOB = "bg_be6cd376f80b3e6f6a74e64362c91f9e7d95e2b516891987", "bg_b4d2eeccc8f19765f67468ad174f1df478936c8a79b20dd9"
BY_HAND = {
    "ann@spam.example": "reject",
    "from.mx2@spam.example": "reject",
    "slip@spam.example": "accept",
    "erased@gone.example": "accept",
    "bulk-1@hand.example": "reject",
    "news@shop2.example": "accept",
    "--for bob@example.org news@shop2.example": "reject",
    "--for eve@example.org promo-1@shop3.example": "reject",
    "--for bob@example.org user7@mail7.example": "allow",
    "--as client 203.0.113.9": "reject",
    "x@slow.example": "tempfail",
    "x@both.example": "accept",
    "--for x@example.net x@both.example": "reject",
}
IN_FEEDS = {
    "user299@mail97.example": "reject",
    "user8@mail8.example": "accept",
    "rib1@mail1.example": "accept",
    "--list ribbon rib1@mail1.example": "reject",
    "--as client 2001:db8::1": "reject",
    "sales-1@glob.example": "reject",
    "x12@regex.example": "reject",
    "x@held.example": "quarantine",
    "ok@old.example": "accept",
    "--for x@example.net a@shop.example": "reject",
}


def verdicts(host, questions):
    return {question: host.rows("check", *question.split())[0]["action"] for question in questions}


@pytest.fixture
def saved(host):
    shutil.copytree(PROJECT / "tests/fixtures/state-v2", host.state)
    host.configure(SETTINGS)
    return host


def assert_whole(host):
    host.run("store", "verify")
    assert verdicts(host, BY_HAND | IN_FEEDS) == BY_HAND | IN_FEEDS
    assert host.rows("check", "x@old.example")[0]["reply"] == "550 5.1.8 Use your new address"
    assert len(host.rows("show", "spam")) == 300
    [ann] = host.rows("show", "local", "ann@")
    assert (ann["hits"], ann["reason"], ann["author"]) == (2, "ticket 4711", "postmaster")
    assert [row["id"] for row in host.rows("changes")] == list(range(21, 0, -1))
    assert [row["for"] for row in host.rows("audit")] == ["bob@example.org", None, None]
    assert "too many" in host.run("why", "1K3XJA9MXEB-3GX7WYF").stdout


def test_it_reads_and_is_rewritten(saved):
    assert_whole(saved)
    saved.run("store", "compact")
    assert_whole(saved)


def test_its_tokens_work_and_its_changes_can_be_undone(saved):
    api = Api(saved, SETTINGS)
    assert api.request(BOB, "GET", "/v1/token")[1]["for"] == "bob@example.org"
    assert api.request(BOB, "GET", "/v1/status")[0] == 403
    assert api.request(DESK, "POST", "/v1/changes/8/undo")[0] == 200
    saved.run("undo", "2")
    assert saved.actions("ann@spam.example", "user299@mail97.example", "user199@mail98.example") == [
        "accept",
        "accept",
        "reject",
    ]


@pytest.mark.parametrize("upgraded", [False, True])
def test_a_new_or_upgraded_host_takes_all_that_the_server_has(host, tmp_path, upgraded):
    if upgraded:
        shutil.copytree(PROJECT / "tests/fixtures/state-v2", host.state)
    shutil.copy(PROJECT / "tests/fixtures/fleet-v2/dump.rdb", tmp_path)
    server = Server(tmp_path)
    server.start()
    try:
        host.configure(SETTINGS + server.settings("mx3"))
        host.start()
        wait_for(lambda: verdicts(host, BY_HAND) == BY_HAND, "the new host has every listing")
        wait_for(lambda: host.ask("status")[0]["fleet"]["catch_ups"], "it catches up, in case it had skipped any")
        assert host.ask("status")[0]["fleet"]["skipped"] == 0
    finally:
        server.kill()
