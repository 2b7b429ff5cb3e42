"""A lookup and an `add` with 1,000 small lists, beside the same with 10."""

import contextlib
import itertools
import socket
from collections.abc import Callable
from pathlib import Path

from bench_load import time_filter
from measure import Site, medians, report, scratch, setting, timed
from scale import wait_until_warm, write_addresses

ENTRIES = 100
PROBES = 2_000_000
ADDS = 200


def make_site(root: Path, lists: int) -> Site:
    root.mkdir()
    site = Site(root)
    for number in range(lists):
        site.run("load", f"l{number}", write_addresses(root / "entries", number * ENTRIES, ENTRIES))
    return site


def adder(site: Site) -> Callable[[], float]:
    numbers = itertools.count()

    def add() -> None:
        with socket.socket(socket.AF_UNIX) as control, control.makefile("rb") as replies:
            control.connect(str(site.control))
            for number in itertools.islice(numbers, ADDS):
                control.sendall(f"add l1 new{number}@added.example\n".encode())
                if b'"error"' in (reply := replies.readline()):
                    raise SystemExit(reply.decode())

    return lambda: timed(add) / ADDS


def checker(site: Site, probes: Path) -> Callable[[], float]:
    return lambda: time_filter(site.command("check"), probes, probes.with_suffix(".out")) / PROBES


def main() -> None:
    lists = setting("BENCH_LISTS", 1000)
    with scratch() as root, contextlib.ExitStack() as daemons:
        sites = [make_site(root / "few", 10), make_site(root / "many", lists)]
        probes = write_addresses(root / "probes", 0, PROBES)
        few, many = medians(*(checker(site, probes) for site in sites))
        print(f"a lookup: {few * 1e9:.0f} ns with 10 lists, {many * 1e9:.0f} ns with {lists:,}")
        report("a lookup, times the cost with 10 lists", many / few, at_most=3)
        for site in sites:
            daemons.enter_context(site.daemon())
            wait_until_warm(site)
        few, many = medians(*(adder(site) for site in sites))
        print(f"an add: {few * 1e3:.2f} ms with 10 lists, {many * 1e3:.2f} ms with {lists:,}")
        report("an add, times the cost with 10 lists", many / few, at_most=2)


if __name__ == "__main__":
    main()
