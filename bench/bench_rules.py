"""Patterns and networks beside postmap -q on the same pcre and cidr tables.

BENCH_PATTERNS, BENCH_NETWORKS, BENCH_MANY_NETWORKS and BENCH_PROBES set the sizes. A lookup's cost is the time of a
run less that of a run with one probe, so neither side pays for its start.
"""

import ipaddress
import itertools
import random
import socket
import subprocess
from pathlib import Path

from bench_load import postmap_command, time_filter
from measure import Site, medians, report, scratch, setting, timed

POSTFIX = Path("build/postmap").resolve()
SHAPES = (r"/^{0}[0-9]*@/", r"/@(.*\.)?{0}\.example$/", r"/{0}.*@.*\.test$/", r"/^(news|info)-{0}@/")
MATCHES = ("{0}7@one.example", "ann@a.{0}.example", "x{0}x@shop.test", "news-{0}@one.example")
# postmap takes so long that it gets only this share of the probes.
POSTMAP_SHARE = 500
chance = random.Random(1)


def write(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def word() -> str:
    return "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=8))


def cost(command: list[str], probes: list[str], root: Path) -> float:
    """Of one lookup, in microseconds. The answers are left in root/answers."""
    start = time_filter(command, write(root / "probes", probes[:1]), root / "answers")
    whole = time_filter(command, write(root / "probes", probes), root / "answers")
    return (whole - start) / (len(probes) - 1) * 1e6


def compare(site: Site, what: str, table: str, role: str, probes: list[str]) -> None:
    """The first probe is listed, since postmap fails if it finds nothing."""
    root, few = site.root, probes[: max(len(probes) // POSTMAP_SHARE, 200)]
    check, postmap = site.command("check", "--as", role), [*postmap_command(root, POSTFIX), "-q", "-", table]
    (root / "postfix/dynamicmaps.cf").write_text("pcre postfix-pcre.so dict_pcre_open\n")
    theirs, ours = medians(lambda: cost(postmap, few, root), lambda: cost(check, probes, root))
    found = [
        line.split("\t")[0] for line in (root / "answers").read_text().splitlines()[: len(few)] if "\treject\t" in line
    ]
    time_filter(postmap, write(root / "probes", few), root / "answers")
    if found != (root / "answers").read_text().split()[::2]:
        raise SystemExit(f"check and postmap disagree on {table}")
    print(f"{what}: a lookup takes check {ours:.2f} us and postmap {theirs:.0f} us")
    report(f"{what}, times as fast as postmap -q", theirs / ours, at_least=100)


def measure_patterns(root: Path, count: int, probe_count: int) -> None:
    site, words = Site(root), [word() for _ in range(count)]
    table = write(root / "table", [f"{SHAPES[n % 4].format(text)} REJECT" for n, text in enumerate(words)])
    loading = timed(lambda: site.run("load", "shapes", table, "--format", "pcre", "--action", "map"))
    probes = [
        MATCHES[n // 100 % count % 4].format(words[n // 100 % count]) if n % 100 == 0 else f"{word()}@{word()}.example"
        for n in range(probe_count)
    ]
    compare(site, f"{count:,} patterns", f"pcre:{table}", "envelope", probes)

    def first_answer() -> None:
        with site.daemon(), socket.socket(socket.AF_UNIX) as client:
            client.connect(str(site.control))
            client.sendall(f"check {probes[0]}\n".encode())
            if b'"reject"' not in client.makefile("rb").readline():
                raise SystemExit("the daemon missed a pattern")

    starting = timed(first_answer)
    with site.daemon():
        adding = timed(lambda: site.run("add", "shapes", "/^by-hand-[0-9]+@/"))
    print(
        f"load {loading:.2f} s; the daemon's start, first match and stop {starting:.2f} s; add {adding * 1000:.0f} ms"
    )


def networks(count: int) -> list[str]:
    """Distinct, of eight lengths, and none inside another."""
    step = 2**24 // 16 * 13 // count or 1
    starts = itertools.islice(itertools.count(2**24, step * 256), count)
    return [f"{socket.inet_ntoa(start.to_bytes(4, 'big'))}/{24 + n % 8}" for n, start in enumerate(starts)]


def clients(count: int) -> list[str]:
    """Addresses from the upper part, which no network reaches, and one in a hundred from the lower."""
    spans = (((2**24, 2**24 + 255) if n % 100 == 0 else (225 * 2**24, 2**32 - 1)) for n in range(count))
    return [str(ipaddress.IPv4Address(chance.randint(*span))) for span in spans]


def measure_cidr(root: Path, count: int, probes: list[str]) -> None:
    site, table = Site(root), write(root / "table", [f"{network} REJECT" for network in networks(count)])
    site.run("load", "nets", table, "--format", "cidr", "--action", "map", "--check", "client")
    compare(site, f"{count:,} networks", f"cidr:{table}", "client", probes)


def measure_growth(root: Path, count: int, probes: list[str]) -> None:
    sites = Site(root / "few"), Site(root / "many")
    sites[0].run("load", "nets", write(root / "feed", networks(10_000)), "--check", "client")
    write(root / "feed", networks(count))
    loading = timed(lambda: sites[1].run("load", "nets", root / "feed", "--check", "client"))
    few, many = medians(
        lambda: cost(sites[0].command("check", "--as", "client"), probes, root),
        lambda: cost(sites[1].command("check", "--as", "client"), probes, root),
    )
    print(f"{count:,} networks load in {loading:.1f} s; a lookup takes {many:.2f} us, and {few:.2f} us with 10,000")
    report("a lookup's cost, times that with 10,000 networks", many / few, at_most=2)


def main() -> None:
    subprocess.run(["scripts/unpack-packages", POSTFIX, "postfix", "postfix-pcre"], check=True)
    probe_count = setting("BENCH_PROBES", 500_000)
    with scratch() as root:
        measure_patterns(root, setting("BENCH_PATTERNS", 10_000), probe_count)
    probes = clients(probe_count)
    with scratch() as root:
        measure_cidr(root, setting("BENCH_NETWORKS", 300_000), probes)
    with scratch() as root:
        measure_growth(root, setting("BENCH_MANY_NETWORKS", 10_000_000), probes)


if __name__ == "__main__":
    main()
