"""The daemon as a process: start, reload, stop, privileges and its log."""

import contextlib
import fcntl
import grp
import os
import resource
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from mail_client import MailClient, send
from rig import BUILD, unused_port, wait_for

SPAMMER = "ann@spam.example"
DAEMON = BUILD / "bloomgate-milter"


@pytest.fixture
def listed(host):
    host.run("add", "local", SPAMMER)
    return host


def refusal_to_start(host, *args):
    done = subprocess.run([DAEMON, *args], env=host.env, capture_output=True, text=True, timeout=30)
    assert done.returncode == 2
    return done.stderr


def test_options(host, new_host):
    assert "--config" in subprocess.check_output([DAEMON, "--help"], text=True)
    assert subprocess.check_output([DAEMON, "--version"], text=True).split()[1] in host.run("--version").stdout
    assert "--help" in refusal_to_start(host, "--frobnicate") and "--help" in refusal_to_start(host, "status")
    host.start([DAEMON, "-d", host.state, "--config", host.config], env=new_host().env)
    assert send(host, SPAMMER) == "accept"


@pytest.mark.parametrize(
    "settings, parts",
    [
        ("lisen = x", ["bloomgate.conf:3", "lisen"]),
        ("socket-group = no-such-group", ["no-such-group", "socket-group"]),
        ("[control]\nsocketmap = unix:{root}/missing/map.sock", ["missing/map.sock", "socketmap"]),
        ("[control]\nmetrics = unix:{root}/bloomgate.conf", ["no socket", "metrics"]),
    ],
)
def test_a_bad_start_names_the_cause_and_leaves_no_socket(host, settings, parts):
    host.configure(settings.format(root=host.root))
    message = refusal_to_start(host)
    assert all(part in message for part in parts), message
    assert host.config.exists() and not host.milter.exists()


def test_config_check_foresees_a_missing_group(host):
    host.configure("socket-group = no-such-group")
    assert "no-such-group" in host.error("config", "check")


def test_a_live_socket_is_never_taken(listed, new_host):
    listed.start()
    assert "already running" in refusal_to_start(listed)
    other = new_host()
    other.configure(listen=f"unix:{listed.milter}")
    assert "already in use" in refusal_to_start(other)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        other.configure(listen=f"inet:127.0.0.1:{taken.getsockname()[1]}")
        assert "already in use" in refusal_to_start(other)
    assert send(listed, SPAMMER).startswith("550") and listed.ask("status")


def test_stale_sockets_are_replaced_and_a_stop_removes_them(listed):
    listed.configure("socket-mode = 0606")
    listed.start()
    listed.kill()
    listed.start()
    assert listed.milter.stat().st_mode & 0o777 == 0o606
    with MailClient(listed) as client:
        references = [client.send(SPAMMER).split()[-1][:-1] for _ in range(50)]
        listed.stop()
    assert not listed.milter.exists() and not listed.control.exists()
    assert [row["reference"] for row in listed.rows("audit", "-n", 99)] == references[::-1]
    assert listed.log.read_text().count("event=verdict") == 50


@pytest.mark.parametrize("stopped", [False, True])
def test_it_waits_for_a_command_that_holds_the_store(listed, stopped):
    with contextlib.ExitStack() as command:
        held = os.open(listed.state, os.O_RDONLY)
        command.callback(os.close, held)
        fcntl.flock(held, fcntl.LOCK_EX)
        listed.daemon = listed.launch()
        wait_for(lambda: "event=waiting" in listed.log.read_text(), "the daemon waits")
        assert not listed.control.exists()
        if stopped:
            listed.stop()
    assert stopped or send(listed, SPAMMER).startswith("550")


def test_reload(listed):
    listed.configure("[list local]\ncheck = envelope")
    listed.start()
    with MailClient(listed) as client:
        assert client.skipped & 0x10, "the body is not asked for"
        listed.configure("socket-mode = 0600\n[list gone]\ncheck = recipient\n[list local]\ncheck = envelope headers")
        assert "`socket-mode` needs a restart" in listed.run("reload").stderr
        listed.run("add", "gone", "left@example.org")
        assert "Recipient is blocked" in client.send("friend@good.example", to="left@example.org")
        assert send(listed, "friend@good.example", headers=[f"From: {SPAMMER}"]).startswith("550")

        listed.configure("[list local]\naction = explode")
        assert "bloomgate.conf:4" in listed.error("reload")
        assert client.send(SPAMMER).startswith("550")

        listed.configure("[list local]\naction = discard")
        for _ in range(2000):
            listed.daemon.send_signal(signal.SIGHUP)
        wait_for(lambda: client.send(SPAMMER) == "discard", "SIGHUP reloads")
    listed.stop()


def test_systemd_is_kept_informed(host):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(host.root / "notify"))
        manager.settimeout(20)

        def expect(state):
            while not (told := manager.recv(999).decode()).startswith(state):
                assert told == "WATCHDOG=1"

        host.daemon = host.launch(env=host.env | {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "150000"})
        assert manager.recv(999) == b"READY=1"
        assert send(host, SPAMMER) == "accept" and host.ask("status")
        expect("WATCHDOG=1")
        host.daemon.send_signal(signal.SIGHUP)
        expect("RELOADING=1\nMONOTONIC_USEC=")
        expect("READY=1")
        host.daemon.terminate()
        expect("STOPPING=1")
        assert host.daemon.wait(20) == 0


@pytest.mark.parametrize("setting", ["user = nobody", ""])
def test_root_binds_and_then_becomes_the_user(host, nobody, setting):
    if not setting:
        host.give_state(nobody)
    host.configure(f"{setting}\nsocket-group = mail")
    host.start()
    host.run("add", "local", SPAMMER)
    assert send(host, SPAMMER).startswith("550")
    for thread in Path(f"/proc/{host.daemon.pid}/task").glob("*/status"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            assert "Uid:" + f"\t{nobody.pw_uid}" * 4 in thread.read_text()
    assert host.milter.stat().st_gid == grp.getgrnam("mail").gr_gid
    assert host.owners() == {nobody.pw_uid}
    host.stop()


@pytest.mark.parametrize("fault", ["never read", "reader gone", "closed"])
def test_a_broken_log_stalls_nothing(listed, fault):
    closing = {"preexec_fn": lambda: os.close(2)} if fault == "closed" else {}
    listed.start(stderr=subprocess.PIPE, **closing)
    with listed.daemon.stderr as log, MailClient(listed) as client:
        if fault == "reader gone":
            log.close()
        for number in range(400):
            assert client.send(SPAMMER, to=f"{'x' * 200}{number}@example.org").startswith("550")
        listed.run("reload")
        listed.stop()
    assert len(listed.rows("audit", "-n", 999)) == 400
    listed.run("store", "verify")


def test_mail_resumes_after_descriptors_ran_out(listed):
    listed.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    with contextlib.ExitStack() as crowd:
        for _ in range(80):
            crowd.enter_context(listed.connect(listed.milter))
        wait_for(lambda: "no-descriptors" in listed.log.read_text(), "the shortage is logged")
    assert send(listed, SPAMMER).startswith("550")


def test_try(listed):
    listed.configure(
        "trusted-networks = 2001:db8::/32\n[list local]\nmessage = 100% no\n"
        "[list marked]\naction = tag\ncheck = headers",
        listen=f"inet:{unused_port()}@127.0.0.1",
    )
    mail = ["try", "--from", f"<{SPAMMER}>", "--to", "bob@example.org"]
    assert "start bloomgate-milter" in listed.error(*mail)
    listed.run("add", "marked", "odd.example")
    listed.start()

    shown = listed.run(*mail).stdout
    assert "550 5.7.1 100% no (ref " in shown and "would be refused" in shown
    for more in (["--auth", "ann"], ["--client", "2001:db8::1"], ["--to", "abuse@example.org"]):
        assert listed.rows(*mail, *more)[-1] == {"outcome": "delivered"}
    rows = listed.rows("try", "--from", "", *mail[3:], "--header", "From: a@odd.example", "--header", "X-Bloomgate: no")
    assert [row["reply"] for row in rows[:-1]] == ["continue", "continue", "remove-header", "add-header", "accept"]
    assert rows[3]["text"].startswith("X-Bloomgate: listed; list=marked; ref=")

    assert "--to" in listed.error(*mail[:3])
    assert "IP address" in listed.error(*mail, "--client", "localhost")
    assert "--header" in listed.error(*mail, "--header", "nameless")


@pytest.mark.parametrize("feed", [None, "0cc175b9c0f1b6a831c399e269772661\n"], ids=["example", "digests"])
def test_demo(host, feed):
    path = host.write("feed", feed) if feed else BUILD.parent / "examples/demo-list.txt"
    shown = subprocess.check_output([BUILD.parent / "scripts/demo", path], text=True, timeout=120)
    assert "would be refused" in shown and "would be delivered" in shown and "F=T" in shown
    assert ("added by hand" in shown) == bool(feed)
