"""Random changes of every kind on three hosts, which are cut off and killed while the server is wiped.

All have one clock, so the fleet must end as one host would that had made the changes in their order.
"""

import itertools
import os
import random
import re

import pytest
import test_fleet
from mail_client import send
from rig import senders, wait_for

server, join = test_fleet.server, test_fleet.join
SECTION = "[list spam]\naction = reject\n"
ADDRESSES, NAMES = senders(6), ["desk", "bob"]
SEEDS = [int(seed) for seed in os.environ.get("FLEET_SEEDS", "1").split()]


class Model:
    def __init__(self, server, hosts, seed):
        self.server, self.hosts, self.choose = server, hosts, random.Random(seed).choice
        self.listed, self.tokens, self.paused, self.trail = set(), {}, False, set()
        self.numbers = itertools.count()

    def add(self, host):
        self.listed.add(address := self.choose(ADDRESSES))
        host.run("add", "spam", address)

    def forget(self, host):
        self.listed.discard(address := self.choose(ADDRESSES))
        host.run("forget", "spam", address, status=(0, 1))

    def create(self, host):
        done = host.run("token", "create", name := self.choose(NAMES), status=(0, 2))
        assert done.stdout or "already" in done.stderr
        self.tokens |= {done.stdout.strip(): name} if done.stdout else {}

    def revoke(self, host):
        if host.run("token", "revoke", name := self.choose(NAMES), status=(0, 2)).stdout:
            self.tokens = {token: None if own == name else own for token, own in self.tokens.items()}

    def pause(self, host):
        self.paused = self.choose([True, False])
        host.run("pause" if self.paused else "resume", "spam", "--fleet")

    def drop(self, host):
        self.listed, self.paused = set(), False
        host.run("drop", "spam", "--force", "--fleet")

    def mail(self, host):
        """The tag tells mails apart, since one that meets a paused list leaves two records."""
        self.trail.add(sender := self.choose(ADDRESSES).replace("@", f"+{next(self.numbers)}@"))
        send(host, sender, to="trap@example.org")
        host.rows("audit", "-n", "1")

    def erase(self, host):
        self.listed.discard(address := self.choose(ADDRESSES))
        self.trail = {sender for sender in self.trail if re.sub(r"\+\d+", "", sender) != address}
        host.run("erase", address, "--listings", status=(0, 1))

    def partition(self, host):
        host.cable.cut() if host.cable.whole else host.cable.mend()

    def crash(self, host):
        host.kill()
        host.start()

    def wipe(self, _):
        self.server.call("FLUSHALL")

    def step(self):
        changes = [self.add] * 4 + [self.forget, self.create, self.revoke, self.pause, self.mail, self.partition] * 2
        self.choose([*changes, self.drop, self.erase, self.crash, self.wipe])(self.choose(self.hosts))

    def expected(self):
        return self.listed, self.paused, sorted(filter(None, self.tokens.values())), self.trail


def state_of(host):
    return (
        {row["entry"] for row in host.rows("show", "spam") if row["state"] == "listed"},
        next(row["shadow"] for row in host.rows("lists") if row["list"] == "spam"),
        [row["name"] for row in host.rows("token", "list")],
        {row["sender"] for row in host.rows("audit", "--fleet")},
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_the_fleet_ends_as_one_host_would(server, join, seed):
    settings = SECTION + "[list traps]\ncheck = recipient\n"
    hosts = [join(f"mx{number}", settings, cable=True) for number in range(3)]
    for host in hosts:
        host.load("traps", "trap@example.org\n")
    model = Model(server, hosts, seed)
    for _ in range(3):
        for _ in range(40):
            model.step()
        for host in hosts:
            host.cable.mend()
    for host in [*hosts, join("late", settings)]:
        try:
            wait_for(lambda host=host: state_of(host) == model.expected(), "the host agrees", 30)
        except AssertionError:
            assert state_of(host) == model.expected()
    for token, name in model.tokens.items():
        assert not name or hosts[0].api.get(token, "/v1/token")["name"] == name
