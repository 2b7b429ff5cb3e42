"""Offers the daemon a mail with all that an MTA knows of it, and works out what becomes of each recipient."""

import re
import struct
from dataclasses import dataclass, field

from mail_client import LAST_REPLIES, MailClient, packet

BOB, CARL, DORA = "bob@example.org", "carl@example.org", "dora@other.example"
FRIEND = "friend@good.example"


@dataclass
class Fate:
    reached: list = field(default_factory=list)
    refusals: dict = field(default_factory=dict)  # by recipient, or under "end"
    headers: list = field(default_factory=list)
    held: bool = False


class WholeMailClient(MailClient):
    def __init__(self, host, client, name, port):
        self.socket = host.connect(host.milter)
        self.socket.sendall(struct.pack("!IcIII", 13, b"O", 6, 0x1FF, 0x1FFFFF))
        self.read()
        family = "6" if ":" in client else "4"
        connect = packet(b"C", name or f"[{client}]", f"{family}\x30\x39{client}")
        self.socket.sendall(packet(b"DC", "{daemon_port}", str(port)) + connect)

    def greet(self, helo):
        self.socket.sendall(packet(b"H", helo))

    def finish(self, fate, headers):
        self.socket.sendall(b"".join(packet(b"L", *header.split(": ", 1)) for header in headers) + packet(b"E"))
        kind = None
        while kind not in (b"y", *LAST_REPLIES):
            kind, content = self.read()
            texts = content[4 * (kind == b"i") :].decode().split("\0")[:-1]
            if kind == b"-":
                fate.reached.remove(texts[0].strip("<>"))
            elif kind in (b"h", b"i"):
                fate.headers.append(": ".join(texts))
            fate.held |= kind == b"q"
        if kind in (b"y", b"d"):
            fate.reached = []
        if kind == b"y":
            fate.refusals["end"] = texts[0]


def offer(
    host,
    sender=FRIEND,
    to=(BOB,),
    headers=(),
    client="192.0.2.7",
    name=None,
    helo="h.test",
    login="",
    port=25,
    queue_id="",
):
    fate = Fate()
    with WholeMailClient(host, client, name, port) as mta:
        mta.greet(helo)
        reply = mta.step(packet(b"DM", "{auth_authen}", login, "i", queue_id) + packet(b"M", f"<{sender}>"))
        if reply == "accept":
            return Fate(list(to))
        assert reply == "continue"
        for recipient in to:
            if (reply := mta.step(packet(b"R", f"<{recipient}>"))) == "continue":
                fate.reached.append(recipient)
            else:
                fate.refusals[recipient] = reply
        if fate.reached:
            mta.finish(fate, headers)
    return fate


def said(host, sender=FRIEND, **mail):
    """For one recipient: the refusal without its reference, or "accept", "hold" or "discard"."""
    fate = offer(host, sender, **mail)
    if fate.refusals:
        [refusal] = fate.refusals.values()
        return re.sub(r" \(ref \S+\)$", "", refusal)
    return "hold" if fate.held else "accept" if fate.reached else "discard"
