"""Seeded random access tables, restrictions and mails, drawn from so few names that they often meet."""

import itertools
from typing import NamedTuple

TRUSTED = "198.51.100.0/24"
DOMAINS = ["one.example", "a.one.example", "b.a.one.example", "two.example", "shop.test"]
LOCALS = ["ann", "ann-news", "info", "42"]
ADDRESSES = ["192.0.2.7", "192.0.2.130", "192.0.3.1", "203.0.113.9", "198.51.100.4", "2001:db8::7", "2001:db8:1::1"]
RECIPIENTS = ["bob@example.org", "bob-shop@example.org", "carl@example.org"]
NETWORKS = [
    "192.0.2.7",
    "192.0.2.0/24",
    "192.0.2.128/25",
    "192.0.0.0/16",
    "2001:db8::/32",
    "[2001:db8:1::]/48",
    "192.0.2.1/24",
]
HOST_KEYS = [*DOMAINS, ".one.example", ".a.one.example", "test", "unknown", "*.two.example"]
KEYS = {
    "client": [*HOST_KEYS, "192.0.2.7", "192.0.2", "192", "2001:db8", "2001:db8::7", "203.0.113.0/24"],
    "helo": [*HOST_KEYS, "desktop", "[192.0.2.7]"],
    "sender": [*HOST_KEYS, "ann@one.example", "Ann-News@two.example", "ann@", "info@", "@two.example", "<>"],
    "recipient": [*RECIPIENTS, "bob@", "example.org", "@example.org"],
}
PATTERNS = [
    r"/one\.example$/",
    r"/^ann/",
    r"/^[0-9]+[@.]/",
    r"/^[^.]+$/",
    r"/\.TEST$/",
    r"/^<>$/",
    r"|^bob.*@|",
    r"/^\w+\.(one|two)\b/",
    r"/^unknown$/",
    r"/(unclosed/",
]
EXEMPTIONS = ["permit_mynetworks", "permit_sasl_authenticated"]
STAGES = ["client", "helo", "sender", "recipient"]


class Mail(NamedTuple):
    sender: str
    recipient: str
    client: str
    name: str
    helo: str
    login: str
    service: str  # smtp, submission or local


class RandomSite:
    """With one list of restrictions and none that stays, even the way in which a mail is stopped has to be kept."""

    def __init__(self, random, one_list=False):
        self.one_list = one_list
        self.random = random
        self.numbers = itertools.count(1)
        self.tables = {}

    def action(self, check, group=""):
        text = f"[rule {next(self.numbers)}{group}]"
        stops = [f"REJECT {text}", f"554 5.7.9 {text}", f"reject\n  {text}"]
        if self.one_list:
            stops[:2] = f"DEFER {text}", f"450 {text}" if check == "recipient" else "DISCARD"
        return self.random.choice([*stops, "OK", "DUNNO", "HOLD", "WARN", f"PREPEND X-Rule: {text}"])

    def ordered(self, check, conditions, count):
        lines, depth = [], 0
        for _ in range(count):
            condition = "!" * (self.random.random() < 0.12) + self.random.choice(conditions)
            roll = self.random.random()
            if roll < 0.15:
                lines.append(f"if {condition}")
                depth += 1
            elif roll < 0.35 and depth:
                lines.append("endif")
                depth -= 1
            else:
                lines.append(f"{condition} {self.action(check, self.random.choice(['', '', ' $1']))}")
        return lines

    def table_text(self, kind, check, count=5):
        if kind == "hash":
            lines = [f"{self.random.choice(KEYS[check])} {self.action(check)}" for _ in range(count)]
        else:
            lines = self.ordered(check, NETWORKS if kind == "cidr" else PATTERNS, count)
        return "".join(f"{line}\n" for line in lines)

    def restriction(self, folder):
        if self.random.random() < 0.3:
            staying = [] if self.one_list else ["reject_non_fqdn_helo_hostname", "warn_if_reject"]
            return self.random.choice([*EXEMPTIONS * 3, *staying])
        check = self.random.choice(STAGES)
        kind = self.random.choice(["hash", "hash", "pcre", "regexp", *["cidr"] * 2 * (check == "client")])
        name = f"{kind}:{folder}/table{len(self.tables)}"
        self.tables[name] = self.table_text(kind, check)
        return f"check_{check}_access {name}"

    def settings(self, folder):
        sizes = [0, 0, 6, 0] if self.one_list else [self.random.randint(1, 3) for _ in STAGES]
        lists = {
            stage: [self.restriction(folder) for _ in range(size)] for stage, size in zip(STAGES, sizes, strict=True)
        }
        return {f"smtpd_{stage}_restrictions": ", ".join(items) for stage, items in lists.items()} | {
            "recipient_delimiter": self.random.choice(["", "-", "+-"]),
            "parent_domain_matches_subdomains": self.random.choice(["smtpd_access_maps", "smtpd_access_maps", ""]),
        }

    def mail(self):
        pick = self.random.choice
        return Mail(
            sender=pick([f"{pick(LOCALS)}@{pick(DOMAINS)}"] * 9 + [""]),
            recipient=pick(RECIPIENTS),
            client=pick(ADDRESSES),
            name=pick([*DOMAINS, "mx.other.example", ""]),
            helo=pick([*DOMAINS, "mx.other.example", "desktop", "[192.0.2.7]"]),
            login=pick(["", "", "", "ann"]),
            service=pick(["smtp"] * 14 + ["submission"] * 5 + ["local"]),
        )
