"""Clients of the control socket, and of a socketmap and metrics at map.sock and metrics.sock."""

import json
import re
import socket
import threading

from rig import as_bytes


def both_sockets(host):
    return f"[control]\nsocketmap = unix:{host.root}/map.sock\nmetrics = unix:{host.root}/metrics.sock"


def converse(host, path, data):
    """Sends all, and reads until the daemon closes."""
    with host.connect(path) as client, client.makefile("rb") as replies:

        def write():
            client.sendall(as_bytes(data))
            client.shutdown(socket.SHUT_WR)

        writer = threading.Thread(target=write)
        writer.start()
        text = replies.read().decode()
        writer.join()
    return text


def control(host, data):
    return [json.loads(line) for line in converse(host, host.control, data).splitlines()]


def ask_map(host, *requests):
    text = converse(host, host.root / "map.sock", "".join(f"{len(request)}:{request}," for request in requests))
    replies = []
    while text:
        length, text = text.split(":", 1)
        assert text[int(length)] == ","
        replies.append(text[: int(length)])
        text = text[int(length) + 1 :]
    return replies


def http(host, request):
    return converse(host, host.root / "metrics.sock", f"{request}\r\nHost: localhost\r\n\r\n").split("\r\n\r\n")


def scrape(host):
    head, page = http(host, "GET /metrics HTTP/1.1")
    assert head.startswith("HTTP/1.1 200") and f"Content-Length: {len(page)}" in head.splitlines()
    samples = [line.split() for line in page.splitlines() if not line.startswith("#")]
    assert all(re.fullmatch(r'bloomgate_[a-z_]+(\{(\w+="[^"]+",?)+\})?', name) for name, _ in samples)
    assert len(dict(samples)) == len(samples)
    return {name: float(value) for name, value in samples}
