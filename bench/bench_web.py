"""The first page of each view on a small and a large store, and /v1/check beside /healthz.

BENCH_AUDIT_RECORDS and BENCH_ENTRIES size the large store. The small one has 10,000 of each.
"""

import functools
import subprocess
from pathlib import Path

from exchange import exchange
from measure import BUILD, Site, medians, report, scratch, setting
from scale import wait_until_warm, write_addresses

SMALL = 10_000
RECORDS = setting("BENCH_AUDIT_RECORDS", 10_000_000)
ENTRIES = setting("BENCH_ENTRIES", 1_000_000)
# What the page asks for when it opens each view.
VIEWS = {
    "overview": ["healthz", "v1/status", "v1/lists", "v1/report?since=7d&top=50"],
    "look up": ["v1/why?query=offers%40cheap-pills.example"],
    "stopped mail": ["v1/audit?limit=50"],
    "stopped mail to one mailbox": ["v1/audit?limit=50&for=bob%40example.org"],
    "lists": ["v1/lists"],
    "entries": ["v1/lists", "v1/lists/spam/entries?limit=50"],
    "changes": ["v1/changes?limit=50"],
}


class WebSite(Site):
    def __init__(self, root: Path, records: int, entries: int) -> None:
        self.http = root / "http.sock"
        super().__init__(root, f"[control]\nhttp = unix:{self.http}\n[audit]\nmax-size = 100G")
        self.run("load", "spam", write_addresses(root / "feed", 0, entries), "--text", "yes")
        subprocess.run([BUILD / "made-up-verdicts", self.state, str(records)], check=True)
        self.token = self.run("token", "create", "bench").strip()

    def rate(self, paths: list[str]) -> float:
        """How often a second all of the paths are fetched."""
        requests = [f"GET /{path} HTTP/1.1\r\nHost: b\r\nAuthorization: Bearer {self.token}\r\n\r\n" for path in paths]
        rate, sent, succeeded = exchange(self.http, requests, "}\n", "HTTP/1.1 200")
        if succeeded != sent:
            raise SystemExit(f"{sent - succeeded} requests for {paths[0]} failed")
        return rate / len(paths)


def main() -> None:
    with scratch() as root:
        small, large = WebSite(root / "small", SMALL, SMALL), WebSite(root / "large", RECORDS, ENTRIES)
        with small.daemon(), large.daemon():
            wait_until_warm(small)
            wait_until_warm(large)
            print(f"{RECORDS:,} verdicts and {ENTRIES:,} entries, against {SMALL:,} of each")
            for view, paths in VIEWS.items():
                few, many = medians(*(functools.partial(site.rate, paths) for site in (small, large)))
                report(f"{view}: {1e3 / many:.2f} ms against {1e3 / few:.2f} ms", few / many, at_most=3)

            checks = [f"v1/check?address=user{number}%40host{number}.example" for number in range(1000)]
            check, health = medians(lambda: large.rate(checks) * len(checks), lambda: large.rate(["healthz"]))
            report(f"/v1/check: {check:,.0f} a second against {health:,.0f} for /healthz", check / health, at_least=0.5)


if __name__ == "__main__":
    main()
