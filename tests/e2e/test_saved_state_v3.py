"""The state directory and the saved listings as the third release wrote them. Never write either again.

They have listings of format 3, among them a trigger's and covered ones, settings that outlast their section,
versions of feeds that were undone, receipts, the new fields of audit records, and an administrator's token.
"""

import shutil

import pytest
from rig import PROJECT
from test_saved_state_v2 import verdicts
from web_client import Api

SETTINGS = "[audit]\nkeep = 36500d\n"
ADMIN, BOB = (
    "bg_edfb75aaa0219aefc92330266638638f088e6a8c1cd8338f",
    "bg_5a9c3f131a0937498bca2bb6b481556e4b62b5834da97bd8",
)
IN_LOCAL = {
    "--for bob@example.org --as from news@shop.example": "reject",
    "--for bob@example.org pest@spam.example": "reject",
    "promo@shop.example": "reject",
    "ann@spam.example": "accept",
}
ELSEWHERE = {
    "orders@shop.example": "allow",
    "--as client 203.0.113.9": "reject",
    "x@trial.example": "accept",
    "--list trial x@trial.example": "reject",
    "user199@mail98.example": "reject",
    "user299@mail97.example": "accept",
    "first1@mail1.example": "accept",
}


@pytest.fixture
def saved(host):
    shutil.copytree(PROJECT / "tests/fixtures/state-v3", host.state)
    host.configure(SETTINGS)
    return host


def covered_reasons(host):
    return [row["covers"]["reason"] for row in host.rows("export", "local", "--by-hand") if "covers" in row]


def assert_whole(host):
    host.run("store", "verify")
    assert verdicts(host, IN_LOCAL | ELSEWHERE) == IN_LOCAL | ELSEWHERE
    assert "FILTER scan:[127.0.0.1]:10025" in host.run("show", "table").stdout
    assert host.rows("why", "203.0.113.9")[0]["lists"][0]["listing"]["by_trigger"]
    assert [(row["spf"], row["from"], row["mailbox"]) for row in host.rows("audit")] == [
        (None, "news@shop.example", "bob@example.org"),
        ("fail", None, None),
        (None, None, None),
    ]
    assert covered_reasons(host) == ["covered"]


def test_it_reads_and_is_rewritten(saved):
    assert_whole(saved)
    saved.run("store", "compact")
    assert_whole(saved)


def test_its_tokens_work_and_its_changes_can_be_undone(saved):
    api = Api(saved, SETTINGS)
    assert api.request(BOB, "GET", "/v1/token")[1]["for"] == "bob@example.org"
    for name in ("spam", "first"):
        last = saved.rows("changes", "--list", name)[0]["id"]
        assert api.request(ADMIN, "POST", f"/v1/changes/{last}/undo")[0] == 200
    assert saved.actions("user299@mail97.example", "first1@mail1.example") == ["reject", "reject"]


def test_its_saved_listings_are_made_again(host):
    host.run("import", "listings", PROJECT / "tests/fixtures/listing/saved-v1.jsonl")
    assert verdicts(host, IN_LOCAL) == IN_LOCAL and covered_reasons(host) == ["covered"]
    assert host.rows("show", "local", "--for", "bob@example.org", "news@")[0]["reason"] == "ticket 4711"
