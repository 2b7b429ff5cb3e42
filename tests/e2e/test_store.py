"""The `store` commands."""

import os
import shutil
import stat

import pytest
from rig import BUILD, as_lines, senders

FEED = senders(3000)
BY_HAND = "ann@spam.example"


def fill(host):
    host.load("spam", as_lines(FEED))
    host.run("add", "spam", BY_HAND)


def holds_the_lists(host):
    return host.actions(BY_HAND, FEED[0], FEED[-1], "bob@ham.example") == ["reject", "reject", "reject", "accept"]


def damage(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    return str(path)


def largest(folder, pattern):
    return max(folder.glob(pattern), key=lambda path: path.stat().st_size)


def stats(host):
    return {(row["kind"], row["family"]): row for row in host.rows("store", "stats")}


@pytest.mark.parametrize("daemon", [False, True])
def test_stats_follow_a_compaction(host, daemon):
    if daemon:
        host.start()
    fill(host)
    before = stats(host)
    assert before["feed", "spam"]["keys"] == len(FEED)
    assert before["feed", "spam"]["disk_bytes"] > before["feed", "spam"]["filter_bytes"] > 0
    assert before["cells", "listings"]["memstore_bytes"] > 0
    assert before["cells", "listings"]["tables"] == 0

    [compacted] = host.rows("store", "compact")
    after = stats(host)
    assert (after["cells", "listings"]["tables"], after["cells", "listings"]["memstore_bytes"]) == (1, 0)
    assert compacted["after_bytes"] == sum(row["disk_bytes"] for key, row in after.items() if key[0] == "cells")
    assert "feed spam" in host.run("store", "stats").stdout
    assert holds_the_lists(host)


def test_cache_hits_are_the_daemons(host):
    fill(host)
    host.run("store", "compact")
    host.start()
    host.ask(*[f"check {BY_HAND}"] * 10)
    assert stats(host)["cells", "listings"]["cache_hits"] >= 9


@pytest.mark.parametrize("command", ["stats", "verify"])
def test_reading_a_missing_store_warns_and_writes_nothing(host, command):
    assert "nothing yet" in host.run("store", command).stderr
    assert not host.state.exists()


def test_verify_names_every_damaged_file(host):
    fill(host)
    host.run("store", "compact")
    assert host.rows("store", "verify") == [{"damaged": 0, "damage": []}]
    damaged = [damage(path) for path in (*host.state.glob("*.table"), largest(host.state, "*.run/*"))]
    before = host.files()
    message = host.error("store", "verify")
    assert all(path in message for path in damaged)
    assert "store repair" in message
    assert host.files() == before


def test_a_damaged_feed_harms_no_other_and_can_be_dropped(host):
    fill(host)
    table = largest(host.state, "*.run/*")
    host.load("other", "carl@other.example\n")
    table.write_bytes(b"")
    assert str(table) in host.error("store", "verify")
    assert str(table) in stats(host)["feed", "spam"]["failure"]
    assert str(table) in host.error("store", "backup", host.root / "backup")
    host.run("drop", "spam", "--force")
    host.run("store", "verify")
    assert host.actions("carl@other.example") == ["reject"]


@pytest.mark.parametrize("seen_at_once", [True, False])
def test_a_damaged_feed_that_was_loaded_again_stops_no_backup(host, new_host, seen_at_once):
    fill(host)
    damage(largest(host.state, "*.run/contents" if seen_at_once else "*.run/tables"))
    host.load("spam", as_lines(FEED))
    host.run("store", "verify", status=(0,) if seen_at_once else (2,))
    host.run("store", "backup", host.root / "backup")
    other = new_host()
    other.run("store", "restore", host.root / "backup")
    other.run("store", "verify")
    assert holds_the_lists(other)


def test_a_backup_of_a_running_daemon_restores_elsewhere(host, new_host):
    host.start()
    fill(host)
    backup = host.root / "backups" / "monday"
    assert host.rows("store", "backup", backup) == [{"backup": str(backup)}]
    host.run("add", "spam", "bob@ham.example")
    assert "empty" in host.error("store", "backup", backup)
    host.run("--dir", backup, "store", "verify")

    other = new_host()
    other.state.mkdir()
    other.run("store", "restore", backup)
    other.start()
    assert holds_the_lists(other)


def test_restore_overwrites_nothing_and_says_the_way_out(host, new_host):
    fill(host)
    backup = host.root / "backup"
    host.run("store", "backup", backup)
    before = host.files()
    assert "move" in host.error("store", "restore", backup)
    assert host.files() == before

    fresh = new_host()
    fresh.start()
    assert "stop bloomgate-milter" in fresh.error("store", "restore", backup)
    fresh.stop()
    fresh.run("store", "restore", backup)
    assert holds_the_lists(fresh)


def test_restore_refuses_what_is_no_whole_backup(host, new_host):
    fill(host)
    backup, empty = host.root / "backup", host.root / "empty"
    host.run("store", "backup", backup)
    empty.mkdir()
    shutil.copytree(backup, host.root / "spare")
    other = new_host()
    assert damage(largest(backup, "*.run/*")) in other.error("store", "restore", backup)
    for folder in (empty, host.root / "missing"):
        assert str(folder) in other.error("store", "restore", folder)
    assert other.actions(BY_HAND) == ["accept"]
    other.run("store", "restore", host.root / "spare")
    assert holds_the_lists(other)


@pytest.mark.parametrize("made_by", ["the package", "the restore"])
def test_root_uses_a_folder_that_the_owner_cannot_reach(host, new_host, nobody, made_by):
    host.give_state(nobody)
    fill(host)
    vault = host.root / "vault"
    vault.mkdir(mode=0o700)
    host.run("store", "backup", "vault/monday/", cwd=host.root)
    assert "empty" in host.error("store", "backup", vault)
    assert (vault.stat().st_uid, stat.S_IMODE(vault.stat().st_mode)) == (0, 0o700)

    # As if it had come back from a tape.
    for path in vault.rglob("*"):
        os.chown(path, 0, 0)
        path.chmod(0o700)
    other = new_host()
    if made_by == "the package":
        other.give_state(nobody)
    else:
        other.configure("user = nobody")
    other.run("store", "restore", f"{vault}/monday/")
    assert other.owners() == {nobody.pw_uid}

    program = shutil.copy(BUILD / "bloomgate-milter", other.root)
    other.configure(listen=f"unix:{other.state}/milter.sock")
    other.start([program], user=nobody.pw_uid, group=nobody.pw_gid)
    other.run("add", "spam", "later@spam.example")
    assert holds_the_lists(other)


def test_root_follows_no_link_that_the_owner_made(host, nobody):
    host.give_state(nobody)
    fill(host)
    target, link = host.root / "target", host.state / "backups"
    target.mkdir()
    link.symlink_to(target)
    os.lchown(link, nobody.pw_uid, nobody.pw_gid)
    for path in (link, link / "monday"):
        assert "link" in host.error("store", "backup", path)
    assert target.stat().st_uid == 0
    assert not list(target.iterdir())
