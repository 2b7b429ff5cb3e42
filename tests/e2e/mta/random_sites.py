"""Seeded random access tables, restrictions and mails, drawn from so few names that they often meet."""

import itertools
from typing import NamedTuple

TRUSTED = "198.51.100.0/24"
DOMAINS = ["one.example", "a.one.example", "b.a.one.example", "two.example", "shop.test"]
LOCALS = ["ann", "ann-news", "info", "42"]
ADDRESSES = ["192.0.2.7", "192.0.2.130", "192.0.3.1", "203.0.113.9", "198.51.100.4", "2001:db8::7", "2001:db8:1::1"]
RECIPIENTS = ["bob@example.org", "Bob-shop@example.org.", "carl@example.org", "postmaster@example.org", "bob"]
FOREIGN = ["bob@elsewhere.example", "v%elsewhere.example@mx.example.org", "elsewhere.example!v@example.org"]
ROUTED = ["bob%example.org@mx.example.org", "example.org!bob@[127.0.0.1]", "carl%example.org@mx.example.org."]
ODD_SENDERS = [
    *("", "ann", "ann@desktop", "Ann@One.Example.", '"ann smith"@one.example', "a.nn@gmail.com", "ann@gmail.com"),
    *("prvs=0123abcdef=ann@two.example", "SRS0=x=TT=one.example=ann@relay.example", "ann%one.example@mx.example.org"),
]
HELOS = [*DOMAINS, "mx.other.example", "Desktop", "[192.0.2.7]", "192.0.2.7", "localhost.", "*.*"]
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
CLIENT_KEYS = [*HOST_KEYS, "192.0.2.7", "192.0.2", "192", "2001:db8", "2001:db8:", "2001:db8::7", "203.0.113.0/24"]
KEYS = {
    "client": CLIENT_KEYS,
    "reverse_client_hostname": CLIENT_KEYS,
    "helo": [*HOST_KEYS, "desktop", "[192.0.2.7]", "192.0.2.7", "localhost.", "*.*"],
    "sender": [
        *HOST_KEYS,
        *(
            "ann@one.example",
            "Ann-News@two.example",
            "ann@two.example",
            "ann@",
            "info@",
            "@two.example",
            "<>",
            "nobody",
        ),
        *("a.nn@gmail.com", "ann@gmail.com", '"ann smith"@one.example', "example.org", "desktop"),
    ],
    "recipient": ["bob@example.org", "bob-shop@example.org", "bob@", "postmaster@", "example.org", "@example.org"],
    "sasl": ["ann", "Bob", "ann@one.example", "one.example"],
}
PATTERNS = [
    r"/one\.example$/",
    r"/^(ann)/",
    r"/^([0-9]+)[@.]/",
    r"/^[^.]+$/",
    r"/\.TEST$/",
    r"/^[A-Z]/i",
    r"/^<>$/",
    r"|^(bob).*@|",
    r"/^\w+\.(one|two)\b/",
    r"/^unknown$/",
    r"/(unclosed/",
]
# RULE stands for a word that names the line, and that shows in the reply or the queue file.
ACTIONS = [
    *("OK", "permit", "200", "RELAY", "DUNNO", "DUNNO", "WARN RULE", "INFO RULE", "HOLD", "DISCARD", "REJECT", "DEFER"),
    *("REJECT RULE", "reject\n  RULE", "554 5.7.9 RULE", "450 RULE", "DEFER RULE", "550", "REJECT: no"),
    *("DEFER_IF_PERMIT RULE", "DEFER_IF_REJECT RULE", "PREPEND X-Rule: RULE", "PREPEND X-Hold: RULE"),
    *("REDIRECT RULE@example.org", "BCC RULE@example.org", "FILTER discard:RULE"),
    *("strict", "reject_non_fqdn_helo_hostname", "permit_mynetworks, reject", "permit_auth_destination"),
]
NEIGHBOURS = [
    *("permit_mynetworks", "permit_sasl_authenticated", "reject_non_fqdn_helo_hostname", "warn_if_reject"),
    *("check_sender_access inline:{two.example=OK}", "check_policy_service unix:SECOND"),
]
STAGES = ["client", "helo", "sender", "recipient", "data", "end_of_data"]


class Mail(NamedTuple):
    sender: str = "ann@good.example"
    recipients: tuple[str, ...] = ("bob@example.org",)
    client: str = "203.0.113.9"
    name: str = "mx.good.example"  # empty if it is not verified
    reverse_name: str = "mx.good.example"
    helo: str = "mx.good.example"
    login: str = ""
    service: str = "smtp"
    has_virus: bool = False


class RandomSite:
    def __init__(self, random, folder=None):
        self.random = random
        self.folder = folder
        self.numbers = itertools.count(1)
        self.checks = itertools.cycle(random.sample(list(KEYS), len(KEYS)))
        self.tables = {}  # the check of each TYPE:PATH

    def line(self, key, actions):
        group = self.random.choice(["", "", "x$1"]) if key.startswith(("/", "|", "!/")) else ""
        return f"{key} " + self.random.choice(actions).replace("RULE", f"rule{next(self.numbers)}{group}")

    def ordered(self, conditions, count, actions):
        lines, depth = [], 0
        for _ in range(count):
            condition = "!" * (self.random.random() < 0.1) + self.random.choice(conditions)
            roll = self.random.random()
            if roll < 0.15:
                lines.append(f"if {condition}")
                depth += 1
            elif roll < 0.35 and depth:
                lines.append("endif")
                depth -= 1
            else:
                lines.append(self.line(condition, actions))
        return lines

    def table_text(self, kind, check, count=4, actions=ACTIONS):
        if kind in ("hash", "texthash"):
            # A key that comes twice makes a texthash table fail as a whole.
            keys = (
                self.random.choices(KEYS[check], k=count) if kind == "hash" else self.random.sample(KEYS[check], count)
            )
            lines = [self.line(key, actions) for key in keys]
        else:
            lines = self.ordered(NETWORKS if kind == "cidr" else PATTERNS, count, actions)
        return "".join(f"{line}\n" for line in lines)

    def texts(self):
        """Each call gives other lines. A class names no class, and a table of unverified names may not permit."""

        def actions(name, check):
            barred = ("strict",) * ("inner" in name) + ("permit_", "strict") * check.startswith("reverse")
            return [action for action in ACTIONS if not action.startswith(barred)]

        return {
            name: self.table_text(name.split(":")[0], check, actions=actions(name, check))
            for name, check in self.tables.items()
        }

    def table(self, check, name="table"):
        networks = ["cidr"] * (check in ("client", "reverse_client_hostname", "helo"))
        kind = self.random.choice(["hash", "hash", "texthash", "pcre", "regexp", *networks])
        table = f"{kind}:{self.folder}/{name}{len(self.tables)}"
        self.tables[table] = check
        return table

    def restriction(self, stage=None):
        neighbour = self.random.choice(NEIGHBOURS).replace("SECOND", f"{self.folder}/second.sock")
        before = f"{neighbour}, " * (self.random.random() < 0.3)
        check = next(self.checks)
        stands_alone = check == stage and self.random.random() < 0.5
        return before + f"check_{check}_access " * (not stands_alone) + self.table(check)

    def restrictions(self, stage=None):
        return ", ".join(self.restriction(stage) for _ in range(self.random.choice([1, 1, 2])))

    def settings(self):
        pick = self.random.choice
        lists = {f"smtpd_{stage}_restrictions": self.restrictions(stage) for stage in STAGES}
        lists["smtpd_sender_restrictions"] += ", $own, ${stress?{reject}:{check_sasl_access $logins}}"
        return lists | {
            "smtpd_relay_restrictions": f"{self.table('recipient')}, permit_mynetworks, reject_unauth_destination",
            "smtpd_restriction_classes": "strict",
            "strict": f"check_helo_access {self.table('helo', 'inner')}, reject_non_fqdn_sender",
            "own": self.restrictions(),
            "logins": self.table("sasl"),
            "recipient_delimiter": pick(["", "-", "+-"]),
            "smtpd_policy_service_default_action": pick(["451 4.3.5 Server configuration problem", "DUNNO"]),
            "append_dot_mydomain": pick(["no", "yes"]),
            "smtpd_null_access_lookup_key": pick(["<>", "<>", "nobody"]),
            "parent_domain_matches_subdomains": pick(["smtpd_access_maps", "smtpd_access_maps", ""]),
        }

    def overrides(self):
        """For a service of master.cf, in both of the forms that it takes."""
        tight = f"check_sender_access,{self.table('sender')},permit_sasl_authenticated"
        return f"-o smtpd_client_restrictions={tight} -o {{ smtpd_helo_restrictions = {self.restrictions()}, $own }}"

    def mail(self):
        pick = self.random.choice
        name = pick([*DOMAINS, "mx.other.example", ""])
        return Mail(
            sender=pick([f"{pick(LOCALS)}@{pick(DOMAINS)}", f"{pick(LOCALS)}@good.example", pick(ODD_SENDERS)]),
            recipients=tuple(self.random.sample(pick([RECIPIENTS] * 6 + [FOREIGN, ROUTED]), pick([1, 1, 2]))),
            client=pick([*ADDRESSES, "203.0.114.1", "203.0.114.2"]),
            name=name,
            reverse_name=name or pick(DOMAINS),
            helo=pick([*HELOS, *["mx.good.example"] * 5]),
            login=pick(["", "", "", "", "ann", "BOB"]),
            service=pick(["smtp", "smtp", "submission"]),
            has_virus=self.random.random() < 0.2,
        )
