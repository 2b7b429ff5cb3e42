import contextlib
import gzip
import hashlib
import json
import os
import pty
import random
import signal
import subprocess

import pytest
from rig import BACKENDS, BUILD, as_lines, senders, skip_unless, wait_for

ANN, BOB, CARL = "ann@spam.example", "bob@spam.example", "carl@spam.example"


@pytest.fixture(autouse=True)
def dry_runs_stay_in_the_host(host):
    host.env["TMPDIR"] = str(host.root)


def hashed(kind, *entries):
    return as_lines(hashlib.new(kind, entry.encode()).hexdigest() for entry in entries)


def listed(host):
    return {row["list"]: row for row in host.rows("lists")}


def staged(host):
    return list(host.state.glob("staging-*"))


def held_load(host, *flags):
    """A load that has seen the feed, and waits for the rest of its input."""
    before = staged(host)
    loader = host.spawn("load", "spam", "-", *flags, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    wait_for(lambda: set(staged(host)) - set(before), "the load has begun")
    return loader


def test_files_and_standard_input_make_one_feed(host):
    first, empty = host.write("first", f"{ANN}\n{BOB}"), host.write("empty", "")
    table = host.write("table.gz", gzip.compress(f"name,email\nBob,{BOB}\n".encode()))
    done = host.run("load", "spam", first, "-", table, empty, stdin=f"{CARL}\nnot@@one\n")
    assert done.stdout == "spam: loaded 3 entries (1 duplicate, 1 skipped); its action is reject\n"
    assert 'stdin:2: skipped "not@@one"' in done.stderr and "empty gave no entries" in done.stderr
    assert host.actions(ANN, BOB, CARL) == ["reject"] * 3
    assert not staged(host)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--append", "--delete"], "cannot go together"),
        (["--memory", "512"], "with its unit"),
        (["--memory", "0"], "too little"),
        (["--backend", "btree"], "--backend"),
        (["--digest", "crc"], "--digest"),
        (["--delete"], "spam"),
        (["-", "-"], "only once"),
    ],
)
def test_bad_options_change_nothing(host, flags, message):
    assert message in host.error("load", "spam", host.write("feed", ANN), *flags)
    assert not host.state.exists()


def test_a_list_remembers_its_settings(host):
    many = as_lines(senders(5000))
    host.load("spam", many, "--fpr", "1e-6", "--digest", "sha1")
    host.load("spam", many)
    assert listed(host)["spam"]["filter_bytes"] > 3.5 * 5000
    assert host.load("spam", hashed("sha1", ANN), "--append")["added"] == 1
    host.load("spam", many, "--backend", "md5")
    host.load("spam", many)
    assert listed(host)["spam"]["backend"] == "md5"
    assert "full load" in host.error("load", "spam", "-", "--append", "--backend", "exact", stdin=ANN)


def test_the_content_chooses_the_digest(host):
    many = senders(30_000)
    for source in (host.write("late", as_lines(many) + hashed("sha256", ANN)), "-"):
        host.load("spam", hashed("sha1", BOB), "--force")
        host.run("load", "spam", source, stdin=(host.root / "late").read_text())
        assert host.actions(ANN, many[0], many[-1], BOB) == ["reject", "reject", "reject", "accept"]


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (hashed("sha1", BOB) + hashed("sha256", BOB), [], "mixed kinds"),
        (hashed("md5", BOB) + hashed("sha256", BOB), [], "mixed kinds"),
        (hashed("sha1", BOB), ["--digest", "md5"], "stdin:1: this digest is sha1"),
        (hashed("sha1", BOB), ["--append"], "stdin:1: this digest is sha1"),
        (hashed("md5", BOB), ["--backend", "exact"], "exact backend"),
    ],
)
def test_digests_that_do_not_fit(host, content, flags, message):
    host.load("spam", ANN)
    assert message in host.error("load", "spam", "-", "--force", *flags, stdin=content)
    assert host.actions(ANN, BOB) == ["reject", "accept"]


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("# nothing\n", [], "lists nothing"),
        ("# nothing\n", ["--append"], "lists nothing"),
        (as_lines(f"{sender} OK" for sender in senders(100)), [], "only exceptions"),
        (as_lines(senders(100)) + "a@@b\n" * 101, [], "more entries skipped (101) than used (100)"),
        (as_lines(senders(49)), [], "from 100 entries to 49"),
        (as_lines(senders(51)), ["--delete"], "from 100 entries to 49"),
    ],
    ids=range(6),
)
def test_guards_yield_only_to_force(host, content, flags, message):
    host.load("spam", as_lines(senders(100)))
    before = host.files()
    for mode in ([], ["--dry-run"]):
        refusal = host.error("load", "spam", "-", *flags, *mode, stdin=content)
        assert message in refusal and "--force" in refusal
    assert host.files() == before
    host.load("spam", content, *flags, "--force")


def test_guards_let_the_borderline_through(host):
    host.load("spam", as_lines(senders(100)))
    assert host.load("spam", as_lines(senders(50)) + "a@@b\n" * 50)["skipped"] == 50
    assert host.load("spam", ANN)["total"] == 1


def test_only_blocking_entries_are_guarded_for_width(host):
    host.configure("protect = ours.example")
    wide = f"{ANN}\n{BOB}\n{CARL}\nours.example\ncom.ar\n" + hashed("md5", "gmail.com")
    probes = ["x@ours.example", "x@shop.com.ar", "x@gmail.com"]
    assert host.load("spam", wide)["skipped"] == 3
    assert host.actions(*probes) == ["accept"] * 3
    assert host.load("spam", wide, "--allow-wide")["skipped"] == 0
    assert host.actions(*probes) == ["reject"] * 3
    assert host.load("spam", "gmail.com\n", "--delete")["dropped"] == 1
    assert host.load("spam", "gmail.com OK\n", "--append")["added"] == 1
    result = host.load("allow", "gmail.com\n")
    assert (result["skipped"], result["action"]) == (0, "allow")


def test_an_exception_outranks_a_listing_in_one_input(host):
    done = host.run("load", "spam", "-", stdin=f"{ANN} OK\n{ANN} REJECT\n{BOB} REJECT\n")
    assert "1 entry is both listed and excepted" in done.stderr
    assert host.actions(ANN, BOB) == ["accept", "reject"]


def test_a_dry_run_counts_and_writes_nothing(host):
    assert host.load("spam", f"{ANN}\n{BOB}\n", "--dry-run")["added"] == 2
    assert not host.state.exists()
    host.load("spam", f"{ANN}\n{BOB}\n")
    before = host.files()
    for flags, counts in [([], [1, 1, 1, 2]), (["--append"], [1, 0, 1, 3]), (["--delete"], [0, 1, 0, 1])]:
        result = host.load("spam", f"{BOB} OK\n{CARL} REJECT\n", "--dry-run", *flags)
        assert [result[key] for key in ("added", "dropped", "changed", "total")] == counts
    assert host.files() == before
    assert not list(host.root.glob("bloomgate-dry-run-*/*"))


@pytest.mark.parametrize("backend", BACKENDS)
def test_any_series_of_changes_matches_a_model(host, backend):
    chance, everyone = random.Random(backend), senders(130_000)
    feed, previous = dict.fromkeys(everyone[:100_000], "REJECT"), None
    host.load("spam", as_lines(feed), "--backend", backend)
    for size in (17_000, 3, 50, 0, 400, 1, 0, 900, 30_000, 20):
        chosen = chance.sample(everyone, size)
        if not size:
            host.run("rollback", "spam")
            feed = previous
        elif size % 3 == 1:
            previous, feed = feed, {key: feed[key] for key in feed.keys() - set(chosen)}
            assert host.load("spam", as_lines(chosen), "--delete")["dropped"] == len(previous) - len(feed)
        else:
            change = {key: chance.choice(["REJECT", "OK"]) for key in chosen}
            previous, feed = feed, feed | change
            host.load("spam", as_lines(f"{key} {word}" for key, word in change.items()), "--append")
        probes = chosen[:500] + chance.sample(everyone, 1000)
        assert host.actions(*probes) == ["reject" if feed.get(key) == "REJECT" else "accept" for key in probes]
        assert listed(host)["spam"]["entries"] == len(feed)


def test_a_small_append_leaves_the_large_run_alone(host):
    host.load("spam", as_lines(senders(50_000)))
    large = {path for path in host.files() if path.stat().st_size > 100_000}
    for number in range(12):
        host.load("spam", f"host{number}.example", "--append")
    assert large and {path for path in host.files() if path.stat().st_size > 100_000} == large
    assert host.actions("x@host0.example", "x@host11.example") == ["reject"] * 2


def test_the_daemon_lets_go_of_a_replaced_feed_at_once(host):
    """Its filters go with its files, and must not stay in memory beside the new ones."""
    host.start()
    for sender in senders(5):
        host.load("spam", sender)
        opened = subprocess.run(["ls", "-l", f"/proc/{host.daemon.pid}/fd"], capture_output=True, text=True).stdout
        assert opened.count(".run/tables") == 1


def test_rollback_goes_back_one_step(host):
    assert "spam" in host.error("rollback", "spam")
    host.load("spam", ANN, "--backend", "exact")
    assert "no previous version" in host.error("rollback", "spam")
    host.load("spam", hashed("sha1", BOB, CARL), "--backend", "bloom")
    assert host.rows("rollback", "spam")[0]["entries"] == 1
    assert host.actions(ANN, BOB) == ["reject", "accept"] and listed(host)["spam"]["backend"] == "exact"
    assert "no previous version" in host.error("rollback", "spam")


@pytest.mark.parametrize(
    ("setting", "action"), [("action = allow", "allow"), ("action = tag", "tag"), ("check = recipient", "reject")]
)
def test_a_load_that_the_daemon_would_take_for_a_blocklist_is_refused(host, setting, action):
    host.start()
    host.configure(f"[list friends]\n{setting}")
    assert "bloomgate reload" in host.error("load", "friends", "-", stdin=ANN)
    assert host.ask(f"check {ANN}")[0]["action"] == "accept"
    host.run("reload")
    assert host.load("friends", ANN)["action"] == action


@pytest.mark.parametrize("daemon", [False, True])
def test_appends_at_the_same_time_all_land(host, daemon):
    if daemon:
        host.start()
    loaders = [host.spawn("load", "spam", host.write(sender, sender), "--append") for sender in senders(8)]
    assert [loader.wait(60) for loader in loaders] == [0] * 8
    assert host.actions(*senders(8)) == ["reject"] * 8 and listed(host)["spam"]["entries"] == 8


def test_a_full_load_yields_to_another_but_not_to_an_append_or_a_note(host):
    host.start()
    host.load("spam", ANN)
    loader = held_load(host)
    host.load("spam", as_lines([ANN, BOB]))
    assert "meanwhile" in loader.communicate(CARL)[1] and loader.returncode == 2
    assert host.actions(ANN, BOB, CARL) == ["reject", "reject", "accept"]

    loader = held_load(host)
    host.load("spam", "one.example", "--append")
    note = {"op": "feed", "step": "annotate", "list": "spam", "update": {"etag": "1"}}
    assert "error" not in host.ask(json.dumps(note))[0]
    loader.communicate(CARL)
    assert host.actions(ANN, CARL) == ["accept", "reject"]


def test_bad_requests_to_publish_change_nothing(host):
    host.start()
    version = {"id": 0, "backend": "bloom", "digest": "md5", "rate": 0.01, "kinds": 1, "entries": 1, "loaded_at": 0}
    good = {"op": "feed", "step": "load", "list": "spam", "base": 0, "staging": "0" * 16, "keep_runs": 0}
    good |= {"allows": False, "source": "", "version": version | {"checksum": "", "content": ""}}
    faults = [
        ({"staging": "../elsewhere"}, "staging id"),
        ({"step": "explode"}, "step"),
        ({"list": "../spam"}, "name"),
        ({"base": 5}, "meanwhile"),
        ({"base": None}, "base"),
        ({"keep_runs": 1}, "keep_runs"),
        ({"version": version}, "version"),
        ({"update": {"etag": "x" * 20_000}}, "update"),
        ({}, "0" * 16),
    ]
    for fault, message in faults:
        assert message in host.ask(json.dumps(good | fault))[0]["error"]
    assert "spam" not in listed(host)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_load_leaves_the_old_list_and_is_cleared(host, ending):
    host.load("spam", ANN)
    with held_load(host) as loader:
        loader.stdin.write(as_lines(senders(50_000)))
        loader.stdin.flush()
        loader.send_signal(ending)
    assert host.actions(ANN, senders(1)[0]) == ["reject", "accept"] and staged(host)
    host.load("other", BOB)
    assert not staged(host)


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(b"?" * 999)])
def test_a_damaged_feed_can_be_loaded_again(host, damage):
    many = senders(5000)
    host.load("spam", as_lines(many), "--text", "no")
    damage(next(path for path in host.files() if path.name == "tables"))
    assert "full load" in host.error("load", "spam", "-", "--append", stdin=as_lines(many))
    assert "cannot tell" in host.run("load", "spam", "-", "--dry-run", stdin=as_lines(many)).stderr
    host.load("spam", as_lines(many))
    assert host.actions(*many) == ["reject"] * len(many)


def test_odd_text_is_reported_whole_and_escaped(host):
    feed = as_lines([*senders(9), "a@b.example\0x", "@@" + "\u00e9" * 200])
    messages = host.run("load", "spam", "-", stdin=feed).stderr
    assert 'stdin:10: skipped "a@b.example\\x00x"' in messages
    assert 'stdin:11: skipped "@@' + "\u00e9" * 39 + '..."' in messages


def test_a_load_warns_if_the_daemon_has_another_action(host):
    host.load("spam", BOB)
    host.start()
    host.configure("[list spam]\naction = tag")
    assert "bloomgate reload" in host.run("load", "spam", "-", stdin=ANN).stderr
    host.run("reload")
    assert host.run("load", "spam", "-", stdin=ANN).stderr == ""


def test_too_low_a_cap_on_memory_is_raised_with_a_warning(host):
    assert "needs 32" in host.run("load", "spam", "-", "--memory", "8M", stdin=ANN).stderr
    assert host.actions(ANN) == ["reject"]


def test_a_load_and_an_append_keep_to_their_memory(host):
    block = as_lines(f"user{number}.#@mail.example" for number in range(100_000))
    for first, flags in [(0, []), (15, ["--append"])]:
        feed = host.write("feed", "".join(block.replace("#", str(number)) for number in range(first, first + 15)))
        command = ["time", "-f", "%M", BUILD / "bloomgate", "load", "spam", feed, "--memory", "32M", *flags]
        peak = subprocess.run(command, env=host.env, capture_output=True, text=True, check=True).stderr
        assert int(peak) <= 32 * 1024
    assert listed(host)["spam"]["entries"] == 3_000_000


def test_a_terminal_gets_a_progress_bar(host):
    feed, (ours, theirs) = host.write("feed", as_lines(senders(1000))), pty.openpty()
    assert host.spawn("load", "spam", feed, stderr=theirs).wait(60) == 0
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):  # its end reads as EIO
        while more := terminal.read(65536):
            shown += more
    for phase in (b"reading", b"writing"):
        assert phase + b" [################] 100% 1,000 entries" in shown
    assert shown.endswith(b"\r\033[K")


def on_a_small_disk(host, script):
    """Runs a script with the state directory on 8 MiB of tmpfs, which only that script can see."""
    private = ["unshare", *(["--map-root-user"] if os.geteuid() else []), "--mount", "sh", "-c"]
    mount = 'mount -t tmpfs -o size=8M small "$BLOOMGATE_DIR"'
    options = {"env": {**host.env, "PATH": f"{BUILD}:{os.environ['PATH']}"}, "cwd": host.root, "text": True}
    host.state.mkdir()
    mounted = subprocess.run([*private, mount], capture_output=True, **options).returncode == 0
    skip_unless(mounted, "cannot mount a private tmpfs")
    return subprocess.run([*private, f"{mount}; {script}"], capture_output=True, **options)


def test_a_full_disk_costs_the_previous_version_and_never_the_list(host):
    for name in ("fits", "also", "too"):
        host.write(name, as_lines(senders(180_000, name)))
    host.write("huge", as_lines(senders(600_000, "other")))
    done = on_a_small_disk(
        host,
        "for file in fits also huge too; do bloomgate load spam $file --json --text no; done; "
        "cat huge | bloomgate load spam -; bloomgate check too7@mail7.example",
    )
    messages = done.stderr.splitlines()
    assert "needs about" in messages[0] and "previous version" in messages[1] and "disk space" in messages[-1]
    assert done.stdout.count('"loaded"') == 3 and "\treject\t" in done.stdout


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "latin-1", "utf-8-sig"])
def test_one_file_gives_each_command_the_same_addresses(host, encoding):
    text = "ann@one.example\nrené@müller.example\nåsa@one.example\n"
    content = text.encode(encoding)
    assert host.load("spam", content)["entries"] == 3
    assert [row["action"] for row in host.rows("check", stdin=content)] == ["reject"] * 3
    host.run("filter", "train", host.root / "feed", "--tokens", "addresses", "-o", host.root / "filter")
    assert host.run("filter", "apply", host.root / "filter", stdin=text).stdout == text
    assert host.run("filter", "apply", host.root / "filter", stdin=text.encode("latin-1")).stdout.count("\n") == 3


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("title", ["", "名单 表\n"])
def test_utf16_without_a_mark_needs_its_name(host, encoding, title):
    feed = host.write("feed", f"{title}ann@one.example\nšárka@one.example\n".encode(encoding))
    assert "--encoding" in host.error("load", "spam", feed)
    host.run("load", "spam", feed, "--encoding", encoding.replace("16-", "16"))
    assert host.actions("šárka@one.example") == ["reject"]


def test_each_line_is_utf8_or_else_latin1(host):
    many = "".join(f"zoë{number}@one.example\n" for number in range(30_000)).encode()
    assert host.load("spam", many + b"\xc3\xa9\xe9@one.example\nren\xe9@one.example")["entries"] == 30_002
    assert host.actions("zoë29999@one.example", "ã©é@one.example", "rené@one.example") == ["reject"] * 3
