"""Stopping and starting: sockets from systemd, open connections, work cut short and a read-only state directory."""

import json
import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from mail_client import MailClient, send
from rig import BUILD, PROJECT, unused_port, wait_for
from socket_unit import hand_over, unix_listener

ANN = "ann@spam.example"
MILTER = BUILD / "bloomgate-milter"


def tried(host, port):
    """What a message meets at that port."""
    kept = host.config.read_text()
    host.configure(listen=f"inet:{port}@127.0.0.1")
    said = host.run("try", "--from", ANN, "--to", "bob@example.org", status=(0, 1)).stdout
    host.config.write_text(kept)
    return said


def test_a_connection_waits_in_the_socket_between_two_daemons(host):
    host.run("add", "local", ANN)
    with unix_listener(host.milter) as listener, ThreadPoolExecutor() as pool:
        host.start(**hand_over(MILTER, listener))
        with MailClient(host) as early:
            host.daemon.terminate()
            wait_for(lambda: "on a signal" in host.log.read_text(), "the stop begins")
            late = pool.submit(send, host, ANN)
            assert early.send(ANN).startswith("550")
        assert host.daemon.wait(20) == 0
        assert not late.done() and host.milter.exists()
        host.start(**hand_over(MILTER, listener))
        assert late.result().startswith("550")
    assert len(host.rows("audit")) == 2


def test_a_connection_that_stays_open_does_not_keep_the_daemon(host):
    host.start()
    with MailClient(host):
        host.stop()
    assert "still has 1 connection open" in host.log.read_text()


def test_listen_and_the_socket_from_systemd_are_both_served(host):
    host.run("add", "local", ANN)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        host.start(**hand_over(MILTER, listener))
        assert send(host, ANN).startswith("550")
        assert "550" in tried(host, listener.getsockname()[1])


def test_a_socket_from_systemd_gives_way_to_a_listen_on_its_port(host):
    """On a loopback address, the socket that is in the way is the IPv4-mapped one."""
    host.run("add", "local", ANN)
    with socket.create_server(("::ffff:127.0.0.1", 0), family=socket.AF_INET6, dualstack_ipv6=True) as listener:
        port = listener.getsockname()[1]
        host.configure(listen=f"inet:{port}@127.0.0.1")
        host.start(**hand_over(MILTER, listener))
        assert "550" in tried(host, port)
    wait_for(lambda: "is given up" in host.log.read_text(), "that is logged")


def test_each_socket_goes_to_the_setting_that_names_it(host):
    host.run("add", "local", ANN)
    path = host.root / "map.sock"
    host.configure(f"[control]\nsocketmap = unix:{path}")
    with unix_listener(path) as first, unix_listener(host.milter) as second:
        host.start(**hand_over(MILTER, first, second))
        with host.connect(path) as client:
            client.sendall(f"{7 + len(ANN)}:sender {ANN},".encode())
            assert b"OK" in client.recv(1000)
        assert send(host, ANN).startswith("550")


def test_a_socket_that_does_not_listen_is_refused(host):
    with socket.socket(socket.AF_UNIX) as idle:
        assert host.launch(**hand_over(MILTER, idle)).wait(20) == 2
    assert "ListenStream=" in host.log.read_text()


def test_the_socket_unit_listens_at_the_default_address(host):
    host.config.write_text("")
    host.write("sendmail.cf", "")
    advice = host.run("doctor", "--sendmail", host.root / "sendmail.cf", status=(2,)).stdout
    address, port = (PROJECT / "systemd/bloomgate.socket").read_text().split("ListenStream=")[1].split()[0].split(":")
    assert f"inet:{port}@{address}" in advice


def test_work_that_cannot_be_interrupted_does_not_keep_the_daemon(host):
    """The daemon waits to open a pipe that nobody writes to."""
    os.mkfifo(host.root / "password")
    host.start()
    host.run("add", "local", ANN)
    host.configure(f"[fleet]\nurl = redis://127.0.0.1:{unused_port()}\npassword-file = {host.root}/password")
    host.run("reload")
    host.stop()
    assert "did not end in time" in host.log.read_text()
    host.configure()
    assert host.actions(ANN) == ["reject"]


def test_an_erasure_that_was_cut_short_is_finished(host):
    host.run("add", "local", "spam.example")
    host.start()
    send(host, ANN)
    send(host, "eve@spam.example")
    host.stop()
    (host.state / "unfinished").write_text(json.dumps({"op": "erase", "address": ANN}))
    host.start()
    wait_for(lambda: "is now finished" in host.log.read_text(), "the erasure is finished")
    assert [row["sender"] for row in host.rows("audit")] == ["eve@spam.example"]
    assert not any(ANN.encode() in content for content in host.files().values())


@pytest.mark.parametrize("has_control", [True, False])
def test_a_read_only_state_directory(host, nobody, has_control):
    host.give_state(nobody)
    host.control = host.root / "control.sock"
    host.configure(f"[control]\nsocket = {host.control}" if has_control else "")
    host.run("add", "local", ANN)
    subprocess.run(["chmod", "-R", "a-w", host.state], check=True)
    before = host.files()
    host.daemon = host.launch()
    wait_for(lambda: "event=ready" in host.log.read_text(), "the daemon is ready")
    assert send(host, ANN).startswith("550")
    assert ("was read-only" if has_control else "Permission denied") in host.error("add", "local", "bob@spam.example")
    assert "read-only" in host.log.read_text() and host.files() == before
    if has_control:
        assert host.ask("status")[0]["read_only"]
    subprocess.run(["chmod", "-R", "u+w", host.state], check=True)
    wait_for(lambda: "can be written again" in host.log.read_text(), "the change is noticed")
    host.stop()


def test_a_feed_that_cannot_be_read_is_not_warm(host):
    host.load("spam", "spam.example\n")
    for path in host.state.glob("*.run/*"):
        path.unlink()
    host.start()
    wait_for(lambda: "lookups in the list spam fail" in host.log.read_text(), "warming fails")
    assert not host.ask("status")[0]["warm"]
    host.load("spam", "spam.example\n")
    wait_for(lambda: host.ask("status")[0]["warm"], "the new feed is warm")
