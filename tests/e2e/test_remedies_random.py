"""On random sites, each remedy keeps its promise or changes nothing, spares other recipients, and can be undone."""

import collections
import os
import random
import re

from web_client import Api
from whole_mail import offer

SEEDS = range(int(os.environ.get("REMEDY_SEEDS", "4")))
RECIPIENTS = ("bob@example.org", "carl@example.org", "dora@other.example")
SCOPES = (None, None, "example.org", *RECIPIENTS[:2])
ADDRESSES = ("ann@one.example", "eve@one.example", "joe@mail.two.example")
WRAPPERS = ("{local}@{domain}", "{local}+{n}@{domain}", "prvs={n}123abcdef={local}@{domain}")
WRAPPERS += ("SRS0=h{n}=TT={domain}={local}@relay.example",)
SENDERS = (*ADDRESSES, "one.example", "@mail.two.example", "two.example", "relay.example", "ann+1@one.example")
SENDERS += ("joe@", "e*@one.example", "*")
CLIENTS = ("192.0.2.7", "192.0.2.8")
ENTRIES = {"client": (*CLIENTS, "192.0.2.0/24", "host.example"), "helo": ("mx.helo.example", "helo.example")}
CHECKS = ("envelope", "envelope from", "from", "envelope headers", "client", "helo")
ACTIONS = ("reject", "reject", "reject", "discard", "quarantine", "tag", "allow")


def make_site(host, chance):
    checks, sections = {"local": "from", "allow": "from", "local-clients": "client"}, ""
    for name in ("a", "b", "c"):
        checks[name] = chance.choice(CHECKS)
        action = chance.choice(ACTIONS[: -1 if checks[name] in ("helo", "envelope headers") else None])
        more = ("", "", "", "exempt = trusted", "for = example.org", "shadow = yes", "after = local")
        sections += f"[list {name}]\ncheck = {checks[name]}\naction = {action}\n{chance.choice(more)}\n"
    api = Api(host, sections)
    admin = api.token("admin", "--admin")
    for name in chance.sample(("a", "b", "c"), 2):
        host.load(name, chance.choice(ENTRIES.get(checks[name], SENDERS[:7])) + "\n")
    for _ in range(9):
        name = chance.choice(list(checks))
        entry, verb = chance.choice(ENTRIES.get(checks[name], SENDERS)), chance.choice(("add",) * 3 + ("except",))
        body = {"entry": entry, "verb": verb, "for_": chance.choice(SCOPES), "allow_wide": True}
        api.post(admin, f"/v1/lists/{name}/entries", **body)
    return api, admin


class Mail:
    def __init__(self, chance):
        self.address, self.wrapper = chance.choice(ADDRESSES), chance.choice(WRAPPERS)
        self.header = chance.choice((self.address, self.address, *ADDRESSES))
        self.client = chance.choice(CLIENTS)

    def __repr__(self):
        return repr(vars(self))

    def sender(self, number=1):
        local, domain = self.address.split("@")
        return self.wrapper.format(local=local, domain=domain, n=number)

    def send(self, host, to, number=1):
        """What became of it, and its reference if it was given one."""
        facts = {"client": self.client, "name": "mx.host.example", "helo": "mx.helo.example"}
        fate = offer(host, self.sender(number), [to], [f"From: {self.header}"], **facts)
        reference = re.search(r"\w{11}-\w{7}(-\w+)?", f"{fate.refusals}{fate.headers}")
        word = "refused" if not fate.reached else "held" if fate.held else "tagged" if fate.headers else "delivered"
        return word, reference and reference[0], "end" in fate.refusals or bool(fate.headers)


def try_remedy(api, token, chance, mails, fates):
    """Returns a word for what was tried and came of it."""
    host, mail, to = api.host, chance.choice(mails), chance.choice(RECIPIENTS)
    _, reference, header_seen = mail.send(host, to)
    scope = chance.choice((None, to.split("@")[1], to, to))
    command = chance.choice(("let-through", "block")) if reference else "block"
    if scope and chance.random() < 0.3:
        token = api.token(f"t{chance.random()}", "--write", "--for", scope)
    body = {"query": reference or mail.header, "for_": scope, "domain": chance.random() < 0.2}
    before, count = fates(), len(api.items(api.admin, "/v1/changes"))
    status, reply = api.send(token, f"/v1/{command}", **body)
    story = (command, body, mail, to, reply, host.config.read_text())
    assert (status, reply["done"]) in ((200, True), (409, False)), story
    assert len(api.items(api.admin, "/v1/changes")) == count + bool(reply["changes"]), story
    if status == 409:
        return f"{command} refused"

    after = fates()
    if command == "block" and (reference or scope == to):
        # Without a reference, it was told nothing of the envelope and the client, which may be allowed.
        sent = offer(host, "x@neutral.example", [to], [f"From: {mail.header}"], "203.0.113.1")
        assert after[mail, to] == "refused" if reference else not sent.reached, story
    for number in (1, 2) if command == "let-through" else ():
        fate, _, at_end = mail.send(host, to, number)
        # A header that nobody had seen may be stopped in its own right.
        unseen = not header_seen and mail.header != mail.address and (at_end or fate in ("refused", "held"))
        if not unseen and (number == 1 or before[mail, to] == "refused"):
            assert fate in ("delivered", "tagged"), story
    for (other_mail, other), fate in before.items():
        if scope and scope not in (other, other.split("@")[1]):
            assert after[other_mail, other] == fate, story
    assert api.send(token, f"/v1/{command}", **body)[1]["changes"] == [], story
    if reply["changes"]:
        api.post(token, f"/v1/changes/{reply['change']}/undo")
        assert fates() == before, story
    return f"{command} {'made' if reply['changes'] else 'needless'}"


def test_remedies_keep_their_promises(new_host):
    outcomes = collections.Counter()
    for seed in SEEDS:
        chance, host = random.Random(seed), new_host()
        api, api.admin = make_site(host, chance)
        mails = [Mail(chance) for _ in range(5)]

        def fates(host=host, mails=mails):
            return {(mail, to): mail.send(host, to)[0] for mail in mails for to in RECIPIENTS}

        outcomes.update(try_remedy(api, api.admin, chance, mails, fates) for _ in range(12))
        host.stop()
    print(outcomes)
    assert min(outcomes["let-through made"], outcomes["block made"]) >= len(SEEDS) and outcomes["let-through refused"]
