"""The ribbon backend beside bloom: the filter's size, a load, and check. BENCH_RIBBON_ENTRIES sets the size."""

import filecmp
import json
import os
import shutil
from functools import partial
from pathlib import Path

from bench_load import time_filter
from measure import Site, medians, report, scratch, setting, timed
from scale import write_addresses

BACKENDS = ("bloom", "ribbon")


def time_load(site: Site, addresses: Path) -> float:
    shutil.rmtree(site.state, ignore_errors=True)
    return timed(lambda: site.run("load", "spam", addresses, "--backend", site.root.name))


def bits_an_entry(site: Site) -> float:
    row = json.loads(site.run("lists", "--json"))
    return float(8 * row["filter_bytes"] / row["entries"])


def compare(root: Path, count: int) -> None:
    sites = [Site(root / backend) for backend in BACKENDS]
    addresses = write_addresses(root / "addresses", 0, count)
    probes = write_addresses(root / "probes", 0, count, 100 * count)
    os.sync()

    loads = medians(*(partial(time_load, site, addresses) for site in sites))
    checks = medians(*(partial(time_filter, site.command("check"), probes, site.root / "verdicts") for site in sites))
    if not filecmp.cmp(sites[0].root / "verdicts", sites[1].root / "verdicts", shallow=False):
        raise SystemExit("the backends gave different verdicts")
    print(f"{count:,} addresses against {count:,}")
    for site, load, check in zip(sites, loads, checks, strict=True):
        print(f"{site.root.name}: {bits_an_entry(site):.2f} bits an entry, load {load:.2f} s, check {check:.2f} s")
    report("ribbon, bits an entry", bits_an_entry(sites[1]), at_most=7.4)
    report("ribbon's load, times as long as bloom's", loads[1] / loads[0], at_most=2.5)
    report("ribbon's check, times as long as bloom's", checks[1] / checks[0], at_most=1.5)


if __name__ == "__main__":
    with scratch() as folder:
        compare(folder, setting("BENCH_RIBBON_ENTRIES", 10_000_000))
