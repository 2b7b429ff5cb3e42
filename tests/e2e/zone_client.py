"""Asks a daemon's zones, with dnspython to write the queries and read the replies."""

import base64
import contextlib
import hashlib
import ipaddress
import signal
import socket

import dns.message
import dns.query
import dns.rcode

ZONE = "bl.example.org"


def both_sockets(address="127.0.0.1"):
    """A TCP listener and a UDP socket on one port."""
    while True:
        with contextlib.ExitStack() as opened, contextlib.suppress(OSError):
            tcp = opened.enter_context(socket.create_server((address, 0)))
            udp = opened.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            udp.bind(tcp.getsockname())
            opened.pop_all()
            return tcp, udp


def reversed_ip(address):
    return ipaddress.ip_address(address).reverse_pointer.rsplit(".", 2)[0]


def digest(address, kind="md5"):
    value = hashlib.new(kind, address.encode())
    return base64.b32encode(value.digest()).decode().rstrip("=") if kind == "sha256" else value.hexdigest()


def query(name, kind="A", **options):
    return dns.message.make_query(name if name.endswith(".") else f"{name}.{ZONE}".lstrip("."), kind, **options)


def values(reply):
    return [record.to_text() for records in reply.answer for record in records]


def outcome(reply):
    """The answers or, if there are none, the code."""
    return values(reply) or dns.rcode.to_text(reply.rcode())


class Zone:
    def __init__(self, host, lists, settings="", port=None, address="127.0.0.1"):
        if not port:
            tcp, udp = both_sockets()
            with tcp, udp:
                port = tcp.getsockname()[1]
        self.host, self.port, self.address = host, port, address
        self.configure(lists, settings)

    def configure(self, lists, settings=""):
        listen = f"[dns]\nlisten = inet:{self.address}:{self.port}"
        self.host.configure(f"{settings}\n{listen}\n[zone {ZONE}]\nlist = {lists}")

    def reply(self, name, kind="A", tcp=False, at="127.0.0.1", **options):
        return (dns.query.tcp if tcp else dns.query.udp)(query(name, kind, **options), at, 20, self.port)

    def ask(self, *args, **options):
        return outcome(self.reply(*args, **options))

    def connect(self, kind=socket.SOCK_DGRAM):
        client = socket.socket(type=kind)
        client.settimeout(20)
        client.connect(("127.0.0.1", self.port))
        return client

    def ask_all(self, names, kind="A"):
        """Sends them from one socket while the daemon is held, so that it finds whole batches."""
        outcomes = {}
        with self.connect() as client:
            for start in range(0, len(names), 100):
                batch = names[start : start + 100]
                packets = [query(name, kind, id=number).to_wire() for number, name in enumerate(batch, start)]
                self.host.daemon.send_signal(signal.SIGSTOP)
                for packet in packets:
                    client.send(packet)
                self.host.daemon.send_signal(signal.SIGCONT)
                for _ in batch:
                    reply = dns.message.from_wire(client.recv(4096))
                    outcomes[names[reply.id]] = outcome(reply)
        return outcomes
