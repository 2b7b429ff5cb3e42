"""`store repair`, and what a backup does about damage and the configuration."""

import json
import shutil

import pytest
from rig import BACKENDS, PROJECT, as_lines, senders


def flip(path, at):
    """`at` is a share of the file, or bytes that it holds."""
    data = bytearray(path.read_bytes())
    data[data.index(at) if isinstance(at, bytes) else int(len(data) * at)] ^= 0x10
    path.write_bytes(data)


def table_with(host, text):
    """The first that holds it. A compaction writes the listings before the log of changes."""
    return next(path for path in sorted(host.state.glob("*.table")) if text in path.read_bytes())


def repair(host):
    """Gives the one row, and the warnings."""
    assert "store repair" in host.error("store", "verify")
    before = host.files()
    foreseen = host.rows("store", "repair", "--dry-run")
    assert host.files() == before
    done = host.run("store", "repair", "--json")
    (row,) = map(json.loads, done.stdout.splitlines())
    assert foreseen == [row]
    (kept,) = host.state.glob(f"damaged-*/{row['file']}")
    assert kept.read_bytes() == before[host.state / row["file"]]
    host.run("store", "verify")
    return row, done.stderr


def test_a_table_loses_what_the_repair_says(host):
    listed = senders(2000)
    host.run("add", "spam", "--create", *listed)
    host.run("store", "compact")
    flip(table_with(host, b"spam\0user"), 0.5)
    row, warnings = repair(host)
    assert (row["family"], row["exact"]) == ("listings", True)
    assert "the list spam" in row["what"]
    assert "`except`" in warnings
    assert 0 < host.actions(*listed).count("accept") == row["lost"] < 100


def test_a_list_outlives_the_wal_record_that_made_it(host):
    host.run("add", "marked", "first@spam.example", "--create", "--action", "tag")
    host.run("add", "marked", "second@spam.example")
    flip(next(host.state.glob("*.wal")), b"first@")
    assert "store repair" in host.error("check", "second@spam.example")
    repair(host)
    assert host.actions("first@spam.example", "second@spam.example") == ["accept", "tag"]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_feed_stays_in_force_without_its_lost_block(host, backend):
    listed = senders(3000)
    host.load("spam", as_lines(listed), "--backend", backend)
    flip(next(host.state.glob("*.run/tables")), 0.3)
    row, warnings = repair(host)
    assert row["family"] == "spam"
    assert "load it again" in warnings
    host.start()
    assert 0 < host.actions(*listed).count("accept") == row["lost"] < 300
    assert not host.load("spam", as_lines(listed)).get("unchanged")
    assert set(host.actions(*listed)) == {"reject"}


def test_the_released_format_loses_nothing_with_its_only_manifest(host):
    shutil.copytree(PROJECT / "tests/fixtures/state-v1", host.state)
    host.configure("[list friends]\naction = allow")
    lists = host.rows("lists")
    flip(host.state / "manifest", 0.5)
    row, warnings = repair(host)
    assert (row["file"], row["lost"], warnings) == ("manifest", 0, "")
    assert host.rows("lists") == lists


def test_a_sound_store_is_left_alone_and_a_busy_one_refused(host):
    assert "holds no store" in host.error("store", "repair")
    host.run("add", "spam", "--create", "ann@spam.example")
    before = host.files()
    assert "no damage" in host.run("store", "repair").stdout
    assert host.files() == before
    host.start()
    assert "stop bloomgate-milter" in host.error("store", "repair")


@pytest.mark.parametrize(
    ("source", "saved"),
    [
        ("https://ann:secret@feeds.example/list.txt", "https://feeds.example/list.txt"),
        ("https://secret@feeds.example:8443/list.txt?key=secret", "https://feeds.example:8443/list.txt"),
        ("https://ann:sec/secret@feeds.example/list.txt", "https://..."),
        ("https://feeds.example/lists@latest/list.txt", "https://feeds.example/lists@latest/list.txt"),
    ],
)
def test_a_backup_keeps_the_configuration_without_passwords(host, new_host, source, saved):
    host.run("add", "spam", "--create", "ann@spam.example")
    host.configure("# the password is secret\n[fleet]\nurl =\n  redis://gate:secret@127.0.0.1:1/0")
    (host.root / "bloomgate.conf.d").mkdir()
    host.write("bloomgate.conf.d/part.conf", f"[list spam]\naction = tag\nmessage = No; thanks\nsource = {source}\n")
    host.run("store", "backup", host.root / "backup")
    config = host.root / "backup" / "bloomgate.conf"
    text = config.read_text()
    assert "secret" not in text
    assert all(part in text for part in (saved, "redis://gate@127.0.0.1:1/0", "No; thanks"))

    other = new_host()
    assert str(config) in other.run("store", "restore", host.root / "backup").stdout
    other.env["BLOOMGATE_CONFIG"] = str(config)
    assert other.actions("ann@spam.example") == ["tag"]


def test_update_loads_a_repaired_feed_again(host):
    listed = senders(3000)
    host.configure(f"[list spam]\nsource = {host.write('source', as_lines(listed))}")
    host.run("update")
    flip(next(host.state.glob("*.run/tables")), 0.3)
    row, _ = repair(host)
    assert [entry["entries"] for entry in host.rows("lists")] == [len(listed) - row["lost"]]
    assert "to damage" in host.run("doctor", status=(2,)).stdout
    host.run("update")
    assert set(host.actions(*listed)) == {"reject"}
    assert "to damage" not in host.run("doctor", status=(0, 2)).stdout


def test_one_flipped_bit_costs_a_feed_no_pattern(host):
    host.load("spam", as_lines(f"*p{number}q*@*.example" for number in range(3000)), "--patterns")
    flip(next(host.state.glob("*.run/tables")), 0.3)
    assert repair(host)[0]["lost"] == 0
    assert set(host.actions(*(f"p{number}q@x.example" for number in range(3000)))) == {"reject"}


def test_only_its_owner_reads_a_backups_configuration(host):
    host.configure("[list spam]\nsource = https://feeds.example/secret-key/list.txt")
    host.run("add", "spam", "one.example")
    host.run("store", "backup", host.root / "backup")
    assert (host.root / "backup/bloomgate.conf").stat().st_mode & 0o777 == 0o600
