"""Restarts under steady mail through real Postfix, with the daemon's socket held as systemd holds it."""

import collections
import runpy
import smtplib
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from rig import BUILD, PROJECT, need_root, wait_for
from socket_unit import hand_over

Postfix = runpy.run_path(str(PROJECT / "tests/e2e/mta/instances.py"))["Postfix"]


def deliver(port, sender):
    """The reply code that settled one message on a connection of its own."""
    with smtplib.SMTP("127.0.0.1", port, "client.example", timeout=60) as client:
        try:
            client.sendmail(sender, "bob@example.org", "Subject: hello\r\n\r\nHello.\r\n")
        except smtplib.SMTPRecipientsRefused as refusal:
            return refusal.recipients["bob@example.org"][0]
        except smtplib.SMTPResponseException as refusal:
            return refusal.smtp_code
    return 250


@pytest.mark.parametrize(("by_name", "count"), [(False, 10), (True, 3)])
def test_restarts_defer_nothing(host, by_name, count):
    need_root("the tests with real Postfix and Sendmail")
    host.run("add", "local", "spam.example")
    replies, done = [], threading.Event()

    def send_steadily(sender):
        while not done.is_set():
            replies.append((sender, deliver(mta.port, sender)))

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(4) as pool:
        address = f"inet:127.0.0.1:{listener.getsockname()[1]}"
        if by_name:
            host.configure(f"[control]\npolicy = {address}")
            asks = f"smtpd_sender_restrictions = check_policy_service {{ {address}, policy_context=list:local }}"
            mta = Postfix(host.root / "mta", "", asks, discards=True)
        else:
            host.configure("trusted-networks = 198.51.100.0/24", address)
            mta = Postfix(host.root / "mta", address, discards=True)
        try:
            clients = [pool.submit(send_steadily, sender) for sender in ("ann@spam.example", "eve@good.example") * 2]
            for restarts in range(count + 1):
                if restarts:
                    host.stop()
                host.start(**hand_over(BUILD / "bloomgate-milter", listener))
                goal = len(replies) + 20
                wait_for(lambda goal=goal: len(replies) >= goal, "mail flows")
            done.set()
            for client in clients:
                client.result()
        finally:
            done.set()
            mta.stop()
    print(collections.Counter(replies))
    assert set(replies) == {("ann@spam.example", 550), ("eve@good.example", 250)}
