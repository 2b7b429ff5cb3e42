"""The least of an MTA: enough of the milter protocol to offer the daemon a message."""

import socket
import struct

LAST_REPLIES = {b"c": "continue", b"a": "accept", b"d": "discard"}


def packet(command, *texts):
    content = command + b"".join(text.encode("utf-8", "surrogateescape") + b"\0" for text in texts)
    return struct.pack("!I", len(content)) + content


class MailClient:
    def __init__(self, host):
        self.socket = host.connect(host.milter)
        self.socket.sendall(struct.pack("!IcIII", 13, b"O", 6, 0x1FF, 0x1FFFFF))
        self.skipped = struct.unpack("!III", self.read()[1])[2]
        self.socket.sendall(packet(b"Cclient.example\x004\x30\x39", "192.0.2.7"))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def receive(self, count):
        data = b""
        while len(data) < count:
            if not (more := self.socket.recv(count - len(data), socket.MSG_WAITALL)):
                raise ConnectionError("the milter hung up")
            data += more
        return data

    def read(self):
        content = self.receive(struct.unpack("!I", self.receive(4))[0])
        return content[:1], content[1:]

    def step(self, data):
        self.socket.sendall(data)
        while True:
            kind, content = self.read()
            if kind in (b"y", *LAST_REPLIES):
                return LAST_REPLIES.get(kind) or content.rstrip(b"\0").decode()

    def send(self, sender, to="bob@example.org", headers=()):
        """The reply that settled the message: "accept", "discard" or a refusal."""
        reply = self.step(packet(b"A") + packet(b"M", f"<{sender}>"))
        if reply == "continue":
            reply = self.step(packet(b"R", f"<{to}>"))
        if reply == "continue":
            reply = self.step(b"".join(packet(b"L", *header.split(": ", 1)) for header in headers) + packet(b"E"))
        return reply


def send(host, sender, **message):
    with MailClient(host) as client:
        return client.send(sender, **message)
