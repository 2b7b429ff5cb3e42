"""A state directory as the first release wrote it must open, whole, in every later one. Never write it again.

It has tables and a WAL, a feed for each backend, an appended run, a previous version, listings with history, audit
records, and an outbox that was never published.
"""

import shutil

import pytest
from rig import PROJECT, senders

SETTINGS = "[audit]\nkeep = 36500d\n[list friends]\naction = allow\n"
VERDICTS = {
    "user299@mail97.example": "reject",
    "appended@spam.example": "reject",
    "user1@mail1.example": "accept",
    "x@a.exact.example": "reject",
    "ok@exact.example": "accept",
    "x@digests.example": "reject",
    "test@email.com": "reject",
    "in.table@spam.example": "reject",
    "in.wal@spam.example": "reject",
    "forgotten@spam.example": "accept",
    "expired@spam.example": "accept",
    "x@good.example": "allow",
}


@pytest.fixture
def saved(host):
    shutil.copytree(PROJECT / "tests/fixtures/state-v1", host.state)
    host.configure(SETTINGS)
    return host


def assert_whole(host):
    host.run("store", "verify")
    assert dict(zip(VERDICTS, host.actions(*VERDICTS), strict=True)) == VERDICTS
    assert {row["list"]: (row["entries"], row["backend"]) for row in host.rows("lists")} == {
        "digests": (1, "md5"),
        "exact": (2, "exact"),
        "friends": (1, "bloom"),
        "hashed": (1, "bloom"),
        "local": (2, "bloom"),
        "spam": (300, "bloom"),
    }
    assert [row["sender"] for row in host.rows("audit")] == ["in.wal@spam.example", "in.table@spam.example"]
    [record] = host.rows("audit", "--sender", "in.table@spam.example")
    assert "ticket 4711" in host.run("why", record["reference"]).stdout
    assert "a slip" in host.run("why", "forgotten@spam.example", status=(0, 1)).stdout


def test_it_reads(saved):
    assert_whole(saved)
    saved.configure(f"{SETTINGS}[fleet]\nurl = unix:{saved.root}/none.sock")
    assert "yet to publish: 7" in saved.error("fleet", "status")


def test_it_is_served_rewritten_and_rolled_back(saved):
    saved.start()
    replies = saved.ask(*(f"check {address}" for address in VERDICTS))
    assert {reply["address"]: reply["action"] for reply in replies} == VERDICTS
    saved.run("store", "compact")
    saved.stop()
    assert_whole(saved)
    saved.run("rollback", "spam")
    assert saved.actions("appended@spam.example", *senders(300)).count("accept") == 2
