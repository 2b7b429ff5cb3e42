"""The command line, and the commands that change and show lists, with the daemon and without."""

import errno
import fcntl
import os
import re
import resource
import socket
import subprocess

import pytest
from rig import PROJECT, as_lines, senders

ANN = "ann@spam.example"


@pytest.fixture(params=["alone", "with the daemon"])
def site(host, request):
    host.load("spam", f"{ANN}\nbad.example\n")
    if request.param != "alone":
        host.start()
    return host


def command_names(host):
    return re.findall(r"^  ((?!bloomgate)[a-z]+(?: [a-z]+)?)  ", host.run("--help").stdout, re.M)


def test_every_command_has_help_with_examples(host):
    names = command_names(host)
    assert {"load", "why", "store verify", "filter study"} <= set(names)
    for name in names:
        text = host.run(*name.split(), "--help").stdout
        assert f"bloomgate {name}" in text.split("Examples:")[1]
        assert text == host.run("help", *name.split()).stdout


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((), "a command is needed"),
        (("lod",), "did you mean 'load'"),
        (("verify",), "did you mean 'store verify'"),
        (("store", "verfy"), "did you mean 'store verify'"),
        (("drop", "spam", "--forc"), "did you mean --force"),
        (("lists", "-z"), "no option -z"),
        (("lists", "--dir"), "--dir needs a value"),
        (("add", "spam"), "usage: bloomgate add LIST ENTRY..."),
        (("check", "--as", "body"), "--as"),
        (("add", "local", ANN, "--expires", "30"), "--expires"),
        (("add", "local", ANN, "--reason", "x" * 1001), "shorten"),
        (("add", "local", "\x1b[2J@@"), "\\x1b[2J"),
        (("add", "alow", ANN), "--create"),
        (("add", "local", "gmail.com"), "--allow-wide"),
        (("drop", "spam"), "no list 'spam'"),
        (("erase", "spam.example"), "not an address"),
        (("status",), "no daemon"),
    ],
)
def test_mistakes_are_named_and_write_nothing(host, args, message):
    assert message in host.error(*args)
    assert not host.state.exists()


def test_options_stand_anywhere(host):
    other = host.root / "other"
    host.run("-d", other, "add", "--reason=x", "local", "--", "-dash@spam.example")
    assert '"reject"' in host.run("--json", "check", f"--dir={other}", "--", "-dash@spam.example").stdout
    assert "holds nothing yet" in host.run("check", ANN, status=(1,)).stderr
    assert not host.state.exists()


def test_the_count_is_exact(site):
    for verb, entry, entries in [
        ("add", ANN, 2),
        ("add", "bob@spam.example", 3),
        ("remove", "bad.example", 2),
        ("remove", "never@listed.example", 2),
        ("except", "carl@spam.example", 3),
        ("forget", "bad.example", 4),
    ]:
        site.run(verb, "spam", entry)
        assert site.rows("lists")[0]["entries"] == entries, (verb, entry)


def test_remove_says_what_still_matches(site):
    for entry in ("x@bad.example", "@mx.bad.example", ".mx.bad.example", "mx.bad.example"):
        assert "through the entry bad.example" in site.run("remove", "spam", entry).stderr
    assert site.run("remove", "spam", ANN).stderr == ""


def test_remove_leaves_the_exceptions_of_a_feed(site):
    site.load("spam", "bad.example REJECT\nfriend@bad.example OK\n")
    site.run("remove", "spam", "friend@bad.example")
    assert site.actions("friend@bad.example", "x@bad.example") == ["accept", "reject"]


def test_a_long_command_is_whole_or_nothing(site):
    many = senders(5000)
    assert "--allow-wide" in site.error("add", "spam", *many, "gmail.com")
    assert set(site.actions(*many)) == {"accept"}
    assert len(site.rows("add", "spam", *many)) == len(many)
    assert set(site.actions(*many)) == {"reject"}


def test_a_long_command_that_runs_out_of_disk_changes_nothing(host):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    assert "too large" in host.error("add", "local", *senders(5000), preexec_fn=limit_files)
    assert set(host.actions(*senders(5000))) == {"accept"}


@pytest.mark.parametrize("setting", ["action = allow", "action = tag", "check = recipient"])
def test_a_section_that_the_daemon_has_not_read_refuses_nobody(host, setting):
    host.start()
    host.configure(f"[list new]\n{setting}\n[list plain]\naction = reject")
    assert "bloomgate reload" in host.error("add", "new", ANN, "--create")
    host.run("add", "plain", "bob@spam.example")
    host.run("reload")
    host.run("add", "new", ANN)


def test_drop(site):
    site.run("add", "spam", "bob@spam.example")
    assert "1 listing made by hand" in site.error("drop", "spam")
    site.run("drop", "spam", "--force")
    assert site.rows("lists") == []
    site.load("spam", "other.example\n")
    assert site.actions(ANN, "bob@spam.example") == ["accept", "accept"]


def test_check_keeps_lines_and_results_aligned(site):
    output = site.run("check", stdin=f"\ufeff{ANN}\r\n\na\tb\x1b@x.example\nx@bad.example").stdout
    assert [line.split("\t")[:2] for line in output.splitlines()] == [
        [ANN, "reject"],
        ["", "accept"],
        ["a\\x09b\\x1b@x.example", "accept"],
        ["x@bad.example", "reject"],
    ]
    assert "standard input:2" in site.error("check", stdin="a\n" + "b" * 3_000_000)


@pytest.mark.parametrize(("end", "encoding"), [("\r", "utf-8"), ("\r\n", "utf-16"), ("\u00a0\n", "utf-8")])
def test_check_reads_addresses_as_people_save_them(host, end, encoding):
    host.run("add", "local", ANN)
    rows = host.rows("check", stdin=f"bob@spam.example{end}{ANN}{end}".encode(encoding))
    assert [row["action"] for row in rows] == ["accept", "reject"]


def test_with_closed_descriptors_no_message_goes_into_the_store(site):
    site.run("load", "spam", site.write("feed", f"{ANN}\nx@y.example\na@@b\n"), preexec_fn=lambda: os.close(2))
    assert "standard output" in site.error("lists", preexec_fn=lambda: os.close(1))
    site.run("store", "verify")


def test_check_answers_a_pipe_line_by_line(site):
    with site.spawn("check", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for _ in range(3):
            process.stdin.write(f"{ANN}\n".encode())
            assert b"\treject\t" in process.stdout.readline()


def test_a_failed_lookup_is_no_miss(host):
    host.load("spam", as_lines(senders(20_000)))
    host.run("add", "allow", "user0@mail0.example")
    table = max(host.state.glob("*/*"), key=os.path.getsize)
    table.write_bytes(bytes(table.stat().st_size))
    done = host.run("check", stdin=as_lines(senders(20_000)), status=(2,))
    assert table.name in done.stderr
    assert "\taccept\t" not in done.stdout and "\terror\t" in done.stdout
    assert done.stdout.startswith("user0@mail0.example\tallow")
    host.run("drop", "spam")
    assert host.actions("user1@mail1.example") == ["accept"]


def test_a_command_waits_for_the_lock(host):
    host.run("add", "local", ANN)
    lock = os.open(host.state, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    waiting = host.spawn("remove", "local", ANN)
    assert host.actions(ANN) == ["reject"]
    with pytest.raises(subprocess.TimeoutExpired):
        waiting.wait(0.3)
    os.close(lock)
    assert waiting.wait(20) == 0
    assert host.actions(ANN) == ["accept"]


@pytest.mark.parametrize("reply", [b"", b'{"error": "interrupted", "code": %d}\n' % errno.ECANCELED])
def test_a_command_outlives_a_daemon_that_stops(host, reply):
    host.run("add", "local", ANN)
    with socket.create_server(str(host.control), family=socket.AF_UNIX) as stopping:
        stopping.settimeout(20)
        command = host.spawn("remove", "local", ANN)
        with stopping.accept()[0] as connection:
            assert b'"remove"' in connection.recv(999)
            host.control.unlink()
            connection.sendall(reply)
    assert command.wait(20) == 0
    assert host.actions(ANN) == ["accept"]


def test_a_daemon_takes_no_command_for_another_state_directory(host):
    host.control = host.root / "control.sock"
    host.configure(f"[control]\nsocket = {host.control}")
    host.start()
    scratch = host.root / "scratch"
    host.run("-d", scratch, "add", "local", ANN)
    assert "no daemon" in host.error("-d", scratch, "status")
    assert host.rows("-d", scratch, "check", ANN)[0]["action"] == "reject"
    assert host.ask(f"check {ANN}")[0]["action"] == "accept"
    host.run("-d", "state", "status", cwd=host.root)


def test_the_daemon_is_found_by_a_path_too_long_for_a_socket(host):
    host.start()
    (host.root / ("long" * 60)).symlink_to(host.state)
    host.run("-d", host.root / ("long" * 60), "status")


def test_root_becomes_the_owner_and_sudo_names_the_author(host, nobody):
    host.give_state(nobody)
    host.write("private", "bad.example\n").chmod(0o600)
    host.run("load", "spam", host.root / "private")
    host.run("add", "spam", ANN, env={**host.env, "SUDO_USER": "postie"})
    assert host.owners() == {nobody.pw_uid}
    assert "postie" in host.run("why", ANN).stdout


def test_root_reaches_a_socket_that_the_owner_cannot(host, nobody):
    host.give_state(nobody)
    host.control = host.root / "private/control.sock"
    host.control.parent.mkdir(0o700)
    host.configure(f"[control]\nsocket = {host.control}")
    host.start()
    host.load("spam", "bad.example\n")
    host.run("add", "spam", ANN)
    assert host.ask(f"check {ANN}")[0]["action"] == "reject"


def test_the_include_check_can_fail(tmp_path):
    def check(*files):
        for name, header in files:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f'#include "{header}"\n')
        status = subprocess.run([PROJECT / "scripts/check-includes", tmp_path], capture_output=True).returncode
        for name, _ in files:
            (tmp_path / name).unlink()
        return status

    assert check(("tools/cli/a.c", "store/store.h")) == 0
    assert check(("store/a.c", "blocklist/state/db.h")) == 1
    assert check(("tools/cli/a.c", "milter/daemon.h")) == 1
    assert check(("tools/loader/a.c", "tools/cli/cli.h")) == 1
    assert check(("base/a.c", "base/../store/a.h")) == 1
    assert check(("tools/input/a.c", "tools/input/b.h"), ("tools/input/b.c", "tools/input/a.h")) == 1


def test_check_says_that_a_hyphen_is_not_standard_input(host):
    result = host.run("check", "-", stdin="ann@spam.example\n", status=(1,))
    assert result.stdout == "-\taccept\t-\t-\n" and "give no argument" in result.stderr


@pytest.mark.parametrize("command", ["show", "changes --list", "audit --list", "report --list"])
def test_a_built_in_list_that_is_yet_to_be_made_is_empty(host, command):
    host.run("add", "local", "ann@spam.example")
    assert not host.run(*command.split(), "local-clients", status=(0, 1)).stderr.startswith("bloomgate: there is no")
    assert "no list 'local-client'" in host.error(*command.split(), "local-client")
