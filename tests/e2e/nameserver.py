"""A resolver on loopback, which every test's configuration names so that none asks the machine's own."""

import ipaddress
import socketserver
import struct
import threading
import time

TYPES = {1: "A", 12: "PTR", 15: "MX", 16: "TXT", 28: "AAAA"}
CODES = {"SERVFAIL": 2, "NXDOMAIN": 3}
TRUNCATED = 0x200


def counted(pieces):
    return b"".join(bytes([len(piece)]) + piece for piece in pieces)


def record_data(kind, value):
    if kind in ("A", "AAAA"):
        return ipaddress.ip_address(value).packed
    if kind == "TXT":
        return counted(value.encode()[at : at + 255] for at in range(0, len(value), 255))
    return (b"\0\1" if kind == "MX" else b"") + counted([*value.encode().split(b"."), b""])


class Datagram(socketserver.BaseRequestHandler):
    def handle(self):
        query, channel = self.request
        if reply := self.server.owner.reply(query, 512):
            channel.sendto(reply, self.client_address)


class Stream(socketserver.StreamRequestHandler):
    def handle(self):
        while size := self.rfile.read(2):
            reply = self.server.owner.reply(self.rfile.read(int.from_bytes(size, "big")), 65535)
            self.wfile.write(len(reply).to_bytes(2, "big") + reply)


class Nameserver:
    """`zone` maps a name to SERVFAIL, SILENT or a dict of each type's values. Other names do not exist."""

    def __init__(self):
        self.zone, self.asked, self.ttl, self.delay = {}, [], 300, 0
        self.servers = []
        while len(self.servers) < 2:
            self.servers = [socketserver.ThreadingTCPServer(("127.0.0.1", 0), Stream)]
            self.address = self.servers[0].server_address
            try:
                self.servers.append(socketserver.ThreadingUDPServer(self.address, Datagram))
            except OSError:
                self.servers[0].server_close()
        for server in self.servers:
            server.owner, server.daemon_threads = self, True
            threading.Thread(target=server.serve_forever, daemon=True).start()

    def spf(self, domain, terms):
        self.zone[domain] = {"TXT": [f"v=spf1 {terms}"]}

    def close(self):
        """A server takes half a second to notice, for which no test should wait."""
        for server in self.servers:
            threading.Thread(target=lambda one=server: (one.shutdown(), one.server_close()), daemon=True).start()

    def reply(self, query, limit):
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1 : at + 1 + query[at]].decode().lower())
            at += 1 + query[at]
        name, number = ".".join(labels), int.from_bytes(query[at + 1 : at + 3], "big")
        self.asked.append(name)
        found = self.zone.get(name, "NXDOMAIN")
        if found == "SILENT":
            return b""
        time.sleep(self.delay)
        code, values = (CODES[found], []) if isinstance(found, str) else (0, found.get(TYPES[number], []))
        data = [record_data(TYPES[number], value) for value in values]
        answers = [struct.pack("!3HIH", 0xC00C, number, 1, self.ttl, len(one)) + one for one in data]
        if at + 5 + sum(map(len, answers)) > limit:
            code, answers = TRUNCATED, []
        header = query[:2] + struct.pack("!5H", 0x8180 | code, 1, len(answers), 0, 0)
        return header + query[12 : at + 5] + b"".join(answers)
